"""Which column of a table sets which cell of a template, and to what."""

import re
from collections import Counter
from collections.abc import Collection
from datetime import date, time, timedelta
from difflib import get_close_matches
from typing import NamedTuple

from bayes_xl.errors import BayesError
from bayes_xl.hosts.engine import Value
from bayes_xl.hosts.engine.references import Area
from bayes_xl.tables import Records
from bayes_xl.tables.text import fold, listed, quoted, squash
from bayes_xl.xlsx import Workbook
from bayes_xl.xlsx.number_formats import GENERAL, TEXT
from bayes_xl.xlsx.values import LONGEST_TEXT, serial

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d*[1-9])?")


class Input(NamedTuple):
    column: str
    cell: Area
    values: list[Value]


def named_cells(book: Workbook) -> dict[str, Area]:
    """The names of single cells, in reading order. A sheet's own name says its sheet if it must."""
    order = list(book.sheets)
    cells = {name: area for name, area in book.names.items() if area and area.is_cell}
    uses = Counter(_bare(name).lower() for name in cells)
    ordered = sorted(cells.items(), key=lambda item: (order.index(item[1].sheet), item[1].corner))
    return {name if uses[_bare(name).lower()] > 1 else _bare(name): cell for name, cell in ordered}


def read_inputs(
    book: Workbook, records: Records, ignored: Collection[str], name_column: str | None
) -> list[Input]:
    """The input of each column. Only the column that names the files may match no name."""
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
        inputs[cell] = Input(column, cell, _values(book, cell, records, column))
    if not inputs:
        raise BayesError(f"No column of the table sets a cell. {_settable_in_words(book)}")
    return list(inputs.values())


def require_filled(records: Records, column: str) -> list[str]:
    """A column's texts. A blank would leave the template's example in a finished workbook."""
    texts = records.texts(column)
    for row, text in zip(records.row_numbers, texts, strict=True):
        if not text:
            raise BayesError(f"Row {row}, column {quoted(column)} is blank. Fill it in.")
        if len(text) > LONGEST_TEXT:
            raise BayesError(f"Row {row}, column {quoted(column)} is too long for a cell.")
    return texts


def _bare(name: str) -> str:
    return name.rpartition("!")[2]


def _matching_name(book: Workbook, column: str) -> str | None:
    """The closest kind of match wins: to the letter, then loosely, then without the sheet."""
    for key in (fold, squash, lambda name: squash(_bare(name)) if "!" not in column else name):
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
    else:
        return cell
    raise BayesError(
        f"The column {quoted(column)} cannot set {name}, which {fault}. {_ignore(column)}"
    )


def _unmatched(book: Workbook, column: str) -> str:
    names = {squash(name): name for name in _settable(book)}
    nearest = get_close_matches(squash(column), names, n=1, cutoff=0.5)
    hint = f"The nearest is {names[nearest[0]]}." if nearest else _settable_in_words(book)
    return f"The column {quoted(column)} matches no name in {book.path}. {hint} {_ignore(column)}"


def _ignore(column: str) -> str:
    return f"To leave the column out, give --ignore {quoted(column)}."


def _settable(book: Workbook) -> list[str]:
    return [name for name, cell in named_cells(book).items() if not book.is_calculated(cell)]


def _settable_in_words(book: Workbook) -> str:
    if names := _settable(book):
        return f"The template's inputs are {listed(names)}."
    return "The template has no named inputs: select each one, and type a name in the Name Box."


def _values(book: Workbook, cell: Area, records: Records, column: str) -> list[Value]:
    texts = require_filled(records, column)
    example = book.model.sheets[cell.sheet].get(cell.corner)
    if _takes_text(example, book.number_format(cell), texts):
        return [*texts]
    values: list[Value] = []
    for row, value in zip(records.row_numbers, records.values(column), strict=True):
        if isinstance(value, str) and isinstance(example, float | bool):
            kind = "TRUE or FALSE" if isinstance(example, bool) else "a number"
            raise BayesError(
                f"Row {row}, column {quoted(column)} is {quoted(value)}, but {cell} holds {kind}. "
                "Mend the row, or format that cell as text."
            )
        if isinstance(value, date | time | timedelta):
            value = serial(value, book.model.dates_from_1904)
        values.append(value)
    return values


def _takes_text(example: object, number_format: str, texts: list[str]) -> bool:
    """Whether a cell is for a label, where 1.10 or 3-4 must stay as it was typed."""
    if type(example) is not str or number_format != GENERAL:
        return number_format == TEXT
    # Words in the template may only be holding the place of a number.
    return example.isdigit() or not all(map(_PLAIN_NUMBER.fullmatch, texts))
