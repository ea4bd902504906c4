"""The templates in real spreadsheets, with the add-in and without: as they are, and after edits."""

import re
from contextlib import ExitStack, contextmanager
from functools import cache
from math import sqrt

import numpy as np
import pytest
from scipy import stats

from bayes_xl.books.layout.page import ANSWER_NEEDS_ADDIN
from bayes_xl.formulas.portable import NEEDS_ADDIN
from tests import gnumeric, oracle
from tests.templates import (
    LIVE,
    NAMES,
    PORTABLE,
    agrees,
    built,
    cells_of,
    input_names,
    named,
    opened,
    saved,
)

MILLION = 1_000_000
WITHOUT_ADDIN = 1e-5  # how closely built-in functions follow ours
BANNER_ROW, HEADLINE_ROW = 3, 5
UNCOMPARED = "Support", "About"  # notes on the dialect, and refusals that all open books share
CALCULATORS = [name for name in NAMES if name != "functions"]

# The template, the inputs to type, and the results that must follow.
EDITS = [
    ("bayes-rule", {"Prior": 0.2, "IfTrue": 0.9, "IfFalse": 0.1}, {"Posterior": 9 / 13}),
    (
        "bayes-rule",
        {"Prior": 0, "People": MILLION},
        {"Posterior": 0, "InnocentIfMatch": 99.9999 / 100.9999},
    ),
    (
        "bayes-rule",
        {"OverallPrior": 0.25, "OverallEvidence": 0.25},
        {"ImpliedIfFalse": 0, "OverallPosterior": 1},
    ),
    (
        "bayes-rule",
        {"Hypothesis6": "Abroad", "Weight6": 100, "Likelihood6": 0.077},
        {"TopPosterior": 0.77, "HypothesesAnswer": "The most probable is Abroad, at 77.0%."},
    ),
    (
        "bayes-rule",
        {"IfTrue": 0.5, "OverallIfTrue": 0},
        {
            "Answer": "The evidence leaves the probability of the hypothesis at 50.0%.",
            "OverallAnswer": "The evidence takes the probability of the hypothesis "
            "from 2.8% to 0%.",
        },
    ),
    ("diagnostic-test", {"Prevalence": 0.1}, {"AfterPositive": 95 / 113, "FirstPositive": 0.113}),
    (
        "diagnostic-test",
        {"SurveyPositives": 0, "SurveyTested": MILLION, "Negatives": 0},
        {"TruePrevalence": 0.98 * (1 - 0.5 ** (1 / (MILLION + 1))) / 0.93},
    ),
    ("coherence", {"Price1": 0.1, "OverlapPrice4": 0.8}, {"SureLoss": 0.3, "OverlapSureLoss": 0}),
    (
        "coherence",
        {"WithB1": 0.2, "WithB2": 0.2, "WithoutB1": 0.3, "WithoutB2": 0.3},
        {"GivenB": 0.5, "GivenNotB": 0.5, "BothIfIndependent": 0.2},
    ),
    (
        "succession",
        {"Successes": 0, "FirmTrials": 100},
        {"NextSuccess": 1 / 9, "FirmEstimate": 0.3},
    ),
    (
        "succession",
        {"Successes": MILLION, "Trials": MILLION},
        {"Answer": "The probability of a success next time is more than 99.999%."},
    ),
    (
        "proportion",
        {"Successes": 0, "GridSuccesses": 0, "Found": 0},
        {"ProbabilityAbove": 0.5**16, "Mode": 0},
    ),
    (
        "proportion",
        {"Successes": 0, "Trials": 0},
        {"Upper": 0.975, "Mode": "none", "TargetMet": 6 / 21},
    ),
    (
        "proportion",
        {"Successes": 500_500, "Trials": MILLION, "FutureTrials": MILLION, "GridTrials": MILLION},
        {
            "ProbabilityAbove": stats.beta.sf(0.5, 500_501, 499_501),
            "Answer": "There is an 84.1% probability that the rate is above 50%.",
        },
    ),
    (
        "proportion",
        {"PollSize": MILLION, "PollShare": 0.5, "Population": 100},
        {"Ahead": 0.5, "GroupUpper": 3 + stats.betabinom.ppf(0.975, 88, 4, 10)},
    ),
    (
        "proportion",
        {"PollThreshold": 0.6, "PollRounding": 0, "Found": 0, "Asked": 99, "Population": 100},
        {
            "PollAnswer": "There is a less than 0.001% probability "
            "that the candidate has more than 60%.",
            "GroupAnswer": "With at least 95% probability, 0 of the 100 would say yes.",
        },
    ),
    (
        "quality-control",
        {"PlanPriorBeta": 1000},
        {"SampleAnswer": "Your prior alone makes you 95% sure of a defect rate under 1%."},
    ),
    (
        "quality-control",
        {"Defects": 2, "TargetRate": 0.05},
        {"UpperBound": stats.beta.ppf(0.95, 3, 24), "ProcessSample": 58},
    ),
    (
        "quality-control",
        {"Inspected": MILLION, "LotSize": MILLION},
        {
            "UpperBound": 1 - 0.05 ** (1 / (MILLION + 1)),
            "LotBound": 0,
            "Answer": "You can be 95% sure that the process's defect rate is below 0.00030%.",
        },
    ),
    (
        "priors",
        {"Successes": 0, "MixtureSuccesses": 0, "EvidenceSuccesses": 0, "PriorSize": 100},
        {"TippingPoint": 0, "BayesFactor": 2**60 / 61, "MeanAlpha": 25},
    ),
    (
        "priors",
        {
            "Successes": 600_000,
            "Trials": MILLION,
            "MixtureTrials": MILLION,
            "EvidenceTrials": MILLION,
        },
        {"WeightNow1": 1, "IfOpen": 1 / (MILLION + 1), "BayesFactor": "over 1E+300"},
    ),
    (
        "ab-test",
        {"ArmName10": "Last", "Successes10": 0, "Trials10": MILLION, "Better": "lower"},
        {"Answer": "Choose “Last”: it has the lowest rate. But check the split first."},
    ),
    (
        "ab-test",
        {"Successes3": None, "Trials3": None, "MeanValue2": 2.4, "EventCount2": 0},
        {
            "LeaderChance": float(oracle.prob_greater(955, 29_047, 901, 29_101)),
            "MeanLeaderChance": 0.5,
            "EventDecision": "Winner",
        },
    ),
    ("ab-planner", {"Arms": 3, "MeanLift": -0.2, "MeanStopEarly": "yes"}, {"Bar": 0.9875}),
    (
        "trial-monitoring",
        {"PriorAlpha3": 0.6, "PriorBeta3": 0.4, "PriorWeight3": 3},
        {"ChanceOfSuccess": stats.betabinom.sf(11, 17, 16.6, 7.4), "WeightNow3": 0.75},
    ),
    (
        "trial-design",
        {"Planned": 40, "FirstLook": 40, "Threshold": 0.6, "HopedFor": 0.8, "Confidence": 0.9}
        | {"PriorAlpha": 0.6, "PriorBeta": 0.4, "ControlSize": 2000, "StudyResponders3": 0},
        {"TypeIError": stats.binom.sf(27, 40, 0.6), "MeanSize": 40},
    ),
    (
        "priors",
        {"StudyResponders1": 0, "ShapeHeight1": 2, "ShapeParts": 5},
        {"AnyShapeCheck": "OK"},
    ),
    (
        "trial-monitoring",
        {"ControlResponses": 0, "ControlPlanned": 2000},
        {"BetterNow": float(oracle.prob_greater(8, 6, 1, 7))},
    ),
    ("trial-monitoring", {"Responses": 0}, {"ChanceOfSuccess": 0, "Decision": "Stop: futile"}),
    (
        "trial-monitoring",
        {"Responses": 2, "Treated": 3},
        {"ChanceOfSuccess": stats.betabinom.sf(25, 37, 2.6, 1.4)},
    ),
    (
        "trial-monitoring",
        {"Planned": MILLION, "Treated": MILLION, "Responses": 601_000},
        {
            "Answer": "The trial is complete, and succeeded.",
            "ChanceOfSuccess": 1,
            "ProbabilityNow": stats.beta.sf(0.6, 601_000.6, 399_000.4),
        },
    ),
    (
        "rates-and-means",
        {"Failures": 0, "SampleMean": -30},
        {"NoFailure": (60 / 64) ** 2, "TrueMean": 10},
    ),
    (
        "rates-and-means",
        {"Failures": MILLION, "Exposure": MILLION, "SampleSize": MILLION, "SdIs": "known"},
        {
            "RateUpper": stats.gamma.ppf(0.975, MILLION + 2) / (MILLION + 10),
            "TrueMeanSd": 1 / sqrt(1 / 16 + MILLION / 64),
        },
    ),
    (
        "rates-and-means",
        {"SampleSize": 3, "PriorSd": MILLION},
        {"MeanUpper": 175 + stats.t.ppf(0.975, 2) * 8 / sqrt(3)},
    ),
    (
        "trial-monitoring",
        {"Responses": 4, "Treated": 4},
        {
            "Decision": "Continue",
            "Answer": "Continue: the trial cannot stop before the next planned look, "
            "after 10 patients.",
        },
    ),
    (
        "trial-monitoring",
        {"Responses": 100, "Treated": 150, "Planned": 400, "BetweenLooks": 70, "PriorWeight2": 2}
        | {"PriorAlpha2": 30, "PriorBeta2": 40},
        {"Decision": "Continue"},
    ),
    (
        "quality-control",
        {"AllowedDefects": 3, "GoodShare": 0.3, "Defects": 5, "Inspected": 80, "LotSize": 3000},
        {
            "ProcessSample": 772,
            "ProducersRisk": stats.binom.sf(3, 772, 0.003),
            "LotBound": 5 + stats.betabinom.ppf(0.95, 2920, 6, 76),
        },
    ),
    ("rates-and-means", {"Failures": 22_850, "Exposure": 83}, {"NoFailure": 0}),
    (
        "bayes-rule",
        {"Prior": 1e-9, "IfTrue": 1, "IfFalse": 0.001},
        {
            "Answer": "The evidence takes the probability of the hypothesis "
            "from 0.00000010% to 0.000100%."
        },
    ),
    (
        "diagnostic-test",
        {"Sensitivity": 1, "FalsePositives": 0, "SurveyPositives": 990},
        {"AfterResults": "impossible run"},
    ),
    ("rates-and-means", {"Failures": 100 * MILLION}, {"FailureRate": (100 * MILLION + 2) / 60}),
    ("coherence", {"Price1": 0.3, "Price2": 0.7}, {"SureLoss": 0}),
    ("priors", {"LowRate": 0.02, "HighRate": 0.05, "PriorMean": 0.04}, {"MeanBeta": 19.2}),
    (
        "diagnostic-test",
        {"SurveyPositives": 15, "Positives": 3, "Sensitivity": 0.8},
        {"AfterResults": 1 / (1 + 999 * (0.02 / 0.8) ** 3 * 0.98 / 0.2)},
    ),
    (
        "functions",
        {"BETA_UPDATE_successes": 0, "LAPLACE_RULE_trials": MILLION, "BETA_PDF_transform": "odds"},
        {
            "BETA_UPDATE_result": 1,
            "LAPLACE_RULE_result": 8 / (MILLION + 2),
            "BETA_PDF_result": stats.betaprime.pdf(0.8, 13, 4),
        },
    ),
]


