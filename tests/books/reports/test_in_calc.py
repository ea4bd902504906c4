"""Reports in a real spreadsheet: the stored values are its own, and no edit leaves a stale one.

After an edit, every number on show must be what a new report of the edited table would hold. The
other tests check new reports against independent references.
"""

import re

import openpyxl
import pytest
from openpyxl.utils import get_column_letter

from tests.reports import (
    BY_DEVICE,
    EXPERIMENT,
    REVERSAL,
    SITES,
    is_error,
    near,
    records,
    stored_rows,
    tables_with,
)

# Many ties, which the ranking must not show as one row twice.
MANY = [SITES[0], *((f"Site {n}", n * 7 % 5, 20 + n % 3) for n in range(30))]
REPORTS = {
    "sites": (SITES, {"threshold": 0.2}),
    "hdi": (SITES, {"interval": "hdi"}),
    "closed": ([*SITES, ("Closed", 0, 0), ("Even", 5, 10)], {}),
    "many": (MANY, {"threshold": 0.2, "lower_is_better": True, "interval": "upper"}),
}
MORE_REPORTS = {
    "experiment": (EXPERIMENT, BY_DEVICE | {"threshold": 0.1}),
    "reversal": (REVERSAL, {"group": "case", "arm": "treatment", "lower_is_better": True}),
    "one row": (SITES[:2], {"threshold": 0.2, "interval": "lower"}),
    "one row, hdi": (SITES[:2], {"interval": "hdi", "prior": "jeffreys"}),
    "no labels": ([row[1:] for row in SITES], {"prior": "fit"}),
    "no trials": ([*SITES, ("Closed", 0, 0)], {}),
    "prior alone": ([*SITES, ("Closed", 0, 0), ("New", 0, 1)], {"threshold": 0.01}),
    "too few": ([SITES[0], ("A", 200, 10_000), ("B", 230, 10_000), ("C", 0, 10)], {"arm": "site"}),
    "stray": ([SITES[0], ("A", 200, 10_000), ("B", 6_000, 10_000), ("C", 0, 3)], {"arm": "site"}),
    "long names": ([SITES[0], *((name * 12, *counts) for name, *counts in SITES[1:])], {}),
    "tied": ([SITES[0], ("A", 20, 100), ("B", 20, 100)], {"arm": "site"}),
    "awkward labels": ([SITES[0], ("=1+1", 9, 20), ("a*", 5, 20), ("A*", 3, 9)], {"arm": "site"}),
    "rare": ([SITES[0], ("A", 3, 2_000_000), ("B", 40, 9_000_000)], {"threshold": 0.000003}),
}
NOT_NUMBERS = ("Unchanged", "In order")
ADVICE = re.compile(
    r"A row of Results lacks|The findings were made|What shows #N|Mend or|.* must be"
)


class Session:
    """A report that is open in Calc."""

    def __init__(self, book, make, rows, options, path):
        self.book, self.make, self.options, self.path = book, make, dict(options), path
        self.header = rows[0]
        self.successes = get_column_letter(len(self.header) - 1)

    @property
    def table(self):
        """The labels and counts that Results now holds."""
        rows = (row[: len(self.header)] for row in self.book.rows("Results")[1:])
        return [self.header, *((*row[:-2], *map(int, row[-2:])) for row in rows)]

    def sort(self):
        header, *rows = self.book.rows("Results")
        cells = f"Results!A2:{get_column_letter(len(header))}{len(rows) + 1}"
        self.book.sort(cells, by=self.successes, descending=True)

    def findings(self):
        rows = self.book.rows("Summary")
        end = next(number for number, row in enumerate(rows) if row[0] == "Settings")
        return [row[0] for row in rows[3:end] if row[0]]

    def assert_nothing_stale(self):
        """Returns how many cells of Results and of the Summary's tables show errors."""
        fresh = self.make(self.table, formulas="values", **self.options)
        for finding in self.findings():
            assert finding in fresh.findings or ADVICE.match(finding)
        errors = assert_agree(
            records(self.book.rows("Results")),
            records(stored_rows(fresh.path, "Results")),
            key=self.header[:-2],
        )
        summary, fresh_summary = self.book.rows("Summary"), stored_rows(fresh.path, "Summary")
        assert tables_with(summary, "Up to the bar")
        assert tables_with(summary, "Worth, in trials")
        for column in "Up to the bar", "Worth, in trials":
            pairs = zip(*(tables_with(s, column) for s in (summary, fresh_summary)), strict=True)
            for shown, expected in pairs:
                errors += self._assert_table(shown, expected)
        return errors

    def _assert_table(self, shown, expected):
        name = next(iter(shown[0]))
        hidden = [row for row in shown if is_error(row[name])]
        assert all(is_error(row["Mean"]) and is_error(row["Lower"]) for row in hidden)
        return len(hidden) + assert_agree([r for r in shown if r not in hidden], expected, [name])


def assert_agree(shown, expected, key):
    by_key = {tuple(row[name] for name in key): row for row in expected}
    errors = 0
    for row in shown:
        right = by_key[tuple(row[name] for name in key)]
        for header, value in row.items():
            if is_error(value):
                errors += 1
            elif header and header not in NOT_NUMBERS and value is not None:
                assert value == near(right[header]), (header, row)
    return errors


