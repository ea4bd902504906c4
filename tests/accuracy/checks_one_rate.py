"""One Beta and mixtures, against the oracle."""

import math
from fractions import Fraction
from itertools import chain

import numpy as np
from flint import arb

from bayes_xl.functions import call
from tests import oracle
from tests.accuracy.sweep import (
    check,
    draw_belief,
    draw_counts,
    draw_mixture,
    draw_tail,
    log_uniform,
    relative_error,
)


def draw_probability(rng):
    """Often near 0, or as near 1 as a float can be."""
    tail = draw_tail(rng)
    return tail if rng.random() < 0.5 else 1 - max(tail, 2**-53)


def draw_level(rng):
    return draw_probability(rng) if rng.random() < 0.6 else float(rng.choice([0.5, 0.9, 0.95]))


def draw_rate(rng, alpha, beta):
    """A rate in the body or either tail of a Beta, or now and then anywhere."""
    if rng.random() < 0.15:
        return draw_probability(rng)
    inverse = oracle.beta_ppf if rng.random() < 0.5 else oracle.beta_isf
    return min(max(float(inverse(draw_tail(rng), alpha, beta)), 5e-324), 1 - 2**-53)


def draw_close_mixture(rng):
    """Components that overlap, as in a real prior, or else any."""
    if rng.random() < 0.4:
        return draw_mixture(rng)
    centre, size = rng.uniform(-5, 2), log_uniform(rng, 3, 1e6)
    rows = draw_mixture(rng)
    for row in rows:
        mean = 1 / (1 + math.exp(-centre - rng.normal() * min(8 / size**0.5, 1)))
        total = size * log_uniform(rng, 0.1, 10)
        row[:2] = max(mean * total, 0.001), max((1 - mean) * total, 0.001)
    return rows


def mixed(tail, x, mixture):
    return sum(weight * tail(x, alpha, beta) for alpha, beta, weight in mixture)


def kernel(alpha, beta, x, y):
    """x^alpha y^beta / B(alpha, beta)."""
    a, b = arb(alpha), arb(beta)
    return (a * x.log() + b * y.log() + (a + b).lgamma() - a.lgamma() - b.lgamma()).exp()


def density(x, alpha, beta):
    x = arb(x)
    return kernel(alpha, beta, x, 1 - x) / (x * (1 - x))


def neighbours(x):
    """Rates a few roundings to either side: no float is closer than that to the true one."""
    return max(x - 4 * math.ulp(x), 0), min(x + 4 * math.ulp(x), 1)


def miss(target, reachable):
    """How far a target is outside the range of what can be reached, relative to it."""
    return max(float(min(reachable) / target - 1), float(1 - max(reachable) / target), 0)


def quantile_miss(x, probability, mixture):
    """The error in the smaller tail that the rate x leaves."""
    if probability <= 0.5:
        return miss(probability, [mixed(oracle.beta_cdf, v, mixture) for v in neighbours(x)])
    return miss(1 - probability, [mixed(oracle.beta_sf, v, mixture) for v in neighbours(x)])


@check("LAPLACE_RULE", limit=1e-9)
def rule_of_succession(rng):
    trials, prior_trials = (log_uniform(rng, 1e-3, 1e308) for _ in range(2))
    arguments = trials * rng.random(), trials, prior_trials * rng.random(), prior_trials
    k, n, prior_k, prior_n = map(Fraction, arguments)
    return arguments, relative_error(
        call("LAPLACE_RULE", *arguments), (k + prior_k) / (n + prior_n)
    )


@check("BETA_UPDATE", limit=1e-9)
def mixture_weights(rng):
    mixture, (successes, trials) = draw_close_mixture(rng), draw_counts(rng)
    arguments = mixture, None, successes, trials
    got = call("BETA_UPDATE", *arguments)
    joint = [w * oracle.log_marginal(successes, trials, a, b).exp() for a, b, w in mixture]
    exact = [
        (arb(a) + successes, arb(b) + trials - successes, part / sum(joint))
        for (a, b, _), part in zip(mixture, joint, strict=True)
    ]
    if got[0][2] == "#NUM!" and max(joint).log() < -4e5:
        return arguments, None
    return arguments, max(map(relative_error, chain(*got), chain(*exact)))


