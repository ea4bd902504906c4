"""Reads a table as records of typed values, one for each row."""

import math
import os
import re
from collections.abc import Iterable
from itertools import chain

from bayes_xl.errors import BayesError
from bayes_xl.limits import ROWS_BELOW_HEADER
from bayes_xl.tables.database import Database
from bayes_xl.tables.dates import Moment, date_ambiguity, moment_in, moments, orders_in
from bayes_xl.tables.numbers import AMBIGUOUS, FORCED_TEXT, Notation, Readings, ambiguity, quantity
from bayes_xl.tables.row_filter import RowFilter
from bayes_xl.tables.source import Source
from bayes_xl.tables.text import BOOLEANS, is_error, squash, tidy
from bayes_xl.tables.total_labels import Mark, mark_of

Value = float | bool | str | Moment | None

# Leading zeros, or more digits than a spreadsheet keeps, make a code and not a quantity.
_CODE = re.compile(r"'.*|0\d+|\+?\d{16,}")


class Records:
    """A table's rows. A column is typed only on request, so one that is ignored never objects."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._columns: list[list[str]] = [[] for _ in source.names]
        self.row_numbers: list[int] = []
        row_filter = RowFilter(source)
        for numbers, columns in row_filter.columns():
            self.row_numbers += numbers.tolist()
            for column, cells in columns.items():
                self._columns[column] += cells
            if len(self) > ROWS_BELOW_HEADER:
                raise BayesError(f"{source.name} has more rows than a sheet holds.")
        row_filter.require_unshifted()
        if not self.row_numbers:
            raise BayesError(f"{source.name} has no rows below its header.")
        self.notes = (*source.grid.notes, *row_filter.notes())
        if len(self) > 1 and _ends_in_total(self._columns):
            self._columns = [cells[:-1] for cells in self._columns]
            self.notes += (f"Left out the total in row {self.row_numbers.pop()}.",)
        self.notes += source.hidden_row_warnings()
        self.header = tuple(
            name
            for column, name in enumerate(source.names)
            if tidy(source.header[column]) or any(map(tidy, self._columns[column]))
        )
        self._notation = Notation(chain(*self._columns), source.grid.separator)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def column(self, name: str) -> str:
        """The header's own spelling of a name that a user typed."""
        return self._source.names[self._source.find(name)]

    def texts(self, name: str) -> list[str]:
        """A column as it was typed."""
        return list(map(tidy, self._columns[self._source.find(name)]))

    def values(self, name: str) -> list[Value]:
        """A column as numbers, truth values, dates, times and text, with None for a blank."""
        column = self._source.find(name)
        cells = self._columns[column]
        notation = Notation(cells, self._source.grid.separator)
        notation.neighbours = [self._notation]
        orders = orders_in(map(tidy, set(cells)))
        values = []
        for number, cell in zip(self.row_numbers, cells, strict=True):
            try:
                values.append(_value(cell, notation, orders))
            except BayesError as why:
                raise BayesError(f"{self._source.place(number, column)}: {why}") from None
        return values


def read_records(
    path: str | os.PathLike[str],
    sheet: str | None = None,
    encoding: str | None = None,
    expected: Iterable[str] = (),
) -> Records:
    """Read a text file, a workbook or Parquet. The `expected` names help to find its header."""
    wanted = set(map(squash, expected))
    with Database(path) as database:
        source = Source(database, lambda row: len(wanted & set(map(squash, row))), sheet, encoding)
        return Records(source)


def number_in(cell: str) -> Readings:
    """The readings of a cell as a number, of which a code such as 007 has none."""
    return {} if _CODE.fullmatch(cell.strip()) else quantity(cell)


def _value(cell: str, notation: Notation, orders: set[str]) -> Value:
    text = tidy(cell)
    if forced := FORCED_TEXT.fullmatch(text):
        return forced[1] or None
    if is_error(text):
        raise BayesError(f"{text} is a spreadsheet error. Mend the cell.")
    if number_in(cell):
        if (number := notation.amount(cell)) == AMBIGUOUS:
            raise BayesError(ambiguity(text))
        return text if isinstance(number, str) else number
    if not moments(text):
        return BOOLEANS.get(text.casefold(), text or None)
    if (moment := moment_in(text, orders)) is None:
        raise BayesError(date_ambiguity(text))
    return moment


def _ends_in_total(columns: list[list[str]]) -> bool:
    """Whether the last row is labelled as a total, and some column of it adds up."""
    return any(mark_of(cells[-1]) >= Mark.TOTAL for cells in columns) and any(
        math.isclose(total, sum(number_in(part).get(mark, 0) for part in parts))
        for *parts, last in columns
        for mark, total in number_in(last).items()
    )
