"""`ab-planner`: its sizes against the textbook formula, and its power against simulated tests."""

from functools import partial

import numpy as np
import pytest
from scipy import optimize, stats

import bayes_xl
from bayes_xl.formulas.portable import NEEDS_ADDIN
from bayes_xl.functions import call
from bayes_xl.metrics.statistics import MeanStatistics, RateStatistics
from tests import gnumeric
from tests.simulation import judge
from tests.templates import built, named, opened, saved, typed_in

TESTS = 4000  # simulated for each plan, which gives a power to within about 0.013
planned = partial(typed_in, "ab-planner")


def bar(arms):
    return 1 - 0.05 / (2 * (arms - 1))


def has_verdict(statistics, lift, arms=2, early="no"):
    """Whether the report's rule finds the lift of each simulated test's second arm."""
    verdicts = judge(statistics, arms=arms, is_running=early == "yes").verdicts()
    return verdicts[:, 0] == ("Better" if lift > 0 else "Worse")


def true_values(baseline, lift, arms, tests=TESTS):
    """For each test and arm. Only the second arm has the lift."""
    return np.tile(baseline * (1 + lift * (np.arange(arms) == 1)), tests)


@pytest.mark.parametrize("early", ["no", "yes"])
@pytest.mark.parametrize(
    ("rate", "lift", "arms", "power"),
    [
        (0.03, 0.1, 2, 0.8),
        (0.6, -0.05, 3, 0.9),
        (0.001, 1, 2, 0.8),
        (0.95, 0.03, 2, 0.6),
    ],
)
def test_a_test_of_a_rate_at_the_planned_size_has_that_power(rate, lift, arms, power, early):
    plan = planned(Baseline=rate, Lift=lift, Arms=arms, Power=power, StopEarly=early)
    size = int(plan("SubjectsPerArm"))
    successes = np.random.default_rng(1).binomial(size, true_values(rate, lift, arms))
    statistics = RateStatistics(successes, np.full(successes.size, size))
    reached = has_verdict(statistics, lift, arms, early).mean()
    assert reached == pytest.approx(power, abs=0.025)
    assert reached == pytest.approx(plan("ExactPower"), abs=0.025)


@pytest.mark.parametrize("early", ["no", "yes"])
@pytest.mark.parametrize(("rate", "lift"), [(0.3, 1), (0.01, 4), (0.05, -0.9), (0.5, 0.9)])
def test_with_few_successes_the_plan_is_rough_but_not_much_too_small(rate, lift, early):
    assert 0.75 < planned(Baseline=rate, Lift=lift, StopEarly=early)("ExactPower") < 0.95


@pytest.mark.parametrize(
    ("rate", "lift", "early"), [(0.5, 0.9, "no"), (0.9, -0.5, "no"), (0.3, 1, "yes")]
)
def test_the_exact_power_of_a_small_test_is_that_of_the_whole_rule(rate, lift, early):
    """The rule judges every pair of counts, and each is weighed by its binomial probability."""
    plan = planned(Baseline=rate, Lift=lift, StopEarly=early)
    size = int(plan("SubjectsPerArm"))
    pairs = np.indices((size + 1, size + 1)).reshape(2, -1).T
    found = has_verdict(RateStatistics(pairs.ravel(), np.full(pairs.size, size)), lift, 2, early)
    chances = stats.binom.pmf(pairs, size, [rate, rate * (1 + lift)]).prod(axis=1)
    # A running test's bar varies a little with its counts.
    assert plan("ExactPower") == pytest.approx(
        chances @ found, abs=0.01 if early == "yes" else 1e-9
    )


def test_daily_looks_reach_a_verdict_at_least_as_often_as_planned():
    size = planned(StopEarly="yes")("SubjectsPerArm")
    days, rates = 20, true_values(0.03, 0.1, 2, tests=1000)
    successes = np.random.default_rng(3).binomial(int(size / days), rates, (days, 2000)).cumsum(0)
    trials = np.ones_like(successes).cumsum(0) * int(size / days)
    statistics = RateStatistics(successes.ravel(), trials.ravel())
    looks = has_verdict(statistics, 0.1, early="yes").reshape(days, -1)
    assert 0.8 < np.any(looks, axis=0).mean() < 0.9


@pytest.mark.parametrize(("buyers", "spending"), [(1, 1.2), (1.2, 1)])
def test_skewed_revenue_has_at_least_the_planned_power(buyers, spending):
    """3% buy, and their spending is log-normal."""
    mean, square = 0.03 * np.exp(4.5), 0.03 * np.exp(10)
    size = planned(MeanBaseline=mean, MeanSd=np.sqrt(square - mean**2), MeanLift=0.2)(
        "MeanSubjectsPerArm"
    )
    rng = np.random.default_rng(4)
    counts = rng.binomial(int(size), true_values(0.03, buyers - 1, 2))
    factors = true_values(1, spending - 1, 2)
    spent = [factor * rng.lognormal(4, 1, n) for factor, n in zip(factors, counts, strict=True)]
    total, squares = (np.array([np.sum(x**power) for x in spent]) for power in (1, 2))
    sizes = np.full(counts.size, size)
    statistics = MeanStatistics(sizes, total / size, squares - total**2 / size, counts)
    assert 0.78 < has_verdict(statistics, 0.2).mean() < 0.86


