"""One unknown rate: its posterior and predictions, a poll, a finite population and a grid."""

from bayes_xl.books.layout.charts import SMALL_FONT, Axis, Chart, Series
from bayes_xl.books.layout.styles import BLUE, ORANGE
from bayes_xl.books.templates.charts import FROM_ZERO, intervals_chart, marker, percent_axis
from bayes_xl.books.templates.densities import DensityChart, beta_cdf, beta_range, plot_range
from bayes_xl.books.templates.form import (
    AT_LEAST_ONE,
    CONSTANT_RATE,
    UNIFORM_PRIOR,
    Form,
    Pair,
    TemplateBook,
)
from bayes_xl.books.templates.without_addin import BetaBinomial
from bayes_xl.cells.number_formats import ANY_SIZE, CHANCE, COUNT, DECIMAL, FINE_PERCENT, PERCENT
from bayes_xl.formulas import phrases
from bayes_xl.formulas.expressions import Expr, cases, fn, xl
from bayes_xl.formulas.phrases import a_probability, between, count, percent
from bayes_xl.formulas.portable import NEEDS_ADDIN, Fallback
from bayes_xl.functions.domains import NON_NEGATIVE, PROBABILITY, Number

WEIGHTED_COUNT = Number(0, 1e9, "a number from 0 to a billion")
BARS, GRID_POINTS = 21, 50
BAR_PERCENT = '[<0.005]"";[>=0.995]">99%";0%'  # keeps a bar's label clear of 0% and 100%


def lay_out(book: TemplateBook) -> None:
    _rate(book)
    _poll(book)
    _small_population(book)
    _grid(book)
    book.about(
        "To estimate a rate from a count of successes, and to predict the trials to come.",
        method=[
            "A Beta prior and a count give a Beta posterior: add the successes to alpha and the "
            "failures to beta. The likelihood is drawn scaled to the same area as the posterior.",
            "The central interval leaves out equal tails. The shortest (HDI) holds the most "
            "plausible rates. Predictions are Beta-binomial, and allow for doubt about the rate.",
        ],
        assumptions=[
            CONSTANT_RATE,
            UNIFORM_PRIOR,
            "A poll is a simple random sample of honest answers. Real polls err by more than "
            "that. The examples' numbers are made up.",
        ],
    )


def _rate(book: TemplateBook) -> None:
    page = book.page("Rate", "How high is the rate?")
    page.example("12 of 15 patients improve on a treatment. Does it help more than half?")
    page.heading("Your numbers")
    counts = page.ask_counts(
        ("Successes", 12, "Successes"), ("Trials", 15, "Trials"), WEIGHTED_COUNT
    )
    threshold = page.ask_percent("Threshold to compare with", 0.5, "Threshold")
    level = page.ask_percent("Probability inside the intervals", 0.95, "Level")
    prior = page.ask_prior()

    page.heading("Results")
    shapes = page.show_posterior(prior, counts)
    summary = fn.BETA_SUMMARY(*shapes)
    tail = fn.BETA_PROB_GT(*shapes, threshold)
    above = page.result("Probability above the threshold", tail, CHANCE, name="ProbabilityAbove")
    mean = page.result("Mean", summary["mean"], FINE_PERCENT, name="Mean")
    page.result("Median", summary["median"], FINE_PERCENT, name="Median")
    mode = xl.IF(xl.ISNUMBER(mean), xl.IFERROR(summary["mode"], "none"), mean)
    page.result("Most plausible rate (mode)", mode, FINE_PERCENT, name="Mode")
    page.result("Standard deviation", summary["sd"], FINE_PERCENT, name="StandardDeviation")

    likelihood = fn.BETA_UPDATE(1, 1, *counts).results
    title = "The prior and the data combine into the posterior"
    curves = DensityChart(page, title, beta_range(*shapes), beta_range(*likelihood))
    curves.add_prior("Prior", beta_cdf(*prior))
    posterior = curves.add("Posterior", beta_cdf(*shapes))
    curves.add("Likelihood", beta_cdf(*likelihood), ORANGE, dashed=True)
    curves.shade("Above", posterior, curves.x >= threshold)
    page.chart_beside(curves.chart("Rate"))
    page.note(
        "The shaded area is the probability above the threshold. "
        "With a flat prior, the likelihood and the posterior are the same curve."
    )

    intervals = page.section("Intervals for the rate", 2)
    intervals.labels("Kind", ["Central, with equal tails", "Shortest (HDI)"])
    kinds = [fn.BETA_INTERVAL(*shapes, level), fn.BETA_INTERVAL(*shapes, level, "hdi")]
    lowers = intervals.results("From", [kind["lower"] for kind in kinds], FINE_PERCENT)
    uppers = intervals.results("To", [kind["upper"] for kind in kinds], FINE_PERCENT)
    lower, _ = lowers.name_cells("Lower", "ShortestLower")
    upper, _ = uppers.name_cells("Upper", "ShortestUpper")

    answer = "There is {p} that the rate is above {Threshold}."
    page.answer("Answer", answer, p=a_probability(above))
    estimate = "The best estimate is {mean}, and with {Level} probability the rate lies {ends}."
    best = phrases.fine_percent(mean, phrases.decimals_for(lower, upper))
    page.remark(estimate, mean=best, ends=between(lower, upper))
    _predictions(page, shapes, mean, level)


