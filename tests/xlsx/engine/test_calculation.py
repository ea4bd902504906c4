"""Names, tables, arrays and changing inputs, and what the engine refuses."""

import math
from collections import Counter
from itertools import accumulate

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bayes_xl.cells.addresses import (
    COLUMNS,
    ROWS,
    Area,
    cell_address,
    cell_position,
    parse_area,
)
from bayes_xl.cells.values import Error, Formula
from bayes_xl.errors import BayesError
from tests.engine import calculation_of, evaluate


def sheet(**cells):
    """Cells by address. Here, text that starts with = is a formula."""
    return {
        cell_position(address): Formula(x) if str(x).startswith("=") else x
        for address, x in cells.items()
    }


def by_address(calculation, *inputs):
    return {cell_address(at): value for at, value in calculation.values(inputs)["S"].items()}


def calculated(cells, **model):
    return by_address(calculation_of({"S": cells}, **model))


@given(st.text(st.characters(exclude_categories=["Cs"], min_codepoint=1)))
def test_text_stays_text(text):
    values = evaluate({"S": {(0, 0): "=" + text, (1, 0): Formula("A1")}})
    assert values == {"S": {(1, 0): "=" + text}}


def test_text_that_reads_like_an_error_is_not_one():
    values = calculated(sheet(A1="#N/A", A2=Error("#N/A"), B1="=A1", B2="=A2"))
    assert (type(values["B1"]), type(values["B2"])) == (str, Error)


@pytest.mark.parametrize(
    "name", ["a b", "It's", "2024", "A1", "R", "TRUE", "é-ü", "a!b", "Q1.x", "sheet1"]
)
def test_sheets_of_any_name(name):
    reference = "'" + name.replace("'", "''") + "'!A1"
    cells = sheet(A1=2, B1=f"={reference}+A1", C1=Formula("{1,2}", spills=True))
    assert evaluate({name: cells})[name] == {(0, 1): 4, (0, 2): 1, (0, 3): 2}


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("INDEX(VSTACK({1,2},{3,4}),2,1)", 3),
        ("INDEX(HSTACK({1;2},{3;4}),1,2)", 3),
        ("SUM(TAKE({1;2;4},-2))", 6),
        ("SUM(DROP({1;2;4},2))", 4),
        ('TEXTBEFORE("Red riding hood"," ")', "Red"),
        ('TEXTAFTER("Red riding hood"," ",2)', "hood"),
        ('SUM(XLOOKUP({"a","b"},{"b","a"},{1,2}))', 3),
        ('""&1E+25&" "&1.5E-25&" "&TRUE', "1E+25 1.5E-25 TRUE"),
        ('SUMPRODUCT({1,TRUE,"2"})', 1),
        ('TEXT(1/3,"General")&TEXT(-12.5,"General")', "0.333333333-12.5"),
        ('TEXT(123456789012,"General")&" "&TEXT(1.5E-12,"General")', "1.23457E+11 1.5E-12"),
        ("SUMIFS(B1:B6,C1:C5,1)", "#VALUE!"),
        ("FIXED(1.005,2)", "1.01"),
        ('TEXT(0.5,"# ?/?")&" "&TEXT(123456,"000-000")', " 1/2 123-456"),
        ('INDIRECT("R2C2",FALSE)+1', 1),
        ("SUM(_xlfn.BYROW({1,2;3,4},_xleta.MAX))", 6),
        ('("Émile"<"Frank")&("é"="É")&("é"="e")', "TRUETRUEFALSE"),
        ('SUMPRODUCT(--(B:C=""))', 2 * ROWS),
        ("EXPON.DIST(1E-12,1,TRUE)", pytest.approx(-math.expm1(-1e-12), rel=1e-12, abs=0)),
        ("WEIBULL.DIST(1E-6,2,1,TRUE)", pytest.approx(-math.expm1(-1e-12), rel=1e-12, abs=0)),
        ('SUMPRODUCT(ROW(INDIRECT("1:4")))', 10),
        ('N(OFFSET(A1,1,0))+N(INDIRECT("RC[1]",FALSE))', 0),
        ('ROWS(INDIRECT("A1:A3"))+COLUMN(INDIRECT("A1"))', 4),
        ('(CELL("row",B3))*LET(info,2,(info+1))', 9),
        ("LEFT(TRUE,2)", "TR"),
        ("MODE(2,1,1,2)", 2),
        ('SUMXMY2({1,"a",5},{3,4,"b"})', 4),
        ("SUMPRODUCT({1,2}>0)+SUMPRODUCT({1,TRUE},{1,1})", 1),
        ("SQRT(-1)", "#NUM!"),
        ("Gone!#REF!+1", "#REF!"),
        ("IFERROR(S!#REF!,1)", 1),
        ("+".join(["1"] * 200), 200),
        ("IF(1=0,0," * 60 + "1" + ")" * 60, 1),
    ],
    ids=lambda value: str(value)[:40],
)
def test_what_excel_gives_where_calc_cannot_say(formula, expected):
    assert calculated(sheet(A1="=" + formula)) == {"A1": expected}


