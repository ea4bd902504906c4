"""How often a report's conclusions are wrong. `python -m tests.error_rates` prints the tables of
docs/error-rates.md, or those whose titles hold the words that follow it.
"""

import re
import sys
import tempfile
import zlib
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy import stats

import bayes_xl
from bayes_xl.books.layout.book import Book
from bayes_xl.core.priors.pool import pool
from bayes_xl.formulas.expressions import Dialect
from bayes_xl.metrics import decision as rule
from bayes_xl.metrics.mean import RANKED_MEAN, fit_variation
from bayes_xl.metrics.statistics import EventStatistics, RateStatistics
from bayes_xl.metrics.strata import stacked
from tests.simulation import (
    clear_verdicts,
    events,
    judge,
    judge_groups,
    lognormal,
    normal,
    one_price,
    over_strata,
    pareto,
    rate,
    revenue,
    stars,
)

# Each has the size of an arm.
POPULATIONS = {
    "rate 5%": (rate(0.05), 5000),
    "rate 30%, small": (rate(0.3), 20),
    "rate 0.1%, rare": (rate(0.001), 5000),
    "events, 100 expected": (events(0.1), 1000),
    "events, 4 expected": (events(0.004), 1000),
    "Normal, small": (normal(10, 3), 8),
    "2% buy, at one price": (revenue(0.02, one_price), 1000),
    "2% buy, lognormal 1": (revenue(0.02, lognormal(1)), 2500),
    "2% buy, lognormal 2": (revenue(0.02, lognormal(2)), 2500),
    "2% buy, Pareto 1.5": (revenue(0.02, pareto(1.5)), 2500),
    "all buy, lognormal 1": (revenue(1, lognormal(1)), 30),
    "all buy, lognormal 2": (revenue(1, lognormal(2)), 100),
}
# Each arm's size as a multiple of that, the control's first.
DESIGNS = {
    "2 arms": [1, 1],
    "90/10": [9, 1],
    "10/90": [1, 9],
    "3 arms": [1] * 3,
    "5 arms": [1] * 5,
    "10 arms": [1] * 10,
    "10 arms, small control": [1] + [3] * 9,
}
# Each has the size of a period, and a lift that one reading of 28 of them finds 80% of the time.
DAILY = {
    "rate 5%": (rate(0.05), 400, 0.170),
    "rate 0.1%": (rate(0.001), 400, 1.63),
    "events": (events(0.01), 400, 0.412),
    "Normal": (normal(10, 10), 50, 0.106),
    "2% buy, lognormal 1": (revenue(0.02, lognormal(1)), 400, 0.486),
    "all buy, lognormal 2": (revenue(1, lognormal(2)), 5, None),
}
# Each has the size at the last look: 200,000 successes or events, or 500,000 subjects.
CONSTANT = {
    "rate 5%": (rate(0.05), 4_000_000),
    "events": (events(0.01), 20_000_000),
    "Normal, sd 3 times the mean": (normal(10, 30), 500_000),
}
READINGS = {
    "95%": ((1, 1), 0.95),
    "95%, 90/10": ((9, 1), 0.95),
    "80%": ((1, 1), 0.8),
    "99%": ((1, 1), 0.99),
}
# The challenger's share in each of four periods, and what the true rate is multiplied by.
RAMPS = {
    "10% to 50%": [0.1, 0.2, 0.35, 0.5],
    "1% to 50%": [0.01, 0.05, 0.5, 0.5],
    "40% to 50%": [0.4, 0.4, 0.5, 0.5],
    "steady": [0.5] * 4,
}
DRIFT = np.array([1, 1.3, 1.6, 2])
DAYS, PLANNED_DAYS = 200, 28


def seeded(*names):
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def at_one_reading(name, design, tests):
    """The clear verdicts of identical arms."""
    (population, size), sizes = POPULATIONS[name], DESIGNS[design]
    drawn = population(seeded(name, design), size * np.tile(sizes, tests))
    return clear_verdicts(drawn, len(sizes))


