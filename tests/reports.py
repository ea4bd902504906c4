"""Made-up tables for the report's tests, and ways to read a report back."""

import csv
from itertools import takewhile

import openpyxl
import pytest

SITES = [
    ("site", "successes", "trials"),
    ("North", 12, 40),
    ("South", 0, 25),
    ("East", 30, 100),
    ("West", 12, 40),
    ("Centre", 70, 90),
]
EXPERIMENT = [
    ("device", "variant", "successes", "trials"),
    ("Phone", "New", 130, 1000),
    ("Phone", "Control", 100, 1010),
    ("Phone", "Bold", 0, 30),
    ("Laptop", "Control", 60, 400),
    ("Laptop", "New", 95, 410),
    ("Laptop", "Bold", 64, 390),
    ("Watch", "Control", 9, 50),
]
# Surgery does better on both kinds of case, but it gets most of the hard ones.
REVERSAL = [
    ("case", "treatment", "successes", "trials"),
    ("Easy", "Drug", 720, 900),
    ("Easy", "Surgery", 92, 100),
    ("Hard", "Drug", 30, 100),
    ("Hard", "Surgery", 400, 900),
]
BY_DEVICE = {"group": "device", "arm": "variant"}


def write_table(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def stored_rows(path, sheet, *, formulas=False):
    """A sheet's rows as openpyxl reads them, with None for both a blank and ""."""
    rows = openpyxl.load_workbook(path, data_only=not formulas)[sheet].iter_rows(values_only=True)
    return [[None if value == "" else value for value in row] for row in rows]


def formulas_of(book):
    """The text of every formula, an array formula's too."""
    values = (c.value for sheet in book for row in sheet for c in row if c.data_type == "f")
    return [getattr(value, "text", value) for value in values]


def records(rows):
    """The rows below a header, each as a dictionary."""
    header, *body = rows
    return [dict(zip(header, row, strict=True)) for row in body]


def tables_with(rows, header):
    """The Summary's tables that have this column, each as records."""
    rows = [[_on_one_line(value) for value in row] for row in rows]
    starts = (number for number, row in enumerate(rows) if header in row[1:])
    return [records(list(takewhile(lambda row: row[0], rows[start:]))) for start in starts]


def _on_one_line(value):
    return value.replace("\n", " ") if isinstance(value, str) else value


def near(value):
    return pytest.approx(value, rel=1e-9, abs=1e-15) if isinstance(value, float) else value


def is_error(value):
    return isinstance(value, str) and value.startswith(("#", "Err:"))