def _predictions(page: Form, shapes: Pair, mean: Expr, level: Expr) -> None:
    page.heading("The trials to come")
    future = page.ask_count("Future trials", 20, "FutureTrials", AT_LEAST_ONE)
    target = page.ask_count("Successes you hope for", 15, "Target")
    page.require(target <= future, '"Successes you hope for" cannot be more than "Future trials".')
    page.result("Chance that the next one succeeds", mean, FINE_PERCENT, name="NextSuccess")
    page.result("Expected successes", future * mean, DECIMAL, name="ExpectedSuccesses")
    successes = BetaBinomial(page.workings, future, *shapes)
    page.workings.heading("The trials to come")
    fewer = page.workings.working("Chance of fewer than hoped", successes.at_most(target - 1))
    summed = xl.IF(successes.is_exact(target - 1), 1 - fewer, NEEDS_ADDIN)
    enough = Fallback(fn.BETA_PREDICT(*shapes, target, future, "at least"), summed)
    page.result("Chance of at least as many as you hope", enough, CHANCE, name="TargetMet")
    ours = fn.BETA_PREDICT_INTERVAL(*shapes, future, level)
    lower, upper = successes.interval(ours, "future successes", level)
    page.result("Interval for the successes: from", lower, COUNT, name="FutureLower")
    page.result("Interval for the successes: to", upper, COUNT, name="FutureUpper")
    page.chart_beside(_predictive_chart(successes), 288)


def _predictive_chart(successes: BetaBinomial) -> Chart:
    """The distribution of future successes, in bins if there are many."""
    title = "How many successes to expect"
    workings, trials, alpha, beta = successes
    workings.heading(title)
    rate, size = alpha / (alpha + beta), alpha + beta
    mean = workings.working("Mean", trials * rate)
    variance = workings.working("Variance", mean * (1 - rate) * (size + trials) / (size + 1))
    ends = plot_range(mean, xl.SQRT(variance))
    low = workings.working("Lowest to show", xl.MAX(0, xl.INT(ends[0])), COUNT)
    high = workings.working("Highest to show", xl.MIN(trials, xl.INT(ends[1]) + 1), COUNT)
    width = workings.working("Counts in a bar", xl.ROUNDUP((high - low + 1) / BARS, 0), COUNT)
    centred = xl.INT((low + high + 1 - BARS * width) / 2)
    start = workings.working("Start", xl.MAX(0, xl.MIN(trials + 1 - BARS * width, centred)), COUNT)
    is_exact = workings.working("The bars are exact", successes.can_sum(width - 1))
    # Past the reach of the sums, the bars come from the Beta with the same mean and variance.
    span = trials + 1
    centre = workings.working("Otherwise, a Beta with mean", (mean + 0.5) / span)
    worth = workings.working("and worth", centre * (1 - centre) * span**2 / (variance + 1 / 12) - 1)
    smooth = beta_cdf(centre * worth, (1 - centre) * worth)

    table = workings.table(BARS)
    first = table.labels("From", start + (table.position - 1) * width, COUNT)
    last = table.workings("To", xl.MIN(first + width - 1, trials), COUNT)
    band = xl.IF(last > first, count(first) & "–" & count(last), count(first))
    labels = table.workings("Axis label", xl.IF(first > trials, "", band))
    roughly = smooth((last + 1) / span) - smooth(first / span)
    chance = xl.IF(is_exact, successes.within(first, last), roughly)
    chances = table.workings("Probability", xl.IF(first > trials, 0, chance), PERCENT)
    shown = {"value": True, "num_format": BAR_PERCENT, "font": SMALL_FONT | {"size": 8}}
    series = Series(
        "Probability", labels.all, chances.all, options={"gap": 25, "data_labels": shown}
    )
    return Chart("column", title, Axis("Successes"), Axis("Probability", None, FROM_ZERO), [series])


