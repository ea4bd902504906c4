"""Spreadsheet errors, and the reasons behind them."""

from typing import NamedTuple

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


class Undefined(NamedTuple):
    """The error and the reason for a result that a computation left as NaN."""

    error: str
    reason: str


INEXACT = Undefined(NUM, "these values are too extreme for an answer to the promised accuracy")


class Unmet(Exception):
    """Some rows fail a condition. The others are computed again without them."""

    def __init__(self, met: Bools | bool, argument: str, advice: str, error: str) -> None:
        self.met, self.argument, self.advice, self.error = met, argument, advice, error


def require(met: Bools | np.bool_ | bool, argument: str, advice: str, error: str = NUM) -> None:
    """Refuse the rows where `met` is false, or the whole list in a list function.

    The reason reads "<argument> is <its value>: <advice>".
    """
    met = np.asarray(met)
    if np.count_nonzero(met) < met.size:
        raise Unmet(met, argument, advice, error)
