"""Whole columns and long ranges, which formulon cuts short and the adapter shares."""

import pytest

from bayes_xl.cells.values import Formula
from bayes_xl.limits import COLUMNS, ROWS
from tests.xlsx.engine.test_calculation import calculated, sheet


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("ROWS(UNIQUE(A:A))", 4),  # The blank counts as one.
        ("SUM(TAKE(A:A,-1))+SUM(CHOOSEROWS(A:A,-1))", 0),
        ("ROWS(SORT(A:A))+ROWS(TOCOL(A:A))+ROWS(CHOOSECOLS(A:B,1))", 3 * ROWS),
        ("COLUMNS(TRANSPOSE(A1:A9))+ROWS(TRANSPOSE(1:1))", 9 + COLUMNS),
        ("SUM(FILTER(A:P,ISNUMBER(A:A)))", 77),
        ("SUM(XLOOKUP(1,(A:A=2)*1,A:P))", 22),
        ("SUM(B1:XLOOKUP(1,(A:A=2)*1,B:B))", 30),
        ('XLOOKUP(2,INDIRECT("A:A"),INDIRECT("B:B"))', 20),  # The columns end in different rows.
        ("SUM(XLOOKUP(1,A:A,B:B):XLOOKUP(2,A:A,B:B))", 30),
        ("ROW(XLOOKUP(2,A:A,B:B))", 2),
        ("OFFSET(XLOOKUP(2,A:A,INDEX(A:B,0,2)),1,0)", 40),
        ("SUM(INDEX(A:B,0,1) 3:3)", 4),
        ("SUMPRODUCT(COUNTIF(A:A,A1:A2))", 2),
        ("SUMPRODUCT(SUMIFS(B1:B900,A1:A900,A2:A3))", 60),
        ("SUMIF(A:A,2,B1)+SUMIF(A:A,2,B9)", 20),
        ('SUMIF(A1:A3,">1",INDEX(A1:B3,0,2))', 60),
    ],
)
def test_long_ranges_give_what_they_do_in_excel(formula, expected):
    cells = sheet(A1=1, A2=2, A3=4, B1=10, B2=20, B3=40, B9=10)
    assert calculated(cells | sheet(Z5=Formula(formula, spills=True))) == {"Z5": expected}


@pytest.mark.parametrize("formula", ["Units*2", "ABS(Units)*2", "INDEX(Both,0,1)*2", "Few*INT(2)"])
def test_a_named_column_gives_the_cell_in_the_same_row(formula):
    names = {"Units": "S!$A:$A", "Both": "S!$A:$B", "Few": "S!$A$1:$A$3"}
    cells = sheet(A1=1, A2=2, A3=4, D2="=" + formula, D3="=" + formula)
    assert calculated(cells, names=names) == {"D2": 4, "D3": 8}


def test_a_range_that_misses_the_row_of_the_formula_gives_an_error():
    assert calculated(sheet(A1=1, A2=2, D3="=A1:A2*INT(2)")) == {"D3": "#VALUE!"}


def test_two_draws_from_a_whole_column_are_independent():
    draw = "INDEX(A:A,RANDBETWEEN(1,2))"
    cells = sheet(A1=1, A2=2) | {(row, 3): Formula(f"{draw}-{draw}") for row in range(100)}
    assert set(calculated(cells).values()) == {-1, 0, 1}


@pytest.mark.parametrize(
    "column",
    [
        *["A:A", 'INDIRECT("A:A")', "INDEX(A:B,0,1)", "INDEX(A:B,B9,1)", "XLOOKUP(1,A1:B1,A:B)"],
        *["OFFSET(B:B,0,-1)", "IF(B1,A:A,B:B)", "CHOOSE(B1,B:B,A:A)", '(IF(B1,INDIRECT("A:A")))'],
        *['INDEX(INDIRECT("A:B"),0,1)', "Picked"],
    ],
)
def test_a_whole_column_keeps_its_blanks_whatever_function_gives_it(column):
    expected = {
        "COUNTBLANK({})": ROWS - 2,
        'COUNTIF({},"<>1")': ROWS - 1,
        'COUNTIFS({},"",B:B,"")': ROWS - 3,
        'SUMIFS(B:B,{},"")': 8,
        'SUMPRODUCT(--({}=""))': ROWS - 2,
        "SUMPRODUCT(ISBLANK({})*B:B)": 8,
        'SUM(IF(B:B="",{},1))': 3,
        'SUMPRODUCT(({}>1)*INDIRECT("B:B"))': 5,
        "SUM(FILTER(B:B,{}>1))": 5,
        "SUM(FILTER(B:B,({0}>1)*ISNUMBER({0})))": 5,
        "XLOOKUP(1,({}=4)*(B:B=5),B:B)": 5,
        "LET(y,{},COUNTBLANK(INDEX(y,0,1)))": ROWS - 2,
        "LET(y,{}>1,SUM(FILTER(B:B,y)))": 5,
        "MAX(({0}>0)*ROW({0}))": 3,
        "INDEX({},99)+1": 1,
        "SUM(A1:INDEX({},3))": 5,
        "SUM(({},B:B))": 20,
        "ROWS({})": ROWS,
        "COUNTBLANK(TAKE({},,1))": ROWS - 2,
        "SUM(DROP({},-1))": 5,
        "SUM(FILTER(HSTACK({},B:B),B:B=5))": 9,
        "LET(y,{},XLOOKUP(4,y,B:B))": 5,
    }
    cells = sheet(A1=1, A3=4, B1=2, B3=5, B7=8)
    cells |= {(n, 3): Formula(x.format(column), spills=True) for n, x in enumerate(expected)}
    values = calculated(cells, names={"Picked": 'INDIRECT("S!A:A")'})
    assert dict(zip(expected, values.values(), strict=True)) == expected
