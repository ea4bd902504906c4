"""Conjugate updates for an event rate (Gamma-Poisson) and for a mean (Normal or Student's t)."""

from bayes_xl.books.layout.styles import ORANGE
from bayes_xl.books.templates.densities import Cdf, DensityChart, plot_range
from bayes_xl.books.templates.form import AT_LEAST_ONE, Form, TemplateBook
from bayes_xl.cells.number_formats import ANY_SIZE, DECIMAL, PERCENT
from bayes_xl.formulas.expressions import Expr, fn, xl
from bayes_xl.formulas.phrases import percent, to_precision, typed_percent
from bayes_xl.formulas.portable import NEEDS_ADDIN, Fallback
from bayes_xl.functions.domains import NON_NEGATIVE, POSITIVE, REAL, SHAPE, Choice

LARGEST_SURPRISE = 4  # standard errors between the sample's mean and the prior's
MOST_WORTH = 10_000  # measurements; beyond it, Student's t is Normal to four digits


def lay_out(book: TemplateBook) -> None:
    _failure_rate(book)
    _mean(book)
    book.about(
        "To estimate how often something happens over time, or the mean of a measurement.",
        method=[
            "A Gamma prior and a count of events give a Gamma posterior: add the events to the "
            "shape, and the time observed to the rate.",
            "A Normal prior and a sample give a Normal posterior, whose mean lies between the "
            "prior's and the sample's, nearer to the more precise of the two.",
            "A standard deviation that is estimated from the sample is itself uncertain. The "
            "prior then counts as (standard deviation / give or take)² more measurements, and the "
            "posterior is Student's t with one degree of freedom fewer than there are in all. "
            "With a vague prior, that gives the usual t interval.",
        ],
        assumptions=[
            "Failures come independently, at a steady rate: the machine neither wears in nor out.",
            "Measurements are independent, and roughly Normal if they are few.",
            "The examples' numbers are made up.",
        ],
    )


def _failure_rate(book: TemplateBook) -> None:
    page = book.page("Failure rate", "How often does the machine fail?")
    page.example("it failed 7 times in 50 weeks. Similar machines led you to expect 2 in 10 weeks.")
    page.heading("Your numbers")
    unit = page.input("Unit of time", "week", None, name="TimeUnit")
    page.require(xl.ISTEXT(unit), '"Unit of time" must be a word, such as hour or week.')
    failures = page.ask_count("Failures", 7, "Failures")
    exposure = page.input("Time observed", 50, POSITIVE, name="Exposure")
    prior_shape = page.input("Prior: failures you expected", 2, SHAPE, name="PriorFailures")
    prior_rate = page.input("Prior: in this much time", 10, POSITIVE, name="PriorExposure")
    ahead = page.input("Time to look ahead", 4, NON_NEGATIVE, name="TimeAhead")
    level = page.ask_percent("Probability inside the interval", 0.95, "Level")

    page.heading("Results")
    updated = fn.GAMMA_UPDATE(prior_shape, prior_rate, failures, exposure)
    shape = page.working("Posterior shape", updated["shape"])
    rate = page.working("Posterior rate", updated["rate"])
    mean = page.result("Failures per unit of time", shape / rate, ANY_SIZE, name="FailureRate")
    interval = fn.GAMMA_INTERVAL(shape, rate, level).results
    ends = [Fallback(end, xl.IFERROR(end, NEEDS_ADDIN)) for end in interval]  # see _gamma_cdf
    lower = page.result("Interval: from", ends[0], ANY_SIZE, name="RateLower")
    upper = page.result("Interval: to", ends[1], ANY_SIZE, name="RateUpper")
    survival = xl.EXP(shape * xl.LN(rate / (rate + ahead)))  # in Calc, ^ cannot underflow to 0
    page.result("Chance of no failure in the time ahead", survival, PERCENT, name="NoFailure")

    low, high = plot_range(mean, xl.SQRT(shape) / rate)
    title = "The data sharpen the failure rate"
    curves = DensityChart(page, title, (xl.MAX(0, low), high), bounds=(0, None))
    curves.add_prior("Prior", _gamma_cdf(prior_shape, prior_rate))
    posterior = curves.add("Posterior", _gamma_cdf(shape, rate))
    curves.shade("Interval", posterior, xl.AND(curves.x >= lower, curves.x <= upper))
    page.chart_beside(curves.chart("Failures per unit of time"))

    page.answer("Answer", "Expect {FailureRate} failures per {TimeUnit}.")
    _say_interval(page, level, lower, upper)
    page.remark("The chance of no failure in the time ahead is {NoFailure}.")