def try_tail(rng, name, exact):
    alpha, beta = draw_belief(rng)
    x = draw_rate(rng, alpha, beta)
    return (alpha, beta, x), relative_error(call(name, alpha, beta, x), exact(x, alpha, beta))


@check("BETA_PROB_GT", limit=1e-9, quick=150)
def upper_tail(rng):
    return try_tail(rng, "BETA_PROB_GT", oracle.beta_sf)


@check("BETA_PROB_LT", limit=1e-9, quick=150)
def lower_tail(rng):
    return try_tail(rng, "BETA_PROB_LT", oracle.beta_cdf)


@check("BETA_PROB_GT", limit=1e-9)
def upper_tail_of_a_mixture(rng):
    mixture = draw_close_mixture(rng)
    x = draw_rate(rng, *mixture[0][:2])
    got = call("BETA_PROB_GT", mixture, None, x)
    return (mixture, None, x), relative_error(got, mixed(oracle.beta_sf, x, mixture))


@check("BETA_QUANTILE", limit=1e-9, quick=150)
def quantile(rng):
    alpha, beta, probability = *draw_belief(rng), draw_probability(rng)
    got = call("BETA_QUANTILE", alpha, beta, probability)
    return (alpha, beta, probability), relative_error(
        got, oracle.beta_ppf(probability, alpha, beta)
    )


@check("BETA_QUANTILE", limit=1e-9, measure="relative, in the probability")
def quantile_of_a_mixture(rng):
    mixture, probability = draw_close_mixture(rng), draw_probability(rng)
    got = call("BETA_QUANTILE", mixture, None, probability)
    return (mixture, None, probability), quantile_miss(got, probability, mixture)


@check("BETA_INTERVAL", limit=1e-9, quick=80)
def central_and_one_sided(rng):
    alpha, beta, level = *draw_belief(rng), draw_level(rng)
    kind, tail = str(rng.choice(["central", "upper", "lower"])), (1 - arb(level)) / 2
    if kind == "central":
        exact = oracle.beta_ppf(tail, alpha, beta), oracle.beta_isf(tail, alpha, beta)
    elif kind == "upper":
        exact = 0, oracle.beta_ppf(level, alpha, beta)
    else:
        exact = oracle.beta_isf(level, alpha, beta), 1
    [got] = call("BETA_INTERVAL", alpha, beta, level, kind)
    return (alpha, beta, level, kind), max(map(relative_error, got, exact))


@check("BETA_INTERVAL", limit=1e-9, quick=60)
def hdi(rng):
    alpha, beta, level = *draw_belief(rng), max(draw_level(rng), 1e-18)
    if rng.random() < 0.15:
        alpha = 1 + log_uniform(rng, 1e-15, 1)
    if alpha == beta <= 1:
        beta += 1
    [got] = call("BETA_INTERVAL", alpha, beta, level, "hdi")
    exact = oracle.beta_hdi(level, alpha, beta)
    return (alpha, beta, level, "hdi"), max(map(relative_error, got, exact))


@check("BETA_INTERVAL", limit=1e-9, measure="relative, in the probability", quick=25)
def hdi_of_a_mixture(rng):
    """It holds the level, and none of 400 other intervals that do is shorter."""
    mixture, level = draw_close_mixture(rng), max(draw_level(rng), 1e-4)
    arguments = mixture, None, level, "hdi"
    [[lower, upper]] = call("BETA_INTERVAL", *arguments)
    if lower == "#N/A":
        return arguments, math.inf
    outside = [
        mixed(oracle.beta_cdf, low, mixture) + mixed(oracle.beta_sf, high, mixture)
        for low, high in zip(neighbours(lower), neighbours(upper)[::-1], strict=True)
    ]
    below = np.linspace(0, 1 - level, 400)[:, None]
    starts = np.array(call("BETA_QUANTILE", mixture, None, below))
    # A little more than the level, since a quantile may fall anywhere in a gap between components
    ends = np.array(call("BETA_QUANTILE", mixture, None, np.minimum(below + level + 1e-14, 1)))
    shortest_rival = (ends - starts + 8 * np.spacing(ends)).min()  # both ends can round to 1
    longer_by = (upper - lower - shortest_rival) / max(upper, 1e-250)
    held = miss(level, [1 - mass for mass in outside])
    return arguments, max(miss(1 - level, outside), held, longer_by)


