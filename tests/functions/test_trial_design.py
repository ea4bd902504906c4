"""Boundaries, operating characteristics and two-arm power: identities, simulation and limits."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from bayes_xl import udfs
from bayes_xl.core.planning import two_arm
from bayes_xl.udfs import BETA_AB_INTERIM, BETA_AB_POWER, BETA_BOUNDARY, BETA_DESIGN
from tests.cases import near

ROBUST = [[19.2, 57.8, 0.5], [3.5, 9.4, 0.3], [1, 1, 0.2]]


def column(values):
    return [[value] for value in values]


def test_a_boundary_is_where_the_interim_chance_crosses_its_limits():
    looks = [15, 30, 45, 60]
    rows = BETA_BOUNDARY(ROBUST, None, column(looks), 0.2, 0.9, 0.05, 0.95)
    for look, (stop, succeed) in zip(looks[:-1], rows, strict=False):
        chances = [
            udfs.BETA_INTERIM(udfs.BETA_UPDATE(ROBUST, None, s, look), None, 60 - look, 0.2, 0.9)
            for s in (stop, stop + 1, succeed - 1, succeed)
        ]
        assert chances[0] < 0.05 <= chances[1] <= chances[2] <= 0.95 < chances[3]


@pytest.mark.parametrize(
    ("threshold", "boundaries", "design"),
    [(0.99, [[5, 6], [10, 11]], [0, 1, 5]), (1e-9, [[-1, 6], [-1, 0]], [1, 0, 10])],
)
def test_a_trial_that_cannot_succeed_or_cannot_fail(threshold, boundaries, design):
    assert BETA_BOUNDARY(1, 1, [[5], [10]], threshold) == boundaries
    assert BETA_DESIGN([5, 10], *zip(*boundaries, strict=True), 0.5) == near([design])


def test_a_design_agrees_with_simulated_trials():
    looks, rates = np.arange(10, 101, 10), [0.2, 0.3]
    stop, succeed = np.transpose(BETA_BOUNDARY(1, 1, column(looks), 0.2, 0.95, 0.1, 0.99))
    exact = BETA_DESIGN(looks, stop, succeed, column(rates))
    for rate, (success, early, size) in zip(rates, exact, strict=True):
        counts = np.random.default_rng(1).binomial(10, rate, (40_000, 10)).cumsum(axis=1)
        end = ((counts <= stop) | (counts >= succeed)).argmax(axis=1)
        won = counts[np.arange(len(end)), end] >= succeed[end]
        assert [won.mean(), np.mean(end < 9)] == pytest.approx([success, early], abs=0.01)
        assert looks[end].mean() == pytest.approx(size, rel=0.01)


def test_the_largest_design_with_no_early_stop_is_a_binomial_tail():
    [[success, early, size]] = BETA_DESIGN(list(range(1, 10_001)), -1, [10**5] * 9999 + [3000], 0.2)
    assert [success, early, size] == near([stats.binom.sf(2999, 10_000, 0.2), 0, 10_000], 1e-9)


def test_power_for_a_million_an_arm_is_close_to_the_large_sample_formula():
    z = 0.001 / np.sqrt((0.101 * 0.899 + 0.1 * 0.9) / 1e6) - stats.norm.ppf(0.975)
    power, error = BETA_AB_POWER(1, 1, 1, 1, 1e6, 1e6, [0.101, 0.1], 0.1)[0]
    assert [power, error] == pytest.approx([stats.norm.cdf(z), 0.025], abs=1e-4)


def test_a_tie_with_the_confidence_is_no_success():
    """Equal counts give exactly 1/2, so success is that the first count is the larger."""
    mass = stats.binom.pmf(np.arange(301), 300, 0.3)
    assert BETA_AB_POWER(1, 1, 1, 1, 300, 300, 0.3, 0.3, 0.5) == near((1 - mass @ mass) / 2, 1e-9)


def test_a_curve_of_rates_gives_what_each_rate_gives():
    rates = np.linspace(0, 1, 11).tolist()
    each = [[BETA_AB_POWER(1, 1, ROBUST, None, 4000, 900, rate, rate)] for rate in rates]
    curve = BETA_AB_POWER(1, 1, ROBUST, None, 4000, 900, column(rates), column(rates))
    assert curve == near(each, 1e-9, 1e-11)


def test_assurance_is_the_power_averaged_over_the_priors():
    nodes, weights = np.polynomial.legendre.leggauss(20)  # exact, for these polynomials
    rates = (nodes + 1) / 2
    power = BETA_AB_POWER(4, 3, 2, 5, 20, 15, column(rates), rates.tolist(), 0.9, 0.1, "lift")
    first, second = (weights / 2 * stats.beta.pdf(rates, *prior) for prior in ((4, 3), (2, 5)))
    assert BETA_AB_INTERIM(4, 3, 2, 5, 20, 15, 0.9, 0.1, "lift") == near(first @ power @ second)


@settings(max_examples=20)
@given(st.lists(st.floats(0.3, 50), min_size=4, max_size=4), st.integers(0, 80), st.integers(0, 80))
def test_counting_failures_swaps_the_arms(shapes, trials1, trials2):
    a, b, c, d = shapes
    forward = BETA_AB_INTERIM(a, b, c, d, trials1, trials2, 0.9, 0.03)
    assert BETA_AB_INTERIM(d, c, b, a, trials2, trials1, 0.9, 0.03) == near(forward, 0, 1e-9)


@pytest.mark.parametrize(
    ("function", "cells", "reason"),
    [
        (BETA_BOUNDARY, (1, 1, [10, 10, 10], 0.2), "give running totals"),
        (BETA_BOUNDARY, (1, 1, [10, 10_001], 0.2), "from 1 to 10,000"),
        (BETA_BOUNDARY, (1, 1, [10, 20], 0.2, 0.9, 0.6, 0.5), "cannot exceed efficacy"),
        (BETA_BOUNDARY, (ROBUST, None, list(range(1, 4000)), 0.2), "at most 10,000"),
        (BETA_DESIGN, ([20, 10], [1, 2], [5, 5], 0.2), "must exceed the one before"),
        (BETA_DESIGN, ([10, 20], [1, 5], [5, 5], 0.2), "below succeed_at"),
        (BETA_AB_POWER, (1, 1, 1, 1, 2e7, 10, 0.5, 0.5), "to 10 million"),
        (BETA_AB_POWER, (1, 1, 1, 1, 10, 10, 0.5, 0.5, 0.9, 5), "from -1 to 1"),
        (BETA_AB_POWER, (1, 1, 1, 1, 10, 10, 0.5, 0.5, 1 - 1e-14), "too close to 100%"),
        (BETA_AB_INTERIM, (1, 1, 1, 1, 1e6, 1e6), "over 150,000 comparisons"),
    ],
)
def test_refusals_give_their_reason(function, cells, reason):
    assert function(*cells) == "#NUM!"
    assert reason in udfs.BAYES_ERRORS()[0][3]


@pytest.mark.parametrize(
    "priors",
    [
        ([[37.5, 96.5, 1]], [[34.5, 99.5, 1]]),
        ([[3.75, 43.7, 1]], [[9e5, 1.5e6, 0.04], [0.11, 6.9, 0.38], [0.29, 2.1, 0.58]]),
        ([[1e3, 9e3, 0.5], [9e3, 1e3, 0.5]], [[1e3, 9e3, 0.5], [9e3, 1e3, 0.5]]),
    ],
)
@pytest.mark.parametrize("sizes", [(831, 14_344), (6000, 6000)])
def test_interpolating_a_long_boundary_changes_no_count(priors, sizes, monkeypatch):
    cells = priors[0], None, priors[1], None, *sizes, 0.975, 0.05, "lift"
    interpolated = BETA_AB_INTERIM(*cells)
    monkeypatch.setattr(two_arm, "_LONG_BOUNDARY", np.inf)
    assert 0 < interpolated == BETA_AB_INTERIM(*cells)


@pytest.mark.parametrize("wide_arm_first", [True, False])
def test_ten_million_future_trials_against_none(wide_arm_first):
    """Under uniform priors, success is that the wide arm's rate lands in the outer 2.5%."""
    sizes = (1e7, 0) if wide_arm_first else (0, 1e7)
    assert BETA_AB_INTERIM(1, 1, 1, 1, *sizes) == pytest.approx(250_000 / (1e7 + 1), abs=1e-9)
