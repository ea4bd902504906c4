"""Writes a workbook again with new inputs, and with the values that follow from them.

Charts, text boxes and pivot tables keep copies of cells' values, which could go stale. Those of
charts and text boxes are rewritten. Only a spreadsheet program can refresh a pivot table.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from html import unescape
from typing import Any

from bayes_xl.cells.addresses import Area, cell_area
from bayes_xl.cells.values import Error, Formula, Position, Value, as_typed
from bayes_xl.errors import BayesError
from bayes_xl.limits import COLUMNS, ROWS
from bayes_xl.xlsx.engine.calculation import Calculation
from bayes_xl.xlsx.package import Package, attributes_of, elements, relationships_part, zipped
from bayes_xl.xlsx.sheet_text import SHEET_DATA
from bayes_xl.xlsx.values import CHART_CACHE, cached_points, encoded, value_text
from bayes_xl.xlsx.workbook import Workbook

_EXTERNAL_REFERENCE = re.compile(r"\[[1-9]\d*\]")  # In a formula, [1] is another workbook.
_FORMAT_CODE, _POINT_COUNT = elements("formatCode"), elements("ptCount")
_SHAPE, _FIELD, _TEXT = elements("sp"), elements("fld"), elements("t")
_MOST_POINTS = 100_000


class Writer:
    """Writes recalculated copies of one workbook. Parts that cannot change are zipped only once.

    Args:
        book: The template.
        inputs: The cells that each copy sets.
        snapshot: Whether the copies keep their values and lose their formulas.
    """

    def __init__(self, book: Workbook, inputs: Sequence[Area] = (), snapshot: bool = False) -> None:
        self.book, self._inputs, self._snapshot = book, inputs, snapshot
        self.calculation = Calculation(book, inputs)
        self.formatted = lru_cache(maxsize=4096)(self.calculation.engine.formatted)
        self.values: dict[str, dict[Position, Value]] = {}  # Those that the last `workbook` wrote.
        self._can_change = cache(self._holds_input_or_formula)
        with book.package.reading():
            self._pivot_sources = _pivot_sources(book)
            self._drawings = {
                part: (sheet, book.package.parts[part].decode())
                for sheet, sheet_part in book.package.sheet_parts.items()
                for part in _drawing_parts(book.package, sheet_part)
            }
            self._fixed = zipped(_snapshot_parts(book.package) if snapshot else book.package.parts)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process must set up an engine of its own."""
        return Writer, (self.book, self._inputs, self._snapshot)

    def workbook(self, inputs: Sequence[Value] = ()) -> bytes:
        """The whole file, with these values in the input cells."""
        for sheet, calculated in self.calculation.values(inputs).items():
            # A cell that a spill no longer reaches becomes blank.
            self.values[sheet] = dict.fromkeys(self.book.sheets[sheet].stored) | calculated
        for cell, value in zip(self._inputs, inputs, strict=True):
            self.values[cell.sheet][cell.corner] = value
        self._require_current_pivots()
        with self.book.package.reading():
            parts = self.book.package.sheet_parts
            texts = {parts[name]: self._sheet(name) for name, cells in self.values.items() if cells}
        for part, (sheet, text) in self._drawings.items():
            with_points = CHART_CACHE.sub(partial(self._chart_cache, sheet), text)
            texts[part] = _SHAPE.sub(partial(self._text_box, sheet), with_points)
        return zipped({part: text.encode() for part, text in texts.items()}, self._fixed)

    def value(self, cell: Area) -> Value:
        """What a cell holds in the last `workbook`."""
        written = self.values[cell.sheet]
        return written[cell.corner] if cell.corner in written else self.book.constant(cell)

    def text(self, cell: Area) -> str:
        """What a cell shows in the last `workbook`."""
        if isinstance(value := self.value(cell), float):
            return self.formatted(value, self.book.number_format(cell))
        return as_typed(value)

    def errors(self) -> Iterator[tuple[Area, Error]]:
        """The errors in the last `workbook`, except from NA(), which leaves a gap in a chart."""
        for sheet, values in self.values.items():
            for position, value in values.items():
                if isinstance(value, Error):
                    formula = self.book.sheets[sheet].formulas.get(position, Formula(""))
                    if value != "#N/A" or "NA()" not in formula.text.upper():
                        yield cell_area(sheet, position), value

    def _sheet(self, name: str) -> str:
        arrays = {area.corner: area for area in self.calculation.arrays if area.sheet == name}
        return self.book.text(name).with_values(self.values[name], arrays, self._snapshot)

    def _holds_input_or_formula(self, area: Area) -> bool:
        """A formula that spills may reach any cell of its sheet."""
        spills = any(formula.spills for formula in self.book.sheets[area.sheet].formulas.values())
        return spills or any(map(area.holds, self.values[area.sheet]))

    def _chart_cache(self, sheet: str, found: re.Match[str]) -> str:
        """The copy is optional, so it is dropped unless it comes from one plain row or column."""
        reference, tag, old = unescape(found["reference"]), found["tag"], found["cache"]
        area = self.book.defined.area(reference, sheet)
        if not self._can_change(area) if area else _EXTERNAL_REFERENCE.search(reference):
            return found[0]
        count, code = _POINT_COUNT.search(old), _FORMAT_CODE.search(old)
        is_line = area and min(area.shape) == 1 and max(area.shape) <= _MOST_POINTS
        if not (area and is_line and count) or tag.endswith("multiLvlStrCache"):
            return found[0].removesuffix(old)
        cells = (cell_area(area.sheet, position) for position in area.positions())
        if tag.endswith("numCache"):  # An error or text leaves a gap, and not a 0.
            texts = [value_text(x) if isinstance(x, float) else "" for x in map(self.value, cells)]
        else:
            texts = [encoded(self.text(cell)) for cell in cells]
        points = cached_points(texts, count["prefix"])
        return f"{found[0].removesuffix(old)}<{tag}>{code[0] if code else ''}{points}</{tag}>"

    def _text_box(self, sheet: str, shape: re.Match[str]) -> str:
        area = self.book.defined.area(unescape(attributes_of(shape).get("textlink", "")), sheet)
        field = _FIELD.search(shape[0])
        old = field and _TEXT.search(shape[0], *field.span())
        if not (area and old and self._can_change(area)):
            return shape[0]
        p, text = old["prefix"], encoded(self.text(area.resized(1, 1)))
        return f"{shape[0][: old.start()]}<{p}t>{text}</{p}t>{shape[0][old.end() :]}"

    def _require_current_pivots(self) -> None:
        for source in self._pivot_sources:
            for position in filter(source.holds, self.values[source.sheet]):
                cell = cell_area(source.sheet, position)
                if not self.book.stores(cell, self.value(cell)):
                    raise BayesError(
                        f"A pivot table would go on showing the old value of {cell}. "
                        "Replace it with formulas such as SUMIFS."
                    )


