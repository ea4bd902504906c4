"""What an inspection shows about a defect rate, and how many items to inspect."""

from bayes_xl.books.layout.charts import Axis
from bayes_xl.books.templates.charts import FROM_ZERO, curve_chart, percent_axis
from bayes_xl.books.templates.densities import DensityChart, beta_cdf, beta_range
from bayes_xl.books.templates.form import AT_LEAST_ONE, UNIFORM_PRIOR, TemplateBook
from bayes_xl.books.templates.without_addin import TIE, BetaBinomial, bisect
from bayes_xl.cells.number_formats import CHANCE, COUNT, FINE_PERCENT, TYPED_PERCENT
from bayes_xl.formulas.expressions import Expr, Term, cases, fn, xl
from bayes_xl.formulas.phrases import fine_percent
from bayes_xl.formulas.portable import NEEDS_ADDIN, Fallback
from bayes_xl.functions.domains import OPEN_PROBABILITY

TARGETS = (0.1, 0.05, 0.02, 0.01, 0.005, 0.001)
DEFECTS_FOUND = {"no defect": 0, "1 defect": 1, "2 defects": 2}
OTHER_PLANS = 4
MOST_ITEMS = 100_000_000  # that built-in functions search
IMPOSSIBLE = "impossible"


def lay_out(book: TemplateBook) -> None:
    _inspection(book)
    _sample_size(book)
    book.about(
        "To put an upper bound on a defect rate, even when no defects were found, and to plan how "
        "many items to inspect.",
        method=[
            "The process's defect rate has a Beta posterior. The defects among a lot's "
            "uninspected items are Beta-binomial. A lot takes fewer inspections than the process, "
            "because each one also removes an item from doubt.",
            "The smallest sample protects the customer, but often rejects a good process. The "
            "chance of passing at each true defect rate is binomial.",
        ],
        assumptions=[
            "Items are picked at random, and inspection finds every defect.",
            UNIFORM_PRIOR,
            "The examples' numbers are made up.",
        ],
    )


def _inspection(book: TemplateBook) -> None:
    page = book.page("Inspection", "How bad could the defect rate be?")
    page.example(
        "25 items from a lot of 500 are inspected, and none is defective. "
        "That does not make the rate 0."
    )
    page.heading("Your numbers")
    defects, inspected = counts = page.ask_counts(
        ("Defects found", 0, "Defects"), ("Items inspected", 25, "Inspected")
    )
    lot = page.ask_count("Items in the lot", 500, "LotSize", AT_LEAST_ONE)
    page.require(inspected <= lot, '"Items inspected" cannot be more than "Items in the lot".')
    confidence = page.ask_percent("How sure you need to be", 0.95, "Confidence")
    prior = page.ask_prior()

    page.heading("Results")
    shapes = page.show_posterior(prior, counts)
    upper = fn.BETA_QUANTILE(*shapes, confidence)
    bound = page.result("Upper bound on the process's rate", upper, FINE_PERCENT, name="UpperBound")
    mean = fn.BETA_SUMMARY(*shapes)["mean"]
    page.result("Chance that the next item is defective", mean, FINE_PERCENT, name="NextDefective")
    ours = fn.BETA_POPULATION(*prior, *counts, lot, confidence, "upper")["upper"]
    rest = BetaBinomial(page.workings, lot - inspected, *shapes)
    total = Fallback(ours, rest.quantile("The upper bound for the lot", confidence, defects))
    most = page.result("Upper bound on defects in the lot", total, COUNT, name="LotBound")

    curves = DensityChart(page, "The defect rates that fit the inspection", beta_range(*shapes))
    posterior = curves.add("Posterior", beta_cdf(*shapes))
    curves.shade("Below the upper bound", posterior, curves.x <= bound)
    page.chart_beside(curves.chart("Defect rate"))

    answer = "You can be {Confidence} sure that the process's defect rate is below {UpperBound}."
    page.answer("Answer", answer)
    at_most = "You can be as sure that the lot of {LotSize} holds at most {LotBound} defective."
    in_lot = cases(
        (inspected.equals(lot), "The lot was inspected in full, so its count is exact."),
        (most.equals(0), "You can be as sure that the lot holds no defective item."),
        otherwise=page.say(at_most),
    )
    page.finding(in_lot)
    page.remark("The chance that the next item is defective is {NextDefective}.")


