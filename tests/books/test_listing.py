"""Listings: the values of whole columns, against plain Python and against Calc."""

import tracemalloc
from itertools import accumulate
from unittest.mock import Mock

import numpy as np
import openpyxl
import pytest

from bayes_xl.books.layout import evaluator
from bayes_xl.books.layout.book import Book
from bayes_xl.books.layout.references import ROW_NUMBER, Span
from bayes_xl.books.layout.writing import write_book
from bayes_xl.formulas import calls
from bayes_xl.formulas.expressions import Dialect, Name, PerRow, SumByLabel, fn, xl
from bayes_xl.formulas.portable import Stored
from bayes_xl.functions import call

EDGES = np.array([0, 2, 5, 6, 8])
FIRST = np.repeat(EDGES[:-1], np.diff(EDGES))
ARMS = ["A", "B", "A", "B", "b", "A", "A", 'B "<&>']
WINS = np.array([3, 9, 4, 4, 12, 0, 7, 1])
CONTESTED = np.array([0, 1, 2, 3, 4, 6, 7])


def experiment(dialect=Dialect.ADDIN):
    """A book that uses every kind of reference, and its listing's columns."""
    book = Book("Listing", dialect)
    page, sheet = book.page("Page", "Title"), book.listing("Rows", len(ARMS))
    arm, wins = sheet.labels("Arm", ARMS), sheet.add("Wins", WINS)
    alpha, beta = fn.BETA_UPDATE(Name("Prior"), 1, wins, 20).results
    alpha, beta = sheet.add("Alpha", alpha), sheet.add("Beta", beta)
    contest = fn.BETA_BEST(alpha.groups(EDGES), beta.groups(EDGES))
    place = PerRow(1 + np.arange(len(ARMS)) - FIRST)
    best = sheet.add("Best", xl.INDEX(contest, place, 1), rows=CONTESTED)
    sheet.add("Loss", xl.INDEX(contest, place, 2), rows=CONTESTED)
    sheet.add("Leads", xl.IF(best > xl.LARGE(best.groups(EDGES), 2), "yes", ""), rows=CONTESTED)
    sheet.add("Share", xl.IFERROR(wins / xl.SUM(wins.groups(EDGES)), "none"))
    sheet.add("Ratio", wins / wins.in_rows(FIRST))
    sheet.add("After", arm.above & "{}")
    sheet.add("Same", xl.AND(xl.EXACT(arm, PerRow(ARMS)), xl.ROW().equals(ROW_NUMBER)))
    sheet.add("Rest", xl.SUM(Span(xl.INDEX(wins.whole, xl.ROW()), xl.INDEX(wins.all, 8))))
    sheet.add("Of arm", SumByLabel(arm.all, arm, wins.all))
    sheet.add("Clear", Stored(xl.INDEX(contest, place, 1)) > Name("Bar"), rows=CONTESTED)
    page.working("Bar", 0.9, name="Bar")
    page.working("Prior", 2, name="Prior")
    book.guard = page.working("Unchanged", Name("Prior").equals(2))
    return book, sheet.columns


@pytest.mark.parametrize("rows_at_once", [1, 3, 100])
def test_each_kind_of_reference_has_its_value(rows_at_once, monkeypatch):
    monkeypatch.setattr(evaluator, "ROWS_AT_ONCE", rows_at_once)
    values = {header: list(column.values) for header, column in experiment()[1].items()}
    three = np.array(call("BETA_BEST", [[6], [6], [14]], [[17], [17], [9]]))
    assert values["Best"][2:5] == pytest.approx(three[:, 0])
    assert values["Loss"][2:5] == pytest.approx(three[:, 1])
    assert np.isnan(values["Best"][5])
    assert values["Leads"] == ["", "yes", "", "", "yes", "", "yes", ""]
    assert values["Share"] == [0.25, 0.75, 0.2, 0.2, 0.6, "none", 0.875, 0.125]
    assert values["Ratio"] == pytest.approx([1, 3, 1, 1, 3, np.nan, 1, 1 / 7], nan_ok=True)
    assert values["After"] == [f"{above}{{}}" for above in ["Arm", *ARMS[:-1]]]
    assert values["Clear"] == [False, True, False, False, True, "", True, False]
    assert values["Same"] == [True] * 8
    assert values["Rest"] == list(accumulate(WINS[::-1]))[::-1]
    assert values["Of arm"] == [14, 13, 14, 13, 12, 14, 14, 1]


@pytest.mark.parametrize("dialect", [Dialect.ADDIN, Dialect.PORTABLE])
def test_calc_recalculates_the_stored_values(dialect, calc_with_addin, tmp_path):
    write_book(experiment(dialect)[0], tmp_path / "rows.xlsx")
    stored = openpyxl.load_workbook(tmp_path / "rows.xlsx", data_only=True)["Rows"]
    with calc_with_addin.open(tmp_path / "rows.xlsx") as book:
        for cell in (cell for row in stored.iter_rows() for cell in row):
            found = book.get(f"Rows!{cell.coordinate}")
            value = float(cell.value) if cell.data_type == "b" else cell.value
            assert found == pytest.approx(value), cell.coordinate


def test_a_function_is_called_once_for_all_its_results_and_groups_of_one_size(monkeypatch):
    spy = Mock(wraps=calls.answer_groups)
    monkeypatch.setattr(calls, "answer_groups", spy)
    _, columns = experiment()
    assert len(columns["Best"].values) == len(columns["Loss"].values)
    assert sorted(made.args[1] for made in spy.call_args_list) == [2, 3]


def test_a_range_read_from_every_row_takes_little_memory():
    sheet = Book("Ranks", Dialect.VALUES).listing("Rows", 5_000)
    x = sheet.add("x", np.arange(5_000.0))
    tracemalloc.start()
    below = sheet.add("Below", xl.SUMPRODUCT(1 * (x.all < x))).values
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (below == np.arange(5_000)).all()
    assert peak < 20e6  # all the pairs at once would take 200 MB


def test_an_unknown_function_or_name_is_loud():
    sheet = Book("Faults", Dialect.VALUES).listing("Rows", 2)
    with pytest.raises(NotImplementedError, match="XIRR"):
        _ = sheet.add("a", xl.IFERROR(xl.XIRR(1), 0)).values
    with pytest.raises(ValueError, match="no cell is named Missing"):
        _ = sheet.add("b", Name("Missing") + 1).values
