"""Sorts the rows below a header into data, shifted rows, and what is no part of the table."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile

import numpy as np

from bayes_xl.errors import BayesError
from bayes_xl.limits import ROWS_BELOW_HEADER
from bayes_xl.metrics.statistics import Integers
from bayes_xl.tables.delimited import LONGEST_ROW, joined, split
from bayes_xl.tables.model import Row, SkippedRow, refusal
from bayes_xl.tables.numbers import quantity
from bayes_xl.tables.source import Source, extent
from bayes_xl.tables.text import is_error, plural, quoted, tidy
from bayes_xl.tables.total_labels import Mark, mark_of


class RowFilter:
    """Gives a table's rows of data. What is usual for a row is learnt from the first ones.

    A row that is a cell short may have shifted. With `reads_last_column` it is left to the caller,
    which will miss that cell.

    Attributes:
        shifted: after a pass, the rows whose cells are not under their headers.
    """

    def __init__(self, source: Source, reads_last_column: bool = False) -> None:
        self._source, self._name, self._header = source, source.name, source.header
        self._width = width = len(source.names)
        self.separator = source.grid.separator or ","
        lead = [row for row in source.first_rows if extent(row) > 1]
        # Some programs end every row but the header with a separator.
        self._longest = max(len(source.header), min(map(len, lead), default=0))
        self.cells_in_row = min(self._longest, width + 1)
        # Others leave out the empty cells at the end of a row.
        full = [row for row in lead if len(row) >= width]
        ends_vary = 3 * len(full) < 2 * len(lead) or any(extent(row) < width for row in full)
        self._shortest = 0 if reads_last_column or ends_vary else width
        self._has_unnamed_column = all(extent(row) > width for row in lead)
        # Only where every row has a number does a row without one stand out as a header.
        first_rows = list(takewhile(extent, source.grid.lead[source.header_end :]))
        self._rows_have_numbers = bool(first_rows) and all(map(_has_number, first_rows))
        self._start_pass()

    def columns(self) -> Iterator[tuple[Integers, dict[int, list[str]]]]:
        """One pass, a piece at a time: the numbers of the rows, and each column's cells."""
        for numbers, piece in self._pieces():
            rows: Iterable[Row] = (
                csv.reader(io.StringIO(piece.decode()), delimiter=self.separator)
                if isinstance(piece, bytes)
                else piece
            )
            cells = list(chain.from_iterable(rows))
            yield numbers, {c: cells[c :: self.cells_in_row] for c in range(self._width)}

    def texts(self) -> Iterator[tuple[Integers, bytes]]:
        """Likewise, with the rows as strict CSV."""
        for numbers, piece in self._pieces():
            yield numbers, piece if isinstance(piece, bytes) else joined(piece, self.separator)

    def require_unshifted(self) -> None:
        if self.shifted:
            raise refusal(self._name, self.shifted, len(self.shifted), "Mend the table.")

    def notes(self) -> list[str]:
        """After a pass, what was left out below the table."""
        if self._other_table is not None:
            return [f"Left out the other table, which begins in row {self._other_table}."]
        footnotes = (number for number, row in self._prose if not _is_comment(row))
        return [f"Left out the footnote in row {number}." for number in footnotes]

    def _start_pass(self) -> None:
        self.shifted: list[SkippedRow] = []
        self._after_gap = False
        self._prose: list[tuple[int, Row]] = []  # Footnotes, unless data follows them.
        self._other_table: int | None = None  # Its first row.

    def _pieces(self) -> Iterator[tuple[Integers, list[Row] | bytes]]:
        """Text stays unsplit where all its rows are plainly data."""
        self._start_pass()
        first = self._source.header_end + 1
        try:
            for piece in self._source.grid.pieces(self._source.header_end):
                if isinstance(piece, bytes):
                    if count := self._plain_rows(piece):
                        yield np.arange(first, first + count), piece
                        first += count
                        continue
                    piece = list(split(io.StringIO(piece.decode()), self.separator))
                if kept := dict(self._data_rows(enumerate(piece, first))):
                    yield np.array(list(kept)), list(kept.values())
                first += len(piece)
                if len(self.shifted) > ROWS_BELOW_HEADER:
                    self.require_unshifted()
        except csv.Error as error:
            fault = "a quotation mark is not closed, or text follows the closing one"
            if str(error) == "too long":
                fault = f"it has over {LONGEST_ROW:,} characters"
            raise BayesError(f"{self._name}, row {first}: {fault}. Mend the row.") from None

    def _plain_rows(self, text: bytes) -> int:
        """How many rows the text has, or 0 if any of them needs a closer look."""
        separator, names = self.separator.encode(), self._header[: self._width]
        headers = [self.separator.join(names)]
        marks = text.translate(None, bytes(range(256)).translate(None, separator + b'"\n'))
        if b'"' in marks:
            headers.append(f'"{self.separator}"'.join(names))
            marks = b"".join(marks.replace(b'""', b"").split(b'"')[::2])  # Those outside quotes.
        count = len(marks) // self.cells_in_row
        if self._after_gap or marks != (separator * (self.cells_in_row - 1) + b"\n") * count:
            return 0
        if self.cells_in_row > self._width and text.count(separator + b"\n") != count:
            return 0
        if len(names) > 1 and any(header.encode() in text for header in headers):
            return 0
        return 0 if _has_empty_row_or_comment(b"\n" + text, separator) else count

    def _data_rows(self, rows: Iterable[tuple[int, Row]]) -> Iterator[tuple[int, Row]]:
        width, last_name = self._width, self._header[self._width - 1]
        for number, row in self._without_footers(rows):
            if _is_comment(row) or (last_name in row and self._source.is_header(row)):
                continue
            if len(row) > width and not row[0].strip() and mark_of(row[-1]) == Mark.TOTAL:
                row = [row[-1], *row[1:-1]]  # Google Analytics puts "Grand total" at the end.
            if len(row) != width and (why := self._shift(row)):
                typed = (self._source.grid.separator or " ").join(map(tidy, row))
                self.shifted.append(SkippedRow(number, "", typed[:1000], why))
            elif "".join(row[:width]).strip():  # Remarks may stand beside the table.
                yield number, row[:width] + [""] * (self.cells_in_row - min(len(row), width))

    def _without_footers(self, rows: Iterable[tuple[int, Row]]) -> Iterator[tuple[int, Row]]:
        """Leave out empty rows, and what they set off below the table: footnotes, other tables."""
        for number, row in rows:
            if not "".join(row).strip():
                self._after_gap = True
            elif not self._after_gap:
                yield number, row
            elif self._other_table is not None or self._begins_table(row):
                self._other_table = self._other_table or number
                if extent(row) == self._width:
                    raise BayesError(
                        f"{self._name} seems to hold a second table, from row "
                        f"{self._other_table}. Keep only one, or delete the empty rows and titles "
                        "between them to make them one."
                    )
            elif self._width > 1 and _is_prose(row):
                self._prose.append((number, row))
            else:
                yield from self._prose
                self._after_gap, self._prose = False, []
                yield number, row

    def _begins_table(self, row: Row) -> bool:
        """Whether the row is a new header. Ours is one too, if a title stands above it."""
        if self._source.is_header(row):
            return bool(self._prose)
        names = [cell for cell in row if cell.strip()]
        could_be_names = len(set(names)) == len(names) > 1 and not any(map(is_error, names))
        return could_be_names and self._rows_have_numbers and not _has_number(row)

    def _shift(self, row: Row) -> str | None:
        """The sign, if there is one, that a row's cells are not under their headers."""
        names = len(self._header)
        beyond = row[self._width].strip() if len(row) > self._width else ""
        is_long = len(row) > self._longest or (len(row) > names and extent(row) > self._width)
        if is_long or (len(row) < self._shortest and extent(row) > 1):
            advice = f"; put quotes around any value with a {quoted(self.separator)} in it"
            counts = f"the row has {plural(len(row), 'cell')} and the header {names}"
            return counts + advice * is_long
        if beyond.isdecimal() and not self._has_unnamed_column:
            return f"{beyond} stands past the last header, so the row may have shifted"
        return None


def _has_empty_row_or_comment(lines: bytes, separator: bytes) -> bool:
    """The search is slow, so it is made only if some line's first letter allows a match."""
    codes, blanks = np.frombuffer(lines, np.uint8), re.escape(b' \t"' + separator)
    allows = (codes[1:] <= ord("#")) | (codes[1:] == ord(separator))
    pattern = rb"\n[%b]*(\n|#[\n%b])" % (blanks, blanks)
    return bool(np.any(allows & (codes[:-1] == ord("\n"))) and re.search(pattern, lines))


def _is_comment(row: Row) -> bool:
    """Whether the row is one cell that starts with "# ", or is just "#"."""
    return "#" in row[0] and extent(row) == 1 and re.match(r"\s*#(\s|$)", row[0]) is not None


def _has_number(row: Row) -> bool:
    return any(cell.isdecimal() or quantity(cell) for cell in row)


def _is_prose(row: Row) -> bool:
    first, *others = [cell for cell in row if cell.strip()]
    return not others and (_is_comment(row) or ":" in first or len(first.split()) > 2)
