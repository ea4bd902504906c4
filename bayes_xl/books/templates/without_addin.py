"""Searches and Beta-binomial sums in built-in functions, for spreadsheets without the add-in."""

from collections.abc import Callable
from typing import NamedTuple

from bayes_xl.books.layout.table import Table
from bayes_xl.books.templates.form import COUNTS, MOST_TRIALS, Workings
from bayes_xl.cells.number_formats import COUNT, PERCENT
from bayes_xl.formulas.expressions import Call, Expr, Term, cases, xl
from bayes_xl.formulas.portable import NEEDS_ADDIN, Fallback

TIE = 1e-10  # a probability this close to its target has reached it


def bisect(
    workings: Workings,
    title: str,
    most: Term,
    is_too_low: Callable[[Table, Expr], Expr],
    bits: int = 9,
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


class BetaBinomial(NamedTuple):
    """The distribution of the successes in so many trials, summed term by term on `workings`."""

    workings: Workings
    trials: Expr
    alpha: Expr
    beta: Expr

    def at_most(self, count: Expr) -> Expr:
        """The probability of at most `count` successes."""
        total = xl.MIN(1, self._sum(self._first(count + 1)))
        return cases((count < 0, 0), (count >= self.trials, 1), otherwise=total)

    def within(self, low: Expr, high: Expr) -> Expr:
        """The probability of `low` to `high` successes, if it `can_sum(high - low)`."""
        return self._sum(low + self._first(high - low + 1))

    def can_sum(self, count: Expr) -> Expr:
        """Whether a sum of `count` + 1 terms is short enough, and GAMMALN keeps its digits."""
        return xl.AND(count < COUNTS, xl.SUM(self.trials, self.alpha, self.beta) <= MOST_TRIALS)

    def is_exact(self, count: Expr) -> Expr:
        """Whether `at_most` is exact for that count."""
        return xl.OR(count < 0, count >= self.trials, self.can_sum(count))

    def quantile(self, title: str, probability: Expr, seen: Term = 0) -> Expr:
        """`seen` plus the smallest count that reaches the probability, or NEEDS_ADDIN."""

        def is_too_low(table: Table, count: Expr) -> Expr:
            return table.workings("Probability", self.at_most(count), PERCENT) < probability - TIE

        count = bisect(self.workings, title, xl.MIN(self.trials, COUNTS - 1), is_too_low)
        return xl.IF(self.can_sum(count), seen + count, NEEDS_ADDIN)

    def interval(self, call: Call, of: str, level: Expr, seen: Term = 0) -> list[Expr]:
        """The two results of a call that gives a central interval, each with its fallback."""
        tails = {"lower": (1 - level) / 2, "upper": (1 + level) / 2}
        return [
            Fallback(call[end], self.quantile(f"The {end} end for {of}", tail, seen))
            for end, tail in tails.items()
        ]

    def _first(self, how_many: Expr) -> Expr:
        return self.workings.counts.between(1, xl.MIN(how_many, COUNTS))

    def _sum(self, k: Expr) -> Expr:
        """The total probability of the counts `k`."""
        (_, n, alpha, beta), ln = self, xl.GAMMALN
        fixed = ln(n + 1) - ln(n + alpha + beta) + ln(alpha + beta) - ln(alpha) - ln(beta)
        log_mass = fixed + ln(k + alpha) - ln(k + 1) + ln(n - k + beta) - ln(n - k + 1)
        return xl.SUMPRODUCT(xl.EXP(log_mass))
