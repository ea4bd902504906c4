"""The rules for ranges that are one list: a list function's arguments, and a mixture."""

import re
from typing import Any

import numpy as np

from bayes_xl.core.arrays import Bools
from bayes_xl.core.families.mixture import Mixture
from bayes_xl.functions.declaration import WEIGHT, Argument, Distribution, Function, Takes
from bayes_xl.functions.rules.grids import Grid, Results
from bayes_xl.functions.rules.ranges import Range, refuse_sizes
from bayes_xl.functions.rules.refusals import NA, NUM, OVERFLOW, ConditionFailed, Refusal
from bayes_xl.functions.rules.validation import CheckedRange, Fault

MOST_COMPONENTS = 100
NUMBER_AS_TEXT = re.compile(r"[-+]?[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?%?")


class Entries:
    """Ranges with a row for each entry. Blank entries and a header are passed over.

    A single cell stands for every entry. Any other fault refuses the whole list.
    """

    def __init__(self, checked: list[CheckedRange], most: int) -> None:
        self.checked = checked
        self.name = checked[0].argument.name
        self.kept, self.header = self._find_kept()
        self.count = int(np.count_nonzero(self.kept))
        longest = max(self.count, *(source.values.shape[1] for source in checked))
        if longest > most:
            reason = f"the list in {self.name} is {longest:,} long: the most is {most:,}"
            raise Refusal(NUM, self.name, float(longest), reason)
        if not self.count:
            raise Refusal(NA, self.name, "blank", f"{self.name} holds no numbers")
        self._refuse_worst_fault()

    def of_kept(self, table: Any) -> Any:
        """A range's values or faults, with a row for each entry that counts."""
        return table[self.kept] if len(table) > 1 else table.repeat(self.count, axis=0)

    def refuse(self, failed: ConditionFailed) -> Refusal:
        """Refuse the list, naming the first entry that fails if the condition is about entries."""
        source = next((r for r in self.checked if r.argument.name == failed.argument), None)
        if source and (failed.met.shape == (self.count,) or source.argument.takes is Takes.EACH):
            row = self._row(source, int(failed.met.argmin()))
            return source.refuse(row, 0, failed.advice, failed.error)
        name = failed.argument or self.name
        return Refusal(failed.error, name, "a list", f"{name}: {failed.advice}")

    def _find_kept(self) -> tuple[Bools, int | None]:
        """Which entries count, and which one is the header, if any."""
        lists = [r for r in self.checked if len(r.values) > 1] or self.checked
        kept: Bools = np.count_nonzero(~np.hstack([r.cells.blank for r in lists]), axis=1) > 0
        first = int(kept.argmax())
        if np.count_nonzero(kept) > 1 and all(_is_heading(source, first) for source in lists):
            kept[first] = False
            return kept, first
        return kept, None

    def _row(self, source: CheckedRange, entry: int) -> int:
        return int(np.flatnonzero(self.kept)[entry]) if len(source.values) > 1 else 0

    def _refuse_worst_fault(self) -> None:
        by_range = [(source, self.of_kept(source.faults)) for source in self.checked]
        source, faults = max(by_range, key=lambda each: each[1].max())
        if faults.any():
            entry, column = divmod(int(faults.argmax()), faults.shape[1])
            raise source.refuse_fault(self._row(source, entry), column)


def _is_heading(source: CheckedRange, row: int) -> bool:
    """Whether a row is all text. "1.5" stored as text is data, and must not be dropped unseen."""
    cells = (source.cells.content(row, column) for column in range(source.cells.shape[1]))
    is_text = (source.faults[row] == Fault.TEXT).all()
    return bool(is_text) and not any(NUMBER_AS_TEXT.fullmatch(str(cell)) for cell in cells)


def read_mixture(function: Function, distribution: Distribution, cells: Range) -> Mixture:
    """The mixture in three columns of alpha, beta and relative weight."""
    name = distribution.names[0]
    if name in function.lists:
        raise refuse_sizes({name: cells}, "give two columns, since an arm is one Beta")
    checked = list(map(CheckedRange.of, (*distribution.arguments, WEIGHT), cells.columns()))
    entries = Entries(checked, MOST_COMPONENTS)
    alphas, betas, weights = (entries.of_kept(source.values) for source in checked)
    if not weights.any():
        reason = f"the weights in {name} are all 0: one must be above 0"
        raise Refusal(NUM, "weight", 0.0, reason)
    weights = weights / weights.max()  # so that their sum cannot overflow
    return Mixture(alphas, betas, weights / weights.sum())


