"""Answers a formula that is filled down a column, all rows at once.

Each row gets what `call` would give its cell, but no refusal is recorded for BAYES_ERRORS. The
answer is two arrays of (results, rows): the values and, where a value is NaN, its error's text.
"""

from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayes_xl.core.arrays import Floats
from bayes_xl.functions.declaration import Function
from bayes_xl.functions.rules.calls import evaluate
from bayes_xl.functions.rules.ranges import Range
from bayes_xl.functions.rules.refusals import Refusal
from bayes_xl.functions.rules.validation import CheckedRange

Columns = tuple[Floats, NDArray[np.object_]]


def answer_columns(function: Function, *arguments: Any) -> Columns:
    """The results in each row, for a function that takes no lists.

    An argument is one cell value for all rows, or a 1-D array with a cell value for each. An array
    of objects may hold blanks, text and errors. A distribution needs each of its arguments.
    """
    return _answer(function, _read(function, arguments))


@np.errstate(all="ignore")
def answer_groups(function: Function, size: int, *arguments: Any) -> Columns:
    """Each row's entry results, where each `size` rows in turn are one call's list.

    The arguments are as for `answer_columns`. An option holds for every group.
    """
    ranges = _read(function, arguments)
    groups = np.arange(max(cells.shape[0] for cells in ranges.values())).reshape(-1, size)
    values = np.full((len(function.entry_results), groups.size), np.nan)
    errors = np.empty(values.shape, object)

    checked = [CheckedRange.of(argument, ranges[argument.name]) for argument in function.arguments]
    faults = sum((source.faults[:, 0] for source in checked), np.zeros(groups.size))
    valid = groups[~faults[groups].any(axis=1)].T
    if function.in_groups and valid.size and size <= function.most_entries:
        inputs = {}
        for source in checked:
            column = np.broadcast_to(source.values[:, 0], groups.size)
            inputs[source.argument.name] = source.argument.domain.as_input(column[valid])
        values[:, valid] = function.in_groups(*function.bind(inputs))

    for rows in groups[~np.isfinite(values[:, groups]).all(axis=(0, 2))]:
        own = {name: cells if cells.is_single else cells[rows] for name, cells in ranges.items()}
        try:
            values[:, rows], errors[:, rows] = _answer(function, own)
        except Refusal as refusal:
            values[:, rows], errors[:, rows] = np.nan, refusal.error
    return values, errors


def _read(function: Function, arguments: tuple[Any, ...]) -> dict[str, Range]:
    return {
        argument.name: Range.read(argument.name, cells[:, None] if np.ndim(cells) == 1 else cells)
        for argument, cells in zip_longest(function.arguments, arguments)
    }


def _answer(function: Function, ranges: dict[str, Range]) -> Columns:
    results = evaluate(function, ranges, {})
    return np.hstack(results.values).T, np.hstack(results.texts).T