def kept_open(calc, folder):
    """Opens each template once, as loading costs more than an edit. Edits are undone after use."""
    with ExitStack() as books:

        @cache
        def book_of(name, dialect):
            return books.enter_context(calc.open(saved(name, dialect, folder)))

        @contextmanager
        def edited(name, inputs=None, dialect="addin"):
            book = book_of(name, dialect)
            original = {cell: book.get(cell) for cell in inputs or {}}
            try:
                type_in(book, inputs or {})
                yield book
            except BaseException:
                book_of.cache_clear()  # a failed test may leave other cells changed
                raise
            type_in(book, original)

        yield edited


@pytest.fixture(scope="module")
def with_addin(calc_with_addin, tmp_path_factory):
    yield from kept_open(calc_with_addin, tmp_path_factory.mktemp("with"))


@pytest.fixture(scope="module")
def without_addin(calc, tmp_path_factory):
    yield from kept_open(calc, tmp_path_factory.mktemp("without"))


def shown(book, only=None):
    """The values in Calc, by sheet, row and column."""
    return {
        (sheet, row, column): value
        for sheet in book.sheet_names
        if sheet not in UNCOMPARED and only in (None, sheet)
        for row, values in enumerate(book.rows(sheet), start=1)
        for column, value in enumerate(values, start=1)
        if value is not None
    }


