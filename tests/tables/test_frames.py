"""Parquet files and data frames, and what DuckDB must not do with users' names."""

import datetime as dt
import tempfile

import pandas as pd
import polars as pl
import pytest

import bayes_xl
from bayes_xl.errors import BayesError
from bayes_xl.tables import ReadOptions, read_records, read_table
from tests.tables.results import results

USERS = {
    "dose": [5.0, 5.0, 10.0, 10.0],
    "seen": [dt.datetime(2026, 3, day, 23, 30, tzinfo=dt.UTC) for day in (1, 2, 2, 2)],
    "won": [True, False, None, True],
    "paid": [1.125, 2.375, float("nan"), 1e-7],
}


@pytest.fixture(params=["pandas", "polars", "parquet"])
def table(request, tmp_path):
    def make(columns):
        if request.param == "parquet":
            pl.DataFrame(columns).write_parquet(tmp_path / "table.parquet")
            return tmp_path / "table.parquet"
        return (pd if request.param == "pandas" else pl).DataFrame(columns)

    return make


def test_typed_columns(table, monkeypatch):
    monkeypatch.setattr("bayes_xl.tables.distinct_rows._BLOCK_BYTES", 3)
    options = ReadOptions(outcome="won", value="paid", arm="dose", date="seen", blank_values="skip")
    dataset = read_table(table(USERS), options)
    assert results(dataset) == [("5", 1, 2), ("10", 1, 1)]
    assert dataset.measures[1].statistics.mean.tolist() == [1.75, 1e-7]
    assert [day.day for day in dataset.breakdown.periods.tolist()] == [1, 2, 2]


@pytest.mark.parametrize(("output", "split_by"), [("report.xlsx", None), ("reports", "site")])
def test_a_whole_report(table, tmp_path, output, split_by):
    counts = table({"site": ["a", "a"], "arm": ["A", "B"], "wins": [10, 90], "n": [1000, 1000]})
    written = bayes_xl.report(counts, tmp_path / output, arm="arm", split_by=split_by)
    assert sum(written.results["Successes"]) == 100
    assert written.decision == (None if split_by else "Winner")


def test_bad_rows_are_numbered_below_a_header(table):
    counts = {"site": ["a", "b", "c"], "wins": [1, 2, 3], "n": [9.0, 1.125, 9.0]}
    with pytest.raises(BayesError, match=r'row 3, column "n", value "1\.125": .* whole'):
        read_table(table(counts))


def test_subjects_keep_their_row_numbers_past_an_empty_row(table, monkeypatch):
    monkeypatch.setattr("bayes_xl.tables.distinct_rows._BLOCK_BYTES", 300)
    columns = {"file_row_number": [9, None, 9, 9, 9, 9], "paid": ["1", None, "x", "2", "x", "6"]}
    dataset = read_table(table(columns), ReadOptions(value="paid", skip_invalid=True))
    assert [bad.row for bad in dataset.skipped] == [4, 6]
    assert dataset.measures[0].statistics.mean.tolist() == [3]


def test_a_missing_value_in_a_lone_column_is_no_empty_row(table):
    with pytest.raises(BayesError, match=r"row 3.*--blank-values"):
        read_table(table({"paid": [1.5, None, 3.5]}), ReadOptions(value="paid"))


def test_the_index_of_a_groupby_holds_labels():
    frame = pd.DataFrame({"arm": ["A", "B", "A"], "wins": [1, 2, 3], "n": [9, 8, 7]})
    assert results(read_table(frame.groupby("arm").sum())) == [("A", 4, 16), ("B", 2, 8)]
    assert results(read_table(frame[frame.wins > 2])) == [("A", 3, 7)]


def test_records_from_parquet(tmp_path):
    pl.DataFrame(USERS).write_parquet(tmp_path / "table")
    assert read_records(tmp_path / "table").values("paid") == [1.125, 2.375, None, 1e-7]


def test_what_is_no_table(tmp_path):
    (tmp_path / "table.parquet").write_bytes(b"PAR1\x15\x04" + bytes(50))
    with pytest.raises(BayesError, match="cannot be read"):
        read_table(tmp_path / "table.parquet")
    with pytest.raises(BayesError, match="a path or a data frame, not dict"):
        read_table(USERS)


def test_a_path_is_no_pattern(tmp_path, monkeypatch, save):
    folder = tmp_path / "site=x [1]"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    for name, wins in ("t[1].parquet", 1), ("t1.parquet", 2):
        pl.DataFrame({"id": ["a"], "won": [wins]}).write_parquet(folder / name)
    options = ReadOptions(outcome="won", subject="id")
    assert results(read_table(folder / "t[1].parquet", options)) == [(1, 1)]
    assert results(read_table(save("id,won / a,1"), options)) == [(1, 1)]
    assert len(list(folder.iterdir())) == 2


def test_names_and_labels_that_read_like_sql(table):
    name, label = 'it\'s "a"; -- $1 ?', "O'Neil (.*"
    frame = table({name: [label, "b"], "place": ["x", "y"], "wins": [1, 2], "n": [9, 9]})
    options = ReadOptions(group=name, exclude=f"{name}={label}")
    assert results(read_table(frame, options)) == [("b", 2, 9)]
