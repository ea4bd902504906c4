"""A report that is sent on shows the same in Gnumeric, which has no add-in."""

import openpyxl
import pytest

from tests.books.reports.test_experiments_in_calc import METRICS, RAMP, STEADY
from tests.books.reports.test_ranking import BY_STORE, BY_WARD, SALES, STORES, WARDS
from tests.gnumeric import recalculated
from tests.reports import SITES

REPORTS = {
    "a ramp": (RAMP, METRICS | {"date": "date"}),
    "a mean": (STEADY, METRICS | {"date": "date", "goal": "revenue", "shares": "1,1,1"}),
    "arms that differ in case": ([SITES[0], ("a", 10, 90), ("A", 30, 90)], {"arm": "site"}),
    "rates": (SITES, {}),
    "rates that pass": (SITES, {"threshold": 0.05}),
    "events that pass": (WARDS[:-1], BY_WARD | {"threshold": 0.1}),
    "amounts that pass": (SALES, BY_STORE | {"threshold": 8}),
    "means": (STORES, BY_STORE),
    "means that pass": (STORES, BY_STORE | {"threshold": 0}),
}


@pytest.mark.parametrize("name", REPORTS)
def test_gnumeric_arrives_at_the_stored_values(make, name):
    rows, options = REPORTS[name]
    path = make(rows, **options).path
    shown, differences = recalculated(path, {}), []
    for sheet in openpyxl.load_workbook(path, data_only=True):
        for cell in (cell for row in sheet.iter_rows() for cell in row):
            value = shown.get((sheet.title, cell.row, cell.column))
            is_number = isinstance(cell.value, int | float)
            if value != (pytest.approx(cell.value, rel=1e-5) if is_number else cell.value or None):
                differences.append((sheet.title, cell.coordinate, cell.value, value))
    assert differences == []


def test_gnumeric_counts_the_rows_that_pass_a_threshold(make):
    report = make([*SITES, ("Tiny", 0, 1)], threshold=0.01)
    assert report.findings[0].endswith("in 1, by the prior alone.")
    assert report.findings[0] in recalculated(report.path, {}).values()
