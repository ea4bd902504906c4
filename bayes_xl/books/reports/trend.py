"""The Trend sheet: the goal's comparison as it stood at the end of each period, and its chart."""

from typing import Any

import numpy as np

from bayes_xl.books.layout.charts import Axis, Chart, Series
from bayes_xl.books.layout.guards import guarded
from bayes_xl.books.layout.listing import TEXT
from bayes_xl.books.layout.styles import BLUE, GREY
from bayes_xl.books.reports.estimates import style_of
from bayes_xl.books.reports.frame import Frame
from bayes_xl.books.reports.model import Arms, History
from bayes_xl.books.reports.overall import LIFT_AXIS
from bayes_xl.books.reports.results import as_numbers
from bayes_xl.cells.number_formats import CHANCE, COUNT, SIGNED_PERCENT
from bayes_xl.formulas.expressions import Expr, PerRow, xl
from bayes_xl.formulas.portable import Stored
from bayes_xl.metrics.comparison import Contrast
from bayes_xl.metrics.decision import bar
from bayes_xl.metrics.metric import provided
from bayes_xl.metrics.statistics import Integers

DATE = "yyyy-mm-dd"
DAY_ZERO = np.datetime64("1899-12-30")  # of a spreadsheet's serial numbers
MOST_POINTS, MOST_LABELS = 60, 10


class Trend:
    """Each row's formulas hold its own and its control's statistics, so none reads another row."""

    def __init__(self, frame: Frame, arms: Arms, history: History) -> None:
        self._frame, self._history, self._count = frame, history, len(arms.names)
        inputs, metric, sizes = frame.inputs, frame.metric, history.weighted.size
        rows = np.arange(len(sizes))
        controls = rows - rows % self._count
        arm, control = (
            metric.posterior(inputs.prior, [*map(PerRow, metric.columns(statistics))])
            for statistics in (history.weighted, history.weighted[controls])
        )
        contrast = Contrast(metric, arm, control, frame.goal.is_lower)
        seen = np.flatnonzero(sizes > 0)
        compared = np.flatnonzero((sizes > 0) & (rows != controls))
        sheet = frame.book.listing("Trend", len(rows))

        def add(header: str, formula: Expr, number_format: str, rows: Integers | None) -> None:
            formula = guarded(frame.results.holds, formula)
            sheet.add(header, formula, style_of(header), number_format, rows, "000,000,000")

        serials = (history.periods.astype("datetime64[D]") - DAY_ZERO).astype(int)
        sheet.add("Date", np.repeat(serials, self._count), TEXT, DATE, widest=DATE)
        sheet.labels("Arm", [*arms.names] * len(serials))
        add("Size", PerRow(history.sizes), COUNT, None)
        estimate = provided([metric.is_proper(arm)], metric.mean(arm))
        add("Estimate", estimate, frame.goal.number_format, seen)
        lifts = contrast.lift, *contrast.interval(inputs.level, "lift")
        for header, lift in zip(("Lift", "Lift lower", "Lift upper"), lifts, strict=True):
            add(header, lift, SIGNED_PERCENT, compared)
        add("P(beats control)", contrast.beats, CHANCE, compared)
        needed = bar(inputs.level, self._count - 1, Stored(contrast.variance))
        if not frame.settings.is_running:  # the fixed bar holds at the planned end alone
            is_last = PerRow(rows >= len(rows) - self._count)
            needed = xl.IF(is_last, bar(inputs.level, self._count - 1), needed)
        add("Bar", needed, CHANCE, compared)
        self._columns = sheet.columns

    def table(self) -> dict[str, Any]:
        """The values under each header. A number that is blank on the sheet is NaN."""
        numbers = {header: as_numbers(column.values) for header, column in self._columns.items()}
        dates = np.repeat(self._history.periods, self._count)
        return numbers | {"Date": dates, "Arm": self._columns["Arm"].values}

    def chart(self, challenger: Expr) -> Chart:
        """The leading challenger's lift. Its rows are found by date and name, so a sort is safe."""
        page, columns, every = self._frame.workings, self._columns, self._history.every
        dates = columns["Date"].values[:: self._count][self._history.has_every_arm]
        dates = dates[:: -(1 + len(dates) // MOST_POINTS)][::-1]
        page.heading("The chart of the trend")
        table = page.table(len(dates))
        date = table.labels("Date", dates.tolist(), DATE)
        is_arm = xl.EXACT(columns["Arm"].all, challenger)
        found = is_arm * columns["Date"].all.equals(date) * xl.ROW(columns["Date"].all)
        row = table.workings("Row of Trend", xl.SUMPRODUCT(found))
        series = []
        for header in "Lift upper", "Lift", "Lift lower":
            value = xl.INDEX(columns[header].whole, row)
            value = guarded(row > 0, guarded(xl.ISNUMBER(value), value))
            points, is_end = table.workings(header, value, SIGNED_PERCENT).all, header != "Lift"
            series.append(Series(header, date.all, points, GREY if is_end else BLUE, is_end))
        return Chart(
            "line",
            f"The leading challenger's lift on the goal, with all data up to each {every}",
            Axis("", DATE, {"text_axis": True, "interval_unit": 1 + len(dates) // MOST_LABELS}),
            Axis("Lift and its interval", LIFT_AXIS),
            series,
            "The lift over time, between the ends of its interval. Trend has the same numbers.",
            legend=False,
        )
