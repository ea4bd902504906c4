"""Means, events, several metrics, dates, running totals and subjects."""

import csv
import datetime as dt
import io
import statistics
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bayes_xl.errors import BayesError, UsageError
from bayes_xl.tables import ReadOptions, read_table
from tests.tables.results import results

EXPORTS = Path(__file__).parent / "data" / "exports"


def assert_holds(found, *samples):
    assert found.count.tolist() == list(map(len, samples))
    assert found.nonzero.tolist() == [sum(map(bool, sample)) for sample in samples]
    assert found.mean == pytest.approx(list(map(statistics.fmean, samples)), rel=1e-12, abs=1e-9)
    squares = [len(sample) * statistics.pvariance(sample) for sample in samples]
    assert found.squared_deviations == pytest.approx(squares, rel=1e-9, abs=1e-9)


def amounts(read, cells, separator=";", **options):
    rows = (f'x{separator}"{cell}"' for cell in ["spend", *cells])
    return read("\n".join(rows), value="spend", **options)


@pytest.mark.parametrize(
    ("cells", "separator", "values"),
    [
        (["0", "12.5", "-3", "1e3", "0.00", "2.5E-2"], ",", [0, 12.5, -3, 1000, 0, 0.025]),
        (["$1,234.50", "-$5.00", "$-7", "($20.10)", "$0.00"], ",", [1234.5, -5, -7, -20.1, 0]),
        (["1.234,5 €", "0,25 €", "1.500 €", "3,00-"], ";", [1234.5, 0.25, 1500, -3]),
        (["1 234,50", "12,5", "1,500"], ";", [1234.5, 12.5, 1.5]),
        (["USD 1,500", "20 USD", " 7.25 "], "\t", [1500, 20, 7.25]),
        (["1.125", "2.500", "13.007"], ",", [1.125, 2.5, 13.007]),
        (["1.125", "0.500"], ";", [1.125, 0.5]),
        (["0E-10", "1.5E+03", "0E-10"], ",", [0, 1500, 0]),
        (["1,500", "25"], ",", [1500, 25]),
        (["5%", "12,5%", "１２"], ";", [0.05, 0.125, 12]),
        (["1000000000.01", "1000000000.03"], ",", [1000000000.01, 1000000000.03]),
    ],
)
def test_amounts(read, cells, separator, values):
    assert_holds(amounts(read, cells, separator).measures[0].statistics, values)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["25", "1.500"], r'row 3, column "spend": 1\.500 may be 1\.5 or 1500'),
        (["5", "", "7"], "row 3.*--blank-values"),
        (["5", "7", "NA"], "row 4.*--blank-values"),
        (["$5", "€7"], r"mixes \$ and €"),
    ],
)
def test_amounts_in_doubt_stop_even_a_run_that_skips(read, cells, message):
    with pytest.raises(BayesError, match=message):
        amounts(read, cells, skip_invalid=True)


def test_bad_amounts_are_named_by_row(read):
    cells = ["5", "about 12", "#DIV/0!", "7", "inf", "9", "about 34", "1e999", "1", "2"]
    dataset = amounts(read, cells, skip_invalid=True)
    assert [(bad.row, bad.value) for bad in dataset.skipped] == [
        (n + 2, cells[n]) for n in (1, 2, 4, 6, 7)
    ]
    assert dataset.skipped[1].why == "it is a spreadsheet error"
    assert_holds(dataset.measures[0].statistics, [5, 7, 9, 1, 2])


@pytest.mark.parametrize(("policy", "values"), [("zero", [5, 0, 0, 7]), ("skip", [5, 7])])
def test_a_blank_value_leaves_the_rows_other_metrics_alone(read, policy, values):
    text = "won,spend / 1,5 / 0, / 0,null / ,7"
    dataset = read(text, outcome="won", value="spend", blank_values=policy)
    assert results(dataset) == [(1, 3)]
    assert_holds(dataset.measures[1].statistics, values)
    assert any("2 blank values of spend" in note for note in dataset.notes)


@pytest.mark.parametrize("last", ["Total,,30.5", ",,30.5", "Summe,A,12.5"])
def test_a_total_below_amounts(read, last):
    dataset = read(f"id,arm,spend / 1,A,10 / 2,A,2.5 / 3,B,18 / {last}", value="spend", arm="arm")
    assert_holds(dataset.measures[0].statistics, [10, 2.5], [18])


