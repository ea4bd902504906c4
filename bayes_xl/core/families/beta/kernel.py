"""The kernel x^a (1 - x)^b / B(a, b), which is the density of the logit, and the Beta function B.

The kernel's log is the height of its peak, at the mean, less the drop from there. Arrays broadcast.
"""

from typing import NamedTuple, Self

import numpy as np

from bayes_xl.core.arrays import Floats
from bayes_xl.core.numerics.products import cross_difference
from bayes_xl.core.numerics.stirling import LOG_ROOT_TWO_PI, deviance, stirling_remainder

# With both shapes above this, rounding a y and b x would cost a far tail more than 1e-11.
SHARP = 1e7
_DROP_STEPS = 4  # enough to meet any depth from 0.1 up to eight digits
NEAR_UNDERFLOW = 1e-290  # closer to 0 or 1 than this, only the logs keep their digits


class Point(NamedTuple):
    """x, y = 1 - x, and their logs. The smaller of x and y is taken as exact.

    The logs stay exact where x or y underflows: Beta(0.001, 1) has half its mass below 1e-301.
    """

    x: Floats
    y: Floats
    log_x: Floats
    log_y: Floats

    @classmethod
    def at(cls, x: Floats) -> Self:
        return cls(x, 1 - x, np.log(x), np.log1p(-x))

    @classmethod
    def of(cls, x: Floats, y: Floats) -> Self:
        """The point from x and 1 - x, each worked out on its own."""
        return cls(x, y, np.log(x), np.log(y))

    @classmethod
    def from_logit(cls, t: Floats) -> Self:
        left, right = np.minimum(t, 0), np.minimum(-t, 0)
        odds = np.exp(left + right)  # of the less likely side, so it cannot overflow
        larger, log_larger = 1 / (1 + odds), -np.log1p(odds)
        x, y = np.exp(left) * larger, np.exp(right) * larger
        return cls(x, y, left + log_larger, right + log_larger)

    @property
    def logit(self) -> Floats:
        return self.log_x - self.log_y

    def mirrored(self) -> Self:
        """The point 1 - x."""
        return type(self)(self.y, self.x, self.log_y, self.log_x)


def log_kernel(a: Floats, b: Floats, point: Point) -> Floats:
    """a log x + b log(1 - x) - log B(a, b)."""
    return log_peak(a, b) - drop(a, b, point)


def log_density(a: Floats, b: Floats, point: Point) -> Floats:
    """The log density of Beta(a, b), with its limits at 0 and 1. Arrays broadcast."""
    log_value = log_kernel(a, b, point) - point.log_x - point.log_y
    at_zero = np.where(a == 1, np.log(b), (1 - a) * np.inf)
    at_one = np.where(b == 1, np.log(a), (1 - b) * np.inf)
    log_value = np.where(point.log_x == -np.inf, at_zero, log_value)
    return np.where(point.log_y == -np.inf, at_one, log_value)


def log_peak(a: Floats, b: Floats) -> Floats:
    """The log kernel at the mean: log sqrt(a b / (2 pi n)) and Stirling's remainders."""
    n = a + b
    remainders = stirling_remainder(n) - stirling_remainder(a) - stirling_remainder(b)
    return np.log(a * (b / n)) / 2 - LOG_ROOT_TWO_PI + remainders


def log_beta(a: Floats, b: Floats) -> Floats:
    """log B(a, b). For a ratio of Beta functions use `log_beta_ratio`, never a difference."""
    return -(log_peak(a, b) + a * np.log1p(b / a) + b * np.log1p(a / b))


def drop(a: Floats, b: Floats, point: Point, rise: Floats | None = None) -> Floats:
    """How far the log kernel is below its peak: the deviance of (a, b) from (n x, n y).

    `rise` is `slope` at the point, for a caller that has it to more digits than a and b give.
    """
    n, rise = a + b, slope(a, b, point) if rise is None else rise
    of_a = deviance(a, -rise, point.log_x + np.log(n / a))
    of_b = deviance(b, rise, point.log_y + np.log(n / b))
    return of_a + of_b


def slope(a: Floats, b: Floats, point: Point) -> Floats:
    """The log kernel's derivative in the logit: a y - b x, which is a - n x."""
    x, y = point.x, point.y
    rounded = a * y - b * x
    sharp = np.minimum(a, b) > SHARP
    if not np.count_nonzero(sharp):
        return rounded
    lost = (1 - np.maximum(x, y)) - np.minimum(x, y)  # by the larger of the two, in its rounding
    exact = cross_difference(a, y, b, x) + lost * np.where(x < y, a, -b)
    return np.where(sharp & np.isfinite(exact), exact, rounded)


def logit_at_drop(a: Floats, b: Floats, depth: Floats | float, steps: int = _DROP_STEPS) -> Floats:
    """The logit left of the peak where the log kernel has dropped by `depth` > 0, or just over.

    The one on the right is `-logit_at_drop(b, a, depth)`. The start is a bound that adds up three
    distances: along the exponential tail, across the normal middle, and to the steep fall that a
    small b causes. The drop is convex, so Newton's steps approach from outside and never overshoot:
    fewer `steps` give a looser bound.
    """
    tail, cliff = depth / a, depth / b
    t: Floats = np.log(a / b) - tail - np.sqrt(2 * tail) - np.log1p(cliff + np.sqrt(2 * cliff))
    for _ in range(steps):
        point = Point.from_logit(t)
        t = t + (drop(a, b, point) - depth) / slope(a, b, point)
    return t


def logit_span(a: Floats, b: Floats, depth: Floats | float) -> Floats:
    """The logits on both sides where the log kernel has dropped by `depth`, on a new first axis."""
    shapes = np.array([a, b])
    ends = logit_at_drop(shapes, shapes[::-1], depth, steps=1)  # a bound, a few percent wide
    ends[1] *= -1
    return ends


def log_beta_ratio(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """log(B(a + c, b + d) / (B(a, b) B(c, d))), without cancellation.

    At any x the ratio is kernel(a, b) kernel(c, d) / kernel(a + c, b + d). At the pooled mean the
    last is at its peak, and the drops of the first two add up to the deviance of the 2x2 table with
    the rows (a, b) and (c, d). a and b are shapes; c and d may be of any finite size above 0.
    """
    first, second, pooled = log_peak(np.array([a, c, a + c]), np.array([b, d, b + d]))
    log_ratio: Floats = first + second - pooled - table_deviance(a, b, c, d)
    return log_ratio


def table_deviance(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """The sum of O log(O / E) over a 2x2 table's cells: half the G statistic of independence."""
    top, bottom, shift = a + b, c + d, table_shift(a, b, c, d)
    left, right = (a + c) / (top + bottom), (b + d) / (top + bottom)
    observed, shortfall = np.array([a, b, c, d]), np.array([shift, -shift, -shift, shift])
    ratio = np.array([top, top, bottom, bottom]) / observed * np.array([left, right, left, right])
    total: Floats = deviance(observed, shortfall, np.log(ratio)).sum(axis=0)
    return total


def table_shift(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """s = (b c - a d) / N. With independent rows, the table expects a + s, b - s, c - s, d + s."""
    total, exponent = np.frexp(a + b + c + d)  # scaling by a power of 2 is exact
    return cross_difference(b, np.ldexp(c, -exponent), a, np.ldexp(d, -exponent)) / total
