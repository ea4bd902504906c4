"""Only values change in a workbook, and none is left stale."""

import io
import pickle
import random
import re
import zipfile
from datetime import date, datetime, time, timedelta
from xml.etree import ElementTree

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from bayes_xl.errors import BayesError
from bayes_xl.xlsx.package import write_zip
from bayes_xl.xlsx.values import serial
from bayes_xl.xlsx.workbook import Workbook
from bayes_xl.xlsx.writer import Writer
from tests.xlsx import samples
from tests.xlsx.samples import edit, parts_of, stored, write_small

pytestmark = pytest.mark.filterwarnings("ignore:.*extension is not supported")  # openpyxl's

SHEET, CHART = "xl/worksheets/sheet1.xml", "xl/charts/chart1.xml"


def written(template, snapshot=False, **inputs):
    book = Workbook(template)
    writer = Writer(book, [book.names[name] for name in inputs], snapshot)
    path = template.with_name("written.xlsx")
    path.write_bytes(writer.workbook(list(inputs.values())))
    return path


def chart_points(path):
    """The points that a chart keeps, by its reference."""
    return {
        source.findtext("{*}f"): {
            int(point.get("idx")): point.findtext("{*}v") for point in source.findall(".//{*}pt")
        }
        for source in ElementTree.fromstring(parts_of(path)[CHART]).findall(".//{*}f/..")
    }


@pytest.fixture
def inspection(tmp_path):
    return samples.write_inspection(tmp_path / "inspection.xlsx")


@pytest.fixture
def spilling(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "spilling.xlsx") as book:
        sheet = book.add_worksheet("S")
        sheet.write("A1", 3)
        sheet.write("B1", "=SUM(ANCHORARRAY(C1))")
        sheet.write_dynamic_array_formula("C1:C3", "=SEQUENCE(Rows,Columns)")
        sheet.write("A2", 1)
        sheet.write("E2", "in the way")
        book.define_name("Rows", "=S!$A$1")
        book.define_name("Columns", "=S!$A$2")
    return tmp_path / "spilling.xlsx"


def test_parts_without_values_are_byte_for_byte_the_templates(inspection):
    samples.as_excel_saves(inspection)
    before, after = parts_of(inspection), parts_of(written(inspection, Defects=7.0))
    assert after.keys() == before.keys()
    changed = {name for name in before if after[name] != before[name]}
    assert changed == {SHEET, "xl/worksheets/sheet2.xml", CHART, "xl/drawings/drawing1.xml"}

    values = r'<(v|c:v|a:t)\b.*?</\1>| (t="(str|b|e)"|spans="[^"]*")'
    for name in changed:
        assert re.sub(values, "", after[name].decode()) == re.sub(values, "", before[name].decode())


def test_charts_and_text_boxes_show_the_new_values(inspection):
    path = written(inspection, Lot="<b> & c", Defects=0.0, Inspected=1000.0)
    points = chart_points(path)
    densities = [float(text) for text in points["'The results'!$E$2:$E$6"].values()]
    assert densities == pytest.approx(
        [1001 * (1 - x / 50) ** 1000 for x in range(1, 6)], abs=0, rel=1e-9
    )
    assert points["'The results'!$A$1"] == {0: "Lot <b> & c from , 15 Mar 2023"}
    assert b"<a:t>12,500.00</a:t>" in parts_of(path)["xl/drawings/drawing1.xml"]


def test_an_error_leaves_a_gap_in_a_chart(inspection):
    assert chart_points(written(inspection, Defects=99.0))["'The results'!$E$2:$E$6"] == {}


@pytest.mark.parametrize(
    ("reference", "points"),
    [("[0]!Curve", 5), ("(Inputs!$B$2,Inputs!$B$4)", 0), ("[0]!Moving", 0)],
)
def test_a_chart_over_a_name_or_several_ranges_keeps_nothing_stale(inspection, reference, points):
    edit(inspection, CHART, r"'The results'!\$E\$2:\$E\$6", reference)
    moving = '<definedName name="Moving">OFFSET(Curve,0,0,Steps)</definedName>'
    edit(inspection, "xl/workbook.xml", "(?=</definedNames>)", moving)
    kept = chart_points(written(inspection, Defects=2.0))[reference]
    assert len(kept) == points
    assert "0" not in kept.values()


