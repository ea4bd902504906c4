"""The Beta that has two given quantiles, for eliciting a prior from an expert.

One always exists (van Dorp and Mazzuchi 2000, J. Stat. Comput. Simul. 67, 189-201). The log density
of a Beta's logit peaks at the centre c = log(a / b), with the curvature h = a b / (a + b). For any
curvature, one centre puts the first quantile in its place; and the greater the curvature, the more
probability then lies below the second. So two nested root searches find the answer. They work on
normal scores (probits), which are nearly linear in the unknowns.
"""

import numpy as np
from scipy.special import ndtri, ndtri_exp

from bayes_xl.core.arrays import Floats, Indices, take
from bayes_xl.core.families.beta.kernel import SHARP, Point
from bayes_xl.core.families.beta.tails import log_lower_tail
from bayes_xl.core.limits import FIT_ERROR, LARGEST_SHAPE, SMALLEST_SHAPE
from bayes_xl.core.numerics.roots import find_root

# The curvature lies between half the smaller shape and the whole of it. The searches go a little
# beyond the limits on shapes, so an answer at the end of a search is plainly outside them.
_LOG_CURVATURE = np.log(SMALLEST_SHAPE / 4), np.log(LARGEST_SHAPE * 2)
_FARTHEST_CENTRE = np.log(LARGEST_SHAPE / SMALLEST_SHAPE) + 5
_TOLERANCE = 1e-9  # in log curvature, and in standard deviations of the centre
_ROUNDING = 1e-14  # of a score near 0; it grows with the score


def beta_with_quantiles(x1: Floats, p1: Floats, x2: Floats, p2: Floats) -> tuple[Floats, Floats]:
    """a and b with P(X < x1) = p1 and P(X < x2) = p2, where x1 < x2 and p1 < p2.

    Where the answer is outside the limits on shapes, so is the result.
    """
    first, second = Point.at(x1), Point.at(x2)
    z1, z2 = ndtri(p1), ndtri(p2)

    def excess(log_curvature: Floats, rows: Indices) -> Floats:
        curvature = np.exp(log_curvature)
        centre = _centre(curvature, take(first, rows), z1[rows])
        a, b = _shapes(centre, curvature)
        # An error in the centre moves both scores alike, so it hardly changes their gap.
        gap = normal_score(a, b, take(second, rows)) - normal_score(a, b, take(first, rows))
        too_large = np.abs(centre) > _FARTHEST_CENTRE - 1  # both shapes grow with the curvature
        return np.where(too_large, np.inf, np.log(np.maximum(gap, 0) / (z2 - z1)[rows]))

    low, high = (np.full_like(x1, end) for end in _LOG_CURVATURE)
    if_normal = 2 * np.log((z2 - z1) / (second.logit - first.logit))
    curvature = np.exp(
        find_root(excess, low, high, start=if_normal, slope=0.5, tolerance=_TOLERANCE)
    )
    centre = _centre(curvature, first, z1)

    # An error in the gap moves the curvature, and with it the centre's distance from the quantile.
    slope_rounding = np.finfo(float).eps * np.sqrt(np.minimum(curvature, SHARP))
    gap_error = (score_rounding(z1) + score_rounding(z2) + slope_rounding) / (z2 - z1)
    error = gap_error * (2 + np.abs(centre - first.logit))
    return _shapes(np.where(error < FIT_ERROR, centre, np.nan), curvature)


def _centre(curvature: Floats, point: Point, z: Floats) -> Floats:
    """The centre at which the point has the normal score z.

    By Chernoff's bound, a tail of e^-d starts within d / h + sqrt(2 d / h) logits of the centre.
    """

    def excess(centre: Floats, rows: Indices) -> Floats:
        return z[rows] - normal_score(*_shapes(centre, curvature[rows]), take(point, rows))

    depth = (1 + np.abs(z)) ** 2 / curvature  # more than d / h
    reach = depth + np.sqrt(2 * depth)
    low, high = np.clip(
        [point.logit - reach, point.logit + reach], -_FARTHEST_CENTRE, _FARTHEST_CENTRE
    )
    sd, if_normal = 1 / np.sqrt(curvature + 1), point.logit - z / np.sqrt(curvature)
    return find_root(
        excess, low, high, start=if_normal, slope=np.sqrt(curvature), tolerance=_TOLERANCE * sd
    )


def _shapes(centre: Floats, curvature: Floats) -> tuple[Floats, Floats]:
    return curvature * (1 + np.exp(centre)), curvature * (1 + np.exp(-centre))


def normal_score(a: Floats, b: Floats, point: Point) -> Floats:
    """The z with P(Z < z) = P(X < x), from the tail that leads away from the mean."""
    upper = b * point.x > a * point.y
    oriented = Point(*np.where(upper, point.mirrored(), point))
    z: Floats = ndtri_exp(log_lower_tail(np.where(upper, b, a), np.where(upper, a, b), oriented))
    return np.where(upper, -z, z)


def score_rounding(z: Floats) -> Floats:
    """A bound on the rounding error of the normal score z."""
    return _ROUNDING * (1.0 + abs(z))
