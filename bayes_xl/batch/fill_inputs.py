"""Which column of a table sets which cell of a template, and with what type of value."""

import re
from collections.abc import Collection
from datetime import date, time, timedelta
from difflib import get_close_matches
from enum import Enum
from typing import NamedTuple

from bayes_xl.cells.addresses import Area
from bayes_xl.cells.number_formats import GENERAL, TEXT, shows_date, shows_percent, shows_time
from bayes_xl.cells.values import LONGEST_TEXT, Value
from bayes_xl.errors import BayesError
from bayes_xl.tables import Records
from bayes_xl.tables.dates import moments
from bayes_xl.tables.records import number_in
from bayes_xl.tables.text import fold, listed, quoted, same_text, squash
from bayes_xl.xlsx.names import without_sheet
from bayes_xl.xlsx.values import serial
from bayes_xl.xlsx.workbook import Workbook

_MOST_NAMES_LISTED = 50
_NUMBERED = re.compile(r"(.*?)(\d+)")
BLANK = "(blank)"  # How a table asks for an empty cell, since a gap may be an oversight.

_MOMENTS = (date, time, timedelta)


class InputType(Enum):
    """What a cell is for, in words, and the types of value that suit it."""

    TEXT = "text", (str,)
    NUMBER = "a number", (float,)
    TRUTH = "TRUE or FALSE", (bool,)
    DATE = "a date, such as 2026-12-31", _MOMENTS
    TIME = "a time, such as 13:30", _MOMENTS
    ANY = "anything", (object,)


class Input(NamedTuple):
    """A column of the table, the cell that it sets, and its value for each workbook."""

    column: str
    cell: Area
    values: list[Value]


def read_inputs(
    book: Workbook, records: Records, ignored: Collection[str], name_column: str | None
) -> list[Input]:
    """The input of each column. Only the column that names the files may match no name."""
    _require_formulas(book)
    inputs: dict[Area, Input] = {}
    for column in records.header:
        name = None if column in ignored else _matching_name(book, column)
        if name is None:
            if column not in ignored and column != name_column:
                raise BayesError(_unmatched(book, column))
            continue
        cell = _input_cell(book, column, name)
        if cell in inputs:
            both = f"{quoted(inputs[cell].column)} and {quoted(column)}"
            raise BayesError(f"The columns {both} would both set {cell}. {_ignore(column)}")
        inputs[cell] = Input(column, cell, _read_values(book, cell, records, column))
    if not inputs:
        raise BayesError(f"No column of the table sets a cell. {_list_of_inputs(book)}")
    _require_whole_lists(book, list(inputs.values()))
    return list(inputs.values())


def unset_inputs(book: Workbook, inputs: list[Input]) -> list[str]:
    """The names of the cells that hold a constant which no column replaces."""
    given = {each.cell for each in inputs}
    others = ((name, cell) for name, cell in book.named_cells.items() if cell not in given)
    return [name for name, cell in others if book.constant(cell) is not None]


def check_cells(book: Workbook) -> list[Area]:
    """Each sheet of our own templates has a cell that says OK, or what is wrong with its inputs."""
    return [cell for name, cell in book.named_cells.items() if name.endswith("Check")]


def _require_formulas(book: Workbook) -> None:
    has_formulas = any(sheet.stored for sheet in book.sheets.values())
    if not has_formulas and "OK" in map(book.constant, check_cells(book)):
        raise BayesError(
            f"{book.path} is a snapshot with no formulas, so its results would not follow the "
            "inputs. Fill in a copy that has them, and give --values."
        )


def _require_whole_lists(book: Workbook, inputs: list[Input]) -> None:
    """Refuse a table that sets Arm1 and Arm2, but would leave the template's example in Arm3."""
    given = {each.cell for each in inputs}
    last: dict[str, int] = {}
    for name, cell in book.named_cells.items():
        if cell in given and (item := _NUMBERED.fullmatch(name)):
            last[item[1]] = max(int(item[2]), last.get(item[1], 0))
    items = filter(None, map(_NUMBERED.fullmatch, unset_inputs(book, inputs)))
    if rest := [item[0] for item in items if item[1] in last and int(item[2]) > last[item[1]]]:
        raise BayesError(
            f"The table sets only the start of a list, so the template's example would stay in "
            f"{listed(rest)}. Add a column for each, with {BLANK} to empty the cell."
        )


def _matching_name(book: Workbook, column: str) -> str | None:
    """Match ignoring case; failing that, ignoring punctuation; failing that, the sheet too."""
    for key in (
        fold,
        squash,
        lambda name: squash(without_sheet(name)) if "!" not in column else name,
    ):
        matches = [name for name in book.names if key(name) == key(column)]
        if len({book.names[name] for name in matches}) > 1:
            raise BayesError(
                f"The column {quoted(column)} could set any of {listed(matches)}. "
                "Head it with the one that you mean."
            )
        if matches:
            return matches[0]
    return None


