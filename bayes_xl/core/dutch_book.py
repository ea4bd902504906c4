"""Whether prices for tickets are coherent, and if not, the bets that lose for sure."""

import numpy as np

from bayes_xl.core.arrays import Floats
from bayes_xl.core.numerics.counts import TIE, whole_if_tied


def partition_book(prices: Floats) -> tuple[float, Floats]:
    """The largest sure loss and its stakes, for tickets of which exactly one pays.

    All the tickets together are worth 1: buy them all if they cost more, and sell if less.
    """
    excess = float(prices.sum() - 1)
    return _unless_coherent(abs(excess), np.full(len(prices), np.sign(excess)))


def dutch_book(prices: Floats, payoffs: Floats) -> tuple[float, Floats]:
    """The largest sure loss and its stakes, where ticket i pays payoffs[i, j] in outcome j.

    Stakes s from -1 to 1 lose sum_i s_i (price_i - payoff_ij) in outcome j. A linear programme
    finds the stakes whose smallest loss is largest.
    """
    from scipy.optimize import linprog

    tickets, outcomes = payoffs.shape
    losses = (prices[:, None] - payoffs).T
    solution = linprog(
        c=np.append(np.zeros(tickets), -1),
        A_ub=np.column_stack([-losses, np.ones(outcomes)]),
        b_ub=np.zeros(outcomes),
        bounds=[(-1, 1)] * tickets + [(None, None)],
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    if not solution.success:
        return np.nan, np.full(tickets, np.nan)
    stakes = whole_if_tied(solution.x[:-1].clip(-1, 1))
    return _unless_coherent(float((losses @ stakes).min()), stakes)


def _unless_coherent(loss: float, stakes: Floats) -> tuple[float, Floats]:
    """No bets where the loss is only what decimal prices lose in binary."""
    return (loss, stakes) if loss > TIE else (0.0, np.zeros(len(stakes)))
