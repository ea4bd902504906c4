"""Empirical Bayes: the maximum likelihood Beta prior for many groups' counts.

The model is the Beta-binomial (Griffiths 1973, Biometrics 29, 637-648). With s successes and f
failures in a group's n trials, and the prior's sample size m = a + b,

    log L = sum over groups of G(a, s) + G(b, f) - G(m, n),  G(c, k) = log(Gamma(c + k) / Gamma(c))

For a fixed size this is concave in the mean a / m. Maximising over the mean leaves the profile
likelihood, whose slope in log m is

    sum of D(a, s) + D(b, f) - D(m, n),  D(c, k) = c (digamma(c + k) - digamma(c))

Stirling's formula splits D into c log(1 + k / c) and a remainder between 0 and 1. The leading terms
sum to -m times the Kullback-Leibler divergences from the prior's mean to the groups' posterior
means, which favours a smaller size. The remainders favour a larger one.

The profile can have several peaks, and can go on rising toward the limit in which all groups share
one rate. So every size is scanned, and the highest peak must also beat that limit.
"""

from enum import Enum

import numpy as np
from scipy.special import expit

from bayes_xl.core.arrays import Floats, Indices, in_blocks
from bayes_xl.core.families.beta.kernel import table_shift
from bayes_xl.core.limits import LARGEST_SHAPE, SMALLEST_SHAPE
from bayes_xl.core.numerics.counts import exceeding
from bayes_xl.core.numerics.gauss import Tally, Term
from bayes_xl.core.numerics.roots import find_local_minima, find_root
from bayes_xl.core.numerics.stirling import deviance, digamma_leading, digamma_rest, digamma_step
from bayes_xl.core.rate.update import log_beta_binomial

# In log size. Each term of the slope changes over a range of about 4, so a peak that this step
# misses is only a ripple on the side of a higher one.
_SCAN_STEP = 0.5
_LARGEST_SIZE = 2 * LARGEST_SHAPE
_ROUGH_TOLERANCE = 1e-3  # of the secant's bracket, which leaves a far smaller error
_TOLERANCE = 2e-8
_CURVATURE_STEP = 0.05  # short enough for three digits, and long enough to outweigh rounding
_ROUNDING = 2e-15  # of a sum here, relative to the size of its terms
_FARTHEST_LOGIT = 600.0  # of a mean: beyond it, the smaller shape would underflow
_MEAN_TOLERANCE = 1e-12


class NoFit(Enum):
    """Why no Beta prior fits best, in an analyst's words."""

    NO_SUCCESSES = "no group has any successes, so the best fit is a rate of exactly 0"
    NO_FAILURES = "no group has any failures, so the best fit is a rate of exactly 1"
    ALL_OR_NOTHING = "each group is all successes or all failures, which no Beta prior fits best"
    CHANCE = "the groups differ no more than chance, so use one pooled rate for them all"
    OUT_OF_RANGE = "the best fit has an alpha or a beta outside 0.001 to 1e12"
    INEXACT = "too wide a range of priors fits these groups equally well to name the best one"


class Profile:
    """The profile likelihood of groups that each have some trials. Methods take many sizes."""

    def __init__(self, successes: Floats, trials: Floats) -> None:
        self.successes, self.trials = successes, trials
        self.tallies = [Tally.of(counts) for counts in (successes, trials - successes, trials)]
        self.pooled_logit = np.log(successes.sum()) - np.log((trials - successes).sum())
        self.mean_trials = trials.mean()

    def shapes(self, log_size: Floats) -> tuple[Floats, Floats]:
        """a and b at the best mean for each size: where log L has the same slope in both."""
        size = np.exp(log_size)
        successes, failures, _ = self.tallies

        def excess(logit: Floats, rows: Indices) -> Floats:
            a, b = size[rows] * expit(logit), size[rows] * expit(-logit)
            return np.log(failures.sum(digamma_step, b) / successes.sum(digamma_step, a))

        far, start = np.full_like(size, _FARTHEST_LOGIT), np.full_like(size, self.pooled_logit)
        logit = find_root(excess, -far, far, start=start, slope=1, tolerance=_MEAN_TOLERANCE)
        return size * expit(logit), size * expit(-logit)

    def log_likelihood(self, a: float, b: float) -> float:
        alpha, beta = np.full_like(self.trials, a), np.full_like(self.trials, b)
        return float(log_beta_binomial(alpha, beta, self.successes, self.trials).sum())

    def tallied_slope(self, log_size: Floats) -> tuple[Floats, Floats]:
        """The slope and its rounding error, at a cost that does not grow with the groups.

        The three sums in the divergence cancel, by a factor of up to the size. Where the size is
        above the trials, c log(1 + k / c) is nearly k, and s + f - n = 0 is taken out first.
        """
        a, b = self.shapes(log_size)
        large = a + b > self.mean_trials
        leading = np.empty((3, len(a)))
        leading[:, large] = self.sums(_leading_less_count, a[large], b[large])
        leading[:, ~large] = self.sums(digamma_leading, a[~large], b[~large])
        return _total(*leading, *self.sums(digamma_rest, a, b))

    def exact_slope(self, log_size: Floats) -> tuple[Floats, Floats]:
        """The same for one size, with the divergence summed by group, where nothing cancels."""
        a, b = self.shapes(log_size)
        each = in_blocks(8192, lambda s, n: _divergence(a, b, s, n), self.successes, self.trials)
        return _total(-each.sum(keepdims=True), *self.sums(digamma_rest, a, b))

    def sums(self, term: Term, a: Floats, b: Floats) -> tuple[Floats, Floats, Floats]:
        """The sums over groups of term(a, s), term(b, f) and -term(m, n)."""
        successes, failures, trials = self.tallies
        return successes.sum(term, a), failures.sum(term, b), -trials.sum(term, a + b)