def _sample_size(book: TemplateBook) -> None:
    page = book.page("Sample size", "How many items must you inspect?")
    page.example("a customer wants you to be 95% sure that fewer than 1% of items are defective.")
    page.heading("Your numbers")
    target = page.ask_percent("Defect rate to stay under", 0.01, "TargetRate")
    confidence = page.ask_percent("How sure you need to be", 0.95, "PlanConfidence")
    allowed, lot = page.ask_counts(
        ("Defects to allow in the sample", 0, "AllowedDefects"),
        ("Items in the lot", 500, "PlanLotSize"),
    )
    page.require(lot > 2, '"Items in the lot" must be 3 or more.')
    share = page.ask_percent("A good process has this share of that rate", 0.25, "GoodShare")
    prior = page.ask_prior("PlanPrior")

    def size(rate: Expr, defects: Term, *population: Expr) -> Expr:
        fewest = fn.BETA_SAMPLE_SIZE(*prior, rate, confidence, defects, *population)
        return xl.IF(xl.ISNA(fewest), IMPOSSIBLE, fewest)  # Excel 2010 has no IFNA

    def assurance(inspected: Expr) -> Expr:
        shapes = fn.BETA_UPDATE(*prior, allowed, inspected).results
        return Fallback(fn.BETA_PROB_LT(*shapes, target))

    page.heading("Items to inspect")
    title, goal = "Sound items that it takes to vouch for the process", confidence - TIE
    sound = bisect(page.workings, title, MOST_ITEMS, lambda _, n: assurance(allowed + n) < goal, 27)
    fewest = Fallback(
        size(target, allowed), xl.IF(sound > MOST_ITEMS, NEEDS_ADDIN, allowed + sound)
    )
    needed = page.result("To vouch for the process", fewest, COUNT, name="ProcessSample")
    fewer = size(target, allowed, lot)
    for_lot = page.result("To vouch for this lot alone", fewer, COUNT, name="LotSample")

    page.heading("The risks of the plan for the process")
    good = page.working("Defect rate of a good process", share * target, FINE_PERCENT)
    fails, slips = 1 - _passes(allowed, needed, good), _passes(allowed, needed, target)
    page.result("A good process fails (producer's risk)", fails, CHANCE, name="ProducersRisk")
    page.result("One at the limit passes (consumer's risk)", slips, CHANCE, name="ConsumersRisk")
    operating_curve = curve_chart(
        page,
        "How often a process passes (operating characteristic)",
        x=Axis("True defect rate", TYPED_PERCENT, FROM_ZERO),
        x_at=lambda along: along * xl.MIN(0.95, 1.25 * target),  # or the axis would pass 100%
        y=percent_axis("Chance of passing"),
        curve=lambda rate: _passes(allowed, needed, rate),
        mark=("A good process", good),
    )
    page.chart_beside(operating_curve)

    heading = "A larger sample that allows more defects fails a good process less often"
    plans = page.section(heading, OTHER_PLANS)
    defects_allowed = plans.labels("Defects to allow", allowed + plans.position)
    items = plans.results("Items to inspect", size(target, defects_allowed), COUNT)
    plans.results("A good process fails", 1 - _passes(defects_allowed, items, good), CHANCE)
    assurance_curve = curve_chart(
        page,
        "Assurance about the process grows with the sample",
        x=Axis("Items inspected", COUNT),
        x_at=lambda along: allowed + along * 1.5 * xl.MAX(needed - allowed, 1),
        y=percent_axis("Probability under the target"),
        curve=assurance,
        goal=("Goal", confidence),
        mark=("Sample needed", needed),
    )
    page.chart(assurance_curve, 288)

    table = page.section("For other targets", len(TARGETS))
    rates = table.inputs("Defect rate to stay under", TARGETS, OPEN_PROBABILITY, TYPED_PERCENT)
    for words, defects in DEFECTS_FOUND.items():
        table.results(f"Process,\n{words}", size(rates, defects), COUNT)
    for words, defects in DEFECTS_FOUND.items():
        table.results(f"This lot,\n{words}", size(rates, defects, lot), COUNT)
    page.note(
        f'"{IMPOSSIBLE}" means that so many defects already put the lot at or over the target.'
    )

    sure = page.say("{PlanConfidence} sure of a defect rate under {TargetRate}")
    found = xl.IF(allowed > 0, page.say("at most {AllowedDefects}"), "none")
    plan = page.say("inspect {ProcessSample} items and find {n} defective", n=found)
    answer = xl.IF(
        needed > allowed, "To be " & sure & ", " & plan, "Your prior alone makes you " & sure
    )
    page.answer("SampleAnswer", answer & ".")
    risk = "A good process, with {p} defective, fails {ProducersRisk} of such inspections."
    page.remark(risk, only_if=needed > allowed, p=fine_percent(good))
    alone = page.say("To vouch only for this lot of {PlanLotSize}, inspect {LotSample}.")
    hopeless = "That many defects already put this lot at or above the target."
    page.finding(xl.IF(for_lot.equals(IMPOSSIBLE), hopeless, alone))


def _passes(allowed: Expr, items: Expr, rate: Expr) -> Expr:
    """The chance that a sample from a process with that defect rate is accepted."""
    return xl.IF(items > allowed, xl.BINOM_DIST(allowed, items, rate, True), 1)
