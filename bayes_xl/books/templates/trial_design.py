"""Designing a trial: a single arm with looks (Lee and Liu, 2008), or two arms that borrow."""

from dataclasses import dataclass

from bayes_xl.books.layout.charts import Axis, Chart, Series
from bayes_xl.books.layout.references import Column
from bayes_xl.books.layout.styles import BLUE, GREEN, GREY
from bayes_xl.books.layout.table import Table
from bayes_xl.books.templates.charts import FROM_ZERO, marker, percent_axis
from bayes_xl.books.templates.form import AT_LEAST_ONE, Form, Pair, TemplateBook, Workings
from bayes_xl.books.templates.priors_fitted import NO_FIT, ask_studies
from bayes_xl.books.templates.without_addin import TIE, BetaBinomial, bisect
from bayes_xl.cells.number_formats import ANY_SIZE, CHANCE, COUNT, DECIMAL, PERCENT, TYPED_PERCENT
from bayes_xl.formulas.expressions import Call, Expr, Term, expr, fn, xl
from bayes_xl.formulas.phrases import number, percent
from bayes_xl.formulas.portable import Fallback
from bayes_xl.functions.domains import PROBABILITY, Number

MOST_LOOKS, MOST_PATIENTS = 10, 300  # the workings have a cell for each look and count
STEPS = 20  # along a single arm's curves
ARM_SIZE = Number(1, 2000, "a whole number from 1 to 2,000", whole=True)
DRIFT_STEPS = 200  # enough to find the worst type I error for arms of that size
RESULTS = {"Chance of success": PERCENT, "Chance of an early stop": PERCENT, "Mean size": DECIMAL}


@dataclass(frozen=True)
class Design:
    """A single-arm trial with evenly spaced looks, and limits on the predictive probability."""

    planned: Expr
    threshold: Expr
    confidence: Expr
    futility: Expr
    efficacy: Expr
    first_look: Expr
    between_looks: Expr
    hoped_for: Expr

    def looks_until(self, patients: Expr) -> Expr:
        """The number of the first look that has at least so many patients."""
        return 1 + xl.ROUNDUP(xl.MAX(0, patients - self.first_look) / self.between_looks, 0)

    def patients_at(self, look: Expr) -> Expr:
        return xl.MIN(self.planned, self.first_look + (look - 1) * self.between_looks)

    def results(self, alpha: Expr, beta: Expr | None, looks: Expr, rate: Expr) -> Call:
        """The operating characteristics under a prior, at a true rate."""
        limits = self.threshold, self.confidence, self.futility, self.efficacy
        boundary = fn.BETA_BOUNDARY(alpha, beta, looks, *limits)
        return fn.BETA_DESIGN(looks, xl.INDEX(boundary, 0, 1), xl.INDEX(boundary, 0, 2), rate)

    def two_rates(self, page: Form, heading: str) -> tuple[Table, Column]:
        """A table with a row for the type I error and one for the power, and its true rates."""
        table = page.section(heading, 2)
        labels = ["The rate to beat (type I error)", "The rate you hope for (power)"]
        table.labels("If the true rate is", labels)
        return table, table.workings("Rate", [self.threshold, self.hoped_for], TYPED_PERCENT)


def ask_design(page: Form, *example: float) -> Design:
    """The inputs of a design. `example` has a value for each of its fields."""
    planned, threshold, confidence, futility, efficacy, first, between, hoped_for = example
    page.heading("The design")
    stop = "Stop if the chance of success is"
    design = Design(
        page.ask_count("Patients planned in all", planned, "Planned", AT_LEAST_ONE),
        page.ask_percent("Response rate to beat", threshold, "Threshold"),
        page.ask_percent("How sure you must be at the end", confidence, "Confidence"),
        page.ask_percent(f"{stop} below", futility, "StopBelow", PROBABILITY),
        page.ask_percent(f"{stop} above", efficacy, "StopAbove", PROBABILITY),
        page.ask_count("Patients at the first look", first, "FirstLook", AT_LEAST_ONE),
        page.ask_count("Patients between looks", between, "BetweenLooks", AT_LEAST_ONE),
        page.ask_percent("Response rate that you hope for", hoped_for, "HopedFor"),
    )
    in_order = design.futility < design.efficacy
    page.require(in_order, "The lower stopping limit must be below the upper one.")
    return design


