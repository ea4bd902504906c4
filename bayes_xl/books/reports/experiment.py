"""The Summary of an experiment: the decision, the scorecard, the charts and the groups."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from bayes_xl.books.layout import styles
from bayes_xl.books.layout.book import Book
from bayes_xl.books.layout.guards import guarded
from bayes_xl.books.layout.listing import text_width
from bayes_xl.books.layout.page import Page
from bayes_xl.books.layout.references import Column
from bayes_xl.books.layout.table import Table
from bayes_xl.books.reports.banner import Banner
from bayes_xl.books.reports.estimates import style_of
from bayes_xl.books.reports.frame import Frame
from bayes_xl.books.reports.model import Arms, Study
from bayes_xl.books.reports.overall import Entries, Overall
from bayes_xl.books.reports.results import HARMED, as_numbers
from bayes_xl.books.reports.trend import Trend
from bayes_xl.cells.number_formats import CHANCE, COUNT, GENERAL, SIGNED_PERCENT, TYPED_PERCENT
from bayes_xl.formulas.expressions import Dialect, xl
from bayes_xl.formulas.phrases import count, sentence, typed_percent
from bayes_xl.functions.domains import OPEN_PROBABILITY
from bayes_xl.metrics import decision as rule

MOST_ROWS = 24  # of the scorecard, and of the groups, on the Summary
BAR_HEIGHT, CHART_FRAME, TREND_HEIGHT = 30, 130, 300  # pixels
NUMBER_WIDTH, VERDICT_WIDTH, WORKINGS_WIDTH = 92, 136, 120
MOST_WORKINGS = 44  # columns of a table among the workings
BRIEF = "Size", "Estimate", "Lift", "Lift lower", "Lift upper", "P(beats control)", "P(best)"
GROUP_COLUMNS = {
    "Size": COUNT,
    "Estimate": GENERAL,
    **dict.fromkeys(("Lift lower", "Lift upper"), SIGNED_PERCENT),
    **dict.fromkeys(("P(beats control)", "P(best)"), CHANCE),
    **dict.fromkeys((HARMED, "Finding"), GENERAL),
}
LIMITS = rule.FEWEST_TRIALS, rule.NEUTRAL_WEIGHT, rule.LARGEST_DROP, rule.FEWEST_NONZERO


class Experiment(Frame):
    """The Summary of one test. Its top is filled in last, as it reads the settings below it."""

    def __init__(self, book: Book, study: Study, arms: Arms) -> None:
        page, entries = _start_page(book, study, arms), _entries_in_brief(study, arms)
        is_whole = len(entries) == len(study.endpoints) * len(arms.names)
        page.heading("Scorecard" if is_whole else "Scorecard: the arms that look best on the goal")
        brief = page.table(len(entries))
        lower = ", ".join(f"“{each.name}”" for each in study.endpoints if each.lower_is_better)
        direction = lower and f" Lower is better for {lower}."
        page.note(f"Lift is the change from the control, with its credible interval.{direction}")
        lifts = page.keep_space(CHART_FRAME + BAR_HEIGHT * (len(entries) - len(study.endpoints)))
        has_trend = study.history and study.history.has_every_arm.sum() > 1
        trend_space = page.keep_space(TREND_HEIGHT) if has_trend else None
        groups = _keep_groups(page, study, arms) if arms.group_count > 1 else None
        page.heading("The rule")
        self._decision = page.result("Decision", "", name="Decision")
        bar = page.result("The bar", "", CHANCE, name="Bar", note=_why_that_bar(study, arms))
        label, lift = "Smallest lift that matters", study.settings.smallest_lift
        smallest_lift = page.input(
            label, lift, OPEN_PROBABILITY, TYPED_PERCENT, name="SmallestLift"
        )
        if book.dialect is Dialect.PORTABLE:  # no verdict could follow it
            smallest_lift.style = styles.WORKING

        super().__init__(book, study, page, _start_workings(book, page))
        self._overall = overall = Overall(self, arms, smallest_lift)
        self._decision.content = overall.readouts[0].decision
        bar.content = overall.readouts[0].bar
        Banner(self, arms, overall, smallest_lift).add()
        overall.fill(brief, entries, ("Metric", "Arm", *BRIEF, "Verdict"))
        lifts.draw(overall.lift_chart(entries))
        self._scorecard = self._add_scorecard()
        self._trend = study.history and Trend(self, arms, study.history)
        if self._trend and trend_space:
            trend_space.draw(self._trend.chart(overall.challenger))
        if groups:
            _fill_groups(self, arms, groups)
        if self.metric.parameters:
            self._add_leader_under_priors()
        self.add_notes()
        self.add_limits(*LIMITS)

    def outputs(self) -> dict[str, Any]:
        scorecard = {}
        for header, column in self._scorecard.items():
            cells, is_text = self.book.values(column.all), header in ("Metric", "Arm", "Verdict")
            scorecard[header] = [text or "" for text in cells] if is_text else as_numbers(cells)
        return super().outputs() | {
            "decision": self.book.value(self._decision),
            "scorecard": scorecard,
            "trend": self._trend.table() if self._trend else {},
        }

    def _add_scorecard(self) -> dict[str, Column]:
        """The sheet with every metric, arm and column."""
        overall = self._overall
        headers = ["Metric", *overall.scores[0].columns]
        widths = [*self.page.widths[:2], *[104] * (len(headers) - 3), VERDICT_WIDTH]
        entries = [*product(range(len(overall.scores)), range(overall.names.size))]
        table = self.book.page("Scorecard", None, widths=widths).table(len(entries))
        columns = overall.fill(table, entries, headers)
        for header, column in columns.items():  # on one line, for scripts that read the sheet
            column.header.content = header
        return columns

    def _add_leader_under_priors(self) -> None:
        evidence, (table, priors) = self._overall.scores[0].evidence, self.add_other_priors()
        chances = evidence.best.all
        place = xl.IF(xl.ISTEXT(xl.INDEX(chances, 1)), 1, xl.MATCH(xl.MAX(chances), chances, 0))
        leader = replace(evidence.comparison, peers=replace(evidence.comparison.peers, place=place))
        table.results("Leader's P(best)", leader.best_under(priors), CHANCE)


class SeparateTests(Frame):
    """The page for arms that cannot be compared overall, where each group is a test of its own."""

    def __init__(self, book: Book, study: Study, arms: Arms) -> None:
        page = _start_page(book, study, arms)
        groups = _keep_groups(page, study, arms)
        super().__init__(book, study, page, _start_workings(book, page))
        _fill_groups(self, arms, groups)
        self.add_notes()
        self.add_limits(*LIMITS)

        columns, keep = self.results.sheet.columns, self.workings.working
        has_won = columns["Finding"].all.equals(rule.WINNER)
        is_control = columns["P(beats control)"].all.equals("")
        kept = keep("Groups that a control wins", xl.SUMPRODUCT(has_won * is_control), COUNT)
        won = keep("Groups that a challenger wins", xl.SUMPRODUCT(1 * has_won) - kept, COUNT)
        tests = len({*arms.control_rows[arms.challengers].tolist()})
        wording = "Not comparable: the arms were mostly not tried side by side."
        if tests > 1:
            wins = "is clearly highest" if self.goal.lower_is_better is None else "wins"
            wording += f" Each of {tests:,} groups is a test of its own: a challenger {wins} in "
            wording += "{won}, and the control in {kept}."
        headline = sentence(wording, won=count(won), kept=count(kept))
        self.headline(guarded(self.results.holds, headline))
        chance = sentence(
            "Results compares each group's arms with its own control. Where they are alike, up to "
            "{share} of such tests still name a winner, which may be the control.",
            share=typed_percent(1 - self.inputs.level),
        )
        self.finding(guarded(self.results.holds, chance if tests > 1 else ""))

    def outputs(self) -> dict[str, Any]:
        return super().outputs() | {"decision": rule.NOT_COMPARABLE}


def _start_page(book: Book, study: Study, arms: Arms) -> Page:
    goal = study.goal
    longest = " / ".join(max(study.labels[key], key=len) for key in study.groups)
    firsts = "Smallest lift that matters...", longest, *(each.name for each in study.endpoints)
    number = max(NUMBER_WIDTH, text_width([f"{goal.statistics.size.sum(dtype=float):,.0f}"]))
    widths = text_width(firsts), text_width([*arms.names, rule.BETTER_THAN_CONTROL])
    better = "taken to be better" if goal.lower_is_better is None else "better"
    subtitle = f"The goal is {goal.definition}, from {study.source}. "
    subtitle += f"{goal.words.better.capitalize()} is {better}."
    return book.page("Summary", study.title, subtitle, (*widths, *[number] * 7, VERDICT_WIDTH))


def _start_workings(book: Book, summary: Page) -> Page:
    widths = max(300, summary.widths[1]), *[WORKINGS_WIDTH] * MOST_WORKINGS
    subtitle = "How the Summary's figures come about. Nothing here is meant to be typed over."
    return book.page("Workings", "Workings", subtitle, widths)


def _entries_in_brief(study: Study, arms: Arms) -> Entries:
    """The Summary's rows: of many arms, the control and those that look best on the goal."""
    observed = study.goal.statistics.summed(arms.of_row, len(arms.names)).observed[1:]
    ranked = 1 + np.argsort(observed if study.goal.is_lower else -observed, kind="stable")
    shown = sorted(ranked[: max(1, MOST_ROWS // len(study.endpoints) - 1)].tolist())
    return [*product(range(len(study.endpoints)), (0, *shown))]


def _why_that_bar(study: Study, arms: Arms) -> str:
    others = len(arms.names) - 1
    comparisons = f"{others:,} comparison{'s' * (others > 1)} with the control"
    reason = f"For a test that is read once, at its planned end, with {comparisons}."
    if study.settings.is_running:
        reason = f"High enough to be checked every day, for {comparisons}."
    if rule.guardrail_tests(1, len(study.endpoints) - 1) > 1:
        reason += " A guardrail's is higher, as there are many."
    return reason


def _keep_groups(page: Page, study: Study, arms: Arms) -> Table:
    """A table for as many whole groups as are easy to take in."""
    size = int(arms.edges[arms.edges <= MOST_ROWS][-1]) or MOST_ROWS
    page.heading("Each group" if size == len(study) else f"The first {size} rows of Results")
    return page.table(size)


def _fill_groups(frame: Frame, arms: Arms, table: Table) -> None:
    """The first rows of Results, in whatever order they now stand."""
    results, estimates, keys = frame.results, frame.results.estimates, frame.study.groups
    row = xl.ROW(xl.INDEX(estimates.mean.all, 1)) + table.position - 1
    row = table.aside("Row of Results", guarded(table.position <= xl.ROWS(estimates.mean.all), row))
    table.labels(" / ".join(keys) or "Group", results.name_in(row, keys))
    table.labels(arms.column, xl.INDEX(results.arms.whole, row))
    size = frame.metric.size(estimates.statistics)
    columns = results.sheet.columns | {"Size": size, "Estimate": estimates.mean}
    for header, number_format in (GROUP_COLUMNS | {"Estimate": frame.goal.number_format}).items():
        if header not in columns:
            table.workings("", [])
            continue
        cell = xl.INDEX(columns[header].whole, row)  # alone, it would show a blank as 0
        table.add(header, xl.IF(cell.equals(""), "", cell), style_of(header), number_format)
