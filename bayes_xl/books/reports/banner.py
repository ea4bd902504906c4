"""The sentences at the top of an experiment's Summary. The first must suffice to decide."""

import numpy as np

from bayes_xl.books.reports.cautions import (
    on_groups,
    on_guardrails,
    on_others,
    on_outliers,
    on_split,
)
from bayes_xl.books.reports.narrator import Narrator
from bayes_xl.books.reports.wording import signed
from bayes_xl.cells.number_formats import COUNT, DECIMAL
from bayes_xl.formulas.expressions import Dialect, Expr, Term, cases, expr, join, xl
from bayes_xl.formulas.phrases import number, percent, sentence, typed_percent
from bayes_xl.metrics import decision as rule

POWER = 0.8  # of the new test that an undecided one suggests
HOPELESS = 1000  # times the present size
DAYS = {"day": 1, "week": 7, "month": 30}


def add_banner(narrator: Narrator) -> None:
    frame = narrator.frame
    guardrails, groups, split = on_guardrails(narrator), on_groups(narrator), on_split(narrator)
    harm = xl.IF(expr(guardrails.harm).equals(""), groups.harm, guardrails.harm)
    harm = narrator.keep("The harm that the headline names", harm)
    decided = narrator.decided
    is_open = xl.OR(decided(rule.TOO_FEW), decided(rule.UNDECIDED))
    is_flat = xl.OR(decided(rule.NO_DIFFERENCE), decided(rule.UNDECIDED))
    may_ship = xl.OR(narrator.own("Verdict").equals(rule.BETTER), decided(rule.NO_DIFFERENCE))
    doubts = join(xl.IF(is_open, "", split.doubt), xl.IF(may_ship, guardrails.doubt, ""))
    doubts = narrator.keep("Doubts", doubts)
    headline = join(
        _headline(narrator, harm),
        xl.IF(
            xl.AND(is_flat, harm.differs("")), narrator.say(" But {arm} is {harm}.", harm=harm), ""
        ),
        xl.IF(
            doubts.equals(""), "", join(" Check first:", xl.RIGHT(doubts, xl.LEN(doubts) - 1), ".")
        ),
    )
    frame.headline(headline)
    for text in (
        _effect(narrator),
        guardrails.line,
        groups.line,
        on_others(narrator),
        _odds(narrator),
    ):
        if text is not None:
            frame.finding(text)
    frame.finding(_next_step(narrator))
    if split.line is not None:
        frame.finding(split.line, may_appear=frame.book.dialect is Dialect.ADDIN)


def _headline(narrator: Narrator, harm: Expr) -> Expr:
    change = narrator.keep("Its change", narrator.change(narrator.goal))

    def say(wording: str) -> Expr:
        return narrator.say(wording, change=change, harm=harm)

    wins, keep = "{arm} wins on {goal}", "Keep {control}: it wins on {goal}, and"
    if not narrator.has_direction:
        wins = "{arm} has the highest {noun} on {goal}"
        keep = "The control, {control}, has the highest {noun} on {goal}:"
    same, unsure = "{arm} is within {smallest} of", "the data cannot tell {arm} from"
    if len(narrator.arms.names) > 2:
        same = "no arm is over {smallest} {better} than"
        unsure = "no arm is shown to be {better} than"
    said: dict[str, Term] = {
        rule.BAD_SPLIT: "Bad split: do not act on this test, as its arms' sizes are wrong.",
        rule.TOO_FEW: "Too few trials to name a winner.",
        rule.TRADE_OFF: say(
            "Trade-off: {arm} is {better} than {control} on {goal} ({change}), but {harm}."
        ),
        rule.WINNER: xl.IF(
            narrator.own("P(beats control)") > 0.5,
            say(wins + ": {change} than {control}."),
            say(keep + " {arm} is {change}."),
        ),
        rule.BETTER_THAN_CONTROL: _better_arms(narrator, change),
        rule.HARM: say(
            "Harm: {arm} is {harm}, and is not shown to be {better} than {control} on {goal}."
        ),
        rule.NO_DIFFERENCE: xl.IF(
            narrator.own("Verdict").equals(rule.WORSE),
            say("No arm is {better} than {control} on {goal}: even {arm} is {change}."),
            say("No real difference: " + same + " {control} on {goal}."),
        ),
    }
    undecided = say("Undecided: " + unsure + " {control} on {goal}.")
    return cases(*((narrator.decided(d), text) for d, text in said.items()), otherwise=undecided)


def _better_arms(narrator: Narrator, change: Expr) -> Expr:
    readout, say = narrator.readout, narrator.say
    is_better = readout.verdicts[0].all.equals(rule.BETTER)
    count, others = narrator.others(is_better)
    but = xl.IF(
        xl.SUMPRODUCT(is_better * (readout.harms.all > 0)) > 0,
        say("but not all without harm elsewhere: {arm} shows none"),
        say("and {arm} leads, though not clearly"),
    )
    alone = "{arm} is {better} than {control} on {goal} ({change}), but not clearly the best."
    several = "{arm} and {others} are {better} than {control} on {goal}, {but}."
    return xl.IF(count.equals(0), say(alone, change=change), say(several, others=others, but=but))