def _drawing_parts(package: Package, part: str, depth: int = 3) -> Iterator[str]:
    """A sheet's shapes, the charts among them, and the shapes on those."""
    for link in package.related(part, "drawing", "chart", "chartUserShapes") if depth else ():
        yield link.part
        yield from _drawing_parts(package, link.part, depth - 1)


def _pivot_sources(book: Workbook) -> list[Area]:
    """The cells that pivot tables summarise. A source that is calculated may be any cell."""
    areas: list[Area] = []
    for link in book.package.related(book.package.workbook_part, "pivotCacheDefinition"):
        for source in book.package.xml(link.part).findall(".//{*}worksheetSource"):
            reference = source.get("name") or source.get("ref", "")
            if area := book.defined.area(reference, source.get("sheet", "")):
                areas.append(area)
            elif book.defined.definition(reference, source.get("sheet", "")):
                areas += [Area(sheet, 0, 0, ROWS - 1, COLUMNS - 1) for sheet in book.sheets]
    return areas


def _snapshot_parts(package: Package) -> dict[str, bytes]:
    """The parts of a workbook whose cells are to hold values alone.

    Excel calls a file damaged if its calculation chain lists a cell with no formula, and a link to
    the add-in would bring a warning to a reader who does not have it.
    """
    parts, main = dict(package.parts), package.workbook_part

    def remove(part: str, tag: str, holding: str = "") -> None:
        text = elements(tag).sub(lambda x: "" if holding in x[0] else x[0], parts[part].decode())
        parts[part] = text.encode()

    links = package.related(main, "calcChain")
    if (external := package.related(main, "externalLink")) and not _uses_links(package):
        links += external
        remove(main, "externalReferences")
    for link in links:
        parts.pop(link.part, None)
        parts.pop(relationships_part(link.part), None)
        remove(relationships_part(main), "Relationship", f"/{link.kind}")
        remove("[Content_Types].xml", "Override", f"/{link.part}")
    return parts


def _uses_links(package: Package) -> bool:
    """Whether a name, a rule or a chart refers to another file."""
    texts = (
        xml.decode(errors="ignore")
        for name, xml in package.parts.items()
        if name.endswith(".xml") and "sharedStrings" not in name
    )
    return any(_EXTERNAL_REFERENCE.search(SHEET_DATA.sub("", text)) for text in texts)
