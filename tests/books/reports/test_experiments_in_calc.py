"""Experiments in a real spreadsheet: no edit, sort or deletion leaves a stale number or verdict."""

import re

import openpyxl
import pytest
from openpyxl.utils import get_column_letter

from tests.reports import BY_DEVICE, EXPERIMENT, is_error, near, records, stored_rows

HEADER = "date device variant orders refunds visitors revenue sd crashes hours".split()  # noqa: SIM905
CELLS = [
    ("Phone", "Control", 100, 10, 2000, 2.0, 9.0, 30, 410.5),
    ("Phone", "New", 126, 12, 2000, 2.4, 9.5, 24, 402.0),
    ("Phone", "Bold", 90, 9, 2000, 1.9, 9.0, 33, 399.25),
    ("Laptop", "Control", 80, 7, 1000, 4.0, 14.0, 9, 250.0),
    ("Laptop", "New", 92, 9, 1000, 4.4, 15.0, 12, 261.5),
    ("Laptop", "Bold", 50, 8, 1000, 2.5, 11.0, 8, 240.0),
]
STEADY = [HEADER, *((f"2026-03-0{day}", *cell) for day in (1, 2) for cell in CELLS)]
RAMP = [*STEADY, ("2026-03-03", "Phone", "Control", 450, 45, 9000, 2.0, 9.0, 130, 1800.0)]
RAMP += [("2026-03-03", *cell) for cell in CELLS[1:]]
UNDATED = [HEADER[1:], *CELLS]
METRICS = BY_DEVICE | {
    "successes": ["orders", "refunds"],
    "trials": "visitors",
    "mean": "revenue",
    "sd": "sd",
    "events": "crashes",
    "exposure": "hours",
    "lower": ["refunds", "crashes"],
}
REPORTS = {"undated": (UNDATED, METRICS), "ramp": (RAMP, METRICS | {"date": "date"})}
MORE_REPORTS = {
    "a mean, at its end": (STEADY, METRICS | {"date": "date", "goal": "revenue", "final": True}),
    "events": (STEADY, METRICS | {"date": "date", "goal": "crashes", "threshold": 0.01}),
    "bad split": (EXPERIMENT, BY_DEVICE | {"shares": "1,1,1", "interval": "hdi"}),
    "many tests": ([*EXPERIMENT[:3], *EXPERIMENT[5:]], BY_DEVICE),
    "a lead that fails the cross-check": (
        [("variant", "m", "sd", "n"), ("A", 2, 20, 18_000), ("B", 1.5, 7, 2000)],
        {"arm": "variant", "mean": "m", "sd": "sd", "trials": "n"},
    ),
    "an outlier": (
        [("variant", "m", "sd", "n"), ("A", 2, 15, 9000), ("B", 11, 900, 9000)],
        {"arm": "variant", "mean": "m", "sd": "sd", "trials": "n"},
    ),
    "no spread": (
        [("variant", "m", "sd", "n"), ("A", -0.1, 2, 50), ("B", 1, 2, 50), ("C", 3, 0, 9)],
        {"arm": "variant", "mean": "m", "sd": "sd", "trials": "n"},
    ),
}
ADVICE = re.compile(r"A row of Results lacks|The findings were made|.* must be")
COMPARISONS = "P(best)", "P(beats control)", "Lift lower", "Finding"


with_and_without_dates = pytest.mark.parametrize("opened", REPORTS, indirect=True)


@pytest.fixture
def opened(request, make, host, dialect):
    rows, options = REPORTS[getattr(request, "param", "ramp")]
    report = make(rows, formulas=dialect, **options)
    with host.open(report.path) as book:
        yield book, report, rows, options


def stored(report):
    book = openpyxl.load_workbook(report.path, data_only=True)
    rows = {sheet.title: sheet.iter_rows(values_only=True) for sheet in book}
    return {name: [[*map(as_calc_shows, row)] for row in sheet] for name, sheet in rows.items()}


def as_calc_shows(value):
    if hasattr(value, "toordinal"):
        return value.toordinal() - 693_594
    return None if value == "" else value


def differences(book, report):
    """The cells that show something other than they do in the report."""
    return [
        (name, shown, value)
        for name, rows in stored(report).items()
        if name != "About"
        for shown_row, row in zip(book.rows(name), rows, strict=False)
        for shown, value in zip(shown_row, row, strict=False)
        if shown != (pytest.approx(value, rel=1e-8, abs=1e-12) if type(value) is float else value)
    ]


def assert_withdrawn(book):
    """Every overall number and verdict shows an error, and the headline says why."""
    assert ADVICE.match(book.get("Headline"))
    assert is_error(book.get("Decision"))
    for name in {"Scorecard", "Trend"} & {*book.sheet_names}:
        assert all(is_error(value) for row in book.rows(name)[1:] for value in row[2:] if value)
    for row in records(book.rows("Results"))[:2]:
        assert all(row[header] is None or is_error(row[header]) for header in COMPARISONS)


def sort(book, sheet, by):
    header, *rows = book.rows(sheet)
    book.sort(f"{sheet}!A2:{get_column_letter(len(header))}{len(rows) + 1}", by, descending=True)


