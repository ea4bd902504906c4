"""Means, events, guardrails, strata and dates, against references worked out from the raw data."""

import math
import re
import zipfile
from datetime import date, timedelta

import numpy as np
import openpyxl
import pytest
from scipy import integrate, stats

from bayes_xl.errors import UsageError
from tests.reports import formulas_of, records, stored_rows

REVENUE = {"arm": "variant", "value": "revenue"}
DAILY = {"arm": "variant", "date": "date"}
HEADER = "variant", "conversions", "visitors"


def subjects(*cells):
    """A row for each subject, from (device, variant, values)."""
    rows = [(device, arm, float(value)) for device, arm, values in cells for value in values]
    return [("device", "variant", "revenue"), *rows]


def t_above(first, second):
    """P(first > second) for two posteriors of a mean, each from its mean, sd and size."""
    a, b = (stats.t(n - 1, mean, sd / math.sqrt(n)) for mean, sd, n in (first, second))
    return integrate.quad(lambda u: a.sf(b.ppf(u)), 0, 1, epsabs=1e-12)[0]


def summary(values):
    return np.mean(values), np.std(values, ddof=1), len(values)


def daily(*days):
    """A table from each day's (control's successes, its trials, B's successes, its trials)."""
    rows = [("date", *HEADER)]
    for number, counts in enumerate(days):
        day = date(2026, 3, 1) + timedelta(number)
        rows += [(day, "control", *counts[:2]), (day, "B", *counts[2:])]
    return rows


def running_bar(*posteriors, comparisons=1):
    r = min(
        3 / math.log(comparisons / 0.05),
        sum((each.std() / each.mean()) ** 2 for each in posteriors) / 0.2**2,
    )
    return stats.norm.cdf(
        math.sqrt((1 + r) * (2 * math.log(comparisons / 0.05) + math.log1p(1 / r)))
    )


def cell(report, name):
    book = openpyxl.load_workbook(report.path, data_only=True)
    ((sheet, address),) = book.defined_names[name].destinations
    return book[sheet][address].value


def test_a_mean(make):
    control, new = np.random.default_rng(1).normal([[20], [23]], 6, (2, 80))
    report = make(subjects(("All", "control", control), ("All", "B", new)), **REVENUE)
    card = {header: values[1] for header, values in report.scorecard.items()}
    assert (card["Metric"], card["Size"], report.decision) == ("revenue", 80, "Winner")
    assert card["Lift"] == pytest.approx(new.mean() / control.mean() - 1)
    interval = stats.t.interval(0.95, 79, new.mean(), stats.sem(new))
    assert (card["Lower"], card["Upper"]) == pytest.approx(interval)
    assert card["P(beats control)"] == pytest.approx(t_above(summary(new), summary(control)))


@pytest.mark.parametrize("group", ["device", ()])
def test_a_mean_over_groups_with_equal_shares_is_the_pooled_one(make, group):
    values = np.random.default_rng(2).gamma(2, [[5], [6], [20], [21]], (4, 60))
    cells = zip(["Phone"] * 2 + ["Laptop"] * 2, ["control", "B"] * 2, values, strict=True)
    report = make(subjects(*cells), group=group, **REVENUE)
    pooled = t_above(summary(values[1::2].ravel()), summary(values[::2].ravel()))
    assert report.scorecard["P(beats control)"][1] == pytest.approx(pooled)


@pytest.mark.parametrize("group", ["site", ()])
def test_the_weights_of_strata_with_three_arms(make, group):
    """Whether the sheet's formulas weight the strata or they are summed away."""
    sizes = np.array([[900, 100, 50], [200, 700, 400], [30, 30, 600]])
    means = np.array([[5.0, 5.5, 4.0], [9.0, 9.2, 9.9], [1.0, 3.0, 2.0]])
    rows = [("site", "variant", "revenue", "sd", "n")]
    rows += [(f"S{s}", "ABC"[a], means[s, a], 3, sizes[s, a]) for s, a in np.ndindex(3, 3)]
    rows.append(("Lone", "A", 500, 3, 40))  # it lacks two arms, so it is left out
    report = make(rows, arm="variant", group=group, mean="revenue", sd="sd", trials="n")

    weights = 1 / (1 / sizes).sum(1)
    weights /= weights.sum()
    estimates, effective = weights @ means, 1 / (weights[:, None] ** 2 / sizes).sum(0)
    scale = weights[:, None] * effective / sizes
    squares = (scale * ((sizes - 1) * 9 + sizes * (means - estimates) ** 2)).sum(0)
    errors = np.sqrt(squares / (effective - 1) / effective)
    assert report.scorecard["Estimate"] == pytest.approx(estimates)
    assert report.scorecard["Upper"] == pytest.approx(
        stats.t.ppf(0.975, effective - 1, estimates, errors)
    )
    assert any("left out of the overall comparison" in note for note in report.notes)


