"""The decision rule: the bar, each arm's verdict, and the one decision of a test.

Every function takes plain terms and gives an expression, so the report, the templates and the
simulations of error rates all run the same rule. docs/experiments.md gives the reasons.
"""

from dataclasses import dataclass

from bayes_xl.formulas.expressions import Expr, Name, Term, cases, expr, xl

TOO_FEW, UNDECIDED, NO_DIFFERENCE = "Too few trials", "Undecided", "No real difference"
BETTER, WORSE = "Better", "Worse"
BAD_SPLIT, NOT_COMPARABLE, TRADE_OFF = "Bad split", "Not comparable", "Trade-off"
WINNER, LEADS, BETTER_THAN_CONTROL, HARM = "Winner", "Leads", "Better than control", "Harm"
HARMED = "Yes"

TYPICAL_LIFT = 0.2  # the running bar is lowest for lifts of about this size
EARLY_CAP = 3  # with it, simulated tests that are read after every event just keep their level
MISMATCH = 0.001  # the p-value below which sizes do not fit their shares
TIE_DIGITS = 6  # arms whose P(best) agree to this many decimals are tied


@dataclass(frozen=True)
class Limit:
    """A number in the rule. It stands in a named cell of the workbook."""

    name: str
    value: float
    label: str

    @property
    def cell(self) -> Expr:
        return Name(self.name)


FEWEST_TRIALS = Limit("FewestTrials", 5, "Fewest trials for a finding")
NEUTRAL_WEIGHT = Limit("NeutralWeight", 2, "Neutral prior's worth, in trials")
LARGEST_DROP = Limit("LargestDrop", 0.05, "Largest drop in probability under it")
FEWEST_NONZERO = Limit("FewestNonZero", 20, "Fewest non-zero values in two arms")


def bar(level: Term, comparisons: Term, variance: Term | None = None) -> Expr:
    """The probability that a verdict needs.

    Args:
        level: the probability inside a credible interval.
        comparisons: how many arms there are besides the control.
        variance: None for a test that is read once, at its planned end. For one that may be read
            every day, the two arms' summed (posterior sd / posterior mean)², or "" if unknown.
    """
    fixed = 1 - (1 - expr(level)) / (2 * expr(comparisons))  # Bonferroni's, over both sides
    if variance is None:
        return fixed
    running = xl.NORM_DIST(running_z(level, comparisons, variance), 0, 1, True)
    return xl.IF(xl.ISTEXT(variance), fixed, running)


def guardrail_tests(comparisons: int, guardrails: int) -> float:
    """How many comparisons a guardrail's bar corrects for, so that few look harmed by chance.

    A guardrail stops an arm only when it is Worse, which is one tail of the two. So up to two
    guardrails keep the goal's bar, and more raise it.
    """
    return comparisons * max(1, guardrails / 2)


def running_z(level: Term, comparisons: Term, variance: Term) -> Expr:
    """The z-score at which a Normal mixture's likelihood ratio is comparisons / (1 - level).

    With no true lift, the ratio ever gets that high with a probability of at most its inverse. See
    Robbins (1970), "Statistical methods related to the law of the iterated logarithm", Annals of
    Mathematical Statistics 41, 1397-1409.

    While the data are too few to show a typical lift, that z-score would be out of reach even for
    a large one. Capping it departs from the proof, and docs/error-rates.md measures the cost.
    """
    log_ratio = xl.LN(comparisons / (1 - expr(level)))
    r = xl.MIN(expr(variance) / expr(TYPICAL_LIFT) ** 2, EARLY_CAP / log_ratio)
    return xl.SQRT((1 + r) * (2 * log_ratio + xl.LN(1 + 1 / r)))


def prior_made_the_lead(beats: Expr, neutral_beats: Expr) -> Expr:
    """Whether the lead of an arm or of its control shrinks by much under the neutral prior.

    A weak prior can hand the lead to an arm with few trials: under the uniform prior, 0 of 10 has
    an 80% chance of beating 200 of 10,000. Under one as weak, but centred on the rate of all the
    arms, it has a 4% chance.
    """
    return xl.IF(beats > 0.5, 1, -1) * (beats - neutral_beats) > LARGEST_DROP.cell


