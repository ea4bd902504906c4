"""The shortest single interval that holds a given probability of a mixture.

An interval is fixed by how it splits the probability outside it: the split is the log of what is
below over what is above. Its width falls with the split while the density is lower at the lower end
than at the upper, and may have many valleys. The survey rules out most splits, and the rest are
searched.
"""

import math

import numpy as np
from scipy.special import expit

from bayes_xl.core.arrays import Floats
from bayes_xl.core.beta.point import Point
from bayes_xl.core.beta.quantile import FARTHEST_LOGIT
from bayes_xl.core.beta.tails import log_lower_tail
from bayes_xl.core.numerics.minimum import global_minimum
from bayes_xl.core.rate.mixture import LEVEL_WITHIN, Mixture
from bayes_xl.core.rate.quantile import mixture_quantile

# The probability inside is a difference of tails, so a smaller level would not have nine digits.
LEAST_LEVEL = 1e-4
_ONE_SIDED = 600.0  # the split that stands for nothing above: it leaves under 1e-260


def shortest_mixture_logits(mixture: Mixture, level: float) -> tuple[float, float]:
    """The logits of the ends, or NaN if several intervals are shortest."""
    intervals = _Intervals(mixture, level)
    left, right, rounding = intervals.promising_splits()
    split = global_minimum(
        intervals.log_width,
        left,
        right,
        tolerance=1e-11,
        level_within=LEVEL_WITHIN + rounding,
        apart_from=LEAST_LEVEL,
    )
    if math.isnan(split):
        return math.nan, math.nan
    lower, upper = intervals.ends(np.array([split]))[:, 0]
    return -math.inf if split == -_ONE_SIDED else lower, math.inf if split == _ONE_SIDED else upper


class _Intervals:
    """The intervals of a mixture that hold `level`."""

    def __init__(self, mixture: Mixture, level: float) -> None:
        self.mixture, self.level, self.outside = mixture, level, 1 - level
        self.marks = np.concatenate([[-FARTHEST_LOGIT], mixture.marks, [FARTHEST_LOGIT]])
        belief = mixture.repeated(len(self.marks))
        self.log_below = belief.log_average(_log_below, self.marks)
        self.log_above = belief.mirrored().log_average(_log_below, -self.marks)
        self.log_odds = np.maximum.accumulate(self.log_below - self.log_above)

    def promising_splits(self) -> tuple[Floats, Floats, float]:
        """Ranges of splits that may hold the shortest interval, and its log width's rounding error.

        Within a range neither end passes a mark, so the marks bound the width from both sides.
        """
        at_marks = np.concatenate([self._split(self.log_below), -self._split(self.log_above)])
        splits = np.union1d(at_marks[np.abs(at_marks) < _ONE_SIDED], [-_ONE_SIDED, _ONE_SIDED])
        left, right = splits[:-1], splits[1:]
        below, above = self._tails((left + right) / 2)
        after = np.searchsorted(self.log_odds, np.log(below) - np.log(above))
        (outer_lower, inner_upper), (inner_lower, outer_upper) = self.marks[[after - 1, after]]
        at_most = _log_distance(outer_lower, outer_upper)
        promising = ~(_log_distance(inner_lower, inner_upper) > at_most.min())
        best = at_most.argmin()
        ends = self.ends(left[[best]])
        rounding = 4 * np.spacing(1 + np.abs(ends).min()) / min(np.ptp(ends), 1)
        return left[promising], right[promising], float(rounding)

    def log_width(self, split: Floats) -> tuple[Floats, Floats]:
        """The log width, and the log ratio of the ends' densities, which has its slope's sign."""
        ends = self.ends(split)
        relief = self.mixture.log_relief(Point.from_logit(ends.ravel())).reshape(ends.shape)
        return _log_distance(*ends), relief[0] - relief[1]

    def ends(self, split: Floats) -> Floats:
        """The logits of the lower and upper ends, stacked."""
        below, above = (tails.ravel() for tails in self._tails(split))
        log_odds = np.log(below) - np.log(above)
        after = np.searchsorted(self.log_odds, log_odds)
        bracket = self.marks[after - 1], self.marks[after]
        start = np.interp(log_odds, self.log_odds[1:-1], self.marks[1:-1])
        belief = self.mixture.repeated(len(below))
        return mixture_quantile(belief, below, above, bracket, start).reshape(2, -1)

    def _tails(self, split: Floats) -> tuple[Floats, Floats]:
        """The probabilities below and above the two ends."""
        below, above = self.outside * expit(split), self.outside * expit(-split)
        return np.array([below, below + self.level]), np.array([above + self.level, above])

    def _split(self, log_below: Floats) -> Floats:
        return log_below - np.log(self.outside - np.exp(log_below))


def _log_below(a: Floats, b: Floats, t: Floats) -> Floats:
    return log_lower_tail(a, b, Point.from_logit(t))


def _log_distance(lower: Floats, upper: Floats) -> Floats:
    """log(u - l) from the logits, as u (1 - l) (1 - e^(lower - upper)). NaN if l is above u."""
    log_u, log_one_less_l = -np.logaddexp(0, -upper), -np.logaddexp(0, lower)
    distance: Floats = log_u + log_one_less_l + np.log(-np.expm1(lower - upper))
    return distance
