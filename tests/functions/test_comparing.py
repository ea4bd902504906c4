"""Closed forms, identities and refusals. tests/accuracy sweeps the whole range."""

import math

import numpy as np
import pytest
from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtri

from bayes_xl.functions import call
from tests import oracle

SHAPE = st.floats(-3, 12).map(lambda power: 10.0**power)
BETA = st.tuples(SHAPE, SHAPE)
MODEST_BETA = st.tuples(st.floats(0.5, 1e4), st.floats(0.5, 1e4))
MEASURE = st.sampled_from(["difference", "lift"])


def close(expected, rel=1e-9):
    return pytest.approx(expected, rel=rel, abs=0)


def beats(*cells):
    return call("BETA_PROB_BEATS", *cells)


def interval(*cells):
    return call("BETA_DIFF_INTERVAL", *cells)[0]


def best(arms, lower_is_better=False):
    """The probabilities and the losses."""
    return np.transpose(call("BETA_BEST", [list(arm) for arm in arms], None, lower_is_better))


def latest_reason():
    return call("BAYES_ERRORS")[0][3]


class TestProbBeats:
    @given(a=SHAPE, c=SHAPE)
    def test_powers_of_uniform_rates(self, a, c):
        assert beats(a, 1, c, 1) == close(a / (a + c))

    @pytest.mark.parametrize("margin", [5e-324, 1e-9, 0.3, 0.999999, 1 - 1e-16])
    def test_the_difference_of_uniform_rates_is_triangular(self, margin):
        corner = (1 - margin) ** 2 / 2
        assert beats(1, 1, 1, 1, margin) == close(corner)
        assert beats(1, 1, 1, 1, -margin) == close(1 - corner)

    @pytest.mark.parametrize("lift", [1e-300, 0.1, 1e9, 1e200, 1.7e308])
    @pytest.mark.parametrize(("a", "c"), [(0.001, 0.001), (0.5, 0.02), (1e12, 0.7)])
    def test_a_lift_between_powers_of_uniform_rates(self, a, c, lift):
        assert beats(a, 1, c, 1, lift, "lift") == close(a / (a + c) * (1 + lift) ** -c)

    def test_a_lift_too_small_to_add_to_1_still_counts(self):
        """Most of both rates is within 1e-30 of 1."""
        shapes = (2, 0.001, 3, 0.002)
        exact = float(oracle.prob_greater(*shapes, ratio=1 + arb(1e-30)))
        assert beats(*shapes, 1e-30, "lift") == close(exact)
        assert exact < 0.9 * beats(*shapes)

    def test_a_far_tail_with_a_margin(self):
        shapes = (5101, 94901, 5001, 95001)
        assert beats(*shapes, 0.033) == close(float(oracle.prob_greater(*shapes, delta=0.033)))

    def test_a_certainty_reads_as_1(self):
        assert beats(17423.5, 376817.5, 15930.5, 378310.5, -0.001) == pytest.approx(1, abs=2e-15)

    def test_margins_at_the_ends_and_at_0_share_a_range(self):
        got = beats(1, 1, 1, 1, [[-1], [0], [0.5], [1]])
        assert got == [[1], [close(0.5)], [close(0.125)], [0]]
        assert beats(1, 1, 1, 1, [[-1], [1]], "lift") == [[1], [close(0.25)]]

    @pytest.mark.parametrize(("margin", "measure"), [(2, "difference"), (-5, "lift")])
    def test_a_percentage_typed_as_a_whole_number_is_refused(self, margin, measure):
        assert beats(3, 4, 5, 6, margin, measure) == "#NUM!"
        assert f"{margin}%" in latest_reason()

    def test_a_tail_that_turns_on_the_last_digit_is_refused(self):
        sharp = (1e12,) * 4
        assert beats(*sharp, 1e-5) == "#NUM!"
        assert "below 0.001" in latest_reason()
        assert beats(*sharp, 1e-6) == close(float(oracle.prob_greater(*sharp, delta=1e-6)))

    def test_one_sharp_arm_is_not_refused(self):
        shapes = (20, 400, 1e12, 1e12)
        assert beats(*shapes, 0.1) == close(float(oracle.prob_greater(*shapes, delta=0.1)))

    @given(first=BETA, second=BETA)
    def test_one_arm_or_the_other_is_higher(self, first, second):
        assert beats(*first, *second) + beats(*second, *first) == close(1, 1e-10)

    @given(first=MODEST_BETA, second=BETA, margin=st.floats(-0.99, 0.99), measure=MEASURE)
    def test_so_it_is_with_a_margin(self, first, second, margin, measure):
        opposite = -margin if measure == "difference" else -margin / (1 + margin)
        both = beats(*first, *second, margin, measure), beats(*second, *first, opposite, measure)
        assert sum(both) == close(1)

    @settings(max_examples=20)
    @given(
        betas=st.lists(MODEST_BETA, min_size=4, max_size=4),
        margin=st.sampled_from([0, -0.2, 0.05]),
        measure=MEASURE,
    )
    def test_mixtures_average_their_pairs(self, betas, margin, measure):
        first = [[*betas[0], 0.25], [*betas[1], 0.75], [7, 7, 0]]
        second = [[*betas[2], 0.5], [*betas[3], 0.5]]
        mean = sum(
            v * w * beats(a, b, c, d, margin, measure) for a, b, v in first for c, d, w in second
        )
        got = beats(first, None, second, None, margin, measure)
        assert got == pytest.approx(mean, rel=1e-9, abs=1e-250)

    def test_no_needle_among_a_hundred_is_missed(self):
        rates = np.linspace(0.205, 0.795, 100)
        needles = np.column_stack([rates * 1e12, (1 - rates) * 1e12, rates])
        mean = np.average(rates, weights=rates)
        assert beats(needles, None, 1, 1, 0.1) == close(mean - 0.1)


