"""The value that a cell's text stands for."""

import math
import re
from collections.abc import Iterable

from bayes_xl.tables.dates import Moment, moments
from bayes_xl.tables.grid import StoredNumber
from bayes_xl.tables.numerals import (
    COMMA,
    FORCED_TEXT,
    POINT,
    Readings,
    decimal_marks,
    is_open,
    open_reading,
    readings,
)
from bayes_xl.tables.text import BOOLEANS, is_error, tidy

Value = float | bool | str | Moment | None

# Leading zeros, or more digits than a spreadsheet keeps, make a code and not a quantity.
_CODE = re.compile(r"'.*|0\d+|\+?\d{16,}")
_CURRENCY = re.compile(r"^(-?)[$€£¥₹]\s?|\s?[$€£¥₹]$")
_ACCOUNTING_NEGATIVE = re.compile(r"\((.*[$€£¥₹.,].*)\)")


class UnreadableError(Exception):
    """A cell that holds an error, or that can be read in two ways."""


class Style:
    """How one column writes numbers and dates, as far as it and its table show."""

    def __init__(self, cells: list[str], table_marks: set[str], separator: str | None) -> None:
        self._separator = separator
        self._marks = marks_in_use(cells)
        # Between semicolons, a point in another column is likelier a version than a decimal.
        if not self._marks and not (separator == ";" and table_marks == {POINT}):
            self._marks = table_marks
        dates = (moments(tidy(cell)) for cell in set(cells))
        self._orders = {order for found in dates if len(found) == 1 for order in found}

    def value(self, cell: str) -> Value:
        text = tidy(cell)
        if forced := FORCED_TEXT.fullmatch(text):
            return forced[1] or None
        if is_error(text):
            raise UnreadableError(f"{text} is a spreadsheet error. Mend the cell.")
        if found := quantity(cell):
            number = float(found[self._decimal_mark(text, found)])
            return number if math.isfinite(number) else text
        if dates := moments(text):
            return self._moment(text, dates)
        return BOOLEANS.get(text.casefold(), text or None)

    def _decimal_mark(self, text: str, found: Readings) -> str:
        if not is_open(found):
            return next(iter(found))
        if len(self._marks) == 1:
            return next(iter(self._marks))
        if text.endswith("%"):  # Nobody means thousands of percent.
            return min(found, key=lambda mark: abs(found[mark]))
        # Commas between cells go with decimal points, but these would hardly be padded: 1.500.
        is_padded = POINT in text and found[COMMA] % 10 == 0
        if self._separator == COMMA and not self._marks and not is_padded:
            return POINT
        raise UnreadableError(open_reading(text, found))

    def _moment(self, text: str, dates: dict[str, Moment]) -> Moment:
        if len(set(dates.values())) == 1:
            return next(iter(dates.values()))
        if len(self._orders) == 1:
            return dates[next(iter(self._orders))]
        either = " or ".join(f"{date:%d %B %Y}".lstrip("0") for date in dates.values())
        raise UnreadableError(f"{text} may be {either}. Write dates like 2026-12-31.")


def marks_in_use(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some of these cells prove to be in use."""
    return decimal_marks(map(quantity, set(cells)))


def quantity(cell: str) -> Readings:
    """The readings of a number that may have a currency or percent sign."""
    if isinstance(cell, StoredNumber):
        return readings(cell)
    text = tidy(cell)
    if _CODE.fullmatch(text):
        return {}
    if negative := _ACCOUNTING_NEGATIVE.fullmatch(text):
        text = f"-{negative[1]}"
    if text.endswith("%"):
        return {mark: value / 100 for mark, value in readings(text[:-1]).items()}
    return readings(_CURRENCY.sub(r"\1", text, count=1))
