"""Recalculates a user's own workbook: once as it is, or once for each row of a table."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from bayes_xl.batch.fill_inputs import check_cells, read_inputs, require_filled, unset_inputs
from bayes_xl.batch.folder import write_folder
from bayes_xl.batch.parallel import Progress, infrequent_gc
from bayes_xl.books.layout import styles
from bayes_xl.books.layout.book import Book
from bayes_xl.books.layout.listing import TEXT, WIDEST, text_width
from bayes_xl.books.layout.writing import write_book
from bayes_xl.cells.addresses import Area
from bayes_xl.cells.number_formats import GENERAL, shows_date
from bayes_xl.cells.values import Error, Value, as_typed
from bayes_xl.errors import BayesError, UsageError
from bayes_xl.files.names import file_names
from bayes_xl.files.writing import output_path, whole_file
from bayes_xl.formulas.expressions import Dialect
from bayes_xl.tables import read_records
from bayes_xl.tables.text import listed, plural, quoted
from bayes_xl.xlsx.engine.calculation import Calculation
from bayes_xl.xlsx.values import DAYS_TO_1904
from bayes_xl.xlsx.workbook import Workbook
from bayes_xl.xlsx.writer import Writer

SUMMARY = "summary.xlsx"

Row = tuple[int, Sequence[Value]]  # Its number in the table, and the values of the inputs.
Column = tuple[str, Sequence[Value], str]  # Of the summary: its header, values and number format.


class _RowResult(NamedTuple):
    """One workbook's named cells, its first error, and its first warning of data validation."""

    results: dict[str, Value]
    error: str | None
    warning: str | None


@dataclass(frozen=True)
class Filled:
    """What `fill` wrote.

    `results` has the values of each named cell, one for each of the `workbooks`, with an error
    as its text. `left_over` has the other workbooks in the folder.
    """

    workbooks: list[Path]
    summary: Path
    results: dict[str, list[Value]]
    notes: list[str]
    left_over: list[Path]


@dataclass(frozen=True)
class Recalculated:
    """What `recalc` wrote.

    `results` has each named cell's value, and `errors` each error. `changed` has the old and the
    new value of each cell where the workbook stored another.
    """

    path: Path
    cells: int
    results: dict[str, Value]
    errors: dict[str, str]
    changed: dict[str, tuple[Value, Value]]


