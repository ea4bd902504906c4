"""The commands that set up a spreadsheet program: install, uninstall and doctor."""

from collections.abc import Callable
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from bayes_xl.errors import BayesError

if TYPE_CHECKING:
    from bayes_xl.hosts.setups import Setup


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
    _for_each(host, _diagnose)


def _for_each(host: Host | None, job: Callable[["Setup"], bool]) -> None:
    """Do a job that says whether it went well. One host's fault does not stop the next."""
    from bayes_xl.hosts.setups import choose

    failed = []
    for setup in choose(host):
        print(setup.TITLE, flush=True)
        try:
            went_well = job(setup)
        except (BayesError, OSError) as error:
            _show("FAULT", str(error))
            went_well = False
        if not went_well:
            failed.append(setup.TITLE)
    if failed:
        raise BayesError(f"Mend the fault shown for {' and '.join(failed)}.")


def _install(setup: "Setup") -> bool:
    setup.install()
    return _diagnose(setup)


def _uninstall(setup: "Setup") -> bool:
    if setup.is_installed():
        setup.uninstall()
        _show("ok", "Removed.")
    else:
        _show("ok", "Nothing was installed.")
    return True


def _diagnose(setup: "Setup") -> bool:
    from bayes_xl.hosts.findings import Verdict

    verdicts = []
    for finding in setup.diagnose():
        _show(finding.verdict.value, finding.text)
        if finding.cure:
            _show("", finding.cure)
        verdicts.append(finding.verdict)
    return Verdict.FAULT not in verdicts


def _show(label: str, text: str) -> None:
    print(f"  {label:<6}{text}", flush=True)
