"""An A/B/n test of a rate, a mean or a rate of events, decided by the report's rule."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bayes_xl.books.layout.guards import count_valid, guarded
from bayes_xl.books.layout.references import Column
from bayes_xl.books.layout.sheet_xml import AUTOMATIC_HEIGHT
from bayes_xl.books.layout.styles import INPUT, PALETTE, TEXT
from bayes_xl.books.layout.table import Table
from bayes_xl.books.templates.ab_decision import Arms, add_decision, add_rule_page
from bayes_xl.books.templates.beta_workings import WIDTHS, BetaWorkings, first_row
from bayes_xl.books.templates.densities import DensityChart, beta_cdf, beta_range
from bayes_xl.books.templates.form import (
    AT_LEAST_ONE,
    UNIFORM_PRIOR,
    WHOLE_COUNT,
    Form,
    TemplateBook,
)
from bayes_xl.cells.number_formats import ANY_SIZE, CHANCE, COUNT, FINE_PERCENT, GENERAL
from bayes_xl.formulas.expressions import Expr, expr, xl
from bayes_xl.formulas.portable import Fallback
from bayes_xl.functions.domains import POSITIVE, REAL, Choice, Number
from bayes_xl.metrics import decision as rule
from bayes_xl.metrics.comparison import Contrast
from bayes_xl.metrics.events import EVENTS, JEFFREYS
from bayes_xl.metrics.mean import FEWEST_SUBJECTS, MEAN
from bayes_xl.metrics.metric import Metric, Terms
from bayes_xl.metrics.rate import RATE

MOST_ARMS = len(PALETTE)
LIFT = '[>=100]">9,999%";[<0]-0.0%;+0.0%'  # over a control with no successes, it can be huge
SUBJECTS = Number(FEWEST_SUBJECTS, 1e9, "a whole number from 3 to a billion", whole=True)


class Sheet(NamedTuple):
    """The test of one kind of metric. `statistics` has the header and domain of each input."""

    name: str
    title: str
    metric: Metric
    prefix: str  # of its defined names
    number_format: str
    statistics: Mapping[str, Number]
    example: Mapping[str, Sequence[float]]


SHEETS = (
    Sheet(
        "Test",
        "Which variant has the best rate?",
        RATE,
        "",
        FINE_PERCENT,
        {"Successes": WHOLE_COUNT, "Trials": AT_LEAST_ONE},
        {"Control": (900, 30_000), "New headline": (954, 30_000), "Shorter form": (1116, 30_000)},
    ),
    Sheet(
        "Means",
        "Which variant has the best mean, such as revenue per visitor?",
        MEAN,
        "Mean",
        "#,##0.000#",
        {"Subjects": SUBJECTS, "Mean value": REAL, "SD": POSITIVE, "Non-zero": WHOLE_COUNT},
        {"Control": (60_120, 2.4, 15, 1810), "Free delivery": (59_870, 2.75, 16.2, 2035)},
    ),
    Sheet(
        "Events",
        "Which variant has the best rate of events, such as crashes an hour?",
        EVENTS,
        "Event",
        ANY_SIZE,
        {"Event count": WHOLE_COUNT, "Exposure": POSITIVE},
        {"Current version": (96, 4100), "New version": (71, 4050)},
    ),
)


def lay_out(book: TemplateBook) -> None:
    how = "Type a row for each arm, with the control first. Leave the other rows empty."
    pages = []
    for sheet in SHEETS:
        results = [72] * (8 + sheet.metric.counts_subjects)
        widths = 220, *[100] * len(sheet.statistics), *results, 130
        pages.append(book.page(sheet.name, sheet.title, how, widths))
    limits = add_rule_page(book)
    about = "The comparisons on Test, in built-in functions. There is nothing to type here."
    integrals = book.page("Integrals", "Integrals", about, WIDTHS)
    integrals.end_printing()
    for page, sheet in zip(pages, SHEETS, strict=True):
        page.prefix = sheet.prefix
        arms = _ask(page, sheet)
        posterior = _compare(page, sheet, arms, integrals, limits)
        add_decision(page, arms, limits)
        if sheet.metric is RATE:
            _chart(page, arms.columns["Arm"], posterior)
    book.about(
        "To choose among up to ten variants, by a rate, a mean or a rate of events.",
        method=[
            "A rate has a Beta posterior, a mean a Student's t, and a rate of events a Gamma from "
            "the Jeffreys prior. The comparisons are integrals, with no simulation.",
            "Without the add-in, rates are compared on the sheet Integrals, to within 0.00001. "
            "That takes a level of at most 99.9%, and posterior shapes of at least 0.5.",
        ],
        assumptions=[
            "Subjects were assigned to the arms at random, in the same shares throughout, and each "
            "is counted once. No few huge values make up a mean. Events come independently.",
            UNIFORM_PRIOR,
            "The examples' numbers are made up.",
        ],
    )


def _ask(page: Form, sheet: Sheet) -> Arms:
    metric, table = sheet.metric, page.section("The arms", MOST_ARMS)
    names = table.typed_labels("Arm", list(sheet.example), "ArmName")
    for cell in names.cells:
        cell.style, cell.row.height = cell.style.but(text_wrap=True), AUTOMATIC_HEIGHT
    statistics, examples = [], zip(*sheet.example.values(), strict=True)
    for (header, domain), values in zip(sheet.statistics.items(), examples, strict=True):
        name = re.sub(r"\W", "", header.title()).removeprefix(sheet.prefix)
        shown = COUNT if domain.whole else GENERAL
        statistics.append(table.inputs(header, values, domain, shown, name))
    table.require_labels(names)
    sizes, columns = metric.size(statistics).all, {"Arm": names}
    has_pair = xl.AND(xl.ISNUMBER(xl.INDEX(sizes, 1)), xl.COUNT(sizes) >= 2)
    page.require(has_pair, "Put the control in the first row, and at least one other arm below it.")
    page.note(
        "Lift: the relative change from the control, with its credible interval. Bar: what "
        "P(beats control) must reach. Expected loss: what you give up by choosing that arm."
    )
    if metric is MEAN:
        page.note("Non-zero: for revenue, how many bought. If no value is 0, repeat Subjects.")
    if metric.counts_subjects:
        part, counted = (0, "successes") if metric is RATE else (3, "non-zero values")
        too_many = xl.SUMPRODUCT(1 * (statistics[part].all > sizes))
        page.require(too_many.equals(0), f"An arm cannot have more {counted} than {metric.unit}.")
        columns["Planned share"] = _ask_shares(page, table, sizes)

    page.heading("Settings")
    note = 'With "no", you may look every day. Say "yes" only at an end that you fixed beforehand.'
    is_final = page.ask_whether("Has the planned end come?", "no", "Final", note)
    note, sides = 'Choose "lower" for defects, errors, costs or churn.', Choice(("higher", "lower"))
    label, side = f"The better {metric.noun} is the", sides.words[metric is EVENTS]
    lower_is_better = page.input(label, side, sides, name="Better", note=note).equals("lower")
    level = page.ask_percent("How sure you need to be", 0.95, "Level")
    page.require(level > 0.5, '"How sure you need to be" must be above 50%.')
    smallest_lift = page.ask_percent("Smallest lift that matters", 0.01, "SmallestLift")
    return Arms(metric, table, statistics, columns, is_final, lower_is_better, level, smallest_lift)


def _ask_shares(page: Form, table: Table, sizes: Expr) -> Column:
    shares = table.add("Planned share", [], INPUT, "0.0%")
    for row, cell in enumerate(shares.cells, start=1):
        cell.name, cell.domain = f"PlannedShare{row}", POSITIVE
    given = xl.SUMPRODUCT((sizes > 0) * (shares.all > 0))
    is_whole = xl.AND(*map(given.equals, (xl.COUNT(sizes), count_valid(shares.all, POSITIVE))))
    advice = "Fill in a planned share above 0 for every arm, or for none."
    page.require(xl.OR(xl.COUNTA(shares.all).equals(0), is_whole), advice)
    page.note("Planned share: give every arm's, such as 50% and 50%, to check the split.")
    return shares


def _compare(
    page: Form, sheet: Sheet, arms: Arms, integrals: Form, limits: Form
) -> Sequence[Column]:
    """Add each arm's results to the table, and return the columns of its posterior."""
    metric, table, statistics = arms.metric, arms.table, arms.statistics

    def update(label: str, prior: Terms) -> Sequence[Column]:
        terms = metric.posterior(prior, statistics)
        pairs = zip(metric.parameters, terms, strict=False)
        return [table.aside(label + header, Fallback(term)) for header, term in pairs]

    def versus(value: Expr) -> Expr:
        return xl.IF(table.position > 1, value, "")

    if metric.parameters:
        prior = page.ask_prior() if metric is RATE else [*map(expr, JEFFREYS.parameters)]
        pooled = metric.observed(metric.pooled([column.all for column in statistics], xl.SUM))
        posterior = update("", prior)
        neutral = update("Neutral ", metric.prior_at(pooled, rule.NEUTRAL_WEIGHT.cell))
    else:  # a mean has no prior
        posterior = neutral = [statistics[1], statistics[2], statistics[0]]
    contrast, unbiased = (Contrast(metric, s, first_row(s), False) for s in (posterior, neutral))
    ranking = metric.call("BEST", *(column.all for column in posterior), arms.lower_is_better)
    found = [xl.INDEX(ranking, table.position, result) for result in (1, 2)]
    found += [contrast.beats, unbiased.beats, contrast.within(arms.smallest_lift)]
    found += contrast.interval(arms.level, "lift")
    if metric is RATE:
        natives = _in_built_ins(BetaWorkings(integrals), arms, posterior, neutral)
        found = [*map(Fallback, found, natives)]
    best, loss, above, neutral_above, within, lower, upper = found

    above = table.aside("P(above control)", versus(above), CHANCE)
    within = table.aside("P(no real difference)", versus(within), CHANCE)
    arms.columns["P(no real difference)"] = within
    too_few = metric.is_scant(statistics, first_row(statistics))
    if metric.parameters:
        neutral_above = table.aside("Neutral P(above)", versus(neutral_above), CHANCE)
        too_few = xl.OR(too_few, rule.prior_made_the_lead(above, neutral_above))
    others = xl.COUNT(statistics[0].all) - 1
    bars = rule.bar(arms.level, others), rule.bar(arms.level, others, contrast.variance)
    for header, value, number_format in (
        ("Estimate", metric.mean(posterior), sheet.number_format),
        ("Lift", versus(contrast.lift), LIFT),
        ("Lift lower", versus(lower), LIFT),
        ("Lift upper", versus(upper), LIFT),
        ("P(beats control)", versus(xl.IF(arms.lower_is_better, 1 - above, above)), CHANCE),
        ("Bar", versus(xl.IF(arms.is_final, *bars)), CHANCE),
        ("P(best)", best, CHANCE),
        ("Expected loss", loss, sheet.number_format),
    ):
        arms.columns[header] = table.workings(header, value, number_format)
    check = table.aside("Cross-check", versus(contrast.cross_check(above)), CHANCE)
    too_few = arms.columns["Too few"] = table.aside("Too few", versus(too_few))
    too_few = rule.too_few_at(arms.columns["Bar"], too_few, above, check)
    verdict = rule.verdict(too_few, arms.columns["P(beats control)"], within, arms.columns["Bar"])
    arms.columns["Verdict"] = table.results("Verdict", versus(guarded(limits.ready, verdict)))
    return posterior


