"""Priors from evidence: published figures, awkward evidence, and the refusals."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit

from bayes_xl import udfs
from bayes_xl.udfs import BETA_ESS, BETA_FROM_CURVE, BETA_FROM_STUDIES, BETA_POOL
from tests import oracle_priors
from tests.accuracy.checks_borrowing import map_error, mixture_cdf
from tests.accuracy.coverage import coverage
from tests.cases import CASES, near

PLACEBO = [23, 12, 19, 9, 39, 6, 9, 10], [107, 44, 51, 39, 139, 20, 78, 35]
GRID = np.linspace(0, 1, 101)
HUNDRED = np.random.default_rng(1).binomial(60, expit(np.linspace(-1.8, -0.8, 100))).tolist()


def test_pooling_the_rat_tumours():
    rats = next(case["args"] for case in CASES if case["call"] == "BETA_FIT")
    assert BETA_POOL(*rats) == near([[2.099939619, 12.45292824]], 1e-9)


@pytest.mark.parametrize(
    "counts",
    [([1], [2]), ([1, 0, 9], [4, 7, 9]), ([2.5, 7.25], [9.5, 30]), ([1e7 - 1, 1e7 - 4], [1e7] * 2)],
)
def test_one_group_with_both_outcomes_is_enough_to_pool(counts):
    assert BETA_POOL(*counts) == near([list(oracle_priors.pooled_prior(*counts))], 1e-7)


def test_pooling_a_posterior_with_two_peaks():
    """The large groups agree with each other, and the small ones do not."""
    counts = [3000, 3010, 2995, 3002, 0, 0, 10, 9], [10_000] * 4 + [10] * 4
    assert BETA_POOL(*counts) == near([list(oracle_priors.pooled_prior(*counts))], 1e-7)


def test_pooling_huge_groups_that_differ_no_more_than_chance():
    counts = [3e7, 3e7 + 5000] * 15, [1e8] * 30
    assert BETA_POOL(*counts) == near([list(oracle_priors.pooled_prior(*counts))], 1e-7)


@pytest.mark.parametrize("size", [20, 2000])
def test_pooled_intervals_hold_the_true_rates(size):
    assert coverage(np.random.default_rng(1), "BETA_POOL", 12, size, repeats=60) > 0.92


def test_the_prior_from_eight_placebo_arms():
    prior = BETA_FROM_STUDIES(*PLACEBO)
    [[mean, _, _, sd]] = udfs.BETA_SUMMARY(prior)
    assert [mean, sd] == pytest.approx([0.2582775, 0.0874142], abs=5e-5)
    assert mixture_cdf(prior, [0.1108511, 0.4714359]) == pytest.approx([0.025, 0.975], abs=5e-4)
    assert map_error(*PLACEBO, 1) < 0.0005
    assert BETA_ESS(prior) == pytest.approx(36.9, abs=0.1)
    assert prior == sorted(prior, key=lambda row: -row[2]) == BETA_FROM_STUDIES(*PLACEBO)


def test_a_robust_weight_adds_a_last_flat_row():
    plain = [[a, b, 0.4 * weight] for a, b, weight in BETA_FROM_STUDIES(*PLACEBO)]
    assert BETA_FROM_STUDIES(*PLACEBO, 1, 0.6) == near([*plain, [1, 1, 0.6]])


@pytest.mark.parametrize(
    "evidence",
    [
        pytest.param(([10], [40], 1), id="one study"),
        pytest.param(([10, 14], [40, 50], 1), id="two studies"),
        pytest.param(([0, 0, 0], [50, 80, 100], 1), id="no events"),
        pytest.param(([30, 20], [30, 20], 0.5), id="nothing but events"),
        pytest.param(([5, 95], [100, 100], 1), id="studies in conflict"),
        pytest.param(([5, 95], [100, 100], 0.05), id="conflict that the prior denies"),
        pytest.param(([0, 3, 0], [0, 12, 20], 5), id="an empty study and wide heterogeneity"),
        pytest.param(([0, 50], [1000, 1000], 10, 8), id="rates that round to 1"),
        pytest.param((HUNDRED, [60] * 100, 1), id="100 studies"),
    ],
)
def test_awkward_studies_keep_the_promise(evidence):
    assert map_error(*evidence) < 0.002


def test_a_prior_that_needs_more_components_is_refused_until_it_has_them():
    assert map_error([0], [1000], 1) is None
    assert map_error([0], [1000], 1, components=6) < 0.002


def test_no_heterogeneity_is_one_shared_rate():
    logits = np.linspace(-3, 1, 4001)
    density = stats.binom.pmf(24, 90, expit(logits)) * stats.norm.pdf(logits, 0, 2)
    exact = (density.cumsum() - density / 2) / density.sum()
    prior = BETA_FROM_STUDIES([10, 14], [40, 50], 0)
    assert mixture_cdf(prior, expit(logits)) == pytest.approx(exact, abs=2e-4)


def test_rare_events_still_get_an_effective_sample_size():
    assert 20 < BETA_ESS(BETA_FROM_STUDIES([0, 1, 3, 0], [80, 120, 150, 60], 1, 0.2)) < 410


@pytest.mark.parametrize(
    ("heights", "tolerance"),
    [
        pytest.param(np.ones(101), 1e-4, id="flat"),
        pytest.param(stats.beta.pdf(GRID, 1, 5), 1e-3, id="highest at 0"),
        pytest.param(stats.norm.pdf(GRID, [[0.2], [0.7]], 0.04).sum(0), 0.01, id="two peaks"),
        pytest.param(np.minimum(GRID, 1 - GRID), 2e-3, id="triangle"),
        pytest.param(1.0 * (abs(GRID - 0.4) < 0.2), 0.02, id="box"),
        pytest.param(1 + 50.0 * (GRID == 0.5), 0.02, id="spike on a flat prior"),
        pytest.param(1 + 50.0 * (GRID == 0), 0.02, id="spike at 0"),
        pytest.param(1.0 * (GRID == 0.5), 0.05, id="spike alone"),
    ],
)
def test_a_drawn_curve_is_matched_between_its_points(heights, tolerance):
    mass = heights * np.r_[0.5, np.ones(99), 0.5]
    fitted = mixture_cdf(BETA_FROM_CURVE(GRID, heights), GRID[:-1] + 0.005)
    assert fitted == pytest.approx(mass.cumsum()[:-1] / mass.sum(), abs=tolerance)


def test_a_grid_may_be_rounded_and_in_any_order():
    rates = np.linspace(1, 0, 31)
    fit = BETA_FROM_CURVE(rates.round(2), stats.beta.pdf(rates, 4, 6), 1)
    assert fit == near([[4, 6, 1]], 0.01)


def test_draws_from_one_beta_give_its_maximum_likelihood_fit_and_no_chance_peaks():
    draws = np.random.default_rng(1).beta(3, 7, 1000)
    a, b, _, _ = stats.beta.fit(draws, floc=0, fscale=1)
    assert BETA_FROM_CURVE(draws) == near([[a, b, 1 / 3]] * 3, 1e-5)
    assert BETA_FROM_CURVE(draws[::-1]) == BETA_FROM_CURVE(draws)


@pytest.mark.parametrize("draws", [[5e-324, 1e-200, 0.3], [0, 1], [0, 5e-324, 1e-323, 0.5]])
def test_draws_at_the_edge_of_the_floats_have_a_fit(draws):
    assert np.shape(BETA_FROM_CURVE(draws, None, 1)) == (1, 3)


@settings(max_examples=10)
@given(st.lists(st.tuples(*[st.floats(1, 80)] * 3), min_size=2, max_size=3), st.integers(1, 8))
def test_the_ess_grows_by_the_new_trials_on_average(prior, trials):
    after = sum(
        udfs.BETA_PREDICT(prior, None, s, trials)
        * BETA_ESS(udfs.BETA_UPDATE(prior, None, s, trials))
        for s in range(trials + 1)
    )
    assert after == pytest.approx(BETA_ESS(prior) + trials, rel=1e-7)


@pytest.mark.parametrize(
    ("function", "cells", "reason"),
    [
        (BETA_POOL, ([0, 0], [5, 9]), "no group has any successes"),
        (BETA_POOL, ([0, 9], [5, 9]), "all successes or all failures"),
        (BETA_POOL, ([1e-300, 0], [5, 5]), "outside 0.001 to 1e12"),
        (BETA_FROM_STUDIES, ([5, 12], [10, 10]), "cannot exceed the trials"),
        (BETA_FROM_STUDIES, ([0, 0], [0, 0]), "at least one study"),
        (BETA_FROM_STUDIES, ([1] * 1001, 10), "the most is 1,000"),
        (BETA_FROM_STUDIES, (*PLACEBO, 1, 20), "use 20% or 0.2"),
        (BETA_FROM_CURVE, ([0.3, 0.3],), "two different"),
        (BETA_FROM_CURVE, ([0.3, 0.4], [0, 0]), "above 0"),
        (BETA_FROM_CURVE, ([0.01, 0.02, 0.05, 0.1, 0.2, 0.4], [1, 2, 4, 4, 3, 1]), "evenly spaced"),
        (BETA_FROM_CURVE, ([0.1, 0.2, 0.3, 0.5, 0.6], [1, 2, 4, 2, 1]), "evenly spaced"),
        (BETA_FROM_CURVE, (GRID, 1.0 * (np.arange(101) % 20 == 10)), "more components"),
        (BETA_ESS, ([[0.5, 0.5, 1], [1, 50, 1]],), 'use the method "moment"'),
    ],
)
def test_refusals_give_their_reason(function, cells, reason):
    assert function(*cells) == "#NUM!"
    assert reason in udfs.BAYES_ERRORS()[0][3]
