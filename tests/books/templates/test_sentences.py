"""Inputs at which a true number could stand under a misleading sentence."""

import re

import pytest
from scipy import stats

from tests.templates import NAMES, built, opened, typed_in

TWO_AT_END = {"Final": "yes", "ArmName3": None, "Successes3": None, "Trials3": None}


def arms(*successes, trials=10_000):
    counts = {f"Successes{row}": each for row, each in enumerate(successes, start=1)}
    return counts | {f"Trials{row}": trials for row in (1, 2, 3)}


@pytest.mark.parametrize(
    ("template", "inputs", "cell", "words"),
    [
        ("ab-test", arms(300, 245, 245) | {"Final": "yes"}, "Answer", "^Keep the.*2 are worse"),
        ("ab-test", arms(300, 100, 300), "Answer", "^Undecided.*1 is worse"),
        ("ab-test", arms(0, 50, 0, trials=1000), "Test!A6", "is estimated at 5.1%"),
        ("ab-test", arms(3e7, 3.005e7, 3e7, trials=1e9), "Test!A6", r"0.117% and \+0.217%"),
        ("ab-test", arms(50_000, 50_606, trials=1e6) | TWO_AT_END, "Answer", "^Too close to call"),
        ("ab-test", arms(50_000, 50_606, trials=1e6) | TWO_AT_END, "Test!A6", r"lift of \+1.2%"),
        ("ab-test", arms(0, 4, trials=4) | TWO_AT_END, "Answer", "^Too few trials"),
        ("ab-test", arms(6e6, 6.01e6, trials=2e7) | TWO_AT_END, "Answer", "^Choose.*under 1%"),
        ("ab-test", arms(300, 400) | TWO_AT_END, "Answer", r"highest rate\.$"),
        ("ab-planner", {"Traffic": 1e9}, "Rate!A6", r"is \+0\.02\d+%"),
        ("bayes-rule", {"Prior": 1, "IfTrue": 0}, "Calculator!A6", "^$"),
        ("diagnostic-test", {"FalsePositives": 0}, "Answer", "is 100%"),
        ("diagnostic-test", {"SurveyPositives": 20}, "Survey!A7", "may be 0"),
        ("diagnostic-test", {"SurveyPositives": 0}, "Survey!A7", "doubt the specificity"),
        ("diagnostic-test", {"SurveyPositives": 0, "SurveyTested": 5}, "Survey!A7", "may be 0"),
        ("diagnostic-test", {"SurveyPositives": 1000}, "Survey!A7", "fewer positives"),
        ("priors", {"Successes": 1, "Trials": 1}, "SensitivityAnswer", "^Hardly"),
        ("priors", {"Successes": 8}, "SensitivityAnswer", "^No: .* mildest sceptic"),
        ("quality-control", {"PlanPriorBeta": 1000, "AllowedDefects": 2}, "SampleAnswer", "prior"),
        ("trial-design", {"Threshold": 0.95, "HopedFor": 0.99}, "Answer", "cannot succeed"),
    ],
)
def test_what_the_sentence_says(template, inputs, cell, words):
    assert re.search(words, typed_in(template, **inputs)(cell))


@pytest.mark.parametrize("responses", [27, 28])
def test_a_complete_trial_does_not_continue_whatever_its_limits(responses):
    shown = typed_in("trial-monitoring", Treated=40, Responses=responses, StopBelow=0, StopAbove=1)
    succeeded = stats.beta.sf(0.6, 0.6 + responses, 0.4 + 40 - responses) > 0.9
    assert shown("Decision") == ("Stop: success" if succeeded else "Stop: futile")
    assert shown("Answer").endswith("and succeeded." if succeeded else "did not succeed.")


@pytest.mark.parametrize("name", NAMES)
def test_every_axis_of_a_probability_ends_at_100_percent(name):
    for chart in (chart for sheet in opened(built(name)) for chart in sheet._charts):
        for axis in chart.x_axis, chart.y_axis:
            title = axis.title.tx.rich.p[0].r[0].t if axis.title else ""
            if re.match("Probability|Chance|Power", title) and axis.tickLblPos:
                assert axis.scaling.max == 1, title
