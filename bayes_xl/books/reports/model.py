"""What a report is made from: the counts, and the settings under which they are judged."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Skipped = tuple[int, str, str, str]  # a bad row's number, column, value and fault


@dataclass(frozen=True)
class Prior:
    """A Beta prior. `origin` is a sentence that says where it came from."""

    alpha: float
    beta: float
    origin: str
    is_fitted: bool = False


@dataclass(frozen=True)
class Settings:
    prior: Prior
    level: float
    interval: str
    threshold: float | None
    lower_is_better: bool


@dataclass(frozen=True, eq=False)
class Arms:
    """How rows are compared. The arms of a group are neighbours.

    `names` holds each arm once, the control first if it has any rows.
    `of_row` gives each row's place in `names`.
    `edges` holds the first row of each group, and then the number of rows.
    """

    column: str
    control: str
    names: tuple[str, ...]
    of_row: Integers
    edges: Integers

    @property
    def has_control(self) -> bool:
        return self.names[0] == self.control

    @property
    def group_count(self) -> int:
        return len(self.edges) - 1

    @cached_property
    def control_rows(self) -> Integers:
        """The row of each row's control, or -1 where its group has none."""
        is_control = (self.of_row == 0) & self.has_control
        own_rows = np.where(is_control, np.arange(len(self.of_row)), -1)
        return self.spread(np.maximum.reduceat(own_rows, self.edges[:-1]))

    def totals(self, counts: Integers) -> Integers:
        """The sum for each group."""
        return np.add.reduceat(counts, self.edges[:-1])

    def sums(self, counts: NDArray[Any]) -> NDArray[Any]:
        """The sum for each arm."""
        return np.bincount(self.of_row, counts, len(self.names))

    def spread(self, of_groups: NDArray[Any]) -> NDArray[Any]:
        """Each group's value, repeated for each of its rows."""
        return np.repeat(of_groups, np.diff(self.edges))

    def pooled(self) -> "Arms":
        """The same arms as one group, a row each."""
        size = len(self.names)
        return replace(self, of_row=np.arange(size), edges=np.array([0, size]))


@dataclass(frozen=True, eq=False)
class Study:
    """The rows of one workbook.

    `measure` says what the rate is a rate of, such as "conversions out of visitors".
    `naming` lists the label columns that name a row on the Summary.
    """

    title: str
    source: str
    measure: str
    labels: dict[str, list[str]]
    naming: tuple[str, ...]
    successes: Integers
    trials: Integers
    arms: Arms | None = None
    notes: tuple[str, ...] = ()
    skipped: tuple[Skipped, ...] = ()

    def __len__(self) -> int:
        return len(self.trials)
