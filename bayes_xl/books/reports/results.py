"""A metric's sheet of results: a row for each group or arm, and checks that it is as written."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from bayes_xl.books.layout import styles
from bayes_xl.books.layout.book import Book
from bayes_xl.books.layout.guards import all_of, guarded
from bayes_xl.books.layout.references import ROW_NUMBER, Column, Unchecked
from bayes_xl.books.reports.estimates import Estimates, Inputs, style_of
from bayes_xl.books.reports.model import Arms, Study
from bayes_xl.cells.number_formats import CHANCE, GENERAL, SIGNED_PERCENT
from bayes_xl.formulas.expressions import Dialect, Expr, Name, PerRow, Term, expr, join, xl
from bayes_xl.formulas.phrases import on_one_line
from bayes_xl.formulas.portable import Stored
from bayes_xl.metrics.comparison import Comparison, Contrast, Peers
from bayes_xl.metrics.decision import TOO_FEW, bar, finding, harm, too_few_at
from bayes_xl.metrics.statistics import Integers

# Named cells: one of them guards what an edit or a sort would make wrong.
UNCHANGED, IN_ORDER = "Unchanged", "InOrder"
GUARD_NOTES = {
    UNCHANGED: (
        "Only the bayes-xl add-in can work this out anew. So it is stored, and turns to #N/A "
        "when a count, a row or a setting behind it changes."
    ),
    IN_ORDER: "This reads other rows, so it turns to #N/A when rows are sorted, added or deleted.",
}
HARMED, OTHER_HARMED, WEIGHT = "Harmed", "Harmed at the other bar", "Weight"
RANKED_BY = "Ranked by"
WORKINGS = OTHER_HARMED, WEIGHT, RANKED_BY, "Unchanged", "In order"  # headers that are no results
OWN_HEADER = re.compile(
    r"observed|mean|(lift )?(lower|upper)|p\(.*\)|expected loss|finding|rank(ed by)?|harmed.*|"
    r"weight(ed .*)?|unchanged|in order",
    re.IGNORECASE,
)
OWN_SHEETS = "Summary", "Scorecard", "Results", "Trend", "Workings", "Skipped", "About"
LONGEST_NAME = 36  # letters in a ranking
LONGEST_SPOKEN = 100  # in an experiment, whose page grows to hold them
WHOLE_NUMBER = {
    "validate": "integer",
    "criteria": ">=",
    "value": 0,
    "error_message": "A count is a whole number, 0 or more.",
}


class _AcrossRows(Stored):
    """A formula that reads other rows. Built-ins may give it, but a sort would mislead them."""

    is_portable = False


class Results:
    """The sheet's columns, for the Summary to refer to. `is_as_written` adds the last.

    Attributes:
        guard: the name of the cell that says whether its stored or cross-row values still hold.
        harmed: the goal's Harmed columns, if it has groups, by whether the bar is the running one.
    """

    def __init__(self, book: Book, name: str, study: Study, inputs: Inputs) -> None:
        self.inputs = inputs
        self.sheet = book.listing(name, len(study))
        self.arm_names: Column | None = None  # among the workings, which set it
        self._dialect, self._study, self._metric = book.dialect, study, inputs.endpoint.metric
        is_portable, weighted = book.dialect is Dialect.PORTABLE, inputs.endpoint.weighted
        self.guard: str | None = None
        if study.arms:
            self.guard = UNCHANGED if is_portable else IN_ORDER
        # A trend and weights come from finer data than the sheet holds, so they cannot follow it.
        self._is_fixed = bool(study.arms and (is_portable or study.history or weighted))

        self.labels = {name: self._add_labels(name, texts) for name, texts in study.labels.items()}
        values = self._metric.columns(weighted) if weighted else ()
        constants = [guarded(self.holds, PerRow(column)) for column in values]
        self.estimates = Estimates(self._add, self._add_statistics(), inputs, constants)
        self.harmed: dict[bool, Column] = {}
        if study.arms:
            self.arms = self.labels[study.arms.column]
            self._add_comparison(study.arms)

    @property
    def holds(self) -> Expr:
        return Name(str(self.guard))

    def table(self) -> dict[str, Any]:
        """The values under each header. A number that is blank on the sheet is NaN."""
        columns = {h: c for h, c in self.sheet.columns.items() if h not in WORKINGS}
        texts = *self.labels.values(), *(columns.get(h) for h in ("Finding", HARMED))
        return {
            header: column.values if column in texts else as_numbers(column.values)
            for header, column in columns.items()
        }

    def name_in(self, row: Expr, naming: Sequence[str], letters: int = LONGEST_SPOKEN) -> Expr:
        """These labels of a row of the sheet, on one line. Each has at most so many letters."""
        keys = [self.labels[name] for name in naming]
        parts = [on_one_line(xl.INDEX(key.whole, row), key.values, letters) for key in keys]
        return join(*[term for part in parts for term in (" / ", part)][1:] or ["All"])

    def is_complete(self) -> Expr:
        """Whether every row has valid statistics, and none lies outside the table."""
        means = self.estimates.mean.all
        rows = xl.ROWS(means)
        if self.inputs.endpoint.weighted:  # its means fail with the guard, whatever the cause
            return self._counted.equals(rows)
        is_valid = xl.ISNUMBER(xl.SUM(means))
        return xl.AND(is_valid, xl.COUNTA(means).equals(rows), self._counted.equals(rows))

    def is_as_written(self) -> Expr:
        """Whether the rows still hold what the guarded cells assume. Each row checks itself."""
        if self._dialect is Dialect.VALUES:  # nothing can change
            return expr(True)
        statistics, arms, size = self.estimates.statistics, self._study.arms, len(self._study)
        is_by_place = self.guard == IN_ORDER
        tests = [xl.ROW().equals(ROW_NUMBER)] if is_by_place else []
        if self._is_fixed or not is_by_place:
            tests.append(xl.COUNT(*statistics).equals(len(statistics)))
            tests += [_still_holds(column) for column in statistics]
        if arms and self.arm_names:
            tests.append(xl.EXACT(self.arms, self.arm_names.in_rows(arms.of_row)))
        if arms and is_by_place:
            firsts = arms.spread(arms.edges[:-1])
            groups = (self.labels[name] for name in self._study.groups)
            tests += [xl.EXACT(group, group.in_rows(firsts)) for group in groups]
        header = "In order" if is_by_place else "Unchanged"
        # A row that holds gives its own number, so that one pasted over another changes the sum.
        checks = self.sheet.add(header, Unchecked(xl.IF(all_of(tests), ROW_NUMBER, 0)))
        return xl.AND(xl.SUM(checks.all).equals(size * (size + 3) // 2), self._counted.equals(size))

    @property
    def _counted(self) -> Expr:
        return xl.COUNT(self._metric.size([column.whole for column in self.estimates.statistics]))

    def _add_labels(self, name: str, texts: list[str]) -> Column:
        headers = *self._metric.statistics, *self._metric.parameters
        if OWN_HEADER.fullmatch(name) or name.lower() in map(str.lower, headers):
            name += " (label)"
        return self.sheet.labels(name, texts)

    def _add_statistics(self) -> list[Column]:
        is_input = self._dialect is not Dialect.VALUES and not self._is_fixed
        style, columns = styles.INPUT if is_input else styles.WORKING, []
        arrays = self._metric.columns(self.inputs.endpoint.statistics)
        for (header, domain), values in zip(self._metric.statistics.items(), arrays, strict=True):
            widest = f"{np.abs(values).max():,.{0 if domain.whole else 5}f}"
            number_format = self.inputs.endpoint.formats[header]
            columns.append(self.sheet.add(header, values, style, number_format, None, widest))
            if domain.whole:
                self.sheet.validate(columns[-1], WHOLE_NUMBER)
        check = self._metric.are_valid(columns)
        for column in columns:
            column.check = check
        return columns

    def _add_comparison(self, arms: Arms) -> None:
        comparison, level = self.estimates.compared(peers_of(arms)), self.inputs.level
        contrast, rivals, challengers = comparison.contrast, arms.rivals, arms.challengers

        def add(header: str, formula: Expr, number_format: str, rows: Integers) -> Column:
            return self._add(header, self._across(formula), number_format, rows)

        best = add("P(best)", comparison.best, CHANCE, rivals)
        add("Expected loss", comparison.loss, self.inputs.endpoint.number_format, rivals)
        beats = add("P(beats control)", contrast.beats, CHANCE, challengers)
        ends = zip(("Lift lower", "Lift upper"), contrast.interval(level, "lift"), strict=True)
        for header, end in ends:
            add(header, end, SIGNED_PERCENT, challengers)

        others: Term = len(arms.names) - 1
        if not arms.is_comparable:
            others = PerRow(arms.spread(np.diff(arms.edges) - 1))
        too_few = comparison.too_few_to_lead(best)
        is_running, runner_up = self._study.settings.is_running, comparison.with_runner_up(best)
        too_few, needed = self._at_bar(runner_up, too_few, best, others, is_running)
        found = finding(self._across(comparison.is_leader(best)), too_few, best, needed)
        self._add("Finding", found, GENERAL, rivals)
        if arms.group_count == 1 or not arms.is_comparable:
            return

        if self.inputs.endpoint is self._study.goal:
            self._add_harm(arms, comparison, beats)
        # Each subject's weight in the overall comparison, up to its arm's scale.
        size = self._metric.size(self.estimates.effective)
        sizes = comparison.peers.group(size)
        has_every_arm = xl.SUMPRODUCT(1 * (sizes > 0)).equals(len(arms.names))
        weight = xl.IF(has_every_arm, 1 / xl.SUMPRODUCT(1 / sizes) / size, 0)
        add(WEIGHT, weight, "0.000", rivals)

    def _add_harm(self, arms: Arms, comparison: Comparison, beats: Column) -> None:
        """Whether the arm is Worse on the goal in its group, at a bar that allows for them all."""
        scant, contrast = comparison.too_few_against_control(beats), comparison.contrast
        comparisons = (len(arms.names) - 1) * arms.group_count
        for header, is_running in zip(
            (HARMED, OTHER_HARMED), self._study.settings.bars, strict=False
        ):
            too_few, needed = self._at_bar(contrast, scant, beats, comparisons, is_running)
            formula = harm(too_few, beats, needed)
            self.harmed[is_running] = self._add(header, formula, GENERAL, arms.challengers)

    def _at_bar(
        self, contrast: Contrast, too_few: Expr, chance: Expr, comparisons: Term, is_running: bool
    ) -> tuple[Expr, Expr]:
        """Whether a row's data are too few for its bar, and that bar. Both follow the level."""
        variance = self._across(contrast.variance) if is_running else None
        needed = bar(self.inputs.level, comparisons, variance)
        check = self._across(contrast.cross_check(chance))
        return too_few_at(needed, self._across(too_few), chance, check), needed

    def _across(self, formula: Expr) -> Expr:
        if self._dialect is Dialect.PORTABLE:
            return Stored(_AcrossRows(formula))
        return guarded(Name(IN_ORDER), formula)

    def _add(
        self, header: str, formula: Expr, number_format: str, rows: Integers | None = None
    ) -> Column:
        widest = TOO_FEW if header == "Finding" else "0.000000%"
        if header in self._metric.parameters:
            widest = max(widest, f"{self.inputs.endpoint.statistics.size.max():,.2f}", key=len)
        column = self.sheet.add(header, formula, style_of(header), number_format, rows, widest)
        if self.sheet.is_stored(column):
            self.guard = UNCHANGED
        if self.guard and (rows is not None or self.sheet.is_stored(column)):
            self.sheet.note(column, GUARD_NOTES[self.guard])
        return column


