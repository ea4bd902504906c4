"""From the arms' posteriors to their verdicts and one decision, as columns of any table of arms.

The table may hold one test, as among a report's workings, or thousands of simulated ones.
"""

from collections.abc import Callable, Sequence
from functools import partial

from bayes_xl.books.reports.estimates import AddColumn
from bayes_xl.cells.number_formats import ANY_SIZE, CHANCE, DECIMAL, GENERAL
from bayes_xl.formulas.expressions import Expr, Term, expr, xl
from bayes_xl.metrics import decision as rule
from bayes_xl.metrics.comparison import Comparison
from bayes_xl.metrics.statistics import Integers


class Evidence:
    """Adds the columns that one metric's verdicts rest on. None of them depends on the level.

    `challengers` are the rows other than a control's.
    """

    def __init__(
        self, add: AddColumn, comparison: Comparison, challengers: Integers, smallest_lift: Expr
    ) -> None:
        self.comparison, contrast = comparison, comparison.contrast
        self.best = add("P(best)", comparison.best, CHANCE)
        self.add = partial(add, rows=challengers)
        self.beats = self.add("P(beats control)", contrast.beats, CHANCE)
        self.too_few = self.add("Too few", comparison.too_few_against_control(self.beats), GENERAL)
        self.cross_check = self.add("Cross-check", contrast.cross_check(self.beats), CHANCE)
        self.negligible = self.add("P(no real difference)", contrast.within(smallest_lift), CHANCE)
        self.variance = self.add("Relative variance", contrast.variance, ANY_SIZE)


class Readout:
    """A test judged at one bar.

    Args:
        metrics: the goal, and then the guardrails.
        keep: puts a labelled value of the whole test in a cell.
        level: the probability inside a credible interval.
        comparisons: how many arms there are besides the control.
        is_running: whether to use the bar that may be checked every day.
        bad_split: whether the arms' sizes do not fit their planned shares.
        groups_harmed: for a row of the goal's table, in how many groups its arm is Worse.

    Attributes:
        verdicts: a column for each metric.
        harms: on how many guardrails, and in how many groups, each arm is Worse.
        challenger: the leading challenger's place among the arms.
        bar: that challenger's bar on the goal.
    """

    def __init__(
        self,
        metrics: Sequence[Evidence],
        keep: Callable[[str, Expr], Expr],
        level: Expr,
        comparisons: int,
        *,
        is_running: bool,
        bad_split: Term = False,
        groups_harmed: Term = 0,
    ) -> None:
        goal, kind = metrics[0], "running" if is_running else "fixed"
        group, place = goal.comparison.peers.group, goal.comparison.peers.place
        of_guardrail = rule.guardrail_tests(comparisons, len(metrics) - 1)
        bars, self.verdicts = [], []
        for metric in metrics:
            shared = comparisons if metric is goal else of_guardrail
            bar = rule.bar(level, shared, metric.variance if is_running else None)
            bars.append(metric.add(f"Bar ({kind})", bar, CHANCE))
            too_few = rule.too_few_at(bars[-1], metric.too_few, metric.beats, metric.cross_check)
            verdict = rule.verdict(too_few, metric.beats, metric.negligible, bars[-1])
            self.verdicts.append(metric.add(f"Verdict ({kind})", verdict, GENERAL))
        on_goal, *on_guardrails = self.verdicts

        def guardrails_harmed(place: Expr) -> Expr:
            verdicts = (xl.INDEX(group(column), place) for column in on_guardrails)
            return expr(sum(verdict.equals(rule.WORSE) for verdict in verdicts))

        self.harms = goal.add(f"Harms ({kind})", guardrails_harmed(place) + groups_harmed, GENERAL)
        ranks = group(goal.add(f"Priority ({kind})", rule.priority(goal.best, on_goal), DECIMAL))
        first = xl.MATCH(xl.MAX(ranks), ranks, 0)
        self.challenger = challenger = keep(f"Leading challenger's place ({kind})", first)
        self.bar = keep(f"Its bar ({kind})", xl.INDEX(group(bars[0]), challenger))
        decision = rule.decision(
            group(goal.best),
            group(on_goal),
            challenger,
            self.bar,
            bad_split=bad_split,
            worse_on_guardrail=guardrails_harmed(challenger) > 0,
            worse_in_group=xl.INDEX(group(self.harms), challenger) > guardrails_harmed(challenger),
        )
        self.decision = keep(f"Decision ({kind})", decision)