def test_an_ordinary_formula_takes_the_cell_in_line_and_never_spills():
    cells = sheet(A1=1, A2=2, B2="=A1:A2*10", C2="=_xlfn.SINGLE(A:A)", B3="=A1:A2", D1="={7,8}")
    assert calculated(cells) == {"B2": 20, "C2": 2, "B3": "#VALUE!", "D1": 7}


def test_an_array_formula_fills_exactly_its_range():
    cells = sheet(A1=Formula("{1;2}", shape=(3, 2)), C1=Formula("{5,6}", shape=(1, 1)))
    expected = {"A1": 1, "B1": 1, "A2": 2, "B2": 2, "A3": "#N/A", "B3": "#N/A", "C1": 5}
    assert calculated(cells) == expected


def test_a_blocked_spill_is_an_error():
    assert calculated(sheet(A1=Formula("{1;2}", spills=True), A2=5)) == {"A1": "#SPILL!"}


def test_a_copied_formula_moves_its_relative_references():
    copied = Formula("A1+$A$1*10+SUM(A$1:A1)*100", origin=(0, 1))
    assert calculated(sheet(A1=1, A2=2, B1=copied, B2=copied)) == {"B1": 111, "B2": 312}


def test_names():
    names = {
        "Rate": "Other!$A$1",
        "S!Rate": "S!$A$1",
        "Above": f"S!A{ROWS}",
        "Twice": "_xlfn.LAMBDA(_xlpm.x,_xlpm.x*2)",
    }
    cells = sheet(A1=1, A2="=RATE", A3="=Other!Rate", A4="=Above+[0]!Rate", A5="=Twice(Twice(3))")
    values = evaluate({"S": cells, "Other": sheet(A1=50, A2="=Rate")}, names)
    assert values == {"S": {(1, 0): 1, (2, 0): 50, (3, 0): 100, (4, 0): 12}, "Other": {(1, 0): 50}}


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("SUM(Lots[Found])", 3),
        ("SUM(Lots[])", 33),
        ("SUM(lots)", 33),
        ("ROWS(Lots[#All])", 4),
        ("Lots[[#Totals],[Found]]", 99),
        ("Lots[[#Headers],[Lot '# a]]", "Lot # a"),
        ("SUM(Lots[[#This Row],[Found]:[Lot '# a]])", 22),
        ("Lots[@Found]+Lots[@[Lot '# a]]", 22),
        ("SUM(Lots[[#This Row],Found])", 2),
        ("SUM(Lots[[#Data], Lot '# a])", 30),
        ("SUM(Lots[[Found]:Lot '# a])", 33),
        ("COUNTA(Lots[[#Headers],[#Data]])", 6),
    ],
)
def test_tables(formula, expected):
    cells = sheet(A1="Found", B1="Lot # a", A2=1, B2=10, A3=2, B3=20, A4=99, D3="=" + formula)
    table = "Lots", "A1:B4", ("Found", "Lot # a")
    assert calculated(cells, table=table) == {"D3": expected}


def test_subtotals_pass_over_subtotals():
    cells = sheet(A1=1, A2="=SUBTOTAL(9,A1)", A3="=SUBTOTAL(109,A1:A2)+0", A4="=SUBTOTAL(9,A1:A3)")
    assert calculated(cells) == {"A2": 1, "A3": 1, "A4": 1}


