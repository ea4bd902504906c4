"""Sample size for acceptance sampling: the items that show a defect rate is below a threshold.

With the defects found held fixed, each further item is a good one. Its likelihood falls as the rate
rises, so under any prior it can only add to the confidence.
"""

import numpy as np
from scipy.special import gammaincinv

from bayes_xl.core.arrays import Floats, Indices, take
from bayes_xl.core.families.mixture import Mixture
from bayes_xl.core.limits import LARGEST_SHAPE
from bayes_xl.core.numerics.counts import reaching, smallest_count
from bayes_xl.core.planning.prediction import prob_at_most, rough_quantile
from bayes_xl.core.rate.distribution import prob_below
from bayes_xl.core.rate.update import update

LARGEST_SAMPLE = LARGEST_SHAPE


def sample_size(
    prior: Mixture, threshold: Floats, confidence: Floats, defects: Floats, population: Floats
) -> Floats:
    """The fewest items n with P(rate < threshold | defects in n) >= confidence.

    An infinite population is a process, for which the result may be LARGEST_SAMPLE + 1, meaning
    more than that. A finite one must be able to pass: defects <= most_defects.
    """
    is_lot = np.isfinite(population)
    spare = most_defects(threshold, population) - defects

    def confidence_after(size: Floats, rows: Indices) -> Floats:
        """A lot passes if the items not inspected hold no more than the defects to spare."""
        posterior = update(take(prior, rows), defects[rows], size)
        passing = prob_below(posterior, threshold[rows])
        if np.count_nonzero(lot := is_lot[rows]):
            rest = population[rows] - size
            passing[lot] = prob_at_most(take(posterior, lot), spare[rows][lot], rest[lot])
        return passing

    guess = prior.average(_guess, threshold, confidence, defects, population)
    most = np.minimum(population, LARGEST_SAMPLE)
    return smallest_count(
        confidence_after, reaching(confidence), low=defects, high=most, guess=guess
    )


def most_defects(threshold: Floats, population: Floats) -> Floats:
    """The largest total of defects that leaves the rate below the threshold."""
    return np.ceil(reaching(threshold * population)) - 1


def _guess(a: Floats, b: Floats, t: Floats, level: Floats, d: Floats, population: Floats) -> Floats:
    """The posterior's beta, b + n - d, is a quantile of the good items before defect number a + d.

    At the rate t, that count is negative binomial, and close to a Gamma with the same mean and
    variance. In a lot it is Beta-binomial.
    """
    good: Floats = gammaincinv((a + d) * (1 - t), level) / t
    if np.count_nonzero(lot := np.isfinite(population)):
        most = most_defects(t, population)
        shares = take(Mixture.single(a + d, most - d + 1), lot)
        good[lot] = rough_quantile(shares, (b + population - most - 1)[lot], level[lot]) + 1
    return good - b + d
