"""Closed forms, identities and refusals of the GAMMA_ and MEAN_ functions."""

import math
import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bayes_xl.core.families import student_t
from bayes_xl.functions import FUNCTIONS, call
from tests import oracle_families as oracle
from tests.cases import near


def powers(low, high):
    return st.floats(low, high).map(lambda exponent: 10**exponent)


gammas = st.tuples(powers(-3, 9), powers(-6, 6))
samples = st.tuples(st.floats(-1e3, 1e3), powers(-3, 3), powers(0.5, 12))


def reason():
    return call("BAYES_ERRORS")[0][3]


@pytest.mark.parametrize("margin", [-1e200, -40, -0.3, 0, 2, 1e9, 1e200])
def test_two_samples_of_two_differ_by_a_cauchy(margin):
    exact = math.atan2((3 + 5) / math.sqrt(2), margin - (7 - 6)) / math.pi
    assert call("MEAN_PROB_BEATS", 7, 3, 2, 6, 5, 2, margin) == near(exact, 1e-10)
    arms = oracle.StudentT.of_sample(7, 3, 2), oracle.StudentT.of_sample(6, 5, 2)
    assert float(oracle.prob_beats(*arms, margin, "difference")) == near(exact, 1e-14)


@pytest.mark.parametrize("margin", [-9, -0.1, 0, 0.5, 200])
def test_two_exponentials_differ_by_a_laplace(margin):
    exact = 3 / 5 * math.exp(-2 * margin) if margin > 0 else 1 - 2 / 5 * math.exp(3 * margin)
    assert call("GAMMA_PROB_BEATS", 1, 2, 1, 3, margin) == near(exact, 1e-10)
    arms = oracle.Gamma(1, 2), oracle.Gamma(1, 3)
    assert float(oracle.prob_beats(*arms, margin, "difference")) == near(exact, 1e-14)


def test_the_lowest_of_exponentials_is_exponential():
    exact = [[rate / 10, 1 / rate - 1 / 10] for rate in (2, 3, 5)]
    assert call("GAMMA_BEST", 1, [[2], [3], [5]], True) == near(exact, 1e-11)
    of_oracle = oracle.best_of([oracle.Gamma(1, rate) for rate in (2, 3, 5)], True)
    assert np.array(of_oracle, float).T.tolist() == near(exact, 1e-14)


def test_a_mean_far_from_zero_keeps_its_digits():
    """Timestamps, say. Each of these sums is exact in binary."""
    close, far = ([shift + 0.125, 0.5, 30, shift, 0.25, 7] for shift in (0, 2.0**45))
    assert call("MEAN_PROB_BEATS", *far, 0.01) == near(call("MEAN_PROB_BEATS", *close, 0.01))
    assert call("MEAN_DIFF_INTERVAL", *far) == near(call("MEAN_DIFF_INTERVAL", *close))
    assert call("MEAN_BEST", [far[:3], far[3:]]) == near(call("MEAN_BEST", [close[:3], close[3:]]))


def test_an_interval_narrower_than_a_rounding_error_is_its_centre():
    assert call("MEAN_DIFF_INTERVAL", 1.7e308, 1, 10, 0, 1, 10) == [[1.7e308, 1.7e308]]


def test_an_arm_that_cannot_lose_has_no_loss():
    """Two degrees of freedom leave much of the mean in the far tail."""
    assert call("MEAN_BEST", [[1e40, 1, 3], [0, 1, 3]]) == [[1, 0], [0, near(1e40)]]
    assert call("MEAN_BEST", 5, 1, 3) == [[1, 0]]


def test_of_many_heavy_tailed_arms_only_those_with_a_chance_get_panels():
    """Each of these would ask for its own, and need gigabytes. Two of them tie far ahead."""
    behind = [[-1e6 - 50 * arm, 1, 3] for arm in range(998)]
    results = call("MEAN_BEST", [[0, 1, 3], [0, 1, 3], *behind])
    assert [arm[0] for arm in results] == near([0.5, 0.5] + [0] * 998, 0, 1e-9)


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_leaving_out_the_hopeless_range_changes_nothing(monkeypatch, lower_is_better):
    rng = np.random.default_rng(0)
    arms = np.column_stack([rng.normal(0, 9, 30), rng.lognormal(0, 2, 30), rng.uniform(3, 6, 30)])
    pruned = call("MEAN_BEST", arms, None, None, lower_is_better)
    monkeypatch.setattr(student_t, "_FEW_ARMS", 30)
    assert pruned == near(call("MEAN_BEST", arms, None, None, lower_is_better), 1e-10, 1e-12)


def test_the_search_recovers_from_a_guess_outside_the_support():
    """The expansion puts this lower end at a ratio of e^700."""
    [[lower, _]] = call("GAMMA_DIFF_INTERVAL", 1.5, 0.08, 0.0025, 1e-5, 1 - 2**-26, "lift")
    tail = 1 - oracle.prob_beats(oracle.Gamma(1.5, 0.08), oracle.Gamma(0.0025, 1e-5), lower, "lift")
    assert float(tail) == near(2**-27, 1e-6)


def test_a_lift_of_minus_one_asks_for_the_sign():
    exact = stats.t.sf(0, 9, loc=0.3, scale=2 / math.sqrt(10))
    assert call("MEAN_PROB_BEATS", 0.3, 2, 10, 5, 1, 10, -1, "lift") == near(exact, 1e-10)
    assert call("GAMMA_PROB_BEATS", 0.5, 2, 30, 1, -1, "lift") == 1


