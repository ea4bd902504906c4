"""The meta-analytic-predictive (MAP) prior: a new study's rate, given earlier studies.

The studies' logits are Normal(mu, tau^2), mu is Normal(0, 2^2), and tau is half-Normal (Schmidli et
al. 2014, Biometrics 70, 1023-1032). That is three nested integrals: over each study's logit, over
mu, and over tau. The first two integrands are log-concave, so a Gauss rule spans each from where it
has fallen by `_DEPTH` on one side of its peak to the same on the other.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import expit, log_expit, ndtr, softmax

from bayes_xl.core.arrays import Floats, Indices, in_blocks
from bayes_xl.core.numerics.gauss import gauss_rule
from bayes_xl.core.numerics.roots import find_root
from bayes_xl.core.priors.mixture_fit import Cdf, Sample, climb, fit_mixture

CDF_ERROR = 0.0019  # at the nodes, which leaves under 0.002 between them
_MU_SD = 2
_DEPTH = 15
_FARTHEST = 50.0  # no logit, mu or tau that matters is larger
_LOGIT_NODES, _MU_NODES, _TAU_NODES = 28, 16, 24
_FINE_MU = np.linspace(-1, 1, 100)  # where the log density of mu is interpolated, across its span
_POINTS = 160

# The log of an integrand, its slope, and about minus its second derivative, at some rows' points
LogConcave = Callable[[Floats, Indices], Floats]


def from_studies(
    successes: Floats, trials: Floats, heterogeneity: float, components: int, strict: bool
) -> tuple[Floats, float]:
    """The Beta mixture for a new study's rate, and the largest gap in its distribution function.

    Shapes of 1 or more are tried first, since they give the prior an effective sample size.

    Args:
        heterogeneity: the scale of tau's prior.
        strict: whether to give up some likelihood, if that brings the gap within CDF_ERROR.
    """
    points, blurred, cdf = _predictive(successes, trials, heterogeneity)
    for floor in 1, 0:
        fit = fit_mixture(points, blurred, components, floor)
        if strict and np.abs(cdf.gaps(fit)).max() > CDF_ERROR:
            fit = climb(cdf, fit, floor, tolerance=CDF_ERROR / 1e4)
        if (gap := float(np.abs(cdf.gaps(fit)).max())) <= CDF_ERROR:
            break
    return fit, gap


def _predictive(
    successes: Floats, trials: Floats, heterogeneity: float
) -> tuple[Sample, Sample, Cdf]:
    """A new study's rate at quadrature nodes: as `points` and `blurred` for a fit, and its cdf."""
    studies = _Studies(successes, trials)
    tau, log_prior = studies.tau_rule(max(heterogeneity, 1e-9))
    mu, log_density = studies.mu_given(tau)
    spacing, tau = mu[:, 1:2] - mu[:, :1], tau[:, None]
    weight = softmax(log_density + log_prior[:, None] + np.log(spacing))

    # A tau below the spacing of mu would leave ripples in the density. So it is raised, and mu is
    # drawn toward its mean to keep the variance.
    within = softmax(log_density, axis=1)
    centre = np.vecdot(within, mu)[:, None]
    variance = np.vecdot(within, (mu - centre) ** 2)[:, None]
    blur = np.maximum(tau, 0.6 * spacing)
    mu = centre + (mu - centre) * np.sqrt(1 - (blur**2 - tau**2) / variance)

    sd = np.sqrt(variance + tau**2)
    middle = centre[sd.argmin(), 0]
    first, last = np.arcsinh(([np.min(mu - 5 * blur), np.max(mu + 5 * blur)] - middle) / sd.min())
    t = np.linspace(first, last, _POINTS)
    logits = middle + sd.min() * np.sinh(t)
    z = (logits[:, None, None] - mu) / blur
    mass = np.cosh(t) * np.sum(weight / blur * np.exp(-z * z / 2), axis=(1, 2))
    logs, mass = log_expit([logits, -logits]), mass / mass.sum()
    blurred = logs - np.exp(logs.sum(axis=0)) * np.gradient(logits) ** 2 / 24
    held = logits < 30  # a higher rate would round to 1
    cdf = Cdf(expit(logits[held]), np.sum(weight * ndtr(z[held]), axis=(1, 2)))
    return Sample(logs, mass), Sample(blurred, mass), cdf


