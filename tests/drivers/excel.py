"""Plays Excel under Wine for tests/wine.py.

The installed add-in's VBA runs in an interpreter. What it asks of Windows is real: the registry,
xlwings' DLL, and the COM server that the DLL starts.
"""

import contextlib
import ctypes
import io
import os
import statistics
import time
import winreg
from pathlib import Path
from types import SimpleNamespace

from pyopenvba.exceptions import VBARuntimeError
from pyopenvba.interpreter._intrinsics import intrinsic
from pyopenvba.interpreter._objects import VBAObject, method
from pyopenvba.interpreter._values import VBAArray, VBAErrorValue
from remote import serve
from variants import VT_BSTR, Variant, from_com, invoke
from vba import excel_with

# In VBA, because only a VBA function can set the argument `result`.
DLL_ENTRY = """
Public Function XLPyDLLActivateAuto(ByRef result As Variant, ByVal launchLine As String, ByVal mode As Long) As Long
    Dim outcome As Variant
    outcome = ActivateInDll(launchLine, mode)
    If IsObject(outcome(1)) Then Set result = outcome(1) Else result = outcome(1)
    XLPyDLLActivateAuto = outcome(0)
End Function
"""  # noqa: E501


class Server(VBAObject):
    seconds = 0.0

    def __init__(self, address):
        self.address = address

    @method
    def CallUDF(self, module, name, arguments):
        start = time.perf_counter()
        result = invoke(self.address, "CallUDF", module, name, arguments)
        Server.seconds += time.perf_counter() - start
        return result


@intrinsic("GetSetting", "AppName", "Section", "Key")
def get_setting(interpreter, application, section, name):
    path = rf"Software\VB and VBA Program Settings\{application}\{section}"
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, path) as key:
            return winreg.QueryValueEx(key, name)[0]
    except FileNotFoundError:
        return ""


@intrinsic("LoadLibraryA", "dllPath")
def load_library(interpreter, path):
    return float(bool(ctypes.windll.kernel32.LoadLibraryA(path.encode("mbcs"))))


@intrinsic("ActivateInDll", "launchLine", "mode")
def activate_in_dll(interpreter, command, mode):
    start, result = time.perf_counter(), Variant()
    dll = ctypes.windll.bayesxl64  # By name alone, as a Declare finds it.
    status = dll.XLPyDLLActivateAuto(ctypes.byref(result), command.encode("mbcs"), int(mode))
    Server.seconds += time.perf_counter() - start
    outcome = from_com(result) if result.kind == VT_BSTR else Server(result.payload.pointer)
    return VBAArray([(0, 1)], items=[float(status), outcome])


def as_json(value):
    if isinstance(value, list):
        return [as_json(item) for item in value]
    return {"CVErr": value.number} if isinstance(value, VBAErrorValue) else value


class Excel:
    def __init__(self):
        ctypes.oledll.ole32.CoInitialize(None)
        self.model = excel_with(
            Path(os.environ["APPDATA"], "Microsoft/Excel/XLSTART/bayes_xl.xlam")
        )
        self.model.add_module(DLL_ENTRY, name="Windows")
        self.model.evaluate("Worksheets.Add(, Worksheets(1))")
        self.model.sheet(1).sheet.Activate()

    def evaluate(self, expression, cells):
        """A VBA expression's value, once the two sheets hold just `cells`."""
        for sheet in self.model.sheets():
            sheet.sheet.vba_get("UsedRange").vba_call("Clear")
        for reference, value in cells.items():
            sheet, _, address = reference.rpartition("!")
            self.model.sheet(sheet or "Sheet1").set_value(address, value)
        return as_json(self.model.evaluate(expression))

    def seconds_per_call(self, expression, cells, calls):
        """The median time in the DLL and the server. The interpreter's own is left out."""
        self.evaluate(expression, cells)
        times = []
        for _ in range(calls):
            Server.seconds = 0.0
            self.model.evaluate(expression)
            times.append(Server.seconds)
        return statistics.median(times)

    def end_server(self):
        """Make the add-in's Python end abruptly."""
        command = get_setting(None, "bayes-xl", "install", "command")
        server = activate_in_dll(None, command, 1).get([1])
        with contextlib.suppress(VBARuntimeError):
            invoke(server.address, "Exec", "import os; os._exit(1)")

    def import_functions(self):
        """The VBA that xlwings' Import Functions writes, and the help that it registers."""
        from xlwings.udfs import generate_vba_wrapper

        from bayes_xl import udfs

        source = io.StringIO()
        generate_vba_wrapper("bayes_xl.udfs", udfs, source, SimpleNamespace(Name="Book1.xlsm"))
        found = [getattr(udfs, name).__xlfunc__ for name in udfs.__all__]
        helps = {f["name"]: [f["ret"]["doc"], [arg["doc"] for arg in f["args"]]] for f in found}
        return source.getvalue(), helps


serve(Excel())
