"""An interim look at a trial of one arm or two, by predictive probability (Lee and Liu, 2008)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from bayes_xl.books.layout.charts import Axis, Chart, Series
from bayes_xl.books.layout.references import Column, Range
from bayes_xl.books.layout.styles import GREEN, GREY, VERMILION
from bayes_xl.books.layout.table import Table
from bayes_xl.books.templates.charts import intervals_chart, percent_axis
from bayes_xl.books.templates.form import Form, Pair, TemplateBook, Workings
from bayes_xl.books.templates.mixtures import Component, Mixture, ask_mixture, average, updated
from bayes_xl.books.templates.priors_fitted import COMPONENTS
from bayes_xl.books.templates.trial_design import ARM_SIZE, Design, ask_design
from bayes_xl.books.templates.without_addin import TIE, BetaBinomial, bisect
from bayes_xl.cells.number_formats import CHANCE, COUNT, DECIMAL, PERCENT
from bayes_xl.formulas.expressions import Call, Expr, cases, fn, xl
from bayes_xl.formulas.phrases import a_probability, count, percent
from bayes_xl.formulas.portable import NEEDS_ADDIN, Fallback
from bayes_xl.functions.domains import PROBABILITY

ROWS_EACH_SIDE = 5  # of the stopping table, around the responses seen
MOST_LOOKS, LARGEST_DESIGN = 500, 10_000
MOST_COMPONENTS = 3  # of the prior
FUTILITY, EFFICACY, GO_ON = "Stop: futile", "Stop: success", "Continue"
TOO_MANY = "More patients have been treated than were planned."


@dataclass(frozen=True)
class Trial(Design):
    """A design, with the data so far."""

    responses: Expr
    treated: Expr

    @property
    def next_look(self) -> Expr:
        """The patients at this look, if it is one, or else at the next."""
        return self.patients_at(self.looks_until(self.treated))

    def beats_threshold(self, parts: Sequence[Component]) -> Expr:
        """The probability of that under a mixture, in built-in functions."""
        return average(parts, lambda alpha, beta: fn.BETA_PROB_GT(alpha, beta, self.threshold))

    def decision(self, chance: Expr) -> Expr:
        """The decision at that chance of success, which is 0 or 1 after the last patient."""
        return cases(
            (self.treated.equals(self.planned), xl.IF(chance > 0.5, EFFICACY, FUTILITY)),
            # A stop outside the planned looks would change the type I error from the one shown.
            (self.treated < self.next_look, GO_ON),
            (chance < self.futility, FUTILITY),
            (chance > self.efficacy, EFFICACY),
            otherwise=GO_ON,
        )


def lay_out(book: TemplateBook) -> None:
    _single_arm(book)
    _two_arms(book)
    book.about(
        "To decide, part of the way through a trial, whether to stop or to continue.",
        method=[
            "The chance of success is a predictive probability. It adds up the Beta-binomial "
            "probabilities of all those results for the remaining patients that would leave you "
            "sure enough that the response rate beats the threshold, or with two arms the control.",
            "Each part of a mixture prior is updated alone, and gains weight if it predicted the "
            "responses well. A flat part beside one from earlier studies takes over if the new "
            "patients respond differently.",
            "The type I error and the power are exact sums over every course that the trial can "
            "take. Each look is one more chance to stop on a lucky run.",
        ],
        assumptions=[
            "Later patients respond at the same rate as earlier ones.",
            "The looks and the stopping limits were fixed before the trial, and are kept to. The "
            "type I error and the power hold only then.",
        ],
    )


def _single_arm(book: TemplateBook) -> None:
    page = book.page("Interim look", "Should the trial go on?")
    page.example(
        "16 of the first 23 patients respond. "
        "The trial succeeds if, after 40, you are 90% sure that the rate is above 60%."
    )
    page.heading("So far")
    seen = page.ask_counts(("Responses", 16, "Responses"), ("Patients treated", 23, "Treated"))
    design = ask_design(page, 40, 0.6, 0.9, 0.1, 0.95, 10, 1, 0.8)
    trial = Trial(**vars(design), responses=seen[0], treated=seen[1])
    page.require(trial.treated <= trial.planned, TOO_MANY)

    page.heading("Results")
    now = page.result("Probability now of beating that rate", "", CHANCE, name="ProbabilityNow")
    chance = page.result("Chance of success at the end", "", PERCENT, name="ChanceOfSuccess")
    page.result("Decision", trial.decision(chance), name="Decision")
    space = page.keep_space_beside()

    table = page.section("The prior: one row, or several for a mixture", MOST_COMPONENTS)
    prior, posterior = _ask_prior(page, table, (0.6, 0.4, 1), seen, "Prior")
    posterior.cells.columns[-1].name_cells("WeightNow1", "WeightNow2", "WeightNow3")
    counts, probabilities, chances = _stopping_table(page, trial, prior)
    row_seen = xl.MATCH(trial.responses, counts.all, 0)
    now.content = xl.INDEX(probabilities.all, row_seen)
    chance.content = xl.INDEX(chances.all, row_seen)
    space.draw(_chart(page.workings, trial, counts, chances))

    at_look = "{Decision}. There is {p} that the trial succeeds if it runs to {Planned} patients."
    waiting = "Continue: the trial cannot stop before the next planned look, after {n} patients."
    answer = cases(
        (trial.treated.equals(trial.planned), _outcome(chance)),
        (trial.treated < trial.next_look, page.say(waiting, n=count(trial.next_look))),
        otherwise=page.say(at_look, p=a_probability(chance)),
    )
    page.answer("Answer", answer)
    page.remark("Today, the probability of a response rate above {Threshold} is {ProbabilityNow}.")
    _error_rates(page, trial, prior.cells)


def _ask_prior(
    page: Form, table: Table, example: tuple[float, ...], counts: Pair, name: str
) -> tuple[Mixture, Mixture]:
    table.labels("Part", table.position)
    prior, posterior = ask_mixture(page, table, [example], counts, name)
    page.require(xl.COUNT(prior.cells) > 0, "Fill in at least one row of the prior.")
    page.note("Alpha and beta count as responses and failures seen earlier. Weights are relative.")
    return prior, posterior


def _stopping_table(page: Form, trial: Trial, prior: Mixture) -> tuple[Column, Column, Column]:
    """The counts around the one seen and, from each, the probability now and chance of success."""
    responses, treated, workings = trial.responses, trial.treated, page.workings
    workings.heading("The stopping table")
    spacing = xl.MAX(1, xl.ROUND(xl.SQRT(treated) / ROWS_EACH_SIDE, 0))
    step = workings.working("Responses between rows", spacing, COUNT)
    rows_after = xl.MIN(ROWS_EACH_SIDE, xl.INT((treated - responses) / step))
    rows_before = xl.MIN(xl.INT(responses / step), 2 * ROWS_EACH_SIDE - rows_after)
    first = workings.working("Responses in the first row", responses - step * rows_before, COUNT)

    heading = "Stopping table: had the responses so far been different"
    table = page.section(heading, 2 * ROWS_EACH_SIDE + 1)
    candidate = first + (table.position - 1) * step
    counts = table.labels("Responses so far", xl.IF(candidate <= treated, candidate, ""), COUNT)

    def if_possible(value: Expr) -> Expr:
        return xl.IF(counts.equals(""), "", value)

    now, chance, is_exact = map(table.entry, _in_built_ins(workings, trial, prior.parts, counts))
    posterior = fn.BETA_UPDATE(prior.cells, None, counts, treated), None
    now = Fallback(fn.BETA_PROB_GT(*posterior, trial.threshold), now)
    ours = fn.BETA_INTERIM(*posterior, trial.planned - treated, trial.threshold, trial.confidence)
    chance = Fallback(ours, xl.IF(is_exact, chance, NEEDS_ADDIN))
    probabilities = table.workings("Probability now", if_possible(now), CHANCE)
    chances = table.results("Chance of success", if_possible(chance), PERCENT)
    table.results("Decision", if_possible(trial.decision(chances)))
    return counts, probabilities, chances


def _in_built_ins(
    workings: Workings, trial: Trial, prior: Sequence[Component], counts: Column
) -> tuple[Column, Column, Column]:
    """For each row of the stopping table: the probability now, the chance, and if that is exact."""

    def falls_short(table: Table, responses: Expr) -> Expr:
        at_end = trial.beats_threshold(updated(table, prior, responses, trial.planned))
        return table.workings("Probability then", at_end, CHANCE) <= trial.confidence + TIE

    needed = bisect(workings, "The responses that success takes", trial.planned, falls_short, 30)
    table = workings.section("The stopping table in built-in functions", counts.size)
    entry = table.entry(counts)
    responses = table.labels("Responses", xl.IF(entry.equals(""), trial.treated, entry))
    parts = updated(table, prior, responses, trial.treated)
    now = table.workings("Probability now", trial.beats_threshold(parts), CHANCE)
    too_few = table.workings("Further responses that fail", needed - responses - 1, COUNT)
    to_come = partial(BetaBinomial, workings, trial.planned - trial.treated)
    fails = average(parts, lambda alpha, beta: to_come(alpha, beta).at_most(too_few))
    chance = table.workings("Chance of success", xl.MAX(0, 1 - fails), PERCENT)
    is_exact = xl.AND(*(to_come(alpha, beta).is_exact(too_few) for alpha, beta, _ in parts))
    return now, chance, table.workings("That is exact", is_exact)


def _error_rates(page: Form, trial: Trial, prior: Range) -> None:
    """The design's type I error and power, beside those of a trial with no interim look."""
    page.workings.heading("The planned looks")
    total = page.workings.working("Looks in all", trial.looks_until(trial.planned), COUNT)
    table = page.workings.table(MOST_LOOKS)
    patients = xl.IF(table.position <= total, trial.patients_at(table.position), "")
    looks = table.labels("Patients at each look", patients).between(1, total)

    def result(call: Call, name: str) -> Expr:
        is_within = xl.AND(total <= MOST_LOOKS, trial.planned <= LARGEST_DESIGN)
        return xl.IF(is_within, call[name], "too large")

    table, rate = trial.two_rates(page, "How often the design ends in success")
    planned = trial.results(prior, None, looks, rate)
    once, success = trial.results(prior, None, trial.planned, rate), "probability of success"
    with_looks = table.results("With your looks", result(planned, success), PERCENT)
    at_end = table.workings("With no interim look", result(once, success), PERCENT)
    table.workings("Patients, on average", result(planned, "expected sample size"), DECIMAL)
    error, _ = with_looks.name_cells("TypeIError", "Power")

    known = page.say(
        "Type I error: {TypeIError} of trials at a true rate of {Threshold} succeed "
        "({p} with one look).",
        p=percent(at_end.cells[0]),
    )
    unknown = "Interim looks change the type I error, which for this design "
    too_large = f"is not worked out past {MOST_LOOKS} looks or {LARGEST_DESIGN:,} patients."
    finding = page.finding(xl.IF(xl.ISNUMBER(error), known, unknown + too_large))
    finding.without_addin = unknown + "needs the add-in."


