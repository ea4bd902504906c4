"""What a call gives, before it is laid out as cells or as Python values."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayes_xl.core.arrays import Floats
from bayes_xl.core.belief import Belief
from bayes_xl.functions.domains import SHAPE
from bayes_xl.functions.refusals import Refusal, require

MOST_RESULTS = 1_048_576  # the rows of a sheet


class Outcome(NamedTuple):
    """A 2-D array for each result. Where a value is NaN, `errors` holds its error."""

    values: list[Floats]
    errors: list[NDArray[np.object_]] | None
    refusals: list[Refusal]
    side_by_side: bool  # else one below the other


def results_of(computed: Any) -> tuple[Any, ...]:
    """A computation's results. A Belief must be one that other functions can take."""
    if isinstance(computed, Belief):
        shapes = np.concatenate([computed.alpha, computed.beta])
        advice = f"the result's alpha and beta would not both be {SHAPE.wording}"
        require((SHAPE.holds(shapes) | np.isnan(shapes)).all(axis=0), "", advice)
        return tuple(shapes)
    return computed if isinstance(computed, tuple) else (computed,)
