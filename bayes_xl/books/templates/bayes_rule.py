"""Bayes' rule for one hypothesis and for several, with the classic examples."""

from bayes_xl.books.layout.charts import Axis, Chart, Series
from bayes_xl.books.layout.styles import GREY
from bayes_xl.books.templates.charts import column_chart, percent_axis
from bayes_xl.books.templates.form import Form, TemplateBook
from bayes_xl.cells.number_formats import DECIMAL, FINE_PERCENT, FRACTION, PERCENT, TYPED_PERCENT
from bayes_xl.formulas.expressions import Expr, fn, xl
from bayes_xl.formulas.phrases import count, decimals_to_tell_apart, exact_percent, number, percent
from bayes_xl.formulas.portable import Fallback
from bayes_xl.functions.domains import NON_NEGATIVE, PROBABILITY, Number

ROUNDING = 12  # decimals, so that floating-point error cannot break a tie or a limit
TYPED_FRACTION = "[=1]0;[<0.01]General;#/###"
PRIOR, POSTERIOR = "Probability of the hypothesis beforehand", "Probability of the hypothesis now"
IF_TRUE, IF_FALSE = "Chance of the evidence if it is true", "Chance of the evidence if it is false"
EVIDENCE = "Overall chance of the evidence"
IMPOSSIBLE = "These numbers make the evidence impossible, so nothing can be learnt from it."
EXAMPLES = {  # P(H), P(E given H), P(E given not H)
    "Ace of spades, given a black card": (1 / 52, 1, 25 / 51),
    "The same, drawing from the four aces": (1 / 4, 1, 1 / 3),
    "Double six, given a six on the first die": (1 / 36, 1, 5 / 35),
    "The die with a 50% six, after a six": (1 / 2, 1 / 2, 1 / 6),
    "The coin with 75% tails, after tails": (1 / 2, 3 / 4, 1 / 2),
}


def lay_out(book: TemplateBook) -> None:
    _calculator(book)
    _overall_chance(book)
    _hypotheses(book)
    _examples(book)
    _prosecutor(book)
    book.about(
        "To find how probable a hypothesis H is once a piece of evidence E has come in.",
        method=[
            "Bayes' rule: P(H given E) = P(H) × P(E given H) / P(E). The denominator is the total "
            "probability of the evidence, summed over all the hypotheses.",
        ],
        assumptions=[
            "Exactly one of the hypotheses is true.",
            "The prior does not already take the evidence into account.",
            "The numbers for the suppliers and for the court case are made up.",
        ],
    )


def _calculator(book: TemplateBook) -> None:
    page = book.page("Calculator", "How much should the evidence change your mind?")
    page.example(
        "you pick a fair coin or one with 75% tails, toss it, and get tails. Is it the biased one?"
    )
    page.heading("Your numbers")
    prior = page.ask_percent(PRIOR, 0.5, "Prior", PROBABILITY)
    if_true = page.ask_percent(IF_TRUE, 0.75, "IfTrue", PROBABILITY)
    if_false = page.ask_percent(IF_FALSE, 0.5, "IfFalse", PROBABILITY)

    page.heading("Results")
    chances = prior, if_true, if_false
    posterior = page.result(POSTERIOR, fn.BAYES_POSTERIOR(*chances), PERCENT, name="Posterior")
    evidence = page.result(EVIDENCE, fn.BAYES_EVIDENCE(*chances), PERCENT, name="Evidence")

    page.heading("Two routes to the chance of both")
    page.working("P(H given E) × P(E)", posterior * evidence, PERCENT)
    page.working("P(H) × P(E given H)", prior * if_true, PERCENT)
    _show_change(page, prior, posterior, "Answer")
    page.note("H is the hypothesis and E the evidence. That the two routes agree is Bayes' rule.")
    odds = "It multiplies the odds by {ratio}: its chance if true, over its chance if false."
    page.remark(odds, only_if=evidence > 0, ratio=number(if_true / if_false, 2))


