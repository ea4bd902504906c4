"""Student's t: the posterior of a mean whose data have an unknown spread.

Under the prior 1 / sigma^2, the mean of a normal sample of size n is t with n - 1 degrees of
freedom (Gelman et al., Bayesian Data Analysis, 3.2). The difference of two such means has the
Behrens-Fisher distribution.

The map to the real line is x = origin + unit sinh(t), in which a power-law tail is exponential.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from bayes_xl.core.arrays import Floats, Indices, take
from bayes_xl.core.families.beta.kernel import Point
from bayes_xl.core.families.beta.quantile import logit_quantile
from bayes_xl.core.families.beta.tails import lower_tail
from bayes_xl.core.families.family import BODY_DEPTH, Margin, Measure
from bayes_xl.core.numerics.counts import smallest_count
from bayes_xl.core.numerics.gauss import grid_step
from bayes_xl.core.numerics.products import exact_product, exact_sum
from bayes_xl.core.numerics.stirling import LOG_ROOT_TWO_PI, stirling_remainder

# An arm narrower than this share of the other is widened to it, which moves no probability by more.
_LEAST_STRETCH = 1e-280

# A contest ignores tails below e^-28. With 2 degrees of freedom those start 2e6 scales from the
# centre, so a rounding error there still moves a point by under 1e-9 of a scale.
_CONTEST_DEPTH = 28
# A power-law tail needs panels that grow in proportion. These are their edges, in scales.
_TAIL_CUTS = np.multiply.outer([-10.0, 10.0], 16.0 ** np.arange(10)).reshape(-1, 1, 1)
# With more arms, the range that the best value cannot reach is left out: heavy tails would each
# get panels there, which for 1,000 arms can take many seconds.
_FEW_ARMS = 8


class StudentT(NamedTuple):
    """A t for each row, with `df` degrees of freedom: a `Family`."""

    centre: Floats
    scale: Floats
    df: Floats

    @classmethod
    def of_sample(cls, mean: Floats, sd: Floats, size: Floats) -> Self:
        return cls(mean, sd / np.sqrt(size), size - 1)

    def prob_above(self, threshold: Floats) -> Floats:
        return _upper_tail(self.df, (threshold - self.centre) / self.scale)

    def prob_below(self, threshold: Floats | float) -> Floats:
        return _upper_tail(self.df, (self.centre - threshold) / self.scale)

    def central_interval(self, level: Floats) -> tuple[Floats, Floats]:
        """z^2 / df is the odds of a Beta(1/2, df/2)."""
        logit = logit_quantile(np.full_like(level, 0.5), self.df / 2, level)
        half_width = self.scale * (np.sqrt(self.df) * np.exp(logit / 2))
        return self.centre - half_width, self.centre + half_width

    @property
    def support(self) -> tuple[float, float]:
        return -np.inf, np.inf

    @property
    def dimensions(self) -> tuple[int, ...]:
        return 1, *self.centre.shape

    def nudged(self, factor: float) -> Self:
        """Rounding moves nothing, since points are measured from the narrower arm's centre."""
        return self

    def along(self, second: Self, margin: Margin, negligible: Floats) -> tuple["_Arm", "_Arm"]:
        """Y, moved or scaled by the margin, is a t too. The narrower arm is at z = sinh(t)."""
        lead, second_scale = self._lead(second, margin)
        scales = np.array([self.scale, second_scale])
        is_wider = np.array([self.scale > second_scale, self.scale <= second_scale])
        shift = np.where(is_wider, np.array([-lead, lead]) / scales, 0).clip(-1e300, 1e300)
        stretch = np.where(is_wider, np.maximum(scales[::-1] / scales, _LEAST_STRETCH), 1)
        return _Arm(self.df, shift[0], stretch[0]), _Arm(second.df, shift[1], stretch[1])

    def contest(self, lower_is_better: bool) -> "_Contest":
        """The origin is the centre of the narrowest arm that has a chance to be the best."""
        centre = -self.centre if lower_is_better else self.centre
        behind = centre.max(axis=0) - centre
        lowest = (behind + self.scale * _body_end(self.df, _CONTEST_DEPTH)).min(axis=0)
        narrowest = np.where(behind <= lowest, self.scale, np.inf).argmin(axis=0)
        offset = centre - centre[narrowest, np.arange(len(narrowest))]
        unit = np.maximum(offset, np.where(behind <= lowest, self.scale, 0)).max(axis=0)
        return _Contest(_Arm(self.df, -offset / self.scale, unit / self.scale), offset, unit)

    def shortcut(self, second: Self, margin: Margin, below: bool) -> Floats:
        return np.full_like(margin.value, np.nan)

    def rough_margin(self, second: Self, z: Floats, measure: Measure) -> tuple[Margin, Floats]:
        """The arms' half-widths are added in squares; for a lift, as in Fieller (1954)."""
        scores = np.array([z, z - np.copysign(0.01, z)])
        u, v = (arm.scale * stdtrit(arm.df, ndtr(-np.abs(scores))) for arm in (self, second))
        lead, sign = self.centre - second.centre, np.copysign(1, scores)
        if measure == Measure.DIFFERENCE:
            shift = sign * np.hypot(u, v)
        else:
            lead, u, v = lead / second.centre, u / second.centre, v / second.centre
            spread = np.hypot(u * np.sqrt(1 - v * v), (1 + lead) * v)
            shift = ((1 + lead) * v * v + sign * spread) / (1 - v * v)
        return Margin.of(lead + shift[0], measure), np.abs(shift[0] - shift[1]) / 0.01

    def _lead(self, second: Self, margin: Margin) -> tuple[Floats, Floats]:
        """How far X's centre is above the line at Y's centre, and Y's scale along the line.

        Means may be huge beside their spread, so the rounding errors of the terms are kept.
        """
        difference, lost = exact_sum(self.centre, -second.centre)
        if margin.measure == Measure.DIFFERENCE:
            return (difference - margin.value) + lost, second.scale
        (lift, centre), exponents = np.frexp([margin.value, second.centre])
        needed, excess = np.ldexp(exact_product(lift, centre), exponents.sum(axis=0))
        lead = (difference - needed) + (lost - excess)
        return lead, np.abs(margin.ratio) * second.scale