def test_an_empty_input_takes_its_columns_style(inspection):
    path = written(inspection, Supplier="Acme")
    cell = openpyxl.load_workbook(path)["Inputs"]["D9"]
    assert (cell.value, cell.font.italic) == ("Acme", True)
    assert openpyxl.load_workbook(path, read_only=True)["Inputs"].calculate_dimension() == "A1:D9"


@pytest.mark.parametrize(
    ("rows", "columns", "filled"), [(1, 1, "C1"), (2, 1, "C1:C2"), (5, 2, "C1:D5")]
)
def test_a_spill_grows_and_shrinks(spilling, rows, columns, filled):
    path = written(spilling, Rows=float(rows), Columns=float(columns))
    spilt = [value for cell, value in stored(path).items() if cell[2] in "CD"]
    assert spilt == list(range(1, rows * columns + 1))
    assert stored(path)["S!B1"] == sum(spilt)
    assert re.search(f'cm="1"><f t="array" ref="{filled}">', parts_of(path)[SHEET].decode())


def test_a_blocked_spill_overwrites_nothing(spilling):
    values = stored(written(spilling, Columns=3.0))
    assert (values["S!C1"], values.get("S!C2"), values["S!E2"]) == ("#VALUE!", None, "in the way")


def test_a_long_spill(spilling):
    assert stored(written(spilling, Rows=40_000.0))["S!B1"] == 40_000 * 40_001 / 2


def test_a_workbook_does_not_depend_on_those_written_before_it(spilling):
    book = Workbook(spilling)
    writer = Writer(book, [book.names["Rows"], book.names["Columns"]])
    fresh = pickle.loads(pickle.dumps(writer))
    for size in [9.0, 2.0], [2.0, 3.0], [1.0, 1.0]:
        writer.workbook(size)
    assert writer.workbook([4.0, 1.0]) == fresh.workbook([4.0, 1.0])


def test_a_snapshot_has_the_values_and_no_trace_of_formulas(inspection):
    samples.as_excel_saves(inspection)
    live = stored(written(inspection, Defects=2.0))
    path = written(inspection, snapshot=True, Defects=2.0)
    assert stored(path) == live
    for name, content in parts_of(path).items():
        assert not re.search(b"<f[ >]|calcChain|external(Link|Reference)", name.encode() + content)


def test_a_snapshot_of_a_spill(spilling):
    path = written(spilling, snapshot=True, Rows=4.0)
    assert stored(path)["S!C4"] == 4
    assert b"cm=" not in parts_of(path)[SHEET]


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    path = tmp_path_factory.mktemp("echo") / "echo.xlsx"
    return write_small(path, {"Label": "S!$A$1"}, A1="x", B1="=Label")


@given(
    st.text(st.characters(min_codepoint=1), min_size=1)
    | st.sampled_from(["=1+1", "#N/A", "007", "_x000D_", " a\r\n", "]]>"])
)
def test_text_stays_text(echo, text):
    path = written(echo, Label=text)
    book = Workbook(path).sheets["S"]
    assert [book.constants[0, 0], book.stored[0, 1]] == [text, text]
    assert type(book.constants[0, 0]) is str
    if text.isprintable() and "_x" not in text:  # openpyxl leaves such codes as they are.
        assert stored(path) == {"S!A1": text, "S!B1": text}


@pytest.mark.parametrize(
    ("cell", "value"),
    [('t="b"/>', 1), ('t="s"><v/></c>', 1), ('t="d"><v>1900-03-01T06:00:00</v></c>', 62.25)],
)
def test_cells_as_other_programs_write_them(tmp_path, cell, value):
    path = write_small(tmp_path / "other.xlsx", A1=7, B1="=A1+1")
    edit(path, SHEET, '"A1"><v>7</v></c>', f'"A1" {cell}')
    assert stored(written(path))["S!B1"] == value


