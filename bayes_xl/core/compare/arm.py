"""A belief about a rate, seen along a line: t is the logit of the share of its stretch."""

from typing import NamedTuple, Self

import numpy as np

from bayes_xl.core.arrays import Floats, Indices
from bayes_xl.core.belief import Belief
from bayes_xl.core.beta.kernel import log_kernel
from bayes_xl.core.beta.point import Point
from bayes_xl.core.beta.tails import lower_tail, upper_tail
from bayes_xl.core.compare.cuts import body
from bayes_xl.core.compare.line import Stretch


class Arm(NamedTuple):
    belief: Belief
    stretch: Stretch

    def take(self, rows: Indices) -> Self:
        return type(self)(self.belief.take(rows), self.stretch.take(rows))

    def prob_below(self, share: Point) -> Floats:
        rate = self.stretch.rate_at(share)
        return self.belief.average(lambda a, b, *at: lower_tail(a, b, Point(*at)), *rate)

    def prob_above(self, share: Point) -> Floats:
        rate = self.stretch.rate_at(share)
        return self.belief.average(lambda a, b, *at: upper_tail(a, b, Point(*at)), *rate)

    def density(self, share: Point) -> Floats:
        """The density of t at (nodes, rows) shares: the kernel times d logit(rate) / dt."""
        rate = self.stretch.rate_at(share)
        log_slope = (share.log_x - rate.log_x) + (share.log_y - rate.log_y)
        log_slope += np.log(self.stretch.length)
        alpha, beta, weight = (values[:, None] for values in self.belief)
        density: Floats = (weight * np.exp(log_kernel(alpha, beta, rate) + log_slope)).sum(axis=0)
        return density

    def bodies(self) -> Floats:
        """The t at which each component's body starts and ends, as (2, components, rows)."""
        return self.stretch.logit_of(Point.from_logit(body(self.belief.alpha, self.belief.beta)))
