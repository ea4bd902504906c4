"""The interval chart: a floating bar for each row, which changes colour at the mean."""

from bayes_xl.books.cells import Column
from bayes_xl.books.charts import Axis, Chart, Series
from bayes_xl.books.formulas import xl
from bayes_xl.books.page import Page
from bayes_xl.books.styles import BLUE, MUTED, SKY, WORKING
from bayes_xl.books.table import Table

BAR_HEIGHT, FRAME_HEIGHT = 19, 150  # pixels
MOST_BARS = 40
FAINT = WORKING.but(font_color=MUTED, font_size=10)


class IntervalChart:
    """It is placed first, and given its data when the table below it has been made."""

    def __init__(self, page: Page, title: str, subject: str, bars: int, *, beside: bool) -> None:
        self._series: list[Series] = []
        self._bars = min(bars, MOST_BARS)
        chart = Chart(
            "bar",
            title if bars <= MOST_BARS else f"{title}: the first {MOST_BARS}",
            x=Axis(subject, options={"reverse": True, "interval_unit": 1, "crossing": "max"}),
            y=Axis(
                "Rate. A bar spans the interval, and darkens at the mean.",
                "0.0#####%",
                {"label_position": "next_to"},
            ),
            series=self._series,
            description=f"{title}. The table below holds the same numbers.",
            subtype="stacked",
            legend=False,
        )
        place = page.chart_beside if beside else page.chart
        place(chart, FRAME_HEIGHT + BAR_HEIGHT * self._bars)

    def plot(
        self, table: Table, names: Column, mean: Column, lower: Column, upper: Column, rates: str
    ) -> None:
        """Add the bars' lengths to the table, in the number format `rates`."""
        turn = xl.MEDIAN(
            lower, mean, upper
        )  # at a low level, the mean may lie outside the interval
        below = table.add("Bar below mean", turn - lower, FAINT, rates)
        above = table.add("Bar above mean", upper - turn, FAINT, rates)

        labels = names.part(0, self._bars)
        hidden = {"fill": {"none": True}, "border": {"none": True}}
        self._series.append(Series("Lower", labels, lower.part(0, self._bars), options=hidden))
        for name, lengths, colour in ("Below the mean", below, SKY), ("Above it", above, BLUE):
            outline = {"border": {"color": colour}}  # keeps the narrowest interval in sight
            bars = lengths.part(0, self._bars)
            self._series.append(Series(name, labels, bars, colour, options=outline))
