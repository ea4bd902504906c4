"""A rate of events per unit of exposure, such as per patient-year: Poisson counts and a Gamma."""

from collections.abc import Sequence
from typing import ClassVar

from bayes_xl.formulas.expressions import Expr, Term, join, xl
from bayes_xl.formulas.phrases import count, number
from bayes_xl.functions.domains import NON_NEGATIVE, SHAPE, WHOLE
from bayes_xl.metrics.decision import FEWEST_TRIALS
from bayes_xl.metrics.metric import Metric, Noise, Prior, Terms

JEFFREYS = Prior((0.5, 0), "Events start from the Jeffreys prior, Gamma(0.5, 0).")


class Events(Metric):
    family, noun, domain = "GAMMA", "rate", NON_NEGATIVE
    unit, worth_unit, counts_subjects = "units of exposure", "events", False
    method = (
        "Each row's rate of events starts from the Gamma prior on the Summary. Adding the row's "
        "events and exposure gives its posterior, Gamma(Shape, Rate). Mean is the estimate of the "
        "events per unit of exposure, and Observed is their plain ratio."
    )
    assumption = "Within a row, events come independently and at a steady rate (a Poisson process)."
    why_too_few = "With so few events, a lead may come from the prior."
    statistics: ClassVar = {"Events": WHOLE, "Exposure": NON_NEGATIVE}
    parameters: ClassVar = {"Shape": SHAPE, "Rate": NON_NEGATIVE}
    usual_priors: ClassVar = {"Jeffreys": JEFFREYS.parameters, "Flat": (1.0, 0.0)}

    def are_valid(self, statistics: Terms) -> Expr:
        return xl.AND(xl.COUNT(*statistics).equals(2), xl.MIN(*statistics) >= 0)

    def is_proper(self, posterior: Terms) -> Expr:
        return posterior[1] > 0

    def is_scant(self, statistics: Terms, rival: Terms) -> Expr:
        """Exposure has no natural unit, so it is the events of the two that are counted."""
        (events, exposure), (other_events, other_exposure) = statistics, rival
        few = events + other_events < FEWEST_TRIALS.cell
        return xl.OR(few, xl.MIN(exposure, other_exposure) <= 0)

    def cross_check(self, posterior: Terms, rival: Terms, chance: Expr) -> Expr:
        """Half an event more each: under Jeffreys' prior, a small arm with none loses too soon."""
        return self.call("PROB_BEATS", posterior[0] + 0.5, posterior[1], rival[0] + 0.5, rival[1])

    def prior_at(self, centre: Expr, worth: Expr) -> Terms:
        return worth, xl.IF(centre > 0, worth / centre, 0)

    def worth(self, prior: Sequence[Term]) -> Term:
        return prior[0]

    def mean(self, posterior: Terms) -> Expr:
        shape, rate = posterior
        return shape / rate

    def relative_variance(self, posterior: Terms) -> Expr:
        return 1 / posterior[0]

    def noise(self, overall: Expr, ranges: Terms) -> Noise:
        return Noise(xl.SQRT(overall), 1 / xl.SQRT(overall))

    def each_below(self, prior: Terms, ranges: Terms, threshold: Expr) -> Expr:
        (shape, rate), (events, exposure) = prior, ranges
        return xl.GAMMA_DIST(threshold * (rate + exposure), shape + events, 1, True)

    def evidence(self, statistics: Terms) -> Expr:
        events, exposure = statistics
        return join(count(events), " in ", number(exposure))


EVENTS = Events()
