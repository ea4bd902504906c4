"""The quantiles of one Beta, and its highest-density interval (HDI), as logits.

The HDI is the shortest interval that holds a given probability. SciPy's own quantile, `betaincinv`,
is wrong for some ordinary counts.
"""

import numpy as np
from scipy.special import erfinv, ndtri

from bayes_xl.core.arrays import Floats, Indices, in_blocks
from bayes_xl.core.families.beta.kernel import Point, drop, log_peak, logit_at_drop
from bayes_xl.core.families.beta.tails import log_lower_tail, log_tail_and_kernel
from bayes_xl.core.numerics.roots import find_root

# In standard deviations. Halley's method cubes the error, so such a step leaves under 1e-12.
_LAST_STEP = 1e-4
# No quantile lies further out: the log of the smallest float over the smallest shape is -745,000.
FARTHEST_LOGIT = 1e6

# Widths in the logit. Under the least, both ends are the mode to 12 digits. The greatest is past
# what the widest level needs when a is one rounding above 1.
_LEAST_WIDTH, _GREATEST_WIDTH = 1e-12, 1e20
_LAST_LOG_STEP = 3e-7  # in the log of the width; Newton's method squares it


def logit_quantile(a: Floats, b: Floats, probability: Floats) -> Floats:
    """The logit with that probability below it: -inf for 0, and inf for 1.

    The one with the probability above it is `-logit_quantile(b, a, probability)`.
    """
    upper = probability > 0.5
    tail = np.where(upper, 1 - probability, probability)
    a, b = np.where(upper, b, a), np.where(upper, a, b)
    t = in_blocks(8192, _lower_quantile, a, b, np.where(tail > 0, tail, 0.5))
    t[tail == 0] = -np.inf
    return np.where(upper, -t, t)


def _lower_quantile(a: Floats, b: Floats, tail: Floats) -> Floats:
    """Halley's method on log F(t) = log tail, which is concave, for a tail up to 1/2."""
    peak, log_target = log_peak(a, b), np.log(tail)

    def excess(t: Floats, rows: Indices) -> tuple[Floats, Floats]:
        alpha, beta, point = a[rows], b[rows], Point.from_logit(t)
        log_height = peak[rows] - drop(alpha, beta, point)
        log_tail = log_lower_tail(alpha, beta, point, log_height)
        gap, gradient = log_tail - log_target[rows], np.exp(log_height - log_tail)
        bend = alpha * point.y - beta * point.x - gradient  # second derivative over the first
        halley = np.minimum(np.maximum(gap / gradient * bend / 2, -0.5), 0.5)
        return gap, gradient * (1 - halley)

    farthest = np.full_like(a, FARTHEST_LOGIT)
    tolerance = _LAST_STEP / np.sqrt(np.minimum(a, b) + 1)
    start = _guess(a, b, tail, peak)
    return find_root(excess, -farthest, farthest, start=start, tolerance=tolerance)


def _guess(a: Floats, b: Floats, tail: Floats, peak: Floats) -> Floats:
    """Abramowitz and Stegun (1964), 26.5.22, where the logit is close enough to normal for it.

    Elsewhere, the point at which the kernel has fallen to about the size of the tail.
    """
    z = -ndtri(tail)
    inverse_a, inverse_b = 1 / (2 * a - 1), 1 / (2 * b - 1)
    h, spread = 2 / (inverse_a + inverse_b), (z * z - 3) / 6
    skew = (inverse_b - inverse_a) * (spread + 5 / 6 - 2 / (3 * h))
    t: Floats = np.log(a / b) - 2 * (z * np.sqrt(h + spread) / h - skew)
    if np.count_nonzero(rows := np.minimum(a, b) <= np.maximum(1, z * z / 2)):
        depth = np.maximum(peak - np.log(tail), np.minimum(b, 1) / 2)
        t[rows] = logit_at_drop(a[rows], b[rows], depth[rows], steps=1)
    return t


def shortest_logits(a: Floats, b: Floats, level: Floats) -> Floats:
    """The logits of the lower and upper ends, stacked. They are NaN where a = b <= 1.

    With a <= 1 the density is highest at 0, so the interval starts there. That holds for a U shape
    too, if a is the smaller. For a > b, the interval is the mirror image of Beta(b, a)'s.
    """
    smaller, larger = np.minimum(a, b), np.maximum(a, b)
    ends = np.full((2, len(a)), np.nan)
    if np.count_nonzero(rows := (smaller <= 1) & (a != b)):
        ends[0, rows] = -np.inf
        ends[1, rows] = logit_quantile(smaller[rows], larger[rows], level[rows])
    if np.count_nonzero(rows := smaller > 1):
        ends[:, rows] = in_blocks(8192, _around_mode, smaller[rows], larger[rows], level[rows])
    return np.where(a > b, -ends[::-1], ends)


def _around_mode(a: Floats, b: Floats, level: Floats) -> Floats:
    """For 1 < a <= b: ends of equal density follow from their distance w, so solve for log w.

    Whichever is smaller, the probability inside or outside, is matched, since it has more digits.
    """
    mode, peak = (a - 1) / ((a - 1) + (b - 1)), log_peak(a, b)
    side = np.where(level > 0.5, -1.0, 1.0)  # -1 to match what is outside
    log_target = np.log(np.minimum(level, 1 - level))

    def excess(log_width: Floats, rows: Indices) -> tuple[Floats, Floats]:
        alpha, beta, sign, width = a[rows], b[rows], side[rows], np.exp(log_width)
        upper, upper_share = _upper_end(mode[rows], width)
        low_tail, low_height = np.exp(log_tail_and_kernel(alpha, beta, upper - width, peak[rows]))
        facing = np.where(sign > 0, alpha, beta), np.where(sign > 0, beta, alpha)
        high_tail, high_height = np.exp(log_tail_and_kernel(*facing, sign * upper, peak[rows]))
        matched = np.maximum(high_tail - sign * low_tail, 0)
        gain = width * (high_height * upper_share + low_height * (1 - upper_share))
        return sign * (np.log(matched) - log_target[rows]), gain / matched

    least, greatest = (np.full_like(a, np.log(w)) for w in (_LEAST_WIDTH, _GREATEST_WIDTH))
    guess = np.maximum(_guess_width(a, b, level), _LEAST_WIDTH)
    tolerance = np.maximum(_LAST_LOG_STEP, _LEAST_WIDTH / guess)
    width = np.exp(find_root(excess, least, greatest, start=np.log(guess), tolerance=tolerance))
    upper = _upper_end(mode, width)[0]
    return np.array([upper - width, upper])


def _upper_end(m: Floats, w: Floats) -> tuple[Floats, Floats]:
    """The upper end's logit, and its derivative in w, for the mode m.

    Equal density at l and u means (a - 1) log(u / l) = (b - 1) log((1 - l) / (1 - u)). The two
    logs sum to w, so they are (1 - m) w and m w, and

        u / (1 - u) = (e^(m w) - 1) / (1 - e^(-(1 - m) w))
    """
    near, far = -np.expm1(-m * w), -np.expm1((m - 1) * w)
    return m * w + np.log(near / far), m / near - (1 - m) * (1 - far) / far


def _guess_width(a: Floats, b: Floats, level: Floats) -> Floats:
    """The width of a normal interval, or of an exponential one where a is close to 1."""
    variance = 1 / (a - 1) + 1 / (b - 1)
    normal = 2 * np.sqrt(2 * variance) * erfinv(level)
    exponential = -np.log1p(-level) * variance
    width: Floats = np.hypot(normal, exponential * np.sqrt(np.minimum(variance, 1)))
    return width
