"""Prediction and planning. Small cases are worked by brute force, in exact fractions."""

from fractions import Fraction
from itertools import accumulate
from math import comb, prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayes_xl.functions import call

shapes = st.integers(1, 12)
mixtures = st.lists(st.tuples(shapes, shapes, st.integers(1, 4)), min_size=1, max_size=3)
trial_counts = st.integers(0, 24)
# Whole percentages, as analysts type them: with small whole shapes, they often tie exactly.
percentages = st.integers(1, 99).map(lambda percent: Fraction(percent, 100))
kinds = st.sampled_from(["central", "upper", "lower"])


def rising(start, steps):
    return prod(range(start, start + steps))


def sequence_probability(a, b, successes, trials):
    return Fraction(rising(a, successes) * rising(b, trials - successes), rising(a + b, trials))


def updated(mixture, successes, trials):
    return [
        (a + successes, b + trials - successes, w * sequence_probability(a, b, successes, trials))
        for a, b, w in mixture
    ]


def mean_over(mixture, quantity):
    return sum(w * quantity(a, b) for a, b, w in mixture) / sum(w for _, _, w in mixture)


def masses(mixture, trials):
    return [
        comb(trials, k)
        * mean_over(mixture, lambda a, b, k=k: sequence_probability(a, b, k, trials))
        for k in range(trials + 1)
    ]


def below(mixture, x):
    """With whole shapes, P(rate < x) is the chance of at least a successes in a + b - 1 trials."""

    def binomial_tail(a, b):
        n = a + b - 1
        return sum(comb(n, k) * x**k * (1 - x) ** (n - k) for k in range(a, n + 1))

    return mean_over(mixture, binomial_tail)


def interval(weights, level, kind):
    cumulative = list(accumulate(weights))

    def first_to_reach(target):
        return next(k for k, total in enumerate(cumulative) if total >= target * cumulative[-1])

    if kind == "central":
        return [first_to_reach((1 - level) / 2), first_to_reach((1 + level) / 2)]
    if kind == "upper":
        return [0, first_to_reach(level)]
    return [first_to_reach(1 - level), len(weights) - 1]


def totals_given_sample(mixture, successes, trials, population):
    """The prior of each total times the hypergeometric likelihood of the sample."""
    return [
        prior * comb(total, successes) * comb(population - total, trials - successes)
        for total, prior in enumerate(masses(mixture, population))
    ]


def reason():
    return call("BAYES_ERRORS")[0][3]


@given(mixtures, trial_counts)
def test_predictions_match_exact_fractions(mixture, trials):
    exact = masses(mixture, trials)
    tails = {
        "exactly": exact,
        "at most": list(accumulate(exact)),
        "at least": list(accumulate(exact[::-1]))[::-1],
    }
    for tail, expected in tails.items():
        got = call("BETA_PREDICT", mixture, None, [list(range(trials + 1))], trials, tail)
        assert np.ravel(got) == pytest.approx(np.array(expected, float), rel=1e-10, abs=0)


@given(st.floats(-3, 12), st.floats(-3, 12), st.integers(1, 60))
def test_predictions_sum_to_one_and_to_their_tails(log_alpha, log_beta, trials):
    arguments = 10**log_alpha, 10**log_beta, [list(range(trials + 1))], trials
    [each], [at_most], [at_least] = (
        call("BETA_PREDICT", *arguments, tail) for tail in ("exactly", "at most", "at least")
    )
    assert sum(each) == pytest.approx(1, rel=1e-11)
    assert at_most == pytest.approx(np.cumsum(each), rel=1e-9, abs=1e-250)
    assert at_least == pytest.approx(np.cumsum(each[::-1])[::-1], rel=1e-9, abs=1e-250)


@given(mixtures, trial_counts, percentages, kinds)
def test_an_interval_has_the_smallest_counts_that_reach(mixture, trials, level, kind):
    got = call("BETA_PREDICT_INTERVAL", mixture, None, trials, float(level), kind)
    assert got == [interval(masses(mixture, trials), level, kind)]


@pytest.mark.parametrize("level", [0.5, 0.9, 0.95, 0.99, 0.999])
@pytest.mark.parametrize("outcomes", [2000, 10**6, 10**9])
def test_a_flat_prior_ties_exactly_at_any_size(level, outcomes):
    in_each_tail = round(outcomes * (1 - level) / 2)
    got = call("BETA_PREDICT_INTERVAL", 1, 1, outcomes - 1, level)
    assert got == [[in_each_tail - 1, outcomes - in_each_tail - 1]]


@given(mixtures, st.lists(trial_counts, min_size=3, max_size=3).map(sorted), percentages, kinds)
def test_a_population_total_follows_the_hypergeometric_likelihood(mixture, counts, level, kind):
    successes, trials, population = counts
    possible = slice(successes, population - (trials - successes) + 1)
    unseen = interval(totals_given_sample(mixture, *counts)[possible], level, kind)
    got = call("BETA_POPULATION", mixture, None, *counts, float(level), kind)
    assert got == [[successes + end for end in unseen]]