def fill(
    template: str | PathLike[str],
    table: str | PathLike[str],
    output: str | PathLike[str],
    *,
    name: str | None = None,
    ignore: str | Iterable[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    values: bool = False,
    force: bool = False,
    progress: Progress | None = None,
) -> Filled:
    """Write a copy of `template` for each row of `table`, and a summary, into the folder `output`.

    Args:
        template: An xlsx or xlsm workbook whose input cells have defined names.
        table: A CSV, TSV, xlsx, xls or ods file. A column sets the cell that its header names.
        output: The folder to write to.
        name: The column that names each workbook. Without it they are numbered.
        ignore: Columns to leave out.
        sheet: The sheet that holds the table.
        encoding: The encoding of a text table.
        values: Keep only the values, for readers with no add-in.
        force: Replace existing files.
        progress: Called with the number of workbooks done, and their total.

    Raises:
        BayesError: For a mistake in a file. Nothing is then written.
    """
    book = Workbook(Path(template))
    expected = [*book.named_cells, *([name] if name else [])]
    records = read_records(table, sheet, encoding, expected)
    ignored = set(map(records.column, [ignore] if isinstance(ignore, str) else ignore))
    name_column = None if name is None else records.column(name)
    inputs = read_inputs(book, records, ignored, name_column)
    columns = {each.cell: each.column for each in inputs}
    labels = require_filled(records, name_column) if name_column else _numbered(book, len(records))
    names = file_names(labels, book.suffix, reserved=[SUMMARY])
    writer = Writer(book, list(columns), snapshot=values)
    _require_same_values(book)
    results: dict[str, list[Value]] = {}

    def summarise(rows: list[_RowResult], path: Path) -> None:
        results.update({name: [row.results[name] for row in rows] for name in book.named_cells})
        summary = _summary_columns(book, columns, results)
        if name_column and name_column not in columns.values():
            summary.insert(0, (name_column, labels, GENERAL))
        _write_summary(writer, Path(table), names, summary, path)

    written = write_folder(
        Path(output),
        names,
        partial(_write_row, writer, columns),
        list(zip(records.row_numbers, zip(*(x.values for x in inputs), strict=True), strict=True)),
        summary=(SUMMARY, summarise),
        force=force,
        inputs=[book.path, Path(table)],
        progress=progress,
    )
    notes = list(records.notes)
    if kept := unset_inputs(book, inputs):
        notes.append(f"Every workbook keeps the template's value of {listed(kept, len(kept))}.")
    notes += _note("An input fails its validation", names, [x.warning for x in written.results])
    notes += _note("A result is an error", names, [x.error for x in written.results])
    return Filled(written.paths, Path(output, SUMMARY), results, notes, written.left_over)


@infrequent_gc()
def recalc(
    book: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    values: bool = False,
    force: bool = False,
) -> Recalculated:
    """Write a copy of `book` with the value of every formula stored, as `bayes-xl recalc` does.

    Args:
        book: An xlsx or xlsm workbook.
        output: The copy. By default it is beside `book`, with "-recalculated" in its name.
        values: Keep only the values, for readers with no add-in.
        force: Replace `output` if it exists.
    """
    workbook = Workbook(Path(book))
    default = workbook.path.with_name(f"{workbook.path.stem}-recalculated{workbook.suffix}")
    requested = None if output is None else Path(output)
    path = output_path(requested, default, force=force, inputs=[workbook.path])
    if path.suffix.lower() != workbook.suffix.lower():
        raise UsageError(f"{path} must end in {workbook.suffix}, or Excel will not open it.")
    writer = Writer(workbook, snapshot=values)
    content = writer.workbook()
    with whole_file(path, force=force) as draft:
        draft.write_bytes(content)
    errors = {str(cell): str(error) for cell, error in writer.errors()}
    results = {name: writer.value(cell) for name, cell in workbook.named_cells.items()}
    changed = {
        str(cell): (workbook.stored(cell), value)
        for cell, value in workbook.differences(writer.values).items()
        if workbook.stored(cell) is not None
    }
    cells = sum(value is not None for sheet in writer.values.values() for value in sheet.values())
    return Recalculated(path, cells, results, errors, changed)


def _write_row(writer: Writer, columns: dict[Area, str], row: Row, path: Path) -> _RowResult:
    number, inputs = row
    try:
        path.write_bytes(writer.workbook(inputs))
    except BayesError as error:
        raise BayesError(f"With the inputs of row {number}: {error}") from None
    warning = None
    for cell, rule in writer.calculation.broken_rules():
        # A number in full, since its cell may round away the fault, but a date as a date.
        is_date = shows_date(writer.book.number_format(cell))
        shown = writer.text(cell) if is_date else as_typed(writer.value(cell))
        entry = f"column {quoted(columns[cell])} is {quoted(shown)}"
        if rule.is_enforced:
            raise BayesError(f"Row {number}, {entry}, which {cell} does not allow. {rule.advice}")
        warning = warning or entry
    results = {name: writer.value(cell) for name, cell in writer.book.named_cells.items()}
    return _RowResult(results, _first_error(writer), warning)


def _first_error(writer: Writer) -> str | None:
    """An error in the last workbook: in a named cell, or else one that the template lacks."""
    book = writer.book
    for name, cell in book.named_cells.items():
        if isinstance(value := writer.value(cell), Error):
            checks = (writer.value(x) for x in check_cells(book) if x.sheet == cell.sheet)
            check = next(checks, "OK")
            reason = f": {check.rstrip('.')}" if type(check) is str and check != "OK" else ""
            return f"{name} is {value}{reason}"
    new = (f"{cell} is {error}" for cell, error in writer.errors() if not book.stores(cell, error))
    return next(new, None)


def _require_same_values(book: Workbook) -> None:
    """Check that the template, as it is, gives the values that a spreadsheet program stored.

    It may have been saved with or without the add-in, so either value will do.
    """
    if book.package.is_uncalculated:
        return
    if differences := book.differences(Calculation(book, as_saved=True).values()):
        without = book.differences(Calculation(book, as_saved=True, addin=False).values())
        differences = {cell: value for cell, value in differences.items() if cell in without}
    for cell, value in differences.items():
        stored, ours = quoted(as_typed(book.stored(cell))), quoted(as_typed(value))
        raise BayesError(
            f"{book.path} stores {stored} in {cell}, but bayes-xl calculates {ours}, so its copies "
            "cannot be trusted. Recalculate and save it in your spreadsheet program. If the two "
            "still differ, rewrite that formula, or accept our value by running recalc first."
        )


def _summary_columns(
    book: Workbook, inputs: Collection[Area], results: Mapping[str, list[Value]]
) -> list[Column]:
    """The inputs, then the results that they change, then all that is as in the template."""
    cells = book.named_cells

    def rank(name: str) -> tuple[bool, bool, bool]:
        is_result = cells[name] not in inputs
        is_kept = all(book.stores(cells[name], value) for value in results[name])
        return is_result, is_result and is_kept, not book.is_calculated(cells[name])

    return [(x, results[x], book.number_format(cells[x])) for x in sorted(cells, key=rank)]


def _write_summary(
    writer: Writer, table: Path, names: list[str], columns: list[Column], path: Path
) -> None:
    template = writer.book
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


def _numbered(book: Workbook, count: int) -> list[str]:
    return [f"{book.path.stem}-{number:0{len(str(count))}}" for number in range(1, count + 1)]


def _note(what: str, names: Sequence[str], findings: Sequence[str | None]) -> list[str]:
    """One sentence for all the workbooks that have a finding, if any has."""
    found = [f"{name} ({text})" for name, text in zip(names, findings, strict=True) if text]
    examples = listed(found, most=3)
    return [f"{what} in {plural(len(found), 'workbook')}: {examples}."] if found else []
