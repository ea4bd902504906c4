"""Choosing columns, subjects, grouping, excluding and splitting."""

import threading
import tracemalloc
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bayes_xl.errors import BayesError, UsageError
from bayes_xl.tables import ReadOptions, read_table
from tests.tables.results import results

TEST = "region,variant,conversions,visitors / N,B,1,10 / S,A,2,20 / N,A,3,30 / N ,B,4,40"


def test_rows_stand_alone_or_are_summed_in_the_inputs_order(read):
    assert read(TEST).row_numbers.tolist() == [2, 3, 4, 5]
    assert results(read(TEST, group=("REGION",))) == [("N", 8, 80), ("S", 2, 20)]
    counts = read(TEST, group=("region",), arm="variant")
    assert results(counts) == [("N", "B", 5, 50), ("S", "A", 2, 20), ("N", "A", 3, 30)]
    assert counts.notes == ("Summed 4 rows by region and variant.",)


def test_a_column_of_arms_that_is_not_compared_is_pointed_out(read):
    assert read(TEST).notes == ('To compare arms as an experiment, give --arm "variant".',)


def test_columns_are_reported_as_the_header_spells_them(read):
    counts = read("Good  Ones,BAD_ONES / 1,2", successes="good ones", failures="bad ones")
    assert counts.measures[0].definition == "“Good Ones” out of “Good Ones” plus “BAD_ONES”"
    assert results(counts) == [(1, 3)]


def test_only_a_column_that_repeats_the_observed_rate_is_dropped(read):
    counts = read("defects,inspected,rate,target rate / 1,3,33.3%,30% / 1,8,0.125,30%")
    assert list(counts.labels) == ["target rate"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("y,K / 1,2", {}, 'give --successes.*give --trials.*"y" and "K"'),
        ("clicks,orders,visits / 2,1,3", {}, '"clicks" and "orders" could be the successes'),
        ("failures,trials / 1,3", {}, "give --successes"),
        (TEST, {"group": ("regoin",)}, 'Did you mean "region"'),
        (TEST, {"successes": "visitors", "trials": "visitors"}, "two different purposes"),
        (TEST, {"trials": "a", "failures": "b"}, "not both"),
        (TEST, {"outcome": "a", "trials": "b"}, "not both"),
        (TEST, {"count": "visitors"}, "goes with --outcome"),
        (TEST, {"sheet": "Data"}, "text file"),
        (TEST, {"exclude": ("region",)}, "COLUMN=VALUE"),
        (TEST, {"exclude": ("region=W",)}, 'no row where region is "W"'),
        (TEST, {"outcome": "variant"}, '"A" and "B". Say which'),
        (TEST, {"outcome": "variant", "success": "C"}, 'but never "C"'),
    ],
)
def test_bad_usage(read, text, options, message):
    with pytest.raises(UsageError, match=message):
        read(text, **options)


def test_two_columns_of_one_name_are_not_guessed_between(read):
    with pytest.raises(BayesError, match="several columns"):
        read("k,n,k,n / 1,2,3,4", successes="k", trials="n")


def test_outcomes_that_need_no_success(read):
    cells = ["1", "1.0", "TRUE", " Yes", "y", "WAHR", "0", "0,0", "false", "No", ""]
    counts = read("site;won / " + " / ".join(f"x;{cell}" for cell in cells), outcome="won")
    assert results(counts) == [(6, 10)]
    assert "Left out 1 blank outcome." in counts.notes


def test_with_success_the_failures_are_named_and_missing_values_are_none_of_them(read):
    text = "status / Won / won / Lost / Open / NA / #N/A"
    counts = read(text, outcome="status", success="WON", skip_invalid=True)
    assert results(counts) == [(2, 4)]
    assert 'Counted as failures: "Lost" and "Open".' in counts.notes
    assert [bad.row for bad in counts.skipped] == [6, 7]


def test_an_outcome_may_be_spelled_like_its_header(read):
    text = ",converted / 0,converted / 1,left / 2,converted"
    assert results(read(text, outcome="converted", success="converted")) == [(2, 3)]


def test_a_row_may_stand_for_many_subjects(read):
    counts = read(
        "ok;freq / yes;1.500 / no;500 / ;7 / no;x", outcome="ok", count="freq", skip_invalid=True
    )
    assert results(counts) == [(1500, 2000)]
    assert [(bad.row, bad.column) for bad in counts.skipped] == [(5, "freq")]
    assert "Left out 7 blank outcomes." in counts.notes


def test_one_label_in_two_unicode_forms_is_one_group(read):
    text = "city,ok / São Paulo,1 / Sa\u0303o\xa0Paulo,0 / ,1"
    counts = read(text, outcome="ok", group=("city",))
    assert results(counts) == [("São Paulo", 1, 2), ("(blank)", 1, 1)]


@pytest.mark.parametrize(
    ("rule", "left"),
    [
        ("site=leeds", ["Leeds", "a=b", ""]),
        ("SITE = LEEDS", ["a=b", ""]),
        ("site=a=b", ["Leeds", "leeds", ""]),
        ("site=", ["Leeds", "leeds", "a=b"]),
    ],
)
def test_exclude(read, rule, left):
    counts = read("site,wins,n / Leeds,1,9 / leeds,2,9 / a=b,3,9 / ,4,9", exclude=(rule,))
    assert counts.labels["site"] == left