def evaluate_list(
    function: Function, ranges: dict[str, Range], mixtures: dict[str, Mixture]
) -> Results:
    """The results of a list function, such as BETA_BEST."""
    lists = [a for a in function.arguments if a.name in function.lists]
    lists = [a for a in lists if a.required or not ranges[a.name].blank.all()]
    others = {name: cells for name, cells in ranges.items() if name not in function.lists}
    is_grid = not (function.entry_results or function.returns)
    aligned, in_a_row = _align(lists, ranges)
    checked = list(map(CheckedRange.of, lists, aligned))
    if not is_grid:
        checked += [_single(a, others[a.name]) for a in function.arguments if a.name in others]
    entries = Entries(checked, function.most_entries)
    inputs = {source.argument.name: _input(source, entries) for source in checked}
    try:
        if is_grid:
            return Grid(function, others, mixtures, inputs).evaluate()
        shared = {name: mixture.repeated(1) for name, mixture in mixtures.items()}
        results = function.run(inputs | shared, function.returns_mixture)
    except ConditionFailed as failed:
        raise entries.refuse(failed) from None
    return _lay_out(function, results, entries, in_a_row)


def _align(arguments: list[Argument], ranges: dict[str, Range]) -> tuple[list[Range], bool]:
    """Turn each range so that it has a row for each entry, and say if the list lay in a row."""
    given = {argument.name: ranges[argument.name] for argument in arguments}
    vectors = [given[a.name] for a in arguments if a.takes is Takes.LIST]
    leader = next((cells for cells in vectors if not cells.is_single), vectors[0])
    count, in_a_row = leader.numbers.size, leader.shape[1] > 1
    aligned = []
    for argument, cells in zip(arguments, given.values(), strict=True):
        if cells.shape == (1, count) or (in_a_row and argument.takes is Takes.SERIES):
            cells = cells if cells.shape == (count, 1) else cells.transposed()
        height, width = cells.shape
        if not cells.is_single and (
            height != count or (width > 1 and argument.takes is Takes.LIST)
        ):
            advice = f"{arguments[0].name} must be one row or column, with the others to match"
            raise refuse_sizes(given, advice)
        aligned.append(cells)
    return aligned, in_a_row


def _single(argument: Argument, cells: Range) -> CheckedRange:
    if not cells.is_single:
        raise refuse_sizes({argument.name: cells}, "it must be one cell")
    return CheckedRange.of(argument, cells)


def _input(source: CheckedRange, entries: Entries) -> Any:
    """What the computation gets: an option, one number, a list, or a row for each entry."""
    if source.argument.takes is Takes.EACH:
        return source.argument.domain.as_input(source.values[0])
    values = entries.of_kept(source.values)
    return values[:, 0] if source.argument.takes is Takes.LIST else values


def _lay_out(function: Function, results: list[Any], entries: Entries, in_a_row: bool) -> Results:
    refusals = []
    if not np.isfinite(flat := np.concatenate(results, axis=None)).all():
        error, reason = OVERFLOW if np.isinf(flat).any() else function.nan_cause
        refusals.append(Refusal(error, entries.name, "a list", reason))
        if error != NA:
            raise refusals[0]
    if not function.entry_results:  # a row, or for a mixture a row for each component
        values = list(np.reshape(results, (len(function.results), -1, 1)))
        return Results(values, [], [], side_by_side=True)

    whole = [np.reshape(result, (1, 1)) for result in results[: len(function.results)]]
    each = np.full((len(function.entry_results), len(entries.kept)), np.nan)
    each[:, entries.kept] = np.reshape(results[len(whole) :], (-1, entries.count))
    texts = np.full(each.shape, NA, object)
    if entries.header is not None:
        texts[:, entries.header] = function.entry_results
    if entries.count + (entries.header is not None) < len(entries.kept):
        reason = f"a blank entry in {entries.name} has no result of its own"
        refusals.insert(0, Refusal(NA, entries.name, "a list", reason))
    # Results for the whole list and for each entry can only go together in one column.
    across = in_a_row and not whole
    shape = (len(each), 1, -1) if across else (len(each), -1, 1)
    values, shown = [*whole, *each.reshape(shape)], [*whole, *texts.reshape(shape)]
    return Results(values, shown, refusals, side_by_side=not (across or whole))
