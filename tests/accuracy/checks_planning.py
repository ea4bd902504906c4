"""Prediction and planning, against the oracle. A whole answer must pass where one less fails."""

import math
from fractions import Fraction

from flint import arb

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

TIE = arb(10) ** -12
LONGEST_SUM = 3000
WHOLE = {"limit": 0, "measure": "exact", "quick": 10}


def draw_components(rng):
    return draw_mixture(rng) if rng.random() < 0.25 else [[*draw_belief(rng), 1.0]]


def draw_trials(rng):
    return int(log_uniform(rng, 0.8, float(rng.choice([100, LONGEST_SUM, 1e9]))))


def draw_level(rng):
    return float(rng.choice([0.95, rng.random(), 1 - max(draw_tail(rng), 1e-11), draw_tail(rng)]))


def draw_rate(rng, components):
    """A rate that one of the components finds likely, or only just possible."""
    alpha, beta, _ = components[rng.integers(len(components))]
    end = oracle.beta_ppf if rng.random() < 0.5 else oracle.beta_isf
    return float(end(draw_tail(rng) if rng.random() < 0.3 else rng.random(), alpha, beta))


def updated(components, successes, trials):
    evidence = [w * oracle.log_marginal(successes, trials, a, b).exp() for a, b, w in components]
    return [
        ((arb(a) + successes).mid(), (arb(b) + trials - successes).mid(), e / sum(evidence))
        for (a, b, _), e in zip(components, evidence, strict=True)
    ]


def mirrored(components):
    return [(b, a, weight) for a, b, weight in components]


def at_most(components, count, trials):
    return sum(weight * one_at_most(count, trials, arb(a), arb(b)) for a, b, weight in components)


def at_least(components, count, trials):
    return at_most(mirrored(components), trials - count, trials)


def one_at_most(count, trials, a, b):
    """Term by term where that is quick, which also checks the identity that the oracle uses."""
    if not 0 <= count < min(trials, LONGEST_SUM):
        return oracle.betabinom_cdf(count, trials, a, b)
    total = term = oracle.betabinom_pmf(0, trials, a, b)
    for k in range(int(count)):
        term *= (trials - k) * (a + k) / ((k + 1) * (b + trials - k - 1))
        total += term
    return total


def below(components, threshold):
    return sum(weight * oracle.beta_cdf(threshold, a, b) for a, b, weight in components)


def above(components, threshold):
    return sum(weight * oracle.beta_sf(threshold, a, b) for a, b, weight in components)


def is_first_to_reach(rising, count, target, first=0):
    """Whether it is the smallest such count. Rounding may blur the tie rule's edge by a tenth."""
    if isinstance(count, str) or rising(int(count)) < target * (1 - 1.1 * TIE):
        return False
    return count == first or rising(int(count) - 1) < target * (1 - 0.9 * TIE)


def is_interval(ends, components, trials, level, kind):
    level = arb(level)
    targets = {
        "central": ((1 - level) / 2, (1 + level) / 2),
        "upper": (None, level),
        "lower": (1 - level, None),
    }
    return all(
        end == limit
        if target is None
        else is_first_to_reach(lambda k: at_most(components, k, trials), end, target)
        for end, target, limit in zip(ends, targets[kind], (0, trials), strict=True)
    )


def is_deadlock(got, components):
    """The named corner: huge counts leave a mixture's weights to rounding."""
    return got == "#NUM!" and len(components) > 1 and "too extreme" in call("BAYES_ERRORS")[0][3]


def draw_prediction(rng):
    components, trials = draw_components(rng), draw_trials(rng)
    count = rng.binomial(trials, draw_rate(rng, components))
    count += int(rng.choice([0, 0, -1, 1]) * log_uniform(rng, 1, 30 * count**0.5 + 30))
    return components, min(max(count, 0), trials), trials


@check("BETA_PREDICT", limit=1e-9)
def exact_count(rng):
    components, count, trials = arguments = draw_prediction(rng)
    exact = sum(weight * oracle.betabinom_pmf(count, trials, a, b) for a, b, weight in components)
    return arguments, relative_error(call("BETA_PREDICT", components, None, count, trials), exact)


