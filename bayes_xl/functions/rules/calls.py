"""Calls a function with cell values, and gives cell values. Every host comes in here."""

import math
from itertools import zip_longest
from typing import Any

import numpy as np

from bayes_xl.core.families.mixture import Mixture
from bayes_xl.functions.catalog.support import record
from bayes_xl.functions.declaration import Distribution, Function
from bayes_xl.functions.registry import FUNCTIONS
from bayes_xl.functions.rules.grids import Grid, Result, Results
from bayes_xl.functions.rules.lists import evaluate_list, read_mixture
from bayes_xl.functions.rules.ranges import RANGE_TYPES, Range, content, drop_trailing_blanks
from bayes_xl.functions.rules.refusals import VALUE, ConditionFailed, Refusal
from bayes_xl.functions.rules.validation import check_cell

FAMILY_NAMES = {function.returns.name for function in FUNCTIONS.values() if function.returns}


def call(name: str, *cells: Any, recorded: bool = True) -> Result:
    """The result of a spreadsheet function: one value, or rows of values.

    Errors travel both ways as their text.

    Args:
        name: The function's name, in capitals.
        cells: Each argument: a number, a bool, text, None for a blank, or a range as a list or
            tuple of rows or as an array.
        recorded: Whether BAYES_ERRORS gets the reasons for any errors.
    """
    function = FUNCTIONS[name]
    try:
        if len(cells) > len(function.arguments):
            reason = f"{name} takes {len(function.arguments)} arguments, not {len(cells)}"
            raise Refusal(VALUE, "all", float(len(cells)), reason)
        if not function.arguments:
            result: Result = function.compute()
            return result
        if (values := evaluate_scalars(function, cells)) is not None:
            return values[0] if len(values) == 1 else [[*values]]
        ranges = {a.name: Range.read(a.name, c) for a, c in zip_longest(function.arguments, cells)}
        mixtures = unpack_distributions(function, ranges)
        lists = {name: ranges.pop(name) for name in function.lists}
        ranges = drop_trailing_blanks(lists) | drop_trailing_blanks(ranges)
        results = evaluate(function, ranges, mixtures)
    except Refusal as refusal:
        record(name, [refusal] if recorded else [])
        return refusal.error
    record(name, results.refusals if recorded else [])
    return results.as_cells()


def evaluate_scalars(function: Function, cells: tuple[Any, ...]) -> list[float] | None:
    """A fast path for the commonest call: single cells that give no error. Otherwise None."""
    if function.takes_lists:
        return None
    inputs: dict[str, Any] = {}
    for argument, cell in zip_longest(function.arguments, cells):
        if isinstance(cell, RANGE_TYPES):
            return None
        value, fault = check_cell(argument, content(cell))
        if fault:
            return None
        inputs[argument.name] = argument.domain.as_input(np.array([value], float))
    try:
        with np.errstate(all="ignore"):
            values = [float(result[0]) for result in function.run(inputs)]
    except ConditionFailed:
        return None
    return values if all(map(math.isfinite, values)) else None


def unpack_distributions(function: Function, ranges: dict[str, Range]) -> dict[str, Mixture]:
    """Read each distribution that is given as one range, with its other arguments left empty.

    A column for each parameter takes that argument's place in `ranges`. A mixture is taken out of
    `ranges`, and returned under the distribution's name.
    """
    mixtures = {}
    for distribution in function.distributions:
        first, *others = names = distribution.names
        if not all(ranges[name].is_omitted for name in others):
            continue
        on_its_side = _turned_upright(distribution, ranges[first])
        cells = on_its_side or ranges[first]
        if cells.shape[1] == len(names):
            for name, column in zip(names, cells.columns(), strict=True):
                ranges[name] = column.transposed() if on_its_side else column
        elif cells.shape[1] == len(names) + 1 and distribution.family.mixes:
            mixtures[distribution.name] = read_mixture(function, distribution, cells)
            for name in names:
                del ranges[name]
    return mixtures


def _turned_upright(distribution: Distribution, cells: Range) -> Range | None:
    """If the last row names a family, the rows above it as columns. Another family is refused."""
    if FAMILY_NAMES.isdisjoint(map(str.title, cells.texts)):
        return None
    name, family = distribution.names[0], distribution.family.name
    cells = drop_trailing_blanks({name: cells})[name]
    labels = FAMILY_NAMES & {cells.texts[i].title() for i in np.unique(cells.text_indices[-1])}
    if other := min(labels - {family}, default=None):
        reason = (
            f"{name} holds a {other} distribution, which a {family.upper()}_ function cannot take"
        )
        raise Refusal(VALUE, name, other, reason)
    return cells[:-1].transposed() if labels else None


def evaluate(function: Function, ranges: dict[str, Range], mixtures: dict[str, Mixture]) -> Results:
    """The results of a call. If the whole call is one error, its Refusal is raised."""
    with np.errstate(all="ignore"):
        if function.takes_lists:
            return evaluate_list(function, ranges, mixtures)
        return Grid(function, ranges, mixtures, {}).evaluate()
