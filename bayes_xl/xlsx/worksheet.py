"""Reads the constants and formulas of a sheet."""

import io
from xml.etree.ElementTree import Element, iterparse

from bayes_xl.cells.addresses import Area, cell_area, cell_position, required_area
from bayes_xl.cells.values import Formula, Position, Value
from bayes_xl.errors import BayesError
from bayes_xl.limits import ROWS
from bayes_xl.xlsx.validation import Rule, read_rules
from bayes_xl.xlsx.values import decoded, read_value, rich_text


class Worksheet:
    """A sheet's contents, by row and column.

    Attributes:
        constants: What was typed as a value.
        formulas: What was typed as a formula.
        arrays: The cells that each array formula filled when the file was saved.
        stored: The value that the file holds for each cell that a formula fills.
        links: The cells that lead to a web page, an address or a file.
    """

    def __init__(self, name: str, xml: bytes, strings: list[str], dates_from_1904: bool) -> None:
        self.name = name
        self.constants: dict[Position, Value] = {}
        self.formulas: dict[Position, Formula] = {}
        self.arrays: dict[Position, Area] = {}
        self.stored: dict[Position, Value] = {}
        self.rules: list[Rule] = []
        self.links: list[Area] = []
        self._strings, self._dates_from_1904 = strings, dates_from_1904
        self._shared: dict[str, Formula] = {}

        for _, element in iterparse(io.BytesIO(xml)):
            if element.tag.endswith("main}row"):
                self._read_row(element)
                element.clear()
            elif element.tag.endswith("}dataValidations"):
                self.rules += read_rules(name, element)
            elif element.tag.endswith("}hyperlink") and "}id" in "".join(element.attrib):
                self.links.append(required_area(name, element.attrib["ref"]))
        for array in self.arrays.values():
            for position in array.positions()[1:]:
                self.stored.setdefault(position, self.constants.pop(position, None))

    def _read_row(self, row: Element) -> None:
        namespace = row.tag.removesuffix("row")
        for cell in row.findall(f"{namespace}c"):
            position, value = cell_position(cell.attrib["r"]), self._value(cell, namespace)
            written = cell.find(f"{namespace}f")
            if written is not None and (formula := self._formula(written, cell, position)):
                self.formulas[position], self.stored[position] = formula, value
            elif value is not None:
                self.constants[position] = value

    def _value(self, cell: Element, namespace: str) -> Value:
        if (inline := cell.find(f"{namespace}is")) is not None:
            return rich_text(inline)
        kind, text = cell.get("t", "n"), cell.findtext(f"{namespace}v")
        if not text:
            return "" if kind == "str" else None
        return read_value(kind, text, self._strings, self._dates_from_1904)

    def _formula(self, written: Element, cell: Element, position: Position) -> Formula | None:
        kind, text = written.get("t"), decoded(written.text or "")
        if kind == "dataTable":
            raise BayesError(
                f"{cell_area(self.name, position)} is in a what-if data table, "
                "which bayes-xl cannot calculate. Write its cells as formulas."
            )
        if kind == "shared":
            if text:
                self._shared[written.attrib["si"]] = Formula(text, origin=position)
            return self._shared[written.attrib["si"]]
        if not text:  # Excel marks the cells that an array fills with an empty formula.
            return None
        if kind != "array":
            return Formula(text)
        area = required_area(self.name, written.attrib["ref"])
        if area.shape[0] * area.shape[1] > ROWS:
            raise BayesError(
                f"{area} is one formula that fills more than {ROWS:,} cells. "
                "Copy a formula down the column instead."
            )
        self.arrays[position] = area
        # Only a formula that spills has "cell metadata".
        return Formula(text, spills=True) if "cm" in cell.attrib else Formula(text, area.shape)
