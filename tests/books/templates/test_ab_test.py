"""`ab-test`: its built-in workings against the functions, and its decisions."""

import re

import numpy as np
import pytest
from scipy import special, stats

import bayes_xl
from bayes_xl.formulas.portable import NEEDS_ADDIN
from bayes_xl.functions import call
from tests import gnumeric
from tests.templates import built, named, opened, saved

JEFFREYS = {"PriorAlpha": 0.5, "PriorBeta": 0.5}
SETTINGS = {"PriorAlpha": 1, "PriorBeta": 1, "Level": 0.95, "Better": "higher", "Final": "no"}
# Each row's successes and trials, or None for an empty row; and other settings.
AWKWARD = [
    ([(0, 1), (1, 1)], {}),
    ([(0, 40), None, (0, 10**7), None, None, (3, 9)], JEFFREYS | {"Better": "lower"}),
    ([(10**7, 10**7), (10**7, 10**7), (9_999_998, 10**7), (5, 5)], JEFFREYS),
    ([(300_000 + 400 * arm, 10**7) for arm in range(10)], {"Level": 0.999}),
    ([(5 * 10**8, 10**9), (1, 2), (500_020_000, 10**9)], {"Level": 0.6}),
    ([(0, 10), (200, 10_000), (230, 10_000)], {"PriorAlpha": 30, "PriorBeta": 900}),
]


def random_test(rng):
    """Arms of very unequal sizes at a similar rate, some with all or no successes."""
    trials = np.round(10 ** rng.uniform(0, rng.choice([2, 7, 9]), 10)).astype(int)
    if rng.random() < 0.2:
        trials[:] = trials[0]
    successes = rng.binomial(trials, special.expit(rng.normal(-2, 4)))
    successes = np.where(rng.random(10) < 0.1, trials * rng.integers(2, size=10), successes)
    used = {0, *rng.choice(np.arange(1, 10), rng.integers(1, 10), replace=False)}
    arms = [(int(successes[n]), int(trials[n])) if n in used else None for n in range(10)]
    settings = {"Better": ("higher", "lower")[rng.integers(2)]}
    settings["Level"] = float(rng.choice([0.8, 0.95, 0.99, 0.999]))
    return arms, settings | (JEFFREYS if rng.random() < 0.5 else {})


def typed(arms, settings):
    inputs = SETTINGS | settings
    for row, counts in enumerate([*arms, *[None] * (10 - len(arms))], start=1):
        successes, trials = counts or (None, None)
        inputs |= {f"Successes{row}": successes, f"Trials{row}": trials}
        inputs[f"ArmName{row}"] = counts and "ABCDEFGHIJ"[row - 1]
    return inputs


def type_in(book, inputs):
    """While the level is blank, Calc has nothing to work out between the edits."""
    level = inputs.get("Level", book.get("Level"))
    for name, value in [*({"Level": None} | inputs | {"Level": None}).items(), ("Level", level)]:
        book.set(name, value)


def table_of(cell_at, prefix=""):
    """The ten rows of arms, each by its headers. `cell_at` takes a row and a column, from 1."""
    corner = named(opened(built("ab-test")), f"{prefix}ArmName1")
    headers = {
        c.column: " ".join(c.value.split()) for c in corner.parent[corner.row - 1] if c.value
    }
    rows = range(corner.row, corner.row + 10)
    return [{header: cell_at(row, column) for column, header in headers.items()} for row in rows]


def table_in_calc(book, sheet="Test", prefix=""):
    rows = book.rows(sheet)
    return table_of(lambda row, column: rows[row - 1][column - 1], prefix)


def by_functions(arms, settings):
    """What each row that is in use should show."""
    settings, rows = SETTINGS | settings, [row for row, counts in enumerate(arms) if counts]
    prior, lower = (settings["PriorAlpha"], settings["PriorBeta"]), settings["Better"] == "lower"
    shapes = [call("BETA_UPDATE", *prior, *arms[row])[0] for row in rows]
    expected = {}
    for row, arm, ranked in zip(rows, shapes, call("BETA_BEST", shapes, None, lower), strict=True):
        expected[row] = dict(zip(("P(best)", "Expected loss"), ranked, strict=True))
        if row:
            pair = *arm, *shapes[0]
            above, least, most = (
                call("BETA_PROB_BEATS", *pair, m, "lift") for m in (0, -0.01, 0.01)
            )
            ((low, high),) = call("BETA_DIFF_INTERVAL", *pair, settings["Level"], "lift")
            expected[row] |= {"Lift lower": low, "Lift upper": high}
            expected[row]["P(beats control)"] = 1 - above if lower else above
            expected[row]["P(no real difference)"] = least - most
    return expected


def assert_as_the_functions(table, arms, settings, tolerance=1e-5):
    for row, expected in by_functions(arms, settings).items():
        shown = {header: table[row][header] for header in expected}
        assert shown == pytest.approx(expected, rel=tolerance, abs=tolerance), (arms, settings)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return saved("ab-test", "addin", tmp_path_factory.mktemp("ab-test"))