def _mean(book: TemplateBook) -> None:
    page = book.page("Mean", "What is the true mean?")
    page.example("16 students average 175 cm in height. You expected 170, give or take 4.")
    page.heading("Your numbers")
    sample_mean = page.input("Mean of the sample", 175, REAL, name="SampleMean")
    size = page.ask_count("Size of the sample", 16, "SampleSize", AT_LEAST_ONE)
    spread = page.input("Standard deviation of one measurement", 8, POSITIVE, name="DataSd")
    sources = Choice(("estimated", "known"))
    source = page.input("That standard deviation is", "estimated", sources, name="SdIs")
    is_known = source.equals("known")
    advice = "To estimate a standard deviation takes a sample of 2 or more."
    page.require(xl.OR(is_known, size > 1), advice)
    prior_mean = page.input("Prior: the mean you expected", 170, REAL, name="PriorMean")
    prior_sd = page.input("Prior: give or take (standard deviation)", 4, POSITIVE, name="PriorSd")
    level = page.ask_percent("Probability inside the interval", 0.95, "MeanLevel")

    page.heading("Results")
    updated = fn.NORMAL_UPDATE(prior_mean, prior_sd, sample_mean, spread, size)
    mean = page.result("Best estimate of the true mean", updated["mean"], name="TrueMean")
    workings = page.workings
    workings.heading("The true mean")
    error = workings.working("Standard error of the sample", spread / xl.SQRT(size), ANY_SIZE)
    known_sd = workings.working("Of the answer, for a known sd", updated["sd"], ANY_SIZE)
    distance = xl.ABS(sample_mean - prior_mean) / xl.SQRT(prior_sd**2 + error**2)
    surprise = workings.working("Standard errors from the prior", distance, DECIMAL)
    worth = xl.MIN((spread / prior_sd) ** 2, MOST_WORTH)
    in_all = workings.working("Measurements, with the prior's worth", size + worth, DECIMAL)
    # A sample far from the prior also suggests a larger spread than its own.
    scale = known_sd * xl.IF(is_known, 1, xl.SQRT(1 + surprise**2 / (size - 1)))
    sd = page.result("Its standard error", scale, ANY_SIZE, name="TrueMeanSd")
    normal = (xl.NORM_INV((1 + side * level) / 2, mean, sd) for side in (-1, 1))
    student = fn.MEAN_INTERVAL(mean, sd * xl.SQRT(in_all), in_all, level).results
    ends = [xl.IF(is_known, *pair) for pair in zip(normal, student, strict=True)]
    lower = page.result("Interval: from", ends[0], name="MeanLower")
    upper = page.result("Interval: to", ends[1], name="MeanUpper")
    share = page.working("Weight of the sample in the answer", (known_sd / error) ** 2, PERCENT)

    def cdf(centre: Expr, standard_error: Expr, n: Expr) -> Cdf:
        def below(x: Expr) -> Expr:
            above = Fallback(fn.MEAN_PROB_GT(centre, standard_error * xl.SQRT(n), n, x))
            return xl.IF(is_known, _normal_cdf(centre, standard_error)(x), 1 - above)

        return below

    title = "The answer lies between prior and sample"
    ranges = plot_range(mean, sd), plot_range(sample_mean, error), (lower, upper)
    curves = DensityChart(page, title, *ranges, bounds=(None, None))
    curves.add_prior("Prior", _normal_cdf(prior_mean, prior_sd))
    posterior = curves.add("Posterior", cdf(mean, sd, in_all))
    curves.add("Sample", cdf(sample_mean, error, size), ORANGE, dashed=True)
    curves.shade("Interval", posterior, xl.AND(curves.x >= lower, curves.x <= upper))
    page.chart_beside(curves.chart("Mean"))

    page.answer("MeanAnswer", "The true mean is about {mean}.", mean=to_precision(mean, sd))
    _say_interval(page, level, lower, upper)
    weights = "The sample carries " & percent(share) & " of the weight, and the prior the rest."
    clash = "But the sample is far from your prior, so this compromise may fit neither: check both."
    page.finding(xl.IF(surprise > LARGEST_SURPRISE, clash, weights))


def _say_interval(page: Form, level: Expr, lower: Expr, upper: Expr) -> None:
    low, high = (to_precision(end, (upper - lower) / 2) for end in (lower, upper))
    wording = "With {level} probability it lies between {low} and {high}."
    page.remark(wording, level=typed_percent(level), low=low, high=high)


def _gamma_cdf(shape: Expr, rate: Expr) -> Cdf:
    """Calc's GAMMA.DIST fails at shapes in the millions, where the curve is Normal to the eye."""
    normal = _normal_cdf(shape / rate, xl.SQRT(shape) / rate)
    return lambda x: xl.IF(shape > 1e5, normal(x), xl.GAMMA_DIST(x, shape, 1 / rate, True))


def _normal_cdf(mean: Expr, sd: Expr) -> Cdf:
    return lambda x: xl.NORM_DIST(x, mean, sd, True)
