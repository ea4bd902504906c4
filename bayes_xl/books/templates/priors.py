"""Choosing a prior, and seeing how much the choice matters."""

from bayes_xl.books.layout.charts import Axis, Chart
from bayes_xl.books.layout.styles import ORANGE
from bayes_xl.books.templates.charts import FROM_ZERO, column_chart, curve_chart
from bayes_xl.books.templates.densities import DensityChart, beta_cdf, beta_range, plot_range
from bayes_xl.books.templates.form import CONSTANT_RATE, Form, Pair, TemplateBook
from bayes_xl.books.templates.mixtures import ask_mixture, posterior_columns
from bayes_xl.books.templates.priors_fitted import add_drawn_shape, add_studies
from bayes_xl.cells.number_formats import ANY_SIZE, CHANCE, DECIMAL, PERCENT, TYPED_PERCENT
from bayes_xl.formulas.expressions import Call, Expr, cases, fn, xl
from bayes_xl.formulas.phrases import number, percent
from bayes_xl.formulas.portable import Fallback
from bayes_xl.functions.domains import POSITIVE, SHAPE, Number

PRIORS = {
    "Uniform": (1, 1),
    "Jeffreys": (0.5, 0.5),
    "Enthusiast": (8, 2),
    "Mild sceptic": (5, 5),
    "Firm sceptic": (25, 25),
}
LARGEST_LOG = 700  # EXP overflows a little above this
SCALES = {  # the transform of BETA_PDF: the chart's title and axis, and the values drawn
    "rate": ("On the rate itself", "Rate", 0, 1),
    "log": ("On its logarithm", "Natural log of the rate", -5, 0),
    "inverse": ("On its inverse", "Trials for each success", 1, 6),
}


def lay_out(book: TemplateBook) -> None:
    _choose(book)
    _mixture(book)
    add_studies(book)
    add_drawn_shape(book)
    _sensitivity(book)
    _evidence(book)
    _flat_prior(book)
    book.about(
        "To turn an opinion about a rate into a prior, and to see whether a finding depends on it.",
        method=[
            "A Beta prior acts like alpha earlier successes and beta earlier failures. In a "
            "mixture, each part is updated alone, and gains weight if it predicted the data well.",
            "The prior from earlier studies is the meta-analytic-predictive (MAP) prior of "
            "Schmidli et al. (2014). Its worth is the ELIR of Neuenschwander et al. (2020).",
            "A marginal likelihood is the probability that a hypothesis gave to the data before "
            "they were seen. A Bayes factor is the ratio of two, and multiplies the prior odds.",
        ],
        assumptions=[
            CONSTANT_RATE,
            "The prior is chosen without looking at the data. The earlier studies are the placebo "
            "arms in Baeten et al. (2013, Lancet 382, 1705-1713). The other examples are made up.",
        ],
    )


