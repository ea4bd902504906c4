import itertools

import pytest

import bayes_xl
from tests.reports import write_table


@pytest.fixture
def make(tmp_path):
    """Write a report of these rows."""
    numbers = itertools.count()

    def make(rows, **options):
        table = write_table(tmp_path / "table.csv", rows)
        return bayes_xl.report(table, tmp_path / f"report-{next(numbers)}.xlsx", **options)

    return make


@pytest.fixture(params=["portable", "addin"])
def dialect(request):
    return request.param


@pytest.fixture
def host(request, dialect):
    return request.getfixturevalue("calc" if dialect == "portable" else "calc_with_addin")
