"""The names and figures that an experiment's sentences share, and its sentences of caution."""

from dataclasses import dataclass
from functools import partial

from bayes_xl.books.layout.references import Cell, Column
from bayes_xl.books.reports.frame import Frame
from bayes_xl.books.reports.model import Arms
from bayes_xl.books.reports.overall import Overall, Scores
from bayes_xl.books.reports.results import LONGEST_SPOKEN
from bayes_xl.formulas.expressions import Expr, PerRow, SumByLabel, Term, cases, join, xl
from bayes_xl.formulas.phrases import count, number, on_one_line, quoted, sentence, typed_percent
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


class Narrator:
    """Speaks of the leading challenger. Users' text comes from cells, never from the wording."""

    def __init__(self, frame: Frame, arms: Arms, overall: Overall, smallest_lift: Cell) -> None:
        self.frame, self.arms, self.overall = frame, arms, overall
        self.goal, self.readout = overall.scores[0], overall.readouts[0]
        self.keep = frame.workings.working  # a part of a sentence, in a cell of its own
        self.has_direction = frame.goal.lower_is_better is not None
        frame.workings.heading("The parts of the findings")
        self._terms: dict[str, Term] = {
            "arm": self.keep("Challenger", self.arm(self.readout.challenger)),
            "control": self.keep("Control", self.arm(1)),
            "goal": self.keep("Goal", self.metric(self.goal)),
            "noun": frame.metric.noun,
            "unit": frame.metric.unit,
            "better": "better" if self.has_direction else "higher",
            "worse": "worse" if self.has_direction else "lower",
            "smallest": typed_percent(smallest_lift),
        }

    def say(self, wording: str, **terms: Term) -> Expr:
        """A sentence, which may also use the shared terms, such as {arm} and {control}."""
        return sentence(wording, **self._terms | terms)

    def arm(self, place: Term) -> Expr:
        name = xl.INDEX(self.overall.names.all, place)
        return quoted(on_one_line(name, self.arms.names, LONGEST_SPOKEN))

    def others(self, is_chosen: Expr) -> tuple[Expr, Expr]:
        """How many other arms than the leading challenger pass a test, and their name or number."""
        verdicts = self.readout.verdicts[0]
        places = xl.ROW(verdicts.all) - xl.ROW(verdicts.header)
        is_other = is_chosen * places.differs(self.readout.challenger)
        others = self.keep("Other arms in a sentence", xl.SUMPRODUCT(is_other))
        only = self.arm(xl.SUMPRODUCT(is_other * places))
        return others, xl.IF(others.equals(1), only, join(others, " other arms"))

    def metric(self, scores: Scores) -> Expr:
        return quoted(on_one_line(scores.name, [str(scores.name.content)], LONGEST_SPOKEN))

    def own(self, header: str, scores: Scores | None = None) -> Expr:
        """The leading challenger's cell on the scorecard, by default for the goal."""
        return xl.INDEX((scores or self.goal).columns[header].all, self.readout.challenger)

    def change(self, scores: Scores) -> Expr:
        """Such as "8.1% higher". Without a lift, it gives the difference."""
        lift, difference = self.own("Lift", scores), self.own("Difference", scores)
        amount = scores.metric.phrase(xl.ABS(difference))
        size = xl.IF(xl.ISTEXT(lift), amount, number(100 * xl.ABS(lift), 2) & "%")
        side = xl.IF(difference > 0, " higher", " lower")
        return xl.IF(xl.ISTEXT(difference), "", join(size, side))

    def versus(self, scores: Scores) -> Expr:
        """Such as "3.3% against 3.1%", with the digits that tell the two apart."""
        own, control = self.own("Estimate", scores), scores.columns["Estimate"].cells[0]
        spread = 10 * xl.MAX(xl.ABS(own - control), xl.ABS(control) / 1000)
        phrase = scores.metric.phrase
        return join(phrase(own, spread), " against ", phrase(control, spread))

    def on_guardrails(self) -> Caution:
        if not (guardrails := self.overall.scores[1:]):
            return Caution()
        table = self.frame.workings.table(len(guardrails))
        names = table.labels("Guardrail", [*map(self.metric, guardrails)])
        verdicts = table.workings("Verdict", [self.own("Verdict", each) for each in guardrails])
        is_assumed = PerRow([e.lower_is_better is None for e in self.frame.study.endpoints[1:]])
        harms = table.labels("Wording of harm", xl.IF(is_assumed, "lower on ", "worse on ") & names)
        worse, undecided, too_few = (
            table.workings(verdict, 1 * verdicts.equals(verdict))
            for verdict in (WORSE, UNDECIDED, TOO_FEW)
        )
        raised = table.workings("Higher, direction assumed", verdicts.equals(BETTER) * is_assumed)
        self.frame.require_order(table)
        figures = [join(self.versus(each), " (", self.change(each), ")") for each in guardrails]
        details = table.labels("Figures", [xl.IF(worse > 0, each, "") for each in figures])

        def first(flags: Column, column: Column) -> Expr:
            return xl.INDEX(column.all, xl.MATCH(1, flags.all, 0))

        def listed(before: str, flags: Column, column: Column = names) -> Expr:
            flagged = xl.SUM(flags.all)
            more = xl.IF(flagged > 1, join(" and ", flagged - 1, " more"), "")
            return xl.IF(flagged > 0, join(before, first(flags, column), more), "")

        harm = self.keep("Harm", listed("", worse, harms))
        doubt = listed("; there is too little data to judge ", too_few)
        doubt &= listed("; it may be bad to be higher on ", raised)
        first_harm = join(first(worse, harms), ", with ", first(worse, details))
        room = listed("; the data leave room for harm on ", undecided)
        line = self.say(
            "Guardrails: {arm} is {found}{rest}{doubt}.",
            found=xl.IF(harm.equals(""), "not shown to be worse on any", first_harm),
            rest=xl.IF(xl.SUM(worse.all) > 1, "; the scorecard shows on which others", room),
            doubt=doubt,
        )
        return Caution(line, harm, doubt)

    def on_groups(self) -> Caution:
        results, say = self.frame.results, self.say
        if not results.harmed:
            return Caution()
        is_harmed = results.harmed[self.frame.settings.is_running].all.equals(HARMED)
        add_up = partial(SumByLabel, results.arms.all, self.overall.challenger)
        harmed = self.keep("Groups harmed", add_up(is_harmed))
        rows = xl.ROW(results.arms.all)
        row = self.keep("Harmed group's row of Results", add_up(is_harmed * rows))

        name = quoted(results.name_in(row, self.frame.study.groups))
        harm = say("{worse} in {where}", where=xl.IF(harmed.equals(1), name, harmed & " groups"))
        ends = (results.sheet.columns[header].whole for header in ("Lift lower", "Lift upper"))
        lower, upper = (signed(xl.INDEX(end, row)) for end in ends)
        lift = xl.IFERROR(join(", where its lift is between ", lower, " and ", upper), "")
        line = cases(
            (harmed.equals(0), say("Groups: {arm} is not shown to be {worse} in any.")),
            (harmed.equals(1), say("Groups: {arm} is {harm}{lift}.", harm=harm, lift=lift)),
            otherwise=say("Groups: {arm} is {harm}, which Results marks as Harmed.", harm=harm),
        )
        return Caution(line, xl.IF(harmed > 0, harm, ""))

    def on_split(self) -> Caution:
        """A sample ratio mismatch, with the arms furthest above and below their shares."""
        if (split := self.overall.split) is None:
            return Caution()
        terms: dict[str, Term] = {"unit": split.unit}
        for end, pick in ("large", xl.MAX), ("small", xl.MIN):
            place = xl.MATCH(pick(split.excess.all), split.excess.all, 0)
            terms |= {end: self.arm(place), f"{end}_size": count(xl.INDEX(split.sizes.all, place))}
        wording = "The split: {large} has {large_size} {unit} and {small} has {small_size}, "
        if self.arms.shares:
            wording += "too far from the planned shares to be chance (a sample ratio mismatch). "
            wording += "Find what lost or added subjects, mend it, and test again."
            return Caution(xl.IF(split.is_off, self.say(wording, **terms), ""))
        wording += "so it was not even. If it should have been, distrust the test. "
        wording += "If not, give the planned --shares"
        wording += "." if self.frame.study.history else ", or --date if they changed over time."
        line = xl.IF(split.is_off, self.say(wording, **terms), "")
        return Caution(line, doubt=xl.IF(split.is_off, "; the split is uneven", ""))

    def on_others(self) -> Expr | None:
        """The other challengers that would do as well, or that do harm."""
        if len(self.arms.names) == 2:
            return None
        verdicts, harms = self.readout.verdicts[0].all, self.readout.harms.all
        good, clean = self.others(verdicts.equals(BETTER) * harms.equals(0))
        bad, harmful = self.others(verdicts.equals(WORSE) + harms > 0)
        return join(
            xl.IF(good + bad > 0, "", self.say("No other arm is shown to be {better} or {worse}.")),
            xl.IF(good > 0, self.say("Also {better}, with no harm shown: {it}. ", it=clean), ""),
            xl.IF(bad > 0, "Worse on the goal, on a guardrail or in a group: " & harmful & ".", ""),
        )

    def on_outliers(self) -> Term:
        """A sentence if one arm's values vary far more than the other's, as after a huge order."""
        comparison = self.goal.evidence.comparison
        if (column := comparison.metric.spread(comparison.posterior)) is None:
            return ""
        sds = comparison.peers.group(column)
        own, control = xl.INDEX(sds, self.readout.challenger), xl.INDEX(sds, 1)
        ratio = xl.IFERROR(xl.MAX(own / control, control / own), 1)
        line = self.say(
            "The sd in {wider} is {ratio} times the other's: a few huge values may hide a "
            "difference. Check them, or cap the values of every arm alike.",
            wider=xl.IF(own > control, self._terms["arm"], self._terms["control"]),
            ratio=xl.FIXED(ratio, 0),
        )
        return self.keep("Outliers", xl.IF(ratio > LARGEST_SD_RATIO, line, ""))


def signed(lift: Expr) -> Expr:
    """A lift to two digits or more, such as +8.1% or -0.14%."""
    return join(xl.IF(lift > 0, "+", ""), number(100 * lift, 2), "%")
