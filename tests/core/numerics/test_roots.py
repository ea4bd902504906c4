import numpy as np
import pytest

from bayes_xl.core.numerics.roots import find_local_minima, find_root

CUBES = np.array([-27.0, 1e-6, 2.0, 900.0])
LOW, HIGH = np.full(4, -10.0), np.full(4, 10.0)


def cubic(t, rows):
    return t**3 - CUBES[rows]


@pytest.mark.parametrize("excess", [cubic, lambda t, rows: (cubic(t, rows), 3 * t**2)])
def test_each_row_finds_its_own_root(excess):
    assert find_root(excess, LOW, HIGH, tolerance=1e-12) == pytest.approx(np.cbrt(CUBES), abs=2e-12)


def test_bisection_takes_over_where_newton_would_diverge():
    def excess(t, _):
        return np.arctan(t - 1), 1 / (1 + (t - 1) ** 2)

    assert find_root(excess, LOW, HIGH, start=CUBES, tolerance=1e-9) == pytest.approx(1, abs=1e-12)


def test_a_short_secant_step_is_not_taken_for_the_root():
    roots = find_root(lambda t, _: np.expm1(60 * (t - 1)), LOW, HIGH, start=HIGH, tolerance=1e-9)
    assert roots == pytest.approx(1, abs=2e-9)


@pytest.mark.parametrize("slope", [0, 1e-30, 3, 1e30, np.inf])
def test_a_wrong_guess_of_the_slope_costs_only_time(slope):
    roots = find_root(cubic, LOW, HIGH, start=LOW / 3, slope=slope, tolerance=1e-12)
    assert roots == pytest.approx(np.cbrt(CUBES), abs=2e-12)


def test_a_jump_to_infinity_is_located():
    roots = find_root(lambda t, _: np.where(t < 3, -1, np.inf), LOW, HIGH, tolerance=1e-9)
    assert roots == pytest.approx(3, abs=3e-9)


def test_without_a_root_the_result_is_the_nearer_end():
    roots = find_root(lambda t, rows: t - CUBES[rows], LOW, HIGH, tolerance=1e-9)
    assert roots == pytest.approx([-10, 1e-6, 2, 10], abs=3e-9)


def test_nan_stays_in_its_row():
    roots = find_root(lambda t, rows: t - np.sqrt(CUBES[rows] / 9), LOW, HIGH, tolerance=1e-9)
    assert roots == pytest.approx([np.nan, 1e-3 / 3, 2**0.5 / 3, 10], abs=3e-9, nan_ok=True)


def test_minima_include_an_end_that_the_function_falls_toward():
    samples = np.linspace(-1, 11, 30)
    bottoms = find_local_minima(np.sin, samples, np.sin(samples), 1e-12)
    assert bottoms == pytest.approx([0, 2 * np.pi, 11], abs=3e-12)
