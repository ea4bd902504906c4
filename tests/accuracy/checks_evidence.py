"""Marginal likelihoods and Bayes factors, from log Gamma values with 400 digits."""

import math
import sys

from flint import arb, ctx

from bayes_xl.functions import call
from tests import oracle
from tests.accuracy.sweep import check, draw_belief, draw_mixture, log_uniform, relative_error

BITS = 1400  # the log Gamma of a count near 1e308 has over 300 digits before the point


def draw_prior(rng):
    return draw_mixture(rng) if rng.random() < 0.25 else [[*draw_belief(rng), 1.0]]


def draw_data(rng, prior):
    """Counts of any size, whole or not, that often agree with the prior."""
    alpha, beta, _ = prior[0]
    trials = log_uniform(rng, 0.5, float(rng.choice([1e3, 1e13, 1e308], p=[0.3, 0.5, 0.2])))
    expected = rng.beta(alpha, beta)
    successes = trials * float(rng.choice([expected, rng.random(), 0, 1], p=[0.5, 0.2, 0.2, 0.1]))
    if rng.random() < 0.7:
        return float(math.ceil(successes)), float(math.ceil(trials))
    return successes, trials


def exact_log_evidence(prior, successes, trials, ordered):
    logs = [oracle.log_marginal(successes, trials, a, b, not ordered) for a, b, _ in prior]
    top = max(logs)
    return top + sum(row[2] * (log - top).exp() for row, log in zip(prior, logs, strict=True)).log()


@check("BETA_LOG_EVIDENCE", limit=1e-9, quick=150)
def log_evidence(rng):
    prior, ordered = draw_prior(rng), bool(rng.random() < 0.3)
    successes, trials = draw_data(rng, prior)
    arguments = prior, None, successes, trials, ordered
    with ctx.workprec(BITS):
        exact = exact_log_evidence(prior, successes, trials, ordered)
    got = call("BETA_LOG_EVIDENCE", *arguments)
    if 0 < min(successes, trials - successes) < 1 and exact > -1:
        return arguments, relative_error(math.exp(got), exact.exp())  # only that is promised
    return arguments, relative_error(got, exact)


@check("BETA_BAYES_FACTOR", limit=1e-9, quick=150)
def bayes_factor(rng):
    prior = draw_prior(rng)
    successes, trials = draw_data(rng, prior)
    seen = (successes + 1) / (trials + 2)
    near = seen + rng.normal() * rng.choice([1, 10]) * math.sqrt(seen * (1 - seen) / trials)
    null = float(near if 0 < near < 1 else rng.random())
    arguments = prior, None, successes, trials, null
    with ctx.workprec(BITS):
        under_null = successes * arb(null).log() + (arb(trials) - successes) * (-arb(null)).log1p()
        log_factor = exact_log_evidence(prior, successes, trials, True) - under_null
        far_from_prior = exact_log_evidence(prior, successes, trials, False) < -4e5
    got = call("BETA_BAYES_FACTOR", *arguments)
    if log_factor > math.log(sys.float_info.max):
        return arguments, 0 if got == "#NUM!" else math.inf
    if got == "#NUM!" and far_from_prior:
        return arguments, None
    return arguments, relative_error(got, log_factor.max(-800).exp())
