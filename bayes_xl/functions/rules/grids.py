"""Ranges that broadcast as in an array formula: each cell gets its own results, or its error."""

import gc
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayes_xl.core.arrays import Floats, Indices
from bayes_xl.core.families.mixture import Mixture
from bayes_xl.functions.declaration import Function
from bayes_xl.functions.domains import Choice, Switch
from bayes_xl.functions.rules.ranges import Range, refuse_sizes
from bayes_xl.functions.rules.refusals import NUM, OVERFLOW, ConditionFailed, Refusal, show
from bayes_xl.functions.rules.validation import CheckedRange
from bayes_xl.limits import ROWS

Result = float | str | list[list[float | str]]

BLOCK = 1 << 15  # rows times components in one computation: bounds memory and the cost of a retry
REASONS_PER_CAUSE = 10  # in BAYES_ERRORS


class Results(NamedTuple):
    """A 2-D array for each result. Where a value is NaN, `texts` holds what its cell shows."""

    values: list[Floats]
    texts: list[NDArray[np.object_]]
    refusals: list[Refusal]
    side_by_side: bool  # else one below the other

    def as_cells(self) -> Result:
        axis = int(self.side_by_side)
        cells = np.concatenate(self.values, axis)
        if (missing := np.isnan(cells)).any():
            cells = np.where(missing, np.concatenate(self.texts, axis), cells)
        # Making a list for each row sets off the garbage collector, at four times the lists' cost.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            result: Result = cells.item() if cells.size == 1 else cells.tolist()
        finally:
            if was_collecting:
                gc.enable()
        return result


