"""Exports that are easily misread. Each file stands for a kind, with other forms of it beside."""

import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter

import bayes_xl
from bayes_xl.errors import BayesError, UsageError
from bayes_xl.tables import ReadOptions, read_records, read_table
from tests.tables.results import results

EXPORTS = Path(__file__).parent / "data" / "exports"
BY_DEVICE = "variant,device,users,conversions / A,Desktop,1000,50 / A,Mobile,900,40 / {} / "
BY_DEVICE += "B,Desktop,1000,62 / B,Mobile,900,70 / {}"
PAGES = "page,views,clicks / {} / /a,100,40 / /b,200,50 / {}"


@pytest.fixture
def table(save):
    return lambda source: save(source) if " / " in source else EXPORTS / source


@pytest.fixture
def read(table):
    return lambda source, **options: read_table(table(source), ReadOptions(**options))


@pytest.fixture
def report(table, tmp_path):
    return lambda source, **options: bayes_xl.report(table(source), tmp_path / "o.xlsx", **options)


def test_all_devices(read):
    dataset = read("all-devices.csv", arm="variant")
    assert results(dataset) == [("A", 100, 2000), ("B", 124, 2000)]
    assert "Left out the totals in rows 4 and 7." in dataset.notes


@pytest.mark.parametrize(
    "label", ["All Platforms", "(all)", "Combined", "", "NULL", "*", "Any kind"]
)
def test_subtotals_however_they_are_labelled(read, label):
    dataset = read(BY_DEVICE.format(f"A,{label},1900,90", f"B,{label},1900,132"), arm="variant")
    assert results(dataset) == [("A", 90, 1900), ("B", 132, 1900)]
    assert any(note.startswith("Left out the totals in rows 4 and 7") for note in dataset.notes)


@pytest.mark.parametrize(
    ("source", "rule", "users"),
    [
        ("all-deduplicated.csv", "device=All", 2000),
        (
            BY_DEVICE.format("A,All devices,1200,80", "B,All devices,1300,99"),
            "device=All devices",
            1900,
        ),
        (BY_DEVICE.format("A,,1850,90", "B,,1870,130"), "device=", 1900),
        (BY_DEVICE.format("A,Overall,2500,99", "B,Overall,1900,132"), "device=Overall", 1900),
    ],
)
def test_a_subtotal_that_does_not_add_up_is_asked_about(read, source, rule, users):
    with pytest.raises(UsageError, match=f'row 4.* a total\\?.*--exclude "{rule}"'):
        read(source, arm="variant", skip_invalid=True)
    assert [row[-1] for row in results(read(source, arm="variant", exclude=rule))] == [users] * 2


@pytest.mark.parametrize(
    "source",
    [
        "dash-total.csv",
        "Region,Name,wins,n / North,A,10,100 / North,B,30,200 / South,C,50,300 / --,--,90,600",
        "Region,Name,wins,n / North,A,13,101 / North,B,27,199 / England,,90,600 / South,C,50,300",
    ],
)
def test_a_total_with_a_dash_or_a_name_of_its_own(read, source):
    dataset = read(source, group="Region")
    assert results(dataset) == [("North", 40, 300), ("South", 50, 300)]
    assert any("Left out the total in row" in note for note in dataset.notes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("area,wins,n / N,3,30 / A,1,10 / B,2,20 / S,9,70 / A,4,40 / B,5,30", "row 2.*subtotals"),
        ("area,wins,n / A,1,10 / B,2,20 / N,3,30 / A,4,40 / B,5,30 / S,9,70", "row 7.*subtotals"),
        (
            "area,wins,n / Land,71,905 / N,30,402 / S,41,503 / a,11,201 / b,19,201 / c,41,503",
            "3 times the total in row 2",
        ),
    ],
)
def test_levels_of_a_hierarchy_are_not_added_up(read, text, message):
    with pytest.raises(BayesError, match=message):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "school,passed,n / All Saints,50,400 / Oak,10,100 / Elm,20,150",
        "source,clicks,views / Mail,5,100 / ,90,2000 / Search,9,300",
        "arm,wins,n / control,100,2000 / B,40,1000 / C,60,1000",
        "arm,wins,n / control,1000,20000 / B,487,10000 / C,513,10000",
        "arm,wins,n / A,50,1000 / B,50,1000 / C,70,1000 / D,70,1000",
        "rating,wins,n / Poor,1,10 / Average,2,20 / Good,3,30",
    ],
)
def test_a_plain_table_keeps_every_row(read, text):
    assert len(read(text)) == text.count(" / ")


