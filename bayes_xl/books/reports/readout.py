"""From the arms' posteriors to their verdicts and one decision, as columns of any table of arms.

The table may hold one test, as among a report's workings, or thousands of simulated ones.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bayes_xl.books.layout.references import Column
from bayes_xl.books.reports.columns import AddColumn
from bayes_xl.cells.number_formats import ANY_SIZE, CHANCE, DECIMAL, GENERAL
from bayes_xl.formulas.expressions import Expr, Term, xl
from bayes_xl.metrics.comparison import Comparison
from bayes_xl.metrics.decision import (
    WORSE,
    bar,
    decision,
    guardrail_tests,
    priority,
    too_few_at,
    verdict,
)
from bayes_xl.metrics.statistics import Integers

AddFact = Callable[[str, Expr], Expr]  # keeps a labelled value of the whole test


@dataclass(frozen=True)
class Evidence:
    """The columns that one metric's verdicts rest on. None of them depends on the level."""

    add: AddColumn
    comparison: Comparison
    challengers: Integers  # the rows other than a control's
    best: Column
    beats: Column
    too_few: Column
    cross_check: Column
    negligible: Column
    variance: Column


@dataclass(frozen=True)
class Readout:
    """A test judged at one bar. `verdicts` has a column for each metric, the goal's first."""

    verdicts: Sequence[Column]
    priority: Column
    harms: Column  # on how many guardrails, and in how many groups, each arm is Worse
    challenger: Expr  # the leading challenger's place among the arms
    bar: Expr
    decision: Expr


def add_evidence(
    add: AddColumn, comparison: Comparison, challengers: Integers, smallest_lift: Expr
) -> Evidence:
    contrast = comparison.contrast
    best = add("P(best)", comparison.best, CHANCE)
    beats = add("P(beats control)", contrast.beats, CHANCE, challengers)
    return Evidence(
        add,
        comparison,
        challengers,
        best,
        beats,
        add("Too few", comparison.too_few_against_control(beats), GENERAL, challengers),
        add("Cross-check", contrast.cross_check(beats), CHANCE, challengers),
        add("P(no real difference)", contrast.within(smallest_lift), CHANCE, challengers),
        add("Relative variance", contrast.variance, ANY_SIZE, challengers),
    )


def read_out(
    metrics: Sequence[Evidence],
    add_fact: AddFact,
    level: Expr,
    comparisons: int,
    *,
    is_running: bool,
    bad_split: Term = False,
    groups_harmed: Expr | None = None,
) -> Readout:
    """Judge a test.

    Args:
        metrics: the goal, and then the guardrails.
        add_fact: where the values of the whole test go.
        level: the probability inside a credible interval.
        comparisons: how many arms there are besides the control.
        is_running: whether to use the bar that may be checked every day.
        bad_split: whether the arms' sizes do not fit their planned shares.
        groups_harmed: for a row of the goal's table, in how many groups its arm is Worse.
    """
    goal, kind = metrics[0], "running" if is_running else "fixed"
    group, place = goal.comparison.peers.group, goal.comparison.peers.place
    bars, verdicts = [], []
    for metric in metrics:
        shared = comparisons if metric is goal else guardrail_tests(comparisons, len(metrics) - 1)
        needed = bar_for(level, shared, metric.variance if is_running else None)
        bars.append(metric.add(f"Bar ({kind})", needed, CHANCE, metric.challengers))
        too_few = too_few_at(bars[-1], metric.too_few, metric.beats, metric.cross_check)
        judged = verdict(too_few, metric.beats, metric.negligible, bars[-1])
        verdicts.append(metric.add(f"Verdict ({kind})", judged, GENERAL, metric.challengers))

    def add(header: str, formula: Expr, number_format: str = GENERAL) -> Column:
        return goal.add(f"{header} ({kind})", formula, number_format, goal.challengers)

    def guardrails_harmed(place: Expr) -> Term:
        return sum(xl.INDEX(group(column), place).equals(WORSE) for column in verdicts[1:])

    in_groups = 0 * place if groups_harmed is None else groups_harmed
    harms = add("Harms", guardrails_harmed(place) + in_groups)
    ranks = add("Priority", priority(goal.best, verdicts[0]), DECIMAL)
    first = xl.MATCH(xl.MAX(group(ranks)), group(ranks), 0)
    challenger = add_fact(f"Leading challenger's place ({kind})", first)
    its_bar = add_fact(f"Its bar ({kind})", xl.INDEX(group(bars[0]), challenger))
    decided = decision(
        group(goal.best),
        group(verdicts[0]),
        challenger,
        its_bar,
        bad_split=bad_split,
        worse_on_guardrail=len(metrics) > 1 and guardrails_harmed(challenger) > 0,  # type: ignore[operator]
        worse_in_group=xl.INDEX(group(harms), challenger) > guardrails_harmed(challenger),
    )
    return Readout(
        verdicts, ranks, harms, challenger, its_bar, add_fact(f"Decision ({kind})", decided)
    )


def bar_for(level: Expr, comparisons: Term, variance: Expr | None) -> Expr:
    """The bar. Where the data give no variance yet, the fixed one stands in for the running."""
    fixed = bar(level, comparisons)
    if variance is None:
        return fixed
    return xl.IF(xl.ISTEXT(variance), fixed, bar(level, comparisons, variance))
