"""The pieces into which `staircase` cuts a line, and what their edges alone say of each."""

from typing import NamedTuple, Self

import numpy as np

from bayes_xl.core.arrays import Bools, Floats, Indices


class Panels(NamedTuple):
    """Panels of many rows' lines. An edge is a (3, panels) array of t, G and S."""

    row: Indices
    left: Floats
    right: Floats

    @property
    def width(self) -> Floats:
        return np.subtract(self.right[0], self.left[0])

    @property
    def rise(self) -> Floats:
        """dG, the second rate's probability within the panel."""
        return np.subtract(self.right[1], self.left[1])

    @property
    def fall(self) -> Floats:
        """dS, the first rate's probability within the panel."""
        return np.subtract(self.left[2], self.right[2])

    @property
    def step(self) -> Floats:
        return np.multiply(self.rise, self.right[2])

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
        left, right, stride = self.left[0], self.right[0], stride[self.row]
        halfway = np.sinh((np.arcsinh(left) + np.arcsinh(right)) / 2)
        outward = np.where(left == -np.inf, right - stride, left + stride)
        return np.where(np.isfinite(halfway), halfway, outward)

    def cut_at(self, middle: Floats) -> Self:
        left, right = np.hstack([self.left, middle]), np.hstack([middle, self.right])
        return type(self)(np.tile(self.row, 2), left, right)

    def take(self, which: Bools | Indices) -> Self:
        return type(self)(self.row[which], self.left[:, which], self.right[:, which])