@pytest.mark.parametrize("name", ["ramp", *MORE_REPORTS])
def test_calc_works_out_the_stored_values(make, host, dialect, name):
    rows, options = (REPORTS | MORE_REPORTS)[name]
    report = make(rows, formulas=dialect, **options)
    assert not any(is_error(v) for sheet in stored(report).values() for row in sheet for v in row)
    with host.open(report.path) as book:
        assert differences(book, report) == []


def test_the_verdicts_follow_the_level(opened, make, dialect):
    book, report, rows, options = opened
    level = 0.5 if report.decision == "Undecided" else 0.9999
    fresh = make(rows, formulas=dialect, level=level, **options)
    assert fresh.decision != report.decision
    book.set("Level", level)
    assert (book.get("Decision"), book.get("Headline")) == (fresh.decision, fresh.findings[0])
    assert [row[-1] or "" for row in book.rows("Scorecard")[1:]] == fresh.scorecard["Verdict"]
    for sheet, shown, value in differences(book, fresh):
        assert dialect == "portable"  # only its stored intervals cannot follow
        is_banner = value is None and shown.startswith("Results that show #N/A")
        assert is_error(shown) or is_banner or shown == re.sub(r", between .*y", "", value), sheet


@with_and_without_dates
def test_editing_a_count(opened, make, dialect):
    book, _, rows, options = opened
    book.set("Results!C3", 19)
    book.set("revenue!D3", 19)
    if dialect == "portable" or "date" in options:
        assert_withdrawn(book)
    else:
        edited = [list(row) for row in rows]
        edited[2][rows[0].index("orders")] = edited[2][rows[0].index("revenue")] = 19
        assert differences(book, make(edited, formulas=dialect, **options)) == []


@pytest.mark.parametrize(
    "edit",
    [
        lambda book: book.delete_rows("Results", 3),
        lambda book: book.delete_rows("crashes", 7),
        lambda book: book.blank("Results!C2"),
        lambda book: book.set("Results!B2", [["New"], ["Control"]]),
        lambda book: book.set("Results!A8", [["Watch", "New", 5, 50]]),
        lambda book: book.delete_rows("Workings", 19),  # an arm of the goal's table
    ],
)
def test_what_cannot_be_followed_withdraws_the_findings(opened, edit):
    book, *_ = opened
    edit(book)
    assert_withdrawn(book)


@pytest.mark.parametrize(("name", "value"), [("SmallestLift", 0.5), ("PriorBeta", 400)])
def test_other_settings(opened, make, dialect, name, value):
    book, _, rows, options = opened
    book.set(name, value)
    changed = {"smallest_lift": value} if name == "SmallestLift" else {"prior": (1, value)}
    for _, shown, _ in differences(book, make(rows, formulas=dialect, **options | changed)):
        says_so = re.match("Results that show|What shows|The report was made with", str(shown))
        assert says_so or (
            dialect == "portable" and (not shown or is_error(shown) or ADVICE.match(shown))
        )


def test_sorting_results(opened, dialect):
    book, report, *_ = opened
    sort(book, "Results", "C")
    if dialect == "addin":
        assert_withdrawn(book)
        return
    assert book.get("Headline") == report.findings[0]
    assert not [sheet for sheet, *_ in differences(book, report) if sheet in ("Scorecard", "Trend")]
    before = {(*row[:2],): row for row in stored_rows(report.path, "Results")}
    assert all(row == [*map(near, before[*row[:2]])] for row in book.rows("Results"))


def test_the_scorecard_and_the_trend_may_be_sorted_and_cut(opened):
    book, report, *_ = opened
    for sheet in {"Scorecard", "Trend"} & {*book.sheet_names}:
        before = {(*row[:2],): row for row in book.rows(sheet)}
        sort(book, sheet, "D")
        book.delete_rows(sheet, 2)
        assert all(row == before[*row[:2]] for row in book.rows(sheet))
    points = [shown for sheet, shown, _ in differences(book, report) if sheet == "Workings"]
    assert all(is_error(shown) or shown % 1 == 0 for shown in points)  # or the number of a row
    assert book.get("Headline") == report.findings[0]


@with_and_without_dates
def test_only_what_the_findings_can_follow_looks_editable(opened, dialect):
    _, report, _, options = opened
    book = openpyxl.load_workbook(report.path)
    yellow = {
        (sheet.title, row[0].value)
        for sheet in book
        for row in sheet
        if any(cell.fill.fgColor.rgb == "FFFFF8DC" for cell in row)
    }
    if dialect == "portable":
        assert yellow == {("Summary", "Level"), ("Summary", "Key")}
    else:
        assert (("Results", "Phone") in yellow) == ("date" not in options)


def test_arms_that_differ_only_in_letter_case_are_summed_apart(make, calc):
    rows = [("variant", "successes", "trials"), ("A", 10, 100), ("b", 20, 200), ("B", 40, 300)]
    with calc.open(make(rows, arm="variant").path) as book:
        sizes = {row["Arm"]: row["Size"] for row in records(book.rows("Scorecard"))}
    assert sizes == {"A": 100, "b": 200, "B": 300}
