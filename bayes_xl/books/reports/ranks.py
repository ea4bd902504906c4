"""The Rank column of Results, and the Summary's table of the rows in that order."""

import numpy as np

from bayes_xl.books.layout.guards import guarded
from bayes_xl.books.layout.references import ABOVE, Column, Span
from bayes_xl.books.layout.styles import ASIDE
from bayes_xl.books.layout.table import Table
from bayes_xl.books.reports.extracts import Extract
from bayes_xl.books.reports.frame import Frame
from bayes_xl.books.reports.results import RANKED_BY, UNCHANGED, as_numbers
from bayes_xl.cells.number_formats import COUNT
from bayes_xl.formulas.expressions import Dialect, Expr, Name, PerRow, xl

MOST_LIVE_RANKS = 2_000  # each RANK reads the whole column, so the work grows as its square
STORED_NOTE = (
    "So many ranks would be slow to work out anew. They are stored, and turn to #N/A when a count, "
    "a row or the prior changes. The Summary's ranking does follow."
)


def add_ranks(frame: Frame) -> Column:
    """Add Rank to Results, and return the column of what is ranked. A row with no data has none."""
    results, goal = frame.results, frame.study.goal
    sheet, keys = results.sheet, results.estimates.mean
    if goal.metric.parameters and not goal.statistics.size.all():  # their means are the prior's
        has_data = goal.metric.size(results.estimates.statistics) > 0
        keys = sheet.add(
            RANKED_BY, xl.IF(has_data, keys, ""), ASIDE, results.estimates.number_format
        )

    rank = xl.IF(xl.ISTEXT(keys), "", xl.RANK(keys, keys.all, int(bool(goal.lower_is_better))))
    column = sheet.add("Rank", rank, number_format=COUNT, widest=f"{sheet.size:,}")
    if sheet.size > MOST_LIVE_RANKS and frame.book.dialect is not Dialect.VALUES:
        results.guard, values = UNCHANGED, as_numbers(keys.values)
        drift = xl.ABS(xl.SUM(keys.all) - float(np.nansum(values)))  # if a Mean is typed over
        frame.conditions.append(drift <= 1e-10 * float(np.nansum(np.abs(values))))
        column.content = guarded(Name(UNCHANGED), PerRow(column.values))
        sheet.note(column, STORED_NOTE)
    return keys


def ranked_rows(
    table: Table, keys: Column, ranked: Expr, from_end: int, lower_first: bool
) -> tuple[Extract, Expr]:
    """The best, and then the `from_end` worst of the `ranked` rows; and the rank of each."""
    from_top = guarded(table.position < xl.MAX(2, ranked), table.position)
    from_bottom = ranked - (table.size - table.position)
    place = table.aside("Place", [from_top] * (table.size - from_end) + [from_bottom] * from_end)
    key = table.aside(RANKED_BY, (xl.SMALL if lower_first else xl.LARGE)(keys.all, place))

    # The first row with that value or, if the row found above has it too, the next after that.
    first = xl.MATCH(key, keys.whole, 0)
    rest = Span(xl.INDEX(keys.whole, ABOVE + 1), xl.INDEX(keys.all, xl.ROWS(keys.all)))
    following = xl.IFERROR(ABOVE + xl.MATCH(key, rest, 0), first)
    is_tied = xl.IFERROR(key.equals(key.above), False)
    rows = table.aside("Row of Results", xl.IF(is_tied, following, first))
    return Extract(table, rows), xl.RANK(key, keys.all, int(lower_first))