def lay_out(book: TemplateBook) -> None:
    _single_arm(book)
    _two_arms(book)
    book.about(
        "To choose a trial's size and rules by its power and type I error, which are exact sums.",
        method=[
            "A single arm stops at a look if the predictive probability of success at the end is "
            "outside your limits (Lee and Liu, 2008). With two arms, the treatment has a uniform "
            "prior, and the control a robust meta-analytic-predictive one (Schmidli et al., 2014).",
        ],
        assumptions=[
            "A response is good. For a harmful event, count the patients who are spared it.",
            "The error rates are one-sided, and hold only if every stopping rule is kept to.",
            "The earlier control arms were chosen without regard to their results. The example's "
            "are the placebo arms in Baeten et al. (2013, Lancet 382, 1705-1713).",
        ],
    )


def _single_arm(book: TemplateBook) -> None:
    page = book.page("Single arm", "Design a single-arm trial with interim looks")
    page.example("30 patients, with a look after every 10, to show that over 25% respond.")
    design = ask_design(page, 30, 0.25, 0.95, 0.1, 1, 10, 10, 0.5)
    prior, null, hoped_for = page.ask_prior(), design.threshold, design.hoped_for
    total = design.looks_until(design.planned)
    page.require(hoped_for > null, "You must hope for more than the rate to beat.")
    limits = f"Plan at most {MOST_PATIENTS} patients and {MOST_LOOKS} looks"
    is_within = xl.AND(design.planned <= MOST_PATIENTS, total <= MOST_LOOKS)
    page.require(is_within, f"{limits}, or use the trial-monitoring template.")
    space = page.keep_space_beside()
    page.note("Limits of 0% and 100% never stop the trial. trial-monitoring takes the same inputs.")

    needed, looks = _boundaries(page.workings, design, prior)
    margin = (hoped_for - null) / 2
    low, high = xl.MAX(null / 10, null - margin), xl.MIN((9 + hoped_for) / 10, hoped_for + margin)
    grid = page.workings.section("The rate to beat, the rate hoped for, and the curves", STEPS + 3)
    along = [low + (high - low) * (grid.position - 3) / STEPS] * (STEPS + 1)
    rates = grid.labels("True rate", [null, hoped_for, *along], PERCENT)
    curves = _operating_characteristics(page.workings, looks, grid, rates)

    table, rate = design.two_rates(page, "What to expect")
    calls = design.results(*prior, looks[0].between(1, total), rate).results
    success, early, size = (
        table.results(title, Fallback(call, table.entry(curve)), RESULTS[title])
        for call, (title, curve) in zip(calls, curves.items(), strict=True)
    )
    fails = xl.IF(needed > 0, xl.BINOM_DIST(needed - 1, design.planned, rate, True), 0)
    one_look = table.workings("Success with no interim look", 1 - fails, PERCENT).cells[0]

    table = page.section("The boundaries, in responses so far", MOST_LOOKS)
    n, stop, succeed = map(table.entry, looks)
    is_used = table.position <= total
    table.labels("Patients at the look", xl.IF(is_used, n, ""))
    table.results("Fail with at most", xl.IF(is_used, xl.IF(stop < 0, "never", stop), ""))
    table.results("Succeed with at least", xl.IF(is_used, xl.IF(succeed > n, "never", succeed), ""))
    first, *others = (_chart(title, rates, curve) for title, curve in curves.items())
    space.draw(first)
    page.keep_space().draw(*others)

    success.name_cells("TypeIError", "Power")
    size.name_cells("MeanSize")
    can_stop = early.name_cells("EarlyStop")[0] > 0
    answer = page.say(
        "Power is {Power} at a true rate of {HopedFor}. "
        "Type I error is {TypeIError} at {Threshold}."
    )
    hopeless = "This trial cannot succeed: even if all respond, you would not be sure enough."
    page.answer("Answer", xl.IF(needed > design.planned, hopeless, answer))
    stops = "At {Threshold}, it stops early in {p} of trials, and treats {n} patients on average."
    page.remark(stops, only_if=can_stop, p=percent(early.cells[0]), n=number(size.cells[0]))
    kept_to = "That holds if every stop is kept to. With no interim look, type I error is {p}."
    page.remark(kept_to, only_if=can_stop, p=percent(one_look))


