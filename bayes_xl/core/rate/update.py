"""From a prior and a count to the posterior."""

import numpy as np

from bayes_xl.core.arrays import Floats
from bayes_xl.core.belief import Belief
from bayes_xl.core.rate.evidence import log_beta_binomial


def update(prior: Belief, successes: Floats, trials: Floats) -> Belief:
    """Each component gains the successes and failures, and weight in proportion to its evidence."""
    alpha, beta = prior.alpha + successes, prior.beta + (trials - successes)
    if prior.is_single:
        return Belief(alpha, beta, prior.weight)
    log_weight = np.log(prior.weight) + prior.each(log_beta_binomial, successes, trials)
    weight = np.exp(log_weight - log_weight.max(axis=0))
    return Belief(alpha, beta, weight / weight.sum(axis=0))
