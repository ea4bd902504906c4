"""Scoped names, names for several areas, 3-D references, and tables as scripts write them."""

import pytest
import xlsxwriter

from bayes_xl.cells.addresses import cell_area
from bayes_xl.cells.values import Formula
from bayes_xl.errors import BayesError
from bayes_xl.xlsx.engine.calculation import Calculation
from bayes_xl.xlsx.workbook import Workbook
from tests.engine import evaluate
from tests.xlsx.engine.test_calculation import calculated, sheet

NAMES = {
    "Tax": "Jan!$A$1",
    "Out!Tax": "Jan!$A$2",
    "Bob's!Tax": "'Bob''s'!$A$2",
    "Mar!Tax": "Mar!$A$2",
    "Twice": "Tax*2",
    "Alias": "Tax",
    "Out!Thrice": "Tax*3",
    "Apart": "Jan!$A$1,Jan!$A$3:$A$4",
}


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("Tax", 2),
        ("[0]!Tax", 1),
        ("Twice", 1 * 2),
        ("Thrice", 2 * 3),
        ('SUM(INDIRECT("Alias"))', 1),
        ("INDIRECT(\"'Mar'!Tax\")", 200),
        ("INDIRECT(\"'Bob''s'!Tax\")", 20),
        ('INDIRECT("Jan!Tax")', 1),
        ("SUM(Apart)", 1 + 4 + 8),
        ("INDEX(Apart,2,1,2)", 8),
        ("RANK(4,Apart)", 2),
        ('TEXTJOIN("-",TRUE,Apart)', "1-4-8"),
        ("IRR((Mar!B1,Mar!B3:B5))", pytest.approx(0.1)),  # 100 = 11 / 1.1 + 108.9 / 1.1^2
        ('TEXTJOIN("-",TRUE,Jan:Mar!A2)', "2-20-200"),
        ("INDEX(VSTACK(Jan:Mar!A1:A2),3)", 10),
        ("INDEX(HSTACK(Jan:Mar!A1:A2),2,3)", 200),
        ("ROWS(TOCOL(Jan:Mar!A1:A9,1))", 8),
    ],
)
def test_names_and_sheets(formula, expected):
    sheets = {
        "Out": {(0, 0): Formula(formula)},
        "Jan": sheet(A1=1, A2=2, A3=4, A4=8),
        "Bob's": sheet(A1=10, A2=20),
        "Mar": sheet(A1=100, A2=200, B1=-100, B3=11, B5=108.9),
    }
    assert evaluate(sheets, NAMES)["Out"][0, 0] == expected


def test_a_summary_sheet_reads_the_table_that_xlsxwriter_wrote_after_it(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        summary, data = book.add_worksheet("Summary"), book.add_worksheet("Data")
        summary.write_column("A1", [1, "=Data!B4", "=SUM(Data!B2:B3)", "=Data!C3", "=A6"])
        summary.write("A6", "=SUM(Data!Lots[Cost])")
        summary.write("A7", '=SUM(INDIRECT("Lots[Qty \'#]"))')
        columns = [
            {"header": "Qty #"},
            {"header": "Cost", "formula": "=[@[Qty '#]]*Summary!$A$1", "total_function": "sum"},
            {"header": "Share", "formula": '=IF([Cost]<>"[x]",[Cost]/SUM([Cost]))'},
        ]
        table = {"name": "Lots", "columns": columns, "data": [[2], [6]], "total_row": True}
        data.add_table("A1:C4", table)
    calculation = Calculation(Workbook(tmp_path / "book.xlsx"), [cell_area("Summary", (0, 0))])
    for price in (5.0, 7.0):
        values = [*calculation.values([price])["Summary"].values()]
        assert values == [8 * price, 8 * price, 6 / 8, 8 * price, 8 * price, 8]


def test_a_table_of_another_workbook_is_not_taken_for_ours():
    cells = sheet(A1="Qty", A2=1, C1="=SUM([1]!Lots[Qty])")
    with pytest.raises(BayesError, match="C1 refers to"):
        calculated(cells, table=("Lots", "A1:A3", ["Qty"]))
