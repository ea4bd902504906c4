"""What `bayes-xl report` prints, and how it ends."""

import os
import subprocess
import sys
from dataclasses import fields

import pytest

from bayes_xl.batch.options import ReportOptions
from tests.reports import EXPERIMENT, SITES, write_table


@pytest.fixture
def run(tmp_path):
    def run(rows, *options):
        write_table(tmp_path / "table.csv", rows)
        return subprocess.run(
            [sys.executable, "-m", "bayes_xl", "report", "table.csv", *options],
            cwd=tmp_path,
            env=os.environ | {"COLUMNS": "80", "PYTHONIOENCODING": "utf-8"},
            capture_output=True,
            encoding="utf-8",
        )

    return run


def test_it_shows_the_findings_the_rows_the_notes_and_the_path(run):
    done = run(EXPERIMENT, "--arm", "variant", "--exclude", "device=Watch", "--level", "60%")
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert done.returncode == 0
    assert lines[0].startswith("“New” wins")
    assert any(line.startswith("New ") and line.endswith("Better") for line in lines)
    assert any("Watch" in line for line in lines)
    assert lines[-1] == "Wrote table-report.xlsx"


def test_only_the_first_rows_are_shown_and_labels_as_they_are(run):
    labels = ["[bold]x[/]", ":smile:", "[/oops]", "\x1b[2Jclear", *(f"Site {n}" for n in range(20))]
    header = ("[red]site", "successes", "trials")
    shown = run([header, *((label, 1, 10**8) for label in labels)]).stdout
    assert all(text in shown for text in [header[0], *labels[:3], "<0.001%"])
    assert "\x1b" not in shown
    assert "The first 10 of 24 rows" in shown


def test_a_ranking_is_shown_by_rank(run):
    rows = [(f"Site {n}", n, 100) for n in range(20)]
    shown = run([("site", "successes", "trials"), *rows]).stdout.splitlines()
    assert [line.split()[1] for line in shown if line.startswith(" Site")][:2] == ["19", "18"]


def test_many_label_columns_leave_the_table_readable(run):
    header = (*(f"label {n}" for n in range(20)), "successes", "trials")
    shown = run([header, *((*[f"name number {row}"] * 20, row, 9) for row in range(3))]).stdout
    assert "name number 2  name number 2  name number 2  27.27%" in shown
    assert "20 columns of labels" in shown


def test_each_repeat_of_a_metric_is_on_the_scorecard(run):
    rows = [("AB"[n % 2], n % 3 // 2, n % 5 // 4, n % 7) for n in range(400)]
    flags = "--arm", "arm", "--outcome", "paid", "--outcome", "clicked", "--value", "spend"
    shown = run([("arm", "paid", "clicked", "spend"), *rows], *flags).stdout
    starts = [line.split()[:3] for line in shown.splitlines()]
    assert all([metric, "B", "200"] in starts for metric in ("paid", "clicked", "spend"))


def test_the_help_has_a_flag_for_every_option_and_no_python_types(run):
    shown = run(SITES, "--help").stdout
    names = {field.name for field in fields(ReportOptions)} - {"table", "progress"}
    assert all(f"--{name.replace('_', '-')} " in shown for name in names)
    assert "<bool>" not in shown


def test_a_split_names_the_files_of_an_earlier_run(run):
    run(SITES, "--split-by", "site", "-o", "out")
    shown = run(SITES[:-1], "--split-by", "site", "-o", "out", "--force").stdout
    assert "from an earlier run, and not in the index: Centre.xlsx" in shown


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ([], 1, "12"),
        (["--lower-is-better", "--higher-is-better"], 2, "not both"),
        (["--cumulative", "--no-cumulative"], 2, "not both"),
        (["--trials", "a", "--trials", "b"], 2, "--trials is given more than once"),
        (["--level", "95"], 2, "use 95% or 0.95"),
    ],
)
def test_a_mistake_is_explained_and_nothing_is_written(run, tmp_path, options, status, message):
    done = run([*SITES, ("Bad", 12, 3)], *options)
    assert done.returncode == status
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["table.csv"]
