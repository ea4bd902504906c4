"""Sufficient statistics of each kind of metric: all that a posterior needs to know of the data.

Each holds arrays with an entry per row, and adds up as the data behind it would, so that the raw
rows need not be kept.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Numbers = NDArray[Any]  # Counts are integers until they are weighted.


@dataclass(frozen=True, eq=False)
class Statistics(ABC):
    """What the kinds share. Index it as an array, with positions, a mask or a slice."""

    @property
    @abstractmethod
    def size(self) -> Numbers:
        """How much was observed in each row: trials, subjects or exposure."""

    @property
    @abstractmethod
    def total(self) -> Numbers:
        """What was found in it: successes, the sum of the values, or events."""

    @property
    def observed(self) -> Floats:
        """The observed rate or mean, which is NaN for an empty row."""
        return quotient(self.total, self.size, empty=np.nan)

    @property
    def variance(self) -> Floats:
        """That of one trial, subject or unit of exposure. For Poisson events, it is their rate."""
        return self.observed

    @property
    def arrays(self) -> tuple[Numbers, ...]:
        """The fields, in the constructor's order."""
        return tuple(vars(self).values())

    def __len__(self) -> int:
        return len(self.size)

    def __getitem__(self, rows: Numbers | slice) -> Self:
        return type(self)(*(array[rows] for array in self.arrays))

    def __add__(self, other: Self) -> Self:
        """Each row pooled with the same row of the other."""
        both = type(self)(*map(np.concatenate, zip(self.arrays, other.arrays, strict=True)))
        return both.summed(np.tile(np.arange(len(self)), 2), len(self))

    def summed(self, groups: Integers, group_count: int, weights: Numbers | None = None) -> Self:
        """Pool the rows of each group.

        Args:
            groups: each row's group, from 0 to `group_count` - 1.
            group_count: the number of rows in the result. A group with no rows is empty.
            weights: how many times each row counts. A weight scales the row's size, and leaves
                its observed rate or mean as it is.
        """
        scaled = self.arrays if weights is None else (array * weights for array in self.arrays)
        return type(self)(*(_sums(array, groups, group_count) for array in scaled))


@dataclass(frozen=True, eq=False)
class RateStatistics(Statistics):
    """Successes out of trials."""

    successes: Numbers
    trials: Numbers

    @property
    def size(self) -> Numbers:
        return self.trials

    @property
    def total(self) -> Numbers:
        return self.successes

    @property
    def variance(self) -> Floats:
        return self.observed * (1 - self.observed)


@dataclass(frozen=True, eq=False)
class EventStatistics(Statistics):
    """Events in an exposure, such as patient-years."""

    events: Numbers
    exposure: Floats

    @property
    def size(self) -> Numbers:
        return self.exposure

    @property
    def total(self) -> Numbers:
        return self.events


@dataclass(frozen=True, eq=False)
class MeanStatistics(Statistics):
    """A number for each subject, such as revenue.

    Attributes:
        count: the number of subjects.
        mean: their mean, or 0 if there are none.
        squared_deviations: the sum of (value - mean)².
        nonzero: how many values are not 0. A table of means does not say, and gives `count`.
    """

    count: Numbers
    mean: Floats
    squared_deviations: Floats
    nonzero: Numbers

    @property
    def size(self) -> Numbers:
        return self.count

    @property
    def total(self) -> Numbers:
        total: Floats = self.count * self.mean
        return total

    @property
    def observed(self) -> Floats:
        return np.where(self.count > 0, self.mean, np.nan)

    @property
    def variance(self) -> Floats:
        return quotient(self.squared_deviations, self.count - 1, empty=np.nan)

    @property
    def sd(self) -> Floats:
        """The sample standard deviation, which is NaN for fewer than two subjects."""
        return np.sqrt(self.variance)

    def summed(self, groups: Integers, group_count: int, weights: Numbers | None = None) -> Self:
        """Add the spread within rows to the spread between their means.

        A sum of squares less a squared sum would cancel where the mean dwarfs the spread. See Chan,
        Golub and LeVeque (1983), "Algorithms for computing the sample variance", The American
        Statistician 37, 242-247.
        """
        scale = 1 if weights is None else weights
        counts = self.count * scale
        count = _sums(counts, groups, group_count)
        # As a weighted average, so that a row alone in its group keeps its mean exactly.
        mean = _sums(quotient(counts, count[groups]) * self.mean, groups, group_count)
        squares = self.squared_deviations * scale + counts * (self.mean - mean[groups]) ** 2
        nonzero = _sums(self.nonzero * scale, groups, group_count)
        return type(self)(count, mean, _sums(squares, groups, group_count), nonzero)


def _sums(values: Numbers, groups: Integers, group_count: int) -> Numbers:
    sums = np.zeros(group_count, values.dtype)
    np.add.at(sums, groups, values)
    return sums


def quotient(numerator: Numbers, denominator: Numbers, empty: float = 0) -> Floats:
    """`empty` where the denominator is not above 0."""
    ratio = np.full(len(numerator), empty, np.float64)
    np.divide(numerator, denominator, out=ratio, where=denominator > 0)
    return ratio
