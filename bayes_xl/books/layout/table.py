"""A table on a page, built a column at a time from the left."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count

from bayes_xl.books.layout import styles
from bayes_xl.books.layout.guards import count_valid
from bayes_xl.books.layout.references import Cell, Column, Range, Row
from bayes_xl.books.layout.styles import Style
from bayes_xl.cells.number_formats import GENERAL
from bayes_xl.formulas.expressions import Constant, Expr, Term, xl
from bayes_xl.formulas.phrases import wrapped
from bayes_xl.functions.domains import Number

Contents = Expr | Sequence[Term | None]  # one formula down the column, or something for each row
HEADER_LETTER, HEADER_LINE = 7, 17  # pixels


class Table:
    """Made by `Page.table`. Rows beyond the typed values are spare, and blank until filled in."""

    def __init__(
        self,
        sheet: str,
        header: Row,
        rows: Sequence[Row],
        widths: Sequence[int],
        ready: Expr,
        require: Callable[[Expr, str], None],
    ) -> None:
        self._sheet, self._header, self._rows, self._widths = sheet, header, rows, widths
        self.size = len(rows)
        self._ready, self.require = ready, require
        self._first_entry: Column | None = None  # of a table with spare rows
        self._places, self._places_aside = count(), count(len(widths) + 1)

    @property
    def position(self) -> Expr:
        """The row's number in the table, from 1. It stays right after sorting or deleting."""
        return xl.ROW() - xl.ROW(Cell(self._sheet, self._header, 0))

    def entry(self, column: Column) -> Expr:
        """A column of another table, in the row that has the same position."""
        return xl.INDEX(column.all, self.position)

    def labels(self, header: Term, contents: Contents, number_format: str = GENERAL) -> Column:
        return self.add(header, contents, styles.LABEL, number_format)

    def workings(self, header: Term, contents: Contents, number_format: str = GENERAL) -> Column:
        return self.add(header, contents, styles.WORKING, number_format)

    def results(self, header: Term, contents: Contents, number_format: str = GENERAL) -> Column:
        return self.add(header, contents, styles.RESULT, number_format)

    def spill(
        self, formats: Mapping[str, str], formula: Expr, style: Style = styles.WORKING
    ) -> Range:
        """Columns, by header and number format, that one array formula fills."""
        block = Range([self.add(header, [], style, shown) for header, shown in formats.items()])
        corner = block.columns[0].cells[0]
        corner.content, corner.spill = formula, (self.size, len(formats))
        return block

    def typed_labels(self, header: str, texts: Sequence[str], name: str = "") -> Column:
        """Labels to type over. With a name, the cells are Name1, Name2 and so on."""
        return _named(self.add(header, texts, styles.TEXT_INPUT, "@"), name)

    def inputs(
        self,
        header: str,
        values: Sequence[Constant],
        domain: Number,
        number_format: str = GENERAL,
        name: str = "",
    ) -> Column:
        """Numbers to type over. With a name, the cells are Name1, Name2 and so on."""
        column = _named(self.add(header, values, styles.INPUT, number_format), name)
        column.check = self._ready
        for cell in column.cells:
            cell.domain, cell.check = domain, self._ready

        entries = column.all
        advice = f'Each entry under "{" ".join(header.split())}" must be {domain.wording}.'
        has_spare_rows = len(values) < column.size
        expected = xl.COUNTA(entries) if has_spare_rows else xl.ROWS(entries)
        self.require(count_valid(entries, domain).equals(expected), advice)
        if domain.whole:
            self.require(xl.SUMPRODUCT(entries - xl.INT(entries)).equals(0), advice)
        if has_spare_rows and self._first_entry is None:
            self._first_entry = column
        elif has_spare_rows and self._first_entry is not None:
            half_filled = xl.ISNUMBER(entries).differs(xl.ISNUMBER(self._first_entry.all))
            self.require(
                xl.SUMPRODUCT(1 * half_filled).equals(0),
                "Fill in every number of a row, or leave the whole row empty.",
            )
        return column

    def require_labels(self, labels: Column) -> None:
        """Every row in use must have a label."""
        if self._first_entry is not None:
            unnamed = labels.all.equals("") * xl.ISNUMBER(self._first_entry.all)
            self.require(xl.SUMPRODUCT(unnamed).equals(0), "Give every row that you use a name.")

    def add(
        self, header: Term, contents: Contents, style: Style, number_format: str = GENERAL
    ) -> Column:
        """A column in any style."""
        index = next(self._places)
        on_left = style.properties.get("align") == "left"
        look = styles.LABEL_HEADER if on_left else styles.HEADER
        lines = 2
        if isinstance(header, str):  # broken early, so that neighbours do not run together
            letters = self._widths[index] // HEADER_LETTER
            pieces = [piece for line in header.splitlines() for piece in wrapped(line, letters)]
            header, lines = "\n".join(pieces), len(pieces)
        return self._fill(self._head(index, header, look, lines), contents, style, number_format)

    def aside(self, header: str, contents: Contents, number_format: str = GENERAL) -> Column:
        """A column of workings to the right of the page, where it is not printed."""
        top = self._head(next(self._places_aside), header, styles.ASIDE_HEADER, lines=2)
        return self._fill(top, contents, styles.ASIDE, number_format)

    def _head(self, index: int, header: Term, style: Style, lines: int) -> Cell:
        self._header.cells.append(Cell(self._sheet, self._header, index, header, style))
        self._header.height = max(self._header.height, 10 + HEADER_LINE * lines)
        return self._header.cells[-1]

    def _fill(self, header: Cell, contents: Contents, style: Style, number_format: str) -> Column:
        if isinstance(contents, Expr):
            if self._first_entry is not None:
                contents = xl.IF(xl.ISNUMBER(self._first_entry), contents, "")
            contents = [contents] * len(self._rows)
        padded = [*contents, *[None] * (len(self._rows) - len(contents))]
        column = Column(header, self.size)
        for row, content in zip(self._rows, padded, strict=True):
            cell = Cell(self._sheet, row, column.index, content, style, number_format, column)
            row.cells.append(cell)
        column.cells = [row.cells[-1] for row in self._rows]
        return column


def _named(column: Column, name: str) -> Column:
    if name:
        column.name_cells(*(f"{name}{number}" for number in range(1, column.size + 1)))
    return column
