"""The decision on a sheet of `ab-test`, its split check, and the sentences that explain it."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from bayes_xl.books.layout.page import NO_ANSWER
from bayes_xl.books.layout.references import Column
from bayes_xl.books.layout.table import Table
from bayes_xl.books.templates.form import WHOLE_COUNT, Form, TemplateBook, Workings
from bayes_xl.cells.number_formats import CHANCE, DECIMAL
from bayes_xl.formulas.expressions import Expr, Term, cases, expr, xl
from bayes_xl.formulas.phrases import decimals_for, fine_percent, percent, quoted, signed_percent
from bayes_xl.functions.domains import POSITIVE, PROBABILITY
from bayes_xl.metrics import decision as rule
from bayes_xl.metrics.metric import Metric

LONGEST_NAME = 100  # letters of an arm's name in a sentence
HEADLINES = {
    rule.BAD_SPLIT: "Bad split: do not act on this test. The arms' sizes do not fit the plan.",
    rule.TOO_FEW: "Too few trials to name a winner.",
    rule.WINNER: "Choose {leader}: it has the {top} {noun}.",
    rule.BETTER_THAN_CONTROL: "{who} better than the control, but no arm is clearly the best.",
    rule.NO_DIFFERENCE: "No real difference: no arm beats the control by over {SmallestLift}.",
}
SOME_ARE_WORSE = "Keep the control: no arm beats it by over {SmallestLift}{and_worse}."
UNDECIDED = "Undecided: no arm is shown to be better than the control{and_worse}."
CLOSE_CALL = "Too close to call: the gap reaches the bar, but fails a more cautious cross-check."
SLIGHT = " But the gap is under {SmallestLift}, the smallest lift that matters."
MISMATCH = "This is a sample ratio mismatch. Find what lost or added subjects, and test again."
UNEQUAL = (
    "The arms' sizes differ by more than chance. If you planned an equal split, distrust the test; "
    "if not, fill in the planned shares."
)


class Arms(NamedTuple):
    """The table of arms, and the test's settings. `columns` holds the others by their headers."""

    metric: Metric
    table: Table
    statistics: Sequence[Column]
    columns: dict[str, Column]
    is_final: Expr
    lower_is_better: Expr
    level: Expr
    smallest_lift: Expr

    def cell(self, header: str, row: Term) -> Expr:
        return xl.INDEX(self.columns[header].all, row)


def add_rule_page(book: TemplateBook) -> Form:
    page = book.page("Rule", "How the decision is made", "The report command has the same rule.")
    page.text(
        "The bar: at the planned end of a test at 95%, it is 97.5% for two arms, and higher for "
        "more. Before the end it is higher still, so that looking every day does no harm. Under "
        "either bar, identical arms are found to differ in at most about 5% of tests.",
        "An arm is Better or Worse than the control if the probability of that reaches the bar. "
        "It makes No real difference if it is as sure to be within the smallest lift that matters.",
        "The test has a Winner if one arm's P(best) reaches the bar, and a Bad split if the arms' "
        "sizes do not fit their planned shares (chi-squared, p < 0.001).",
        "Too few trials: the data fall short of a limit below, or a lead shrinks under a neutral "
        "prior, centred on the rate of all the arms. Then it came from your prior. It is also "
        "the verdict if a lead reaches the bar but fails a more cautious cross-check: a continuity "
        "correction for a rate, the pooled sd for a mean, or half an event more in each arm.",
    )
    page.heading("The limits for Too few trials")
    limits = rule.FEWEST_TRIALS, rule.FEWEST_NONZERO, rule.NEUTRAL_WEIGHT, rule.LARGEST_DROP
    domains = WHOLE_COUNT, WHOLE_COUNT, POSITIVE, PROBABILITY
    for limit, domain in zip(limits, domains, strict=True):
        page.input(limit.label, limit.value, domain, name=limit.name)
    page.headline(expr("A verdict needs a probability that reaches the bar."))  # or the check
    return page


