"""Reads a workbook's sheets, names and tables."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from xml.etree.ElementTree import Element

from bayes_xl.cells.addresses import Area, cell_area, required_area
from bayes_xl.cells.number_formats import GENERAL, TEXT
from bayes_xl.cells.values import Error, Position, Value
from bayes_xl.errors import BayesError
from bayes_xl.xlsx.names import ExcelTable, Names, without_sheet
from bayes_xl.xlsx.package import Package
from bayes_xl.xlsx.sheet_text import SheetText, with_addresses
from bayes_xl.xlsx.validation import Rule
from bayes_xl.xlsx.values import decoded, is_true, rich_text
from bayes_xl.xlsx.worksheet import Worksheet

SUFFIXES = (".xlsx", ".xlsm", ".xltx", ".xltm")
# The formats that a file gives by number alone. Those of dates follow the reader's country.
_BUILT_IN = {
    **{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00"},
    **{14: "yyyy-mm-dd", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 22: "yyyy-mm-dd h:mm"},
    **{18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss", 45: "mm:ss"},
    **{37: "#,##0;(#,##0)", 38: "#,##0;[Red](#,##0)", 46: "[h]:mm:ss", 49: TEXT},
    **{39: "#,##0.00;(#,##0.00)", 40: "#,##0.00;[Red](#,##0.00)"},
}
# Rounding leaves noise in a difference of near numbers, and each program snaps some of it to 0.
_NOISE, _ROUNDED_TO_0 = 1e-12, 1e-9


class Workbook:
    """A user's workbook, as read from `path`. Raises BayesError for a damaged file.

    `names` maps each visible defined name to its cells, or to None if it is a formula.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.suffix = path.suffix if path.suffix.lower() in SUFFIXES else SUFFIXES[0]
        self.package = package = Package(path)
        with package.reading():
            root = package.xml(package.workbook_part)
            if not is_true(_setting(root, "calcPr", "fullPrecision", default="1")):
                raise BayesError(
                    f'{path} has "Set precision as displayed" on, which bayes-xl cannot follow. '
                    "Turn it off, and use ROUND where it matters."
                )
            self.dates_from_1904 = is_true(_setting(root, "workbookPr", "date1904", default="0"))
            self.sheets = self._worksheets()
            self.arrays = [cell_area(x.name, at) for x in self.sheets.values() for at in x.arrays]
            self._number_formats = self._read_number_formats()
            self._texts: dict[str, SheetText] = {}
            names = self._names(root)
            formulas = {name: decoded(element.text or "") for name, element in names.items()}
            texts = (x.text for sheet in self.sheets.values() for x in sheet.formulas.values())
            self.formula_texts = {*texts, *formulas.values()}
            self.defined = Names(self.sheets, formulas, self._tables())
            self.names = {
                name: self.defined.area(element.attrib["name"], name.rpartition("!")[0])
                for name, element in names.items()
                if not is_true(element.get("hidden"))
                and not element.attrib["name"].startswith("_xl")  # Print areas and the like.
            }

    @cached_property
    def named_cells(self) -> dict[str, Area]:
        """The names of single cells, in reading order. Only an ambiguous one includes its sheet."""
        order = list(self.sheets)
        cells = [(name, area) for name, area in self.names.items() if area and area.is_cell]
        cells.sort(key=lambda item: (order.index(item[1].sheet), item[1].corner))
        uses = Counter(without_sheet(name).lower() for name, _ in cells)
        return {
            name if uses[without_sheet(name).lower()] > 1 else without_sheet(name): cell
            for name, cell in cells
        }

    @cached_property
    def extent(self) -> tuple[int, int]:
        """The most rows, and the most columns, that any sheet uses."""
        used = [at for sheet in self.sheets.values() for at in (*sheet.constants, *sheet.stored)]
        rows, columns = zip((0, 0), *used, strict=True)
        return max(rows) + 1, max(columns) + 1

    def constant(self, area: Area) -> Value:
        """What was typed as a value into an area of one cell."""
        sheet = self.sheets.get(area.sheet) if area.is_cell else None
        return sheet.constants.get(area.corner) if sheet else None

    def stored(self, cell: Area) -> Value:
        """The value that the file holds for a cell."""
        sheet = self.sheets[cell.sheet]
        return sheet.stored.get(cell.corner, sheet.constants.get(cell.corner))

    def stored_rows(self, cell: Area) -> tuple[tuple[Value, ...], ...]:
        """The values that the file holds for all the cells that a formula filled."""
        sheet = self.sheets[cell.sheet]
        area = sheet.arrays.get(cell.corner, cell)
        rows, columns = range(area.top, area.bottom + 1), range(area.left, area.right + 1)
        return tuple(tuple(sheet.stored[r, c] for c in columns) for r in rows)

    def stores(self, cell: Area, value: Value) -> bool:
        """Whether the file stores this value for a cell, to nine digits.

        Any error counts as any other, since Calc has its own and Excel stores #SPILL! as #VALUE!.
        """
        before = self.stored(cell)
        if isinstance(before, float) and isinstance(value, float):
            return math.isclose(
                before, value, abs_tol=_NOISE if before and value else _ROUNDED_TO_0
            )
        if isinstance(before, Error) or isinstance(value, Error):
            return type(before) is type(value)
        return before == value or {before, value} == {None, ""}

    def differences(self, values: Mapping[str, Mapping[Position, Value]]) -> dict[Area, Value]:
        """The calculated values that differ from those stored, with None where a spill shrank."""
        cells = (
            (cell_area(name, position), value)
            for name, sheet in self.sheets.items()
            for position, value in (dict.fromkeys(sheet.stored) | dict(values[name])).items()
        )
        return {cell: value for cell, value in cells if not self.stores(cell, value)}

    def rule(self, cell: Area) -> Rule | None:
        """A cell's data validation."""
        rules = self.sheets[cell.sheet].rules
        return next((x for x in rules if any(area.holds(cell.corner) for area in x.areas)), None)

    def is_calculated(self, cell: Area) -> bool:
        return cell.corner in self.sheets[cell.sheet].stored

    def number_format(self, cell: Area) -> str:
        with self.package.reading():
            return self._number_formats.get(self.text(cell.sheet).cell(cell.corner).style, GENERAL)

    def text(self, sheet: str) -> SheetText:
        if sheet not in self._texts:
            self._texts[sheet] = SheetText(self.package.parts[self.package.sheet_parts[sheet]])
        return self._texts[sheet]

    def _worksheets(self) -> dict[str, Worksheet]:
        package, sheets = self.package, {}
        strings = [
            rich_text(item)
            for link in package.related(package.workbook_part, "sharedStrings")
            for item in package.xml(link.part).findall("{*}si")
        ]
        with_cells = {link.part for link in package.related(package.workbook_part, "worksheet")}
        for name, part in package.sheet_parts.items():
            if part in with_cells:
                package.parts[part] = with_addresses(package.parts[part])
                sheets[name] = Worksheet(name, package.parts[part], strings, self.dates_from_1904)
        if not sheets:
            raise ValueError("no sheets")
        return sheets

    def _read_number_formats(self) -> dict[int, str]:
        """The format code of each style, by the style's number."""
        for link in self.package.related(self.package.workbook_part, "styles"):
            root = self.package.xml(link.part)
            own = root.findall("{*}numFmts/{*}numFmt")
            codes = _BUILT_IN | {int(x.attrib["numFmtId"]): x.attrib["formatCode"] for x in own}
            styles = enumerate(root.findall("{*}cellXfs/{*}xf"))
            return {number: codes.get(int(x.get("numFmtId", 0)), GENERAL) for number, x in styles}
        return {}

    def _names(self, root: Element) -> dict[str, Element]:
        order = list(self.package.sheet_parts)
        names = {}
        for element in root.findall("{*}definedNames/{*}definedName"):
            owner = element.get("localSheetId")
            prefix = "" if owner is None else f"{order[int(owner)]}!"
            names[prefix + decoded(element.attrib["name"])] = element
        return names

    def _tables(self) -> tuple[ExcelTable, ...]:
        return tuple(
            _table(sheet, self.package.xml(link.part))
            for sheet in self.sheets
            for link in self.package.related(self.package.sheet_parts[sheet], "table")
        )


def _table(sheet: str, root: Element) -> ExcelTable:
    columns = root.findall("{*}tableColumns/{*}tableColumn")
    return ExcelTable(
        root.attrib["displayName"],
        required_area(sheet, root.attrib["ref"]),
        tuple(decoded(column.attrib["name"]) for column in columns),
        header_rows=int(root.get("headerRowCount", 1)),
        total_rows=int(root.get("totalsRowCount", 0)),
    )


def _setting(root: Element, tag: str, attribute: str, default: str) -> str:
    element = root.find(f"{{*}}{tag}")
    return default if element is None else element.get(attribute, default)
