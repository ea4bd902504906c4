"""Which row is the header, and which sheet or separator makes the table."""

import re
from collections.abc import Callable, Sequence
from statistics import median_low
from typing import NamedTuple

from bayes_xl.tables.grid import Grid, Row
from bayes_xl.tables.text import tidy

# How many of the names that the caller looks for stand in a row.
Recognizer = Callable[[Row], int]

_COMMENT = re.compile(r"\s*#(\s|$)")


class Header(NamedTuple):
    """A grid's likeliest header. `position` counts from 0."""

    grid: Grid
    position: int
    names_found: int

    @property
    def row(self) -> Row:
        return self.grid.lead[self.position]

    @property
    def end(self) -> int:
        """The position of the first row below it. Qualtrics adds a row of questions and of ids."""
        third = self.grid.lead[self.position + 2 : self.position + 3]
        has_ids = any(cell.startswith('{"ImportId"') for row in third for cell in row)
        return self.position + (3 if has_ids else 1)

    @property
    def rows_below(self) -> list[Row]:
        return [row for row in self.grid.lead[self.end :] if extent(row)]

    def is_repeated_by(self, row: Row) -> bool:
        """Files that were joined end to end repeat it, after a byte-order mark or not."""
        names = self.row[: extent(self.row)]
        same_rest = len(names) > 1 and row[1 : len(names)] == names[1:]
        return same_rest and tidy(row[0]) == tidy(names[0])


def find_header(grid: Grid, recognize: Recognizer) -> Header | None:
    """The row with the most of the expected names; among equals, the first to span the table."""
    filled = {position: row for position, row in enumerate(grid.lead) if extent(row)}
    if not filled:
        return None
    table_width = median_low(extent(row) for row in list(filled.values())[len(filled) // 2 :])

    def merit(position: int) -> tuple[int, bool, bool]:
        row = filled[position]
        spans_table = extent(row) >= table_width
        return recognize(row), spans_table, not row[0].startswith("#")

    position = max(filled, key=merit)
    return Header(grid, position, recognize(filled[position]))


def best_separator(headers: Sequence[Header]) -> Header:
    """The cut that finds the most names; among equals, the one that most rows agree with."""

    def merit(header: Header) -> tuple[int, int, int]:
        width = len(header.row)
        is_cut = width > 1 or header.names_found > 0
        agreeing = sum(len(row) == width for row in header.rows_below)
        return header.names_found, agreeing if is_cut else -1, width

    return max(headers, key=merit)


def extent(row: Row) -> int:
    """The row's length without its trailing blanks."""
    return next((end for end in range(len(row), 0, -1) if row[end - 1].strip()), 0)


def is_comment(row: Row) -> bool:
    """Whether the row is one cell that starts with "# ", or is just "#"."""
    return extent(row) == 1 and _COMMENT.match(row[0]) is not None
