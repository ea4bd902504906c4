"""Each worked example's stored values, against numbers worked out here without bayes-xl."""

from math import comb, sqrt

import pytest
from scipy import integrate, stats

from bayes_xl.functions import FUNCTIONS
from tests import oracle
from tests.templates import NAMES, PORTABLE, built, cells_of, named, opened

POSITIVE = 0.001 * 0.95 + 0.999 * 0.02
TWO_POSITIVES = 0.001 * 0.95**2 + 0.999 * 0.02**2
LOW, HIGH = (stats.betabinom.pmf(6, 10, *part) for part in ((5, 17), (15, 7)))
CONTROL, HEADLINE, FORM = (stats.beta(1 + s, 30_001 - s) for s in (900, 954, 1116))


def published(value, decimals):
    return pytest.approx(value, abs=0.5 * 10**-decimals)


def chance_that_the_form_is_best():
    def density(x):
        return FORM.pdf(x) * CONTROL.cdf(x) * HEADLINE.cdf(x)

    return integrate.quad(density, 0.028, 0.047, epsabs=1e-12)[0]


def survey_quantile(share):
    """The positive rate is Beta(51, 951), cut to what the test can give: 2% to 95%."""
    rate = stats.beta(51, 951)
    low, high = rate.cdf([0.02, 0.95])
    return (rate.ppf(low + share * (high - low)) - 0.02) / 0.93