def _choose(book: TemplateBook) -> None:
    page = book.page(
        "Choose",
        "Turn an opinion into a prior",
        "Say what you expect and how firmly, or give two rates and the chance of being below each.",
    )
    page.heading("From a mean")
    mean = page.ask_percent("The rate you expect", 0.25, "PriorMean")
    size = page.input("How many trials your opinion is worth", 20, POSITIVE, name="PriorSize")
    is_enough = xl.MIN(mean, 1 - mean) * size >= SHAPE.low
    page.require(is_enough, "The opinion must be worth more trials than that.")
    by_mean = _show_prior(page, fn.BETA_FROM_MEAN(mean, size), "Mean")

    page.heading("From two quantiles")
    low = page.ask_percent("A lower rate", 0.3, "LowRate")
    below_low = page.ask_percent("Chance of being below the lower", 0.5, "BelowLow")
    high = page.ask_percent("A higher rate", 0.5, "HighRate")
    below_high = page.ask_percent("Chance of being below the higher", 0.9, "BelowHigh")
    advice = "The higher rate must be above the lower, and have the higher chance."
    page.require(xl.AND(low < high, below_low < below_high), advice)
    fitted = _show_prior(page, fn.BETA_FROM_QUANTILES(low, below_low, high, below_high), "Quantile")

    # The axis takes in the Normal with the same two quantiles, so that it needs no add-in.
    sd = (high - low) / (xl.NORM_S_INV(below_high) - xl.NORM_S_INV(below_low))
    start, end = plot_range(low - sd * xl.NORM_S_INV(below_low), sd)
    normal_range = xl.MAX(0, start), xl.MIN(1, end)
    curves = DensityChart(page, "The two priors", beta_range(*by_mean), normal_range)
    curves.add("From a mean", beta_cdf(*by_mean))
    curves.add("From two quantiles", beta_cdf(*fitted), ORANGE)
    page.chart_beside(curves.chart("Rate"))
    page.note('Type these as "Prior alpha" and "Prior beta" in the other templates.')

    answer = "Your opinion of {PriorMean} is like having seen {counts}."
    page.answer("Answer", answer, counts=_as_counts(by_mean))
    page.remark("Your two quantiles are like {counts}.", counts=_as_counts(fitted))


def _show_prior(page: Form, prior: Call, name: str) -> Pair:
    alpha = page.result("Alpha: earlier successes", prior["alpha"], DECIMAL, name=f"{name}Alpha")
    return alpha, page.result("Beta: earlier failures", prior["beta"], DECIMAL, name=f"{name}Beta")


def _as_counts(prior: Pair) -> Expr:
    alpha, beta = (number(shape, 2) for shape in prior)
    successes = alpha & xl.IF(alpha.equals("1"), " success", " successes")
    return successes & " and " & beta & xl.IF(beta.equals("1"), " failure", " failures")


def _mixture(book: TemplateBook) -> None:
    page = book.page("Mixture", "A prior for when you are in two minds")
    page.example("the rate is either near 20% or near 70%, and you do not know which.")
    page.heading("Your data")
    counts = page.ask_counts(("Successes", 6, "MixtureSuccesses"), ("Trials", 10, "MixtureTrials"))
    page.heading("The whole mixture")
    before = page.working("Mean before", "", PERCENT)
    after = page.result("Mean now", "", PERCENT, name="MixtureMean")
    space = page.keep_space_beside(288)

    table = page.section("Its two parts", 2)
    names = table.typed_labels("Part", ["Low rate", "High rate"])
    prior, posterior = ask_mixture(page, table, [(5, 17, 0.5), (15, 7, 0.5)], counts, "Part")
    before.content, after.content = prior.mean, posterior.mean

    curves = DensityChart(page, "The data shift weight between the peaks", (0, 1))
    curves.add_prior("Prior", prior.cdf)
    curves.add("Posterior", posterior.cdf)
    space.draw(curves.chart("Rate"))

    old_weights, weights = prior.cells.columns[-1].all, posterior.cells.columns[-1]
    weights.name_cells("WeightNow1", "WeightNow2")
    leader = xl.MATCH(xl.MAX(weights.all), weights.all, 0)
    was, now = xl.INDEX(old_weights, leader) / xl.SUM(old_weights), xl.MAX(weights.all)
    answer = 'The data take the weight of "{part}" from {was} to {now}.'
    part = xl.INDEX(names.all, leader)
    page.answer("MixtureAnswer", answer, part=part, was=percent(was), now=percent(now))
    page.remark("The best estimate of the rate is now {MixtureMean}.")


