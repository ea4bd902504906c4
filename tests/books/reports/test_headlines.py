"""Whatever the data, the sentences claim only what the scorecard and the groups show."""

import re
from itertools import product

import numpy as np
import pytest

ARMS = "Control", "Bold", "Calm", "Dark"
SLIPS = re.compile(r"\b0 (groups|other|more)|\b1 (groups|other arms|days)|#|  |“”|\.\.|[:,;] ?[.,]")


def random_experiment(rng):
    """Rows and options. Some arms truly differ, on the goal, on a guardrail or in one group."""
    arms, groups = ARMS[: rng.integers(2, 5)], ("Web", "App", "TV")[: rng.integers(1, 4)]
    size = rng.choice([8, 300, 20_000, 3_000_000])
    lifts = {arm: rng.choice([1, 1, 1, 0.8, 1.25], 3) for arm in arms}
    rows = [("device", "variant", "visitors", "orders", "refunds")]
    for group, arm in product(groups, arms):
        overall, in_app, refunds = lifts[arm]
        rates = 0.2 * overall * (in_app if group == "App" else 1), 0.05 * refunds
        rows.append((group, arm, size, *rng.binomial(size, rates)))
    options = {"arm": "variant", "group": "device", "trials": "visitors", "successes": "orders"}
    if rng.random() < 0.5:
        options |= {"successes": ["orders", "refunds"], "lower": "refunds"}
    return rows, options


@pytest.mark.parametrize("seed", range(40))
def test_the_sentences_agree_with_the_verdicts(make, seed):
    rows, options = random_experiment(np.random.default_rng(seed))
    report = make(rows, formulas="values", **options)
    headline, verdicts = report.findings[0], set(report.scorecard["Verdict"])
    assert not SLIPS.search(" ".join(report.findings))
    assert (" wins " in headline) == (report.decision == "Winner")
    if re.search(r"(is|but) worse", headline):
        assert "Worse" in verdicts or "Yes" in list(report.results.get("Harmed", ()))
    if re.search(r"(is|are) better than", headline):
        assert "Better" in verdicts


def two_arms(control, new, visitors):
    return [
        ("variant", "orders", "visitors"),
        ("control", control, visitors),
        ("new", new, visitors),
    ]


def test_a_large_test_at_the_bar_is_a_close_call_and_shows_its_figures(make):
    """Its z-score is 1.9603, which the continuity correction takes under 1.96."""
    headline, effect, odds = make(two_arms(50_000, 50_606, 1_000_000), arm="variant").findings
    assert headline.startswith("Too close to call")
    assert "a lift of +1.2%" in effect
    assert odds.endswith("cross-check falls short of the bar.")
    assert make(two_arms(0, 4, 4), arm="variant").findings[0].startswith("Too few trials")


@pytest.mark.parametrize(("orders", "is_slight"), [(6_010_000, True), (6_120_000, False)])
def test_a_winner_by_less_than_the_smallest_lift_says_so(make, orders, is_slight):
    report = make(two_arms(6_000_000, orders, 20_000_000), arm="variant")
    assert report.decision == "Winner"
    assert ("the gap is under 1%" in report.findings[0]) == is_slight


def test_harm_between_the_two_bars_never_reads_as_a_plain_win(make):
    """The z-score of the refunds is 2.5: over the final bar, and under the running one."""
    rows = [("date", "variant", "visitors", "orders", "refunds")]
    for day in "2026-05-04", "2026-05-05":
        rows += [(day, "control", 15_000, 600, 47), (day, "new", 15_000, 720, 66)]
    options = {"arm": "variant", "date": "date", "trials": "visitors", "lower": "refunds"}
    options["successes"] = ["orders", "refunds"]
    running, final = make(rows, **options), make(rows, final=True, **options)
    assert (running.decision, final.decision) == ("Winner", "Trade-off")
    assert "Check first: there are signs of harm" in running.findings[0]
    assert "Winner" not in " ".join(final.findings)
