"""The process that answers Calc's calls, as pickles of built-in types over its standard streams.

It must not import xlwings, which on Windows ends windowless Excel processes when Python exits.
"""

import pickle
import struct
import sys
from typing import Any

from bayes_xl.functions import Result, call
from bayes_xl.functions.refusals import ERROR_CODES, NA, NUM, VALUE

# To Calc, an error is a quiet NaN with a code in its low bits.
QUIET_NAN = 0x7FF8_0000_0000_0000
CALC_ERRORS = {
    503: NUM,
    519: VALUE,
    521: "#NULL!",
    524: "#REF!",
    525: "#NAME?",
    532: "#DIV/0!",
    32767: NA,
}
_OWN_NANS = {
    error: struct.unpack("<d", struct.pack("<Q", QUIET_NAN | code))[0]
    for code, error in CALC_ERRORS.items()
}
NANS = dict.fromkeys(ERROR_CODES, _OWN_NANS[VALUE]) | _OWN_NANS


def _error_in(nan: float) -> str:
    (bits,) = struct.unpack("<Q", struct.pack("<d", nan))
    return CALC_ERRORS.get(bits & 0xFFFF, VALUE)


def _from_calc(argument: Any) -> Any:
    """Errors reach us only inside an array that another function returned."""
    if not isinstance(argument, tuple):
        return argument
    return [[cell if cell == cell else _error_in(cell) for cell in row] for row in argument]


def _to_calc(result: Result) -> tuple[tuple[float | str, ...], ...]:
    rows = result if isinstance(result, list) else [[result]]
    return tuple(
        tuple(NANS.get(cell, cell) if isinstance(cell, str) else cell for cell in row)
        for row in rows
    )


def serve() -> None:
    """Answer until Calc closes the pipe."""
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr  # A stray print would corrupt the answers.
    while True:
        try:
            name, cells = pickle.load(requests)
        except EOFError:
            return
        answers.write(pickle.dumps(_to_calc(call(name, *map(_from_calc, cells))), protocol=4))
        answers.flush()


if __name__ == "__main__":
    serve()
