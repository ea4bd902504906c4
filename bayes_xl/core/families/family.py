"""What a family of distributions provides. With it, `core.compare` gives it every comparison.

Integrals are taken over the real line: each family maps a variable t to its own support, such that
its densities in t are smooth and have one peak. X is the first distribution, and Y the second.
"""

from enum import StrEnum
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np

from bayes_xl.core.arrays import Floats

# The body of a distribution ends where its density in t has fallen by e^-32, as a normal curve's
# does at 8 standard deviations. Less than 2e-14 lies beyond.
BODY_DEPTH = 32


class Measure(StrEnum):
    DIFFERENCE = "difference"  # X - Y
    LIFT = "lift"  # X / Y - 1


class Margin(NamedTuple):
    """The line x = y + value, or for a lift x = (1 + value) y.

    `complement` is 1 - |value|, with the digits that `value` cannot hold near -1 and 1.
    """

    value: Floats
    complement: Floats
    measure: Measure

    @classmethod
    def of(cls, value: Floats, measure: Measure) -> Self:
        return cls(value, 1 - np.abs(value), measure)

    @property
    def ratio(self) -> Floats:
        """1 + value."""
        return np.where(self.value < 0, self.complement, 1 + self.value)


class Arm(Protocol):
    """X or Y as a distribution of t, the position along a margin's line: a named tuple."""

    @property
    def body(self) -> Floats:
        """The t at which each component's body starts and ends, as (2, components, rows)."""

    def prob_below(self, t: Floats) -> Floats: ...

    def prob_above(self, t: Floats) -> Floats: ...

    def density(self, t: Floats) -> Floats:
        """At (rows, nodes) values of t, which rise along each row."""


class Contest(Protocol):
    """Groups of arms, of which the best is sought. A group's arms share one t; higher is better."""

    def landmarks(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Where to cut t into panels: each body's start, peak and end, and any further cuts."""

    def density(self, t: Floats) -> Floats:
        """At (panels, groups, nodes) values of t, with the arms on a new first axis."""

    def expected_loss(self, t: Floats, mass: Floats) -> tuple[Floats, Floats]:
        """The mean of the best value less each arm's own, and the scale of its rounding error.

        `mass` is the probability that the best value is at each t.
        """


class Family(Protocol):
    """A distribution for each row: a named tuple of arrays, whose last axis is the rows."""

    @property
    def support(self) -> tuple[float, float]: ...

    @property
    def dimensions(self) -> tuple[int, ...]:
        """The number of components, then the shape of the rows."""

    def nudged(self, factor: float) -> Self:
        """Shifted as far as multiplying x by this factor would, to test the effect of rounding."""

    def along(self, second: Self, margin: Margin, negligible: Floats) -> tuple[Arm, Arm]:
        """X and Y along the line. They may leave out far less than the `negligible` probability."""

    def contest(self, lower_is_better: bool) -> Contest:
        """These distributions on a shared t. Their parameters are (arms, groups) arrays."""

    def shortcut(self, second: Self, margin: Margin, below: bool) -> Floats:
        """P(X is above the line), or `below` it, in rows that need no quadrature. Else NaN."""

    def rough_margin(self, second: Self, z: Floats, measure: Measure) -> tuple[Margin, Floats]:
        """About the measure's quantile at the normal score z, and its derivative in z."""


F = TypeVar("F", bound=Family)
