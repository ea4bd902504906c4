"""The prior for a new group's rate, under the hierarchical Beta-binomial model.

The groups' rates are drawn from Beta(a, b), and a and b have the hyperprior (a + b)^-2.5 (Gelman et
al. 2013, Bayesian Data Analysis, section 5.3). The mean and variance of a new rate are integrals
over the posterior of the logit of the mean a / m, and of the log of the size m = a + b. In those
the hyperprior is the likelihood of one more group, with 1 success in 2, times (m + 1) / m^1.5.

Both integrals are taken after a sinh change of variable: over the mean by a Gauss rule, and over
the size by the trapezoid rule, whose error falls exponentially with the number of nodes.
"""

import numpy as np
from scipy.special import logsumexp, softmax

from bayes_xl.core.arrays import Floats, in_blocks
from bayes_xl.core.families.beta.kernel import Point, drop, table_deviance
from bayes_xl.core.limits import LARGEST_SHAPE, SMALLEST_SHAPE
from bayes_xl.core.numerics.gauss import gauss_rule
from bayes_xl.core.numerics.stirling import deviance, digamma_step, stirling_remainder
from bayes_xl.core.priors.fit import NoFit, Profile, why_no_spread

_MEAN_NODES = 55  # odd, so that the middle one is at the likeliest mean
_MEAN_RANGE = 4.5  # of u, where the logit is 4 sinh(u) sd from its peak: out to 19 sd
_DEPTH = 25  # a size whose log posterior is this far below the highest is left out
_STRETCH, _FIRST_GRID = 8, np.arange(-24.0, 25)  # log sizes within 80 of the middle
_ROUNDING = 2e-15  # of a tallied sum, relative to the size of its terms
_MOST_ERROR = 1e-8  # in a log likelihood; past it, the sum is taken group by group


def pool(successes: Floats, trials: Floats) -> tuple[float, float] | NoFit:
    """The alpha and beta that have the mean and variance of a new group's rate.

    Groups with no trials are ignored.
    """
    successes, trials = successes[trials > 0], trials[trials > 0]
    if reason := why_no_spread(successes, trials):
        return reason
    failures = trials - successes
    mirrored = successes.sum() > failures.sum()  # a mean near 1 would lose its digits
    rarer = failures if mirrored else successes
    mean, size = _integrate_over_sizes(_Posterior(np.append(rarer, 1), np.append(trials, 2)))
    a, b = float(mean * size), float((1 - mean) * size)
    if not (min(a, b) >= SMALLEST_SHAPE and max(a, b) <= LARGEST_SHAPE):
        return NoFit.OUT_OF_RANGE
    return (b, a) if mirrored else (a, b)


def _integrate_over_sizes(posterior: "_Posterior") -> Floats:
    """A new rate's mean and sample size once halving the step no longer changes them, or NaN.

    Only nodes near a peak are refined. A `bend` is a second difference of the log posterior: at a
    normal peak it is (step / sd)^2, and it is taken as 0 across a gap in the nodes.
    """
    nodes, step, last = _FIRST_GRID, 1.0, np.full(2, np.nan)
    table = posterior.given_size(nodes)
    while step > 1e-7 and len(nodes) < 1000:
        log_mass, means, variances, products = table
        # The variance weighs small sizes more than the mean does.
        heights = np.array([log_mass, log_mass + np.log(variances)])
        bend = np.abs(np.diff(np.pad(heights, [(0, 0), (1, 1)], "edge"), 2))
        bend[:, np.append(np.diff(nodes) > step, True) | np.append(True, np.diff(nodes) > step)] = 0
        depth = heights.max(axis=1, keepdims=True) - heights
        matters = (depth < _DEPTH + bend / 4).any(axis=0)  # a peak may hide beside a sharp bend
        if matters[np.abs(nodes) >= _FIRST_GRID[-1]].any() or np.isnan(table).any():
            break
        weight = softmax(log_mass)
        mean = weight @ means
        moments = np.array([mean, weight @ products / (weight @ (variances + (means - mean) ** 2))])
        if bend[depth < 2].max() < 1 and np.abs(moments / last - 1).max() < 1e-5:
            return moments
        step, last = step / 2, moments
        kept = np.convolve(matters, [1, 1, 1], "same") > 0
        new = np.union1d(nodes[matters] - step, nodes[matters] + step)
        nodes, order = np.unique(np.append(nodes[kept], new), return_index=True)
        table = np.hstack([table[:, kept], posterior.given_size(new)])[:, order]
    return np.full(2, np.nan)


