"""The functions as plain Python: numbers or arrays in, floats or arrays out, errors raised."""

import inspect
from collections import namedtuple
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from bayes_xl.functions.answering import answer, unpack_pairs
from bayes_xl.functions.calling import answer_plain_cells
from bayes_xl.functions.declaration import Function
from bayes_xl.functions.outcome import Outcome
from bayes_xl.functions.ranges import Range
from bayes_xl.functions.refusals import NA, Refused


def python_function(function: Function) -> Callable[..., Any]:
    """`function` under its lower-case name. Arrays broadcast by numpy's rules.

    Several results come as a named tuple. Input that a cell would refuse raises a ValueError.
    """
    signature = _signature(function)

    def plain(*values: Any, **named: Any) -> Any:
        if named or len(values) != len(function.arguments):
            bound = signature.bind(*values, **named)
            bound.apply_defaults()
            values = bound.args
        if not function.arguments:
            return function.compute()
        try:
            results = answer_plain_cells(function, values) or _answer_arrays(function, values)
        except Refused as refused:
            raise ValueError(f"{plain.__name__}: {refused.refusal.reason}") from None
        if isinstance(results, np.ndarray):
            return results
        names = function.results + function.entry_results
        return results[0] if len(names) == 1 else _result_type(names)(*results)

    plain.__name__ = plain.__qualname__ = function.name.lower()
    plain.__module__ = "bayes_xl"
    plain.__doc__ = function.documentation
    plain.__dict__["__signature__"] = signature
    return plain


def _signature(function: Function) -> inspect.Signature:
    """Beta may be None, so it can be left out where only optional arguments follow it."""
    betas = [pair.beta for pair in function.pairs]
    parameters: list[inspect.Parameter] = []
    needed = False
    for argument in reversed(function.arguments):
        needed = needed or (argument.required and argument not in betas)
        default = inspect.Parameter.empty if needed else argument.default
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters.insert(0, inspect.Parameter(argument.name, kind, default=default))
    return inspect.Signature(parameters)


@cache
def _result_type(names: tuple[str, ...]) -> Any:
    fields = [name.replace(" ", "_") for name in names]
    return namedtuple("Result", fields, rename=True)


def _answer_arrays(function: Function, values: tuple[Any, ...]) -> Any:
    """A list of the results, or the table of alpha, beta and weight for an updated mixture."""
    arrays = {a.name: _as_array(v) for a, v in zip(function.arguments, values, strict=True)}
    packed = {
        name: Range.read(name, arrays.pop(name))
        for pair in function.pairs
        if arrays[pair.beta.name].shape == () and arrays[pair.beta.name].item() is None
        for name in (pair.alpha.name, pair.beta.name)
    }
    mixtures = unpack_pairs(function, packed)
    if function.takes_lists:
        columns = {n: a if a.ndim > 1 else a.reshape(-1, 1) for n, a in arrays.items()}
        ranges = packed | {name: Range.read(name, array) for name, array in columns.items()}
        outcome = _checked(answer(function, ranges, mixtures))
        whole = len(function.results)
        return [v.item() if i < whole else v.ravel() for i, v in enumerate(outcome.values)]
    shape = _common_shape(arrays, packed)
    if 0 in shape:
        return [np.empty(shape) for _ in function.results]
    ranges = packed | {name: _as_column(name, array, shape) for name, array in arrays.items()}
    outcome = _checked(answer(function, ranges, mixtures))
    if mixtures and function.returns_belief:
        return np.hstack(outcome.values)
    return [result.reshape(shape) if shape else result.item() for result in outcome.values]


def _as_array(value: Any) -> Any:
    if hasattr(value, "_fields"):  # what beta_update returns, passed on as one distribution
        return np.column_stack(value)
    return np.asarray(value, object if isinstance(value, list | tuple) else None)


def _common_shape(arrays: dict[str, Any], packed: dict[str, Range]) -> tuple[int, ...]:
    shapes = {name: array.shape for name, array in arrays.items()}
    shapes |= {name: cells.shape[:1] for name, cells in packed.items() if not cells.is_single}
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        listing = ", ".join(f"{name} {shape}" for name, shape in shapes.items() if shape)
        raise ValueError(f"these shapes do not broadcast: {listing}") from None


def _as_column(name: str, array: Any, shape: tuple[int, ...]) -> Range:
    return Range.read(name, (np.broadcast_to(array, shape) if array.ndim else array).reshape(-1, 1))


def _checked(outcome: Outcome) -> Outcome:
    """Raise the first refusal. One result missing beside others, such as a mode, stays NaN."""
    if outcome.refusals:
        rows = [np.isnan(result) for result in outcome.values]
        only_in_part = len({m.shape for m in rows}) == 1 and not np.all(rows, axis=0).any()
        if not (only_in_part and all(refusal.error == NA for refusal in outcome.refusals)):
            raise Refused(outcome.refusals[0])
    return outcome
