"""Each correction gives Excel's value, and is still needed: formulon alone gives another."""

from itertools import chain

import pytest
from scipy import stats

from bayes_xl.cells.addresses import cell_area
from bayes_xl.cells.values import Error, Formula
from bayes_xl.limits import ROWS
from bayes_xl.xlsx.engine import corrections
from bayes_xl.xlsx.engine.binding import Engine
from bayes_xl.xlsx.names import Unsupported
from tests.engine import calculation_of, xlsx
from tests.xlsx.engine.test_calculation import sheet
from tests.xlsx.samples import edit, write_small

CELLS = sheet(
    A1=1, A2=2, A3=4, B1=Error("#N/A"), B2=5, C1=1 / 36, E1="n", E2="=F9", F9="=A3*2", E20=3
)
NAMES = {"Rate": "S!$A$2", "Numbers": "S!$A$1:$A$3", "Left": "S!XFB1", "Blank": "S!$A$9"}
OPTIONS = {"table": ("Lots", "E1:E3", "n"), "hidden_rows": {1}}
AT = 19, 7
CASES = {
    "CEILING.MATH(2.1,)": 3,
    "CEILING.PRECISE(2.1,)": 3,
    "FLOOR.MATH(-2.5,,1)": -2,
    "FLOOR.PRECISE(2.1,)": 2,
    "LINEST(A1:A3,,TRUE)": 1.5,
    "LOGEST(A1:A3,,TRUE)": 2,
    "TREND(A1:A2,,5,)": 5,
    "GROWTH(A1:A3,,4,)": 8,
    'ADDRESS(2,3,,,"x")': "x!$C$2",
    "FIXED(1234.567,,TRUE)": "1234.57",
    "COUNT(RANDARRAY(,3))": 3,
    "SUM(SEQUENCE(,4))": 10,
    "MMULT({1,TRUE},A1:A2)": "#VALUE!",
    "INT(4.35*100)": 435,
    "BETA.INV(0.508623,0.0128041,30.1871)": stats.beta.ppf(0.508623, 0.0128041, 30.1871),
    "INDEX(FREQUENCY(A1:A3,{4;1}),1)": 2,
    "SUM(FILTER(A1:A3,A1:A3>1))": 6,
    "INDEX(FREQUENCY(A1:A3*2,4),1)": 2,
    "GROWTH(A1:A3*2)": 2,
    "LINEST(A1:A3*2)": 3,
    "LOGEST(A1:A3*2)": 2,
    "TREND(A1:A2*2)": 2,
    'MINIFS(A1:A3,A1:A3,">1",A1:A3,"<9")': 2,
    'MAXIFS(A1:A3,A1:A3,">1",A1:A3,"<4")': 2,
    "AGGREGATE(15,6,A1:A3/(A1:A3>1),1)": 2,
    "MATCH(TRUE,INDEX(A1:A3>1,0),0)": 2,
    "LOOKUP(2,1/(A1:A3>0),A1:A3)": 4,
    "XLOOKUP(4,A1:A3*2,A1:A3)": 2,
    "XMATCH(4,A1:A3*2)": 2,
    "SUM(COUNTIF(A1:A3,{1,2}))": 2,
    "SUM(MMULT(A1:A2,A3)*2)": 24,
    "AVERAGE(INDEX(A1:A9,9),2)": 2,
    "MIN(XLOOKUP(4,A1:A3,B1:B3),2)": 2,
    'SUMIF(B1:B2,"<>#N/A")': 5,
    'COUNTIFS(A1:A2,">0",B1:B2,"#N/A")': 1,
    "C1=0.02777777777777778": True,
    "AVERAGE(Blank,2)": 2,
    "Left+1": 4,
    "RATE(1,0,-1,Rate)": 1,
    'LET(_xlpm.len,2,LEN("abc")*_xlpm.len)': 6,
    "LAMBDA(_xlpm.a,_xlop.b,ISOMITTED(_xlpm.b))(1)": True,
    'SUM(INDIRECT("Numbers"))': 7,
    'SUM(INDIRECT("Lots[n]"))': 8,
    "SUM(Lots[n])": 8,
    'COUNTBLANK(INDIRECT("A:A"))': ROWS - 3,
    "COUNTBLANK(INDEX(A:B,0,1))": ROWS - 3,
    "SUM(FILTER(C:C,ISNUMBER(A:A)))": 1 / 36,
    "SUM(SORTBY(A:A,LEN(A:A)))": 7,
    "XLOOKUP(1,(A:A=2)*1,B:B)": 5,
    'SUMPRODUCT((A:A>1)*ROW(INDIRECT("A:A")))': 5,
    "COUNTBLANK(IF(TRUE,A:A))": ROWS - 3,
}


@pytest.mark.parametrize("formula", CASES)
def test_a_correction_is_right_and_still_needed(formula):
    sheets, right = {"S": CELLS | {AT: Formula(formula)}}, CASES[formula]
    right = right if isinstance(right, str | bool) else pytest.approx(right, rel=1e-9, abs=0)
    assert calculation_of(sheets, NAMES, **OPTIONS).values()["S"][AT] == right

    engine = Engine()
    engine.load(xlsx(sheets, NAMES, **OPTIONS), sheets)
    engine.calculate()
    assert engine.read("S", [AT])[AT] != right


def test_every_corrected_function_has_a_case():
    corrected = {
        *chain(*corrections.DEFAULTS),
        *corrections.ARRAYS,
        *dict(corrections.REPLACEMENTS.keys()),
    }
    assert {name for name in corrected if not any(f"{name}(" in x for x in CASES)} == set()


def test_formulon_still_cannot_copy_down_a_call_of_an_addin():
    shared, engine = Formula("[1]!F(A1)", origin=(0, 1)), Engine()
    engine.load(xlsx({"S": {(0, 1): shared, (1, 1): shared}}, {}), ["S"])
    assert engine.formula(cell_area("S", (1, 1))).endswith("F(A1)")


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [(r"<(/?)(?=\w+[ />])", r"<\1x:"), (' r="A1"', ""), ('"A1"><v>1</v></c>', '"A1" t="b"/>')],
    ids=["namespace prefixes", "no address", "a type and no value"],
)
def test_formulon_still_refuses_a_sheet_as_some_programs_write_it(pattern, replacement, tmp_path):
    path = write_small(tmp_path / "book.xlsx", A1=1)
    edit(path, "xl/worksheets/sheet1.xml", pattern, replacement)
    with pytest.raises(Unsupported, match="cannot be read"):
        Engine().load(path.read_bytes(), ["S"])


@pytest.mark.parametrize(
    "array", ["B1:R1000000", "SEQUENCE(2000,2000)", "MUNIT(2000)", "CHISQ.INV.RT(1E-20,1)"]
)
def test_formulon_still_hides_its_limits(array):
    engine = Engine()
    engine.load(xlsx({"S": sheet(A1=f"=IFERROR(SUM({array}),-1)")}, {}), ["S"])
    engine.calculate()
    assert engine.read("S", [(0, 0)]) == {(0, 0): -1}
