"""The template workbooks for tests: built once, and read back with openpyxl."""

import math
from functools import cache
from io import BytesIO
from pathlib import Path

import openpyxl

from bayes_xl.books.layout.writing import write_book
from bayes_xl.books.templates import TEMPLATES
from bayes_xl.formulas.expressions import Dialect

WORKBOOKS = Path(__file__).parent.parent / "workbooks"
NAMES = list(TEMPLATES)
PORTABLE = [name for name, template in TEMPLATES.items() if template.portable]
LIVE = [(name, "addin") for name in NAMES] + [(name, "portable") for name in PORTABLE]


@cache
def built(name, dialect="addin"):
    """The bytes of a template."""
    file = BytesIO()
    write_book(TEMPLATES[name].book(Dialect(dialect)), file)
    return file.getvalue()


def typed_in(template, **inputs):
    """Gives what a cell shows after typing these inputs, by its defined name or as "Sheet!A6"."""
    book = TEMPLATES[template].book(Dialect.VALUES)
    assert book.names  # which completes the pages, and works nothing out yet
    cells = {}
    for cell in (cell for page in book.pages for cell in page.cells):
        cells[cell.name] = cells[cell.address().replace("$", "").replace("'", "")] = cell
    for name, value in inputs.items():
        cells[name].content = value
    return lambda name: book.value(cells[name])


def saved(name, dialect, folder):
    path = folder / f"{name}-{dialect}.xlsx"
    path.write_bytes(built(name, dialect))
    return path


@cache
def opened(data, values=False):
    return openpyxl.load_workbook(BytesIO(data), data_only=values)


def named(workbook, name):
    """The cell that has a defined name."""
    ((sheet, address),) = workbook.defined_names[name].destinations
    return workbook[sheet.replace("''", "'")][address.replace("$", "")]


def cells_of(workbook):
    return [cell for sheet in workbook for row in sheet.iter_rows() for cell in row]


def formula_of(cell):
    """The cell's formula, or None."""
    return getattr(cell.value, "text", cell.value) if cell.data_type == "f" else None


def input_names(workbook):
    """The defined names of the cells that hold a typed number."""
    cells = {name: named(workbook, name) for name in workbook.defined_names}
    return [
        name for name, cell in cells.items() if cell.data_type == "n" and cell.value is not None
    ]


def agrees(value, expected, tolerance=0):
    """Whether two cells' values are the same, but for a number's last digits."""
    if isinstance(value, int | float) and isinstance(expected, int | float):
        return math.isclose(
            value, expected, rel_tol=max(1e-7, tolerance), abs_tol=max(1e-9, tolerance)
        )
    return value == expected