def test_an_average_below_amounts_is_no_subject(read):
    with pytest.raises(BayesError, match=r"row 4.*labelled as a total"):
        read("id,spend / 1,10 / 2,3 / Average,6.5", value="spend")


def test_means_are_pooled_with_their_spread(read):
    samples = [[1.0, 2.0, 6.0], [10.0, 14.0], [3.0, 5.0]]
    rows = (
        f"{arm},{len(s)},{statistics.fmean(s)},{statistics.stdev(s)}"
        for arm, s in zip("AAB", samples, strict=True)
    )
    dataset = read("arm,users,m,s / " + " / ".join(rows), mean="m", sd="s", arm="arm")
    assert_holds(dataset.measures[0].statistics, samples[0] + samples[1], samples[2])


def test_a_value_may_stand_for_several_subjects(read):
    dataset = read("stars,n / 5,2 / 0,1 / 2,3", value="stars", count="n")
    assert_holds(dataset.measures[0].statistics, [5, 5, 0, 2, 2, 2])


def test_events_and_rates_come_in_order(read):
    text = "arm;n;a;b;falls;years / A;10;1;2;30;0,5 / B;20;3;4;0;2 / A;10;5;6;1;1,25"
    text += " / Total;40;9;12;31;3,75"
    dataset = read(text, events="falls", exposure="years", successes=["b", "a"], arm="arm")
    found = {m.name: [a.tolist() for a in m.statistics.arrays] for m in dataset.measures}
    assert list(found.items()) == [
        ("b", [[8, 4], [20, 20]]),
        ("a", [[6, 3], [20, 20]]),
        ("falls", [[31, 0], [1.75, 2]]),
    ]


def test_one_column_may_be_both_trials_and_exposure(read):
    dataset = read(
        "users,orders,pages / 10,1,35", successes="orders", events="pages", exposure="users"
    )
    assert [measure.statistics.observed.tolist() for measure in dataset.measures] == [[0.1], [3.5]]


COUNTS = "arm,visitors,orders,revenue,patient_years,followed / A,10,1,9.5,4,1.5 / B,20,2,7,5,2.5"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"value": "revenue"}, "sum many subjects.*--mean and --sd"),
        ({"value": "revenue", "successes": "orders"}, "how much subjects differ"),
        ({"successes": "revenue"}, "an amount"),
        ({"mean": "revenue"}, "how much subjects differ"),
        ({"mean": ["revenue", "orders"], "sd": "followed"}, "one --sd for each"),
        ({"trials": "patient_years"}, "--exposure"),
        ({"trials": "followed", "skip_invalid": True}, "--exposure"),
        ({"events": "orders"}, "goes with --exposure"),
        ({"subject": "arm"}, "--subject joins rows"),
        ({"every": "week"}, "goes with --date"),
        ({"value": "revenue", "blank_values": "drop"}, "zero or skip"),
    ],
)
def test_a_column_in_the_wrong_role(read, options, message):
    with pytest.raises(UsageError, match=message):
        read(COUNTS, **options)


@pytest.mark.parametrize(
    ("row", "why"), [("3,0", "no exposure"), ("0,-1", "negative"), ("1,", "missing")]
)
def test_bad_exposures(read, row, why):
    with pytest.raises(BayesError, match=f"row 3.*{why}"):
        read(f"k,t / 1,2 / {row}", events="k", exposure="t")


@pytest.mark.parametrize("name", ["metric", "KPI", "Metric name"])
def test_a_long_table(read, name):
    text = f"{name},arm,users,conversions / signup,A,90,9 / signup,B,80,8 / refund,B,70,7"
    for group in (), name:
        with pytest.raises(UsageError, match=f'--metric "{name}"'):
            read(text, arm="arm", group=group)
    signup, refund = read(text, arm="arm", metric=name).measures
    assert (signup.name, signup.statistics.trials.tolist()) == ("signup", [90, 80])
    assert (refund.name, refund.statistics.trials.tolist()) == ("refund", [0, 70])
    assert len(read(text, arm="arm", exclude=f"{name}=refund")) == 2


@pytest.mark.parametrize(
    "cells",
    [
        ("2026-03-01", "2026-03-01", "2026-03-14"),
        ("2026-03-01T00:10:00Z", "2026-03-01 23:59:59.5+02:00", "2026-03-14 08:00"),
        ("1/3/2026 9:05", "01/03/2026 11:00 PM", "14/03/2026"),
        ("20260301", "1 Mar 2026", "Mar 14 2026"),
        ("46082", "46082.75", "46095"),
        ("1772323200", "1772409599000", "1773446400000000"),
    ],
)
def test_dates(read, cells):
    text = "when,won / " + " / ".join(f"{cell},1" for cell in cells)
    breakdown = read(text, outcome="won", date="when").breakdown
    assert breakdown.periods.tolist() == [dt.date(2026, 3, 1), dt.date(2026, 3, 14)]
    assert (breakdown.every, breakdown.statistics[0].trials.tolist()) == ("day", [2, 1])


