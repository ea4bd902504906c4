"""Searches and Beta-binomial sums in built-in functions, for spreadsheets without the add-in."""

from collections.abc import Callable, Sequence

from bayes_xl.books.layout.page import Page
from bayes_xl.books.layout.table import Table
from bayes_xl.books.templates.form import MOST_TRIALS
from bayes_xl.cells.number_formats import COUNT, PERCENT
from bayes_xl.formulas.expressions import Call, Expr, Term, cases, xl
from bayes_xl.formulas.portable import NEEDS_ADDIN, Fallback

COUNTS = 500  # the most terms in a sum
TIE = 1e-10  # a probability this close to its target has reached it


def bisect(
    workings: Page, title: str, most: Term, is_too_low: Callable[[Table, Expr], Expr], bits: int = 9
) -> Expr:
    """The smallest whole number that is not too low, or `most` + 1, by binary search.

    `is_too_low(table, count)` may add columns to the table. The search reaches 2 ** `bits` - 1.
    """
    table = workings.section(title, bits)
    step = table.labels("Step of the search", [2**bit for bit in reversed(range(bits))], COUNT)
    before = table.workings("Too low up to", [-1], COUNT)
    tried = table.workings("Tried", xl.MIN(before + step, most), COUNT)
    after = table.workings("Kept", xl.IF(is_too_low(table, tried), tried, before), COUNT)
    kept_above = after.above
    for cell in before.cells[1:]:
        cell.content = kept_above
    return after.cells[-1] + 1


class BetaBinomial:
    """Beta-binomial probabilities, summed term by term. A workbook needs only one of these."""

    def __init__(self, workings: Page) -> None:
        self._workings = workings
        table = workings.section("The counts that sums of probabilities run over", COUNTS)
        self._counts = table.labels("Count", range(COUNTS))

    def is_exact(self, count: Expr, trials: Expr, shapes: Sequence[Expr]) -> Expr:
        """Whether `at_most` is exact for that count."""
        return xl.OR(count < 0, count >= trials, can_be_summed(count, trials, shapes))

    def at_most(self, count: Expr, trials: Expr, alpha: Expr, beta: Expr) -> Expr:
        """The probability of at most `count` successes."""
        total = xl.MIN(1, _total(self._first(count + 1), trials, alpha, beta))
        return cases((count < 0, 0), (count >= trials, 1), otherwise=total)

    def within(self, low: Expr, high: Expr, trials: Expr, alpha: Expr, beta: Expr) -> Expr:
        """The probability of `low` to `high` successes, if `can_be_summed(high - low, ...)`."""
        return _total(low + self._first(high - low + 1), trials, alpha, beta)

    def quantile(
        self, title: str, probability: Expr, trials: Expr, shapes: Sequence[Expr], seen: Term = 0
    ) -> Expr:
        """`seen` plus the smallest count that reaches the probability, or NEEDS_ADDIN."""

        def is_too_low(table: Table, count: Expr) -> Expr:
            below = table.workings("Probability", self.at_most(count, trials, *shapes), PERCENT)
            return below < probability - TIE

        count = bisect(self._workings, title, xl.MIN(trials, COUNTS - 1), is_too_low)
        return xl.IF(can_be_summed(count, trials, shapes), seen + count, NEEDS_ADDIN)

    def interval(
        self, call: Call, of: str, level: Expr, trials: Expr, shapes: Sequence[Expr], seen: Term = 0
    ) -> list[Expr]:
        """The two results of a call that gives a central interval, each with its fallback."""
        tails = {"lower": (1 - level) / 2, "upper": (1 + level) / 2}
        return [
            Fallback(call[end], self.quantile(f"The {end} end for {of}", p, trials, shapes, seen))
            for end, p in tails.items()
        ]

    def _first(self, how_many: Expr) -> Expr:
        return self._counts.between(1, xl.MIN(how_many, COUNTS))


def can_be_summed(count: Expr, trials: Expr, shapes: Sequence[Expr]) -> Expr:
    """Whether a sum of `count` + 1 terms is short enough, and its GAMMALNs keep their digits."""
    return xl.AND(count < COUNTS, xl.SUM(trials, *shapes) <= MOST_TRIALS)


def _total(k: Expr, trials: Expr, alpha: Expr, beta: Expr) -> Expr:
    """The sum of the Beta-binomial probabilities of the counts `k`."""
    ln = xl.GAMMALN
    fixed = ln(trials + 1) - ln(trials + alpha + beta) + ln(alpha + beta) - ln(alpha) - ln(beta)
    log_mass = fixed + ln(k + alpha) - ln(k + 1) + ln(trials - k + beta) - ln(trials - k + 1)
    return xl.SUMPRODUCT(xl.EXP(log_mass))
