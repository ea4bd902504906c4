"""Which of up to ten arms has the best rate, and whether it is safe to say so."""

from dataclasses import dataclass

from bayes_xl.books.book import Book
from bayes_xl.books.cells import Column
from bayes_xl.books.formulas import Expr, cases, fn, xl
from bayes_xl.books.page import Page
from bayes_xl.books.phrases import (
    SMALLEST_SHOWN,
    number,
    percent,
    sentence,
    signed_percent,
    typed_percent,
)
from bayes_xl.books.styles import (
    CHANCE,
    COUNT,
    FINE_PERCENT,
    PALETTE,
    SIGNED_PERCENT,
    TEXT,
)
from bayes_xl.books.templates.inputs import (
    AT_LEAST_ONE,
    UNIFORM_PRIOR,
    WHOLE_COUNT,
    ask_prior,
    ask_share,
)
from bayes_xl.books.templates.plots import Curves, beta_below, beta_extent
from bayes_xl.books.templates.template import Template
from bayes_xl.functions.domains import Choice

MOST_ARMS = len(PALETTE)
ARMS = {"Control": (300, 10_000), "New headline": (318, 10_000), "Shorter form": (372, 10_000)}
WIDTHS = (200, 92, 92, 80, 76, 76, 80, 80, 92, 72, 72)


@dataclass(frozen=True)
class Arms:
    """The columns of the table that the chart and the decision read."""

    names: Column
    observed: Column
    alpha: Column
    beta: Column
    best: Column
    loss: Column
    lift_from: Column
    lift_to: Column


def lay_out(book: Book, workings: Page) -> None:
    page = book.page(
        "Test",
        "Which variant is best?",
        "Type each arm's counts, with the control in the first row. "
        "Leave the rows you do not need empty.",
        WIDTHS,
    )
    page.heading("Settings")
    better = page.input(
        "The better rate is the",
        "higher",
        Choice(("higher", "lower")),
        name="Better",
        note='Choose "lower" for defects, errors or churn.',
    )
    level = ask_share(page, ("How sure you need to be", 0.95, "Level"))
    page.require(level > 0.5, '"How sure you need to be" must be above 50%.')
    prior = ask_prior(page)
    lower_is_better = better.equals("lower")

    page.heading("The arms")
    arms = _arms(page, prior, level, lower_is_better)
    page.note(
        "Expected loss: how many percentage points you give up, on average, by choosing that arm.",
        "Lift: the relative change from the control's rate, as an interval at your level.",
    )
    _chart(page, workings, arms)
    _decision(page, workings, arms, level, lower_is_better)

    book.about(
        "To choose among up to ten variants from their counts of successes.",
        method=[
            "Each arm's rate has a Beta posterior. The probability of being best, the expected "
            "loss and the lift come from exact integration, with no simulation.",
            "An arm is named the winner only if its probability of being best reaches your level "
            "and it also has the best observed rate. A lead that comes from the prior alone, as "
            "with an arm that has had few trials, is never a finding.",
        ],
        assumptions=[
            "Subjects were assigned to the arms at random, and each is counted once.",
            UNIFORM_PRIOR,
            "The example's numbers are made up.",
        ],
    )


def _arms(page: Page, prior: tuple[Expr, Expr], level: Expr, lower_is_better: Expr) -> Arms:
    table = page.table(MOST_ARMS)
    names = table.typed_labels("Arm", list(ARMS), "ArmName")
    successes = table.inputs(
        "Successes", [s for s, _ in ARMS.values()], WHOLE_COUNT, COUNT, "Successes"
    )
    trials = table.inputs("Trials", [n for _, n in ARMS.values()], AT_LEAST_ONE, COUNT, "Trials")
    table.require_labels(names)
    page.require(
        xl.SUMPRODUCT(1 * (successes.all > trials.all)).equals(0),
        "An arm cannot have more successes than trials.",
    )
    page.require(
        xl.AND(xl.ISNUMBER(xl.INDEX(trials.all, 1)), xl.COUNT(trials.all) >= 2),
        "Put the control in the first row, and at least one other arm below it.",
    )

    observed = table.workings("Observed rate", successes / trials, FINE_PERCENT)
    updated = fn.BETA_UPDATE(*prior, successes, trials)
    alpha, beta = arm = (
        table.workings("Alpha", updated["alpha"]),
        table.workings("Beta", updated["beta"]),
    )
    ranking = fn.BETA_BEST(alpha.all, beta.all, lower_is_better)
    best = table.results("Chance of being best", xl.INDEX(ranking, table.position, 1), CHANCE)
    loss = table.results("Expected loss", xl.INDEX(ranking, table.position, 2), FINE_PERCENT)

    def against_control(value: Expr) -> Expr:
        return xl.IF(table.position > 1, value, "")

    control = xl.INDEX(alpha.all, 1), xl.INDEX(beta.all, 1)
    beats = xl.IF(
        lower_is_better, fn.BETA_PROB_BEATS(*control, *arm), fn.BETA_PROB_BEATS(*arm, *control)
    )
    table.results("Chance it beats control", against_control(beats), CHANCE)
    lift = fn.BETA_DIFF_INTERVAL(*arm, *control, level, "lift")
    lift_from = table.results("Lift from", against_control(lift["lower"]), SIGNED_PERCENT)
    lift_to = table.results("Lift to", against_control(lift["upper"]), SIGNED_PERCENT)
    return Arms(names, observed, alpha, beta, best, loss, lift_from, lift_to)


