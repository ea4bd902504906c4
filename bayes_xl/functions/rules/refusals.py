"""Spreadsheet errors, and the reasons behind them."""

from dataclasses import dataclass

import numpy as np

from bayes_xl.core.arrays import Bools

NUM, VALUE, NA = "#NUM!", "#VALUE!", "#N/A"

# Each of Excel's errors, with its CVErr code.
ERROR_CODES = {
    "#NULL!": 2000,
    "#DIV/0!": 2007,
    VALUE: 2015,
    "#REF!": 2023,
    "#NAME?": 2029,
    NUM: 2036,
    NA: 2042,
    "#GETTING_DATA": 2043,
    "#SPILL!": 2045,
    "#CONNECT!": 2046,
    "#BLOCKED!": 2047,
    "#UNKNOWN!": 2048,
    "#FIELD!": 2049,
    "#CALC!": 2050,
    "#BUSY!": 2051,
}

INEXACT = "these values are too extreme for an answer to the promised accuracy"
OVERFLOW = NUM, "the result is too large for a cell to hold"


@dataclass
class Refusal(Exception):
    """Why a result is an error, in an analyst's words. Raised, it is the whole call's result."""

    error: str
    argument: str
    value: float | str
    reason: str


def show(content: float | str) -> str:
    """A cell's content within a sentence, short enough for Excel's 255 characters."""
    if isinstance(content, float):
        return repr(content).removesuffix(".0").replace("nan", "not a number")
    if content in ERROR_CODES:
        return f"the error {content}"
    if not content:
        return "blank"
    return f'"{content[:30]}…"' if len(content) > 30 else f'"{content}"'


@dataclass
class ConditionFailed(Exception):
    """Some rows fail a `require`. The others are computed again without them."""

    met: Bools
    argument: str
    advice: str
    error: str


def require(met: Bools | np.bool_ | bool, argument: str, advice: str, error: str = NUM) -> None:
    """Refuse the rows where `met` is false, or the whole list in a list function.

    The reason reads "<argument> is <its value>: <advice>".
    """
    rows = np.asarray(met)
    if np.count_nonzero(rows) < rows.size:
        raise ConditionFailed(rows, argument, advice, error)
