"""Reads an analyst's CSV file or workbook: as counts for a report, or as records to fill in.

`delimited` and `workbook` give a file's cells as text, `header` finds the table among them, and
`table` streams its rows in blocks, through `sieve`. From there, `counting` leads to Counts and
`records` to Records.
"""

from bayes_xl.tables.counting import read_counts
from bayes_xl.tables.model import BLANK_LABEL, Columns, CountOptions, Counts, SkippedRow
from bayes_xl.tables.records import Records, read_records
from bayes_xl.tables.text import same_text
from bayes_xl.tables.values import Value

__all__ = [
    "BLANK_LABEL",
    "Columns",
    "CountOptions",
    "Counts",
    "Records",
    "SkippedRow",
    "Value",
    "read_counts",
    "read_records",
    "same_text",
]
