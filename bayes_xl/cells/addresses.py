"""Ranges of cells, and their addresses in A1 notation. Rows and columns count from 0."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from bayes_xl.cells.values import Position
from bayes_xl.limits import COLUMNS, ROWS

_CORNER = re.compile(r"(?:(\$?)([A-Za-z]{1,3}))?(?:(\$?)([0-9]{1,7}))?")
_SHEET = re.compile(r"(?:'((?:[^']|'')+)'|((?:\[\d+\])?[^'!\[]*))!(.+)", re.DOTALL)


class Area(NamedTuple):
    """The cells of a sheet from `top`, `left` to `bottom`, `right`, all included."""

    sheet: str
    top: int
    left: int
    bottom: int
    right: int

    @property
    def corner(self) -> Position:
        return self.top, self.left

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top + 1, self.right - self.left + 1

    @property
    def is_cell(self) -> bool:
        return self.top == self.bottom and self.left == self.right

    @property
    def address(self) -> str:
        first = cell_address(self.corner)
        return first if self.is_cell else f"{first}:{cell_address((self.bottom, self.right))}"

    @property
    def reference(self) -> str:
        """As a formula spells it: with its sheet, and as B:C or 2:5 for whole columns or rows."""
        address = self.address
        if self.shape[0] == ROWS:
            address = f"{column_letters(self.left)}:{column_letters(self.right)}"
        elif self.shape[1] == COLUMNS:
            address = f"{self.top + 1}:{self.bottom + 1}"
        return "'" + self.sheet.replace("'", "''") + f"'!{address}"

    def positions(self) -> list[Position]:
        columns = range(self.left, self.right + 1)
        return [(row, column) for row in range(self.top, self.bottom + 1) for column in columns]

    def holds(self, position: Position) -> bool:
        row, column = position
        return self.top <= row <= self.bottom and self.left <= column <= self.right

    def resized(self, height: int, width: int) -> "Area":
        return Area(self.sheet, self.top, self.left, self.top + height - 1, self.left + width - 1)

    def __str__(self) -> str:
        return f"{quoted(self.sheet)}!{self.address}"


def quoted(sheet: str) -> str:
    """A sheet's name as a reference spells it."""
    return sheet if sheet.isidentifier() else "'" + sheet.replace("'", "''") + "'"


def cell_area(sheet: str, position: Position) -> Area:
    return Area(sheet, *position, *position)


@cache
def column_letters(column: int) -> str:
    before, letter = divmod(column, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + letter)


@cache
def column_number(letters: str) -> int:
    last = ord(letters[-1].upper()) - ord("A")
    return last + 26 * (column_number(letters[:-1]) + 1) if letters[:-1] else last


def cell_address(position: Position) -> str:
    return f"{column_letters(position[1])}{position[0] + 1}"


def cell_position(address: str) -> Position:
    letters = address.rstrip("0123456789")
    return int(address[len(letters) :]) - 1, column_number(letters)


def split_sheet(reference: str) -> tuple[str | None, str]:
    """The sheet that a reference names, if any, and what follows it."""
    match = _SHEET.fullmatch(reference) if "!" in reference else None
    if match is None:
        return None, reference
    in_quotes, bare, rest = match.groups()
    sheet = in_quotes.replace("''", "'") if in_quotes else bare
    return None if sheet == "[0]" else sheet, rest  # Excel writes [0]! for "this workbook".


@lru_cache(maxsize=1024)
def parse_area(sheet: str, address: str, shift: Position = (0, 0)) -> Area | None:
    """The area of B2, B2:C5, B:C or 2:5, or None for any other text.

    Its relative references move by `shift` rows and columns, as when a formula is copied.
    """
    rows, columns = [], []
    corners = address.split(":")
    for corner in corners:
        if not (match := _CORNER.fullmatch(corner)):
            return None
        column_fixed, letters, row_fixed, digits = match.groups()
        if letters:
            if (column := column_number(letters)) >= COLUMNS:
                return None
            columns.append(column if column_fixed else (column + shift[1]) % COLUMNS)
        if digits:
            if not 0 <= (row := int(digits) - 1) < ROWS:
                return None
            rows.append(row if row_fixed else (row + shift[0]) % ROWS)
    if (len(corners), len(rows), len(columns)) not in {(1, 1, 1), (2, 2, 2), (2, 2, 0), (2, 0, 2)}:
        return None
    rows, columns = rows or [0, ROWS - 1], columns or [0, COLUMNS - 1]
    return Area(sheet, min(rows), min(columns), max(rows), max(columns))


def required_area(sheet: str, address: str) -> Area:
    if (area := parse_area(sheet, address)) is None:
        raise ValueError(f"{address} is not an address")
    return area
