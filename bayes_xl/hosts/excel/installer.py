"""Install, remove and diagnose the Excel add-in, for this user alone."""

import contextlib
import os
import struct
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from bayes_xl.errors import BayesError
from bayes_xl.files.writing import whole_file
from bayes_xl.hosts.excel import registry, server
from bayes_xl.hosts.installation import TEST_CALL, XLAM, Note, check_answer, check_import

assert sys.platform == "win32"

TITLE = "Excel"
INSTALL = "Close Excel, then run: bayes-xl install excel"
PYTHON_BITS = 8 * struct.calcsize("P")

# Excel opens what is in XLSTART, and trusts its macros.
ADDIN = Path(os.environ["APPDATA"], "Microsoft/Excel/XLSTART", XLAM.name)
DLL_FOLDER = Path(os.environ["LOCALAPPDATA"], "bayes-xl")
DLLS = {bits: DLL_FOLDER / f"bayesxl{bits}.dll" for bits in (32, 64)}
OUR_FILES = (ADDIN, *DLLS.values())


def is_present() -> bool:
    return registry.has_excel()


def is_installed() -> bool:
    return any(path.exists() for path in OUR_FILES) or bool(registry.setting("command"))


def install() -> None:
    _check_python()
    originals = _originals()
    DLL_FOLDER.mkdir(exist_ok=True)
    settings = _settings()
    # What is right already is left alone, so that installing again works while Excel is open.
    for copy, original in originals.items():
        if not _is_copy(copy, original):
            _remove(copy)
            with whole_file(copy) as draft:
                draft.write_bytes(original.read_bytes())
    registry.save_settings(settings)


def uninstall() -> None:
    for path in OUR_FILES:
        _remove(path)
    with contextlib.suppress(OSError):  # It stays if it holds anything else.
        DLL_FOLDER.rmdir()
    registry.delete_settings()


def diagnose() -> Iterator[str]:
    yield _check_excel()
    for effect in registry.blocking_defender_rules():
        cure = "If formulas show #VALUE!, ask your administrator for an exclusion."
        yield Note(f"A rule of Microsoft Defender {effect}, which stops the add-in.\n{cure}")
    _check_python()
    yield _check_addin()
    yield _check_server()


def _originals() -> dict[Path, Path]:
    """Each file that install makes, and what it is a copy of. The add-in comes last."""
    dlls = {copy: server.xlwings_dll(bits) for bits, copy in DLLS.items()}
    return dlls | {ADDIN: XLAM}


def _settings() -> dict[str, str]:
    """What addin/excel/BayesServer.bas reads."""
    return {"folder": server.ansi_path(DLL_FOLDER), "command": server.launch_line()}


def _is_copy(copy: Path, original: Path) -> bool:
    return copy.is_file() and copy.read_bytes() == original.read_bytes()


def _remove(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except PermissionError as error:
        raise BayesError(f"{path} is in use or read-only. Close Excel, and try again.") from error


def _check_excel() -> str:
    if not is_present():
        return Note("Excel was not found. The add-in will load once Excel is installed.")
    bits = registry.excel_bits()
    if bits in (None, PYTHON_BITS):
        return "Excel is installed."
    return f"Excel is {bits}-bit and Python {PYTHON_BITS}-bit: the add-in has a DLL for each."


def _check_python() -> None:
    cure = "Install Python's 64-bit (x64) build from python.org, and bayes-xl into that."
    if "WindowsApps" in Path(sys.base_prefix).parts:
        text = "This Python is from the Microsoft Store, and Windows hides its files from Excel."
        raise BayesError(f"{text}\n{cure}")
    if sysconfig.get_platform() == "win-arm64":
        raise BayesError(f"This Python is for ARM64, and xlwings has no DLLs for that.\n{cure}")


def _check_addin() -> str:
    if not is_installed():
        raise BayesError(f"The add-in is not installed.\n{INSTALL}")
    for copy, original in _originals().items():
        if not _is_copy(copy, original):
            fault = "damaged, or from another version" if copy.is_file() else "missing"
            raise BayesError(f"{copy} is {fault}.\n{INSTALL}")
    if any(registry.setting(name) != value for name, value in _settings().items()):
        raise BayesError(f"The add-in is not set to run this Python, {sys.executable}.\n{INSTALL}")
    return f"The add-in is {ADDIN}, and runs {sys.executable}."


def _check_server() -> str:
    cure = "Security software may be stopping pythonw.exe. If not, install xlwings again with pip."
    try:
        answer = server.call_once(DLLS[PYTHON_BITS], registry.setting("command"), *TEST_CALL)
    except (BayesError, OSError) as error:
        check_import("bayes_xl.udfs")
        raise BayesError(f"Python does not answer. {error}\n{cure}") from error
    return check_answer(answer, "xlwings' DLL and COM server", cure)
