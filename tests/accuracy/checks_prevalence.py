"""Prevalence, from the oracle's Beta tails at the limits of the apparent rate."""

import math

from flint import arb

from bayes_xl.functions import call
from tests import oracle
from tests.accuracy.sweep import check, draw_tail, log_uniform


def draw_test(rng):
    """Sensitivity and specificity: good, perfect, poor, or barely better than a coin."""
    misses = [rng.choice([0, log_uniform(rng, 1e-9, 0.49), rng.uniform(0, 0.3)]) for _ in range(2)]
    if rng.random() < 0.2:
        sensitivity = rng.uniform(0.01, 0.99)
        return sensitivity, 1 - sensitivity + log_uniform(rng, 1e-14, sensitivity)
    return float(1 - misses[0]), float(1 - misses[1])


def draw_results(rng, sensitivity, specificity):
    """Positives and tested. The share is often at, or beyond, what the test can give."""
    tested = log_uniform(rng, 0.5, float(rng.choice([1e2, 1e5, 1e12])))
    share = rng.choice([rng.random(), 1 - specificity, sensitivity, 0, 1, rng.random() / tested])
    positives = min(abs(tested * share + rng.normal() * (tested * share) ** 0.5), tested)
    if rng.random() < 0.7:
        return float(math.ceil(positives)), float(math.ceil(tested))
    return float(positives), tested


@check("BAYES_PREVALENCE", limit=1e-7, quick=60)
def median_and_interval(rng):
    """A result's error is the step that Newton's method would take from it."""
    sensitivity, specificity = draw_test(rng)
    positives, tested = draw_results(rng, sensitivity, specificity)
    tail = max(draw_tail(rng), 2**-53)
    level = float(rng.choice([0.95, tail, 1 - tail]))
    arguments = positives, tested, sensitivity, specificity, level

    apparent = oracle.Beta(arb(positives) + 1, arb(tested) - positives + 1)
    lowest, span = 1 - arb(specificity), arb(sensitivity) + specificity - 1
    side = int(apparent.mean < lowest)  # the tail that is small at the limits

    def mass_to(prevalence):
        rate = lowest + span * prevalence
        return apparent.tails(rate, 1 - rate)[side]

    def error(got, probability):
        total = mass_to(1) - mass_to(0)
        inside = min(got, 1 - 2**-53)
        rate = lowest + span * inside
        density = span * apparent.kernel(rate, 1 - rate) / (rate * (1 - rate)) / abs(total)
        return abs(float(((mass_to(inside) - mass_to(0)) / total - probability) / density / got))

    [got] = call("BAYES_PREVALENCE", *arguments)
    return arguments, max(map(error, got, [0.5, (1 - arb(level)) / 2, (1 + arb(level)) / 2]))