EXAMPLES = {
    "bayes-rule": {
        "Answer": "The evidence takes the probability of the hypothesis from 50.0% to 60.0%.",
        "Posterior": 3 / 5,
        "Evidence": 5 / 8,
        "ImpliedIfFalse": 5 / 35,
        "OverallPosterior": 1 / 6,
        "HypothesesAnswer": "The most probable is South supplier, at 43.5%.",
        "TopPosterior": 10 / 23,
        "TotalEvidence": 0.023,
        "MatchIfInnocent": 0.0001,
        "InnocentIfMatch": 4.9999 / 5.9999,
    },
    "diagnostic-test": {
        "Answer": "After one positive test, the probability of having the condition is 4.5%.",
        "AfterPositive": published(0.0454, 4),
        "FirstPositive": published(0.0209, 4),
        "SecondPositive": TWO_POSITIVES / POSITIVE,
        "AfterTwoPositives": published(0.693, 3),
        "AfterNegative": 0.001 * 0.05 / (1 - POSITIVE),
        "AfterResults": 1 / (1 + 999 * (0.02 / 0.95) ** 2 * 0.98 / 0.05),
        "TruePrevalence": survey_quantile(0.5),
        "PrevalenceLower": survey_quantile(0.025),
        "PrevalenceUpper": survey_quantile(0.975),
    },
    "coherence": {
        "Answer": "These prices are incoherent: you can be made to lose 0.20, whatever happens.",
        "SureLoss": 0.2,
        "OverlapSureLoss": 0.9 - (0.5 + 0.4 - 0.1),
        "Both": 0.3,
        "BothIfIndependent": 0.5 * 0.4,
        "GivenB": 3 / 4,
        "GivenNotB": 1 / 3,
    },
    "succession": {
        "Answer": "The probability of a success next time is 88.9%.",
        "NextSuccess": 8 / 9,
        "WeakEstimate": 33 / 42,
        "FirmEstimate": 42 / 60,
        "RunningShare": 32 / 40,
    },
    "proportion": {
        "Answer": "There is a 98.9% probability that the rate is above 50%.",
        "ProbabilityAbove": 1 - sum(comb(16, k) for k in range(13, 17)) / 2**16,
        "Mean": 13 / 17,
        "Median": stats.beta.median(13, 4),
        "Mode": 12 / 15,
        "StandardDeviation": sqrt(13 * 4 / 18) / 17,
        "Lower": stats.beta.ppf(0.025, 13, 4),
        "Upper": stats.beta.ppf(0.975, 13, 4),
        "ShortestLower": float(oracle.beta_hdi(0.95, 13, 4)[0]),
        "ShortestUpper": float(oracle.beta_hdi(0.95, 13, 4)[1]),
        "NextSuccess": 13 / 17,
        "TargetMet": stats.betabinom.sf(14, 20, 13, 4),
        "FutureLower": stats.betabinom.ppf(0.025, 20, 13, 4),
        "FutureUpper": stats.betabinom.ppf(0.975, 20, 13, 4),
        "Ahead": published(0.748, 3),
        "AheadAtLeast": published(0.64, 2),
        "AheadAtMost": published(0.83, 2),
        "GroupAnswer": "You asked everyone: it is exactly 3 of 12, with nothing to infer.",
        "WiderUpper": stats.beta.ppf(0.975, 4, 10),
        "GridMean": published(13 / 17, 4),
        "ClosedFormMean": 13 / 17,
    },
    "quality-control": {
        "Answer": "You can be 95% sure that the process's defect rate is below 10.9%.",
        "NextDefective": 1 / 27,
        "UpperBound": 1 - 0.05 ** (1 / 26),
        "LotBound": 53,
        "ProcessSample": 298,
        "LotSample": 224,
    },
    "priors": {
        "Answer": "Your opinion of 25% is like having seen 5 successes and 15 failures.",
        "MeanAlpha": 5,
        "MeanBeta": 15,
        "QuantileAlpha": published(3.26, 2),  # Albert, Bayesian Computation with R
        "QuantileBeta": published(7.19, 2),
        "WeightNow1": LOW / (LOW + HIGH),
        "WeightNow2": HIGH / (LOW + HIGH),
        "MixtureMean": (LOW * 11 + HIGH * 21) / 32 / (LOW + HIGH),
        "IfExact": comb(60, 20) / 2**60,
        "IfOpen": 1 / 61,
        "BayesFactor": 2**60 / 61 / comb(60, 20),
        "AboveOneInTen": 0.9,
        "StudiesLower": pytest.approx(0.1108511, abs=0.001),
        "StudiesUpper": pytest.approx(0.4714359, abs=0.001),
    },
    "ab-planner": {
        "Answer": "To find a lift of 10% with 80% power, run 22 days: 53,211 subjects in each arm.",
        # The Normal approximation, less the continuity correction of 1 / sqrt(all trials).
        "ExactPower": published(stats.norm.cdf(stats.norm.ppf(0.8) - 106_426**-0.5), 3),
    },
    "ab-test": {
        "Answer": "Choose “Shorter form”: it has the highest rate.",
        "Leader": "Shorter form",
        "LeaderChance": chance_that_the_form_is_best(),
    },
    "trial-design": {
        "Answer": "Power is 86.8% at a true rate of 50%. Type I error is 4.6% at 25%.",
        "StudiesMean": pytest.approx(0.2582775, abs=0.0005),
        "TwoArmAnswer": "Power is 87.4%, and type I error 3.0%, "
        "or up to 18.6% if the control rate drifts.",
    },
    "trial-monitoring": {
        "BetterNow": float(oracle.prob_greater(8, 6, 3, 5)),
        "ChanceOfSuccess": published(0.566, 3),
        "ProbabilityNow": stats.beta.sf(0.6, 16.6, 7.4),
        "Decision": "Continue",
    },
    "rates-and-means": {
        "Answer": "Expect 0.150 failures per week.",
        "FailureRate": 9 / 60,
        "RateLower": stats.chi2.ppf(0.025, 18) / 120,
        "RateUpper": stats.chi2.ppf(0.975, 18) / 120,
        "NoFailure": (60 / 64) ** 9,
        "TrueMean": 174,
        # The prior is worth 4 measurements, and adds 4 * 16 / 20 * 5 ** 2 to the sum of squares.
        "MeanUpper": stats.t.ppf(0.975, 19, 174, sqrt((15 * 64 + 80) / 15 / 20)),
    },
    "functions": {
        "BAYES_POSTERIOR_result": 0.001 * 0.95 / POSITIVE,
        "LAPLACE_RULE_result": 8 / 9,
        "BETA_UPDATE_result": 13,
        "BAYES_DUTCH_BOOK_result": 0.2,
        "BETA_SAMPLE_SIZE_result": 224,
    },
}


def stored(name, dialect="addin"):
    return opened(built(name, dialect), values=True)


