import numpy as np
import pytest

from bayes_xl.core.families.beta.kernel import Point
from bayes_xl.core.families.beta.tails import lower_tail, upper_tail
from bayes_xl.core.families.mixture import Mixture
from bayes_xl.core.rate.distribution import prob_above, prob_below
from bayes_xl.core.rate.update import update


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize(
    ("quick", "general", "upper"),
    [(prob_below, lower_tail, False), (prob_above, upper_tail, True)],
)
def test_the_quick_tail_agrees_with_the_general_method(quick, general, upper, whole):
    rng = np.random.default_rng(1)
    shapes = 10 ** rng.uniform(-3, 7.5, (2, 20_000))
    a, b = np.ceil(shapes) if whole else shapes
    belief = Mixture.single(a, b)
    x = belief.quantile(10 ** (-250 * rng.random(len(a)) ** 3), upper)
    np.testing.assert_allclose(quick(belief, x), general(a, b, Point.at(x)), 2e-10, 1e-300)


@pytest.mark.parametrize("question", [prob_below, prob_above, Mixture.quantile])
def test_weights_that_cannot_be_computed_give_no_answer(question):
    rivals = Mixture(np.array([[1e9], [3e9]]), np.array([[3e9], [1e9]]), np.full((2, 1), 0.5))
    posterior = update(rivals, np.array([5e8 + 1]), np.array([1e9]))
    assert np.isnan(question(posterior, np.array([0.4]))).all()