def too_few_at(bar: Expr, too_few: Expr, chance: Expr, cross_check: Expr) -> Expr:
    """`too_few`, or else whether a lead reaches the bar and its cross-check does not.

    `chance` and `cross_check` are probabilities of the lead, or of its opposite.
    """
    # To Calc an add-in's result is an array, on which nested IFs fail. SUM makes it a number.
    falls_short = xl.ABS(xl.SUM(cross_check) - 0.5) < bar - 0.5
    return xl.IF(too_few, True, xl.AND(xl.MAX(chance, 1 - chance) >= bar, falls_short))


def verdict(too_few: Expr, beats: Expr, negligible: Term, bar: Expr) -> Expr:
    """An arm's verdict against the control, on one metric.

    Args:
        too_few: whether either has too little data, or the prior made the lead.
        beats: the probability that the arm is better.
        negligible: the probability that its lift is within the smallest lift that matters.
        bar: the probability that a verdict needs.
    """
    return cases(
        (too_few, TOO_FEW),
        (beats >= bar, BETTER),
        (1 - beats >= bar, WORSE),
        (negligible >= bar, NO_DIFFERENCE),
        otherwise=UNDECIDED,
    )


def harm(too_few: Expr, beats: Expr, bar: Expr) -> Expr:
    """What a group's row says if its arm's verdict there would be Worse."""
    return cases((too_few, ""), (1 - beats >= bar, HARMED), otherwise="")


def finding(is_leader: Expr, too_few: Expr, best: Expr, bar: Expr) -> Expr:
    """What a group's row says: nothing, unless the arm has the group's highest P(best)."""
    return cases(
        (xl.NOT(is_leader), ""), (too_few, TOO_FEW), (best >= bar, WINNER), otherwise=LEADS
    )


def leads(best: Expr, all_best: Expr) -> Expr:
    """Whether a P(best) is the highest of its test's, with no tie."""
    return xl.ROUND(best - xl.LARGE(all_best, 2), TIE_DIGITS) > 0


def priority(best: Expr, verdict: Expr) -> Expr:
    """The leading challenger has the highest: by P(best), with Better first and too few last."""
    return xl.SUM(best) + verdict.equals(BETTER) - verdict.equals(TOO_FEW)


def decision(
    best: Expr,
    verdicts: Expr,
    challenger: Expr,
    bar: Expr,
    *,
    bad_split: Term = False,
    worse_on_guardrail: Term = False,
    worse_in_group: Term = False,
) -> Expr:
    """The decision of a test whose arms can be compared.

    Args:
        best: the range of every arm's P(best) on the goal, the control's first.
        verdicts: the range of their verdicts on the goal. The control has none.
        challenger: the leading challenger's place in those ranges.
        bar: that challenger's bar on the goal.
        bad_split: whether the arms' sizes do not fit their planned shares.
        worse_on_guardrail: whether that challenger is Worse on a guardrail.
        worse_in_group: whether it is Worse on the goal in a group.
    """
    own = xl.INDEX(verdicts, challenger)
    leader = xl.IF(xl.COUNT(best) > 0, xl.MATCH(xl.MAX(best), best, 0), challenger)
    leader_is_unjudged = xl.AND(own.equals(UNDECIDED), xl.INDEX(verdicts, leader).equals(TOO_FEW))
    is_open = xl.SUMPRODUCT(verdicts.equals(UNDECIDED) + verdicts.equals(TOO_FEW)) > 0
    return cases(
        (expr(bad_split), BAD_SPLIT),
        (own.equals(TOO_FEW), TOO_FEW),
        (xl.AND(own.equals(BETTER), xl.OR(worse_on_guardrail, worse_in_group)), TRADE_OFF),
        (xl.MAX(xl.INDEX(best, 1), xl.INDEX(best, challenger)) >= bar, WINNER),
        (own.equals(BETTER), BETTER_THAN_CONTROL),
        (expr(worse_on_guardrail), HARM),
        (leader_is_unjudged, TOO_FEW),  # this late, so that a tiny arm hides no other's verdict
        (is_open, UNDECIDED),
        otherwise=NO_DIFFERENCE,
    )