def is_error(value):
    return isinstance(value, str) and value.startswith(("#", "Err:"))


def type_in(book, inputs):
    for name, value in inputs.items():
        book.set(name, value)


def assert_fresh_or_withdrawn(values, right):
    """Each cell has the value that the add-in gives, or says that it needs the add-in."""
    for place in values.keys() | right.keys():
        sheet, row, _ = place
        value, expected = values.get(place), right.get(place)
        if sheet in UNCOMPARED or row == BANNER_ROW or agrees(value, expected, WITHOUT_ADDIN):
            continue
        is_sentence = value is None or "needs the" in str(value)
        assert is_sentence, (place, value, expected)
        assert "add-in" in values.get((sheet, BANNER_ROW, 1), ""), place


def stored_values(name, dialect):
    cells = cells_of(opened(built(name, dialect), values=True))
    places = {(cell.parent.title, cell.row, cell.column): cell.value for cell in cells}
    return {p: value for p, value in places.items() if value is not None and p[0] not in UNCOMPARED}


def assert_as_stored(values, name, dialect, tolerance=0):
    stored = stored_values(name, dialect)
    assert len(stored) > 80
    for place in stored.keys() | {place for place in values if place[0] not in UNCOMPARED}:
        assert agrees(values.get(place), stored.get(place), tolerance), place


