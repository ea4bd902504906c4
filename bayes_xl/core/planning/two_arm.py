"""The chance that a two-arm trial ends in success: its power, assurance or predictive probability.

Success is that P(the first rate beats the second by the margin) ends above the confidence. Under
any priors that rises with the first arm's count and falls with the second's. So each count of one
arm has a critical count of the other, and the chance is a single sum over that decision boundary,
as in RBesT (Weber et al. 2021, J. Stat. Softw. 100(19)).
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from bayes_xl.core.arrays import Floats, distinct_rows, take
from bayes_xl.core.compare.beats import prob_on_side
from bayes_xl.core.families.family import Margin, Measure
from bayes_xl.core.families.mixture import Mixture
from bayes_xl.core.numerics.counts import exceeding, smallest_count
from bayes_xl.core.planning.prediction import prob_at_least, prob_at_most
from bayes_xl.core.rate.update import update

_DEPTH = 28  # the counts left out on each side have a probability under e^-28, or 7e-13
_CERTAIN = 1e30  # the sample size of a Beta that stands for a known rate
_MOST_SUMMED = 200_000  # with more likely counts, it is quicker to find each tail on its own
_STRIDE = 16  # the boundary is found at every 16th count first, which brackets the rest
_LONG_BOUNDARY = 500  # from this many counts on, interpolation narrows those brackets
_LEAST_ERROR = 0.01  # of that interpolation, in counts


class TrialArm(NamedTuple):
    """The prior of the final analysis, the future trials, and the distribution of the true rate."""

    prior: Mixture
    trials: Floats
    truth: Mixture

    @classmethod
    def at_rate(cls, prior: Mixture, trials: Floats, rate: Floats) -> Self:
        return cls(prior, trials, Mixture.single(rate * _CERTAIN, (1 - rate) * _CERTAIN))

    def after(self, successes: Floats) -> Mixture:
        """A lone row's posterior after each of these counts."""
        return update(self.prior.repeated(len(successes)), successes, self.trials + 0 * successes)

    def likely_counts(self) -> Floats:
        """Each row's lowest and highest count that matters, by a sub-gamma (Bernstein) bound."""
        n, a, b = self.trials, self.truth.alpha, self.truth.beta
        mean, scale = n * a / (a + b), 1 + n / (a + b + 1)
        reach = np.sqrt(2 * _DEPTH * mean * b / (a + b) * scale) + _DEPTH * (scale - 2 / 3)
        return np.array([np.floor(mean - reach).min(0), np.ceil(mean + reach).max(0)]).clip(0, n)

    def tail(self, counts: Floats, upper: bool) -> Floats:
        """A lone row's chance of at most each count, or if `upper` of at least it."""
        [low], [high] = self.likely_counts()
        if high - low > _MOST_SUMMED:
            exact = prob_at_least if upper else prob_at_most
            return exact(self.truth.repeated(len(counts)), counts, self.trials.repeat(len(counts)))
        likely = np.arange(low - 1, high + 2)
        mass = np.pad(self.probabilities(likely[1:-1]), 1)
        tails = mass[::-1].cumsum()[::-1] if upper else mass.cumsum()
        return np.asarray(np.interp(counts, likely, tails))

    def probabilities(self, counts: Floats) -> Floats:
        """A lone row's Beta-binomial probabilities of its likely counts, from their ratios."""
        n, k, total = self.trials, counts[:-1], np.zeros_like(counts)
        for a, b, weight in zip(*self.truth, strict=True):
            steps = np.log((n - k) / (k + 1) * (a + k) / (b + (n - k - 1))).clip(-800, 800)
            peak = np.append(0, steps.cumsum()).argmax()  # sums from there stay small, and exact
            below, above = -steps[:peak][::-1].cumsum()[::-1], steps[peak:].cumsum()
            heights = np.exp(np.concatenate([below, [0], above]))
            total += weight * heights / heights.sum()
        return total


def comparisons_needed(first: TrialArm, second: TrialArm) -> Floats:
    """About how many pairs of Betas each row compares: a search for each count of one arm."""
    fewer, more = np.sort([np.ptp(arm.likely_counts(), axis=0) + 20 for arm in (first, second)], 0)
    steps: Floats = fewer * (2 + np.log2(more / fewer))
    return steps * len(first.prior.alpha) * len(second.prior.alpha)


def prob_trial_succeeds(
    first: TrialArm, second: TrialArm, confidence: Floats, margin: Floats, measure: Measure
) -> Floats:
    """The chance of success. Rows that differ only in their true rates share one boundary."""
    design = *first.prior, first.trials, *second.prior, second.trials, confidence, margin
    _, designs = distinct_rows(*design)
    chance, order = np.empty_like(confidence), np.argsort(designs)
    for rows in np.split(order, np.flatnonzero(np.diff(designs[order])) + 1):
        arms = take(first, rows), take(second, rows)
        chance[rows] = _of_one_design(*arms, confidence[rows[:1]], margin[rows[0]], measure)
    return np.minimum(chance, 1)


