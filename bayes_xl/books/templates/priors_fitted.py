"""Priors that are fitted as mixtures of Betas: to earlier studies, or to a drawn shape."""

from bayes_xl.books.layout.charts import SMALL_FONT, Axis, Chart, Series
from bayes_xl.books.layout.references import Range
from bayes_xl.books.layout.styles import SKY
from bayes_xl.books.layout.table import Table
from bayes_xl.books.templates.charts import FROM_ZERO
from bayes_xl.books.templates.densities import DensityChart
from bayes_xl.books.templates.form import AT_LEAST_ONE, WHOLE_COUNT, Form, TemplateBook
from bayes_xl.cells.number_formats import DECIMAL, PERCENT
from bayes_xl.formulas.expressions import Expr, Term, fn, xl
from bayes_xl.formulas.phrases import between, number, typed_percent
from bayes_xl.functions.domains import NON_NEGATIVE, PROBABILITY, Number

# The responders and patients of the placebo arms in Baeten et al. (2013, Lancet 382, 1705-1713).
RESPONDERS, PATIENTS = [23, 12, 19, 9, 39, 6, 9, 10], [107, 44, 51, 39, 139, 20, 78, 35]
MOST_STUDIES = 15
HEIGHTS = [0, 1, 3, 6, 8, 6, 3, 2, 1, 1, 1, 2, 3, 4, 4, 3, 2, 1, 0, 0]
COMPONENTS = 6  # BETA_FROM_STUDIES's default of 4 cannot fit two or three large studies
PARTS = {"Alpha": DECIMAL, "Beta": DECIMAL, "Weight": PERCENT}
NO_FIT = "No prior fits these studies closely enough. Try another heterogeneity."


def add_studies(book: TemplateBook) -> None:
    page = book.page("Earlier studies", "A prior from earlier studies")
    page.example("eight placebo arms. What rate should you expect on placebo in a ninth?")
    _, summary = ask_studies(page)
    page.answer("StudiesAnswer", summary, otherwise=NO_FIT)


def ask_studies(page: Form) -> tuple[Range, Expr]:
    """Asks for earlier studies. Gives their robust prior, and a sentence on what it is worth."""
    page.heading("How far to trust earlier studies")
    spread = page.input("Heterogeneity", 1, Number(0, 2, "from 0 to 2"), name="Heterogeneity")
    label = "Chance that the new one is unlike them"
    unlike = page.ask_percent(label, 0.2, "RobustWeight", PROBABILITY)
    worth = page.result("The prior's worth in patients", "", DECIMAL, name="StudiesWorth")
    page.heading("The rate in a new study that is like them")
    mean = page.result("Mean", "", PERCENT, name="StudiesMean")
    lower = page.result("95% interval: from", "", PERCENT, name="StudiesLower")
    upper = page.result("95% interval: to", "", PERCENT, name="StudiesUpper")
    space = page.keep_space_beside(288)
    page.note(
        "Heterogeneity is the scale of the sd of the studies' log odds: 1 is cautious, and 0 gives "
        "them one rate. With few studies, it shapes the prior: try several."
    )

    table = page.section("The earlier studies", MOST_STUDIES)
    table.labels("Study", table.position)
    responders = table.inputs("Responders", RESPONDERS, WHOLE_COUNT, name="StudyResponders").all
    patients = table.inputs("Patients", PATIENTS, AT_LEAST_ONE, name="StudyPatients").all
    page.require(xl.COUNT(patients) > 0, "Fill in at least one earlier study.")
    too_many = xl.SUMPRODUCT(1 * (responders > patients))
    page.require(too_many.equals(0), "A study cannot have more responders than patients.")

    table = page.workings.section("The mixture that is fitted to the earlier studies", COMPONENTS)
    table.labels("Part", table.position)
    fit = table.spill(PARTS, fn.BETA_FROM_STUDIES(responders, patients, spread, 0, COMPONENTS))
    table = page.section("The robust prior, as a mixture of Betas", COMPONENTS + 1)
    table.labels("Part", [*range(1, COMPONENTS + 1), "Unlike the earlier studies"])
    alpha, beta, weight = (xl.INDEX(fit, table.position, place) for place in (1, 2, 3))
    alphas = table.results("Alpha", [*[alpha] * COMPONENTS, 1], DECIMAL)
    betas = table.results("Beta", [*[beta] * COMPONENTS, 1], DECIMAL)
    weights = table.results("Weight", [*[weight * (1 - unlike)] * COMPONENTS, unlike], PERCENT)
    robust = Range([alphas, betas, weights])
    mean.content = fn.BETA_SUMMARY(fit, None)["mean"]
    lower.content, upper.content = fn.BETA_INTERVAL(fit, None).results
    worth.content = xl.IFERROR(fn.BETA_ESS(robust, None), "undefined")  # for some shapes below 1

    pooled = (xl.SUM(responders) + 1) / (xl.SUM(patients) + 2)  # so the axis needs no add-in
    shown = xl.MAX(0, 1 - 4 * (1 - pooled)), xl.MIN(1, 4 * pooled)
    curves = DensityChart(page, "The prior for a new study", shown)
    curves.add_prior("If it is like them", lambda x: _cdf(fit, COMPONENTS, x))
    curves.add("Robust", lambda x: _cdf(robust, COMPONENTS + 1, x))
    space.draw(curves.chart("Rate"))
    likely = "Earlier studies put the rate " & between(lower, upper) & " (95% interval). "
    size = "The prior is worth about " & number(worth, 2) & " patients."
    return robust, likely & xl.IFERROR(size, "")


