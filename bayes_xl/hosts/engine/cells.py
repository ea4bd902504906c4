"""What a cell holds, and how it passes to and from formualizer."""

from dataclasses import dataclass
from typing import Any

from bayes_xl.functions.refusals import VALUE

Position = tuple[int, int]  # The row and the column, both counted from 0.


class Error(str):
    """A spreadsheet error such as #N/A, as opposed to text that reads the same."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Formula:
    """A formula as a file stores it: in English, with or without the equals sign.

    It gives one value, unless it `spills` or is an array formula over `shape` rows and columns.
    """

    text: str
    shape: tuple[int, int] | None = None
    spills: bool = False


Value = float | str | bool | None
Content = Value | Formula

KINDS = {
    "#NULL!": "Null",
    "#DIV/0!": "Div",
    "#VALUE!": "Value",
    "#REF!": "Ref",
    "#NAME?": "Name",
    "#NUM!": "Num",
    "#N/A": "Na",
    "#SPILL!": "Spill",
    "#CALC!": "Calc",
}
ERRORS = {kind: Error(text) for text, kind in KINDS.items()}


def to_engine(value: Any) -> Any:
    """A value, or rows of values, as formualizer takes them."""
    if isinstance(value, list):
        return [to_engine(item) for item in value]
    if isinstance(value, Error):
        return {"type": "Error", "kind": KINDS.get(value, "Value")}
    return value


def from_engine(value: Any) -> Any:
    """A value, or rows of values, that formualizer gave."""
    if isinstance(value, list):
        return [from_engine(item) for item in value]
    if isinstance(value, dict):
        return ERRORS.get(value["kind"], Error(VALUE))
    return float(value) if type(value) is int else value