class _Posterior(Profile):
    """The posterior of the mean and the size. The groups must include the hyperprior's own."""

    def __init__(self, successes: Floats, trials: Floats) -> None:
        super().__init__(successes, trials)
        self.counts = np.maximum([successes, trials - successes], 1e-100)  # a deviance needs O > 0
        self.totals = self.counts.sum(axis=1)
        self.scatter = self._deviance(*1e40 * self.totals)  # if all groups had the pooled rate

    def given_size(self, nodes: Floats) -> Floats:
        """Each size's log mass, and a new rate's mean, variance and E[x (1 - x)] at that size."""
        log_size = np.log(self.mean_trials) / 2 + _STRETCH * np.sinh(nodes / _STRETCH)
        a, b = self.shapes(log_size)
        table = in_blocks(max(1, 500 // len(self.tallies[2].values)), self._over_means, a, b)
        table[0] += np.log(np.cosh(nodes / _STRETCH)) + np.log1p(a + b) - 1.5 * log_size
        table[0] += sum(self.sums(_stirling_rest, a, b))
        height, rounding = self._tallied_height(a, b)
        depth = np.max(table[0] + height - rounding) - (table[0] + height + rounding)
        # The variance falls as 1 / size, so a smaller size can matter from further down.
        depth -= np.maximum(log_size[depth.argmin()] - log_size, 0)
        for at in np.flatnonzero(np.log(rounding / _MOST_ERROR) > np.maximum(depth, 0)):
            height[at] = -self._deviance(a[at], b[at])
        table[0] += height
        return table

    def _over_means(self, a: Floats, b: Floats) -> Floats:
        """The same four, with the likelihood at the likeliest mean, a / (a + b), taken as 1.

        The log likelihood is the running integral of its slope, which loses far fewer digits.
        """
        rule, size = gauss_rule(_MEAN_NODES), a + b
        of_a, of_b, _ = self.sums(_trigamma_step, a, b)
        sd, u = size / (a * b * np.sqrt(of_a + of_b)), _MEAN_RANGE * (rule.nodes[:, None] - 0.5)
        mean = Point.from_logit(np.log(a / b) + 4 * sd * np.sinh(u))
        jacobian = 4 * sd * np.cosh(u) * _MEAN_RANGE
        successes, failures, _ = self.tallies
        slope = successes.sum(digamma_step, size * mean.x) - failures.sum(
            digamma_step, size * mean.y
        )
        height = rule.cumulative @ (size * mean.x * mean.y * slope * jacobian)
        log_terms = height - height[_MEAN_NODES // 2] + np.log(rule.weights[:, None] * jacobian)
        weight = softmax(log_terms, axis=0)
        centre, product = np.sum(weight * [mean.x, mean.x * mean.y], axis=1)
        variance = np.sum(weight * (mean.x - centre) ** 2, axis=0) + product / (size + 1)
        return np.array(
            [logsumexp(log_terms, axis=0), centre, variance, product * size / (size + 1)]
        )

    def _deviance(self, a: float, b: float) -> Floats:
        """Minus the log likelihood's leading terms in Stirling's formula, summed group by group.

        Each group's is the deviance of the table with the rows (a, b) and (s, f), so none cancel.
        """

        def of_block(counts: Floats) -> Floats:
            return table_deviance(*np.broadcast_arrays(a, b, *counts))

        total: Floats = in_blocks(4096, of_block, self.counts).sum()
        return total

    def _tallied_height(self, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        """The same leading terms, from the tallies, and their rounding error.

        They have two forms. The sums in one are small where the size is below the trials. The other
        takes out the binomial likelihood of one shared rate first.
        """
        mean = Point.of(a / (a + b), b / (a + b))
        binomial = -drop(self.totals[:1], self.totals[1:], mean) - self.scatter
        own = np.array([*self.sums(_against_own_rate, a, b), 0 * a])
        shared = np.array([*self.sums(_against_shared_rate, a, b), binomial])
        terms = np.where(a + b > self.mean_trials, shared, own)
        return terms.sum(axis=0), _ROUNDING * np.abs(terms).sum(axis=0)


def _against_own_rate(c: Floats, k: Floats) -> Floats:
    """(c + k) log(c + k) - c log c - k log k."""
    return c * np.log1p(k / c) + k * np.log1p(c / k)


def _against_shared_rate(c: Floats, k: Floats) -> Floats:
    """(c + k) log(1 + k / c) - k."""
    return deviance(c + k, -k, -np.log1p(k / c))


def _stirling_rest(c: Floats, k: Floats) -> Floats:
    """What log Gamma(c + k) - log Gamma(c) has beyond those leading terms."""
    return stirling_remainder(c + k) - stirling_remainder(c) - np.log1p(k / c) / 2


def _trigamma_step(c: Floats, k: Floats) -> Floats:
    """trigamma(c) - trigamma(c + k), to within a tenth."""
    return k * (2 * c + k) / (c * (c + k)) ** 2 + k / ((c + 0.5) * (c + k + 0.5))
