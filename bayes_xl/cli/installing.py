"""The commands that set up a spreadsheet program: install, uninstall and doctor."""

import sys
from collections.abc import Callable, Iterable
from enum import StrEnum
from importlib import import_module
from types import ModuleType
from typing import Annotated

import typer

from bayes_xl.errors import BayesError
from bayes_xl.hosts.installation import Note

EXCEL_ELSEWHERE = "Excel on a Mac or the web uses xlwings Lite instead: see docs/lite.md."


class Host(StrEnum):
    EXCEL = "excel"
    CALC = "calc"


HostArgument = Annotated[
    Host | None,
    typer.Argument(help="The spreadsheet program. If left out, each one that is found."),
]


def install(host: HostArgument = None) -> None:
    """Add the functions to Excel or LibreOffice Calc, and test them there."""
    _for_each(host, _install)
    print("Ready. Restart the spreadsheet program, and type =BETA_PROB_GT(13,4,0.5) in a cell.")


def uninstall(host: HostArgument = None) -> None:
    """Remove what `install` added. Workbooks and the Python package stay."""
    _for_each(host, _uninstall)


def doctor(host: HostArgument = None) -> None:
    """Check the set-up, and say how to mend what is wrong."""
    _for_each(host, lambda installer: installer.diagnose())


def _installers() -> dict[Host, ModuleType]:
    hosts = list(Host) if sys.platform == "win32" else [Host.CALC]
    return {host: import_module(f"bayes_xl.hosts.{host}.installer") for host in hosts}


def _choose(host: Host | None) -> list[ModuleType]:
    """The host that is named, or else each one that is present or that has our add-in."""
    installers = _installers()
    if host in installers:
        return [installers[host]]
    if host:
        raise BayesError(f"The Excel add-in needs Windows. {EXCEL_ELSEWHERE}")
    if found := [each for each in installers.values() if each.is_present() or each.is_installed()]:
        return found
    raise BayesError(f"Found neither Excel for Windows nor LibreOffice. {EXCEL_ELSEWHERE}")


def _for_each(host: Host | None, job: Callable[[ModuleType], Iterable[str]]) -> None:
    """Do a job and print its findings. One host's fault does not stop the next."""
    failed = []
    for installer in _choose(host):
        print(installer.TITLE, flush=True)
        try:
            for finding in job(installer):
                _show("note" if isinstance(finding, Note) else "ok", finding)
        except (BayesError, OSError) as error:
            _show("FAULT", str(error))
            failed.append(installer.TITLE)
    if failed:
        raise BayesError(f"Mend the fault shown for {' and '.join(failed)}.")


def _install(installer: ModuleType) -> Iterable[str]:
    installer.install()
    yield from installer.diagnose()


def _uninstall(installer: ModuleType) -> Iterable[str]:
    if not installer.is_installed():
        return ["Nothing was installed."]
    installer.uninstall()
    return ["Removed."]


def _show(status: str, text: str) -> None:
    print(f"  {status:<6}{text}".replace("\n", "\n" + " " * 8), flush=True)
