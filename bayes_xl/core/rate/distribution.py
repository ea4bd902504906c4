"""The distribution of a rate: tail probabilities, summaries, credible intervals and density."""

from collections.abc import Callable
from decimal import Context, Decimal, localcontext
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from bayes_xl.core.arrays import Floats
from bayes_xl.core.families.beta.kernel import Point, log_density, slope
from bayes_xl.core.families.beta.quantile import shortest_logits
from bayes_xl.core.families.beta.tails import lower_tail, upper_tail
from bayes_xl.core.families.mixture import Mixture
from bayes_xl.core.rate.highest_density import mixture_mode, shortest_mixture_intervals

# For one cell, SciPy's `betainc` is 30 times quicker than the general method. It rounds 1 - x and
# underflows early, but within these three limits it is good to 2e-10.
_LARGEST_SIZE = 2e7
_LEAST_THRESHOLD = 1e-3
_LEAST_TAIL = 1e-200
# Where the log kernel is steeper than this, the rounding of the rate would show in its 11th digit.
_STEEP = 1e4
_LOG_UNDERFLOW = -800  # far below the log of the smallest float


def prob_below(mixture: Mixture, threshold: Floats) -> Floats:
    """P(rate < threshold)."""
    return np.minimum(mixture.average(_tail, threshold), 1.0)


def prob_above(mixture: Mixture, threshold: Floats) -> Floats:
    """P(rate > threshold)."""
    return np.minimum(mixture.average(lambda a, b, x: _tail(a, b, x, upper=True), threshold), 1.0)


def _tail(a: Floats, b: Floats, x: Floats, upper: bool = False) -> Floats:
    """By SciPy within its limits, and elsewhere by the general method."""
    is_quick = (a + b <= _LARGEST_SIZE) & (x >= _LEAST_THRESHOLD)
    tail: Floats = betainc(b, a, (1 - x) * is_quick) if upper else betainc(a, b, x * is_quick)
    if np.count_nonzero(rows := tail < _LEAST_TAIL):
        tail[rows] = (upper_tail if upper else lower_tail)(a[rows], b[rows], Point.at(x[rows]))
    return tail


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


def credible_interval(mixture: Mixture, level: Floats, kind: str) -> tuple[Floats, Floats]:
    """The ends of a "central" interval or the "hdi", or of an "upper" or "lower" bound."""
    if kind == "hdi":
        return _shortest_interval(mixture, level)
    if kind == "upper":
        return np.zeros_like(level), mixture.quantile(level)
    if kind == "lower":
        return mixture.quantile(level, upper=True), np.ones_like(level)
    tail = (1 - level) / 2
    lower, upper = mixture.quantile(tail), mixture.quantile(tail, upper=True)
    return np.minimum(lower, upper), upper  # at a level near 0, rounding could cross them


def _shortest_interval(mixture: Mixture, level: Floats) -> tuple[Floats, Floats]:
    """The shortest single interval: the central one for a flat density, NaN for other ties."""
    if mixture.is_single:
        a, b = mixture.alpha[0], mixture.beta[0]
        flat, ends = (a == 1) & (b == 1), shortest_logits(a, b, level)
    else:
        flat, ends = shortest_mixture_intervals(mixture, level)
    lower, upper = Point.from_logit(ends).x
    return np.where(flat, (1 - level) / 2, lower), np.where(flat, (1 + level) / 2, upper)


class Transform(NamedTuple):
    """A change of variable from the rate x to v, which runs from `lowest` to `highest`."""

    lowest: float
    highest: float
    point: Callable[[Floats], Point]
    log_jacobian: Callable[[Point], Floats | float]  # log |dx / dv|
    exact_odds: Callable[[Decimal], Decimal]  # x / (1 - x)


TRANSFORMS = {
    "rate": Transform(
        lowest=0,
        highest=1,
        point=Point.at,
        log_jacobian=lambda point: 0,
        exact_odds=lambda v: v / (1 - v),
    ),
    "odds": Transform(
        lowest=0,
        highest=np.inf,
        point=lambda v: Point.of(v / (1 + v), 1 / (1 + v)),
        log_jacobian=lambda point: 2 * point.log_y,
        exact_odds=lambda v: v,
    ),
    "logit": Transform(
        lowest=-np.inf,
        highest=np.inf,
        point=Point.from_logit,
        log_jacobian=lambda point: point.log_x + point.log_y,
        exact_odds=lambda v: v.exp(),
    ),
    "log": Transform(
        lowest=-np.inf,
        highest=0,
        point=lambda v: Point(np.exp(v), -np.expm1(v), v, np.log(-np.expm1(v))),
        log_jacobian=lambda point: point.log_x,
        exact_odds=lambda v: 1 / ((-v).exp() - 1),
    ),
    "inverse": Transform(
        lowest=1,
        highest=np.inf,
        point=lambda v: Point.of(1 / v, (v - 1) / v),
        log_jacobian=lambda point: 2 * point.log_x,
        exact_odds=lambda v: 1 / (v - 1),
    ),
}


def density(mixture: Mixture, value: Floats, transform: Transform) -> Floats:
    """The density of the transformed rate at `value`, or NaN where it is infinite."""

    def of_component(a: Floats, b: Floats, v: Floats) -> Floats:
        point = transform.point(v)
        log_value = log_density(a, b, point) + transform.log_jacobian(point)
        gradient = slope(a, b, point)
        for row in np.flatnonzero((np.abs(gradient) > _STEEP) & (log_value > _LOG_UNDERFLOW)):
            lost = _logit_rounding(transform, v[row], point.x[row], point.y[row])
            log_value[row] += gradient[row] * lost
        return log_value

    log_value = mixture.log_average(of_component, value)
    return np.where(log_value == np.inf, np.nan, np.exp(log_value))


def _logit_rounding(transform: Transform, value: float, x: float, y: float) -> float:
    """The exact logit of the rate at `value`, less the logit of its rounded form (x, y)."""
    with localcontext(Context(prec=40)):
        odds = Decimal(x) / (1 - Decimal(x)) if x <= y else (1 - Decimal(y)) / Decimal(y)
        return float(transform.exact_odds(Decimal(value)) / odds - 1)
