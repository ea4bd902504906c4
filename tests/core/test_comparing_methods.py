"""Each shortcut for comparing rates gives what the general method does."""

import numpy as np
import pytest

from bayes_xl.core.compare.best import best_of
from bayes_xl.core.compare.interval import central_interval
from bayes_xl.core.families.beta.exceedance import by_quadrature, invert, prob_exceeds, recurrence
from bayes_xl.core.families.family import Measure
from bayes_xl.core.families.mixture import Mixture
from tests import oracle
from tests.accuracy.checks_comparing import draw_pair


@pytest.fixture(scope="module")
def table():
    """Pairs from the whole range, but for those too sharp for quadrature's far tails."""
    rng = np.random.default_rng(0)
    pairs = np.transpose([draw_pair(rng) for _ in range(4000)])
    return pairs[:, np.minimum(pairs[::2], pairs[1::2]).max(axis=0) < 1e9]


def test_the_fast_path_agrees_with_quadrature(table):
    np.testing.assert_allclose(prob_exceeds(*table), by_quadrature(table), rtol=3e-10, atol=1e-260)


def test_the_inversion_knows_when_its_nodes_are_too_few(table):
    (probability, error), exact = invert(table), by_quadrature(table)
    assert np.all(np.abs(probability - exact) <= error + 3e-10 * exact + 1e-260)


def test_the_recurrence_gives_the_change():
    shapes = np.array([0.3, 17.5, 2.0, 6.25])
    exact = oracle.prob_greater(*shapes + 5) - oracle.prob_greater(*shapes)
    assert recurrence(shapes[:, None], 5).probability == pytest.approx(float(exact), rel=1e-12)


@pytest.mark.parametrize("measure", Measure)
def test_the_expansion_is_close_for_large_counts(measure):
    first, second = (Mixture.single(*np.array([[a], [b]])) for a, b in [(1100.0, 9e3), (1e3, 2e4)])
    guess, per_score = first.rough_margin(second, np.array([1.959963984540]), measure)
    _, upper = central_interval(first, second, np.array([0.95]), measure)
    assert abs(guess.value - upper) < 1e-5 * per_score


def test_the_start_for_mixtures_finds_the_right_bump():
    """Of the top 2.5%, all is in the bump that holds 5%: the quantile is that bump's middle."""
    first = Mixture(np.array([[1e3], [6e3]]), np.array([[9e3], [4e3]]), np.array([[0.95], [0.05]]))
    second, z = Mixture.single(np.array([2e3]), np.array([8e3])), np.array([1.959963984540])
    guess, _ = first.rough_margin(second, z, Measure.DIFFERENCE)
    assert guess.value == pytest.approx(0.6 - 0.2, abs=1e-4)


def test_groups_together_give_what_each_does_alone(table):
    alpha, beta = (shapes[:, :240].reshape(4, -1) for shapes in (table[::2], table[1::2]))
    alone = [
        best_of(Mixture.single(a[:, None], b[:, None]))
        for a, b in zip(alpha.T, beta.T, strict=True)
    ]
    np.testing.assert_allclose(
        best_of(Mixture.single(alpha, beta)), np.dstack(alone), rtol=0, atol=1e-12
    )


def test_the_search_recovers_from_a_guess_of_the_wrong_sign():
    """The expansion puts this lower end at a ratio of e^-700."""
    shapes = np.array([[147], [104132.883], [0.00147445781], [998659]])
    first, second = Mixture.single(*shapes[:2]), Mixture.single(*shapes[2:])
    [lower], _ = central_interval(first, second, np.array([0.95]), Measure.LIFT)
    assert float(oracle.prob_greater(*shapes[:, 0], ratio=1 + lower)) == pytest.approx(0.975, 1e-8)


def test_a_lift_just_below_the_largest_float():
    shapes = np.array([[0.14030175238760664], [311883.59], [0.005216101127777683], [2785995942.56]])
    first, second = Mixture.single(*shapes[:2]), Mixture.single(*shapes[2:])
    _, [upper] = central_interval(first, second, np.array([0.95]), Measure.LIFT)
    assert float(oracle.prob_greater(*shapes[:, 0], ratio=upper)) == pytest.approx(0.025, 1e-8)