def add_decision(page: Form, arms: Arms, limits: Form) -> None:
    """Decide the test on Workings, and say so on `page`. `limits` is the sheet Rule."""
    best, verdicts, workings = arms.columns["P(best)"], arms.columns["Verdict"], page.workings

    def keep(label: str, value: Expr, name: str) -> Expr:
        return workings.result(label, value, name=page.prefix + name)

    workings.heading(f"{page.name}: the decision")
    priority = xl.IF(arms.table.position > 1, rule.priority(best, verdicts), "")
    ranks = arms.table.aside("Priority", priority, DECIMAL).all
    challenger = workings.working("The leading challenger's row", xl.MATCH(xl.MAX(ranks), ranks, 0))
    bar = keep("Its bar", arms.cell("Bar", challenger), "Bar")
    bad_split, is_unequal = _check_split(workings, arms)
    decided = rule.decision(best.all, verdicts.all, challenger, bar, bad_split=bad_split)
    decision = keep("Decision", decided, "Decision")

    def is_among(*decisions: str) -> Expr:
        return xl.OR(*map(decision.equals, decisions))

    top = keep("Highest P(best)", xl.MAX(best.all), "LeaderChance")
    leader = keep("The arm that has it", arms.cell("Arm", xl.MATCH(top, best.all, 0)), "Leader")
    keep("Its expected loss", arms.cell("Expected loss", xl.MATCH(top, best.all, 0)), "LeaderLoss")
    lead = xl.IF(rule.leads(top, best.all), rule.LEADS, "Tied")
    is_decisive = is_among(rule.BAD_SPLIT, rule.TOO_FEW, rule.WINNER)
    keep("Its finding", xl.IF(is_decisive, decision, lead), "Finding")

    better, worse = (xl.COUNTIF(verdicts.all, verdict) for verdict in (rule.BETTER, rule.WORSE))
    say = partial(
        page.say,
        leader=_quoted(leader),
        top=xl.IF(arms.lower_is_better, "lowest", "highest"),
        noun=arms.metric.noun,
        who=xl.IF(better > 1, better & " arms are", _quoted(arms.cell("Arm", challenger)) & " is"),
        and_worse=xl.IF(
            worse > 0, ", and " & worse & xl.IF(worse > 1, " are", " is") & " worse", ""
        ),
    )
    is_withheld = xl.AND(
        is_among(rule.TOO_FEW), arms.cell("Verdict", challenger).equals(rule.TOO_FEW)
    )
    is_close = xl.AND(is_withheld, xl.NOT(arms.cell("Too few", challenger)))
    is_scant = xl.AND(is_among(rule.TOO_FEW), xl.NOT(is_close))
    is_slight = xl.AND(is_among(rule.WINNER), arms.cell("P(no real difference)", challenger) >= bar)
    answer = cases(
        (is_close, CLOSE_CALL),
        (xl.AND(decision.equals(rule.NO_DIFFERENCE), worse > 0), say(SOME_ARE_WORSE)),
        *((decision.equals(case), say(words)) for case, words in HEADLINES.items()),
        otherwise=say(UNDECIDED),
    )
    caution = xl.IF(is_unequal, " But check the split first.", xl.IF(is_slight, say(SLIGHT), ""))
    fault = xl.IF(limits.ready, NO_ANSWER, "On the sheet Rule, " & limits.check)
    page.headline(answer & caution, "Answer", fault, lines=2)

    effect = _effect(page, arms, challenger)
    page.finding(xl.IF(is_scant, arms.metric.why_too_few, effect), lines=2)
    odds = _odds(page, arms, arms.cell("P(beats control)", challenger), bar)
    page.finding(xl.IF(is_among(rule.BAD_SPLIT, rule.TOO_FEW, rule.NO_DIFFERENCE), "", odds))
    page.finding(cases((bad_split, MISMATCH), (is_unequal, UNEQUAL), otherwise=""))


def _check_split(workings: Workings, arms: Arms) -> tuple[Expr, Expr]:
    """Whether Pearson's chi-squared test rejects the planned shares or, with none, equal ones."""
    if (shares := arms.columns.get("Planned share")) is None:
        return expr(False), expr(False)
    sizes, is_planned = arms.metric.size(arms.statistics), xl.COUNT(shares.all) > 0
    share = xl.IF(is_planned, shares / xl.SUM(shares.all), 1 / xl.COUNT(sizes.all))
    expected = arms.table.aside("Expected size", share * xl.SUM(sizes.all), DECIMAL)
    terms = arms.table.aside("Chi-squared", (sizes - expected) ** 2 / expected, DECIMAL)
    p_value = xl.CHISQ_DIST_RT(xl.SUM(terms.all), xl.COUNT(sizes.all) - 1)
    is_off = workings.working("P-value of the split", p_value, CHANCE) < rule.MISMATCH
    return xl.AND(is_off, is_planned), xl.AND(is_off, xl.NOT(is_planned))


def _effect(page: Form, arms: Arms, row: Expr) -> Expr:
    """A sentence that sets the estimate of the arm in that row against the control's."""
    own, control = arms.cell("Estimate", row), arms.cell("Estimate", 1)
    gap = xl.MAX(5 * xl.ABS(own - control), xl.ABS(own) / 200)  # which sets the decimals
    lift, lower, upper = (arms.cell(header, row) for header in ("Lift", "Lift lower", "Lift upper"))
    size, low, high = (signed_percent(x, decimals_for(lower, upper)) for x in (lift, lower, upper))
    likely = ": a lift of {size}, between {low} and {high} with {Level} probability"
    return page.say(
        "{arm} is estimated at {own}, against {theirs} for {control}{lift}.",
        arm=_quoted(arms.cell("Arm", row)),
        own=arms.metric.phrase(own, gap),
        theirs=arms.metric.phrase(control, gap),
        control=_quoted(arms.cell("Arm", 1)),
        lift=xl.IF(xl.ISNUMBER(lower), page.say(likely, size=size, low=low, high=high), ""),
    )


def _odds(page: Form, arms: Arms, beats: Expr, bar: Expr) -> Expr:
    """A sentence that sets the probability of a lead against the bar."""
    chance = xl.MAX(beats, 1 - beats)
    at_end = rule.bar(arms.level, xl.COUNT(arms.statistics[0].all) - 1)
    decimals = xl.IF(xl.ABS(chance - bar) < 0.001, 3, 1)
    daily = "That allows for looking every day; a planned end needs " & percent(at_end, 2) & "."
    return page.say(
        "The probability that it is {side} is {chance}, and a verdict needs {bar}. {looks}",
        side=xl.IF(beats < 0.5, "worse", "better"),
        chance=percent(chance, decimals),
        bar=fine_percent(bar, decimals),
        looks=xl.IF(arms.is_final, "That bar allows one look, so do not extend the test.", daily),
    )


def _quoted(name: Expr) -> Expr:
    ending = xl.IF(xl.LEN(name) > LONGEST_NAME, "…", "")
    return quoted(xl.CLEAN(xl.LEFT(name, LONGEST_NAME)) & ending)
