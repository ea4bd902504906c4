"""The distribution of a rate: tail probabilities, quantiles and the density."""

from collections.abc import Callable
from decimal import Context, Decimal, localcontext
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from bayes_xl.core.arrays import Floats
from bayes_xl.core.families.beta.kernel import log_kernel, slope
from bayes_xl.core.families.beta.point import Point
from bayes_xl.core.families.beta.tails import lower_tail, upper_tail
from bayes_xl.core.families.mixture import Mixture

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
    return np.minimum(mixture.average(_below, threshold), 1.0)


def prob_above(mixture: Mixture, threshold: Floats) -> Floats:
    """P(rate > threshold)."""
    return np.minimum(mixture.average(_above, threshold), 1.0)


def _below(a: Floats, b: Floats, x: Floats) -> Floats:
    tail = _scipy_tail(a, b, x, threshold=x)
    if np.count_nonzero(rows := tail < _LEAST_TAIL):
        tail[rows] = lower_tail(a[rows], b[rows], Point.at(x[rows]))
    return tail


def _above(a: Floats, b: Floats, x: Floats) -> Floats:
    tail = _scipy_tail(b, a, 1.0 - x, threshold=x)
    if np.count_nonzero(rows := tail < _LEAST_TAIL):
        tail[rows] = upper_tail(a[rows], b[rows], Point.at(x[rows]))
    return tail


def _scipy_tail(a: Floats, b: Floats, x: Floats, threshold: Floats) -> Floats:
    """SciPy's lower tail at x, or 0 outside its limits."""
    accurate = (a + b <= _LARGEST_SIZE) & (threshold >= _LEAST_THRESHOLD)
    tail: Floats = betainc(a, b, np.where(accurate, x, 0.0))
    return tail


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


def log_density(a: Floats, b: Floats, point: Point) -> Floats:
    """The log density of Beta(a, b), with its limits at 0 and 1. Arrays broadcast."""
    log_value = log_kernel(a, b, point) - point.log_x - point.log_y
    at_zero = np.where(a == 1, np.log(b), (1 - a) * np.inf)
    at_one = np.where(b == 1, np.log(a), (1 - b) * np.inf)
    log_value = np.where(point.log_x == -np.inf, at_zero, log_value)
    return np.where(point.log_y == -np.inf, at_one, log_value)


def _logit_rounding(transform: Transform, value: float, x: float, y: float) -> float:
    """The exact logit of the rate at `value`, less the logit of its rounded form (x, y)."""
    with localcontext(Context(prec=40)):
        odds = Decimal(x) / (1 - Decimal(x)) if x <= y else (1 - Decimal(y)) / Decimal(y)
        return float(transform.exact_odds(Decimal(value)) / odds - 1)
