"""Priors and tipping points, against their defining equations solved on python-flint."""

from collections import Counter

import numpy as np
from flint import arb, arb_mat

from bayes_xl.functions import call
from tests import oracle
from tests.accuracy.sweep import (
    check,
    draw_belief,
    draw_counts,
    draw_tail,
    log_uniform,
    relative_error,
)

NUDGE = arb(10) ** -18


def newton(equations, start):
    """The root of equations in positive unknowns, by Newton's method on their logs."""
    point = [arb(value) for value in start]
    for _ in range(20):
        values = equations(*point)
        nudged = [
            equations(*(x * (1 + NUDGE * (i == j)) for j, x in enumerate(point)))
            for i in range(len(point))
        ]
        jacobian = [[((n[i] - v) / NUDGE).mid() for n in nudged] for i, v in enumerate(values)]
        steps = arb_mat(jacobian).solve(arb_mat([[v.mid()] for v in values])).entries()
        point = [(x * (-step).exp()).mid() for x, step in zip(point, steps, strict=True)]
        if all(abs(step) < 1e-13 for step in steps):
            return point
    raise ArithmeticError("Newton's method did not converge")


def log_odds_below(x, a, b):
    a, b = arb(a).mid(), arb(b).mid()
    return (oracle.beta_cdf(x, a, b) / oracle.beta_sf(x, a, b)).log()


def log_odds(p):
    return (arb(p) / (1 - arb(p))).log()


def is_refused_for(words):
    return words in call("BAYES_ERRORS")[0][3]


@check("BETA_FROM_MEAN", limit=1e-9)
def shapes_from_a_mean(rng):
    alpha, beta = log_uniform(rng, 0.002, 1e11), log_uniform(rng, 0.002, 1e11)
    mean, size = arguments = alpha / (alpha + beta), alpha + beta
    exact = arb(mean) * size, (1 - arb(mean)) * size
    return arguments, max(map(relative_error, call("BETA_FROM_MEAN", *arguments)[0], exact))


def draw_quantiles(rng):
    """Two quantiles of some Beta, which may be far out or close together."""
    while True:
        shapes = np.clip(draw_belief(rng), 0.0011, 9e11).tolist()
        tails = draw_tail(rng), draw_tail(rng)
        probabilities = [tail if rng.random() < 0.5 else 1 - max(tail, 1e-15) for tail in tails]
        if rng.random() < 0.2:
            probabilities[1] = probabilities[0] * (1 - log_uniform(rng, 1e-9, 0.1))
        values = [float(oracle.beta_ppf(p, *shapes)) for p in probabilities]
        if all(1e-300 < x < 1 - 1e-12 for x in values) and abs(values[0] - values[1]) > 1e-12 * max(
            values
        ):
            exact = [float(oracle.beta_cdf(x, *shapes)) for x in values]
            if max(exact) < 1 and exact[0] != exact[1]:
                return shapes, (values[0], exact[0], values[1], exact[1])


@check("BETA_FROM_QUANTILES", limit=1e-7)
def shapes_from_quantiles(rng):
    shapes, arguments = draw_quantiles(rng)
    x1, p1, x2, p2 = arguments
    got = call("BETA_FROM_QUANTILES", *arguments)
    if got == [["#NUM!", "#NUM!"]] and abs(log_odds(p1) / log_odds(p2) - 1) < 1e-3:
        return arguments, None

    def misses(a, b):
        return [log_odds_below(x, a, b) - log_odds(p) for x, p in ((x1, p1), (x2, p2))]

    return arguments, max(map(relative_error, got[0], newton(misses, shapes)))


class Groups:
    """The Beta-binomial likelihood of groups, straight from its definition."""

    def __init__(self, successes, trials):
        failures = [arb(n) - s for s, n in zip(successes, trials, strict=True)]
        self.counts = [
            Counter(k.mid().man_exp() for k in map(arb, each))
            for each in (successes, failures, trials)
        ]

    def gains(self, function, a, b):
        """The sums of function(shape + count) - function(shape), for a, b and a + b."""
        return [
            sum(n * (function(shape + arb(k)) - function(shape)) for k, n in counts.items()).mid()
            for shape, counts in zip((a, b, a + b), self.counts, strict=True)
        ]

    def log_likelihood(self, a, b):
        of_a, of_b, of_both = self.gains(arb.lgamma, arb(a), arb(b))
        return of_a + of_b - of_both

    def gradient(self, a, b):
        of_a, of_b, of_both = self.gains(arb.digamma, a, b)
        return [of_a - of_both, of_b - of_both]

    def best_on_grid(self):
        """The likeliest a and b among sizes from 1e-4 to 1e22, each with its best mean."""
        odds, best = arb(1), []
        for size in map(arb, np.geomspace(1e-4, 1e22, 120)):

            def imbalance(odds, size=size):
                of_a, of_b, _ = self.gains(arb.digamma, size * odds / (1 + odds), size / (1 + odds))
                return [(of_a / of_b).log()]

            [odds] = newton(imbalance, [odds])
            best.append((size * odds / (1 + odds), size / (1 + odds)))
        return max(best, key=lambda shapes: self.log_likelihood(*shapes).mid())


