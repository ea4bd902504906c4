"""The value of a formula in many cells at once, and a spreadsheet's rules for mixing types.

One value is a float, a str, a bool, an Error, or None for a blank. Several are an Array. Its last
two axes are the rows and columns of a range, and any axes before those run over the cells that
share the formula. So numpy's broadcasting does the work of both filling down and array formulas.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np

from bayes_xl.cells.values import Error, Value

NA, NUM, VALUE, REF, DIV0 = map(Error, ("#N/A", "#NUM!", "#VALUE!", "#REF!", "#DIV/0!"))
MOST_AT_ONCE = 1 << 18  # elements in a working array, unless one cell alone needs more


class TooManyCells(Exception):
    """Asks for the formula to be evaluated for fewer of its cells at a time."""


class Array:
    """Values as floats, or as bools if all are logical.

    Where `numbers` is NaN the value is `others[codes]`: a text, a logical, an error or a blank.
    Each of those is kept once, so that a rule is applied to it once.
    """

    __slots__ = ("codes", "numbers", "others")

    def __init__(self, numbers: Any, codes: Any = None, others: Sequence[Value] = ()) -> None:
        self.numbers, self.codes, self.others = numbers, codes, others

    @classmethod
    def of(cls, values: Any) -> Array:
        """From a numpy array of any shape, or a flat list. NaN is #N/A."""
        if isinstance(values, np.ndarray) and values.dtype.kind == "b":
            return cls(values)
        if isinstance(values, np.ndarray) and values.dtype.kind in "fiu":
            numbers = values.astype(float, copy=False)
            has_gaps = np.isnan(numbers).any()
            return (
                cls(numbers, np.zeros(values.shape, np.int32), [NA]) if has_gaps else cls(numbers)
            )
        if isinstance(values, np.ndarray):
            shape = values.shape
            return cls.of(values.ravel().tolist()).rearranged(lambda part: part.reshape(shape))
        kinds = set(map(type, values))
        if kinds == {bool} or kinds <= {float, int}:
            return cls.of(np.array(values, bool if bool in kinds else float))
        if kinds == {str}:
            places = {text: place for place, text in enumerate(dict.fromkeys(values))}
            found = np.fromiter(map(places.__getitem__, values), np.int32, len(values))
            return cls(np.full(len(values), np.nan), found, list(places))
        numeric = {kind for kind in kinds if kind is not bool and issubclass(kind, float | int)}
        numbers = np.array([x if type(x) in numeric else math.nan for x in values], float)
        # Keyed by type as well, since the text "#N/A" equals the error.
        seen: dict[tuple[type, Value], int] = {(Error, NA): 0} if numeric else {}
        codes = [
            0 if type(x) in numeric else seen.setdefault((type(x), x), len(seen)) for x in values
        ]
        return cls(numbers, np.array(codes, np.int32), [value for _, value in seen])

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.numbers.shape)

    def rearranged(self, move: Callable[[Any], Any]) -> Array:
        """The same values after a numpy operation that only picks or moves elements."""
        codes = None if self.codes is None else move(self.codes)
        return Array(move(self.numbers), codes, self.others)

    def mixed(self) -> Array:
        """The same values in the general form, in which `numbers` holds nothing but numbers."""
        if self.numbers.dtype == bool:
            return Array(np.full(self.shape, np.nan), self.numbers.astype(np.int32), [False, True])
        return self

    def translated(self, rule: Callable[[Value], Any], for_numbers: Any) -> Any:
        """A numpy array of `rule(value)` for what is not a number, and `for_numbers` elsewhere."""
        if self.codes is None:
            return np.broadcast_to(for_numbers, self.shape)
        table = np.array([rule(other) for other in self.others])
        return np.where(np.isnan(self.numbers), table[self.codes], for_numbers)

    def objects(self) -> Any:
        """A numpy array of the values as Python objects."""
        objects = self.numbers.astype(object)
        if self.codes is not None:
            places = np.isnan(self.numbers)
            objects[places] = np.array(self.others, object)[self.codes[places]]
        return objects

    def simplified(self) -> Values:
        """A lone value as itself, and numbers alone without codes."""
        if self.numbers.size == 1:
            number: float = self.numbers.item()
            return number if number == number else self.others[self.codes.item()]
        if self.codes is not None and not np.isnan(self.numbers).any():
            return Array(self.numbers)
        return self


Values = Value | Array


def as_array(values: Values) -> Array:
    if isinstance(values, Array):
        return values
    if isinstance(values, float | bool):
        return Array(np.array([[values]]))
    return Array(np.full((1, 1), np.nan), np.zeros((1, 1), np.int32), [values])


