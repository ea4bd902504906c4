"""The table within a file or data frame: its sheet or separator, its header, and its columns."""

import difflib
from collections.abc import Callable
from statistics import median_low
from typing import NamedTuple

from bayes_xl.cells.addresses import column_letters
from bayes_xl.errors import BayesError, UsageError
from bayes_xl.limits import COLUMNS
from bayes_xl.tables import text
from bayes_xl.tables.database import Database
from bayes_xl.tables.delimited import delimited_grids
from bayes_xl.tables.model import Grid, Row
from bayes_xl.tables.numbers import quantity
from bayes_xl.tables.text import fold, listed, plural, quoted, squash, tidy

_ZIP, _COMPOUND_FILE, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15"

Recognizer = Callable[[Row], int]  # Counts the expected column names in a row.


class _Header(NamedTuple):
    """A grid's likeliest header. `position` counts from 0."""

    grid: Grid
    position: int
    names_found: int


class Source:
    """The table whose header has the most of the names that `recognize` looks for.

    Attributes:
        header: the row of names, as it is in the file.
        names: the names as messages and reports show them.
        header_end: the number of the header's last row.
        first_rows: the first rows below it that are not empty.
    """

    def __init__(
        self, database: Database, recognize: Recognizer, sheet: str | None, encoding: str | None
    ) -> None:
        self.database, self.name = database, database.name
        grids = _grids(database, sheet, encoding)
        headers = [_find_header(grid, recognize) for grid in grids if any(map(extent, grid.lead))]
        if not headers:
            raise BayesError(f"{self.name} is empty.")
        best = max(headers, key=_separator_merit) if grids[0].separator else self._sheet(headers)
        self.grid, self._position, _ = best
        self.header, *below = self.grid.lead[self._position :]
        if (width := extent(self.header)) > COLUMNS:
            raise BayesError(
                f"{self.name} has {width:,} columns, but a sheet holds only {COLUMNS:,}."
            )
        self.names = [
            " ".join(tidy(name).split()) or f"Column {column_letters(column)}"
            for column, name in enumerate(self.header[:width])
        ]
        # Qualtrics adds a row of questions and a row of ids.
        has_ids = any(cell.startswith('{"ImportId"') for row in below[1:2] for cell in row)
        self._end_header(self._position + (3 if has_ids else 1))

    def find(self, name: str) -> int:
        """The column that a user means by `name`."""
        for spelling in (tidy, fold, squash):
            found = [c for c, known in enumerate(self.names) if spelling(known) == spelling(name)]
            if len(found) > 1:
                raise BayesError(f"{self.name} has several columns {quoted(name)}. Rename them.")
            if found:
                return found[0]
        spellings = {fold(known): known for known in self.names}
        nearest = difflib.get_close_matches(fold(name), spellings, n=1)
        hint = f" Did you mean {quoted(spellings[nearest[0]])}?" if nearest else ""
        raise UsageError(f"{self.name} has no column {quoted(name)}.{hint} {self.column_list()}")

    def column_list(self) -> str:
        """A sentence that lists the columns."""
        names = listed(map(quoted, self.names), most=40)
        return f"Its header, in row {self._position + 1}, has {names}."

    def first_cells(self, column: int) -> list[str]:
        """The cells of a column in the first rows, without blanks."""
        cells = (tidy(row[column]) for row in self.first_rows if len(row) > column)
        return list(filter(None, cells))

    def place(self, row: int, column: int) -> str:
        return f"{self.name}, row {row}, column {quoted(self.names[column])}"

    def is_header(self, row: Row) -> bool:
        """Files that were joined end to end repeat it, after a byte-order mark or not."""
        names = self.header[: len(self.names)]
        same_rest = len(names) > 1 and row[1 : len(names)] == names[1:]
        return same_rest and tidy(row[0]) == tidy(names[0])

    def pass_over_questions(self) -> None:
        """A survey tool may put each question's wording, or "Response", below the names."""
        first, *answers = self.grid.lead[self.header_end :] or [[]]
        if self.header_end == self._position + 1 and _are_questions(
            first, [*filter(extent, answers)]
        ):
            self._end_header(self.header_end + 1)
            self.grid.notes.append(f"Left out row {self.header_end}, as a second row of headers.")

    def hidden_row_warnings(self) -> tuple[str, ...]:
        """Whoever filtered a sheet may expect only the visible rows to count."""
        numbers = [str(number) for number in self.grid.hidden_rows if number > self.header_end]
        said = f"Counted {plural(len(numbers), 'hidden row')} of the sheet like the visible ones"
        return (f"{said}: {listed(numbers, most=5)}.",) if numbers else ()

    def _end_header(self, number: int) -> None:
        self.header_end, self.first_rows = number, list(filter(extent, self.grid.lead[number:]))

    def _sheet(self, headers: list[_Header]) -> _Header:
        most = max(header.names_found for header in headers)
        best = [header for header in headers if header.names_found == most]
        if most and len(best) > 1:
            sheets = listed(quoted(header.grid.sheet or "") for header in best)
            raise UsageError(
                f"{self.name} has such a table on the sheets {sheets}. Pick one with --sheet."
            )
        return best[0]