def _input_cell(book: Workbook, column: str, name: str) -> Area:
    cell = book.names[name]
    if cell is None or not cell.is_cell:
        fault = "is not one fixed cell, such as Sheet1!$B$2"
    elif book.is_calculated(cell):
        fault = f"is calculated by a formula in {cell}"
    elif any(link.holds(cell.corner) for link in book.sheets[cell.sheet].links):
        fault = "has a link that would still lead to the example's address: use HYPERLINK instead"
    elif (table := book.defined.table_at(cell)) and cell.top < table.area.top + table.header_rows:
        fault = "is the header of a table"  # Excel would call the file damaged.
    else:
        return cell
    raise BayesError(
        f"The column {quoted(column)} cannot set {name}, which {fault}. {_ignore(column)}"
    )


def _unmatched(book: Workbook, column: str) -> str:
    names = {squash(name): name for name in _settable(book)}
    nearest = get_close_matches(squash(column), names, n=1, cutoff=0.5)
    hint = f" The nearest is {names[nearest[0]]}." if nearest else ""
    return (
        f"The column {quoted(column)} matches no name in {book.path}.{hint} {_ignore(column)}\n"
        f"{_list_of_inputs(book)}"
    )


def _ignore(column: str) -> str:
    return f"To leave the column out, give --ignore {quoted(column)}."


def _settable(book: Workbook) -> list[str]:
    return [name for name, cell in book.named_cells.items() if not book.is_calculated(cell)]


def _list_of_inputs(book: Workbook) -> str:
    if names := _settable(book):
        return f"The template's inputs are {listed(names, most=_MOST_NAMES_LISTED)}."
    return "The template has no named inputs: select each one, and type a name in the Name Box."


def require_filled(records: Records, column: str, advice: str = "Fill it in.") -> list[str]:
    """A column's texts. A blank would leave the template's example in a finished workbook."""
    texts = records.texts(column)
    for row, text in zip(records.row_numbers, texts, strict=True):
        if not text:
            raise BayesError(f"Row {row}, column {quoted(column)} is blank. {advice}")
        if "\0" in text:  # The engine would end the text there.
            raise BayesError(f"Row {row}, column {quoted(column)} holds a NUL character.")
        if len(text) > LONGEST_TEXT:
            raise BayesError(f"Row {row}, column {quoted(column)} is too long for a cell.")
    return texts


def _read_values(book: Workbook, cell: Area, records: Records, column: str) -> list[Value]:
    texts = require_filled(records, column, f"Fill it in, or write {BLANK} to empty the cell.")
    kind = _input_type(book, cell, [text for text in texts if not same_text(text, BLANK)])
    wording, types = kind.value
    # In a cell for a small percentage 95 is ambiguous: typed there it is 95%, and stored 9500%.
    is_percentage = shows_percent(book.number_format(cell)) and not _is_large(book.constant(cell))
    read = texts if kind is InputType.TEXT else records.values(column)
    values: list[Value] = []
    for row, text, value in zip(records.row_numbers, texts, read, strict=True):
        if same_text(text, BLANK):
            values.append(None)
            continue
        if kind is InputType.TRUTH and value in (0, 1):
            value = bool(value)
        fault = None
        if not isinstance(value, types):
            fault = f"is for {wording}. Mend the row, or format that cell to suit it."
        elif is_percentage and _is_large(value) and not text.endswith("%"):
            fault = f"is for a percentage. Write {value:g}% or {100 * value:g}%, as you mean."
        if fault:
            place = f"Row {row}, column {quoted(column)}"
            raise BayesError(f"{place} is {quoted(text)}, but {cell} {fault}")
        values.append(serial(value, book.dates_from_1904) if isinstance(value, _MOMENTS) else value)
    return values


def _input_type(book: Workbook, cell: Area, texts: list[str]) -> InputType:
    """Judge by the cell's format first, then its value, its validation and the column's texts."""
    example, code = book.constant(cell), book.number_format(cell)
    if code == TEXT:
        return InputType.TEXT
    if isinstance(example, bool):
        return InputType.TRUTH
    if type(example) is str and not any(number_in(text) or moments(text) for text in texts):
        return InputType.TEXT
    if shows_date(code) or shows_time(code):
        return InputType.DATE if shows_date(code) else InputType.TIME
    rule = book.rule(cell)
    if isinstance(example, float) or code != GENERAL or (rule and rule.wants_number):
        return InputType.NUMBER
    if type(example) is str:
        return InputType.NUMBER if _is_number_placeholder(example, texts) else InputType.TEXT
    # A word among numbers is a row of units, or a mark for a missing value.
    numbers = sum(bool(number_in(text)) for text in texts)
    return InputType.NUMBER if 2 * numbers >= len(texts) else InputType.ANY


def _is_number_placeholder(example: str, texts: list[str]) -> bool:
    """True for a prompt such as "(type a price)". "v1" is a label, where 1.10 must stay text."""
    below_units = texts[1:] or texts
    return not any(map(str.isdigit, example)) and all(map(number_in, below_units))


def _is_large(value: object) -> bool:
    return isinstance(value, float) and abs(value) > 1
