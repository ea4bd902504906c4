"""What a cell holds: a number, text, TRUE or FALSE, an error, a formula or nothing."""

from dataclasses import dataclass
from typing import Any

Position = tuple[int, int]  # The row and the column, both counted from 0.

LONGEST_TEXT = 32_767  # Characters in one cell.


class Error(str):
    """A spreadsheet error such as #N/A, as opposed to text that reads the same."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Formula:
    """A formula as a file stores it: in English, with or without the equals sign.

    Attributes:
        shape: The rows and columns that a legacy (Ctrl+Shift+Enter) array formula fills.
        spills: Whether it is a dynamic array formula.
        origin: For a shared formula, the cell that its relative references are written for.
    """

    text: str
    shape: tuple[int, int] | None = None
    spills: bool = False
    origin: Position | None = None

    @property
    def is_array(self) -> bool:
        return self.spills or self.shape is not None


Value = float | str | bool | None
Content = Value | Formula


def as_rows(value: Any) -> list[list[Any]]:
    """Rows of values as they are, and a lone value as one row of one."""
    return value if isinstance(value, list) else [[value]]


def as_typed(value: Value) -> str:
    """A value as one would type it into a cell."""
    if isinstance(value, float):
        return f"{value:.15G}"
    return str(value).upper() if isinstance(value, bool) else value or ""
