"""A chart of density curves, on an axis that follows the inputs. Its data are on Workings.

They use built-in functions only: a curve has a hundred points, and each call of the add-in takes
Excel several milliseconds.
"""

from collections.abc import Callable, Sequence

from bayes_xl.books.layout.charts import SMALL_FONT, Axis, Chart, Series
from bayes_xl.books.layout.references import Cell, Column
from bayes_xl.books.layout.styles import BLUE, GREY
from bayes_xl.books.templates.form import Form, Pair, Workings
from bayes_xl.formulas.expressions import Expr, Term, cases, fn, xl
from bayes_xl.formulas.portable import Fallback

TICKS, POINTS_PER_TICK = 10, 10
SDS_SHOWN = 3.5  # on each side of a mean; further out, a density looks like 0
ROUND_STEPS = (1, 2, 2.5, 5)  # times a power of ten
LONGEST_LABEL = 6  # letters that fit under each tick
DENSITY_FORMAT = "#,##0.000"
PLAUSIBILITY_AXIS = Axis("Plausibility", None, {"min": 0})

Cdf = Callable[[Expr], Expr]  # a cumulative distribution function
Bounds = tuple[float | None, float | None]  # of the values that a quantity can take
RATES: Bounds = 0, 1


def beta_cdf(alpha: Term, beta: Term) -> Cdf:
    return lambda x: Fallback(fn.BETA_PROB_LT(alpha, beta, x))


def plot_range(mean: Expr, sd: Expr) -> Pair:
    return mean - SDS_SHOWN * sd, mean + SDS_SHOWN * sd


def beta_range(alpha: Term, beta: Term) -> Pair:
    summary = fn.BETA_SUMMARY(alpha, beta)
    low, high = plot_range(Fallback(summary["mean"]), Fallback(summary["sd"]))
    return xl.MAX(0, low), xl.MIN(1, high)


class DensityChart:
    """Density curves, on an axis with round ends that zooms to take in all the given `ranges`.

    Each point is the mean density over its step, from the CDF. Unlike the density at the point,
    that is always finite, and cannot miss a narrow peak.
    """

    def __init__(
        self, page: Form, title: str, *ranges: tuple[Term, Term], bounds: Bounds = RATES
    ) -> None:
        self.title, self.series = title, list[Series]()
        workings, is_rate = page.workings, bounds == RATES
        workings.heading(title)
        start, tick, multiple = _round_axis(workings, ranges, bounds)
        label = _axis_labels(workings, start, tick, multiple, is_rate)

        self._table = table = workings.table(TICKS * POINTS_PER_TICK + 1)
        row = table.position - 1
        self._labels = table.labels("Axis label", label(row))
        x = start + row * tick / POINTS_PER_TICK
        self.x = table.workings("Value", xl.ROUND(x, 14) if is_rate else x)  # to meet a typed rate
        half = tick / (2 * POINTS_PER_TICK)
        self._from = table.workings("From", _clamp(self.x - half, bounds[0], None))
        self._to = table.workings("To", _clamp(self.x + half, None, bounds[1]))

    def add(self, name: str | Cell, cdf: Cdf, colour: str = BLUE, dashed: bool = False) -> Column:
        """A curve. One that is named by a cell is left out while that cell is empty."""
        height = (cdf(self._to) - cdf(self._from)) / (self._to - self._from)
        if isinstance(name, Cell):
            height = xl.IF(name.equals(""), "", height)
        column = self._table.workings(name, height, DENSITY_FORMAT)
        self.series.append(Series(name, self._labels.all, column.all, colour, dashed, "line"))
        return column

    def add_prior(self, name: str, cdf: Cdf) -> None:
        self.add(name, cdf, GREY, dashed=True)

    def shade(self, name: str, curve: Column, where: Expr) -> None:
        shaded = self._table.workings(name, xl.IF(where, curve, 0), DENSITY_FORMAT)
        self.series.insert(0, Series(name, self._labels.all, shaded.all, BLUE, kind="area"))

    def chart(self, axis_title: str, legend: bool = True) -> Chart:
        ticks = {
            "interval_unit": POINTS_PER_TICK,
            "position_axis": "on_tick",
            "major_tick_mark": "none",
            "num_font": SMALL_FONT | {"rotation": 0},
        }
        axes = Axis(axis_title, options=ticks), PLAUSIBILITY_AXIS
        return Chart(self.series[0].kind or "line", self.title, *axes, self.series, legend=legend)


def _round_axis(
    workings: Workings, ranges: Sequence[tuple[Term, Term]], bounds: Bounds
) -> tuple[Expr, Expr, Expr]:
    """An axis's start, its tick step, and the step's leading digits: 1, 2, 2.5, 5 or 10."""
    lows, highs = zip(*ranges, strict=True)
    low = workings.working("Lowest to show", xl.MIN(*lows))
    high = workings.working("Highest to show", xl.MAX(*highs))
    needed = workings.working("Least step that spans them", (high - low) / (TICKS - 1))
    power = workings.working("Its power of ten", 10 ** xl.INT(xl.LOG10(needed)))
    multiples = ((needed <= step * power, step) for step in ROUND_STEPS)
    multiple = workings.working("Round multiple of that", cases(*multiples, otherwise=10))
    step = multiple * power
    tick = workings.working("Step", xl.MIN(1 / TICKS, step) if bounds == RATES else step)
    centred = xl.ROUND((low + high) / 2 / tick - TICKS / 2, 0) * tick
    last_start = 1 - TICKS * tick if bounds == RATES else None
    return workings.working("Start", _clamp(centred, bounds[0], last_start)), tick, multiple


def _axis_labels(
    workings: Workings, start: Expr, tick: Expr, multiple: Expr, is_rate: bool
) -> Callable[[Expr], Expr]:
    """Each row's label. Calc ignores an axis's interval between labels, so most are blank."""
    scale, sign = (100, "%") if is_rate else (1, "")
    extra_decimal = xl.IF(multiple > xl.INT(multiple), 1, 0)
    places = extra_decimal - xl.INT(xl.ROUND(xl.LOG10(scale * tick), 6))
    decimals = workings.working("Decimals on the axis", xl.MAX(0, places))

    def shown(ticks: Term) -> Expr:
        return xl.FIXED(scale * (start + ticks * tick), decimals) & sign

    ticks_apart = xl.ROUNDUP(xl.MAX(xl.LEN(shown(0)), xl.LEN(shown(TICKS))) / LONGEST_LABEL, 0)
    spacing = workings.working("Rows between labels", POINTS_PER_TICK * ticks_apart)
    return lambda row: xl.IF(xl.MOD(row, spacing).equals(0), shown(row / POINTS_PER_TICK), " ")


def _clamp(value: Expr, floor: Term | None, ceiling: Term | None) -> Expr:
    if ceiling is not None:
        value = xl.MIN(ceiling, value)
    return value if floor is None else xl.MAX(floor, value)
