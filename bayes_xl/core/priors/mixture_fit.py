"""The Beta mixture that is nearest to a given distribution, by weighted maximum likelihood.

Mixtures of Betas can approximate any prior (Dalal and Hall 1983). Their likelihood has many local
maxima, so Newton's method climbs from two fixed starts: components of one mean and graded widths,
and components added one at a time where each helps most (greedy learning, as in Verbeek,
Vlassis and Kröse 2003, Neural Computation 15, 469-485).

A fit is a (3, components) array of alpha, beta and weight. Newton's unknowns are the logs of the
weights, and of the shapes' excess over a `floor`.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc, betaln, digamma, zeta

from bayes_xl.core.arrays import Floats
from bayes_xl.core.limits import LARGEST_SHAPE, SMALLEST_SHAPE

_MOST_STEPS = 60
_SHARES = np.array([0.003, 0.03, 0.1, 0.3, 0.5])  # the weights at which a new component is tried
_NORM = 12  # a p-norm that is smooth, yet close to the largest gap

_BINS = 200  # a long list is cut at this many quantiles, and at as many evenly spaced logits


class Sample(NamedTuple):
    """Rising rates x, as log x and log(1 - x) stacked, and their weights, which sum to 1."""

    logs: Floats
    weight: Floats

    def densities(self, a: Floats, b: Floats) -> Floats:
        """The density of each Beta's logit at each point, as (Betas, points)."""
        log_density = np.column_stack([a, b]) @ self.logs - betaln(a, b)[:, None]
        density: Floats = np.exp(np.maximum(log_density, -600))
        return density

    def objective(self, fit: Floats) -> float:
        """The mean log likelihood."""
        return float(np.log(fit[2] @ self.densities(*fit[:2])) @ self.weight)

    def derivatives(self, fit: Floats, free: Floats) -> tuple[Floats, Floats]:
        """Its gradient and Hessian, by Louis's identity (1982, JRSS B 44, 226-233)."""
        a, b, weight = fit
        shares = weight[:, None] * self.densities(a, b)
        scores = np.ones((len(a), 3, len(self.weight)))
        scores[:, :2] = self.logs - (digamma(fit[:2]) - digamma(a + b)).T[..., None]
        scores[:, :2] *= free[:2].T[..., None]
        weighted = scores * (shares / shares.sum(axis=0))[:, None]
        gradient, flat = weighted @ self.weight, weighted.reshape(fit.size, -1)
        blocks = (weighted * self.weight) @ scores.mT
        blocks -= _information(fit, free) * gradient[:, 2, None, None]
        gradient[:, 2] -= weight
        blocks += np.eye(3) * gradient[:, None]
        return gradient.ravel(), _block_diagonal(blocks) - (flat * self.weight) @ flat.T


class Cdf(NamedTuple):
    """A distribution function: the probability below each of some rates."""

    rates: Floats
    below: Floats

    def gaps(self, fit: Floats) -> Floats:
        gaps: Floats = fit[2] @ self._of_components(fit) - self.below
        return gaps

    def objective(self, fit: Floats) -> float:
        return -float(np.linalg.norm(self.gaps(fit), _NORM))

    def derivatives(self, fit: Floats, free: Floats) -> tuple[Floats, Floats]:
        """Its gradient and Gauss-Newton Hessian, from forward differences."""
        each, gaps, step = self._of_components(fit), self.gaps(fit), 1e-7
        nudged = (self._of_components(fit + step * free * row[:, None]) for row in np.eye(3)[:2])
        slopes = [*((moved - each) / step for moved in nudged), each - fit[2] @ each]
        jacobian = (np.stack(slopes, axis=1) * fit[2, :, None, None]).reshape(fit.size, -1)
        norm = np.linalg.norm(gaps, _NORM)
        weighted = jacobian * (gaps / norm) ** (_NORM - 2) / norm
        return -weighted @ gaps, (1 - _NORM) * weighted @ jacobian.T

    def _of_components(self, fit: Floats) -> Floats:
        each: Floats = betainc(fit[0, :, None], fit[1, :, None], self.rates)
        return each


