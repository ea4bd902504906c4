"""The mode and the shortest interval (HDI) of a Beta mixture, which may have many peaks.

Both are global searches. The density is first evaluated on a grid that is fine enough to show every
peak. That rules out most of the range, and each local optimum in the rest is refined.

An interval of a given level is fixed by its split: log(P(below it) / P(above it)). As the split
rises, the interval shrinks while the density is lower at its lower end than at its upper.
"""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.special import expit, softmax

from bayes_xl.core.arrays import Bools, Floats, distinct_rows
from bayes_xl.core.families.beta.kernel import Point, log_density, log_kernel, logit_at_drop
from bayes_xl.core.families.beta.quantile import FARTHEST_LOGIT
from bayes_xl.core.families.beta.tails import log_tail_and_kernel
from bayes_xl.core.families.mixture import Mixture, bracketed_quantile
from bayes_xl.core.numerics.gauss import grid_step
from bayes_xl.core.numerics.roots import find_local_minima

# Each component's grid points, in standard deviations from its peak if it were normal. Less
# probability lies beyond the last than any level leaves out.
_DEVIATIONS = np.array([0.5, 1, 1.5, 2, 2.5, 3, 3.7, 4.5, 5.5, 7, 9])
_MIDDLE = np.arange(-8.0, 9.0)  # a component with tiny shapes has no grid points here
_SAME_LOG = 1e-11  # logs of densities or widths that differ by less are equal but for rounding

_EDGE = 700.0  # the logit that stands for 1, while 1 - x is still a normal float
_PEAK_ALLOWANCE = 1.0  # more than a log density can rise between two grid points
_LOGIT_TOLERANCE = 1e-13
_SAME_PEAK = 1e-9  # logits this close are one rate to the promised accuracy

# The probability inside is a difference of tails, so a smaller level would not have nine digits.
LEAST_LEVEL = 1e-4
_ONE_SIDED = 600.0  # the split that stands for nothing above: it leaves under 1e-260
_SPLIT_TOLERANCE = 1e-11
# An isolated component of weight 95% holds a level of 95%. Without this slack in the level,
# rounding would decide whether the interval has to reach across to the next component.
_SLACK = 1e-12
_TAIL_ROUNDING = 1e-15


class GriddedDensity:
    """The density of one row of a Mixture, on a grid. Components of no weight are left out."""

    def __init__(self, mixtures: Mixture, row: int) -> None:
        present = mixtures.weight[:, row] > 0
        self.alpha, self.beta, self.weight = (part[present, row, None] for part in mixtures)

    def repeated(self, rows: int) -> Mixture:
        return Mixture(self.alpha, self.beta, self.weight).repeated(rows)

    @cached_property
    def grid(self) -> Floats:
        """Rising logits, about half a standard deviation apart wherever a component has mass.

        Each is rounded to a multiple of a power of 2, so that similar components share points.
        """
        a, b, depths = self.alpha, self.beta, _DEVIATIONS**2 / 2
        left, right = logit_at_drop(a, b, depths[::-1]), -logit_at_drop(b, a, depths)
        grid = np.hstack([left, np.log(a / b), right])
        gaps = np.diff(grid, prepend=-np.inf, append=np.inf)
        unit = grid_step(np.minimum(gaps[:, :-1], gaps[:, 1:]))
        return np.union1d(np.round(grid / unit) * unit, _MIDDLE)

    @cached_property
    def heights(self) -> Floats:
        return self.log_height(self.grid)

    @property
    def is_flat(self) -> bool:
        return bool(self.heights.max() <= self.heights.min() + _SAME_LOG)

    def log_height(self, t: Floats) -> Floats:
        """The log density at the logits t, leaving out any Beta(1, 1) component.

        Being constant, it never decides which point is higher, but would swamp the tails that do.
        """
        total: Floats = np.logaddexp.reduce(self.log_terms(Point.from_logit(t)), axis=0)
        return total

    def log_terms(self, point: Point) -> Floats:
        """Each component's term in `log_height`, as (components, points)."""
        weight = np.where((self.alpha == 1) & (self.beta == 1), 0, self.weight)
        return np.log(weight) + log_density(self.alpha, self.beta, point)


