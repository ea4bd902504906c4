"""Workbooks for the tests, as analysts and their programs save them. All data is made up."""

import io
import re
import struct
import zipfile
import zlib
from datetime import datetime

import openpyxl
import pytest
import xlsxwriter
from openpyxl.utils.datetime import to_excel

LOTS = """Lot,Defects,Inspected,Limit,Received,Supplier,Steps
A-1,0,25,10%,2026-03-01,Müller & Söhne,2
B-2,3,200,5%,2026-04-15,=1+1,6
C-3,12,90,2.5%,2026-12-31,007,1
"""
NAMES = {
    "Lot": "=Inputs!$B$1",
    "Defects": "=Inputs!$B$2",
    "Inspected": "=Inputs!$B$3",
    "Limit": "=Inputs!$B$4",
    "Received": "=Inputs!$B$5",
    "Steps": "=Inputs!$B$6",
    "Supplier": "=Inputs!$D$9",  # An empty cell, in a row that the file does not have.
    "Inputs!Price": "=Inputs!$B$7",
    "Confidence": "='The results'!$B$2",
    "Verdict": "='The results'!$B$3",
    "Due": "='The results'!$B$4",
    "Cost": "='The results'!$B$5",
    "Curve": "='The results'!$E$2:$E$6",
}


def write_inspection(path, **options):
    """An inspection report with three sheets, a chart, a picture, a table and more."""
    with xlsxwriter.Workbook(path, options) as book:
        _write_inputs(book)
        _write_results(book)
        for name, formula in NAMES.items():
            book.define_name(name, formula)
        notes = book.add_worksheet("Notes")
        notes.write("A1", "This sheet has no formulas.")
        notes.insert_image("A3", "logo.png", {"image_data": io.BytesIO(_png())})
    return path


def _write_inputs(book):
    sheet = book.add_worksheet("Inputs")
    sheet.write_column("A1", ["Lot", "Defects", "Inspected", "Limit", "Received", "Steps", "Price"])
    sheet.write_column("B1", ["Example", 1, 50])
    sheet.write("B4", 0.08, book.add_format({"num_format": 10}))
    sheet.write("B5", 45000, book.add_format({"num_format": "d mmm yyyy"}))
    sheet.write_column("B6", [4, 2.5])
    sheet.set_column("D:D", 30, book.add_format({"italic": True}))
    sheet.data_validation("B2", {"validate": "integer", "criteria": ">=", "value": 0})
    sheet.write_comment("B2", "Count each item once.")


def _write_results(book):
    sheet = book.add_worksheet("The results")
    sheet.write("A1", '="Lot "&Lot&" from "&Supplier&", "&TEXT(Received,"d mmm yyyy")')
    sheet.write("B2", "=BETA_PROB_LT(BETA_UPDATE(1,1,Defects,Inspected),,Limit)")
    sheet.write("B3", '=IF(Confidence>=0.9,"Accept","Hold")')
    sheet.write("B4", "=EOMONTH(Received,1)", book.add_format({"num_format": 14}))
    sheet.write(
        "B5", "=Inputs!Price*SUM(Costs[Total])", book.add_format({"num_format": "#,##0.00"})
    )
    sheet.write("B6", "=Defects>0")
    sheet.write("B7", "=Inspected/Defects")
    sheet.write("B8", '=IF(Defects>0,"","No defects")')
    sheet.write_array_formula("B9:C9", "{=BETA_INTERVAL(1+Defects,1+Inspected-Defects)}")
    for row in range(2, 7):
        sheet.write(f"D{row}", (row - 1) / 50)
        sheet.write(f"E{row}", f"=BETA_PDF(1+Defects,1+Inspected-Defects,D{row})")
    total = {"header": "Total", "formula": "=Costs[@[Items]]*Inspected"}
    columns = [{"header": "Items"}, total]
    sheet.add_table("G1:H3", {"name": "Costs", "columns": columns, "data": [[2], [3]]})
    sheet.add_sparkline("F2", {"range": "E2:E6"})
    sheet.conditional_format("E2:E6", {"type": "data_bar"})
    sheet.insert_textbox("K1", "Old words", {"textlink": "=$B$5"})
    chart = book.add_chart({"type": "line"})
    chart.add_series(
        {"categories": "='The results'!$D$2:$D$6", "values": "='The results'!$E$2:$E$6"}
    )
    chart.set_title({"name": "='The results'!$A$1"})
    sheet.insert_chart("A12", chart)


