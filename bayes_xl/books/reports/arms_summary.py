"""The Summary of an experiment: which arm leads, by how much, and whether the groups agree."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayes_xl.books.cells import Column
from bayes_xl.books.formulas import Expr, Known, Raw, Term, cases, join, xl
from bayes_xl.books.guards import guarded
from bayes_xl.books.phrases import (
    a_probability,
    count,
    percent,
    sentence,
    signed_percent,
    typed_percent,
)
from bayes_xl.books.reports import comparison as rules
from bayes_xl.books.reports.calculating import known
from bayes_xl.books.reports.chart import IntervalChart
from bayes_xl.books.reports.comparison import LEADS, TOO_FEW, WINNER, Comparison, Peers
from bayes_xl.books.reports.estimates import AddColumn, Estimates, add_estimates, style_of
from bayes_xl.books.reports.extracts import MOST_SHOWN, first_rows
from bayes_xl.books.reports.frame import Frame
from bayes_xl.books.reports.model import Arms, Integers
from bayes_xl.books.reports.other_priors import add_other_priors, moves
from bayes_xl.books.reports.wording import clipped, quoted
from bayes_xl.books.styles import CHANCE, COUNT, GENERAL
from bayes_xl.books.table import Table


@dataclass(frozen=True)
class Pooled:
    """The arms, each summed over the groups. An arm is found by its name, so sorts do no harm."""

    names: Column  # cut short where they are long
    estimates: Estimates
    comparison: Comparison
    groups_led: Column | None

    def name(self, place: Term) -> Expr:
        return quoted(xl.INDEX(self.names.all, place))


def summarise_arms(frame: Frame, arms: Arms) -> None:
    pooled = _add_pooled(frame, arms)
    if pooled.groups_led:
        _add_first_groups(frame, arms)

    leader = Raw("Leader")  # a working, further down the page
    priors = add_other_priors(frame)
    counts = pooled.estimates.successes.all, pooled.estimates.trials.all
    chance = rules.chance_under((priors.alpha, priors.beta), *counts, leader, frame.inputs)
    chances = priors.table.results("Leader's P(best)", chance, CHANCE)

    frame.add_notes()
    best = pooled.comparison.best.all
    frame.page.working(
        "The leader's place among the arms", xl.MATCH(xl.MAX(best), best, 0), name="Leader"
    )
    verdict = _verdict(frame, pooled, leader)
    if pooled.groups_led:
        _describe_groups(frame, arms, pooled, pooled.groups_led, leader, verdict)
    else:
        frame.headline(verdict)
        frame.finding(_against_control(frame, arms, pooled, leader))
    # A lead that is no finding gets no figure here either.
    is_finding = xl.INDEX(pooled.comparison.finding.all, leader).differs(TOO_FEW)
    subject = join(
        "the pooled " if pooled.groups_led else "the ", "P(best) of ", pooled.name(leader)
    )
    see_table = "See below how the lead depends on the prior."
    frame.finding(xl.IF(is_finding, moves(subject, chances, percent), see_table))
    for rule in rules.FEWEST_TRIALS, rules.NEUTRAL_WEIGHT, rules.LARGEST_DROP:
        frame.add_rule(rule)


def _add_pooled(frame: Frame, arms: Arms) -> Pooled:
    page, size = frame.page, len(arms.names)
    pooled = ", pooled over the groups" if arms.group_count > 1 else ""
    chart = IntervalChart(page, f"Each arm's rate{pooled}", "Arm", size, beside=True)
    page.heading(f"How the arms compare{pooled}")
    comparing = page.table(size)
    page.heading(f"Each arm's rate{pooled}")
    estimating = page.table(size)

    names = frame.results.arm_names = estimating.labels(arms.column, arms.names)
    short_names = comparing.labels(arms.column, [clipped(name) for name in names.cells])
    estimates = _add_pooled_estimates(frame, arms, estimating, names)
    interval = estimates.mean, estimates.lower, estimates.upper
    chart.plot(estimating, short_names, *interval, estimates.rate_format)

    peers = Peers(
        own=lambda column: xl.INDEX(column.all, comparing.position),
        group=lambda column: column.all,
        control=lambda column: column.at(0),
        place=comparing.position,
    )
    add = _adding_to(comparing)
    comparison = rules.add_comparison(add, estimates, arms.pooled(), peers, frame.inputs)
    groups_led = _add_groups_led(frame, arms, add, peers.own(names)) if pooled else None
    return Pooled(short_names, estimates, comparison, groups_led)


def _add_pooled_estimates(frame: Frame, arms: Arms, table: Table, names: Column) -> Estimates:
    add, of_rows = _adding_to(table), frame.results.estimates
    is_arm = xl.EXACT(frame.results.labels[arms.column].all, names)

    def add_sum(header: str, counts: Column) -> Column:
        total = guarded(frame.complete, xl.SUMPRODUCT(is_arm * counts.all))
        return add(header, total, arms.sums(counts.values), COUNT)

    successes, trials = add_sum("Successes", of_rows.successes), add_sum("Trials", of_rows.trials)
    return add_estimates(add, successes, trials, frame.inputs)


def _adding_to(table: Table) -> AddColumn:
    def add(
        header: str, formula: Expr, values: Any, number_format: str, rows: Integers | None = None
    ) -> Column:
        cells = [
            known(formula, value) if rows is None or row in rows else None
            for row, value in enumerate(values)
        ]
        column = table.add(header, cells, style_of(header), number_format)
        column.values = values
        return column

    return add


def _add_groups_led(frame: Frame, arms: Arms, add: AddColumn, name: Expr) -> Column:
    assert frame.results.comparison
    findings = frame.results.comparison.finding
    is_arm = xl.EXACT(frame.results.labels[arms.column].all, name)
    formula = xl.SUMPRODUCT(is_arm * (findings.all.equals(WINNER) + findings.all.equals(LEADS)))
    led = arms.sums((findings.values == WINNER) | (findings.values == LEADS))
    return add("Groups led", formula, led, COUNT)


def _add_first_groups(frame: Frame, arms: Arms) -> None:
    """The chart and the table of as many whole groups as are easy to take in."""
    study, page, results = frame.study, frame.page, frame.results
    assert results.comparison
    size = int(arms.edges[arms.edges <= MOST_SHOWN][-1]) or MOST_SHOWN
    title = "Each group" if size == len(study) else f"The first {size} rows of Results"
    subject = " / ".join(study.naming)
    page.heading(title)
    chart = IntervalChart(
        page, "Each arm's rate within its group", "Group and arm", size, beside=False
    )
    table = page.table(size)
    names = table.labels(subject, [])
    extract = first_rows(table, results, size)
    extract.fill_names(names, [results.labels[name] for name in study.naming])
    _, _, mean, lower, upper = extract.repeat_estimates(results.estimates)
    extract.repeat_unless_blank("P(best)", results.comparison.best, CHANCE)
    extract.repeat_unless_blank("Finding", results.comparison.finding, GENERAL)
    chart.plot(table, names, mean, lower, upper, results.estimates.rate_format)


def _verdict(frame: Frame, pooled: Pooled, leader: Expr) -> Expr:
    inputs = frame.inputs
    finding = xl.INDEX(pooled.comparison.finding.all, leader)
    chance = frame.page.working("Its P(best)", xl.INDEX(pooled.comparison.best.all, leader), CHANCE)
    terms = {"arm": pooled.name(leader), "chance": a_probability(chance)}
    odds = f"{{chance}} of the {inputs.best} rate"
    return join(
        cases(
            (finding.equals(WINNER), sentence(f"{{arm}} wins, with {odds}", **terms)),
            (
                finding.equals(LEADS),
                sentence(f"No winner yet: {{arm}} leads, with {odds}", **terms),
            ),
            (finding.equals(TOO_FEW), "Too few trials to name a winner"),
            otherwise="No winner: the leading arms are tied",
        ),
        f" {inputs.direction}.",
    )


def _against_control(frame: Frame, arms: Arms, pooled: Pooled, leader: Expr) -> Expr:
    """The control's name, and the leader's lift over it or why its lead is no finding."""
    comparison, trials = pooled.comparison, pooled.estimates.trials.all
    finding = xl.INDEX(comparison.finding.all, leader)
    smallest = xl.MATCH(xl.MIN(trials), trials, 0)
    doubt = sentence(
        "{arm} has only {trials} trial{s}, so the lead owes too much to the prior.",
        s=xl.IF(xl.MIN(trials).equals(1), "", "s"),
        arm=pooled.name(smallest),
        trials=count(xl.MIN(trials)),
    )
    if not arms.has_control:
        return join(
            "The control has no rows here.", xl.IF(finding.equals(TOO_FEW), join(" ", doubt), "")
        )
    lift = sentence(
        "{pooled}{arm} has a lift over it of {lower} to {upper}, with {level} probability.",
        pooled="Pooled, " if pooled.groups_led else "",
        arm=pooled.name(leader),
        lower=signed_percent(xl.INDEX(comparison.lift_lower.all, leader)),
        upper=signed_percent(xl.INDEX(comparison.lift_upper.all, leader)),
        level=typed_percent(frame.inputs.level),
    )
    outcome = cases(
        (finding.equals(TOO_FEW), doubt),
        (finding.equals(""), ""),
        (leader.equals(1), "No other arm is as likely to be the best."),
        otherwise=xl.IFERROR(lift, ""),
    )
    return xl.TRIM(
        sentence("The control is {control}. {outcome}", control=pooled.name(1), outcome=outcome)
    )


def _describe_groups(
    frame: Frame, arms: Arms, pooled: Pooled, led: Column, leader: Expr, verdict: Expr
) -> None:
    """The findings, unless most groups point away from the pooled leader: then that comes first."""
    page = frame.page
    assert frame.results.comparison
    best = frame.results.comparison.best
    # P(best) sums to 1 in each group that has rivals.
    contested = Known(xl.ROUND(xl.SUM(best.all), 0), int((np.diff(arms.edges) > 1).sum()))
    groups = page.working("Groups with arms to compare", contested, COUNT)
    rival = page.working("Place of the arm that leads most", xl.MATCH(xl.MAX(led.all), led.all, 0))
    leads_pooled = rules.leads(xl.MAX(pooled.comparison.best.all), pooled.comparison.best.all)
    most = xl.AND(leads_pooled, rival.differs(leader), xl.MAX(led.all) > groups / 2)
    reversal = page.working("Most groups point the other way", most, name="Reversal")
    for cell in pooled.comparison.finding.cells:  # no arm wins against most of its groups
        assert cell.content is not None
        cell.content = xl.SUBSTITUTE(cell.content, xl.IF(reversal, WINNER, LEADS), LEADS)

    terms = {"arm": pooled.name(leader), "rival": pooled.name(rival), "groups": count(groups)}
    reversed_headline = sentence(
        "{rival} leads in {led} of {groups} groups, but the pooled figure points the other way "
        f"{frame.inputs.direction}.",
        led=count(xl.MAX(led.all)),
        **terms,
    )
    paradox = sentence(
        "Pooled, {arm} leads, yet most groups disagree, as in Simpson's paradox. "
        "Judge each group by itself: there is no overall winner.",
        **terms,
    )
    agreement = sentence(
        "That is with the groups pooled. Taking each by itself, {arm} leads in {led} of {groups}.",
        led=count(xl.INDEX(led.all, leader)),
        **terms,
    )
    frame.headline(xl.IF(reversal, reversed_headline, verdict))
    frame.finding(xl.IF(reversal, paradox, agreement))
    frame.finding(_against_control(frame, arms, pooled, leader))
