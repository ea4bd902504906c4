"""A sheet of a header and up to a million rows. Each column has one formula, or its values."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from xlsxwriter.utility import xl_range

from bayes_xl.books.layout import styles
from bayes_xl.books.layout.evaluator import Evaluator
from bayes_xl.books.layout.references import Cell, Column, Row
from bayes_xl.books.layout.sheet_xml import Stream
from bayes_xl.books.layout.skeleton import EXTREMES, Look, SheetSetup
from bayes_xl.books.layout.spelling import Spelling
from bayes_xl.books.layout.styles import Style
from bayes_xl.cells.number_formats import GENERAL
from bayes_xl.formulas.expressions import Dialect, Expr

LETTER, PADDING, WIDEST = 7, 26, 520  # pixels
WIDEST_UPRIGHT = 900
MOST_LINKS = 65_530  # on a sheet
TEXT = styles.LABEL.but(indent=1)  # clear of a number on its left
LINK = TEXT.but(font_color=styles.BLUE, underline=True)
TEXT_HEADER = styles.LABEL_HEADER.but(valign="top", indent=1)
NUMBER_HEADER = styles.HEADER.but(valign="top")


def text_width(texts: Iterable[str], widest: int = WIDEST) -> int:
    """The pixels for a column of these texts."""
    return min(widest, PADDING + LETTER * max(map(len, texts)))


@dataclass
class _Field:
    header: str
    column: Column
    style: Style
    number_format: str
    width: int
    validation: dict[str, Any] = field(default_factory=dict)

    @property
    def is_text(self) -> bool:
        return self.style.properties.get("align") == "left"

    @property
    def looks(self) -> tuple[Look, Look]:
        """Of the header, and of the cells below it."""
        header = TEXT_HEADER if self.is_text else NUMBER_HEADER
        return (header, GENERAL), (self.style, self.number_format)


class Listing:
    """Made by `Book.listing`, and built a column at a time from the left."""

    def __init__(self, name: str, size: int, dialect: Dialect, evaluator: Evaluator) -> None:
        self.name, self.size = name, size
        self._dialect, self._evaluator = dialect, evaluator
        self._fields: list[_Field] = []

    @property
    def columns(self) -> dict[str, Column]:
        return {each.header: each.column for each in self._fields}

    def add(
        self,
        header: str,
        content: Any,
        style: Style = styles.WORKING,
        number_format: str = GENERAL,
        rows: Any = None,
        widest: str = "",
        *,
        width: int | None = None,
    ) -> Column:
        """Add a column.

        Args:
            header: The text in row 1.
            content: One formula for all rows, or a list or array of values, where NaN is #N/A.
            style: The look of the cells.
            number_format: Their number format.
            rows: The entries that are not blank, in order, counting from 0. By default, all.
            widest: The longest text that a cell will show.
            width: The width in pixels, where `widest` is not to decide it.
        """
        top = Cell(self.name, Row(index=0), len(self._fields), header)
        column = Column(top, self.size, content=content, rows=rows, evaluator=self._evaluator)
        width = width or text_width([header, widest])
        self._fields.append(_Field(header, column, style, number_format, width))
        return column

    def labels(self, header: str, texts: Sequence[str], most_pixels: int = WIDEST) -> Column:
        """A column of texts, which stay text whatever they look like."""
        return self.add(header, texts, TEXT, "@", width=text_width([header, *texts], most_pixels))

    def links(self, header: str, file_names: Sequence[str]) -> Column:
        """A column of links to files in the workbook's own folder. An empty name is no link."""
        return self.add(
            header, file_names, LINK, width=text_width([header, *file_names], 2 * WIDEST)
        )

    def validate(self, column: Column, rule: dict[str, Any]) -> None:
        """Check what is typed into a column, by a rule of XlsxWriter's `data_validation`."""
        self._fields[column.index].validation |= rule

    def note(self, column: Column, text: str) -> None:
        """Show a note while one of the column's cells is selected."""
        self._fields[column.index].validation.setdefault("validate", "any")
        self.validate(column, {"input_message": text})

    def is_stored(self, column: Column) -> bool:
        """Whether the column holds guarded values, for want of a portable formula."""
        is_formula = isinstance(column.content, Expr)
        return self._dialect is Dialect.PORTABLE and is_formula and not column.content.is_portable

    @property
    def looks(self) -> list[Look]:
        return [look for each in self._fields for look in each.looks]

    def setup(self) -> SheetSetup:
        """A header that stays in view, with filters, and the rules for the cells below it."""
        setup = SheetSetup(self.name, [each.width for each in self._fields])
        for index, each in enumerate(self._fields):
            if each.style is LINK:
                for row, name in enumerate(each.column.values[:MOST_LINKS], start=1):
                    if name:
                        setup.call("write_url", row, index, f"external:{name}", None, name)
            if each.validation:
                setup.call("data_validation", 1, index, self.size, index, each.validation)
            if each.number_format in EXTREMES:
                cells = xl_range(1, index, self.size, index)
                setup.percentages.setdefault(each.number_format, []).append(cells)
        setup.call("freeze_panes", 1, int(self._fields[0].is_text))
        setup.call("autofilter", 0, 0, self.size, len(self._fields) - 1)
        setup.call("repeat_rows", 0)
        if sum(setup.widths) > WIDEST_UPRIGHT:
            setup.call("set_landscape")
        return setup

    def streams(self, spelling: Spelling, style_numbers: Mapping[Look, str]) -> list[Stream]:
        """Each column as it is written."""
        streams = []
        for each in self._fields:
            column, fields = each.column, list[Any]()
            is_typed = isinstance(column.content, list | tuple) and column.rows is None
            values = column.content if is_typed else self._evaluator.column(column)
            is_live = isinstance(column.content, Expr) and self._dialect is not Dialect.VALUES
            text = spelling.of_listed(column, fields) if is_live else None
            top, below = (style_numbers[look] for look in each.looks)
            streams.append(Stream(each.header, (top, below), values, text, fields))
        return streams
