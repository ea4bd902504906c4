"""A file's cells as text, and the row of them that is the header."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median_low
from typing import NamedTuple

from bayes_xl.tables.numbers import quantity
from bayes_xl.tables.text import MISSING_MARKERS, TRUTH_WORDS, fold, tidy

LEAD_ROWS = 200  # The header is looked for among these.

Row = list[str]
Recognizer = Callable[[Row], int]  # Counts the expected column names in a row.


@dataclass(frozen=True)
class Grid:
    """One way to see a file as rows: a sheet of a workbook, or text cut at a separator.

    Attributes:
        lead: the first rows.
        pieces: yields all rows after a given number of them, empty ones too. A piece is a list of
            rows, or UTF-8 text that ends with a line.
        row_count: roughly how many rows there are.
        hidden_rows: the numbers of the rows that a workbook hides.
        notes: sentences on how the file was read.
        query: for Parquet, SQL for the rows numbered `$first` to `$last`, and its other parameters.
    """

    lead: list[Row]
    pieces: Callable[[int], Iterator[list[Row] | bytes]]
    row_count: int
    sheet: str | None = None
    separator: str | None = None
    hidden_rows: Sequence[int] = ()
    notes: list[str] = field(default_factory=list)
    query: tuple[str, dict[str, object]] | None = None


class Header(NamedTuple):
    """A grid's likeliest header. `position` counts from 0, and `height` is its number of rows."""

    grid: Grid
    position: int
    names_found: int
    height: int = 1

    @property
    def row(self) -> Row:
        return self.grid.lead[self.position]

    @property
    def end(self) -> int:
        return self.position + self.height

    @property
    def rows_below(self) -> list[Row]:
        return [row for row in self.grid.lead[self.end :] if extent(row)]

    def is_repeated_by(self, row: Row) -> bool:
        """Files that were joined end to end repeat it, after a byte-order mark or not."""
        names = self.row[: extent(self.row)]
        same_rest = len(names) > 1 and row[1 : len(names)] == names[1:]
        return same_rest and tidy(row[0]) == tidy(names[0])

    def has_question_row(self) -> bool:
        """Whether a survey tool has put each question's wording, or "Response", below the names."""
        first, *answers = [*self.grid.lead[self.end : self.end + 1], *self.rows_below[1:]] or [[]]
        cells = {column: cell.strip() for column, cell in enumerate(first) if cell.strip()}
        for column, cell in cells.items():
            recurs = any(row[column : column + 1] == [first[column]] for row in answers)
            if recurs or quantity(cell) or fold(cell) in {*TRUTH_WORDS, *MISSING_MARKERS}:
                return False
        if any(cell.endswith(("?", "Response")) for cell in cells.values()):
            return bool(answers)
        heads_digits = (
            not _has_digit(cell) and all(_has_digit("".join(row[c : c + 1])) for row in answers)
            for c, cell in cells.items()
        )
        is_wordy = any(len(cell.split()) > 2 for cell in cells.values())
        return len(answers) > 1 and is_wordy and any(heads_digits)


def find_header(grid: Grid, recognize: Recognizer) -> Header | None:
    """The row with the most of the expected names; among equals, the first to span the table."""
    filled = {position: row for position, row in enumerate(grid.lead) if extent(row)}
    if not filled:
        return None
    table_width = median_low(extent(row) for row in list(filled.values())[len(filled) // 2 :])

    def merit(position: int) -> tuple[int, bool, bool]:
        row = filled[position]
        return recognize(row), extent(row) >= table_width, not row[0].startswith("#")

    position = max(filled, key=merit)
    # Qualtrics adds a row of questions and a row of ids.
    has_ids = any(cell.startswith('{"ImportId"') for cell in filled.get(position + 2, ()))
    return Header(grid, position, recognize(filled[position]), 3 if has_ids else 1)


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


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
