"""Sums of a smooth function over a long list of counts, at a cost that does not grow with it."""

from typing import NamedTuple, Self

import numpy as np
from numpy.polynomial.legendre import legvander

from bayes_xl.core.arrays import Floats
from bayes_xl.core.numerics.gauss import gauss_rule

# Between c and 2c, a function with no singularity right of 0 has a Legendre series whose terms
# shrink by 3 + sqrt(8) each. After 20 of them, that is a rounding error.
_NODES = 20


class Tally(NamedTuple):
    """The sum of f(count) over the counts above 0 is f(values) @ weights."""

    values: Floats
    weights: Floats

    @classmethod
    def of(cls, counts: Floats) -> Self:
        """Each distinct count with its frequency, condensed between successive powers of 2."""
        values, frequencies = np.unique(counts, return_counts=True)
        values, frequencies = values[values > 0], frequencies[values > 0]
        starts = np.flatnonzero(np.diff(np.frexp(values)[1])) + 1
        octaves = map(_condense, np.split(values, starts), np.split(frequencies * 1.0, starts))
        return cls(*map(np.concatenate, zip(*octaves, strict=True)))


def _condense(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Gauss nodes across the rising values, weighted to give every polynomial the same sum."""
    if len(values) <= _NODES:
        return values, weights
    rule, first, width = gauss_rule(_NODES), values[0], values[-1] - values[0]
    moments = weights @ legvander((values - first) / width * 2 - 1, _NODES - 1)
    return first + width * rule.nodes, moments @ rule.coefficients
