"""The lowest point of a function with several valleys."""

import math
from collections.abc import Callable

import numpy as np

from bayes_xl.core.arrays import Floats
from bayes_xl.core.numerics.roots import find_root

# Cells are cut finer while that is cheap, which tells apart two valleys that have nearly merged.
_SAMPLES = 256
_MOST_PIECES = 16


def global_minimum(
    objective: Callable[[Floats], tuple[Floats, Floats]],
    left: Floats,
    right: Floats,
    *,
    tolerance: float,
    level_within: float,
    apart_from: float,
) -> float:
    """Where `objective` is lowest in the rising cells from `left` to `right`, or NaN for a tie.

    `objective(t)` gives its values, and anything smooth with the sign of its slope. A valley's
    bottom is found to `tolerance`. Two of them tie if their values are within `level_within` and
    they lie more than `apart_from` apart.
    """
    pieces = min(max(_SAMPLES // len(left), 1), _MOST_PIECES)
    samples = np.linspace(left, right, pieces + 1, axis=1)
    distinct, places = np.unique(samples, return_inverse=True)
    sampled_values, slopes = objective(distinct)
    falling = (slopes < 0)[places].reshape(samples.shape)

    turns = falling[:, :-1] & ~falling[:, 1:]
    low, high = samples[:, :-1][turns], samples[:, 1:][turns]
    bottoms = find_root(lambda t, _: objective(t)[1], low, high, tolerance=tolerance)
    ends = distinct[[0, -1]][[not falling[0, 0], falling[-1, -1]]]
    candidates = np.concatenate([bottoms, ends])

    values = objective(candidates)[0]
    lowest = values.min(initial=np.inf)
    if sampled_values.min() < lowest - level_within:  # the valley ends in a cliff
        return float(distinct[sampled_values.argmin()])
    best = candidates[values <= lowest + level_within]
    return float(candidates[values.argmin()]) if np.ptp(best) <= apart_from else math.nan