def draw_groups(rng, count):
    """Groups from one Beta, of any spread, with trials of one order or of many."""
    mean, size = log_uniform(rng, 1e-4, 0.5), log_uniform(rng, 0.05, 1e11 ** rng.random())
    most = log_uniform(rng, 5, float(rng.choice([1e3, 1e7, 1e15]))) / mean**0.5
    trials = np.ceil(most ** rng.uniform(rng.random(), 1, count))
    successes = rng.binomial(trials.astype(int), rng.beta(mean * size, (1 - mean) * size, count))
    weight = rng.uniform(0.3, 3, count) if rng.random() < 0.3 else 1.0
    return (successes if rng.random() < 0.7 else trials - successes) * weight, trials * weight


def fit_error(successes, trials, groups):
    got = call("BETA_FIT", successes[:, None], trials[:, None])
    if isinstance(got, str):
        return None, None
    return got[0], max(map(relative_error, got[0], newton(groups.gradient, got[0])))


@check("BETA_FIT", limit=1e-7, quick=8)
def global_maximum(rng):
    """Two kinds of group together often make two peaks. A refusal must have the right reason."""
    kinds = [draw_groups(rng, rng.integers(2, 5)) for _ in range(rng.integers(1, 3))]
    successes, trials = np.hstack(kinds)
    if not ((successes > 0) & (successes < trials)).any():
        return global_maximum(rng)
    groups = Groups(successes, trials)
    shapes, error = fit_error(successes, trials, groups)
    rival = groups.best_on_grid()
    if shapes:
        right = groups.log_likelihood(*shapes) > groups.log_likelihood(*rival) - 1e-9
    elif is_refused_for("no more than chance"):
        right, error = sum(rival) > 1e12, 0
    elif is_refused_for("outside 0.001 to 1e12"):
        right, error = min(rival) < 0.002 or max(rival) > 5e11, 0
    else:
        right = sum(rival) > 1e6
    return (successes.tolist(), trials.tolist()), error if right else np.inf


@check("BETA_FIT", limit=1e-7, quick=6)
def many_groups(rng):
    successes, trials = draw_groups(rng, 1000)
    shapes, error = fit_error(successes, trials, Groups(successes, trials))
    if not shapes and not is_refused_for("equally well"):
        return many_groups(rng)
    return (successes.tolist(), trials.tolist()), error


def draw_sceptic(rng):
    """Counts, and a threshold that they clear by anything from nothing to a great deal."""
    if rng.random() < 0.4:
        successes, trials = draw_counts(rng)
    else:
        trials = log_uniform(rng, 0.1, float(rng.choice([100, 1e14])))
        share = rng.choice(
            [rng.random(), log_uniform(rng, 1e-6, 1), 1 - log_uniform(rng, 1e-6, 1), 1]
        )
        successes = float(trials * share)
    cleared = oracle.beta_ppf(draw_tail(rng), successes + 0.5, trials - successes + 0.5)
    threshold = max(float(cleared) * (1 if rng.random() < 0.7 else rng.random()), 1e-12)
    mean = threshold * float(rng.choice([1, rng.random(), 1 - log_uniform(rng, 1e-9, 1)]))
    confidence = float(
        rng.choice([0.95, 0.5 + log_uniform(rng, 1e-4, 0.5), 1 - log_uniform(rng, 1e-15, 0.5)])
    )
    return successes, trials, mean, threshold, confidence


@check("BETA_TIPPING_POINT", limit=1e-7)
def first_sceptic_unconvinced(rng):
    successes, trials, mean, threshold, confidence = arguments = draw_sceptic(rng)

    def doubt_to_spare(size):
        a, b = successes + arb(size) * mean, arb(trials) - successes + size * (1 - arb(mean))
        return [-log_odds_below(threshold, a, b) - log_odds(confidence)]

    got = call("BETA_TIPPING_POINT", *arguments)
    [at_first] = doubt_to_spare(1e-30)
    if got == "#NUM!" and (abs(at_first) < 1e-3):
        return arguments, None
    if got in ("#NUM!", 0):
        return arguments, 0 if got == 0 and at_first < 0 else np.inf
    weaker = [doubt_to_spare(got * share)[0] for share in (1e-6, 1e-3, 0.03, 0.2, 0.5, 0.9)]
    [exact] = newton(doubt_to_spare, [got])
    return arguments, relative_error(got, exact) if min(at_first, *weaker) > 0 else np.inf
