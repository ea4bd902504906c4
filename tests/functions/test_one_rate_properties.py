import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from bayes_xl.functions import call


def powers_of_ten(low, high):
    return st.floats(low, high).map(lambda exponent: 10.0**exponent)


def mixtures(shape):
    return st.lists(st.tuples(shape, shape, st.floats(0.01, 1)), min_size=1, max_size=4)


any_belief = mixtures(powers_of_ten(-3, 12))
# Their quantiles are neither too near 0 or 1, nor too sharp, for a float to hold them.
tame_shape = powers_of_ten(0, 3)
tame_belief = mixtures(tame_shape)
levels = st.floats(0.001, 0.999)
counts = st.tuples(st.integers(0, 500), st.integers(0, 500)).map(sorted)


@given(mixtures(powers_of_ten(-3, 9)), counts, counts)
def test_updating_in_steps_equals_updating_at_once(prior, first, second):
    halfway = call("BETA_UPDATE", prior, None, *first)
    assume(min(row[2] for row in halfway) > 1e-250)
    at_once = call("BETA_UPDATE", prior, None, *np.add(first, second).tolist())
    np.testing.assert_allclose(call("BETA_UPDATE", halfway, None, *second), at_once, 1e-9, 1e-250)


@given(mixtures(powers_of_ten(-3, 9)), counts, counts)
def test_the_evidence_of_a_sequence_is_the_product_of_its_parts(prior, first, second):
    halfway = call("BETA_UPDATE", prior, None, *first)
    assume(min(row[2] for row in halfway) > 1e-250)
    parts = [
        call("BETA_LOG_EVIDENCE", b, None, *c, True) for b, c in [(prior, first), (halfway, second)]
    ]
    whole = call("BETA_LOG_EVIDENCE", prior, None, *np.add(first, second).tolist(), True)
    assert sum(parts) == pytest.approx(whole, abs=1e-9)


@given(any_belief, levels)
def test_complements_sum_to_one(belief, probability):
    x = call("BETA_QUANTILE", belief, None, probability)
    total = call("BETA_PROB_GT", belief, None, x) + call("BETA_PROB_LT", belief, None, x)
    assert total == pytest.approx(1, abs=1e-11)


@given(tame_belief, powers_of_ten(-250, -0.01))
def test_quantile_and_probability_invert_each_other(belief, probability):
    x = call("BETA_QUANTILE", belief, None, probability)
    assert call("BETA_PROB_LT", belief, None, x) == pytest.approx(probability, rel=1e-9, abs=0)


@given(any_belief, levels)
def test_an_hdi_is_no_wider_than_any_other_kind(belief, level):
    kinds = [["hdi"], ["central"], ["upper"], ["lower"]]
    hdi, *others = call("BETA_INTERVAL", belief, None, level, kinds)
    assume(hdi[0] != "#N/A")
    widths = [upper - lower + math.ulp(upper) for lower, upper in others]  # ends round near 1
    assert 0 <= hdi[1] - hdi[0] <= min(widths) + 1e-9 * hdi[1]


@settings(max_examples=30)
@given(tame_shape, tame_shape, levels)
def test_the_search_of_a_mixture_agrees_with_the_methods_for_one_beta(alpha, beta, level):
    assume(max(alpha, beta) > 1.001)
    twice = [[alpha, beta, 1], [alpha, beta, 2]]
    for name, rest in ("BETA_INTERVAL", (level, "hdi")), ("BETA_SUMMARY", ()):
        expected = call(name, alpha, beta, *rest)
        np.testing.assert_allclose(call(name, twice, None, *rest), expected, 1e-8, 1e-12)


@given(tame_belief, levels)
def test_the_density_is_the_slope_of_the_probability(belief, probability):
    x = call("BETA_QUANTILE", belief, None, probability)
    step = 1e-6 * min(x, 1 - x)
    [[before, after]] = call("BETA_PROB_LT", belief, None, [[x - step, x + step]])
    rise = 2 * step * call("BETA_PDF", belief, None, x)
    assert math.isclose(after - before, rise, rel_tol=1e-5, abs_tol=1e-12)
