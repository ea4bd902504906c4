"""Approximate quantiles of X - Y or of log(X / Y), from which the exact search starts.

The cumulants of independent terms add up, and the Cornish-Fisher expansion turns the first four
into a quantile. It is good to 1e-5 standard deviations from about a thousand successes an arm.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import polygamma

from bayes_xl.core.arrays import Floats
from bayes_xl.core.belief import Belief
from bayes_xl.core.compare.line import Measure

_NEGATED = np.array([-1, 1, -1, 1])[:, None]  # what a minus sign does to each cumulant
_MOST_SKEW, _MOST_KURTOSIS = 1.5, 3  # past these the expansion does more harm than good


def approximate_quantile(
    first: Belief, second: Belief, z: Floats, measure: Measure
) -> tuple[Floats, Floats]:
    """The quantile with the normal score z, and its derivative in z. For a lift, of log(X / Y)."""
    of_beta = _cumulants_of_rate if measure == Measure.DIFFERENCE else _cumulants_of_log
    mean, variance, third, fourth = _pooled(first, of_beta) + _NEGATED * _pooled(second, of_beta)
    sd = np.sqrt(variance)
    skew = (third / sd**3).clip(-_MOST_SKEW, _MOST_SKEW)
    kurtosis = (fourth / sd**4).clip(-_MOST_KURTOSIS, _MOST_KURTOSIS)

    constant, square = -skew / 6, skew / 6
    linear, cube = 1 - kurtosis / 8 + 5 * skew**2 / 36, kurtosis / 24 - skew**2 / 18
    score = constant + linear * z + square * z**2 + cube * z**3
    return mean + sd * score, sd * (linear + 2 * square * z + 3 * cube * z**2)


def _pooled(belief: Belief, of_beta: Callable[[Floats, Floats], Floats]) -> Floats:
    """A mixture's mean and variance. The higher cumulants are only its components' average."""
    each = belief.each(of_beta)
    cumulants: Floats = (belief.weight * each).sum(axis=1)
    cumulants[1] += (belief.weight * (each[0] - cumulants[0]) ** 2).sum(axis=0)
    return cumulants


def _cumulants_of_rate(a: Floats, b: Floats) -> Floats:
    n = a + b
    variance, lean = a * b / (n * n * (n + 1)), (b - a) / n
    third = 2 * variance * lean / (n + 2)
    fourth = 6 * variance * (lean**2 / (n + 2) - variance) / (n + 3)
    return np.array([a / n, variance, third, fourth])


def _cumulants_of_log(a: Floats, b: Floats) -> Floats:
    orders = np.arange(4)[:, None]
    cumulants: Floats = polygamma(orders, a) - polygamma(orders, a + b)
    return cumulants
