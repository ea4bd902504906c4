"""A real, headless LibreOffice Calc for tests, with a private profile.

The fixture `calc` has no extension, and `calc_with_addin` has ours:

    with calc.open(path) as book:
        book.set("successes", 12)
        assert book.get("Results!C2") == pytest.approx(0.75)

A reference is a defined name, "Sheet!A1:B2", or "A1" on the first sheet. Numbers are read as
floats, errors as their text, and both a blank and "" as None.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import uuid
from pathlib import Path

import pytest

from bayes_xl.hosts.calc import office
from bayes_xl.hosts.calc.extension import extension_files, write_extension
from tests.drivers.remote import Remote

# Calc would trust the values stored in a workbook, and show nothing of its own.
ALWAYS_RECALCULATE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode" oor:op="fuse"><value>0</value></prop></item></oor:items>"""


def unavailable(reason):
    """Skip on a user's machine, but never let CI pass without the test."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def require_calc():
    if os.name != "posix" or office.find_programs() is None:
        unavailable("needs LibreOffice on Linux or macOS; see .ci/install-calc")


def private_profile(folder):
    """Variables that keep LibreOffice's settings and all its extensions inside `folder`."""
    (folder / "user").mkdir(parents=True)
    (folder / "user/registrymodifications.xcu").write_text(ALWAYS_RECALCULATE)
    return {
        "UserInstallation": folder.as_uri(),
        "UNO_SHARED_PACKAGES_CACHE": (folder / "shared").as_uri(),
        "LC_ALL": "C.UTF-8",
    }


def add_extension(profile, oxt):
    added = office.run("unopkg", "add", *office.repository_options(), oxt, variables=profile)
    assert added.returncode == 0, added.stdout


def python_with_uno():
    programs = office.find_programs()
    bundled = [programs / "python", programs.parent / "Resources/python"]
    system = shutil.which("python3", path=os.defpath)
    return next((path for path in bundled if path.exists()), system)


class Calc(Remote):
    """A running Calc."""

    def open(self, path):
        """A copy of a workbook, with every formula calculated afresh."""
        book = Book(self, self.ask("open", Path(path).resolve().as_uri()))
        book.recalculate()
        return book

    def new(self):
        return Book(self, self.ask("open", "private:factory/scalc"))

    def wizard(self, name):
        """A function's help, and the name and help of each argument."""
        return self.ask("wizard", name)


class Book:
    """An open workbook. After an edit, Calc updates what it would update for a user."""

    def __init__(self, calc, number):
        self._ask = lambda *request: calc.ask("on_book", number, *request)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._ask("close")

    @property
    def sheet_names(self):
        return self._ask("sheet_names")

    def get(self, reference):
        """The value of a cell, or the rows of a range."""
        rows = _with_blanks(self._ask("get", reference))
        return rows[0][0] if len(rows) == len(rows[0]) == 1 else rows

    def rows(self, sheet):
        """The rows of a sheet, from A1 to its last used cell."""
        return _with_blanks(self._ask("rows", sheet))

    def text(self, reference):
        """A cell as it is shown, in its number format."""
        return self._ask("text", reference)

    def set(self, reference, value):
        """Type a number, text, "=formula" or None, or rows of them, from the top left cell."""
        self._ask("set", reference, value if isinstance(value, list | tuple) else [[value]])

    def set_array(self, reference, formula):
        """Enter a formula into a range, as Ctrl+Shift+Enter does."""
        self._ask("set_array", reference, formula)

    def blank(self, reference):
        self._ask("blank", reference)

    def delete_rows(self, sheet, first, count=1):
        self._ask("delete_rows", sheet, first, count)

    def insert_rows(self, sheet, first, count=1):
        self._ask("insert_rows", sheet, first, count)

    def sort(self, reference, by, descending=False):
        """Sort the rows of a range that has no header, by the column whose letter is `by`."""
        self._ask("sort", reference, by, descending)

    def recalculate(self):
        self._ask("recalculate")

    def save(self, path):
        """Write a copy as .xlsx, .ods or .pdf."""
        self._ask("save", Path(path).resolve().as_uri())


def _with_blanks(rows):
    return [[None if value == "" else value for value in row] for row in rows]


@contextlib.contextmanager
def running_calc(profile):
    pipe = f"bayes-xl-{uuid.uuid4().hex}"
    environment = office.environment() | profile
    soffice = subprocess.Popen(
        [office.program("soffice"), "--headless", "--norestore", f"--accept=pipe,name={pipe};urp;"],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        with subprocess.Popen(
            [python_with_uno(), Path(__file__).parent / "drivers/office.py", pipe],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as driver:
            yield Calc(driver)
        soffice.wait(timeout=30)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(soffice.pid, signal.SIGKILL)
        soffice.wait()


@contextlib.contextmanager
def calc_in(folder, extension=None):
    """Calc with a new profile in `folder`, and with the extension that has these files, if any."""
    profile = private_profile(folder)
    if extension:
        add_extension(profile, write_extension(folder, extension))
    with running_calc(profile) as running:
        yield running


@pytest.fixture(scope="session")
def calc(tmp_path_factory):
    require_calc()
    with calc_in(tmp_path_factory.mktemp("calc")) as running:
        yield running


@pytest.fixture(scope="session")
def calc_with_addin(tmp_path_factory):
    require_calc()
    with calc_in(tmp_path_factory.mktemp("calc"), extension_files()) as running:
        yield running