def _overall_chance(book: TemplateBook) -> None:
    page = book.page("Overall chance", "The same, from the overall chance of the evidence")
    page.example("you roll two dice, and the first shows a six. Is it a double six?")
    page.heading("Your numbers")
    prior = page.ask_percent(PRIOR, 1 / 36, "OverallPrior")
    if_true = page.ask_percent(IF_TRUE, 1, "OverallIfTrue", PROBABILITY)
    evidence = page.ask_percent(EVIDENCE, 1 / 6, "OverallEvidence")
    implied = (evidence - prior * if_true) / (1 - prior)
    rounded = xl.ROUND(implied, ROUNDING)
    page.require(rounded >= 0, "The overall chance is too low to fit the other two numbers.")
    page.require(rounded <= 1, "The overall chance is too high to fit the other two numbers.")

    page.heading("What they imply")
    if_false = page.result(IF_FALSE, xl.MEDIAN(0, implied, 1), PERCENT, name="ImpliedIfFalse")
    rule = fn.BAYES_POSTERIOR(prior, if_true, if_false)
    posterior = page.result(POSTERIOR, rule, PERCENT, name="OverallPosterior")
    _show_change(page, prior, posterior, "OverallAnswer")
    page.note(
        "The overall chance is easily mistaken for the chance if the hypothesis is false.",
        "For two dice they are 1/6 and 5/35: 35 rolls are no double six, and 5 start with a six.",
    )
    implication = "If the hypothesis were false, the evidence would have a chance of {p}."
    page.remark(implication, p=exact_percent(if_false))


def _show_change(page: Form, prior: Expr, posterior: Expr, name: str) -> None:
    """A chart of the prior and the posterior, and a headline with that defined name."""
    title, bars = "The hypothesis, before and after", {"Before": prior, "After": posterior}
    page.chart_beside(column_chart(page, title, bars, "Evidence", percent_axis()))
    decimals = decimals_to_tell_apart(prior, posterior)
    before, after = exact_percent(prior, decimals), exact_percent(posterior, decimals)
    moved = "The evidence takes the probability of the hypothesis from " & before & " to " & after
    unmoved = "The evidence leaves the probability of the hypothesis at " & before
    page.answer(name, xl.IF(before.equals(after), unmoved, moved) & ".", otherwise=IMPOSSIBLE)


def _hypotheses(book: TemplateBook) -> None:
    page = book.page("Several hypotheses", "Which explanation is the most probable?")
    page.example(
        "a part has failed. Four suppliers send different shares of the parts, "
        "with different failure rates."
    )
    table = page.section("Your hypotheses", 6)
    suppliers = ["North", "East", "South", "West"]
    names = table.typed_labels("Hypothesis", [f"{s} supplier" for s in suppliers], "Hypothesis")
    weights = table.inputs("Prior weight", [40, 30, 20, 10], NON_NEGATIVE, name="Weight")
    chances = table.inputs(
        "Chance of the evidence", [0.01, 0.02, 0.05, 0.03], PROBABILITY, TYPED_PERCENT, "Likelihood"
    )
    table.require_labels(names)
    page.require(xl.SUMPRODUCT(weights.all, chances.all) > 0, IMPOSSIBLE)
    before = table.workings("Before the evidence", weights / xl.SUM(weights.all), PERCENT)
    joint = table.workings("Chance of both", before * chances, FINE_PERCENT)
    partition = xl.INDEX(fn.BAYES_PARTITION(weights.all, chances.all), table.position, 1)
    rule = Fallback(partition, joint / xl.SUM(joint.all))
    after = table.results("After the evidence", rule, PERCENT)
    page.note("Prior weights need not add up to anything. Leave the rows you do not need empty.")

    page.heading("Results")
    top = page.result("Highest probability", xl.MAX(after.all), PERCENT, name="TopPosterior")
    evidence = page.result(EVIDENCE, xl.SUM(joint.all), FINE_PERCENT, name="TotalEvidence")
    series = [Series("Before", names.all, before.all, GREY), Series("After", names.all, after.all)]
    title = "Each hypothesis, before and after"
    page.chart_beside(Chart("column", title, Axis("Hypothesis"), percent_axis(), series), 312)

    leader = xl.INDEX(names.all, xl.MATCH(top, after.all, 0))
    is_tied = xl.ROUND(top - xl.IFERROR(xl.LARGE(after.all, 2), 0), ROUNDING).equals(0)
    alone = page.say("The most probable is {name}, at {p}.", name=leader, p=exact_percent(top))
    tied = page.say("Several hypotheses share the lead, each at {p}.", p=exact_percent(top))
    page.answer("HypothesesAnswer", xl.IF(is_tied, tied, alone))
    page.remark("The evidence itself had a chance of {p}.", p=exact_percent(evidence))