@check("BETA_PREDICT", limit=1e-9, quick=15)
def tail_of_counts(rng):
    components, count, trials = draw_prediction(rng)
    tail, exact = ("at most", at_most) if rng.random() < 0.5 else ("at least", at_least)
    arguments = components, None, count, trials, tail
    return arguments, relative_error(
        call("BETA_PREDICT", *arguments), exact(components, count, trials)
    )


@check("BETA_PREDICT_INTERVAL", **WHOLE)
def future_counts(rng):
    components, trials, level = draw_components(rng), draw_trials(rng), draw_level(rng)
    kind = str(rng.choice(["central", "upper", "lower"]))
    arguments = components, None, trials, level, kind
    [ends] = call("BETA_PREDICT_INTERVAL", *arguments)
    return arguments, float(not is_interval(ends, components, trials, level, kind))


@check("BETA_POPULATION", **WHOLE)
def population_totals(rng):
    components, level = draw_components(rng), draw_level(rng)
    trials, population = sorted([draw_trials(rng), draw_trials(rng)])
    successes = int(rng.binomial(trials, rng.choice([0, rng.random(), draw_rate(rng, components)])))
    arguments = components, None, successes, trials, population, level
    [ends] = call("BETA_POPULATION", *arguments)
    if is_deadlock(ends[0], components):
        return arguments, None
    unseen = [end - successes for end in ends]
    posterior = updated(components, successes, trials)
    return arguments, float(
        not is_interval(unseen, posterior, population - trials, level, "central")
    )


def draw_inspection(rng):
    components = draw_components(rng)
    threshold = log_uniform(rng, 1e-10, 1) if rng.random() < 0.6 else draw_rate(rng, components)
    defects = int(log_uniform(rng, 0.2, float(rng.choice([10, 1e8]))))
    return components, None, max(threshold, 1e-12), draw_level(rng), defects


@check("BETA_SAMPLE_SIZE", limit=0, measure="exact")
def sample_of_a_process(rng):
    components, _, threshold, confidence, defects = arguments = draw_inspection(rng)

    def confidence_after(size):
        return below(updated(components, defects, size), threshold)

    got = call("BETA_SAMPLE_SIZE", *arguments)
    if is_deadlock(got, components) or (got == "#NUM!" and confidence_after(10**12) < confidence):
        return arguments, None
    return arguments, float(not is_first_to_reach(confidence_after, got, confidence, defects))


@check("BETA_SAMPLE_SIZE", **WHOLE)
def sample_of_a_lot(rng):
    components, _, _, confidence, _ = draw_inspection(rng)
    population = draw_trials(rng) + 1
    threshold = log_uniform(rng, 0.5 / population, 1)
    allowed = math.ceil(Fraction(threshold) * population * (1 - Fraction(1, 10**12))) - 1
    defects = int(log_uniform(rng, 0.2, allowed + 1))
    arguments = components, None, threshold, confidence, defects, population

    def confidence_after(size):
        return at_most(updated(components, defects, size), allowed - defects, population - size)

    got = call("BETA_SAMPLE_SIZE", *arguments)
    if is_deadlock(got, components):
        return arguments, None
    return arguments, float(not is_first_to_reach(confidence_after, got, confidence, defects))


@check("BETA_INTERIM", limit=1e-9, quick=15)
def chance_of_success(rng):
    components, trials, confidence = draw_components(rng), draw_trials(rng), draw_level(rng)
    threshold, lower_is_better = draw_rate(rng, components), bool(rng.random() < 0.5)
    arguments = components, None, trials, threshold, confidence, lower_is_better
    too_few, enough = -1, trials + 1
    while enough - too_few > 1:
        good = (too_few + enough) // 2
        posterior = updated(components, trials - good if lower_is_better else good, trials)
        if (below if lower_is_better else above)(posterior, threshold) > confidence * (1 + TIE):
            enough = good
        else:
            too_few = good
    exact = at_least(mirrored(components) if lower_is_better else components, enough, trials)
    return arguments, relative_error(call("BETA_INTERIM", *arguments), exact)
