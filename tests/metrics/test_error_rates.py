"""The quick simulations. tests/error_rates.py has the long one, behind docs/error-rates.md."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayes_xl
from bayes_xl.metrics.statistics import EventStatistics, MeanStatistics, RateStatistics
from tests import error_rates as simulated
from tests.error_rates import DESIGNS, DRIFT, POPULATIONS, STRATIFIED, seeded
from tests.simulation import clear_verdicts, judge, judge_groups, over_strata, rate

KINDS = "rate 0.1%, rare", "events, 4 expected", "2% buy, lognormal 1"


def assert_at_most(share, outcomes):
    """Allow three standard errors of the simulation."""
    assert outcomes.mean() <= share + 3 * np.sqrt(share * (1 - share) / len(outcomes))


@pytest.mark.parametrize("design", ["2 arms", "90/10", "10 arms"])
@pytest.mark.parametrize("name", POPULATIONS)
def test_identical_arms_seldom_get_a_verdict(name, design):
    verdicts = simulated.at_one_reading(name, design, 4000 // len(DESIGNS[design]))
    assert_at_most(0.05, (verdicts != "").any(axis=1))


@pytest.mark.parametrize("sizes", [(700, 300), (900, 100), (950, 50)])
def test_few_events_in_unequal_arms_keep_the_exact_error_rate(sizes):
    """Jeffreys' prior alone gives 5.7% to 7.1% at its worst."""
    errors = simulated.exact_error(EventStatistics, sizes, np.geomspace(0.002, 0.08, 30))
    assert 0.03 < errors.max() <= 0.05


@pytest.mark.parametrize("size", [12, 20, 50, 100])
def test_small_equal_arms_keep_the_exact_error_rate(size):
    """The posterior alone gives up to 6.4%, at a rate of 50%."""
    errors = simulated.exact_error(RateStatistics, [size, size], np.linspace(0.05, 0.5, 10))
    assert 0.02 < errors.max() <= 0.05


@pytest.mark.parametrize(
    ("name", "design"),
    [("rate 0.1%", "90/10"), ("rate 5%", "2 arms"), ("2% buy, lognormal 1", "90/10")],
)
def test_daily_looks_for_200_days(name, design):
    assert_at_most(0.05, np.isfinite(simulated.first_verdicts(name, design, 250)))


@pytest.mark.parametrize("name", ["rate 3%", "events"])
def test_a_ramp_with_a_drifting_rate(name):
    assert_at_most(0.05, simulated.on_a_ramp(*STRATIFIED[name], "10% to 50%", 1000))