def test_dates_from_1904():
    cells = sheet(A1="=DATE(1904,1,2)", A2='=TEXT(1,"yyyy-mm-dd")', A3="=SUMPRODUCT(YEAR({0,1}))")
    assert calculated(cells, dates_from_1904=True) == {"A1": 1, "A2": "1904-01-02", "A3": 3808}


@settings(max_examples=15)
@example([1])
@given(st.lists(st.integers(0, 30), min_size=1, max_size=6))
def test_each_change_of_an_input_gives_the_right_values(sizes):
    cells = sheet(
        A1="=SUM(_xlfn.ANCHORARRAY(D1))",
        A2="=SUM(E:E)",
        A3="=SUMPRODUCT(D:D*E:E)",
        A4="=D3",
        A5='=INDIRECT("E"&C1+1)',
        D1=Formula("SEQUENCE(C1+1)", spills=True),
        E1=Formula("SQRT(D1#*D1#*4)", spills=True),
    )
    calculation = calculation_of({"S": cells}, inputs=[parse_area("S", "C1")])
    for size in sizes:
        counts = range(1, size + 2)
        assert by_address(calculation, float(size)) == {
            "A1": sum(counts),
            "A2": 2 * sum(counts),
            "A3": sum(2 * n * n for n in counts),
            "A4": 3 if 3 in counts else 0,
            "A5": 2 * counts[-1],
            **{f"D{n}": n for n in counts},
            **{f"E{n}": 2 * n for n in counts},
        }


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("IFERROR(MY_MACRO(1),0)", "S!A1 calls MY_MACRO, which bayes-xl cannot calculate"),
        ('IFERROR(WEBSERVICE("x"),0)', "calls WEBSERVICE"),
        ('CELL("filename")', "only a spreadsheet program knows"),
        ("IFERROR(Levle,0)", "uses the name Levle, which is not defined"),
        ("Loop", "refers to itself"),
        ("IFERROR(Down(1000),0)", "the name DOWN, which refers to itself"),
        ("[1]Sheet1!A1", "refers to another workbook"),
        ("Gone!A1", "a sheet Gone, which is not there"),
        ("1+", "S!A1 cannot be read"),
        ("(" * 2000 + "1" + ")" * 2000, "nested too deeply"),
        ("IFERROR(A1+1,0)", "S!A1 depends on a circular reference"),
        ("IFERROR(B1,0)", "S!A1 depends on a circular reference"),
        ("SUM(A:A)", "circular reference"),
        ('IFERROR(INDIRECT("A1"),0)', "circular reference"),
        ("OFFSET(B2,-1,-1)", "circular reference"),
        ("LAPLACE_RULE(A1,1)", "S!A1 depends on a circular reference"),
        ("IFERROR(LAPLACE_RULE(B1,1),0)", "S!A1 depends on a circular reference"),
        ("SUM(MAP({1,2},LAMBDA(x,LAPLACE_RULE(x,2))))", "calls LAPLACE_RULE for each item"),
        ("IFERROR(LAPLACE_RULE(1,2,3,4,5),0)", "S!A1 calls LAPLACE_RULE with too many arguments"),
        ("IFERROR(LAPLACE_RULE(1),0)", "S!A1 calls LAPLACE_RULE without its argument trials"),
        ("IFERROR(BETA_PROB_GT(BETA_UPDATE(1,1,0,1),0.5),0)", "BETA_PROB_GT without its arg"),
        ('IFERROR(SUMPRODUCT(N(INDIRECT({"C1","C2"}))),0)', "S!A1 gives INDIRECT several"),
        ('IFERROR(SUM(INDIRECT("Lots[#All]")),0)', "S!A1 gives INDIRECT .* a part of a table"),
        ("SUMPRODUCT(SUBTOTAL(3,OFFSET(C1,ROW(C1:C3)-1,0)))", "S!A1 gives OFFSET an array"),
        ("SUMIF(C1:C3,1,INDEX(D1:D3,1))", "S!A1 gives SUMIF a last range that is smaller"),
        ("AVERAGEIF(C:C,1,OFFSET(C1,0,1))", "S!A1 gives AVERAGEIF a last range"),
        ("SUMIF(OFFSET(C1,0,0,3),1,D1:D2)", "S!A1 gives SUMIF a last range that is smaller"),
        ("LAPLACE_RULE(1,2)&FORMULATEXT(B1)", "calls FORMULATEXT"),
        ('LAPLACE_RULE(INDIRECT("RC[2]",FALSE),2)', "calls INDIRECT"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals_name_their_cause(formula, message):
    names = {"Loop": "Loop+1", "Down": "LAMBDA(n,IF(n,Down(n-1),0))"}
    with pytest.raises(BayesError, match=message):
        calculated(sheet(A1="=" + formula, B1="=IFERROR(A1,0)"), names=names)


def test_a_cell_that_reads_itself_is_found_among_its_copies():
    cells = {(row, 0): Formula("IFERROR(A$7,0)") for row in range(9)}
    with pytest.raises(BayesError, match="S!A7 depends on a circular reference"):
        calculated(cells)


@pytest.mark.parametrize(
    "array",
    [
        "SEQUENCE(2000,2000)",
        "MAKEARRAY(2000,B1*1000,LAMBDA(r,c,1))",
        "EXPAND(1,2000,2000,1)",
        "MUNIT(2000)",
        "SEQUENCE(4000)*SEQUENCE(1,4000)",
        "--(B1:B4000=TRANSPOSE(B1:B4000))",
        "OFFSET(B1,0,0,1000000,17)",
        'INDIRECT("B1:R1000000")',
        'COUNTA(INDIRECT("B:Z"))',
        '--(B1:R1000000="")',
        "OFFSET(B1,0,0,4000)*OFFSET(B1,0,0,1,4000)",
        "OFFSET(B1,0,0,500000*B1,17)",
        "LET(n,2000,SEQUENCE(n,n))",
        "CHISQ.INV.RT(1E-20,1)",
    ],
)
def test_a_limit_of_the_engine_never_becomes_a_value(array):
    with pytest.raises(BayesError, match="S!A1 needs a larger array or more digits"):
        calculated(sheet(A1=Formula(f"IFERROR(SUM({array}),0)", spills=True), B1=2))


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("IFERROR(SUM(B1:R1000000),0)", 7),
        ("IFERROR(SUM(IF(B:R>0,1,0)),0)", 2),
        ("IFERROR(SUMPRODUCT((Huge>2)*1),0)", 1),
        ("IFERROR(SUMPRODUCT((B:B=2)*(C2:R2=0)*C:R),0)", 5),
        ("IFERROR(SUMPRODUCT(--(T!1:1000>0)),0)", 1),
        ('VLOOKUP(2,INDIRECT("B:Z"),2,FALSE)+COUNTA(B:Z)', 7),
        ("SUM(MMULT(TRANSPOSE(B1:B5000+0),B1:B5000+0))", 4),
    ],
)
def test_huge_ranges_that_are_mostly_blank(formula, expected):
    sheets = {"S": sheet(A1=Formula(formula, spills=True), B1=2, C1=5), "T": sheet(C3=1)}
    assert evaluate(sheets, {"Huge": "S!$B$1:$R$1000000"})["S"] == {(0, 0): expected}


