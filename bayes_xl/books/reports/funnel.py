"""The funnel plot: each row's observed value against its size, within the limits of chance.

Small rows scatter widely by chance alone, and so fill both ends of a league table (Spiegelhalter
2005, "Funnel plots for comparing institutional performance", Statistics in Medicine 24, 1185-1202).
"""

import math
from statistics import NormalDist

from bayes_xl.books.layout.charts import Axis, Chart, Series
from bayes_xl.books.layout.styles import BLUE, GREY, INK, ORANGE
from bayes_xl.books.reports.frame import Frame
from bayes_xl.cells.number_formats import DECIMAL
from bayes_xl.formulas.expressions import Expr, xl
from bayes_xl.metrics.metric import Terms

MOST_POINTS = 2_000
SIZES = 14  # at which the limits are worked out
LIMITS = ("95%", 1.96, GREY), ("99.8%", 3.09, ORANGE)  # the usual two, with their z-scores
WIDE_RANGE = 30  # of sizes, beyond which their axis is logarithmic


class Funnel:
    """The limits of chance: how far rows would scatter, if all had the overall true value."""

    def __init__(self, frame: Frame) -> None:
        self._frame, noise = frame, frame.metric.noise(frame.overall, frame.ranges)
        self._noise = noise._replace(
            sd=frame.page.working("SD of one observation", noise.sd, frame.goal.number_format),
            skewness=frame.page.working("Its skewness", xl.IFERROR(noise.skewness, 0), DECIMAL),
        )

    def limit(self, size: Expr, z: float) -> Expr:
        """The value that a sample's mean passes about as seldom as a Normal variable passes `z`.

        It is the Normal limit, with the Cornish-Fisher term for skewness and half a count more.
        """
        noise = self._noise
        normal = self._frame.overall + z * noise.sd / xl.SQRT(size)
        skew = noise.sd * noise.skewness * (z * z - 1) / 6
        if noise.is_guess:  # so it may only widen the limits
            return normal + skew / size if z > 0 else normal
        value = normal + (skew + math.copysign(0.5, z)) / size
        # Where hardly a count is expected, the expansion turns back. The limit is then 0 or 1.
        turns = z * noise.skewness / xl.SQRT(size) < -3
        return xl.IF(turns, int(z > 0), xl.MEDIAN(0, value, noise.most))

    def may_be_chance(self, row: Terms) -> Expr:
        """Whether the row is within 95% limits for all rows at once (Bonferroni's correction)."""
        frame = self._frame
        z, size = NormalDist().inv_cdf(1 - 0.025 / len(frame.study)), frame.metric.size(row)
        # A row is part of the overall value, so it strays from that less than from the truth.
        size = size / (1 - size / frame.metric.size(frame.totals))
        observed = frame.metric.observed(row)
        is_within = xl.AND(self.limit(size, -z) <= observed, observed <= self.limit(size, z))
        return xl.IFERROR(is_within, False)

    def chart(self, value_axis: Axis) -> Chart:
        """Add the limits to the workings, and return the chart."""
        frame, page, overall = self._frame, self._frame.page, self._frame.overall
        sizes = frame.metric.size(frame.results.estimates.statistics)
        observed = frame.results.sheet.columns["Observed"]
        untried = xl.SUMPRODUCT(1 * sizes.all.equals(0))
        least = page.working("Smallest size", xl.SMALL(sizes.all, 1 + untried), DECIMAL)
        most = page.working("Largest size", xl.MAX(sizes.all), DECIMAL)
        # The limits of a tiny row would flatten the plot, so they start where they near the dots.
        furthest = xl.MAX(xl.MAX(observed.all) - overall, overall - xl.MIN(observed.all))
        near_dots = xl.IFERROR((1.5 * self._noise.sd / furthest) ** 2, 0)
        start = xl.MEDIAN(least, near_dots, xl.SQRT(least * most))
        least = page.working("Smallest size with limits", start, DECIMAL)

        table, numbers = page.table(SIZES), frame.goal.number_format
        steps = (table.position - 1) / (SIZES - 1)
        size = table.workings("The funnel's sizes", least * (1.1 * most / least) ** steps, DECIMAL)
        series = [Series("Overall", size.all, table.workings("Overall", overall, numbers).all, INK)]
        for share, z, colour in LIMITS:
            for side, signed_z in ("Upper", z), ("Lower", -z):
                cells = table.workings(f"{side} {share}", self.limit(size, signed_z), numbers).all
                name = f"{share} limits of chance" if signed_z > 0 else ""
                series.append(Series(name, size.all, cells, colour, dashed=True))

        shown = min(sizes.size, MOST_POINTS)
        dot = {"type": "circle", "size": 6 if shown < 200 else 3, "fill": {"color": BLUE}}
        look = {"line": {"none": True}, "marker": dot | {"border": {"color": BLUE}}}
        name = "Each row" if shown == sizes.size else f"The first {shown:,} rows"
        dots = Series(name, sizes.part(0, shown), observed.part(0, shown), BLUE, options=look)

        given = frame.goal.statistics.size
        smallest, scale = given[given > 0].min(), {}
        if given.max() > WIDE_RANGE * smallest:
            scale = {"log_base": 10, "min": 10 ** math.floor(math.log10(smallest))}
        return Chart(
            "scatter",
            "Funnel plot: rows within the limits may differ by chance alone",
            Axis(frame.metric.unit.capitalize(), "General" if smallest < 1 else "#,##0", scale),
            value_axis,
            [*series, dots],
            "Each row's observed value against its size, with the 95% and 99.8% limits of chance.",
        )