def merged(combine: Callable[[list[Any]], Any], parts: Sequence[Values]) -> Array:
    """One Array from several, by a numpy operation that only picks or moves elements."""
    arrays = [as_array(part) for part in parts]
    if all(a.codes is None and a.numbers.dtype == arrays[0].numbers.dtype for a in arrays):
        return Array(combine([array.numbers for array in arrays]))
    arrays = [array.mixed() for array in arrays]
    codes, others = [], list[Value]()
    for array in arrays:
        codes.append(
            np.zeros(array.shape, np.int32) if array.codes is None else array.codes + len(others)
        )
        others += array.others
    return Array(combine([array.numbers for array in arrays]), combine(codes), others)


def where(condition: Any, if_true: Values, if_false: Values) -> Values:
    return merged(lambda parts: np.where(condition, *parts), [if_true, if_false]).simplified()


def common_shape(arguments: Sequence[Values]) -> tuple[int, ...]:
    """The shape that the arguments broadcast to. It raises TooManyCells to bound memory."""
    shapes = {argument.shape for argument in arguments if isinstance(argument, Array)}
    shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes((1, 1), *shapes)
    if len(shape) > 2 and shape[0] > 1 and math.prod(shape) > MOST_AT_ONCE:
        raise TooManyCells
    return shape


def as_number(value: Value) -> float | Error:
    """A value as arithmetic reads it: a blank is 0, and text must spell a number."""
    if isinstance(value, float | Error):
        return value
    with suppress(ValueError):
        if math.isfinite(number := float(0 if value is None else value)):
            return number
    return VALUE


def as_text(value: Value) -> str:
    """A value as & reads it: a number has at most 15 digits."""
    if isinstance(value, float):
        if 1e-9 <= abs(value) < 1e-4:
            return np.format_float_positional(value, 15, fractional=False, trim="-")
        return f"{value + 0.0:.15G}"
    return str(value).upper() if isinstance(value, bool) else value or ""


def _number_or_nan(value: Value) -> float:
    number = as_number(value)
    return number if isinstance(number, float) else math.nan


def elementwise(
    rule: Callable[..., Value],
    on_numbers: Callable[..., Any] | None = None,
    read: Callable[[Value], float] = _number_or_nan,
) -> Callable[..., Values]:
    """Extend a function of single values to arrays.

    Args:
        rule: The function. It alone decides what blanks, text and errors give.
        on_numbers: A quicker way, for numpy arrays of floats. Wherever an argument or the result
            is not finite, `rule` is asked instead.
        read: The float that `on_numbers` gets for a value that is no number, or NaN.
    """

    def floats(values: Values) -> Any:
        if not isinstance(values, Array):
            return np.float64(values if isinstance(values, float) else read(values))
        if values.numbers.dtype == bool:
            return np.where(values.numbers, read(True), read(False))
        return values.numbers if values.codes is None else values.translated(read, values.numbers)

    def apply(*arguments: Values) -> Values:
        if Array not in map(type, arguments):
            return rule(*arguments)
        shape = common_shape(arguments)
        if (table := _by_distinct_values(rule, arguments, math.prod(shape))) is not None:
            return table.simplified()
        if on_numbers is None:
            return _by_rule(rule, arguments, np.ones(shape, bool))
        inputs = [floats(argument) for argument in arguments]
        result = Array(on_numbers(*inputs))
        is_done = np.isfinite(sum(inputs, result.numbers))
        if is_done.all():
            return result.simplified()
        return where(is_done, result, _by_rule(rule, arguments, ~is_done))

    return apply


def _by_rule(rule: Callable[..., Value], arguments: Sequence[Values], wanted: Any) -> Values:
    """The rule's results, one at a time. The elements that are not wanted get any value."""
    results = Array.of(list(map(rule, *(_picked(argument, wanted) for argument in arguments))))
    places = np.maximum(wanted.cumsum() - 1, 0).reshape(wanted.shape)
    return results.rearranged(lambda part: part[places]).simplified()


def _picked(values: Values, mask: Any) -> list[Value]:
    if not isinstance(values, Array):
        return [values] * int(mask.sum())
    picked = values.rearranged(lambda part: np.broadcast_to(part, mask.shape)[mask])
    return list(picked.objects().tolist())


def _by_distinct_values(
    rule: Callable[..., Value], arguments: Sequence[Values], size: int
) -> Array | None:
    """The result from a table of all combinations, if the arrays hold a few texts and no number."""
    arrays = [argument for argument in arguments if isinstance(argument, Array)]
    if not all(a.codes is not None and np.isnan(a.numbers).all() for a in arrays):
        return None
    sizes = [len(array.others) for array in arrays]
    if math.prod(sizes) > size:
        return None
    choices = (a.others if isinstance(a, Array) else [a] for a in arguments)
    table = Array.of([rule(*combination) for combination in product(*choices)])
    return table.rearranged(lambda part: part.reshape(sizes)[tuple(a.codes for a in arrays)])
