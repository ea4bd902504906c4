"""Checks cells against an argument's domain: the value that each stands for, or its fault."""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bayes_xl.core.arrays import Floats
from bayes_xl.core.numerics.counts import whole_if_tied
from bayes_xl.functions.declaration import Argument, Takes
from bayes_xl.functions.domains import Choice, Switch
from bayes_xl.functions.rules.ranges import NUMBER, Range
from bayes_xl.functions.rules.refusals import ERROR_CODES, NA, NUM, VALUE, Refusal, show


class Fault(IntEnum):
    """What can be wrong with a cell. Among several faults, the highest decides the error."""

    NONE = 0
    OUTSIDE = 1
    BLANK = 2
    TEXT = 3
    ERROR = 4


FAULT_ERRORS = {Fault.OUTSIDE: NUM, Fault.BLANK: NA, Fault.TEXT: VALUE}


def check_cell(argument: Argument, content: float | str) -> tuple[float, Fault]:
    """The number that a cell's content stands for, and its fault."""
    domain = argument.domain
    if not isinstance(content, str):
        if isinstance(domain, Choice):
            return math.nan, Fault.TEXT
        return content, Fault.NONE if domain.holds(content) else Fault.OUTSIDE
    if not content:
        if argument.default is not None:
            return check_cell(argument, argument.default)
        left_out = argument.optional and argument.takes is Takes.EACH  # not a gap in a table
        return (math.inf, Fault.NONE) if left_out else (math.nan, Fault.BLANK)
    if content in ERROR_CODES:
        return math.nan, Fault.ERROR
    number = domain.read(content)
    if number is None:
        return math.nan, Fault.TEXT
    return (number, Fault.NONE) if isinstance(domain, Choice) else check_cell(argument, number)


@dataclass(frozen=True)
class CheckedRange:
    """The range given for an argument, with the value and the fault of each cell."""

    argument: Argument
    cells: Range
    values: Floats
    faults: NDArray[np.int8]

    @classmethod
    def of(cls, argument: Argument, cells: Range) -> Self:
        values = cells.numbers
        if isinstance(argument.domain, Choice):
            faults = np.full(cells.shape, Fault.TEXT, np.int8)
        else:
            if argument.domain.whole:  # 110% of 100 shows as 110, but is 110.00000000000001
                values = whole_if_tied(values)
            faults = (~argument.domain.holds(values)).view(np.int8)  # 1 is Fault.OUTSIDE
        if np.count_nonzero(cells.text_indices):
            by_text = np.array([check_cell(argument, text) for text in cells.texts])
            is_text = cells.text_indices != NUMBER
            values = values.copy()
            values[is_text], faults[is_text] = by_text[cells.text_indices[is_text]].T
        return cls(argument, cells, values, faults)

    def errors(self) -> NDArray[np.object_]:
        """The error that each faulty cell gives. An error in a cell comes out unchanged."""
        by_fault = np.array([FAULT_ERRORS.get(fault) for fault in Fault], object)
        own = np.array(self.cells.texts, object)[self.cells.text_indices]
        return np.where(self.faults == Fault.ERROR, own, by_fault[self.faults])

    def refuse(self, row: int, column: int, advice: str, error: str) -> Refusal:
        """The refusal of one cell, which reads "level is 95: use 95% or 0.95 (row 2)"."""
        content = self.cells.content(row, column)
        if content == "" and (default := self.argument.default) is not None:
            content = default if isinstance(default, str) else float(default)
        name, shown, place = self.argument.name, show(content), self.cells.place(row, column)
        value = content if isinstance(content, float) and math.isfinite(content) else shown
        reason = f"{name} is {shown}: {advice}" + (f" ({place})" if place else "")
        return Refusal(error, name, value, reason)

    def refuse_fault(self, row: int, column: int) -> Refusal:
        domain, fault = self.argument.domain, Fault(self.faults[row, column])
        if fault is Fault.ERROR:
            error = str(self.cells.content(row, column))
            return self.refuse(row, column, "mend the cell that it comes from", error)
        if fault is Fault.BLANK:
            advice = "fill it in, since missing data is not taken as zero"
        elif isinstance(domain, Choice | Switch):
            advice = f"it must be {domain.wording}"
        elif fault is Fault.OUTSIDE:
            advice = domain.advice(float(self.values[row, column]))
        else:
            advice = "it must be a number, not text"
        return self.refuse(row, column, advice, FAULT_ERRORS[fault])
