"""The sentences at the top of an experiment's Summary. The first must suffice to decide."""

from functools import partial

import numpy as np

from bayes_xl.books.reports.narrator import Narrator, signed
from bayes_xl.cells.number_formats import COUNT, DECIMAL
from bayes_xl.formulas.expressions import Dialect, Expr, Term, cases, expr, join, xl
from bayes_xl.formulas.phrases import number, percent, sentence, typed_percent
from bayes_xl.metrics import decision as rule

POWER = 0.8  # of the new test that an undecided one suggests
HOPELESS = 1000  # times the present size
DAYS = {"day": 1, "week": 7, "month": 30}
GOOD_NEWS = rule.WINNER, rule.BETTER_THAN_CONTROL


class Banner(Narrator):
    """The decision, the effect, the cautions, the odds and the next step."""

    def add(self) -> None:
        guardrails, groups, split = self.on_guardrails(), self.on_groups(), self.on_split()
        harm = xl.IF(expr(guardrails.harm).equals(""), groups.harm, guardrails.harm)
        harm = self.keep("The harm that the headline names", harm)
        is_open = self._decided(rule.TOO_FEW, rule.UNDECIDED)
        may_ship = xl.OR(self.own("Verdict").equals(rule.BETTER), self._decided(rule.NO_DIFFERENCE))
        doubts = join(xl.IF(is_open, "", split.doubt), xl.IF(may_ship, guardrails.doubt, ""))
        if self.frame.settings.is_running:  # a manager may stop here, and never see --final
            is_harm_near = self.overall.readouts[1].decision.equals(rule.TRADE_OFF)
            is_harm_near = xl.AND(is_harm_near, self._decided(*GOOD_NEWS))
            doubts &= xl.IF(is_harm_near, "; there are signs of harm on a guardrail or group", "")
        doubts = self.keep("What to check first", doubts)
        hides_harm = xl.AND(self._decided(rule.NO_DIFFERENCE, rule.UNDECIDED), harm.differs(""))
        but = xl.IF(hides_harm, self.say(" But {arm} is {harm}.", harm=harm), "")
        check = join(" Check first:", xl.RIGHT(doubts, xl.LEN(doubts) - 1), ".")
        self.frame.headline(join(self._decision(harm), but, xl.IF(doubts.equals(""), "", check)))
        lines = self._effect(), guardrails.line, groups.line, self.on_others(), self._odds()
        for line in filter(None, (*lines, self._next_step())):
            self.frame.finding(line)
        if split.line:
            self.frame.finding(split.line, may_appear=self.frame.book.dialect is Dialect.ADDIN)

    def _decided(self, *decisions: Term) -> Expr:
        """Whether the decision is one of these."""
        tests = [*map(self.readout.decision.equals, decisions)]
        return xl.OR(*tests) if len(tests) > 1 else tests[0]

    def _is_close_call(self) -> Expr:
        """Whether the data are enough, and only the cross-check withholds the verdict."""
        too_few = xl.INDEX(self.goal.evidence.too_few.all, self.readout.challenger)
        return xl.AND(self.own("Verdict").equals(rule.TOO_FEW), xl.NOT(too_few))

    def _negligible(self) -> Expr:
        """The probability that the challenger's lift is too small to matter."""
        return xl.INDEX(self.goal.evidence.negligible.all, self.readout.challenger)

    def _decision(self, harm: Expr) -> Expr:
        say = partial(
            self.say, change=self.keep("Challenger's change", self.change(self.goal)), harm=harm
        )
        wins, keep = "{arm} wins on {goal}", "Keep {control}: it wins on {goal}, and"
        if not self.has_direction:
            wins = "{arm} has the highest {noun} on {goal}"
            keep = "The control, {control}, has the highest {noun} on {goal}:"
        same, unsure = "{arm} is within {smallest} of", "the data cannot tell {arm} from"
        if len(self.arms.names) > 2:
            same = "no arm is over {smallest} {better} than"
            unsure = "no arm is shown to be {better} than"
        close = "Too close to call: the gap between {arm} and {control} on {goal} may be chance."
        slight = say(" But the gap is under {smallest}, the smallest lift that matters.")
        said: dict[str, Term] = {
            rule.BAD_SPLIT: "Bad split: do not act on this test, as its arms' sizes are wrong.",
            rule.TOO_FEW: xl.IF(
                self._is_close_call(), say(close), "Too few trials to name a winner."
            ),
            rule.TRADE_OFF: say(
                "Trade-off: {arm} is {better} than {control} on {goal} ({change}), but {harm}."
            ),
            rule.WINNER: xl.IF(
                self.own("P(beats control)") > 0.5,
                say(wins + ": {change} than {control}."),
                say(keep + " {arm} is {change}."),
            )
            & xl.IF(self._negligible() >= self.readout.bar, slight, ""),
            rule.BETTER_THAN_CONTROL: self._better_arms(say),
            rule.HARM: say(
                "Harm: {arm} is {harm}, and is not shown to be {better} than {control} on {goal}."
            ),
            rule.NO_DIFFERENCE: xl.IF(
                self.own("Verdict").equals(rule.WORSE),
                say("No arm is {better} than {control} on {goal}: even {arm} is {change}."),
                say("No real difference: " + same + " {control} on {goal}."),
            ),
        }
        undecided = say("Undecided: " + unsure + " {control} on {goal}.")
        return cases(*((self._decided(d), text) for d, text in said.items()), otherwise=undecided)

    def _better_arms(self, say: partial[Expr]) -> Expr:
        is_better = self.readout.verdicts[0].all.equals(rule.BETTER)
        count, others = self.others(is_better)
        but = xl.IF(
            xl.SUMPRODUCT(is_better * (self.readout.harms.all > 0)) > 0,
            say("but not all without harm elsewhere: {arm} shows none"),
            say("and {arm} leads, though not clearly"),
        )
        alone = "{arm} is {better} than {control} on {goal} ({change}), but not clearly the best."
        several = "{arm} and {others} are {better} than {control} on {goal}, {but}."
        return xl.IF(count.equals(0), say(alone), say(several, others=others, but=but))

    def _effect(self) -> Expr:
        """The lift or else the difference. A stored interval drops out when the level changes."""
        frame, own, clauses = self.frame, self.own, []
        for measure, words in ("Difference", frame.metric.phrase), ("Lift", signed):
            ends = sentence(
                ", between {lower} and {upper} with {level} probability",
                lower=words(own(f"{measure} lower")),
                upper=words(own(f"{measure} upper")),
                level=typed_percent(frame.inputs.level),
            )
            clauses.append(f"{measure.lower()} of " & words(own(measure)) & xl.IFERROR(ends, ""))
        figures = self.say(
            "On {goal}, {arm} has {versus} for {control}: a {effect}.",
            versus=self.versus(self.goal),
            effect=xl.IF(xl.ISTEXT(own("Lift")), *clauses),
        )
        sizes = self.goal.columns["Size"].all
        scant = self.say(
            "The smallest arm, {arm}, has {size} {unit}. " + frame.metric.why_too_few,
            arm=self.arm(xl.MATCH(xl.MIN(sizes), sizes, 0)),
            size=number(xl.MIN(sizes)),
        )
        has_too_few = xl.OR(self._decided(rule.TOO_FEW), own("Verdict").equals(rule.TOO_FEW))
        return xl.IF(xl.AND(has_too_few, xl.NOT(self._is_close_call())), scant, figures)

    def _odds(self) -> Expr:
        """The probability beside the bar and, where it differs, the decision at the other bar."""
        say, bar, beats = self.say, self.readout.bar, self.own("P(beats control)")
        is_same = self.own("Verdict").equals(rule.NO_DIFFERENCE)
        chance = xl.IF(is_same, self._negligible(), xl.MAX(beats, 1 - xl.SUM(beats)))
        chance = self.keep("Probability of the likeliest verdict", chance)
        decimals = xl.IF(xl.ABS(chance - bar) < 0.001, 3, 1)
        side = xl.IF(beats < 0.5, say("{worse} than"), say("{better} than"))
        odds = say(
            "The probability that {arm} is {side} {control} is {chance}, and the bar for a "
            "verdict is {bar}.",
            side=xl.IF(is_same, say("within {smallest} of"), side),
            chance=percent(chance, decimals),
            bar=percent(bar, decimals),
        )
        odds = cases(
            (self._decided(rule.BAD_SPLIT), ""),
            (self._is_close_call(), odds & " A more cautious cross-check falls short of the bar."),
            (self._decided(rule.TOO_FEW), ""),
            otherwise=odds,
        )
        if not self.frame.settings.has_dates:
            return odds
        other = self.overall.readouts[1].decision
        lead_in = " Without --final, the bar allows for peeking, and the decision is: "
        if self.frame.settings.is_running:
            lead_in = " If its planned end has come (--final), the decision is: "
        # A higher bar that only hides the harm is no reason to ship.
        hides_harm = xl.AND(self._decided(rule.TRADE_OFF), xl.OR(*map(other.equals, GOOD_NEWS)))
        is_silent = xl.OR(self._decided(other), hides_harm)
        return join(odds, xl.IF(is_silent, "", join(lead_in, other, ".")))

    def _next_step(self) -> Expr:
        """What would settle an undecided test, if the difference seen so far is the true one."""
        keep, is_running = self.keep, self.frame.settings.is_running
        is_open = xl.AND(self._decided(rule.UNDECIDED), self.own("Verdict").equals(rule.UNDECIDED))
        beats = xl.MEDIAN(1e-9, self.own("P(beats control)"), 1 - 1e-9)
        z = keep("Challenger's z-score", xl.MAX(1e-6, xl.ABS(xl.NORM_S_INV(beats))), DECIMAL)
        variance = xl.INDEX(self.goal.evidence.variance.all, self.readout.challenger)
        growth = expr(1)
        for _ in range(4 if is_running else 1):  # the running bar moves with the size
            needed = xl.NORM_S_INV(self.readout.bar) + xl.NORM_S_INV(POWER)
            if is_running:
                others = len(self.arms.names) - 1
                needed = rule.running_z(self.frame.inputs.level, others, variance / growth)
            growth = xl.IF(is_open, (needed / z) ** 2, 1)
            growth = keep("Size needed, as a multiple", growth, DECIMAL)

        size = keep("Size so far", xl.SUM(self.goal.columns["Size"].all), COUNT)
        days: Term = ""
        if history := self.frame.study.history:
            span = int(np.ptp(history.periods).astype(int)) + DAYS[history.every]
            length = xl.MAX(1, xl.ROUNDUP((growth - int(is_running)) * span, 0))
            length = keep("Days needed", length, COUNT)
            days = join(", or ", _about(length), xl.IF(length > 1, " days", " day"))
        wording = (
            "A difference of this size takes about {more} more {unit} to show: plan a new test of "
            "{total}{days}. Reading this one again as data come in would bring false winners."
        )
        if is_running:
            wording = "If the difference holds, to show that {arm} is {side} "
            wording += "takes about {more} more {unit}{days}."
        side = xl.IF(beats < 0.5, self.say("{worse}"), self.say("{better}"))
        more = _about(xl.MAX(growth - 1, 0.01) * size)
        hopeless = f"A difference this small takes over {HOPELESS:,} times as much data."
        outliers = expr(self.on_outliers())
        return cases(
            (xl.NOT(is_open), ""),
            (outliers.differs(""), outliers),
            (growth > HOPELESS, hopeless),
            otherwise=self.say(
                wording, more=more, total=_about(growth * size), days=days, side=side
            ),
        )


def _about(amount: Expr) -> Expr:
    """To two significant digits."""
    return number(xl.ROUND(amount, 1 - xl.INT(xl.LOG10(amount))), 2)