def _chart(title: str, rates: Column, curve: Column) -> Chart:
    series = [
        Series(title, rates.part(2, rates.size), curve.part(2, curve.size)),
        marker("The rate to beat", rates.at(0), curve.at(0)),
        marker("The rate you hope for", rates.at(1), curve.at(1), GREEN),
    ]
    y = percent_axis() if RESULTS[title] == PERCENT else Axis("Patients", COUNT, FROM_ZERO)
    return Chart("scatter", title, percent_axis("True response rate"), y, series)


def _boundaries(workings: Workings, design: Design, prior: Pair) -> tuple[Expr, list[Column]]:
    """BETA_BOUNDARY in built-in functions.

    Returns:
        The responses that success takes, and three columns with a row for each look: its patients,
        the most responses that stop the trial there, and the fewest that succeed.
    """
    (alpha, beta), planned = prior, design.planned

    def falls_short(table: Table, responses: Expr) -> Expr:
        sure = fn.BETA_PROB_GT(alpha + responses, beta + planned - responses, design.threshold)
        return table.workings("Probability then", Fallback(sure), CHANCE) <= design.confidence + TIE

    fewest = bisect(workings, "The responses that success takes", planned, falls_short)
    needed = workings.working("Responses that success takes", fewest)

    def fewest_above(limit: Expr, title: str, n: Expr) -> Expr:
        """The fewest responses of `n` patients for which the chance of success is above a limit."""

        def is_too_low(table: Table, s: Expr) -> Expr:
            to_come = BetaBinomial(workings, planned - n, alpha + s, beta + n - s)
            fails = to_come.at_most(needed - s - 1)
            return table.workings("Chance of success", 1 - fails, PERCENT) <= limit

        return xl.IF(n < planned, bisect(workings, title, n, is_too_low), needed)

    table = workings.section("The looks. Those left over repeat the last", MOST_LOOKS)
    patients = table.labels("Patients", design.patients_at(table.position))
    stops, successes = [], []
    for look, n in enumerate(patients.cells, start=1):
        stops.append(fewest_above(design.futility - TIE, f"Look {look}: to go on", n) - 1)
        successes.append(fewest_above(design.efficacy + TIE, f"Look {look}: to succeed", n))
    stop, succeed = table.workings("Stop at", stops), table.workings("Succeed at", successes)
    return needed, [patients, stop, succeed]


def _operating_characteristics(
    workings: Workings, looks: list[Column], table: Table, rate: Column
) -> dict[str, Column]:
    """BETA_DESIGN in built-in functions: a column for each of RESULTS, in a table of true rates.

    The chance of reaching each look with each count is found once, by convolution at a true rate
    of a half. A likelihood ratio then takes it to any other rate.
    """
    heading = "The chance of reaching each look with each count, at a true rate of 50%"
    counts = workings.section(heading, MOST_PATIENTS + 1)
    s = counts.labels("Responses", range(MOST_PATIENTS + 1))

    def chance(n: Expr, reached: Column, low: Term, high: Expr) -> Expr:
        k = _for_counts(s, low, high)
        ratio = xl.EXP(k * xl.LN(2 * rate) + (n - k) * xl.LN(2 - 2 * rate))  # ^ can underflow
        return xl.IF(high >= low, xl.SUMPRODUCT(_for_counts(reached, low, high) * ratio), 0)

    plan = list(zip(*(column.cells for column in looks), strict=True))
    reached = counts.workings(
        "Look 1", xl.IF(s <= plan[0][0], _fair_coin(s, plan[0][0]), ""), ANY_SIZE
    )
    terms = []
    for look, (n, stop, succeed) in enumerate(plan, start=1):
        wins = table.workings(f"Succeeds at {look}", chance(n, reached, succeed, n), PERCENT)
        ends = table.workings(f"Ends at {look}", wins + chance(n, reached, 0, stop), PERCENT)
        terms.append((wins, ends * (n < looks[0].cells[-1]), ends * n))
        if look < MOST_LOOKS:
            more = looks[0].cells[look] - n
            low, high = xl.MAX(stop + 1, s - more), xl.MIN(succeed - 1, s)
            step = _fair_coin(s - _for_counts(s, low, high), more)
            mass = xl.IF(low <= high, xl.SUMPRODUCT(_for_counts(reached, low, high) * step), 0)
            reached = counts.workings(f"Look {look + 1}", xl.IF(s <= n + more, mass, ""), ANY_SIZE)
    totals = (xl.SUM(*parts) for parts in zip(*terms, strict=True))
    return {title: table.workings(title, next(totals), RESULTS[title]) for title in RESULTS}