@cache
def first_verdicts(name, design, tests, lift=0, is_running=True):
    """The day of each test's first clear verdict, or infinity. `lift` is the last arm's."""
    (population, size, _), sizes = DAILY[name], DESIGNS[design]
    rng, arms, scale = seeded(name, design, lift), len(sizes), np.ones(len(sizes))
    scale[-1] += lift
    days, running, so_far = np.full(tests, np.inf), np.arange(tests), None
    for day in range(1, DAYS + 1):
        today = population(rng, size * np.tile(sizes, len(running)), np.tile(scale, len(running)))
        so_far = today if so_far is None else so_far + today
        stops = (clear_verdicts(so_far, arms, is_running=is_running) != "").any(axis=1)
        days[running[stops]] = day
        running, so_far = running[~stops], so_far[np.repeat(~stops, arms)]
        if not running.size:
            break
    return days


def ever_a_verdict(name, sizes, level, tests):
    """Whether identical arms get a running verdict at any of 2,000 looks.

    The looks are evenly spaced in the logarithm of the size, up to the largest in CONSTANT.
    """
    (population, most), rng = CONSTANT[name], seeded(name, sizes, level)
    totals = np.geomspace(most / 1e5, most, 2000) // sum(sizes)
    steps = np.diff(np.unique(totals.clip(2)), prepend=0).astype(int)
    found, so_far = np.zeros(tests, bool), None
    for batch in np.array_split(steps, 20):  # judged together, which is quicker
        looks = []
        for step in batch:
            more = population(rng, step * np.tile(sizes, tests))
            looks.append(so_far := more if so_far is None else so_far + more)
        still_open = stacked(looks)[np.tile(np.repeat(~found, 2), len(batch))]
        verdicts = clear_verdicts(still_open, is_running=True, level=level)
        found[~found] = (verdicts != "").reshape(len(batch), -1).any(axis=0)
    return found


def fixed_power(name, tests):
    """Whether an arm with its lift is Better at the planned end."""
    population, size, lift = DAILY[name]
    sizes, scale = np.full(2 * tests, size * PLANNED_DAYS), np.tile([1, 1 + lift], tests)
    return clear_verdicts(population(seeded(name), sizes, scale))[:, 0] == rule.BETTER


def draw_ramp(population, size, ramp, tests, rng):
    """Identical arms, with a row for each test, period and arm."""
    challenger = rng.binomial(size, np.tile(RAMPS[ramp], tests)).clip(2)
    sizes = np.column_stack([size - challenger, challenger]).ravel()
    return population(rng, sizes, np.tile(np.repeat(DRIFT, 2), tests))


def on_a_ramp(population, size, ramp, tests):
    drawn = draw_ramp(population, size, ramp, tests, seeded(size, ramp))
    return clear_verdicts(over_strata(drawn, len(DRIFT))) != ""


def false_trade_offs(population, size, groups, tests):
    """The challenger doubles the first group, which holds half the data, and changes no other."""
    sizes, scale = np.full((groups, 2), size), np.ones((groups, 2))
    sizes[0], scale[0, 1] = size * (groups - 1), 2
    drawn = population(seeded(groups), np.tile(sizes.ravel(), tests), np.tile(scale.ravel(), tests))
    return judge_groups(drawn, groups).decisions == rule.TRADE_OFF


def false_harm(guardrails, tests):
    rng, sizes = seeded(guardrails), np.full(2 * tests, 5000)
    decisions = judge(
        *(normal(10, 10)(rng, sizes) for _ in range(1 + guardrails)), smallest_lift=None
    ).decisions
    return (decisions == rule.HARM) | (decisions == rule.TRADE_OFF)


def exact_error(kind, sizes, chances):
    """For each true rate, the probability of a clear verdict, summed over all likely counts."""
    law = stats.binom if kind is RateStatistics else lambda size, p: stats.poisson(size * p)
    counts = [np.arange(law(size, max(chances)).isf(1e-9) + 1) for size in sizes]
    pairs = np.stack(np.meshgrid(*counts, indexing="ij"), axis=-1).reshape(-1, 2)
    weights = np.array([law(np.array(sizes), p).pmf(pairs).prod(axis=1) for p in chances])
    likely = weights.max(axis=0) > 1e-9
    counted = kind(pairs[likely].ravel(), np.tile(sizes, likely.sum()).astype(float))
    return weights[:, likely] @ (clear_verdicts(counted)[:, 0] != "")


