"""Approximate quantiles of X - Y or of log(X / Y), from which the exact search starts.

The cumulants of independent terms add up, and the expansion of Cornish and Fisher (1938) turns the
first four into a quantile. For Betas it is good to 1e-5 standard deviations from about a thousand
successes an arm. Mixtures can be far from normal, so each pair of components is taken as normal.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from bayes_xl.core.arrays import Floats, Indices
from bayes_xl.core.families.family import Margin, Measure
from bayes_xl.core.numerics.roots import find_root

_NEGATED = np.array([-1, 1, -1, 1])[:, None, None, None]  # what a minus sign does to each cumulant
_MOST_SKEW, _MOST_KURTOSIS = 1.5, 3  # past these the expansion does more harm than good


def margin_from_cumulants(
    first: Floats, second: Floats, weight: Floats, z: Floats, measure: Measure
) -> tuple[Margin, Floats]:
    """The measure's quantile at the normal score z, and its derivative in z.

    Args:
        first, second: The (4, components, rows) cumulants of X and Y, or for a lift of their logs.
        weight: The weight of each pair of components, as (first's, second's, rows).
    """
    of_pairs = first[:, :, None] + _NEGATED * second[:, None]
    mean, variance, third, fourth = of_pairs.reshape(4, -1, len(z))
    sd = np.sqrt(variance)
    if len(mean) > 1:
        quantile, per_z = _of_normal_mixture(mean, sd, weight.reshape(mean.shape), z)
    else:
        score, per_z = _cornish_fisher(third[0] / sd[0] ** 3, fourth[0] / sd[0] ** 4, z)
        quantile, per_z = mean[0] + sd[0] * score, sd[0] * per_z
    if measure == Measure.DIFFERENCE:
        return Margin.of(quantile, measure), per_z
    log_ratio = quantile.clip(-700, 700)
    ratio = np.exp(log_ratio)
    return Margin(np.expm1(log_ratio), np.minimum(ratio, 2 - ratio), measure), ratio * per_z


def _cornish_fisher(skew: Floats, kurtosis: Floats, z: Floats) -> tuple[Floats, Floats]:
    """The quantile in standard deviations from the mean, and its derivative in z."""
    skew = skew.clip(-_MOST_SKEW, _MOST_SKEW)
    kurtosis = kurtosis.clip(-_MOST_KURTOSIS, _MOST_KURTOSIS)
    constant, square = -skew / 6, skew / 6
    linear, cube = 1 - kurtosis / 8 + 5 * skew**2 / 36, kurtosis / 24 - skew**2 / 18
    score = constant + linear * z + square * z**2 + cube * z**3
    return score, linear + 2 * square * z + 3 * cube * z**2


def _of_normal_mixture(
    mean: Floats, sd: Floats, weight: Floats, z: Floats
) -> tuple[Floats, Floats]:
    """The quantile and its derivative, for a mixture of (pairs, rows) normal distributions."""

    def excess(value: Floats, rows: Indices) -> tuple[Floats, Floats]:
        own = (value - mean[:, rows]) / sd[:, rows]
        score = -ndtri((weight[:, rows] * ndtr(-own)).sum(axis=0))
        slope = (weight[:, rows] / sd[:, rows] * np.exp((score**2 - own**2) / 2)).sum(axis=0)
        return score - z[rows], slope

    ends = mean + sd * z
    quantile = find_root(excess, ends.min(axis=0), ends.max(axis=0), tolerance=sd.min(axis=0) / 100)
    return quantile, 1 / excess(quantile, np.arange(len(z)))[1]
