"""One Beta in places that the spreadsheet functions do not show, against the oracle."""

import itertools

import numpy as np
import pytest
from flint import arb

from bayes_xl.core.families.beta.kernel import (
    Point,
    log_beta_ratio,
    log_kernel,
    log_peak,
    logit_at_drop,
)
from bayes_xl.core.families.beta.quantile import logit_quantile
from bayes_xl.core.families.beta.tails import log_lower_tail
from tests import oracle

SHAPES = [0.001, 0.5, 1, 19.5, 20, 1000, 1e12]
A, B = np.array(list(itertools.product(SHAPES, repeat=2))).T


def exact_point(t):
    return 1 / (1 + arb(-t).exp()), 1 / (1 + arb(t).exp())


@pytest.mark.parametrize("t", [-1e5, -800, -30, -1, 2, 30, 800])
def test_log_tails_go_on_where_the_tails_and_the_rate_underflow(t):
    tails = [
        oracle.Beta(a, b).tails(*(v.mid() for v in exact_point(t)))
        for a, b in zip(A, B, strict=True)
    ]
    exact = np.array([[float(tail.log()) for tail in pair] for pair in tails])
    point = Point.from_logit(np.full_like(A, t))
    assert log_lower_tail(A, B, point) == pytest.approx(exact[:, 0], rel=1e-12, abs=1e-12)
    log_upper_tail = log_lower_tail(B, A, point.mirrored())
    assert log_upper_tail == pytest.approx(exact[:, 1], rel=1e-12, abs=1e-12)


@pytest.mark.parametrize("probability", [1e-300, 1e-9, 0.3, 0.5, 0.999])
def test_logit_quantile(probability):
    exact = [
        float(oracle.Beta(a, b).logit_ppf(arb(probability))) for a, b in zip(A, B, strict=True)
    ]
    got = logit_quantile(A, B, np.full_like(A, probability))
    assert got == pytest.approx(exact, rel=1e-12, abs=1e-11)


@pytest.mark.parametrize("depth", [0.1, 5, 700])
def test_the_kernel_has_dropped_by_the_depth(depth):
    t = logit_at_drop(A, B, depth)
    assert np.all(t < np.log(A / B))
    assert log_peak(A, B) - log_kernel(A, B, Point.from_logit(t)) == pytest.approx(depth, rel=1e-7)


@pytest.mark.parametrize(
    "table",
    [(1e12, 1e12, 6, 6), (1e12, 3e11, 1e12 + 3e6, 3e11), (0.001, 5, 0.5, 1e30), (2, 3, 4, 5)],
)
def test_log_beta_ratio(table):
    a, b, c, d = map(arb, table)
    exact = oracle.Beta(a + c, b + d).lbeta - oracle.Beta(a, b).lbeta - oracle.Beta(c, d).lbeta
    got = log_beta_ratio(*np.array(table, float)[:, None])
    assert got == pytest.approx(float(exact), abs=1e-12)
