"""What a report is made from: a study of labelled rows, and the settings that judge it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayes_xl.cells.number_formats import COUNT
from bayes_xl.formulas.expressions import Dialect
from bayes_xl.metrics.metric import Metric, Prior
from bayes_xl.metrics.statistics import Integers, Numbers, Statistics

Skipped = tuple[int, str, str, str]  # a bad row's number, column, value and fault


@dataclass(frozen=True)
class Settings:
    """What applies to every metric. `command` is the one that makes the same report again."""

    level: float
    interval: str
    threshold: float | None
    dialect: Dialect
    smallest_lift: float
    has_dates: bool
    is_running: bool  # whether the test may be read again, with more data
    command: str

    @property
    def bars(self) -> tuple[bool, ...]:
        """Whether the report's bar is the running one and, with dates, whether the other is."""
        return (self.is_running, not self.is_running)[: 1 + self.has_dates]


class Direction(NamedTuple):
    """The words for a metric's good direction. `side` is the good side of a threshold."""

    better: str
    best: str
    worst: str
    side: str


UPWARDS = Direction("higher", "highest", "lowest", "above")
DOWNWARDS = Direction("lower", "lowest", "highest", "below")


@dataclass(frozen=True, eq=False)
class Endpoint:
    """One metric of a study, with its statistics for each row.

    Attributes:
        name: its column, or its label in a long table.
        definition: what is measured, such as "“conversions” out of “visitors”".
        lower_is_better: None if neither the user nor the name said. Higher is then taken.
        weighted: the statistics weighted over strata within each row, if there are any.
    """

    name: str
    definition: str
    metric: Metric
    prior: Prior
    lower_is_better: bool | None
    statistics: Statistics
    weighted: Statistics | None = None

    @property
    def description(self) -> str:
        noun = "metric" if self.metric.noun in self.definition.split() else self.metric.noun
        return f"The {noun} is {self.definition}"

    @property
    def is_lower(self) -> bool:
        return bool(self.lower_is_better)

    @property
    def words(self) -> Direction:
        return DOWNWARDS if self.lower_is_better else UPWARDS

    @cached_property
    def number_format(self) -> str:
        """That of its estimates."""
        return self.metric.number_format(self.statistics.observed)

    @cached_property
    def formats(self) -> dict[str, str]:
        """The number format under each header of its statistics."""
        columns = zip(
            self.metric.statistics.items(), self.metric.columns(self.statistics), strict=True
        )
        return {
            header: COUNT if domain.whole else self.metric.number_format(values)
            for (header, domain), values in columns
        }


@dataclass(frozen=True, eq=False)
class Arms:
    """How rows are compared. The arms of a group are neighbours.

    Attributes:
        column: the label column that names the arms.
        names: each arm once, the control first.
        of_row: each row's place in `names`.
        edges: the first row of each group, and then the number of rows.
        control_rows: the row of each row's control, or -1 where its group has none.
        has_rivals: whether each row can be compared with the others of its group.
        is_comparable: whether the arms can be compared overall. If not, each group is a test.
        shares: the planned share of each of `names`, if the user gave them.
    """

    column: str
    names: tuple[str, ...]
    of_row: Integers
    edges: Integers
    control_rows: Integers
    has_rivals: NDArray[np.bool_]
    is_comparable: bool
    shares: tuple[float, ...] | None = None

    @property
    def group_count(self) -> int:
        return len(self.edges) - 1

    @property
    def rivals(self) -> Integers:
        return np.flatnonzero(self.has_rivals)

    @property
    def challengers(self) -> Integers:
        """The rows that have a control to be compared with."""
        controls, rows = self.control_rows, np.arange(len(self.of_row))
        return np.flatnonzero(self.has_rivals & (controls >= 0) & (controls != rows))

    def spread(self, of_groups: NDArray[Any]) -> NDArray[Any]:
        """Each group's value, repeated for each of its rows."""
        return np.repeat(of_groups, np.diff(self.edges))


@dataclass(frozen=True, eq=False)
class History:
    """The goal up to the end of each period. Sizes and statistics run by period, then by arm."""

    periods: NDArray[np.datetime64]
    every: str
    sizes: Numbers
    weighted: Statistics

    @property
    def has_every_arm(self) -> Any:
        """For each period, whether the arms could be compared by then."""
        return np.all(self.weighted.size.reshape(len(self.periods), -1) > 0, axis=1)


@dataclass(frozen=True, eq=False)
class Study:
    """The rows of one workbook.

    Attributes:
        naming: the label columns that name a row on the Summary.
        endpoints: the goal, and then the guardrails.
        warnings: sentences that belong among the findings, where `notes` are footnotes.
    """

    title: str
    source: str
    labels: dict[str, list[str]]
    naming: tuple[str, ...]
    endpoints: tuple[Endpoint, ...]
    settings: Settings
    arms: Arms | None = None
    notes: tuple[str, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    warnings: tuple[str, ...] = ()
    history: History | None = None

    @property
    def goal(self) -> Endpoint:
        return self.endpoints[0]

    @property
    def groups(self) -> list[str]:
        """The naming columns other than the arms'."""
        return [name for name in self.naming if not self.arms or name != self.arms.column]

    def __len__(self) -> int:
        return len(self.goal.statistics)
