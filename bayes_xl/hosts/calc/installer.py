"""Install, remove and diagnose the Calc extension."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from bayes_xl.errors import BayesError
from bayes_xl.hosts.calc import extension, office
from bayes_xl.hosts.installation import TEST_CALL, Note, check_answer, check_import

TITLE = "LibreOffice Calc"
INSTALL = "Run: bayes-xl install calc"
READS_XLSX_FROM = (25, 2)

# The self-test is an OpenDocument sheet: an older Calc finds no add-in's functions in an .xlsx.
ODF = "urn:oasis:names:tc:opendocument:xmlns"
FORMULA = "{}.{}({};{};{})".format(extension.SERVICE.upper(), *TEST_CALL)
SHEET = f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="{ODF}:office:1.0" xmlns:table="{ODF}:table:1.0"
 xmlns:of="{ODF}:of:1.2" office:version="1.2"
 office:mimetype="application/vnd.oasis.opendocument.spreadsheet">
<office:body><office:spreadsheet><table:table><table:table-row>
<table:table-cell table:formula="of:={FORMULA}"/>
</table:table-row></table:table></office:spreadsheet></office:body></office:document>"""


def is_present() -> bool:
    return office.find_programs() is not None


def is_installed() -> bool:
    return is_present() and _unopkg("list", extension.IDENTIFIER).returncode == 0


def install() -> None:
    _check_python_support()
    with TemporaryDirectory() as folder:
        oxt = extension.write_extension(Path(folder), extension.extension_files())
        _change("add", "--force", oxt)


def uninstall() -> None:
    _change("remove", extension.IDENTIFIER)


def diagnose() -> Iterator[str]:
    yield _check_version()
    _check_python_support()
    yield _check_extension()
    cure = "Calc loads an extension as it starts. Close LibreOffice, then run: bayes-xl doctor"
    yield check_answer(_self_test(), "Calc", cure)
    # On Linux, LibreOffice's Python takes its packages from the first python3 on the PATH.
    python = shutil.which("python3") if sys.platform == "linux" else None
    if python and (Path(python).parents[1] / "pyvenv.cfg").exists():
        yield Note(
            "This terminal's virtual environment would break LibreOffice's own Python.\n"
            "Start LibreOffice from the menu, or from another terminal."
        )


def _unopkg(command: str, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return office.run("unopkg", command, *office.repository_options(), *arguments)


def _change(command: str, *arguments: str | Path) -> None:
    done = _unopkg(command, *arguments)
    if done.returncode:
        said = " ".join(done.stdout.split())
        raise BayesError(f"Close LibreOffice, if it is open, and try again. It said: {said}")


def _check_version() -> str:
    said = office.run("soffice", "--version").stdout
    version = re.search(r"(\d+)\.(\d+)\.\d", said)
    if version is None:
        raise BayesError(f"LibreOffice does not start. {said.strip()}\nInstall it again.")
    found = f"LibreOffice {version[1]}.{version[2]} is in {office.find_programs()}."
    if (int(version[1]), int(version[2])) >= READS_XLSX_FROM:
        return found
    cure = "Update to LibreOffice {}.{} or later.".format(*READS_XLSX_FROM)
    return Note(f"{found} Typed formulas work, but those in an .xlsx file may show #NAME?.\n{cure}")


def _check_python_support() -> None:
    """Linux distributions package this part separately."""
    if sys.platform == "linux" and not office.program("pythonloader.py").exists():
        raise BayesError(
            "LibreOffice lacks its support for Python.\n"
            "Install the package python3-uno (Debian, Ubuntu) or libreoffice-pyuno (Fedora, SUSE)."
        )


def _check_extension() -> str:
    listed = _unopkg("list", extension.IDENTIFIER)
    if listed.returncode:
        raise BayesError(f"The extension is not installed.\n{INSTALL}")
    if extension.version_of(extension.extension_files()) not in listed.stdout.split():
        raise BayesError(f"The extension is from another version, or another Python.\n{INSTALL}")
    check_import(extension.WORKER)
    is_shared = office.repository_options()
    who = "all users (root can install no other way)" if is_shared else "this user"
    return f"The extension is installed for {who}, and runs {sys.executable}."


def _self_test() -> float | str:
    """What a headless Calc, with the user's own profile, gives for the test formula."""
    with TemporaryDirectory() as folder:
        sheet, out = Path(folder, "test.fods"), Path(folder, "out")
        sheet.write_text(SHEET, encoding="utf-8")
        office.run("soffice", "--headless", "--convert-to", "fods", "--outdir", out, sheet)
        result = out / sheet.name  # The only sign of success: soffice always exits with 0.
        cell = ElementTree.parse(result).find(".//{*}table-cell") if result.exists() else None
    if cell is None:
        return "no answer"
    values = {name.removeprefix(f"{{{ODF}:office:1.0}}"): value for name, value in cell.items()}
    if values.get("value-type") == "float":
        return float(values["value"])
    return "".join(cell.itertext()).strip()
