"""Start xlwings' COM server through its DLL, as the add-in does, without importing xlwings.

Importing it registers an exit hook that ends every Excel process that has no window.
"""

import ctypes
import sys
from importlib.metadata import distribution
from pathlib import Path

from bayes_xl.errors import BayesError
from bayes_xl.hosts.installation import PYTHON_OPTIONS

assert sys.platform == "win32"

START, STOP = 1, -1
# The DLL fills in $(CLSID). The first import makes a broken package fail at once.
SERVE = "import bayes_xl.udfs, xlwings; xlwings.serve('$(CLSID)')"


class Variant(ctypes.Structure):
    """COM's VARIANT, as far as one that holds an object or text."""

    _fields_ = (
        ("kind", ctypes.c_ushort),
        ("reserved", ctypes.c_ushort * 3),
        ("pointer", ctypes.c_void_p),
        ("record", ctypes.c_void_p),
    )


def xlwings_dll(bits: int) -> Path:
    """The DLL for a 32-bit or 64-bit Excel. Either one works with any Python."""
    xlwings = distribution("xlwings")
    name = f"xlwings{bits}-{xlwings.version}.dll"
    # pip puts it at the top of the environment, or of the user's own packages.
    for folder in Path(str(xlwings.locate_file("xlwings"))).parents:
        if (folder / name).is_file():
            return folder / name
    raise BayesError(
        f"{name} is missing. Run: python -m pip install --force-reinstall --no-deps xlwings"
    )


def launch_line() -> str:
    """The command that starts the server, with no console window and no shell."""
    python = ansi_path(Path(sys.executable).with_name("pythonw.exe"))
    return f'"{python}" {" ".join(PYTHON_OPTIONS)} -c "{SERVE}"'


def ansi_path(path: Path) -> str:
    """A name for `path` in the system's code page, which is all that VBA passes to a DLL."""
    short_name = ctypes.create_unicode_buffer(32_768)
    ctypes.windll.kernel32.GetShortPathNameW(str(path), short_name, len(short_name))
    for name in str(path), short_name.value:
        if name and name.encode("mbcs", "replace").decode("mbcs") == name:
            return name
    raise BayesError(
        f"Excel cannot reach {path}, since some of its letters are not in this computer's "
        "language for non-Unicode programs. Change that in Windows' region settings."
    )


def activate(dll: ctypes.WinDLL, command: str, mode: int) -> int:
    """The address of the server's IDispatch. The DLL starts the server if it has none."""
    result = Variant()
    if dll.XLPyDLLActivateAuto(ctypes.byref(result), command.encode("mbcs"), mode):
        raise BayesError(" ".join(ctypes.wstring_at(result.pointer).split()))
    return int(result.pointer or 0)


def call_once(dll_path: Path, command: str, name: str, *arguments: float) -> object:
    """Start a server, call one function, and stop it."""
    import pythoncom  # type: ignore[import-untyped]

    dll = ctypes.WinDLL(str(dll_path))
    server = pythoncom.ObjectFromAddress(activate(dll, command, START), pythoncom.IID_IDispatch)
    try:
        call_udf = server.GetIDsOfNames("CallUDF")
        method = pythoncom.DISPATCH_METHOD
        return server.Invoke(call_udf, 0, method, True, "bayes_xl.udfs", name, arguments)
    except pythoncom.com_error as error:
        # Where Python raised, the DLL has put the traceback's last line first.
        reason = error.excepinfo[2].partition("\n")[0] if error.excepinfo else error.strerror
        raise BayesError(reason) from error
    finally:
        del server  # Released while there is still a server to tell.
        activate(dll, command, STOP)
