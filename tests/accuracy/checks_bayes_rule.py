"""Bayes' rule and the Gamma and Normal pairs, against exact fractions and python-flint."""

from fractions import Fraction
from itertools import product
from math import prod

from flint import arb

from bayes_xl.functions import call
from tests import oracle
from tests.accuracy.sweep import check, draw_shape, draw_tail, log_uniform, relative_error


def draw_probability(rng):
    tail = draw_tail(rng)
    return tail if rng.random() < 0.6 or tail < 1e-15 else 1 - tail


def joint_probabilities(rng):
    arguments = [draw_probability(rng) for _ in range(3)]
    prior, if_true, if_false = map(Fraction, arguments)
    return arguments, prior * if_true, (1 - prior) * if_false


@check("BAYES_POSTERIOR", limit=1e-9)
def posterior(rng):
    arguments, true, false = joint_probabilities(rng)
    return arguments, relative_error(call("BAYES_POSTERIOR", *arguments), true / (true + false))


@check("BAYES_EVIDENCE", limit=1e-9)
def total_probability(rng):
    arguments, true, false = joint_probabilities(rng)
    return arguments, relative_error(call("BAYES_EVIDENCE", *arguments), true + false)


@check("BAYES_TEST", limit=1e-9)
def repeated_tests(rng):
    accuracies = [1 - log_uniform(rng, 1e-6, 0.49) for _ in range(2)]
    positives, negatives = (int(log_uniform(rng, 0.5, 2000)) for _ in range(2))
    arguments = (draw_probability(rng), *accuracies, positives, negatives)
    prior, sensitivity, specificity = map(arb, arguments[:3])
    ill = prior * sensitivity**positives * (1 - sensitivity) ** negatives
    well = (1 - prior) * (1 - specificity) ** positives * specificity**negatives
    return arguments, relative_error(call("BAYES_TEST", *arguments), ill / (ill + well))


@check("BAYES_PARTITION", limit=1e-9)
def several_hypotheses(rng):
    hypotheses, observations = rng.integers(2, 8), rng.integers(1, 30)
    priors = [[log_uniform(rng, 1e-6, 1e6)] for _ in range(hypotheses)]
    likelihoods = [[draw_probability(rng) for _ in range(observations)] for _ in priors]
    joint = [prod(map(arb, p + row)) for p, row in zip(priors, likelihoods, strict=True)]
    got = call("BAYES_PARTITION", priors, likelihoods)
    errors = [relative_error(g, j / sum(joint)) for [g], j in zip(got, joint, strict=True)]
    return (priors, likelihoods), max(errors)


@check("BAYES_DUTCH_BOOK", limit=1e-9, measure="absolute", quick=20)
def sure_loss(rng):
    """The stakes force the loss, and no stakes in halves force more."""
    tickets, outcomes = rng.integers(1, 5, 2)
    prices, payoffs = rng.random((tickets, 1)), rng.integers(0, 2, (tickets, outcomes))
    loss, *stakes = (value for [value] in call("BAYES_DUTCH_BOOK", prices, payoffs))
    trials = product([-1, -0.5, 0, 0.5, 1], repeat=tickets)
    best_tried = max((tried @ (prices - payoffs)).min() for tried in trials)
    forced = (stakes @ (prices - payoffs)).min()
    return (prices.tolist(), payoffs.tolist()), max(abs(forced - loss), best_tried - loss)


@check("GAMMA_UPDATE", limit=1e-9)
def gamma_posterior(rng):
    shape, rate, events, exposure = arguments = [log_uniform(rng, 1e-3, 1e11) for _ in range(4)]
    exact = arb(shape) + events, arb(rate) + exposure
    return arguments, max(map(relative_error, call("GAMMA_UPDATE", *arguments)[0], exact))


@check("GAMMA_INTERVAL", limit=1e-9)
def gamma_ends(rng):
    """b times the odds of a Beta(shape, b) tends to the Gamma as b grows."""
    level = 1 - max(draw_tail(rng), 2e-16) if rng.random() < 0.8 else rng.random()
    shape, rate, _ = arguments = draw_shape(rng), log_uniform(rng, 1e-6, 1e6), level
    tail, huge = (1 - arb(level)) / 2, 2.0**110
    exact = [oracle.beta_ppf(p, shape, huge) * huge / rate for p in (tail, 1 - tail)]
    return arguments, max(map(relative_error, call("GAMMA_INTERVAL", *arguments)[0], exact))


@check("NORMAL_UPDATE", limit=1e-9)
def normal_posterior(rng):
    arguments = [log_uniform(rng, 1e-100, 1e100) for _ in range(5)]
    prior_mean, prior_sd, sample_mean, data_sd, size = map(arb, arguments)
    precision = 1 / prior_sd**2 + size / data_sd**2
    mean = (prior_mean / prior_sd**2 + sample_mean * size / data_sd**2) / precision
    got = call("NORMAL_UPDATE", *arguments)[0]
    return arguments, max(map(relative_error, got, (mean, precision.rsqrt())))
