"""The density of the rate, or of a transform of it."""

from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from bayes_xl.core.arrays import Floats
from bayes_xl.core.belief import Belief
from bayes_xl.core.beta.kernel import log_kernel, slope
from bayes_xl.core.beta.point import Point

# Where the log kernel is steeper than this, the rounding of the rate would show in its 11th digit.
_STEEP = 1e4
_LOG_NOTHING = -800  # far below the log of the smallest float


class Transform(NamedTuple):
    """A quantity v, from `lowest` to `highest`, that stands for the rate x."""

    lowest: float
    highest: float
    point: Callable[[Floats], Point]
    log_stretch: Callable[[Point], Floats | float]  # log |dx / dv|
    exact_odds: Callable[[Decimal], Decimal]  # x / (1 - x)


TRANSFORMS = {
    "rate": Transform(0, 1, Point.at, lambda p: 0, lambda v: v / (1 - v)),
    "odds": Transform(
        0, np.inf, lambda v: Point.of(v / (1 + v), 1 / (1 + v)), lambda p: 2 * p.log_y, lambda v: v
    ),
    "logit": Transform(-np.inf, np.inf, Point.from_logit, lambda p: p.log_x + p.log_y, Decimal.exp),
    "log": Transform(
        -np.inf,
        0,
        lambda v: Point(np.exp(v), -np.expm1(v), v, np.log(-np.expm1(v))),
        lambda p: p.log_x,
        lambda v: 1 / ((-v).exp() - 1),
    ),
    "inverse": Transform(
        1,
        np.inf,
        lambda v: Point.of(1 / v, (v - 1) / v),
        lambda p: 2 * p.log_x,
        lambda v: 1 / (v - 1),
    ),
}


def density(belief: Belief, value: Floats, transform: Transform) -> Floats:
    """The density of the transformed rate at `value`, or NaN where it is infinite."""

    def of_component(a: Floats, b: Floats, v: Floats) -> Floats:
        point = transform.point(v)
        log_value, rise = (
            log_density(a, b, point) + transform.log_stretch(point),
            slope(a, b, point),
        )
        for row in np.flatnonzero((np.abs(rise) > _STEEP) & (log_value > _LOG_NOTHING)):
            log_value[row] += rise[row] * _lost_logit(transform, v[row], point.x[row], point.y[row])
        return log_value

    log_value = belief.log_average(of_component, value)
    return np.where(log_value == np.inf, np.nan, np.exp(log_value))


def log_density(a: Floats, b: Floats, point: Point) -> Floats:
    """The log density of the rate itself, which is the kernel over x (1 - x). Arrays broadcast."""
    inside = log_kernel(a, b, point) - point.log_x - point.log_y
    at_zero = np.where(a == 1, np.log(b), (1 - a) * np.inf)
    at_one = np.where(b == 1, np.log(a), (1 - b) * np.inf)
    return np.where(
        point.log_x == -np.inf, at_zero, np.where(point.log_y == -np.inf, at_one, inside)
    )


def _lost_logit(transform: Transform, value: float, x: float, y: float) -> float:
    """How far the true logit of `value` lies above that of its rounded point, in 28 digits."""
    odds = Decimal(x) / (1 - Decimal(x)) if x <= y else (1 - Decimal(y)) / Decimal(y)
    return float(transform.exact_odds(Decimal(value)) / odds - 1)
