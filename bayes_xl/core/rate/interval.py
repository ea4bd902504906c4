"""Credible intervals for the rate."""

import numpy as np

from bayes_xl.core.arrays import Floats
from bayes_xl.core.belief import Belief
from bayes_xl.core.beta.point import Point
from bayes_xl.core.beta.shortest import shortest_logits
from bayes_xl.core.rate.mixture import Mixture
from bayes_xl.core.rate.quantile import quantile, upper_quantile
from bayes_xl.core.rate.shortest import shortest_mixture_logits


def central_interval(belief: Belief, level: Floats) -> tuple[Floats, Floats]:
    """The interval with equal probabilities below and above it."""
    tail = (1 - level) / 2
    lower, upper = quantile(belief, tail), upper_quantile(belief, tail)
    return np.minimum(lower, upper), upper  # at a level near 0, rounding could cross them


def upper_bound(belief: Belief, level: Floats) -> tuple[Floats, Floats]:
    """The interval that starts at 0."""
    return np.zeros_like(level), quantile(belief, level)


def lower_bound(belief: Belief, level: Floats) -> tuple[Floats, Floats]:
    """The interval that ends at 1."""
    return upper_quantile(belief, level), np.ones_like(level)


def shortest_interval(belief: Belief, level: Floats) -> tuple[Floats, Floats]:
    """The shortest single interval: the central one for a flat density, NaN for other ties."""
    if belief.is_single:
        a, b = belief.alpha[0], belief.beta[0]
        flat, ends = (a == 1) & (b == 1), shortest_logits(a, b, level)
    else:
        flat, ends = np.zeros(len(level), bool), np.zeros((2, len(level)))
        for row in range(len(level)):
            mixture = Mixture(belief, row)
            flat[row] = mixture.is_flat
            if not flat[row]:
                ends[:, row] = shortest_mixture_logits(mixture, level[row])
    lower, upper = Point.from_logit(ends).x
    return np.where(flat, (1 - level) / 2, lower), np.where(flat, (1 + level) / 2, upper)


INTERVALS = {
    "central": central_interval,
    "hdi": shortest_interval,
    "upper": upper_bound,
    "lower": lower_bound,
}
