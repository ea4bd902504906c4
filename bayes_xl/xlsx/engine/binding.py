"""One workbook in formulon, through the C interface of its WebAssembly module.

formulon's own Python wrapper compiles the module at every start, and shares one instance, which a
single failure ends for the whole process.
"""

import ctypes
import logging
import os
import struct
import sys
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from threading import Thread
from typing import Any

import wasmtime
from wasmtime import _bindings as ffi

from bayes_xl.cells.addresses import Area, cell_area
from bayes_xl.cells.values import Error, Position, Value
from bayes_xl.errors import BayesError
from bayes_xl.files.writing import whole_file
from bayes_xl.xlsx.names import Unsupported

_ERROR_NAMES = """#NULL! #DIV/0! #VALUE! #REF! #NAME? #NUM! #N/A #GETTING_DATA #SPILL! #CALC!
    #FIELD! #BLOCKED! #CONNECT! #EXTERNAL! #BUSY! #PYTHON! #UNKNOWN!"""
_ERRORS = [Error(name) for name in _ERROR_NAMES.split()]  # In the order of formulon's codes.
_NUMBER, _BOOL, _TEXT, _ERROR = 1, 2, 3, 4  # The kinds of a value.
_VALUE = struct.Struct("<i4xd")  # A kind, then a number. Other kinds keep a code or an address.
_FIVE_INTEGERS = struct.Struct("q8x" * 5)  # As wasmtime takes arguments: 16 bytes for each.
_MOST_TEXT_BYTES = 1 << 20


@cache
def _compiled() -> tuple[wasmtime.Engine, wasmtime.Module]:
    """formulon as machine code. Compiling takes seconds, so it is kept in the user's cache."""
    package = Path(getattr(find_spec("formulon"), "origin", ""))  # Importing it takes 0.1 s.
    source = package.with_name("_wasm").joinpath("formulon_capi.wasm").read_bytes()
    caches = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.cache"
    path = Path(caches, "bayes-xl", f"formulon-{zlib.crc32(source):08x}.cwasm").expanduser()
    settings = wasmtime.Config()
    settings.memory_init_cow = False  # It would write a temporary file.
    settings.memory_may_move = False  # `Engine` reads and writes it by its address.
    if sys.platform != "win32":
        import resource

        if 0 < (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) < 1 << 36:
            settings.memory_reservation = limit // 8  # In place of 4 GB, which ulimit -v forbids.
    engine = wasmtime.Engine(settings)
    with suppress(OSError, wasmtime.WasmtimeError):  # Not there, or made for another processor.
        return engine, wasmtime.Module.deserialize(engine, path.read_bytes())
    logging.getLogger(__name__).warning("Preparing the calculation engine, for a few seconds.")
    module = wasmtime.Module(engine, source)
    with suppress(BayesError, OSError), whole_file(path, force=True) as draft:
        draft.write_bytes(module.serialize())
    return engine, module


