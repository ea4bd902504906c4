"""Examples with closed forms, and the places where other tools go wrong."""

import math

import pytest

from bayes_xl.functions import call

TWO_PEAKS = [[6, 14, 1], [14, 6, 1]]


def near(expected):
    is_error = "#" in str(expected)
    return expected if is_error else pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("BETA_QUANTILE", (2, 9, 1e-200), 1.49071198499986e-101),
        ("BETA_PROB_LT", (20, 1e9, 2e-8), 0.52974276780653),
        ("BETA_PROB_GT", (1, 1e12, 5e-10), math.exp(1e12 * math.log1p(-5e-10))),
        ("BETA_PROB_GT", (0.01, 1, 1e-300), 0.999),
        ("BETA_PROB_LT", (800, 1, 0.5), 0.5**800),
        ("BETA_QUANTILE", (0.001, 1, 0.6), 0.6**1000),
        ("BETA_QUANTILE", (0.001, 1, 0.1), 0),
        ("LAPLACE_RULE", (1e308, 1.5e308, 1e308, 1.5e308), 2 / 3),
        ("LAPLACE_RULE", (0, 0), 0.5),
        ("LAPLACE_RULE", (1, 2, 2, 2), "#NUM!"),
    ],
)
def test_hard_values(name, arguments, expected):
    assert call(name, *arguments) == near(expected)


@pytest.mark.parametrize("belief", [(13, 4), (0.001, 0.001), (1e12, 1e12), (TWO_PEAKS, None)])
def test_the_ends_are_exact(belief):
    ends = [[0, 1]]
    assert call("BETA_PROB_LT", *belief, ends) == call("BETA_QUANTILE", *belief, ends) == ends
    assert call("BETA_PROB_GT", *belief, ends) == [[1, 0]]


def test_a_posterior_past_the_limits_is_refused():
    assert call("BETA_UPDATE", 1, 1, 0, 2e12) == [["#NUM!", "#NUM!"]]


def test_a_component_without_weight_gains_none():
    assert call("BETA_UPDATE", [[1, 1e9, 1], [9, 1, 0]], None, 500, 500) == [
        [501, 1e9, 1],
        [509, 1, 0],
    ]


def test_weights_that_rounding_would_decide_are_refused():
    rivals = [[1e9, 3e9, 1], [3e9, 1e9, 1]]
    assert [row[2] for row in call("BETA_UPDATE", rivals, None, 5e8 + 1, 1e9)] == ["#NUM!"] * 2
    assert "too far from the components" in str(call("BAYES_ERRORS"))
    assert [row[2] for row in call("BETA_UPDATE", rivals, None, 6e8, 1e9)] == [0, 1]


@pytest.mark.parametrize(
    ("belief", "level", "kind", "expected"),
    [
        ((4, 1), 0.95, "lower", [0.05**0.25, 1]),
        ((4, 1), 1e-200, "upper", [0, 1e-50]),
        ((1, 1), 1 - 2**-53, "central", [2**-54, 1]),
        ((1, 1), 0.9, "hdi", [0.05, 0.95]),
        ((1, 4), 0.95, "hdi", [0, 1 - 0.05**0.25]),
        ((0.5, 1), 0.9, "hdi", [0, 0.81]),
        ((2, 2), 11 / 16, "hdi", [0.25, 0.75]),
        ((13, 4), 1e-300, "hdi", [0.8, 0.8]),
        ((0.5, 0.5), 0.9, "hdi", ["#N/A", "#N/A"]),
    ],
)
def test_intervals(belief, level, kind, expected):
    assert call("BETA_INTERVAL", *belief, level, kind) == [near(expected)]


def hdi(mixture, level):
    return call("BETA_INTERVAL", mixture, None, level, "hdi")[0]


def test_the_hdi_takes_the_narrow_peak_until_the_level_needs_the_broad_one():
    mixture = [[2000, 8000, 0.3], [800, 200, 0.7]]
    assert hdi(mixture, 0.15) == near(call("BETA_INTERVAL", 2000, 8000, 0.5, "hdi")[0])
    assert hdi(mixture, 0.35) == near(call("BETA_INTERVAL", 800, 200, 0.5, "hdi")[0])


def test_a_component_that_just_holds_the_level_is_the_hdi():
    lower, upper = hdi([[100, 900, 0.95], [900, 100, 0.05]], 0.95)
    assert 0.02 < lower < 0.1 < upper < 0.25


