"""The true prevalence of a condition, from the results of an imperfect test.

A subject tests positive at the apparent rate q, which runs from 1 - specificity at prevalence 0 to
the sensitivity at prevalence 1. Under a uniform prior, the posterior of q is the likelihood
q^k (1 - q)^j between those limits. They can lie so far out in its tail, or so close together, that
differences of Beta tails have no digits. So the likelihood is integrated directly, in distances
from an anchor near its highest point:

    limit ------- edge ------- anchor ------- edge ------- limit
                   |<-- reach -->|
      |<--------- room --------->|

Beyond the edges the likelihood is negligible. Only the side below the anchor is worked out; the
side above is its mirror image, with negatives for positives.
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
_NODES = 80  # enough for nine digits of a normal curve from edge to edge
_ROUGHLY = 0.02  # how closely an edge is located, relative to its reach
_LAST_STEP = 1e-6  # in the log of a distance; Newton's method squares it
_FLOATS = np.finfo(float)


class _Outcome(NamedTuple):
    """Positive results and the rate at which they come, or the same for negative ones."""

    seen: Floats
    anchor: Floats
    surplus: Floats  # of those seen over what the anchor expects
    limit: Floats  # the lowest that the rate can be
    room: Floats

    def take(self, rows: Indices) -> Self:
        return type(self)(*(values[rows] for values in self))

    def fall(self, distance: Floats, rate: Floats) -> Floats:
        """Their part of the fall in log likelihood at `rate`, which is `distance` below the anchor.

        With u = -distance / anchor it is seen (u - log(1 + u)) - surplus u. That leaves out
        n times the distance, which cancels against the other outcome's part.
        """
        u = np.minimum(-distance / self.anchor, _FLOATS.max)
        log_ratio = np.log(np.maximum(rate / self.anchor, _FLOATS.tiny))
        fall: Floats = self.seen * deviance(1.0, u, log_ratio) - self.surplus * u
        return fall


class _Side(NamedTuple):
    """The likelihood below the anchor, where the rate of one outcome is lower."""

    rarer: _Outcome
    commoner: _Outcome

    def take(self, rows: Indices) -> Self:
        return type(self)(self.rarer.take(rows), self.commoner.take(rows))

    def fall(self, reach: Floats, length: Floats | float) -> Floats:
        """The fall in log likelihood from the anchor to the point `length` inside an edge."""
        rarer, commoner = self
        distance, rate = reach - length, rarer.limit + (rarer.room - reach) + length
        return rarer.fall(distance, rate) + commoner.fall(-distance, commoner.anchor + distance)

    def mean_likelihood(self, reach: Floats, length: Floats) -> tuple[Floats, Floats]:
        """The mean over `length` from the edge, and the likelihood where that ends."""
        nodes, weights = _crowded_rule()
        likelihood = np.exp(-self.fall(reach, np.append(nodes, 1)[:, None] * length))
        return np.vecdot(likelihood[:-1].T.copy(), weights), likelihood[-1]


def prevalence(
    positives: Floats, tested: Floats, sensitivity: Floats, specificity: Floats, level: Floats
) -> Floats:
    """The median and the ends of the central interval, stacked."""
    return in_blocks(256, _prevalence, positives, tested, sensitivity, specificity, level)


def _prevalence(
    k: Floats, n: Floats, sensitivity: Floats, specificity: Floats, level: Floats
) -> Floats:
    positive, negative = _anchored(k, n, sensitivity, specificity)
    below, above = _Side(positive, negative), _Side(negative, positive)
    reach_below, reach_above = _reach(below), _reach(above)
    width, tail = reach_below + reach_above, (1 - level) / 2
    total = below.mean_likelihood(reach_below, width)[0]

    median = _quantile(below, reach_below, width, total, np.full_like(tail, 0.5))
    lower = _quantile(below, reach_below, width, total, tail)
    upper = width - _quantile(above, reach_above, width, total, tail)
    from_edge = np.array([median, np.minimum(lower, median), np.maximum(upper, median)])
    share: Floats = (positive.room - reach_below + from_edge) / (positive.room + negative.room)
    return np.minimum(share, 1)


def _anchored(
    k: Floats, n: Floats, sensitivity: Floats, specificity: Floats
) -> tuple[_Outcome, _Outcome]:
    """Anchor at (k + 1) / (n + 2), which is never 0 or 1, or else at the nearer limit."""
    j, false_positive, false_negative = n - k, 1 - specificity, 1 - sensitivity
    span = np.minimum(sensitivity, specificity) - np.minimum(false_positive, false_negative)
    # Results beyond what the limits expect. 1 - x is exact only for an x of at least 1/2.
    over = np.where(specificity < 0.5, -surplus(j, n, specificity), surplus(k, n, false_positive))
    under = np.where(sensitivity < 0.5, -surplus(k, n, sensitivity), surplus(j, n, false_negative))
    below = np.clip((over + (1 - 2 * false_positive)) / (n + 2), 0, span)
    above = np.clip((under + (1 - 2 * false_negative)) / (n + 2), 0, span)
    below, above = np.where(below < above, [below, span - below], [span - above, above])
    extra = np.where(below == 0, over, np.where(above == 0, -under, (k - j) / (n + 2)))
    return (
        _Outcome(k, false_positive + below, extra, false_positive, room=below),
        _Outcome(j, false_negative + above, -extra, false_negative, room=above),
    )


def _reach(side: _Side) -> Floats:
    """The distance from the anchor to a fall of _DEPTH, or to the limit if that comes first."""
    reach = side.rarer.room.copy()
    cut = np.flatnonzero(side.fall(reach, 0) > _DEPTH)

    def excess(log_reach: Floats, rows: Indices) -> Floats:
        return np.log(np.maximum(side.take(cut[rows]).fall(np.exp(log_reach), 0), 0) / _DEPTH)

    nearest = np.full(len(cut), np.log(_FLOATS.smallest_subnormal))
    log_reach = find_root(excess, nearest, np.log(reach[cut]), tolerance=_ROUGHLY / 2)
    reach[cut] = np.minimum(np.exp(log_reach + _ROUGHLY), reach[cut])
    return reach


def _quantile(side: _Side, reach: Floats, width: Floats, total: Floats, tail: Floats) -> Floats:
    """The length from the edge that holds the probability `tail`.

    `total` is the mean likelihood over the whole width. Newton's method finds the log of the
    length's share of that width.
    """

    def excess(log_share: Floats, rows: Indices) -> tuple[Floats, Floats]:
        share = np.exp(log_share)
        mean, last = side.take(rows).mean_likelihood(reach[rows], share * width[rows])
        return np.log(share * mean / (tail[rows] * total[rows])), last / mean

    if_normal = reach / width * (1 + ndtri(tail) / np.sqrt(2 * _DEPTH))
    if_exponential = tail / _DEPTH
    start = np.log(np.maximum(if_normal, if_exponential))
    least, whole = np.log(if_exponential / _DEPTH), np.zeros_like(tail)
    return width * np.exp(find_root(excess, least, whole, start=start, tolerance=_LAST_STEP))


@cache
def _crowded_rule() -> tuple[Floats, Floats]:
    """A Gauss rule crowded toward both ends, where a fractional count has a branch point."""
    rule = gauss_rule(_NODES)
    s = rule.nodes
    return s**3 * (10 - 15 * s + 6 * s**2), rule.weights * 30 * (s * (1 - s)) ** 2
