"""How the arms of one test compare on one metric, as expressions for a row of a table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bayes_xl.formulas.expressions import Expr, Term, xl
from bayes_xl.metrics.decision import LARGEST_DROP, NEUTRAL_WEIGHT, leads, prior_made_the_lead
from bayes_xl.metrics.metric import Metric, Terms, provided


@dataclass(frozen=True)
class Peers:
    """How the formula in an arm's row reads the other rows of a column.

    Attributes:
        group: the range of all the arms in its test.
        control: the control's cell.
        place: the arm's position in that range, from 1.
    """

    group: Callable[[Any], Expr]
    control: Callable[[Any], Expr]
    place: Expr


@dataclass(frozen=True)
class Contrast:
    """An arm's posterior against the control's. What the data cannot give is the empty text."""

    metric: Metric
    arm: Terms
    control: Terms
    lower_is_better: bool

    @property
    def beats(self) -> Expr:
        """The probability that the arm is better than the control."""
        pair = (*self.control, *self.arm) if self.lower_is_better else (*self.arm, *self.control)
        return self._if_proper(self.metric.call("PROB_BEATS", *pair))

    @property
    def difference(self) -> Expr:
        return self._if_proper(self.metric.mean(self.arm) - self.metric.mean(self.control))

    @property
    def lift(self) -> Expr:
        """The ratio of the posterior means, less 1."""
        return self._if_lift(self.metric.mean(self.arm) / self.metric.mean(self.control) - 1, "")

    @property
    def variance(self) -> Expr:
        """Roughly the variance of the lift, on which the running bar depends."""
        of = self.metric.relative_variance
        return self._if_proper(of(self.arm) + of(self.control))

    def cross_check(self, chance: Expr) -> Expr:
        """`chance`, the probability of a lead, under the metric's more cautious assumption."""
        return self._if_proper(self.metric.cross_check(self.arm, self.control, chance))

    def interval(self, level: Term, measure: str) -> Terms:
        """The central interval of the "lift" or the "difference"."""
        ends = self.metric.call("DIFF_INTERVAL", *self.arm, *self.control, level, measure).results
        return [self._if_lift(e, "") if measure == "lift" else self._if_proper(e) for e in ends]

    def within(self, lift: Expr) -> Expr:
        """The probability that the lift is no further from 0 than this."""
        low, high = (
            self.metric.call("PROB_BEATS", *self.arm, *self.control, margin, "lift")
            for margin in (0 - lift, lift)
        )
        return self._if_lift(low - high, 0)

    def _if_proper(self, value: Expr) -> Expr:
        return provided([*map(self.metric.is_proper, (self.arm, self.control))], value)

    def _if_lift(self, value: Expr, otherwise: Term) -> Expr:
        if (has_lift := self.metric.has_lift(self.control)) is not None:
            value = xl.IF(has_lift, xl.IFERROR(value, otherwise), otherwise)
        return provided([*map(self.metric.is_proper, (self.arm, self.control))], value, otherwise)


@dataclass(frozen=True)
class Comparison:
    """An arm among all the arms of its test. `statistics` and `posterior` are columns."""

    metric: Metric
    statistics: Terms
    posterior: Terms
    peers: Peers
    lower_is_better: bool

    @property
    def best(self) -> Expr:
        """The probability that the arm is the best of its test."""
        return self._of_best(1, *map(self.peers.group, self.posterior))

    @property
    def loss(self) -> Expr:
        """The expected loss: how far the arm falls short of the best, on average."""
        return self._of_best(2, *map(self.peers.group, self.posterior))

    @property
    def contrast(self) -> Contrast:
        control = [*map(self.peers.control, self.posterior)]
        return Contrast(self.metric, self.posterior, control, self.lower_is_better)

    def best_under(self, prior: Terms) -> Expr:
        """`best` under another prior."""
        block = self.metric.update(prior, self._ranges)  # it holds both parameters
        return self._of_best(1, block, None)

    def is_leader(self, best: Expr) -> Expr:
        """Whether the arm alone has the highest value in the column of P(best)."""
        return provided([self._all_proper], leads(best, self.peers.group(best)), False)

    def too_few_against_control(self, beats: Expr) -> Expr:
        """Whether the arm or the control has too little data, or the prior made `beats`."""
        control = [*map(self.peers.control, self.statistics)]
        scant = self.metric.is_scant(self.statistics, control)
        if not self.metric.parameters:
            return scant
        pair = (self.metric.posterior(self._neutral, each) for each in (self.statistics, control))
        neutral = Contrast(self.metric, next(pair), next(pair), self.lower_is_better)
        # To Calc an add-in's result is an array, on which nested IFs fail. SUM makes it a number.
        return xl.IF(scant, True, prior_made_the_lead(beats, xl.SUM(neutral.beats)))

    def too_few_to_lead(self, best: Expr) -> Expr:
        """The same for a leader and its largest rival. A stray third arm cannot undo a lead."""
        rival = [
            xl.LARGE(cells, 1 + own.equals(xl.MAX(cells)))
            for own, cells in zip(self.statistics, self._ranges, strict=True)
        ]
        scant = self.metric.is_scant(self.statistics, rival)
        if not self.metric.parameters:
            return scant
        return xl.IF(scant, True, best - self.best_under(self._neutral) > LARGEST_DROP.cell)

    def with_runner_up(self, best: Expr) -> Contrast:
        """A leader against the arm with the next highest P(best)."""
        chances = self.peers.group(best)
        second = xl.MATCH(xl.LARGE(chances, 2), chances, 0)
        rival = [xl.INDEX(self.peers.group(column), second) for column in self.posterior]
        return Contrast(self.metric, self.posterior, rival, self.lower_is_better)

    @property
    def _ranges(self) -> Terms:
        return [*map(self.peers.group, self.statistics)]

    @property
    def _neutral(self) -> Terms:
        """A weak prior, centred on what all the arms of the test observed together."""
        centre = self.metric.observed(self.metric.pooled(self._ranges, xl.SUM))
        return self.metric.prior_at(centre, NEUTRAL_WEIGHT.cell)

    @property
    def _all_proper(self) -> Expr | None:
        return self.metric.is_proper([xl.MIN(self.peers.group(each)) for each in self.posterior])

    def _of_best(self, result: int, *posteriors: Term | None) -> Expr:
        ranking = self.metric.call("BEST", *posteriors, self.lower_is_better)
        return provided([self._all_proper], xl.INDEX(ranking, self.peers.place, result))
