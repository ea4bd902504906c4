"""The scorecard, a row for each metric and arm: its own sheet, and its table and chart up front."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from bayes_xl.books.layout.book import Book
from bayes_xl.books.layout.charts import Axis, Chart, interval_chart
from bayes_xl.books.layout.page import Page
from bayes_xl.books.layout.references import Column
from bayes_xl.books.layout.styles import LABEL, NAVY
from bayes_xl.books.layout.table import Table
from bayes_xl.books.reports.columns import style_of
from bayes_xl.books.reports.model import Arms, Study
from bayes_xl.books.reports.overall import Overall
from bayes_xl.books.reports.results import as_numbers
from bayes_xl.cells.number_formats import SIGNED_PERCENT
from bayes_xl.formulas.expressions import join

Entries = Sequence[tuple[int, int]]  # each row's metric and arm, counting from 0

TEXTS = "Metric", "Arm", "Verdict"
BRIEF = "Size", "Estimate", "Lift", "Lift lower", "Lift upper", "P(beats control)", "P(best)"
MOST_IN_BRIEF = 24
LIFT_AXIS = "+0.###%;-0.###%;0%"


def entries_in_brief(study: Study, arms: Arms) -> Entries:
    """The Summary's rows: of many arms, the control and those that look best on the goal."""
    observed = study.goal.statistics.summed(arms.of_row, len(arms.names)).observed[1:]
    ranked = 1 + np.argsort(observed if study.goal.lower_is_better else -observed, kind="stable")
    shown = sorted(ranked[: max(1, MOST_IN_BRIEF // len(study.endpoints) - 1)].tolist())
    return [(metric, arm) for metric in range(len(study.endpoints)) for arm in (0, *shown)]


def add_scorecard(book: Book, overall: Overall, label_widths: Sequence[int]) -> Callable[[], Any]:
    """The whole sheet. Returns a way to get the values under each header, once they are known."""
    headers = ["Metric", *overall.scores[0].columns]
    widths = [*label_widths, *[104] * (len(headers) - 3), 136]
    entries = [(m, arm) for m in range(len(overall.scores)) for arm in range(overall.names.size)]
    table = book.page("Scorecard", None, widths=widths).table(len(entries))
    columns = fill(table, overall, entries, headers)
    for cell in columns["Metric"].header.row.cells:  # unbroken, for scripts that read the sheet
        cell.content = " ".join(str(cell.content).split())

    def values(header: str) -> Any:
        cells = book.values(columns[header].all)
        return [text or "" for text in cells] if header in TEXTS else as_numbers(cells)

    return lambda: {header: values(header) for header in headers}


def fill(
    table: Table, overall: Overall, entries: Entries, headers: Sequence[str]
) -> dict[str, Column]:
    """Each cell refers to its own among the workings, so a sort moves whole rows."""
    columns = {}
    for header in headers:
        rows = [(overall.scores[metric], arm) for metric, arm in entries]
        sources = [of.name if header == "Metric" else of.columns[header].cells[n] for of, n in rows]
        style = LABEL if header in ("Metric", "Arm") else style_of(header)
        cells = [None if source.content is None else source for source in sources]
        columns[header] = table.add(header, cells, style)
        for cell, source in zip(columns[header].cells, sources, strict=True):
            cell.number_format = source.number_format
    return columns


def lift_chart(workings: Page, overall: Overall, entries: Entries) -> Chart:
    """A floating bar for each challenger's interval, which darkens at its lift."""
    rows = [(overall.scores[metric], arm) for metric, arm in entries if arm]
    workings.heading("The chart of lifts")
    table = workings.table(len(rows))
    labels = [join(of.name, ": ", of.columns["Arm"].cells[arm]) for of, arm in rows]
    names = table.labels("Metric and arm", labels)
    lift, lower, upper = (
        table.workings(header, [of.columns[header].cells[arm] for of, arm in rows], SIGNED_PERCENT)
        for header in ("Lift", "Lift lower", "Lift upper")
    )
    zero_line = {"major_tick_mark": "none", "line": {"color": NAVY, "width": 1.5}}
    return interval_chart(
        "Lift over the control. A bar spans the interval, and darkens at the estimate",
        names.all,
        (lower, lift, upper),
        partial(table.workings, number_format=SIGNED_PERCENT),
        (Axis("", options=zero_line), Axis("", LIFT_AXIS)),
        may_be_negative=True,
    )
