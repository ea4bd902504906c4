"""Bayes' rule for a finite set of hypotheses. Logs keep tiny probabilities from underflowing."""

import numpy as np
from scipy.special import expit, logit, xlog1py, xlogy

from bayes_xl.core.arrays import Floats


def total_probability(prior: Floats, p_if_true: Floats, p_if_false: Floats) -> Floats:
    """P(E) = P(H) P(E | H) + P(not H) P(E | not H)."""
    return np.minimum(prior * p_if_true + (1 - prior) * p_if_false, 1)


def posterior(prior: Floats, p_if_true: Floats, p_if_false: Floats) -> Floats:
    """P(H | E) = P(H) P(E | H) / P(E), or NaN for impossible evidence."""
    larger = np.maximum(p_if_true, p_if_false)  # only the ratio matters, and it cannot underflow
    for_it = prior * (p_if_true / larger)
    return for_it / (for_it + (1 - prior) * (p_if_false / larger))


def posterior_after_tests(
    prior: Floats, sensitivity: Floats, specificity: Floats, positives: Floats, negatives: Floats
) -> Floats:
    """P(condition | results), or NaN for impossible results.

    Each positive multiplies the odds by sensitivity / (1 - specificity), and each negative by
    (1 - sensitivity) / specificity.
    """
    for_it = xlogy(positives, sensitivity) - xlog1py(positives, -specificity)
    against = xlogy(negatives, specificity) - xlog1py(negatives, -sensitivity)
    log_odds = logit(prior) + for_it - against
    # Each term is rounded to 1e-16 of its size, so huge terms that cancel leave no exact digits.
    size = -xlogy(positives, sensitivity * (1 - specificity))
    size -= xlogy(negatives, specificity * (1 - sensitivity))
    inexact = (size > 2e6) & (np.abs(log_odds) < 750 + 1e-15 * size)
    return np.where(inexact, np.nan, expit(log_odds))


def partition_posterior(priors: Floats, likelihoods: Floats) -> Floats:
    """The posterior of each hypothesis, or NaN for impossible evidence.

    `likelihoods` has a row for each hypothesis and a column for each independent observation.
    """
    relative = np.ascontiguousarray(likelihoods / likelihoods.max(axis=0))
    log_joint = np.log(priors) + np.log(relative).sum(axis=1)
    joint: Floats = np.exp(log_joint - log_joint.max())
    return joint / float(joint.sum())
