"""The names and figures that an experiment's sentences share."""

from bayes_xl.books.layout.references import Cell
from bayes_xl.books.reports.frame import Frame
from bayes_xl.books.reports.model import Arms
from bayes_xl.books.reports.overall import Overall, Scores
from bayes_xl.books.reports.wording import LONGEST_SPOKEN, on_one_line, quoted
from bayes_xl.formulas.expressions import Expr, Term, join, xl
from bayes_xl.formulas.phrases import number, sentence, typed_percent


class Narrator:
    """Speaks of the leading challenger. Users' text comes from cells, never from the wording."""

    def __init__(self, frame: Frame, arms: Arms, overall: Overall, smallest_lift: Cell) -> None:
        self.frame, self.arms, self.overall = frame, arms, overall
        self.goal, self.readout = overall.scores[0], overall.readouts[0]
        self.keep = frame.workings.working  # a part of a sentence, in a cell of its own
        self.has_direction = frame.study.goal.lower_is_better is not None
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

    def decided(self, decision: Term) -> Expr:
        return self.readout.decision.equals(decision)

    def arm(self, place: Term) -> Expr:
        name = xl.INDEX(self.overall.names.all, place)
        return quoted(on_one_line(name, self.arms.names, LONGEST_SPOKEN))

    def others(self, is_chosen: Expr) -> tuple[Expr, Expr]:
        """How many other arms than the leading challenger pass a test, and their name or number."""
        verdicts = self.readout.verdicts[0].all
        places = xl.ROW(verdicts) - xl.ROW(self.readout.verdicts[0].cells[0]) + 1
        is_other = is_chosen * places.differs(self.readout.challenger)
        count = self.keep("Other arms of one kind", xl.SUMPRODUCT(is_other))
        only = self.arm(xl.SUMPRODUCT(is_other * places))
        return count, xl.IF(count.equals(1), only, join(count, " other arms"))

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
