"""The sample size, duration and minimum detectable lift of an A/B test, under the report's bar."""

from functools import partial
from typing import NamedTuple

from bayes_xl.books.layout.charts import Axis, Chart
from bayes_xl.books.layout.references import ABOVE
from bayes_xl.books.templates.charts import Formula, curve_chart, percent_axis
from bayes_xl.books.templates.form import AT_LEAST_ONE, Form, TemplateBook
from bayes_xl.cells.number_formats import CHANCE, COUNT, PERCENT
from bayes_xl.formulas.expressions import Expr, expr, fn, xl
from bayes_xl.formulas.phrases import count, number
from bayes_xl.functions.domains import POSITIVE, Number
from bayes_xl.metrics.decision import FEWEST_TRIALS, bar, running_z

LIFT = Number(-0.99, 100, "from -99% to 10,000%")
OVER_HALF = Number(0.501, 0.9999, "from 50.1% to 99.99%")
ARMS = Number(2, 10, "a whole number from 2 to 10", whole=True)
FEWEST_SUBJECTS, MOST_SUBJECTS, LEAST_LIFT = FEWEST_TRIALS.value, 1e12, 1e-7  # to search among
HALVINGS = 44
LIFT_FORMAT = "+0.00%;-0.00%"


class Design(NamedTuple):
    """What decides the power, besides the lift and the size. A mean has an `sd` for each lift."""

    baseline: Expr
    sd: Formula | None
    arms: Expr
    level: Expr
    stops_early: Expr

    def z_of_bar(self, lift: Expr, size: Expr) -> Expr:
        """The Normal quantile of the bar, at the posteriors that are to be expected."""
        control, arm = (1 / (1 + size * mean**2 / variance) for mean, variance in self._arms(lift))
        running = running_z(self.level, self.arms - 1, control + arm)
        return xl.IF(self.stops_early, running, xl.NORM_S_INV(bar(self.level, self.arms - 1)))

    def power(self, lift: Expr, size: Expr) -> Expr:
        """The chance that an arm with this lift passes the bar, by the Normal approximation."""
        z, ((_, control), (_, arm)) = self.z_of_bar(lift, size), self._arms(lift)
        # Beta and t posteriors have longer tails than the Normal, which costs a few subjects.
        size = xl.MAX(0, size - 1 - z**2 / 2)
        expected_z = xl.ABS(self.baseline * lift) * xl.SQRT(size / (control + arm))
        return xl.NORM_DIST(expected_z - z, 0, 1, True)

    def _arms(self, lift: Expr) -> list[tuple[Expr, Expr]]:
        """The mean and variance of one subject's outcome, in the control and in the arm."""
        means = self.baseline, self.baseline * (1 + lift)
        if self.sd is None:
            return [(mean, mean * (1 - mean)) for mean in means]
        return [(means[0], self.sd(expr(0)) ** 2), (means[1], self.sd(lift) ** 2)]


def lay_out(book: TemplateBook) -> None:
    page = book.page("Rate", "How long must a test of a rate run?")
    page.example("3% of visitors convert, and a lift of 10% would take that to 3.3%.")
    page.heading("What you hope to find")
    _plan(page, page.ask_percent("The control's rate", 0.03, "Baseline"), None)

    page = book.page("Mean", "How long must a test of a mean run?")
    page.prefix = "Mean"
    page.example("visitors spend 2.40 on average, counting those who buy nothing.")
    page.heading("What you hope to find")
    mean = page.input("The control's mean", 2.4, POSITIVE, name="Baseline")
    sd = page.input("Standard deviation between subjects", 15, POSITIVE, name="Sd")
    grows = page.ask_whether("Does that grow with the mean?", "yes", "SdGrows")
    _plan(page, mean, lambda lift: sd * (1 + grows * xl.MAX(0, lift)))

    book.about(
        "To choose the sample size and the length of an A/B test before it starts.",
        method=[
            "Power is the chance that an arm with your lift passes the bar against the control. "
            "The bar is that of the ab-test template and the report command, and it rises with the "
            "number of arms. To show which of several good arms is the best takes more subjects.",
            "A test that may stop on any day needs a higher bar. Its power here counts only the "
            "last day's look, so the true power is somewhat higher, and most tests stop sooner.",
            "The figures use the Normal approximation, which is rough with few successes. The "
            "exact power of a rate sums over every pair of counts, up to 10 million an arm.",
        ],
        assumptions=[
            "Subjects are new to the test, and are split equally and at random among the arms.",
            "A lift in revenue raises its standard deviation too, so by default that grows in step "
            "with the mean. Revenue is also skewed: plan for a few hundred buyers in each arm.",
            "The examples' numbers are made up.",
        ],
    )


