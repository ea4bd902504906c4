"""The Summary of an experiment: the decision, the scorecard, the charts and the groups."""

from dataclasses import replace
from functools import partial

from bayes_xl.books.layout import styles
from bayes_xl.books.layout.book import Book
from bayes_xl.books.layout.guards import guarded
from bayes_xl.books.layout.listing import text_width
from bayes_xl.books.layout.page import Page
from bayes_xl.books.layout.table import Table
from bayes_xl.books.reports import scorecard
from bayes_xl.books.reports.banner import add_banner
from bayes_xl.books.reports.columns import style_of
from bayes_xl.books.reports.frame import Frame
from bayes_xl.books.reports.model import Arms, Settings, Study
from bayes_xl.books.reports.narrator import Narrator
from bayes_xl.books.reports.other_priors import add_other_priors
from bayes_xl.books.reports.overall import Overall, add_overall
from bayes_xl.books.reports.results import HARMED
from bayes_xl.books.reports.trend import Trend
from bayes_xl.books.reports.wording import count
from bayes_xl.cells.number_formats import CHANCE, COUNT, GENERAL, SIGNED_PERCENT, TYPED_PERCENT
from bayes_xl.formulas.expressions import Dialect, Name, xl
from bayes_xl.formulas.phrases import sentence, typed_percent
from bayes_xl.functions.domains import OPEN_PROBABILITY
from bayes_xl.metrics import decision as rule

MOST_ROWS = 24  # of groups on the Summary
BAR_HEIGHT, CHART_FRAME, TREND_HEIGHT = 30, 130, 300  # pixels
NUMBER_WIDTH, VERDICT_WIDTH, WORKINGS_WIDTH = 92, 136, 120
MOST_WORKINGS = 44  # columns of a table among the workings
GROUP_COLUMNS = {
    "Size": COUNT,
    "Estimate": GENERAL,
    **dict.fromkeys(("Lift lower", "Lift upper"), SIGNED_PERCENT),
    **dict.fromkeys(("P(beats control)", "P(best)"), CHANCE),
    **dict.fromkeys((HARMED, "Finding"), GENERAL),
}
LIMITS = rule.FEWEST_TRIALS, rule.NEUTRAL_WEIGHT, rule.LARGEST_DROP, rule.FEWEST_NONZERO


def summarise_test(book: Book, study: Study, arms: Arms, settings: Settings) -> Frame:
    """The page's top is kept free first, since its formulas read the settings further down."""
    page, entries = _start_page(book, study, arms), scorecard.entries_in_brief(study, arms)
    is_whole = len(entries) == len(study.endpoints) * len(arms.names)
    page.heading("Scorecard" if is_whole else "Scorecard: the arms that look best on the goal")
    brief = page.table(len(entries))
    page.note(_how_to_read(study))
    lifts = page.keep_space(CHART_FRAME + BAR_HEIGHT * (len(entries) - len(study.endpoints)))
    has_course = study.history and study.history.has_every_arm.sum() > 1
    course = page.keep_space(TREND_HEIGHT) if has_course else None
    groups = _keep_groups(page, study, arms) if arms.group_count > 1 else None
    page.heading("The rule")
    decision = page.result("Decision", "", name="Decision")
    reason = _why_that_bar(arms, settings)
    if rule.guardrail_tests(1, len(study.endpoints) - 1) > 1:
        reason += " A guardrail's is higher, as there are many."
    bar = page.result("The bar", "", CHANCE, name="Bar", note=reason)
    smallest_lift = page.input(
        "Smallest lift that matters",
        settings.smallest_lift,
        OPEN_PROBABILITY,
        TYPED_PERCENT,
        name="SmallestLift",
    )
    if book.dialect is Dialect.PORTABLE:  # no verdict could follow it
        smallest_lift.style = styles.WORKING

    frame = _add_frame(book, study, settings, page)
    overall = add_overall(frame, arms, smallest_lift)
    readout = overall.readouts[0]
    decision.content, bar.content = readout.decision, readout.bar
    add_banner(Narrator(frame, arms, overall, smallest_lift))

    scorecard.fill(brief, overall, entries, ("Metric", "Arm", *scorecard.BRIEF, "Verdict"))
    lifts.draw(scorecard.lift_chart(frame.workings, overall, entries))
    frame.outputs["decision"] = partial(book.value, decision)
    frame.outputs["scorecard"] = scorecard.add_scorecard(book, overall, page.widths[:2])
    if study.history:
        trend = Trend(frame, arms, study.history)
        frame.outputs["trend"] = trend.table
        if course:
            course.draw(trend.chart(overall.challenger))
    if groups:
        _fill_groups(frame, arms, groups)
    if frame.metric.parameters:
        _add_other_priors(frame, overall)
    frame.add_notes()
    frame.add_limits(*LIMITS)
    return frame


