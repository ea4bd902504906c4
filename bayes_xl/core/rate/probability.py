"""The probability that the rate is above or below a threshold."""

import numpy as np

from bayes_xl.core.arrays import Floats
from bayes_xl.core.belief import Belief
from bayes_xl.core.beta.point import Point
from bayes_xl.core.beta.tails import lower_tail, upper_tail


def prob_below(belief: Belief, threshold: Floats) -> Floats:
    """P(rate < threshold)."""
    return np.minimum(belief.average(lambda a, b, x: lower_tail(a, b, Point.at(x)), threshold), 1)


def prob_above(belief: Belief, threshold: Floats) -> Floats:
    """P(rate > threshold)."""
    return np.minimum(belief.average(lambda a, b, x: upper_tail(a, b, Point.at(x)), threshold), 1)
