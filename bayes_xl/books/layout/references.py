"""Cells, columns and ranges. Formulas refer to these, and never to an address."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from xlsxwriter.utility import quote_sheetname, xl_col_to_name

from bayes_xl.books.layout.styles import ROW_HEIGHT, TEXT, Style
from bayes_xl.cells.number_formats import GENERAL
from bayes_xl.cells.values import Error
from bayes_xl.formulas.arrays import Array, TooManyCells, Values, as_array, merged
from bayes_xl.formulas.evaluation import Place
from bayes_xl.formulas.expressions import ROW, Expr, Marked, Name, Scope, Term, xl
from bayes_xl.formulas.portable import NEEDS_ADDIN
from bayes_xl.functions.domains import Domain


@dataclass(eq=False)
class Row:
    """A row of a page. It gets its index when the page is complete."""

    height: int = ROW_HEIGHT
    index: int = -1
    cells: list[Cell] = field(default_factory=list)


@dataclass(eq=False)
class Cell(Expr):
    """One cell of a page. A str is always text."""

    sheet: str
    row: Row
    column: int
    content: Term | None = None
    style: Style = TEXT
    number_format: str = GENERAL
    table_column: Column | None = None
    name: str | None = None
    domain: Domain | None = None  # what may be typed into it
    check: Expr | None = None
    spill: tuple[int, int] | None = None  # the rows and columns that an array formula fills
    without_addin: Term = NEEDS_ADDIN  # what it shows when built-in functions cannot follow
    merged_columns: int = 1

    is_reference = True

    @property
    def position(self) -> tuple[int, int]:
        return self.row.index, self.column

    @property
    def top(self) -> int:
        """The row of its table's first entry. A cell outside a table counts as that entry."""
        return self.table_column.top if self.table_column else self.row.index

    def address(self, from_sheet: str = "") -> str:
        return _sheet_prefix(self.sheet, from_sheet) + _absolute(*self.position)

    def text(self, scope: Scope) -> str:
        return self.name or self.address(scope.sheet)

    def evaluate(self, place: Place) -> Values:
        return place.book.cell(self)

    def row_numbers(self, place: Place) -> Values:
        return self.row.index + 1.0


@dataclass(eq=False)
class Column(Expr):
    """A column of a table. In a formula, it means the cell in the formula's own row.

    On a page it holds `cells`. On a listing it holds `content`: one formula, or the values.
    """

    header: Cell
    size: int
    cells: Sequence[Cell] = ()
    content: Any = None
    check: Expr | None = None
    rows: Any = None  # the entries that are not blank, where some are
    evaluator: Any = None

    is_reference = True

    def __post_init__(self) -> None:
        self.sheet, self.index = self.header.sheet, self.header.column
        self.letter: str = xl_col_to_name(self.index)

    @property
    def top(self) -> int:
        """The row of the first entry."""
        return self.header.row.index + 1

    @property
    def values(self) -> Any:
        """A listing's values: floats with NaN for a blank or an error; objects if any is text."""
        if not isinstance(self.content, Expr):
            return self.content
        array: Array = self.evaluator.column(self)
        if not array.translated(lambda value: type(value) in (str, bool), False).any():
            return array.numbers
        return np.where(array.translated(lambda value: value is None, False), "", array.objects())

    @property
    def whole(self) -> Expr:
        """A listing's whole column, such as $C:$C, in which a place is a row number."""
        return WholeColumn([self])

    @property
    def above(self) -> Expr:
        """The cell in the row above the formula's. Above the first entry is the header."""
        return Above([self])

    def in_rows(self, entries: Any) -> Expr:
        """A fixed cell that differs from row to row: `entries` has an entry for each row."""
        return InRows(self, entries)

    def groups(self, edges: Any) -> Expr:
        """The cells of the row's group. `edges` has each group's first entry, then the size."""
        return Group(self, edges)

    @property
    def all(self) -> Range:
        return self.part(0, self.size)

    def part(self, start: int, stop: int) -> Range:
        return Range((self,), start, stop)

    def at(self, entry: int) -> Range:
        """One fixed cell, counting from 0. Sorting the table puts another entry there."""
        return self.part(entry, entry + 1)

    def between(self, first: Term, last: Term) -> Expr:
        """The cells from one entry to another, which formulas give. These count from 1."""
        return Span(xl.INDEX(self.all, first), xl.INDEX(self.all, last))

    def name_cells(self, *names: str) -> Sequence[Cell]:
        """Give defined names to the cells, from the top."""
        for cell, name in zip(self.cells, names, strict=False):
            cell.name = name
        return self.cells[: len(names)]

    def text(self, scope: Scope) -> str:
        row = ROW if scope.row is None else scope.row + 1
        return f"{_sheet_prefix(self.sheet, scope.sheet)}{self.letter}{row}"

    def evaluate(self, place: Place) -> Values:
        return place.book.entries(self, place.entries + place.top - self.top)

    def fixed(self, scope: Scope, *entries: Any) -> str:
        """The address of a cell or a range, from arrays that have an entry for each row."""
        rows = (f"${self.letter}${scope.per_row(self.top + 1 + e)}" for e in entries)
        return _sheet_prefix(self.sheet, scope.sheet) + ":".join(rows)