def _examples(book: TemplateBook) -> None:
    page = book.page(
        "Examples",
        "Cards, dice and coins",
        "Five classic problems, each solved by the same rule. H is the hypothesis, E the evidence.",
        widths=(270, 76, *[92] * 6, 100),
    )
    table = page.section("The problems", len(EXAMPLES))
    table.typed_labels("Problem", list(EXAMPLES))
    headers = ("P(H)", "P(E given H)", "P(E given\nnot H)")
    prior, if_true, if_false = (
        table.inputs(header, values, PROBABILITY, TYPED_FRACTION)
        for header, *values in zip(headers, *EXAMPLES.values(), strict=True)
    )
    evidence = table.workings("P(E)", fn.BAYES_EVIDENCE(prior, if_true, if_false), PERCENT)
    posterior = table.results("P(H given E)", fn.BAYES_POSTERIOR(prior, if_true, if_false), PERCENT)
    table.results("Nearest fraction", posterior, FRACTION)
    table.workings("P(H given E)\n× P(E)", posterior * evidence, PERCENT)
    table.workings("P(H) ×\nP(E given H)", prior * if_true, PERCENT)
    page.note(
        "Cards: 1 card in 52 is the ace of spades, and 25 of the other 51 are black. Among the "
        "four aces it is 1 in 4, and 1 of the other 3 is black.",
        "The die and the coin: you pick a fair one or a biased one, with even chances, and throw "
        "it once.",
    )
    page.headline(page.say("In every row, P(H given E) × P(E) equals P(H) × P(E given H)."))


def _prosecutor(book: TemplateBook) -> None:
    page = book.page(
        "Prosecutor",
        "The prosecutor's fallacy",
        "A trace at the scene matches the suspect, and nothing else points to them. "
        "How probable is it that they are innocent?",
    )
    page.heading("Your numbers")
    several = Number(2, 1e10, "a whole number, 2 or more", whole=True)
    people = page.ask_count("People who could have done it", 50_000, "People", several)
    chance = page.ask_percent("Chance that an innocent person matches", 0.0001, "RandomMatch")
    chance.number_format = f"[<0.000001]0.0#E+00;{TYPED_PERCENT}"  # as small as DNA's

    page.heading("Two questions that sound alike")
    quoted = page.result("A match, if innocent", chance, PERCENT, name="MatchIfInnocent")
    rule = fn.BAYES_POSTERIOR(1 - 1 / people, chance, 1)
    innocent = page.result("Innocent, if a match", rule, PERCENT, name="InnocentIfMatch")
    page.heading("Why they differ")
    page.working("Innocent people expected to match", (people - 1) * chance, DECIMAL)
    page.working("Guilty people who match", 1, DECIMAL)
    bars = {"A match, if innocent": quoted, "Innocent, if a match": innocent}
    title = "The order of the words matters"
    page.chart_beside(column_chart(page, title, bars, "Question", percent_axis()))

    answer = "On the match alone, the probability that the suspect is innocent is {p}."
    page.answer("ProsecutorAnswer", answer, p=percent(innocent))
    fallacy = "The fallacy is to quote the chance of a match, 1 in {x}, and forget the {n} others."
    page.remark(fallacy, x=number(xl.ROUND(1 / chance, 2)), n=count(people - 1))