def fit_mixture(
    points: Sample, blurred: Sample, components: int, floor: float = 0, penalty: float = 1e-7
) -> Floats:
    """The most likely fit found.

    Args:
        blurred: the same points, each spread over the gap to its neighbours. The search uses these,
            since a component could gain unbounded likelihood by shrinking onto one of `points`.
        floor: every shape exceeds it.
        penalty: what a further component must add to the mean log likelihood. If fewer components
            do as well, the heaviest is split into equal copies to make up the number.
    """
    local = _local_betas(blurred).clip(floor * 1.2, LARGEST_SHAPE / 100)
    fits = [climb(blurred, np.vstack([local[:, :1], [1]]), floor)]
    for _ in range(1, components):
        fits.append(_with_one_more(blurred, fits[-1], local, floor))
    for count in range(2, components + 1):
        graded = (fits[0][:2] * np.geomspace(8, 1 / 8, count)).clip(floor * 1.2)
        fits.append(climb(blurred, np.vstack([graded, np.full(count, 1 / count)]), floor))
    safe = max(fits, key=lambda fit: blurred.objective(fit) - penalty * fit.shape[1])
    fit = climb(points, safe, floor)
    if (fit[:2].sum(axis=0) > 2 * safe[:2].sum(axis=0)).any():  # it is shrinking onto a point
        fit = safe
    copies = np.where(np.arange(fit.shape[1]) == fit[2].argmax(), components + 1 - fit.shape[1], 1)
    return np.vstack([fit[:2], fit[2] / copies]).repeat(copies, axis=1)


def _with_one_more(sample: Sample, fit: Floats, local: Floats, floor: float) -> Floats:
    """The fit with one more component, from two starts: the candidate that gains most at any
    weight, and the one that gains most at a weight of 0.3.
    """
    shapes = np.hstack([local, fit[:2] / 6, fit[:2] * 3]).clip(floor * 1.2)
    old, new = fit[2] @ sample.densities(*fit[:2]), sample.densities(*shapes)
    gain = np.log(old + _SHARES[:, None, None] * (new - old)) @ sample.weight
    fits = []
    for best in np.unique([gain.max(axis=0).argmax(), gain[-2].argmax()]):
        share = _SHARES[gain[:, best].argmax()]
        start = np.column_stack([fit * [[1], [1], [1 - share]], [*shapes[:, best], share]])
        fits.append(climb(sample, start, floor, tolerance=1e-7))
    return max(fits, key=sample.objective)


def _local_betas(sample: Sample) -> Floats:
    """The shapes that nearly fit the whole sample, then its overlapping halves, quarters..."""
    parts = [(i / 2 / n, (i + 2) / 2 / n) for n in (1, 2, 4, 8, 16) for i in range(2 * n - 1)]
    low, high = np.array(parts).T[..., None]
    weight = np.diff(np.append(0, sample.weight.cumsum()).clip(low, high)) / (high - low)
    x, y = np.exp(sample.logs @ weight.T)  # geometric means: digamma(z) is about log(z - 1/2)
    shapes: Floats = 0.5 + np.array([x, y]) / (2 * np.maximum(1 - x - y, 1e-14))
    return shapes


def climb(target: Sample | Cdf, fit: Floats, floor: float = 0, tolerance: float = 1e-10) -> Floats:
    """The objective's local maximum near a fit, by Levenberg and Marquardt's damped steps.

    The damping is in the metric of the components' Fisher information, so a heavily damped step
    resembles one of the EM algorithm. A last step that gains under `tolerance` ends the climb.
    """
    floors = np.array([[floor], [floor], [0]])
    height, damping, gain = target.objective(fit), 0.1, np.inf
    for _ in range(_MOST_STEPS):
        free = fit - floors
        gradient, hessian = target.derivatives(fit, free)
        metric = (_information(fit, free) + np.eye(3) / 20) * (fit[2, :, None, None] + 1e-9)
        whiten = _block_diagonal(np.linalg.inv(np.linalg.cholesky(metric)))
        curvatures, axes = np.linalg.eigh(whiten @ hessian @ whiten.T)
        axes = whiten.T @ axes
        while damping < 1e9:
            step = axes @ (gradient @ axes / (np.abs(curvatures) + damping))
            trial = floors + free * np.exp(step.reshape(-1, 3).T / max(1, np.abs(step).max() / 2))
            trial[:2], trial[2] = (
                trial[:2].clip(SMALLEST_SHAPE, LARGEST_SHAPE),
                trial[2] / trial[2].sum(),
            )
            if (gain := target.objective(trial) - height) >= 0:
                fit, height, damping = trial, height + gain, damping / 5
                break
            damping *= 5
        if not gain > tolerance:
            break
    return fit


