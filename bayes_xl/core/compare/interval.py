"""The central credible interval of the difference X - Y, or of the lift X / Y - 1.

Each end is the margin that leaves the probability (1 - level) / 2 on its far side.

With small shapes that probability can do most of its changing within 1e-100 of the margins -1, 0
and 1. So an end's sign is settled first, by the probability at the margin 0. Its size is then
sought as a logit t where the support keeps it below 1, and as a log t elsewhere.
"""

import sys

import numpy as np
from scipy.special import ndtri

from bayes_xl.core.arrays import Bools, Floats, Indices, take
from bayes_xl.core.compare.beats import prob_on_side
from bayes_xl.core.families.beta.kernel import Point
from bayes_xl.core.families.family import F, Margin, Measure
from bayes_xl.core.numerics.roots import find_root

_CLOSE = 2e-9  # in the tail's normal score, which is under 1e-9 in its mass
_PANEL_ERROR = 1e-10  # as a share of the tail
_EPSILON = sys.float_info.epsilon
_LARGEST = sys.float_info.max

_OUT_OF_RANGE = np.log(_LARGEST)  # past this t, a margin overflows or underflows
_FARTHEST = 744.0  # the t at which the margin or its complement is the smallest float

# The search runs in s = asinh(t / _USUAL), so that bisection reaches ordinary margins in few steps.
_USUAL = 4
_LAST_DIGIT = _EPSILON / 2 / _USUAL  # of a margin, in s


def central_interval(first: F, second: F, level: Floats, measure: Measure) -> tuple[Floats, Floats]:
    """The lower and upper ends."""
    lower, upper = (_end(first, second, (1 - level) / 2, measure, below) for below in (True, False))
    return np.where(lower > upper, upper, lower), upper  # at a level near 0 they may have crossed


def _end(first: F, second: F, tail: Floats, measure: Measure, below: bool) -> Floats:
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

    guess, per_score = first.rough_margin(second, -target if below else target, measure)
    unit, start, slope = _start_of_search(guess, per_score, sign, is_bounded)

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
    # Where the whole interval lies within a rounding error, the guess cannot be bettered.
    least, most = np.where(slope * _EPSILON > 4 * _USUAL, start, [least, most])
    s = find_root(score_excess, least, most, start=start, slope=slope, tolerance=_LAST_DIGIT)
    margin, t = margin_at(s, np.arange(len(s)))
    overflows = (t > _OUT_OF_RANGE) & ~is_bounded
    return np.where(overflows, sign * np.inf, np.where(t < -_OUT_OF_RANGE, 0, margin.value))


def _start_of_search(
    guess: Margin, per_score: Floats, sign: Floats, is_bounded: Bools
) -> tuple[Floats, Floats, Floats]:
    """The unit of the margin's size, the guess as an s, and the normal score's slope in s there.

    An unbounded size is sought in units of the guess, so that t can hold all of its digits.
    """
    size = np.minimum(np.abs(guess.value), np.where(is_bounded, 1, np.inf))
    complement = np.where(is_bounded, np.where(guess.complement > 0, guess.complement, _EPSILON), 1)
    unit = np.where(is_bounded, 1, np.fmin(np.fmax(size, sys.float_info.min), _LARGEST))
    t, slope = np.log(size / unit / complement), size * complement / np.abs(per_score)
    # A guess of the wrong sign says nothing of the slope, and a steep one would end the search.
    slope = np.where(sign * guess.value > 0, slope, np.fmin(slope, 1))
    return unit, np.arcsinh(t / _USUAL), slope * np.hypot(t, _USUAL)
