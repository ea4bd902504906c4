"""The probability that one rate beats another by more than a margin."""

import numpy as np

from bayes_xl.core.arrays import Floats
from bayes_xl.core.belief import Belief
from bayes_xl.core.compare.line import Line, Measure
from bayes_xl.core.compare.staircase import prob_beyond
from bayes_xl.core.exceedance import prob_exceeds

_TOLERANCE = 1e-11


def prob_beats(first: Belief, second: Belief, margin: Floats, measure: Measure) -> Floats:
    """P(X - Y > margin), or for a lift P(X / Y - 1 > margin)."""
    if first.is_single and second.is_single and not margin.any():
        return prob_exceeds(first.alpha[0], first.beta[0], second.alpha[0], second.beta[0])
    return prob_beyond(first, second, Line.at(margin, measure), _TOLERANCE)
