"""Corners of Bayes' rule and of the Gamma and Normal pairs. cases.json has the worked examples."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayes_xl import udfs

probabilities = st.floats(0.001, 0.999)
accuracies = st.floats(0.51, 0.999)


def test_tiny_likelihoods_do_not_underflow():
    assert udfs.BAYES_POSTERIOR(1e-200, 3e-200, 1e-200) == pytest.approx(3e-200, rel=1e-12, abs=0)
    posterior = udfs.BAYES_PARTITION([[1], [1]], [[1e-200] * 5, [1e-200] * 4 + [3e-200]])
    assert posterior == [[pytest.approx(0.25)], [pytest.approx(0.75)]]


def test_a_perfect_test_is_decisive_and_cannot_contradict_itself():
    assert udfs.BAYES_TEST(0.01, 0.9, 1, 1) == 1
    assert udfs.BAYES_TEST(0.01, 1, 0.9, 0, 1) == 0
    assert udfs.BAYES_TEST(0.01, 1, 1, 0, 0) == pytest.approx(0.01)
    assert udfs.BAYES_TEST(0.01, 1, 1, 1, 1) == "#NUM!"


def test_results_too_many_to_weigh_are_refused_unless_they_are_decisive():
    assert udfs.BAYES_TEST(0.3, 0.9, 0.9, 1e15, 1e15) == "#NUM!"
    assert udfs.BAYES_TEST(0.3, 0.9, 0.9, 1e15, 1e14) == 1


def test_a_false_positive_rate_typed_as_specificity_gets_a_hint():
    assert udfs.BAYES_TEST(0.001, 0.95, 0.02, 1) == "#NUM!"
    assert "1 minus the false-positive rate" in udfs.BAYES_ERRORS()[0][3]


@given(probabilities, accuracies, accuracies)
def test_results_in_steps_equal_results_at_once(prior, sensitivity, specificity):
    after_positive = udfs.BAYES_POSTERIOR(prior, sensitivity, 1 - specificity)
    in_steps = udfs.BAYES_POSTERIOR(after_positive, 1 - sensitivity, specificity)
    assert udfs.BAYES_TEST(prior, sensitivity, specificity, 1, 1) == pytest.approx(in_steps)


@given(st.lists(probabilities, min_size=2, max_size=6))
def test_a_partition_loses_what_its_table_of_outcomes_loses(prices):
    outcomes = [[int(i == j) for j in range(len(prices))] for i in range(len(prices))]
    [loss], *_ = udfs.BAYES_DUTCH_BOOK(prices, outcomes)
    assert loss == pytest.approx(abs(sum(prices) - 1), abs=1e-9)
    assert udfs.BAYES_DUTCH_BOOK(prices)[0] == [pytest.approx(loss, abs=1e-9)]


def test_decimal_prices_that_sum_to_one_are_coherent():
    assert udfs.BAYES_DUTCH_BOOK([[0.1]] * 10) == [[0]] * 11


def test_no_data_leave_the_prior():
    assert udfs.NORMAL_UPDATE(170, 10, 175, 8, 0) == [[170, 10]]
    assert udfs.GAMMA_UPDATE(2, 1, 0, 0) == [[2, 1]]


def test_events_need_exposure():
    assert udfs.GAMMA_UPDATE(2, 1, 5, 0) == [["#NUM!", "#NUM!"]]


def test_whole_stakes_are_exactly_whole():
    book = udfs.BAYES_DUTCH_BOOK([[0.6], [0.6], [0.2]], [[1, 0], [0, 1], [1, 1]])
    assert book == [[pytest.approx(1)], [1], [1], [-1]]
