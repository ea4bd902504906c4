"""The array types that the core works on, and how it keeps large arrays in the cache."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Indices = NDArray[np.intp]


def in_blocks(size: int, compute: Callable[..., Floats], *per_row: NDArray[Any]) -> Floats:
    """`compute(*per_row)`, run on `size` rows at a time. Rows are the last axis, in and out.

    This bounds the memory, and numpy is several times faster while its temporary arrays fit in
    the cache: choose `size` so that they hold about 16,000 numbers each.
    """
    rows = per_row[0].shape[-1]
    if rows <= size:
        return compute(*per_row)
    # Once glibc has freed an array this large, it keeps smaller ones for reuse. Until then it hands
    # each block's temporary arrays back to the system, and page faults can double the time.
    np.empty(2**21)
    blocks = (slice(first, first + size) for first in range(0, rows, size))
    results = [compute(*(values[..., block] for values in per_row)) for block in blocks]
    return np.concatenate(results, axis=-1)


def sum_in_order(terms: Floats) -> Floats:
    """The sum over the first axis. Numpy's own would round a lone row unlike one among others."""
    total: Floats = np.add.accumulate(terms)[-1]
    return total