def _png():
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(b"\0\0")) + chunk(b"IEND", b"")
    )


def write_small(path, names=None, **cells):
    """One sheet, S, with these cells by address."""
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("S")
        for address, content in cells.items():
            sheet.write(address, content)
        for name, address in (names or {}).items():
            book.define_name(name, f"={address}")
    return path


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edit(path, part, pattern, replacement):
    """Change a part by a regular expression. A part that is not there starts empty."""
    parts = parts_of(path)
    text, count = re.subn(pattern, replacement, parts.get(part, b"").decode())
    assert count, pattern
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (parts | {part: text.encode()}).items():
            archive.writestr(name, content)


def add_part(path, kind, part, xml):
    """Add a part that the workbook links to."""
    edit(path, f"xl/{part}", "^", xml)
    schema = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = f'<Relationship Id="{kind}" Type="{schema}/{kind}" Target="{part}"/>'
    edit(path, "xl/_rels/workbook.xml.rels", "(?=</Relationships>)", link)
    content = f"application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"
    override = f'<Override PartName="/xl/{part}" ContentType="{content}"/>'
    edit(path, "[Content_Types].xml", "(?=</Types>)", override)


def as_excel_saves(path):
    """Give the inspection report shared formulas, a calculation chain and a link to the add-in."""
    sheet = "xl/worksheets/sheet2.xml"
    edit(path, sheet, "<f>BETA_PDF[^<]*D[3-6]\\)</f>", '<f t="shared" si="0"/>')
    edit(path, sheet, "<f>BETA_PDF", '<f t="shared" ref="E2:E6" si="0">BETA_PDF')
    edit(path, sheet, "BETA_", "[1]!BETA_")
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    links = 'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"'
    add_part(path, "calcChain", "calcChain.xml", f'<calcChain {main}><c r="B2" i="2"/></calcChain>')
    link = f'<externalLink {main}><externalBook {links} r:id="rId1"/></externalLink>'
    add_part(path, "externalLink", "externalLinks/externalLink1.xml", link)
    edit(
        path,
        "xl/externalLinks/_rels/externalLink1.xml.rels",
        "^",
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        '<Relationship Id="rId1" Target="bayes_xl.xlam" TargetMode="External" Type="http://'
        'schemas.openxmlformats.org/officeDocument/2006/relationships/externalLinkPath"/>'
        "</Relationships>",
    )
    reference = '<externalReferences><externalReference r:id="externalLink"/></externalReferences>'
    edit(path, "xl/workbook.xml", "(?<=</sheets>)", reference)


def as_openpyxl_saves(path):
    openpyxl.load_workbook(path).save(path)


def with_prefixes_and_no_addresses(path):
    """As some libraries write sheets."""
    sheet = "xl/worksheets/sheet1.xml"
    edit(path, sheet, r'(<c|<row) r="\w+"', r"\1")
    edit(path, sheet, r"<(/?)(?=\w+[ />])", r"<\1x:")
    edit(path, sheet, "xmlns=", "xmlns:x=")


def stored(path):
    """The stored value of each cell, as openpyxl reads it, by "Sheet!A1"."""
    return {
        f"{sheet.title}!{cell.coordinate}": cell.value
        for sheet in openpyxl.load_workbook(path, data_only=True)
        for row in sheet.iter_rows()
        for cell in row
        if cell.value not in (None, "")
    }


def assert_calc_agrees(calc, path, noise=0):
    values = stored(path)
    with calc.open(path) as book:
        in_calc = {
            f"{sheet}!{openpyxl.utils.get_column_letter(column)}{row}": value
            for sheet in book.sheet_names
            for row, cells in enumerate(book.rows(sheet), start=1)
            for column, value in enumerate(cells, start=1)
            if value is not None
        }
    epoch = openpyxl.load_workbook(path, read_only=True).epoch
    assert in_calc.keys() == values.keys()
    for cell, value in values.items():
        if isinstance(value, str):
            assert in_calc[cell] == value, (cell, in_calc[cell], value)
        else:
            number = to_excel(value, epoch) if isinstance(value, datetime) else float(value)
            assert in_calc[cell] == pytest.approx(number, rel=1e-9, abs=noise), (cell, number)
