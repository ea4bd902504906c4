"""A table in a file: its header, and its rows in blocks."""

import csv
import difflib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress, islice
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bayes_xl.errors import BayesError, UsageError
from bayes_xl.tables.delimited import delimited_grids
from bayes_xl.tables.grid import Row
from bayes_xl.tables.header import (
    Header,
    Recognizer,
    best_separator,
    extent,
    find_header,
    is_comment,
)
from bayes_xl.tables.model import Integers, SkippedRow
from bayes_xl.tables.text import fold, listed, plural, quoted, squash, tidy
from bayes_xl.tables.workbook import is_workbook, sheet_grids

Mask = NDArray[np.bool_]

# Enough to spread numpy's overhead, and few enough to stay in the processor's cache.
_BLOCK_ROWS = 2000


@dataclass
class Block:
    """Consecutive rows with a cell under every header, and the rows among them that had more."""

    numbers: Integers
    rows: list[Row]
    misfits: list[SkippedRow] = field(default_factory=list)

    def cells(self, column: int) -> list[str]:
        return list(map(itemgetter(column), self.rows))

    def where(self, mask: Mask) -> "Block":
        if mask.all():
            return self
        return Block(self.numbers[mask], list(compress(self.rows, mask.tolist())))


class Table:
    """The rows below a header. They stream from the file, and can be read more than once."""

    def __init__(self, path: Path, header: Header) -> None:
        self.path = path
        self.separator = header.grid.separator
        self.names = [
            " ".join(tidy(name).split()) or f"Column {_letters(column)}"
            for column, name in enumerate(header.row[: extent(header.row)])
        ]
        self._footnotes: list[int] = []
        self._header = header
        self._row_length = _usual_length(header)

    def find(self, name: str) -> int:
        """The column that a user means by `name`."""
        for spelling in (tidy, fold, squash):
            found = [c for c, known in enumerate(self.names) if spelling(known) == spelling(name)]
            if len(found) > 1:
                raise BayesError(f"{self.path} has several columns {quoted(name)}. Rename them.")
            if found:
                return found[0]
        spellings = {fold(known): known for known in self.names}
        nearest = difflib.get_close_matches(fold(name), spellings, n=1)
        hint = f" Did you mean {quoted(spellings[nearest[0]])}?" if nearest else ""
        raise UsageError(f"{self.path} has no column {quoted(name)}.{hint} {self.column_list()}")

    def column_list(self) -> str:
        """A sentence that lists the columns."""
        names = listed(map(quoted, self.names), most=40)
        return f"Its header, in row {self._header.position + 1}, has {names}."

    def notes(self) -> list[str]:
        """What was passed over below the table, once the rows have been read."""
        return [f"Left out the footnote in row {number}." for number in self._footnotes]

    def is_named(self, column: int) -> bool:
        return bool(tidy(self._header.row[column]))

    def cells(self, column: int) -> Iterator[str]:
        """Every cell of a column, read afresh."""
        for block in self.blocks():
            yield from block.cells(column)

    def blocks(self) -> Iterator[Block]:
        """The rows of data, without empty rows, comments, repeats of the header and footnotes."""
        trailer = _Trailer()
        for first, rows in self._raw_blocks():
            if self._are_plain(rows) and not trailer.is_open:
                yield Block(np.arange(first, first + len(rows), dtype=np.int64), rows)
            else:
                yield self._sifted(trailer.without_footnotes(first, rows))
        self._footnotes = [number for number, _ in trailer.held]

    def _raw_blocks(self) -> Iterator[tuple[int, list[Row]]]:
        source = self._header.grid.rows()
        rows_read, size = 0, self._header.position + 1
        while True:
            rows: list[Row] = []
            try:
                rows.extend(islice(source, size))
            except csv.Error:
                raise BayesError(
                    f"{self.path}, row {rows_read + len(rows) + 1}: a quotation mark is not "
                    "closed, or text follows the closing one. Mend the row."
                ) from None
            if not rows:
                return
            if rows_read:
                yield rows_read + 1, rows
            rows_read, size = rows_read + len(rows), _BLOCK_ROWS

    def _are_plain(self, rows: list[Row]) -> bool:
        """A quick test that no row needs a closer look."""
        if set(map(len, rows)) != {len(self._header.row)}:
            return False
        starts = list(map(itemgetter(0), rows))
        joined = "".join(starts)
        suspicious = self._header.row[0] in starts or "# " in joined or "\ufeff" in joined
        return not suspicious and all(map(str.strip, starts))

    def _sifted(self, numbered_rows: Iterator[tuple[int, Row]]) -> Block:
        width = len(self.names)
        header = self._header.row[:width]
        numbers, rows, misfits = [], [], []
        for number, row in numbered_rows:
            if len(row) < width:
                row = row + [""] * (width - len(row))
            is_header = width > 1 and row[1:width] == header[1:] and tidy(row[0]) == tidy(header[0])
            if is_header or ("#" in row[0] and is_comment(row)):
                continue
            if len(row) > len(self._header.row) and self._is_shifted(row):
                misfits.append(self._misfit(number, row))
            elif "".join(row[:width]).strip():  # Remarks may stand beside the table.
                numbers.append(number)
                rows.append(row)
        return Block(np.array(numbers, dtype=np.int64), rows, misfits)

    def _is_shifted(self, row: Row) -> bool:
        return len(row) > self._row_length or extent(row) > len(self.names)

    def _misfit(self, number: int, row: Row) -> SkippedRow:
        why = (
            f"the row has {plural(len(row), 'cell')} where the header has {len(self._header.row)}; "
            f"put quotes around a value that holds {quoted(self.separator or '')}"
        )
        return SkippedRow(number, "", (self.separator or " ").join(row), why)


