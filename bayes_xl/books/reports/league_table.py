"""The Rank column of Results, and the Summary's table and chart of the rows in that order."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from bayes_xl.books.layout.charts import Axis, interval_chart
from bayes_xl.books.layout.guards import guarded
from bayes_xl.books.layout.references import ABOVE, Column, Span
from bayes_xl.books.layout.styles import ASIDE
from bayes_xl.books.layout.table import Table
from bayes_xl.books.reports.estimates import style_of
from bayes_xl.books.reports.frame import Frame
from bayes_xl.books.reports.results import LONGEST_NAME, RANKED_BY, UNCHANGED, as_numbers
from bayes_xl.cells.number_formats import CHANCE, COUNT
from bayes_xl.formulas.expressions import Dialect, Expr, Name, PerRow, join, xl
from bayes_xl.formulas.phrases import quoted
from bayes_xl.metrics.metric import Terms

MOST_SHOWN = 20
MOST_LIVE_RANKS = 2_000  # each RANK reads the whole column, so the work grows as its square
STORED_NOTE = (
    "So many ranks would be slow to work out anew. They are stored, and turn to #N/A when a count, "
    "a row or the prior changes. The Summary's ranking does follow."
)
BAR_HEIGHT, CHART_FRAME = 19, 150  # pixels


@dataclass(frozen=True)
class Shown:
    """The cells of one row of the league table."""

    name: Expr  # as it reads in a sentence
    statistics: Terms
    mean: Expr
    lower: Expr
    upper: Expr
    passes: Expr | None = None


def add_ranks(frame: Frame) -> Column:
    """Add Rank to Results, and return the column of what is ranked. A row with no data has none."""
    results, goal = frame.results, frame.goal
    sheet, keys = results.sheet, results.estimates.mean
    if goal.metric.parameters and not goal.statistics.size.all():  # their means are the prior's
        has_data = goal.metric.size(results.estimates.statistics) > 0
        keys = sheet.add(RANKED_BY, xl.IF(has_data, keys, ""), ASIDE, goal.number_format)

    rank = xl.IF(xl.ISTEXT(keys), "", xl.RANK(keys, keys.all, int(goal.is_lower)))
    column = sheet.add("Rank", rank, number_format=COUNT, widest=f"{sheet.size:,}")
    if sheet.size > MOST_LIVE_RANKS and frame.book.dialect is not Dialect.VALUES:
        results.guard, values = UNCHANGED, as_numbers(keys.values)
        drift = xl.ABS(xl.SUM(keys.all) - float(np.nansum(values)))  # if a Mean is typed over
        frame.conditions.append(drift <= 1e-10 * float(np.nansum(np.abs(values))))
        column.content = guarded(Name(UNCHANGED), PerRow(column.values))
        sheet.note(column, STORED_NOTE)
    return keys


def add_league_table(frame: Frame, keys: Column, ranked: int) -> list[Shown]:
    """The chart, and the table of the `ranked` rows from best to worst. It ends with the worst.

    A row is found anew after each change, and its name is looked up beside its numbers, so no sort
    or deletion can put a number under the wrong name.
    """
    page, goal, naming = frame.page, frame.goal, frame.study.naming
    noun, words = goal.metric.noun, goal.words
    size, from_end = min(ranked, MOST_SHOWN), 1
    title = f"Estimated {noun}s, {words.best} first" if size > 1 else f"Estimated {noun}"
    if size < ranked:
        from_end = size // 2
        title = f"The {from_end} {words.best} and the {from_end} {words.worst} estimated {noun}s"
    last = page.working("Rows ranked", guarded(frame.complete, xl.COUNT(keys.all)), COUNT)
    space = page.keep_space_beside(CHART_FRAME + BAR_HEIGHT * size)

    page.heading(title)
    table = page.table(size)
    from_top = guarded(table.position < xl.MAX(2, last), table.position)
    from_bottom = last - (size - table.position)
    place = table.aside("Place", [from_top] * (size - from_end) + [from_bottom] * from_end)
    key = table.aside(RANKED_BY, (xl.SMALL if goal.is_lower else xl.LARGE)(keys.all, place))
    row = _add_row_numbers(table, key, keys)

    def repeat(column: Column, number_format: str = goal.number_format) -> Column:
        header = str(column.header.content)
        return table.add(header, xl.INDEX(column.whole, row), style_of(header), number_format)

    name = join("Row ", row)
    if naming:
        name = frame.results.name_in(row, naming, LONGEST_NAME // min(2, len(naming)))
    names = table.labels(" / ".join(naming) or "In Results", name)
    table.workings("Rank", xl.RANK(key, keys.all, int(goal.is_lower)), COUNT)
    estimates = frame.results.estimates
    statistics = [*map(repeat, estimates.statistics, goal.formats.values())]
    mean, lower, upper = columns = [
        *map(repeat, (estimates.mean, estimates.lower, estimates.upper))
    ]
    if estimates.passes:
        columns.append(repeat(estimates.passes, CHANCE))

    chart = interval_chart(
        title,
        names.all,
        (lower, mean, upper),
        partial(table.aside, number_format=goal.number_format),
        (Axis(""), value_axis(frame, "A bar spans the interval, and darkens at the estimate.")),
        may_be_negative=goal.metric.domain.low < 0,
    )
    space.draw(chart)

    spoken = [quoted(name) if naming else join(name, " of Results") for name in names.cells]
    data = zip(*(column.cells for column in statistics), strict=True)
    return [*map(Shown, spoken, data, *(column.cells for column in columns))]


def _add_row_numbers(table: Table, key: Column, keys: Column) -> Column:
    """The first row of Results with that key or, if the row found above has it too, the next."""
    first = xl.MATCH(key, keys.whole, 0)
    rest = Span(xl.INDEX(keys.whole, ABOVE + 1), xl.INDEX(keys.all, xl.ROWS(keys.all)))
    following = xl.IFERROR(ABOVE + xl.MATCH(key, rest, 0), first)
    is_tied = xl.IFERROR(key.equals(key.above), False)
    return table.aside("Row of Results", xl.IF(is_tied, following, first))


def value_axis(frame: Frame, title: str) -> Axis:
    """A share's axis stops at 100%, where a spreadsheet program would leave room beyond it."""
    if not frame.goal.number_format.endswith("%"):
        return Axis(title)
    is_high = np.nanmax(as_numbers(frame.results.estimates.upper.values)) > 0.8
    return Axis(title, "0%" if is_high else "0.0#####%", {"max": 1} if is_high else {})