def _information(fit: Floats, free: Floats) -> Floats:
    """Each component's Fisher information about its own unknowns, as (components, 3, 3)."""
    information = np.tile(np.eye(3), (fit.shape[1], 1, 1))
    of_shapes = zeta(2, fit[:2]).T[..., None] * np.eye(2) - zeta(2, fit[0] + fit[1])[:, None, None]
    information[:, :2, :2] = of_shapes * free[:2].T[:, None] * free[:2].T[..., None]
    return information


def _block_diagonal(blocks: Floats) -> Floats:
    count = len(blocks)
    return (np.eye(count)[:, None, :, None] * blocks[:, :, None]).reshape(3 * count, -1)


def is_even_grid(rates: Floats) -> bool:
    """Whether the rates are evenly spaced, allowing a fifth of a step for their rounding."""
    x = np.unique(rates)
    even, step = np.linspace(x[0], x[-1], len(x), retstep=True)
    return bool(np.abs(x - even).max() <= step / 5)


def from_curve(rates: Floats, heights: Floats | None, components: int) -> tuple[Floats, float]:
    """The fit to a prior of any shape, and the largest gap in its cdf, less the draws' own error.

    Args:
        rates: at least two distinct ones.
        heights: the density at each rate of an even grid, or None if the rates are draws.
    """
    x, places = np.unique(rates, return_inverse=True)
    weight = np.bincount(places, None if heights is None else heights / heights.max()) * 1.0
    gap = float(np.median(np.diff(x)))
    if heights is not None:
        weight[(x == 0) | (x == 1)] /= 2  # as in the trapezoid rule
    # By Stirling's formula, that rule is right for log x if the end at 0 is moved in by this much.
    inward, kept = max(min(gap, x[1], 1 - x[-2]) / (2 * np.pi), 1e-300), weight > 1e-100
    points = np.array([x, 1 - x])[:, kept]
    points = np.where(points == 0, inward, np.where(points[::-1] == 0, 1 - inward, points))
    weight, logs = weight[kept] / weight.sum(), np.log(points)
    reach = np.minimum(gap / 2, points.min(axis=0))
    blurred = logs + np.log1p(-((reach / points) ** 2) / 3) / 2  # the mean log over x ± reach

    # Draws cluster by chance, so a component must gain a little more than the BIC asks.
    draws = len(rates) if heights is None else np.inf
    penalty = 1e-6 + (3 + 1.5 * np.log(len(rates))) / draws
    fit = fit_mixture(_binned(logs, weight), _binned(blurred, weight), components, 0, penalty)

    some = np.unique(np.searchsorted(weight.cumsum(), np.arange(0.5, _BINS) / _BINS))
    x, through = points[0, some], weight.cumsum()[some]
    too_much = Cdf(np.maximum(x - gap / 2, 0), through - weight[some]).gaps(fit)
    too_little = -Cdf(np.minimum(x + gap / 2, 1), through).gaps(fit)
    return fit, float(np.max([too_much, too_little]) - draws**-0.5)


def _binned(logs: Floats, weight: Floats) -> Sample:
    """Neighbours merged into the means of their logs, which are a Beta's sufficient statistics."""
    if len(weight) <= 2 * _BINS:
        return Sample(logs, weight)
    logit = logs[0] - logs[1]
    shares = [weight.cumsum(), weight.cumsum() - weight, (logit - logit[0]) / np.ptp(logit)]
    starts = np.flatnonzero(np.diff(np.floor(np.multiply(shares, _BINS)), prepend=-1).any(axis=0))
    total = np.add.reduceat(weight, starts)
    return Sample(np.add.reduceat(logs * weight, starts, axis=1) / total, total)
