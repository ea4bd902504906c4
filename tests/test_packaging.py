"""The package works away from the checkout, installed from a wheel or from a git URL."""

import os
import shutil
import subprocess
import sys

import openpyxl
import pytest

from tests.wheel import CHECKOUT, built_wheel


def git_url():
    if not (shutil.which("git") and (CHECKOUT / ".git").exists()):
        pytest.skip("needs a git checkout")
    return f"git+{CHECKOUT.as_uri()}"


@pytest.mark.parametrize("source", [built_wheel, git_url])
def test_an_installed_copy_reports_and_carries_the_add_in(source, tmp_path):
    site = tmp_path / "site"

    def python(*arguments):
        command, environment = [sys.executable, *arguments], os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    python(
        "-m",
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        site,
        source(),
    )
    assert python("-c", "import bayes_xl; print(bayes_xl.__file__)").startswith(str(site))
    assert (site / "bayes_xl/addin/bayes_xl.xlam").is_file()

    (tmp_path / "lots.csv").write_text("lot,defects,inspected\nA,0,25\n")
    python("-m", "bayes_xl", "report", "lots.csv", "-o", "lots.xlsx")
    results = openpyxl.load_workbook(tmp_path / "lots.xlsx", data_only=True)["Results"]
    assert dict(zip(*results.values, strict=True))["Mean"] == pytest.approx(1 / 27)
