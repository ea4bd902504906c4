"""The values of a book's cells, each worked out when it is first asked for.

The cells of a column that share a formula are evaluated together, in batches that bound memory.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

import numpy as np

from bayes_xl.books.layout.guards import checked
from bayes_xl.books.layout.references import Cell, Column, Group
from bayes_xl.cells.values import Value
from bayes_xl.formulas.arrays import Array, TooManyCells, Values, as_array, merged, where
from bayes_xl.formulas.evaluation import Place
from bayes_xl.formulas.expressions import Expr, as_value

ROWS_AT_ONCE = 1 << 16
FEWEST_TOGETHER = 4  # fewer cells are quicker one by one


class Evaluator:
    """Works out and keeps the values of one book. `named` finds a cell by its defined name."""

    def __init__(self, named: Callable[[str], Cell]) -> None:
        self.named = named
        self.answers: dict[Hashable, Values] = {}  # of our functions, by their arguments
        self._cells: dict[Cell, Value] = {}
        self._arrays: dict[Hashable, Array] = {}
        self._begun: set[tuple[Column, Expr]] = set()

    def cell(self, cell: Cell) -> Value:
        if cell in self._cells:
            return self._cells[cell]
        formula, column = cell.content, cell.table_column
        if not isinstance(formula, Expr):
            return as_value(formula)
        # Where a row builds on the one above, the column is asked again before it is finished.
        # Those cells are then evaluated one by one.
        if column and (column, formula) not in self._begun:
            self._begun.add((column, formula))
            entries = [n for n, other in enumerate(column.cells) if other.content is formula]
            if len(entries) >= FEWEST_TOGETHER or _group_edges(formula) is not None:
                for batch, values in self._batches(formula, column, np.array(entries)):
                    cells = (column.cells[entry] for entry in batch.tolist())
                    self._cells.update(zip(cells, values.objects().tolist(), strict=True))
                    if len(batch) == column.size:
                        self._arrays[column] = values
                return self._cells[cell]
        value = self._evaluate(cell)
        if isinstance(value, Array):
            raise ValueError(f"{cell.address()} has several values, but is no array formula")
        self._cells[cell] = 0.0 if value is None else value
        return self._cells[cell]

    def spill(self, cells: Iterable[Cell]) -> None:
        """Evaluate the array formulas among these cells, which fill their neighbours too."""
        cells = list(cells)
        for corner in (cell for cell in cells if cell.spill):
            places = {cell.position: cell for cell in cells if cell.sheet == corner.sheet}
            values = as_array(self._evaluate(corner)).objects()
            filled = np.broadcast_to(values, corner.spill or ())
            for (down, across), value in np.ndenumerate(filled):
                self._cells[places[corner.row.index + down, corner.column + across]] = value

    def shown(self, cell: Cell) -> Any:
        """A cell's value or, for an array formula, the rows of its values."""
        return as_array(self._evaluate(cell)).objects().tolist() if cell.spill else self.cell(cell)

    def beside(self, column: Column, formula: Expr, rows: Any) -> Any:
        """The values that a formula would have in a column, as a numpy array."""
        rows = np.arange(column.size) if rows is None else rows
        values = _assembled(list(self._batches(formula, column, rows)), column.size)
        has_text = any(type(value) in (str, bool) for value in values.others)
        return values.objects() if has_text else values.numbers

    def column(self, column: Column) -> Array:
        """All the values of a listing's column, as a flat Array."""
        if column not in self._arrays:
            rows = np.arange(column.size) if column.rows is None else np.asarray(column.rows)
            if isinstance(column.content, Expr):
                batches = list(self._batches(column.content, column, rows))
            else:
                batches = [(rows, Array.of(column.content).rearranged(lambda part: part[rows]))]
            self._arrays[column] = _assembled(batches, column.size)
        return self._arrays[column]

    def entries(self, column: Column, entries: Any) -> Values:
        """One entry of a column, or an array of them. Entry -1 is the header."""
        if column.cells and not isinstance(entries, np.ndarray):
            return self.cell(column.cells[entries] if entries >= 0 else column.header)
        index = np.array(entries, ndmin=2)
        if (is_header := index < 0).any():
            below = self._picked(column, np.maximum(index, 0))
            return where(is_header, self.cell(column.header), below)
        return self._picked(column, index).simplified()

    def part(self, column: Column, entries: range) -> Array:
        """Neighbouring entries, as a range of one column."""
        if column.cells:
            return self._picked(column, np.array(entries)[:, None])
        return self.column(column).rearranged(lambda part: part[entries.start : entries.stop, None])

    def whole(self, column: Column) -> Array:
        """A listing's column from its header down, as a range."""
        if (column, "whole") not in self._arrays:
            parts = [self.cell(column.header), self.part(column, range(column.size))]
            self._arrays[column, "whole"] = merged(np.vstack, parts)
        return self._arrays[column, "whole"]

    def _picked(self, column: Column, index: Any) -> Array:
        if column.cells and column not in self._arrays:
            values = Array.of([self.cell(column.cells[n]) for n in index.ravel().tolist()])
            return values.rearranged(lambda part: part.reshape(index.shape))
        return self.column(column).rearranged(lambda part: part[index])

    def _evaluate(self, cell: Cell) -> Values:
        assert isinstance(cell.content, Expr)
        place = Place(self, cell.table_column, cell.top, cell.row.index - cell.top)
        return _value(checked(cell.content), place)

    def _batches(self, formula: Expr, column: Column, rows: Any) -> Iterator[tuple[Any, Array]]:
        """Some of the entries `rows`, and the formula's value in each, until all are done."""
        edges, formula = _group_edges(formula), checked(formula)
        is_wanted = np.zeros(column.size, bool)
        is_wanted[rows] = True
        waiting = _in_batches(rows) if edges is None else _in_groups(edges, is_wanted)
        while waiting:
            batch = waiting.pop()
            entries = batch.item() if batch.shape == (1,) else batch[..., None, None]
            try:
                result = _value(formula, Place(self, column, column.top, entries))
            except TooManyCells:
                if len(batch) == 1:
                    raise
                waiting += np.array_split(batch, min(8, len(batch)))[::-1]
                continue
            kept = is_wanted[batch]
            yield batch[kept], _flat_results(as_array(result), kept)


