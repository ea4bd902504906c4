"""Which of several rates is the highest, and what choosing each one stands to lose.

With f and F each arm's density and distribution function, the density of "arm i is the highest, at
x" is f_i(x) times the product of the other arms' F_j(x). Its integral is P(arm i is best). Summed
over arms it is the density of the highest rate, whose mean less arm i's is the expected loss.

The integrals are taken in the logit, on Gauss panels that all the arms share. Each F is the running
integral of its f, so the cost is one density for each arm at each node.
"""

import numpy as np

from bayes_xl.core.arrays import Floats, in_blocks
from bayes_xl.core.beta.kernel import log_kernel, logit_at_drop
from bayes_xl.core.beta.point import Point
from bayes_xl.core.numerics.gauss import gauss_rule

_NODES = 40
_BODY_DEPTH = 32
_LADDER = np.array([-4096.0, -512, -64, -8, 8, 64, 512, 4096])[:, None]
_TOLERANCE = 1e-7
_MOST_ROUNDS = 12
_BLOCK = 200


def best_of(alpha: Floats, beta: Floats, lower_is_better: bool = False) -> Floats:
    """P(best) and the expected loss, as (2, arms, groups), for shapes that are (arms, groups)."""
    if lower_is_better:
        alpha, beta = beta, alpha
    return in_blocks(max(1, _BLOCK // len(alpha)), _highest_of, alpha, beta)


def _highest_of(a: Floats, b: Floats) -> Floats:
    edges = _first_edges(a, b)
    for _ in range(_MOST_ROUNDS):
        results, rough = _integrate(a, b, edges)
        if not rough.any():
            break
        middles = np.where(rough, (edges[1:] + edges[:-1]) / 2, edges[-1])
        edges = _distinct(np.vstack([edges, middles]))
    return np.where(rough.any(axis=0), np.nan, results)


def _first_edges(a, b):
    starts, ends = logit_at_drop(np.array([a, b]), np.array([b, a]), _BODY_DEPTH)
    ends = -ends
    start, end = starts.max(axis=0), ends.max(axis=0)
    modes = np.log(a / b)
    step = np.exp2(np.floor(np.log2(np.minimum(ends - modes, modes - starts) / 2)))
    cuts = np.vstack(
        [
            np.round(modes / step) * step,
            np.ceil(ends / step) * step,
            _LADDER + 0 * start,
            start,
            end,
        ]
    )
    return _distinct(cuts.clip(start, end))


def _distinct(edges):
    edges = np.sort(edges, axis=0)
    repeated = edges[1:] == edges[:-1]
    edges[1:] = np.where(repeated, edges[-1], edges[1:])
    return np.sort(edges, axis=0)[: len(edges) - repeated.sum(axis=0).min()]


def _integrate(a, b, edges):
    rule = gauss_rule(_NODES)
    width = (edges[1:] - edges[:-1])[..., None]
    rate = Point.from_logit(edges[1:, :, None] - width * rule.nodes)  # (panels, groups, nodes)
    f = np.exp(log_kernel(a[:, None, :, None], b[:, None, :, None], rate)) * width
    masses = f @ rule.weights
    above = masses[:, ::-1].cumsum(axis=1)[:, ::-1] - masses
    cdf = np.maximum((1 - above)[..., None] - f @ rule.cumulative.T, 1e-100)
    wins = f / cdf * cdf.prod(axis=0)
    highest = wins.sum(axis=0)
    rough = (
        np.abs(np.vstack([f, highest[None]]) @ rule.coefficients[-2:].T).max(axis=(0, -1))
        > _TOLERANCE
    )
    probability = wins.sum(axis=1) @ rule.weights
    total = probability.sum(axis=0)
    mean = a / (a + b)
    loss = (highest * rate.x).sum(axis=0) @ rule.weights / total - mean
    return np.array([probability / total, np.maximum(loss, 0)]), rough
