"""The probability that the first rate is beyond a line: the general method, for any two beliefs.

Along the line, let S be the chance that X is above its point, and G that Y is below its own. The
probability is the integral of S dG: the area under a curve that falls from (G, S) = (0, 1) to
(1, 0), as an ROC curve does. Cut the line into panels, with exact tails at their edges:

    S |--.___
      |      |--.        Under each panel is a step, of area dG times S at its right edge.
      |      |   \\       On the step is a wedge, of area at most dG dS.
      |      |----\\
      |      |step|`-.
      +------+----+------ G

The steps need no integration, and the wedges have a bound, so no peak can be missed, however narrow.
A wedge that could matter is integrated by a Gauss rule, which must also find the panel's known dG
and dS. Where it does not, the panel is cut in two.
"""

from typing import NamedTuple, Self

import numpy as np

from bayes_xl.core.arrays import Bools, Floats, Indices, in_blocks
from bayes_xl.core.belief import Belief
from bayes_xl.core.beta.kernel import log_kernel, logit_at_drop
from bayes_xl.core.beta.point import Point
from bayes_xl.core.beta.tails import lower_tail, upper_tail
from bayes_xl.core.compare.line import Line, Stretch
from bayes_xl.core.numerics.gauss import gauss_rule

_NODES = 48  # one panel then holds the whole body of an ordinary Beta
_BODY_DEPTH = 27  # beyond a drop of e^-27, or 7.3 standard deviations, lies less than 1e-12
_FARTHEST = 2.0**20  # beyond this logit, even a shape of 0.001 leaves less than the smallest float
_SMALLEST = 1e-295  # no smaller probability is refined for its own sake
_MOST_PANELS = 2000  # a row needs up to 200, unless rounding errors are all that is left to cut
_BLOCK = 16_000


class Arm(NamedTuple):
    """A belief about a rate, seen along its stretch of the line. t is the logit of the share."""

    belief: Belief
    stretch: Stretch

    def take(self, rows: Indices) -> Self:
        return type(self)(self.belief.take(rows), self.stretch.take(rows))

    def below(self, share: Point) -> Floats:
        rate = self.stretch.rate_at(share)
        return self.belief.average(lambda a, b, *at: lower_tail(a, b, Point(*at)), *rate)

    def above(self, share: Point) -> Floats:
        rate = self.stretch.rate_at(share)
        return self.belief.average(lambda a, b, *at: upper_tail(a, b, Point(*at)), *rate)

    def density(self, share: Point) -> Floats:
        """The density of t, for (nodes, rows) shares: the kernel times d logit(rate) / dt."""
        rate = self.stretch.rate_at(share)
        log_slope = (share.log_x - rate.log_x) + (share.log_y - rate.log_y)
        log_slope += np.log(self.stretch.length)
        alpha, beta, weight = (values[:, None] for values in self.belief)
        density: Floats = (weight * np.exp(log_kernel(alpha, beta, rate) + log_slope)).sum(axis=0)
        return density

    def bodies(self) -> Floats:
        """The t at which each component's body starts and ends, as (2, components, rows)."""
        shapes = np.array([self.belief.alpha, self.belief.beta])
        ends = logit_at_drop(shapes, shapes[::-1], _BODY_DEPTH)
        ends[1] *= -1
        return self.stretch.logit_of(Point.from_logit(ends)).clip(-_FARTHEST, _FARTHEST)


class Panels(NamedTuple):
    """Pieces of the lines of many rows. An edge is a (3, panels) array of t, G and S."""

    row: Indices
    left: Floats
    right: Floats

    def take(self, which: Bools) -> Self:
        return type(self)(self.row[which], self.left[:, which], self.right[:, which])

    def cut_at(self, middle: Floats) -> Self:
        left, right = np.hstack([self.left, middle]), np.hstack([middle, self.right])
        return type(self)(np.tile(self.row, 2), left, right)


