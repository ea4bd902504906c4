"""Reads a table into the statistics of its metrics: the steps, in order."""

import os
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from bayes_xl.errors import BayesError, UsageError
from bayes_xl.limits import ROWS_BELOW_HEADER
from bayes_xl.metrics.statistics import Integers
from bayes_xl.tables.database import Database
from bayes_xl.tables.dates import date_ambiguity, day_part
from bayes_xl.tables.measures import BLANK_VALUE, Interpretation
from bayes_xl.tables.model import BLANK_LABEL, MOST_SHOWN, Dataset, ReadOptions, SkippedRow, refusal
from bayes_xl.tables.numbers import AMBIGUOUS, ambiguity, quantity
from bayes_xl.tables.periods import read_dates, require_steady_shares, without_running_totals
from bayes_xl.tables.roles import recognizer, require_consistent
from bayes_xl.tables.scanned_table import Fate, Reason, ScannedTable
from bayes_xl.tables.source import Source
from bayes_xl.tables.subjects import join_subjects, require_single_rows
from bayes_xl.tables.summing import Summing
from bayes_xl.tables.text import fold, quoted, tidy
from bayes_xl.tables.total_detection import TotalDetection


def read_table(table: str | os.PathLike[str] | Any, options: ReadOptions | None = None) -> Dataset:
    """Read a table, and sum it by group, arm and period.

    Args:
        table: the path of a CSV, TSV, xlsx, xls, ods or Parquet file, or a pandas or polars frame.
        options: which columns hold what.

    Raises:
        BayesError: for a fault in the table, or a reading that is in doubt. It names the cure.
    """
    options = options or ReadOptions()
    require_consistent(options)
    with Database(table) as database:
        source = Source(database, recognizer(options), options.sheet, options.encoding)
        source.pass_over_questions()
        scanned = ScannedTable(source, options)
        _exclude(scanned)
        meaning = Interpretation(scanned)
        TotalDetection(scanned, meaning.stated_numbers()).run()
        meaning.require_understood()
        read_dates(scanned)
        skipped = _bad_rows(scanned)
        measures = meaning.measures()
        if scanned.columns["subject"]:
            measures = join_subjects(scanned, measures)
        elif scanned.columns.are_subjects:
            require_single_rows(scanned)
        elif scanned.columns.are_summed:
            measures = without_running_totals(scanned, measures)
    if scanned.columns.are_subjects:
        require_steady_shares(scanned, measures[0].statistics)
    return Summing(scanned, measures).dataset(skipped)


def _exclude(table: ScannedTable) -> None:
    """Leave out the rows of --exclude. An exact match comes before one in another letter case."""
    for column, typed in table.exclusions:
        value, cells = tidy(typed).removeprefix(BLANK_LABEL), table.cells[column]
        wording = f"{table.names[column]} is {quoted(value) if value else 'blank'}"
        rows = cells.each(lambda text, value=value: tidy(text) == value)
        if not rows.any():
            rows = cells.each(lambda text, value=value: fold(text) == fold(value))
        if not rows.any():  # A misspelt value would leave in the very rows that were to go.
            raise UsageError(f"--exclude finds no row where {wording}.")
        repeats = table.repeats * (rows & table.is_kept)
        table.note_count(repeats, "row", f"Left out # where {wording}.")
        table.leave_out(rows, Reason(Fate.EXCLUDED))
    if not table.is_kept.any():
        raise BayesError(f"{table.source.name} has no rows of data but those that are excluded.")


def _bad_rows(table: ScannedTable) -> list[tuple[SkippedRow, int | None]]:
    """Each bad row of the file, with its row of the table. Stops unless they may be skipped."""
    repeats, shifted = table.repeats, table.row_filter.shifted
    for row in np.flatnonzero(table.having(AMBIGUOUS, BLANK_VALUE)).tolist():
        _, why, column, _ = table.reason(row)
        if why == AMBIGUOUS:
            cell = tidy(table.cells[column].at(row))
            why = ambiguity(cell) if quantity(cell) else date_ambiguity(day_part(cell))
        raise BayesError(f"{table.place(row, column)}: {why}")

    rows = np.flatnonzero(table.having(Fate.BAD))
    bad, good = int(repeats[rows].sum()) + len(shifted), int(repeats[table.kept].sum())
    are_too_many = not good or bad > max(good, 3) or bad > ROWS_BELOW_HEADER
    if bad and (are_too_many or not table.options.skip_invalid):
        advice = "Mend the table, or give --skip-invalid to leave bad rows out."
        if table.options.skip_invalid:
            advice = "They are too many to skip: the rest might give another answer."
        first = [skipped for skipped, _ in islice(_described(table, rows[:MOST_SHOWN]), MOST_SHOWN)]
        raise refusal(table.source.name, first + shifted, bad, advice)
    if not good:
        raise BayesError(f"{table.source.name} has no rows of data but totals.")
    return sorted([*_described(table, rows), *((skipped, None) for skipped in shifted)])


def _described(table: ScannedTable, rows: Integers) -> Iterator[tuple[SkippedRow, int]]:
    """Each row of the file that these bad rows stand for, with the one that stands for it."""
    for number, row, cells in table.file_rows(rows):
        _, why, column, beside = table.reason(row)
        if beside is not None:
            why += f" ({table.names[beside]} is {tidy(cells[beside])})"
        yield SkippedRow(number, table.names[column], tidy(cells[column])[:1000], why), row
