"""The central credible interval of the difference X - Y, or of the lift X / Y - 1.

Each end is the margin that leaves the probability (1 - level) / 2 on its far side.

With small shapes that probability can do most of its changing within 1e-100 of the margins -1, 0
and 1. So an end's sign is settled first, by the probability at the margin 0. Its size is then
sought as a logit t where the support keeps it below 1, and as a log t elsewhere.
"""

import sys

import numpy as np
from scipy.special import ndtr, ndtri

from bayes_xl.core.arrays import Bools, Floats, Indices, take
from bayes_xl.core.compare.beats import prob_on_side
from bayes_xl.core.families.beta.kernel import Point
from bayes_xl.core.families.family import F, Family, Margin, Measure
from bayes_xl.core.numerics.roots import find_root

_CLOSE = 2e-9  # in the tail's normal score, which is under 1e-9 in its mass
_PANEL_ERROR = 1e-10  # as a share of the tail
_SCORE_STEP = 0.01  # for the slope of the first guess
_EPSILON = sys.float_info.epsilon
_LARGEST = sys.float_info.max

_OUT_OF_RANGE = np.log(_LARGEST)  # past this t, a margin overflows or underflows
_FARTHEST = 744.0  # the t at which the margin or its complement is the smallest float

# The search runs in s = asinh(t / _USUAL), so that bisection reaches ordinary margins in few steps.
_USUAL = 4
_LAST_DIGIT = _EPSILON / 2 / _USUAL  # of a margin, in s


def central_interval(first: F, second: F, level: Floats, measure: Measure) -> tuple[Floats, Floats]:
    """The lower and upper ends."""
    tail = (1 - level) / 2
    rough = _rough_ends(first, second, tail, measure)
    lower = _end(first, second, tail, measure, rough[:, 0], below=True)
    upper = _end(first, second, tail, measure, rough[:, 1], below=False)
    # The ends may have crossed at a level near 0, or lie a rounding error around one number.
    is_near = np.isclose([lower, upper], rough[0], rtol=4 * _EPSILON, atol=0).all(axis=0)
    is_point = is_near & (rough[0, 0] == rough[0, 1])
    lower, upper = np.where(is_point, rough[0], [np.where(lower > upper, upper, lower), upper])
    return lower, upper


def _end(first: F, second: F, tail: Floats, measure: Measure, rough: Floats, below: bool) -> Floats:
    """The margin with the probability `tail` above it, or `below` it.

    Secant steps on the normal score of that probability, which is nearly straight. A row ends only
    where the score itself is seen to be right, or the margin is right to its last digit.
    """
    # An end is outward if it is an upper end above 0, or a lower end below 0.
    is_outward = prob_on_side(first, second, Margin.of(0 * tail, measure), below) > tail
    sign = np.where(is_outward != below, 1.0, -1.0)
    direction, target = np.where(is_outward, 1.0, -1.0), -ndtri(tail)
    low, high = first.support
    is_bounded = (sign < 0) & (low == 0) if measure == Measure.LIFT else (sign != 0) & (high == 1)
    unit, start, slope = _start_of_search(rough, is_bounded)

    def margin_at(s: Floats, rows: Indices) -> tuple[Margin, Floats]:
        """The margin, and its logit or log."""
        t, scale = _USUAL * np.sinh(s), unit[rows]
        share, log_size = Point.from_logit(t), t + np.log(scale)
        far = np.exp(np.minimum(log_size, _OUT_OF_RANGE))
        size = np.where(np.abs(t) < 1, np.minimum(scale + scale * np.expm1(t), _LARGEST), far)
        size, complement = np.where(is_bounded[rows], share[:2], [size, 1 - size])
        return Margin(sign[rows] * size, complement, measure), log_size

    def score_excess(s: Floats, rows: Indices) -> Floats:
        (margin, t), x, y = margin_at(s, rows), take(first, rows), take(second, rows)
        beyond = prob_on_side(x, y, margin, below, _PANEL_ERROR * tail[rows])
        excess = direction[rows] * (-ndtri(beyond) - target[rows])
        root_is_out_of_range = (np.abs(t) > _OUT_OF_RANGE) & (t * excess < 0)
        return np.where((np.abs(excess) < _CLOSE) | root_is_out_of_range, 0, excess)

    least, most = np.arcsinh((np.array([[-_FARTHEST], [_FARTHEST]]) - np.log(unit)) / _USUAL)
    s = find_root(score_excess, least, most, start=start, slope=slope, tolerance=_LAST_DIGIT)
    margin, t = margin_at(s, np.arange(len(s)))
    overflows = (t > _OUT_OF_RANGE) & ~is_bounded
    return np.where(overflows, sign * np.inf, np.where(t < -_OUT_OF_RANGE, 0, margin.value))


def _rough_ends(first: F, second: F, tail: Floats, measure: Measure) -> Floats:
    """Guesses of the two ends, and of their change per unit of normal score, as (2, ends, rows).

    The arms' distances from their medians to their own quantiles are added in squares. That is the
    MOVER interval: for a lift, of the logs, or if a mean can be negative, in Fieller's form (Donner
    and Zou 2012, Stat. Methods Med. Res. 21, 347-359).
    """
    z = np.maximum(-ndtri(np.maximum(tail, 1e-15)), 2 * _SCORE_STEP)
    scores = np.array([-z, z, _SCORE_STEP - z, z - _SCORE_STEP])
    sign = np.sign(scores)
    (x, u), (y, v) = _median_and_offsets(first, scores), _median_and_offsets(second, -scores)
    if measure == Measure.DIFFERENCE:
        ends = x - y + sign * np.hypot(u, v)
    elif first.support[0] == 0:
        ends = x / y * np.exp(sign * np.hypot(np.log1p(u / x), np.log1p(v / y))) - 1
    else:
        ratio, u, v = x / y, u / y, v / y
        reach = np.hypot(u * np.sqrt(1 - v * v), ratio * v)
        ends = (x - y) / y + (ratio * v * v + sign * reach) / (1 - v * v)
    return np.array([ends[:2], np.abs(ends[:2] - ends[2:]) / _SCORE_STEP])


def _median_and_offsets(arm: Family, scores: Floats) -> tuple[Floats, Floats]:
    """Each row's median, and how far from it the quantiles at these normal scores lie."""
    probability = ndtr(np.vstack([0 * scores[0], scores]))
    copies = take(arm, np.tile(np.arange(scores.shape[1]), len(probability)))
    origin, x = np.reshape(copies.quantile_parts(probability.ravel()), (2, *probability.shape))
    return origin[0] + x[0], x[1:] - x[0]


def _start_of_search(rough: Floats, is_bounded: Bools) -> tuple[Floats, Floats, Floats]:
    """The unit of the margin's size, the guess as an s, and the normal score's slope in s there.

    An unbounded size is sought in units of the guess, so that t can hold all of its digits.
    """
    guess, per_score = rough
    size = np.minimum(np.abs(guess), np.where(is_bounded, 1, np.inf))
    complement = np.where(is_bounded, np.maximum(1 - size, _EPSILON), 1)
    unit = np.where(is_bounded, 1, np.fmin(np.fmax(size, sys.float_info.min), _LARGEST))
    t, slope = np.log(size / unit / complement), size * complement / per_score
    return unit, np.arcsinh(t / _USUAL), slope * np.hypot(t, _USUAL)
