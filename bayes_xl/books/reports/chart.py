"""The Summary's interval chart, which stands above the table that it draws."""

from dataclasses import replace

import numpy as np

from bayes_xl.books.cells import Column
from bayes_xl.books.charts import Axis, Chart, interval_chart
from bayes_xl.books.formulas import xl
from bayes_xl.books.page import Page
from bayes_xl.books.reports.calculating import known_column
from bayes_xl.books.styles import MUTED, WORKING
from bayes_xl.books.table import Table

BAR_HEIGHT, FRAME_HEIGHT = 19, 150  # pixels
MOST_BARS = 40
FAINT = WORKING.but(font_color=MUTED, font_size=10)
RATE_AXIS = Axis("Rate. A bar spans the interval, and darkens at the mean.", "0.0#####%")


class IntervalChart:
    """It takes its place on the page first, and gets its data when the table has been made."""

    def __init__(self, page: Page, title: str, subject: str, bars: int, *, beside: bool) -> None:
        self._page, self._number, self._bars = page, len(page.charts), min(bars, MOST_BARS)
        self._title = title if bars <= MOST_BARS else f"{title}: the first {MOST_BARS}"
        self._axis = Axis(subject)
        place = page.chart_beside if beside else page.chart
        empty = Chart("bar", title, self._axis, RATE_AXIS, (), "")
        place(empty, FRAME_HEIGHT + BAR_HEIGHT * self._bars)

    def plot(
        self, table: Table, names: Column, mean: Column, lower: Column, upper: Column, rates: str
    ) -> None:
        """Add the bars' lengths to the table, in the number format `rates`."""
        # At a low level, the mean may lie outside the interval.
        turn, turns = (
            xl.MEDIAN(lower, mean, upper),
            np.clip(mean.values, lower.values, upper.values),
        )
        below = table.add(
            "Bar below mean", known_column(turn - lower, turns - lower.values), FAINT, rates
        )
        above = table.add(
            "Bar above mean", known_column(upper - turn, upper.values - turns), FAINT, rates
        )

        labels, start, left, right = (
            column.part(0, self._bars) for column in (names, lower, below, above)
        )
        description = f"{self._title}. The table below holds the same numbers."
        chart = interval_chart(
            self._title, labels, (start, left, right), self._axis, RATE_AXIS, description
        )
        self._page.charts[self._number] = replace(self._page.charts[self._number], chart=chart)
