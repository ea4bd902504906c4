"""Every spreadsheet function as an xlwings UDF, such as `BETA_PROB_GT(13, 4, 0.5)`.

They take and return cell values. Our Excel add-in, xlwings' own Import Functions and xlwings Lite
all load this module.
"""

import atexit
import gc
import sys
from inspect import Parameter, Signature
from typing import Any

# Searching the libraries' new objects for garbage would take a tenth of the start-up time.
_was_collecting = gc.isenabled()
gc.disable()
try:
    # From deep in our own imports, SciPy's would cross the end of a block of CPython's call stack
    # thousands of times, and each crossing allocates a new block.
    import scipy.special  # noqa: F401

    from bayes_xl.functions import FUNCTIONS, call
    from bayes_xl.functions.declaration import CATEGORY, Function

    _had_xlwings = "xlwings" in sys.modules
    import xlwings as xw
finally:
    # This pair moves the objects to the oldest generation, so the next collection skips them.
    gc.freeze()
    gc.unfreeze()
    if _was_collecting:
        gc.enable()

# On Windows, importing xlwings adds an exit hook that ends every Excel process with no window, and
# its unsaved work. A program that imported xlwings itself keeps the hook.
if not _had_xlwings and (_windows := sys.modules.get("xlwings._xlwindows")):
    atexit.unregister(_windows.cleanup)

# Left to itself, xlwings turns a column into a row, and an error into a blank.
NO_CONVERSION = {"ndim": "natural", "err_to_str": True}


def _as_udf(function: Function, recorded: bool = True) -> Any:
    """`call` for one function. Any argument may be left out, and the cell rules deal with that."""
    name, kind = function.name, Parameter.POSITIONAL_OR_KEYWORD
    signature = Signature([Parameter(a.name, kind, default=a.default) for a in function.arguments])

    def udf(*cells: Any, **named: Any) -> Any:
        if named:  # Binding is slow, so plain calls skip it.
            bound = signature.bind(*cells, **named)
            bound.apply_defaults()
            cells = bound.args
        return call(name, *cells, recorded=recorded)

    udf.__name__ = udf.__qualname__ = name
    udf.__doc__ = function.help
    udf.__annotations__ = {}  # xlwings would take type hints for converters.
    udf.__signature__ = signature  # type: ignore[attr-defined]
    for argument in function.arguments:
        udf = xw.arg(argument.name, doc=argument.wizard_help, **NO_CONVERSION)(udf)
    return xw.func(category=CATEGORY, volatile=function.volatile)(udf)


def __getattr__(name: str) -> Any:
    """`preview_NAME` is NAME without BAYES_ERRORS, for the calls that Excel may make again."""
    if function := FUNCTIONS.get(name.removeprefix("preview_")):
        return _as_udf(function, recorded=False)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


globals().update({name: _as_udf(function) for name, function in FUNCTIONS.items()})
__all__ = list(FUNCTIONS)
