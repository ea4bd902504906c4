"""The rate with a given probability below or above it."""

import numpy as np

from bayes_xl.core.arrays import Floats, Indices
from bayes_xl.core.belief import Belief
from bayes_xl.core.beta.kernel import log_kernel
from bayes_xl.core.beta.point import Point
from bayes_xl.core.beta.quantile import logit_quantile
from bayes_xl.core.beta.tails import log_lower_tail
from bayes_xl.core.numerics.roots import find_root

_LAST_STEP = 1e-8  # in standard deviations of the narrowest component; Newton's method squares it


def quantile(belief: Belief, probability: Floats) -> Floats:
    """The rate with that probability below it."""
    return Point.from_logit(quantile_logit(belief, probability)).x


def upper_quantile(belief: Belief, probability: Floats) -> Floats:
    """The rate with that probability above it."""
    return Point.from_logit(quantile_logit(belief.mirrored(), probability)).y


def quantile_logit(belief: Belief, probability: Floats) -> Floats:
    """The logit of `quantile`."""
    if belief.is_single:
        return logit_quantile(belief.alpha[0], belief.beta[0], probability)
    upper = probability > 0.5
    alpha, beta, weight = belief
    facing = Belief(np.where(upper, beta, alpha), np.where(upper, alpha, beta), weight)
    tail = np.where(upper, 1 - probability, probability)
    t = np.full_like(tail, -np.inf)
    t[tail > 0] = _mixture_quantile(facing.take(tail > 0), tail[tail > 0])
    return np.where(upper, -t, t)


def _mixture_quantile(belief: Belief, tail: Floats) -> Floats:
    """Newton's method on the log of the lower tail, between the components' own quantiles."""

    def excess(t: Floats, rows: Indices) -> tuple[Floats, Floats]:
        log_tail, log_height = belief.take(rows).log_average(_log_tail_and_kernel, t)
        return log_tail - np.log(tail[rows]), np.exp(log_height - log_tail)

    own = belief.each(logit_quantile, tail)
    narrowest = 1 / np.sqrt(np.minimum(belief.alpha, belief.beta).max(axis=0) + 1)
    return find_root(excess, own.min(axis=0), own.max(axis=0), tolerance=_LAST_STEP * narrowest)


def _log_tail_and_kernel(a: Floats, b: Floats, t: Floats) -> Floats:
    point = Point.from_logit(t)
    log_height = log_kernel(a, b, point)
    return np.array([log_lower_tail(a, b, point, log_height), log_height])