def test_a_sum_that_chance_could_give_is_kept_and_pointed_out(read):
    text = "area,wins,n / Land,60,600 / A,10,100 / B,30,200 / C,20,300"
    dataset = read(text)
    assert len(dataset) == 4
    assert dataset.warnings[0].endswith('If it is a total, give --exclude "area=Land".')
    assert read(text, exclude="area=Land").warnings == read(text, arm="area").warnings == ()


def test_the_sum_of_many_small_rows_is_a_total(read):
    rows = " / ".join(f"R{k},{k % 2},{10 + k}" for k in range(6))
    dataset = read(f"area,wins,n / England,3,75 / {rows}")
    assert len(dataset) == 6
    assert "a guess" in dataset.notes[0]


@pytest.mark.parametrize(
    "source",
    [
        "trailing-total.csv",
        "Channel,Sessions,Conversions / Alder,100,12 / Birch,200,18 / ,300,30,Grand total",
        "Channel;Sessions;Conversions / ;300;30;Gesamtsumme / Alder;100;12 / Birch;200;18",
    ],
)
def test_a_total_labelled_at_the_end_of_its_row(read, source):
    assert results(read(source)) == [("Alder", 12, 100), ("Birch", 18, 200)]


@pytest.mark.parametrize(
    "source", ["top-rows.csv", PAGES.format("-,900,400", ""), PAGES.format("", ",290,90")]
)
def test_an_unlabelled_row_that_may_be_a_total_is_asked_about(read, source):
    options = {"successes": "Entrances", "trials": "Pageviews"} if "top" in source else {}
    with pytest.raises(UsageError, match=r"a total\?.*--exclude"):
        read(source, **options)


def test_account_totals(read):
    dataset = read("account-totals.csv")
    assert results(dataset) == [("Enabled", "Alder", 4, 100), ("Enabled", "Birch", 6, 200)]
    assert "rows 7, 8 and 9, which the rows do not add up to" in dataset.notes[-1]


@pytest.mark.parametrize("rows", [("Totals,900,400", ""), ("", "Total: Filtered pages,50,5")])
def test_a_total_over_rows_that_are_not_listed(read, rows):
    dataset = read(PAGES.format(*rows))
    assert results(dataset) == [("/a", 40, 100), ("/b", 50, 200)]
    assert "which the rows do not add up to" in dataset.notes[0]


@pytest.mark.parametrize(
    "source",
    [
        "question-row.csv",
        "id,Q1 / Response ID,Rate our new service / 7,Yes / 8,No / 9,Yes",
        "id,Q1,Q2 / ,Response,Open-Ended Response / 7,Yes,Fine / 8,No, / 9,Yes,",
    ],
)
def test_a_row_of_questions_is_no_answer(read, source):
    assert results(read(source, outcome="Q1", success="Yes")) == [(2, 3)]


@pytest.mark.parametrize(
    "source",
    [
        "no-trials.csv",
        "Kind,Clicks,Impressions / Cedar,0,0 / Alder,3,1000 / Birch,9,1000",
        "Kind,wins,losses / Alder,1,99 / Cedar,0,0 / Birch,20,80 / Elm,0,0",
    ],
)
def test_a_row_with_no_trials_is_not_the_highest(report, source):
    findings = report(source).findings
    assert "Birch" in findings[0]
    assert not any("Cedar" in finding for finding in findings[:3])


@pytest.mark.parametrize("name", ["no conversion", "No_Clicks", "non-responders"])
def test_a_negated_name_is_not_taken_for_successes(read, report, name):
    source = f"variant,users,{name} / A,100,95 / B,100,80"
    source = "no-conversion.csv" if name == "no conversion" else source
    with pytest.raises(UsageError, match="give --successes"):
        read(source, arm="variant")
    with pytest.raises(UsageError, match="--lower-is-better"):
        report(source, arm="variant", successes=name)


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("vaccine.csv", {}),
        ("arm,patients,Strokes / A,99,8 / B,99,16", {"successes": "strokes"}),
        ("arm,bought / A,yes / B,no", {"outcome": "bought", "success": "no"}),
        ("arm,latencyMs / A,3 / A,4 / B,5 / B,7", {"value": "latencyMs"}),
    ],
)
def test_the_direction_of_something_unwanted_is_asked_for(report, source, options):
    with pytest.raises(UsageError, match="--lower-is-better or --higher-is-better"):
        report(source, arm="arm", **options)


@pytest.mark.parametrize(
    ("source", "arm", "control"),
    [
        ("control-group.csv", "variant", "Control group"),
        ("newold.csv", "variant", "Old"),
        ("dose.csv", "dose", "5"),
        *(
            (f"arm,users,clicks / {other},90,9 / {control},90,8", "arm", control)
            for control, other in [
                ("before", "after"),
                ("Holdout", "Campaign"),
                ("none", "10% off"),
                ("current", "bold"),
                ("No banner", "Banner"),
                ("2.5 mg", "10 mg"),
                ("Variant A", "A new look"),
            ]
        ),
    ],
)
def test_the_control_and_that_it_is_a_guess(report, source, arm, control):
    written = report(source, arm=arm)
    assert written.scorecard["Arm"][0] == control
    is_called_a_guess = any("a guess" in said for said in written.findings + written.notes)
    assert is_called_a_guess == (control != "Control group")


