"""The value of a call of one of our functions, computed once for all the cells that share it."""

from collections.abc import Sequence
from hashlib import sha1
from itertools import zip_longest
from operator import itemgetter
from typing import Any

import numpy as np

from bayes_xl.cells.values import Error
from bayes_xl.formulas.arrays import Array, Values, as_array, common_shape, merged, where
from bayes_xl.functions import call
from bayes_xl.functions.catalog.support import NOTHING_REFUSED
from bayes_xl.functions.declaration import Function, Takes
from bayes_xl.functions.rules.columns import answer_columns, answer_groups
from bayes_xl.functions.rules.refusals import ERROR_CODES


def fingerprint(values: Values) -> tuple[Any, ...]:
    """A short key that equal arguments share, so that a call's results are computed only once."""
    if not isinstance(values, Array):
        return type(values), values
    codes = b"" if values.codes is None else values.codes.tobytes()
    digest = sha1(values.numbers.tobytes() + codes, usedforsecurity=False).digest()
    return values.shape, digest, tuple(values.others)


def call_value(function: Function, arguments: Sequence[Values]) -> Values:
    """All the function's results, laid out as a sheet would show them."""
    if function.volatile:  # the refusals so far may come from someone else's workbook
        return _as_values(NOTHING_REFUSED)
    if Array not in map(type, arguments):
        return _one_call(function, arguments)
    parameters = _as_columns(function, arguments)
    if parameters is None:
        return _cell_by_cell(function, arguments)
    shape = common_shape(parameters)
    columns = [_flattened(values, shape) for values in parameters]
    if function.takes_lists:
        numbers, errors = answer_groups(function, shape[-2], *columns)
    else:
        numbers, errors = answer_columns(function, *columns)
    results = Array(numbers.T.reshape(*shape[:-1], -1))
    if not (failed := np.isnan(results.numbers)).any():
        return results.simplified()
    codes = Array.of([error and Error(error) for error in errors.T.ravel()])
    return where(failed, codes.rearranged(lambda part: part.reshape(failed.shape)), results)


def _as_columns(function: Function, arguments: Sequence[Values]) -> list[Values] | None:
    """The arguments as single columns, or None if the cells cannot be answered together.

    A distribution that is given as one range is split into its parameters.
    """
    given = dict(zip_longest((argument.name for argument in function.arguments), arguments))
    for distribution in function.distributions:
        first, *others = (given[name] for name in distribution.names)
        if isinstance(first, Array) and all(other is None for other in others):
            if first.shape[-1] != len(distribution.names):
                return None  # a mixture
            for place, name in enumerate(distribution.names):
                given[name] = first.rearranged(itemgetter((..., place, None)))
    arrays = [a for a in function.arguments if isinstance(given[a.name], Array)]
    if any(as_array(given[argument.name]).shape[-1] > 1 for argument in arrays):
        return None
    if function.takes_lists and not (
        function.in_groups and all(a.takes is Takes.LIST for a in arrays)
    ):
        return None
    return list(given.values())


def _flattened(values: Values, shape: tuple[int, ...]) -> Any:
    if not isinstance(values, Array):
        return values
    flat = values.rearranged(lambda part: np.broadcast_to(part, shape).ravel())
    return flat.numbers if flat.codes is None else flat.objects()


def _cell_by_cell(function: Function, arguments: Sequence[Values]) -> Values:
    cells = np.broadcast_shapes(*(as_array(argument).shape[:-2] for argument in arguments))

    def in_cell(values: Values, cell: tuple[int, ...]) -> Values:
        if not isinstance(values, Array):
            return values
        whole = cells + values.shape[-2:]
        return values.rearranged(lambda part: np.broadcast_to(part, whole)[cell]).simplified()

    def stack(parts: list[Any]) -> Any:
        parts = list(np.broadcast_arrays(*parts))  # a lone error stands for all a cell's results
        return np.reshape(parts, cells + parts[0].shape)

    results = [_one_call(function, [in_cell(a, at) for a in arguments]) for at in np.ndindex(cells)]
    return merged(stack, results).simplified()


def _one_call(function: Function, arguments: Sequence[Values]) -> Values:
    cells = [a.objects().tolist() if isinstance(a, Array) else a for a in arguments]
    return _as_values(call(function.name, *cells))


def _as_values(result: Any) -> Values:
    rows = result if isinstance(result, list) else [[result]]
    values: list[Values] = [
        Error(value) if value in ERROR_CODES else value for row in rows for value in row
    ]
    if len(values) == 1:
        return values[0]
    return Array.of(values).rearranged(lambda part: part.reshape(len(rows), -1))