class _Studies:
    """The posterior of mu and tau. `logit` and `precision` are each study's own rough estimate."""

    def __init__(self, successes: Floats, trials: Floats) -> None:
        self.successes, self.trials = successes, trials
        self.logit = np.log((successes + 0.5) / (trials - successes + 0.5))
        self.precision = (successes + 0.5) * (trials - successes + 0.5) / (trials + 1)

    def tau_rule(self, scale: float) -> tuple[Floats, Floats]:
        """Nodes across tau's posterior, and the logs of their widths times the prior.

        The integrand is even in tau, so the midpoint rule converges exponentially, in t with
        tau = unit sinh(t). The range is narrowed until most of it matters, by Laplace's
        approximation in mu.
        """
        unit = min(scale, self.precision.sum() ** -0.5)
        low, high = 0.0, np.arcsinh(min(_FARTHEST, 6 * scale + 20 * scale**0.5) / unit)
        while True:
            step = (high - low) / _TAU_NODES
            t = low + step * (np.arange(_TAU_NODES) + 0.5)
            tau = unit * np.sinh(t)
            log_prior = np.log(np.cosh(t)) - (tau / scale) ** 2 / 2
            _, height, curvature = self._mu_peak(tau)
            height += log_prior - np.log(curvature) / 2
            first, last = np.flatnonzero(height > height.max() - _DEPTH)[[0, -1]]
            if last - first >= 0.6 * _TAU_NODES:
                return tau, log_prior
            low, high = max(t[first] - step, 0), t[last] + step

    def mu_given(self, tau: Floats) -> tuple[Floats, Floats]:
        """For each tau, a row of evenly spaced mu, and a row of log(prior times likelihood)."""
        low, high = _span(lambda mu, rows: self._of_mu(mu, tau[rows]), *self._mu_peak(tau))
        rule = gauss_rule(_MU_NODES)
        nodes = low[:, None] + np.outer(high - low, rule.nodes)
        heights = self._of_mu(nodes.ravel(), tau.repeat(_MU_NODES))[0].reshape(nodes.shape)
        series = (heights - heights.max()) @ rule.coefficients.T
        mu = low[:, None] + np.outer(high - low, (_FINE_MU + 1) / 2)
        return mu, series @ legvander(_FINE_MU, _MU_NODES - 1).T

    def _mu_peak(self, tau: Floats) -> Floats:
        weights = 1 / (tau[:, None] ** 2 + 1 / self.precision)
        precision = weights.sum(axis=1) + _MU_SD**-2
        start, far = weights @ self.logit / precision, np.full_like(tau, _FARTHEST)
        return _peak(lambda mu, rows: self._of_mu(mu, tau[rows]), -far, far, start, precision**-0.5)

    def _of_mu(self, mu: Floats, tau: Floats) -> Floats:
        """A `LogConcave` of mu: its prior, times each study's likelihood."""
        prior = np.array([-(mu**2) / 2, -mu, np.ones_like(mu)]) / _MU_SD**2
        return prior + in_blocks(max(1, 2000 // len(self.trials)), self._likelihood, mu, tau)

    def _likelihood(self, mus: Floats, taus: Floats) -> Floats:
        """Each study's logit is integrated out, in z = (logit - mu) / tau."""
        studies = self.successes, self.trials, self.logit, self.precision
        grids = np.broadcast_arrays(mus[:, None], taus[:, None], *studies)
        mu, tau, s, n, own, precision = map(np.ravel, grids)

        def of_z(z: Floats, rows: Indices | slice) -> Floats:
            logit = mu[rows] + tau[rows] * z
            softplus = np.maximum(logit, 0) + np.log1p(np.exp(-np.abs(logit)))
            expected = n[rows] * np.exp(logit - softplus)
            height = s[rows] * logit - n[rows] * softplus - z * z / 2
            slope = tau[rows] * (s[rows] - expected) - z
            return np.array([height, slope, 1 + tau[rows] ** 2 * expected * expit(-logit)])

        sharpness = 1 + tau**2 * precision
        start = tau * precision * (own - mu) / sharpness
        bracket = (
            np.maximum(tau * (s - n), -2 * _FARTHEST / tau),
            np.minimum(tau * s, 2 * _FARTHEST / tau),
        )
        mode, top, curvature = _peak(of_z, *bracket, start, sharpness**-0.5)
        low, high = _span(of_z, mode, top, curvature)
        rule = gauss_rule(_LOGIT_NODES)
        z = low + np.outer(rule.nodes, high - low)
        height, slope, _ = of_z(z, slice(None))
        mass = rule.weights[:, None] * np.exp(height - top)
        total = mass.sum(axis=0)
        # The slope in mu is E[z] / tau. E[slope] is 0, and adding it cancels the rule's error.
        score = np.sum(mass * (z + slope / curvature), axis=0) / (total * tau)
        terms = [top + np.log(total * (high - low)), score, (curvature - 1) / (curvature * tau**2)]
        summed: Floats = np.reshape(terms, (3, len(mus), -1)).sum(axis=2)
        return summed


def _peak(function: LogConcave, low: Floats, high: Floats, start: Floats, sd: Floats) -> Floats:
    """Each row's highest point to a small part of `sd`, with the height and the curvature there."""

    def excess(x: Floats, rows: Indices) -> tuple[Floats, Floats]:
        _, slope, curvature = function(x, rows)
        return -slope, curvature

    mode = find_root(excess, low, high, start=start, tolerance=sd / 10)
    height, _, curvature = function(mode, np.arange(len(mode)))
    return np.array([mode, height, curvature])


def _span(function: LogConcave, mode: Floats, top: Floats, curvature: Floats) -> Floats:
    """About where each row has fallen by `_DEPTH`, below its mode and above it."""
    row, side = np.tile(np.arange(len(mode)), 2), np.repeat([-1, 1], len(mode))

    def excess(log_reach: Floats, ends: Indices) -> tuple[Floats, Floats]:
        reach = side[ends] * np.exp(log_reach)
        height, slope, _ = function(mode[row[ends]] + reach, row[ends])
        fall = np.maximum(top[row[ends]] - height, 0)
        return np.log(fall / _DEPTH), -slope * reach / fall

    if_normal = np.log(2 * _DEPTH / curvature[row]) / 2
    farthest = np.full(len(row), np.log(_FARTHEST))
    log_reach = find_root(excess, if_normal - 10, farthest, start=if_normal, tolerance=0.03)
    span: Floats = mode + (side * np.exp(log_reach)).reshape(2, -1)
    return span
