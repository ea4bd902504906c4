"""Reads an analyst's table: as the statistics of a report's metrics, or as records to fill in.

`delimited`, `workbook` and `database` give a file's cells, and `source` finds the table in them.
For a report, `scanned_table` holds the columns that matter, after DuckDB has reduced a table of
subjects to its `distinct_rows`. `reading` has the steps from there: interpret the cells
(`measures`), leave out totals and bad rows, and sum the rest (`summing`).
"""

from bayes_xl.tables.model import BLANK_LABEL, Breakdown, Dataset, Measure, ReadOptions, SkippedRow
from bayes_xl.tables.reading import read_table
from bayes_xl.tables.records import Records, read_records
from bayes_xl.tables.text import same_text

__all__ = [
    "BLANK_LABEL",
    "Breakdown",
    "Dataset",
    "Measure",
    "ReadOptions",
    "Records",
    "SkippedRow",
    "read_records",
    "read_table",
    "same_text",
]
