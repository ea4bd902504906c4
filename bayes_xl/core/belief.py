"""What is believed about a rate: one Beta distribution, or a weighted mixture of several."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from bayes_xl.core.arrays import Bools, Floats, Indices


class Belief(NamedTuple):
    """A belief for each row. The arrays are (components, rows), and a row's weights sum to 1.

    A weight may be 0. A plain Beta is the mixture with one component.
    """

    alpha: Floats
    beta: Floats
    weight: Floats

    @classmethod
    def single(cls, alpha: Floats, beta: Floats) -> Self:
        """One Beta for each row."""
        return cls(alpha[None], beta[None], np.ones((1, len(alpha))))

    @property
    def is_single(self) -> bool:
        return len(self.alpha) == 1

    def take(self, rows: Bools | Indices | slice) -> Self:
        """The beliefs of some rows."""
        return type(self)(self.alpha[:, rows], self.beta[:, rows], self.weight[:, rows])

    def average(self, quantity: Callable[..., Floats], *per_row: Floats) -> Floats:
        """The weighted mean over components of `quantity(alpha, beta, *per_row)`."""
        if self.is_single:
            return quantity(self.alpha[0], self.beta[0], *per_row)
        repeated = (np.tile(values, len(self.alpha)) for values in per_row)
        each = quantity(self.alpha.ravel(), self.beta.ravel(), *repeated).reshape(self.alpha.shape)
        mean: Floats = np.where(self.weight > 0, self.weight * each, 0).sum(axis=0)
        return mean