def _poll(book: TemplateBook) -> None:
    page = book.page("Poll", "Is the candidate really ahead?")
    page.example("a poll of 1,084 voters gives one of two candidates 51%.")
    page.heading("The poll")
    share = page.ask_percent("Reported share", 0.51, "PollShare", PROBABILITY)
    size = page.ask_count("People asked", 1084, "PollSize", AT_LEAST_ONE)
    step = page.ask_percent(
        "The share was rounded to the nearest", 0.01, "PollRounding", PROBABILITY
    )
    needed = page.ask_percent("Share needed to win", 0.5, "PollThreshold")

    page.heading("Results")
    votes = page.working("Supporters in the poll, taken as", xl.ROUND(share * size, 0), COUNT)
    shapes = page.show_posterior((1, 1), (votes, size))
    tail = fn.BETA_PROB_GT(*shapes, needed)
    ahead = page.result("Probability of being ahead", tail, CHANCE, name="Ahead")
    curves = DensityChart(page, "The candidate's true share", beta_range(*shapes))
    curves.shade("Ahead", curves.add("Posterior", beta_cdf(*shapes)), curves.x >= needed)
    page.chart_beside(curves.chart("Share of all voters"))

    table = page.section("What the rounding hides", 2)
    table.labels("The reported share allows", ["As few as", "As many as"])
    fewest = xl.MIN(votes, xl.ROUNDUP(xl.ROUND(xl.MAX(0, share - step / 2) * size, 6), 0))
    most = xl.MAX(votes, xl.ROUNDDOWN(xl.ROUND(xl.MIN(1, share + step / 2) * size, 6), 0))
    supporters = table.workings("Supporters", [fewest, most], COUNT)
    extreme = fn.BETA_UPDATE(1, 1, supporters, size).results
    chances = table.results("Probability ahead", fn.BETA_PROB_GT(*extreme, needed), CHANCE)
    low, high = map(percent, chances.name_cells("AheadAtLeast", "AheadAtMost"))

    claim = xl.IF(needed.equals(0.5), "is ahead", page.say("has more than {PollThreshold}"))
    answer = "There is {p} that the candidate {claim}."
    page.answer("PollAnswer", answer, p=a_probability(ahead), claim=claim)
    hidden = "As the share was rounded, that probability could be anywhere from {low} to {high}."
    unmoved = "The rounding of the share makes no difference to that."
    page.finding(xl.IF(low.differs(high), page.say(hidden, low=low, high=high), unmoved))


def _small_population(book: TemplateBook) -> None:
    title = "What is left to infer when you have asked nearly everyone?"
    page = book.page("Small population", title)
    page.example("3 of the 12 lecturers in a department cycle to work.")
    page.heading("Your numbers")
    found, asked = page.ask_counts(
        ("People who said yes", 3, "Found"), ("People asked", 12, "Asked")
    )
    population = page.ask_count("People in the whole group", 12, "Population", AT_LEAST_ONE)
    page.require(asked <= population, "You cannot have asked more people than the group holds.")
    level = page.ask_percent("Probability inside the intervals", 0.95, "GroupLevel")

    page.heading("In the whole group")
    ours = fn.BETA_POPULATION(1, 1, found, asked, population, level)
    shapes = 1 + found, 1 + asked - found
    rest = BetaBinomial(page.workings, population - asked, *shapes)
    total = rest.interval(ours, "those not asked", level, seen=found)
    fewest = page.result("Who would say yes: from", total[0], COUNT, name="GroupLower")
    most = page.result("Who would say yes: to", total[1], COUNT, name="GroupUpper")
    page.heading("Among all such people, anywhere")
    rate = fn.BETA_INTERVAL(*shapes, level)
    lower = page.result("Rate: from", rate["lower"], PERCENT, name="WiderLower")
    upper = page.result("Rate: to", rate["upper"], PERCENT, name="WiderUpper")

    mean = Fallback(fn.LAPLACE_RULE(found, asked))
    expected = xl.MEDIAN(fewest, found + (population - asked) * mean, most)
    estimates = {
        "This group": (fewest / population, expected / population, most / population),
        "All such people": (lower, xl.MEDIAN(lower, mean, upper), upper),
    }
    title = "Doubt is only about those you did not ask"
    page.chart_beside(intervals_chart(page, title, estimates, "Who", "Share who would say yes"))
    page.note(
        "Each bar is an interval, and changes shade at the best estimate.",
        "Ask everyone, and the group's share is a count, with nothing to infer. A posterior still "
        "means something if you treat the group as a sample from a wider population.",
    )

    how_many = count(fewest) & xl.IF(most > fewest, " to " & count(most), "")
    counted = "You asked everyone: it is exactly {Found} of {Population}, with nothing to infer."
    inferred = "With at least {GroupLevel} probability, {n} of the {Population} would say yes."
    answer = xl.IF(asked.equals(population), page.say(counted), page.say(inferred, n=how_many))
    page.answer("GroupAnswer", answer)
    wider = "Among all such people, the rate lies {ends}, with {GroupLevel} probability."
    page.remark(wider, ends=between(lower, upper))


