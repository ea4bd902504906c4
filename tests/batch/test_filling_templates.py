"""`fill` and `recalc` on each of our own templates."""

import csv
import shutil
from pathlib import Path

import pytest

import bayes_xl
from bayes_xl.books.layout.book import NO_ADDIN
from bayes_xl.books.templates import TEMPLATES
from bayes_xl.xlsx.workbook import Workbook
from tests.templates import built
from tests.xlsx.samples import assert_calc_agrees, stored

WORKBOOKS = Path(__file__).parents[2] / "workbooks"
WITH_INPUTS = [name for name in TEMPLATES if name != "functions"]


@pytest.fixture
def template(name, tmp_path):
    return Path(shutil.copy(WORKBOOKS / f"{name}.xlsx", tmp_path))


def write_other_inputs(template):
    """A table of one row, with twice each count and nine tenths of each share."""
    book = Workbook(template)
    examples = {n: book.constant(c) for n, c in book.named_cells.items()}
    inputs = {
        n: x * (2 if x > 1 else 0.9 if x < 1 else 1)
        for n, x in examples.items()
        if type(x) is float
    }
    with template.with_suffix(".csv").open("w", newline="") as file:
        csv.writer(file).writerows([inputs, [f"{x:.6g}" for x in inputs.values()]])
    return template.with_suffix(".csv")


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_snapshot_shows_what_the_template_does_and_no_banner(name, tmp_path):
    template = tmp_path / f"{name}.xlsx"
    template.write_bytes(built(name))  # here, since a fit's tenth digit depends on the libraries
    snapshot = stored(bayes_xl.recalc(template, values=True).path)
    assert snapshot.keys() == stored(template).keys()
    for cell, value in stored(template).items():
        # Densities, and differences of probabilities, keep fewer digits than results do.
        noise = 1e-9 if cell.startswith(("Workings!", "Integrals!")) else 1e-12
        close = value if isinstance(value, str) else pytest.approx(value, rel=1e-12, abs=noise)
        assert snapshot[cell] == close, cell
    assert NO_ADDIN not in snapshot.values()


@pytest.mark.parametrize("name", WITH_INPUTS)
def test_a_filled_template_agrees_with_calc(template, calc_with_addin, tmp_path):
    [path] = bayes_xl.fill(template, write_other_inputs(template), tmp_path / "out").workbooks
    assert stored(path) != stored(template)
    # A curve's height is the difference of two probabilities, over a small step. Where they differ
    # only in the last digits, Calc makes it 0.
    assert_calc_agrees(calc_with_addin, path, noise=1e-9)