@given(mixtures, percentages.filter(lambda x: x > 0.1), percentages, st.integers(0, 3))
def test_the_sample_of_a_process_is_the_smallest(mixture, threshold, confidence, defects):
    got = call("BETA_SAMPLE_SIZE", mixture, None, float(threshold), float(confidence), defects)
    assert below(updated(mixture, defects, int(got)), threshold) >= confidence
    assert got == defects or below(updated(mixture, defects, int(got) - 1), threshold) < confidence


@given(mixtures, percentages, percentages, st.integers(0, 3), st.integers(3, 25))
def test_the_sample_of_a_lot_is_the_smallest(mixture, threshold, confidence, defects, population):
    def is_enough(size):
        weights = totals_given_sample(mixture, defects, size, population)
        passing = sum(w for total, w in enumerate(weights) if total < threshold * population)
        return passing >= confidence * sum(weights)

    expected = next(filter(is_enough, range(defects, population + 1)), "#N/A")
    arguments = float(threshold), float(confidence), defects, population
    assert call("BETA_SAMPLE_SIZE", mixture, None, *arguments) == expected


@given(mixtures, st.integers(0, 12), percentages, percentages, st.booleans())
def test_an_interim_look_sums_the_outcomes_that_succeed(mixture, trials, bar, confidence, lower):
    def succeeds(successes):
        under = below(updated(mixture, successes, trials), bar)
        return (under if lower else 1 - under) > confidence

    expected = sum(mass for k, mass in enumerate(masses(mixture, trials)) if succeeds(k))
    got = call("BETA_INTERIM", mixture, None, trials, float(bar), float(confidence), lower)
    assert got == pytest.approx(float(expected), rel=1e-10, abs=0)


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("BETA_PREDICT", (2, 3, 0, 0), 1),
        ("BETA_PREDICT", (1, 1, 1e9, 1e9, "at most"), 1),
        ("BETA_POPULATION", (1, 1, 3, 12, 12), [[3, 3]]),
        ("BETA_SAMPLE_SIZE", (1, 1000, 0.05), 0),
        ("BETA_SAMPLE_SIZE", (1, 1, 1, 0.95, 4), 4),
        ("BETA_SAMPLE_SIZE", (1, 1, 0.1, 0.19), 1),  # 1 - 0.9^2 reaches 0.19
        ("BETA_SAMPLE_SIZE", (1, 1, 1e-9), 2_995_732_272),  # log 0.05 / log(1 - 1e-9), less 1
        # With 44 of 100 found sound, P(5 or more defects) is C(56, 5) / C(101, 5) = 0.048.
        ("BETA_SAMPLE_SIZE", (1, 1, 0.05, None, 0, [[None, 100]]), [[58, 44]]),
        ("BETA_INTERIM", (1, 1, 1, 0.5, 0.75), 0),  # one success gives 0.75, and no more
        ("BETA_INTERIM", (2, 3, 1e9, [[0, 1]]), [[1, 0]]),
        ("BETA_INTERIM", (2, 3, 1e9, [[0, 1]], 0.95, True), [[0, 1]]),
    ],
)
def test_edges(name, cells, expected):
    assert call(name, *cells) == expected


# Two sharp components that the sample contradicts equally: rounding would decide between them.
DEADLOCK = [[1e11, 3e11, 1], [3e11, 1e11, 1]]


@pytest.mark.parametrize(
    ("name", "cells", "error", "words"),
    [
        ("BETA_PREDICT", (1, 1, 6, 5), "#NUM!", "cannot exceed the future trials"),
        ("BETA_PREDICT", (1, 1, 0.5, 5), "#NUM!", "whole number"),
        ("BETA_PREDICT_INTERVAL", (1, 1, 1e9 + 1), "#NUM!", "0 to 1e9"),
        ("BETA_PREDICT_INTERVAL", (1, 1, 10, 0.95, "hdi"), "#VALUE!", '"central"'),
        ("BETA_POPULATION", (1, 1, 0, 11, 10), "#NUM!", "cannot exceed the population"),
        ("BETA_POPULATION", (1, 1, 0.5, 5, 10), "#NUM!", "whole number"),
        ("BETA_POPULATION", (DEADLOCK, None, 2.5e8, 5e8, 1e9), "#NUM!", "too extreme"),
        ("BETA_SAMPLE_SIZE", (1, 1, 0), "#N/A", "below 0"),
        ("BETA_SAMPLE_SIZE", (1, 1, 0.07, 0.95, 7, 100), "#N/A", "no size is enough"),
        ("BETA_SAMPLE_SIZE", (1, 1, 0.5, 0.95, 11, 10), "#NUM!", "cannot exceed the population"),
        ("BETA_SAMPLE_SIZE", (1, 1, 1e-13), "#NUM!", "more than 1e12 items"),
        ("BETA_SAMPLE_SIZE", (1, 1, 0.5, 0.95, 1e300), "#NUM!", "more than 1e12 items"),
        ("BETA_INTERIM", (1, 1, 10, 0.5, 1 - 1e-13), "#NUM!", "too close to 100%"),
    ],
)
def test_refusals(name, cells, error, words):
    assert set(np.ravel(call(name, *cells))) == {error}
    assert words in reason()
