"""Two rates and many, against the oracle's adaptive quadrature."""

import math
from itertools import product

import numpy as np
from flint import arb, ctx
from scipy.special import expit

from bayes_xl.functions import call
from tests import oracle
from tests.accuracy.sweep import (
    check,
    draw_belief,
    draw_mixture,
    draw_tail,
    log_uniform,
    relative_error,
)


def draw_rival(rng, alpha, beta):
    """Any other Beta, or one of any size whose mean is within some standard deviations."""
    if rng.random() < 0.4:
        return draw_belief(rng)
    scale = log_uniform(rng, 1e-6, 1e6) if rng.random() < 0.5 else 1
    shapes = np.clip([alpha * scale, beta * scale], 0.001, 1e12)
    sd = math.sqrt(sum(1 / (shape + 1) for shape in (alpha, beta, *shapes)))
    apart = sd * rng.normal() * rng.choice([1, 15])
    return tuple(np.clip(shapes * np.exp([apart / 2, -apart / 2]), 0.001, 1e12).tolist())


def draw_pair(rng, least=0.001):
    first = draw_belief(rng)
    return tuple(max(shape, least) for shape in (*first, *draw_rival(rng, *first)))


def draw_rate(rng, alpha, beta):
    """A rate in the Beta's body or far out in a tail."""
    sd = math.sqrt(1 / alpha + 1 / beta)
    return float(expit(math.log(alpha / beta) + sd * rng.normal() * rng.choice([1, 10])))


def draw_margin(rng, shapes):
    """A margin and its measure: one that the two rates could show, or an extreme one."""
    measure = str(rng.choice(["difference", "lift"]))
    if rng.random() < 0.75:
        x, y = draw_rate(rng, *shapes[:2]), draw_rate(rng, *shapes[2:])
        return x - y if measure == "difference" else x / max(y, 1e-300) - 1, measure
    tail, sign = draw_tail(rng), float(rng.choice([-1, 1]))
    if measure == "lift" and rng.random() < 0.3:
        return 1 / tail, measure
    return sign * (tail if rng.random() < 0.7 else 1 - tail), measure


def exact_beats(first, second, margin, measure):
    """For two mixtures, each a list of alpha, beta and weight."""
    if margin <= -1:
        return arb(1)
    with ctx.workprec(ctx.prec + abs(math.frexp(margin)[1])):  # to hold 1 + a lift
        line = {"delta": margin} if measure == "difference" else {"ratio": 1 + arb(margin)}
        pairs = product(first, second)
        return sum(oracle.prob_greater(*x[:2], *y[:2], **line) * x[2] * y[2] for x, y in pairs)


def as_mixtures(shapes):
    return [[*shapes[:2], 1]], [[*shapes[2:], 1]]


def margin_error(first, second, margin, measure):
    arguments = (first, None, second, None, margin, measure)
    got, exact = call("BETA_PROB_BEATS", *arguments), exact_beats(first, second, margin, measure)
    sharpest = max(min(alpha, beta) for alpha, beta, _ in first + second)
    if got == "#NUM!" and margin and sharpest > 1e9 and exact < 1e-3:
        return arguments, None
    return arguments, relative_error(got, exact)


@check("BETA_PROB_BEATS", limit=1e-9, quick=20)
def no_margin(rng):
    shapes = draw_pair(rng)
    return shapes, relative_error(call("BETA_PROB_BEATS", *shapes), oracle.prob_greater(*shapes))


@check("BETA_PROB_BEATS", limit=1e-9, quick=20)
def with_a_margin(rng):
    shapes = draw_pair(rng)
    return margin_error(*as_mixtures(shapes), *draw_margin(rng, shapes))


@check("BETA_PROB_BEATS", limit=1e-9, quick=2)
def between_mixtures(rng):
    first, second = draw_mixture(rng), draw_mixture(rng)
    margin, measure = draw_margin(rng, first[0][:2] + second[0][:2])
    return margin_error(first, second, margin if rng.random() < 0.8 else 0, measure)


def tail_mass_error(rng, first, second):
    """How far a tail's mass is off. Near -1 and 1, only the nearest float can be asked for."""
    level = float(rng.choice([0.95, rng.random(), 1 - max(draw_tail(rng), 2e-16)]))
    measure = str(rng.choice(["difference", "lift"]))
    arguments = (first, None, second, None, level, measure)
    [ends] = call("BETA_DIFF_INTERVAL", *arguments)
    side = rng.integers(2)
    end, wanted = ends[side], (1 + arb(level) * (1 - 2 * int(side))) / 2
    if isinstance(end, str):
        return arguments, math.inf
    error = float(exact_beats(first, second, end, measure) - wanted)
    if abs(error) > 1e-9 and abs(abs(end) - 1) < 1e-3:
        neighbour = end + math.copysign(2 * math.ulp(end), error)
        if (exact_beats(first, second, neighbour, measure) - wanted) * error <= 0:
            return arguments, 0.0
    return arguments, abs(error)


@check("BETA_DIFF_INTERVAL", limit=1e-8, measure="in a tail's mass", quick=12)
def two_betas(rng):
    return tail_mass_error(rng, *as_mixtures(draw_pair(rng, least=0.5)))


@check("BETA_DIFF_INTERVAL", limit=1e-8, measure="in a tail's mass", quick=1)
def two_mixtures(rng):
    mixtures = (np.maximum(draw_mixture(rng), [0.5, 0.5, 0]).tolist() for _ in range(2))
    return tail_mass_error(rng, *mixtures)


@check("BETA_BEST", limit=1e-9, measure="absolute", quick=4)
def several_arms(rng):
    leader = draw_belief(rng)
    arms = [leader, *(draw_rival(rng, *leader) for _ in range(rng.integers(1, 6)))]
    lower_is_better = bool(rng.integers(2))
    got = call("BETA_BEST", *([[arm[i]] for arm in arms] for i in (0, 1)), lower_is_better)
    if isinstance(got, str):
        return (arms, lower_is_better), math.inf
    exact = oracle.best_of([arm[::-1] if lower_is_better else arm for arm in arms])
    return (arms, lower_is_better), float(np.abs(np.transpose(got) - np.array(exact, float)).max())
