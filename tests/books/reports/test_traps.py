"""Made-up experiments on which totals, or a bar set too low, lead to the wrong conclusion."""

from pathlib import Path

import pytest

import bayes_xl
from tests import oracle

DATA = Path(__file__).parent / "data"


@pytest.fixture
def read(tmp_path):
    def read(name, arm="variant", **options):
        path = tmp_path / "report.xlsx"
        return bayes_xl.report(DATA / f"{name}.csv", path, arm=arm, force=True, **options)

    return read


def of_challenger(report, header):
    return report.scorecard[header][1]


@pytest.mark.parametrize("group", [(), "week"])
def test_a_ramp_makes_no_winner_of_arms_that_tie_in_each_week(read, group):
    report = read("ramp", group=group)
    assert report.decision == "Undecided"
    assert of_challenger(report, "Lift") == pytest.approx(0.00135, abs=5e-6)
    assert of_challenger(report, "P(beats control)") == pytest.approx(0.51809, abs=5e-6)
    assert "Winner" not in report.results["Finding"]
    assert any("shares differ across" in finding for finding in report.findings)


def test_a_drug_that_is_worse_in_each_centre_does_not_win(read):
    report = read("centres", arm="arm", group="centre")
    assert report.decision == "Undecided"
    exact = float(oracle.prob_greater(1 + 19.6, 1 + 36 - 19.6, 1 + 21.6, 1 + 36 - 21.6))
    assert of_challenger(report, "P(beats control)") == pytest.approx(exact, rel=1e-9)
    assert exact == pytest.approx(0.31948, abs=5e-6)


def test_a_sample_ratio_mismatch(read):
    report = read("srm")
    assert "Check first: the split is uneven" in report.findings[0]
    assert "“control” has 50,000 trials and “B” has 40,000" in report.findings[-1]
    assert read("srm", shares="50,50").decision == "Bad split"
    planned = read("srm", shares="B=4, Control=5")
    assert planned.decision == "Winner"
    assert not any("split" in finding for finding in planned.findings)


def test_a_harmed_group_is_in_the_headline(read):
    report = read("harm", group="device")
    assert report.decision == "Trade-off"
    assert report.findings[0].endswith("but worse in “mobile”.")
    assert list(report.results["Harmed"]) == [""] * 5 + ["Yes"]


def test_a_huge_flat_test_is_over(read):
    assert read("flat").decision == "No real difference"
    assert read("flat", smallest_lift="0.05%").decision == "Undecided"


def test_two_good_arms_are_both_better_than_the_control(read):
    report = read("both")
    assert report.decision == "Better than control"
    assert report.findings[0].startswith("“C” and “B” are better than “control”")


def test_a_long_table_has_a_goal_and_a_guardrail(read):
    with pytest.raises(ValueError, match="--metric"):
        read("long")
    report = read("long", metric="metric", goal="signup", lower="refund")
    assert report.decision == "Harm"
    assert report.scorecard["Metric"] == ["signup"] * 2 + ["refund"] * 2
    assert report.scorecard["Verdict"] == ["", "Undecided", "", "Worse"]


def test_events_in_patient_years(read):
    options = {"events": "events", "exposure": "patient_years", "lower_is_better": True}
    report = read("patient-years", arm="arm", **options)
    assert of_challenger(report, "P(beats control)") == pytest.approx(0.069564, abs=5e-7)


def test_before_and_after_is_called_no_experiment(tmp_path):
    table = tmp_path / "launch.csv"
    table.write_text("period,orders,visitors\nbefore,700,14000\nafter,840,14000\n")
    report = bayes_xl.report(table, tmp_path / "report.xlsx", arm="period")
    assert any("no experiment" in finding for finding in report.findings)


def test_separate_tests_with_arms_of_their_own_are_not_one_test(tmp_path):
    table = tmp_path / "headlines.csv"
    rows = "first,Cats,40,4000", "first,Dogs,44,4000", "next,Rain,90,4000", "next,Sun,150,4000"
    table.write_text("\n".join(["test_id,headline,clicks,impressions", *rows]))
    report = bayes_xl.report(table, tmp_path / "report.xlsx", arm="headline")
    assert report.decision == "Not comparable"
    assert "--group" in report.findings[1]


def test_a_ramp_in_a_table_of_subjects_never_makes_a_winner(make):
    """The arms tie on each day, at 10% and then 30%."""
    rows = [("day", "variant", "bought")]
    for day, rate, sizes in ("2026-03-01", 1, (900, 100)), ("2026-03-02", 3, (500, 500)):
        for arm, size in zip("AB", sizes, strict=True):
            rows += [(day, arm, int(n % 10 < rate)) for n in range(size)]
    options = {"arm": "variant", "outcome": "bought"}
    with pytest.raises(ValueError, match="--date"):
        make(rows, **options)
    assert make(rows, date="day", final=True, **options).decision == "Undecided"


def test_a_stray_arm_in_one_group_leaves_the_others_their_result(make):
    rows = [("os", "variant", "orders", "visitors"), ("ios", "typo", 0, 3)]
    for system in "ios", "web", "android":
        rows += [(system, "control", 200, 10_000), (system, "B", 260, 10_000)]
    report = make(rows, arm="variant", group="os")
    assert report.findings[0] == "“B” wins on “orders”: 30% higher than “control”."
    assert any("typo" in finding for finding in report.findings)
