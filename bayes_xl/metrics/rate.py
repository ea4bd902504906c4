"""A rate: successes out of trials, with a Beta prior and posterior."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from bayes_xl.cells.number_formats import FINE_PERCENT, TYPED_PERCENT
from bayes_xl.core.priors.fit import NoFit
from bayes_xl.core.priors.pool import pool
from bayes_xl.errors import BayesError
from bayes_xl.formulas.expressions import Expr, Term, fn, join, xl
from bayes_xl.formulas.phrases import typed_percent
from bayes_xl.functions.domains import PROBABILITY, SHAPE, WHOLE
from bayes_xl.metrics.decision import FEWEST_TRIALS
from bayes_xl.metrics.metric import MOST_DECIMALS, Metric, Noise, Prior, Terms
from bayes_xl.metrics.statistics import Numbers, RateStatistics

TINY_RATE = 1e-4  # below it, FINE_PERCENT would show fewer than three digits


class Rate(Metric):
    family, noun, unit, domain = "BETA", "rate", "trials", PROBABILITY
    worth_unit, typed_format = "trials", TYPED_PERCENT
    method = (
        "Each row's rate starts from the Beta prior on the Summary. Adding the row's successes and "
        "failures gives its posterior, Beta(Alpha, Beta). Mean is the estimate of the rate, and "
        "Observed is the plain share of successes."
    )
    assumption = "Within a row, the trials are independent and have the same chance of success."
    why_too_few = "A lead may still come from the prior, or hang on a single trial."
    statistics: ClassVar = {"Successes": WHOLE, "Trials": WHOLE}
    parameters: ClassVar = {"Alpha": SHAPE, "Beta": SHAPE}
    usual_priors: ClassVar = {"Uniform": (1.0, 1.0), "Jeffreys": (0.5, 0.5)}

    def are_valid(self, statistics: Terms) -> Expr:
        successes, trials = statistics
        return xl.AND(xl.COUNT(successes, trials).equals(2), successes >= 0, successes <= trials)

    def is_scant(self, statistics: Terms, rival: Terms) -> Expr:
        return xl.MIN(self.size(statistics), self.size(rival)) < FEWEST_TRIALS.cell

    def cross_check(self, posterior: Terms, rival: Terms, chance: Expr) -> Expr:
        """A continuity correction: the z-score less 1 / sqrt(all trials).

        That is half a success where counts move in the coarsest steps: in equal arms at 50%.
        """
        z = xl.NORM_S_INV(xl.MAX(1e-15, xl.MIN(chance, 1 - chance)))
        return xl.NORM_DIST(z + 1 / xl.SQRT(xl.SUM(*posterior, *rival)), 0, 1, True)

    def prior_at(self, centre: Expr, worth: Expr) -> Terms:
        return xl.MAX(SHAPE.low, worth * centre), xl.MAX(SHAPE.low, worth * (1 - centre))

    def worth(self, prior: Sequence[Term]) -> Term:
        alpha, beta = prior
        return alpha + beta  # type: ignore[operator]

    def mean(self, posterior: Terms) -> Expr:
        alpha, beta = posterior
        return alpha / (alpha + beta)

    def relative_variance(self, posterior: Terms) -> Expr:
        alpha, beta = posterior
        return beta / (alpha * (alpha + beta + 1))

    def noise(self, overall: Expr, ranges: Terms) -> Noise:
        sd = xl.SQRT(overall * (1 - overall))
        return Noise(sd, (1 - 2 * overall) / sd, most=1)

    def interval(self, posterior: Terms, level: Term, kind: str = "central") -> Terms:
        return fn.BETA_INTERVAL(*posterior, level, kind).results

    def passes(self, posterior: Terms, threshold: Expr, *, below: bool) -> Expr:
        return (fn.BETA_PROB_LT if below else fn.BETA_PROB_GT)(*posterior, threshold)

    def each_below(self, prior: Terms, ranges: Terms, threshold: Expr) -> Expr:
        (alpha, beta), (successes, trials) = prior, ranges
        return xl.BETA_DIST(threshold, alpha + successes, beta + (trials - successes), True)

    def magnitude(self, value: Expr) -> Expr:
        return xl.MIN(value, 1 - value)

    def number_format(self, observed: Numbers) -> str:
        """A percentage with three digits of the typical rate, or of its distance from 100%."""
        distances = np.minimum(observed, 1 - observed)
        distances = distances[distances > 0]
        typical = np.median(distances) if distances.size else 1
        if typical >= TINY_RATE:
            return FINE_PERCENT
        return f"0.{'0' * -math.floor(math.log10(typical))}%"

    def phrase(self, value: Expr, *spread: Expr) -> Expr:
        """A percentage with two digits of its distance from 0% and 100%, and of any `spread`."""
        decimals = xl.IFERROR(-1 - xl.INT(xl.LOG10(xl.MIN(value, 1 - value, *spread))), 1)
        return xl.FIXED(100 * value, xl.MEDIAN(1, decimals, MOST_DECIMALS)) & "%"

    def typed(self, value: Expr) -> Expr:
        return typed_percent(value)

    def evidence(self, statistics: Terms) -> Expr:
        successes, trials = statistics
        return join(xl.FIXED(successes, 0), " of ", xl.FIXED(trials, 0))


def fit_prior(counts: RateStatistics) -> Prior:
    """What the rows together say of a new row's rate, as BETA_POOL gives it."""
    with np.errstate(all="ignore"):
        fitted = pool(counts.total.astype(float), counts.size.astype(float))
    if isinstance(fitted, NoFit):
        raise BayesError(f"--prior fit found no prior: {fitted.value}. Choose another --prior.")
    alpha, beta = fitted
    origin = (
        f"The prior, Beta({alpha:.4g}, {beta:.4g}), was fitted to all the rows of the table "
        "(a hierarchical model, or empirical Bayes). It is not fitted again when a count changes."
    )
    return Prior(fitted, origin, is_fitted=True)


RATE = Rate()
