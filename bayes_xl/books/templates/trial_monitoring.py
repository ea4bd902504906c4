"""An interim look at a single-arm trial: is it on course to succeed?"""

from bayes_xl.books.book import Book
from bayes_xl.books.charts import Axis, Chart, Series
from bayes_xl.books.formulas import Expr, cases, fn, xl
from bayes_xl.books.page import Page
from bayes_xl.books.phrases import a_probability, count, percent, sentence, typed_percent
from bayes_xl.books.styles import (
    CHANCE,
    COUNT,
    GREEN,
    GREY,
    PERCENT,
    VERMILION,
    WHOLE_PERCENT,
)
from bayes_xl.books.templates.inputs import (
    AT_LEAST_ONE,
    ask_count,
    ask_counts,
    ask_prior,
    ask_share,
    show_posterior,
)
from bayes_xl.books.templates.plots import ZERO_TO_ONE
from bayes_xl.books.templates.template import Template
from bayes_xl.functions.domains import PROBABILITY

ROWS_EACH_SIDE = 5  # of the stopping table, around the responses seen
FUTILITY, EFFICACY, GO_ON = "Stop: futile", "Stop: success", "Continue"


def lay_out(book: Book, workings: Page) -> None:
    page = book.page(
        "Interim look",
        "Should the trial go on?",
        "Example: 16 of the first 23 patients respond. "
        "The trial succeeds if, after 40, you are 90% sure that the rate is above 60%.",
    )
    page.heading("So far")
    responses, treated = ask_counts(
        page, ("Responses", 16, "Responses"), ("Patients treated", 23, "Treated")
    )
    page.heading("The design")
    planned = ask_count(page, ("Patients planned in all", 40, "Planned"), AT_LEAST_ONE)
    page.require(treated <= planned, "More patients have been treated than were planned.")
    threshold = ask_share(page, ("Response rate to beat", 0.6, "Threshold"))
    confidence = ask_share(page, ("How sure you must be at the end", 0.9, "Confidence"))
    futile = ask_share(
        page, ("Stop if the chance of success is below", 0.1, "StopBelow"), PROBABILITY
    )
    assured = ask_share(
        page, ("Stop if the chance of success is above", 0.95, "StopAbove"), PROBABILITY
    )
    page.require(futile < assured, "The lower stopping limit must be below the upper one.")
    prior = ask_prior(page, alpha=0.6, beta=0.4)

    def chance_of_success(belief: tuple[Expr, ...]) -> Expr:
        return fn.BETA_INTERIM(*belief, planned - treated, threshold, confidence)

    def decision(chance: Expr) -> Expr:
        return cases((chance < futile, FUTILITY), (chance > assured, EFFICACY), otherwise=GO_ON)

    page.heading("Results")
    belief = show_posterior(page, prior, (responses, treated))
    tail = fn.BETA_PROB_GT(*belief, threshold)
    now = page.result("Probability now that the rate beats it", tail, CHANCE, name="ProbabilityNow")
    chance = page.result(
        "Chance of success at the end", chance_of_success(belief), PERCENT, name="ChanceOfSuccess"
    )
    verdict = page.result("Decision", decision(chance), name="Decision")
    space = page.keep_space_beside()

    page.heading("Stopping table: had the responses so far been different")
    title = "The chance of success, by responses so far"
    workings.heading(title)
    step = workings.working(
        "Responses between rows", xl.MAX(1, xl.ROUND(xl.SQRT(treated) / ROWS_EACH_SIDE, 0)), COUNT
    )
    rows_after = xl.MIN(ROWS_EACH_SIDE, xl.INT((treated - responses) / step))
    first = responses - step * xl.MIN(xl.INT(responses / step), 2 * ROWS_EACH_SIDE - rows_after)
    first = workings.working("Responses in the first row", first, COUNT)
    table = page.table(2 * ROWS_EACH_SIDE + 1)
    candidate = first + (table.position - 1) * step
    seen = table.labels("Responses so far", xl.IF(candidate <= treated, candidate, ""), COUNT)

    def if_possible(value: Expr) -> Expr:
        return xl.IF(seen.equals(""), "", value)

    would_be = fn.BETA_UPDATE(*prior, seen, treated).results
    table.workings("Probability now", if_possible(fn.BETA_PROB_GT(*would_be, threshold)), CHANCE)
    chances = table.results("Chance of success", if_possible(chance_of_success(would_be)), PERCENT)
    table.results("Decision", if_possible(decision(chances)))

    limits = workings.table(seen.size)
    limits.labels("Row of the stopping table", limits.position)
    lower, upper = (
        limits.workings(FUTILITY, futile, PERCENT),
        limits.workings(EFFICACY, assured, PERCENT),
    )
    is_yours = xl.INDEX(seen.all, limits.position).equals(responses)
    yours = limits.workings("Seen", xl.IF(is_yours, chance, 0), PERCENT)
    series = [
        Series("Other counts", seen.all, chances.all, GREY, options={"overlap": 100}),
        Series("Seen", seen.all, yours.all),
        Series("Success", seen.all, upper.all, GREEN, dashed=True, kind="line"),
        Series("Futile", seen.all, lower.all, VERMILION, dashed=True, kind="line"),
    ]
    axes = Axis("Responses so far", COUNT), Axis("Chance of success", WHOLE_PERCENT, ZERO_TO_ONE)
    description = "Columns of the chance of success for each count, with the two stopping limits."
    space.draw(Chart("column", title, *axes, series, description))

    answer = "{verdict}. There is {p} that the trial succeeds if it runs to {n} patients."
    page.headline(
        sentence(answer, verdict=verdict, p=a_probability(chance), n=count(planned)), name="Answer"
    )
    today = "Today, the probability that the response rate is above {threshold} is {p}."
    page.finding(sentence(today, threshold=typed_percent(threshold), p=percent(now)))

    book.about(
        "To decide, part of the way through a single-arm trial, whether to stop or to continue.",
        method=[
            "The chance of success is a predictive probability. It adds up the Beta-binomial "
            "probabilities of all those results for the remaining patients that would leave you "
            "sure enough that the response rate beats the threshold.",
        ],
        assumptions=[
            "Later patients respond at the same rate as earlier ones.",
            "The stopping limits were fixed before the trial. This workbook does not work out the "
            "design's false-positive rate or power, which a protocol usually must state.",
        ],
    )


TEMPLATE = Template("trial-monitoring", "Should a trial stop early or go on?", lay_out)
