"""The central interval of the difference between two rates, or of the lift of one over the other.

The upper end is the margin that the first rate beats with the probability (1 - level) / 2, and the
lower end is the same with the rates exchanged. P(X > Y) tells on which side of 0 that margin lies.
Its size is then sought as the logit of the line's gap, because the probability has singularities
at the margins -1, 0 and 1, and can do most of its changing within 1e-100 of them.
"""

import numpy as np
from scipy.special import ndtri, polygamma, psi

from bayes_xl.core.arrays import Bools, Floats, Indices
from bayes_xl.core.belief import Belief
from bayes_xl.core.beta.point import Point
from bayes_xl.core.compare.line import Line, Measure
from bayes_xl.core.compare.margin import prob_beats
from bayes_xl.core.compare.staircase import prob_beyond
from bayes_xl.core.numerics.roots import find_root

_TOLERANCE = 1e-10
_CLOSE = 2e-9
_FARTHEST = 709.0


def central_interval(
    first: Belief, second: Belief, level: Floats, measure: Measure
) -> tuple[Floats, Floats]:
    """The lower and upper ends."""
    tail = (1 - level) / 2
    above_zero = prob_beats(first, second, np.zeros_like(tail), measure)
    below_zero = prob_beats(second, first, np.zeros_like(tail), measure)
    upper_ahead, lower_ahead = above_zero > tail, below_zero > tail
    upper = _gap_logit(first, second, tail, upper_ahead, measure)
    lower = _gap_logit(second, first, tail, lower_ahead, measure)
    return _margin(~lower_ahead, lower, measure), _margin(upper_ahead, upper, measure)


def _margin(ahead: Bools, gap_logit: Floats, measure: Measure) -> Floats:
    gap = Point.from_logit(gap_logit).x
    return np.where(ahead, np.exp(gap_logit) if measure == Measure.LIFT else gap, -gap)


def _gap_logit(
    first: Belief, second: Belief, tail: Floats, ahead: Bools, measure: Measure
) -> Floats:
    sign, target = np.where(ahead, 1.0, -1.0), ndtri(tail)
    start, slope = _guess(first, second, -target, measure)
    last_t, last_value = np.full((2, len(tail)), np.nan)

    def excess(t: Floats, rows: Indices) -> tuple[Floats, Floats]:
        gap = Point.from_logit(t)
        line = Line.from_gap(ahead[rows], gap.x, gap.y, measure)
        beyond = prob_beyond(first.take(rows), second.take(rows), line, _TOLERANCE)
        value = sign[rows] * (target[rows] - ndtri(beyond))
        secant = (value - last_value[rows]) / (t - last_t[rows])
        slope[rows] = np.where(np.isfinite(secant), secant, slope[rows])
        last_t[rows], last_value[rows] = t, value
        return np.where(np.abs(value) < _CLOSE, 0, value), slope[rows]

    farthest = np.full_like(tail, _FARTHEST)
    return find_root(excess, -farthest, farthest, tolerance=0, start=start)


def _guess(first: Belief, second: Belief, z: Floats, measure: Measure) -> tuple[Floats, Floats]:
    cumulants = _cumulants_of_rate if measure == Measure.DIFFERENCE else _cumulants_of_log
    mean, variance, third, fourth = first.average(cumulants) + [
        [-1],
        [1],
        [-1],
        [1],
    ] * second.average(cumulants)
    sd = np.sqrt(variance)
    skew, kurtosis = third / sd**3, fourth / sd**4
    w = (
        z
        + skew * (z * z - 1) / 6
        + kurtosis * z * (z * z - 3) / 24
        - skew**2 * z * (2 * z * z - 5) / 36
    )
    dw = 1 + skew * z / 3 + kurtosis * (z * z - 1) / 8 - skew**2 * (6 * z * z - 5) / 36
    size = np.abs(mean + sd * w)
    if measure == Measure.DIFFERENCE:
        size = np.minimum(size, 0.99)
        return np.log(size / (1 - size)), size * (1 - size) / (sd * dw)
    return size + np.log(-np.expm1(-size)), -np.expm1(-size) / (sd * dw)


def _cumulants_of_rate(a: Floats, b: Floats) -> Floats:
    n = a + b
    variance = a * b / (n * n * (n + 1))
    third = 2 * variance * (b - a) / (n * (n + 2))
    fourth = 6 * variance * (((b - a) / n) ** 2 / (n + 2) - variance) / (n + 3)
    return np.array([a / n, variance, third, fourth])


def _cumulants_of_log(a: Floats, b: Floats) -> Floats:
    orders = np.arange(4)[:, None]
    return polygamma(orders, a) - polygamma(orders, a + b)