class Engine:
    """An instance of formulon, with its own memory. Any failure raises Unsupported."""

    def __init__(self) -> None:
        engine, module = _compiled()
        self._store = store = wasmtime.Store(engine)
        store.set_wasi(wasmtime.WasiConfig())  # A clock and random numbers, but no files.
        linker = wasmtime.Linker(engine)
        linker.define_wasi()
        on_growth = wasmtime.FuncType([wasmtime.ValType.i32()], [])
        linker.define_func("env", "emscripten_notify_memory_growth", on_growth, lambda _: None)
        self._exports: dict[str, Any] = dict(linker.instantiate(store, module).exports(store))
        self._memory = ctypes.addressof(self._exports["memory"].data_ptr(store).contents)
        self._prepared = cache(self._prepare)
        self._invoke("_initialize")
        self._in, self._out = (self._invoke("malloc", _MOST_TEXT_BYTES) for _ in range(2))
        self._results = (ctypes.c_uint32 * 8).from_address(self._memory + self._out)

    def load(self, xlsx: bytes, sheets: Iterable[str]) -> None:
        self._in = self._invoke("malloc", max(len(xlsx), _MOST_TEXT_BYTES))
        if not self._in:
            raise Unsupported("is too large")
        self._call("workbook_load", xlsx, len(xlsx), self._out)
        self._book = self._results[0]
        self._sheets = {name: index for index, name in enumerate(sheets)}
        self._call("workbook_set_iterative_enabled", self._book, 0)
        now = struct.pack("<6i", *datetime.now().timetuple()[:6])  # Its own clock is in UTC.
        self._call("workbook_set_pinned_now", self._book, now)

    def is_builtin(self, function: str) -> bool:
        with suppress(Unsupported):
            self._call("function_metadata", function, self._out)
            return bool(self._results[3] != 3)  # Availability 3 needs an online service.
        return False

    def add_sheet(self, name: str) -> None:
        self._call("workbook_add_sheet", self._book, name)
        self._sheets[name] = len(self._sheets)

    def set_rows(self, corner: Area, rows: Sequence[Sequence[Value]]) -> Area:
        """Write values from a cell onwards, and return their area."""
        area = corner.resized(len(rows), len(rows[0]))
        for position, value in zip(area.positions(), chain(*rows), strict=True):
            cell = cell_area(area.sheet, position)
            if value is None:
                self._on_cell("set_blank", cell)
            elif isinstance(value, Error):
                self._on_cell("set_error", cell, _ERRORS.index(value))
            elif isinstance(value, str | bool):
                self._on_cell("set_text" if isinstance(value, str) else "set_bool", cell, value)
            else:
                self._on_cell("set_number", cell, float(value))
        return area

    def set_formula(self, cell: Area, formula: str) -> None:
        """The formula is a dynamic array formula, whatever the cell held before."""
        self._on_cell("set_formula", cell, formula)

    def formula(self, cell: Area) -> str:
        """A formula as Excel would show it, with @ for each implicit intersection."""
        self._on_cell("get_formula", cell, self._out)
        return self._text(self._results[0]).removeprefix("=")

    def spill(self, cell: Area) -> Area:
        """All the cells that a formula has filled."""
        self._on_cell("spill_info", cell, self._out)
        rows, columns, spills = self._results[2:5]
        return cell.resized(rows, columns) if spills else cell

    def calculate(self, area: Area | None = None) -> None:
        """Bring every formula up to date, or only those that an area needs."""
        if area:
            bounds = self._sheets[area.sheet], area.top, area.bottom, area.left, area.right
            self._call("workbook_partial_recalc", self._book, struct.pack("<5I", *bounds), 0)
            return
        is_done = []

        def run() -> None:
            with suppress(Unsupported):
                self._call("workbook_recalc", self._book)
                is_done.append(True)

        thread = Thread(target=run, daemon=True)  # The main thread stays free to hear Ctrl-C.
        thread.start()
        while thread.is_alive():
            thread.join(0.1)
        # Past 1 GB, formulon gives #NUM! for want of memory.
        if not is_done or self._exports["memory"].data_len(self._store) > 1 << 30:
            raise Unsupported("is too large or too deeply nested to calculate")

    def read(self, sheet: str, positions: Iterable[Position]) -> dict[Position, Value]:
        """The values of cells. This is `_invoke` with its set-up outside the loop."""
        call, slots = self._prepared("fm_workbook_get_value")
        values: dict[Position, Value] = {}
        index, results = self._sheets[sheet], self._results
        for position in positions:
            _FIVE_INTEGERS.pack_into(slots, 0, self._book, index, *position, self._out)
            call()
            kind, values[position] = _VALUE.unpack_from(results)
            if kind == _TEXT:
                values[position] = self._text(results[2])
            elif kind == _ERROR:
                values[position] = _ERRORS[results[2]]
            elif kind != _NUMBER:
                values[position] = bool(results[2]) if kind == _BOOL else None
        return values

    def value(self, cell: Area) -> Value:
        return self.read(cell.sheet, [cell.corner])[cell.corner]

    def formatted(self, number: float, code: str) -> str:
        """A number as a cell with this number format shows it."""
        _VALUE.pack_into(self._results, 16, _NUMBER, number)
        self._call(
            "workbook_format_value", self._book, self._out + 16, code, self._out, self._out + 4
        )
        return self._text(self._results[0])

    def _on_cell(self, action: str, cell: Area, *arguments: Any) -> None:
        sheet = self._sheets[cell.sheet]
        self._call(f"workbook_{action}", self._book, sheet, cell.top, cell.left, *arguments)

    def _call(self, function: str, *arguments: Any) -> None:
        """Call a C function. One argument may be text or bytes, and is passed by its address."""
        passed = list(arguments)
        for index, argument in enumerate(arguments):
            if isinstance(argument, str):
                argument = argument.encode(errors="replace")[: _MOST_TEXT_BYTES - 1] + b"\0"
            if isinstance(argument, bytes):
                ctypes.memmove(self._memory + self._in, argument, len(argument))
                passed[index] = self._in
        if self._invoke(f"fm_{function}", *passed):
            message = self._text(self._invoke("fm_last_error_message"))
            raise Unsupported(f"cannot be read ({message.removeprefix(f'fm_{function}: ')})")

    def _invoke(self, export: str, *numbers: float) -> int:
        call, slots = self._prepared(export)
        layout = "".join("d8x" if isinstance(number, float) else "q8x" for number in numbers)
        struct.pack_into(layout, slots, 0, *numbers)
        call()
        return int(struct.unpack_from("I", slots)[0])

    def _prepare(self, export: str) -> tuple[Any, Any]:
        """wasmtime's raw call of a function, and the slots for its arguments and its result.

        The typed call makes `fill` three times as slow, and its finalisers can swallow a Ctrl-C.
        """
        slots = (ffi.wasmtime_val_raw_t * 8)()
        trap = ctypes.pointer(ctypes.POINTER(ffi.wasm_trap_t)())
        function, store = ctypes.pointer(self._exports[export]._func), self._store._context()

        def call() -> None:
            if ffi.wasmtime_func_call_unchecked(store, function, slots, 8, trap) or trap[0]:
                raise Unsupported("is too large or too deeply nested to calculate")

        return call, slots

    def _text(self, address: int) -> str:
        return ctypes.string_at(self._memory + address).decode(errors="replace")