def _plan(page: Form, baseline: Expr, sd: Formula | None) -> None:
    lift = page.ask_percent("Lift to find (negative for a fall)", 0.1, "Lift", LIFT)
    page.require(lift.differs(0), "The lift must be above or below 0.")
    if sd is None:
        page.require(baseline * (1 + lift) < 1, "That lift would take the rate to 100% or more.")
    page.heading("The test")
    arms = page.ask_count("Arms, with the control", 2, "Arms", ARMS)
    traffic = page.input("New subjects a day, in all arms", 5000, POSITIVE, name="Traffic")
    days = page.ask_count("Days that you can run it", 14, "Days", AT_LEAST_ONE)
    page.require(traffic * days >= arms * FEWEST_SUBJECTS, "Those days bring too few subjects.")
    level = page.ask_percent("How sure you need to be", 0.95, "Level", OVER_HALF)
    goal = page.ask_percent("Power: the chance of finding it", 0.8, "Power", OVER_HALF)
    stops_early = page.ask_whether("Stop on any day with a verdict?", "no", "StopEarly")
    design, space = Design(baseline, sd, arms, level, stops_early), page.keep_space_beside()

    def least_for_goal(what: str, power: Formula, low: float, high: Expr) -> Expr:
        """The least value from `low` to `high` with enough power, by bisection on the log scale."""
        table = page.workings.section(f"{page.name}: {what}", HALVINGS)
        step = table.labels("Step", table.position)
        guess = ABOVE * (high / low) ** (xl.IF(power(ABOVE) >= goal, -1, 1) / 2**step)
        return table.workings("Guess", [xl.SQRT(low * high), *[guess] * (HALVINGS - 1)]).cells[-1]

    page.heading("To find that lift")
    at_size, most = partial(design.power, lift), expr(MOST_SUBJECTS)
    least = least_for_goal("the subjects that an arm needs", at_size, FEWEST_SUBJECTS, most)
    whole = xl.IF(least < 0.999 * most, xl.ROUNDUP(xl.ROUND(least, 6), 0), xl.NA())
    size = page.result("Subjects in each arm", whole, COUNT, name="SubjectsPerArm")
    total = page.result("Subjects in all", size * arms, COUNT, name="SubjectsInAll")
    needed = page.result("Days", xl.ROUNDUP(total / traffic, 0), COUNT, name="DaysNeeded")
    z = design.z_of_bar(lift, size)
    page.result("The bar for a verdict", xl.NORM_DIST(z, 0, 1, True), CHANCE, name="Bar")
    if sd is None:
        rates = baseline, baseline * (1 + lift)
        # A verdict must also pass the continuity correction of Rate.cross_check.
        corrected = xl.NORM_DIST(z + 1 / xl.SQRT(2 * size + 4), 0, 1, True)
        exact = fn.BETA_AB_POWER(1, 1, 1, 1, size, size, xl.MAX(*rates), xl.MIN(*rates), corrected)
        page.result("Exact power", xl.IFERROR(exact, "out of range"), PERCENT, name="ExactPower")

    page.heading("In the days that you have")
    have = page.working("Subjects in each arm", xl.INT(traffic * days / arms), COUNT)
    at_lift, sign = partial(design.power, size=have), xl.IF(lift > 0, 1, -1)
    page.result("Power for your lift", at_lift(lift), CHANCE, name="PowerInTime")
    most = xl.IF(lift < 0, -LIFT.low, 0.999 * (1 / baseline - 1) if sd is None else LIFT.high)
    what = "the smallest lift that those days can find"
    found = least_for_goal(what, lambda x: at_lift(sign * x), LEAST_LIFT, most)
    signed = xl.IF(found < 0.999 * most, sign * found, "none")
    detectable = page.result("Minimum detectable lift", signed, LIFT_FORMAT, name="DetectableLift")

    def power_curve(title: str, x: Axis, end: Expr, power: Formula) -> Chart:
        y = percent_axis("Power")
        return curve_chart(page, title, x, lambda along: along * end, y, power, ("Goal", goal))

    end, daily = 1.5 * xl.MAX(xl.IFERROR(needed, 0), days), traffic / arms
    space.draw(power_curve("Power for your lift", Axis("Days"), end, lambda d: at_size(d * daily)))
    # A fall stops at 95%, or the axis would be drawn beyond -100%.
    end = xl.MAX(-0.95, sign * xl.MIN(most, 1.5 * xl.MAX(xl.ABS(lift), found)))
    x = Axis("True lift", "0.0#%", {"crossing": "min"})
    page.chart_beside(power_curve("Power in your days", x, end, at_lift))
    page.note("Run whole weeks where weekdays differ, and fix the last day before the test starts.")

    page.answer(
        "Answer",
        "To find a lift of {Lift} with {Power} power, "
        "run {days}: {SubjectsPerArm} subjects in each arm.",
        otherwise="That lift is too small for any test to find.",
        days=_days(needed),
    )
    reach = xl.IF(lift > 0, "+", "") & number(100 * detectable) & "%"
    smallest = page.say("The smallest lift with {Power} power is {reach}.", reach=reach)
    rest = xl.IF(xl.ISNUMBER(detectable), smallest, page.say("No lift has {Power} power."))
    page.remark("In {n}, the power is {PowerInTime}. {rest}", n=_days(days), rest=rest)
    once = (
        "This plan decides once, at the end. Stopping on a day that looks good would mislead you."
    )
    page.finding(xl.IF(stops_early, "You may look daily, and stop at a verdict.", once))


def _days(days: Expr) -> Expr:
    return count(days) & xl.IF(days.equals(1), " day", " days")
