"""The Gamma distribution: the posterior of a rate of events per unit of exposure.

For independent Gammas of rate 1, X / (X + Y) is a Beta, and a Gamma of huge shape is a constant.
So every tail and quantile here is a Beta's, and keeps its accuracy. SciPy's own inverse is wrong
in the sixth digit for far tails of large shapes.

The map to the real line is t = log(x / unit), in a unit that keeps t near 0, where it is precise.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import polygamma

from bayes_xl.core.arrays import Floats, take
from bayes_xl.core.families.beta.kernel import Point, drop, log_peak
from bayes_xl.core.families.beta.logit import BENDS
from bayes_xl.core.families.beta.quantile import logit_quantile
from bayes_xl.core.families.beta.tails import log_lower_tail, lower_tail, upper_tail
from bayes_xl.core.families.cumulants import margin_from_cumulants
from bayes_xl.core.families.family import BODY_DEPTH, Margin, Measure
from bayes_xl.core.numerics.products import cross_difference, exact_product
from bayes_xl.core.numerics.stirling import LOG_ROOT_TWO_PI, deviance, stirling_remainder

_HUGE = 2.0**100  # if X is Beta(a, _HUGE), then _HUGE X / (1 - X) is Gamma(a), to 1e-15
_LOG_HUGE = np.log(_HUGE)
_SAFE_LOG = 300  # numbers whose logs are within this can be multiplied without overflow
_MOST_BITS = 800  # and so can _HUGE and odds up to 2 to this power


class Gamma(NamedTuple):
    """A Gamma for each row: a `Family`. Its mean is shape / rate."""

    shape: Floats
    rate: Floats

    def prob_above(self, threshold: Floats) -> Floats:
        huge = np.full_like(threshold, _HUGE)  # Gamma(huge, huge) is the constant 1
        return _prob_ratio(self, Gamma(huge, huge), threshold, below=False)

    def central_interval(self, level: Floats) -> tuple[Floats, Floats]:
        """Each end is found from its own tail, which keeps its digits."""
        tail, huge = (1 - level) / 2, np.full_like(level, _HUGE)
        log_scale = _LOG_HUGE - np.log(self.rate)
        lower = np.exp(log_scale + logit_quantile(self.shape, huge, tail))
        return lower, np.exp(log_scale - logit_quantile(huge, self.shape, tail))

    def prob_of_events(self, events: Floats, exposure: Floats, tail: str) -> Floats:
        """P("exactly", "at most" or "at least" that many events): the negative binomial.

        With time scaled by the rate, event k comes at a Gamma(k, 1) time. So there are k or more
        exactly when the rate is above a Gamma(k, exposure).
        """
        arrival = Gamma(np.maximum(events + (tail != "at least"), 1), exposure)
        if tail == "exactly":
            point, log_height = _share(self, arrival, np.ones_like(events))
            probability = np.minimum(np.exp(log_height - point.log_y) / (self.shape + events), 1)
        else:
            probability = _prob_ratio(self, arrival, np.ones_like(events), tail == "at most")
        if tail == "at least":
            return np.where(events == 0, 1, np.where(exposure == 0, 0, probability))
        return np.where(exposure == 0, (events == 0) | (tail == "at most"), probability)

    @property
    def support(self) -> tuple[float, float]:
        return 0, np.inf

    @property
    def dimensions(self) -> tuple[int, ...]:
        return 1, *self.shape.shape

    def nudged(self, factor: float) -> Self:
        return self._replace(shape=self.shape * factor)

    def along(self, second: Self, margin: Margin, negligible: Floats) -> tuple["_Arm", "_Arm"]:
        """For a difference. The arm that is behind starts at 0, and its mean is the unit."""
        behind = Gamma(*np.where(margin.value > 0, second, self))
        return self._in_units(behind, margin.value), second._in_units(behind, -margin.value)

    def contest(self, lower_is_better: bool) -> "_Contest":
        """The unit is the mean of the arm whose body starts highest.

        Any narrow arm that can win is near it, so its t is near 0 and keeps its digits.
        """
        sign = -1 if lower_is_better else 1
        starts, ends = np.sort(sign * (_log_body(self.shape) - np.log(self.rate)), axis=0)
        leader = starts.argmax(axis=0), np.arange(starts.shape[1])
        unit = Gamma(self.shape[leader], self.rate[leader])
        origin = sign * (np.log(unit.shape) - np.log(unit.rate))
        return _Contest(self, unit, self._in_units(unit), sign, starts - origin, ends - origin)

    def shortcut(self, second: Self, margin: Margin, below: bool) -> Floats:
        """For a lift, and for no margin."""
        probability = np.full_like(margin.value, np.nan)
        if len(rows := np.flatnonzero((margin.value == 0) | (margin.measure == Measure.LIFT))):
            x, y = take(self, rows), take(second, rows)
            probability[rows] = _prob_ratio(x, y, margin.ratio[rows], below)
        return probability

    def rough_margin(self, second: Self, z: Floats, measure: Measure) -> tuple[Margin, Floats]:
        orders, weight = np.arange(4)[:, None, None], np.ones_like(z)
        if measure == Measure.LIFT:
            x, y = (polygamma(orders, a) - (orders == 0) * np.log(b) for a, b in (self, second))
            return margin_from_cumulants(x, y, weight, z, measure)
        least = np.minimum(self.rate, second.rate)  # as the unit, so that no power overflows
        factorials = np.maximum(orders * (orders - 1), 1)
        x, y = (factorials * a * (least / b) ** (orders + 1) for a, b in (self, second))
        margin, per_score = margin_from_cumulants(x, y, weight, z, measure)
        return Margin.of(margin.value / least, measure), per_score / least

    def _in_units(self, unit: "Gamma", shift: Floats | float = 0) -> "_Arm":
        """At x = max(shift, 0) + e^t times the mean of `unit`."""
        log_scale = np.log(unit.shape) + (np.log(self.rate) - np.log(unit.rate))
        scale = unit.shape * (self.rate / unit.rate)
        log_gap = np.log(np.maximum(shift, 0)) + np.log(self.rate)
        return _Arm(self.shape, np.maximum(shift, 0) * self.rate, log_gap, scale, log_scale)


class _Arm(NamedTuple):
    """A Gamma of rate 1 at the value gap + scale e^t: an `Arm`."""

    shape: Floats
    gap: Floats
    log_gap: Floats
    scale: Floats
    log_scale: Floats

    @property
    def body(self) -> Floats:
        ends = _log_body(self.shape)
        past_gap = np.log1p(-np.exp(np.minimum(self.log_gap - ends, 0)))
        body: Floats = ends + past_gap - self.log_scale
        return body[:, None]

    def prob_below(self, t: Floats) -> Floats:
        return lower_tail(self.shape, np.full_like(t, _HUGE), self._as_beta(t))

    def prob_above(self, t: Floats) -> Floats:
        return upper_tail(self.shape, np.full_like(t, _HUGE), self._as_beta(t))

    def density(self, t: Floats) -> Floats:
        value, log_value = self._value(t.T)
        log_slope = self.log_scale + t.T - log_value
        return np.exp(_log_kernel(self.shape, value, log_value) + log_slope).T

    def _value(self, t: Floats) -> tuple[Floats, Floats]:
        """The value and its log. Past _HUGE, where nothing is left, they stay there."""
        value = np.minimum(self.gap + _scaled_exp(self.scale, self.log_scale, t), _HUGE)
        return value, np.minimum(np.logaddexp(self.log_gap, self.log_scale + t), _LOG_HUGE)

    def _as_beta(self, t: Floats) -> Point:
        value, log_value = self._value(t)
        odds = value / _HUGE
        log_y = -np.log1p(odds)
        return Point(odds / (1 + odds), 1 / (1 + odds), log_value - _LOG_HUGE + log_y, log_y)


class _Contest(NamedTuple):
    """Gammas at x = e^(sign t) times the mean of `unit`: a `Contest`."""

    arms: Gamma
    unit: Gamma
    scaled: _Arm
    sign: int
    starts: Floats
    ends: Floats

    def landmarks(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Only a small shape has bends far from its peak. They are near the value 1 / rate."""
        peaks = self.sign * (np.log(self.arms.shape) - self.scaled.log_scale)
        steps = BENDS[..., None]
        bends = np.round(1 - self.sign * self.scaled.log_scale / steps) * steps
        bends = np.where(self.ends - self.starts > 8, bends, -np.inf)
        return self.starts, peaks, self.ends, bends.reshape(-1, peaks.shape[1])

    def density(self, t: Floats) -> Floats:
        a, _, _, scale, log_scale = (values[:, None, :, None] for values in self.scaled)
        value = np.minimum(_scaled_exp(scale, log_scale, self.sign * t), _HUGE)
        return np.exp(_log_kernel(a, value, log_scale + self.sign * t))

    def expected_loss(self, t: Floats, mass: Floats) -> tuple[Floats, Floats]:
        shape, rate = (values[:, None] for values in self.unit)
        values = _scaled_exp(shape / rate, np.log(shape) - np.log(rate), self.sign * t)
        best, own = (mass * values).sum(axis=(0, 2)), self.arms.shape / self.arms.rate
        return self.sign * (best - own), np.maximum(best, own)


