"""Ranks, the fitted prior and the funnel plot, for each kind of metric."""

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.formula.translate import Translator
from scipy import stats

import bayes_xl
from bayes_xl.books.reports.funnel import SIZES
from bayes_xl.books.reports.league_table import MOST_LIVE_RANKS
from tests.reports import SITES, is_error, near, records, stored_rows, tables_with, write_table
from tests.templates import named

HEADER = SITES[0]
HOSPITALS = [
    ("hospital", "deaths", "patients"),
    *zip("ABCDEF", (5, 22, 41, 3, 30, 14), (100, 500, 800, 20, 650, 300), strict=True),
]
STORES = [
    ("store", "sales"),
    *(("North", amount) for amount in (10, 12, 11, 15, 9, 14)),
    *(("South", amount) for amount in (-4, -1, 3, -2, 1, -6)),
    *(("East", amount) for amount in (5, 7, 4, 8, 6, 6)),
    ("Kiosk", 99),
]
SALES = [row for row in STORES if row[0] != "South"]  # amounts, whose intervals are widened
BY_STORE = {"value": "sales", "group": "store"}
WARDS = [("ward", "falls", "years"), ("A", 30, 410.5), ("B", 16, 395), ("C", 0, 0), ("D", 9, 40)]
BY_WARD = {"events": "falls", "exposure": "years", "lower_is_better": True}


def summary_table(report, header):
    return tables_with(stored_rows(report.path, "Summary"), header)[0]


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2), st.booleans())
def test_rows_with_data_are_ranked_and_ties_share_a_rank(tmp_path_factory, counts, lower_is_better):
    counts, folder = [*counts, (1, 1), (2, 1)], tmp_path_factory.mktemp("ranks")
    rows = [(f"Site {n}", good, good + bad) for n, (good, bad) in enumerate(counts)]
    table = write_table(folder / "table.csv", [HEADER, *rows])
    report = bayes_xl.report(table, folder / "report.xlsx", lower_is_better=lower_is_better)

    means = np.array([(1 + k) / (2 + n) if n else np.nan for _, k, n in rows])
    ranks = stats.rankdata(means if lower_is_better else -means, "min", nan_policy="omit")
    np.testing.assert_array_equal(report.results["Rank"], ranks)
    shown = [(row["site"], row["Rank"]) for row in summary_table(report, "Rank")]
    assert len(set(shown)) == min(20, np.isfinite(ranks).sum())
    assert set(shown) <= set(zip((name for name, *_ in rows), ranks, strict=True))


def test_a_row_with_no_trials_is_never_named(make):
    findings = make([HEADER, ("Alder", 30, 1000), ("Birch", 90, 1000), ("Cedar", 0, 0)]).findings
    assert findings[0] == "“Birch” has the highest estimated rate, 9.1%."
    assert "Cedar" not in " ".join(findings)
    alone = make([HEADER, ("Cedar", 0, 0), ("Alder", 30, 1000)]).findings[0]
    assert alone.startswith("The rate of “Alder” is estimated at 3.1%")


def test_a_fitted_prior_does_not_clear_a_small_hospital(make):
    options = {"successes": "deaths", "trials": "patients", "lower_is_better": True}
    report = make(HOSPITALS, prior="fit", threshold="6%", **options)
    assert report.results["P(below threshold)"][3] == pytest.approx(0.41523, abs=5e-6)


def test_means_are_ranked_though_some_are_negative_or_alone(make):
    report = make(STORES, threshold=0, **BY_STORE)
    np.testing.assert_array_equal(report.results["Rank"], [1, 3, 2, np.nan])
    assert report.findings[0].startswith("In 2 of 4 rows, the probability of a mean above 0")
    assert report.findings[2].startswith("Lowest: “South”, estimated at -1.50, from 6 subjects")

    chart, _ = openpyxl.load_workbook(report.path)["Summary"]._charts
    lengths = np.array([[float(p.v) for p in s.val.numRef.numCache.pt] for s in chart.series])
    south = [amount for store, amount in STORES if store == "South"]
    ends = stats.t.interval(0.95, 5, np.mean(south), stats.sem(south))
    drawn = np.minimum(lengths[:, 2], 0).sum(), np.maximum(lengths[:, 2], 0).sum()
    assert drawn == pytest.approx(ends)


