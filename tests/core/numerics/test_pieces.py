"""The small tools, against exact fractions and python-flint."""

from fractions import Fraction

import numpy as np
import pytest
from flint import arb
from hypothesis import given
from hypothesis import strategies as st

from bayes_xl.core.arrays import in_blocks
from bayes_xl.core.numerics.gauss import gauss_rule
from bayes_xl.core.numerics.products import cross_difference, surplus
from bayes_xl.core.numerics.stirling import deviance, stirling_remainder
from tests import oracle


def test_a_gauss_rule_is_exact_for_polynomials():
    nodes, weights, cumulative, coefficients = gauss_rule(6)
    assert weights @ nodes**11 == pytest.approx(1 / 12, rel=1e-14)
    assert cumulative @ nodes**5 == pytest.approx(nodes**6 / 6, abs=1e-15)
    assert coefficients @ nodes == pytest.approx([0.5, 0.5, 0, 0, 0, 0], abs=1e-14)


@pytest.mark.parametrize("rows", [0, 3, 4, 9])
def test_blocks_give_what_one_call_gives(rows):
    table, column = np.arange(2.0 * rows).reshape(2, rows), np.arange(rows)
    assert np.array_equal(in_blocks(4, np.multiply, table, column), table * column)


@given(st.floats(1e-3, 1e12), st.floats(1e-3, 1e12), st.floats(1e-3, 1e12))
def test_products_that_cancel_keep_their_difference(a, b, c):
    d = a * b / c
    exact = Fraction(a) * Fraction(b) - Fraction(c) * Fraction(d)
    assert cross_difference(a, b, c, d) == pytest.approx(float(exact), rel=1e-15, abs=0)


@given(st.floats(1, 1e308), st.floats(1e-9, 1))
def test_the_surplus_over_a_rounded_product_is_its_rounding(total, share):
    exact = Fraction(total * share) - Fraction(total) * Fraction(share)
    assert surplus(total * share, total, share) == float(exact)


@pytest.mark.parametrize("x", [0.001, 0.5, 9.99, 10, 1e3, 1e12])
def test_stirling_remainder(x):
    exact = arb(x).lgamma() - (arb(x) - 0.5) * arb(x).log() + x - (2 * arb.pi()).log() / 2
    assert stirling_remainder(np.array([float(x)])) == pytest.approx(float(exact), rel=1e-12, abs=0)


@pytest.mark.parametrize("u", [-0.9, -0.19, -0.18, -1e-9, 1e-5, 0.22, 0.23, 1e6])
def test_deviance_keeps_its_digits_on_both_sides_of_the_series(u):
    exact = 4 * (u - (oracle.ONE + u).log())
    got = deviance(4.0, np.array([4 * u]), np.log1p([u]))
    assert got == pytest.approx(float(exact), rel=3e-15, abs=0)