@pytest.mark.parametrize(
    ("last", "every", "starts"),
    [
        ("2026-03-09", "week", ["2026-03-02", "2026-03-09"]),
        ("2026-09-09", None, ["2026-03-02", "2026-09-07"]),
        ("2029-03", None, ["2026-03-01", "2029-03-01"]),
    ],
)
def test_periods(read, last, every, starts):
    dataset = read(
        f"day,n,wins / 2026-03-04,9,1 / 2026-03-08,8,1 / {last},7,1", date="day", every=every
    )
    assert dataset.breakdown.periods.astype(str).tolist() == starts
    assert dataset.breakdown.statistics[0].trials.tolist() == [17, 7]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("01/02/2026 10:00", "may be 1 February 2026 or 2 January 2026"),
        ("7", "not a date"),
        ("", "not a date"),
    ],
)
def test_bad_dates(read, cell, message):
    with pytest.raises(BayesError, match=f'row 3, column "day".*{message}'):
        read(f"day,n,wins / 2026-03-04,9,1 / {cell},9,1", date="day")


@pytest.mark.parametrize(
    ("header", "rows", "strata"),
    [
        ("week,arm", ["1,A", "1,B", "2,A", "2,B"], ["week"]),
        ("wave,arm", ["7,A", "7,B", "8,A", "8,B"], ["wave"]),
        ("site,arm,refunds", ["x,A,0", "x,B,1", "y,A,1", "y,B,0"], ["site"]),
        ("test_id,arm", ["7,a", "7,b", "8,c", "8,d"], ["test_id"]),
        ("advert,arm", ["a,A", "b,A", "c,B", "d,B"], []),
        ("remark,arm", [",A", "outage,A", ",B", ",B"], []),
        ("user,arm,age", ["a,A,30", "b,A,30", "c,A,31", "d,B,30", "e,B,31"], []),
    ],
)
def test_strata_are_the_labels_that_arms_share(read, header, rows, strata):
    breakdown = read(
        f"{header},n,wins / " + " / ".join(f"{row},9,1" for row in rows), arm="arm"
    ).breakdown
    assert list(breakdown.strata if breakdown else []) == strata


def ramped(b_per_day, name="seen", day="2026-03-0{}"):
    rows = (
        f"{day.format(d)},{arm},{int(k < d * size // 10)}"
        for d, b_size in enumerate(b_per_day, 1)
        for arm, size in (("A", 200), ("B", b_size))
        for k in range(size)
    )
    return f"{name},arm,won / " + " / ".join(rows)


@pytest.mark.parametrize(
    ("name", "day"), [("seen", "2026-03-0{} 09:30"), ("event_date", "2026030{}")]
)
def test_a_ramp_among_subjects_asks_for_the_date(read, name, day):
    text, options = ramped([20, 100, 200], name, day), {"outcome": "won", "arm": "arm"}
    with pytest.raises(UsageError, match=f'--date "{name}".*--date none'):
        read(text, **options)
    assert len(read(text, **options, date=name).breakdown.periods) == 6
    ignored = read(text, **options, date="none")
    assert (results(ignored), ignored.breakdown) == ([("A", 120, 600), ("B", 82, 320)], None)


def test_a_slight_ramp_asks_for_the_date_if_the_rate_drifts(read):
    text = ramped([130, 150, 170, 190, 200, 210])  # The shares alone have p = 0.01.
    with pytest.raises(UsageError, match="ramped up"):
        read(text, outcome="won", arm="arm")
    assert len(read(text.replace(",1 /", ",0 /"), outcome="won", arm="arm")) == 2


@pytest.mark.parametrize(
    "text",
    [
        ramped([100, 100, 100]),
        ramped([100] * 9) + " / 2026-03-01,QA,1" * 9,
        ramped([20, 100, 200], "store", "2026030{}"),
        ramped([20, 100, 200], "birth_date"),
    ],
    ids=["steady", "stray", "code", "birth"],
)
def test_other_dates_do_not_stop_a_test(read, text):
    assert read(text, outcome="won", arm="arm").labels["arm"][:2] == ["A", "B"]