def test_a_mean_near_zero_has_a_difference_and_no_lift(make):
    control, new = np.random.default_rng(3).normal([[0], [-2]], 1, (2, 40))
    rows = subjects(("All", "control", control), ("All", "B", new))
    report = make(rows, lower_is_better=True, **REVENUE)
    assert report.decision == "Winner"
    assert np.isnan(report.scorecard["Lift"][1])
    assert report.scorecard["Difference"][1] == pytest.approx(new.mean() - control.mean())
    assert "a difference of -" in report.findings[1]


@pytest.mark.parametrize("new", [[0] * 995 + [900] * 5, [0] * 1000, [7]])
def test_revenue_from_a_few_buyers_is_too_few(make, new):
    control = [0] * 990 + list(range(1, 11))
    report = make(subjects(("All", "control", control), ("All", "B", new)), **REVENUE)
    assert report.decision == "Too few trials"
    assert len(report.findings) >= 2
    assert not any("#" in str(row) for row in stored_rows(report.path, "Scorecard"))


@pytest.mark.parametrize("lucky", ["control", "B"])
def test_one_huge_order_is_pointed_out_in_place_of_a_sample_size(make, lucky):
    orders = {arm: [0] * 900 + list(range(1, 101)) for arm in ("control", "B")}
    orders[lucky][-1] = 90_000
    report = make(subjects(*(("All", *each) for each in orders.items())), **REVENUE)
    ratio = stats.tstd(orders[lucky]) / min(map(stats.tstd, orders.values()))
    assert report.decision == "Undecided"
    assert f"The sd in “{lucky}” is {ratio:.0f} times" in " ".join(report.findings)
    assert "new test" not in " ".join(report.findings)


def test_a_guardrail_with_no_buyers_is_in_the_headline_of_a_flat_test(make):
    rows = [("arm", "visitors", "clicks", "revenue", "sd")]
    rows += [("control", 10**7, 10**6, 2, 15), ("B", 10**7, 10**6, 0, 0)]
    report = make(rows, arm="arm", trials="visitors", successes="clicks", mean="revenue", sd="sd")
    assert report.decision == "No real difference"
    assert report.findings[0].endswith("there is too little data to judge “revenue”.")


def test_events(make):
    rows = [("arm", "falls", "years"), ("placebo", 60, 101.5), ("drug", 31, 99.25)]
    report = make(rows, arm="arm", events="falls", exposure="years", lower="falls")
    drug = stats.gamma(31.5, scale=1 / 99.25)
    assert report.scorecard["Upper"][1] == pytest.approx(drug.ppf(0.975))
    beats = stats.beta.cdf(99.25 / (99.25 + 101.5), 31.5, 60.5)
    assert report.scorecard["P(beats control)"][1] == pytest.approx(beats)
    assert report.findings[0] == "“drug” wins on “falls”: 47% lower than “placebo”."


GUARDED = [
    ("variant", "orders", "refunds", "pages", "visitors"),
    ("control", 1000, 100, 3000, 20_000),
    ("B", 1200, 190, 3600, 20_000),
]


def test_a_guardrail_turns_a_win_into_a_trade_off(make):
    options = {"arm": "variant", "successes": ["orders", "refunds"], "trials": "visitors"}
    report = make(GUARDED, lower="refunds", **options)
    assert report.decision == "Trade-off"
    assert report.findings[0].endswith("but worse on “refunds”.")
    assert [row["Successes"] for row in records(stored_rows(report.path, "refunds"))] == [100, 190]
    assert make(GUARDED, lower="refunds", goal="refunds", **options).findings[0].startswith("Keep")
    with pytest.raises(UsageError, match="refunds"):
        make(GUARDED, **options)


def test_a_direction_that_is_only_assumed_never_wins(make):
    options = {"arm": "variant", "trials": "visitors"}
    headline = make(GUARDED, successes="pages", **options).findings[0]
    assert "has the highest rate" in headline
    assert "wins" in make(GUARDED, successes="pages", higher="pages", **options).findings[0]
    guarded = make(GUARDED, successes=["orders", "pages"], **options).findings[0]
    assert guarded.endswith("Check first: it may be bad to be higher on “pages”.")


def test_a_better_arm_that_does_harm_is_not_recommended(make):
    rows = [GUARDED[0], GUARDED[1], GUARDED[2], ("C", 1210, 100, 0, 20_000)]
    options = {"successes": ["orders", "refunds"], "trials": "visitors", "lower": "refunds"}
    assert make(rows, arm="variant", **options).findings[0].endswith("“C” shows none.")