@check("BETA_SUMMARY", limit=1e-9)
def moments_and_mode(rng):
    alpha, beta = (1 + shape for shape in draw_belief(rng))
    alpha, beta = min(alpha, 1e12), min(beta, 1e12)
    a, b = arb(alpha), arb(beta)
    deviation = (a * b / (a + b + 1)).sqrt() / (a + b)
    exact = a / (a + b), oracle.beta_ppf(0.5, a, b), (a - 1) / (a + b - 2), deviation
    return (alpha, beta), max(map(relative_error, call("BETA_SUMMARY", alpha, beta)[0], exact))


@check("BETA_SUMMARY", limit=1e-9, quick=25)
def summary_of_a_mixture(rng):
    """The mode is a peak, and is as high as every component's own."""
    mixture = [[min(a + 1, 1e12), min(b + 1, 1e12), w] for a, b, w in draw_close_mixture(rng)]
    [[mean, median, mode, deviation]] = call("BETA_SUMMARY", mixture)
    rows = [(arb(a), arb(b), w) for a, b, w in mixture]
    first = sum(w * a / (a + b) for a, b, w in rows)
    second = sum(w * a * (a + 1) / ((a + b) * (a + b + 1)) for a, b, w in rows)
    errors = [
        relative_error(mean, first),
        relative_error(deviation, (second - first**2).sqrt()),
        quantile_miss(median, 0.5, mixture),
    ]
    step = 2e-9 * min(mode, 1 - mode) + 4 * math.ulp(mode)
    nearby = [x for x in (mode - step, mode, mode + step) if 0 < x < 1]
    heights = [mixed(density, x, mixture) for x in nearby]
    rivals = [mixed(density, (a - 1) / (a + b - 2), mixture) for a, b, _ in rows]
    if len(nearby) == 3 and (max(heights) > heights[1] or max(rivals) > 1.001 * heights[1]):
        errors.append(math.inf)
    return (mixture,), max(errors)


# For each transform: its value at the rate x, the rate and 1 - rate at its value, and |dx / dv|.
TRANSFORMS = {
    "rate": (lambda x: x, lambda v: (v, 1 - v), lambda v: 1),
    "odds": (lambda x: x / (1 - x), lambda v: (v / (1 + v), 1 / (1 + v)), lambda v: (1 + v) ** -2),
    "logit": (
        lambda x: math.log(x) - math.log1p(-x),
        lambda v: (1 / (1 + (-v).exp()), 1 / (1 + v.exp())),
        lambda v: 1 / (2 + 2 * v.cosh()),
    ),
    "log": (math.log, lambda v: (v.exp(), -v.expm1()), lambda v: v.exp()),
    "inverse": (lambda x: max(1 / x, 1 + 2**-52), lambda v: (1 / v, 1 - 1 / v), lambda v: v**-2),
}


@check("BETA_PDF", limit=1e-9, quick=150)
def transformed_density(rng):
    alpha, beta = draw_belief(rng)
    if rng.random() < 0.1:
        alpha, beta = (log_uniform(rng, 1e11, 1e12) for _ in range(2))
    transform = str(rng.choice(list(TRANSFORMS)))
    forward, rate, stretch = TRANSFORMS[transform]
    value = forward(max(draw_rate(rng, alpha, beta), 1e-300))
    x, y = rate(arb(value))
    exact = kernel(alpha, beta, x, y) / (x * y) * stretch(arb(value))
    got = call("BETA_PDF", alpha, beta, value, transform)
    return (alpha, beta, value, transform), relative_error(got, exact)