def _still_holds(column: Column) -> Expr:
    """A spreadsheet may keep only 15 digits of a number in a formula."""
    written = PerRow(column.values)
    if column.values.dtype.kind == "i":
        return column.equals(written)
    return xl.ABS(column - written) <= 1e-13 * xl.ABS(column)


def peers_of(arms: Arms) -> Peers:
    """References to each row's group and control. They are absolute, so a sort breaks them."""
    return Peers(
        group=lambda column: column.groups(arms.edges),
        control=lambda column: column.in_rows(arms.control_rows),
        place=PerRow(1 + np.arange(len(arms.of_row)) - arms.spread(arms.edges[:-1])),
    )


def as_numbers(values: Any) -> Any:
    """A column's values with NaN for whatever is no number."""
    if isinstance(values, np.ndarray) and values.dtype != object:
        return values
    return np.array([value if isinstance(value, float) else np.nan for value in values])


def sheet_names(study: Study) -> list[str]:
    """Results, and for each further metric as much of its name as a sheet's may hold."""
    names, taken = ["Results"], {name.lower() for name in (*OWN_SHEETS, "History", "")}
    for number, endpoint in enumerate(study.endpoints[1:], start=2):
        name = " ".join(re.findall(r"[\w%-]+", endpoint.name))[:26].strip()
        names.append(f"{name} ({number})".strip() if name.lower() in taken else name)
        taken.add(name.lower())
    return names
