"""Laplace's rule of succession, how it learns, and why the order of results does not matter."""

from collections.abc import Callable

from bayes_xl.books.layout.charts import Axis, Chart, Series
from bayes_xl.books.layout.styles import BLUE, GREY, ORANGE
from bayes_xl.books.templates.charts import percent_axis
from bayes_xl.books.templates.densities import DensityChart, beta_cdf, beta_range
from bayes_xl.books.templates.form import (
    AT_LEAST_ONE,
    CONSTANT_RATE,
    ZERO_OR_ONE,
    Form,
    Pair,
    TemplateBook,
)
from bayes_xl.cells.number_formats import COUNT, FINE_PERCENT, FRACTION, PERCENT
from bayes_xl.formulas.expressions import Expr, fn, xl
from bayes_xl.formulas.phrases import percent
from bayes_xl.functions.domains import Number

PSEUDO_COUNT = Number(0.001, 1e9, "from 0.001 to a billion")
SUNRISES = {  # successes, trials, prior successes, prior trials
    "A week of sunrises": (7, 7, 1, 2),
    "A year of sunrises": (365, 365, 1, 2),
    "A week, for someone with a firm 50:50 prior": (7, 7, 10, 20),
}
MADE_UP_RESULTS = "1101111011101111011111011011111101110111"
ORDERS = ((1, 0, 0), (0, 1, 0), (0, 0, 1))

Predictive = Callable[[int, int], Expr]  # P(success), given the successes and draws so far


def lay_out(book: TemplateBook) -> None:
    _next_time(book)
    _learning(book)
    _exchangeability(book)
    book.about(
        "To predict the next result from the results so far, even when they have all been alike.",
        method=[
            "The rule of succession: (successes + prior successes) / (trials + prior trials). It "
            "is the mean of a Beta posterior. Laplace's own prior is 1 success in 2 trials.",
        ],
        assumptions=[CONSTANT_RATE, "The results on the Learning sheet are made up."],
    )


def _ask_pseudo_counts(page: Form, label: str, name: str, successes: int, trials: int) -> Pair:
    """A prior, as successes in so many imagined trials."""
    part = page.input(f"{label} successes", successes, PSEUDO_COUNT, name=f"{name}Successes")
    whole = page.input(f"{label} trials", trials, PSEUDO_COUNT, name=f"{name}Trials")
    page.require(part < whole, f'"{label} successes" must be fewer than "{label} trials".')
    return part, whole


def _next_time(book: TemplateBook) -> None:
    page = book.page("Next time", "Will it happen again?")
    page.example("you have seen the sun rise on 7 mornings out of 7, and know nothing else.")
    page.heading("What you have seen")
    counts = page.ask_counts(("Successes", 7, "Successes"), ("Trials", 7, "Trials"))
    page.heading("What you believed before")
    prior_successes, prior_trials = _ask_pseudo_counts(page, "Prior", "Prior", 1, 2)

    page.heading("Results")
    rule = fn.LAPLACE_RULE(*counts, prior_successes, prior_trials)
    page.result("Chance of a success next time", rule, PERCENT, name="NextSuccess")
    before = prior_successes, prior_trials - prior_successes
    now = page.show_posterior(before, counts)
    curves = DensityChart(page, "The long-run rate, whose mean is the answer", beta_range(*now))
    curves.add_prior("Before", beta_cdf(*before))
    curves.add("Now", beta_cdf(*now))
    page.chart_beside(curves.chart("Rate"))

    table = page.section("For comparison: Laplace's sunrises", len(SUNRISES))
    table.labels("Example", list(SUNRISES))
    headers = ("Successes", "Trials", "Prior successes", "Prior trials")
    columns = zip(headers, *SUNRISES.values(), strict=True)
    numbers = [table.workings(header, values) for header, *values in columns]
    tomorrow = table.results("Chance tomorrow", fn.LAPLACE_RULE(*numbers), PERCENT)
    table.results("As a fraction", tomorrow, FRACTION)

    page.answer("Answer", "The probability of a success next time is {NextSuccess}.")
    reason = "That is {Successes} of {Trials}, with {part} of {whole} added for the prior."
    page.remark(reason, part=prior_successes, whole=prior_trials)