@pytest.fixture(scope="module")
def bare(calc, path):
    with calc.open(path) as book:
        yield book


@pytest.mark.parametrize(
    ("arms", "settings"), AWKWARD + [random_test(np.random.default_rng(n)) for n in range(3)]
)
def test_calc_needs_no_add_in(arms, settings, bare):
    type_in(bare, typed(arms, settings))
    assert_as_the_functions(table_in_calc(bare), arms, settings)


@pytest.mark.parametrize(("arms", "settings"), AWKWARD[1:4:2])
def test_gnumeric_needs_no_add_in(arms, settings, path):
    values = gnumeric.recalculated(path, typed(arms, settings))
    assert_as_the_functions(table_of(lambda *at: values.get(("Test", *at))), arms, settings)


@pytest.mark.parametrize(
    ("settings", "header"),
    [
        ({"PriorAlpha": 0.1}, "P(best)"),
        ({"Level": 0.9999}, "Lift upper"),
    ],
)
def test_beyond_the_workings_reach_only_the_add_in_answers(
    settings, header, bare, calc_with_addin, path
):
    arms = [(0, 30), (4, 30)]
    type_in(bare, typed(arms, settings))
    assert table_in_calc(bare)[1][header] == NEEDS_ADDIN
    assert "add-in" in bare.get("A3")
    with calc_with_addin.open(path) as book:
        type_in(book, typed(arms, settings))
        assert_as_the_functions(table_in_calc(book), arms, settings, tolerance=1e-9)


FINAL, SHARES = {"Final": "yes"}, {"PlannedShare1": 50, "PlannedShare2": 50}
DECISIONS = [
    ([(300, 10_000), (372, 10_000)], FINAL, "Winner", "Choose “B”: it has the highest rate."),
    ([(300, 10_000), (372, 10_000)], {}, "Undecided", "no arm is shown to be better"),
    ([(300, 10_000), (450, 10_000)], {"Better": "lower"}, "Winner", "“A”: it has the lowest"),
    ([(300, 10_000), (420, 10_000), (425, 10_000)], {}, "Better than control", "2 arms are"),
    ([(300, 10_000), (360, 10_000), (345, 10_000)], FINAL, "Better than control", "“B” is"),
    ([(1_500_000, 5 * 10**7), (1_500_900, 5 * 10**7)], {}, "No real difference", "over 1%"),
    ([(0, 10), (200, 10_000), (230, 10_000)], FINAL, "Too few trials", "Too few trials"),
    ([(20, 100), (4, 4)], FINAL, "Too few trials", "Too few trials"),
    ([(0, 100), (0, 1000)], FINAL | {"Better": "lower"}, "Too few trials", "Too few trials"),
    ([(1, 1000), (120, 1000)], {}, "Winner", "Choose “B”"),  # at a bar that rounds to 100%
    ([(1500, 50_000), (1500, 40_000)], {}, "Winner", "But check the split first."),
    ([(1500, 50_000), (1500, 40_000)], SHARES, "Bad split", "do not act on this test"),
    ([(1500, 50_000), (1500, 40_000)], SHARES | {"PlannedShare2": 40}, "Winner", "highest rate.$"),
]


@pytest.mark.parametrize(("arms", "settings", "decision", "words"), DECISIONS)
def test_the_decision_without_the_add_in(arms, settings, decision, words, bare):
    type_in(bare, typed(arms, settings))
    found = bare.get("Decision"), bare.get("Answer")
    type_in(bare, dict.fromkeys(SHARES))
    assert found[0] == decision
    assert re.search(words, found[1])


@pytest.mark.parametrize(("arms", "settings", "decision", "words"), DECISIONS)
def test_the_report_decides_the_same(arms, settings, decision, words, tmp_path):
    table = tmp_path / "arms.csv"
    rows = (f"2026-03-02,{name},{s},{n}\n" for name, (s, n) in zip("ABC", arms, strict=False))
    table.write_text("day,arm,successes,trials\n" + "".join(rows))
    options = {"arm": "arm", "control": "A", "date": "day", "final": "Final" in settings}
    options["lower" if "Better" in settings else "higher"] = "successes"
    options["shares"] = [settings[name] for name in SHARES if name in settings] or None
    assert bayes_xl.report(table, tmp_path / "report.xlsx", **options).decision == decision


def test_until_the_planned_end_the_bar_allows_for_daily_looks(bare):
    type_in(bare, typed([(300, 10_000), (372, 10_000), (10, 500)], {}))
    control, arm = stats.beta(301, 9701), stats.beta(373, 9629)
    r = sum(each.var() / each.mean() ** 2 for each in (control, arm)) / 0.2**2
    z = np.sqrt((1 + r) * (2 * np.log(2 / 0.05) + np.log(1 + 1 / r)))
    assert bare.get("Bar") == pytest.approx(stats.norm.cdf(z), abs=1e-12)
    bare.set("Final", "yes")
    assert bare.get("Bar") == pytest.approx(0.9875)


