"""Native charts in one quiet style, each stored with its data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from bayes_xl.books.layout.references import Cell, Column, Range
from bayes_xl.books.layout.styles import BLUE, GREY, INK, MUTED, NAVY, RULE, SKY
from bayes_xl.formulas.expressions import Expr, xl

Kind = Literal["line", "area", "column", "bar", "scatter"]
Options = Mapping[str, Any]
Reader = Callable[[Cell | Range], list[Any]]

SMALL_FONT = {"size": 9, "color": MUTED}
AXIS_TITLE_FONT = {"size": 10, "color": MUTED, "bold": False}
# Where XlsxWriter takes the stored data for each option that can name cells.
DATA_KEYS = {
    "name": "name_data",
    "categories": "categories_data",
    "values": "values_data",
    "plus_values": "plus_data",
    "minus_values": "minus_data",
    "value": "data",
}


@dataclass(frozen=True)
class Axis:
    """`options` are XlsxWriter's, such as {"min": 0}. With no number format, no numbers show."""

    title: str
    number_format: str | None = "General"
    options: Options = field(default_factory=dict)


@dataclass(frozen=True)
class Series:
    """`options` are XlsxWriter's. A Cell or a Range may stand wherever they take a reference."""

    name: str | Cell | Range  # "" keeps it out of the legend
    x: Range | None  # None takes the first series'
    y: Range
    colour: str = BLUE
    dashed: bool = False
    kind: Kind | None = None  # where it is not the chart's
    options: Options = field(default_factory=dict)


class ChartOptions(NamedTuple):
    """The series of each kind of chart, the main one first, and the options of each `set_` call."""

    subtype: str | None
    layers: Mapping[Kind, Sequence[Options]]
    settings: dict[str, Options]


@dataclass(frozen=True)
class Chart:
    """A chart. `x` is the axis of the categories, which in a bar chart runs downwards."""

    kind: Kind
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    description: str = ""  # the alt text, where the title and the axes do not say enough
    subtype: str | None = None
    legend: bool = True  # if there are several series

    @property
    def alt_text(self) -> str:
        """The description, or else the title, what is drawn against what, and the series."""
        marks = {"column": "Columns", "bar": "Bars"}.get(self.kind, "Curves")
        names = [series.name for series in self.series if isinstance(series.name, str)]
        listed = f": {', '.join(filter(None, names))}" if len(names) > 1 else ""
        shown = f'{marks} of "{self.y.title}" by "{self.x.title}"{listed}'
        return self.description or f"{self.title}. {shown}."

    def options(self, read: Reader, plotted: dict[str, list[Any]]) -> ChartOptions:
        """The chart as XlsxWriter takes it. `plotted` gains the values at each address in it."""
        layers: dict[Kind, list[Options]] = {self.kind: []}
        for series in self.series:
            kind = series.kind or self.kind
            options = _with_addresses(_series_options(series, kind), read, plotted)
            layers.setdefault(kind, []).append(options)
        categories = _axis_options(self.x, is_value=False)
        values = _axis_options(self.y, is_value=True)
        unnamed = [place for place, series in enumerate(self.series) if series.name == ""]
        legend = {
            "position": "bottom",
            "font": {"size": 10, "color": INK},
            "delete_series": unnamed,
        }
        settings: dict[str, Options] = {
            "x_axis": values if self.kind == "bar" else categories,
            "y_axis": categories if self.kind == "bar" else values,
            "title": {"name": self.title, "name_font": {"size": 12, "color": NAVY}},
            "legend": legend if self.legend and len(self.series) > 1 else {"none": True},
            "chartarea": {"border": {"none": True}},
        }
        return ChartOptions(self.subtype, layers, settings)


def interval_chart(
    title: str,
    labels: Range,
    interval: Sequence[Expr],
    add_column: Callable[[str, Expr], Column],
    axes: tuple[Axis, Axis],
    *,
    may_be_negative: bool = False,
) -> Chart:
    """A floating bar for each label, which spans its interval and darkens at the estimate.

    Args:
        title: The chart's title.
        labels: The bars' names.
        interval: The lower end, the estimate and the upper end, in the row of a table.
        add_column: Adds a column with a header and a formula to that table.
        axes: That of the labels, and that of the values.
        may_be_negative: Whether a bar can reach below 0.
    """
    lower, estimate, upper = interval
    turn = xl.MIN(xl.MAX(estimate, lower), upper)  # at a low level, the estimate may lie outside
    lengths = [(lower + 0, ""), (turn - lower, SKY), (upper - turn, BLUE)]
    if may_be_negative:  # a chart stacks positive and negative lengths apart, outwards from 0
        lengths = [
            (xl.MAX(lower, 0) + xl.MIN(upper, 0), ""),
            (xl.MAX(turn, 0) - xl.MAX(lower, 0), SKY),
            (xl.MAX(upper, 0) - xl.MAX(turn, 0), BLUE),
            (xl.MIN(turn, 0) - xl.MIN(upper, 0), BLUE),
            (xl.MIN(lower, 0) - xl.MIN(turn, 0), SKY),
        ]
    series = []
    for number, (length, colour) in enumerate(lengths):
        header = f"Bar, part {number}" if number else "Up to the bar"
        look = {"border": {"color": colour}} if colour else {"fill": {"none": True}}
        cells = add_column(header, length).all
        series.append(Series(header, labels, cells, colour or SKY, options=look | {"gap": 90}))
    x, y = axes
    x = replace(x, options={"reverse": True, "interval_unit": 1, **x.options})
    y = replace(y, options={"label_position": "high", **y.options})
    description = f"{title}. A table holds the same numbers."
    return Chart("bar", title, x, y, series, description, "stacked", legend=False)


def _series_options(series: Series, kind: Kind) -> Options:
    look: dict[str, Any]
    if kind in ("line", "scatter"):
        dash = {"dash_type": "dash", "width": 1.5} if series.dashed else {}
        look = {"line": {"color": series.colour, "width": 2.25} | dash, "marker": {"type": "none"}}
    elif kind == "area":
        look = {"fill": {"color": series.colour, "transparency": 75}, "border": {"none": True}}
    else:
        look = {"fill": {"color": series.colour}, "gap": 50}
    return {
        "name": series.name,
        "categories": series.x,
        "values": series.y,
        **look,
        **series.options,
    }


def _axis_options(axis: Axis, *, is_value: bool) -> Options:
    has_numbers = axis.number_format is not None
    return {
        "name": axis.title,
        "name_font": AXIS_TITLE_FONT,
        "num_font": SMALL_FONT,
        "num_format": axis.number_format,
        "label_position": "low" if has_numbers else "none",
        "line": {"none": True} if is_value else {"color": GREY},
        "major_tick_mark": "none" if is_value else "outside",
        "major_gridlines": {"visible": is_value and has_numbers, "line": {"color": RULE}},
        **axis.options,
    }


def _with_addresses(options: Any, read: Reader, plotted: dict[str, list[Any]]) -> Any:
    """The options, with each Cell or Range replaced by its address."""
    if isinstance(options, list):
        return [_with_addresses(option, read, plotted) for option in options]
    if not isinstance(options, dict):
        return options
    resolved: dict[str, Any] = {}
    for key, option in options.items():
        if isinstance(option, Cell | Range):
            values = plotted[option.address()] = read(option)
            are_numbers = key.endswith("values") or all(type(x) is float for x in values)
            resolved[key] = "=" + option.address()
            resolved[DATA_KEYS[key]] = [0 if are_numbers else "text"]  # decides the copy's type
        else:
            resolved[key] = _with_addresses(option, read, plotted)
    return resolved
