"""Numbers as people write them: 1,500.5 or 1.500,5 or 1 500,5 or $1'500.5.

A number's shape is its text with other digits in place of its own, such as 1,111.1. Numbers of one
shape use their marks alike, so a column's notation shows in its few shapes.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cached_property

from bayes_xl.core.limits import LARGEST_SHAPE
from bayes_xl.tables.text import MISSING_MARKERS, STORED_NUMBER, fold, is_error, tidy

POINT, COMMA = ".", ","
OTHER_MARK = {POINT: COMMA, COMMA: POINT}
FORCED_TEXT = re.compile(r'^="(.*)"$')  # How exports keep Excel from taking 007 for 7.
_SIGNS = r"[A-Z]{0,2}\$|[€£¥₹₽₩₺₪]|USD|EUR|GBP|CHF|CAD|AUD|JPY|CNY|INR|BRL|PLN|[SND][EOK]K|kr\.?|zł"
CURRENCY = re.compile(rf"^(-?)({_SIGNS})\s*|\s*({_SIGNS})$")
# A number with one reading and nothing around it, which needs no close look. DuckDB runs this too.
PLAIN = re.compile(
    r"-?\d{1,30}([.,](\d\d?|\d{4,30})|([.,]\d+)?[eE](\+?\d\d?|-\d{1,3})|"
    rf"\.\d+{STORED_NUMBER})?{STORED_NUMBER}?"
)
_THOUSANDTHS = re.compile(r"-?\d{1,30}\.\d{3}")
_ACCOUNTING_NEGATIVE = re.compile(r"^\((.*[$€£¥₹.,].*)\)$|^(.*[.,]\d+)-$")
_SHAPE = str.maketrans("23456789", "11111111")
_NOT_DIGIT = re.compile(r"\D")

# Why a cell cannot be read.
MISSING = "the number is missing"
AMBIGUOUS = "it can be read in two ways"
ERROR = "it is a spreadsheet error"
NOT_A_NUMBER = "it is not a number"
FRACTION = "a count must be a whole number"

# For each decimal mark that a text can be read with, the number that it then is.
Readings = dict[str, Decimal]


def _grammar(decimal_mark: str) -> re.Pattern[str]:
    between = re.escape(OTHER_MARK[decimal_mark]) + " '’"
    in_threes = rf"[1-9]\d{{0,2}}(?P<gap>[{between}])\d{{3}}(?:(?P=gap)\d{{3}})*"
    in_lakhs = r"[1-9]\d?(?:,\d\d)+,\d{3}" if decimal_mark == POINT else "(?!)"
    return re.compile(
        rf"(?P<sign>[-+]?)(?=.?\d)(?P<whole>{in_threes}|{in_lakhs}|\d*)"
        rf"(?:{re.escape(decimal_mark)}(?P<fraction>\d*))?(?P<exponent>[eE][-+]?\d{{1,3}})?"
    )


_GRAMMARS = {mark: _grammar(mark) for mark in (POINT, COMMA)}


def readings(text: str) -> Readings:
    """The ways to read a number: none for other text, and two that differ for such as 1.500."""
    plain = tidy(text)
    if not plain.isascii():
        # Only spaces and wide forms are replaced: a footnote's ² must not become a digit.
        plain = re.sub(r"[\s\uff01-\uff5e]", lambda c: unicodedata.normalize("NFKC", c[0]), plain)
    plain = FORCED_TEXT.sub(r"\1", plain.replace("−", "-")).removeprefix("'")
    found = {}
    for mark, grammar in _GRAMMARS.items():
        if parts := grammar.fullmatch(plain):
            sign, whole, gap, fraction, exponent = parts.groups("")
            if not (gap and exponent):
                found[mark] = Decimal(f"{sign}0{_NOT_DIGIT.sub('', whole)}.{fraction}{exponent}")
    is_stored = text.endswith(STORED_NUMBER) and POINT in found
    return dict.fromkeys(_GRAMMARS, found[POINT]) if is_stored else found


def quantity(text: str) -> Readings:
    """The readings of a number that may have a currency or percent sign."""
    text = _ACCOUNTING_NEGATIVE.sub(r"-\1\2", text.strip().replace("−", "-"))
    if text.endswith("%"):
        return {mark: value / 100 for mark, value in readings(text[:-1]).items()}
    return readings(CURRENCY.sub(r"\1", text, count=1))


def shapes(cells: Iterable[str]) -> set[str]:
    return {cell.translate(_SHAPE).strip() for cell in cells}


def are_words(cells: list[str]) -> bool:
    """Whether most of the cells are words or dates, and not numbers."""
    filled = [cell for cell in cells if cell.strip("-")]
    return 2 * sum(not quantity(cell) for cell in filled) > len(filled)


def is_ambiguous(found: Readings) -> bool:
    """Whether the number depends on which mark is the decimal one."""
    return len(set(found.values())) > 1


def ambiguity(text: str) -> str:
    """Why an ambiguous number is refused, and what to do."""
    small, large = sorted(quantity(text).values())
    return (
        f"{text.strip()} may be {small.normalize():f} or {large:f}, and nothing else in the "
        "column settles it. Save the numbers without marks between thousands or needless decimals."
    )


class Notation:
    """How one column writes its numbers, as far as its cells and those beside it show."""

    def __init__(self, cells: Iterable[str], separator: str | None) -> None:
        self._cells, self._separator = cells, separator
        self.neighbours: Sequence[Notation] = ()

    def count(self, text: str) -> float | str:
        """A whole number from 0 to 1e12, or why the cell is none."""
        if text.isdecimal() and len(text) <= 12:
            return float(text)
        if not (found := readings(text)):
            return _fault(text) if tidy(text) else "the count is missing"
        if (mark := self._mark_of_count(found)) is None:
            return AMBIGUOUS
        value = float(found[mark])
        if value < 0:
            return "a count cannot be negative"
        if value > LARGEST_SHAPE:
            return "a count can be at most 1e12"
        return value if value.is_integer() else FRACTION

    def amount(self, text: str) -> float | str:
        """Any number, or why the cell is none."""
        if PLAIN.fullmatch(text) or (_THOUSANDTHS.fullmatch(text) and self._proved == {POINT}):
            return float(text.replace(COMMA, POINT).replace(STORED_NUMBER, ""))
        if not (found := quantity(text)):
            return MISSING if fold(text) in {"", *MISSING_MARKERS} else _fault(text)
        if (mark := self._mark_of_amount(text, found)) is None:
            return AMBIGUOUS
        return float(found[mark]) if abs(found[mark]) < 1e150 else "it is too large"

    def _mark_of_amount(self, text: str, found: Readings) -> str | None:
        """The decimal mark with which to read a number that need not be whole."""
        if not is_ambiguous(found):
            return next(iter(found))
        marks = self._proved
        if not marks:
            marks = {mark for neighbour in self.neighbours for mark in neighbour._proved}
            # Between semicolons, a point in another column is likelier a version than a decimal.
            marks = set() if self._separator == ";" and marks == {POINT} else marks
        if len(marks) == 1:
            return next(iter(marks))
        if text.endswith("%"):  # Nobody means thousands of percent.
            return min(found, key=lambda mark: abs(found[mark]))
        # Commas between cells go with decimal points, but only fixed decimals are padded: 1.500.
        is_padded = POINT in text and found[COMMA] % 10 == 0
        is_fixed = not self._bare_lengths and not all(s.endswith("0") for s in self._shapes)
        by_commas = self._separator == COMMA and (is_fixed or not is_padded)
        return POINT if not marks and (by_commas or text.lstrip("-(")[:1] in "$£") else None

    def _mark_of_count(self, found: Readings) -> str | None:
        """That counts are whole settles 1.500, but 12.000 needs the other counts."""
        if not is_ambiguous(found):
            return next(iter(found))
        larger = _larger_reading(found)
        if found[OTHER_MARK[larger]] % 1:
            return OTHER_MARK[larger] if OTHER_MARK[larger] in self._proved else larger
        # Fixed decimals would make 25 into 25.000, and marks between thousands 1500 into 1.500.
        has_no_decimals = 0 < max(self._bare_lengths, default=0) <= 3
        marks = self._marks_of_counts | ({larger} if has_no_decimals else set())
        for neighbour in self.neighbours:
            marks = marks or neighbour._marks_of_counts
            # Where commas part the cells, "10,000" beside a plain 520 has no decimal comma.
            if self._separator == COMMA and larger == POINT and neighbour._bare_lengths & {1, 2, 3}:
                marks = marks or {POINT}
        return next(iter(marks)) if len(marks) == 1 else None

    @cached_property
    def _shapes(self) -> dict[str, Readings]:
        return {shape: found for shape in shapes(self._cells) if (found := quantity(shape))}

    @cached_property
    def _proved(self) -> set[str]:
        """The decimal marks that some number proves, as 12,5 and 1.000.000 do a comma."""
        return {mark for found in self._shapes.values() if len(found) == 1 for mark in found}

    @cached_property
    def _marks_of_counts(self) -> set[str]:
        """Those, and the marks under which a number like 1.500 is whole."""
        either = filter(is_ambiguous, self._shapes.values())
        whole_one_way = (found for found in either if min(found.values(), key=abs) % 1)
        return self._proved | set(map(_larger_reading, whole_one_way))

    @cached_property
    def _bare_lengths(self) -> set[int]:
        """How many digits the numbers with no marks have."""
        return {len(shape.lstrip("0")) for shape in self._shapes if shape.isdecimal()} - {0}


def _fault(text: str) -> str:
    return ERROR if is_error(text) else NOT_A_NUMBER


def _larger_reading(found: Readings) -> str:
    """The decimal mark under which the text's own mark stands between thousands."""
    return POINT if abs(found[POINT]) > abs(found[COMMA]) else COMMA