def fit_beta(successes: Floats, trials: Floats) -> tuple[float, float] | NoFit:
    """Alpha and beta at the global maximum of the groups' Beta-binomial likelihood."""
    successes, trials = successes[trials > 0], trials[trials > 0]
    if reason := why_no_spread(successes, trials):
        return reason

    profile = Profile(successes, trials)

    def descent(log_size: Floats) -> Floats:
        slope, rounding = profile.tallied_slope(log_size)
        return -(slope + rounding)  # so that rounding makes no peaks on the way to the limit

    grid = _sizes_to_scan(float(np.mean((successes > 0) & (successes < trials))))
    if np.isnan(on_grid := descent(grid)).any():
        return NoFit.OUT_OF_RANGE
    peaks = find_local_minima(descent, grid, on_grid, _ROUGH_TOLERANCE)
    peaks = peaks[peaks < grid[-1]]
    # Only groups within a factor of 100 of the last size can turn the slope upward beyond it.
    open_ended = on_grid[-1] < 0 or trials.max() > _LARGEST_SIZE / 100
    if len(peaks) == 1 and not open_ended:
        return _refine(profile, peaks)

    heights = list(map(profile.log_likelihood, *profile.shapes(peaks)))
    if open_ended and (reason := _better_beyond_scan(profile, max(heights, default=-np.inf))):
        return reason
    return _refine(profile, peaks[[np.argmax(heights)]])


def why_no_spread(successes: Floats, trials: Floats) -> NoFit | None:
    """Why the groups say nothing of a prior's size, unless one of them has both outcomes."""
    if not successes.any():
        return NoFit.NO_SUCCESSES
    if (successes == trials).all():
        return NoFit.NO_FAILURES
    return None if ((successes > 0) & (successes < trials)).any() else NoFit.ALL_OR_NOTHING


def _sizes_to_scan(mixed_share: float) -> Floats:
    """Log sizes, from below the lowest peak.

    At a small size m, a group with both outcomes adds 1 to the slope, and no group takes away
    more than about m log n, which is under 1000 m.
    """
    first, last = np.log(mixed_share / 1000), np.log(_LARGEST_SIZE)
    return np.linspace(first, last, int((last - first) / _SCAN_STEP) + 2)


def _better_beyond_scan(profile: Profile, best_height: float) -> NoFit | None:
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
    """Whether the sum of (s - n p)^2 exceeds N p (1 - p), at the pooled rate p.

    That is the sign of Tarone's score statistic (1979, Biometrika 66, 585-590).
    """
    pooled = successes.sum() / trials.sum()
    scatter = ((trials * (successes / trials - pooled)) ** 2).sum()
    return bool(scatter > exceeding(successes.sum() * (1 - pooled)))


def _refine(profile: Profile, peak: Floats) -> tuple[float, float] | NoFit:
    """Newton's last steps to one peak, on the exact slope where the tallied one is too coarse."""

    def excess(log_size: Floats, _: Indices) -> tuple[Floats, Floats]:
        slopes, roundings = profile.tallied_slope(log_size + np.arange(-1, 2) * _CURVATURE_STEP)
        slope, rounding = slopes[1:2], roundings[1:2]
        curvature = (slopes[:1] - slopes[2:]) / (2 * _CURVATURE_STEP)
        if not rounding < curvature * _TOLERANCE / 100:
            slope, rounding = profile.exact_slope(log_size)
        return np.where(rounding < curvature * _TOLERANCE, -slope, np.nan), curvature

    log_size = find_root(excess, peak - 1, peak + 1, start=peak, tolerance=_TOLERANCE)
    failed = np.isnan(log_size).any()
    [a], [b] = profile.shapes(peak if failed else log_size)
    if min(a, b) < SMALLEST_SHAPE or max(a, b) > LARGEST_SHAPE:
        return NoFit.OUT_OF_RANGE
    return NoFit.INEXACT if failed else (float(a), float(b))


def _total(*parts: Floats) -> tuple[Floats, Floats]:
    return np.sum(parts, axis=0), _ROUNDING * np.abs(parts).sum(axis=0)


def _leading_less_count(c: Floats, k: Floats) -> Floats:
    """c log(1 + k / c) - k."""
    return -deviance(c, k, np.log(c + k) - np.log(c))


def _divergence(a: Floats, b: Floats, s: Floats, n: Floats) -> Floats:
    """The deviance of (a, b) from (m p, m (1 - p)), where p is the group's posterior mean."""
    f = n - s
    shift, shrinkage = table_shift(a, b, s, f), (a + b) / (a + b + n)
    of_a = deviance(a, shift, np.log((a + s) * shrinkage / a))
    return of_a + deviance(b, -shift, np.log((b + f) * shrinkage / b))