def test_summaries_of_long_ranges_follow_the_inputs():
    keys = [["a", "b", 1.0, "1x", True][row % 5] for row in range(1100)]
    cells = {(row, 0): key for row, key in enumerate(keys)}
    for row in range(1100):
        cells[row, 1] = Formula(f"ROW()*COUNTIF($A$1:$A$1100,A{row + 1})")
        cells[row, 2] = Formula(f"SUM(B$1:B{row + 1})/MAX(B:B)")
    calculation = calculation_of({"S": cells}, inputs=[parse_area("S", "A1001")])
    for keys[1000] in "b", "new":
        values = calculation.values([keys[1000]])["S"]
        counts = Counter(map(repr, keys))
        products = [row * counts[repr(key)] for row, key in enumerate(keys, start=1)]
        assert [values[row, 1] for row in range(1100)] == products
        shares = [total / max(products) for total in accumulate(products)]
        assert [values[row, 2] for row in range(1100)] == pytest.approx(shares, rel=1e-15)


@pytest.mark.parametrize("rows", [9, 600])
@pytest.mark.parametrize("last", ["B$1", "B$1:B$3", "B$1:C$2", "B:B"])
def test_sumif_takes_its_last_range_at_the_size_of_its_first(rows, last):
    amounts = list(range(rows))
    cells = {(row, 0): "x" for row in range(rows)} | {(row, 1): row for row in range(rows)}
    cells |= {(row, 3): Formula(f'SUMIF(A$1:A{row + 1},"x",{last})') for row in range(rows)}
    cells[0, 4] = Formula(f'AVERAGEIF(A1:A{rows},"x",{last})')
    calculation = calculation_of({"S": cells}, inputs=[parse_area("S", "B5")])
    for amounts[4] in 100.0, 7.0:
        values = calculation.values([amounts[4]])["S"]
        assert [values[row, 3] for row in range(rows)] == list(accumulate(amounts))
        assert values[0, 4] == pytest.approx(sum(amounts) / rows, rel=1e-15)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("LET(sales,FILTER(Sales,Sales>598),SUM(sales))", 599 + 600),
        ('LET(least,599,COUNTIF(Sales,least)&" "&SUMIF(Sales,least))', "1 599"),
        ("SUM(MAP({1,2},LAMBDA(least,SUMIF(Sales,least))))", 1 + 2),
        ("LET(least,LAMBDA(x,x+1),least(MAX(Sales)))", 601),
        ("LET(least,100,Doubled+least+MIN(Sales))", 14 + 100 + 1),
        ("LET(least,100,Scaled(least)+MIN(Sales))", 700 + 1),
        ("LET(doubled,100,Quadrupled+doubled+MIN(Sales))", 28 + 100 + 1),
    ],
)
def test_a_variable_is_not_the_defined_name_that_it_hides(formula, expected):
    names = {
        "Sales": "S!$A$1:$A$600",
        "Least": "S!$B$1",
        "Doubled": "Least*2",
        "Quadrupled": "Doubled*2",
        "Scaled": "LAMBDA(x,x*Least)",
    }
    cells = {(row, 0): row + 1 for row in range(600)} | sheet(B1=7, C1="=" + formula)
    assert calculated(cells, names=names) == {"C1": expected}