class _Trailer:
    """Holds back lone lines of prose after an empty row: if no data follows, they are footnotes."""

    def __init__(self) -> None:
        self.is_open = False
        self.held: list[tuple[int, Row]] = []

    def without_footnotes(self, first: int, rows: list[Row]) -> Iterator[tuple[int, Row]]:
        for number, row in enumerate(rows, first):
            text = "".join(row).strip()
            if not text:
                self.is_open = True
            elif self.is_open and _is_prose(text, row):
                self.held.append((number, row))
            else:
                yield from self.held
                self.is_open, self.held = False, []
                yield number, row


def open_table(path: Path, recognize: Recognizer, sheet: str | None, encoding: str | None) -> Table:
    """Find the table whose header has the names that `recognize` looks for."""
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise BayesError(f"{path} {problem}.")
    in_workbook = is_workbook(path)
    if sheet is not None and not in_workbook:
        raise UsageError(f"--sheet is for workbooks, and {path} is a text file.")
    grids = sheet_grids(path, sheet) if in_workbook else delimited_grids(path, encoding)
    headers = [header for grid in grids if (header := find_header(grid, recognize))]
    if not headers:
        raise BayesError(f"{path} is empty.")
    return Table(path, _best_sheet(path, headers) if in_workbook else best_separator(headers))


def _best_sheet(path: Path, headers: list[Header]) -> Header:
    most = max(header.names_found for header in headers)
    best = [header for header in headers if header.names_found == most]
    if most and len(best) > 1:
        sheets = listed(quoted(header.grid.sheet or "") for header in best)
        raise UsageError(f"{path} has such a table on the sheets {sheets}. Pick one with --sheet.")
    return best[0]


def _usual_length(header: Header) -> int:
    """Some programs end every row but the header with a separator."""
    lengths = [len(row) for row in header.rows_below if extent(row) > 1]
    return max(len(header.row), min(lengths, default=0))


def _is_prose(text: str, row: Row) -> bool:
    return (":" in text or text.count(" ") > 1) and sum(bool(cell.strip()) for cell in row) == 1


def _letters(column: int) -> str:
    """A, B, ... Z, AA, AB, as a spreadsheet names its columns."""
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