def mixture_mode(mixtures: Mixture, row: int) -> float:
    """Where one row's density is highest, or NaN if there is no single such point."""
    mixture = GriddedDensity(mixtures, row)
    a, b = mixture.alpha, mixture.beta
    infinite_at_zero, infinite_at_one = a.min() < 1, b.min() < 1
    if (infinite_at_zero and infinite_at_one) or mixture.is_flat:
        return math.nan
    if infinite_at_zero or infinite_at_one:
        return float(infinite_at_one)

    def descent(t: Floats) -> Floats:
        """Minus the slope of the log density: the components' own, weighted by their shares."""
        point = Point.from_logit(t)
        shares = softmax(mixture.log_terms(point), axis=0)
        mean_descent: Floats = (shares * ((b - 1) * point.x - (a - 1) * point.y)).sum(axis=0)
        return mean_descent

    grid = np.concatenate([[-_EDGE], mixture.grid, [_EDGE]])
    on_grid = np.pad(mixture.heights, 1, mode="edge")
    high = np.maximum(on_grid[:-1], on_grid[1:]) > on_grid.max() - _PEAK_ALLOWANCE
    peaks = _minima(descent, grid[:-1][high], grid[1:][high], _LOGIT_TOLERANCE)
    heights = mixture.log_height(peaks)
    if np.ptp(peaks[heights >= heights.max() - _SAME_LOG]) > _SAME_PEAK:
        return math.nan
    highest = peaks[heights.argmax()]
    return 0.0 if highest == -_EDGE else float(expit(highest))


def shortest_mixture_intervals(mixtures: Mixture, level: Floats) -> tuple[Bools, Floats]:
    """Which rows are flat, and the logits of the others' ends. Equal rows share one search."""
    rows, places = distinct_rows(*mixtures, level)
    flat, ends = np.zeros(len(rows), bool), np.zeros((2, len(rows)))
    for place, row in enumerate(rows):
        mixture = GriddedDensity(mixtures, row)
        flat[place] = mixture.is_flat
        if not mixture.is_flat:
            ends[:, place] = _shortest_logits(mixture, level[row])
    return flat[places], ends[:, places]


def _shortest_logits(mixture: GriddedDensity, level: float) -> Floats:
    """The logits of the two ends, or NaN if several intervals are shortest."""
    intervals = _Intervals(mixture, level)
    splits = _minima(intervals.log_ratio, *intervals.candidate_splits(), _SPLIT_TOLERANCE)
    ends = intervals.ends(splits)
    widths, rounding = _logit_width(*ends), intervals.width_rounding(splits, ends)
    best = widths.argmin()
    tied = widths <= widths[best] + _SAME_LOG + rounding[best]
    if np.ptp(splits[tied]) > LEAST_LEVEL:  # closer than that, it is one minimum found twice
        return np.full(2, np.nan)
    one_sided = splits[best] == np.array([-_ONE_SIDED, _ONE_SIDED])
    return np.where(one_sided, [-np.inf, np.inf], ends[:, best])


