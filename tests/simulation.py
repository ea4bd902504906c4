"""The report's own decision rule, run on many made-up tests at once with no workbook written."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from bayes_xl.books.layout.book import Book
from bayes_xl.books.reports.experiment import LIMITS
from bayes_xl.books.reports.readout import Evidence, Readout
from bayes_xl.books.reports.results import as_numbers
from bayes_xl.formulas.expressions import Dialect, PerRow, expr
from bayes_xl.metrics.comparison import Comparison, Peers
from bayes_xl.metrics.decision import BETTER, MISMATCH, WORSE
from bayes_xl.metrics.events import EVENTS, JEFFREYS
from bayes_xl.metrics.mean import MEAN
from bayes_xl.metrics.rate import RATE
from bayes_xl.metrics.statistics import EventStatistics, MeanStatistics, RateStatistics
from bayes_xl.metrics.strata import SLIGHT, drift_biases, shares_differ, stacked, weighted

METRICS = {RateStatistics: RATE, MeanStatistics: MEAN, EventStatistics: EVENTS}
PRIORS = {RATE: (1, 1), EVENTS: JEFFREYS.parameters}


@dataclass(frozen=True)
class Judged:
    """Columns are worked out only when asked for."""

    goal: Evidence
    readout: Readout
    arms: int

    @property
    def decisions(self):
        """One for each test."""
        return self.readout.decision.values[:: self.arms]

    @property
    def beats(self):
        """P(beats control) on the goal, laid out like `verdicts`."""
        return self._by_test(as_numbers(self.goal.beats.values))

    def verdicts(self, metric=0):
        """A row for each test, and a column for each arm but the control."""
        return self._by_test(self.readout.verdicts[metric].values)

    def _by_test(self, values):
        return values.reshape(-1, self.arms)[:, 1:]


def judge(
    *metrics,
    arms=2,
    is_running=False,
    smallest_lift=0.01,
    groups=1,
    harmed=None,
    limits=None,
    level=0.95,
):
    """Judge tests in which higher is better.

    Args:
        metrics: the goal and the guardrails. Each is a Statistics with a row for each test and arm:
            `arms` rows for the first test, its control first, then those of the next.
        smallest_lift: None saves the work behind "No real difference", which is then never said.
        groups: if each test is really one group of a larger one, how many share its bar.
        harmed: for each row, in how many groups the arm is Worse.
        limits: other values for the rule's limits, by their names.
    """
    book, rows = Book("", Dialect.VALUES), np.arange(len(metrics[0]))
    page, sheet = book.page("Limits", ""), book.listing("Tests", len(rows))
    for limit in LIMITS:
        page.working(limit.label, (limits or {}).get(limit.name, limit.value), name=limit.name)

    def add(header, content, number_format="General", rows=None):
        return sheet.add(header, content, rows=rows)

    place, edges = rows % arms, np.arange(0, len(rows) + 1, arms)
    peers = Peers(lambda c: c.groups(edges), lambda c: c.in_rows(rows - place), PerRow(1 + place))
    evidence = []
    for statistics in metrics:
        metric = METRICS[type(statistics)]
        columns = [*map(partial(add, ""), metric.columns(statistics))]
        posterior = [*map(partial(add, ""), metric.posterior(PRIORS.get(metric, ()), columns))]
        comparison = Comparison(metric, columns, posterior, peers, False)
        evidence.append(Evidence(add, comparison, np.flatnonzero(place), expr(smallest_lift or 1)))
    if smallest_lift is None:
        for each in evidence:
            each.negligible = expr(0)
    harms = 0 if harmed is None else PerRow(harmed)
    readout = Readout(
        evidence, add, expr(level), (arms - 1) * groups, is_running=is_running, groups_harmed=harms
    )
    return Judged(evidence[0], readout, arms)


def clear_verdicts(statistics, arms=2, is_running=False, **settings):
    """`Judged.verdicts` where Better or Worse, else "". Tests far under any bar are skipped."""
    verdicts = np.full((len(statistics) // arms, arms - 1), "", object)
    is_close = (_generous_z(statistics, arms) > (2.4 if is_running else 1.7)).any(axis=1)
    if is_close.any():
        close = statistics[np.repeat(is_close, arms)]
        judged = judge(close, arms=arms, is_running=is_running, smallest_lift=None, **settings)
        verdicts[is_close] = judged.verdicts()
    return np.where((verdicts == BETTER) | (verdicts == WORSE), verdicts, "")


def _generous_z(statistics, arms):
    """Each arm's z-score against the control, if both had the smaller of their variances."""
    columns = statistics.observed, statistics.variance, statistics.size
    seen, variance, sizes = (column.reshape(-1, arms) for column in columns)
    with np.errstate(all="ignore"):
        squared_error = np.minimum(variance, variance[:, :1]) * (1 / sizes + 1 / sizes[:, :1])
        return np.abs(seen - seen[:, :1]) / np.sqrt(squared_error)