def _sensitivity(book: TemplateBook) -> None:
    page = book.page("Sensitivity", "Would a sceptic be convinced too?")
    page.example("12 of 15 patients improve, and you claim that the rate is above 50%.")
    page.heading("Your numbers")
    counts = page.ask_counts(("Successes", 12, "Successes"), ("Trials", 15, "Trials"))
    threshold = page.ask_percent("You claim that the rate is above", 0.5, "Threshold")
    confidence = page.ask_percent("How sure a reader needs to be", 0.95, "Confidence")
    page.require(confidence > 0.5, '"How sure a reader needs to be" must be above 50%.')
    expected = page.ask_percent("The rate that a sceptic expects", 0.5, "ScepticMean")
    page.require(expected <= threshold, "A sceptic cannot expect a rate above the one you claim.")

    page.heading("Tipping point")
    doubt = "Trials that the sceptic's doubt is worth"
    prior_size = fn.BETA_TIPPING_POINT(*counts, expected, threshold, confidence)
    tipping = page.result(doubt, prior_size, DECIMAL, name="TippingPoint")

    def belief(size: Expr) -> Expr:
        sceptic = fn.BETA_UPDATE(expected * size, (1 - expected) * size, *counts).results
        return Fallback(fn.BETA_PROB_GT(*sceptic, threshold))

    # The axis takes in the Normal approximation to the tipping point, which needs no add-in.
    lead = xl.MAX(0, counts[0] - threshold * counts[1])
    by_spread = (lead / xl.NORM_S_INV(confidence)) ** 2 / (threshold * (1 - threshold)) - counts[1]
    by_mean = xl.IF(expected < threshold, lead / (threshold - expected), by_spread)
    roughly, least = xl.MIN(by_spread, by_mean), SHAPE.low / xl.MIN(expected, 1 - expected)
    chart = curve_chart(
        page,
        "What sceptics believe once they have seen the data",
        x=Axis(doubt, "#,##0", FROM_ZERO),
        x_at=lambda along: 2 * (least + along * xl.MAX(roughly, 10)),
        y=Axis("Probability of your claim", "0.0%", {"max": 1}),
        curve=belief,
        goal=("Convinced above this", confidence),
    )
    page.chart_beside(chart)

    table = page.section("Under other priors", len(PRIORS))
    table.typed_labels("Prior", list(PRIORS))
    alpha = table.inputs("Prior alpha", [alpha for alpha, _ in PRIORS.values()], SHAPE)
    beta = table.inputs("Prior beta", [beta for _, beta in PRIORS.values()], SHAPE)
    page.limit_without_addin(alpha.all, beta.all)
    now = posterior_columns(table, (alpha, beta), counts)
    table.results("Mean", fn.BETA_SUMMARY(*now)["mean"], PERCENT)
    claim = table.results("Probability of the claim", fn.BETA_PROB_GT(*now, threshold), CHANCE)
    table.results("Convinced?", xl.IF(claim >= confidence, "yes", "no"))

    # Even the uniform prior is worth 2 trials, so less than that is no real doubt.
    verdict = xl.IF(tipping > 2, "Yes,", "Hardly: only")
    convinced = verdict & page.say(" if their doubt is worth fewer than {TippingPoint} trials.")
    unconvinced = "No: these data would not convince even the mildest sceptic."
    page.answer("SensitivityAnswer", xl.IF(tipping > 0, convinced, unconvinced))
    spread = "Under the priors below, the probability of your claim runs from {low} to {high}."
    page.remark(spread, low=percent(xl.MIN(claim.all)), high=percent(xl.MAX(claim.all)))