def _of_one_design(
    first: TrialArm, second: TrialArm, confidence: Floats, margin: float, measure: Measure
) -> Floats:
    """The sum over the narrower arm's counts, each with the other arm's tail that succeeds."""
    spans = [arm.likely_counts() for arm in (first, second)]
    sign = -1 if np.ptp(spans[0], axis=0).sum() < np.ptp(spans[1], axis=0).sum() else 1
    (x_arm, y_arm), (x_spans, y_spans) = (first, second)[::sign], spans[::sign]
    is_likely = np.zeros(int(y_spans.max()) + 1, bool)
    for low, high in y_spans.T.astype(int):
        is_likely[low : high + 1] = True
    ys = sign * np.flatnonzero(is_likely)[::sign].astype(float)

    arms = take(first, slice(1)), take(second, slice(1))
    low, high = np.sort(sign * x_spans, None)[[0, -1]]
    boundary = _Boundary(*arms, confidence, margin, measure, sign, low, high)
    critical = boundary.critical_counts(ys, interpolate=len(ys) > _LONG_BOUNDARY)

    chance = np.empty(len(first.trials))
    for row in range(len(chance)):
        y = np.arange(y_spans[0, row], y_spans[1, row] + 1)
        needed = sign * critical[np.searchsorted(ys, sign * y)]
        succeeds = take(x_arm, slice(row, row + 1)).tail(needed, upper=sign > 0)
        chance[row] = take(y_arm, slice(row, row + 1)).probabilities(y) @ succeeds
    return chance


class _Boundary(NamedTuple):
    """The decision boundary of one design, for x from `low` to `high`.

    With a `sign` of 1, x is the first arm's count and y the second's. With -1, x is minus the
    second's and y minus the first's. Either way, success rises with x and falls with y.
    """

    first: TrialArm
    second: TrialArm
    confidence: Floats
    margin: float
    measure: Measure
    sign: int
    low: float
    high: float

    def critical_counts(self, ys: Floats, interpolate: bool = False) -> Floats:
        """For each of the rising ys, the smallest x that succeeds, or high + 1."""
        least, most = np.full_like(ys, self.low), np.full_like(ys, self.high + 1)
        guess = np.linspace(self.low, self.high, len(ys))
        if len(ys) > 2 * _STRIDE:
            knots = np.append(ys[:-1:_STRIDE], ys[-1])
            known = self.critical_counts(knots)
            if np.isnan(known).any():
                return np.full_like(ys, np.nan)
            before, after = np.searchsorted(knots, ys, "right") - 1, np.searchsorted(knots, ys)
            least, most, guess = known[before], known[after], np.interp(ys, knots, known) - 0.5
            if interpolate:
                crossing, error = self._crossings(known, knots)
                between, error = np.interp(ys, knots, crossing), error[before] + error[after]
                least = np.fmax(least, np.ceil(between - error))
                most = np.fmin(most, np.ceil(between + error))
        return smallest_count(
            lambda x, rows: self._prob_beats(x, ys[rows]),
            exceeding(self.confidence).repeat(len(ys)),
            low=least,
            high=most - 1,
            guess=guess,
        )

    def _crossings(self, critical: Floats, ys: Floats) -> tuple[Floats, Floats]:
        """The fractional x at which each y meets the confidence, and the error of interpolating.

        A chord is off by about an eighth of the second difference, and the whole of it is allowed.
        A mixture's weights may bend the boundary more sharply, so their change is added. They can
        change and change back unseen only in a step of several binomial standard deviations. There
        the error is NaN, as it is where the crossing lies outside the range of x.
        """
        x = critical.clip(self.low + 1, self.high)
        fails, succeeds = (ndtri(self._prob_beats(count, ys)) for count in (x - 1, x))
        excess = (succeeds - ndtri(exceeding(self.confidence))) / (succeeds - fails)
        crossing = np.where((x == critical) & np.isfinite(fails), x - excess, np.nan)
        bend = np.abs(np.diff(np.diff(crossing) / np.diff(ys))) * _STRIDE
        error = np.pad(_LEAST_ERROR + bend, 1, constant_values=np.nan)
        for arm, count in self._arms_at(x, ys):
            step, sd = np.abs(np.gradient(count)), np.sqrt(count * (1 - count / arm.trials))
            shift = np.abs(np.gradient(arm.after(count).weight, axis=1)).max(axis=0)
            error += np.where(step < 2 * sd, 2 * shift * np.gradient(x), np.nan)
        return crossing, error

    def _arms_at(self, x: Floats, y: Floats) -> list[tuple[TrialArm, Floats]]:
        of_first, of_second = (x, y) if self.sign > 0 else (-y, -x)
        return [(self.first, of_first), (self.second, of_second)]

    def _prob_beats(self, x: Floats, y: Floats) -> Floats:
        first, second = (arm.after(count) for arm, count in self._arms_at(x, y))
        margin = Margin.of(np.full_like(x, self.margin), self.measure)
        return prob_on_side(first, second, margin, negligible=1e-16 * self.confidence)
