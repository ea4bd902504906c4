"""Recalculates a user's own workbook: once as it is, or once for each row of a table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

from bayes_xl.batch.fill_summary import Column, write_summary
from bayes_xl.batch.folder import write_folder
from bayes_xl.batch.inputs import Input, named_cells, read_inputs, require_filled
from bayes_xl.batch.parallel import Progress
from bayes_xl.errors import BayesError, UsageError
from bayes_xl.files import file_names, output_path, whole_file
from bayes_xl.hosts.engine import Error, Value
from bayes_xl.hosts.engine.references import Area, cell_area
from bayes_xl.tables import Records, read_records
from bayes_xl.tables.text import listed, plural
from bayes_xl.xlsx import Workbook, Writer

SUMMARY = "summary.xlsx"

Row = tuple[int, Sequence[Value]]  # Its number in the table, and the values of the inputs.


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
    """What `recalc` wrote. `results` has each named cell's value, and `errors` each error."""

    path: Path
    cells: int
    results: dict[str, Value]
    errors: dict[str, str]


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

    Each column sets the cell whose defined name matches its header. The options are those of
    `bayes-xl fill`. A mistake in a file raises BayesError, and then nothing is written.
    """
    book = Workbook(Path(template))
    cells = named_cells(book)
    records = read_records(table, sheet, encoding, expected=[*cells, name] if name else cells)
    ignored = set(map(records.column, [ignore] if isinstance(ignore, str) else ignore))
    name_column = None if name is None else records.column(name)
    inputs = read_inputs(book, records, ignored, name_column)
    labels = require_filled(records, name_column) if name_column else _numbered(book, len(records))
    names = file_names(labels, book.suffix, reserved=[SUMMARY])
    writer = Writer(book, [each.cell for each in inputs], snapshot=values)

    def summarise(rows: list[list[Value]], path: Path) -> None:
        columns = _summary_columns(book, inputs, _by_name(cells, rows))
        if name_column and all(each.column != name_column for each in inputs):
            columns.insert(0, Column(name_column, labels))
        write_summary(book, Path(table), names, columns, path)

    written = write_folder(
        Path(output),
        names,
        partial(_write_row, writer, list(cells.values())),
        list(zip(records.row_numbers, zip(*(x.values for x in inputs), strict=True), strict=True)),
        summary=(SUMMARY, summarise),
        force=force,
        inputs=[book.path, Path(table)],
        progress=progress,
    )
    results = _by_name(cells, written.results)
    notes = [*records.notes, *_kept_inputs(book, inputs), *_errors_in(results, records)]
    return Filled(written.paths, Path(output, SUMMARY), results, notes, written.left_over)


def recalc(
    book: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    values: bool = False,
    force: bool = False,
) -> Recalculated:
    """Write a copy of `book` with the value of every formula stored, as `bayes-xl recalc` does."""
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
    errors = {
        str(cell_area(sheet, position)): str(value)
        for sheet, calculated in writer.calculated.items()
        for position, value in calculated.items()
        if isinstance(value, Error)
    }
    results = {name: writer.value(cell) for name, cell in named_cells(workbook).items()}
    return Recalculated(path, sum(map(len, writer.calculated.values())), results, errors)


def _write_row(writer: Writer, cells: list[Area], row: Row, path: Path) -> list[Value]:
    number, inputs = row
    try:
        path.write_bytes(writer.workbook(inputs))
    except BayesError as error:
        raise BayesError(f"With the inputs of row {number}: {error}") from None
    return [writer.value(cell) for cell in cells]


def _numbered(book: Workbook, count: int) -> list[str]:
    return [f"{book.path.stem}-{number:0{len(str(count))}}" for number in range(1, count + 1)]


def _by_name(names: Iterable[str], rows: list[list[Value]]) -> dict[str, list[Value]]:
    return {name: [row[place] for row in rows] for place, name in enumerate(names)}


def _summary_columns(
    book: Workbook, inputs: list[Input], results: dict[str, list[Value]]
) -> list[Column]:
    """The inputs, then what is calculated, then what every workbook keeps from the template."""
    cells, given = named_cells(book), {each.cell for each in inputs}
    names = sorted(cells, key=lambda x: (cells[x] not in given, not book.is_calculated(cells[x])))
    return [Column(name, results[name], book.number_format(cells[name])) for name in names]


def _kept_inputs(book: Workbook, inputs: list[Input]) -> list[str]:
    given = {each.cell for each in inputs}
    kept = [
        name
        for name, cell in named_cells(book).items()
        if cell not in given
        and cell.corner in book.model.sheets[cell.sheet]
        and not book.is_calculated(cell)
    ]
    return [f"Every workbook keeps the template's value of {listed(kept)}."] if kept else []


def _errors_in(results: dict[str, list[Value]], records: Records) -> list[str]:
    firsts: dict[int, str] = {}
    for name, values in results.items():
        for row, value in zip(records.row_numbers, values, strict=True):
            if isinstance(value, Error):
                firsts.setdefault(row, f"row {row} ({name} is {value})")
    examples = listed((firsts[row] for row in sorted(firsts)), most=3)
    return (
        [f"A result is an error in {plural(len(firsts), 'workbook')}: {examples}."]
        if firsts
        else []
    )