def test_a_guardrail_that_cannot_be_judged_is_in_the_headline(make):
    rows = [
        ("variant", "orders", "n", "revenue", "sd"),
        ("A", 100, 2000, 3, 9),
        ("B", 170, 2000, 0, 0),
    ]
    report = make(rows, arm="variant", successes="orders", trials="n", mean="revenue", sd="sd")
    assert report.findings[0].endswith("Check first: there is too little data to judge “revenue”.")


def test_a_guardrail_of_unknown_direction_is_lower_and_never_worse(make):
    rows = [*GUARDED[:2], ("B", 1200, 100, 2400, 20_000)]
    report = make(rows, arm="variant", successes=["orders", "pages"], trials="visitors")
    assert report.findings[0].endswith("but lower on “pages”.")


def test_the_other_arms_are_mentioned(make):
    rows = [*GUARDED[:2], ("B", 1300, 190, 0, 20_000), ("C", 1200, 100, 0, 20_000)]
    options = {"successes": ["orders", "refunds"], "trials": "visitors", "lower": "refunds"}
    report = make([*rows, ("D", 700, 100, 0, 20_000)], arm="variant", **options)
    assert report.decision == "Trade-off"
    assert re.fullmatch("Also better, with no harm shown: “C”. Worse .*: “D”.", report.findings[3])


def test_harm_in_a_group_is_in_the_headline_of_a_flat_test(make):
    rows = [("os", *HEADER), ("web", "A", 1000, 20_000), ("web", "B", 1200, 20_000)]
    rows += [("ios", "A", 1000, 20_000), ("ios", "B", 800, 20_000)]
    report = make(rows, arm="variant", group="os")
    assert report.decision == "Undecided"
    assert report.findings[0].endswith("But “B” is worse in “ios”.")


def test_a_group_whose_arms_never_met_has_no_say_overall(make):
    met = daily(*[(100, 1000, 110, 1000)] * 4)
    rows = [("os", *met[0]), *(("web", *row) for row in met[1:])]
    rows += [("ios", "2026-03-01", "control", 10, 1000), ("ios", "2026-03-02", "B", 500, 1000)]
    card = make(rows, group="os", **DAILY).scorecard
    assert card["Estimate"] == pytest.approx([401 / 4002, 441 / 4002])


def test_the_bar_for_harm_in_a_group_allows_for_their_number(make):
    def harmed(others):
        rows = [("site", *HEADER), ("Bad", "control", 130, 1000), ("Bad", "B", 95, 1000)]
        for site in range(others):
            rows += [(site, "control", 100, 1000), (site, "B", 190, 1000)]
        return make(rows, arm="variant", group="site").decision

    assert 0.9875 < stats.norm.cdf(0.035 / math.sqrt(2 * 0.1125 * 0.8875 / 1000)) < 0.9975
    assert (harmed(1), harmed(9)) == ("Trade-off", "Winner")


def test_many_tests_in_one_file_each_have_their_own_control(make):
    rows = [("test", *HEADER)]
    for test in range(600):
        rows += [
            (test, f"new {test}", 100 + 60 * (test < 7) - 50 * (test > 596), 1000),
            (test, f"old {test}", 100, 1000),
        ]
    report = make(rows, arm="variant", group="test")
    assert report.decision == "Not comparable"
    assert report.findings[0].endswith("a challenger wins in 7, and the control in 3.")
    assert list(np.isnan(report.results["P(beats control)"])) == [False, True] * 600


def test_before_and_after_is_not_comparable(make):
    report = make(daily(*[(100, 1000, 0, 0)] * 3, *[(0, 0, 200, 1000)] * 3), **DAILY)
    assert report.decision == "Not comparable"
    assert report.results["Mean"] == pytest.approx([301 / 3002, 601 / 3002])
    assert np.isnan(report.results["P(best)"]).all()


def test_a_running_test_has_a_higher_bar(make):
    rows = daily(*[(100, 1000, 115, 1000)] * 5)
    running, final = make(rows, **DAILY), make(rows, final=True, **DAILY)
    bar = running_bar(stats.beta(501, 4501), stats.beta(576, 4426))
    assert (cell(running, "Bar"), cell(final, "Bar")) == pytest.approx((bar, 0.975))
    assert (running.trend["Bar"][-1], final.trend["Bar"][-1]) == pytest.approx((bar, 0.975))
    assert (running.decision, final.decision) == ("Undecided", "Winner")
    assert running.findings[2].endswith("(--final), the decision is: Winner.")
    assert final.findings[2].endswith("the decision is: Undecided.")


def test_the_days_that_a_running_test_still_needs_are_enough(make):
    day = 100, 1000, 110, 1000
    advice = make(daily(*[day] * 5), **DAILY).findings[3]
    days = int(re.search(r"or (\d+) days", advice)[1])
    decisions = [
        make(daily(*[day] * (5 + more)), **DAILY).decision for more in (days - 2, days + 1)
    ]
    assert decisions == ["Undecided", "Winner"]