def show_fit(table: Table, fit: Expr, rows: Expr) -> Range:
    """A mixture of so many rows. An array formula would fill the table's other rows with #N/A."""
    is_used = table.position <= rows
    table.labels("Part", xl.IF(is_used, table.position, ""))
    columns = [
        table.results(header, xl.IF(is_used, xl.INDEX(fit, table.position, place), ""), style)
        for place, (header, style) in enumerate(PARTS.items(), start=1)
    ]
    return Range(columns)


def _cdf(mixture: Range, rows: Term, rate: Expr) -> Expr:
    """The probability below a rate, from the first so many rows of a mixture."""
    alpha, beta, weight = (column.between(1, rows) for column in mixture.columns)
    return xl.SUMPRODUCT(weight * xl.BETA_DIST(rate, alpha, beta, True))


def add_drawn_shape(book: TemplateBook) -> None:
    hint = "Type a height for each band of rates. A mixture of Betas can stand for any such shape."
    page = book.page("Any shape", "Draw a prior of any shape", hint)
    page.heading("The rates to draw over")
    start = page.ask_percent("Lowest rate", 0, "ShapeFrom", PROBABILITY)
    end = page.ask_percent("Highest rate", 1, "ShapeTo", PROBABILITY)
    page.require(start < end, "The highest rate must be above the lowest.")
    allowed = Number(1, COMPONENTS, f"a whole number from 1 to {COMPONENTS}", whole=True)
    parts = page.ask_count("Betas in the mixture", 3, "ShapeParts", allowed)
    space = page.keep_space_beside()
    page.note("The match is the largest gap in the probability of being below a band's edge.")
    fit_table = page.section("The fitted mixture", COMPONENTS)

    table = page.section("Your shape", len(HEIGHTS))
    width = (end - start) / len(HEIGHTS)
    low, high = start + (table.position - 1) * width, xl.MIN(1, start + table.position * width)
    table.labels("Rates", typed_percent(low) & " to " & typed_percent(high))
    heights = table.inputs("Height", HEIGHTS, NON_NEGATIVE, name="ShapeHeight")
    page.require(xl.SUM(heights.all) > 0, "At least one height must be above 0.")
    drawn = table.workings("Your probability", heights / xl.SUM(heights.all), PERCENT)
    middles = table.aside("Middle", low + width / 2, PERCENT)
    mixture = show_fit(fit_table, fn.BETA_FROM_CURVE(middles.all, heights.all, parts), parts)
    below = table.aside("Fitted, up to here", _cdf(mixture, parts, high), PERCENT)
    fitted = table.results("Fitted probability", below - _cdf(mixture, parts, low), PERCENT)
    gaps = table.aside("Gap", xl.ABS(below - xl.SUM(drawn.between(1, table.position))), PERCENT)

    series = [
        Series("Your shape", middles.all, drawn.all, SKY, options={"gap": 10}),
        Series("The fitted mixture", middles.all, fitted.all, kind="line"),
    ]
    x = Axis("Rate", "0.0#%", {"num_font": SMALL_FONT | {"rotation": -60}})
    y = Axis("Probability of the band", None, FROM_ZERO)
    space.draw(Chart("column", "The shape and its fit", x, y, series))

    gap = xl.MAX(_cdf(mixture, parts, start), gaps.all)
    answer = "The mixture matches your shape to within {points} percentage points of probability."
    more = "No close fit was found: use more Betas, or draw fewer peaks."
    page.answer("ShapeAnswer", answer, otherwise=more, points=number(100 * gap, 2))
