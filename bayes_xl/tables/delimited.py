"""CSV and TSV files, streamed."""

import csv
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from charset_normalizer import from_bytes

from bayes_xl.errors import BayesError, UsageError
from bayes_xl.tables.grid import LEAD_ROWS, Grid, Row

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# Judged by how well it reads, a table with a lone € is taken for Windows-1252, and one in capitals
# for no text at all. These settings leave only the question of what decodes.
_NOT_AS_PROSE: dict[str, Any] = {
    "steps": 1,
    "chunk_size": 1,
    "threshold": math.inf,
    "preemptive_behaviour": False,
}
_SAMPLE_BYTES = 1 << 16
_SAVE_AS_UTF8 = 'Save it as "CSV UTF-8", or name its encoding with --encoding.'


def delimited_grids(path: Path, encoding: str | None) -> list[Grid]:
    """The file as cut by each separator that it might use."""
    encoding = encoding or _encoding(path)
    with _lines(path, encoding) as (declared, lines):
        lead = list(islice(lines, 5 * LEAD_ROWS))  # A row may span several lines.
    if lead and lead[0].count("\0") > 1:
        raise BayesError(f"{path} is damaged, or is not {encoding} text. {_SAVE_AS_UTF8}")
    if lead and re.match(r"\s*<(\?xml|!doctype|html|table)", lead[0], re.IGNORECASE):
        raise BayesError(f"{path} is a web page or XML. Open it and save it as xlsx or CSV.")
    return [
        Grid(partial(_rows, path, encoding, separator), _cut(lead, separator), separator=separator)
        for separator in declared or _SEPARATORS
    ]


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        # Plain ASCII reads alike in every encoding, so it would tell nothing.
        sample = next((block for block in _blocks(file) if not block.isascii()), b"")
    match = from_bytes(sample, cp_isolation=_ENCODINGS, **_NOT_AS_PROSE).best()
    if match is None:
        raise BayesError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. {_SAVE_AS_UTF8}")
    return match.encoding


def _blocks(file: BinaryIO) -> Iterator[bytearray]:
    """The file in blocks that never end within a character."""
    while block := bytearray(file.read(_SAMPLE_BYTES)):
        while not block[-2:].isascii() and (more := file.read(2)):
            block += more
        yield block


@contextmanager
def _lines(path: Path, encoding: str) -> Iterator[tuple[str | None, Iterator[str]]]:
    """The separator that a `sep=` line declares, and the other lines."""
    try:
        file = path.open(encoding=encoding, newline="")
    except LookupError:
        raise UsageError(f"--encoding {encoding} is not known. Try utf-8 or cp1252.") from None
    try:
        with file:
            first = file.readline().lstrip("\ufeff")
            declared = _SEPARATOR_LINE.fullmatch(first)
            yield (declared[1], file) if declared else (None, chain([first], file))
    except UnicodeError:
        raise BayesError(f"{path} is not {encoding} text throughout. {_SAVE_AS_UTF8}") from None


def _cut(lines: list[str], separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(csv.Error):  # With the right separator, reading the rows will report it.
        rows.extend(
            islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), LEAD_ROWS)
        )
    return rows


def _rows(path: Path, encoding: str, separator: str) -> Iterator[Row]:
    with _lines(path, encoding) as (_, lines):
        # Strict, since an unclosed quote would swallow the rows after it.
        yield from csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