def _grid(book: TemplateBook) -> None:
    page = book.page(
        "Any prior",
        "The same by hand, with a prior of any shape",
        "Multiply the prior by the likelihood at each rate. That is the kernel: "
        "scaled to add up to 1, it is the posterior.",
    )
    page.heading("Your numbers")
    counts = page.ask_counts(("Successes", 12, "GridSuccesses"), ("Trials", 15, "GridTrials"))
    page.heading("On the grid, with your prior")
    mean = page.result("Mean", "", FINE_PERCENT, name="GridMean")
    page.heading("In closed form, with a flat prior")
    shapes = page.show_posterior((1, 1), counts)
    exact = fn.BETA_SUMMARY(*shapes)
    exact_mean = page.result("Mean", exact["mean"], FINE_PERCENT, name="ClosedFormMean")
    exact_sd = page.working("Standard deviation", exact["sd"], FINE_PERCENT)
    space = page.keep_space_beside()

    table = page.section("The grid: type your own prior weights", GRID_POINTS)
    rate = table.labels("Rate", [(point + 0.5) / GRID_POINTS for point in range(GRID_POINTS)], "0%")
    weight = table.inputs("Prior weight", [1] * GRID_POINTS, NON_NEGATIVE)
    page.require(xl.SUM(weight.all) > 0, "At least one prior weight must be above 0.")
    # In logs, and relative to the peak, so that a million trials do not underflow.
    successes, trials = counts
    logarithm = xl.LN(weight) + successes * xl.LN(rate) + (trials - successes) * xl.LN(1 - rate)
    log_kernel = table.workings("Log of the kernel", xl.IF(weight > 0, logarithm, ""), DECIMAL)
    relative = xl.IF(weight > 0, xl.EXP(log_kernel - xl.MAX(log_kernel.all)), 0)
    kernel = table.workings("Kernel over its peak", relative, ANY_SIZE)
    posterior = table.results("Posterior", kernel / xl.SUM(kernel.all), CHANCE)
    cdf, half = beta_cdf(*shapes), 0.5 / GRID_POINTS
    band = cdf(xl.MIN(1, rate + half)) - cdf(xl.MAX(0, rate - half))
    closed = table.workings("Closed form", band, CHANCE)
    mean.content = xl.SUMPRODUCT(rate.all, posterior.all)

    series = [
        Series("Closed form, flat prior", rate.all, closed.all, ORANGE),
        marker("Grid, with your prior", rate.all, posterior.all, BLUE, size=5),
    ]
    axes = percent_axis("Rate"), Axis("Plausibility", None, FROM_ZERO)
    space.draw(Chart("scatter", "The grid beside the closed form", *axes, series))
    answer = "The grid gives a mean of {GridMean}, and the closed form with a flat prior {exact}."
    page.answer("GridAnswer", answer, exact=phrases.fine_percent(exact_mean))
    too_coarse = "With this much data the grid is too coarse to be trusted."
    agreeing = "While the prior weights are all equal, the two differ only by the grid's rounding."
    is_flat = xl.MIN(weight.all).equals(xl.MAX(weight.all))
    remarks = (exact_sd < 1 / GRID_POINTS, too_coarse), (is_flat, agreeing)
    page.finding(cases(*remarks, otherwise="The gap between them is the effect of your prior."))
