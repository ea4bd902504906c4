r"""The probability that X beats Y by a margin: that it lies above the line x = y + margin.

A family may have a shortcut. The general method is adaptive quadrature, as follows.
Along the line, let S be the chance that X is above its point, and G that Y is below its own. The
probability is the integral of S dG: the area under an ROC curve (Bamber 1975) that falls from
(G, S) = (0, 1) to (1, 0). Cut the line into panels, and take the exact tails at their edges:

    S |`--.__
      |      |`-.        Under each panel is a step, of area dG times S at its right edge.
      |      |   \       On the step is a wedge, of area between 0 and dG dS.
      |      |____\
      |      |step|`-.__
      +------+----+------ G

The steps need no integration, and the wedges have a bound, so no peak is missed, however narrow.
A wedge that could matter is integrated by a Gauss rule, which must also find the panel's known dG
and dS. Where it does not, the panel is cut in two. Every term is positive, so a far tail keeps its
relative accuracy.
"""

from typing import NamedTuple, Self

import numpy as np

from bayes_xl.core.arrays import Floats, Indices, in_blocks, take
from bayes_xl.core.families.family import Arm, F, Margin, Measure
from bayes_xl.core.numerics.gauss import distinct, gauss_rule, grid_step

NEGLIGIBLE = 1e-305

# Rounding a point moves a tail z standard deviations out by z sqrt(shape) rounding errors, which
# can pass 1e-9 only in a far tail, with a shape above 1e9.
_FAR_TAIL = 1e-3
_LEAST_CHECKED = 1e-280  # nearer to NEGLIGIBLE, the quadrature's own error would pass for rounding
_MOST_PER_ROUNDING = 6e-10  # the relative change that one rounding error may cause
_NUDGE = 4096  # rounding errors: enough to stand out from the noise, and still a linear change

_NODES = 48  # one panel then holds the whole body of an ordinary distribution
_FARTHEST = 2.0**20  # beyond this t, even a shape of 0.001 leaves less than the smallest float
_MOST_PANELS = 2000  # a row needs a few hundred at most, unless only rounding errors are left
_COMPONENTS_AT_ONCE = 2048

# A panel may be off by this share of the probability, or of its complement down to _NEARLY_ALL,
# so that a certainty reads as 1.
_TOLERANCE = 1e-11
_NEARLY_ALL = 1e-4

_CORNERS = np.array([[-np.inf, 0, 1], [np.inf, 1, 0]])  # t, G and S
_LEAST_STRIDE = 1e-6  # the standard deviation of the narrowest Beta's logit


class Edges(NamedTuple):
    """Points t along the lines, with the two tails there."""

    t: Floats
    second_below: Floats  # G
    first_above: Floats  # S

    def followed_by(self, others: Self) -> Self:
        return type(self)(*np.hstack([self, others]))


class Panels(NamedTuple):
    """Intervals of t, with what the tails at their edges say of each. `row` says whose they are."""

    row: Indices
    left: Edges
    right: Edges

    @property
    def width(self) -> Floats:
        return self.right.t - self.left.t

    @property
    def rise(self) -> Floats:
        """dG, Y's probability within the panel."""
        return self.right.second_below - self.left.second_below

    @property
    def fall(self) -> Floats:
        """dS, X's probability within the panel."""
        return self.left.first_above - self.right.first_above

    @property
    def step(self) -> Floats:
        return self.rise * self.right.first_above

    @property
    def half_box(self) -> Floats:
        """Half of the box dG by dS that holds the wedge."""
        return self.rise * self.fall / 2

    @property
    def trapezoid(self) -> Floats:
        """The area under the chord, which is off by half the box at most."""
        return self.step + self.half_box

    def middle(self, stride: Floats) -> Floats:
        """Where to cut: halfway, or in an infinite panel, its row's `stride` from the finite edge.

        Halfway is on the scale of asinh t, since all that happens in a very long panel is near 0.
        """
        left, right, stride = self.left.t, self.right.t, stride[self.row]
        halfway = np.sinh((np.arcsinh(left) + np.arcsinh(right)) / 2)
        outward = np.where(left == -np.inf, right - stride, left + stride)
        return np.where(np.isfinite(halfway), halfway, outward)

    def cut_at(self, middle: Edges) -> Self:
        left, right = self.left.followed_by(middle), middle.followed_by(self.right)
        return type(self)(np.tile(self.row, 2), left, right)


def prob_beats(first: F, second: F, margin: Floats, measure: Measure) -> Floats:
    """P(X > Y + margin), or for a lift P(X > (1 + margin) Y).

    It is NaN where it is ill-conditioned: where one rounding error would break the promise.
    """
    line = Margin.of(margin, measure)
    probability = prob_on_side(first, second, line)
    if not np.count_nonzero(margin):
        return probability
    is_far = (margin != 0) & (probability > _LEAST_CHECKED) & (probability < _FAR_TAIL)
    if len(rows := np.flatnonzero(is_far)):
        nudge = 1 + _NUDGE * float(np.finfo(float).eps)
        higher, lower = take(first, rows).nudged(nudge), take(second, rows).nudged(1 / nudge)
        change = prob_on_side(higher, lower, take(line, rows)) / probability[rows] - 1
        is_steady = change / _NUDGE < _MOST_PER_ROUNDING
        probability[rows[~is_steady]] = np.nan
    return probability


