"""Betas as distributions of a logit t, in which a density has no singularity at either end.

In a contest, t is the logit of the rate. On a margin's line, only the part inside the unit square
matters. There each rate runs over a segment from `low` to `high`, and the change of variable is
t = logit((x - low) / (high - low)), which is the same for both rates.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from bayes_xl.core.arrays import Floats, take
from bayes_xl.core.families.beta.kernel import NEAR_UNDERFLOW, Point, log_kernel, logit_span
from bayes_xl.core.families.beta.tails import lower_tail
from bayes_xl.core.families.family import BODY_DEPTH, Margin, Measure

# With a small shape, the density spans thousands of logits, but is exponential beyond 64 of 0.
# These cuts keep its curved part from falling between a long panel's edge and its first node.
BENDS = np.array([-4096.0, -512, -64, -8, 8, 64, 512, 4096])[:, None]


class Segment(NamedTuple):
    """A part of the range from 0 to 1. The lengths below, of and above it sum to 1."""

    below: Floats
    length: Floats
    above: Floats

    def rate_at(self, share: Point) -> Point:
        """The rate below + length * share."""
        x, log_x = self._from_end(self.below, share.x, share.log_x)
        y, log_y = self._from_end(self.above, share.y, share.log_y)
        return Point(x, y, log_x, log_y)

    def logit_of(self, rate: Point) -> Floats:
        """The t at which the rate is reached, which is infinite outside the segment."""
        low = rate.x < 0.5
        after_start = np.where(low, rate.x - self.below, (self.above + self.length) - rate.y)
        before_end = np.where(low, (self.below + self.length) - rate.x, rate.y - self.above)
        log_after = np.where(self.below > 0, np.log(np.maximum(after_start, 0)), rate.log_x)
        log_before = np.where(self.above > 0, np.log(np.maximum(before_end, 0)), rate.log_y)
        return log_after - log_before

    def _from_end(self, gap: Floats, share: Floats, log_share: Floats) -> tuple[Floats, Floats]:
        """gap + length * share, and its log, which stays exact where the sum underflows."""
        distance = gap + self.length * share
        log_distance = np.log(distance)
        tiny = distance < NEAR_UNDERFLOW
        if np.count_nonzero(tiny):
            log_along = np.log(self.length) + log_share
            np.logaddexp(np.log(gap), log_along, out=log_distance, where=tiny)
        return distance, log_distance


class BetaArm(NamedTuple):
    """A mixture of Betas along its segment of a line: an `Arm`.

    `reach` holds the logits of the rate outside which each component is negligible. Of a hundred
    narrow components, only a few need be evaluated at any one point.
    """

    alpha: Floats
    beta: Floats
    weight: Floats
    body: Floats
    reach: Floats
    segment: Segment

    @classmethod
    def of(cls, mixture: Sequence[Floats], segment: Segment, negligible: Floats) -> Self:
        alpha, beta, weight = mixture
        depth = np.fmax(10 + np.log(weight) - np.log(negligible), 0.1)
        spans = logit_span(
            alpha[None], beta[None], np.array([np.full_like(depth, BODY_DEPTH), depth])
        )
        body = segment.logit_of(Point.from_logit(spans[:, 0]))
        return cls(alpha, beta, weight, body, spans[:, 1], segment)

    def prob_below(self, t: Floats) -> Floats:
        rate = self.segment.rate_at(Point.from_logit(t))
        return self._lower_tail(self.alpha, self.beta, rate, self.reach)

    def prob_above(self, t: Floats) -> Floats:
        rate = self.segment.rate_at(Point.from_logit(t))
        return self._lower_tail(self.beta, self.alpha, rate.mirrored(), -self.reach[::-1])

    def density(self, t: Floats) -> Floats:
        """The kernel times d logit(rate) / dt."""
        share, segment = Point.from_logit(t), Segment(*(part[:, None] for part in self.segment))
        rate = segment.rate_at(share)
        log_slope = (share.log_x - rate.log_x) + (share.log_y - rate.log_y) + np.log(segment.length)

        logit, (start, end) = rate.logit, self.reach
        component, row = np.nonzero((logit[:, -1] > start) & (logit[:, 0] < end))
        alpha, beta, weight = (values[component, row, None] for values in self[:3])
        terms = np.zeros((len(start), *logit.shape))
        log_density = log_kernel(alpha, beta, Point(*(part[row] for part in rate))) + log_slope[row]
        terms[component, row] = weight * np.exp(log_density)
        density: Floats = terms.sum(axis=0)
        return density

    def _lower_tail(self, a: Floats, b: Floats, rate: Point, reach: Floats) -> Floats:
        logit, (start, end) = rate.logit, reach
        tails = np.where(logit < end, 0.0, 1.0)
        component, row = np.nonzero((logit > start) & (logit < end))
        tails[component, row] = lower_tail(a[component, row], b[component, row], take(rate, row))
        tail: Floats = (self.weight * tails).sum(axis=0)
        return tail


def arms_along(
    first: Sequence[Floats], second: Sequence[Floats], margin: Margin, negligible: Floats
) -> tuple[BetaArm, BetaArm]:
    """Two mixtures, each as alpha, beta and weight, along a line that crosses the unit square.

    The rate that is behind ends a gap short of 1. The other starts at that gap for a difference,
    and at 0 for a lift.
    """
    is_ahead, gap, length = margin.value > 0, np.abs(margin.value), margin.complement
    zero = np.zeros_like(gap)
    leading = [gap, length, zero]
    if margin.measure == Measure.LIFT:
        gap, length = np.where(is_ahead, [gap / (1 + gap), 1 / (1 + gap)], [gap, length])
        leading = [zero, zero + 1, zero]
    behind = [zero, length, gap]
    of_x, of_y = (Segment(*s) for s in np.where(is_ahead, [leading, behind], [behind, leading]))
    return BetaArm.of(first, of_x, negligible), BetaArm.of(second, of_y, negligible)


class BetaContest(NamedTuple):
    """Betas in the logit of the rate: a `Contest`."""

    a: Floats
    b: Floats

    def landmarks(self) -> tuple[Floats, Floats, Floats, Floats]:
        starts, ends = logit_span(self.a, self.b, BODY_DEPTH)
        return starts, np.log(self.a / self.b), ends, BENDS.repeat(starts.shape[1], axis=1)

    def density(self, t: Floats) -> Floats:
        a, b = (shapes[:, None, :, None] for shapes in self)
        return np.exp(log_kernel(a, b, Point.from_logit(t)))

    def expected_loss(self, t: Floats, mass: Floats) -> tuple[Floats, Floats]:
        """The best mean less a / (a + b), in a form that keeps its digits near both 0 and 1."""
        a, b = self
        mean, complement = (mass * expit([t, -t])).sum(axis=(1, 3))
        scale = mean * b / (a + b)
        return scale - complement * a / (a + b), scale
