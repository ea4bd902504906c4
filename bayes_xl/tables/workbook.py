"""The sheets of xlsx, xls and ods files."""

import datetime as dt
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice, repeat
from pathlib import Path

import python_calamine as calamine

from bayes_xl.cells.values import Position
from bayes_xl.errors import BayesError, UsageError
from bayes_xl.tables.model import LEAD_ROWS, Grid, Row
from bayes_xl.tables.text import STORED_NUMBER, listed, quoted, same_text
from bayes_xl.xlsx.package import Package
from bayes_xl.xlsx.survey import Survey, survey_sheets

# The reader takes 32 bytes for every cell up to the last one, be it filled or not.
_MOST_EMPTY_CELLS = 4_000_000


def sheet_grids(path: Path, wanted: str | None) -> list[Grid]:
    """The sheet that is `wanted`, or else every visible one."""
    surveys, is_uncalculated = _look_inside(path)
    try:
        with _open(path) as book:
            surveys = surveys or _survey_xls(path)
            sheets = {name: surveys.get(name, Survey()) for name in _sheet_names(book, wanted)}
            _require_no_far_cell(path, sheets)
            calculated = _calculated(path) if is_uncalculated else {}
            return [_grid(book, name, s, calculated.get(name, {})) for name, s in sheets.items()]
    except calamine.PasswordError:
        raise BayesError(f"{path} is protected by a password. Save a copy without one.") from None
    except (BayesError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # Some damage makes the reader panic, which is no Exception.
        raise BayesError(
            f"{path} is damaged, or is not a workbook ({error}). Open it and save it again."
        ) from None


def _look_inside(path: Path) -> tuple[dict[str, Survey], bool]:
    """The survey of each sheet, and whether the formulas were never calculated."""
    if not zipfile.is_zipfile(path):
        return {}, False
    package = Package(path)
    surveys = survey_sheets(package)
    if "content.xml" in package.parts:  # To open an ods file is to load all its sheets.
        _require_no_far_cell(path, surveys)
    return surveys, package.is_uncalculated


def _survey_xls(path: Path) -> dict[str, Survey]:
    """The hidden rows of an xls file, which calamine does not tell."""
    import xlrd

    surveys = {}
    with suppress(Exception):  # xlrd refuses other formats, and some files that calamine reads.
        book = xlrd.open_workbook(path, io.StringIO(), formatting_info=True, ragged_rows=True)
        for sheet in book:
            hidden = sorted(index + 1 for index, row in sheet.rowinfo_map.items() if row.hidden)
            surveys[sheet.name] = Survey(hidden_rows=tuple(hidden))
    return surveys


def _require_no_far_cell(path: Path, surveys: dict[str, Survey]) -> None:
    for name, survey in surveys.items():
        if survey.rows * survey.columns > _MOST_EMPTY_CELLS + 10 * survey.filled:
            raise BayesError(
                f"{path} has a cell far beyond its table, on the sheet {quoted(name)}. "
                "Delete it: Ctrl+End leads there."
            )


def _open(path: Path) -> calamine.CalamineWorkbook:
    try:
        with path.open("rb") as file:
            return calamine.CalamineWorkbook.from_filelike(file)
    except calamine.CalamineError:
        # By content it says only that no format fits. By name it says why, such as a password.
        return calamine.CalamineWorkbook.from_path(path)


def _calculated(path: Path) -> Mapping[str, Mapping[Position, object]]:
    """A script that writes a formula stores 0 or nothing for its value."""
    from bayes_xl.xlsx.engine.calculation import Calculation
    from bayes_xl.xlsx.workbook import Workbook

    try:
        return Calculation(Workbook(path)).values()
    except BayesError as error:
        raise BayesError(
            f"{path} has formulas that were never calculated. Open it in a spreadsheet program and "
            f"save it, since bayes-xl cannot calculate them: {error}"
        ) from None


def _sheet_names(book: calamine.CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]
    names = [s.name for s in sheets if same_text(s.name, wanted)]
    if not names:
        others = listed(quoted(s.name) for s in sheets)
        raise UsageError(f"There is no sheet {quoted(wanted)}. The sheets are {others}.")
    return names[:1]


def _grid(
    book: calamine.CalamineWorkbook, name: str, survey: Survey, values: Mapping[Position, object]
) -> Grid:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merges = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        sheet, merges = book.get_sheet_by_name(name, load_merged_cells=False), []

    def pieces(skip: int) -> Iterator[list[Row]]:
        rows = islice(_rows(sheet, survey.columns, merges, values), skip, None)
        while piece := list(islice(rows, LEAD_ROWS)):
            yield piece

    notes = ["The workbook's formulas had never been calculated, so bayes-xl calculated them."]
    lead = next(pieces(0), [])
    return Grid(lead, pieces, sheet.height, name, None, survey.hidden_rows, notes * bool(values))


def _rows(
    sheet: calamine.CalamineSheet,
    width: int,
    merges: list[tuple[Position, Position]],
    values: Mapping[Position, object],
) -> Iterator[Row]:
    """The rows as text, with calculated `values`, and a merged label repeated in each row."""
    merged, calculated = defaultdict(list), defaultdict(list)
    for (top, left), (bottom, _) in merges:
        merged[top].append((left, bottom))
    for (index, column), value in values.items():
        calculated[index].append((column, value))
    margin = [""] * (sheet.start or (0, 0))[1]
    spans: list[tuple[int, int, str]] = []
    stored: Iterable[Sequence[object]] = (
        sheet.iter_rows(preserve_errors=True) if sheet.start else ()
    )
    height = max(sheet.total_height, max(calculated, default=0)) + 1
    for index, cells in enumerate(islice(chain(stored, repeat([""])), height)):
        row = margin + [cell if type(cell) is str else _text(cell) for cell in cells]
        row += [""] * (width - len(row))
        for column, value in calculated.get(index, ()):
            row += [""] * (column + 1 - len(row))
            row[column] = _text(value, in_place_of=row[column])
        spans = [span for span in spans if index <= span[0]]
        for column, bottom in merged.get(index, ()):
            # A merged number may be a count, which must not be counted again in each row.
            if column < len(row) and (column == len(margin) or any(map(str.isalpha, row[column]))):
                spans.append((bottom, column, row[column]))
        for _, column, label in spans:
            row[column] = label
        yield row


def _text(cell: object, in_place_of: str = "") -> str:
    match cell:
        case float() if re.match(r"\d{4}-\d\d-|00:00:00$", in_place_of):  # It is shown as a date.
            moment = dt.datetime(1899, 12, 30) + dt.timedelta(seconds=round(cell * 86400))
            return str(moment).removeprefix("1899-12-30 ").removesuffix(" 00:00:00")
        case float():
            shown = cell if cell.is_integer() else float(f"{cell:.15g}")  # Excel's 0.07*100 is 7.
            is_whole = shown.is_integer() and abs(shown) < 1e15
            return str(int(shown)) if is_whole else f"{cell}{STORED_NUMBER}"
        case bool():
            return str(cell).upper()
        case calamine.CellError():
            return cell.value
        case dt.timedelta():
            minutes, seconds = divmod(round(cell.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return "" if cell is None else str(cell)