class Grid:
    """The arguments, broadcast to one shape. The computation gets each cell as one row.

    Every cell has the same `mixtures` and `lists`.
    """

    def __init__(
        self,
        function: Function,
        ranges: dict[str, Range],
        mixtures: dict[str, Mixture],
        lists: dict[str, Any],
    ) -> None:
        self.function, self.mixtures, self.lists = function, mixtures, lists
        self.gives_mixture = bool(mixtures and function.returns)
        self.shape = self._common_shape(ranges)
        self.components = math.prod(len(mixture.alpha) for mixture in mixtures.values())
        given = (argument for argument in function.arguments if argument.name in ranges)
        self.checked = {a.name: CheckedRange.of(a, ranges[a.name]) for a in given}
        self.columns = {name: self._spread(r.values) for name, r in self.checked.items()}
        results = 3 * self.components if self.gives_mixture else len(function.results)
        self.values = np.full((results, math.prod(self.shape)), np.nan)
        self.errors = np.empty(self.values.shape, object)
        self.refused = np.zeros(math.prod(self.shape), bool)
        self.refusals: list[Refusal] = []

    def evaluate(self) -> Results:
        self._refuse_faults()
        for rows in self._blocks():
            self._compute(rows)
        self._refuse_non_finite()
        height, width = self.shape
        shape = (3, -1, 1) if self.gives_mixture else (-1, height, width)
        values, texts = list(self.values.reshape(shape)), list(self.errors.reshape(shape))
        if self.function.returns and width > 1:
            # Unlabelled, two distributions on their side would look like two upright ones.
            values.append(np.full((1, width), np.nan))
            texts.append(np.full((1, width), self.function.returns.name, object))
        return Results(values, texts, self.refusals, side_by_side=width == 1)

    def _common_shape(self, ranges: dict[str, Range]) -> tuple[int, int]:
        try:
            height, width = np.broadcast_shapes((1, 1), *(cells.shape for cells in ranges.values()))
        except ValueError:
            raise refuse_sizes(ranges, "the ranges must be of one size") from None
        if height * width > ROWS:
            reason = f"the ranges ask for {height * width:,} results: the most is {ROWS:,}"
            raise Refusal(NUM, "all", float(height * width), reason)
        if len(self.function.results) > 1 and min(height, width) > 1:
            raise refuse_sizes(ranges, "with several results, give one row or column, not a grid")
        if self.gives_mixture and height * width > 1:
            raise refuse_sizes(ranges, "a mixture is updated with one count at a time")
        return height, width

    def _spread(self, cells: Any) -> Floats:
        """A range's cells, repeated to one for each row."""
        spread: Floats = cells if cells.shape == self.shape else np.broadcast_to(cells, self.shape)
        return spread.ravel()

    def _refuse_faults(self) -> None:
        """Give each row with bad cells the error of its worst."""
        if faulty := [r for r in self.checked.values() if np.count_nonzero(r.faults)]:
            faults = np.array([self._spread(source.faults) for source in faulty])
            bad, worst = faults.any(axis=0), faults.argmax(axis=0)
            for index, source in enumerate(faulty):
                rows = np.flatnonzero(bad & (worst == index))
                self.refused[rows], self.errors[:, rows] = True, self._spread(source.errors())[rows]
                self.refusals += [source.refuse_fault(*at) for at in self._cells(source, rows)]

    def _blocks(self) -> Iterator[Indices]:
        """The rows with no bad cell, in blocks that have the same options."""
        groups = [np.flatnonzero(~self.refused)]
        for name, source in self.checked.items():
            if isinstance(source.argument.domain, Choice | Switch):
                chosen, options = self.columns[name], np.unique(source.values[source.faults == 0])
                groups = [rows[chosen[rows] == option] for rows in groups for option in options]
        size = max(BLOCK // self.components, 1)
        for rows in groups:
            for start in range(0, len(rows), size):
                yield rows[start : start + size]

    def _compute(self, rows: Indices) -> None:
        """Compute the rows, and again without those that fail a condition."""
        while len(rows):
            inputs = self.lists | {name: m.repeated(len(rows)) for name, m in self.mixtures.items()}
            for name, source in self.checked.items():
                inputs[name] = source.argument.domain.as_input(self.columns[name][rows])
            try:
                self.values[:, rows] = self.function.run(inputs, self.gives_mixture)
                return
            except ConditionFailed as failed:
                if failed.argument in self.lists:
                    raise
                met = np.broadcast_to(failed.met, rows.shape)
                self._refuse_failed(rows[~met], failed)
                rows = rows[met]

    def _refuse_failed(self, rows: Indices, failed: ConditionFailed) -> None:
        self.refused[rows], self.errors[:, rows] = True, failed.error
        if source := self.checked.get(failed.argument):
            cells = self._cells(source, rows)
            self.refusals += [source.refuse(*at, failed.advice, failed.error) for at in cells]
        else:
            self._explain_rows(rows, failed.error, failed.advice)

    def _refuse_non_finite(self) -> None:
        if np.isfinite(self.values).all():
            return
        undefined, infinite = np.isnan(self.values) & ~self.refused, np.isinf(self.values)
        for cells, (error, reason) in (undefined, self.function.nan_cause), (infinite, OVERFLOW):
            self.values[cells], self.errors[cells] = np.nan, error
            self._explain_rows(np.flatnonzero(cells.any(axis=0)), error, reason)

    def _explain_rows(self, rows: Indices, error: str, reason: str) -> None:
        """Add the refusals that concern all of a row's arguments."""
        for row in rows[:REASONS_PER_CAUSE]:
            contents = (r.cells.content(*self._cell(r, row)) for r in self.checked.values())
            shown = ["a mixture"] * len(self.mixtures) + [show(c) for c in contents if c != ""]
            self.refusals.append(Refusal(error, "all", ", ".join(shown), reason))

    def _cell(self, source: CheckedRange, row: int) -> tuple[int, int]:
        """Which of a range's cells a row reads."""
        height, width = source.cells.shape
        down, across = divmod(int(row), self.shape[1])
        return down % height, across % width

    def _cells(self, source: CheckedRange, rows: Indices) -> Iterator[tuple[int, int]]:
        """Which cells the first few rows read."""
        return (self._cell(source, row) for row in rows[:REASONS_PER_CAUSE])
