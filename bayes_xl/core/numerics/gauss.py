"""Gauss-Legendre rules on the interval from 0 to 1."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from bayes_xl.core.arrays import Floats


class GaussRule(NamedTuple):
    """With f the values of a smooth function at the rising `nodes`:

    weights @ f is its integral from 0 to 1;
    cumulative @ f is its integral from 0 to each node;
    coefficients @ f is its Legendre series, whose last terms show how well it is resolved.
    """

    nodes: Floats
    weights: Floats
    cumulative: Floats
    coefficients: Floats


@cache
def gauss_rule(size: int) -> GaussRule:
    """The rule with `size` nodes. Its arrays are shared: leave them unchanged."""
    nodes, weights = legendre.leggauss(size)  # on -1 to 1
    polynomials = legendre.legvander(nodes, size - 1).T
    coefficients = polynomials * weights * (np.arange(size)[:, None] + 0.5)
    antiderivatives = legendre.legvander(nodes, size) @ legendre.legint(np.eye(size), lbnd=-1)
    return GaussRule((nodes + 1) / 2, weights / 2, antiderivatives @ coefficients / 2, coefficients)
