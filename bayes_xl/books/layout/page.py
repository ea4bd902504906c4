"""A sheet that is laid out from the top downwards, with no address counted by hand."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bayes_xl.books.layout import styles
from bayes_xl.books.layout.charts import Chart
from bayes_xl.books.layout.guards import all_of, guarded, is_valid, unchanged
from bayes_xl.books.layout.references import Cell, Row, Unchecked, checks_of
from bayes_xl.books.layout.styles import ROW_HEIGHT, Style
from bayes_xl.books.layout.table import Table
from bayes_xl.cells.number_formats import GENERAL
from bayes_xl.formulas.expressions import Constant, Expr, Term, cases, xl
from bayes_xl.formulas.phrases import wrapped
from bayes_xl.functions.domains import Domain

WIDTHS = (300, *[100] * 7)  # pixels: the labels, then the numbers
GAP, CHART_HEIGHT = 14, 336
LETTER = 0.575  # pixels that an average letter takes, for each point of font size
KEY = {"Type here": styles.INPUT, "Working": styles.WORKING, "Result": styles.RESULT}
OK = "OK"
ANSWER_NEEDS_ADDIN = "For these inputs, the answer needs the bayes-xl add-in."
NO_ANSWER = "No answer can be shown for these inputs."


@dataclass
class Space:
    """A part of a page that is kept for charts, which share its width."""

    row: Row
    column: int
    height: int
    charts: Sequence[Chart] = ()

    def draw(self, *charts: Chart) -> None:
        self.charts = charts


class Page:
    """Made by `Book.page`. Each method adds rows below the last, except for `headline`.

    The page has one check cell, which holds "OK" or says which input to mend. Until it is "OK",
    formulas that read the page's inputs give #N/A, and the headline shows that advice.
    With no title it has no subtitle or banner either, and starts with what is added first.
    """

    def __init__(
        self, name: str, title: Term | None, subtitle: Term, widths: Sequence[int]
    ) -> None:
        self.name, self.widths = name, widths
        self.rows: list[Row] = []
        self.spaces: list[Space] = []
        self._rules: list[tuple[Expr, str]] = []
        self._headings: dict[Row, int] = {}  # with the columns that each one's rule runs across

        self.put(self.add_row(40), 0, title, styles.TITLE)
        self._subtitle = self.put(self.add_row(), 0, subtitle, styles.SUBTITLE)
        self._example = ""
        self.banner = self.put(self.add_row(22), 0, None, styles.BANNER)
        if title is None:
            self.rows.clear()
        self._top = len(self.rows)
        self._free_from = len(self.rows)  # the first row with nothing to the right of its value
        self._findings: list[Row] = []
        self._last_printed: Row | None = None

        check_name = re.sub(r"\W", "", name.title()) + "Check"
        self.check = Cell(name, Row(), 1, OK, styles.NOTE, name=check_name)
        self.ready = self.check.equals(OK)

    @property
    def has_content(self) -> bool:
        return bool(self._headings)

    @property
    def cells(self) -> list[Cell]:
        return [cell for row in self.rows for cell in row.cells]

    @property
    def looks(self) -> list[tuple[Style, str]]:
        return [(cell.style, cell.number_format) for cell in self.cells]

    @property
    def printed_rows(self) -> list[Row]:
        return self.rows[: self._last_printed.index + 1] if self._last_printed else self.rows

    @property
    def section_starts(self) -> list[int]:
        """The rows of the headings that have no chart beside them."""
        return [row.index for row, span in self._headings.items() if span == len(self.widths)]

    def end_printing(self) -> None:
        """What follows is for the screen only."""
        self._last_printed = self.rows[-1]

    def add_row(self, height: int = ROW_HEIGHT) -> Row:
        self.rows.append(Row(height))
        return self.rows[-1]

    def put(
        self,
        row: Row,
        column: int,
        content: Term | None,
        style: Style,
        number_format: str = GENERAL,
    ) -> Cell:
        row.cells.append(Cell(self.name, row, column, content, style, number_format))
        return row.cells[-1]

    def example(self, story: str) -> None:
        """A subtitle that tells where the inputs come from, and goes once one is typed over."""
        self._example = f"Example: {story}"

    def headline(
        self, text: Term, name: str | None = None, otherwise: Term = NO_ANSWER, lines: int = 1
    ) -> Cell:
        """The answer, at the top of the page whenever this is called. It wraps to `lines`."""
        cell = self._add_finding(
            text, styles.HEADLINE, 8 + 26 * lines, otherwise, self.check, lines
        )
        cell.name, cell.without_addin = name, ANSWER_NEEDS_ADDIN
        if self._rules:  # the add-in would not help with a bad input
            cell.without_addin = xl.IF(self.ready, ANSWER_NEEDS_ADDIN, self.check)
        return cell

    def finding(self, text: Term, otherwise: Term = "", lines: int = 1) -> Cell:
        """A further line under the headline."""
        return self._add_finding(text, styles.FINDING, 3 + 21 * lines, otherwise, "", lines)

    def heading(self, text: str) -> None:
        self.add_row(GAP)
        row = self.add_row(28)
        self._headings[row] = len(self.widths)
        self.put(row, 0, text, styles.HEADING)
        self.add_row(6)

    def input(
        self,
        label: str,
        value: Constant,
        domain: Domain | None,
        number_format: str = GENERAL,
        *,
        name: str,
        note: str = "",
    ) -> Cell:
        """A labelled cell to type over, with validation. With no domain, it takes any text."""
        cell = self.working(label, value, number_format, name=name, note=note, style=styles.INPUT)
        if domain is not None:
            cell.domain, cell.check = domain, self.ready
            self.require(is_valid(cell, domain), f'"{label}" must be {domain.wording}.')
        return cell

    def require(self, condition: Expr, advice: str) -> None:
        """A further rule for the inputs. It is tested only once the earlier ones hold."""
        self._rules.append((condition, advice))

    def working(
        self,
        label: Term,
        content: Term,
        number_format: str = GENERAL,
        *,
        name: str | None = None,
        note: Term = "",
        style: Style = styles.WORKING,
    ) -> Cell:
        """A labelled value, with any note to its right."""
        row = self.add_row()
        self.put(row, 0, label, styles.LABEL)
        cell = self.put(row, 1, content, style, number_format)
        cell.name = name
        if note:
            self.put(row, 2, note, styles.NOTE.but(indent=1))
            self._free_from = len(self.rows)
        return cell

    def result(
        self,
        label: Term,
        content: Term,
        number_format: str = GENERAL,
        *,
        name: str | None = None,
        note: Term = "",
    ) -> Cell:
        return self.working(
            label, content, number_format, name=name, note=note, style=styles.RESULT
        )

    def table(self, size: int) -> Table:
        """A table of that many rows under a header."""
        if self.rows:
            self.add_row(GAP if self.rows[-1].cells else 4)
        header, *rows = (self.add_row() for _ in range(1 + size))
        self._free_from = len(self.rows)
        return Table(self.name, header, rows, self.widths, self.ready, self.require)

    def section(self, heading: str, size: int) -> Table:
        """A table under a heading of its own."""
        self.heading(heading)
        return self.table(size)

    def text(self, *paragraphs: Term, style: Style = styles.TEXT) -> None:
        """Paragraphs across the page. Fixed text is wrapped; a formula must fit on one line."""
        letters = int(sum(self.widths) / (LETTER * style.properties.get("font_size", 11)))
        for paragraph in paragraphs:
            self.add_row(6)
            lines: Sequence[Term]
            if isinstance(paragraph, Expr):
                lines = [self._without_errors(paragraph, "", "")]
            else:
                lines = wrapped(str(paragraph), letters)
            for line in lines:
                self.put(self.add_row(20), 0, line, style).without_addin = ""
        self._free_from = len(self.rows)

    def note(self, *paragraphs: Term) -> None:
        self.text(*paragraphs, style=styles.NOTE)

    def chart(self, chart: Chart, height: int = CHART_HEIGHT) -> None:
        self.keep_space(height).draw(chart)

    def chart_beside(self, chart: Chart, height: int = CHART_HEIGHT) -> None:
        self.keep_space_beside(height).draw(chart)

    def keep_space(self, height: int = CHART_HEIGHT) -> Space:
        """Room across the page."""
        self.add_row(GAP)
        self._free_from = len(self.rows)
        return self._keep_space(0, height)

    def keep_space_beside(self, height: int = CHART_HEIGHT) -> Space:
        """Room to the right of the labelled lines added since the last table, text or chart."""
        return self._keep_space(2, height)

    def complete(self, *, is_live: bool) -> None:
        """Add the foot of the page, and give every row its place."""
        cells = self.cells
        if is_live and any(cell.domain for cell in cells):
            self._add_key()
        if self._rules:
            self._add_check()
        if self._example:
            typed = [cell for cell in cells if cell.check is not None]
            self._subtitle.content = xl.IF(unchanged(typed), self._example, "")
        if not is_live:
            _unmark_inputs(cells)
        if self._findings:
            padding = [Row(6), Row(10)]
            for row in padding:
                self._fill(row, styles.FINDING, range(len(self.widths)))
            self.rows[self._top : self._top] = [padding[0], *self._findings, padding[1]]
        for index, row in enumerate(self.rows):
            row.index = index
        for row, columns in self._headings.items():
            self._fill(row, styles.HEADING, range(1, columns))

    def _add_finding(
        self, text: Term, style: Style, height: int, otherwise: Term, if_invalid: Term, lines: int
    ) -> Cell:
        row = Row(height)
        self._findings.append(row)
        content = (
            self._without_errors(text, otherwise, if_invalid) if isinstance(text, Expr) else text
        )
        cell = self.put(row, 0, content, style)
        cell.without_addin = ""
        if lines > 1:
            cell.style, cell.merged_columns = style.but(text_wrap=True), len(self.widths)
        else:
            self._fill(row, style, range(1, len(self.widths)))
        return cell

    def _without_errors(self, text: Expr, otherwise: Term, if_invalid: Term) -> Expr:
        """The sentence, `if_invalid` while an input is bad, or `otherwise` for any other error."""
        if others := [check for check in checks_of(text) if check is not self.ready]:
            text = guarded(all_of(others), text)
        safe = xl.IFERROR(text, otherwise)
        return Unchecked(xl.IF(self.ready, safe, if_invalid) if self._rules else safe)

    def _keep_space(self, column: int, least_height: int) -> Space:
        while (height := sum(row.height for row in self.rows[self._free_from :])) < least_height:
            self.add_row()
        tallest = least_height + 3 * ROW_HEIGHT
        self.spaces.append(Space(self.rows[self._free_from], column, min(height, tallest)))
        for row in self.rows[self._free_from :]:
            if row in self._headings:
                self._headings[row] = column
        self._free_from = len(self.rows)
        return self.spaces[-1]

    def _add_key(self) -> None:
        self.add_row(2 * GAP)
        key = self.add_row(20)
        self.put(key, 0, "Key", styles.NOTE)
        for column, (word, style) in enumerate(KEY.items(), start=1):
            self.put(key, column, word, style.but(font_size=10))

    def _add_check(self) -> None:
        self.add_row(6)
        self.check.row = self.add_row(20)
        self.put(self.check.row, 0, "Check of the inputs", styles.NOTE)
        self.check.row.cells.append(self.check)
        faults = ((xl.NOT(condition), advice) for condition, advice in self._rules)
        self.check.content = Unchecked(cases(*faults, otherwise=OK))

    def _fill(self, row: Row, style: Style, columns: range) -> None:
        for column in columns:
            self.put(row, column, None, style)


def _unmark_inputs(cells: Sequence[Cell]) -> None:
    """A snapshot does not recalculate, so its inputs lose their colour and validation."""
    plain = {styles.INPUT: styles.WORKING, styles.TEXT_INPUT: styles.LABEL}
    for cell in cells:
        cell.style, cell.domain = plain.get(cell.style, cell.style), None
