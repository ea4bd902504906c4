"""Rows of Results, repeated on the Summary.

A row is found anew after each change, and its name is looked up beside its numbers, so no sort or
deletion can put a number under the wrong name.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayes_xl.books.cells import Cell, Column
from bayes_xl.books.formulas import Expr, Known, Scope, join, xl
from bayes_xl.books.guards import guarded
from bayes_xl.books.reports.calculating import known
from bayes_xl.books.reports.estimates import Estimates, style_of
from bayes_xl.books.reports.results import FIRST_ROW, Results
from bayes_xl.books.styles import COUNT, GENERAL
from bayes_xl.books.table import Table
from bayes_xl.core.arrays import Floats

LONGEST_NAME = 36
MOST_SHOWN = 20


@dataclass(frozen=True)
class Extract:
    """A table on the Summary. `rows` holds the row numbers of the `entries` of Results."""

    table: Table
    rows: Column
    entries: Sequence[int]

    def repeat(self, header: str, column: Column, number_format: str = GENERAL) -> Column:
        cells = [known(self._lookup(column), column.values[entry]) for entry in self.entries]
        return self.table.add(header, cells, style_of(header), number_format)

    def repeat_estimates(
        self, estimates: Estimates
    ) -> tuple[Column, Column, Column, Column, Column]:
        """The successes, trials, mean, lower and upper."""
        return (
            self.repeat("Successes", estimates.successes, COUNT),
            self.repeat("Trials", estimates.trials, COUNT),
            self.repeat("Mean", estimates.mean, estimates.rate_format),
            self.repeat("Lower", estimates.lower, estimates.rate_format),
            self.repeat("Upper", estimates.upper, estimates.rate_format),
        )

    def repeat_unless_blank(self, header: str, column: Column, number_format: str) -> Column:
        """The same for a column with blanks, which a plain lookup would show as 0."""
        lookup = xl.IF(self._lookup(column).equals(""), "", self._lookup(column))
        values = (column.values[entry] for entry in self.entries)
        cells = [known(lookup, value if value == value else "") for value in values]
        return self.table.add(header, cells, style_of(header), number_format)

    def fill_names(self, names: Column, labels: Sequence[Column]) -> None:
        """Name each row by its labels or, with none, by its number."""
        for cell, entry in zip(names.cells, self.entries, strict=True):
            texts = [Known(self._lookup(label) & "", label.values[entry]) for label in labels]
            parts = [clipped(text, LONGEST_NAME // min(2, len(texts))) for text in texts]
            separated = [term for part in parts for term in (" / ", part)][1:]
            cell.content = join(*separated) if parts else join("Results row ", self.rows)

    def _lookup(self, column: Column) -> Expr:
        return xl.INDEX(column.all, self.rows - _header_row(column))


def clipped(text: Expr, letters: int = LONGEST_NAME) -> Expr:
    """A user's text on one line, cut short if it is long."""
    return xl.CLEAN(xl.IF(xl.LEN(text) > letters, xl.LEFT(text, letters - 1) & "…", text))


def quoted(name: Expr) -> Expr:
    return join("“", name, "”")


def first_rows(table: Table, results: Results, size: int) -> Extract:
    """The first rows of Results, in whatever order they now stand."""
    mean = results.estimates.mean
    row = guarded(table.position <= xl.ROWS(mean.all), table.position + _header_row(mean))
    numbers = [Known(row, FIRST_ROW + entry) for entry in range(size)]
    return Extract(table, table.workings("Row of Results", numbers), range(size))


def ranked_rows(table: Table, results: Results, complete: Expr, lower_first: bool) -> Extract:
    """Every row by its mean or, of many, the best and the worst. The last is always the worst."""
    means = results.estimates.mean
    total = len(means.values)
    size = min(total, MOST_SHOWN)
    from_end = size // 2 if total > size else 1
    ranks = [*range(1, size - from_end + 1), *range(total - from_end + 1, total + 1)]

    rows_now = xl.ROWS(means.all)
    top = guarded(complete, guarded(table.position < xl.MAX(2, rows_now), table.position))
    bottom = guarded(complete, rows_now - (size - table.position))
    formulas = [top] * (size - from_end) + [bottom] * from_end
    rank = table.workings("Rank", list(map(Known, formulas, ranks)), COUNT)

    entries = _entries_at(ranks, means.values if lower_first else -means.values)
    rows = table.workings("Row of Results", [])
    ranked = xl.SMALL if lower_first else xl.LARGE
    for place, (cell, entry) in enumerate(zip(rows.cells, entries, strict=True)):
        mean = ranked(means.all, rank)
        row = xl.MATCH(mean, means.all, 0) + _header_row(means)
        if place:
            row = _next_row_if_tied(means, mean, rows.cells[place - 1], otherwise=row)
        cell.content = Known(row, FIRST_ROW + entry)
    return Extract(table, rows, entries)


def _next_row_if_tied(means: Column, mean: Expr, above: Cell, otherwise: Expr) -> Expr:
    """MATCH alone would give the first of several equal rows again and again."""
    entry = above - _header_row(means)
    rest = _Span(xl.INDEX(means.all, entry + 1), xl.INDEX(means.all, xl.ROWS(means.all)))
    following = guarded(xl.INDEX(means.all, entry).equals(mean), above + xl.MATCH(mean, rest, 0))
    return xl.IFERROR(following, otherwise)


def _entries_at(ranks: Sequence[int], keys: Floats) -> list[int]:
    """The entries that the formulas find for these ranks, smallest key first."""
    ordered = np.sort(keys)
    entries: list[int] = []
    for rank in ranks:
        equal = np.flatnonzero(keys == ordered[rank - 1])
        if entries and keys[entries[-1]] == ordered[rank - 1]:
            equal = equal[equal > entries[-1]]
        entries.append(int(equal[0]))
    return entries


def _header_row(column: Column) -> Expr:
    """It stays right when rows are put in above the table."""
    return xl.ROW(column.at(-1))


class _Span(Expr):
    """The range from one reference to another."""

    def __init__(self, first: Expr, last: Expr) -> None:
        self.parts = (first, last)

    def text(self, scope: Scope) -> str:
        return ":".join(part.text(scope) for part in self.parts)
