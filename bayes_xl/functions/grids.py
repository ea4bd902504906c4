"""The rules for ranges that ask a question in each cell. An error stays in its own row."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bayes_xl.core.arrays import Floats, Indices
from bayes_xl.core.belief import Belief
from bayes_xl.functions.declaration import Function
from bayes_xl.functions.operands import Operand, is_option, option
from bayes_xl.functions.outcome import MOST_RESULTS, Outcome, results_of
from bayes_xl.functions.ranges import Range, refuse_sizes
from bayes_xl.functions.refusals import NUM, OVERFLOW, Refusal, Refused, Undefined, Unmet, show

BLOCK = 1 << 15  # rows times components in one computation: bounds memory and the cost of a retry
REASONS_PER_CAUSE = 10


def answer_grid(
    function: Function, ranges: dict[str, Range], mixtures: dict[str, Belief]
) -> Outcome:
    """Answer each question of the grid that the ranges span, as an array formula does."""
    shape = _common_shape(function, ranges, mixtures)
    grid = Grid(function, ranges, mixtures, shape)
    for rows, options in grid.blocks(grid.refuse_faults()):
        grid.compute(rows, options)
    grid.refuse_non_finite()
    return grid.outcome()


def _common_shape(
    function: Function, ranges: dict[str, Range], mixtures: dict[str, Belief]
) -> tuple[int, int]:
    try:
        height, width = np.broadcast_shapes((1, 1), *(cells.shape for cells in ranges.values()))
    except ValueError:
        raise refuse_sizes(ranges, "the ranges must be of one size") from None
    if height * width > MOST_RESULTS:
        reason = f"the ranges ask for {height * width:,} results: the most is {MOST_RESULTS:,}"
        raise Refused(Refusal(NUM, "all", float(height * width), reason))
    if len(function.results) > 1 and min(height, width) > 1:
        raise refuse_sizes(ranges, "with several results, give one row or column, not a grid")
    if mixtures and function.returns_belief and height * width > 1:
        raise refuse_sizes(ranges, "a mixture is updated with one count at a time")
    return height, width


class Grid:
    """The questions of one call, numbered as rows, and their answers as they are settled."""

    def __init__(
        self,
        function: Function,
        ranges: dict[str, Range],
        mixtures: dict[str, Belief],
        shape: tuple[int, int],
    ) -> None:
        self.function, self.mixtures, self.shape = function, mixtures, shape
        self.operands = {
            argument.name: Operand.of(argument, ranges[argument.name])
            for argument in function.arguments
            if argument.name in ranges
        }
        self.columns = {name: self._spread(o.values) for name, o in self.operands.items()}
        self.components = math.prod(len(mixture.alpha) for mixture in mixtures.values())
        self.gives_mixture = bool(mixtures) and function.returns_belief
        results = 3 * self.components if self.gives_mixture else len(function.results)
        self.values = np.full((results, math.prod(shape)), np.nan)
        self.refused = np.zeros(self.values.shape, bool)
        self.errors = np.empty(self.values.shape, object)
        self.refusals: list[Refusal] = []

    def refuse_faults(self) -> Indices:
        """Give each row with a bad cell its error, and return the other rows."""
        faulty = [operand for operand in self.operands.values() if np.count_nonzero(operand.faults)]
        if not faulty:
            return np.arange(self.values.shape[1])
        faults = np.array([self._spread(operand.faults) for operand in faulty])
        bad, culprits = faults.any(axis=0), faults.argmax(axis=0)
        for index, operand in enumerate(faulty):
            rows = np.flatnonzero(bad & (culprits == index))
            self._refuse(rows, self._spread(operand.errors())[rows])
            self._explain(rows, operand, operand.refuse_fault)
        return np.flatnonzero(~bad)

    def blocks(self, rows: Indices) -> Iterator[tuple[Indices, dict[str, Any]]]:
        """Split rows into blocks that have the same options."""
        groups: list[tuple[Indices, dict[str, Any]]] = [(rows, {})]
        for name, operand in self.operands.items():
            if is_option(operand.argument):
                chosen = self.columns[name]
                groups = [
                    (rows[chosen[rows] == value], options | {name: option(operand.argument, value)})
                    for rows, options in groups
                    for value in np.unique(operand.values[operand.faults == 0])
                ]
        size = max(BLOCK // self.components, 1)
        for rows, options in groups:
            for start in range(0, len(rows), size):
                yield rows[start : start + size], options

    def compute(self, rows: Indices, options: dict[str, Any]) -> None:
        """Compute the rows, and again without those that fail a condition."""
        while len(rows):
            inputs: dict[str, Any] = {name: column[rows] for name, column in self.columns.items()}
            for name, mixture in self.mixtures.items():
                inputs[name] = Belief(*(part.repeat(len(rows), axis=1) for part in mixture))
            try:
                computed = self.function.compute(*self.function.bind(inputs | options))
                weights = tuple(computed.weight) if self.gives_mixture else ()
                self.values[:, rows] = results_of(computed) + weights
                return
            except Unmet as unmet:
                met = np.broadcast_to(unmet.met, rows.shape)
                self._refuse_unmet(rows[~met], unmet)
                rows = rows[met]

    def refuse_non_finite(self) -> None:
        if np.isfinite(self.values).all():
            return
        undefined, overflowed = np.isnan(self.values) & ~self.refused, np.isinf(self.values)
        for cause, cells in (self.function.undefined, undefined), (OVERFLOW, overflowed):
            self.values[cells], self.errors[cells] = np.nan, cause.error
            self._explain_whole_rows(np.flatnonzero(cells.any(axis=0)), cause)

    def outcome(self) -> Outcome:
        shape = (3, self.components, 1) if self.gives_mixture else (-1, *self.shape)
        errors = list(self.errors.reshape(shape)) if self.refusals else None
        return Outcome(list(self.values.reshape(shape)), errors, self.refusals, self.shape[1] == 1)

    def _spread(self, cells: Any) -> Floats:
        """A range's cells, repeated to one for each row."""
        spread: Floats = cells if cells.shape == self.shape else np.broadcast_to(cells, self.shape)
        return spread.ravel()

    def _cell(self, operand: Operand, row: int) -> tuple[int, int]:
        """Which of an operand's cells a row reads."""
        height, width = operand.cells.shape
        down, across = divmod(int(row), self.shape[1])
        return down % height, across % width

    def _refuse(self, rows: Indices, errors: Any) -> None:
        self.refused[:, rows], self.errors[:, rows] = True, errors

    def _refuse_unmet(self, rows: Indices, unmet: Unmet) -> None:
        self._refuse(rows, unmet.error)
        if operand := self.operands.get(unmet.argument):
            self._explain(
                rows, operand, lambda r, c: operand.refuse(r, c, unmet.advice, unmet.error)
            )
        else:
            self._explain_whole_rows(rows, Undefined(unmet.error, unmet.advice))

    def _explain(self, rows: Indices, operand: Operand, why: Callable[[int, int], Refusal]) -> None:
        cells = dict.fromkeys(self._cell(operand, row) for row in rows[:REASONS_PER_CAUSE])
        self.refusals += [why(*cell) for cell in cells]

    def _explain_whole_rows(self, rows: Indices, cause: Undefined) -> None:
        for row in rows[:REASONS_PER_CAUSE]:
            contents = [o.cells.content(*self._cell(o, row)) for o in self.operands.values()]
            given = ["a mixture"] * len(self.mixtures) + [show(c) for c in contents if c != ""]
            self.refusals.append(Refusal(cause.error, "all", ", ".join(given), cause.reason))