def test_means_of_single_subjects_say_so(make):
    report = make([STORES[0], ("North", 10), ("South", 4)], **BY_STORE)
    assert report.findings == (
        "No row has enough subjects, with values that differ, for an estimate.",
    )


def test_events_are_ranked(make):
    report = make(WARDS, **BY_WARD)
    np.testing.assert_array_equal(report.results["Rank"], [2, 1, np.nan, 3])
    assert report.findings[0].startswith("“B” has the lowest estimated rate, 0.0418")


@pytest.mark.parametrize("rate", [0.001, 0.02, 0.3, 0.9, 0.999])
@pytest.mark.parametrize("kind", ["rate", "events"])
def test_chance_passes_the_funnels_limits_no_more_often_than_they_say(make, kind, rate):
    small = 3 * (rate < 0.5)  # far from the rate, so that the limits start at its size
    rows = [HEADER, ("Small", small, 3), ("Large", round(100_003 * rate) - small, 100_000)]
    options = {"events": "successes", "exposure": "trials"} if kind == "events" else {}
    for row in summary_table(make(rows, **options), "Upper 95%")[:SIZES]:
        size, overall = row["The funnel's sizes"], row["Overall"]
        whole = round(size)
        counts = stats.poisson(overall * whole) if kind == "events" else stats.binom(whole, overall)
        for name, tail in ("95%", 0.025), ("99.8%", 0.001):
            above = counts.sf(np.floor(row[f"Upper {name}"] * whole))
            below = counts.cdf(np.ceil(row[f"Lower {name}"] * whole) - 1)
            assert max(above, below) < 1.05 * tail
            if counts.var() > 90:  # with few counts, their steps leave much less outside
                assert min(above, below) > 0.6 * tail


def test_one_tiny_row_does_not_flatten_the_funnel(make):
    rows = [HEADER, ("Tiny", 0, 3), ("A", 10, 100), ("B", 30, 1000), ("C", 20, 500)]
    limits = [row["Upper 99.8%"] for row in summary_table(make(rows), "Upper 95%")[:SIZES]]
    assert 0.1 < max(limits) < 0.3


@pytest.mark.parametrize(("deaths", "is_chance"), [(30, True), (45, False)])
def test_the_worst_row_is_said_to_stand_out_only_beyond_chance(make, deaths, is_chance):
    assert (stats.binom.sf(deaths - 1, 500, 0.04) > 0.025 / 20) == is_chance
    rows = [HEADER, *((f"Site {n}", 20, 500) for n in range(19)), ("Last", deaths, 500)]
    worst = make(rows, lower_is_better=True).findings[2]
    assert worst.startswith("Highest: “Last”")
    assert worst.endswith("Its gap from the overall rate may be chance.") == is_chance


def test_a_small_store_that_missed_the_large_sales_is_not_blamed(make):
    sales = [("Large", amount) for amount in (20, 30, 40, 50, 60, 70, 80, 90, 100, 900) * 50]
    sales += [("Small", amount) for amount in (20, 30, 40, 50, 60, 70, 80, 90, 100)]
    worst = make([STORES[0], *sales], **BY_STORE).findings[2]
    assert worst.endswith("Its gap from the overall mean may be chance.")


@pytest.mark.parametrize(
    ("second", "named"), [(("Ely", "York"), "York"), (("North", "North"), "R2"), ((7, 9), "R2")]
)
def test_a_row_is_named_by_its_name_rather_than_its_code(make, second, named):
    rows = zip(("R1", "R2"), second, (30, 90), (1000, 1000), strict=True)
    report = make([("Provider code", *HEADER), *rows])
    assert report.findings[0].startswith(f"“{named}” has the highest")


