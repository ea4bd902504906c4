"""The distribution of a rate: one Beta, or a weighted mixture of several."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from scipy.special import polygamma

from bayes_xl.core.arrays import Floats, Indices, in_blocks, take
from bayes_xl.core.families.beta.exceedance import prob_exceeds
from bayes_xl.core.families.beta.kernel import Point
from bayes_xl.core.families.beta.logit import BetaArm, BetaContest, arms_along
from bayes_xl.core.families.beta.quantile import logit_quantile
from bayes_xl.core.families.beta.tails import log_tail_and_kernel
from bayes_xl.core.families.cumulants import margin_from_cumulants
from bayes_xl.core.families.family import Margin, Measure
from bayes_xl.core.numerics.roots import find_root

_LAST_STEP = 1e-8  # in standard deviations of the narrowest component; Newton's method squares it


class Mixture(NamedTuple):
    """A mixture for each row. The arrays are (components, rows), and a row's weights sum to 1.

    A weight may be 0. Weights that could not be computed are NaN, and so is every average over
    them. A plain Beta is the mixture with one component.
    """

    alpha: Floats
    beta: Floats
    weight: Floats

    @classmethod
    def single(cls, alpha: Floats, beta: Floats) -> Self:
        """One Beta for each row."""
        return cls(alpha[None], beta[None], np.ones((1, *alpha.shape)))

    @property
    def is_single(self) -> bool:
        return len(self.alpha) == 1

    def repeated(self, rows: int) -> Self:
        """The mixture of a lone row, repeated for that many rows."""
        return type(self)(*(part.repeat(rows, axis=1) for part in self))

    def mirrored(self) -> Self:
        """The distribution of 1 - rate."""
        return type(self)(self.beta, self.alpha, self.weight)

    def each(self, quantity: Callable[..., Floats], *per_row: Floats) -> Floats:
        """`quantity(alpha, beta, *per_row)` for every component, as (components, rows).

        It may return several quantities, stacked on a first axis, which the result keeps.
        """
        repeated = (np.tile(values, len(self.alpha)) for values in per_row)
        values = quantity(self.alpha.ravel(), self.beta.ravel(), *repeated)
        return values.reshape(values.shape[:-1] + self.alpha.shape)

    def average(self, quantity: Callable[..., Floats], *per_row: Floats) -> Floats:
        """The weighted mean over components of `quantity(alpha, beta, *per_row)`."""
        if self.is_single:
            return quantity(self.alpha[0], self.beta[0], *per_row)
        terms = np.where(self.weight == 0, 0, self.weight * self.each(quantity, *per_row))
        mean: Floats = terms.sum(axis=-2)
        return mean

    def log_average(self, log_quantity: Callable[..., Floats], *per_row: Floats) -> Floats:
        """The log of `average`, from the log of the quantity, where it would underflow."""
        if self.is_single:
            return log_quantity(self.alpha[0], self.beta[0], *per_row)
        terms = np.log(self.weight) + self.each(log_quantity, *per_row)
        log_mean: Floats = np.logaddexp.reduce(np.where(self.weight == 0, -np.inf, terms), axis=-2)
        return log_mean

    def quantile(self, tail: Floats, upper: bool = False) -> Floats:
        """The x with that probability below it, or above it if `upper`.

        A mixture's quantile lies between those of its components.
        """
        oriented = self.mirrored() if upper else self
        own = oriented.each(logit_quantile, tail)
        t = own[0]  # which is right for one Beta, and for the probabilities 0 and 1
        if not self.is_single:
            rows = np.flatnonzero(np.isfinite(t))
            bracket = own[:, rows].min(axis=0), own[:, rows].max(axis=0)
            t[rows] = bracketed_quantile(take(oriented, rows), tail[rows], 1 - tail[rows], bracket)
        return Point.from_logit(-t if upper else t).x

    # The rest is the `Family` interface, which documents it.

    @property
    def support(self) -> tuple[float, float]:
        return 0, 1

    @property
    def dimensions(self) -> tuple[int, ...]:
        return self.alpha.shape

    def nudged(self, factor: float) -> Self:
        return self._replace(alpha=self.alpha * factor)

    def along(self, second: Self, margin: Margin, negligible: Floats) -> tuple[BetaArm, BetaArm]:
        return arms_along(self, second, margin, negligible)

    def contest(self, lower_is_better: bool) -> BetaContest:
        """For single Betas. The lowest rate is the highest 1 - rate, by the same distance."""
        [alpha], [beta], _ = self.mirrored() if lower_is_better else self
        return BetaContest(alpha, beta)

    def shortcut(self, second: Self, margin: Margin, below: bool) -> Floats:
        """For no margin, and for a line that misses the unit square."""
        higher, lower = (second, self) if below else (self, second)
        if not np.count_nonzero(margin.value):
            return _prob_higher(higher, lower)
        is_behind = margin.value < 0
        misses = (margin.complement <= 0) & (is_behind | (margin.measure == Measure.DIFFERENCE))
        probability = np.where(misses, is_behind != below, np.nan)
        if len(rows := np.flatnonzero(margin.value == 0)):
            probability[rows] = _prob_higher(take(higher, rows), take(lower, rows))
        return probability

    def rough_margin(self, second: Self, z: Floats, measure: Measure) -> tuple[Margin, Floats]:
        cumulants = _cumulants if measure == Measure.DIFFERENCE else _cumulants_of_log
        of_x, of_y = self.each(cumulants), second.each(cumulants)
        return margin_from_cumulants(of_x, of_y, self.weight[:, None] * second.weight, z, measure)


def _prob_higher(first: Mixture, second: Mixture) -> Floats:
    """P(X > Y): the weighted mean over all pairs of components."""
    if first.is_single and second.is_single:
        return prob_exceeds(first.alpha[0], first.beta[0], second.alpha[0], second.beta[0])

    def of_block(rows: Indices) -> Floats:
        x, y = take(first, rows), take(second, rows)
        shapes = np.broadcast_arrays(x.alpha[:, None], x.beta[:, None], y.alpha, y.beta)
        pairs = prob_exceeds(*map(np.ravel, shapes)).reshape(shapes[0].shape)
        mean: Floats = (x.weight[:, None] * y.weight * pairs).sum(axis=(0, 1))
        return np.minimum(mean, 1)

    rows_at_once = 16_000 // (len(first.alpha) * len(second.alpha))
    return in_blocks(rows_at_once, of_block, np.arange(first.alpha.shape[1]))


def _cumulants(a: Floats, b: Floats) -> Floats:
    n = a + b
    variance, asymmetry = a * b / (n * n * (n + 1)), (b - a) / n
    third = 2 * variance * asymmetry / (n + 2)
    fourth = 6 * variance * (asymmetry**2 / (n + 2) - variance) / (n + 3)
    return np.array([a / n, variance, third, fourth])


def _cumulants_of_log(a: Floats, b: Floats) -> Floats:
    orders = np.arange(4)[:, None]
    cumulants: Floats = polygamma(orders, a) - polygamma(orders, a + b)
    return cumulants


def bracketed_quantile(
    mixture: Mixture,
    below: Floats,
    above: Floats,
    bracket: tuple[Floats, Floats],
    start: Floats | None = None,
) -> Floats:
    """The logit, within the bracket, whose tail probabilities are `below` and `above`.

    Newton's method solves for the log of the smaller tail, which has more significant digits.
    """
    alpha, beta, weight = mixture
    lower = below <= above
    oriented = Mixture(np.where(lower, alpha, beta), np.where(lower, beta, alpha), weight)
    sign, log_target = np.where(lower, 1, -1), np.log(np.minimum(below, above))

    def excess(t: Floats, rows: Indices) -> tuple[Floats, Floats]:
        log_tail, log_pdf = take(oriented, rows).log_average(log_tail_and_kernel, sign[rows] * t)
        return sign[rows] * (log_tail - log_target[rows]), np.exp(log_pdf - log_tail)

    narrowest = 1 / np.sqrt(np.minimum(alpha, beta).max(axis=0) + 1)
    return find_root(excess, *bracket, start=start, tolerance=_LAST_STEP * narrowest)