def row_after(workbook, sheet, label):
    """The numbers and words to the right of a label."""
    row = next(row for row in workbook[sheet].values if row[0] == label)
    return [value for value in row[1:] if value is not None]


@pytest.mark.parametrize(
    ("name", "dialect"),
    [(name, dialect) for name in NAMES for dialect in ("addin", "values")]
    + [(name, "portable") for name in PORTABLE],
)
def test_named_results(name, dialect):
    for result, expected in EXAMPLES[name].items():
        if isinstance(expected, float):
            expected = pytest.approx(expected, rel=1e-9)
        assert named(stored(name, dialect), result).value == expected, result


@pytest.mark.parametrize(
    ("problem", "posterior", "both"),
    [
        ("Ace of spades, given a black card", 1 / 26, 1 / 52),
        ("The same, drawing from the four aces", 1 / 2, 1 / 4),
        ("Double six, given a six on the first die", 1 / 6, 1 / 36),
        ("The die with a 50% six, after a six", 3 / 4, 1 / 4),
        ("The coin with 75% tails, after tails", 3 / 5, 3 / 8),
    ],
)
def test_cards_dice_and_coins(problem, posterior, both):
    row = row_after(stored("bayes-rule"), "Examples", problem)
    assert row[-4:] == pytest.approx([posterior, posterior, both, both])


@pytest.mark.parametrize(
    ("name", "sheet", "label", "expected"),
    [
        ("diagnostic-test", "Test", "Have the condition", [95, 5, 100]),
        ("diagnostic-test", "Test", "Do not have it", [1998, 97_902, 99_900]),
        ("coherence", "Complement", "It happens", [-0.2]),
        ("coherence", "Complement", "It does not", [-0.2]),
        ("coherence", "Overlapping", "Only A", [-0.1]),
        ("succession", "Next time", "A year of sunrises", [366 / 367] * 2),
        ("succession", "Next time", "A week, for someone with a firm 50:50 prior", [17 / 27] * 2),
        ("succession", "Exchangeability", "1, 0, 0", [25 / 216, 5 / 56, 3 / 22]),
        ("succession", "Exchangeability", "0, 0, 1", [25 / 216, 5 / 56, 3 / 22]),
        ("succession", "Exchangeability", "After a 1", [1 / 6, 2 / 7, 1 / 11]),
        ("quality-control", "Sample size", 0.001, [475, "impossible", "impossible"]),
        ("priors", "Sensitivity", "Firm sceptic", [37 / 65, stats.beta.sf(0.5, 37, 28), "no"]),
        # Lee and Liu's trial succeeds with 28 responses of 40.
        (
            "trial-monitoring",
            "Interim look",
            13,
            [stats.betabinom.sf(14, 17, 13.6, 10.4), "Stop: futile"],
        ),
        (
            "trial-monitoring",
            "Interim look",
            19,
            [stats.betabinom.sf(8, 17, 19.6, 4.4), "Stop: success"],
        ),
    ],
)
def test_ends_of_table_rows(name, sheet, label, expected):
    assert row_after(stored(name), sheet, label)[-len(expected) :] == pytest.approx(expected)


def test_the_tipping_point_leaves_the_sceptic_just_convinced():
    half = named(stored("priors"), "TippingPoint").value / 2
    assert stats.beta.sf(0.5, half + 12, half + 3) == pytest.approx(0.95)


def test_an_arm_against_the_control():
    lift_from, lift_to, beats = row_after(stored("ab-test"), "Test", "New headline")[4:7]

    def lift_above(lift):
        return float(oracle.prob_greater(955, 29_047, 901, 29_101, ratio=1 + lift))

    assert [beats, 0.975, 0.025] == pytest.approx([*map(lift_above, (0, lift_from, lift_to))])


def test_every_function_has_its_help_and_a_live_example():
    workbook = opened(built("functions"))
    texts = {cell.value for cell in cells_of(workbook) if cell.data_type == "s"}
    for name, function in FUNCTIONS.items():
        example = named(workbook, f"{name}_result").value
        assert f"{name}(" in getattr(example, "text", example)
        assert function.help in texts
