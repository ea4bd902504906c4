"""Works a running Calc for tests/calc.py, from a Python that has `uno`."""

import sys
import time

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.sheet.CellFlags import DATETIME, FORMULA, STRING, VALUE
from com.sun.star.table import TableSortField
from remote import serve

CONTENTS = VALUE | DATETIME | STRING | FORMULA
FILTERS = {"xlsx": "Calc MS Excel 2007 XML", "ods": "calc8", "pdf": "calc_pdf_Export"}


def properties(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


def connect(pipe):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
    for _ in range(600):
        try:
            return resolver.resolve(f"uno:pipe,name={pipe};urp;StarOffice.ComponentContext")
        except NoConnectException:
            time.sleep(0.1)
    sys.exit("Calc did not start")


def values_of(cells):
    """Rows of values. In the data array, a blank is "" and an error is None."""
    return [
        [
            cells.getCellByPosition(column, row).String if value is None else value
            for column, value in enumerate(values)
        ]
        for row, values in enumerate(cells.DataArray)
    ]


class Book:
    def __init__(self, document):
        self.document = document

    def cells(self, reference):
        if self.document.NamedRanges.hasByName(reference):
            return self.document.NamedRanges.getByName(reference).ReferredCells
        name, _, address = reference.rpartition("!")
        return self.document.Sheets[name.strip("'") or 0].getCellRangeByName(address)

    def sheet_names(self):
        return self.document.Sheets.ElementNames

    def get(self, reference):
        return values_of(self.cells(reference))

    def rows(self, name):
        cursor = self.document.Sheets[name].createCursor()
        cursor.gotoEndOfUsedArea(False)
        end = cursor.RangeAddress
        return values_of(cursor.Spreadsheet.getCellRangeByPosition(0, 0, end.EndColumn, end.EndRow))

    def text(self, reference):
        return self.cells(reference).getCellByPosition(0, 0).String

    def set(self, reference, rows):
        corner = self.cells(reference).RangeAddress
        sheet = self.document.Sheets[corner.Sheet]
        for row, values in enumerate(rows, corner.StartRow):
            for column, value in enumerate(values, corner.StartColumn):
                cell = sheet.getCellByPosition(column, row)
                if value is None:
                    cell.clearContents(CONTENTS)
                elif not isinstance(value, str):
                    cell.Value = float(value)
                elif value.startswith("="):
                    cell.FormulaLocal = value
                else:
                    cell.String = value

    def set_array(self, reference, formula):
        self.cells(reference).ArrayFormula = formula.replace(",", ";")

    def blank(self, reference):
        self.cells(reference).clearContents(CONTENTS)

    def delete_rows(self, name, first, count):
        self.document.Sheets[name].Rows.removeByIndex(first - 1, count)

    def insert_rows(self, name, first, count):
        self.document.Sheets[name].Rows.insertByIndex(first - 1, count)

    def sort(self, reference, by, descending):
        cells = self.cells(reference)
        column = cells.Spreadsheet.getCellRangeByName(f"{by}1").CellAddress.Column
        key = TableSortField()
        key.Field, key.IsAscending = column - cells.RangeAddress.StartColumn, not descending
        keys = uno.Any("[]com.sun.star.table.TableSortField", (key,))
        cells.sort(properties(SortFields=keys, ContainsHeader=False))

    def recalculate(self):
        self.document.calculateAll()

    def save(self, url):
        self.document.storeToURL(url, properties(FilterName=FILTERS[url.rpartition(".")[2]]))

    def close(self):
        self.document.close(True)


class Office:
    def __init__(self, context):
        self.create = lambda name: context.ServiceManager.createInstanceWithContext(name, context)
        self.desktop = self.create("com.sun.star.frame.Desktop")
        self.books = []

    def open(self, url):
        # As a template, so that Calc neither locks the file nor can change it.
        options = properties(Hidden=True, AsTemplate=True)
        document = self.desktop.loadComponentFromURL(url, "_blank", 0, options)
        if document is None:
            raise ValueError(f"Calc cannot open {url}")
        self.books.append(Book(document))
        return len(self.books) - 1

    def on_book(self, number, action, *arguments):
        return getattr(self.books[number], action)(*arguments)

    def wizard(self, name):
        descriptions = self.create("com.sun.star.sheet.FunctionDescriptions")
        entry = {item.Name: item.Value for item in descriptions.getByName(name)}
        arguments = [(each.Name, each.Description) for each in entry["Arguments"] or ()]
        return entry["Description"], arguments


office = Office(connect(pipe=sys.argv[1]))
serve(office)
office.desktop.terminate()