@pytest.mark.parametrize("kind", ["rate", "skewed amounts"])
def test_among_identical_rows_the_ends_are_seldom_said_to_stand_out(make, kind):
    rng, runs, firm = np.random.default_rng(5), 100, 0
    for _ in range(runs):
        sizes = dict(enumerate(np.geomspace(10, 1000, 20).astype(int)))
        rows = [HEADER, *((f"S{i}", rng.binomial(n, 0.1), n) for i, n in sizes.items())]
        options = {}
        if kind != "rate":
            amounts = {i: rng.lognormal(3, 1, n) for i, n in sizes.items()}
            rows = [(f"S{i}", x.mean(), x.std(ddof=1), len(x)) for i, x in amounts.items()]
            rows, options = (
                [("site", "m", "s", "n"), *rows],
                {"mean": "m", "sd": "s", "trials": "n"},
            )
        _, highest, lowest, *_ = make(rows, formulas="values", **options).findings
        firm += highest.endswith("probability.") or lowest.endswith("probability.")
    assert firm <= 0.05 * runs


def test_a_rates_axis_stops_at_100_percent(make):
    report = make([HEADER, ("A", 19, 20), ("B", 5, 5)])
    charts = openpyxl.load_workbook(report.path)["Summary"]._charts
    assert [chart.y_axis.scaling.max for chart in charts] == [1, 1]


@pytest.mark.parametrize(
    ("rows", "options"), [(STORES, BY_STORE), (SALES, BY_STORE), (WARDS, BY_WARD)]
)
def test_calc_agrees_on_rankings_of_means_and_events(make, calc, rows, options):
    path = make(rows, threshold=0.1, **options).path
    with calc.open(path) as book:
        for sheet in "Summary", "Results":
            for shown, stored in zip(book.rows(sheet), stored_rows(path, sheet), strict=False):
                assert shown == [near(value) for value in stored[: len(shown)]]


def test_the_ranks_of_a_long_table_hold_through_a_sort_and_never_go_stale(make, calc):
    size = MOST_LIVE_RANKS + 1
    path = make([HEADER, *((f"Site {n}", n, 5_000) for n in range(size))]).path
    with calc.open(path) as book:
        book.sort(f"Results!A2:K{size + 1}", by="B", descending=True)
        assert [row["Rank"] for row in records(book.rows("Results"))] == [*range(1, size + 1)]
        book.set("Results!B10", 4_000)
        assert all(is_error(row["Rank"]) for row in records(book.rows("Results")))
        assert book.get("Headline").startswith(f"“Site {size - 9}” has the highest")


def paste_over(book, source, target):
    """Copy a row of Results over another, as a spreadsheet program does."""
    for old, new in zip(book["Results"][source], book["Results"][target], strict=True):
        is_formula = old.data_type == "f"
        moved = is_formula and Translator(old.value, old.coordinate).translate_formula(
            new.coordinate
        )
        new.value = moved or old.value


EDITS = {
    "none": lambda book: None,
    "a row pasted over another": lambda book: paste_over(book, 5, 900),
    "a mean typed over": lambda book: book["Results"].cell(5, 7, 0.9),
    "a row added below": lambda book: book["Results"].append(["New", 4_999, 5_000]),
    "the prior": lambda book: setattr(named(book, "PriorAlpha"), "value", 500),
}


@pytest.mark.parametrize("edit", EDITS)
def test_no_edit_leaves_a_stored_rank(make, calc, edit):
    path = make([HEADER, *((f"S{n}", n, 5_000) for n in range(MOST_LIVE_RANKS + 1))]).path
    book = openpyxl.load_workbook(path)
    EDITS[edit](book)
    book.save(path)
    with calc.open(path) as book:
        ranks = [row["Rank"] for row in records(book.rows("Results"))][: MOST_LIVE_RANKS + 1]
    assert set(map(is_error, ranks)) == {edit != "none"}


def test_a_small_stores_interval_allows_for_the_large_sales_that_it_missed(make):
    usual = 20, 30, 40, 50, 60, 70, 80, 90, 100
    sales = [("Large", amount) for amount in (*usual, 900) * 50] + [("Small", a) for a in usual]
    truth = np.mean((*usual, 900))
    assert stats.t.interval(0.95, 8, np.mean(usual), stats.sem(usual))[1] < truth
    results = make([STORES[0], *sales], threshold=truth, **BY_STORE).results
    assert results["Upper"][1] > truth
    assert results["P(above threshold)"][1] > 0.05
    for end, chance in ("Lower", 0.975), ("Upper", 0.025):
        at_end = make([STORES[0], *sales], threshold=results[end][1], **BY_STORE).results
        assert at_end["P(above threshold)"][1] == pytest.approx(chance)