@pytest.mark.parametrize(
    ("inputs", "advice"),
    [
        ({"PlannedShare1": 0.5}, "for every arm"),
        (SHARES | {"PlannedShare3": "half"}, "for every arm"),
        (SHARES | {"PlannedShare4": 10}, "for every arm"),
        ({"Successes2": 30_001}, "more successes than trials"),
        ({"Successes1": None, "Trials1": None}, "control in the first row"),
        ({"LargestDrop": None}, "On the sheet Rule"),
    ],
)
def test_a_mistake_is_named(inputs, advice, bare):
    type_in(bare, typed([(900, 30_000)] * 3, {}))
    before = {name: bare.get(name) for name in inputs}
    type_in(bare, inputs)
    answer, decision = bare.get("Answer"), bare.get("Decision")
    type_in(bare, before)
    assert advice in answer
    assert decision == "#N/A"


def test_means_and_events_follow_with_the_add_in(calc_with_addin, bare, path):
    inputs = {"MeanValue2": 2.5, "EventCount2": 40}
    with calc_with_addin.open(path) as book:
        type_in(book, inputs)
        mean, event = table_in_calc(book, "Means", "Mean"), table_in_calc(book, "Events", "Event")
        assert (book.get("MeanDecision"), book.get("EventDecision")) == ("Undecided", "Winner")
        type_in(book, {"MeanNonZero1": 7, "MeanNonZero2": 12})
        assert book.get("MeanDecision") == "Too few trials"
        type_in(book, {"MeanNonZero2": 59_870, "MeanValue1": -3})
        assert "Choose “Free delivery”" in book.get("MeanAnswer")
        effect = "“Free delivery” is estimated at 2.50, against -3.00 for “Control”."
        assert book.get("Means!A6") == effect
    normal = stats.norm.cdf(0.1 / np.sqrt(15**2 / 60_120 + 16.2**2 / 59_870))
    assert mean[1]["P(beats control)"] == pytest.approx(normal, abs=1e-5)
    assert event[1]["P(best)"] == pytest.approx(stats.beta.cdf(4050 / 8150, 40.5, 96.5))
    ratio = stats.f.ppf(0.975, 81, 193) * (40.5 / 4050) / (96.5 / 4100)
    assert event[1]["Lift upper"] == pytest.approx(ratio - 1)
    type_in(bare, inputs)
    assert "needs the bayes-xl add-in" in bare.get("MeanAnswer")


def test_arms_keep_their_results_through_a_sort_and_a_deletion(calc, path):
    first = named(opened(built("ab-test")), "ArmName1").row
    with calc.open(path) as book:

        def chances():
            return {row["Arm"]: row["P(best)"] for row in table_in_calc(book)[:3] if row["Arm"]}

        before = chances()
        book.sort(f"A{first}:M{first + 2}", by="B", descending=True)
        assert list(chances()) == list(before)[::-1]
        assert chances() == pytest.approx(before, abs=1e-8)
        book.delete_rows("Test", first)
        beats = call("BETA_PROB_BEATS", 955, 29_047, 901, 29_101)
        assert chances() == pytest.approx({"New headline": beats, "Control": 1 - beats})
        assert book.get("Decision") == "Undecided"


def test_the_row_of_a_long_name_is_free_to_grow():
    cell = named(opened(built("ab-test")), "ArmName2")
    assert cell.alignment.wrap_text
    assert cell.parent.row_dimensions[cell.row].height is None


def test_it_fills_from_the_names_of_release_1_0(path, tmp_path):
    table = tmp_path / "tests.csv"
    table.write_text(
        "Successes 1,Trials 1,Successes 2,Trials 2,Successes 3,Trials 3,Better,Level,"
        "Prior alpha,Prior beta,Fewest trials,Neutral weight,Largest drop\n"
        "100,1000,190,1000,(blank),(blank),higher,95%,1,1,5,2,5%\n"
        "100,1000,90,1000,(blank),(blank),lower,95%,1,1,5,2,5%\n"
        "10,1000,30,1000,30,1000,higher,95%,1,1,5,2,5%\n"
        "100,1000,190,1000,(blank),(blank),higher,95%,1,1,2000,2,5%\n"
    )
    results = bayes_xl.fill(path, table, tmp_path / "filled").results
    assert results["Finding"] == ["Winner", "Leads", "Tied", "Too few trials"]
    assert results["Leader"][:2] == ["New headline"] * 2
    ((_, _), (chance, loss)) = call("BETA_BEST", [[101, 901], [91, 911]], None, True)
    assert (results["LeaderChance"][1], results["LeaderLoss"][1]) == pytest.approx((chance, loss))
    assert results["TestCheck"] == ["OK"] * 4
