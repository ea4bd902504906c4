"""P(best), expected loss and lifts between Beta posteriors, in built-in functions alone.

Each is an integral over t = logit(rate), by Gauss-Legendre quadrature. The panels end at five cuts
for each arm, so that a narrow posterior is resolved even beside a wide one.
"""

from collections.abc import Sequence

from numpy.polynomial.legendre import leggauss

from bayes_xl.books.layout.page import Page
from bayes_xl.books.layout.references import Across, Column, Range
from bayes_xl.books.layout.table import Table
from bayes_xl.formulas.expressions import Expr, Term, xl
from bayes_xl.formulas.portable import NEEDS_ADDIN

NODES = 12  # in each panel
CUTS = (-6.5, -2.5, 0, 2.5, 6.5)  # in standard deviations of the logit
SKEW = 0.35  # moves the cuts outwards where a small shape makes a tail long
FARTHEST = 500  # logit; EXP overflows at 710
SECANT_STEPS, CONVERGED, TOLERANCE = 5, 1e-7, 1e-5
# The range in which results keep within TOLERANCE.
SMALLEST_SHAPE, LARGEST_SHAPE, LARGEST_Z = 0.5, 2e9, 3.3
WIDTHS = (110,) * 29  # for the widest table

Shapes = Sequence[Expr]  # alpha and beta