def _learning(book: TemplateBook) -> None:
    who = "One starts with a weak prior and one with a firm prior. Both see the same results."
    page = book.page("Learning", "How fast do two people come to agree?", who)
    page.heading("The two priors")
    weak_prior = _ask_pseudo_counts(page, "Weak prior", "Weak", 1, 2)
    firm_prior = _ask_pseudo_counts(page, "Firm prior", "Firm", 10, 20)
    page.heading("After the last result")
    ends = [
        page.result("With the weak prior", "", PERCENT, name="WeakEstimate"),
        page.result("With the firm prior", "", PERCENT, name="FirmEstimate"),
        page.result("Share of successes", "", PERCENT, name="RunningShare"),
    ]
    space = page.keep_space_beside()

    table = page.section("The results, in order", len(MADE_UP_RESULTS))
    trial = table.labels("Trial", table.position)
    results = table.inputs("Success (1) or not (0)", list(map(int, MADE_UP_RESULTS)), ZERO_OR_ONE)
    total = xl.SUMIF(trial.all, "<=" & trial, results.all)
    counts = table.workings("Successes so far", total, COUNT), trial
    weak = table.results("With the weak prior", fn.LAPLACE_RULE(*counts, *weak_prior), PERCENT)
    firm = table.results("With the firm prior", fn.LAPLACE_RULE(*counts, *firm_prior), PERCENT)
    share = table.workings("Share of successes", counts[0] / trial, PERCENT)
    for cell, column in zip(ends, (weak, firm, share), strict=True):
        cell.content = xl.INDEX(column.all, xl.ROWS(column.all))

    series = [
        Series("Share of successes", trial.all, share.all, GREY, dashed=True),
        Series("Weak prior", trial.all, weak.all, BLUE),
        Series("Firm prior", trial.all, firm.all, ORANGE),
    ]
    x = Axis("Trials seen", options={"min": 0, "max": table.size})
    y = percent_axis("Chance of a success next time")
    space.draw(Chart("scatter", "Both estimates approach the share of successes", x, y, series))
    answer = "After {n} trials, the weak prior gives {WeakEstimate} and the firm prior {firm}."
    page.answer("LearningAnswer", answer, n=xl.ROWS(trial.all), firm=percent(ends[1]))
    page.finding("A prior worth more trials takes longer to move, but enough data overrule it.")


def _exchangeability(book: TemplateBook) -> None:
    page = book.page(
        "Exchangeability",
        "Does the order of the results matter?",
        "Write 1 for a six, or for a marked ball, and 0 for anything else. "
        "Compare a die you know, a die you are unsure of, and an urn.",
    )
    page.heading("A known die")
    known = page.ask_percent("Chance of a 1", 1 / 6, "KnownChance")
    page.heading("An unknown die")
    alpha, beta = page.ask_prior("Unknown", beta=5)
    page.heading("An urn, without replacement")
    marked, balls = page.ask_counts(
        ("Balls marked 1", 2, "Marked"), ("Balls in all", 12, "Balls"), AT_LEAST_ONE
    )
    advice = "The urn needs 3 balls or more, one of them a 0."
    page.require(xl.AND(balls >= 3, marked < balls), advice)
    space = page.keep_space_beside()

    models: dict[str, Predictive] = {
        "Known die": lambda ones, draws: known,
        "Unknown die": lambda ones, draws: fn.LAPLACE_RULE(ones, draws, alpha, alpha + beta),
        "Urn": lambda ones, draws: (marked - ones) / (balls - draws),
    }
    orders = page.section("Only the count matters", len(ORDERS))
    orders.labels("Probability of the sequence", [", ".join(map(str, order)) for order in ORDERS])
    _, unknown, _ = (
        orders.results(name, [_chance_of(order, model) for order in ORDERS], FINE_PERCENT)
        for name, model in models.items()
    )
    draws = page.section("Yet the draws need not be independent", 3)
    when = draws.labels("Chance of a 1", ["On the first draw", "After a 1", "After a 0"])
    series = []
    for (name, model), colour in zip(models.items(), (GREY, BLUE, ORANGE), strict=True):
        chances = draws.results(name, [model(0, 0), model(1, 1), model(0, 1)], FINE_PERCENT)
        series.append(Series(name, when.all, chances.all, colour))
    page.note(
        "With an unknown die, a 1 hints at a higher rate and makes the next 1 more likely. In the "
        "urn, a 1 uses up a marked ball and makes the next less likely."
    )

    axes = Axis("Draw"), percent_axis("Chance of a 1")
    space.draw(Chart("column", "What one draw says about the next", *axes, series))
    answer = 'No. With the unknown die, "1, 0, 0" has probability {p}, and "0, 0, 1" has {q}.'
    page.answer("OrderAnswer", answer, p=percent(unknown.at(0)), q=percent(unknown.at(2)))
    page.finding("Results whose order does not matter are called exchangeable.")


def _chance_of(order: tuple[int, ...], next_chance: Predictive) -> Expr:
    """The probability of a sequence, by the chain rule."""
    chances = (next_chance(sum(order[:draw]), draw) for draw in range(len(order)))
    return xl.PRODUCT(*(p if one else 1 - p for p, one in zip(chances, order, strict=True)))
