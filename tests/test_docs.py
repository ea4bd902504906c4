"""The docs' commands and code run, and their links lead somewhere.

A block fenced as sh or python is run, in a copy of workbooks/. One fenced as text is not.
"""

import ast
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("addin/*.md")])
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def run_commands(block):
    for line in block.replace("\\\n", " ").splitlines():
        if words := shlex.split(line, comments=True):
            assert words[0] == "bayes-xl"
            subprocess.run([sys.executable, "-m", "bayes_xl", *words[1:]], check=True)


def run_code(block, names):
    """An expression followed by a comment such as `# 0.98936` must give that, to those digits."""
    for statement in ast.parse(block).body:
        code = ast.unparse(statement)
        shown = re.search(r"  # ([\d[].*)", block.splitlines()[statement.end_lineno - 1])
        if shown and isinstance(statement, ast.Expr):
            assert to_five_places(eval(code, names)) == ast.literal_eval(shown[1]), code
        else:
            exec(code, names)


def to_five_places(value):
    if isinstance(value, list):
        return list(map(to_five_places, value))
    return value if isinstance(value, str) else round(value, 5)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if {"sh", "python"} & dict(blocks(page)).keys()],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "workbooks", tmp_path / "workbooks")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in blocks(page):
        if language == "sh":
            run_commands(block)
        elif language == "python":
            run_code(block, names)


@every_page
def test_the_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@every_page
def test_the_links_lead_to_headings(page):
    def anchors(target):
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
        return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    links = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text(encoding="utf-8"))
    lost = [(n, a) for n, a in links if a not in anchors(page.parent / (n or page.name))]
    assert lost == []


def test_ci_runs_the_two_commands_of_the_readme():
    commands = [block for language, block in blocks(ROOT / "README.md") if language == "bash"]
    assert len(commands) == 2
    assert all(command.strip() in (ROOT / ".ci/run").read_text() for command in commands)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
