"""The conjugate update of a Beta mixture, and the marginal likelihood (evidence) of the data."""

import numpy as np

from bayes_xl.core.arrays import Bools, Floats, in_blocks
from bayes_xl.core.families.beta.kernel import Point, drop, log_beta, log_beta_ratio, log_peak
from bayes_xl.core.families.mixture import Mixture
from bayes_xl.core.limits import PROBABILITY_ERROR
from bayes_xl.core.numerics.gauss import gauss_rule
from bayes_xl.core.numerics.products import surplus
from bayes_xl.core.numerics.stirling import digamma_step

_ROUNDING = 2e-15  # the relative error of a large log probability
_LOG_FLOAT_RANGE = 746  # e to more than this overflows, and to less than minus this underflows
_NEARLY_CERTAIN = -0.01  # a log probability above this would lose its digits in a difference


def update(prior: Mixture, successes: Floats, trials: Floats) -> Mixture:
    """The posterior: each component gains the counts, and is reweighted by its evidence.

    The weights are NaN where rounding would decide the ratio of the two largest.
    """
    alpha, beta = prior.alpha + successes, prior.beta + (trials - successes)
    if prior.is_single:
        return Mixture(alpha, beta, prior.weight)
    log_weight = np.log(prior.weight) + prior.each(log_beta_binomial, successes, trials)
    largest = log_weight.max(axis=0)
    inexact = _ratio_is_inexact(log_weight, largest).sum(axis=0) > 1  # 1 is the largest itself
    weight = np.where(inexact, np.nan, np.exp(log_weight - largest))
    return Mixture(alpha, beta, weight / weight.sum(axis=0))


def rule_of_succession(
    successes: Floats, trials: Floats, prior_successes: Floats, prior_trials: Floats
) -> Floats:
    """Laplace's rule: the posterior mean, with the prior given as counts."""
    scale = np.where(trials + prior_trials < np.inf, 1, 0.5)  # so that the sums cannot overflow
    return (scale * successes + scale * prior_successes) / (scale * trials + scale * prior_trials)


def log_evidence(prior: Mixture, successes: Floats, trials: Floats, ordered: bool) -> Floats:
    """The log probability of the count, or, if `ordered`, of one sequence with that count."""
    each = prior.each(log_beta_binomial, successes, trials)
    of_count: Floats = np.logaddexp.reduce(np.log(prior.weight) + each, axis=0)
    near_zero = np.log1p((prior.weight * np.expm1(each)).sum(axis=0))
    of_count = np.where(of_count > _NEARLY_CERTAIN, near_zero, of_count)
    return of_count - _log_choose(successes, trials) if ordered else of_count


def bayes_factor(prior: Mixture, successes: Floats, trials: Floats, null_rate: Floats) -> Floats:
    """P(data | prior) / P(data | null rate). See Kass and Raftery (1995), JASA 90, 773-795."""
    under_prior = prior.log_average(log_beta_binomial, successes, trials)
    under_null = _log_binomial(successes, trials, null_rate)
    inexact = _ratio_is_inexact(under_prior, under_null)
    return np.where(inexact, np.nan, np.exp(under_prior - under_null))


def _ratio_is_inexact(first: Floats, second: Floats) -> Bools:
    """Whether two log probabilities are so large that their ratio, though a float, is inexact."""
    error = _ROUNDING * np.minimum(np.abs(first), np.abs(second))
    return (error > PROBABILITY_ERROR) & (np.abs(first - second) < _LOG_FLOAT_RANGE + error)


def log_beta_binomial(a: Floats, b: Floats, successes: Floats, trials: Floats) -> Floats:
    """log(C(n, k) B(a + k, b + n - k) / B(a, b)): the log probability of k successes in n."""
    return in_blocks(4096, _log_beta_binomial, a, b, successes, trials)


def _log_beta_binomial(a: Floats, b: Floats, k: Floats, n: Floats) -> Floats:
    """As a ratio of Beta functions: C(n, k) = 1 / ((n + 1) B(k + 1, j + 1)), with j = n - k."""
    j, total = n - k, a + b + n
    # B(a + k, b + j) over B(a + k + 1, b + j + 1), and the 1 / (n + 1)
    rest = np.log(total) - np.log(a + k) + np.log((total + 1) / (n + 1)) - np.log(b + j)
    log_probability: Floats = np.minimum(log_beta_ratio(a, b, k + 1, j + 1) + rest, 0)
    rows = np.flatnonzero((log_probability > _NEARLY_CERTAIN) & (np.minimum(k, j) == 0))
    if len(rows):
        unseen, seen = np.where(k == 0, a, b)[rows], np.where(k == 0, b, a)[rows]
        log_probability[rows] = _log_no_successes(unseen, seen, n[rows])
    return log_probability


def _log_no_successes(a: Floats, b: Floats, n: Floats) -> Floats:
    """log(B(a, b + n) / B(a, b)), to full relative accuracy near 0.

    It is symmetric in a and n. The smaller is then far below b, so a few nodes integrate the slope.
    """
    rule, smaller = gauss_rule(8), np.minimum(a, n)
    slopes = digamma_step(b[:, None] + np.outer(smaller, rule.nodes), np.maximum(a, n)[:, None])
    mean_slope: Floats = np.vecdot(slopes, rule.weights)
    return -smaller * mean_slope


def _log_choose(k: Floats, n: Floats) -> Floats:
    log_ways = np.maximum(-np.log1p(n) - log_beta(k + 1, n - k + 1), 0)
    return np.where((k == 0) | (k == n), 0, log_ways)


def _log_binomial(k: Floats, n: Floats, rate: Floats) -> Floats:
    """The log probability of k in n: the density of Beta(k + 1, n - k + 1) there, over n + 1."""
    a, b, point = k + 1, n - k + 1, Point.at(rate)
    gradient = surplus(k, n, rate) + (1 - 2 * rate)  # a huge count would round the added 1s away
    log_kernel = log_peak(a, b) - drop(a, b, point, gradient)
    return np.where(n > 0, log_kernel - point.log_x - point.log_y - np.log1p(n), 0)