def no_real_difference(population, size, lift, tests):
    drawn = population(seeded(size, lift), np.full(2 * tests, size), np.tile([1, 1 + lift], tests))
    return judge(drawn).decisions == rule.NO_DIFFERENCE


def after_the_advice(control, challenger, size, is_running, tests):
    """Whether a verdict comes at the size that a report asks for, if the rates seen are true."""
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "test.csv")
        rows = (f"2024-03-01,{a},{n},{size}" for a, n in (("A", control), ("B", challenger)))
        table.write_text("\n".join(["date,arm,conversions,visitors", *rows]))
        dated = {"date": "date"} if is_running else {}
        findings = bayes_xl.report(table, Path(folder, "test.xlsx"), arm="arm", **dated).findings
    asked = re.search(r"about ([\d,]+) more" if is_running else r"test of ([\d,]+)", str(findings))
    sizes = np.full(2 * tests, int(asked[1].replace(",", "")) // 2)
    seen = RateStatistics(np.tile([control, challenger], tests), np.full(2 * tests, size))
    more = rate(seen.observed)(seeded(control, challenger), sizes)
    verdicts = clear_verdicts(seen + more if is_running else more, is_running=is_running)
    return verdicts[:, 0] != ""


def false_split_alarms(total, shares, tests):
    sizes = seeded(total, shares).multinomial(total, shares, tests)
    return stats.chisquare(sizes, total * np.array(shares), axis=1).pvalue < rule.MISMATCH


def coverage(groups, worth, tests):
    """For each table, the share of its 95% intervals under a fitted prior that hold the truth."""
    rng, shares = seeded(groups, worth), []
    for _ in range(tests):
        truth = rng.beta(0.1 * worth, 0.9 * worth, groups)
        trials = np.ceil(rng.lognormal(np.log(100), 1, groups)).astype(int)
        successes = rng.binomial(trials, truth)
        with np.errstate(all="ignore"):
            alpha, beta = pool(successes.astype(float), trials.astype(float))
        place = stats.beta.cdf(truth, alpha + successes, beta + trials - successes)
        shares.append(np.mean(np.abs(place - 0.5) < 0.475))
    return np.array(shares)


@cache
def ranking_coverage(amounts, tests):
    """For each of RANKED_SIZES: how often the 95% intervals of Student's t and of a ranking hold
    the truth, and the median ratio of their widths.

    A table has four rows of each size, whose true means differ, and any others that RANKED names.
    """
    (population, mean, *others), rng = RANKED[amounts], seeded(amounts)
    sizes, found = np.repeat(RANKED_SIZES, 4), []
    for _ in range(tests):
        rows, scale = population(rng, sizes), rng.lognormal(0, 0.2, len(sizes))
        squares = rows.squared_deviations * scale**2
        rows, truth = (
            replace(rows, mean=rows.mean * scale, squared_deviations=squares),
            mean * scale,
        )
        prior = fit_variation(stacked([rows, *(other(rng, 10 * sizes) for other in others)]))
        sheet = Book("", Dialect.VALUES).listing("Rows", len(sizes))
        columns = [sheet.add("", values) for values in RANKED_MEAN.columns(rows)]
        ends = RANKED_MEAN.interval(RANKED_MEAN.posterior(prior.parameters, columns), 0.95)
        lower, upper = (sheet.add("", end).values for end in ends)
        half = (
            stats.t.ppf(0.975, sizes - 1) * np.where(rows.sd > 1e-6, rows.sd, np.nan) / sizes**0.5
        )
        holds = np.abs(rows.mean - truth) < half, (lower < truth) & (truth < upper)
        found.append(np.where(half > 0, [*holds, (upper - lower) / (2 * half)], np.nan))
    plain, ours, ratio = np.reshape(found, (tests, 3, -1, 4)).swapaxes(0, 1)
    return np.nanmean(plain, (0, 2)), np.nanmean(ours, (0, 2)), np.nanmedian(ratio, (0, 2))


def share(outcomes, decimals=1):
    """A percentage with its standard error."""
    error = outcomes.std() / np.sqrt(len(outcomes))
    return f"{100 * outcomes.mean():.{decimals}f} ± {100 * error:.{decimals}f}"


def _one_reading(name, design):
    return share((at_one_reading(name, design, 40_000 // len(DESIGNS[design])) != "").any(axis=1))


def _worst_exact(kind, design):
    if kind == "events":
        chances = np.geomspace(1, 150, 100) / sum(design) / 1000
        errors = exact_error(EventStatistics, [1000 * part for part in design], chances)
    else:
        totals, chances = (*range(20, 100, 4), 100, 200, 400), np.linspace(0.01, 0.5, 50)
        if kind == "rare rate":
            totals, chances = [100_000], np.geomspace(1e-5, 1.5e-3, 100)
        each = ([total * part // sum(design) for part in design] for total in totals)
        errors = np.concatenate([exact_error(RateStatistics, sizes, chances) for sizes in each])
    return f"{100 * errors.mean():.1f}, at worst {100 * errors.max():.1f}"


def _skew(amounts, buyers):
    """With no least count: before the cross-check, and with it."""
    population, tests = revenue(0.02, AMOUNTS[amounts]), 10_000 if buyers < 100 else 4000
    drawn = population(seeded(amounts, buyers), 50 * buyers * np.tile([9, 1], tests))
    plain = np.abs(judge(drawn).beats[:, 0] - 0.5) >= 0.475
    checked = clear_verdicts(drawn, limits={rule.FEWEST_NONZERO.name: 0})[:, 0] != ""
    return f"{100 * plain.mean():.1f} → {100 * checked.mean():.1f}"


def _daily(name, design):
    if design == "2 arms, fixed bar":
        return share(np.isfinite(first_verdicts(name, "2 arms", 500, is_running=False)))
    return share(np.isfinite(first_verdicts(name, design, 2000 // (1 + len(DESIGNS[design]) // 3))))


def _power(name, when):
    if when.startswith("fixed"):
        return share(fixed_power(name, 4000))
    return share(first_verdicts(name, "2 arms", 1000, DAILY[name][2]) <= int(when.split()[-1]))


def _cost(amounts, lift):
    """The power at 90/10 with 100 buyers in the small arm: before the cross-check, and with it."""
    sizes, scale = np.tile([45_000, 5000], 4000), np.tile([1, 1 + lift], 4000)
    drawn = revenue(0.02, AMOUNTS[amounts])(seeded(amounts, lift), sizes, scale)
    plain = (judge(drawn).beats[:, 0] - 0.5) * np.sign(lift) >= 0.475
    checked = clear_verdicts(drawn)[:, 0] == (rule.BETTER if lift > 0 else rule.WORSE)
    return f"{100 * plain.mean():.0f} → {100 * checked.mean():.0f}"


def _ranked(amounts, size):
    plain, ours, ratio = np.array(ranking_coverage(amounts, 1000))[:, RANKED_SIZES.index(size)]
    return f"{100 * plain:.0f} → {100 * ours:.0f} (×{ratio:.1f})"


def _amounts(sigma):
    return revenue(1, lognormal(sigma)), np.exp(3 + sigma**2 / 2)


# Each has its true mean, and any other population that fills most of the table.
RANKED = {
    "Normal, sd 5% of the mean": (normal(10, 0.5), 10),
    "Normal, sd 30% of the mean": (normal(10, 3), 10),
    "five-star ratings": (revenue(1, stars), 4.2),
    "lognormal 0.5": _amounts(0.5),
    "lognormal 1": _amounts(1),
    "lognormal 2": _amounts(2),
    "5% buy, lognormal 1": (revenue(0.05, lognormal(1)), 0.05 * np.exp(3.5)),
    "Pareto 1.5": (revenue(1, pareto(1.5)), 60),
    "lognormal 0.5, among rows of lognormal 1": (*_amounts(0.5), revenue(1, lognormal(1))),
    "lognormal 1, among rows of lognormal 0.5": (*_amounts(1), revenue(1, lognormal(0.5))),
}
RANKED_SIZES = [3, 5, 10, 30, 100, 1000]
AMOUNTS = {
    "one price": one_price,
    "lognormal 1": lognormal(1),
    "lognormal 2": lognormal(2),
    "Pareto 1.5": pareto(1.5),
}
STRATIFIED = {
    "rate 3%": (rate(0.03), 5000),
    "rate 20%, small": (rate(0.2), 250),
    "rate 35%, small": (rate(0.35), 150),
    "events": (events(0.02), 1000),
    "2% buy, lognormal 1": (revenue(0.02, lognormal(1)), 2500),
}
SEEN = {"100 and 120 of 2,000": (100, 120, 2000), "3,000 and 3,060 of 10,000": (3000, 3060, 10_000)}
SEEN["10 and 17 of 500"] = 10, 17, 500

# A title, the rows, the columns, and what fills a cell.
TABLES = [
    ("one reading", POPULATIONS, DESIGNS, _one_reading),
    (
        "exact",
        ["small rate", "rare rate", "events"],
        [(1, 1), (7, 3), (9, 1), (19, 1)],
        _worst_exact,
    ),
    ("skew", AMOUNTS, [2, 5, 10, 20, 50, 200], _skew),
    ("cost", AMOUNTS, [-0.6, -0.3, 0.3, 0.6], _cost),
    ("daily", DAILY, ["2 arms", "90/10", "10 arms", "2 arms, fixed bar"], _daily),
    ("constant", CONSTANT, READINGS, lambda n, c: share(ever_a_verdict(n, *READINGS[c], 4000))),
    ("ramps", STRATIFIED, RAMPS, lambda n, ramp: share(on_a_ramp(*STRATIFIED[n], ramp, 5000))),
    (
        "groups",
        STRATIFIED,
        [2, 5, 20],
        lambda n, g: share(false_trade_offs(*STRATIFIED[n], g, 4000)),
    ),
    ("guardrails", ["Harm or Trade-off"], [1, 2, 5, 19], lambda _, n: share(false_harm(n, 4000))),
    (
        "power",
        [name for name, (*_, lift) in DAILY.items() if lift],
        ["fixed, day 28", "running, by day 28", "running, by day 56", "running, by day 112"],
        _power,
    ),
    (
        "no real difference",
        [1_000_000, 3_000_000, 10_000_000],
        [0, 0.005, 0.01, -0.01],
        lambda size, lift: share(no_real_difference(rate(0.1), size, lift, 4000)),
    ),
    (
        "advice",
        SEEN,
        ["new test", "running"],
        lambda seen, kind: share(after_the_advice(*SEEN[seen], kind == "running", 10_000)),
    ),
    (
        "split",
        [100, 10_000],
        [(0.5, 0.5), (0.9, 0.1), (0.1,) * 10],
        lambda total, shares: share(false_split_alarms(total, shares, 1_000_000), 3),
    ),
    (
        "coverage",
        [10, 100, 1000],
        [3, 5, 12, 30, 100],
        lambda w, g: share(coverage(g, w, 200 + 600 // g)),
    ),
    ("ranked means", RANKED, RANKED_SIZES, _ranked),
]

if __name__ == "__main__":
    for title, rows, columns, cell in TABLES:
        if not sys.argv[1:] or any(word in title for word in sys.argv[1:]):
            print(f"\n| {title}", *columns, sep=" | ", end=" |\n")
            print("| --- " * (1 + len(columns)) + "|")
            for row in rows:
                cells = (cell(row, column) for column in columns)
                print(f"| {row}", *cells, sep=" | ", end=" |\n", flush=True)
