"""The workbooks: a whole report, and the index of a folder of reports."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bayes_xl.books.layout.book import Book
from bayes_xl.books.layout.listing import WIDEST
from bayes_xl.books.layout.writing import write_book
from bayes_xl.books.reports.experiment import Experiment, SeparateTests
from bayes_xl.books.reports.frame import Frame
from bayes_xl.books.reports.model import Skipped, Study
from bayes_xl.books.reports.ranking import Ranking
from bayes_xl.cells.number_formats import COUNT
from bayes_xl.formulas.expressions import Dialect
from bayes_xl.limits import ROWS_BELOW_HEADER

INTERVALS = {
    "central": "Lower and Upper leave the same probability on each side.",
    "hdi": "Lower and Upper bound the shortest interval that does so.",
    "upper": "The interval is one-sided: it runs from 0 to Upper.",
    "lower": "The interval is one-sided: it runs from Lower to 1.",
}
COMPARING = (
    "P(best) is the probability that an arm is the best. Expected loss is how far it falls short "
    "of the best, on average. Lift is its estimate over the control's, less 1, and has a central "
    "interval at the level. Nothing is simulated.",
    "Overall, the arms are compared within groups, and within any periods or other labels across "
    "which their shares differ. Each such stratum has the same weight for every arm (Mantel and "
    "Haenszel's), so a change in the mix of subjects cannot pass for an effect.",
    "An arm is Better or Worse than the control if the probability of that reaches the bar, and "
    "has no real difference if the probability of a lift within the smallest that matters does. "
    "With m arms besides the control, the fixed bar is 1 - (1 - level) / 2m. A running test has a "
    "higher one, which keeps false verdicts as rare however often it is read. Harm in a group "
    "needs a bar that allows for all the groups.",
    "The verdict is instead too few trials if either arm has less data than the limits among the "
    "Workings, or if its lead drops by more than the largest drop under a neutral prior: a weak "
    "one, centred on what all the arms observed.",
)
SHEET_ORDER = {"Summary": 0, "Scorecard": 1, "Trend": 3, "Workings": 4}  # results stand at 2


def write_report(study: Study, path: Path) -> tuple[tuple[str, ...], Frame]:
    """Returns the findings, and the Summary that can give the other results."""
    book = Book(study.title, study.settings.dialect)
    frame: Frame
    if arms := study.arms:
        frame = (Experiment if arms.is_comparable else SeparateTests)(book, study, arms)
    else:
        frame = Ranking(book, study)
    frame.finish()
    book.sheets.sort(key=lambda sheet: SHEET_ORDER.get(sheet.name, 2))
    _add_skipped(book, study.skipped)
    _add_about(book, study)
    findings = frame.fit_findings()
    write_book(book, path)
    return findings, frame


def write_index(
    table: dict[str, Any], notes: Sequence[str], skipped: Sequence[Skipped], path: Path
) -> None:
    """The index of a split report. The first column of `table` is the one that it was split by."""
    column = next(iter(table))
    book = Book(f"Reports by {column}", Dialect.VALUES)
    sheet = book.listing("Index", len(table[column]))
    for header, values in table.items():
        if isinstance(values, np.ndarray):
            sheet.add(header, values, number_format=COUNT, widest=f"{values.max():,.0f}")
        elif header == "Workbook":
            sheet.links(header, values)
        else:
            sheet.labels(header, values, 2 * WIDEST)
    _add_skipped(book, skipped)
    book.about(
        f"To list the reports in this folder, one for each value of {column}.",
        ["Each report holds its own value's rows alone, and explains its method.", *notes],
        [
            "The headlines are those that the reports had when they were written.",
            "Each report is judged alone. So among many, a few will show a finding by chance.",
        ],
    )
    write_book(book, path)


def _add_skipped(book: Book, skipped: Sequence[Skipped]) -> None:
    """The sheet that lists the bad rows, if there were any."""
    if listed := skipped[:ROWS_BELOW_HEADER]:
        rows, *texts = zip(*listed, strict=True)
        sheet = book.listing("Skipped", len(listed))
        sheet.add("Row", np.array(rows), width=80)
        for header, column in zip(("Column", "Value", "Why"), texts, strict=True):
            sheet.labels(header, column, 2 * WIDEST)


def _add_about(book: Book, study: Study) -> None:
    goal, metrics = study.goal, dict.fromkeys(endpoint.metric for endpoint in study.endpoints)
    method = [
        *(metric.method for metric in metrics),
        f"The {goal.metric.noun} lies in its interval with the probability given by the level. "
        + INTERVALS[study.settings.interval],
    ]
    assumptions = [
        *(metric.assumption for metric in metrics),
        "The data are a fair sample of those that you want to draw conclusions about.",
        *(
            f"For “{e.name}”, a {e.words.better} {e.metric.noun} is better."
            for e in study.endpoints
        ),
    ]
    purpose = f"To estimate a {goal.metric.noun}, {goal.definition}, from {study.source}"
    if study.arms:
        purpose = f"To compare the arms of “{study.arms.column}” in {study.source}"
        method += COMPARING
        assumptions.append("A difference between arms shows a cause only if they were randomised.")
    else:
        assumptions.append("The rows are ranked by their means, whose intervals may overlap.")
    page = book.about(purpose + ", and say how sure it is.", method, assumptions)
    page.heading("Command")
    page.text(study.settings.command)
