"""An A/B test in one step: BAYES_AB and BAYES_AB_SIZE."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import nct, t

import bayes_xl
from bayes_xl import udfs
from tests.cases import near

NO_COMPARISON = ["#N/A"] * 4
COUNTS = st.integers(1, 10**6).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


def test_two_arms_that_can_be_worked_by_hand():
    """The densities are 2 (1 - x) and 2x, so P(ratio < r) is r^2 / 6 up to 1."""
    control, variant = udfs.BAYES_AB([[0], [1]], [[1], [1]], 0.75)
    assert control == near([1 / 3, *NO_COMPARISON, 1 / 6, 11 / 30], 1e-9)
    rate, lift, lower, upper, *rest = variant
    assert [rate, lift, lower, *rest] == near([2 / 3, 1, 0.75**0.5 - 1, 5 / 6, 5 / 6, 1 / 30], 1e-7)
    r = 1 + upper
    assert 4 / (3 * r) - 1 / (2 * r**2) == near(0.125, 1e-7)  # P(ratio > r), above 1


def test_an_arm_with_no_trials_is_left_out_and_the_others_are_compared():
    """The other two are the arms that are worked by hand above."""
    control, empty, variant = udfs.BAYES_AB([[0], [0], [1]], [[1], [0], [1]], 0.75)
    assert "an arm with no trials is left out" in udfs.BAYES_ERRORS()[0][3]
    assert control == near([1 / 3, *NO_COMPARISON, 1 / 6, 11 / 30], 1e-9)
    assert empty == ["#N/A"] * 7
    assert variant[:2] + variant[4:] == near([2 / 3, 1, 5 / 6, 5 / 6, 1 / 30], 1e-9)
    rates = bayes_xl.bayes_ab([0, 0, 1], [1, 0, 1]).rate
    np.testing.assert_allclose(rates, [1 / 3, np.nan, 2 / 3])


def test_no_other_arm_stands_in_for_a_control_with_no_trials():
    empty, *others = udfs.BAYES_AB([[0], [0], [1]], [[0], [1], [1]])
    assert empty == ["#N/A"] * 7
    expected = [[1 / 3, *NO_COMPARISON, 1 / 6, 11 / 30], [2 / 3, *NO_COMPARISON, 5 / 6, 1 / 30]]
    assert others == near(expected, 1e-9)


def test_a_test_with_no_trials_at_all_has_no_results():
    assert udfs.BAYES_AB([[0], [0]], 0) == "#N/A"
    assert "no arm has any yet" in udfs.BAYES_ERRORS()[0][3]


def test_a_control_alone_has_its_rate():
    assert udfs.BAYES_AB(2, 4) == near([[0.5, *NO_COMPARISON, 1, 0]], absolute=1e-12)


def test_arms_side_by_side_under_headings():
    result = udfs.BAYES_AB([["Orders", 300, 372]], [["Visitors", 1e4, 1e4]])
    upright = udfs.BAYES_AB([[300], [372]], 1e4)
    assert [row[0] for row in result[:3]] == ["rate", "lift", "lift lower"]
    assert [row[1:] for row in result] == [list(row) for row in zip(*upright, strict=True)]


@settings(max_examples=25)
@given(control=COUNTS, variant=COUNTS)
def test_lower_is_better_turns_the_probabilities_but_not_the_lift(control, variant):
    counts = np.transpose([control, variant])
    higher, lower = (bayes_xl.bayes_ab(*counts, lower_is_better=low) for low in (False, True))
    np.testing.assert_array_equal(higher[:4], lower[:4])
    beats = higher.probability_beats_control[1], lower.probability_beats_control[1]
    assert sum(beats) == pytest.approx(1, abs=1e-9)
    assert (higher.probability_best[1], lower.probability_best[1]) == pytest.approx(beats, abs=2e-9)


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        (
            "BAYES_AB",
            ([[9], [1]], [[5], [5]]),
            "successes is 9: it cannot exceed the trials (row 1",
        ),
        ("BAYES_AB", ([[1], [1]], [[5], [2e12]]), "it must be below 1e12 (row 2)"),
        ("BAYES_AB", ([[1], [1]], 5, 95), "level is 95: use 95%"),
        ("BAYES_AB_SIZE", (5, 0.1), "such as 5% or 0.05; for a mean, give sd"),
        ("BAYES_AB_SIZE", (0.5, 10), "outside 0 to 1"),
        ("BAYES_AB_SIZE", (0.5, 0), "no change"),
        ("BAYES_AB_SIZE", (0, 0.1, None, None, 2), "cannot be 0"),
        ("BAYES_AB_SIZE", (0.5, 0.1, 0.02), "chance alone"),
        ("BAYES_AB_SIZE", (0.5, 1e-200), "more than 1e12"),
    ],
)
def test_refusals(name, cells, reason):
    assert getattr(udfs, name)(*cells) == "#NUM!"
    assert reason in udfs.BAYES_ERRORS()[0][3]


@pytest.mark.parametrize(
    ("baseline", "lift", "power", "level"),
    [
        (0.05, 0.1, 0.8, 0.95),
        (0.002, 0.5, 0.9, 0.95),
        (0.3, -0.25, 0.8, 0.9),
        (0.9, 0.05, 0.5, 0.99),
    ],
)
def test_simulated_tests_of_that_size_have_that_power(baseline, lift, power, level):
    size, tests = int(udfs.BAYES_AB_SIZE(baseline, lift, power, level)), 10_000
    rates = [[baseline], [baseline * (1 + lift)]]
    control, variant = np.random.default_rng(1).binomial(size, rates, (2, tests))
    shapes = 1 + variant, 1 + size - variant, 1 + control, 1 + size - control
    beats = bayes_xl.beta_prob_beats(*shapes)
    detected = (beats if lift > 0 else 1 - beats) > (1 + level) / 2
    assert detected.mean() == pytest.approx(power, abs=0.02)


@pytest.mark.parametrize(("baseline", "lift"), [(0.1, 7), (0.2, 3), (0.3, 1.5), (0.9, -0.5)])
def test_a_small_test_of_a_rate_has_that_power(baseline, lift):
    size = udfs.BAYES_AB_SIZE(baseline, lift)
    low, high = sorted([baseline, baseline * (1 + lift)])
    assert size < 25
    assert 0.77 < udfs.BETA_AB_POWER(1, 1, 1, 1, size, size, high, low) < 0.95


@pytest.mark.parametrize("lift", [0.5, 0.75, 1])
def test_a_small_test_of_a_mean_has_that_power(lift):
    size = int(udfs.BAYES_AB_SIZE(10, lift, 0.8, 0.95, 5))
    samples = np.random.default_rng(1).normal([10 * (1 + lift), 10], 5, (size, 2000, 2)).T
    first, second = ((arm.mean(axis=1), arm.std(axis=1, ddof=1), size) for arm in samples)
    assert 0.77 < (bayes_xl.mean_prob_beats(*first, *second) > 0.975).mean() < 0.95


@pytest.mark.parametrize("lift", [0.01, 0.1, 0.25])
def test_a_mean_has_that_power_by_the_noncentral_t(lift):
    size = udfs.BAYES_AB_SIZE(10, lift, 0.8, 0.95, 5)
    freedom, shift = 2 * size - 2, 10 * lift / 5 * (size / 2) ** 0.5
    assert nct.sf(t.ppf(0.975, freedom), freedom, shift) == pytest.approx(0.8, abs=0.01)