def _grids(database: Database, sheet: str | None, encoding: str | None) -> list[Grid]:
    """Go by the content, as many an export named .xls is text, and the other way round."""
    if (path := database.path) is None:
        return [database.parquet_grid()]
    if not path.is_file():
        raise BayesError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
    with path.open("rb") as file:
        start = file.read(5)
    if start[:4] in (_ZIP, _COMPOUND_FILE) or path.suffix.lower() in (".xlsx", ".ods"):
        from bayes_xl.tables.workbook import sheet_grids

        return sheet_grids(path, sheet)
    if sheet is not None:
        raise UsageError(f"--sheet is for workbooks, and not for a text file or Parquet: {path}")
    return [database.parquet_grid()] if start == _PARQUET else delimited_grids(path, encoding)


def _find_header(grid: Grid, recognize: Recognizer) -> _Header:
    """The row with the most of the expected names; among equals, the first to span the table."""
    filled = {position: row for position, row in enumerate(grid.lead) if extent(row)}
    table_width = median_low(extent(row) for row in list(filled.values())[len(filled) // 2 :])

    def merit(position: int) -> tuple[int, bool, bool]:
        row = filled[position]
        return recognize(row), extent(row) >= table_width, not row[0].startswith("#")

    position = max(filled, key=merit)
    return _Header(grid, position, recognize(filled[position]))


def _separator_merit(header: _Header) -> tuple[int, int, int]:
    """The best separator finds the most names; among equals, most rows have the header's width."""
    names, *below = header.grid.lead[header.position :]
    is_cut = len(names) > 1 or header.names_found > 0
    agreeing = sum(len(row) == len(names) for row in below if extent(row))
    return header.names_found, agreeing if is_cut else -1, len(names)


def _are_questions(first: Row, answers: list[Row]) -> bool:
    """Whether no cell of the first row is like an answer, and one of them reads as a question."""
    cells = {column: cell.strip() for column, cell in enumerate(first) if cell.strip()}
    for column, cell in cells.items():
        recurs = any(row[column : column + 1] == [first[column]] for row in answers)
        if recurs or quantity(cell) or fold(cell) in {*text.TRUTH_WORDS, *text.MISSING_MARKERS}:
            return False
    if any(cell.endswith(("?", "Response")) for cell in cells.values()):
        return bool(answers)
    heads_digits = (
        not _has_digit(cell) and all(_has_digit("".join(row[c : c + 1])) for row in answers)
        for c, cell in cells.items()
    )
    is_wordy = any(len(cell.split()) > 2 for cell in cells.values())
    return len(answers) > 1 and is_wordy and any(heads_digits)


def extent(row: Row) -> int:
    """The row's length without its trailing blanks."""
    return next((end for end in range(len(row), 0, -1) if row[end - 1].strip()), 0)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
