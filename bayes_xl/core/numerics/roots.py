"""The root of a rising function, for many rows at once, and the local minima of a function."""

from collections.abc import Callable

import numpy as np

from bayes_xl.core.arrays import Floats, Indices

Excess = Callable[[Floats, Indices], Floats | tuple[Floats, Floats]]

_MOST_STEPS = 200  # bisection alone narrows a bracket by 1e-60 in as many
_RESOLUTION = 2 * np.finfo(float).eps
# A Newton step leaves an error far below its own length. Bisection does not, so it goes further.
_BISECTION_MARGIN = 1e-6


def find_root(
    excess: Excess,
    low: Floats,
    high: Floats,
    *,
    tolerance: Floats | float,
    start: Floats | None = None,
    slope: Floats | float = np.nan,
) -> Floats:
    """For each row, where `excess` rises through 0 between the finite `low` and `high`.

    `excess(t, rows)` gets a trial point for each unfinished row, and those rows' indices. If it
    returns values and slopes, the steps are Newton's, and a row ends with the first that is within
    the absolute `tolerance`. If it returns values alone, they are secant steps, from a guess of the
    `slope` if there is one, and a row ends once its bracket is that narrow. A step that leaves the
    bracket, or is not half as long as the one before last, gives way to bisection (Brent 1973).

    The bracket is not checked: without a root between them, the result is the nearer one. Values
    may be infinite. A row whose value is NaN gives NaN.
    """
    roots = np.full(len(low), np.nan)
    rows = np.arange(len(low))
    t = (low + high) / 2 if start is None else np.fmin(np.fmax(start, low), high)
    allowed, slope = np.zeros_like(t) + tolerance, np.zeros_like(t) + slope
    last_value = np.full_like(t, np.nan)
    last_move = earlier_move = np.full_like(t, np.inf)

    for _ in range(_MOST_STEPS):
        if not len(rows):
            break
        answer = excess(t, rows)
        value = answer[0] if isinstance(answer, tuple) else answer
        low, high = np.where(value < 0, t, low), np.where(value > 0, t, high)
        spacing = _RESOLUTION * np.abs(t)
        close = allowed + spacing

        if isinstance(answer, tuple):
            step = -value / answer[1]
            done = (np.abs(step) <= close) & (answer[1] < np.inf)
            done |= high - low <= allowed * _BISECTION_MARGIN + spacing
            move = step
        else:
            secant = (value - last_value) / last_move
            slope = np.where((secant > 0) & (secant < np.inf), secant, slope)
            step = -value / slope
            done = high - low <= 2 * close
            move = np.copysign(np.maximum(np.abs(step), close), -value)  # far enough to bracket it

        found = np.where(value == 0, t, np.fmin(np.fmax(t + step, low), high))
        done |= value == 0
        failed = np.isnan(value)
        roots[rows] = np.where(done & ~failed, found, np.nan)

        inside = (t + move > low) & (t + move < high)
        trusted = inside & (2 * np.abs(move) <= np.abs(earlier_move))
        following = np.where(trusted, t + move, (low + high) / 2)
        t, last_value, last_move, earlier_move = following, value, following - t, last_move

        ended = done | failed
        if np.count_nonzero(ended):
            left = np.flatnonzero(~ended)
            rows, t, low, high, allowed = rows[left], t[left], low[left], high[left], allowed[left]
            last_value, last_move = last_value[left], last_move[left]
            earlier_move, slope = earlier_move[left], slope[left]
    return roots


def find_local_minima(
    slope: Callable[[Floats], Floats], samples: Floats, slopes: Floats, tolerance: float
) -> Floats:
    """Every local minimum that the `slopes` at the rising `samples` show. There is at least one.

    `slope(t)` may be anything smooth with the sign of the function's slope. The outermost samples
    count as minima, and come last, if the function falls toward them.
    """
    falling = slopes < 0
    turns = np.flatnonzero(falling[:-1] & ~falling[1:])
    low, high = samples[turns], samples[turns + 1]
    chord = (slopes[turns + 1] - slopes[turns]) / (high - low)
    start = low - slopes[turns] / chord
    minima = find_root(
        lambda t, _: slope(t), low, high, start=start, slope=chord, tolerance=tolerance
    )
    return np.concatenate([minima, samples[[0, -1]][[not falling[0], falling[-1]]]])