@pytest.mark.parametrize("name", NAMES)
def test_the_add_in_arrives_at_the_stored_values(name, with_addin):
    with with_addin(name) as book:
        assert book.get("AddIn")
        assert_as_stored(shown(book), name, "addin")


@pytest.mark.parametrize(("name", "dialect"), LIVE)
def test_every_example_shows_with_nothing_installed(name, dialect, without_addin, tmp_path):
    path = saved(name, dialect, tmp_path)
    with without_addin(name, dialect=dialect) as book:
        assert_as_stored(shown(book), name, dialect, WITHOUT_ADDIN)
    if dialect == "addin":  # which holds the portable formulas too
        assert_as_stored(gnumeric.recalculated(path, {}), name, dialect, WITHOUT_ADDIN)


@pytest.mark.parametrize(("name", "inputs", "results"), EDITS)
def test_results_follow_edits(name, inputs, results, with_addin, without_addin, tmp_path):
    path = saved(name, "addin", tmp_path)
    with with_addin(name, inputs) as book:
        for result, expected in results.items():
            assert agrees(book.get(result), expected), (result, book.get(result))
        right = shown(book)
    assert not {place: value for place, value in right.items() if is_error(value)}
    with without_addin(name, inputs) as book:
        in_calc = shown(book)
    for values in in_calc, gnumeric.recalculated(path, inputs):
        assert_fresh_or_withdrawn(values, right)
        first_sheet = opened(built(name)).sheetnames[0]
        assert values[first_sheet, HEADLINE_ROW, 1] != ANSWER_NEEDS_ADDIN