CELLS = {
    "count": ["0", "7", "25", "30", "400", "1,500", "12.0", " 8", "x", ""],
    "amount": ["0", "0.0", "2.5", "7.25", "-3", "1e2", "$0.00", "$0.50", "$1,204.10", "$2e1", "?"],
    "day": ["2026-03-01", "2026-03-02 10:00", "1772409599", "1772409600", "46082.5", "soon"],
}


@settings(max_examples=40)
@given(
    rows=st.lists(
        st.tuples(
            *map(st.sampled_from, ["AB", CELLS["day"], CELLS["count"][:4], CELLS["count"]]),
            *(st.sampled_from(CELLS["amount"]),) * 2,
        ),
        max_size=25,
    ),
    options=st.sampled_from(
        [
            {"successes": "k", "trials": "n", "date": "day"},
            {"successes": "k", "failures": "n", "exclude": "k=25"},
            {"successes": "k", "trials": "n", "events": "e", "exposure": "n"},
            {"events": "k", "exposure": "x", "exclude": "x=2.5"},
            {"mean": "x", "sd": "y", "trials": "n"},
            {"value": "x", "count": "n"},
        ]
    ),
)
def test_merged_rows_of_counts_read_as_they_do_apart(tmp_path_factory, rows, options):
    path = tmp_path_factory.mktemp("long") / "table.csv"
    good = [("A", "2026-03-01", 25, 30, 2.5, 1), ("B", "2026-03-01", 7, 40, 7.5, 2)] * 30
    with path.open("w", newline="") as file:
        csv.writer(file).writerow(["arm", "day", "k", "n", "x", "y", "e"])
        csv.writer(file).writerows((*row, 3) for row in good + rows + rows)

    def reading():
        usual = {"group": "arm", "skip_invalid": True, "cumulative": False}
        return read_table(path, ReadOptions(**usual, **options))

    apart = reading()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bayes_xl.tables.scanned_table._MOST_APART", 0)
        patch.setattr("bayes_xl.tables.delimited._PIECE", 500)
        patch.setattr("bayes_xl.tables.distinct_rows._BLOCK_BYTES", 500)
        merged = reading()
    assert (merged.labels, merged.skipped, merged.notes) == (
        apart.labels,
        apart.skipped,
        apart.notes,
    )
    for found, expected in zip(merged.measures, apart.measures, strict=True):
        arrays = found.statistics.arrays, expected.statistics.arrays
        np.testing.assert_allclose(*arrays, rtol=1e-12, atol=1e-12)


def test_running_totals():
    path = EXPORTS / "cumulative.csv"
    with pytest.raises(UsageError, match=r"--cumulative.*--no-cumulative"):
        read_table(path, ReadOptions(arm="variant"))
    dataset = read_table(path, ReadOptions(arm="variant", date="date", cumulative=True))
    assert results(dataset) == [("A", 140, 2800), ("B", 154, 2800)]
    assert set(dataset.breakdown.statistics[0].trials.tolist()) == {200}
    assert results(read_table(path, ReadOptions(arm="variant", cumulative=False)))[0][2] == 21_000


@pytest.mark.parametrize(
    "text",
    [
        "arm,cumulative users,cumulative clicks / A,50,2 / A,90,7",
        "week,arm,users,clicks / W4,A,90,7 / W3,A,70,7 / W2,A,41,3 / W1,A,20,1",
        "day,os,arm,users,clicks / "
        + " / ".join(
            f"2026-03-0{d},{os},A,{d * n},{d - k}"
            for d in (2, 4, 1, 3, 5)
            for os, n, k in [("x", 8, 1), ("y", 10, 0)]
        ),
    ],
)
def test_other_running_totals(read, text):
    with pytest.raises(UsageError, match="running totals"):
        read(text, arm="arm")
    assert results(read(text, arm="arm", cumulative=True)) == [("A", 9 if "os" in text else 7, 90)]


def test_daily_counts_are_not_taken_for_running_totals(read):
    days = [(100, 5), (110, 6), (120, 7), (125, 7), (140, 9)]
    text = "day,arm,users,clicks / " + " / ".join(f"{d},A,{n},{k}" for d, (n, k) in enumerate(days))
    assert results(read(text, arm="arm")) == [("A", 34, 595)]
    with pytest.raises(BayesError, match="row 7: a running total cannot fall"):
        read(text + " / 5,A,130,9", arm="arm", cumulative=True)