def _chart(page: Page, workings: Page, arms: Arms) -> None:
    """The posteriors. Cells serve as the legend, since a chart's own would list the unused arms."""
    workings.heading("Each arm's likely rates")
    table = workings.table(MOST_ARMS)

    def of_arm(column: Column) -> Expr:
        in_use = xl.ISNUMBER(xl.INDEX(arms.alpha.all, table.position))
        return xl.IF(in_use, xl.INDEX(column.all, table.position), "")

    names = table.labels("Arm", of_arm(arms.names))
    alpha, beta = (
        table.workings("Alpha", of_arm(arms.alpha)),
        table.workings("Beta", of_arm(arms.beta)),
    )
    low, high = (
        table.workings(header, xl.IF(xl.ISNUMBER(alpha), end, ""), FINE_PERCENT)
        for header, end in zip(("From", "To"), beta_extent(alpha, beta), strict=True)
    )

    curves = Curves(
        workings, "The less two curves overlap, the surer the difference", [(low.all, high.all)]
    )
    page.heading("Where each arm's rate lies")
    for place, colour in enumerate(PALETTE):
        in_use, name = xl.ISNUMBER(alpha.cells[place]), names.cells[place]
        heights = curves.height(beta_below(alpha.cells[place], beta.cells[place]))
        curves.add_heights(name, xl.IF(in_use, heights, ""), colour, dashed=False)
        row = page.add_row()
        page.put(row, 0, xl.IF(in_use, name, ""), TEXT.but(align="right"))
        page.put(
            row, 1, xl.IF(in_use, "●", ""), TEXT.but(font_color=colour, font_size=14, indent=1)
        )
    page.chart_beside(curves.chart("Rate", "A curve of each arm's rate.", legend=False))


def _decision(page: Page, workings: Page, arms: Arms, level: Expr, lower_is_better: Expr) -> None:
    workings.heading("The arm in the lead")
    top = workings.result(
        "Its chance of being best", xl.MAX(arms.best.all), CHANCE, name="LeaderChance"
    )
    place = workings.working("Its row", xl.MATCH(top, arms.best.all, 0))

    def of_leader(column: Column) -> Expr:
        return xl.INDEX(column.all, place)

    name = workings.result("Its name", of_leader(arms.names), name="Leader")
    loss = workings.result(
        "Its expected loss", of_leader(arms.loss), FINE_PERCENT, name="LeaderLoss"
    )
    rates, rate = arms.observed.all, of_leader(arms.observed)
    as_good = xl.IF(
        lower_is_better,
        xl.SUMPRODUCT(xl.ISNUMBER(rates) * (rates <= rate)),
        xl.SUMPRODUCT(xl.ISNUMBER(rates) * (rates >= rate)),
    )
    rivals = workings.working("Other arms observed as good", as_good - 1)

    direction = xl.IF(lower_is_better, "lowest", "highest")
    terms = {"name": name, "direction": direction, "p": percent(top), "level": typed_percent(level)}
    winner = "Choose {name}: the probability that it has the {direction} rate is {p}."
    leading = (
        "No winner yet: {name} leads, with a probability of {p} of having the {direction} rate."
    )
    answer = cases(
        (rivals > 0, "No winner yet: there are too few trials to tell the arms apart."),
        (top >= level, sentence(winner, **terms)),
        otherwise=sentence(leading, **terms),
    )
    page.headline(answer, name="Answer")

    lift = "With {level} probability, its lift over {control} is between {low} and {high}."
    ends = {
        "low": signed_percent(of_leader(arms.lift_from)),
        "high": signed_percent(of_leader(arms.lift_to)),
    }
    compared = sentence(lift, control=xl.INDEX(arms.names.all, 1), **ends, **terms)
    page.finding(
        cases(
            (rivals > 0, ""),
            (place > 1, compared),
            otherwise="No other arm is ahead of the control.",
        )
    )
    cost = sentence(
        "Choosing it now gives up {loss} percentage points on average.",
        loss=xl.IF(loss < SMALLEST_SHOWN, "less than 0.001", number(100 * loss, 2)),
    )
    page.finding(xl.IF(rivals > 0, "", cost))


TEMPLATE = Template("ab-test", "Which of up to ten variants is best?", lay_out)
