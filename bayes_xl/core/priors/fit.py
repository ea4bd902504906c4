"""Empirical Bayes: the Beta prior under which many groups' counts are most likely.

The profile likelihood can have several peaks, and can go on rising toward the limit in which all
groups share one rate. So every size is scanned, and the highest peak must also beat that limit.
"""

from enum import Enum

import numpy as np

from bayes_xl.core.arrays import Bools, Floats, Indices
from bayes_xl.core.limits import LARGEST_SHAPE, SMALLEST_SHAPE
from bayes_xl.core.numerics.counts import exceeding
from bayes_xl.core.numerics.roots import find_root
from bayes_xl.core.priors.profile import Profile

# In log size. Each term of the slope takes about 4 to go from one level to the next, so a peak
# that hides within a step is a mere shoulder on the way to a higher one.
_SCAN_STEP = 0.5
_LARGEST_SIZE = 2 * LARGEST_SHAPE
_ROUGH_TOLERANCE = 1e-4  # of a last step, which leaves an error a thousand times smaller
_TOLERANCE = 2e-8
_BEND_STEP = 0.05  # short enough for three digits of the curvature, and long enough for rounding


class NoFit(Enum):
    """Why no Beta prior fits best, in an analyst's words."""

    NO_SUCCESSES = "no group has any successes, so the best fit is a rate of exactly 0"
    NO_FAILURES = "no group has any failures, so the best fit is a rate of exactly 1"
    ALL_OR_NOTHING = "each group is all successes or all failures, which no Beta prior fits best"
    CHANCE = "the groups differ no more than chance, so use one pooled rate for them all"
    OUT_OF_RANGE = "the best fit has an alpha or a beta outside 0.001 to 1e12"
    INEXACT = "too wide a range of priors fits these groups equally well to name the best one"


def fit_beta(successes: Floats, trials: Floats) -> tuple[float, float] | NoFit:
    """Alpha and beta at the global maximum of the groups' Beta-binomial likelihood."""
    successes, trials = successes[trials > 0], trials[trials > 0]
    if not successes.any():
        return NoFit.NO_SUCCESSES
    if (successes == trials).all():
        return NoFit.NO_FAILURES
    mixed_share = float(np.mean((successes > 0) & (successes < trials)))
    if not mixed_share:
        return NoFit.ALL_OR_NOTHING

    profile = Profile(successes, trials)
    grid = _sizes_to_scan(mixed_share)
    slope, rounding = profile.rough_slope(grid)
    if np.isnan(slope).any():
        return NoFit.OUT_OF_RANGE
    rising = slope > -rounding  # so that rounding makes no peaks on the way to the limit
    peaks = _find_peaks(profile, grid, slope, rising)
    # Only groups within a factor of 100 of the last size can turn the slope upward beyond it.
    open_ended = rising[-1] or trials.max() > _LARGEST_SIZE / 100
    if len(peaks) == 1 and not open_ended:
        return _polish(profile, peaks)

    heights = list(map(profile.log_likelihood, *profile.shapes(peaks)))
    if open_ended and (reason := _lost_beyond(profile, max(heights, default=-np.inf))):
        return reason
    return _polish(profile, peaks[[np.argmax(heights)]])


def _sizes_to_scan(mixed_share: float) -> Floats:
    """Log sizes, from below the lowest peak.

    At a small size m, a group with both outcomes adds 1 to the slope, and no group takes away
    more than about m log n, which is under 1000 m.
    """
    first, last = np.log(mixed_share / 1000), np.log(_LARGEST_SIZE)
    return np.linspace(first, last, int((last - first) / _SCAN_STEP) + 2)


def _find_peaks(profile: Profile, grid: Floats, slope: Floats, rising: Bools) -> Floats:
    """The log size of each peak. If the slope starts out falling, the first size counts as one."""
    after = np.flatnonzero(np.append(True, rising[:-1]) & ~rising)
    before = np.maximum(after - 1, 0)
    low, high = grid[before], grid[after]
    start = low + (high - low) * slope[before] / (slope[before] - slope[after])

    def excess(log_size: Floats, _: Indices) -> tuple[Floats, Floats]:
        rough, _rounding, bend = _slope_and_bend(profile, log_size)
        return -rough, bend

    return find_root(excess, low, high, start=start, tolerance=_ROUGH_TOLERANCE)


def _slope_and_bend(profile: Profile, log_size: Floats) -> tuple[Floats, Floats, Floats]:
    """The rough slope, its rounding error, and how fast it falls."""
    around = np.add.outer([-_BEND_STEP, 0, _BEND_STEP], log_size)
    slope, rounding = (part.reshape(around.shape) for part in profile.rough_slope(around.ravel()))
    return slope[1], rounding[1], (slope[0] - slope[2]) / (2 * _BEND_STEP)


def _lost_beyond(profile: Profile, best_height: float) -> NoFit | None:
    """Why there is no fit, if some size beyond the scan may do better than the best peak.

    A group's slope is below s / (a + s) + f / (b + f), whose integral bounds what is left to gain.
    """
    s, n = profile.successes, profile.trials
    [a], [b] = profile.shapes(np.log([_LARGEST_SIZE]))
    last_height = profile.log_likelihood(a, b)
    if best_height > last_height + (np.log1p(s / a) + np.log1p((n - s) / b)).sum():
        return None
    if best_height > last_height:
        return NoFit.INEXACT
    return NoFit.OUT_OF_RANGE if _is_overdispersed(s, n) else NoFit.CHANCE


def _is_overdispersed(successes: Floats, trials: Floats) -> bool:
    """Tarone's score for one shared rate p: whether the sum of (s - n p)^2 exceeds N p (1 - p)."""
    pooled = successes.sum() / trials.sum()
    scatter = ((trials * (successes / trials - pooled)) ** 2).sum()
    return bool(scatter > exceeding(successes.sum() * (1 - pooled)))


def _polish(profile: Profile, peak: Floats) -> tuple[float, float] | NoFit:
    """Newton's last steps to one peak: on the exact slope, unless the rough one is ample."""

    def excess(log_size: Floats, _: Indices) -> tuple[Floats, Floats]:
        slope, rounding, bend = _slope_and_bend(profile, log_size)
        if not rounding < bend * _TOLERANCE / 100:
            slope, rounding = profile.exact_slope(log_size)
        return np.where(rounding < bend * _TOLERANCE, -slope, np.nan), bend

    log_size = find_root(excess, peak - 1, peak + 1, start=peak, tolerance=_TOLERANCE)
    failed = np.isnan(log_size).any()
    [a], [b] = profile.shapes(peak if failed else log_size)
    if min(a, b) < SMALLEST_SHAPE or max(a, b) > LARGEST_SHAPE:
        return NoFit.OUT_OF_RANGE
    return NoFit.INEXACT if failed else (float(a), float(b))
