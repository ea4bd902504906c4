"""Numbers as people write them: 1,500.5 or 1.500,5 or 1 500,5 or 1'500.5."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from bayes_xl.tables.grid import StoredNumber

POINT, COMMA = ".", ","
OTHER_MARK = {POINT: COMMA, COMMA: POINT}
FORCED_TEXT = re.compile(r'^="(.*)"$')  # How exports keep Excel from taking 007 for 7.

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
_NOT_DIGIT = re.compile(r"\D")


def readings(text: str) -> Readings:
    """The ways to read a number: none for other text, and two that differ for such as 1.500."""
    if isinstance(text, StoredNumber):
        return dict.fromkeys(_GRAMMARS, Decimal(text))
    text = _plain(text)
    found = {}
    for mark, grammar in _GRAMMARS.items():
        if parts := grammar.fullmatch(text):
            sign, whole, gap, fraction, exponent = parts.groups("")
            if not (gap and exponent):
                found[mark] = Decimal(f"{sign}0{_NOT_DIGIT.sub('', whole)}.{fraction}{exponent}")
    return found


def is_whole(number: Decimal) -> bool:
    return number == number.to_integral_value()


def is_open(found: Readings) -> bool:
    """Whether the number depends on which mark is the decimal one."""
    return len(set(found.values())) > 1


def decimal_marks(numbers: Iterable[Readings]) -> set[str]:
    """The decimal marks that these numbers prove to be in use, as 12,5 and 1.000.000 do a comma."""
    return {mark for found in numbers if len(found) == 1 for mark in found}


def open_reading(text: str, found: Readings) -> str:
    """Why a number is refused, and what to do."""
    small, large = sorted(found.values())
    return (
        f"{text.strip()} may be {small.normalize():f} or {large:f}, and nothing else in the "
        "column settles it. Save the numbers without marks between thousands or needless decimals."
    )


def _plain(text: str) -> str:
    """With ordinary digits, spaces and minus, and without what marks it as text."""
    if not text.isascii():
        # Only spaces and wide forms are replaced: a footnote's ² must not become a digit.
        text = re.sub(r"[\s\uff01-\uff5e]", lambda c: unicodedata.normalize("NFKC", c[0]), text)
        text = text.replace("−", "-")
    return FORCED_TEXT.sub(r"\1", text.strip()).removeprefix("'")
