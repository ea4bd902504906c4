"""What the Summary says, and what it must not say."""

import re

import openpyxl
import pytest
from openpyxl.formula import Tokenizer
from scipy import stats

from tests.reports import BY_DEVICE, EXPERIMENT, SITES, formulas_of, stored_rows, tables_with

HEADER = SITES[0]


def table_with(report, header):
    return tables_with(stored_rows(report.path, "Summary"), header)[0]


def test_one_row_with_a_threshold(make):
    report = make([HEADER, ("Trial", 12, 15)], threshold=0.5)
    assert report.findings[:2] == (
        "There is a 98.9% probability that the rate is above 50% (higher is better).",
        "The rate is estimated at 76.5%, from 12 of 15 (80.0%), and between 54.4% and 92.7% "
        "with 95% probability.",
    )
    shown = [row[0] for row in stored_rows(report.path, "Summary")]
    assert set(report.findings) < set(shown)


def test_the_best_and_the_worst_row(make):
    headline, best, worst, _ = make(SITES).findings
    assert headline == "“Centre” has the highest estimated rate, 77.2%."
    assert best.startswith("Highest: “Centre”, estimated at 77.2%, from 70 of 90 (77.8%)")
    assert worst.startswith("Lowest: “South”, estimated at 3.7%, from 0 of 25 (0.0%)")
    assert make(SITES, lower_is_better=True).findings[0].startswith("“South” has the lowest")


def test_a_close_ranking_is_not_claimed_firmly(make):
    headline = make([HEADER, ("A", 31, 100), ("B", 30, 100)]).findings[0]
    assert headline.endswith("but its interval overlaps another.")


def test_a_row_that_the_prior_puts_first_is_no_finding(make):
    headline, best, *_ = make([HEADER, ("A", 200, 10_000), ("New", 0, 10)]).findings
    assert headline == "Too few trials to say which row has the highest rate."
    assert best.endswith("Its place rests on too few trials.")


@pytest.mark.parametrize("lower_is_better", [False, True])
@pytest.mark.parametrize("successes", [200, 9_800])
def test_large_rows_that_are_alike_do_not_have_too_few_trials(make, successes, lower_is_better):
    rows = [(name, successes + (name == "C"), 10_000) for name in "ABC"]
    findings = make([HEADER, *rows], lower_is_better=lower_is_better).findings
    assert findings[0].endswith("but its interval overlaps 2 others.")
    assert "few trials" not in " ".join(findings)


def test_a_long_tail_of_small_rows_brings_advice(make):
    rows = [HEADER, *((f"Page {n}", n * n, 1_000) for n in range(5, 15)), ("New", 0, 1)]
    assert "--prior fit" in make(rows).findings[-1]
    assert make(rows, prior="fit").findings[0].startswith("“Page 14” has the highest")


def test_books_with_one_layout_share_no_values(make):
    alone = make([HEADER, ("A", 1, 90), ("B", 70, 90)]).path.read_bytes()
    assert "“Y”" in make([HEADER, ("Y", 3, 3), ("Z", 0, 2)]).findings[1]
    assert make([HEADER, ("A", 1, 90), ("B", 70, 90)]).path.read_bytes() == alone


def test_rows_that_are_all_tied_are_not_ranked(make):
    findings = make([HEADER, ("A", 0, 60), ("B", 0, 60)], interval="upper").findings
    assert findings[:3] == (
        "All the rows have the same estimated rate, 1.6%.",
        "The rows are tied, so none ranks above another.",
        "For example: “B”, estimated at 1.6%, from 0 of 60 (0.0%), and at most 4.8% "
        "with 95% probability.",
    )


def test_rows_with_no_label_go_by_their_number(make):
    headline = make([row[1:] for row in SITES]).findings[0]
    assert headline == "Row 6 of Results has the highest estimated rate, 77.2%."


def test_workings_are_not_printed(make):
    sheet = openpyxl.load_workbook(make(SITES).path)["Summary"]
    printed = {cell.value for row in sheet[sheet.print_area.split("!")[1]] for cell in row}
    workings = {"Row of Results", "Up to the bar", "Workings"}
    assert {"Mean", "Notes"} < printed
    assert not workings & printed
    assert workings < {cell.value for row in sheet for cell in row}