@pytest.mark.parametrize(
    "stray", ["north,contrl,3,3", "west,Control,0,4", "north,,0,2 / south,,1,2"]
)
def test_a_stray_arm_is_left_out_and_named(report, stray):
    clean = "area,arm,clicks,users / " + " / ".join(
        f"{area},control,200,2000 / {area},B,260,2000" for area in ("north", "south", "west")
    )
    expected = report(clean, arm="arm", group="area")
    written = report(f"{clean} / {stray}", arm="arm", group="area", force=True)
    assert written.decision == expected.decision == "Winner"
    assert written.scorecard["P(best)"][1] == expected.scorecard["P(best)"][1]
    assert any("too small to be an arm" in finding for finding in written.findings)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ("1,A,200,9000 / 1,B,260,9000 / 1,C,0,3", {"shares": "49,49,2"}),
        ("1,A,0,3 / 1,B,260,9000 / 1,C,200,9000", {}),
        ("1,A,200,9000 / 1,B,260,9000 / 2,C,0,4 / 2,D,1,5", {"group": "test"}),
    ],
)
def test_a_small_arm_that_is_planned_or_the_control_or_among_its_like_stays(report, rows, options):
    written = report(f"test,arm,clicks,users / {rows}", arm="arm", **options)
    assert {"A", "B", "C"} <= set(written.results["arm"])


@pytest.mark.parametrize(
    ("source", "first"), [("ru.csv", "Москва"), ("pl.csv", "Łódź"), ("el.csv", "Αθήνα")]
)
def test_an_assumed_encoding_is_named(save, source, first):
    path = save("city;n;wins / Αθήνα;9;1", "cp1253") if source == "el.csv" else EXPORTS / source
    assert "read as Windows-1252" in read_table(path).notes[-1]
    assert "read as Windows-1252" in read_records(path).notes[0]
    encoding = {"ru.csv": "cp1251", "pl.csv": "cp1250", "el.csv": "cp1253"}[source]
    named = read_table(path, ReadOptions(encoding=encoding))
    assert (results(named)[0][0], named.notes) == (first, ())


@pytest.mark.parametrize(
    ("source", "label"),
    [
        ("quote.tsv", '"Pro" plan'),
        ('product,n,wins / "A" or "B",100,5 / Basic,100,9', '"A" or "B"'),
        ('product;n;wins / 12" pizza;100;5 / "Basic" ;100;9', '12" pizza'),
    ],
)
def test_quotes_that_are_part_of_a_label(read, source, label):
    assert results(read(source)) == [(label, 5, 100), ("Basic", 9, 100)]


