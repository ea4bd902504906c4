"""What every Summary has: the settings, the totals, other priors, the notes and the guards."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bayes_xl.books.layout.book import Book
from bayes_xl.books.layout.guards import all_of, guarded, unchanged
from bayes_xl.books.layout.listing import LETTER
from bayes_xl.books.layout.page import Page
from bayes_xl.books.layout.references import Cell, Column, Unchecked
from bayes_xl.books.layout.table import Table
from bayes_xl.books.reports.estimates import add_inputs
from bayes_xl.books.reports.model import Study
from bayes_xl.books.reports.results import LONGEST_NAME, UNCHANGED, Results, sheet_names
from bayes_xl.cells.number_formats import ANY_SIZE, COUNT, DECIMAL
from bayes_xl.formulas.expressions import Expr, Name, PerRow, Term, xl
from bayes_xl.metrics.decision import NEUTRAL_WEIGHT, Limit

INCOMPLETE = "A row of Results lacks valid counts, or lies outside the table."
MEND_THE_ROW = "Mend or delete it. To add a row, insert a copy of one inside the table."
UNDO = "What shows #N/A cannot follow that change. Undo it, or run bayes-xl report again."
CENTRED = {"Weak": NEUTRAL_WEIGHT.value, "Firm": 100}  # other priors, and what each is worth
WRAPPED = 2  # lines, until the text is known
WIDE_LETTER = 0.66  # pixels that a letter of the banner may take, for each point of font size
LABEL_WIDTH, NUMBER_WIDTH, SENTENCE_WIDTH = 230, 106, 860  # pixels; a sentence's is less its name


class Frame:
    """The Summary's page, and a sheet of results for each metric. `finish` closes them.

    The settings and totals follow whatever a given `page` already holds. The limits and the guards
    go on `workings`, by default the foot of the Summary.
    """

    def __init__(
        self, book: Book, study: Study, page: Page | None = None, workings: Page | None = None
    ) -> None:
        self.book, self.study, self.settings = book, study, study.settings
        self.goal, self.metric = study.goal, study.goal.metric
        subtitle = f"{self.goal.description}, from {study.source}."
        self.page = page or book.page("Summary", study.title, subtitle, _widths(study))
        self.workings = workings or self.page
        named = zip(sheet_names(study), add_inputs(self.page, study), strict=True)
        self.sheets = [Results(book, name, study, inputs) for name, inputs in named]
        self.results, self.inputs = self.sheets[0], self.sheets[0].inputs
        self.complete = Name("Complete")
        self.conditions: list[Expr] = []  # what else must hold, or the guard falls
        self._constants: list[Cell] = []  # other cells that stored values depend on
        self._findings: dict[Cell, int] = {}  # each line of the banner, and its least height
        if self.results.guard == UNCHANGED:
            book.guard = Name(UNCHANGED)

        self.page.heading("Totals")
        self.ranges = [column.all for column in self.results.estimates.statistics]
        self.rows = self._total("Rows", xl.ROWS(self.results.estimates.mean.all), COUNT)
        pooled, formats = self.metric.pooled(self.ranges, xl.SUMPRODUCT), self.goal.formats
        self.totals = totals = [*map(self._total, formats, pooled, formats.values())]
        overall = xl.IF(self.metric.size(totals) > 0, self.metric.observed(totals), "")
        label = f"Overall {self.metric.noun}"
        self.overall = self.page.working(label, overall, self.goal.number_format)

    def headline(self, text: Expr) -> None:
        lost = "The findings were made for other counts, rows or settings than these."
        why = xl.IF(self.complete, lost, INCOMPLETE)
        self._findings[self.page.headline(text, "Headline", otherwise=why, lines=WRAPPED)] = 1

    def finding(self, text: Term, may_appear: bool = True) -> None:
        """A line under the headline. The first says what to do when a guard has fallen.

        While it is empty it keeps its room, if an edit `may_appear` in it.
        """
        advice = xl.IF(self.complete, UNDO, MEND_THE_ROW) if len(self._findings) == 1 else ""
        self._findings[self.page.finding(text, otherwise=advice, lines=WRAPPED)] = int(may_appear)

    def fit_findings(self) -> tuple[str, ...]:
        """Make each line of the banner as high as its text, and return them. It ends the layout."""
        texts = [str(self.book.value(cell) or "").strip() for cell in self._findings]
        for (cell, fewest_lines), text in zip(self._findings.items(), texts, strict=True):
            font_size = cell.style.properties["font_size"]
            lines = math.ceil(len(text) * font_size * WIDE_LETTER / sum(self.page.widths))
            lines = max(lines, fewest_lines)
            cell.row.height = round(font_size * (1.75 * lines + 0.4)) if lines else 1
        return tuple(filter(None, texts))

    def outputs(self) -> dict[str, Any]:
        """What a caller gets besides the findings, under the names of `batch.reporting.Report`."""
        return {"results": self.results.table()}

    def add_other_priors(self) -> tuple[Table, list[Column]]:
        """The table for a sensitivity analysis, and its columns of the priors' parameters.

        It has the report's prior, the usual ones, and a weak and a firm one at a plausible value.
        """
        metric = self.metric
        names = ["As set above", *metric.usual_priors]
        priors: list[Sequence[Term]] = [self.inputs.prior, *metric.usual_priors.values()]
        worths = [metric.worth(prior) for prior in priors]
        # A prior must not repeat the data, so a row alone is not its own centre.
        centre, where = self.inputs.threshold, "the threshold"
        if len(self.study) > 1:
            centre, where = self.overall, f"the overall {metric.noun}"
        if centre:
            names += [f"{strength}, at {where}" for strength in CENTRED]
            worths += CENTRED.values()

        self.page.heading("The findings under other priors")
        table = self.page.table(len(names))
        table.labels("Prior", names)
        worth = table.workings(f"Worth, in {metric.worth_unit}", worths, DECIMAL)
        if centre:
            priors += [metric.prior_at(centre, worth)] * len(CENTRED)
        parameters = [
            table.workings(header, cells, ANY_SIZE)
            for header, *cells in zip(metric.parameters, *priors, strict=True)
        ]
        self._constants += [cell for column in (worth, *parameters) for cell in column.cells]
        return table, parameters

    def add_notes(self) -> None:
        """Add the notes, which end the printed page, and begin the workings."""
        self.page.heading("Notes")
        origins = dict.fromkeys(endpoint.prior.origin for endpoint in self.study.endpoints)
        self.page.note(*origins, *self.study.notes)
        self.page.end_printing()
        self.workings.heading("Workings")

    def add_limits(self, *limits: Limit) -> None:
        self._constants += [self.workings.working(x.label, x.value, name=x.name) for x in limits]

    def require_order(self, table: Table) -> None:
        """Let the guard fall if a table, whose rows formulas find by place, is sorted or cut."""
        is_in_place = table.position.equals(PerRow(1 + np.arange(table.size)))
        check = table.workings("In order", 1 * is_in_place)
        self.conditions.append(xl.SUM(check.all).equals(table.size))

    def finish(self) -> None:
        """Add the warnings, and the cells that say whether the sheets are still as written."""
        for warning in self.study.warnings:
            self.finding(warning)
        complete = all_of(self._of_each_sheet(Results.is_complete, "has valid counts"))
        self._add_check("Every row has valid counts", complete, "Complete")
        if guard := self.results.guard:
            tests = [*self._of_each_sheet(Results.is_as_written, "is as written"), *self.conditions]
            label = "The rows are in their first order"
            if guard == UNCHANGED:
                priors = {cell: None for sheet in self.sheets for cell in sheet.inputs.prior}
                tests.append(unchanged([*priors, *self._constants]))
                label = "Counts and priors are unchanged"
            self._add_check(label, all_of(tests), guard)

    def _of_each_sheet(self, test: Callable[[Results], Expr], label: str) -> list[Expr]:
        """With several sheets each test has a cell, as all in one formula could be too long."""
        if len(self.sheets) == 1:
            return [test(self.results)]
        return [self._add_check(f"{each.sheet.name} {label}", test(each)) for each in self.sheets]

    def _add_check(self, label: str, condition: Expr, name: str | None = None) -> Cell:
        return self.workings.working(label, Unchecked(xl.IFERROR(condition, False)), name=name)

    def _total(self, label: str, formula: Expr, number_format: str) -> Cell:
        return self.page.working(label, guarded(self.complete, formula), number_format)


def _widths(study: Study) -> list[int]:
    """Room for the names, the widest table and the longest sentence."""
    letters = sum(len(max(study.labels[name], key=len)) + 3 for name in study.naming)
    name = LETTER * (min(letters, LONGEST_NAME) + 3)
    label = max(LABEL_WIDTH, name)
    columns = 5 + len(study.goal.metric.statistics)
    total = LETTER * len(f" {study.goal.statistics.size.sum(dtype=float):,.2f}")
    number = max(NUMBER_WIDTH, total, (SENTENCE_WIDTH + name - label) // columns)
    return [label, *[number] * columns]
