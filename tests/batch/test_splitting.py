"""`--split-by`: a workbook for each value, and an index."""

import zipfile

import openpyxl
import pytest

import bayes_xl
from bayes_xl.errors import BayesError
from tests.reports import EXPERIMENT, SITES, records, stored_rows, write_table


@pytest.fixture
def split(tmp_path):
    def split(rows, column, **options):
        table = write_table(tmp_path / "table.csv", rows)
        return bayes_xl.report(table, tmp_path / "out", split_by=column, **options)

    return split


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_no_workbook_holds_anything_of_another_value(split):
    rows = [*EXPERIMENT, ("Phone", "New", "Spoilt", 1), ("Laptop", "Unused", 0, 0)]
    folder = split(rows, "device", arm="variant", skip_invalid=True).path
    own = {"Phone": ["Phone", "Spoilt"], "Laptop": ["Laptop", "Unused"], "Watch": ["Watch"]}
    for device in own:
        with zipfile.ZipFile(folder / f"{device}.xlsx") as package:
            text = "".join(package.read(name).decode() for name in package.namelist())
        assert [word for words in own.values() for word in words if word in text] == own[device]


def test_the_index_lists_each_workbook_with_its_headline(split):
    written = split([*EXPERIMENT, ("Kiosk", "New", 0, 0)], "device", arm="variant")
    _, laptop, watch, kiosk = records(stored_rows(written.path / "index.xlsx", "Index"))
    assert list(laptop.values())[:4] == ["Laptop", "Laptop.xlsx", 219, 1200]
    assert laptop["Headline"].startswith("“New” wins")
    assert [laptop["Headline"]] in [
        r[:1] for r in stored_rows(written.path / "Laptop.xlsx", "Summary")
    ]
    assert watch["Headline"].startswith("The rate is estimated at 19.2%, from 9 of 50")
    assert kiosk["Workbook"] is None
    link = openpyxl.load_workbook(written.path / "index.xlsx")["Index"]["B3"].hyperlink
    assert link.target == "Laptop.xlsx"


def test_a_workbook_that_lacks_the_control_says_which_arm_stands_in(split):
    rows = [EXPERIMENT[0], *EXPERIMENT[1:4], *EXPERIMENT[5:7]]
    folder = split(rows, "device", arm="variant").path
    laptop = records(stored_rows(folder / "Laptop.xlsx", "Results"))
    assert [arm["variant"] for arm in laptop if arm["P(beats control)"]] == ["New"]
    said = [row[0] for row in stored_rows(folder / "Laptop.xlsx", "Summary")]
    assert "“Control” has no rows here, so “Bold” stands in as the control." in said


def test_the_prior_is_fitted_before_the_split(split, tmp_path):
    folder = split(SITES, "site", prior="fit").path
    whole = bayes_xl.report(tmp_path / "table.csv", tmp_path / "whole.xlsx", prior="fit")
    (north,) = records(stored_rows(folder / "North.xlsx", "Results"))
    assert north["Alpha"] == pytest.approx(whole.results["Alpha"][0], rel=1e-12)


def test_a_ranking_of_means_borrows_nothing_from_another_part(tmp_path):
    rows = [("chain", "store", "mean", "sd", "sales")]
    rows += [("Even", "a", 10, 1, 30), ("Even", "b", 20, 2, 30)]
    rows += [("Wild", "a", 10, 30, 30), ("Wild", "b", 20, 60, 30)]
    table, columns = write_table(tmp_path / "t.csv", rows), {"mean": "mean", "sd": "sd"}
    folder = bayes_xl.report(table, tmp_path / "out", split_by="chain", trials="sales", **columns)
    for chain, variation in ("Even", 0.1), ("Wild", 3):
        summary = stored_rows(folder.path / f"{chain}.xlsx", "Summary")
        assert ["Prior variation", variation] in [list(row[:2]) for row in summary]


def test_awkward_values_get_distinct_files_inside_the_folder(split):
    values = ["=1+1", "../up", "CON", "Leeds", "leeds", "index", 'say "hi"']
    written = split([SITES[0], *((value, 1, 10) for value in values)], "site")
    assert len({name.lower() for name in contents(written.path)}) == len(values) + 1
    for value, name in zip(values, written.results["Workbook"], strict=True):
        assert stored_rows(written.path / name, "Results")[1][0] == value


def test_a_second_run_needs_force_and_names_what_is_left(split):
    folder = split(SITES, "site").path
    before = contents(folder)
    with pytest.raises(BayesError, match="--force"):
        split(SITES[:-1], "site")
    assert contents(folder) == before

    assert split(SITES[:-1], "site", force=True).left_over == (folder / "Centre.xlsx",)
    changed = [name for name, content in contents(folder).items() if content != before[name]]
    assert changed == ["index.xlsx"]