@pytest.mark.parametrize("name", PORTABLE)
def test_no_single_edit_leaves_a_portable_number_stale(name, with_addin, without_addin):
    with without_addin(name, dialect="portable") as portable, with_addin(name) as addin:
        layout = opened(built(name))
        for cell in input_names(layout):
            old, sheet = addin.get(cell), named(layout, cell).parent.title
            for book in portable, addin:
                book.set(cell, old + 1 if old % 1 == 0 else old * 0.9)
            assert_fresh_or_withdrawn(shown(portable, sheet), shown(addin, sheet))
            assert portable.get("Answer") == addin.get("Answer"), cell
            for book in portable, addin:
                book.set(cell, old)


@pytest.mark.parametrize(
    ("name", "dialect"),
    [(name, "addin") for name in CALCULATORS] + [(name, "portable") for name in PORTABLE],
)
def test_a_bad_input_is_named_and_gives_no_new_number(name, dialect, with_addin, without_addin):
    layout = opened(built(name, dialect))
    with (with_addin if dialect == "addin" else without_addin)(name, dialect=dialect) as book:
        before = shown(book)
        for cell in input_names(layout):
            old, sheet = book.get(cell), named(layout, cell).parent.title
            for mistake in (None, "many"):
                book.set(cell, mistake)
                assert re.search("must be|Fill in", book.get(f"'{sheet}'!A{HEADLINE_ROW}")), cell
                for place, value in shown(book, only=sheet).items():
                    assert isinstance(value, str) or agrees(value, before[place]), (cell, place)
            book.set(cell, old)


def test_a_stored_result_holds_only_while_its_own_inputs_stand(calc, tmp_path):
    with calc.open(saved("proportion", "portable", tmp_path)) as book:
        book.set("Threshold", 0.7)
        assert agrees(book.get("ShortestLower"), float(oracle.beta_hdi(0.95, 13, 4)[0]))
        book.set("Level", 0.9)
        assert book.get("ShortestLower") == NEEDS_ADDIN
        assert agrees(book.get("Lower"), stats.beta.ppf(0.05, 13, 4))


def test_a_sum_that_built_ins_would_round_badly_is_not_shown(without_addin):
    with without_addin("proportion", {"Successes": 300 * MILLION, "Trials": 400 * MILLION}) as book:
        assert book.get("TargetMet") == book.get("FutureUpper") == NEEDS_ADDIN


@pytest.mark.parametrize(
    ("name", "shape", "result", "headline"),
    [
        ("priors", "PartAlpha1", "WeightNow1", "MixtureAnswer"),
        ("priors", "OpenAlpha", "BayesFactor", "EvidenceAnswer"),
        ("trial-monitoring", "PriorAlpha1", "ProbabilityNow", "Answer"),
        ("proportion", "PriorAlpha", "ProbabilityAbove", "Answer"),
    ],
)
def test_a_huge_prior_needs_the_add_in(name, shape, result, headline, with_addin, without_addin):
    large, huge = ({shape: x, shape.replace("Alpha", "Beta"): x} for x in (99 * MILLION, 4e11))
    with without_addin(name, large) as without, with_addin(name, large) as book:
        assert agrees(without.get(result), book.get(result), WITHOUT_ADDIN)
    with without_addin(name, huge) as without, with_addin(name, huge) as book:
        assert 0 <= book.get(result) < 2
        assert without.get(result) == "#N/A"
        assert NEEDS_ADDIN in without.get(headline)


def test_the_function_examples_follow_only_the_add_in(with_addin, without_addin):
    """The check in docs/hosts.md rests on this."""
    for edited, expected in (without_addin, NEEDS_ADDIN), (with_addin, "0.068406"):
        with edited("functions", {"BETA_PROB_GT_threshold": 0.9}) as book:
            assert book.text("BETA_PROB_GT_result") == expected


