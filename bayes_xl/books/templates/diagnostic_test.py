"""What a test result means, and what a survey with an imperfect test says about prevalence."""

from bayes_xl.books.layout.charts import Axis, Chart
from bayes_xl.books.templates.charts import curve_chart, percent_axis
from bayes_xl.books.templates.densities import DensityChart, beta_cdf, beta_range
from bayes_xl.books.templates.form import AT_LEAST_ONE, Form, Pair, TemplateBook
from bayes_xl.cells.number_formats import COUNT, FINE_PERCENT, PERCENT, TYPED_PERCENT
from bayes_xl.formulas.expressions import Expr, Term, cases, fn, xl
from bayes_xl.formulas.phrases import between, count, exact_percent, typed_percent
from bayes_xl.formulas.portable import NEEDS_ADDIN, Fallback
from bayes_xl.functions.domains import PROBABILITY

SENSITIVITY = "Sensitivity: positive if they have it"
SPECIFICITY = "Specificity: negative if they do not"
FALSE_POSITIVES = "False positives: positive if they do not"
POWERS_OF_TEN = "[<0.00095]0.00###%;[<0.0095]0.0%;0%"


def lay_out(book: TemplateBook) -> None:
    _test_result(book)
    _survey(book)
    book.about(
        "To say what a positive or negative result means, for a medical test, a fraud alert or any "
        "other imperfect check, and to estimate prevalence with such a test.",
        method=[
            "Bayes' rule, with the prevalence as the prior. Specificity is 1 minus the "
            "false-positive rate.",
            "For the survey, every true prevalence starts equally plausible, and is weighed by "
            "how well it explains the number of positives.",
        ],
        assumptions=[
            "The person is drawn at random from a group with this prevalence. Symptoms raise it.",
            "Repeated results are independent once the condition is given: whatever misled the "
            "first test is no more likely to mislead the second.",
            "The test's error rates are known exactly. The examples' numbers are made up.",
        ],
    )


def _test_result(book: TemplateBook) -> None:
    why = "When a condition is rare, most positives are false alarms, even from a good test."
    page = book.page("Test", "What does a positive test mean?", why)
    page.heading("Your numbers")
    prevalence = page.ask_percent("Prevalence: share who have the condition", 0.001, "Prevalence")
    sensitivity = page.ask_percent(SENSITIVITY, 0.95, "Sensitivity", PROBABILITY)
    false_positives = page.ask_percent(FALSE_POSITIVES, 0.02, "FalsePositives", PROBABILITY)
    page.require(
        sensitivity > false_positives,
        "The sensitivity must be above the false-positive rate, which is 1 minus the specificity.",
    )
    specificity = page.working(SPECIFICITY, 1 - false_positives, TYPED_PERCENT)
    accuracy = sensitivity, false_positives

    def show(label: str, probability: Expr, name: str) -> Expr:
        return page.result(label, probability, FINE_PERCENT, name=name)

    page.heading("Probability of the condition")
    once = show("After one positive", fn.BAYES_POSTERIOR(prevalence, *accuracy), "AfterPositive")
    twice = show("After two positives", fn.BAYES_POSTERIOR(once, *accuracy), "AfterTwoPositives")
    missed = fn.BAYES_POSTERIOR(prevalence, 1 - sensitivity, specificity)
    show("After one negative", missed, "AfterNegative")

    page.heading("Chance of a positive result")
    show("On a first test", fn.BAYES_EVIDENCE(prevalence, *accuracy), "FirstPositive")
    show("On a second test, after a positive", fn.BAYES_EVIDENCE(once, *accuracy), "SecondPositive")
    chart = curve_chart(
        page,
        "The rarer the condition, the less a positive means",
        x=Axis("Prevalence", POWERS_OF_TEN, {"log_base": 10, "max": 1, "crossing": "min"}),
        x_at=lambda share: 10 ** (xl.MIN(-4, xl.INT(xl.LOG10(prevalence))) * (1 - share)),
        y=percent_axis("Probability after a positive"),
        curve=lambda prior: Fallback(fn.BAYES_POSTERIOR(prior, *accuracy)),
        mark=("Your prevalence", prevalence),
    )
    page.chart_beside(chart)
    page.note(
        "A first positive makes a second more likely, because it makes the condition more likely. "
        "The results are independent only once the condition is given."
    )

    _natural_frequencies(page, prevalence, sensitivity, false_positives)

    page.heading("After any run of results")
    positives = page.ask_count("Positive results", 2, "Positives")
    negatives = page.ask_count("Negative results", 1, "Negatives")
    ours = fn.BAYES_TEST(prevalence, sensitivity, specificity, positives, negatives)
    if_ill, if_well = (p**positives * (1 - p) ** negatives for p in accuracy)
    by_rule = Fallback(fn.BAYES_POSTERIOR(prevalence, if_ill, if_well))
    # Very long runs underflow, and 0^0 is an error in Excel.
    in_built_ins = xl.IFERROR(xl.IF(if_ill + if_well > 1e-250, by_rule, NEEDS_ADDIN), NEEDS_ADDIN)
    cannot_be = xl.AND(sensitivity.equals(1), false_positives.equals(0), positives * negatives > 0)
    run = xl.IF(cannot_be, "impossible run", Fallback(ours, in_built_ins))
    show("Probability of the condition", run, "AfterResults")

    answer = "After one positive test, the probability of having the condition is {p}."
    page.answer("Answer", answer, p=exact_percent(once))
    page.remark("A second, independent positive would take it to {p}.", p=exact_percent(twice))


