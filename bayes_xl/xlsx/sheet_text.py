"""The XML of a sheet, kept as text so that only the cells that change are written anew."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from bayes_xl.cells.addresses import Area, cell_address, cell_position, parse_area
from bayes_xl.cells.values import Position, Value
from bayes_xl.xlsx.package import attributes_of, elements
from bayes_xl.xlsx.values import cell_xml, is_true, value_text

SHEET_DATA, _ROW, _CELL, _FORMULA = map(elements, ["sheetData", "row", "c", "f"])
_COLUMN, _DIMENSION = elements("col"), elements("dimension")
_ARRAY_RANGE = re.compile(r"""ref=["'].*?["']""")
_OPENING_TAG = re.compile(r"<(?:\w+:)?(?P<name>row|c)(?P<attributes>(?:\s[^>]*?)?)/?>")
_NO_ADDRESS = re.compile(rb"<(?:\w+:)?(?:c|row)(?:/?>| (?!r=)(?![^>]* r=))")


def with_addresses(xml: bytes) -> bytes:
    """A sheet with an address on each row and cell. One that has none follows the one before."""
    row = column = -1

    def addressed(tag: re.Match[str]) -> str:
        nonlocal row, column
        given = attributes_of(tag).get("r")
        if tag["name"] == "row":
            row, column = int(given) - 1 if given else row + 1, -1
        else:
            column = cell_position(given)[1] if given else column + 1
        address = row + 1 if tag["name"] == "row" else cell_address((row, column))
        return tag[0] if given else re.sub(r"(?=[\s/>])", f' r="{address}"', tag[0], count=1)

    if not _NO_ADDRESS.search(xml):
        return xml
    return SHEET_DATA.sub(lambda data: _OPENING_TAG.sub(addressed, data[0]), xml.decode()).encode()


class _Cell(NamedTuple):
    """What stays of a cell when its value changes."""

    attributes: str
    style: int
    formula: str = ""  # The whole element.
    spill_mark: str = ""  # The attribute that makes the formula a dynamic array.


class _Row(NamedTuple):
    attributes: dict[str, str]
    cells: dict[int, str]  # The XML of each, by its column.


class SheetText:
    """A sheet whose rows and cells all have addresses. Each is parsed only on first use."""

    def __init__(self, xml: bytes) -> None:
        text = xml.decode()
        if (data := SHEET_DATA.search(text)) is None:
            raise ValueError("no sheetData")
        self._prefix = data["prefix"]
        self._head, self._tail = text[: data.start()], text[data.end() :]
        self._columns = [attributes_of(column) for column in _COLUMN.finditer(self._head)]
        self._row_texts = {int(attributes_of(x)["r"]) - 1: x[0] for x in _ROW.finditer(data[0])}
        self._rows: dict[int, _Row] = {}
        self._cells: dict[Position, _Cell] = {}

    def with_values(
        self, values: Mapping[Position, Value], arrays: Mapping[Position, Area], snapshot: bool
    ) -> str:
        """The sheet with these values, and with each array formula over the cells it now fills.

        In a `snapshot`, the cells that get a value lose their formulas.
        """
        p = self._prefix
        changes: dict[int, dict[int, str]] = defaultdict(dict)
        for position, value in values.items():
            cell = self.cell(position)
            formula = "" if snapshot else cell.formula
            if position in arrays:
                formula = _ARRAY_RANGE.sub(f'ref="{arrays[position].address}"', formula, count=1)
            if value == "" and not formula:
                value = None
            attributes = cell.attributes + cell.spill_mark if formula else cell.attributes
            text = "" if value is None else value_text(value)
            changes[position[0]][position[1]] = cell_xml(attributes, type(value), text, formula, p)
        rows = dict(self._row_texts)
        for index, changed in changes.items():
            row = self._row(index)
            cells = _in_order(row.cells | changed)
            rows[index] = f"<{p}row{_written(row.attributes)}>{cells}</{p}row>"
        head = self._head_around([at for at in values if at[1] not in self._rows[at[0]].cells])
        return f"{head}<{p}sheetData>{_in_order(rows)}</{p}sheetData>{self._tail}"

    def cell(self, position: Position) -> _Cell:
        if position not in self._cells:
            self._cells[position] = self._read_cell(position)
        return self._cells[position]

    def _head_around(self, added: Collection[Position]) -> str:
        """The text before the cells. Some readers skip what lies outside its stated dimension."""
        dimension = _DIMENSION.search(self._head) if added else None
        area = dimension and parse_area("", attributes_of(dimension).get("ref", ""))
        if not (dimension and area):
            return self._head
        rows, columns = zip(area.corner, (area.bottom, area.right), *added, strict=True)
        grown = Area("", min(rows), min(columns), max(rows), max(columns))
        return self._head.replace(dimension[0], f'<{self._prefix}dimension ref="{grown.address}"/>')

    def _row(self, index: int) -> _Row:
        if index not in self._rows:
            text = self._row_texts.get(index, f'<row r="{index + 1}"/>')
            attributes = attributes_of(next(_OPENING_TAG.finditer(text)))
            attributes.pop("spans", None)  # An optional hint, which a new cell would make untrue.
            cells = {cell_position(attributes_of(x)["r"])[1]: x[0] for x in _CELL.finditer(text)}
            self._rows[index] = _Row(attributes, cells)
        return self._rows[index]

    def _read_cell(self, position: Position) -> _Cell:
        row = self._row(position[0])
        if (cell := _CELL.match(row.cells.get(position[1], ""))) is None:
            style = self._inherited_style(row.attributes, position[1])
            return _Cell(f' r="{cell_address(position)}" s="{style}"', int(style))
        attributes = attributes_of(cell)
        # "t" and "vm" describe the old value, and "cm" belongs to a formula that spills.
        kept = {name: value for name, value in attributes.items() if name not in ("t", "vm", "cm")}
        formula = _FORMULA.search(cell[0])
        if not (formula and (formula["content"] or "si" in attributes_of(formula))):
            return _Cell(_written(kept), int(kept.get("s", 0)))
        spills = f' cm="{attributes["cm"]}"' if "cm" in attributes else ""
        return _Cell(_written(kept), int(kept.get("s", 0)), formula[0], spills)

    def _inherited_style(self, row: Mapping[str, str], column: int) -> str:
        """The style that a spreadsheet gives to a cell when it is first typed in."""
        if is_true(row.get("customFormat")):
            return row.get("s", "0")
        spans = (c for c in self._columns if int(c["min"]) <= column + 1 <= int(c["max"]))
        return next((span.get("style", "0") for span in spans), "0")


def _written(attributes: Mapping[str, str]) -> str:
    return "".join(f' {name}="{value}"' for name, value in attributes.items())


def _in_order(texts: Mapping[int, str]) -> str:
    return "".join(texts[index] for index in sorted(texts))