def with_openpyxl(path, rows, edit=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    edit(book.active)
    book.save(path)
    return path


def test_formulas_that_were_never_calculated(tmp_path):
    assert [row[-2:] for row in results(read_table(EXPORTS / "uncalculated-counts.xlsx"))] == [
        (50, 1000),
        (80, 1000),
    ]
    lots = read_records(EXPORTS / "uncalculated-lots.xlsx")
    assert lots.values("defects")[0] == 7
    assert "never been calculated" in lots.notes[0]

    rows = [["site", "n", "wins"], ['="A"&1', 100, "=B2/4"], ["B", "=2*B2", 9]]
    without_values = read_table(with_openpyxl(tmp_path / "t.xlsx", rows))
    assert results(without_values) == [("A1", 25, 100), ("B", 9, 200)]


def test_a_date_that_was_never_calculated(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet, as_date = book.add_worksheet(), book.add_format({"num_format": "yyyy-mm-dd"})
        sheet.write_row(0, 0, ["day", "n", "wins"])
        sheet.write_formula(1, 0, "=DATE(2026,3,4)", as_date)
        sheet.write_row(1, 1, [9, 1])
    assert results(read_table(tmp_path / "t.xlsx")) == [("2026-03-04", 1, 9)]


def test_a_hidden_row_is_mentioned_among_the_findings(report):
    findings = report("filtered.xlsx", arm="variant").findings
    assert any("Counted 1 hidden row" in finding for finding in findings)


def test_hidden_rows_are_mentioned_in_each_part_and_when_filling(tmp_path):
    def hide(sheet):
        for number in 1, 4, 5:
            sheet.row_dimensions[number].hidden = True

    rows = [["A title"], ["site", "won"], ["A", 1], ["A", 1], ["B", 0]]
    path = with_openpyxl(tmp_path / "t.xlsx", rows, hide)
    said = ("Counted 2 hidden rows of the sheet like the visible ones: 4 and 5.",)
    assert read_table(path, ReadOptions(outcome="won", split_by="site")).parts["B"].warnings == said
    assert read_records(path, expected=["won"]).notes == said


def test_a_hidden_row_of_xls():
    said = ("Counted 1 hidden row of the sheet like the visible ones: 3.",)
    assert read_table(EXPORTS.parent / "hidden.xls").warnings == said


def edited_ods(path, old, new):
    with (
        zipfile.ZipFile(EXPORTS.parent / "offset.ods") as source,
        zipfile.ZipFile(path, "w") as copy,
    ):
        for name in source.namelist():
            head, found, tail = source.read(name).rpartition(old)
            copy.writestr(
                name, head + new + tail if found and name == "content.xml" else source.read(name)
            )
    return path


def test_a_filtered_row_of_ods(tmp_path):
    row = b"<table:table-row "
    path = edited_ods(tmp_path / "t.ods", row, row + b'table:visibility="filter" ')
    assert read_table(path).warnings == (
        "Counted 1 hidden row of the sheet like the visible ones: 7.",
    )


def test_a_far_cell_is_refused(tmp_path):
    far = b'<table:table-row table:number-rows-repeated="900000"></table:table-row>'
    far += b'<table:table-row><table:table-cell table:number-columns-repeated="90"/>'
    far += b'<table:table-cell office:value-type="float" office:value="1"/></table:table-row>'
    for path in (
        EXPORTS / "far95.xlsx",
        with_openpyxl(
            tmp_path / "t.xlsx", [["n", "wins"]], lambda sheet: sheet.cell(5000, 16000, 1)
        ),
        edited_ods(tmp_path / "t.ods", b"</table:table>", far + b"</table:table>"),
    ):
        with pytest.raises(BayesError, match="far beyond its table"):
            read_table(path)


@pytest.mark.parametrize(
    "cell", ["x" * 200_000, '"' + "x\n" * 100_000 + '"', '"' + "é," * 300_000 + '"'], ids=len
)
def test_a_huge_cell_matters_only_as_a_label(read, cell):
    text = f"site,remark,n,wins / A,,9,1 / B,{cell},9,2"
    assert results(read(text, group="site")) == [("A", 1, 9), ("B", 2, 9)]
    with pytest.raises(BayesError, match=r'row 3, column "remark": it is too long for a cell'):
        read(text)


@pytest.mark.parametrize(
    ("label", "fits"),
    [("😀" * 17_000, False), ("😀" * 16_383, True), ("é" * 32_768, False)],
    ids=["emoji", "fewer", "letters"],
)
def test_a_label_is_measured_as_excel_does(read, label, fits):
    if fits:
        assert results(read(f"site,n,wins / {label},9,1")) == [(label, 1, 9)]
    else:
        with pytest.raises(BayesError, match="too long for a cell"):
            read(f"site,n,wins / {label},9,1")


def test_a_row_of_megabytes_is_refused(read):
    with pytest.raises(BayesError, match="row 3: it has over 1,000,000 characters"):
        read("site,n,wins / A,9,1 / " + "x" * 3_000_000 + ",9,1")


def wide(columns):
    return (
        "n,wins," + ",".join(f"c{i}" for i in range(columns - 2)) + " / 9,1" + ",x" * (columns - 2)
    )


def test_very_wide_tables(read):
    with pytest.raises(BayesError, match="16,400 columns, but a sheet holds only 16,384"):
        read(wide(16_400))
    with pytest.raises(UsageError, match="over 1,000 columns of labels"):
        read(wide(16_384))
    assert results(read(wide(3000), group="c2900")) == [("x", 1, 9)]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("0 0 0 19.99 0 5", "amounts.*--value"),
        ("0 1 2 1 3 0 1 2", "amounts.*--value"),
        ("1 2 2 1", "amounts.*--success"),
        ("no no bought no", "Say which is a success"),
        ("1 0" + " NA" * 18, "too many to skip"),
    ],
)
def test_skipping_may_not_change_the_question(read, cells, message):
    with pytest.raises(BayesError, match=message):
        read("paid / " + " / ".join(cells.split()), outcome="paid", skip_invalid=True)


def test_skipping_nine_rows_in_ten_is_refused_and_one_in_five_is_a_warning(read):
    with pytest.raises(BayesError, match=r"(?s)9 bad rows.*too many to skip"):
        read("site,n,wins / A,9,1" + " / B,9,x" * 9, skip_invalid=True)
    dataset = read("site,n,wins" + " / A,9,1" * 4 + " / B,9,x", skip_invalid=True)
    assert dataset.warnings[0].startswith("20% of the rows were bad")