def test_a_lift_has_an_interval_while_its_denominator_does():
    """At the highest level there is, 1 less the tail is 1."""
    [[lower, upper]] = call("MEAN_DIFF_INTERVAL", 9, 1, 500, 8, 1, 500, 1 - 2**-53, "lift")
    assert call("MEAN_PROB_BEATS", 9, 1, 500, 8, 1, 500, upper, "lift") == near(2**-54, 1e-7)
    assert 0 < lower < upper


def test_an_update_is_the_two_samples_together():
    def summary(values):
        return [statistics.mean(values), statistics.stdev(values), len(values)]

    earlier, later = [3.5, -1, 8], [12, 9.25, 11, 30]
    posterior = call("MEAN_UPDATE", *summary(earlier), *summary(later))
    assert posterior == near([summary(earlier + later)])
    assert call("MEAN_INTERVAL", posterior) == near(call("MEAN_INTERVAL", *posterior[0]))


def test_jeffreys_prior_has_a_rate_of_zero():
    assert call("GAMMA_UPDATE", 0.5, 0, 30, 410) == [[30.5, 410]]


@pytest.mark.parametrize("tail", ["exactly", "at most", "at least"])
def test_prediction_is_negative_binomial(tail):
    events, reference = np.arange(40), stats.nbinom(30.5, 410 / 510)
    exact = {"exactly": reference.pmf, "at most": reference.cdf}.get(
        tail, lambda k: reference.sf(k - 1)
    )
    assert call("GAMMA_PREDICT", 30.5, 410, [events.tolist()], 100, tail) == near(
        [exact(events).tolist()], 1e-10
    )


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (("GAMMA_UPDATE", 0.5, 0, 0, 0), "exposure is 0: with a prior rate of 0"),
        (("GAMMA_PROB_GT", 0.5, 0, 1), "rate is 0"),
        (("GAMMA_PREDICT", 2, 1, 2.5, 1), "events is 2.5"),
        (("GAMMA_PROB_BEATS", 2, 1, 2, 1, -5, "lift"), "write 5% behind as -5%"),
        (("GAMMA_PROB_BEATS", 1e12, 1e6, 1e12, 1e6, 40), "billions of events"),
        (("GAMMA_BEST", 2, [[1e-200], [1e200]]), "over 1e300 times the smallest"),
        (("MEAN_INTERVAL", 5, 0, 10), "sd is 0"),
        (("MEAN_INTERVAL", 5, 1, 1), "size is 1"),
        (("MEAN_UPDATE", 5, 1, 1e12, 5, 1, 2), "the two sizes together"),
        (("MEAN_BEST", [[1], [2]], 1, [[2], [9]]), "sizes is 2"),
        (("MEAN_PROB_BEATS", 5, 1, 9, -5, 1, 9, 0, "lift"), "mean2 is -5: a lift needs it above 0"),
        (("MEAN_DIFF_INTERVAL", 5, 1, 9, 0.7, 1, 9, 0.95, "lift"), "its whole interval above 0"),
    ],
)
def test_a_refusal_names_its_cause(cells, cause):
    assert set(np.ravel(call(*cells))) == {"#NUM!"}
    assert cause in reason()


@pytest.mark.parametrize(("family", "arms"), [("GAMMA", gammas), ("MEAN", samples)])
@given(data=st.data(), lower_is_better=st.booleans())
def test_the_best_of_two_is_the_one_that_beats_the_other(family, arms, data, lower_is_better):
    first, second = data.draw(arms), data.draw(arms)
    results = call(f"{family}_BEST", [first, second], *[None] * (len(first) - 1), lower_is_better)
    beats = call(f"{family}_PROB_BEATS", *first, *second)
    assert results[lower_is_better][0] == near(beats, 0, 1e-9)


@pytest.mark.parametrize(("family", "arms"), [("GAMMA", gammas), ("MEAN", samples)])
@given(data=st.data(), level=st.floats(0.01, 0.99))
def test_each_end_leaves_its_tail(family, arms, data, level):
    first, second = (
        data.draw(arms.filter(lambda arm: abs(arm[0]) > 0.5 and arm[-1] < 1e6)) for _ in "xy"
    )
    ends = call(f"{family}_DIFF_INTERVAL", *first, *second, level)
    tails = [[(1 + level) / 2, (1 - level) / 2]]
    assert call(f"{family}_PROB_BEATS", *first, *second, ends) == near(tails, 0, 1e-8)


@pytest.mark.parametrize("name", ["GAMMA_BEST", "MEAN_BEST"])
@pytest.mark.parametrize("lower_is_better", [False, True])
def test_groups_together_give_what_each_does_alone(name, lower_is_better):
    function = FUNCTIONS[name]
    lists = 3 + np.random.default_rng(0).lognormal(0, 3, (len(function.arguments) - 1, 4, 60))
    alone = [call(name, *group[..., None], lower_is_better) for group in lists.transpose(2, 0, 1)]
    with np.errstate(all="ignore"):
        together = function.in_groups(
            function.distributions[0].family.make(*lists), lower_is_better
        )
    np.testing.assert_allclose(together.T, alone, rtol=1e-9, atol=1e-9)