def test_rich_text_is_read_whole(tmp_path):
    path = write_small(tmp_path / "rich.xlsx", A1="x", B1="=LEN(A1)")
    runs = '<r><t>ab</t></r><r><t>_x000A_c</t></r><rPh sb="0" eb="1"><t>sound</t></rPh>'
    edit(path, "xl/sharedStrings.xml", "<t>x</t>", runs)
    assert stored(written(path))["S!B1"] == 4


@pytest.mark.parametrize(
    ("moment", "days", "days_from_1904"),
    [
        (date(2008, 1, 1), 39448, 37986),
        (datetime(1904, 1, 2, 6), 1463.25, 1.25),
        (time(18), 0.75, 0.75),
        (timedelta(hours=36), 1.5, 1.5),
    ],
)
def test_dates_as_numbers(moment, days, days_from_1904):
    assert (serial(moment, False), serial(moment, True)) == (days, days_from_1904)


def test_a_pivot_table_is_refused_only_if_it_would_go_stale(tmp_path):
    names = {"Inside": "S!$A$2", "Outside": "S!$C$1"}
    path = write_small(tmp_path / "pivot.xlsx", names, A1="n", A2=1, C1=2)
    source = '<cacheSource><worksheetSource ref="A1:A2" sheet="S"/></cacheSource>'
    cache = f"<pivotCacheDefinition>{source}</pivotCacheDefinition>"
    samples.add_part(path, "pivotCacheDefinition", "pivotCache/cache1.xml", cache)
    assert stored(written(path, Inside=1.0, Outside=5.0))["S!C1"] == 5
    with pytest.raises(BayesError, match=r"pivot table .* S!A2"):
        written(path, Inside=5.0)


@pytest.mark.parametrize(
    ("part", "pattern", "replacement", "message"),
    [
        (SHEET, "</sheetData>", "", "damaged"),
        (SHEET, "<v>1</v>", "<v>one</v>", "damaged"),
        (SHEET, "<v>1</v>", "<v>NaN</v>", "damaged"),
        (SHEET, 'r="A1"', 'r="1"', "damaged"),
        (SHEET, 'r="A1"', 'r="A1" t="s"', "damaged"),
        (SHEET, "<f>A1</f>", '<f t="shared" si="4"/>', "damaged"),
        ("xl/_rels/workbook.xml.rels", "sheet1", "sheet9", "damaged"),
        (SHEET, "<f>A1</f>", '<f t="dataTable" ref="B1" r1="A1"/>', "S!B1 is in a what-if"),
        (SHEET, "<f>", '<f t="array" ref="B:D">', "fills more than 1,048,576"),
        ("xl/workbook.xml", "<calcPr ", '<calcPr fullPrecision="0" ', "precision as displayed"),
    ],
)
def test_what_cannot_be_read_is_refused(tmp_path, part, pattern, replacement, message):
    path = write_small(tmp_path / "bad.xlsx", A1=1, B1="=A1")
    edit(path, part, pattern, replacement)
    with pytest.raises(BayesError, match=message):
        written(path)


@pytest.mark.parametrize("zip64", [False, True])
def test_pieces_of_any_size_unzip_to_their_parts(zip64):
    sizes = [0, 10, *[600_000] * 6, 5, 700_000]
    pieces = [random.Random(n).randbytes(size // 2).hex().encode() for n, size in enumerate(sizes)]
    file = io.BytesIO()
    write_zip(file, {"long": iter(pieces), "empty": [], "é": [b"short"]}, zip64=zip64)
    assert parts_of(file) == {"long": b"".join(pieces), "empty": b"", "é": b"short"}


def test_a_file_that_unpacks_to_far_more_than_its_size_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "spaces.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", b" " * 110_000_000)
    with pytest.raises(BayesError, match="unpacks to 110 MB"):
        Workbook(tmp_path / "spaces.xlsx")


@given(st.data())
def test_a_file_damaged_anywhere_is_read_rightly_or_refused(echo, data):
    content = bytearray(echo.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path = echo.with_name("damaged.xlsx")
    path.write_bytes(content)
    try:
        outcome = Workbook(written(path)).sheets["S"].stored[0, 1]
    except BayesError as error:
        outcome = str(error)
    assert outcome == "x" or outcome.startswith(str(path))