def prob_beyond(first: Belief, second: Belief, line: Line, tolerance: float) -> Floats:
    """P(X > x), where (x, Y) is on the line. Each panel may be off by `tolerance` of the whole."""
    x_arm, y_arm = Arm(first, line.first), Arm(second, line.second)
    rows = len(line.first.length)
    area, at_least, used = np.zeros(rows), np.full(rows, _SMALLEST), np.zeros(rows, int)

    panels = _first_panels(x_arm, y_arm)
    while len(panels.row):
        (_, g_left, s_left), (_, g_right, s_right) = panels.left, panels.right
        np.fmax.at(at_least, panels.row, g_right * s_right)  # a rectangle under the curve
        allowed = tolerance * at_least[panels.row]

        step = (g_right - g_left) * s_right
        wedge = (g_right - g_left) * (s_left - s_right) / 2
        error = wedge.copy()
        open_ended = np.maximum(-panels.left[0], panels.right[0]) > _FARTHEST
        wanted = (error > allowed) & ~open_ended
        if np.count_nonzero(wanted):
            wedge[wanted], error[wanted] = _wedges(x_arm, y_arm, panels.take(wanted))

        settled = error <= allowed
        area += np.bincount(panels.row[settled], (step + wedge)[settled], rows)
        used += np.bincount(panels.row, minlength=rows)
        panels = panels.take(~settled & (used[panels.row] <= _MOST_PANELS))
        if len(panels.row):
            panels = panels.cut_at(_edges(x_arm, y_arm, panels.row, _middle(panels)))
    return np.where(used <= _MOST_PANELS, np.minimum(area, 1), np.nan)


def _edges(x_arm: Arm, y_arm: Arm, row: Indices, t: Floats) -> Floats:
    share = Point.from_logit(t)
    return np.array([t, y_arm.take(row).below(share), x_arm.take(row).above(share)])


def _first_panels(x_arm: Arm, y_arm: Arm) -> Panels:
    """Cut each line where the two bodies overlap, or in the gap between them."""
    (x_starts, x_ends), (y_starts, y_ends) = x_arm.bodies(), y_arm.bodies()
    start = np.maximum(x_starts.min(axis=0), y_starts.min(axis=0))
    end = np.minimum(x_ends.max(axis=0), y_ends.max(axis=0))
    cuts = np.sort([start, end], axis=0)
    rows = np.arange(len(start))
    inner = _edges(x_arm, y_arm, np.tile(rows, 2), cuts.ravel())
    corners = np.array([[-2 * _FARTHEST, 0, 1], [2 * _FARTHEST, 1, 0]])
    first, last = np.repeat(corners[..., None], len(rows), axis=2)
    return Panels(np.tile(rows, 3), np.hstack([first, inner]), np.hstack([inner, last]))


def _middle(panels: Panels) -> Floats:
    """Halfway on the scale of asinh t, which soon closes in from the far ends of the line."""
    middle: Floats = np.sinh((np.arcsinh(panels.left[0]) + np.arcsinh(panels.right[0])) / 2)
    return middle


def _wedges(x_arm: Arm, y_arm: Arm, panels: Panels) -> Floats:
    """Each wedge's area and its error, as (2, panels).

    With f and g the densities of X and Y, the area is the integral of f(t) (G(t) - G(left)) dt.
    """
    rule = gauss_rule(_NODES)

    def integrate(row: Indices, left: Floats, right: Floats) -> Floats:
        width, rise, fall = (right - left) * [[1], [1], [-1]]
        share = Point.from_logit(left[0] + rule.nodes[:, None] * width)
        f, g = x_arm.take(row).density(share) * width, y_arm.take(row).density(share) * width
        area = rule.weights @ (f * (rule.cumulative @ g))
        missed = np.abs(rule.weights @ f - fall) * rise + np.abs(rule.weights @ g - rise) * fall
        # The rule may hold f and g but not their product, if the series of both are still going.
        f_rest, g_rest = (np.abs(rule.coefficients[-2:] @ each).sum(axis=0) for each in (f, g))
        return np.array([area, missed + f_rest * g_rest / _NODES])

    components = max(len(x_arm.belief.alpha), len(y_arm.belief.alpha))
    return in_blocks(_BLOCK // (_NODES * components), integrate, *panels)