class TestDiffInterval:
    @pytest.mark.parametrize("level", [0.2, 0.95, 1 - 1e-15])
    def test_uniform_rates(self, level):
        miss = 1 - level
        end = 1 - math.sqrt(miss)
        assert interval(1, 1, 1, 1, level) == pytest.approx([-end, end], abs=1e-8)
        assert interval(1, 1, 1, 1, level, "lift") == close([miss - 1, 1 / miss - 1], 1e-7)

    def test_the_largest_shapes_are_normal(self):
        end = ndtri(0.975) * math.sqrt(0.5 / (2e12 + 1))
        assert interval(*(1e12,) * 4) == close([-end, end], 1e-8)

    def test_a_lift_beyond_the_largest_float_overflows(self):
        """P(X / Y > r) is r^-0.001 / 2 here."""
        assert interval(0.001, 1, 0.001, 1, 0.2, "lift") == [-1, close(0.8**-1000, 1e-5)]
        assert interval(0.001, 1, 0.001, 1, 0.95, "lift") == [-1, "#NUM!"]

    def test_a_difference_below_the_smallest_float_is_0(self):
        assert interval(0.001, 1, 0.001, 1, 0.1) == [0, 0]

    def test_a_level_near_0_gives_the_median(self):
        lower, upper = interval(3, 9, 4, 5, 1e-300)
        assert lower <= upper
        assert float(oracle.prob_greater(3, 9, 4, 5, upper)) == pytest.approx(0.5, abs=1e-8)

    @settings(max_examples=25)
    @given(first=MODEST_BETA, second=MODEST_BETA, level=st.floats(0.01, 0.99), measure=MEASURE)
    def test_its_ends_invert_prob_beats(self, first, second, level, measure):
        mixture = [[*first, 3], [2, 5, 1]]
        ends = interval(mixture, None, *second, level, measure)
        masses = [beats(mixture, None, *second, end, measure) for end in ends]
        assert masses == pytest.approx([(1 + level) / 2, (1 - level) / 2], abs=1e-8)


class TestBest:
    @given(powers=st.lists(SHAPE, min_size=2, max_size=6).map(np.array), lower=st.booleans())
    def test_powers_of_uniform_rates(self, powers, lower):
        """The highest of such rates is another, whose power is the sum."""
        probability, loss = best([(1, a) if lower else (a, 1) for a in powers], lower)
        assert probability == pytest.approx(powers / powers.sum(), abs=1e-10)
        assert loss == pytest.approx(1 / (powers + 1) - 1 / (powers.sum() + 1), abs=1e-10)

    @given(first=BETA, second=BETA)
    def test_two_arms_agree_with_prob_beats(self, first, second):
        wanted = [beats(*first, *second), beats(*second, *first)]
        assert best([first, second])[0] == pytest.approx(wanted, abs=1e-9)

    @given(arms=st.lists(BETA, min_size=2, max_size=8))
    def test_one_arm_is_best_and_losses_differ_as_the_means_do(self, arms):
        probability, loss = best(arms)
        assert probability.sum() == close(1, 1e-11)
        assert np.ptp(loss + [a / (a + b) for a, b in arms]) < 1e-11

    def test_a_lone_arm_is_best_and_loses_nothing(self):
        assert call("BETA_BEST", 3, 9) == [[1, 0]]

    def test_a_sure_winner_shows_no_rounding_noise(self):
        probability, loss = best([(9000, 1000), (1000, 9000)])
        assert (list(probability), list(loss)) == ([1, 0], [0, close(0.8)])

    def test_the_lowest_of_tiny_rates_keeps_its_digits(self):
        _, loss = best([(1, 1e12), (1, 1e12)], lower_is_better=True)
        assert loss == close([1 / (1e12 + 1) - 1 / (2e12 + 1)] * 2)

    def test_a_thousand_arms_are_the_most(self):
        probability, loss = best([(1, 1)] * 1000)
        assert probability == close(np.full(1000, 0.001))
        assert loss == close(np.full(1000, 1000 / 1001 - 0.5))
        assert call("BETA_BEST", [[1, 1]] * 1001, None) == "#NUM!"


def test_a_tiny_margin_counts_where_both_rates_crowd_against_one():
    exact = float(oracle.prob_greater(2, 0.001, 3, 0.002, 1e-100))
    assert call("BETA_PROB_BEATS", 2, 0.001, 3, 0.002, 1e-100) == pytest.approx(exact, rel=1e-9)