def prob_on_side(
    first: F,
    second: F,
    margin: Margin,
    below: bool = False,
    negligible: Floats | float = NEGLIGIBLE,
) -> Floats:
    """P(X is above the margin's line), or `below` it, to within a `negligible` absolute error."""
    probability = first.shortcut(second, margin, below)

    def by_quadrature(rows: Indices, error: Floats) -> Floats:
        arms = take(first, rows).along(take(second, rows), take(margin, rows), error)
        return roc_area(arms[below], arms[not below], error)

    if len(rows := np.flatnonzero(np.isnan(probability))):
        rows_at_once = _COMPONENTS_AT_ONCE // (first.dimensions[0] + second.dimensions[0])
        error = np.broadcast_to(negligible, probability.shape)[rows]
        probability[rows] = in_blocks(rows_at_once, by_quadrature, rows, error)
    return probability


def roc_area(x_arm: Arm, y_arm: Arm, negligible: Floats) -> Floats:
    """The area under the curve. Panels within tolerance are added up, and the others bisected."""
    cuts = _first_cuts(x_arm, y_arm)
    panels, stride = _first_panels(x_arm, y_arm, cuts), cuts[-1] - cuts[0] + _LEAST_STRIDE
    rows = len(negligible)
    total, panels_used = np.zeros(rows), np.zeros(rows, int)
    first_guess = np.bincount(panels.row, panels.trapezoid, rows)
    allowed = np.maximum(_TOLERANCE * first_guess, negligible)

    while len(panels.row):
        area, error = panels.trapezoid, panels.half_box
        matters = (error > allowed[panels.row]) & np.isfinite(panels.width)
        if np.count_nonzero(matters):
            area[matters], error[matters] = _integrate(x_arm, y_arm, take(panels, matters))

        # The tolerance comes from bounds on the probability, as the first guess may be too high.
        at_least = total + np.bincount(panels.row, area - error, rows)
        at_most = total + np.bincount(panels.row, area + error, rows)
        scale = np.minimum(at_least, np.maximum(1 - at_most, _NEARLY_ALL))
        allowed = np.maximum(_TOLERANCE * scale, negligible)
        settled = error <= allowed[panels.row]
        total += np.bincount(panels.row[settled], area[settled], rows)

        panels_used += np.bincount(panels.row, minlength=rows)
        panels = take(panels, ~settled & (panels_used[panels.row] <= _MOST_PANELS))
        if len(panels.row):
            panels = panels.cut_at(_edges(x_arm, y_arm, panels.row, panels.middle(stride)))
            stride = 4 * stride
    total[total < panels_used * negligible] = 0  # nothing but what was neglected
    return np.where(panels_used <= _MOST_PANELS, np.minimum(total, 1), np.nan)


def _edges(x_arm: Arm, y_arm: Arm, row: Indices, t: Floats) -> Edges:
    return Edges(t, take(y_arm, row).prob_below(t), take(x_arm, row).prob_above(t))


def _first_panels(x_arm: Arm, y_arm: Arm, cuts: Floats) -> Panels:
    """The panels between the cuts, and two infinite ones out to the corners of the curve."""
    count, rows = cuts.shape
    row = np.tile(np.arange(rows), count + 1)
    inner = _edges(x_arm, y_arm, row[rows:], cuts.ravel())
    first, last = (Edges(*corner) for corner in _CORNERS[..., None].repeat(rows, axis=2))
    return Panels(row, first.followed_by(inner), inner.followed_by(last))


def _first_cuts(x_arm: Arm, y_arm: Arm) -> Floats:
    """Cuts at the ends of the bodies' overlap (or gap), and of each component's body inside it."""
    of_x, of_y = (arm.body.clip(-_FARTHEST, _FARTHEST) for arm in (x_arm, y_arm))
    start = np.maximum(of_x[0].min(axis=0), of_y[0].min(axis=0))
    end = np.minimum(of_x[1].max(axis=0), of_y[1].max(axis=0))
    low, high = np.minimum(start, end), np.maximum(start, end)

    starts, ends = np.hstack([of_x, of_y])
    step = grid_step((ends - starts) / 4)
    cuts = np.vstack([low, high, np.floor(starts / step) * step, np.ceil(ends / step) * step])
    return distinct(np.fmin(np.fmax(cuts, low), high))


def _integrate(x_arm: Arm, y_arm: Arm, panels: Panels) -> Floats:
    """Each panel's area and its error, as (2, panels).

    With f the density of X, the wedge is the integral of f(t) (G(t) - G(left)) dt, and G is the
    running integral of g, the density of Y.
    """
    rule = gauss_rule(_NODES)

    def of_block(which: Indices) -> Floats:
        block = take(panels, which)
        t = block.left.t[:, None] + np.outer(block.width, rule.nodes)
        f, g = (take(arm, block.row).density(t).T * block.width for arm in (x_arm, y_arm))
        wedge = rule.weights @ (f * (rule.cumulative @ g))

        error = (_rule_error(f / block.fall) + _rule_error(g / block.rise)) * 2 * block.half_box
        credible = error < wedge / 100  # an error estimate means little until it is small
        return np.where(credible, [block.step + wedge, error], [block.trapezoid, block.half_box])

    components = max(x_arm.body.shape[1], y_arm.body.shape[1])
    panels_at_once = max(16_000 // (_NODES * components), 16)  # most components are skipped
    return in_blocks(panels_at_once, of_block, np.arange(len(panels.row)))


def _rule_error(density: Floats) -> Floats:
    """How far off the rule may be with a (nodes, panels) density whose integral is known to be 1.

    The rule's error in that integral reveals a peak between the nodes, but can be small by luck.
    So the last terms of the density's Legendre series are added: squared, as the rule is exact to
    twice that degree, and divided by the degree, with which Legendre coefficients grow.
    """
    rule = gauss_rule(_NODES)
    series_end = np.abs(rule.coefficients[-2:] @ density).sum(axis=0)
    error: Floats = np.abs(rule.weights @ density - 1) + series_end**2 / _NODES
    return error
