"""Install, remove and diagnose the Calc extension."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from bayes_xl.errors import BayesError
from bayes_xl.hosts.calc import extension, office
from bayes_xl.hosts.findings import (
    TEST_ARGUMENTS,
    TEST_FUNCTION,
    Finding,
    doubt,
    fault,
    fine,
    judge_answer,
)

TITLE = "LibreOffice Calc"
INSTALL = "Run: bayes-xl install calc"
READS_XLSX_FROM = (25, 2)

OFFICE_XML = "urn:oasis:names:tc:opendocument:xmlns"
TEST_FORMULA = f"{extension.SERVICE}.{TEST_FUNCTION}({';'.join(map(str, TEST_ARGUMENTS))})"
TEST_SHEET = f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="{OFFICE_XML}:office:1.0" xmlns:table="{OFFICE_XML}:table:1.0"
 xmlns:of="{OFFICE_XML}:of:1.2" office:version="1.2"
 office:mimetype="application/vnd.oasis.opendocument.spreadsheet">
<office:body><office:spreadsheet><table:table><table:table-row>
<table:table-cell table:formula="of:={TEST_FORMULA.upper()}"/>
</table:table-row></table:table></office:spreadsheet></office:body></office:document>"""


def is_present() -> bool:
    return office.find_programs() is not None


def is_installed() -> bool:
    return is_present() and _listing() is not None


def install() -> None:
    if problem := _python_support_fault():
        raise BayesError(f"{problem.text} {problem.cure}")
    with TemporaryDirectory() as folder:
        _change(
            "add", "--force", extension.write_extension(Path(folder), extension.extension_files())
        )


def uninstall() -> None:
    _change("remove", extension.IDENTIFIER)


def diagnose() -> Iterator[Finding]:
    yield _check_version()
    if problem := _python_support_fault() or _extension_fault() or _worker_fault():
        yield problem
        return
    owner = "all users, as root must" if office.repository_options() else "this user"
    yield fine(f"The extension is installed for {owner}, and runs {sys.executable}.")
    cure = "Calc loads an extension as it starts. Close LibreOffice, then run: bayes-xl doctor"
    yield judge_answer(_calculate_test_sheet(), "Calc", cure)


def _unopkg(command: str, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return office.run("unopkg", command, *office.repository_options(), *arguments)


def _change(command: str, *arguments: str | Path) -> None:
    done = _unopkg(command, *arguments)
    if done.returncode:
        said = " ".join(done.stdout.split())
        raise BayesError(
            f"LibreOffice refused. If it is open, close it and try again. It said: {said}"
        )


def _listing() -> str | None:
    """What LibreOffice says of our extension, or None if it does not have it."""
    listed = _unopkg("list", extension.IDENTIFIER)
    return None if listed.returncode else listed.stdout


def _check_version() -> Finding:
    said = office.run("soffice", "--version").stdout
    version = re.search(r"(\d+)\.(\d+)\.\d", said)
    if version is None:
        return fault(f"LibreOffice does not start. {said.strip()}", "Install it again.")
    found = f"LibreOffice {version[1]}.{version[2]} is in {office.find_programs()}."
    if (int(version[1]), int(version[2])) >= READS_XLSX_FROM:
        return fine(found)
    return doubt(
        f"{found} Typed formulas work, but those in an .xlsx file may show #NAME?.",
        "Update to LibreOffice {}.{} or later.".format(*READS_XLSX_FROM),
    )


def _python_support_fault() -> Finding | None:
    """Linux distributions package this part separately."""
    if sys.platform != "linux" or office.program("pythonloader.py").exists():
        return None
    return fault(
        "LibreOffice lacks its support for Python.",
        "Install the package python3-uno (Debian, Ubuntu) or libreoffice-pyuno (Fedora, SUSE).",
    )


def _extension_fault() -> Finding | None:
    listing = _listing()
    if listing is None:
        return fault("The extension is not installed.", INSTALL)
    if extension.version_of(extension.extension_files()) not in listing.split():
        return fault(
            "The extension is from another version of bayes-xl, or another Python.", INSTALL
        )
    return None


def _worker_fault() -> Finding | None:
    worker = subprocess.run(
        extension.WORKER_COMMAND, input="", capture_output=True, errors="replace"
    )
    if worker.returncode == 0:
        return None
    last_words = worker.stderr.strip().rpartition("\n")[2]
    cure = f"Install the bayes-xl package into {sys.executable} again, with pip."
    return fault(f"The worker does not start. {last_words}", cure)


def _calculate_test_sheet() -> float | str:
    """What Calc, with the user's own profile, makes of the test formula."""
    with TemporaryDirectory() as folder:
        sheet, result = Path(folder, "test.fods"), Path(folder, "result/test.fods")
        sheet.write_text(TEST_SHEET, encoding="utf-8")
        office.run(
            "soffice", "--headless", "--convert-to", "fods", "--outdir", result.parent, sheet
        )
        # soffice exits with 0 even when it fails.
        cell = ElementTree.parse(result).find(".//{*}table-cell") if result.exists() else None
    if cell is None:
        return "no answer"
    if cell.get(f"{{{OFFICE_XML}:office:1.0}}value-type") == "float":
        return float(cell.attrib[f"{{{OFFICE_XML}:office:1.0}}value"])
    return "".join(cell.itertext()).strip()