def test_an_excluded_row_may_be_bad(read):
    counts = read("site,wins,n / A,1,9 / B,x,9", exclude=("site=B",))
    assert counts.notes == ('Left out 1 row where site is "B".',)


def test_a_part_holds_nothing_of_another(read):
    rows = "Ann,x,won / Ann,x,lost / Bob,y,won / Bob,y,secret / Bob,y,#REF! / Bob,y, / Bob,z,won"
    counts = read(
        f"client,kind,status / {rows} / Ann,Bob,y,won",
        outcome="status",
        success="won",
        split_by="client",
        exclude=("kind=z",),
        skip_invalid=True,
    )
    ann, bob = counts.parts["Ann"], counts.parts["Bob"]
    assert (results(ann), ann.skipped) == ([("Ann", 1, 2)], ())
    assert ann.notes == ("Summed 2 rows by client.", 'Counted as failures: "lost".')
    assert [bad.row for bad in bob.skipped] == [6]
    assert {"Left out 1 blank outcome.", 'Left out 1 row where kind is "z".'} <= set(bob.notes)
    assert [bad.row for bad in counts.skipped] == [6, 9]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("bayes_xl.tables.delimited._PIECE", 1000)
    monkeypatch.setattr("bayes_xl.tables.distinct_rows._BLOCK_BYTES", 5000)


def test_more_results_than_a_sheet_holds_are_refused_before_the_end(
    read, monkeypatch, small_blocks
):
    monkeypatch.setattr("bayes_xl.tables.scanned_table.ROWS_BELOW_HEADER", 100)
    with pytest.raises(BayesError, match="results that a sheet holds"):
        read("site,wins,n / " + "A,1,9 / " * 20_000 + '"never reached')


def test_many_bad_rows_are_counted_and_the_first_are_shown(read):
    with pytest.raises(BayesError, match=r"(?s)5,000 bad rows.*row 11,.*and 4,990 more"):
        read("site,wins,n / " + "A,x,9 / " * 5000)


def test_a_column_of_identifiers_is_no_outcome(read):
    with pytest.raises(UsageError, match="cannot be the outcome"):
        read("id / " + " / ".join(map(str, range(3000))), outcome="id")


def test_a_refusal_waits_for_the_blocks_that_are_being_summed(save):
    path = save("id\n" + "".join(f"{number}\n" for number in range(1_500_000)))
    threads = threading.active_count()
    with pytest.raises(UsageError, match="cannot be the outcome") as refusal:
        read_table(path, ReadOptions(outcome="id"))
    assert refusal.traceback  # It keeps the scan from being collected.
    assert threading.active_count() == threads


def test_memory_does_not_grow_with_the_subjects(save, monkeypatch):
    monkeypatch.setattr("bayes_xl.tables.delimited._PIECE", 50_000)
    monkeypatch.setattr("bayes_xl.tables.distinct_rows._BLOCK_BYTES", 100_000)
    peaks = []
    for subjects in (38_000, 380_000):
        path = save("id,arm,won / " + "".join(f"u{i},{i % 3},{i % 2} / " for i in range(subjects)))
        tracemalloc.start()
        assert (
            read_table(path, ReadOptions(outcome="won", arm="arm"))
            .measures[0]
            .statistics.trials.sum()
            == subjects
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@settings(max_examples=20)
@given(
    rows=st.lists(st.tuples(*map(st.sampled_from, ["xyz", "AB", "01"])), min_size=1),
    block_bytes=st.integers(1, 50),
)
def test_subjects_sum_as_a_plain_count_does(tmp_path_factory, rows, block_bytes):
    path = tmp_path_factory.mktemp("subjects") / "table.csv"
    path.write_text("\n".join(map(",".join, [("site", "arm", "won"), *rows])))
    trials = Counter((site, arm) for site, arm, _ in rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bayes_xl.tables.delimited._PIECE", block_bytes)
        patch.setattr("bayes_xl.tables.distinct_rows._BLOCK_BYTES", block_bytes)
        counts = read_table(path, ReadOptions(outcome="won", group=("site",), arm="arm"))
    assert results(counts) == [(*key, rows.count((*key, "1")), n) for key, n in trials.items()]


def test_labels_that_differ_only_in_case_are_mentioned(read):
    counts = read("arm,wins,games / Control,1,9 / control,2,9 / New,3,9", arm="arm")
    assert counts.notes == (
        'arm has labels that look alike, and are kept apart: "Control" and "control".',
    )


def test_the_extra_headers_of_survey_tools_are_no_failures(read):
    qualtrics = 'Id,Q1 / Response ID,Agree? / "{""ImportId"":""id""}","{""ImportId"":""QID1""}" / '
    assert results(read(qualtrics + "a,Agree / b,No", outcome="Q1", success="Agree")) == [(1, 2)]
    monkey = read("Id,Agree? / ,Response / 1,Agree / 2,No", outcome="Agree?", success="Agree")
    assert results(monkey) == [(1, 2)]
    assert "Left out row 2, as a second row of headers." in monkey.notes
    trial = "id,state / 1,Response / 2,Relapse / 3,Response"
    assert results(read(trial, outcome="state", success="Relapse")) == [(1, 3)]
