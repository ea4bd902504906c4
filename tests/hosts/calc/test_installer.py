"""install, doctor and uninstall for Calc, from the built wheel, with a private profile."""

import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from bayes_xl.errors import BayesError
from bayes_xl.hosts.calc import installer, office
from bayes_xl.hosts.calc.extension import DESCRIPTION, IDENTIFIER, MANIFEST
from bayes_xl.hosts.installation import Note
from tests.calc import add_extension, private_profile, require_calc, running_calc
from tests.wheel import AWKWARD_NAME, built_wheel

ANSWER = "=BETA_PROB_GT(13,4,0.5) gives 0.98936 through Calc"


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """The programs of a new environment that has the wheel, and borrows our dependencies."""
    require_calc()
    folder = tmp_path_factory.mktemp("wheel") / AWKWARD_NAME
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    subprocess.run([*pip, "install", "-q", "--no-deps", "--no-index", built_wheel()], check=True)
    packages = next(folder.glob("lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(str(Path(pytest.__file__).parents[1]))
    return folder / "bin"


@pytest.fixture
def profile(tmp_path):
    require_calc()
    return private_profile(tmp_path / AWKWARD_NAME)


@pytest.fixture
def bayes_xl(scripts, profile, tmp_path):
    """Run a command with the environment activated, and give what it printed."""

    def run(*arguments, status=0):
        done = subprocess.run(
            [scripts / "bayes-xl", *arguments],
            env=os.environ | profile | {"PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}"},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run


def test_install_makes_formulas_work_and_can_be_repeated(bayes_xl, profile):
    assert ANSWER in bayes_xl("install")
    assert ANSWER in bayes_xl("install", "calc")
    assert ANSWER in bayes_xl("doctor")
    with running_calc(profile) as calc, calc.new() as book:
        book.set("A1", "=LAPLACE_RULE(3,6)")
        assert book.get("A1") == 0.5


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere LibreOffice brings its own Python")
def test_install_warns_against_starting_calc_from_an_active_environment(bayes_xl):
    assert "Start LibreOffice from the menu" in bayes_xl("install")


def test_uninstall_removes_ours_alone_and_can_be_repeated(bayes_xl, profile, tmp_path):
    with zipfile.ZipFile(tmp_path / "other.oxt", "w") as other:
        description = DESCRIPTION.format(version=1).replace(IDENTIFIER, "org.example.other")
        other.writestr("description.xml", description)
        other.writestr("META-INF/manifest.xml", MANIFEST.partition("<m:file")[0] + "</m:manifest>")
    add_extension(profile, tmp_path / "other.oxt")
    bayes_xl("install")
    assert "Removed" in bayes_xl("uninstall")
    assert "Nothing was installed" in bayes_xl("uninstall", "calc")
    left = office.run("unopkg", "list", *office.repository_options(), variables=profile).stdout
    assert "other.oxt" in left
    assert "bayesxl" not in left
    assert "not installed.\n        Run: bayes-xl install calc" in bayes_xl("doctor", status=1)


def test_install_while_calc_is_open(bayes_xl, profile):
    with running_calc(profile) as calc, calc.new() as book:
        book.set("A1", "=1+1")
        assert "Close LibreOffice, then run: bayes-xl doctor" in bayes_xl("install", status=1)
        assert book.get("A1") == 2
    assert ANSWER in bayes_xl("doctor")


def test_doctor_knows_an_extension_that_runs_another_python(bayes_xl, profile, monkeypatch):
    for name, value in profile.items():
        monkeypatch.setenv(name, value)
    installer.install()
    assert "another Python.\n        Run: bayes-xl install calc" in bayes_xl("doctor", status=1)
    assert ANSWER in bayes_xl("install")


def test_doctor_says_why_the_worker_does_not_start(bayes_xl, scripts):
    bayes_xl("install")
    worker = next(scripts.parent.glob("lib/*/site-packages/bayes_xl/hosts/calc/worker.py"))
    hidden = worker.rename(worker.with_suffix(".hidden"))
    try:
        assert "No module named 'bayes_xl.hosts.calc.worker'" in bayes_xl("doctor", status=1)
    finally:
        hidden.rename(worker)


@pytest.fixture
def old_office(tmp_path, monkeypatch):
    """A mock of an old LibreOffice with no support for Python."""
    if sys.platform != "linux":
        pytest.skip("only Linux distributions split LibreOffice up")
    for name in "soffice", "unopkg":
        (tmp_path / name).write_text("#!/bin/sh\necho LibreOffice 7.4.7.2\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.usefixtures("old_office")
def test_doctor_knows_an_old_and_incomplete_libreoffice():
    findings = installer.diagnose()
    version = next(findings)
    assert isinstance(version, Note)
    assert version.endswith("\nUpdate to LibreOffice 25.2 or later.")
    with pytest.raises(BayesError, match="python3-uno"):
        next(findings)
    with pytest.raises(BayesError, match="python3-uno"):
        installer.install()