def _natural_frequencies(
    page: Form, prevalence: Expr, sensitivity: Expr, false_positives: Expr
) -> None:
    page.heading("The same in head counts")
    people = page.ask_count("People tested", 100_000, "People", AT_LEAST_ONE)
    ill, well = people * prevalence, people * (1 - prevalence)
    table = page.table(3)
    table.labels("Expected number who", ["Have the condition", "Do not have it", "All"])
    positives = [ill * sensitivity, well * false_positives]
    positive = table.results("Test positive", [*positives, positives[0] + positives[1]], COUNT)
    negatives = [ill * (1 - sensitivity), well * (1 - false_positives)]
    negative = table.workings("Test negative", [*negatives, negatives[0] + negatives[1]], COUNT)
    table.workings("All", positive + negative, COUNT)
    found, flagged = (count(xl.ROUND(positive.at(row), 0)) for row in (0, 2))
    wording = "Of about {flagged} people who test positive, about {found} have the condition."
    too_few = "Among so few people, not even one true positive is expected: try more."
    page.text(xl.IF(positive.at(0) < 0.5, too_few, page.say(wording, flagged=flagged, found=found)))


def _survey(book: TemplateBook) -> None:
    why = "The share who test positive includes false alarms and leaves out missed cases."
    page = book.page("Survey", "How common is the condition really?", why)
    page.heading("Your numbers")
    positives, tested = page.ask_counts(
        ("Positive results", 50, "SurveyPositives"), ("People tested", 1000, "SurveyTested")
    )
    page.require(tested > 0, '"People tested" must be 1 or more.')
    sensitivity = page.ask_percent(SENSITIVITY, 0.95, "SurveySensitivity", PROBABILITY)
    specificity = page.ask_percent(SPECIFICITY, 0.98, "SurveySpecificity", PROBABILITY)
    advice = "Sensitivity and specificity must add up to more than 100%."
    page.require(sensitivity + specificity > 1, advice)
    level = page.ask_percent("Probability inside the interval", 0.95, "SurveyLevel")

    # The chance of a positive has a Beta posterior, cut to what a prevalence of 0 to 1 allows.
    apparent, least = (1 + positives, 1 + tested - positives), 1 - specificity
    cdf, workings = beta_cdf(*apparent), page.workings
    workings.heading("The posterior of the chance of a positive result")
    below = workings.working("Below the false-positive rate", cdf(least), PERCENT)
    inside = workings.working("From there to the sensitivity", cdf(sensitivity) - below, PERCENT)

    def show(label: str, ours: Expr, probability: Term, name: str) -> Expr:
        chance = Fallback(fn.BETA_QUANTILE(*apparent, below + probability * inside))
        in_built_ins = xl.IF(inside > 1e-5, (chance - least) / (sensitivity - least), NEEDS_ADDIN)
        return page.result(label, Fallback(ours, in_built_ins), FINE_PERCENT, name=name)

    page.heading("True prevalence")
    true = fn.BAYES_PREVALENCE(positives, tested, sensitivity, specificity, level)
    show("Best estimate (median)", true["median"], 0.5, "TruePrevalence")
    lower = show("Lower end", true["lower"], (1 - level) / 2, "PrevalenceLower")
    upper = show("Upper end", true["upper"], (1 + level) / 2, "PrevalenceUpper")
    raw = page.working("Share who tested positive", positives / tested, FINE_PERCENT)
    page.chart_beside(_survey_chart(page, apparent, least, sensitivity))

    answer = "The true prevalence is about {TruePrevalence}, where {raw} tested positive."
    page.answer("SurveyAnswer", answer, raw=exact_percent(raw))
    page.remark("With {SurveyLevel} probability it lies {ends}.", ends=between(lower, upper))
    comment = cases(
        (below > 0.99, "False alarms alone should give more positives: doubt the specificity."),
        (below + inside < 0.01, "Even a prevalence of 100% should give fewer positives."),
        (below > (1 - level) / 2, "But false alarms alone could explain this, so it may be 0."),
        otherwise="If nobody had the condition, " & typed_percent(least) & " would test positive.",
    )
    page.finding(comment)


def _survey_chart(page: Form, apparent: Pair, least: Expr, most: Expr) -> Chart:
    """The chance of a positive runs from `least` to `most` as the prevalence runs from 0 to 1."""
    shown = beta_range(*apparent)
    low, high = (xl.MEDIAN(0, (end - least) / (most - least), 1) for end in shown)
    title = "Before and after allowing for the test's errors"
    curves = DensityChart(page, title, shown, (low, high))

    def smaller_tail(chance: Expr) -> Expr:  # which keeps its digits
        above = Fallback(fn.BETA_PROB_GT(*apparent, chance))
        return xl.IF(shown[0] < least, above, beta_cdf(*apparent)(chance))

    def cdf(prevalence: Expr) -> Expr:
        chance, start = xl.MIN(1, least + prevalence * (most - least)), smaller_tail(least)
        return xl.IFERROR((smaller_tail(chance) - start) / (smaller_tail(most) - start), 0)

    curves.add_prior("Testing positive", beta_cdf(*apparent))
    curves.add("Truly affected", cdf)
    return curves.chart("Share of people")