def test_the_rows_that_pass_the_threshold_under_each_prior(make):
    report = make(SITES, threshold=0.2)
    assert report.findings[0].startswith("In 2 of 5 rows, the probability of a rate above 20%")
    priors = table_with(report, "Worth, in trials")
    assert priors[-1]["Alpha"] == pytest.approx(100 * 124 / 295)
    for prior in priors:
        shapes = [(prior["Alpha"] + k, prior["Beta"] + n - k) for _, k, n in SITES[1:]]
        passing = sum(stats.beta.sf(0.2, *shape) >= 0.95 for shape in shapes)
        assert prior["Rows credibly above"] == passing


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_rows_that_pass_on_the_prior_alone_are_pointed_out(make, lower_is_better):
    counts = [("A", 0, 1), ("B", 0, 0), ("C", 200, 10_000), ("D", 50, 10_000)]
    rows = [(name, n - k if lower_is_better else k, n) for name, k, n in counts]
    options = {"threshold": 0.99 if lower_is_better else 0.01, "lower_is_better": lower_is_better}
    headline = make([HEADER, *rows], **options).findings[0]
    assert headline.startswith("In 3 of 4 rows")
    assert headline.endswith("; in 2, by the prior alone.")
    assert "prior" not in make([HEADER, *rows[2:]], **options).findings[0]


def test_of_many_rows_the_ends_of_the_ranking_are_shown_and_drawn(make):
    report = make([HEADER, *((f"Site {n}", n // 2, 100) for n in range(50))])
    ranking = table_with(report, "Rank")
    assert [row["Rank"] for row in ranking] == [
        n for n in (1, 3, 5, 7, 9, 41, 43, 45, 47, 49) for _ in "ab"
    ]
    assert {row["site"] for row in ranking} == {f"Site {n % 50}" for n in range(-10, 10)}

    chart, _ = openpyxl.load_workbook(report.path)["Summary"]._charts
    start, below, above = ([p.v for p in series.val.numRef.numCache.pt] for series in chart.series)
    assert [point.v for point in chart.series[0].cat.strRef.strCache.pt] == [
        r["site"] for r in ranking
    ]
    for row, *lengths in zip(ranking, start, below, above, strict=True):
        assert float(lengths[0]) == pytest.approx(row["Lower"])
        assert sum(map(float, lengths)) == pytest.approx(row["Upper"])


@pytest.mark.parametrize("dialect", ["portable", "addin"])
@pytest.mark.parametrize("options", [BY_DEVICE, {"threshold": 0.1, "interval": "hdi"}])
def test_the_formulas_are_within_excels_limits(make, dialect, options):
    book = openpyxl.load_workbook(make(EXPERIMENT, formulas=dialect, **options).path)
    formulas = formulas_of(book)
    assert max(map(len, formulas)) < 8192
    assert max(len(text) for formula in formulas for text in formula.split('"')[1::2]) < 256
    for formula in formulas:
        # Without array entry, these take a range as one value or as one list, even in SUMPRODUCT.
        assert not calls_in_sumproduct(formula) & {"IF", "IFERROR", "MIN", "MAX", "AND", "OR"}


def calls_in_sumproduct(formula):
    calls, open_calls = set(), []
    for token in Tokenizer(formula).items:
        if token.subtype == "OPEN":
            open_calls.append(token.value.removesuffix("("))
            calls.update(open_calls[-1:] if "SUMPRODUCT" in open_calls else [])
        elif token.subtype == "CLOSE":
            open_calls.pop()
    return calls


@pytest.mark.parametrize(
    ("counts", "options", "details"),
    [
        ((39, 9_000_000), {}, r"0.00044%, .*\(0.00043%\), and between 0.00032% and 0.00059%"),
        ((50_000, 100_000), {}, r"50.00%, .*\(50.00%\), and between 49.69% and 50.31%"),
        ((0, 25), {"interval": "upper"}, r"3.7%, from 0 of 25 \(0.0%\), and at most 10.9% with"),
        ((25, 25), {"interval": "lower"}, r"96.3%, .*\(100.0%\), and at least 89.1% with 95%"),
    ],
)
def test_a_rate_has_the_digits_that_it_needs(make, counts, options, details):
    assert re.search(details, make([HEADER, ("Line", *counts)], **options).findings[0])


def test_long_names_that_begin_alike_stay_apart(make):
    rows = [(f"The regional distribution centre in the {side}", 1, 9) for side in ("east", "west")]
    names = [row["site"] for row in table_with(make([HEADER, *rows]), "Rank")]
    assert names == [f"The regional distr…entre in the {side}" for side in ("east", "west")]
