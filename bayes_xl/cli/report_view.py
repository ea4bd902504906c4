"""A written report, as the terminal shows it."""

import math
from itertools import takewhile
from typing import Any

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Column, Table

from bayes_xl.batch.reporting import Report
from bayes_xl.formulas.phrases import SMALLEST_SHOWN
from bayes_xl.tables.text import printable

ROWS_SHOWN, SCORECARD_ROWS_SHOWN = 10, 30
MOST_LABEL_COLUMNS = 3
LONGEST_LABEL = 28
COUNTS = {"Successes", "Trials", "Subjects", "Events", "Exposure", "Size", "Rank"}
NEVER_SHOWN = ("Alpha", "Beta", "Shape", "Rate", "Non-zero", "Difference", "Weighted", "Harmed")
LEAST_NEEDED = (  # on a narrow terminal they are dropped in this order
    {"Expected loss"},
    {"SD"},
    {"Observed"},
    {"Lift lower", "Lift upper"},
    {"P(beats control)"},
    COUNTS,
    {"Workbook"},
    {"P(best)"},
)
LEAST_NEEDED_IN_SCORECARD = {"P(best)"}, {"Lower", "Upper"}, {"P(beats control)"}, {"Size"}

Cells = dict[str, list[str]]


def show(written: Report) -> None:
    """Print the findings, the scorecard, the first rows, the notes and the path."""
    # Labels are users' text: "[bold]" and ":smile:" must come out as they are.
    console = Console(markup=False, emoji=False, highlight=False)

    def say(sentence: str, style: str = "") -> None:
        console.print(printable(sentence), style=style, soft_wrap=True)

    for place, finding in enumerate(written.findings):
        say(finding, "" if place else "bold")
    results, scorecard = written.results, written.scorecard
    if scorecard:
        metrics, has_many = scorecard["Metric"], len(written.formats) > 1
        are_rates = [written.formats[name].endswith("%") for name in metrics[:SCORECARD_ROWS_SHOWN]]
        shown = {h: column for h, column in scorecard.items() if h != "Metric" or has_many}
        needs = LEAST_NEEDED_IN_SCORECARD
        console.print(_table(shown, len(metrics), are_rates, needs, console.width))
    size = len(next(iter(results.values())))
    if size != len(set(scorecard.get("Arm", ()))):  # Without groups, the scorecard says it all.
        # A row with no rank comes last.
        order = np.argsort(results.get("Rank", range(size)), kind="stable")[:ROWS_SHOWN]
        first = {header: [column[row] for row in order] for header, column in results.items()}
        are_rates = ["Successes" in results] * len(order)
        console.print(_table(first, size, are_rates, LEAST_NEEDED, console.width))
    for note in written.notes:
        say(note)
    if written.left_over:
        names = ", ".join(path.name for path in written.left_over)
        say(f"Left in the folder from an earlier run, and not in the index: {names}", "yellow")
    say(f"Wrote {written.path}", "bold")


def _table(
    values: dict[str, Any],
    size: int,
    are_rates: list[bool],
    least_needed: tuple[set[str], ...],
    width: int,
) -> Table:
    """The first of `size` rows for the terminal, less the least needed columns if too wide.

    `are_rates` has an entry for each row to show: whether its estimates are rates.
    """
    texts = [header for header, column in values.items() if isinstance(column[0], str)]
    labels = list(takewhile(lambda header: header in texts and header != "Workbook", values))
    cells = {
        header: [_shown(header, *pair) for pair in zip(column, are_rates, strict=False)]
        for header, column in values.items()
        if header in texts or not header.startswith(NEVER_SHOWN)
    }
    for header in labels:
        cells[header] = [_shortened(text) for text in cells[header]]
    # Of many label columns, keep the first that tell the rows apart.
    spare = sorted(labels, key=lambda header: len(set(cells[header])) == 1)[MOST_LABEL_COLUMNS:]
    cells = {header: column for header, column in cells.items() if header not in spare}
    for headers in (*least_needed, set[str]()):
        titles = ([name] if name in texts else name.split() for name in cells)
        widths = (max(map(len, [*a, *b])) for a, b in zip(titles, cells.values(), strict=True))
        if not (fits := sum(min(needed, LONGEST_LABEL) + 2 for needed in widths) <= width):
            cells = {header: column for header, column in cells.items() if header not in headers}

    left_out = [f"The first {len(are_rates)} of {size:,} rows."] * (size > len(are_rates))
    left_out += [f"The workbook has {len(labels):,} columns of labels."] * bool(spare)
    table = Table(
        *(
            Column(
                _shortened(printable(header)) if header in texts else header.replace(" ", "\n"),
                justify="left" if header in texts else "right",
                overflow="fold",
                no_wrap=header != "Headline" and fits,
            )
            for header in cells
        ),
        box=box.SIMPLE_HEAD,
        collapse_padding=True,
        pad_edge=False,
        caption=" ".join(left_out) or None,
        caption_justify="left",
    )
    for row in zip(*cells.values(), strict=True):
        table.add_row(*row)
    return table


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…"


def _shown(header: str, value: Any, is_rate: bool) -> str:
    """A label, a count, an amount, or a share that is never rounded to 0% or 100%."""
    if isinstance(value, str):
        return printable(value)
    if math.isnan(value):
        return ""
    if header.startswith("Lift"):
        return f"{value:+,.1%}"
    if header in COUNTS and value == int(value):
        return f"{value:,.0f}"
    is_probability = header.startswith("P(")
    if header in COUNTS or not (is_rate or is_probability):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:#.4g}"
    distance = min(abs(value), abs(1 - value))
    if distance < SMALLEST_SHOWN and (distance or is_probability):
        return "<0.001%" if value < 0.5 else ">99.999%"
    return f"{value:.{4 if 0 < distance < 0.001 else 2}%}"
