"""Cell values as arrays. A cell holds a number or text, which includes errors and "" (blank)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bayes_xl.core.arrays import Bools, Floats
from bayes_xl.functions.domains import LARGEST
from bayes_xl.functions.rules.refusals import ERROR_CODES, VALUE, Refusal

RANGE_TYPES = (list, tuple, np.ndarray)
# COM passes an error value as this negative int.
COM_ERRORS = {code - 2146828288: error for error, code in ERROR_CODES.items()}
NUMBER, BLANK = 0, 1  # the first two entries of every range's texts


def content(cell: object) -> float | str:
    """The number or the text that a cell holds."""
    if type(cell) is float:
        return cell
    if cell is None:
        return ""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, int):
        return COM_ERRORS.get(cell) or (float(cell) if abs(cell) <= LARGEST else math.inf)
    if isinstance(cell, Real | Decimal | np.bool_):
        return float(cell)
    return f"a {type(cell).__name__}"


@dataclass(frozen=True)
class Range:
    """A rectangle of cells. Each distinct text is stored, and so validated, only once.

    `text_indices` points into `texts` for every cell. It is NUMBER where `numbers` has the value.
    """

    numbers: Floats
    text_indices: NDArray[np.int32]
    texts: Sequence[str] = ("", "")
    is_transposed: bool = False  # from the way that the user laid it out

    @classmethod
    def read(cls, name: str, cells: Any) -> Self:
        """Read the argument `name`: one cell, one flat row, or rows."""
        if hasattr(cells, "_fields") and isinstance(cells[0], np.ndarray):
            cells = np.column_stack(cells)  # A Python function's named results are columns.
        if isinstance(cells, np.ndarray):
            if cells.dtype.kind in "fiub" and cells.ndim <= 2 and cells.size:
                return cls.from_numbers(np.atleast_2d(cells).astype(float, copy=False))
            cells = cells.tolist()
        if not isinstance(cells, RANGE_TYPES):
            return cls.from_cells([cells], width=1)
        if not (len(cells) and isinstance(cells[0], RANGE_TYPES)):
            cells = [cells]
        width = len(cells[0])
        try:
            flat = _flatten(cells, width)
        except (TypeError, ValueError):
            reason = f"the rows of {name} differ in length"
            raise Refusal(VALUE, name, "a range", reason) from None
        return cls.from_cells(flat, width) if flat else cls.from_cells([None], width=1)

    @classmethod
    def from_numbers(cls, numbers: Floats) -> Self:
        return cls(numbers, np.zeros(numbers.shape, np.int32))

    @classmethod
    def from_cells(cls, cells: list[Any], width: int) -> Self:
        """The range of cells that are listed row by row."""
        if set(map(type, cells)) == {float}:
            return cls.from_numbers(np.fromiter(cells, float, len(cells)).reshape(-1, width))
        # Numpy alone would take "1_000" for a number, and COM's errors, which are negative ints.
        # Floats and plain counts skip `content`, which is most of the cost of a long range.
        contents = [
            c if type(c) is float or (type(c) is int and 0 <= c <= 2**53) else content(c)
            for c in cells
        ]
        texts, indices = _separate_texts(contents)
        numbers = np.fromiter(contents, float, len(contents))
        return cls(numbers.reshape(-1, width), indices.reshape(-1, width), texts)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.numbers.shape

    @property
    def is_single(self) -> bool:
        return self.numbers.size == 1

    @property
    def blank(self) -> Bools:
        mask: Bools = self.text_indices == BLANK
        return mask

    @property
    def is_omitted(self) -> bool:
        return self.is_single and bool(self.blank[0, 0])

    def __getitem__(self, part: Any) -> Self:
        return type(self)(
            self.numbers[part], self.text_indices[part], self.texts, self.is_transposed
        )

    def transposed(self) -> Self:
        return type(self)(self.numbers.T, self.text_indices.T, self.texts, not self.is_transposed)

    def columns(self) -> list[Self]:
        return [self[:, column : column + 1] for column in range(self.shape[1])]

    def content(self, row: int, column: int) -> float | str:
        index = self.text_indices[row, column]
        return float(self.numbers[row, column]) if index == NUMBER else self.texts[index]

    def place(self, row: int, column: int) -> str:
        """Where a cell is, for a message. A lone cell needs no place."""
        if self.is_transposed:
            return self.transposed().place(column, row)
        height, width = self.shape
        parts = [f"row {row + 1}"] * (height > 1) + [f"column {column + 1}"] * (width > 1)
        return ", ".join(parts)


def _flatten(rows: Any, width: int) -> list[Any]:
    """The cells, row by row. Rows of another width raise."""
    if width == 1:  # the usual long range, which this reads several times faster
        return [cell for [cell] in rows]
    if set(map(len, rows)) != {width}:
        raise ValueError
    return list(chain.from_iterable(rows))


def _separate_texts(contents: list[Any]) -> tuple[Sequence[str], NDArray[np.int32]]:
    """Put NaN in each text's place. Returns the distinct texts, and each cell's index in them."""
    index_of, indices = {"": BLANK}, np.full(len(contents), NUMBER, np.int32)
    places = [place for place, cell in enumerate(contents) if type(cell) is str]
    indices[places] = [index_of.setdefault(contents[place], len(index_of) + 1) for place in places]
    for place in places:
        contents[place] = math.nan
    return ("", *index_of), indices


def drop_trailing_blanks(ranges: dict[str, Range]) -> dict[str, Range]:
    """Drop the last rows that are blank in every range, so that whole columns can be passed."""
    if all(cells.shape[0] == 1 or not cells.blank[-1].all() for cells in ranges.values()):
        return ranges
    filled = (np.flatnonzero(~r.blank.all(axis=1)) for r in ranges.values())
    height = max((rows[-1] + 1 for rows in filled if len(rows)), default=1)
    return {name: cells[:height] for name, cells in ranges.items()}


def refuse_sizes(ranges: dict[str, Range], advice: str) -> Refusal:
    """The refusal of ranges whose sizes do not go together."""
    sizes = {name: "{} by {}".format(*r.shape) for name, r in ranges.items() if not r.is_single}
    listing = ", ".join(f"{name} is {size}" for name, size in sizes.items())
    return Refusal(VALUE, ", ".join(sizes), ", ".join(sizes.values()), f"{listing}: {advice}")