@pytest.mark.parametrize(
    ("sd", "lift", "arms", "early"),
    [(15, 0.1, 2, "no"), (15, -0.05, 3, "yes"), (1, 0.4, 2, "no"), (1, 0.4, 2, "yes")],
)
def test_a_test_of_a_mean_at_the_planned_size_has_that_power(sd, lift, arms, early):
    plan = planned(
        MeanBaseline=2,
        MeanSd=sd,
        MeanSdGrows="no",
        MeanLift=lift,
        MeanArms=arms,
        MeanStopEarly=early,
    )
    size, rng = plan("MeanSubjectsPerArm"), np.random.default_rng(2)
    means = rng.normal(true_values(2, lift, arms), sd / np.sqrt(size))
    sizes, deviations = np.full(means.size, size), sd**2 * rng.chisquare(size - 1, means.size)
    statistics = MeanStatistics(sizes, means, deviations, sizes)
    # In an arm of a few dozen, each subject that rounding adds is worth a point or two.
    assert 0.775 < has_verdict(statistics, lift, arms, early).mean() < 0.825 + 0.7 / size


def textbook_power(rate, lift, size, arms):
    arm = rate * (1 + lift)
    error = np.sqrt((rate * (1 - rate) + arm * (1 - arm)) / size)
    return stats.norm.cdf(abs(arm - rate) / error - stats.norm.ppf(bar(arms)))


def a_few_more_than_the_function(baseline, lift, arms=2, *sd):
    size = call("BAYES_AB_SIZE", baseline, lift, 0.8, 2 * bar(arms) - 1, *sd)
    return pytest.approx(size + 3, abs=2)


@pytest.mark.parametrize("program", ["calc", "calc_with_addin", "gnumeric"])
def test_the_plan_follows_its_inputs_anywhere(program, request, tmp_path):
    rate, lift, arms = 0.4, -0.08, 6
    inputs = {"Baseline": rate, "Lift": lift, "Arms": arms, "Traffic": 1200, "Days": 30}
    inputs |= {"MeanSd": 6, "MeanSdGrows": "no", "MeanArms": arms}
    size = call("BAYES_AB_SIZE", rate, lift, 0.8, 2 * bar(arms) - 1)
    power = partial(textbook_power, rate, size=36_000 / arms, arms=arms)
    smallest = optimize.brentq(lambda x: power(x) - 0.8, 0, 5 * lift)
    expected = {
        "SubjectsPerArm": a_few_more_than_the_function(rate, lift, arms),
        "MeanSubjectsPerArm": a_few_more_than_the_function(2.4, 0.1, arms, 6),
        "DaysNeeded": np.ceil(size * arms / 1200),
        "Bar": pytest.approx(bar(arms)),
        "PowerInTime": pytest.approx(power(lift), abs=0.001),
        "DetectableLift": pytest.approx(smallest, rel=0.001),
        "ExactPower": pytest.approx(0.8, abs=0.003) if "addin" in program else NEEDS_ADDIN,
    }
    path = saved("ab-planner", "addin", tmp_path)
    if program == "gnumeric":
        values, layout = gnumeric.recalculated(path, inputs), opened(built("ab-planner"))
        cells = {name: named(layout, name) for name in expected}
        found = {name: values[c.parent.title, c.row, c.column] for name, c in cells.items()}
    else:
        with request.getfixturevalue(program).open(path) as book:
            for name, value in inputs.items():
                book.set(name, value)
            found = {name: book.get(name) for name in expected}
    assert found == expected


@pytest.mark.parametrize(
    ("inputs", "name", "words"),
    [
        ({"Lift": 1e-6}, "Answer", "too small for any test"),
        ({"Lift": 0}, "Answer", "above or below 0"),
        ({"Baseline": 0.95}, "Answer", "100% or more"),
        ({"Traffic": 1, "Lift": -0.1}, "DetectableLift", "none"),
        ({"Lift": 0.002}, "ExactPower", "out of range"),
    ],
)
def test_what_cannot_be_planned_is_said(inputs, name, words):
    assert words in planned(**inputs)(name)


def test_it_can_be_filled(tmp_path):
    table = tmp_path / "plans.csv"
    table.write_text("Baseline,Lift\n5%,10%\n20%,-3%\n")
    results = bayes_xl.fill(saved("ab-planner", "addin", tmp_path), table, tmp_path / "out").results
    sizes = [a_few_more_than_the_function(0.05, 0.1), a_few_more_than_the_function(0.2, -0.03)]
    assert results["SubjectsPerArm"] == sizes
    assert results["ExactPower"] == pytest.approx([0.8, 0.8], abs=0.003)
