"""The effective sample size (ESS) of a prior: how many trials it is worth."""

import numpy as np
from scipy.special import logsumexp, softmax

from bayes_xl.core.arrays import Floats, distinct_rows
from bayes_xl.core.families.beta.kernel import Point, log_kernel, slope
from bayes_xl.core.families.mixture import Mixture
from bayes_xl.core.limits import FIT_ERROR
from bayes_xl.core.numerics.gauss import gauss_rule
from bayes_xl.core.rate.distribution import standard_deviation
from bayes_xl.core.rate.highest_density import GriddedDensity

_NODES = 24
_FAR = 2.0 ** np.arange(4, 26)  # logits: the integrand falls only as fast as x^(alpha - 1)


def by_moments(prior: Mixture) -> Floats:
    """Alpha + beta of the one Beta with the same mean and variance: E[x (1 - x)] / Var(x)."""
    product = prior.average(lambda a, b: a / (a + b) * b / (a + b + 1))
    return product / standard_deviation(prior) ** 2


def by_information(prior: Mixture) -> Floats:
    """The expected local-information ratio (ELIR) of the logit, or NaN unless it is above 0.

    It is the prior mean of -(log density)'' over one trial's information, x (1 - x)
    (Neuenschwander et al. 2020, Biometrics 76, 578-587). That is the components' mean alpha + beta,
    less the mean of the variance between their log densities' slopes, over x (1 - x).
    """
    size = prior.average(lambda a, b: a + b)
    if not prior.is_single:
        rows, places = distinct_rows(*prior)
        size -= np.array([_information_lost(GriddedDensity(prior, row)) for row in rows])[places]
    return np.where(size > 0, size, np.nan)


def _information_lost(mixture: GriddedDensity) -> float:
    """The ELIR's second term, in trials. It diverges if two unequal alphas are at most 1."""
    edges, rule = np.union1d(mixture.grid, [-_FAR, _FAR]), gauss_rule(_NODES)
    point = Point.from_logit((edges[:-1, None] + np.outer(np.diff(edges), rule.nodes)).ravel())
    a, b = mixture.alpha, mixture.beta
    log_terms = np.log(mixture.weight) + log_kernel(a, b, point)
    leader, log_density = log_terms.argmax(axis=0), logsumexp(log_terms, axis=0)
    # Slopes are taken from the leading component's, and in logs, to keep their digits in the tails.
    slopes = slope(a, b, point)
    apart = slopes - np.take_along_axis(slopes, leader[None], axis=0)
    log_squares = log_terms + 2 * np.log(np.abs(apart)) - point.log_x - point.log_y
    squares = np.exp(log_squares).sum(axis=0)
    mean = np.sum(softmax(log_terms, axis=0) * apart, axis=0)
    of_mean = np.exp(log_density + 2 * np.log(np.abs(mean)) - point.log_x - point.log_y)
    panels = (squares - of_mean).reshape(-1, _NODES) @ rule.weights * np.diff(edges)
    converges = panels[[0, -1]].max() < FIT_ERROR / 4 * np.sum(mixture.weight * (a + b))
    return float(panels.sum()) if converges else np.inf


METHODS = {"elir": by_information, "moment": by_moments}