def _evidence(book: TemplateBook) -> None:
    page = book.page("Evidence", "Which hypothesis predicted the data better?")
    page.example("a coin lands heads 20 times in 60. Is it fair, or could its rate be anything?")
    page.heading("Your numbers")
    successes, trials = counts = page.ask_counts(
        ("Successes", 20, "EvidenceSuccesses"), ("Trials", 60, "EvidenceTrials")
    )
    exact = page.ask_percent("The exact rate to test", 0.5, "NullRate")
    prior = page.ask_prior("Open")
    page.limit_without_addin(trials)

    page.heading("Chance of the count (marginal likelihood)")
    binomial = xl.BINOM_DIST(*counts, exact, False)
    if_exact = page.result("If the rate is exactly that", binomial, ANY_SIZE, name="IfExact")
    evidence = xl.EXP(fn.BETA_LOG_EVIDENCE(*prior, *counts))
    if_open = page.result("If it is unknown, with your prior", evidence, ANY_SIZE, name="IfOpen")

    page.heading("Bayes factor")
    log_exact = successes * xl.LN(exact) + (trials - successes) * xl.LN(1 - exact)
    log_open = fn.BETA_LOG_EVIDENCE(*prior, *counts, True)
    log_factor = page.working("Its natural log", log_open - log_exact, DECIMAL)
    factor = fn.BETA_BAYES_FACTOR(*prior, *counts, exact)
    shown = xl.IF(log_factor < LARGEST_LOG, factor, "over 1E+300")
    page.result("Unknown over exact", shown, ANY_SIZE, name="BayesFactor")
    bars = {"Exact rate": if_exact, "Unknown rate": if_open}
    y = Axis("Probability of the count", None, FROM_ZERO)
    title = "The probability that each gave to what happened"
    page.chart_beside(column_chart(page, title, bars, "Hypothesis", y, ANY_SIZE))

    strength = xl.ABS(log_factor)
    times = xl.IF(strength < xl.LN(1e6), number(xl.EXP(strength)), "over a million")
    null, unknown = page.say("a rate of exactly {NullRate}"), "an unknown rate"
    order = xl.IF(log_factor > 0, f"{unknown} over " & null, null & f" over {unknown}")
    page.answer("EvidenceAnswer", "The data favour {order}, by {n} to 1.", order=order, n=times)
    # The cuts at 3 and 10 are those of Jeffreys, Theory of Probability (1961).
    grades = (strength < xl.LN(3), "weak"), (strength < xl.LN(10), "moderate")
    graded = "That is usually called {grade} evidence: moderate starts at 3 to 1, and strong at 10."
    page.remark(graded, grade=cases(*grades, otherwise="strong"))


def _flat_prior(book: TemplateBook) -> None:
    why = "No prior is free of opinion. These three charts show the same prior."
    page = book.page("Flat prior", "A flat prior is flat on one scale only", why)
    page.heading("The prior")
    drawable = Number(0.5, 50, "from 0.5 to 50")
    alpha = page.input("Alpha", 1, drawable, name="FlatAlpha")
    beta = page.input("Beta", 1, drawable, name="FlatBeta")

    def chart(transform: str, title: str, axis: str, low: int, high: int) -> Chart:
        span = {"min": low, "max": high, "major_unit": (high - low) / 5, "crossing": "min"}
        return curve_chart(
            page,
            title,
            x=Axis(axis, options=span),
            x_at=lambda along: low + (high - low) * (0.01 + 0.98 * along),  # an end can be infinite
            y=Axis("Density", options=FROM_ZERO),
            curve=lambda x: Fallback(fn.BETA_PDF(alpha, beta, x, transform)),
        )

    page.keep_space(288).draw(*(chart(transform, *look) for transform, look in SCALES.items()))

    table = page.section("What it says about orders of magnitude", 3)
    bands = ["1 in 10 or more", "From 1 in 100 to 1 in 10", "From 1 in 1,000 to 1 in 100"]
    table.labels("The rate is", bands)
    low_end = table.workings("From", [0.1, 0.01, 0.001], TYPED_PERCENT)
    high_end = table.workings("To", [1, 0.1, 0.01], TYPED_PERCENT)
    chance = fn.BETA_PROB_LT(alpha, beta, high_end) - fn.BETA_PROB_LT(alpha, beta, low_end)
    table.results("Probability", chance, PERCENT).name_cells("AboveOneInTen")

    page.answer("FlatAnswer", "This prior puts {AboveOneInTen} on a rate of 1 in 10 or more.")
    flat = "For a rare event, a prior that is flat on the rate is a strong opinion."
    is_flat = xl.AND(alpha.equals(1), beta.equals(1))
    page.finding(xl.IF(is_flat, flat, "Set alpha and beta to 1 to see the flat prior."))
