"""The spreadsheet programs that bayes-xl can be installed into."""

import sys
from collections.abc import Iterator
from typing import Protocol

from bayes_xl.errors import BayesError
from bayes_xl.hosts.calc import setup as calc
from bayes_xl.hosts.findings import Finding

EXCEL_ELSEWHERE = "Excel on a Mac or the web uses xlwings Lite instead: see docs/lite.md."


class Setup(Protocol):
    """What each host's `setup` module offers."""

    TITLE: str

    def is_present(self) -> bool: ...
    def is_installed(self) -> bool: ...
    def install(self) -> None: ...
    def uninstall(self) -> None: ...
    def diagnose(self) -> Iterator[Finding]: ...


SETUPS: dict[str, Setup] = {"calc": calc}
if sys.platform == "win32":
    from bayes_xl.hosts.excel import setup as excel

    SETUPS = {"excel": excel} | SETUPS


def choose(host: str | None) -> list[Setup]:
    """The host that is named, or else each one that is present or that has our add-in."""
    if host is None:
        found = [setup for setup in SETUPS.values() if setup.is_present() or setup.is_installed()]
        if not found:
            raise BayesError(f"Found neither Excel for Windows nor LibreOffice. {EXCEL_ELSEWHERE}")
        return found
    if host not in SETUPS:
        raise BayesError(f"The Excel add-in needs Windows. {EXCEL_ELSEWHERE}")
    return [SETUPS[host]]
