import math

import pytest

from bayes_xl.functions import call


@pytest.mark.parametrize("trials", [0, 1, 2.5, 1e6, 1e15, 1e308])
@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_a_uniform_prior_makes_every_count_equally_likely(share, trials):
    got = call("BETA_LOG_EVIDENCE", 1, 1, share * trials, trials)
    assert got == pytest.approx(-math.log1p(trials), rel=1e-12, abs=0)


@pytest.mark.parametrize("ordered", [False, True])
def test_nearly_certain_data_keep_their_digits(ordered):
    expected = pytest.approx(-math.log1p(1e-15), rel=1e-11, abs=0)
    assert call("BETA_LOG_EVIDENCE", 0.001, 1e12, 0, 1, ordered) == expected
    assert call("BETA_LOG_EVIDENCE", 1e12, 0.001, 1, 1, ordered) == expected


def test_a_mixture_weighs_its_components():
    mixture = [[1, 3, 3], [3, 1, 1]]  # its mean is 3/8
    assert call("BETA_LOG_EVIDENCE", mixture, None, 1, 1) == pytest.approx(math.log(3 / 8))
    assert call("BETA_BAYES_FACTOR", mixture, None, 1, 1, 0.25) == pytest.approx(1.5)


def test_no_data_favour_neither_side():
    assert call("BETA_BAYES_FACTOR", 1e12, 3, 0, 0, 1e-300) == 1


@pytest.mark.parametrize("trials", [1e12, 1e20, 1e308])
def test_huge_counts_at_the_null_rate_favour_it(trials):
    got = call("BETA_BAYES_FACTOR", 1, 1, trials / 2, trials, 0.5)
    assert got == pytest.approx((math.pi / 2 / trials) ** 0.5, rel=1e-11, abs=0)


def test_a_factor_that_rounding_would_decide_is_refused():
    assert call("BETA_BAYES_FACTOR", 1e12, 1e12, 0, 1e7, 0.5) == "#NUM!"
    assert "too far from both hypotheses" in str(call("BAYES_ERRORS"))
    assert call("BETA_BAYES_FACTOR", 1e12, 1e12, 0, 1e7, 0.4) == 0


def test_more_successes_than_trials_are_refused():
    assert call("BETA_LOG_EVIDENCE", 1, 1, 3, 2) == "#NUM!"
    assert call("BETA_BAYES_FACTOR", 1, 1, 3, 2, 0.5) == "#NUM!"
