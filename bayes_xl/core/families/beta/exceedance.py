"""P(X > Y) for X ~ Beta(a, b) and Y ~ Beta(c, d), at a cost that does not grow with the counts.

X > Y exactly when Z = logit X - logit Y is above 0, and Z has the moment generating function

    M(s) = Gamma(a + s) Gamma(b - s) Gamma(c - s) Gamma(d + s) / (the same at s = 0).

Inverting it along the vertical line through any s > 0,

    P(Z > 0) = 1 / pi  integral over w > 0 of  Re M(s + iw) / (s + iw).

The saddle point of M is s = (b c - a d) / N. There the four arguments are the counts that the 2x2
table expects if the two rates are equal, and the integrand is bell-shaped, so the midpoint
rule sums it in a few nodes. The size of the answer is all in the factor M(s), so a far tail is as
accurate as the middle.

A `table` is a (4, rows) array of a, b, c and d, or for a lone row just those four.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayes_xl.core.arrays import Floats, in_blocks, sum_in_order
from bayes_xl.core.compare.beats import NEGLIGIBLE, roc_area
from bayes_xl.core.families.beta.kernel import log_beta_ratio, table_shift
from bayes_xl.core.families.beta.logit import arms_along
from bayes_xl.core.families.family import Margin, Measure
from bayes_xl.core.numerics.stirling import (
    STIRLING_SERIES,
    deviance,
    polynomial,
    stirling_remainder,
)

_SIGNS = np.array([1.0, -1.0, -1.0, 1.0])  # whether each count raises Z or lowers it

# With no expected count below this, the integrand has died away by the last of these nodes, and
# these terms give Stirling's remainder to 2e-15.
_LEAST_COUNT = 20
_NODES = np.arange(18) + 0.5
_STIRLING_TERMS = 4

_ROUNDING = 1e-13  # the relative error of an inversion with enough nodes, or of a recurrence step
_TRUSTED = 1e-10  # above this relative error, a row goes to quadrature instead

# A round of the recurrence adds 1 to a, b, c and d in turn. These are added before each turn.
_TO_ROW = np.array([0, 1, 0, 1])[:, None]
_TO_COLUMN = np.array([0, 0, 1, 1])[:, None]
_TO_TOTAL = np.array([0, 1, 2, 3])[:, None]


class Estimate(NamedTuple):
    probability: Floats
    error: Floats


def prob_exceeds(alpha1: Floats, beta1: Floats, alpha2: Floats, beta2: Floats) -> Floats:
    """P(X > Y) for X ~ Beta(alpha1, beta1) and Y ~ Beta(alpha2, beta2)."""
    table = np.array([alpha1, beta1, alpha2, beta2])
    if len(alpha1) == 1:  # arithmetic on scalars is ten times as quick as on arrays of one
        probability = _by_inversion(table[:, 0])[None]
    else:
        probability = in_blocks(1024, _by_inversion, table)
    if len(rows := np.flatnonzero(np.isnan(probability))):
        probability[rows] = in_blocks(1024, by_quadrature, table[:, rows])
    return probability


def _by_inversion(table: Floats) -> Floats:
    """Small counts are raised first, and the change that this makes is subtracted again.

    It gives NaN where the subtraction leaves too few digits: in a far tail with small counts.
    """
    small = expected_counts(table).min(axis=0) < _LEAST_COUNT
    probability, error = invert(table + _LEAST_COUNT * small)
    if np.count_nonzero(small):
        gained = np.zeros((2, *small.shape))  # an estimate, and its error
        gained[:, small] = recurrence(table[:, small], _LEAST_COUNT)
        probability, error = probability - gained[0], error + gained[1]
    return np.where(error <= _TRUSTED * probability, np.minimum(probability, 1), np.nan)


def by_quadrature(table: Floats) -> Floats:
    a, b, c, d = table[:, None]
    weight, negligible = np.ones_like(a), np.full(table.shape[1], NEGLIGIBLE)
    diagonal = Margin.of(0 * negligible, Measure.DIFFERENCE)
    return roc_area(*arms_along((a, b, weight), (c, d, weight), diagonal, negligible), negligible)


def recurrence(table: Floats, rounds: int) -> Estimate:
    """P(X > Y) with `rounds` added to each count of a (4, rows) table, less what it was.

    With h = B(a + c, b + d) / (B(a, b) B(c, d)), adding 1 to a or to d raises the probability by
    h / a or h / d, and adding 1 to b or to c lowers it by h / b or h / c (Cook 2005, "Exact
    calculation of beta inequalities"). The same step multiplies h by that cell's row total times
    its column total, over N times the cell.
    """
    a, b, c, d = table
    done = np.arange(rounds, dtype=float)[:, None, None]
    cell = table + done
    row = np.array([a + b, a + b, c + d, c + d]) + (2 * done + _TO_ROW)
    column = np.array([a + c, b + d, a + c, b + d]) + (2 * done + _TO_COLUMN)
    total = (a + b + c + d) + (4 * done + _TO_TOTAL)

    # In logs, since h may start below the smallest float and still grow to matter.
    log_growth = np.log(row * column / (total * cell)).reshape(4 * rounds, len(a))
    log_h = np.vstack([log_beta_ratio(a, b, c, d), log_growth[:-1]]).cumsum(axis=0)
    steps = sum_in_order(np.exp(log_h).reshape(cell.shape) / cell)
    return Estimate((_SIGNS[:, None] * steps).sum(axis=0), _ROUNDING * steps.sum(axis=0))


def expected_counts(table: Floats) -> Floats:
    """Each cell's row total times its column total, over N."""
    a, b, c, d = table
    top, bottom, left, right = a + b, c + d, a + c, b + d
    products = np.array([top * left, top * right, bottom * left, bottom * right])
    expected: Floats = products / (top + bottom)
    return expected


def invert(table: Floats) -> Estimate:
    """P(X > Y), and about how far off it may be: small expected counts need more nodes."""
    expected, saddle = expected_counts(table), table_shift(*table)
    log_ratio = np.log(expected / table)
    height = np.exp(_log_height(table, expected, saddle, log_ratio))

    # Where the saddle is below 0, the same steps with X and Y exchanged give P(Y > X). That turns
    # the sign of s and of every phase.
    side = np.where(saddle < 0, -1.0, 1.0)
    s, period = side * saddle, _period(expected)
    step = 2 * np.pi / period
    w = np.multiply.outer(_NODES, step)
    modulus, phase = _mgf_ratio(expected, w)
    integrand = modulus * (s * np.cos(phase) + side * w * np.sin(phase)) / (s * s + w * w)
    distance = np.abs(log_ratio).sum(axis=0)
    tail = height * sum_in_order(integrand) * step / np.pi + _aliasing_error(s, period, distance)
    tail = np.fmin(np.fmax(tail, 0), height)  # Chernoff's bound holds even where the nodes fail

    unsummed = STIRLING_SERIES[_STIRLING_TERMS] / expected.min(axis=0) ** (2 * _STIRLING_TERMS + 1)
    probability = np.where(side > 0, tail, 1 - tail)
    error = height * np.fmin(modulus[-1] + unsummed, 1) + _ROUNDING * probability
    return Estimate(probability, error)


def _log_height(table: Floats, expected: Floats, saddle: Floats, log_ratio: Floats) -> Floats:
    """log M at the saddle: the sum over cells of log Gamma(expected) - log Gamma(observed)."""
    of_expected, of_observed = stirling_remainder(np.array([expected, table]))
    shortfall = np.multiply.outer(_SIGNS, saddle)
    cells = of_expected - of_observed - log_ratio / 2 - deviance(table, shortfall, log_ratio)
    total: Floats = cells.sum(axis=0)
    return total


def _period(expected: Floats) -> Floats:
    """How far Z strays from 0 once it is tilted by e^(sZ), but for a probability of e^-32.

    That is 8 standard deviations, and more for the exponential tail that a small count gives.
    """
    reciprocals = 1 / expected
    period: Floats = 8 * np.sqrt(reciprocals.sum(axis=0)) + 12 * reciprocals.max(axis=0)
    return period


def _aliasing_error(s: Floats, period: Floats, distance: Floats) -> Floats:
    """What the midpoint rule misses, by Poisson's summation formula.

    With the step 2 pi / L, the rule gives the sum over all whole k of (-1)^k e^(skL) P(Z > kL),
    of which we want k = 0. The period L makes every other term negligible, unless the mean of Z,
    which lies `distance` below 0, is above -L. Then P(Z > kL) is 1 for each k < 0, and those
    terms are a geometric series.
    """
    return np.where(distance < period, 1 / (1 + np.exp(s * period)), 0)


def _mgf_ratio(expected: Floats, w: Floats) -> tuple[Floats, Floats]:
    """The modulus and phase of M(s + iw) / M(s), as (nodes, rows).

    By Stirling's formula with the remainder R, each expected count E brings

        log Gamma(E + iw) - log Gamma(E)
            = (E - 1/2 + iw) log(1 + iw / E) - iw + R(E + iw) - R(E) + iw log E,

    or its conjugate. The last term cancels between the cells, as their odds ratio is 1. The log is
    taken in real arithmetic, in which numpy is many times faster.
    """
    count = expected[:, None]
    u = w / count
    square = u * u
    log_length, angle = np.log1p(square) / 2, np.arctan(u)
    angle_less_u = np.where(u < 1e-3, u * square * (square / 5 - 1 / 3), angle - u)
    remainder = _remainder((1 - 1j * u) / (count * (1 + square)))

    real = (count - 0.5) * log_length - w * angle + remainder.real - _remainder(1 / count)
    of_a, of_b, of_c, of_d = w * log_length + count * angle_less_u - angle / 2 + remainder.imag
    return np.exp(real.sum(axis=0)), of_a - of_b - of_c + of_d


def _remainder(inverse: NDArray[Any]) -> NDArray[Any]:
    """Stirling's remainder of a real or complex z, from 1 / z."""
    series = polynomial(STIRLING_SERIES[:_STIRLING_TERMS], inverse * inverse)
    remainder: NDArray[Any] = inverse * series
    return remainder