class BetaWorkings:
    """Adds tables to `page`. Each result is a column with a row for each arm.

    Arguments are columns of the caller's table of arms, whose first row is the control and whose
    unused rows hold no number.
    """

    def __init__(self, page: Page) -> None:
        self._page, self._checks = page, list[Expr]()
        nodes, weights = leggauss(NODES)
        table = page.section("Gauss-Legendre quadrature from 0 to 1", NODES)
        self._nodes = table.labels("Node", ((nodes + 1) / 2).round(15).tolist()).all
        self._weights = table.workings("Weight", (weights / 2).round(15).tolist()).all

    def if_accurate(self, result: Expr) -> Expr:
        """The result, or NEEDS_ADDIN where it may be out by more than TOLERANCE."""
        return xl.IFERROR(xl.IF(xl.AND(*self._checks), result, NEEDS_ADDIN), NEEDS_ADDIN)

    def best(self, posterior: Sequence[Column], lower_is_better: Expr) -> tuple[Column, Column]:
        """P(best) and the expected loss."""
        title = "P(best): each arm's density, times the chance that all the others are below"
        arms = self._page.section(title, posterior[0].size)
        used = arms.labels("In use", 1 * xl.ISNUMBER(arms.entry(posterior[0])))
        # The lowest rate is the highest share of failures. An unused row copies the control.
        alpha, beta = (xl.INDEX(s.all, xl.IF(used > 0, arms.position, 1)) for s in posterior)
        a = arms.workings("Alpha", xl.IF(lower_is_better, beta, alpha))
        b = arms.workings("Beta", xl.IF(lower_is_better, alpha, beta))
        mean = arms.workings("Mean", a / (a + b))
        cuts = [arms.workings(f"Cut at {z} sd", _cut((a, b), z)) for z in CUTS]
        # The highest rate is seldom below any one arm's, so only the highest low cuts matter.
        low_cuts = arms.workings("Highest low cuts", [xl.MAX(cut.all) for cut in cuts[:2]])

        panels = self._page.section("Its panels", 3 * used.size + 2)
        ranked = xl.SMALL(Range([*cuts[2:], low_cuts]), panels.position)
        edges = panels.labels("Edge", xl.MAX(low_cuts.at(0), ranked))
        nodes = self._page.section("Its nodes", (edges.size - 1) * NODES)
        panel = xl.ROUNDUP(nodes.position / NODES, 0)
        node = nodes.position - (panel - 1) * NODES
        start = xl.INDEX(edges.all, panel)
        width = xl.INDEX(edges.all, panel + 1) - start
        t = nodes.labels("Logit", start + width * xl.INDEX(self._nodes, node))
        weight = nodes.workings("Weight", width * xl.INDEX(self._weights, node))
        each_below = xl.PRODUCT(used.all * _cdf(_rate(t), (a.all, b.all)) + (1 - used.all))
        all_below = nodes.workings("P(all below)", xl.IF(weight > 0, each_below, 0))

        peak = arms.workings("Peak", xl.BETA_DIST(mean, a, b, False) * mean * (1 - mean))
        rest_below = all_below.all / (_cdf(_rate(t.all), (a, b)) + 1e-300)
        integral = peak * xl.SUMPRODUCT(weight.all * _kernel(t.all, (a, b)) * rest_below)
        masses = arms.workings("Integral", xl.IF(used > 0, integral, 0))
        best = arms.workings("P(best)", masses / xl.SUM(masses.all))

        slope = _rate(t.all) * _rate(0 - t.all)
        above_first = xl.SUMPRODUCT(weight.all * slope * (1 - all_below.all))
        self._page.heading("Its results")
        highest = self._page.working("Mean of the top", _rate(edges.at(0)) + above_first)
        loss = arms.workings("Expected loss", xl.MAX(0, highest - mean))
        shapes = Range([a, b])
        holds = xl.AND(
            xl.MIN(shapes) >= SMALLEST_SHAPE,
            xl.MAX(shapes) <= LARGEST_SHAPE,
            xl.ABS(xl.SUM(masses.all) - 1) < TOLERANCE / 2,  # which tests the program's BETA.DIST
        )
        self._checks.append(self._page.working("Accurate", holds))
        return best, loss

    def ratio_above(self, title: str, posterior: Sequence[Column], ratio: Term) -> Column:
        """P(arm's rate / control's > ratio). `ratio` may be a column, whose "" skips a row."""
        table = self._page.section(title, posterior[0].size)
        wanted = table.entry(ratio) if isinstance(ratio, Column) else ratio
        r = table.labels("Ratio", xl.IF(_is_challenger(table, posterior), wanted, ""))

        def add(header: str, value: Expr) -> Column:
            return table.workings(header, xl.IF(r.equals(""), "", value))

        # P(inner < c outer) is integrated over the outer rate. With c <= 1, it has no kink at 100%.
        c = add("Scale", xl.MIN(r, 1 / r))
        arm, control = [table.entry(shape) for shape in posterior], first_row(posterior)
        # Rates within 1e-16 of 100% cannot be told apart, but their shares of failures can.
        is_mirrored = xl.AND(r.equals(1), xl.MIN(arm[1], control[1]) < xl.MIN(arm[0], control[0]))
        shapes = [*arm, *control]
        choices = zip(shapes[::-1], shapes, [*control, *arm], strict=True)
        chosen = (xl.IF(is_mirrored, mirror, xl.IF(r >= 1, *either)) for mirror, *either in choices)
        outer = [*map(add, ("Outer alpha", "Outer beta"), chosen)]
        inner = [*map(add, ("Inner alpha", "Inner beta"), chosen)]
        cuts = [add(f"Outer cut at {z} sd", _cut(outer, z)) for z in CUTS]
        low, high = cuts[0], cuts[-1]
        for z in CUTS:
            odds_against = c / _rate(_cut(inner, z)) - 1
            logit = xl.IF(odds_against > 0, xl.MEDIAN(low, 0 - xl.LN(odds_against), high), high)
            cuts.append(add(f"Inner cut at {z} sd", logit))
        edges = [add(f"Edge {k}", xl.SMALL(Across(cuts), k)) for k in range(1, len(cuts) + 1)]

        widths = Across(edges[1:]) - Across(edges[:-1])
        t = Across(edges[:-1]) + widths * self._nodes
        mass = widths * self._weights * _kernel(t, outer)
        below = xl.SUMPRODUCT(mass * _cdf(c * _rate(t), inner))
        inside = add("Integral", below / xl.SUMPRODUCT(mass))
        # Beta(0.001, 1) has 60% of its mass below the farthest cut, where densities are power laws.
        least = xl.EXP(-FARTHEST)
        share = _cdf(c * least, inner) * outer[0] / (outer[0] + inner[0])
        total = xl.IF(low > -FARTHEST, inside, inside + _cdf(least, outer) * (share - inside))
        return add("Probability", xl.IF(r >= 1, total, 1 - total))

    def lift_quantile(self, title: str, posterior: Sequence[Column], probability: Expr) -> Column:
        """A quantile of each arm's lift, or #N/A if it cannot be found to TOLERANCE.

        The secant method solves for the log ratio, on the probit scale. A Normal start fails with
        few successes, so it starts from MOVER, the method of variance estimates recovery (Zou and
        Donner, 2008).
        """
        table = self._page.section(title, posterior[0].size)
        normal = xl.IF(_is_challenger(table, posterior), xl.NORM_S_INV(probability), "")
        z = table.labels("Normal quantile", normal)

        def add(header: str, value: Expr) -> Column:
            return table.workings(header, xl.IF(z.equals(""), "", value))

        arm, control = [table.entry(shape) for shape in posterior], first_row(posterior)
        arm_median = add("Arm's median", xl.BETA_INV(0.5, *arm))
        control_median = add("Control's median", xl.BETA_INV(0.5, *control))
        arm_part = xl.LN(xl.BETA_INV(probability, *arm) / arm_median)
        control_part = xl.LN(xl.BETA_INV(1 - probability, *control) / control_median)
        spread = add("Spread", xl.SQRT(arm_part**2 + control_part**2) / xl.ABS(z))
        guesses = [add("Guess 1", xl.LN(arm_median / control_median) + z * spread)]
        misses: list[Column] = []
        for step in range(1, SECANT_STEPS + 1):
            guess, ratio = guesses[-1], xl.EXP(guesses[-1])
            if misses:
                ratio = xl.IF(xl.ABS(guess - guesses[-2]) < CONVERGED, "", ratio)
            tried = add(f"Ratio {step}", ratio)
            above = table.entry(self.ratio_above(f"{title}, step {step}", posterior, tried))
            probit = xl.NORM_S_INV(xl.MEDIAN(1e-12, 1 - above, 1 - 1e-12))
            misses.append(add(f"Miss {step}", xl.IF(tried.equals(""), 0, probit - z)))
            slope = (guess - guesses[-2]) / (misses[-1] - misses[-2]) if step > 1 else spread
            improved = xl.IF(tried.equals(""), guess, guess - misses[-1] * slope)
            guesses.append(add(f"Guess {step + 1}", improved))
        is_sure = xl.AND(xl.ABS(guesses[-1] - guesses[-2]) < TOLERANCE, xl.ABS(z) < LARGEST_Z)
        return add("Lift", xl.IF(is_sure, xl.EXP(guesses[-1]) - 1, xl.NA()))


