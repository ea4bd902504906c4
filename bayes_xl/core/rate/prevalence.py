"""The true prevalence of a condition, from the results of an imperfect test.

A subject tests positive at the apparent rate q, which runs from 1 - specificity at prevalence 0 to
the sensitivity at prevalence 1. Under a uniform prior, the posterior of q is the likelihood
q^k (1 - q)^j between those limits. They can lie so far out in its tail, or so close together, that
differences of Beta tails have no digits. So the likelihood is integrated directly, in distances
from an anchor near its highest point.
"""

from functools import cache
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from bayes_xl.core.arrays import Floats, Indices, in_blocks
from bayes_xl.core.numerics.gauss import gauss_rule
from bayes_xl.core.numerics.products import surplus
from bayes_xl.core.numerics.roots import find_root
from bayes_xl.core.numerics.stirling import deviance

_DEPTH = 58  # beyond a fall of e^-58 lies 1e-9 of the smallest tail that a level can leave
_NODES = 80
_ROUGHLY = 0.02  # how closely that fall is located, relative to its distance
_LAST_STEP = 1e-6  # in the log of a distance; Newton's method squares it


class _Side(NamedTuple):
    """The likelihood below the anchor. Above it, negatives take the place of positives."""

    count: Floats  # of positives
    anchor: Floats  # the apparent rate there
    surplus: Floats  # of the count over what the anchor expects
    limit: Floats  # the lowest apparent rate
    room: Floats  # from the limit to the anchor

    def take(self, rows: Indices) -> Self:
        return type(self)(*(values[rows] for values in self))

    def fall(self, distance: Floats, rate: Floats) -> Floats:
        """This count's part of the fall in log likelihood, at `rate`, `distance` below the anchor.

        With u = -distance / anchor it is count (u - log(1 + u)) - surplus u. That leaves out
        n times the distance, which cancels against the other count's part.
        """
        u = -distance / self.anchor
        log_ratio = np.log(np.maximum(rate / self.anchor, np.finfo(float).tiny))
        return self.count * deviance(1.0, u, log_ratio) - self.surplus * u


def prevalence(
    positives: Floats, tested: Floats, sensitivity: Floats, specificity: Floats, level: Floats
) -> Floats:
    """The median and the ends of the central interval, stacked."""
    return in_blocks(256, _prevalence, positives, tested, sensitivity, specificity, level)


def _prevalence(
    k: Floats, n: Floats, sensitivity: Floats, specificity: Floats, level: Floats
) -> Floats:
    below, above = _sides(k, n, sensitivity, specificity)
    reach_below, reach_above = _reach(below, above), _reach(above, below)
    width, tail = reach_below + reach_above, (1 - level) / 2
    total = _mean_likelihood(below, above, reach_below, width)[0]

    median = _quantile(below, above, reach_below, width, total, np.full_like(tail, 0.5))
    lower = _quantile(below, above, reach_below, width, total, tail)
    upper = width - _quantile(above, below, reach_above, width, total, tail)
    distances = np.array([median, np.minimum(lower, median), np.maximum(upper, median)])
    return np.minimum((below.room - reach_below + distances) / (below.room + above.room), 1)


def _sides(k: Floats, n: Floats, sensitivity: Floats, specificity: Floats) -> tuple[_Side, _Side]:
    """Anchor at (k + 1) / (n + 2), which is never 0 or 1, or else at the nearer limit."""
    j, lowest, lowest_negative = n - k, 1 - specificity, 1 - sensitivity
    span = np.minimum(sensitivity, specificity) - np.minimum(lowest, lowest_negative)
    # Counts beyond what each limit expects. Of x and 1 - x, only the one under 1/2 is exact.
    over = np.where(specificity < 0.5, -surplus(j, n, specificity), surplus(k, n, lowest))
    under = np.where(sensitivity < 0.5, -surplus(k, n, sensitivity), surplus(j, n, lowest_negative))
    room_below = np.clip((over + (1 - 2 * lowest)) / (n + 2), 0, span)
    room_above = np.clip((under + (1 - 2 * lowest_negative)) / (n + 2), 0, span)
    nearer_below = room_below < room_above
    room_below = np.where(nearer_below, room_below, span - room_above)
    room_above = np.where(nearer_below, span - room_below, room_above)
    extra = np.where(room_below == 0, over, np.where(room_above == 0, -under, (k - j) / (n + 2)))
    return (
        _Side(k, lowest + room_below, extra, lowest, room_below),
        _Side(j, lowest_negative + room_above, -extra, lowest_negative, room_above),
    )


def _fall(side: _Side, other: _Side, reach: Floats, length: Floats | float) -> Floats:
    """The fall in log likelihood at `length` above the edge that is `reach` below the anchor."""
    distance, rate = reach - length, side.limit + (side.room - reach) + length
    return side.fall(distance, rate) + other.fall(-distance, other.anchor + distance)


def _reach(side: _Side, other: _Side) -> Floats:
    """How far below the anchor the posterior ends: at a fall of _DEPTH, or at the limit."""

    def excess(log_reach: Floats, rows: Indices) -> Floats:
        fall = _fall(side.take(rows), other.take(rows), np.exp(log_reach), 0)
        return np.log(np.maximum(fall, 0) / _DEPTH)

    reach = side.room.copy()
    cut = np.flatnonzero(_fall(side, other, side.room, 0) > _DEPTH)
    side, other = side.take(cut), other.take(cut)
    nearest = np.full(len(cut), np.log(np.finfo(float).smallest_subnormal))
    log_reach = find_root(excess, nearest, np.log(side.room), tolerance=_ROUGHLY / 2)
    reach[cut] = np.minimum(np.exp(log_reach + _ROUGHLY), side.room)
    return reach


def _quantile(
    side: _Side, other: _Side, reach: Floats, width: Floats, total: Floats, tail: Floats
) -> Floats:
    """The length from the edge that holds the share `tail` of the total. Solved for its log."""

    def excess(log_share: Floats, rows: Indices) -> tuple[Floats, Floats]:
        share = np.exp(log_share)
        mean, last = _mean_likelihood(
            side.take(rows), other.take(rows), reach[rows], share * width[rows]
        )
        return np.log(share * mean / (tail[rows] * total[rows])), last / mean

    if_normal = reach / width * (1 + ndtri(tail) / np.sqrt(2 * _DEPTH))
    if_exponential = tail / _DEPTH
    start = np.log(np.maximum(if_normal, if_exponential))
    least = np.log(if_exponential / _DEPTH)
    return width * np.exp(find_root(excess, least, 0 * least, start=start, tolerance=_LAST_STEP))


def _mean_likelihood(
    side: _Side, other: _Side, reach: Floats, length: Floats
) -> tuple[Floats, Floats]:
    """The mean likelihood over `length` from the edge, and the likelihood at the end of that."""
    nodes, weights = _crowded_rule()
    likelihood = np.exp(-_fall(side, other, reach, np.append(nodes, 1)[:, None] * length))
    return np.vecdot(likelihood[:-1].T.copy(), weights), likelihood[-1]


@cache
def _crowded_rule() -> tuple[Floats, Floats]:
    """A Gauss rule crowded toward both ends, where a fractional count has a branch point."""
    rule = gauss_rule(_NODES)
    s = rule.nodes
    return s**3 * (10 - 15 * s + 6 * s**2), rule.weights * 30 * (s * (1 - s)) ** 2
