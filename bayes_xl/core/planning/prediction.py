"""The posterior predictive distribution of the successes K in m future trials: the Beta-binomial.

A trial succeeds if a uniform number falls below the rate. So K >= k exactly when the k-th smallest
of m uniform numbers does, and that order statistic is Beta(k, m + 1 - k). A tail of K is thus a
comparison of two Betas, at a cost that does not grow with m.
"""

import numpy as np

from bayes_xl.core.arrays import Floats, Indices, take
from bayes_xl.core.families.beta.exceedance import prob_exceeds
from bayes_xl.core.families.mixture import Mixture
from bayes_xl.core.limits import SMALLEST_SHAPE
from bayes_xl.core.numerics.counts import reaching, smallest_count
from bayes_xl.core.rate.update import log_beta_binomial


def prob_exactly(mixture: Mixture, count: Floats, trials: Floats) -> Floats:
    """P(K = count)."""
    return np.minimum(np.exp(mixture.log_average(log_beta_binomial, count, trials)), 1)


def prob_at_least(mixture: Mixture, count: Floats, trials: Floats) -> Floats:
    """P(K >= count), for any whole count."""
    in_doubt = (count > 0) & (count <= trials)
    if np.count_nonzero(in_doubt) == len(count):
        return np.minimum(mixture.average(prob_exceeds, count, trials + 1 - count), 1)
    probability = np.where(count <= 0, 1, np.where(count > trials, 0, np.nan))
    if len(rows := np.flatnonzero(in_doubt)):
        probability[rows] = prob_at_least(take(mixture, rows), count[rows], trials[rows])
    return probability


def prob_at_most(mixture: Mixture, count: Floats, trials: Floats) -> Floats:
    """P(K <= count), for any whole count: at least the other trials fail."""
    return prob_at_least(mixture.mirrored(), trials - count, trials)


def count_quantile(mixture: Mixture, trials: Floats, probability: Floats) -> Floats:
    """The smallest count at which P(K <= count) reaches the probability."""

    def cumulative(count: Floats, rows: Indices) -> Floats:
        return prob_at_most(take(mixture, rows), count, trials[rows])

    guess = rough_quantile(mixture, trials, probability)
    return smallest_count(
        cumulative, reaching(probability), low=np.zeros_like(trials), high=trials, guess=guess
    )


def count_interval(mixture: Mixture, trials: Floats, level: Floats, kind: str) -> Floats:
    """The lower and upper counts of a "central" interval, or of an "upper" or "lower" bound."""
    if kind == "upper":
        return np.array([np.zeros_like(trials), count_quantile(mixture, trials, level)])
    if kind == "lower":
        return np.array([count_quantile(mixture, trials, 1 - level), trials])
    twice = np.tile(np.arange(len(trials)), 2)
    targets = np.append(1 - level, 1 + level) / 2
    return count_quantile(take(mixture, twice), trials[twice], targets).reshape(2, -1)


def rough_quantile(mixture: Mixture, trials: Floats, probability: Floats) -> Floats:
    """`count_quantile` to within a few counts, from a Beta about as wide as K / m.

    Scaling both shapes by (m + 1) / (m + 1 + a + b) adds the binomial variance to the Beta's own.
    """
    scale = (trials + 1) / (trials + 1 + mixture.alpha + mixture.beta)
    alpha, beta = (np.maximum(shape * scale, SMALLEST_SHAPE) for shape in mixture[:2])
    return (trials + 1) * Mixture(alpha, beta, mixture.weight).quantile(probability) - 1
