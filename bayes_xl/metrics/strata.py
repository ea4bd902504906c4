"""Comparing arms within strata, such as devices or weeks, each weighted alike for every arm.

With n the size of an arm in a stratum, the stratum's weight w is proportional to 1 / Σ (1 / n) over
its arms. An arm's estimate is the weighted mean of what it observed, and its effective size is
1 / Σ (w² / n). For two arms these are the weights of Mantel and Haenszel (1959), "Statistical
aspects of the analysis of data from retrospective studies of disease", Journal of the National
Cancer Institute 22, 719-748.

Weighting strata in batches, and then the batches, gives the same result as weighting all at once.
So what a workbook does not list is weighted here, and its formulas weight the groups that it does.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import chdtrc

from bayes_xl.metrics.decision import MISMATCH
from bayes_xl.metrics.statistics import Integers, Statistics, quotient

LARGEST_BIAS = 0.15  # standard errors
SLIGHT = 0.1  # the p-value below which shares differ enough to matter, if the goal drifts


def numbered(*keys: Any) -> Integers:
    """A number from 0 for each entry, shared by the entries whose keys all agree."""
    numbers = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        distinct, codes = np.unique(key, return_inverse=True)
        numbers = np.unique(numbers * len(distinct) + codes, return_inverse=True)[1]
    return numbers


def arms_present(sizes: Any, strata: Integers, arms: Integers) -> Integers:
    """For each entry, how many arms have any data in its stratum."""
    cells = numbered(strata, arms)
    has_data = np.bincount(cells, sizes) > 0
    return np.bincount(_of_cells(cells, strata), has_data).astype(np.int64)[strata]


def shares_differ(
    sizes: Any, strata: Integers, rows: Integers, groups: Integers, alarm: float = MISMATCH
) -> bool:
    """Whether the arms' shares differ across the strata of a group, by Pearson's chi-squared test.

    Each argument has a value for each entry. Strata and rows (arms) each lie within one group.
    """
    sizes, *keys = (each[sizes > 0] for each in (sizes.astype(float), strata, rows, groups))
    strata, rows, groups = map(numbered, keys)
    cells = numbered(strata, rows)
    cell, stratum, row, group = (np.bincount(k, sizes)[k] for k in (cells, strata, rows, groups))
    statistic = (sizes * (cell * group / (stratum * row) - 1)).sum()
    levels, arms = (np.bincount(_of_cells(key, groups)) - 1 for key in (strata, rows))
    return bool(chdtrc(max(1, levels @ arms), statistic) < alarm)


def drift_biases(goal: Statistics, periods: Integers, rows: Integers, groups: Integers) -> bool:
    """Whether the goal drifts so much that even a slight change of shares biases an arm's total."""
    period, group = (goal.summed(key, key.max() + 1) for key in (periods, groups))
    drift = np.nan_to_num(period.observed[periods] - group.observed[groups])
    variance = np.nan_to_num(group.variance[groups])
    statistic = quotient(goal.size * drift**2, variance).sum()
    bias, noise = (np.bincount(rows, goal.size * each) for each in (drift, variance))
    return bool(
        chdtrc(max(1, len(period) - len(group)), statistic) < MISMATCH
        and (np.abs(bias) > LARGEST_BIAS * np.sqrt(noise)).any()
    )


def is_ramped(
    goal: Statistics, sizes: Any, periods: Integers, rows: Integers, groups: Integers
) -> bool:
    """Whether the arms' shares change over time. If the goal drifts, a slight change counts."""
    alarm = SLIGHT if drift_biases(goal, periods, rows, groups) else MISMATCH
    return shares_differ(sizes, periods, rows, groups, alarm)


def weighted(
    statistics: Statistics, strata: Integers, rows: Integers, arm_counts: Integers
) -> Statistics:
    """Each row's statistics, weighted over the strata that have all of its test's arms.

    Args:
        statistics: the entries.
        strata: each entry's stratum.
        rows: the row of the result that each entry is part of: an arm of a test.
        arm_counts: for each of those rows, how many arms its test has.
    """
    cells = numbered(strata, rows)
    strata, rows = _of_cells(cells, strata), _of_cells(cells, rows)
    statistics = statistics.summed(cells, len(rows))
    sizes = statistics.size
    inverse = quotient(np.ones(len(sizes)), sizes)
    is_complete = np.bincount(strata, sizes > 0)[strata] == arm_counts[rows]
    each = quotient(is_complete * inverse, np.bincount(strata, inverse)[strata])  # w / n
    scale = quotient(np.bincount(rows, each * sizes), np.bincount(rows, each**2 * sizes))
    return statistics.summed(rows, len(arm_counts), each * scale[rows])


def weighted_so_far(
    statistics: Statistics, strata: Integers, arms: Integers, periods: Integers, *, apart: bool
) -> Iterator[Statistics]:
    """For each period, every arm's weighted statistics up to then. `apart` makes periods strata."""
    count = arms.max() + 1
    every_arm, arm_counts = np.arange(count), np.full(count, count)
    cells = numbered(strata, arms)
    layout = _of_cells(cells, strata), _of_cells(cells, arms), arm_counts
    before_and_now = np.repeat([0, 1], count), np.tile(every_arm, 2), arm_counts
    kept = statistics[:0].summed(cells[:0], count if apart else cells.max() + 1)
    order = np.argsort(periods, kind="stable")
    for entries in np.split(order, np.cumsum(np.bincount(periods))[:-1]):
        new = statistics[entries].summed(cells[entries], cells.max() + 1)
        if apart:
            kept = weighted(stacked([kept, weighted(new, *layout)]), *before_and_now)
            yield kept
        else:
            kept += new
            yield weighted(kept, *layout)


def stacked(parts: list[Statistics]) -> Statistics:
    """The rows of each part, one after another."""
    columns = zip(*(part.arrays for part in parts), strict=True)
    return type(parts[0])(*map(np.concatenate, columns))


def _of_cells(cells: Integers, values: Integers) -> Integers:
    """Each cell's value, which all its entries share."""
    of_cells = np.zeros(cells.max() + 1, np.int64)
    of_cells[cells] = values
    return of_cells