def summarise_tests(book: Book, study: Study, arms: Arms, settings: Settings) -> Frame:
    """The page for arms that cannot be compared overall, where each group is a test of its own."""
    page = _start_page(book, study, arms)
    groups = _keep_groups(page, study, arms)
    frame = _add_frame(book, study, settings, page)
    frame.outputs["decision"] = lambda: rule.NOT_COMPARABLE
    _fill_groups(frame, arms, groups)
    frame.add_notes()
    frame.add_limits(*LIMITS)

    columns, keep = frame.results.sheet.columns, frame.workings.working
    has_won, is_control = (
        columns["Finding"].all.equals(rule.WINNER),
        columns["P(beats control)"].all.equals(""),
    )
    kept = keep("Groups that a control wins", xl.SUMPRODUCT(has_won * is_control), COUNT)
    won = keep("Groups that a challenger wins", xl.SUMPRODUCT(1 * has_won) - kept, COUNT)
    tests = len({*arms.control_rows[arms.challengers].tolist()})
    wording = "Not comparable: the arms were mostly not tried side by side."
    if tests > 1:
        wins = "is clearly highest" if study.goal.lower_is_better is None else "wins"
        wording += f" Each of {tests:,} groups is a test of its own: a challenger {wins} in "
        wording += "{won}, and the control in {kept}."
    headline = sentence(wording, won=count(won), kept=count(kept))
    frame.headline(guarded(Name(str(frame.results.guard)), headline))
    chance = sentence(
        "Results compares each group's arms with its own control. Where they are alike, up to "
        "{share} of such tests still name a winner, which may be the control.",
        share=typed_percent(1 - frame.inputs.level),
    )
    frame.finding(guarded(Name(str(frame.results.guard)), chance if tests > 1 else ""))
    return frame


def _start_page(book: Book, study: Study, arms: Arms) -> Page:
    goal, keys = study.goal, [name for name in study.naming if name != arms.column]
    longest = " / ".join(max(study.labels[key], key=len) for key in keys)
    firsts = "Smallest lift that matters...", longest, *(each.name for each in study.endpoints)
    number = max(NUMBER_WIDTH, text_width([f"{goal.statistics.size.sum(dtype=float):,.0f}"]))
    widths = text_width(firsts), text_width([*arms.names, rule.BETTER_THAN_CONTROL])
    direction = f"{'Lower' if goal.lower_is_better else 'Higher'} is "
    direction += "taken to be better" if goal.lower_is_better is None else "better"
    subtitle = f"The goal is {goal.definition}, from {study.source}. {direction}."
    return book.page("Summary", study.title, subtitle, (*widths, *[number] * 7, VERDICT_WIDTH))


def _add_frame(book: Book, study: Study, settings: Settings, page: Page) -> Frame:
    frame = Frame(book, study, settings, page)
    widths = max(300, page.widths[1]), *[WORKINGS_WIDTH] * MOST_WORKINGS
    subtitle = "How the Summary's figures come about. Nothing here is meant to be typed over."
    frame.workings = book.page("Workings", "Workings", subtitle, widths)
    return frame


def _how_to_read(study: Study) -> str:
    lower = [f"“{each.name}”" for each in study.endpoints if each.lower_is_better]
    direction = f" Lower is better for {', '.join(lower)}." if lower else ""
    return f"Lift is the change from the control, with its credible interval.{direction}"


def _why_that_bar(arms: Arms, settings: Settings) -> str:
    others = len(arms.names) - 1
    comparisons = f"{others:,} comparison{'s' * (others > 1)} with the control"
    if settings.is_running:
        return f"High enough to be checked every day, for {comparisons}."
    return f"For a test that is read once, at its planned end, with {comparisons}."


def _keep_groups(page: Page, study: Study, arms: Arms) -> Table:
    """A table for as many whole groups as are easy to take in."""
    size = int(arms.edges[arms.edges <= MOST_ROWS][-1]) or MOST_ROWS
    page.heading("Each group" if size == len(study) else f"The first {size} rows of Results")
    return page.table(size)


def _fill_groups(frame: Frame, arms: Arms, table: Table) -> None:
    """The first rows of Results, in whatever order they now stand."""
    results, means = frame.results, frame.results.estimates.mean.all
    row = xl.ROW(xl.INDEX(means, 1)) + table.position - 1
    row = table.aside("Row of Results", guarded(table.position <= xl.ROWS(means), row))
    keys = [name for name in frame.study.naming if name != arms.column]
    table.labels(" / ".join(keys) or "Group", results.group_in(row))
    table.labels(arms.column, xl.INDEX(results.labels[arms.column].whole, row))
    size, estimates = frame.metric.size(results.estimates.statistics), results.estimates
    columns = results.sheet.columns | {"Size": size, "Estimate": estimates.mean}
    for header, number_format in (GROUP_COLUMNS | {"Estimate": estimates.number_format}).items():
        if header not in columns:
            table.workings("", [])
            continue
        cell = xl.INDEX(columns[header].whole, row)  # alone, it would show a blank as 0
        table.add(header, xl.IF(cell.equals(""), "", cell), style_of(header), number_format)


def _add_other_priors(frame: Frame, overall: Overall) -> None:
    evidence = overall.scores[0].evidence
    chances = evidence.best.all
    place = xl.IF(xl.ISTEXT(xl.INDEX(chances, 1)), 1, xl.MATCH(xl.MAX(chances), chances, 0))
    leader = replace(evidence.comparison, peers=replace(evidence.comparison.peers, place=place))
    priors = add_other_priors(frame)
    priors.table.results("Leader's P(best)", leader.best_under(priors.parameters), CHANCE)
