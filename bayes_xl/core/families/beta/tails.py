"""The probability on either side of a point, to full relative accuracy however small it is.

A tail is the kernel times Mills' ratio, an integral that one Gauss rule gives at a fixed cost.
That fails only in the body of a Beta with a small shape, where SciPy's `betainc` is accurate.
"""

import numpy as np
from scipy.special import betainc, betaincc

from bayes_xl.core.arrays import Floats, in_blocks, take
from bayes_xl.core.families.beta.kernel import (
    NEAR_UNDERFLOW,
    Point,
    drop,
    log_kernel,
    log_peak,
    slope,
)
from bayes_xl.core.numerics.gauss import gauss_rule

_NODES = 24
_DEPTH = 36  # the rule ends where the kernel has fallen by e^-36, below a rounding error
_SMOOTH_SHAPE = 20  # from here on, the rule is good to 1e-13 right up to the mean
_FAR_LOG_KERNEL = -200  # below this it is that good for any shapes, and SciPy underflows early


def lower_tail(a: Floats, b: Floats, point: Point) -> Floats:
    """P(X < x)."""
    return np.exp(log_lower_tail(a, b, point))


def upper_tail(a: Floats, b: Floats, point: Point) -> Floats:
    """P(X > x)."""
    return lower_tail(b, a, point.mirrored())


def log_lower_tail(a: Floats, b: Floats, point: Point, log_height: Floats | None = None) -> Floats:
    """log P(X < x), which never underflows. `log_height` is the log kernel, if it is at hand."""
    if log_height is None:
        log_height = log_kernel(a, b, point)
    by_rule = (
        (np.minimum(a, b) >= _SMOOTH_SHAPE)
        | (log_height < _FAR_LOG_KERNEL)
        | (np.minimum(point.x, point.y) < NEAR_UNDERFLOW)
    )
    log_tail = np.empty_like(log_height)
    if len(rows := np.flatnonzero(by_rule)):
        log_tail[rows] = _by_rule(a[rows], b[rows], take(point, rows), log_height[rows])
    if len(rows := np.flatnonzero(~by_rule)):
        log_tail[rows] = _by_scipy(a[rows], b[rows], point.x[rows], point.y[rows])
    return log_tail


def log_tail_and_kernel(a: Floats, b: Floats, t: Floats, peak: Floats | None = None) -> Floats:
    """The logs of the lower tail and of its slope at the logit t, stacked. `peak` is `log_peak`."""
    point = Point.from_logit(t)
    log_height = (log_peak(a, b) if peak is None else peak) - drop(a, b, point)
    return np.array([log_lower_tail(a, b, point, log_height), log_height])


def _by_rule(a: Floats, b: Floats, point: Point, log_height: Floats) -> Floats:
    """The log lower tail, from the tail that leads away from the peak."""
    rise = slope(a, b, point)
    left_of_peak = rise >= 0
    x, y = np.where(left_of_peak, point.x, point.y), np.where(left_of_peak, point.y, point.x)
    n, rise = a + b, np.abs(rise)
    ratio = in_blocks(512, _mills_ratio, x, rise, n * x * y, _integration_limit(n, x, y, rise))
    log_outer = log_height + np.log(ratio)
    return np.where(left_of_peak, log_outer, np.log1p(-np.exp(log_outer)))


def _mills_ratio(x: Floats, rise: Floats, curvature: Floats, reach: Floats) -> Floats:
    """The lower tail over the kernel, at a point left of the peak where the slope is `rise`.

    This is the integral of exp(-fall(s)) from 0 to `reach`, where fall(s) is what the log kernel
    loses over s logits to the left. Its closed form cancels for large shapes, but its derivative
    does not, so that is integrated too. With the curvature n x y,

        fall'(s) = rise - curvature bend(s),  bend(s) = 1 / (x + 1 / (e^-s - 1))
    """
    rule = gauss_rule(_NODES)
    bend = 1 / (x[:, None] + 1 / np.expm1(np.multiply.outer(-reach, rule.nodes)))
    # A product for each row, since one big product's last digits depend on the number of rows
    bent = (bend[:, None] @ rule.cumulative.T)[:, 0]
    log_share = (reach * curvature)[:, None] * bent - np.multiply.outer(reach * rise, rule.nodes)
    ratio: Floats = reach * np.vecdot(np.exp(log_share), rule.weights)
    return ratio


def _integration_limit(n: Floats, x: Floats, y: Floats, rise: Floats) -> Floats:
    """The s at which fall(s) is about _DEPTH: a parabola's answer, then a step of Newton's."""
    curvature = n * x * y
    s = 2 * _DEPTH / (rise + np.sqrt(rise * rise + 2 * _DEPTH * curvature))
    # fall(s) = rise s + n log(y e^(x s) + x e^(-y s)), led by the smaller of x and y
    smaller, signed = np.minimum(x, y), np.where(x < y, -s, s)
    fall = rise * s + n * (np.log1p(smaller * np.expm1(signed)) - smaller * signed)
    reach: Floats = s - (fall - _DEPTH) / (rise - curvature / (x + 1 / np.expm1(-s)))
    return reach


def _by_scipy(a: Floats, b: Floats, x: Floats, y: Floats) -> Floats:
    """The log lower tail, from SciPy's tail between the point and the nearer of 0 and 1."""
    # For whole shapes SciPy sums binomial terms, with an error of n roundings. A shape that is
    # one rounding larger takes its accurate route.
    nudge = np.where(a + b > 1000, 1 + np.finfo(float).eps, 1)
    a, b = np.where(a < b, a * nudge, a), np.where(a < b, b, b * nudge)
    near_zero = x <= y
    near = betainc(np.where(near_zero, a, b), np.where(near_zero, b, a), np.minimum(x, y))
    log_tail: Floats = np.where(near_zero, np.log(near), np.log1p(-near))
    cancelled = ~near_zero & (near > 0.99)  # only these need `betaincc`, which is far slower
    log_tail[cancelled] = np.log(betaincc(b[cancelled], a[cancelled], y[cancelled]))
    return log_tail
