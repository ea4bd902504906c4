"""The size and the hidden rows of each sheet of an xlsx or ods file, from a quick scan of its XML.

The reader of tables reports no hidden rows, and a stray far cell would exhaust its memory.
"""

import re
from html import unescape
from typing import NamedTuple

from bayes_xl.cells.addresses import column_number
from bayes_xl.xlsx.package import Package

_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})\d+"[^>/]*>')
_HIDDEN_ROW = re.compile(rb' hidden="(?:1|true)"')
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)([ /][^>]*)?>")
_CHUNK = 1 << 22
_LONGEST_TAG = 500


class Survey(NamedTuple):
    """A sheet's `rows` and `columns` up to its last filled cell, and how many are `filled`."""

    rows: int = 0
    columns: int = 0
    filled: int = 0
    hidden_rows: tuple[int, ...] = ()


def survey_sheets(package: Package) -> dict[str, Survey]:
    """Each sheet of an xlsx or ods file, by name."""
    with package.reading():
        if "content.xml" in package.parts:
            return _survey_ods(package.parts["content.xml"])
        sheets = package.sheet_parts if package.workbook_part.endswith(".xml") else {}
        return {name: _survey_xlsx(package.parts[part]) for name, part in sheets.items() if part}


def _survey_xlsx(xml: bytes) -> Survey:
    columns: set[bytes] = set()
    filled = last_chunk = 0
    for start in range(0, len(xml), _CHUNK):
        if found := _FILLED_CELL.findall(xml, start, start + _CHUNK + _LONGEST_TAG):
            columns.update(found)
            filled, last_chunk = filled + len(found), start
    if not filled:
        return Survey()
    *_, last = _FILLED_CELL.finditer(xml, last_chunk)
    hidden: list[int] = []
    for match in _HIDDEN_ROW.finditer(xml):
        tag = xml[xml.rfind(b"<", 0, match.start()) : xml.find(b">", match.end())]
        hidden += map(int, re.findall(rb'^<(?:\w+:)?row\b.* r="(\d+)"', tag))
    width = max(column_number(letters.decode()) for letters in columns) + 1
    return Survey(int(re.findall(rb"\d+", last[0])[0]), width, filled, tuple(hidden))


def _survey_ods(xml: bytes) -> dict[str, Survey]:
    """A row or cell of ods may stand for many, which count as filled only once."""
    surveys = {}
    for sheet in xml.split(b"<table:table ")[1:]:
        rows = columns = filled = row = column = 0
        hidden: list[int] = []
        for match in _ODS_TAG.finditer(sheet):
            attributes = match[2] or b""
            repeated = re.search(rb'-repeated="(\d+)"', attributes)
            times = int(repeated[1]) if repeated else 1
            if match[1] == b"table-row":
                if re.search(rb'visibility="(collapse|filter)"', attributes):
                    hidden += range(row + 1, row + 1 + min(times, 1000))
                row, column = row + times, 0
                continue
            column += times
            if b"value-type" in attributes:
                rows, columns, filled = row, max(columns, column), filled + 1
        name = unescape(re.findall(rb'table:name="([^"]*)"', sheet[:_LONGEST_TAG])[0].decode())
        surveys[name] = Survey(rows, columns, filled, tuple(hidden))
    return surveys