def _in_built_ins(
    workings: BetaWorkings, arms: Arms, posterior: Sequence[Column], neutral: Sequence[Column]
) -> list[Expr]:
    """What `_compare` has the add-in find, in the same order."""
    level, smallest = arms.level, arms.smallest_lift
    columns = [
        *workings.best(posterior, arms.lower_is_better),
        workings.ratio_above("P(above control)", posterior, 1),
        workings.ratio_above("The same, under the neutral prior", neutral, 1),
        workings.ratio_above("P(lift above minus the smallest)", posterior, 1 - smallest),
        workings.ratio_above("P(lift above the smallest)", posterior, 1 + smallest),
        workings.lift_quantile("Lift lower", posterior, (1 - level) / 2),
        workings.lift_quantile("Lift upper", posterior, (1 + level) / 2),
    ]
    *chances, least, most, lower, upper = (arms.table.entry(column) for column in columns)
    return [*map(workings.if_accurate, (*chances, least - most, lower, upper))]


def _chart(page: Form, arm_names: Column, posterior: Sequence[Column]) -> None:
    """The posteriors. Cells serve as the legend, since a chart's own would list the unused arms."""
    table = page.workings.section("Each arm's likely rates", MOST_ARMS)

    def add(header: str, value: Expr) -> Column:
        return table.workings(header, xl.IF(xl.ISNUMBER(table.entry(posterior[0])), value, ""))

    names = add("Arm", table.entry(arm_names))
    alpha, beta = map(add, RATE.parameters, (table.entry(column) for column in posterior))
    low, high = map(add, ("From", "To"), beta_range(alpha, beta))
    title = "The less two curves overlap, the surer the difference"
    curves = DensityChart(page, title, (low.all, high.all))
    space = page.keep_space_beside()
    for a, b, name, colour in zip(alpha.cells, beta.cells, names.cells, PALETTE, strict=True):
        curves.add(name, beta_cdf(a, b), colour)
        legend = xl.IF(xl.ISNUMBER(a), "● " & name, "")
        page.put(page.add_row(18), 3, legend, TEXT.but(font_color=colour, bold=True))
    space.draw(curves.chart("Rate", legend=False))
