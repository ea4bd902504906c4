"""The functions as plain Python: numbers or arrays in, floats or arrays out, errors raised."""

import inspect
from collections import namedtuple
from collections.abc import Callable
from typing import Any

import numpy as np

from bayes_xl.core.families.mixture import Mixture
from bayes_xl.functions.declaration import Function
from bayes_xl.functions.registry import FUNCTIONS
from bayes_xl.functions.rules.calls import evaluate, evaluate_scalars
from bayes_xl.functions.rules.lists import read_mixture
from bayes_xl.functions.rules.ranges import Range
from bayes_xl.functions.rules.refusals import Refusal


def python_function(function: Function) -> Callable[..., Any]:
    """`function` under its lower-case name. Arrays broadcast by numpy's rules.

    Several results come as a named tuple. Input that a cell would refuse raises a ValueError.
    """
    signature, named_results = python_signature(function), RESULT_TYPES[function.name]

    def plain(*values: Any, **named: Any) -> Any:
        if named or len(values) != len(function.arguments):
            bound = signature.bind(*values, **named)
            bound.apply_defaults()
            values = bound.args
        if not function.arguments:
            return function.compute()
        try:
            results = evaluate_scalars(function, values) or _evaluate_arrays(function, values)
        except Refusal as refusal:
            raise ValueError(f"{plain.__name__}: {refusal.reason}") from None
        if isinstance(results, np.ndarray):
            return results
        return results[0] if len(results) == 1 else named_results(*results)

    plain.__name__ = plain.__qualname__ = function.name.lower()
    plain.__module__ = "bayes_xl"
    plain.__doc__ = function.documentation
    plain.__dict__["__signature__"] = signature
    return plain


def python_signature(function: Function) -> inspect.Signature:
    """A distribution's later parameters may be left out where only optional arguments follow."""
    later = [a for distribution in function.distributions for a in distribution.arguments[1:]]
    parameters: list[inspect.Parameter] = []
    needed = False
    for argument in reversed(function.arguments):
        needed = needed or (argument.required and argument not in later)
        default = inspect.Parameter.empty if needed else argument.default
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters.insert(0, inspect.Parameter(argument.name, kind, default=default))
    return inspect.Signature(parameters)


def field_names(function: Function) -> tuple[str, ...]:
    """The results' names as identifiers."""
    return tuple(name.replace(" ", "_") for name in function.results + function.entry_results)


# Each function's named results. They are in this module, where pickle looks for them.
RESULT_TYPES: dict[str, Any] = {
    name: namedtuple(name.title().replace("_", ""), field_names(function))
    for name, function in FUNCTIONS.items()
}
globals().update({each.__name__: each for each in RESULT_TYPES.values()})


def _evaluate_arrays(function: Function, values: tuple[Any, ...]) -> Any:
    """A list of the results, or the table of alpha, beta and weight for a mixture."""
    given = dict(zip((argument.name for argument in function.arguments), values, strict=True))
    mixtures = _unpack_distributions(function, given)
    arrays = {name: _as_array(value) for name, value in given.items()}
    shape = _common_shape({name: a for name, a in arrays.items() if name not in function.lists})
    if 0 in shape:
        return [np.empty(shape) for _ in field_names(function)]
    ranges = {}
    for name, array in arrays.items():
        if array.ndim and name not in function.lists:
            array = np.broadcast_to(array, shape).ravel()
        ranges[name] = Range.read(name, array if array.ndim > 1 else array.reshape(-1, 1))
    results, _, refusals, _ = evaluate(function, ranges, mixtures)
    for refusal in refusals:
        if refusal.reason != function.missing:
            raise refusal
    if function.returns_mixture or (mixtures and function.returns):
        return np.hstack(results)
    whole = len(function.results)
    shaped = [result.reshape(shape) if shape else result.item() for result in results[:whole]]
    return shaped + [result.ravel() for result in results[whole:]]


def _unpack_distributions(function: Function, given: dict[str, Any]) -> dict[str, Mixture]:
    """As `unpack_distributions`, but the parameters keep their shape, whatever it is."""
    mixtures = {}
    for distribution in function.distributions:
        first, *others = names = distribution.names
        if any(given[name] is not None for name in others):
            continue
        fields = getattr(given[first], "_fields", ())
        if fields == distribution.family.parameters:  # as beta_update returns
            given.update(zip(names, given[first], strict=True))
        elif type(given[first]).__module__ == __name__:  # any other of our named results
            listing, family = ", ".join(fields), distribution.family.name
            raise ValueError(f"{first} holds ({listing}), which is not a {family} distribution")
        elif (table := _as_array(given[first])).shape[-1:] == (len(names),):
            given.update({name: table[..., place] for place, name in enumerate(names)})
        elif table.shape[-1:] == (len(names) + 1,) and distribution.family.mixes:
            cells = Range.read(first, table)
            mixtures[distribution.name] = read_mixture(function, distribution, cells)
            for name in names:
                del given[name]
    return mixtures


def _as_array(value: Any) -> Any:
    """A list's items keep their types: numpy would turn them all to text if one were text."""
    if isinstance(value, np.ma.MaskedArray):  # numpy would drop the mask
        value = value.tolist()
    return np.asarray(value, object if isinstance(value, list | tuple) else None)


def _common_shape(arrays: dict[str, Any]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*(array.shape for array in arrays.values()))
    except ValueError:
        listing = ", ".join(f"{name} {array.shape}" for name, array in arrays.items() if array.ndim)
        raise ValueError(f"these shapes do not broadcast: {listing}") from None