def _chart(workings: Workings, trial: Trial, counts: Column, chances: Column) -> Chart:
    title = "The chance of success, by responses so far"
    table = workings.section(title, counts.size)
    table.labels("Row of the stopping table", table.position)
    lower = table.workings(FUTILITY, trial.futility, PERCENT)
    upper = table.workings(EFFICACY, trial.efficacy, PERCENT)
    is_seen = table.entry(counts).equals(trial.responses)
    seen = table.workings("Seen", xl.IF(is_seen, table.entry(chances), 0), PERCENT)
    series = [
        Series("Other counts", counts.all, chances.all, GREY, options={"overlap": 100}),
        Series("Seen", counts.all, seen.all),
        Series(EFFICACY, counts.all, upper.all, GREEN, dashed=True, kind="line"),
        Series(FUTILITY, counts.all, lower.all, VERMILION, dashed=True, kind="line"),
    ]
    axes = Axis("Responses so far", COUNT), percent_axis("Chance of success")
    return Chart("column", title, *axes, series)


def _two_arms(book: TemplateBook) -> None:
    page = book.page("Two arms", "Should a trial with a control arm go on?")
    page.example("halfway, 7 of 12 have responded to treatment, and 2 of 6 to the control.")

    def ask_arm(arm: str, responses: int, treated: int, planned: int) -> tuple[Pair, Expr]:
        """Its counts so far, and its patients to come."""
        page.heading(arm)
        so_far = f"{arm} patients so far", treated, f"{arm}Treated"
        counts = page.ask_counts((f"{arm} responses", responses, f"{arm}Responses"), so_far)
        size = page.ask_count(f"{arm} patients in all", planned, f"{arm}Planned", ARM_SIZE)
        page.require(counts[1] <= size, TOO_MANY)
        return counts, size - counts[1]

    treatment_counts, to_treat = ask_arm("Treatment", 7, 12, 24)
    control_counts, to_control = ask_arm("Control", 2, 6, 12)
    page.heading("The rules")
    confidence = page.ask_percent("How sure that treatment is better", 0.95, "TwoArmConfidence")
    label = "Stop if the chance of success is below"
    futility = page.ask_percent(label, 0.1, "TwoArmStopBelow", PROBABILITY)
    page.heading("Results")
    now = page.result("Probability now that treatment is better", "", CHANCE, name="BetterNow")
    chance = page.result("Chance of success at the end", "", PERCENT, name="TwoArmChance")
    space = page.keep_space_beside()

    table = page.section("The control's prior. The treatment's is uniform", COMPONENTS + 1)
    prior, _ = _ask_prior(page, table, (1, 1, 1), control_counts, "Control")
    page.note("To borrow earlier controls, paste the values of trial-design's robust prior here.")
    treatment = fn.BETA_UPDATE(1, 1, *treatment_counts), None
    control = fn.BETA_UPDATE(prior.cells, None, *control_counts), None
    now.content = fn.BETA_PROB_BEATS(*treatment, *control)
    chance.content = fn.BETA_AB_INTERIM(*treatment, *control, to_treat, to_control, confidence)

    estimates = {}
    for arm, posterior in ("Treatment", treatment), ("Control", control):
        lower, upper = fn.BETA_INTERVAL(*posterior).results
        estimates[arm] = lower, fn.BETA_QUANTILE(*posterior, 0.5), upper
    title = "The response rates so far: medians and 95% intervals"
    space.draw(intervals_chart(page, title, estimates, "Arm", "Response rate"))

    verdict = xl.IF(chance < futility, FUTILITY, GO_ON)
    answer = verdict & ". There is " & a_probability(chance) & " that the trial ends in success."
    page.answer("TwoArmAnswer", xl.IF(to_treat + to_control > 0, answer, _outcome(chance)))
    page.remark("Today, the probability that the treatment is better is {BetterNow}.")
    page.remark(
        "The trial stops early only for futility, which lowers both type I error and power."
    )


def _outcome(chance: Expr) -> Expr:
    """The last sentence of a trial, whose chance of success is then 0 or 1."""
    return "The trial is complete, and " & xl.IF(chance > 0.5, "succeeded.", "did not succeed.")