def _log_body(shape: Floats) -> Floats:
    """The logs of the first and last value of the body, at a rate of 1, or a little beyond them.

    At x from its peak, the log density of the log has fallen by shape (e^x - 1 - x).
    """
    depth = BODY_DEPTH / shape
    reach = depth + np.sqrt(2 * depth)
    body: Floats = np.log(shape) + np.array([-np.minimum(reach, depth + 1), np.log1p(reach)])
    return body


def _log_kernel(shape: Floats, value: Floats, log_value: Floats) -> Floats:
    """The log density of the log of a Gamma of rate 1, as its peak less a deviance."""
    log_shape = np.log(shape)
    peak = log_shape / 2 - LOG_ROOT_TWO_PI - stirling_remainder(shape)
    return peak - deviance(shape, value - shape, log_value - log_shape)


def _scaled_exp(scale: Floats, log_scale: Floats, t: Floats) -> Floats:
    """scale e^t. A sum of logs would lose digits, so it stands in only near overflow."""
    is_safe = (np.abs(log_scale) < _SAFE_LOG) & (np.abs(t) < _SAFE_LOG)
    product = scale * np.exp(t)
    return product if is_safe.all() else np.where(is_safe, product, np.exp(log_scale + t))


def _prob_ratio(first: Gamma, second: Gamma, ratio: Floats, below: bool) -> Floats:
    """P(X > ratio Y), or P(X < ratio Y) if `below`."""
    (a, _), (b, _), (point, log_height) = first, second, _share(first, second, ratio)
    if not below:
        a, b, point = b, a, point.mirrored()
    return np.where(ratio == 0, not below, np.exp(log_lower_tail(a, b, point, log_height)))


def _share(first: Gamma, second: Gamma, ratio: Floats) -> tuple[Point, Floats]:
    """The point of Beta(shape1, shape2) at which X = ratio Y, and the log kernel there.

    Its odds are ratio rate1 / rate2. Mantissas are multiplied exactly, as one rounding would move
    the far tail of a large shape.
    """
    (r, top, bottom), (of_r, of_top, of_bottom) = np.frexp([ratio, first.rate, second.rate])
    exponent = of_r + of_top - of_bottom
    top, lost = np.ldexp(exact_product(r, top), exponent.clip(-_MOST_BITS, _MOST_BITS))
    point, total = Point.of(top / (top + bottom), bottom / (top + bottom)), top + bottom
    if np.count_nonzero(is_extreme := np.abs(exponent) > _MOST_BITS):
        logit = np.log(ratio) + np.log(first.rate) - np.log(second.rate)
        point = Point(*np.where(is_extreme, Point.from_logit(logit), point))

    a, b = first.shape, second.shape
    rise = (cross_difference(a, bottom, b, top) - b * lost) / total
    return point, log_peak(a, b) - drop(a, b, point, rise)
