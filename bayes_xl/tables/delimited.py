"""CSV and TSV files, streamed.

DuckDB splits text quickly, but passes over empty lines uncounted and drops all that follows an
unclosed quote. So it is given only text in the strict form of RFC 4180, and Python's csv module
splits the rest.
"""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from bayes_xl.errors import BayesError, UsageError
from bayes_xl.tables.model import LEAD_ROWS, Grid, Row

LONGEST_ROW = 1_000_000  # characters
_PIECE = 1 << 19  # characters: few enough to stay in the processor's cache
_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=([\t!#-~])"?[,;\s]*', re.IGNORECASE)
# Judged by how well it reads, a table with a lone € is taken for Windows-1252, and one in capitals
# for no text at all. These settings leave only the question of what decodes.
_DETECTION: dict[str, Any] = {
    "cp_isolation": ["utf_8", "utf_16", "cp1252"],
    "steps": 1,
    "chunk_size": 1,
    "threshold": math.inf,
    "preemptive_behaviour": False,
}
_SAVE_AS_UTF8 = 'Save it as "CSV UTF-8", or name its encoding with --encoding.'
_ASSUMED = (
    "The file is not UTF-8, so it was read as Windows-1252 (Western European). If labels look "
    "garbled, give --encoding: cp1250 is Central European, and cp1251 Cyrillic."
)


def delimited_grids(path: Path, requested: str | None) -> list[Grid]:
    """The file as cut by each separator that it might use."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    encoding = requested or _encoding(path)
    with _opened(path, encoding) as (declared, file):
        lead, room = list[str](), 4 * LONGEST_ROW
        while len(lead) < 5 * LEAD_ROWS and (line := file.readline(room)):  # A row may span lines.
            lead.append(line)
            room -= len(line)
    if lead and len(lead[0]) > LONGEST_ROW:
        raise BayesError(f"{path}, row 1: it has over {LONGEST_ROW:,} characters.")
    if lead and lead[0].count("\0") > 1:
        raise BayesError(f"{path} is damaged, or is not {encoding} text. {_SAVE_AS_UTF8}")
    if lead and re.match(r"\s*<(\?xml|!doctype|html|table)", lead[0], re.IGNORECASE):
        raise BayesError(f"{path} is a web page or XML. Open it and save it as xlsx or CSV.")
    row_count = path.stat().st_size * len(lead) // max(1, sum(map(len, lead)))
    notes = [_ASSUMED] if encoding == "cp1252" and not requested else []
    grids = []
    for separator in declared or _SEPARATORS:
        rows: list[Row] = []
        with suppress(csv.Error):  # With the right separator, reading the rows will report it.
            rows.extend(islice(split(lead, separator, strict=False), LEAD_ROWS))
        pieces = partial(_pieces, path, encoding, separator)
        grids.append(Grid(rows, pieces, row_count, separator=separator, notes=notes))
    return grids


def split(lines: Iterable[str], separator: str, strict: bool = True) -> Iterator[Row]:
    """The cells of each row. A line like `"Pro" plan,5` has no quoting, and is cut as it stands."""
    taken: list[str] = []

    def take(line: str) -> str:
        if len(line) > LONGEST_ROW:
            raise csv.Error("too long")
        taken.append(line)
        return line

    reader = csv.reader(map(take, lines), delimiter=separator, skipinitialspace=True, strict=strict)
    while True:
        try:
            yield next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if len(taken) != 1 or "expected after" not in str(error):
                raise
            cells = taken[0].rstrip("\n").split(separator)
            yield [re.sub(r'^\s*"([^"]*)"\s*$', r"\1", cell) for cell in cells]
        taken.clear()


def joined(rows: list[Row], separator: str) -> bytes:
    """The rows as strict CSV."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerows(rows)
    return text.getvalue().encode()


def _has_strict_quotes(text: bytes, separator: str) -> bool:
    """Whether each quote begins or ends a cell, or is doubled within one."""
    codes = np.frombuffer(text, np.uint8)
    quotes = np.flatnonzero(codes == ord('"')) if b'"' in text else np.arange(0)
    beside = codes[quotes[::2] - 1].tobytes() + codes[quotes[1::2] + 1].tobytes()
    return len(quotes) % 2 == 0 and not beside.translate(None, f'{separator}\n"'.encode())


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        # Plain ASCII reads alike in every encoding, so it would tell nothing.
        while (sample := file.read(_PIECE)) and sample.isascii():
            pass
        for _ in range(1000):  # The sample must not end within a character.
            sample += b"" if sample[-2:].isascii() else file.read(2)
    if not sample:
        return "utf_8"
    from charset_normalizer import from_bytes

    match = from_bytes(sample, **_DETECTION).best()
    if match is None:
        raise BayesError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. {_SAVE_AS_UTF8}")
    return match.encoding


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[tuple[str | None, TextIO]]:
    """The separator that a `sep=` line declares, and the file after it and any byte-order mark."""
    try:
        file = path.open(encoding=encoding)
    except LookupError:
        raise UsageError(f"--encoding {encoding} is not known. Try utf-8 or cp1252.") from None
    try:
        with file:
            first = file.readline(LONGEST_ROW)
            if not (declared := _SEPARATOR_LINE.fullmatch(first.lstrip("\ufeff"))):
                file.seek(0)
                file.read(len(first) - len(first.lstrip("\ufeff")))
            yield declared[1] if declared else None, file
    except UnicodeError:
        raise BayesError(f"{path} is not {encoding} text throughout. {_SAVE_AS_UTF8}") from None


def _pieces(path: Path, encoding: str, separator: str, skip: int) -> Iterator[list[Row] | bytes]:
    with _opened(path, encoding) as (_, file):
        lines = iter(partial(file.readline, LONGEST_ROW + 1), "")
        list(islice(split(lines, separator, strict=False), skip))
        while text := file.read(_PIECE) + (end := next(lines, "")):
            piece = (text if text.endswith("\n") else text + "\n").encode()
            if len(end) + _PIECE <= LONGEST_ROW and _has_strict_quotes(piece, separator):
                yield piece
                continue
            # The last row may go on past the piece, within quotes.
            within, rows = io.StringIO(text), []
            try:
                for row in split(chain(within, lines), separator):
                    rows.append(row)
                    if within.tell() == len(text):
                        break
            finally:
                yield rows  # Also those before a fault, so that its row can be named.
