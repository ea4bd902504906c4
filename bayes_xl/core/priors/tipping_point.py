"""How firm a sceptic the data convince.

A prior with mean u and sample size w ends as Beta(s + w u, f + w (1 - u)). Its doubt is what that
puts below the threshold. The doubt need not grow steadily with w, but if it starts below
1 - confidence, it passes that level just once.

For P(rate > threshold) - confidence is a Laplace transform in w, over the levels of
u log x + (1 - u) log(1 - x), so it changes sign no more often than the function transformed. That
compares the two rates on each level, through a log ratio that is convex or concave in their
distance apart. So there are at most two changes, and from convinced to unconvinced an odd number.
"""

import numpy as np
from scipy.special import ndtri, ndtri_exp

from bayes_xl.core.arrays import Floats, Indices
from bayes_xl.core.beta.point import Point
from bayes_xl.core.beta.tails import log_lower_tail
from bayes_xl.core.numerics.counts import reaching
from bayes_xl.core.numerics.roots import find_root

_WEAKEST, _FIRMEST = 1e-30, 1e300  # the first stands for no prior at all
_TINIEST_SHAPE = 1e-60  # as good as 0 beside the weakest prior, and the tails are still sound
_SLOPE_STEP = 1e-3  # in log w
_TOLERANCE = 1e-8
_SCORE_ROUNDING = 1e-14
_PROMISE = 1e-7


def tipping_point(
    successes: Floats, trials: Floats, mean: Floats, threshold: Floats, confidence: Floats
) -> Floats:
    """The first w at which P(rate > threshold) falls below the confidence, or 0 if it starts so.

    It needs 0 < mean <= threshold and confidence > 1/2, so that some sceptic is firm enough.
    """
    case = np.array([successes, trials - successes, mean, threshold])
    least_doubt = _log_doubt(*_posterior(_WEAKEST, case), threshold)
    convinced = least_doubt < np.log(reaching(1 - confidence))
    size = np.where(np.isnan(least_doubt), np.nan, 0)
    size[convinced] = _crossing(case[:, convinced], ndtri(1 - confidence[convinced]))
    return size


def _crossing(case: Floats, target: Floats) -> Floats:
    """Newton's method in log w, for the doubt's normal score to reach the target."""

    def excess(log_size: Floats, rows: Indices) -> tuple[Floats, Floats]:
        sizes = np.exp(np.append(log_size, log_size - _SLOPE_STEP))
        twice = np.tile(case[:, rows], 2)
        score, earlier = ndtri_exp(_log_doubt(*_posterior(sizes, twice), twice[3])).reshape(2, -1)
        return score - target[rows], (score - earlier) / _SLOPE_STEP

    low, high = (np.full_like(target, np.log(end)) for end in (_WEAKEST, _FIRMEST))
    log_size = find_root(excess, low, high, start=_guess(case, target), tolerance=_TOLERANCE)

    # Rounding the shapes moves the mean by a part in 1e16, which counts where the sd is as small.
    size = np.exp(log_size)
    sharpness = np.sqrt(np.minimum(*_posterior(size, case)))
    rounding = _SCORE_ROUNDING * (1 - target) + np.finfo(float).eps * sharpness
    miss, slope = excess(log_size, np.arange(len(size)))
    return np.where(np.abs(miss) + rounding < _PROMISE * slope, size, np.nan)


def _guess(case: Floats, target: Floats) -> Floats:
    """log w for a normal posterior, where lead - w (t - u) = -target sqrt(t (1 - t) (n + w))."""
    s, f, mean, t = case
    lead, drag = s * (1 - t) - f * t, t - mean
    spread, undragged = -target * np.sqrt(t * (1 - t)), lead + (s + f) * drag
    root_total = 2 * undragged / (spread + np.sqrt(spread**2 + 4 * drag * undragged))
    guess: Floats = np.log(np.fmax(root_total**2 - (s + f), 1))
    return guess


def _posterior(size: Floats | float, case: Floats) -> tuple[Floats, Floats]:
    s, f, mean, _ = case
    return np.maximum(s + size * mean, _TINIEST_SHAPE), f + size * (1 - mean)


def _log_doubt(a: Floats, b: Floats, threshold: Floats) -> Floats:
    return log_lower_tail(a, b, Point.at(threshold))
