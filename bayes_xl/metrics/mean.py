"""A mean, such as revenue per visitor. Under the reference prior its posterior is Student's t."""

from collections.abc import Callable, Sequence
from typing import ClassVar

import numpy as np

from bayes_xl.formulas.expressions import Expr, Term, expr, join, xl
from bayes_xl.formulas.phrases import count
from bayes_xl.functions.domains import NON_NEGATIVE, REAL, WHOLE
from bayes_xl.metrics.decision import FEWEST_NONZERO, FEWEST_TRIALS
from bayes_xl.metrics.metric import AnyTerm, Metric, Noise, Prior, Terms
from bayes_xl.metrics.statistics import MeanStatistics, Numbers

REFERENCE = Prior((), "A mean starts from the reference prior, which favours no value.")
FEWEST_SUBJECTS = 3  # with fewer, the t distribution has no mean
CLEARLY = 3  # standard errors
MOST_NEGATIVE = 0.05  # of the subjects may be in rows with a negative mean, as after refunds


class Mean(Metric):
    family, noun, unit, domain = "MEAN", "mean", "subjects", REAL
    method = (
        "Each row's true mean has a Student's t posterior, centred on its Observed mean, with "
        "Subjects - 1 degrees of freedom and the scale SD / sqrt(Subjects)."
    )
    assumption = (
        "Within a row, the values are independent, and numerous enough for their mean to be about "
        "Normal. A few huge values can make it far from that."
    )
    why_too_few = (
        "A mean needs enough values other than 0, and a lead that outliers cannot explain."
    )
    statistics: ClassVar = {
        "Subjects": WHOLE,
        "Observed": REAL,
        "SD": NON_NEGATIVE,
        "Non-zero": WHOLE,
    }

    def columns(self, statistics: MeanStatistics) -> tuple[Numbers, ...]:
        return statistics.count, statistics.mean, np.nan_to_num(statistics.sd), statistics.nonzero

    def size(self, statistics: Sequence[AnyTerm]) -> AnyTerm:
        return statistics[0]

    def total(self, statistics: Terms) -> Expr:
        return statistics[0] * statistics[1]

    def observed(self, statistics: Terms) -> Expr:
        return statistics[1]

    def pooled(self, statistics: Terms, add_up: Callable[[Expr], Expr]) -> Terms:
        """The spread within the rows, plus the spread between their means."""
        sizes, means, sds, nonzero = statistics
        size = add_up(sizes)
        mean = add_up(sizes * means) / (size + size.equals(0))  # IF is unsafe inside SUMPRODUCT
        squares = add_up((sizes - 1) * sds**2 + sizes * (means - mean) ** 2)
        return size, mean, xl.IF(size > 1, xl.SQRT(squares / (size - 1)), 0), add_up(nonzero)

    def are_valid(self, statistics: Terms) -> Expr:
        size, _, sd, nonzero = statistics
        return xl.AND(xl.COUNT(*statistics).equals(4), xl.MIN(sd, nonzero, size - nonzero) >= 0)

    def is_proper(self, posterior: Terms) -> Expr:
        _, sd, size, *_ = posterior
        return xl.AND(sd > 0, size >= FEWEST_SUBJECTS)

    def is_scant(self, statistics: Terms, rival: Terms) -> Expr:
        """The two arms' values that are not 0 count together, as 3 buyers against 300 is clear."""
        (size, _, sd, nonzero), (other_size, _, other_sd, other_nonzero) = statistics, rival
        return xl.OR(
            xl.MIN(size, other_size) < FEWEST_TRIALS.cell,
            xl.MIN(sd, other_sd) <= 0,
            nonzero + other_nonzero < xl.MIN(FEWEST_NONZERO.cell, (size + other_size) / 2),
        )

    def cross_check(self, posterior: Terms, rival: Terms, chance: Expr) -> Expr:
        """Both with their pooled sd, which is right if the arms are alike.

        A small arm of skewed values often misses the few large ones. Its mean and its sd are then
        both too low, and it looks surely worse. The pooled sd errs only the other way.
        """
        (mean, sd, size), (other_mean, other_sd, other_size) = posterior, rival
        squares = (size - 1) * sd**2 + (other_size - 1) * other_sd**2
        pooled = xl.SQRT(squares / (size + other_size - 2))
        return self.call("PROB_BEATS", mean, pooled, size, other_mean, pooled, other_size)

    def spread(self, posterior: Terms) -> Expr:
        return posterior[1]

    def has_lift(self, posterior: Terms) -> Expr:
        mean, sd, size = posterior
        return mean > CLEARLY * sd / xl.SQRT(size)

    def posterior(self, prior: Sequence[Term], statistics: Terms) -> Terms:
        size, mean, sd, _ = statistics
        return mean, sd, size

    def mean(self, posterior: Terms) -> Expr:
        return posterior[0]

    def relative_variance(self, posterior: Terms) -> Expr:
        """Unless the mean is clearly positive, the data's sd stands for it."""
        mean, sd, size = posterior
        of_t = (size - 1) / xl.MAX(1, size - 3) / size
        return xl.IF(self.has_lift(posterior), (sd / mean) ** 2, 1) * of_t

    def noise(self, overall: Expr, ranges: Terms) -> Noise:
        """The spread within the rows. Their statistics do not give its skewness, so for amounts
        that are never negative it is put at 3 sd / mean, which is about that of revenue.
        """
        sizes, means, sds, _ = ranges
        freedom = (sizes > 1) * (sizes - 1)
        sd = xl.SQRT(xl.SUMPRODUCT(freedom * sds**2) / xl.SUMPRODUCT(freedom))
        skewness = xl.IF((xl.MIN(means) >= 0) * (overall > 0), 3 * sd / overall, 0)
        return Noise(sd, skewness, is_guess=True)

    def evidence(self, statistics: Terms) -> Expr:
        return join(count(statistics[0]), " subjects")


