import math
from statistics import NormalDist

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayes_xl.functions import call

PROBABILITIES = (0.5, 0.025, 0.975)
accuracies = st.floats(0.51, 1)
counts = st.tuples(st.integers(0, 10**6), st.integers(0, 10**6)).map(sorted)


def near(expected):
    return [pytest.approx(expected, rel=1e-7, abs=0)]


def test_with_no_one_tested_the_prior_stands():
    assert call("BAYES_PREVALENCE", 0, 0, 0.9, 0.8) == near(PROBABILITIES)


def test_a_test_that_is_barely_informative_tells_nothing():
    assert call("BAYES_PREVALENCE", 30, 100, 0.5, 0.5 + 2**-52) == near(PROBABILITIES)


@given(counts)
def test_a_perfect_test_gives_the_beta_posterior(count):
    positives, tested = count
    expected = call("BETA_QUANTILE", positives + 1, tested - positives + 1, [PROBABILITIES])[0]
    assert call("BAYES_PREVALENCE", positives, tested, 1, 1) == near(expected)


@given(counts, accuracies, accuracies)
def test_negatives_mirror_positives(count, sensitivity, specificity):
    positives, tested = count
    [[median, lower, upper]] = call("BAYES_PREVALENCE", *count, sensitivity, specificity)
    [mirrored] = call("BAYES_PREVALENCE", tested - positives, tested, specificity, sensitivity)
    assert 0 < lower < median < upper < 1
    assert mirrored == pytest.approx([1 - median, 1 - upper, 1 - lower], abs=1e-8)


@pytest.mark.parametrize("tested", [1e3, 1e12, 1e200])
@pytest.mark.parametrize("specificity", [0.75, 1])
def test_no_positives_however_many_are_tested(tested, specificity):
    """The chance of a negative, to the power tested + 1, is the probability above."""
    scale = specificity / (0.9 + specificity - 1)
    expected = [-scale * math.expm1(math.log1p(-p) / (tested + 1)) for p in PROBABILITIES]
    assert call("BAYES_PREVALENCE", 0, tested, 0.9, specificity) == near(expected)


@pytest.mark.parametrize("tested", [1e20, 1e300])
def test_only_the_expected_false_positives_leave_half_a_normal(tested):
    deviation = math.sqrt(0.25 * 0.75 / tested) / 0.75
    expected = [deviation * NormalDist().inv_cdf((1 + p) / 2) for p in PROBABILITIES]
    assert call("BAYES_PREVALENCE", tested / 4, tested, 1, 0.75) == near(expected)


@pytest.mark.parametrize(
    "arguments", [(11, 10, 0.9, 0.9), (1, 10, 0.9, 0.05), (1, 10, 0.9, 0.9, 1)]
)
def test_refusals(arguments):
    assert call("BAYES_PREVALENCE", *arguments) == [["#NUM!"] * 3]