class _OfColumns(Expr):
    """A reference to some cells of neighbouring columns."""

    is_reference = True

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns


class Range(_OfColumns):
    """The entries from `start` up to `stop`."""

    def __init__(self, columns: Sequence[Column], start: int = 0, stop: int | None = None) -> None:
        self.columns, self.sheet = columns, columns[0].sheet
        self.entries = range(start, columns[0].size if stop is None else stop)
        if columns[0].cells:  # a listing's check is about one row, not about a range
            self.check = columns[0].check

    @property
    def cells(self) -> list[Cell]:
        """On a page, its cells, column by column."""
        rows = slice(self.entries.start, self.entries.stop)
        return [cell for column in self.columns for cell in column.cells[rows]]

    def address(self, from_sheet: str = "") -> str:
        first, last = self.columns[0], self.columns[-1]
        top = _absolute(first.top + self.entries.start, first.index)
        bottom = _absolute(first.top + self.entries.stop - 1, last.index)
        return _sheet_prefix(self.sheet, from_sheet) + (top if top == bottom else f"{top}:{bottom}")

    def text(self, scope: Scope) -> str:
        return self.address(scope.sheet)

    def evaluate(self, place: Place) -> Values:
        parts = [place.book.part(column, self.entries) for column in self.columns]
        return (parts[0] if len(parts) == 1 else merged(np.hstack, parts)).simplified()

    def row_numbers(self, place: Place) -> Values:
        return _numbers_from(self.columns[0].top + 1 + self.entries.start, len(self.entries))


class Across(_OfColumns):
    """The cells in the formula's own row."""

    def text(self, scope: Scope) -> str:
        first, last = self.columns[0], self.columns[-1]
        return f"{first.text(scope)}:{last.text(scope._replace(sheet=last.sheet))}"

    def evaluate(self, place: Place) -> Values:
        cells = [column.evaluate(place) for column in self.columns]
        return merged(lambda parts: np.concatenate(np.broadcast_arrays(*parts), -1), cells)


class WholeColumn(_OfColumns):
    def text(self, scope: Scope) -> str:
        (column,) = self.columns
        return f"{_sheet_prefix(column.sheet, scope.sheet)}${column.letter}:${column.letter}"

    def evaluate(self, place: Place) -> Values:
        return place.book.whole(self.columns[0])

    def row_numbers(self, place: Place) -> Values:
        return _numbers_from(1, self.columns[0].size + 1)


class InRows(_OfColumns):
    def __init__(self, column: Column, entries: Any) -> None:
        self.columns, self.entries = [column], np.asarray(entries)

    def text(self, scope: Scope) -> str:
        return self.columns[0].fixed(scope, self.entries)

    def evaluate(self, place: Place) -> Values:
        return place.book.entries(self.columns[0], self.entries[place.entries])