@pytest.fixture(params=REPORTS)
def session(request, make, host, dialect):
    rows, options = REPORTS[request.param]
    path = make(rows, formulas=dialect, **options).path
    with host.open(path) as book:
        session = Session(book, make, rows, options, path)
        session.has_stored = dialect == "portable" and options.get("interval") == "hdi"
        yield session


@pytest.mark.parametrize("name", REPORTS | MORE_REPORTS)
def test_calc_works_out_the_stored_values(make, host, dialect, name):
    rows, options = (REPORTS | MORE_REPORTS)[name]
    path = make(rows, formulas=dialect, **options).path
    with host.open(path) as book:
        for sheet in book.sheet_names:
            for shown, stored in zip(book.rows(sheet), stored_rows(path, sheet), strict=True):
                assert not any(map(is_error, shown))
                assert shown == [near(value) for value in stored[: len(shown)]]


def test_editing_a_count(session):
    session.book.set(f"Results!{session.successes}2", 19)
    assert bool(session.assert_nothing_stale()) == session.has_stored


def test_changing_the_settings(session):
    for name, value, option in ("Level", 0.8, {"level": 0.8}), ("PriorBeta", 9, {"prior": (1, 9)}):
        session.book.set(name, value)
        session.options |= option
        assert bool(session.assert_nothing_stale()) == session.has_stored


def test_changing_the_threshold_leaves_everything_live(make, host, dialect):
    rows, options = REPORTS["sites"]
    path = make(rows, formulas=dialect, **options).path
    with host.open(path) as book:
        book.set("Threshold", 0.15)
        session = Session(book, make, rows, options | {"threshold": 0.15}, path)
        assert session.assert_nothing_stale() == 0


@pytest.mark.parametrize("which", [0, 1, -1])
def test_deleting_a_row(session, which):
    session.book.delete_rows("Results", range(2, len(session.table) + 1)[which])
    session.assert_nothing_stale()
    assert bool(ADVICE.match(session.findings()[0])) == session.has_stored


def test_sorting(session):
    session.sort()
    assert session.assert_nothing_stale() == 0


def test_sorting_and_then_editing(session):
    session.sort()
    session.book.set(f"Results!{session.successes}3", 1)
    session.assert_nothing_stale()


@pytest.mark.parametrize("typed", [None, "n/a", -1, 1e6])
def test_a_count_that_is_blank_or_bad(session, typed):
    """A blank must not pass for 0, least of all where the count was 0."""
    counts = [row[-2] for row in session.table[1:]]
    entry = counts.index(min(counts))
    session.book.set(f"Results!{session.successes}{entry + 2}", typed)

    row = records(session.book.rows("Results"))[entry]
    results = [row[header] for header in row if header not in (*session.header, *NOT_NUMBERS)]
    assert all(is_error(value) or value is None for value in results[2:])
    assert all(map(ADVICE.match, session.findings()))
    assert all(map(is_error, plotted(session)[0]["values"]))


@pytest.mark.parametrize("name", ["PriorAlpha", "Level"])
def test_a_blank_setting(session, name):
    session.book.blank(name)
    (advice,) = session.findings()
    assert "must be" in advice
    for row in records(session.book.rows("Results")):
        assert all(is_error(row[header]) for header in ("Mean", "Lower", "Upper"))


def test_a_row_added_below_the_table_is_not_passed_over(session):
    rows = session.table
    session.book.set(f"Results!A{len(rows) + 1}", [["More", *rows[1][1:]]])
    assert all(map(ADVICE.match, session.findings()))


def test_the_summary_gives_the_right_row_numbers_after_an_insertion(make, host, dialect):
    with host.open(make(SITES, formulas=dialect).path) as book:
        book.insert_rows("Results", 2)
        (ranking,) = tables_with(book.rows("Summary"), "Rank")
        sites = [book.get(f"Results!A{row['Row of Results']:.0f}") for row in ranking]
        assert sites == [row["site"] for row in ranking]
        assert sites == ["Centre", "North", "West", "East", "South"]


def test_the_charts_follow_a_sort_and_an_edit(session):
    session.sort()
    session.book.set(f"Results!{session.successes}3", 1)
    tables = tables_with(session.book.rows("Summary"), "Up to the bar")
    for chart, table in zip(plotted(session), tables, strict=True):
        assert chart["names"] == [next(iter(row.values())) for row in table]
        for ends, row in zip(chart["bars"], table, strict=True):
            if not any(map(is_error, ends)):
                start, below, above = ends
                drawn = start, start + below, start + below + above
                assert drawn == pytest.approx((row["Lower"], row["Mean"], row["Upper"]))


def plotted(session):
    """What Calc now holds in the cells that each chart draws."""

    def read(reference):
        return [row[0] for row in session.book.get(reference.replace("$", ""))]

    charts = []
    for chart in openpyxl.load_workbook(session.path)["Summary"]._charts[:1]:  # then the funnel
        columns = [read(series.val.numRef.f) for series in chart.series]
        labels = chart.series[0].cat
        names = read((labels.strRef or labels.numRef).f)
        bars = list(zip(*columns, strict=True))
        charts.append({"names": names, "bars": bars, "values": [v for bar in bars for v in bar]})
    return charts
