"""The tipping point: the sample size of a sceptical prior at which the data cease to convince.

Sceptical priors are those of Spiegelhalter, Freedman and Parmar (1994, JRSS A 157, 357-416). With s
successes and f failures, a prior of mean u and sample size w ends as Beta(s + w u, f + w (1 - u)).
P(rate > threshold) need not fall steadily with w, but if it starts above the confidence, it crosses
it only once.

Proof: P(rate > threshold) - confidence has the sign of a Laplace transform in w, over the levels of
u log x + (1 - u) log(1 - x), so it changes sign no more often than the function transformed. That
compares the two rates on each level, through a log ratio that is convex or concave in their
distance apart. So there are at most two changes, and from positive to negative an odd number.

A `case` is a (4, rows) array of s, n = s + f, u and the threshold t.
"""

import numpy as np
from scipy.special import ndtri

from bayes_xl.core.arrays import Floats, Indices
from bayes_xl.core.families.beta.kernel import Point
from bayes_xl.core.limits import FIT_ERROR
from bayes_xl.core.numerics.counts import reaching
from bayes_xl.core.numerics.products import surplus
from bayes_xl.core.numerics.roots import find_root
from bayes_xl.core.priors.quantiles import normal_score, score_rounding

_WEAKEST, _STRONGEST = 1e-30, 1e300  # the first stands for no prior at all
_TINIEST_SHAPE = 1e-60  # as good as 0 beside the weakest prior, and the tails are still accurate
_SLOPE_STEP = 1e-3  # in log w
_TOLERANCE = 1e-8
_FARTHEST_TARGET = 9  # no confidence below 1 has a larger normal score


def tipping_point(
    successes: Floats, trials: Floats, mean: Floats, threshold: Floats, confidence: Floats
) -> Floats:
    """The first w at which P(rate > threshold) falls below the confidence, or 0 if it starts so.

    It needs 0 < mean <= threshold and confidence > 1/2, so that some w is large enough.
    """
    case = np.array([successes, trials, mean, threshold])
    first_score = _score_below(_WEAKEST, case)
    convinced = first_score < ndtri(reaching(1 - confidence))
    size = np.where(np.isnan(first_score), np.nan, 0)
    size[convinced] = _crossing(case[:, convinced], ndtri(1 - confidence[convinced]))
    return size


def _crossing(case: Floats, target: Floats) -> Floats:
    """The w at which `_score_below` reaches the target, by secant steps in log w."""

    def excess(log_size: Floats, rows: Indices) -> Floats:
        return _score_below(np.exp(log_size), case[:, rows]) - target[rows]

    low, high = (np.full_like(target, np.log(end)) for end in (_WEAKEST, _STRONGEST))
    log_size = find_root(
        excess, low, high, start=_guess(case, target), slope=1, tolerance=_TOLERANCE
    )

    size = np.exp(log_size)
    miss, earlier = (_score_below(w, case) - target for w in (size, size * (1 - _SLOPE_STEP)))
    error = np.abs(miss) + score_rounding(target)
    error += np.minimum(*_score_errors(*_posterior(size, case), target))
    return np.where(error < FIT_ERROR * (miss - earlier) / _SLOPE_STEP, size, np.nan)


def _guess(case: Floats, target: Floats) -> Floats:
    """log w for a normal posterior, where s - n t - w (t - u) = -target sqrt(t (1 - t) (n + w))."""
    s, n, mean, t = case
    lead, shortfall, spread = s - n * mean, t - mean, -target * np.sqrt(t * (1 - t))
    root_total = 2 * lead / (spread + np.sqrt(spread**2 + 4 * shortfall * lead))  # of n + w
    guess: Floats = np.log(np.fmax(root_total**2 - n, 1))
    return guess


def _posterior(size: Floats | float, case: Floats) -> tuple[Floats, Floats]:
    s, n, mean, _ = case
    return np.maximum(s + size * mean, _TINIEST_SHAPE), (n - s) + size * (1 - mean)


def _score_below(size: Floats | float, case: Floats) -> Floats:
    """The normal score of P(rate < threshold) under the prior of that sample size.

    Rounding the shapes can move a sharp posterior by many sd. Then the Cornish-Fisher expansion to
    the skewness term is exact enough, and the distance from t comes from the counts:

        (a + b) t - a = w (t - u) - (s - n t)
    """
    s, n, mean, t = case
    a, b = _posterior(size, case)
    spread = np.sqrt(a * (b / (a + b)))
    z, skewness = (size * (t - mean) - surplus(s, n, t)) / spread, 2 * (b - a) / (a + b) / spread
    near = np.clip(z, -_FARTHEST_TARGET, _FARTHEST_TARGET)
    of_tail, of_expansion = _score_errors(a, b, near)
    expansion = z - skewness * (near**2 - 1) / 6
    return np.where(of_expansion < of_tail, expansion, normal_score(a, b, Point.at(t)))


def _score_errors(a: Floats, b: Floats, z: Floats) -> tuple[Floats, Floats]:
    """The errors of a score z: from a tail with rounded shapes, and from the expansion."""
    shape = np.minimum(a, b)
    return np.finfo(float).eps * np.sqrt(shape), (abs(z) + abs(z) ** 3) / shape + shape**-1.5