class Group(_OfColumns):
    def __init__(self, column: Column, edges: Any) -> None:
        self.columns, self.edges = [column], np.asarray(edges)

    def text(self, scope: Scope) -> str:
        ends = self.edges[:-1], self.edges[1:] - 1
        return self.columns[0].fixed(scope, *(np.repeat(end, np.diff(self.edges)) for end in ends))

    def evaluate(self, place: Place) -> Values:
        return place.book.entries(self.columns[0], place.entries.swapaxes(1, 2))


class Above(_OfColumns):
    """The cell in the row above, in that column or else in the formula's own."""

    def text(self, scope: Scope) -> str:
        letter = self.columns[0].letter if self.columns else xl_col_to_name(scope.column)
        return f"{letter}{ROW_ABOVE if scope.row is None else scope.row}"

    def evaluate(self, place: Place) -> Values:
        (column,) = self.columns or [place.column]
        if column is place.column and np.size(place.entries) > 1:
            raise TooManyCells
        return place.book.entries(column, place.entries - 1)


class Span(Expr):
    """The range from one INDEX to another, both into the same range of one column."""

    is_reference = True

    def __init__(self, first: Expr, last: Expr) -> None:
        self.parts = (first, last)
        self.is_portable = first.is_portable and last.is_portable

    def text(self, scope: Scope) -> str:
        return ":".join(part.text(scope) for part in self.parts)

    def evaluate(self, place: Place) -> Values:
        if np.size(place.entries) > 1:
            raise TooManyCells
        ends: list[Any] = [part.row_numbers(place) for part in self.parts]
        if errors := [end for end in ends if isinstance(end, Error)]:
            return errors[0]
        cells = self.parts[0].parts[0]
        top = as_array(cells.row_numbers(place)).numbers[0, 0]
        rows = slice(int(min(ends) - top), int(max(ends) - top) + 1)
        return as_array(cells.evaluate(place)).rearranged(lambda part: part[rows]).simplified()


class _RowNumber(Expr):
    def text(self, scope: Scope) -> str:
        return ROW if scope.row is None else str(scope.row + 1)

    def evaluate(self, place: Place) -> Values:
        return place.row_numbers


class Unchecked(Marked):
    """A formula that reads typed cells as they are, as a check or a guard must."""


ABOVE = Above([])
ROW_ABOVE = "{above}"  # like ROW, in the text for a whole column
ROW_NUMBER = _RowNumber()  # as a constant, which stays when the row is moved


def checks_of(formula: Expr) -> list[Expr]:
    """The checks of the typed cells that the formula reads itself."""
    checks: dict[Expr, None] = {}
    waiting = [formula]
    while waiting:
        node = waiting.pop()
        if node.check is not None:
            checks[node.check] = None
        if node.parts and not isinstance(node, Unchecked):
            waiting += node.parts[::-1]
    return list(checks)


def typed_cells_behind(formulas: Iterable[Expr], named: Callable[[str], Cell]) -> list[Cell]:
    """Every typed cell of a page that the formulas depend on, however indirectly."""
    seen: set[Expr] = set()
    waiting = list(formulas)
    while waiting:
        if (node := waiting.pop()) in seen:
            continue
        seen.add(node)
        if isinstance(node, Cell | Column) and isinstance(node.content, Expr):
            waiting.append(node.content)
        elif isinstance(node, Name):
            waiting.append(named(node.name))
        else:
            cells = node.cells if isinstance(node, Column | Range) else ()
            waiting += cells or [*node.parts, *columns_of(node)]
    typed = (cell for cell in seen if isinstance(cell, Cell) and (cell.check or cell.domain))
    return sorted(typed, key=lambda cell: (cell.sheet, cell.position))


def columns_of(reference: Expr) -> Sequence[Column]:
    return reference.columns if isinstance(reference, _OfColumns) else []


def _numbers_from(first: int, count: int) -> Values:
    return Array(np.arange(first, first + count, dtype=float)[:, None]).simplified()


@cache
def _sheet_prefix(sheet: str, from_sheet: str) -> str:
    return "" if sheet == from_sheet else f"{quote_sheetname(sheet)}!"


@cache
def _absolute(row: int, column: int) -> str:
    return f"${xl_col_to_name(column)}${row + 1}"
