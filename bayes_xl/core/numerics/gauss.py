"""Gauss-Legendre quadrature: the rules, the cuts between their panels, and long sums condensed."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.polynomial import legendre

from bayes_xl.core.arrays import Floats

# Between c and 2c, a function with no singularity right of 0 has a Legendre series whose terms
# shrink by 3 + sqrt(8) each. After 20 of them, that is a rounding error.
_TALLY_NODES = 20

Term = Callable[[Floats, Floats], Floats]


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
    """The rule with `size` nodes from 0 to 1. Its arrays are shared: leave them unchanged."""
    nodes, weights = legendre.leggauss(size)  # on -1 to 1
    polynomials = legendre.legvander(nodes, size - 1).T
    coefficients = polynomials * weights * (np.arange(size)[:, None] + 0.5)
    antiderivatives = legendre.legvander(nodes, size) @ legendre.legint(np.eye(size), lbnd=-1)
    return GaussRule((nodes + 1) / 2, weights / 2, antiderivatives @ coefficients / 2, coefficients)


def grid_step(spacing: Floats) -> Floats:
    """The largest power of 2 within the spacing.

    Cuts are rounded to such a grid, so that similar distributions ask for the very same ones, and a
    thousand of them need hardly more panels than two.
    """
    return np.exp2(np.floor(np.log2(spacing)))


def distinct(cuts: Floats) -> Floats:
    """Each column of cuts, sorted and without duplicates. Short columns repeat their last cut."""
    cuts = np.sort(cuts, axis=0)
    repeated = cuts[1:] == cuts[:-1]
    cuts[1:] = np.where(repeated, cuts[-1], cuts[1:])
    return np.sort(cuts, axis=0)[: len(cuts) - repeated.sum(axis=0).min()]


class Tally(NamedTuple):
    """A long list of counts, condensed so that a sum over it costs the same at any length."""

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

    def sum(self, term: Term, shapes: Floats) -> Floats:
        """For each shape, the sum of a smooth term(shape, count) over the counts above 0."""
        return term(shapes[..., None], self.values) @ self.weights


def _condense(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Gauss nodes across the rising values, weighted to give every polynomial the same sum."""
    if len(values) <= _TALLY_NODES:
        return values, weights
    rule, first, width = gauss_rule(_TALLY_NODES), values[0], values[-1] - values[0]
    moments = weights @ legendre.legvander((values - first) / width * 2 - 1, _TALLY_NODES - 1)
    return first + width * rule.nodes, moments @ rule.coefficients