class RankedMean(Mean):
    """A mean that stands alone. Its prior is the table's coefficient of variation, sd / mean.

    A small row of skewed amounts often misses the rare values, so its own sd is too low. Its
    posterior is thus a two-piece t, whose median is the observed mean, and whose halves each have
    their own sd. The rule for those is a heuristic, whose coverage docs/error-rates.md measures.
    """

    method = (
        f"{Mean.method} A small row often misses the rare values, so it borrows from the others. "
        "With V the Prior variation (at most sqrt(2 Subjects)), its SD counts as at least "
        "V × Observed × sqrt(10 / (10 + Subjects)). Above the mean, where amounts have their long "
        "tail, 2 V² × Observed / sqrt(Subjects) is added to that. This rule was set by simulation."
    )
    assumption = "Within a row, the values are independent, and about as skewed as in the others."
    prior_inputs: ClassVar = {"Variation": NON_NEGATIVE}

    def posterior(self, prior: Sequence[Term], statistics: Terms) -> Terms:
        return *super().posterior(prior, statistics), *map(expr, prior)

    def interval(self, posterior: Terms, level: Term, kind: str = "central") -> Terms:
        lower, upper = (self.call("INTERVAL", *half, level) for half in self._halves(posterior))
        return lower["lower"], upper["upper"]

    def passes(self, posterior: Terms, threshold: Expr, *, below: bool) -> Expr:
        lower, upper = (MEAN.passes(h, threshold, below=below) for h in self._halves(posterior))
        return xl.IF(threshold < self.mean(posterior), lower, upper)

    def _halves(self, posterior: Terms) -> tuple[Terms, Terms]:
        """The t posteriors below and above the mean, where amounts have their long tail."""
        mean, sd, size, variation = posterior
        variation = xl.MIN(variation, xl.SQRT(2 * size))  # or a mean near 0 could make it boundless
        usual_sd = variation * xl.ABS(mean)
        lower = xl.MAX(sd, usual_sd * xl.SQRT(10 / (10 + size)))
        upper = lower + 2 * variation * usual_sd / xl.SQRT(size)
        return (mean, lower, size), (mean, upper, size)


def fit_variation(rows: MeanStatistics) -> Prior:
    """The coefficient of variation within the rows. It is 0 unless their values are amounts."""
    scale = np.maximum(rows.count - 1, 0) @ rows.mean**2
    if not scale or rows.count[rows.mean < 0].sum() > MOST_NEGATIVE * rows.count.sum():
        return Prior((0,), REFERENCE.origin)
    variation = float(f"{np.sqrt(rows.squared_deviations.sum() / scale):.3g}")
    origin = (
        f"Within the rows of the table, the sd is about {variation:g} times the mean. This prior "
        "variation widens the intervals of small rows, which often miss the rare large values."
    )
    return Prior((variation,), origin, is_fitted=True)


MEAN, RANKED_MEAN = Mean(), RankedMean()
