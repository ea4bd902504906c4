"""The workbook that lists each filled copy, with its inputs and results."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from bayes_xl.books.layout import styles
from bayes_xl.books.layout.book import Book
from bayes_xl.books.layout.listing import TEXT, WIDEST, text_width
from bayes_xl.books.layout.writing import write_book
from bayes_xl.cells.number_formats import GENERAL, shows_date
from bayes_xl.cells.values import Value
from bayes_xl.formulas.expressions import Dialect
from bayes_xl.xlsx.values import DAYS_TO_1904
from bayes_xl.xlsx.writer import Writer


def write_summary(
    writer: Writer,
    table: Path,
    names: list[str],
    labels: Mapping[str, Sequence[str]],
    results: Mapping[str, Sequence[Value]],
    path: Path,
) -> None:
    """Write the inputs, then the results that they change, then all that is as in the template.

    Args:
        writer: What wrote the copies.
        table: The file that the inputs came from.
        names: The file name of each copy.
        labels: Columns of the table that come first, by their headers.
        results: The values of each named cell.
        path: The file to write.
    """
    template = writer.book

    def rank(name: str) -> tuple[bool, bool, bool]:
        cell = template.named_cells[name]
        is_result = cell not in writer.inputs
        is_kept = all(template.stores(cell, value) for value in results[name])
        return is_result, is_result and is_kept, not template.is_calculated(cell)

    columns: list[tuple[str, Sequence[Value], str]] = [(x, labels[x], GENERAL) for x in labels]
    for name in sorted(results, key=rank):
        columns.append((name, results[name], template.number_format(template.named_cells[name])))
    book = Book(f"Summary of {template.path.stem}", Dialect.VALUES)
    sheet = book.listing("Summary", len(names))
    sheet.links("Workbook", names)
    for header, values, code in columns:
        texts = [value for value in values if isinstance(value, str)]
        numbers = [value for value in values if isinstance(value, float)]
        # The smallest and the largest are the widest. The General format fits itself to a column.
        ends = [writer.formatted(end(numbers), code) for end in (min, max) if numbers]
        ends = [text[:11] if code == GENERAL else text for text in ends]
        width = text_width([f"{header}  ", *texts, *ends], widest=2 * WIDEST)
        if template.dates_from_1904 and shows_date(code):
            values = [x + DAYS_TO_1904 if isinstance(x, float) else x for x in values]
        is_text = sum(type(text) is str for text in texts) > len(numbers)
        sheet.add(header, values, TEXT if is_text else styles.WORKING, code, width=width)
    book.about(
        f"To list the workbooks in this folder: {template.path.name}, "
        f"filled in from each row of {table.name}.",
        [
            "Each column is a named cell: first the inputs, then the results that they change. "
            "The last columns are as in the template, so they may be only its examples."
        ],
        ["The values are those that the workbooks had when they were written."],
    )
    write_book(book, path)
