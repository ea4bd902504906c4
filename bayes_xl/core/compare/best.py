"""Which of several arms is the best, and what choosing each one stands to lose.

With f and F each arm's density and distribution function, the density of "arm i is the highest, at
x" is f_i(x) times the product of the other arms' F_j(x). Its integral is P(arm i is best). Summed
over the arms it is the density of the highest value, whose mean less arm i's is the expected loss.

The integrals are taken in t, on Gauss panels that all the arms share. Each F is a running
integral of its f, so the cost is one density for each arm at each node.
"""

import numpy as np

from bayes_xl.core.arrays import Bools, Floats, Indices, in_blocks, take
from bayes_xl.core.families.family import Contest, Family
from bayes_xl.core.numerics.gauss import distinct, gauss_rule, grid_step

_NODES = 40  # enough for half the body of an ordinary distribution
_ARMS_AT_ONCE = 200

# A panel is cut in two while the last terms of a density's Legendre series exceed this. The rule is
# exact to twice that degree, so its error is nearer the square.
_ROUGH = 1e-7
_MOST_ROUNDS = 10  # of cutting: several more than any input has needed

_NOISE = 1e-13  # results below this share of their scale are rounding errors, and read as 0


def best_of(arms: Family, lower_is_better: bool = False) -> Floats:
    """Each arm's P(best) and expected loss, as (2, arms, groups).

    The parameters of `arms` are (arms, groups) arrays, and each group is a contest of its own.
    """
    _, count, groups = arms.dimensions
    if count == 1:
        return np.array([np.ones((1, groups)), np.zeros((1, groups))])

    def of_block(block: Indices) -> Floats:
        return _highest_of(take(arms, block).contest(lower_is_better))

    return in_blocks(max(1, _ARMS_AT_ONCE // count), of_block, np.arange(groups))


def best_of_list(arms: Family, lower_is_better: bool) -> Floats:
    """`best_of` where the rows of `arms` are one contest, as (2, arms)."""
    return best_of(take(arms, np.arange(arms.dimensions[-1])[:, None]), lower_is_better)[..., 0]


def _highest_of(arms: Contest) -> Floats:
    cuts = _first_cuts(arms)
    for _ in range(_MOST_ROUNDS):
        t, wins, rough = _winning_masses(arms, cuts)
        if not np.count_nonzero(rough):
            break
        middles = np.where(rough, (cuts[:-1] + cuts[1:]) / 2, cuts[-1])
        cuts = distinct(np.vstack([cuts, middles]))
    total = wins.sum(axis=(0, 1, 3))
    probability = wins.sum(axis=(1, 3)) / total
    loss, scale = arms.expected_loss(t, wins.sum(axis=0) / total[:, None])
    results = [probability * (probability > _NOISE), np.where(loss < _NOISE * scale, 0, loss)]
    return np.where(rough.any(axis=0), np.nan, results)


def _first_cuts(arms: Contest) -> Floats:
    """At each arm's peak and the end of its body, within the range of the highest value."""
    starts, peaks, ends, bends = arms.landmarks()
    low, high = starts.max(axis=0), ends.max(axis=0)
    left_step, right_step = grid_step(np.array([peaks - starts, ends - peaks]) / 2)
    peak_step = np.minimum(left_step, right_step)
    of_arms = np.round(peaks / peak_step) * peak_step, np.ceil(ends / right_step) * right_step
    cuts = np.vstack([low, high, *of_arms, bends])
    return distinct(np.fmin(np.fmax(cuts, low), high))  # an arm far behind gives NaN cuts


def _winning_masses(arms: Contest, cuts: Floats) -> tuple[Floats, Floats, Bools]:
    """The nodes, each arm's chance of being the highest at each, and the panels that are too rough.

    The axes are (arms, panels, groups, nodes). Integration runs down from the top, where F is 1.
    """
    rule = gauss_rule(_NODES)
    top, width = cuts[1:, :, None], (cuts[1:] - cuts[:-1])[..., None]
    t = top - width * rule.nodes
    f = arms.density(t) * width

    in_panel = f @ rule.weights
    above_panel = in_panel[:, ::-1].cumsum(axis=1)[:, ::-1] - in_panel
    below = (1 - above_panel[..., None]) - f @ rule.cumulative.T
    below = np.maximum(below, 1e-100)  # above 0, so that an arm's own F can be divided out again
    winning = f * (below.prod(axis=0) / below)

    densities = np.concatenate([f, winning.sum(axis=0, keepdims=True)])
    roughness = np.abs(densities @ rule.coefficients[-2:].T).max(axis=(0, -1))
    return t, winning * rule.weights, roughness > _ROUGH
