"""The sheets of xlsx, xls and ods files."""

import datetime as dt
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

import python_calamine as calamine

from bayes_xl.errors import BayesError, UsageError
from bayes_xl.tables.grid import LEAD_ROWS, Grid, Row, StoredNumber
from bayes_xl.tables.text import listed, quoted, same_text

_ZIP_SIGNATURE = b"PK\x03\x04"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"

Merges = dict[int, list[tuple[int, int]]]  # The column and height of each, by its top row.


def is_workbook(path: Path) -> bool:
    """Go by the content, as many an export named .xls is text, and the other way round."""
    with path.open("rb") as file:
        signature = file.read(4)
    return signature in (_ZIP_SIGNATURE, _OLE_SIGNATURE) or path.suffix.lower() in (".xlsx", ".ods")


def sheet_grids(path: Path, wanted: str | None) -> list[Grid]:
    """The sheet that is `wanted`, or else every visible one."""
    with _explaining_damage(path), _open(path) as book:
        return [_grid(book, name) for name in _sheet_names(book, wanted)]


def _open(path: Path) -> calamine.CalamineWorkbook:
    try:
        with path.open("rb") as file:
            return calamine.CalamineWorkbook.from_filelike(file)
    except calamine.CalamineError:
        # By content it says only that no format fits. By name it says why, such as a password.
        return calamine.CalamineWorkbook.from_path(path)


@contextmanager
def _explaining_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except calamine.PasswordError:
        raise BayesError(f"{path} is protected by a password. Save a copy without one.") from None
    except (BayesError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # Some damage makes the reader panic, which is no Exception.
        if "cell limit" in str(error).lower():
            raise BayesError(
                f"{path} has a cell far beyond its table. Delete it: Ctrl+End leads there."
            ) from None
        raise BayesError(
            f"{path} is damaged, or is not a workbook ({error}). Open it and save it again."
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


def _grid(book: calamine.CalamineWorkbook, name: str) -> Grid:
    merges: Merges = {}
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            merges.setdefault(top, []).append((left, bottom - top + 1))
    except calamine.MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows = partial(_rows, sheet, merges)
    return Grid(rows, list(islice(rows(), LEAD_ROWS)), sheet=name)


def _rows(sheet: calamine.CalamineSheet, merges: Merges) -> Iterator[Row]:
    """The rows as text, with a label that is merged down several rows repeated in each."""
    if sheet.start is None:
        return
    margin = [""] * sheet.start[1]
    spans: list[tuple[int, int, str]] = []
    source: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for index, cells in enumerate(source):
        row = margin + [cell if type(cell) is str else _text(cell) for cell in cells]
        if spans or index in merges:
            spans = [span for span in spans if index < span[0]] + [
                (index + height, column, row[column])
                for column, height in merges.get(index, ())
                if _is_label(row, column, first_column=len(margin))
            ]
            for _, column, label in spans:
                row[column] = label
        yield row


def _is_label(row: Row, column: int, first_column: int) -> bool:
    """A merged number may be a count, which must not be counted again in each row."""
    return column < len(row) and (column == first_column or any(map(str.isalpha, row[column])))


def _text(cell: object) -> str:
    match cell:
        case float() if cell.is_integer() and abs(cell) < 1e15:
            return str(int(cell))
        case float():
            shown = float(f"{cell:.15g}")  # As Excel does, take 0.07*100 for 7.
            return (
                str(int(shown)) if shown.is_integer() and abs(shown) < 1e15 else StoredNumber(cell)
            )
        case bool():
            return str(cell).upper()
        case calamine.CellError():
            return cell.value
        case dt.timedelta():
            minutes, seconds = divmod(round(cell.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
