"""Whether probabilities are coherent, by the Dutch book argument of de Finetti (1937)."""

from bayes_xl.books.layout.charts import Axis
from bayes_xl.books.layout.references import Column, Range
from bayes_xl.books.layout.styles import BLUE
from bayes_xl.books.layout.table import Table
from bayes_xl.books.templates.charts import column_chart, percent_axis
from bayes_xl.books.templates.form import ZERO_OR_ONE, Form, Pair, TemplateBook
from bayes_xl.cells.number_formats import PERCENT, SIGNED_DECIMAL, TYPED_PERCENT
from bayes_xl.formulas.expressions import Expr, fn, xl
from bayes_xl.formulas.phrases import decimals_to_tell_apart, exact_percent, number
from bayes_xl.formulas.portable import Fallback
from bayes_xl.functions.domains import PROBABILITY

PRICE = "0.00#####"
GAIN = f"+{PRICE};-{PRICE};0.00"
ROUNDING = 9  # decimals, so that floating-point error is not taken for incoherence
OVERLAPPING = {  # what the tickets A, B, "A and B" and "A or B" pay in each outcome
    "Both": [1, 1, 1, 1],
    "Only A": [1, 0, 0, 1],
    "Only B": [0, 1, 0, 1],
    "Neither": [0, 0, 0, 0],
}


def lay_out(book: TemplateBook) -> None:
    _complement(book)
    _overlapping(book)
    _independence(book)
    book.about(
        "To check that several probabilities can be held together, and to show the cost if not.",
        method=[
            "A probability is the price at which you would buy or sell a ticket that pays 1 if the "
            "event happens. Prices break the rules of probability exactly when some set of bets, "
            "a Dutch book, makes you lose whatever happens. Linear programming finds the worst.",
            "Two events are independent when the chance of both is the product of their chances.",
        ],
        assumptions=[
            "You accept either side of every bet, for up to one ticket.",
            "Exactly one of the listed outcomes happens. The examples' numbers are made up.",
        ],
    )


def _complement(book: TemplateBook) -> None:
    page = book.page(
        "Complement",
        "Do your probabilities add up?",
        "A ticket pays 1 if its event happens. Its price is your probability, "
        "and you must buy or sell at that price.",
    )
    table = page.section("Your prices", 2)
    table.labels("Ticket", ["The event happens", "It does not happen"])
    prices = table.inputs("Price", [0.6, 0.6], PROBABILITY, PRICE, "Price")
    payouts = {
        "It happens": table.workings("Pays if it happens", [1, 0]),
        "It does not": table.workings("Pays if it does not", [0, 1]),
    }
    # Exactly one ticket pays. So you buy both if they cost over 1, and sell both if under.
    excess = xl.ROUND(xl.SUM(prices.all) - 1, ROUNDING)
    loss, stake = _dutch_book(table, prices.all)
    bets = Fallback(loss, xl.ABS(excess)), Fallback(stake, (excess > 0) - (excess < 0))
    _sure_loss(page, table, bets, prices, payouts)


def _overlapping(book: TemplateBook) -> None:
    page = book.page(
        "Overlapping",
        "Do your probabilities for overlapping events fit together?",
        "P(A or B) must equal P(A) + P(B) − P(A and B). "
        "To price other events, mark the outcomes in which each ticket pays.",
    )
    page.prefix = "Overlap"
    table = page.section("Your prices", 4)
    table.typed_labels("Ticket", ["A", "B", "A and B", "A or B"])
    prices = table.inputs("Price", [0.5, 0.4, 0.1, 0.9], PROBABILITY, PRICE, "Price")
    payouts = {
        outcome: table.inputs(f"Pays if\n{outcome[0].lower()}{outcome[1:]}", pays, ZERO_OR_ONE)
        for outcome, pays in OVERLAPPING.items()
    }
    bets = _dutch_book(table, prices.all, Range(list(payouts.values())))
    _sure_loss(page, table, bets, prices, payouts)