def test_a_slight_change_of_shares_makes_no_winner_where_the_rate_drifts(read):
    """The arms tie on each day, though the plain totals are 1,302 and 1,398 of 2,700."""
    sizes = np.array([1410, 1290, 1290, 1410])
    drawn = RateStatistics(sizes * np.array([1, 1, 9, 9]) // 10, sizes)
    assert stats.chi2_contingency(sizes.reshape(2, 2)).pvalue > 0.001
    labels = {"arm": ["A", "B"] * 2, "date": np.repeat(["2024-03-01", "2024-03-02"], 2)}
    report = read(drawn, labels, date="date", final=True, cumulative=False)
    assert report.decision == "Undecided"
    assert report.scorecard["Lift"][1] == pytest.approx(0, abs=1e-9)


def test_harmless_groups_and_guardrails_seldom_stop_an_arm():
    assert_at_most(0.025, simulated.false_trade_offs(*STRATIFIED["rate 3%"], 10, 500))
    assert_at_most(0.05, simulated.false_harm(10, 500))


@pytest.mark.parametrize("name", ["rate 5%", "events", "Normal", "2% buy, lognormal 1"])
def test_a_test_sized_for_80_percent_power_has_it(name):
    assert simulated.fixed_power(name, 1000).mean() == pytest.approx(0.8, abs=0.04)


def test_a_running_test_finds_a_large_lift_in_few_successes():
    days = simulated.first_verdicts("rate 0.1%", "2 arms", 200, simulated.DAILY["rate 0.1%"][2])
    assert (days <= 28).mean() > 0.05


@pytest.mark.parametrize("amounts", ["five-star ratings", "lognormal 1", "lognormal 2"])
def test_the_intervals_of_a_ranking_of_skewed_values_hold_the_truth(amounts):
    plain, ours, _ = simulated.ranking_coverage(amounts, 150)
    assert plain.min() < 0.9 < ours.min()
    assert ours.mean() > 0.95


def test_tight_values_keep_about_their_t_intervals():
    *_, ratio = simulated.ranking_coverage("Normal, sd 5% of the mean", 100)
    assert ratio.max() < 1.2


@pytest.mark.parametrize(("sizes", "level"), [((9, 1), 0.95), ((1, 1), 0.8)])
def test_a_look_after_every_event(sizes, level):
    assert_at_most(1 - level, simulated.ever_a_verdict("events", sizes, level, 500))


def test_no_real_difference_is_seldom_said_of_the_smallest_lift():
    assert_at_most(0.025, simulated.no_real_difference(rate(0.1), 10**7, 0.01, 400))
    assert simulated.no_real_difference(rate(0.1), 10**7, 0, 200).mean() > 0.9


def test_the_new_test_that_is_advised_has_80_percent_power():
    power = simulated.after_the_advice(100, 120, 2000, False, 1000).mean()
    assert power == pytest.approx(0.8, abs=0.05)


def test_the_fitted_priors_intervals_hold_the_truth():
    assert simulated.coverage(12, 100, 60).mean() == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("is_running", [False, True])
@pytest.mark.parametrize("name", KINDS)
def test_the_shortcut_skips_no_clear_verdict(name, is_running):
    population, size = POPULATIONS[name]
    drawn = population(seeded(name), np.tile([5 * size, size], 300), np.tile([1, 1.7], 300))
    verdicts = judge(drawn, is_running=is_running, smallest_lift=None).verdicts()
    is_clear = np.isin(verdicts, ["Better", "Worse"])
    assert (is_clear == (clear_verdicts(drawn, is_running=is_running) != "")).all()


@pytest.fixture
def read(tmp_path):
    def read(statistics, labels, **options):
        """The report on one test's statistics."""
        columns = {"successes": statistics.total, "trials": statistics.size}
        if isinstance(statistics, EventStatistics):
            columns = {"events": statistics.total, "exposure": statistics.size}
        elif isinstance(statistics, MeanStatistics):
            columns = {"mean": statistics.mean, "sd": statistics.sd, "trials": statistics.size}
        options |= {name: name for name in columns} | {"lower_is_better": False, "force": True}
        pd.DataFrame(labels | columns).to_csv(table := tmp_path / "test.csv", index=False)
        return bayes_xl.report(table, tmp_path / "report.xlsx", arm="arm", control="A", **options)

    return read


@pytest.mark.parametrize("case", range(12))
@pytest.mark.parametrize("name", list(STRATIFIED)[2:])
def test_the_simulations_decide_as_a_report_does(read, name, case):
    (population, size), rng = STRATIFIED[name], seeded(name, case)
    arms, is_running, kind = 2 + case % 2, case % 4 > 1, ("plain", "ramp", "groups")[case // 4]
    strata = 1 if kind == "plain" else len(DRIFT)
    sizes = size * (rng.integers(1, 4, arms * strata) if kind == "ramp" else np.ones(arms * strata))
    drawn = population(rng, sizes.astype(int), rng.choice([0.6, 1, 1.3, 1.6], len(sizes)))
    days = np.repeat([f"2024-03-0{1 + day}" for day in range(strata)], arms)
    labels = {"arm": list("ABC"[:arms]) * strata, "date": days}
    options = {"date": "date", "final": not is_running, "cumulative": False}
    if kind == "groups":
        labels |= {"date": "2024-03-01", "site": [f"site {day[-1]}" for day in days]}
        options["group"], judged = "site", judge_groups(drawn, strata, arms, is_running)
    else:
        judged = judge(over_strata(drawn, strata, arms), arms=arms, is_running=is_running)
    report = read(drawn, labels, **options)
    assert report.decision == judged.decisions[0]
    assert report.scorecard["Verdict"][1:] == list(judged.verdicts()[0])


@pytest.mark.parametrize("smaller", [4830, 4840])
def test_the_split_check_is_pearsons(read, smaller):
    sizes = np.array([10_000 - smaller, smaller])
    report = read(RateStatistics(sizes // 10, sizes), {"arm": ["A", "B"]}, shares="50,50")
    assert (report.decision == "Bad split") == (stats.chisquare(sizes).pvalue < 0.001)


def test_a_small_arm_that_missed_the_large_orders_is_not_worse(read):
    sizes, sds = np.array([18_000, 2000]), np.array([20.0, 7])
    drawn = MeanStatistics(sizes, np.array([2, 1.5]), sds**2 * (sizes - 1), sizes)
    summaries = 2, 20, 18_000, 1.5, 7, 2000
    assert stats.ttest_ind_from_stats(*summaries, equal_var=False).pvalue < 0.05
    assert stats.ttest_ind_from_stats(*summaries, equal_var=True).pvalue > 0.05
    report = read(drawn, {"arm": ["A", "B"]}, shares="90,10")
    assert report.decision == report.results["Finding"][0] == "Too few trials"


def test_an_arm_that_lost_nearly_all_its_buyers_is_worse(tmp_path):
    revenue = np.concatenate([np.arange(2000) < 200, np.arange(2000) < 3]) * 25.0
    table = tmp_path / "test.csv"
    pd.DataFrame({"arm": np.repeat(["A", "B"], 2000), "spend": revenue}).to_csv(table, index=False)
    report = bayes_xl.report(table, tmp_path / "report.xlsx", arm="arm", value="spend")
    assert report.scorecard["Verdict"] == ["", "Worse"]
