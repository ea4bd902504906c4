"""Time in a table: each row's day and period, and rows that are running totals."""

import datetime as dt
import re
from dataclasses import replace

import numpy as np

from bayes_xl.errors import BayesError, UsageError
from bayes_xl.metrics.statistics import Integers, MeanStatistics, Numbers, Statistics
from bayes_xl.tables.dates import day_part, moment_in, moments, orders_in
from bayes_xl.tables.labels import Labels
from bayes_xl.tables.model import Measure
from bayes_xl.tables.numbers import AMBIGUOUS, are_words
from bayes_xl.tables.roles import AMOUNTS, COUNTS, KEYS, TIME_NAME
from bayes_xl.tables.scanned_table import ScannedTable
from bayes_xl.tables.text import quoted, words

_CUMULATIVE_NAME = re.compile(r"\b(cum|cumul\w*|running|to date|so far|[ymq]td)\b")
_LONGEST_SPANS = {"day": 120, "week": 730}  # in days
_A_MONDAY = np.datetime64("1970-01-05")


def read_dates(table: ScannedTable) -> None:
    """Set each row's day, and mark the rows that have none as bad."""
    for column in table.columns["date"]:
        cells = table.labels[column].mapped(day_part)
        table.days = days = _days(cells)
        has_readings = cells.each(lambda text: len(set(moments(text).values())) > 1)
        table.mark_bad(np.isnat(days) & has_readings, AMBIGUOUS, column)
        table.mark_bad(np.isnat(days), "it is not a date, such as 2026-12-31", column)


def period_length(days: Numbers) -> str:
    span = (days.max() - days.min()).astype(int)
    return next((every for every, most in _LONGEST_SPANS.items() if span <= most), "month")


def periods_of(days: Numbers, every: str) -> Numbers:
    """The first day of each day's period. A week starts on Monday."""
    if every == "week":
        return np.asarray(days - (days - _A_MONDAY) % np.timedelta64(7, "D"))
    return days.astype("datetime64[M]").astype(days.dtype) if every == "month" else days


def require_steady_shares(table: ScannedTable, goal: Statistics) -> None:
    """Refuse to pool the subjects of a test that was ramped up. Only --date corrects for that."""
    from bayes_xl.metrics import strata

    columns, kept, sizes = table.columns, table.kept, goal.size
    for column in columns["unused_date"]:
        days = _days(table.labels[column])[kept]
        arms = table.numbered(kept, columns.of("metric", *KEYS))
        # A few stray rows make no arm, and would upset a chi-squared test.
        is_tested = ~np.isnat(days) & (np.bincount(arms, sizes[kept])[arms] >= 10)
        rows, days, arms = kept[is_tested], days[is_tested], arms[is_tested]
        if not sizes[rows].any():
            continue
        tests = table.numbered(rows, columns.of("split_by", "metric", "group"))
        periods = strata.numbered(tests, periods_of(days, period_length(days)))
        if strata.is_ramped(goal[rows], sizes[rows], periods, arms, tests):
            name = quoted(table.names[column])
            raise UsageError(
                f"The arms' shares change with {name}, as when a test is ramped up, so plain "
                f"totals could mislead. If it is when subjects entered, give --date {name}, and "
                "--final if the test has ended. To ignore it, give --date none."
            )


def without_running_totals(table: ScannedTable, measures: list[Measure]) -> list[Measure]:
    """With --cumulative, what each row adds. Without it, stop if the rows seem to be such."""
    columns, sizes, kept = table.columns, measures[0].statistics.size, table.kept
    timed = [
        column
        for column, labels in table.labels.items()
        if column not in columns.of("arm", "split_by")
        and (TIME_NAME.search(words(table.names[column])) or moments(labels.at(kept[0])))
    ]
    earlier, later = _successive_rows(table, timed, sizes)
    growing = [m.statistics.total for m in measures if not isinstance(m.statistics, MeanStatistics)]
    falls = later[np.any([counts[later] < counts[earlier] for counts in (sizes, *growing)], axis=0)]
    if table.options.cumulative:
        if falls.size:
            raise BayesError(
                f"{table.source.name}, row {table.row_numbers[falls[0]]}: a running total "
                "cannot fall, and this row is below the one before it. Check --cumulative."
            )
        table.notes.append(
            lambda _: "The rows are running totals, so each counts for what it adds."
        )
        rows, targets = np.append(kept, earlier), np.append(kept, later)
        signs = np.repeat([1, -1], [len(kept), len(earlier)])
        steps = (m.statistics[rows].summed(targets, len(sizes), signs) for m in measures)
        return [replace(m, statistics=step) for m, step in zip(measures, steps, strict=True)]

    is_pooled = columns["arm"] or not set(timed) & set(columns["group"])
    if table.options.cumulative is None and is_pooled and later.size:
        headers = " ".join(words(table.names[column]) for column in columns.of(*COUNTS, *AMOUNTS))
        starts, ends = np.setdiff1d(earlier, later), np.setdiff1d(later, earlier)
        length = 1 + len(later) / len(starts)
        # A running total over n periods ends about n times as large as it starts.
        grows = length >= 4 and sizes[ends].sum() >= min(length / 2, 3) * sizes[starts].sum()
        if _CUMULATIVE_NAME.search(headers) or (grows and not falls.size):
            raise UsageError(
                f"The rows of {table.source.name} look like running totals, which must not be "
                "added up. If they are, give --cumulative; if not, --no-cumulative."
            )
    return measures


def _successive_rows(
    table: ScannedTable, timed: list[int], sizes: Numbers
) -> tuple[Integers, Integers]:
    """Each pair of rows, earlier and later, that differ only in their time and their numbers."""
    kept, keys = table.kept, table.columns.of(*KEYS, "metric", "outcome")
    naming = (
        c for c, labels in table.labels.items() if c in keys or are_words(labels.take(kept[:200]))
    )
    series = table.numbered(kept, set(naming).difference(timed))
    dated = [table.days[kept]] if table.days is not None else []
    dated = dated or [d for c in timed if not np.isnat(d := _days(table.labels[c])[kept]).any()]
    # Undated rows go in the file's order, unless the newest and largest come first.
    first_series = sizes[kept][series == 0]
    in_file = -kept if first_series[-1] < first_series[0] else kept
    order = np.lexsort([sizes[kept], dated[0], series] if dated else [in_file, series])
    follows = np.diff(series[order]) == 0
    return kept[order][:-1][follows], kept[order][1:][follows]


def _days(cells: Labels) -> Numbers:
    """Each row's day, or NaT."""

    def day(text: str) -> dt.date | None:
        return moment if isinstance(moment := moment_in(text, orders), dt.date) else None

    cells = cells.mapped(day_part)
    orders = orders_in(cells.texts)
    return cells.each(day, "datetime64[D]")
