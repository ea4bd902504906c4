"""The table within a file or data frame: its header, and the names of its columns."""

import difflib

from bayes_xl.cells.addresses import column_letters
from bayes_xl.errors import BayesError, UsageError
from bayes_xl.limits import COLUMNS
from bayes_xl.tables.database import Database
from bayes_xl.tables.delimited import delimited_grids
from bayes_xl.tables.header import Grid, Header, Recognizer, best_separator, extent, find_header
from bayes_xl.tables.text import fold, listed, plural, quoted, squash, tidy

_ZIP, _COMPOUND_FILE, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15"


class Source:
    """The table whose header has the most of the names that `recognize` looks for."""

    def __init__(
        self, database: Database, recognize: Recognizer, sheet: str | None, encoding: str | None
    ) -> None:
        self.database = database
        self.name = name = database.name
        grids = _grids(database, sheet, encoding)
        headers = [header for grid in grids if (header := find_header(grid, recognize))]
        if not headers:
            raise BayesError(f"{name} is empty.")
        self.header = best_separator(headers) if grids[0].separator else self._best_sheet(headers)
        self.grid = self.header.grid
        if (width := extent(self.header.row)) > COLUMNS:
            raise BayesError(f"{name} has {width:,} columns, but a sheet holds only {COLUMNS:,}.")
        self.names = [
            " ".join(tidy(name).split()) or f"Column {column_letters(column)}"
            for column, name in enumerate(self.header.row[:width])
        ]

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
        return f"Its header, in row {self.header.position + 1}, has {names}."

    def first_cells(self, column: int) -> list[str]:
        """The cells of a column in the first rows, without blanks."""
        cells = (tidy(row[column]) for row in self.header.rows_below if len(row) > column)
        return list(filter(None, cells))

    def place(self, row: int, column: int) -> str:
        return f"{self.name}, row {row}, column {quoted(self.names[column])}"

    def pass_over_questions(self) -> None:
        if self.header.height == 1 and self.header.has_question_row():
            self.header = self.header._replace(height=2)
            self.grid.notes.append(f"Left out row {self.header.end}, as a second row of headers.")

    def hidden_row_warnings(self) -> tuple[str, ...]:
        """Whoever filtered a sheet may expect only the visible rows to count."""
        numbers = [str(number) for number in self.grid.hidden_rows if number > self.header.end]
        said = f"Counted {plural(len(numbers), 'hidden row')} of the sheet like the visible ones"
        return (f"{said}: {listed(numbers, most=5)}.",) if numbers else ()

    def _best_sheet(self, headers: list[Header]) -> Header:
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