def _for_counts(column: Column, low: Term, high: Expr) -> Expr:
    """The cells for a run of counts, in a column whose first row is for a count of 0."""
    return column.between(expr(low) + 1, high + 1)


def _fair_coin(successes: Expr, trials: Expr) -> Expr:
    return xl.BINOM_DIST(successes, trials, 0.5, False)


def _two_arms(book: TemplateBook) -> None:
    page = book.page("Two arms", "Design a two-arm trial that borrows earlier controls")
    page.example("24 patients on treatment and 12 on placebo, with eight earlier placebo arms.")
    page.heading("The design")
    treated = page.ask_count("Patients on treatment", 24, "TreatmentSize", ARM_SIZE)
    controls = page.ask_count("Patients on the control", 12, "ControlSize", ARM_SIZE)
    confidence = page.ask_percent("How sure that treatment is better", 0.95, "TwoArmConfidence")
    expected = page.ask_percent("Control rate that you expect", 0.25, "ControlRate")
    hoped_for = page.ask_percent("Treatment rate that you hope for", 0.6, "TreatmentRate")
    page.require(hoped_for > expected, "You must hope for more than the control's rate.")
    table, space = page.section("How often the trial succeeds", 4), page.keep_space()
    table.labels("", ["Power", "Type I error", "Type I error at its worst", "At a control rate of"])
    robust, worth = ask_studies(page)

    drift = page.workings.section("As the true control rate drifts", DRIFT_STEPS - 1)
    step = drift.position / DRIFT_STEPS  # the rates crowd near 0 and 1, where peaks are narrow
    rates = drift.labels("Control rate", step**2 * (3 - 2 * step), PERCENT)
    gain = hoped_for - expected
    lower = drift.workings("Control rate, for power", rates * (1 - gain), PERCENT)
    higher = drift.workings("Treatment rate, for power", lower + gain, PERCENT)
    errors, powers = list[Series](), list[Series]()

    def judge(name: str, prior: tuple[Term, int | None], colour: str) -> Column:
        def succeeds(treatment: Expr, control: Expr) -> Expr:
            return fn.BETA_AB_POWER(1, 1, *prior, treated, controls, treatment, control, confidence)

        error = drift.spill({f"{name}: type I error": PERCENT}, succeeds(rates.all, rates.all))
        power = drift.spill({f"{name}: power": PERCENT}, succeeds(higher.all, lower.all))
        errors.append(Series(name, rates.all, error, colour, dashed=colour is GREY))
        powers.append(Series(name, lower.all, power, colour, dashed=colour is GREY))
        as_expected = [succeeds(hoped_for, expected), succeeds(expected, expected)]
        column = table.results(name, as_expected, PERCENT)
        _, usual, worst, where = column.cells
        worst.content = xl.MAX(usual, error)
        where.content = xl.IFERROR(xl.INDEX(rates.all, xl.MATCH(worst, error, 0)), expected)
        return column

    borrowing, alone = judge("Borrowing", (robust, None), BLUE), judge("No borrowing", (1, 1), GREY)
    borrowing.name_cells("TwoArmPower", "TwoArmTypeIError", "WorstTypeIError", "WorstControlRate")
    axes = percent_axis("True control rate"), percent_axis()
    space.draw(
        Chart("scatter", "Type I error: the treatment adds nothing", *axes, errors),
        Chart("scatter", "Power: it adds what you hope for", *axes, powers),
    )

    def summary(column: Column) -> Expr:
        power, error, worst, _ = map(percent, column.cells)
        wording = "{power}, and type I error {error}, or up to {worst} if the control rate drifts."
        return page.say(wording, power=power, error=error, worst=worst)

    page.answer("TwoArmAnswer", "Power is " & summary(borrowing), otherwise=NO_FIT)
    page.finding("With no borrowing, power is " & summary(alone))
    page.finding(worth)