class _Arm(NamedTuple):
    """A standard t at z = shift + stretch sinh(t): an `Arm`."""

    df: Floats
    shift: Floats
    stretch: Floats

    @property
    def body(self) -> Floats:
        end = _body_end(self.df, BODY_DEPTH)
        return self.t_at(np.array([[-end], [end]]))

    def t_at(self, z: Floats | float) -> Floats:
        return np.arcsinh((z - self.shift) / self.stretch).clip(-700, 700)

    def prob_below(self, t: Floats) -> Floats:
        return _upper_tail(self.df, -(self.shift + self.stretch * np.sinh(t.clip(-700, 700))))

    def prob_above(self, t: Floats) -> Floats:
        return _upper_tail(self.df, self.shift + self.stretch * np.sinh(t.clip(-700, 700)))

    def density(self, t: Floats) -> Floats:
        t, (df, shift, stretch) = t.clip(-700, 700), (values[..., None] for values in self)
        half, u = df / 2, (shift + stretch * np.sinh(t)) / np.sqrt(df)
        # log of Gamma(half + 1/2) / (Gamma(half) sqrt(pi df)), by Stirling's formula
        remainders = stirling_remainder(half + 0.5) - stirling_remainder(half)
        log_peak = half * np.log1p(1 / df) - 0.5 - LOG_ROOT_TWO_PI + remainders
        log_base = np.log1p(u * u)
        if np.count_nonzero(overflowed := log_base == np.inf):
            log_base[overflowed] = 2 * np.log(np.abs(u[overflowed]))
        return np.exp(log_peak - (half + 0.5) * log_base + np.log(stretch * np.cosh(t)))


class _Contest(NamedTuple):
    """Arms at x = origin + unit sinh(t), centred `offset` above the origin: a `Contest`."""

    arms: _Arm
    offset: Floats
    unit: Floats

    def landmarks(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The expected loss needs the upper tail times x, which falls like a t of df - 1."""
        arms, df = self.arms, self.arms.df
        start, end = -_body_end(df, _CONTEST_DEPTH), _body_end(df - 1, _CONTEST_DEPTH)
        peaks, cuts = arms.t_at(0), arms.t_at(_TAIL_CUTS)
        step = grid_step(np.abs(cuts - peaks) / 2)
        is_needed = (start < _TAIL_CUTS) & (end > _TAIL_CUTS) & (step > 0)
        cuts = np.vstack([*np.where(is_needed, np.round(cuts / step) * step, -np.inf)])
        starts = arms.t_at(start)
        if len(peaks) > _FEW_ARMS:
            leader = starts.argmax(axis=0), np.arange(peaks.shape[1])
            starts[leader] = np.fmax(starts[leader], self._lower_bound(np.vstack([peaks, cuts])))
        return starts, peaks, arms.t_at(end), cuts

    def _lower_bound(self, cuts: Floats) -> Floats:
        """The highest cut that the best value exceeds with a probability of 1 - 1e-16."""
        cuts, zero = np.sort(cuts, axis=0), np.zeros(cuts.shape[1])

        def all_below(index: Floats, groups: Indices) -> Floats:
            t = cuts[index.astype(int), groups]
            probability: Floats = take(self.arms, groups).prob_below(t).prod(axis=0)
            return probability

        last = zero + len(cuts) - 1
        first = smallest_count(all_below, zero + 1e-16, low=zero + 1, high=last, guess=last)
        return np.take_along_axis(cuts, np.fmax(first - 1, 0).astype(int)[None], axis=0).ravel()

    def density(self, t: Floats) -> Floats:
        return _Arm(*(values[:, None] for values in self.arms)).density(t)

    def expected_loss(self, t: Floats, mass: Floats) -> tuple[Floats, Floats]:
        """The scale of the error includes the effect of the tails that were left out."""
        best, size = self.unit * (mass * np.sinh([t, np.abs(t)])).sum(axis=(1, 3))
        cut_off = self.unit / self.arms.stretch * _body_end(self.arms.df, _CONTEST_DEPTH)
        return best - self.offset, size + np.abs(self.offset) + 4 * cut_off


def _body_end(df: Floats, depth: float) -> Floats:
    """The z beyond which about e^-depth lies."""
    return np.sqrt(df * np.expm1(2 * depth / df))


def _upper_tail(df: Floats, z: Floats) -> Floats:
    """P(T > z). Far out, where SciPy underflows early, it is half a tail of Beta(df/2, 1/2)."""
    tail: Floats = stdtr(df, -z)
    if np.count_nonzero(far := tail < 1e-90):
        point = Point.from_logit(np.log(df[far]) - 2 * np.log(z[far]))
        tail[far] = lower_tail(df[far] / 2, np.full_like(point.x, 0.5), point) / 2
    return tail
