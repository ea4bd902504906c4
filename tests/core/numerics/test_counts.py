import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bayes_xl.core.numerics.counts import exceeding, reaching, smallest_count


def search(rising, targets, guesses, high=1e9):
    targets, guesses = np.array(targets, float), np.array(guesses, float)
    low, high = np.zeros_like(targets), np.full_like(targets, high)
    return smallest_count(rising, targets, low=low, high=high, guess=guesses).tolist()


@given(st.lists(st.tuples(st.integers(-5, 2 * 10**9), st.floats()), min_size=1))
def test_any_guess_leads_to_the_smallest_count(rows):
    targets, guesses = zip(*rows, strict=True)
    expected = [min(max(target, 0), 10**9 + 1) for target in targets]
    assert search(lambda k, _: k, targets, guesses) == expected


def test_a_right_guess_costs_two_evaluations():
    tried = []
    assert search(lambda k, _: tried.extend(k) or k, [1234], [1233.4]) == [1234]
    assert tried == [1234, 1233]


def test_an_unknown_value_spoils_only_its_own_row():
    unknown, known = search(lambda k, rows: np.where(rows == 0, np.nan, k), [5, 7], [0, 0])
    assert np.isnan(unknown)
    assert known == 7


def test_rounding_neither_breaks_a_tie_nor_makes_one():
    assert reaching(0.07 * 100) <= 7 < exceeding(7)
    assert exceeding(7) > 0.07 * 100
    assert reaching(7 + 1e-10) > 7
