"""The curves, columns and intervals that several templates draw. Their data are on Workings."""

from collections.abc import Callable, Mapping
from functools import partial

from bayes_xl.books.layout.charts import Axis, Chart, Series, interval_chart
from bayes_xl.books.layout.references import Range
from bayes_xl.books.layout.styles import BLUE, GREY, INK, SKY, VERMILION
from bayes_xl.books.templates.form import Form
from bayes_xl.cells.number_formats import FINE_PERCENT, GENERAL, PERCENT, WHOLE_PERCENT
from bayes_xl.formulas.expressions import Expr, xl

CURVE_STEPS = 40
HAIRLINE = 0.002  # so that an interval of no width still shows
FROM_ZERO = {"min": 0}
# A chart's labels take no conditional format, so this keeps clear of 0% and 100% by itself.
LABEL_PERCENT = '[<0.0005]"<0.1%";[>=0.9995]">99.9%";0.0%'

Formula = Callable[[Expr], Expr]


def percent_axis(title: str = "Probability") -> Axis:
    """From 0% to 100%."""
    return Axis(title, WHOLE_PERCENT, {"min": 0, "max": 1, "major_unit": 0.2})


def curve_chart(
    page: Form,
    title: str,
    x: Axis,
    x_at: Formula,
    y: Axis,
    curve: Formula,
    goal: tuple[str, Expr] | None = None,
    mark: tuple[str, Expr] | None = None,
) -> Chart:
    """A formula, drawn as a curve.

    Args:
        page: The page whose workings take the data.
        title: The chart's title.
        x: The horizontal axis.
        x_at: Its value at a share of the way along the curve, from 0 to 1.
        y: The vertical axis.
        curve: The height of the curve at a value of x.
        goal: The name and the height of a level to draw as a dashed line.
        mark: The name and the x of a point to mark on the curve.
    """
    shown = PERCENT if "%" in (y.number_format or "") else GENERAL
    table = page.workings.section(title, CURVE_STEPS + 1)
    along = (table.position - 1) / CURVE_STEPS
    values = table.labels(x.title, x_at(along), x.number_format or GENERAL)
    series = [Series(y.title, values.all, table.workings(y.title, curve(values), shown).all)]
    if goal is not None:
        level = table.workings(*goal, shown)
        series.append(Series(goal[0], values.all, level.all, GREY, dashed=True))
    if mark is not None:
        name, value = mark
        point = page.workings.table(1)
        across = point.labels(name, [value])
        series.append(marker(name, across.all, point.workings(y.title, curve(across), shown).all))
    return Chart("scatter", title, x, y, series)


def marker(name: str, x: Range, y: Range, colour: str = VERMILION, size: int = 10) -> Series:
    """Points of a scatter chart, with no line."""
    dot = {"type": "circle", "size": size, "fill": {"color": colour}, "border": {"color": colour}}
    return Series(name, x, y, options={"line": {"none": True}, "marker": dot})


def column_chart(
    page: Form,
    title: str,
    bars: Mapping[str, Expr],
    x_title: str,
    y: Axis,
    number_format: str = LABEL_PERCENT,
    others_colour: str = GREY,
) -> Chart:
    """A few labelled columns, each showing its value. The last is blue."""
    table = page.workings.section(title, len(bars))
    labels = table.labels(x_title, list(bars))
    values = table.workings(y.title, list(bars.values()), number_format)
    colours = [*[others_colour] * (len(bars) - 1), BLUE]
    font = {"size": 11, "bold": True, "color": INK}
    look = {
        "points": [{"fill": {"color": colour}} for colour in colours],
        "data_labels": {"value": True, "num_format": number_format, "font": font},
        "gap": 90,
    }
    series = Series(y.title, labels.all, values.all, SKY, options=look)
    return Chart("column", title, Axis(x_title), y, [series])


def intervals_chart(
    page: Form, title: str, estimates: Mapping[str, tuple[Expr, ...]], x_title: str, y_title: str
) -> Chart:
    """A floating bar for each label's lower end, estimate and upper end."""
    table = page.workings.section(title, len(estimates))
    labels = table.labels(x_title, list(estimates))
    lower, middle, upper = (
        table.workings(header, [ends[place] for ends in estimates.values()], FINE_PERCENT)
        for place, header in enumerate(("Lower", "Estimate", "Upper"))
    )
    interval = xl.MIN(lower, middle - HAIRLINE * middle), middle, xl.MAX(upper, middle + HAIRLINE)
    add_column = partial(table.workings, number_format=FINE_PERCENT)
    axes = Axis(x_title), percent_axis(y_title)
    return interval_chart(title, labels.all, interval, add_column, axes)