def test_a_small_negative_result_keeps_its_sign(with_addin):
    with with_addin("functions", {"MEAN_INTERVAL_mean": -5e-5, "MEAN_INTERVAL_sd": 1e-9}) as book:
        assert book.text("MEAN_INTERVAL_result") == "-0.00005"


@pytest.mark.parametrize("successes", [2, 2500, 4998])
def test_the_bars_of_future_successes_are_exact(successes, without_addin):
    inputs = {"Successes": successes, "Trials": 5000, "FutureTrials": 3000}
    with without_addin("proportion", inputs) as book:
        rows = book.rows("Workings")
    top = next(place for place, row in enumerate(rows) if row[0] == "From")
    first, last, _, chances, *_ = map(np.array, zip(*rows[top + 1 : top + 22], strict=True))
    below = stats.betabinom(3000, 1 + successes, 5001 - successes).cdf
    assert chances == pytest.approx(below(last) - below(first - 1), abs=1e-9)
    assert sum(chances) > 0.99


def test_the_examples_story_goes_with_its_numbers(calc, tmp_path):
    with calc.open(saved("proportion", "portable", tmp_path)) as book:
        assert "12 of 15 patients" in book.get("A2")
        book.set("Trials", 20)
        assert book.get("A2") is None


def test_a_blank_argument_is_not_zero_in_the_function_examples(calc_with_addin, tmp_path):
    with calc_with_addin.open(saved("functions", "addin", tmp_path)) as book:
        book.blank("BETA_PROB_GT_threshold")
        assert book.get("BETA_PROB_GT_result") == "#N/A"


@pytest.mark.parametrize("dialect", ["addin", "portable"])
@pytest.mark.parametrize(
    ("successes", "trials"), [(0, 15), (0, MILLION), (31_416, MILLION), (MILLION, MILLION)]
)
def test_the_chart_shows_the_peak(successes, trials, dialect, with_addin, without_addin):
    edited = with_addin if dialect == "addin" else without_addin
    with edited("proportion", {"Successes": successes, "Trials": trials}, dialect) as book:
        rows = book.rows("Workings")
    top = next(place for place, row in enumerate(rows) if "Posterior" in row)
    rates, heights = (
        [row[rows[top].index(header)] for row in rows[top + 1 : top + 102]]
        for header in ("Value", "Posterior")
    )
    step = rates[1] - rates[0]
    assert rates[heights.index(max(heights))] == pytest.approx(successes / trials, abs=step)
    assert sum(height > max(heights) / 20 for height in heights) > 20


@pytest.mark.parametrize(
    ("exposure", "labels"),
    [
        (50, [f"{0.05 * tick:.2f}" for tick in range(11)]),
        (90, [f"{0.025 * tick:.3f}" for tick in range(11)]),
        (5_000_000, [f"{1e-6 * tick:.7f}" for tick in range(6)]),
    ],
)
def test_axis_labels_are_round_and_have_room(exposure, labels, without_addin):
    with without_addin("rates-and-means", {"Exposure": exposure}, "portable") as book:
        column = [row[0] for row in book.rows("Workings")]
    top = column.index("Axis label") + 1
    assert [label for label in column[top : top + 101] if label != " "] == labels


def test_an_answer_that_needs_the_add_in_says_so_and_how_to_get_it(calc, tmp_path):
    with calc.open(saved("priors", "addin", tmp_path)) as book:
        book.set("Successes", 13)
        assert book.get("SensitivityAnswer") == ANSWER_NEEDS_ADDIN
        assert "bayes-xl install" in book.get(f"Sensitivity!A{BANNER_ROW}")
        book.set("Successes", 12)
        assert book.get("SensitivityAnswer").startswith("Yes")
        assert book.get(f"Sensitivity!A{BANNER_ROW}") is None
