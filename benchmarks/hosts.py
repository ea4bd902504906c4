"""What one cell costs through real Calc, and through xlwings' DLL and COM server under Wine.

Run `python -m benchmarks.hosts`, after .ci/install-calc and .ci/install-wine.
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from bayes_xl import udfs
from bayes_xl.functions import FUNCTIONS
from bayes_xl.hosts.calc.extension import extension_files
from benchmarks.measure import best_time, duration, print_table
from tests.calc import calc_in
from tests.formulas import lay_out
from tests.wine import vba_call, windows_in

CELLS = 50


class Costs(NamedTuple):
    """Seconds for one cell that holds a function's example, with its arguments in other cells."""

    python: float
    calc: float
    com: float


def in_python(function):
    return best_time(partial(getattr(udfs, function.name), *function.example), budget=0.1)


def in_calc(calc, function):
    cells, formula = lay_out(function.name, function.example)
    with calc.new() as book:
        for address, value in cells.items():
            book.set(address, value)
        asking = best_time(book.recalculate, budget=0.05)  # Our own request is no part of the cost.
        book.set("Z1", [[f"={formula}"]] * CELLS)
        book.recalculate()  # Starting the worker is no part of it either.
        return (best_time(book.recalculate, budget=0.5) - asking) / CELLS


def through_com(excel, function):
    """Leaves out the VBA, which an interpreter runs here."""
    return excel.ask("seconds_per_call", *vba_call(function.name, function.example), CELLS)


def per_cell_costs(names=()):
    """The costs of the named functions, or of all."""
    with (
        TemporaryDirectory() as folder,
        calc_in(Path(folder, "calc"), extension_files()) as calc,
        windows_in(Path(folder)) as windows,
    ):
        windows.bayes_xl("install", "excel")
        with windows.excel() as excel:
            return {
                name: Costs(in_python(f), in_calc(calc, f), through_com(excel, f))
                for name, f in FUNCTIONS.items()
                if not names or name in names
            }


def run(names=()):
    header = "function", "Python alone", "through Calc", "through COM under Wine"
    rows = ((name, *map(duration, costs)) for name, costs in per_cell_costs(names).items())
    print_table("One cell through each host", header, rows)


if __name__ == "__main__":
    run()
