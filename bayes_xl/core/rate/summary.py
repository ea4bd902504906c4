"""Point estimates and credible intervals for a rate."""

import numpy as np

from bayes_xl.core.arrays import Floats
from bayes_xl.core.families.beta.point import Point
from bayes_xl.core.families.beta.quantile import shortest_logits
from bayes_xl.core.families.mixture import Mixture
from bayes_xl.core.rate.highest_density import mixture_mode, shortest_mixture_intervals


def mean(mixture: Mixture) -> Floats:
    return np.minimum(mixture.average(lambda a, b: a / (a + b)), 1)


def median(mixture: Mixture) -> Floats:
    return mixture.quantile(np.full(mixture.alpha.shape[1], 0.5))


def standard_deviation(mixture: Mixture) -> Floats:
    """By the law of total variance: within the components, plus between their means."""
    a, b, weight = mixture
    n = a + b
    within = a / n * (b / n) / (n + 1)
    means = np.where(mean(mixture) < 0.5, a, b) / n  # 1 - mean keeps more digits near 1
    between = (means - (weight * means).sum(axis=0)) ** 2
    deviation: Floats = np.sqrt((weight * (within + between)).sum(axis=0))
    return deviation


def mode(mixture: Mixture) -> Floats:
    """Where the density is highest, or NaN if there is no single such point."""
    if not mixture.is_single:
        return np.array([mixture_mode(mixture, row) for row in range(mixture.alpha.shape[1])])
    a, b = mixture.alpha[0], mixture.beta[0]
    rising, falling = np.maximum(a - 1, 0), np.maximum(b - 1, 0)
    at_an_end = np.where((np.maximum(a, b) == 1) & (a != b), a > b, np.nan)
    return np.where(rising + falling > 0, rising / (rising + falling), at_an_end)


def central_interval(mixture: Mixture, level: Floats) -> tuple[Floats, Floats]:
    """The interval with equal probabilities below and above it."""
    tail = (1 - level) / 2
    lower, upper = mixture.quantile(tail), mixture.quantile(tail, upper=True)
    return np.minimum(lower, upper), upper  # at a level near 0, rounding could cross them


def upper_bound(mixture: Mixture, level: Floats) -> tuple[Floats, Floats]:
    """The interval that starts at 0."""
    return np.zeros_like(level), mixture.quantile(level)


def lower_bound(mixture: Mixture, level: Floats) -> tuple[Floats, Floats]:
    """The interval that ends at 1."""
    return mixture.quantile(level, upper=True), np.ones_like(level)


def shortest_interval(mixture: Mixture, level: Floats) -> tuple[Floats, Floats]:
    """The shortest single interval: the central one for a flat density, NaN for other ties."""
    if mixture.is_single:
        a, b = mixture.alpha[0], mixture.beta[0]
        flat, ends = (a == 1) & (b == 1), shortest_logits(a, b, level)
    else:
        flat, ends = shortest_mixture_intervals(mixture, level)
    lower, upper = Point.from_logit(ends).x
    return np.where(flat, (1 - level) / 2, lower), np.where(flat, (1 + level) / 2, upper)


INTERVALS = {
    "central": central_interval,
    "hdi": shortest_interval,
    "upper": upper_bound,
    "lower": lower_bound,
}
