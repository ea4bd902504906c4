"""Where to cut the logit scale into panels, so that a Gauss rule sees each Beta.

Cuts are (cuts, rows) arrays.
"""

import numpy as np

from bayes_xl.core.arrays import Floats
from bayes_xl.core.beta.kernel import logit_at_drop

# Beyond a drop of e^-32, which is 8 standard deviations of a normal curve, lies under 2e-14.
_BODY_DEPTH = 32


def body(a: Floats, b: Floats) -> Floats:
    """Logits between which lies nearly all of each Beta, stacked on a new first axis."""
    shapes = np.array([a, b])
    ends = logit_at_drop(shapes, shapes[::-1], _BODY_DEPTH)
    ends[1] *= -1
    return ends


def grid_step(spacing: Floats) -> Floats:
    """The largest power of 2 within the spacing.

    Cuts are rounded to such a grid, so that Betas which are much alike ask for the very same ones,
    and a thousand of them need hardly more panels than two.
    """
    return np.exp2(np.floor(np.log2(spacing)))


def distinct(cuts: Floats) -> Floats:
    """Each row's distinct cuts in order. A row with fewer than the others repeats its last."""
    cuts = np.sort(cuts, axis=0)
    repeated = cuts[1:] == cuts[:-1]
    cuts[1:] = np.where(repeated, cuts[-1], cuts[1:])
    return np.sort(cuts, axis=0)[: len(cuts) - repeated.sum(axis=0).min()]