def test_running_means(read):
    values = [4.0, 0.5, 9.0, 2.0, 7.5]
    rows = (
        f"2026-03-0{n},{n},{statistics.fmean(values[:n])},{statistics.stdev(values[:n])}"
        for n in (2, 5)
    )
    dataset = read("day,n,m,s / " + " / ".join(rows), mean="m", sd="s", date="day", cumulative=True)
    assert_holds(dataset.measures[0].statistics, values)
    assert_holds(dataset.breakdown.statistics[0], values[:2], values[2:])


def test_repeated_users():
    path, options = EXPORTS / "repeated-users.csv", {"arm": "variant", "outcome": "converted"}
    with pytest.raises(UsageError, match=r'95% of the rows.*--subject "user_id".*--subject none'):
        read_table(path, ReadOptions(**options))
    assert results(read_table(path, ReadOptions(**options, subject="user_id"))) == [
        ("A", 10, 100),
        ("B", 12, 100),
    ]
    assert results(read_table(path, ReadOptions(**options, subject="none")))[0] == ("A", 200, 2000)


@pytest.mark.parametrize("name", ["visitorId", "Patient No", "user_pseudo_id", "customer"])
@pytest.mark.parametrize(("repeats", "stops"), [(0, False), (3000, False), (9000, True)])
def test_repeats_are_noticed_in_a_sample_of_ids(read, name, repeats, stops):
    ids = (f"user{n % 400:04}{n // 400:08}" for n in [*range(100_000 - repeats), *range(repeats)])
    text = f"store_id,{name},won\n" + "".join(f"7,{each},1\n" for each in ids)
    if stops:
        with pytest.raises(UsageError, match=name):
            read(text, outcome="won")
    else:
        assert results(read(text, outcome="won")) == [(100_000, 100_000)]


def test_subjects_in_two_arms_or_groups_or_with_no_id(read):
    rows = "1,A,x,0,9.99 / 2,A,x,1,5 / 1,A,y,1,-9.99 / 3,B,y,0,0 / 4,B,x,1,3 / 4,A,x,1,3 / ,B,x,1,1"
    options = {"outcome": "won", "value": "paid", "subject": "id", "skip_invalid": True}
    dataset = read(f"id,arm,os,won,paid / {rows}", arm="arm", group="os", **options)
    assert [row for row in results(dataset) if row[-1]] == [("x", "A", 2, 2), ("y", "B", 0, 1)]
    assert_holds(dataset.measures[1].statistics[:1], [0, 5])
    assert [bad.row for bad in dataset.skipped] == [8]
    assert "Left out 1 subject seen in more than one arm." in dataset.notes
    with pytest.raises(BayesError, match="numbers its own subjects"):
        read("id,arm,won / 1,A,1 / 1,B,0", outcome="won", subject="id", arm="arm")


@settings(max_examples=15)
@given(
    rows=st.lists(
        st.tuples(
            st.integers(0, 9), st.integers(1, 3), st.booleans(), st.integers(-300_000, 300_000)
        ),
        min_size=1,
    ),
    style=st.sampled_from(["{:.2f}", "${:,.2f}"]),
    block_bytes=st.integers(20, 300),
)
def test_subjects_join_as_a_plain_loop_does(tmp_path_factory, rows, style, block_bytes):
    text, subjects = io.StringIO(), defaultdict(list)
    csv.writer(text).writerow(["id", "day", "won", "paid"])
    for subject, day, won, cents in rows:
        csv.writer(text).writerow([subject, f"2026-03-0{day}", won, style.format(cents / 100)])
        subjects[subject].append((day, won, cents))
    path = tmp_path_factory.mktemp("subjects") / "table.csv"
    path.write_text(text.getvalue(), newline="")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bayes_xl.tables.delimited._PIECE", block_bytes)
        patch.setattr("bayes_xl.tables.distinct_rows._BLOCK_BYTES", block_bytes)
        dataset = read_table(
            path, ReadOptions(outcome="won", value="paid", subject="id", date="day")
        )
    days, wins, cents = zip(*(zip(*own, strict=True) for own in subjects.values()), strict=True)
    assert results(dataset) == [(sum(map(any, wins)), len(subjects))]
    assert_holds(dataset.measures[1].statistics, [sum(own) / 100 for own in cents])
    first_days = np.repeat(dataset.breakdown.periods, dataset.breakdown.statistics[0].trials)
    assert sorted(day.day for day in first_days.tolist()) == sorted(map(min, days))