def _effect(narrator: Narrator) -> Expr:
    """The lift or else the difference. A stored interval drops out when the level changes."""
    frame, own, clauses = narrator.frame, narrator.own, []
    for measure, words in ("Difference", frame.metric.phrase), ("Lift", signed):
        ends = sentence(
            ", between {lower} and {upper} with {level} probability",
            lower=words(own(f"{measure} lower")),
            upper=words(own(f"{measure} upper")),
            level=typed_percent(frame.inputs.level),
        )
        clauses.append(join(f"{measure.lower()} of ", words(own(measure)), xl.IFERROR(ends, "")))
    figures = narrator.say(
        "On {goal}, {arm} has {versus} for {control}: a {effect}.",
        versus=narrator.versus(narrator.goal),
        effect=xl.IF(xl.ISTEXT(own("Lift")), *clauses),
    )
    sizes = narrator.goal.columns["Size"].all
    scant = narrator.say(
        "The smallest arm, {arm}, has {size} {unit}. " + frame.metric.why_too_few,
        arm=narrator.arm(xl.MATCH(xl.MIN(sizes), sizes, 0)),
        size=number(xl.MIN(sizes)),
    )
    has_too_few = xl.OR(narrator.decided(rule.TOO_FEW), own("Verdict").equals(rule.TOO_FEW))
    return xl.IF(has_too_few, scant, figures)


def _odds(narrator: Narrator) -> Expr:
    """The probability beside the bar and, where it differs, the decision at the other bar."""
    settings, say = narrator.frame.inputs.settings, narrator.say
    bar, beats = narrator.readout.bar, narrator.own("P(beats control)")
    is_same = narrator.own("Verdict").equals(rule.NO_DIFFERENCE)
    negligible = xl.INDEX(narrator.goal.evidence.negligible.all, narrator.readout.challenger)
    chance = xl.IF(is_same, negligible, xl.MAX(beats, 1 - xl.SUM(beats)))
    chance = narrator.keep("The probability of what it seems to be", chance)
    decimals = xl.IF(xl.ABS(chance - bar) < 0.001, 3, 1)
    odds = say(
        "The probability that {arm} is {side} {control} is {chance}, and the bar for a verdict is "
        "{bar}.",
        side=cases(
            (is_same, say("within {smallest} of")),
            (beats < 0.5, say("{worse} than")),
            otherwise=say("{better} than"),
        ),
        chance=percent(chance, decimals),
        bar=percent(bar, decimals),
    )
    odds = xl.IF(xl.OR(narrator.decided(rule.TOO_FEW), narrator.decided(rule.BAD_SPLIT)), "", odds)
    if not settings.has_dates:
        return odds
    other = narrator.overall.readouts[1].decision
    lead_in = " Without --final, the bar allows for peeking, and the decision is: "
    if settings.is_running:
        lead_in = " If its planned end has come (--final), the decision is: "
    return join(odds, xl.IF(narrator.decided(other), "", join(lead_in, other, ".")))


def _next_step(narrator: Narrator) -> Expr:
    """What would settle an undecided test, if the difference seen so far is the true one."""
    frame, keep, readout = narrator.frame, narrator.keep, narrator.readout
    is_running = frame.inputs.settings.is_running
    is_open = xl.AND(
        narrator.decided(rule.UNDECIDED), narrator.own("Verdict").equals(rule.UNDECIDED)
    )
    beats = xl.MEDIAN(1e-9, narrator.own("P(beats control)"), 1 - 1e-9)
    z = keep("Its z-score", xl.MAX(1e-6, xl.ABS(xl.NORM_S_INV(beats))), DECIMAL)
    variance = xl.INDEX(narrator.goal.evidence.variance.all, readout.challenger)
    growth = expr(1)
    for _ in range(4 if is_running else 1):  # the running bar moves with the size
        needed = xl.NORM_S_INV(readout.bar) + xl.NORM_S_INV(POWER)
        if is_running:
            others = len(narrator.arms.names) - 1
            needed = rule.running_z(frame.inputs.level, others, variance / growth)
        growth = keep("Times its size that it needs", xl.IF(is_open, (needed / z) ** 2, 1), DECIMAL)

    size = keep("Its size", xl.SUM(narrator.goal.columns["Size"].all), COUNT)
    days: Term = ""
    if history := frame.study.history:
        span = int(np.ptp(history.periods).astype(int)) + DAYS[history.every]
        length = xl.MAX(1, xl.ROUNDUP((growth - int(is_running)) * span, 0))
        length = keep("Days that it needs", length, COUNT)
        days = join(", or ", _about(length), xl.IF(length > 1, " days", " day"))
    wording = (
        "A difference of this size takes about {more} more {unit} to show: plan a new test of "
        "{total}{days}. Reading this one again as data come in would bring false winners."
    )
    if is_running:
        wording = "If the difference holds, to show that {arm} is {side} "
        wording += "takes about {more} more {unit}{days}."
    side = xl.IF(beats < 0.5, narrator.say("{worse}"), narrator.say("{better}"))
    more = _about(xl.MAX(growth - 1, 0.01) * size)
    outliers = expr(on_outliers(narrator))
    return cases(
        (xl.NOT(is_open), ""),
        (outliers.differs(""), outliers),
        (growth > HOPELESS, f"A difference this small takes over {HOPELESS:,} times as much data."),
        otherwise=narrator.say(
            wording, more=more, total=_about(growth * size), days=days, side=side
        ),
    )


def _about(amount: Expr) -> Expr:
    """To two significant digits."""
    return number(xl.ROUND(amount, 1 - xl.INT(xl.LOG10(amount))), 2)