class _Intervals:
    """The intervals of a mixture that hold `level`. Their two ends are stacked, as logits."""

    def __init__(self, mixture: GriddedDensity, level: float) -> None:
        slack = _SLACK * min(level, 1 - level)
        self.mixture, self.inside, self.outside = mixture, level - slack, 1 - level + slack
        self.grid = np.concatenate([[-FARTHEST_LOGIT], mixture.grid, [FARTHEST_LOGIT]])
        copies = mixture.repeated(len(self.grid))
        self.log_below = copies.log_average(log_tail_and_kernel, self.grid)[0]
        self.log_above = copies.mirrored().log_average(log_tail_and_kernel, -self.grid)[0]
        self.log_odds = np.maximum.accumulate(self.log_below - self.log_above)

    def candidate_splits(self) -> tuple[Floats, Floats]:
        """The left and right ends of the ranges of splits that may hold the shortest interval.

        Within a range neither end passes a grid point, so the grid bounds the width both ways.
        """
        at_grid = np.concatenate([self._split(self.log_below), -self._split(self.log_above)])
        splits = np.union1d(at_grid[np.abs(at_grid) < _ONE_SIDED], [-_ONE_SIDED, _ONE_SIDED])
        left, right = splits[:-1], splits[1:]
        below, above = self._tails((left + right) / 2)
        after = np.searchsorted(self.log_odds, np.log(below) - np.log(above))
        (outer_lower, inner_upper), (inner_lower, outer_upper) = self.grid[[after - 1, after]]
        too_wide = (
            _logit_width(inner_lower, inner_upper) > _logit_width(outer_lower, outer_upper).min()
        )
        return left[~too_wide], right[~too_wide]

    def log_ratio(self, split: Floats) -> Floats:
        """The log of the density at the lower end over that at the upper."""
        lower, upper = self.mixture.log_height(self.ends(split).ravel()).reshape(2, -1)
        return lower - upper

    def ends(self, split: Floats) -> Floats:
        below, above = (tails.ravel() for tails in self._tails(split))
        log_odds = np.log(below) - np.log(above)
        after = np.searchsorted(self.log_odds, log_odds)
        bracket = self.grid[after - 1], self.grid[after]
        start = np.interp(log_odds, self.log_odds[1:-1], self.grid[1:-1])
        copies = self.mixture.repeated(len(below))
        return bracketed_quantile(copies, below, above, bracket, start).reshape(2, -1)

    def width_rounding(self, split: Floats, ends: Floats) -> Floats:
        """The error in `_logit_width` from rounding the ends' tail probabilities and logits."""
        point, mixture = Point.from_logit(ends[:, None]), self.mixture
        height = (mixture.weight * np.exp(log_kernel(mixture.alpha, mixture.beta, point))).sum(1)
        error = _TAIL_ROUNDING * (np.minimum(*self._tails(split)) / height + np.abs(ends))
        end, width = Point.from_logit(ends), Point.from_logit(_logit_width(*ends))
        jacobian = np.exp((end.log_x + end.log_y) - (width.log_x + width.log_y))
        rounding: Floats = np.nansum(error * jacobian, axis=0)
        return rounding

    def _tails(self, split: Floats) -> tuple[Floats, Floats]:
        """The probabilities below and above the ends."""
        below, above = self.outside * expit(split), self.outside * expit(-split)
        return np.array([below, below + self.inside]), np.array([above + self.inside, above])

    def _split(self, log_below: Floats) -> Floats:
        return log_below - np.log(self.outside - np.exp(log_below))


def _minima(
    slope: Callable[[Floats], Floats], left: Floats, right: Floats, tolerance: float
) -> Floats:
    """The local minima in these ranges. While it is cheap they are subdivided, to tell apart two
    that have nearly merged.
    """
    samples = np.unique(np.linspace(left, right, np.clip(256 // len(left), 1, 16) + 1))
    return find_local_minima(slope, samples, slope(samples), tolerance)


def _logit_width(lower: Floats, upper: Floats) -> Floats:
    """The logit of u - l, which tells widths apart near both 0 and 1. NaN if l is above u.

    From the ends' logits, u - l is u (1 - l) (1 - e^(lower - upper)).
    """
    low, high = Point.from_logit(lower), Point.from_logit(upper)
    log_width = high.log_x + low.log_y + np.log(-np.expm1(lower - upper))
    return log_width - np.logaddexp(low.log_x, high.log_y)
