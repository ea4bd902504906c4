"""The sentences on what should stop a manager: a guardrail, a group, outliers or the split."""

from dataclasses import dataclass
from functools import partial

from bayes_xl.books.layout.references import Column
from bayes_xl.books.reports.narrator import Narrator
from bayes_xl.books.reports.wording import count, quoted, signed
from bayes_xl.formulas.expressions import Expr, PerRow, SumByLabel, Term, cases, join, xl
from bayes_xl.metrics.decision import BETTER, HARMED, TOO_FEW, UNDECIDED, WORSE

LARGEST_SD_RATIO = 3


@dataclass(frozen=True)
class Caution:
    """A line of the banner, and what the headline takes from it.

    Attributes:
        line: the whole sentence, or None if the report has nothing of the kind.
        harm: such as "worse on “refunds”", or "" if there is none.
        doubt: what to check before acting, after a semicolon, or "".
    """

    line: Expr | None = None
    harm: Term = ""
    doubt: Term = ""


def on_guardrails(narrator: Narrator) -> Caution:
    if not (guardrails := narrator.overall.scores[1:]):
        return Caution()
    table = narrator.frame.workings.table(len(guardrails))
    names = table.labels("Guardrail", [*map(narrator.metric, guardrails)])
    verdicts = table.workings("Verdict", [narrator.own("Verdict", each) for each in guardrails])
    unknown = [each.lower_is_better is None for each in narrator.frame.study.endpoints[1:]]
    harms = [
        join("lower on " if u else "worse on ", n)
        for u, n in zip(unknown, names.cells, strict=True)
    ]
    harms_column = table.labels("Its harm", harms)
    worse, undecided, too_few = (
        table.workings(verdict, 1 * verdicts.equals(verdict))
        for verdict in (WORSE, UNDECIDED, TOO_FEW)
    )
    raised = table.workings("Higher, for good or ill", verdicts.equals(BETTER) * PerRow(unknown))
    narrator.frame.require_order(table, len(guardrails))
    figures = [join(narrator.versus(g), " (", narrator.change(g), ")") for g in guardrails]
    details = table.labels("Figures", [xl.IF(worse > 0, each, "") for each in figures])

    def first(flags: Column, column: Column = names) -> Expr:
        return xl.INDEX(column.all, xl.MATCH(1, flags.all, 0))

    def listed(before: str, flags: Column, column: Column = names) -> Expr:
        number = xl.SUM(flags.all)
        more = xl.IF(number > 1, join(" and ", number - 1, " more"), "")
        return xl.IF(number > 0, join(before, first(flags, column), more), "")

    harm = narrator.keep("Harm", listed("", worse, harms_column))
    doubt = join(
        listed("; there is too little data to judge ", too_few),
        listed("; it may be bad to be higher on ", raised),
    )
    line = narrator.say(
        "Guardrails: {arm} is {found}{still_open}{doubt}.",
        found=xl.IF(
            harm.equals(""),
            "not shown to be worse on any",
            join(first(worse, harms_column), ", with ", first(worse, details)),
        ),
        still_open=xl.IF(
            xl.SUM(worse.all) > 1,
            "; the scorecard shows on which others",
            listed("; the data leave room for harm on ", undecided),
        ),
        doubt=doubt,
    )
    return Caution(line, harm, doubt)


def on_others(narrator: Narrator) -> Expr | None:
    """The other challengers that would do as well, or that do harm."""
    if len(narrator.arms.names) == 2:
        return None
    verdicts, harms = narrator.readout.verdicts[0].all, narrator.readout.harms.all
    good, clean = narrator.others(verdicts.equals(BETTER) * harms.equals(0))
    bad, harmful = narrator.others(verdicts.equals(WORSE) + harms > 0)
    return join(
        xl.IF(good + bad > 0, "", narrator.say("No other arm is shown to be {better} or {worse}.")),
        xl.IF(
            good > 0, narrator.say("Also {better}, with no harm shown: {clean}. ", clean=clean), ""
        ),
        xl.IF(bad > 0, join("Worse on the goal, on a guardrail or in a group: ", harmful, "."), ""),
    )


def on_groups(narrator: Narrator) -> Caution:
    frame, column, say = narrator.frame, narrator.arms.column, narrator.say
    results, compared = frame.results, frame.results.compared
    if not compared or not compared.harmed:
        return Caution()
    is_harmed = compared.harmed[frame.inputs.settings.is_running].all.equals(HARMED)
    labels = results.labels[column].all
    add_up = partial(SumByLabel, labels, narrator.overall.challenger)
    harmed = narrator.keep("Groups harmed", add_up(is_harmed))
    row = narrator.keep("Its row of Results, if one is", add_up(is_harmed * xl.ROW(labels)))

    name = quoted(results.group_in(row))
    harm = say("{worse} in {where}", where=xl.IF(harmed.equals(1), name, join(harmed, " groups")))
    lower, upper = (signed(xl.INDEX(end.whole, row)) for end in compared.lift)
    lift = xl.IFERROR(join(", where its lift is between ", lower, " and ", upper), "")
    line = cases(
        (harmed.equals(0), say("Groups: {arm} is not shown to be {worse} in any.")),
        (harmed.equals(1), say("Groups: {arm} is {harm}{lift}.", harm=harm, lift=lift)),
        otherwise=say("Groups: {arm} is {harm}, which Results marks as Harmed.", harm=harm),
    )
    return Caution(line, xl.IF(harmed > 0, harm, ""))


def on_outliers(narrator: Narrator) -> Term:
    """A sentence if one arm's values vary far more than the other's, as after a huge order."""
    comparison = narrator.goal.evidence.comparison
    if (column := comparison.metric.spread(comparison.posterior)) is None:
        return ""
    sds = comparison.peers.group(column)
    own, control = xl.INDEX(sds, narrator.readout.challenger), xl.INDEX(sds, 1)
    ratio = xl.IFERROR(xl.MAX(own / control, control / own), 1)
    line = narrator.say(
        "The sd in {wider} is {ratio} times the other's: a few huge values may hide a difference. "
        "Check them, or cap the values of every arm alike.",
        wider=xl.IF(own > control, narrator.say("{arm}"), narrator.say("{control}")),
        ratio=count(ratio),
    )
    return narrator.keep("Outliers", xl.IF(ratio > LARGEST_SD_RATIO, line, ""))


def on_split(narrator: Narrator) -> Caution:
    """It names the arms that are furthest above and below their shares."""
    if (split := narrator.overall.split) is None:
        return Caution()
    terms: dict[str, Term] = {"unit": split.unit}
    for end, pick in ("large", xl.MAX), ("small", xl.MIN):
        place = xl.MATCH(pick(split.excess.all), split.excess.all, 0)
        terms |= {end: narrator.arm(place), f"{end}_size": count(xl.INDEX(split.sizes.all, place))}
    wording = "The split: {large} has {large_size} {unit} and {small} has {small_size}, "
    if narrator.arms.shares:
        wording += "too far from the planned shares to be chance (a sample ratio mismatch). "
        wording += "Find what lost or added subjects, mend it, and test again."
        return Caution(xl.IF(split.is_off, narrator.say(wording, **terms), ""))
    wording += "so it was not even. If it should have been, distrust the test. "
    wording += "If not, give the planned --shares"
    wording += "." if narrator.frame.study.history else ", or --date if they changed over time."
    doubt = "; the split is uneven"
    line = xl.IF(split.is_off, narrator.say(wording, **terms), "")
    return Caution(line, doubt=xl.IF(split.is_off, doubt, ""))