def test_an_undecided_test_without_dates_asks_for_a_new_one(make):
    advice = make([HEADER, ("control", 500, 5000), ("B", 550, 5000)], arm="variant").findings[3]
    each = (1.96 + 0.8416) ** 2 * (0.1 * 0.9 + 0.11 * 0.89) / 0.01**2
    planned = int(re.search(r"a new test of ([\d,]+)\.", advice)[1].replace(",", ""))
    assert planned == pytest.approx(2 * each, rel=0.03)


@pytest.mark.parametrize("ramp", [1, 9])
def test_each_date_of_the_trend_is_the_report_of_that_day(make, ramp):
    days = [(20 * ramp, 1000 * ramp, 25, 1000), (45, 1000, 50, 1000), (70, 1000, 66, 1000)]
    trend = make(daily(*days), **DAILY).trend
    assert list(trend["Date"][::2].astype(str)) == ["2026-03-01", "2026-03-02", "2026-03-03"]
    for number in range(3):
        then = make(daily(*days[: number + 1]), **DAILY).scorecard
        for header in "Size", "Estimate", "Lift", "Lift lower", "P(beats control)":
            assert trend[header][2 * number + 1] == pytest.approx(then[header][1])


def test_about_records_the_command_and_no_folder(make, tmp_path):
    rows = [HEADER, ("old page", 50, 1000), ("B", 60, 1000)]
    report = make(rows, arm="variant", control="old page", prior=(2, 18), lower_is_better=False)
    text = " ".join(row[0] or "" for row in stored_rows(report.path, "About"))
    command = "bayes-xl report table.csv --arm variant --control 'old page' --prior 2,18"
    assert command + " --higher-is-better" in text
    with zipfile.ZipFile(report.path) as package:
        assert not any(tmp_path.name.encode() in package.read(name) for name in package.namelist())


@pytest.mark.parametrize("dialect", ["portable", "addin"])
def test_users_text_stays_out_of_formulas_and_sheet_names_are_legal(make, dialect):
    names = ["=7*6", "a/b [net]: {x}", "Summary", "summary?", "'" + "long " * 20]
    rows = [("variant", "n", *names), ('"A"&', 100, *[10] * 5), ("@B{0}", 100, *[30] * 5)]
    options = {"successes": [name.strip() for name in rows[0][2:]], "trials": "n"}
    book = openpyxl.load_workbook(make(rows, arm="variant", formulas=dialect, **options).path)
    assert len({name.lower() for name in book.sheetnames}) == 9
    assert all(len(name) <= 31 and not re.search(r"[][:*?/\\']", name) for name in book.sheetnames)
    formulas = formulas_of(book)
    assert not any(text in formula for formula in formulas for text in ("7*6", "@B", "[net]"))


def test_too_few_shares_name_the_way_to_leave_out_a_mistyped_arm(make):
    rows = [HEADER, ("A", 50, 1000), ("B", 60, 1000), ("b ?", 0, 3)]
    with pytest.raises(ValueError, match=r'"b \?". To leave out a mistyped arm, give --exclude'):
        make(rows, arm="variant", shares="50,50")


def test_the_most_metrics_keep_within_excels_longest_formula(make):
    metrics = [f"a rather long name for metric {number}" for number in range(51)]
    rows = [("kpi", *HEADER), *((name, arm, 50, 1000) for name in metrics for arm in "AB")]
    book = openpyxl.load_workbook(make(rows[:-2], arm="variant", metric="kpi").path)
    formulas = formulas_of(book)
    assert max(map(len, formulas)) < 7000  # of 8,192, which leaves room for longer row numbers
    with pytest.raises(ValueError, match="up to 50 metrics"):
        make(rows, arm="variant", metric="kpi")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goal": "profit"}, 'must be a metric: "orders"'),
        ({"lower": "orders", "higher": "Orders"}, "both --lower and --higher"),
        ({"shares": "50"}, "a share above 0 for each arm"),
        ({"shares": "50,25,25"}, 'the order is "control" and "B"'),
        ({"shares": "control=100,B=0"}, "above 0"),
        ({"shares": {"control": 1, "C": 1}}, "for each arm"),
        ({"smallest_lift": 5}, "use 5% or 0.05"),
        ({"arm": None, "final": True}, "give --arm"),
        (
            {
                "successes": (),
                "events": "pages",
                "trials": None,
                "exposure": "visitors",
                "prior": "2,5",
            },
            "--prior is for rates",
        ),
    ],
)
def test_bad_options(make, options, message):
    with pytest.raises(UsageError, match=message):
        make(GUARDED, **{"arm": "variant", "successes": "orders", "trials": "visitors"} | options)