def test_subtotals_pass_over_hidden_rows():
    cells = sheet(A1="n", A2=1, A3=2, A4="=SUBTOTAL(109,Lots[n])", B4="=SUBTOTAL(109,A2:A3)")
    assert calculated(cells, table=("Lots", "A1:A4", "n"), hidden_rows={1}) == {"A4": 2, "B4": 2}


def test_a_branch_not_taken_makes_no_circle():
    assert calculated(sheet(A1="=IF(TRUE,ROWS(A1:A2),A1)")) == {"A1": 2}


@given(st.integers(0, ROWS - 2), st.integers(0, COLUMNS - 1))
def test_addresses_round_trip(row, column):
    area = Area("S", row, column, row + 1, column)
    assert parse_area("S", area.address) == area
    assert cell_position(cell_address((row, column))) == (row, column)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ('COUNTIF(A1:A3,"#N/A")', 1),
        ("COUNTIF(A1:A3,NA())", 1),
        ('COUNTIFS(A1:A3,"<>#N/A")', 2),
        ('SUMIF(A:A,"<>#N/A")', 4),
        ('AVERAGEIF(A1:A3,"<>#N/A")', 2),
    ],
)
def test_a_criterion_may_name_an_error(formula, expected):
    assert calculated(sheet(A1=1, A2=Error("#N/A"), A3=3, B1="=" + formula)) == {"B1": expected}


@given(
    st.floats(-1e20, 1e20) | st.sampled_from([1.0, 0.1, 0.3, -100.0, 1e15]),
    st.sampled_from(["=", "<>", "<", "<=", ">", ">="]),
)
@settings(max_examples=40)
def test_a_range_compares_as_its_cells_do(key, operator):
    near = [key + steps * math.ulp(key) for steps in range(-30, 31)]
    cells = {(row, 0): number for row, number in enumerate(near)} | sheet(B1=key)
    cells |= {(row, 2): Formula(f"B1{operator}A{row + 1}") for row in range(len(near))}
    cells[0, 3] = Formula(f"B1{operator}A1:A{len(near)}", spills=True)
    values = evaluate({"S": cells})["S"]
    assert all(values[row, 3] == values[row, 2] for row in range(len(near)))
