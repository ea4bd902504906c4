import datetime as dt

import pytest

from bayes_xl.errors import BayesError
from bayes_xl.tables import read_records


@pytest.fixture
def column(save):
    def values(*cells, separator=";"):
        rows = (f'a{separator}"{cell.replace(chr(34), 2 * chr(34))}"' for cell in ("x", *cells))
        return read_records(save("\n".join(rows))).values("x")

    return values


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("12", 12.0),
        ("-0,5", -0.5),
        ("5%", 0.05),
        ("7,125 %", 0.07125),
        ("1.234,5", 1234.5),
        ("$1,234.50", 1234.5),
        ("(1,234.50)", -1234.5),
        ("1 500 €", 1500.0),
        ("1e-3", 0.001),
        ("true", True),
        ("FALSCH", False),
        ("", None),
        ('="12"', "12"),
        ("2026-03-04", dt.date(2026, 3, 4)),
        ("04.03.2026", dt.date(2026, 3, 4)),
        ("4-Mar-26", dt.date(2026, 3, 4)),
        ("March 4, 2026", dt.date(2026, 3, 4)),
        ("3/3/2026", dt.date(2026, 3, 3)),
        ("12/31/2026 12:05 AM", dt.datetime(2026, 12, 31, 0, 5)),
        ("2026-03-04T13:05:09", dt.datetime(2026, 3, 4, 13, 5, 9)),
        ("13:05", dt.time(13, 5)),
        ("26:00:00", dt.timedelta(hours=26)),
        *[
            (text, text)
            for text in ["007", "=1+1", "yes", "1.2.3", "2026-02-30", "1e999", "4" * 16, "(5)", "$"]
        ],
    ],
)
def test_values(column, cell, value):
    [found] = column(cell)
    assert (found, type(found)) == (value, type(value))


def test_the_column_settles_marks_and_the_order_of_dates(column):
    assert column("1.500", "2,5") == [1500, 2.5]
    assert column("1.500", "2.5") == [1.5, 2.5]
    assert column("01/02/2026", "13/02/2026")[0] == dt.date(2026, 2, 1)
    assert column("01/02/2026", "02/13/2026")[0] == dt.date(2026, 1, 2)
    assert column("1.125", "1,500", separator=",") == [1.125, 1500]


@pytest.mark.parametrize(
    ("cells", "separator", "message"),
    [
        (["1.500"], ";", "may be 1.5 or 1500"),
        (["1.500", "25"], ",", "may be 1.5 or 1500"),
        (["1,500", "0.5", "0,5"], ";", "may be 1.5 or 1500"),
        (["01/02/2026"], ",", "may be 1 February 2026 or 2 January 2026"),
        (["#N/A"], ",", "spreadsheet error"),
    ],
)
def test_refusals(column, cells, separator, message):
    with pytest.raises(BayesError, match=f'row 2, column "x": .*{message}'):
        column(*cells, separator=separator)


def test_another_column_may_settle_the_marks(save):
    assert read_records(save("n;level / 1.500;0,95")).values("n") == [1500]
    with pytest.raises(BayesError, match="may be"):
        read_records(save("n;version / 1.500;2.1")).values("n")


def test_texts_are_as_typed_and_never_refused(save):
    records = read_records(
        save("Clients / Made by,Ann /  / Name,n / 1.500,5% /  / B,#N/A"), expected=["n"]
    )
    assert records.header == ("Name", "n")
    assert records.row_numbers == [5, 7]
    assert records.texts(records.column("name")) == ["1.500", "B"]


def test_one_column_of_decimal_commas(save):
    assert read_records(save("rate / 0,5 / 0,25"), expected=["rate"]).values("rate") == [0.5, 0.25]


def test_a_total_is_no_record(save):
    records = read_records(save("client,n,level / A,1,0.9 / B,2,0.9 / Total,3,"))
    assert (records.texts("client"), records.notes) == (
        ["A", "B"],
        ("Left out the total in row 4.",),
    )
    assert len(read_records(save("client,n / Shell,1 / BP,2 / Total,7"))) == 3


def test_a_shifted_row(save):
    with pytest.raises(BayesError, match=r"row 3.*3 cells and the header 2"):
        read_records(save("client,n / A,1 / B,1,500"), expected=["n"])
