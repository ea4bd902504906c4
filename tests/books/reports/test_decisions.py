"""An experiment's verdicts and its one decision, and what the first sentence tells a manager."""

import pytest

from tests import oracle
from tests.reports import BY_DEVICE, EXPERIMENT, REVERSAL, SITES, stored_rows, tables_with

HEADER = SITES[0]


def compare(make, *arms, **options):
    rows = [(name, *counts) for name, counts in zip("ABCD", arms, strict=False)]
    return make([HEADER, *rows], arm="site", **options)


def test_a_winner(make):
    report = compare(make, (100, 1000), (140, 1000))
    chance = float(oracle.prob_greater(141, 861, 101, 901))
    assert report.decision == "Winner"
    assert report.findings[0] == "“B” wins on “successes”: 40% higher than “A”."
    assert "has 14.1% against 10.1% for “A”: a lift of +40%, between +" in report.findings[1]
    assert f"is {chance:.2%}, and the bar for a verdict is 97.5%" in report.findings[2]


def test_the_control_can_win(make):
    report = compare(make, (100, 1000), (140, 1000), lower_is_better=True)
    assert (report.decision, report.scorecard["Verdict"]) == ("Winner", ["", "Worse"])
    assert report.findings[0].startswith("Keep “A”")


def test_a_verdict_never_stands_beside_an_interval_that_spans_zero(make):
    arms = (100, 1000), (125, 1000)
    report = compare(make, *arms)
    assert 0.95 < report.scorecard["P(beats control)"][1] < 0.975
    assert report.scorecard["Lift lower"][1] < 0
    assert (report.decision, report.results["Finding"][1]) == ("Undecided", "Leads")
    assert compare(make, *arms, level=0.9).decision == "Winner"


def test_more_arms_raise_the_bar(make):
    arms = (100, 1000), (130, 1000)
    assert 0.975 < float(oracle.prob_greater(131, 871, 101, 901)) < 0.9875
    assert compare(make, *arms).scorecard["Verdict"][1] == "Better"
    assert compare(make, *arms, (100, 1000)).scorecard["Verdict"][1] == "Undecided"


@pytest.mark.parametrize(
    ("arms", "options"),
    [
        ([(200, 10_000), (230, 10_000), (0, 10)], {}),
        ([(200, 10_000), (210, 10_000), (0, 10)], {"level": 0.7}),
        ([(200, 10_000), (230, 10_000), (1, 10)], {}),
        ([(20, 100_000), (0, 50)], {}),
        ([(200, 10_000), (1, 1)], {}),
        ([(9_800, 10_000), (10, 10)], {}),
        ([(20, 100_000), (0, 50)], {"lower_is_better": True}),
        ([(200, 10_000), (0, 40)], {"prior": (50, 50)}),
    ],
)
def test_a_lead_that_comes_from_the_prior_reads_as_too_few_trials(make, arms, options):
    report = compare(make, *arms, **options)
    assert report.decision == "Too few trials"
    assert f"has {arms[-1][1]} trials" in report.findings[1]
    assert not any("%" in finding for finding in report.findings)
    assert set(report.results["Finding"]) == {"", "Too few trials"}


def test_a_small_trial_with_a_clear_result_has_a_winner(make):
    assert compare(make, (3, 15), (12, 15)).decision == "Winner"


def test_a_tiny_planned_arm_does_not_undo_a_clear_result(make):
    report = compare(make, (200, 10_000), (6_000, 10_000), (0, 3), shares="10000,10000,3")
    assert report.scorecard["P(best)"][1] == pytest.approx(1 - 0.4**4, abs=1e-4)
    assert report.findings[0].startswith("“B” is better than “A”")


@pytest.mark.parametrize(
    ("successes", "decision", "verdict"),
    [(300, "Better than control", "Better"), (120, "Undecided", "Worse")],
)
def test_a_small_arm_that_leads_by_the_prior_hides_no_verdict(make, successes, decision, verdict):
    report = compare(make, (200, 10_000), (successes, 10_000), (0, 20))
    assert report.scorecard["P(best)"][2] > 0.5
    assert report.scorecard["Verdict"] == ["", verdict, "Too few trials"]
    assert report.decision == decision


def test_a_lead_that_hangs_on_a_single_trial_is_no_verdict(make):
    assert float(oracle.prob_greater(9, 5, 4, 10)) > 0.975
    assert compare(make, (3, 12), (8, 12)).decision == "Too few trials"


def test_arms_that_are_all_worse_are_not_called_alike(make):
    report = compare(make, (300, 10_000), (245, 10_000), (245, 10_000))
    assert report.scorecard["Verdict"] == ["", "Worse", "Worse"]
    assert report.findings[0] == "No arm is better than “A” on “successes”: even “B” is 18% lower."


@pytest.mark.parametrize("arms", [[(0, 1), (5, 5)], [(0, 50), (2, 2)], [(0, 2), (9, 9), (0, 1)]])
def test_the_leader_and_the_control_need_a_few_trials(make, arms):
    assert compare(make, *arms).decision == "Too few trials"


def test_arms_that_never_share_a_group_are_not_compared(make):
    report = make([EXPERIMENT[0], EXPERIMENT[2], EXPERIMENT[5]], **BY_DEVICE)
    assert (report.decision, report.scorecard) == ("Not comparable", {})


def test_a_significance_level_is_not_taken_for_the_level(make):
    with pytest.raises(ValueError, match=r"at least 50%\. Did you mean 95%"):
        compare(make, (2, 20), (3, 20), level=0.05)


def test_equal_arms_are_undecided(make):
    report = compare(make, (20, 100), (20, 100))
    assert (report.decision, set(report.results["Finding"])) == ("Undecided", {""})


def test_the_leader_under_other_priors(make):
    report = compare(make, (169, 1460), (64, 420), (225, 1410))
    best, _ = oracle.best_of([(169.5, 1291.5), (64.5, 356.5), (225.5, 1185.5)])
    jeffreys = tables_with(stored_rows(report.path, "Summary"), "Worth, in trials")[0][2]
    assert jeffreys["Leader's P(best)"] == pytest.approx(float(best[2]), abs=1e-9)


def test_simpsons_paradox_does_not_reverse_the_result(make):
    report = make(REVERSAL, group="case", arm="treatment")
    assert report.findings[0].startswith("“Surgery” wins")
