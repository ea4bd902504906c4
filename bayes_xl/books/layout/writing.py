"""Writes a Book: a skeleton from XlsxWriter, and into it each cell with its formula and value.

One book always gives the same bytes.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from html import unescape
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP64_LIMIT

from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from bayes_xl.books.layout.book import Book
from bayes_xl.books.layout.guards import is_valid
from bayes_xl.books.layout.listing import Listing
from bayes_xl.books.layout.page import Page
from bayes_xl.books.layout.references import Cell
from bayes_xl.books.layout.sheet_xml import listing_rows, page_cell, row_xml
from bayes_xl.books.layout.skeleton import EXTREMES, TITLE, Look, SheetSetup, make_skeleton
from bayes_xl.books.layout.spelling import is_array
from bayes_xl.cells.values import Value
from bayes_xl.formulas.expressions import Dialect, Expr, Name, Scope
from bayes_xl.functions.domains import Domain, Number
from bayes_xl.xlsx.package import write_zip
from bayes_xl.xlsx.values import CHART_CACHE, cached_points, encoded, value_text

MOVES_WITH_CELLS = 2
CHART_MARGIN = 24  # pixels
A4_HEIGHT_OVER_WIDTH = 1.4
MOST_SHRINKING = 1.35  # a little smaller is better than a second sheet of paper

_SHEET_DATA = re.compile("<sheetData>.*</sheetData>|<sheetData/>", re.DOTALL)


def write_book(book: Book, path: Path | IO[bytes]) -> None:
    """Write straight to `path`: callers give the draft of a whole-or-nothing file."""
    names = book.names
    plotted: dict[str, list[Value]] = {}  # the values at each address that a chart reads
    setups = [
        sheet.setup() if isinstance(sheet, Listing) else _page_setup(book, sheet, plotted)
        for sheet in book.sheets
    ]
    looks = dict.fromkeys(look for sheet in book.sheets for look in sheet.looks)
    skeleton = make_skeleton(setups, names, list(looks))
    style_numbers = dict(zip(looks, skeleton.style_numbers, strict=True))

    title = encoded(book.title)
    parts: dict[str, Iterable[str]] = {
        name: [_with_values(xml, plotted) if "chart" in name else xml.replace(TITLE, title)]
        for name, xml in skeleton.parts.items()
        if "worksheets" not in name
    }
    is_huge = False
    for number, sheet in enumerate(book.sheets, start=1):
        if isinstance(sheet, Listing):
            last = sheet.size, len(sheet.columns) - 1
            rows = listing_rows(sheet.streams(book.spelling, style_numbers), sheet.size)
        else:
            last = len(sheet.rows) - 1, max(cell.column for cell in sheet.cells)
            rows = iter([_page_rows(book, sheet, style_numbers)])
        name = f"xl/worksheets/sheet{number}.xml"
        head, tail = _SHEET_DATA.split(skeleton.parts[name])
        head = re.sub('(?<=<dimension ref=")[^"]*', xl_range(0, 0, *last), head)
        first = next(rows)
        parts[name] = chain([f"{head}<sheetData>{first}"], rows, [f"</sheetData>{tail}"])
        # Excel dislikes zip64 where it is not needed, and it is chosen before the size is known.
        is_huge |= 2 * len(first) / first.count("<row ") * last[0] > ZIP64_LIMIT

    with path.open("wb") if isinstance(path, Path) else nullcontext(path) as file:
        encoded_parts = {name: map(str.encode, pieces) for name, pieces in parts.items()}
        write_zip(file, encoded_parts, skeleton.file, is_huge)


def _page_setup(book: Book, page: Page, plotted: dict[str, list[Value]]) -> SheetSetup:
    setup = SheetSetup(page.name, page.widths, [row.height for row in page.rows])
    for cell in page.cells:
        row, column = cell.position
        if cell.merged_columns > 1:
            setup.call("merge_range", row, column, row, column + cell.merged_columns - 1, "")
        if cell.domain is not None:
            rule = _validation(cell.domain, xl_rowcol_to_cell(row, column))
            setup.call("data_validation", row, column, row, column, rule)
        if cell.number_format in EXTREMES:
            address = xl_rowcol_to_cell(row, column)
            setup.percentages.setdefault(cell.number_format, []).append(address)
        if book.spelling.may_need_addin(cell) and cell.style.properties.get("align") == "right":
            cell.style = cell.style.but(shrink=True)  # so that the words fit a narrow column

    for space in page.spaces:
        margin = CHART_MARGIN if space.column else 0
        width = (sum(page.widths[space.column :]) - margin) // len(space.charts)
        for place, chart in enumerate(space.charts):
            placing = {
                "x_offset": margin + place * width,
                "y_offset": CHART_MARGIN // 2,
                "object_position": MOVES_WITH_CELLS,
                "description": chart.alt_text,
            }
            options = chart.options(book.values, plotted)
            size = {"width": width - 2, "height": space.height - CHART_MARGIN // 2}
            options.settings["size"] = size
            setup.charts.append((space.row.index, space.column, placing, options))
    _paginate(page, setup)
    return setup


def _validation(domain: Domain, address: str) -> dict[str, Any]:
    refusal = {"error_title": "Not a valid input", "error_message": f"It must be {domain.wording}."}
    if isinstance(domain, Number):
        test = is_valid(Name(address), domain).text(Scope(Dialect.PORTABLE, ""))
        return {"validate": "custom", "value": f"={test}"} | refusal
    return {"validate": "list", "source": list(domain.words)} | refusal


def _paginate(page: Page, setup: SheetSetup) -> None:
    """Print one page wide, and start a new sheet of paper where that keeps a section whole."""
    heights = [row.height for row in page.printed_rows]
    room = A4_HEIGHT_OVER_WIDTH * sum(page.widths)
    setup.call("print_area", 0, 0, len(heights) - 1, len(page.widths) - 1)
    if sum(heights) < MOST_SHRINKING * room:
        setup.call("fit_to_pages", 1, 1)
        return
    starts = [start for start in page.section_starts if start < len(heights)]
    used, breaks = 0.0, []
    for start, stop in zip([0, *starts], [*starts, len(heights)], strict=True):
        needed = sum(heights[start:stop])
        if needed <= room < used + needed:
            breaks.append(start)
            used = 0
        used = (used + needed) % room
    setup.call("set_h_pagebreaks", breaks)


def _page_rows(book: Book, page: Page, style_numbers: dict[Look, str]) -> str:
    def xml_of(cells: list[Cell]) -> Iterator[str]:
        # A later cell replaces one that only fills the same place with a colour or a rule.
        by_column = {cell.column: cell for cell in sorted(cells, key=attrgetter("column"))}
        for cell in by_column.values():
            formula, array = "", None
            if isinstance(cell.content, Expr) and book.dialect is not Dialect.VALUES:
                formula = book.spelling.of_cell(cell)
                has_range = ":" in formula  # most have none, and need no search
                array = cell.spill or ((1, 1) if has_range and is_array(cell.content) else None)
            style = style_numbers[cell.style, cell.number_format]
            yield page_cell(cell.position, style, book.value(cell), formula, array)

    return "".join(row_xml(row.index, row.height, xml_of(row.cells)) for row in page.rows)


def _with_values(chart: str, plotted: dict[str, list[Value]]) -> str:
    """The chart's XML with copies of the cells that it reads, which previews draw from."""

    def fill(found: re.Match[str]) -> str:
        values, tag = plotted[unescape(found["reference"])], found["tag"]
        kinds = (float,) if tag.endswith("numCache") else (float, str)  # all else leaves a gap
        texts = [value_text(value) if type(value) in kinds else "" for value in values]  # type: ignore[arg-type]
        return f"<c:f>{found['reference']}</c:f><{tag}>{cached_points(texts, 'c:')}</{tag}>"

    return CHART_CACHE.sub(fill, chart)
