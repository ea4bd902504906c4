"""The number formats of our workbooks, and what kind of value any format shows."""

import re

GENERAL = "General"
TEXT = "@"
COUNT = "#,##0"
DECIMAL = "#,##0.00"
ANY_SIZE = "[=0]0;[<0.001]0.00E+00;#,##0.000#"  # for numbers that are not negative
PERCENT = "[<0.001]0.000%;[>0.999]0.000%;0.0%"
CHANCE = "[<0.001]0.000%;[>=0.999]0.000%;0.0%"  # a probability that is 0 or 1 only by rounding
FINE_PERCENT = "[<0.001]0.0000%;[>0.999]0.0000%;0.00%"
TYPED_PERCENT = "0.0####%"
WHOLE_PERCENT = "0%"
FRACTION = "#/###"
SIGNED_PERCENT = "+0.0%;-0.0%;0.0%"
SIGNED_DECIMAL = "+#,##0.00;-#,##0.00;0.00"


def shows_date(code: str) -> bool:
    return bool(re.search("[dy]|mmm", _symbols(code)))


def shows_time(code: str) -> bool:
    return bool(re.search("[hs]", _symbols(code)))


def shows_percent(code: str) -> bool:
    return "%" in _symbols(code)


def _symbols(code: str) -> str:
    """A format code without its literal text, colours and conditions."""
    return re.sub(r'"[^"]*"|[\\_*].|\[(?!h+\])[^\]]*\]', "", code.lower())
