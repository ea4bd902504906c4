"""The pieces into which Stirling's formula splits a ratio of Gamma functions.

Log Gamma values reach 1e13 here, so their differences have no digits left. Following Loader (2000,
"Fast and accurate computation of binomial probabilities"), the large parts are cancelled by
algebra. That leaves small remainders, and deviances, which are never negative and so cannot cancel.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import digamma, gammaln

from bayes_xl.core.arrays import Floats

LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2

# B(2k) / (2k (2k - 1)), with B the Bernoulli numbers. From 10 on, the next term is under 3e-17.
STIRLING_SERIES = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360, 1 / 156)
_DIGAMMA_SERIES = tuple((2 * k + 1) * term for k, term in enumerate(STIRLING_SERIES))
_SERIES_FROM = 10

# (atanh(v) - v) / v^3, in powers of v^2. Within 0.1 of 0 it gives the deviance to a rounding
# error, and beyond that the direct subtraction loses only one digit.
_ATANH_SERIES = (1 / 3, 1 / 5, 1 / 7, 1 / 9, 1 / 11, 1 / 13, 1 / 15)
_ATANH_SERIES_WITHIN = 0.1


def polynomial(coefficients: Sequence[float], x: Any) -> Any:
    """c[0] + c[1] x + c[2] x^2 + ... by Horner's rule, for a real or complex array."""
    total = coefficients[-1] * x
    for coefficient in coefficients[-2:0:-1]:
        total += coefficient
        total *= x
    return total + coefficients[0]


def stirling_remainder(x: Floats) -> Floats:
    """log Gamma(x) - ((x - 1/2) log x - x + log(2 pi) / 2), for x > 0 of any shape."""
    inverse = 1 / x
    remainder: Floats = inverse * polynomial(STIRLING_SERIES, inverse * inverse)
    small = x < _SERIES_FROM
    if np.count_nonzero(small):
        z = x[small]
        remainder[small] = gammaln(z) - (z - 0.5) * np.log(z) + z - LOG_ROOT_TWO_PI
    return remainder


def _digamma_remainder(x: Floats) -> Floats:
    """log x - 1 / (2 x) - digamma(x), which is minus the slope of Stirling's remainder."""
    inverse_square = 1 / (x * x)
    remainder: Floats = inverse_square * polynomial(_DIGAMMA_SERIES, inverse_square)
    small = x < _SERIES_FROM
    remainder[small] = np.log(x[small]) - 0.5 / x[small] - digamma(x[small])
    return remainder


def digamma_step(c: Floats, k: Floats) -> Floats:
    """digamma(c + k) - digamma(c), which keeps its digits where k is far below c."""
    return (digamma_leading(c, k) + digamma_rest(c, k)) / c


def digamma_leading(c: Floats, k: Floats) -> Floats:
    """c log(1 + k / c): the leading term of c (digamma(c + k) - digamma(c))."""
    ratio = k / c
    return c * np.where(ratio < np.inf, np.log1p(ratio), np.log(k) - np.log(c))


def digamma_rest(c: Floats, k: Floats) -> Floats:
    """The rest of it, which is between 0 and 1."""
    return k / (c + k) / 2 + c * (_digamma_remainder(c) - _digamma_remainder(c + k))


def deviance(observed: Floats | float, shortfall: Floats, log_ratio: Floats) -> Floats:
    """O log(O / E) + E - O, for a count O > 0 that falls short of E by `shortfall` = E - O.

    With u = (E - O) / O this is O (u - log(1 + u)). `log_ratio` is log(E / O), which is used
    where E is too far below O for 1 + u to hold it. The arrays broadcast.
    """
    u = shortfall / observed
    direct = u - np.where(u > -0.5, np.log1p(u), log_ratio)
    v = u / (2 + u)  # so that log(1 + u) = 2 atanh(v)
    square = v * v
    series = v * (u - 2 * square * polynomial(_ATANH_SERIES, square))
    return observed * np.where(square < _ATANH_SERIES_WITHIN**2, series, direct)