def test_a_uniform_component_does_not_hide_where_the_hdi_lies():
    """The sharp component is symmetric, and its tails are far below rounding at both ends."""
    assert hdi([[5000, 5000, 0.8], [1, 1, 0.2]], 0.95) == near([0.125, 0.875])


@pytest.mark.parametrize(
    ("mixture", "level", "expected"),
    [
        ([[1, 2, 1], [2, 1, 1]], 0.9, [0.05, 0.95]),
        ([[1, 1, 1], [3, 4, 0]], 0.9, [0.05, 0.95]),
        ([[2, 1, 1], [1, 1, 1]], 0.625, [0.5, 1]),
        ([[1, 2, 1], [1, 1, 1]], 0.625, [0, 0.5]),
        (TWO_PEAKS, 0.3, ["#N/A", "#N/A"]),
        ([[100, 900, 1], [900, 100, 1]], 0.5, ["#N/A", "#N/A"]),
        (TWO_PEAKS, 1e-5, ["#NUM!", "#NUM!"]),
    ],
)
def test_mixture_hdis_that_are_flat_one_sided_tied_or_refused(mixture, level, expected):
    assert hdi(mixture, level) == near(expected)


def test_widths_that_round_to_one_are_not_a_tie():
    lower, upper = hdi([[0.01, 5, 1], [5, 0.005, 1]], 0.9)
    assert (lower, upper) == (near(call("BETA_QUANTILE", 0.01, 5, 0.2)), 1)


@pytest.mark.parametrize(
    ("belief", "expected"),
    [
        ((1, 3), 0),
        ((0.5, 1), 0),
        ((1, 0.5), 1),
        ((3, 0.5), 1),
        ((1, 1), "#N/A"),
        ((0.5, 0.7), "#N/A"),
        ((TWO_PEAKS,), "#N/A"),
        (([[1, 2, 1], [2, 1, 1]],), "#N/A"),
        (([[0.5, 3, 1], [3, 0.5, 9]],), "#N/A"),
        (([[0.9, 3, 1e-9], [500, 500, 1]],), 0),
        (([[0.9, 3, 0], [500, 500, 1]],), 0.5),
        (([[1, 5, 1], [5, 1, 2]],), 1),
        (([[1, 5, 1], [1, 1, 2]],), 0),
        (([[2, 2, 1], [2, 1, 1]],), 2 / 3),
        (([[3e10 + 1, 7e10 + 1, 0.001], [80, 20, 1]],), 0.3),
    ],
)
def test_the_mode(belief, expected):
    [[mean, median, mode, deviation]] = call("BETA_SUMMARY", *belief)
    assert mode == near(expected)
    assert all(0 < value < 1 for value in (mean, median, deviation))


def test_the_spread_between_components_near_one_keeps_its_digits():
    [[*_, deviation]] = call("BETA_SUMMARY", [[1e12, 1, 1], [1e12, 5, 1]])
    assert deviation == near(7**0.5 * 1e-12)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((1, 7, 0), 7),
        ((7, 1, 1), 7),
        ((2, 7, 0), 0),
        ((0.5, 7, 0), "#NUM!"),
        ((0.001, 1, 5e-324), "#NUM!"),
        (([[0.5, 7, 0], [1, 3, 1], [2, 2, 1]], None, 0), 1.5),
        ((1, 7, 0, "odds"), 7),
        ((1, 1, 3, "odds"), 1 / 16),
        ((1, 1, -1, "odds"), "#NUM!"),
        ((1, 1, 0, "logit"), 0.25),
        ((0.001, 1, -1e4, "logit"), 0.001 * math.exp(-10)),
        ((2, 2, 1e308, "logit"), 0),
        ((7, 1, 0, "log"), 7),
        ((1, 1, 0.1, "log"), "#NUM!"),
        ((7, 1, 1, "inverse"), 7),
        ((1, 1, 0.9, "inverse"), "#NUM!"),
    ],
)
def test_densities_at_the_edges(arguments, expected):
    assert call("BETA_PDF", *arguments) == near(expected)


def test_each_row_gets_the_hdi_of_its_own_level():
    rising = [[1, 1, 1], [2, 1, 1]]  # P(rate > x) is 1 - (x + x^2) / 2
    levels = [[0.625], [0.88], [0.625], [0.28]]
    lower, upper = zip(*call("BETA_INTERVAL", rising, None, levels, "hdi"), strict=True)
    assert (lower, upper) == (pytest.approx([0.5, 0.2, 0.5, 0.8], rel=1e-9), (1, 1, 1, 1))