def over_strata(statistics, strata, arms=2, always=False):
    """Each test's arms overall, from a row for each test, stratum and arm.

    As in a report, groups are `always` weighted, and periods only where the arms' shares differ.
    """
    cell, arm = np.divmod(np.arange(len(statistics)), arms)
    rows, count, size = cell // strata * arms + arm, len(statistics) // strata, strata * arms
    layout = cell[:size], arm[:size], 0 * arm[:size]
    differ = [
        always
        or shares_differ(test.size, *layout, SLIGHT if drift_biases(test, *layout) else MISMATCH)
        for test in (statistics[start : start + size] for start in range(0, len(statistics), size))
    ]
    both = statistics.summed(rows, count), weighted(statistics, cell, rows, np.full(count, arms))
    return stacked(both)[np.arange(count) + count * np.repeat(differ, arms)]


def judge_groups(statistics, groups, arms=2, is_running=False):
    """Judge tests from a row for each test, group and arm."""
    is_worse = clear_verdicts(statistics, arms, groups=groups, is_running=is_running) == WORSE
    harmed = np.pad(is_worse.reshape(-1, groups, arms - 1).sum(axis=1), [(0, 0), (1, 0)])
    overall = over_strata(statistics, groups, arms, always=True)
    return judge(
        overall, arms=arms, is_running=is_running, smallest_lift=None, harmed=harmed.ravel()
    )


# A population draws an arm's statistics for each entry of `sizes`. `scale` multiplies its true
# rate or mean.


def rate(chance):
    def draw(rng, sizes, scale=1):
        return RateStatistics(rng.binomial(sizes, chance * scale), sizes)

    return draw


def events(per_unit):
    def draw(rng, sizes, scale=1):
        return EventStatistics(rng.poisson(sizes * per_unit * scale), sizes.astype(float))

    return draw


def normal(mean, sd):
    def draw(rng, sizes, scale=1):
        means = rng.normal(mean * scale, sd / np.sqrt(sizes))
        return MeanStatistics(sizes, means, sd**2 * 2 * rng.standard_gamma((sizes - 1) / 2), sizes)

    return draw


def revenue(buying, amounts):
    """Each subject buys with that chance, and then spends what `amounts(rng, count)` draws."""

    def draw(rng, sizes, scale=1):
        buyers = rng.binomial(sizes, buying * scale)
        spent, entries = amounts(rng, buyers.sum()), np.repeat(np.arange(len(sizes)), buyers)
        total, squares = (np.bincount(entries, spent**power, len(sizes)) for power in (1, 2))
        return MeanStatistics(sizes, total / sizes, (squares - total**2 / sizes).clip(0), buyers)

    return draw


def lognormal(sigma):
    return lambda rng, count: rng.lognormal(3, sigma, count)


def pareto(shape):
    return lambda rng, count: 20 * (1 + rng.pareto(shape, count))


def one_price(rng, count):
    return np.full(count, 20.0)


def stars(rng, count):
    return rng.choice([1.0, 2, 3, 4, 5], count, p=[0.08, 0.04, 0.08, 0.2, 0.6])