@np.errstate(all="ignore")  # an overflow or a division by 0 becomes a cell's error
def _value(formula: Expr, place: Place) -> Values:
    return formula.evaluate(place)


def _group_edges(formula: Expr) -> Any:
    return next((node.edges for node in formula.walk() if isinstance(node, Group)), None)


def _in_batches(rows: Any) -> list[Any]:
    """Batches of entries, the first at the end."""
    return [rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE)][::-1]


def _in_groups(edges: Any, is_wanted: Any) -> list[Any]:
    """Batches of whole groups of one size, as (groups, size) arrays of entries."""
    has_wanted = np.logical_or.reduceat(is_wanted, edges[:-1])
    firsts, sizes = edges[:-1][has_wanted], np.diff(edges)[has_wanted]
    batches: list[Any] = []
    for size in np.unique(sizes):
        groups = firsts[sizes == size, None] + np.arange(size)
        batches += np.array_split(groups, min(len(groups), 1 + groups.size // ROWS_AT_ONCE))
    return batches


def _flat_results(result: Array, is_wanted: Any) -> Array:
    """A formula's results as a flat Array. A formula that gives a blank shows 0."""
    if result.shape[-2:] != (1, 1):
        raise ValueError("a column's formula has several values in each cell")
    values = result.rearranged(
        lambda part: np.broadcast_to(part[..., 0, 0], is_wanted.shape)[is_wanted]
    )
    if None in values.others:
        is_blank = values.translated(lambda value: value is None, False)
        return Array(np.where(is_blank, 0.0, values.numbers), values.codes, values.others)
    return values


def _assembled(batches: list[tuple[Any, Array]], size: int) -> Array:
    """A whole column from batches of its entries. The entries left out are blank."""
    if len(batches) == 1 and len(batches[0][0]) == size:
        return batches[0][1]
    parts: list[Values] = [values for _, values in batches]
    rows = np.concatenate([np.empty(0, int), *(rows for rows, _ in batches)])
    if len(rows) < size or not parts:
        parts.append(as_array(None).rearranged(np.ravel))
    source = np.full(size, len(rows))
    source[rows] = np.arange(len(rows))
    return merged(lambda arrays: np.concatenate(arrays)[source], parts)
