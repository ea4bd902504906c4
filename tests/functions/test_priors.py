"""Priors from beliefs and from groups, and the sceptic's tipping point."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayes_xl.functions import call
from tests import oracle
from tests.accuracy.checks_priors import Groups, newton

shapes = st.floats(-0.5, 8).map(lambda exponent: 10**exponent)


def fit(successes, trials):
    return call("BETA_FIT", [list(successes)], [list(trials)])


def reason():
    return call("BAYES_ERRORS")[0][3]


@given(shapes, shapes, st.floats(0.01, 0.45), st.floats(0.55, 0.9))
def test_two_quantiles_give_back_their_beta(alpha, beta, low, high):
    alpha, beta = sorted([alpha, beta])  # a float near 1 is too coarse to give it back
    lower, upper = ((float(oracle.beta_ppf(p, alpha, beta)), p) for p in (low, high))
    got = call("BETA_FROM_QUANTILES", *lower, *upper)
    assert got == [pytest.approx([alpha, beta], rel=1e-7)]
    assert call("BETA_FROM_QUANTILES", *upper, *lower) == got


@pytest.mark.parametrize("alpha", [0.002, 1, 40])
def test_quantiles_of_a_power_law(alpha):
    got = call("BETA_FROM_QUANTILES", 1e-6, 1e-6**alpha, 0.5, 0.5**alpha)
    assert got == [pytest.approx([alpha, 1], rel=1e-7)]


@pytest.mark.parametrize(
    ("successes", "trials", "firm"),
    [
        ([500, 500, 0, 10, 0, 10], [1000, 1000, 10, 10, 10, 10], False),
        ([4900, 5100] * 10 + [0, 10], [10_000] * 20 + [10, 10], True),
        ([4900, 5100] + [0, 10] * 5, [10_000] * 2 + [10, 10] * 5, False),
        ([5e11 - 3e6, 5e11, 5e11 + 3e6], [1e12] * 3, True),
        ([45 - 1e-4, 55], [100, 100], True),
    ],
)
def test_a_fit_is_the_highest_peak(successes, trials, firm):
    [got], groups = fit(successes, trials), Groups(successes, trials)
    assert got == pytest.approx([float(x) for x in newton(groups.gradient, got)], rel=1e-7)
    assert groups.log_likelihood(*got) > groups.log_likelihood(*groups.best_on_grid())
    assert (sum(got) > 100) == firm


def test_groups_too_large_for_sampling_error_fit_as_their_rates_do():
    rates = np.array([0.2, 0.5, 0.3])

    def beta_score(a, b):
        logs = np.log(rates).mean(), np.log1p(-rates).mean()
        return [x.digamma() - (a + b).digamma() - y for x, y in zip((a, b), logs, strict=True)]

    expected = [float(shape) for shape in newton(beta_score, [5, 10])]
    assert fit(rates * 1e300, [1e300] * 3) == [pytest.approx(expected, rel=1e-7)]


def test_a_fit_ignores_order_repetition_and_empty_groups():
    successes, trials = [2, 9, 4, 15, 7], [40, 50, 45, 48, 60]
    [plain] = fit(successes, trials)
    again = fit([0, *successes[::-1] * 1000], [0, *trials[::-1] * 1000])
    assert again == [pytest.approx(plain, rel=1e-9)]
    assert fit(np.subtract(trials, successes), trials) == [pytest.approx(plain[::-1], rel=1e-9)]


@pytest.mark.parametrize(
    ("successes", "trials", "words"),
    [
        ([0, 0], [5, 9], "any successes"),
        ([0, 0], [0, 0], "any successes"),
        ([5, 9], [5, 9], "any failures"),
        ([0, 9, 1], [5, 9, 1], "all successes or all failures"),
        ([3], [10], "no more than chance"),
        ([10, 11, 9], [100, 100, 100], "no more than chance"),
        ([0, 1, 1, 2], [2, 2, 2, 2], "no more than chance"),  # exactly the binomial's spread
        ([45, 55], [100, 100], "no more than chance"),  # the same
        ([5e5] * 9 + [0, 10], [1e6] * 9 + [10, 10], "no more than chance"),  # above a lower peak
        ([45 - 1e-8, 55], [100, 100], "equally well"),
        ([0] * 3000 + [9] * 3000 + [4], [9] * 6001, "outside 0.001 to 1e12"),
        ([5e14 - 1e8, 5e14 + 1e8], [1e15, 1e15], "outside 0.001 to 1e12"),
        ([3, 11], [10, 10], "cannot exceed the trials"),
    ],
)
def test_each_kind_of_no_fit_has_its_reason(successes, trials, words):
    assert fit(successes, trials) == "#NUM!"
    assert words in reason()


@given(
    st.integers(0, 60),
    st.integers(0, 8),
    st.floats(0.02, 0.98),
    st.sampled_from([1, 0.99, 0.5]),
    st.floats(0.55, 0.999),
)
def test_every_weaker_sceptic_is_convinced(successes, failures, threshold, share, confidence):
    mean = threshold * share

    def is_convinced(size):
        alpha, beta = successes + size * mean, failures + size * (1 - mean)
        return oracle.beta_sf(threshold, alpha, beta) >= confidence

    got = call("BETA_TIPPING_POINT", successes, successes + failures, mean, threshold, confidence)
    assert not is_convinced(got * (1 + 1e-7) + 1e-12)
    assert got == 0 or all(map(is_convinced, got * np.geomspace(1e-6, 1 - 1e-7, 25)))


@pytest.mark.parametrize(
    "cells",
    [
        (0, 10, 0.5, 0.5),
        (0, 0, 0.5, 0.5),
        (6, 10, 0.5, 0.5),
        (10, 10, 0.5, 1),
        (2, 3, 0.5, 0.5, 0.75),  # Beta(2, 1) has exactly 0.75 above 0.5
    ],
)
def test_data_that_convince_nobody_tip_at_zero(cells):
    assert call("BETA_TIPPING_POINT", *cells) == 0


@pytest.mark.parametrize("trials", [1e20, 1e100, 1e290])
def test_huge_counts_tip_where_the_posterior_mean_meets_the_threshold(trials):
    got = call("BETA_TIPPING_POINT", 0.8 * trials, trials, 0.4, 0.5)
    assert got == pytest.approx(3 * trials, rel=1e-7)


@pytest.mark.parametrize("trials", [1e10, 1e15, 1e20, 1e100])
def test_a_sceptic_at_the_threshold_tips_where_a_normal_posterior_does(trials):
    z = 1.6448536269514722
    got = call("BETA_TIPPING_POINT", 0.8 * trials, trials, 0.3, 0.3, 0.95)
    assert got == pytest.approx((0.5 * trials / z) ** 2 / 0.21 - trials, rel=1e-7)


@pytest.mark.parametrize(
    ("name", "cells", "words"),
    [
        ("BETA_FROM_MEAN", (0, 10), "above 0 and below 1"),
        ("BETA_FROM_MEAN", (1e-5, 10), "below 0.001"),
        ("BETA_FROM_QUANTILES", (0.3, 0.5, 0.3, 0.9), "must differ"),
        ("BETA_FROM_QUANTILES", (0.3, 0.9, 0.5, 0.5), "larger probability"),
        ("BETA_FROM_QUANTILES", (0.3, 0.5, 0.5, 0.5), "larger probability"),
        ("BETA_FROM_QUANTILES", (0.3, 0.5, 0.3 + 1e-9, 0.5 + 1e-9), "too close"),
        ("BETA_FROM_QUANTILES", (0.3, 0.1, 0.3 + 1e-9, 0.9), "above 1e12"),
        ("BETA_FROM_QUANTILES", (0.01, 0.5, 0.99, 0.5001), "below 0.001"),
        ("BETA_FROM_QUANTILES", (1e-200, 0.1, 2e-200, 0.9), "above 1e12"),
        ("BETA_TIPPING_POINT", (12, 15, 0.6, 0.5), "cannot exceed the threshold"),
        ("BETA_TIPPING_POINT", (12, 15, 0.5, 0.5, 0.5), "above 0.5"),
        ("BETA_TIPPING_POINT", (2, 3, 0.5, 0.5, 0.75 - 1e-11), "next to nothing"),
        ("BETA_TIPPING_POINT", (8e199, 1e200, 0.5, 0.5), "above 1e300"),
    ],
)
def test_refusals(name, cells, words):
    assert set(np.ravel(call(name, *cells))) == {"#NUM!"}
    assert words in reason()


def test_a_stated_prior_that_should_be_whole_is():
    assert call("BETA_FROM_MEAN", 0.9, 10) == [[9, 1]]
    assert call("BETA_FROM_QUANTILES", 0.25, 0.25, 0.75, 0.75) == [[1, 1]]