def first_row(columns: Sequence[Column]) -> list[Expr]:
    """The control's cells. INDEX still finds them after a sort, or after a row is deleted."""
    return [xl.INDEX(column.all, 1) for column in columns]


def _is_challenger(table: Table, posterior: Sequence[Column]) -> Expr:
    return xl.AND(table.position > 1, xl.ISNUMBER(table.entry(posterior[0])))


def _cut(shapes: Shapes, z: float) -> Expr:
    a, b = shapes
    if z == 0:
        return xl.LN(a / b)
    distance = abs(z) * xl.SQRT(1 / a + 1 / b) + round(SKEW * z**2, 9) / (b if z > 0 else a)
    cut = xl.LN(a / b) + distance if z > 0 else xl.LN(a / b) - distance
    return xl.MEDIAN(-FARTHEST, cut, FARTHEST)


def _rate(logit: Expr) -> Expr:
    return 1 / (1 + 1 / xl.EXP(logit))


def _cdf(rate: Expr, shapes: Shapes) -> Expr:
    return xl.BETA_DIST(rate, *shapes, True)


def _kernel(logit: Expr, shapes: Shapes) -> Expr:
    """The density of the logit, over its peak. Logs keep a billion trials from underflowing."""
    a, b = shapes
    rate, failures = _rate(logit), 1 / (1 + xl.EXP(logit))
    return xl.EXP(a * xl.LN(rate * (1 + b / a)) + b * xl.LN(failures * (1 + a / b)))
