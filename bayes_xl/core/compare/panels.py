"""The pieces into which `staircase` cuts a line, and what their edges alone say of each."""

from typing import NamedTuple, Self

import numpy as np

from bayes_xl.core.arrays import Bools, Floats, Indices


class Edges(NamedTuple):
    """Points t along the lines, with the two tails there."""

    t: Floats
    second_below: Floats  # G
    first_above: Floats  # S

    def take(self, which: Bools | Indices) -> Self:
        return type(self)(*(values[which] for values in self))

    def followed_by(self, others: Self) -> Self:
        return type(self)(*np.hstack([self, others]))


class Panels(NamedTuple):
    """Panels of many rows' lines."""

    row: Indices
    left: Edges
    right: Edges

    @property
    def width(self) -> Floats:
        return self.right.t - self.left.t

    @property
    def rise(self) -> Floats:
        """dG, the second rate's probability within the panel."""
        return self.right.second_below - self.left.second_below

    @property
    def fall(self) -> Floats:
        """dS, the first rate's probability within the panel."""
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
        """Where to cut: halfway, or its row's stride into an endless panel.

        Halfway is on the scale of asinh t, since all that happens in a very long panel is near 0.
        """
        left, right, stride = self.left.t, self.right.t, stride[self.row]
        halfway = np.sinh((np.arcsinh(left) + np.arcsinh(right)) / 2)
        outward = np.where(left == -np.inf, right - stride, left + stride)
        middle: Floats = np.where(np.isfinite(halfway), halfway, outward)
        return middle

    def cut_at(self, middle: Edges) -> Self:
        left, right = self.left.followed_by(middle), middle.followed_by(self.right)
        return type(self)(np.tile(self.row, 2), left, right)

    def take(self, which: Bools | Indices) -> Self:
        return type(self)(self.row[which], self.left.take(which), self.right.take(which))
