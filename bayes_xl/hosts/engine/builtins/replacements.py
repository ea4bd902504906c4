"""Functions in Python: those that replace formualizer's, and those that translations use."""

import math
import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from bayes_xl.functions.refusals import NA, NUM, VALUE
from bayes_xl.hosts.engine.builtins import numbers
from bayes_xl.hosts.engine.builtins.distributions import DISTRIBUTIONS
from bayes_xl.hosts.engine.builtins.text import format_number, plain_format, ungrouped
from bayes_xl.hosts.engine.cells import (
    MOST_ARRAY_CELLS,
    Error,
    Unsupported,
    Value,
    as_rows,
    flatten,
    stretch,
)


def itemwise(change: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def function(value: Any) -> Any:
        if isinstance(value, list):
            return [[change(item) for item in row] for row in value]
        return change(value)

    return function


def first_error(*arrays: Any) -> Error | None:
    return next((item for item in flatten(*arrays) if isinstance(item, Error)), None)


def sum_of_products(*arrays: Any) -> Value:
    """Only numbers count. formualizer would also count TRUE, and digits stored as text."""
    if len({(len(rows), len(rows[0])) for rows in map(as_rows, arrays)}) > 1:
        return Error(VALUE)
    factors = [[x if isinstance(x, float) else 0.0 for x in flatten(array)] for array in arrays]
    total: float = sum(map(math.prod, zip(*factors, strict=True)))
    return first_error(*arrays) or (total if math.isfinite(total) else Error(NUM))


def matrix_product(left: Any, right: Any) -> Any:
    all_numbers = all(isinstance(item, float) for item in flatten(left, right))
    if not all_numbers or len(as_rows(left)[0]) != len(as_rows(right)):
        return first_error(left, right) or Error(VALUE)
    return np.matmul(as_rows(left), as_rows(right)).tolist()


def of_whole_numbers(combine: Callable[..., int]) -> Callable[..., Value]:
    @numbers.numeric
    def function(*items: float) -> float:
        return combine(*map(int, items)) if all(0 <= item < 2**53 for item in items) else math.nan

    return lambda *arrays: function(*(item for item in flatten(*arrays) if item is not None))


def unique(array: Any, by_column: Value = False, only_once: Value = False) -> Any:
    """formualizer would keep both of two words that differ only in case."""
    if by_column:
        found = unique([list(column) for column in zip(*as_rows(array), strict=True)], 0, only_once)
        return found if isinstance(found, Error) else [list(r) for r in zip(*found, strict=True)]
    groups: dict[Any, list[list[Value]]] = {}
    for row in as_rows(array):
        key = tuple((type(item), numbers.comparable(item)) for item in row)
        groups.setdefault(key, []).append(row)
    return [rows[0] for rows in groups.values() if len(rows) == 1 or not only_once] or Error(
        "#CALC!"
    )


def nearest(key: Any, array: Any, mode: Value) -> Any:
    """What a lookup for the next smaller (-1) or larger (1) item finds, in any order of items."""
    if mode not in (-1, 1) or not isinstance(key, float | str) or isinstance(key, Error):
        return key
    pick, beyond = (min, operator.ge) if mode == 1 else (max, operator.le)
    key, *items = (x.lower() if type(x) is str else x for x in flatten(key, array))
    return pick((x for x in items if type(x) is type(key) and beyond(x, key)), default=key)


def last_not_above(key: Any, array: Any) -> Value:
    """MATCH in a list that is not sorted, which people use to find its last item."""
    key = numbers.comparable(key)
    items: list[Any] = [numbers.comparable(item) for item in flatten(array)]
    found = [i for i, x in enumerate(items) if key and type(x) is type(key) and x <= key]
    return found[-1] + 1 if found and not isinstance(key, Error) else Error(NA)


def magnified(value: Value) -> Value:
    """Tiny numbers made large, in the same order."""
    return min(max(value, -1), 1) * 2.0**1000 if isinstance(value, float) else value


def in_cells(value: Any, *shape: float) -> Any:
    """A result as cells hold it, in that many rows and columns if they are given."""
    rows = stretch(value, *map(int, shape)) if shape else as_rows(value)
    if len(rows) * len(rows[0]) > MOST_ARRAY_CELLS:
        raise Unsupported(f"fills more than {MOST_ARRAY_CELLS:,} cells: copy one down instead")
    filled = [[0.0 if item is None else item for item in row] for row in rows]
    return filled[0][0] if len(filled) == len(filled[0]) == 1 else filled


def recase(change: Callable[[str], str]) -> Callable[[Value], Value]:
    """formualizer would pass over letters with accents."""

    def function(text: Value) -> Value:
        if isinstance(text, Error):
            return text
        words = str(text).upper() if isinstance(text, bool) else str(text or "")
        return re.sub("[^ß]+", lambda part: change(part[0]), words)  # Excel keeps ß as one letter.

    return function


REPLACEMENTS: dict[str, Callable[..., Any]] = {
    **{
        name: numbers.numeric(function)
        for names, function in DISTRIBUTIONS.items()
        for name in names.split()
    },
    "CEILING": numbers.ceiling,
    "CEILING.MATH": numbers.ceiling_math,
    "CEILING.PRECISE": numbers.ceiling_math,
    "ISO.CEILING": numbers.ceiling_math,
    "FLOOR": numbers.floor,
    "FLOOR.MATH": numbers.floor_math,
    "FLOOR.PRECISE": numbers.floor_math,
    "INT": numbers.floor_math,
    "GCD": of_whole_numbers(math.gcd),
    "LCM": of_whole_numbers(math.lcm),
    "LOWER": recase(str.lower),
    "PROPER": recase(str.title),
    "UPPER": recase(str.upper),
    "MMULT": matrix_product,
    "SUMPRODUCT": sum_of_products,
    "UNIQUE": unique,
}

# A workbook cannot call these, for they have no signature.
TOOLS: dict[str, Callable[..., Any]] = {
    "AS.TEXT": itemwise(numbers.as_text),
    "BLANK.CELL": lambda: None,
    "COMPARABLE": itemwise(numbers.comparable),
    "ERROR.FLAGS": itemwise(lambda item: float(isinstance(item, Error))),
    "FORMAT.NUMBER": format_number,
    "IN.CELLS": in_cells,
    "IS.LONE.ERROR": lambda value: isinstance(value, Error),
    "IS.TINY": lambda key: isinstance(key, float) and abs(key) < 1e-6,
    "LAST.NOT.ABOVE": last_not_above,
    "LAST.SUM": numbers.last_sum,
    "MAGNIFIED": itemwise(magnified),
    "NEAREST": nearest,
    "PLAIN.FORMAT": plain_format,
    "UNGROUPED": ungrouped,
    "WITHOUT.ERRORS": itemwise(lambda item: "" if isinstance(item, Error) else item),
}