def _dutch_book(table: Table, *arguments: Expr) -> Pair:
    """The sure loss, and the stake on the ticket in each row."""
    bets = fn.BAYES_DUTCH_BOOK(*arguments)
    return xl.INDEX(bets, 1, 1), xl.INDEX(bets, table.position + 1, 1)


def _sure_loss(
    page: Form, table: Table, bets: Pair, prices: Column, payouts: dict[str, Column]
) -> None:
    """The stakes that exploit the prices, and what they leave you with in each outcome."""
    stakes = table.results("You buy (+) or sell (−)", bets[1], SIGNED_DECIMAL)
    page.heading("Results")
    loss = xl.ROUND(page.result("Sure loss", bets[0], PRICE, name="SureLoss"), ROUNDING)
    cost = page.working("You pay for the tickets", xl.SUMPRODUCT(stakes.all, prices.all), PRICE)

    page.heading("Your gain in each outcome")
    gains = {}
    for outcome, pays in payouts.items():
        gain = xl.ROUND(xl.SUMPRODUCT(stakes.all, pays.all) - cost, ROUNDING)
        gains[outcome] = page.result(outcome, gain, GAIN)
    y = Axis("Your gain", None, {"max": 0.1})  # room for a label on a gain of 0
    chart = column_chart(page, "Your gain, whatever happens", gains, "Outcome", y, GAIN, BLUE)
    page.chart_beside(chart, 288)

    incoherent = "These prices are incoherent: you can be made to lose {loss}, whatever happens."
    coherent = "These prices are coherent: no set of bets makes you lose for sure."
    page.answer("Answer", xl.IF(loss > 0, page.say(incoherent, loss=number(loss, 2)), coherent))
    advice = "The last column of the table shows the bets that do it."
    page.finding(xl.IF(loss > 0, advice, "They obey the rules of probability."))


def _independence(book: TemplateBook) -> None:
    how = "Give the probability of each of the four ways that events A and B can turn out."
    page = book.page("Independence", "Are two events independent?", how)
    table = page.section("Your joint probabilities", 2)
    table.labels("Event", ["A", "Not A"])
    with_b = table.inputs("B", [0.3, 0.1], PROBABILITY, TYPED_PERCENT, "WithB")
    without_b = table.inputs("Not B", [0.2, 0.4], PROBABILITY, TYPED_PERCENT, "WithoutB")
    total = xl.SUM(Range([with_b, without_b]))
    page.require(xl.ROUND(total, ROUNDING).equals(1), "The four probabilities must add up to 100%.")
    is_uncertain = xl.MIN(xl.SUM(with_b.all), xl.SUM(without_b.all)) > 0
    page.require(is_uncertain, "B must be neither certain nor impossible.")
    either_way = table.workings("Either way", with_b + without_b, PERCENT)

    page.heading("Results")
    a = page.working("P(A)", either_way.at(0), PERCENT)
    b = page.working("P(B)", xl.SUM(with_b.all), PERCENT)
    both = page.result("P(A and B)", with_b.at(0), PERCENT, name="Both")
    product = page.result("P(A) × P(B)", a * b, PERCENT, name="BothIfIndependent")
    given_b = page.result("P(A given B)", both / b, PERCENT, name="GivenB")
    given_not_b = page.result("P(A given not B)", (a - both) / (1 - b), PERCENT, name="GivenNotB")
    bars = {"Not B": given_not_b, "Nothing": a, "B": given_b}
    title, y = "If they are independent, the columns are level", percent_axis("Probability of A")
    page.chart_beside(column_chart(page, title, bars, "What you know", y), 288)

    decimals = decimals_to_tell_apart(both, product)
    cells = {"a": a, "given": given_b, "both": both, "product": product}
    terms = {field: exact_percent(cell, decimals) for field, cell in cells.items()}
    moves = "They are not independent: learning B takes the probability of A from {a} to {given}."
    stays = "They are independent: learning B leaves the probability of A at {a}."
    independent = xl.ROUND(both - product, ROUNDING).equals(0)
    answer = xl.IF(independent, page.say(stays, **terms), page.say(moves, **terms))
    page.answer("IndependenceAnswer", answer)
    page.remark("The chance of both is {both}, and independence needs {product}.", **terms)
