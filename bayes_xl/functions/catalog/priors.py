"""Priors: stated, sceptical or fitted to evidence, their worth, and how well they predict."""

from dataclasses import replace

import numpy as np

from bayes_xl.core.arrays import Floats
from bayes_xl.core.families.mixture import Mixture
from bayes_xl.core.numerics.counts import whole_if_tied
from bayes_xl.core.priors.effective_size import METHODS
from bayes_xl.core.priors.fit import NoFit, fit_beta
from bayes_xl.core.priors.meta_analysis import CDF_ERROR, from_studies
from bayes_xl.core.priors.mixture_fit import from_curve, is_even_grid
from bayes_xl.core.priors.pool import pool
from bayes_xl.core.priors.quantiles import beta_with_quantiles
from bayes_xl.core.priors.tipping_point import tipping_point
from bayes_xl.core.rate.update import bayes_factor, log_evidence
from bayes_xl.functions.catalog.arguments import BETA, MIXTURE, SUCCESSES, counts_of, declare
from bayes_xl.functions.declaration import Argument, Takes
from bayes_xl.functions.domains import (
    BELOW_ONE,
    NON_NEGATIVE,
    OPEN_PROBABILITY,
    POSITIVE,
    PROBABILITY,
    SWITCH,
    Choice,
    Number,
)
from bayes_xl.functions.rules.refusals import NUM, Refusal, require

NATIVE_LOG_SEQUENCE = (
    "GAMMALN({prior_alpha}+{successes})+GAMMALN({prior_beta}+{trials}-{successes})"
    "-GAMMALN({prior_alpha}+{prior_beta}+{trials})"
    "-GAMMALN({prior_alpha})-GAMMALN({prior_beta})+GAMMALN({prior_alpha}+{prior_beta})"
)
NATIVE_LOG_CHOOSE = "GAMMALN({trials}+1)-GAMMALN({successes}+1)-GAMMALN({trials}-{successes}+1)"
NATIVE_LOG_NULL = "{successes}*LN({null_rate})+({trials}-{successes})*LN(1-{null_rate})"

# A fit with fewer components than these was asked to be rough, so it is not held to a bound.
STUDY_COMPONENTS, CURVE_COMPONENTS = 4, 3
CURVE_ERROR = 0.05


def _fitted(fit: tuple[float, float] | NoFit) -> tuple[float, float]:
    """The fit, or a refusal with the reason that there is none."""
    if isinstance(fit, NoFit):
        raise Refusal(NUM, "successes", "a list", fit.value)
    return fit


def _stated_prior(alpha: Floats, beta: Floats) -> Mixture:
    """Rounds a nearly whole shape, since 0.9999999999999999 for 1 gives an infinite density."""
    return Mixture.single(whole_if_tied(alpha), whole_if_tied(beta))


@declare(
    Argument("mean", OPEN_PROBABILITY, "The rate that you expect"),
    Argument("sample_size", POSITIVE, "How many trials that belief is worth"),
    returns=BETA,
    example=(0.25, 20),
    native=("{mean}*{sample_size}", "(1-{mean})*{sample_size}"),
)
def beta_from_mean(mean: Floats, sample_size: Floats) -> Mixture:
    """The Beta prior with that mean, held as firmly as if it came from that many trials.

    Alpha and beta read as earlier successes and failures.
    """
    return _stated_prior(mean * sample_size, (1 - mean) * sample_size)


@declare(
    Argument("value1", OPEN_PROBABILITY, "A rate"),
    Argument("probability1", OPEN_PROBABILITY, "The probability that the rate is below value1"),
    Argument("value2", OPEN_PROBABILITY, "Another rate"),
    Argument("probability2", OPEN_PROBABILITY, "The probability that the rate is below value2"),
    returns=BETA,
    example=(0.3, 0.5, 0.5, 0.9),
    undefined="the two quantiles are too close to fix one Beta: state two that are further apart",
)
def beta_from_quantiles(
    value1: Floats, probability1: Floats, value2: Floats, probability2: Floats
) -> Mixture:
    """The Beta prior that agrees with two statements such as "I am 90% sure that the rate is
    below 0.5".

    The two may come in either order. The larger value must have the larger probability.
    """
    require(value1 != value2, "value2", "it must differ from value1")
    require(
        np.sign(probability2 - probability1) == np.sign(value2 - value1),
        "probability2",
        "the larger value must have the larger probability of the rate being below it",
    )
    x1, x2 = np.sort([value1, value2], axis=0)
    p1, p2 = np.sort([probability1, probability2], axis=0)
    return _stated_prior(*beta_with_quantiles(x1, p1, x2, p2))


@declare(
    *counts_of("group"),
    returns=BETA,
    example=([[2], [9], [4], [15], [7]], [[40], [50], [45], [48], [60]]),
)
def beta_fit(successes: Floats, trials: Floats) -> tuple[float, float]:
    """The Beta prior that best explains how the rates of many groups vary (empirical Bayes).

    It is the global maximum of the groups' Beta-binomial likelihood. There is none, and the result
    is #NUM!, where the groups differ no more than chance, where each is all successes or all
    failures, and where there are no successes or no failures at all. With few groups it is too sure
    of itself: use BETA_POOL.
    """
    return _fitted(fit_beta(successes, trials))


@declare(
    Argument("prior_mean", OPEN_PROBABILITY, "The rate the sceptic expects: at most the threshold"),
    results=("sample size",),
    example=(12, 15, 0.5, 0.5),
    undefined=(
        "the tipping point cannot be given to seven digits: it is next to nothing beside the "
        "trials, or above 1e300"
    ),
)
def beta_tipping_point(
    successes: Floats, trials: Floats, prior_mean: Floats, threshold: Floats, confidence: Floats
) -> Floats:
    """The tipping point: the sample size of a sceptical prior at which P(rate > threshold) first
    falls below the confidence.

    The sceptic has a Beta prior with that mean. The result is 0 where the data would not convince
    even someone with no prior opinion. The confidence must be above 0.5.
    """
    require(prior_mean <= threshold, "prior_mean", "a sceptic's mean cannot exceed the threshold")
    require(confidence > 0.5, "confidence", "it must be above 0.5")
    return tipping_point(successes, trials, prior_mean, threshold, confidence)


@declare(
    Argument("ordered", SWITCH, "TRUE for one particular sequence of results", default=False),
    results=("log evidence",),
    example=(1, 1, 20, 60),
    native=(NATIVE_LOG_SEQUENCE + "+IF({ordered},0," + NATIVE_LOG_CHOOSE + ")",),
)
def beta_log_evidence(prior: Mixture, successes: Floats, trials: Floats, ordered: bool) -> Floats:
    """The natural log of the marginal likelihood: how probable the prior made the data.

    The data are the count, in any order, unless `ordered` is TRUE. The difference between two
    priors' results is the log of their Bayes factor either way.
    """
    return log_evidence(prior, successes, trials, ordered)


@declare(
    Argument("null_rate", OPEN_PROBABILITY, "The exact rate that the rival hypothesis claims"),
    results=("Bayes factor",),
    example=(1, 1, 20, 60, 0.5),
    native=("EXP(" + NATIVE_LOG_SEQUENCE + "-(" + NATIVE_LOG_NULL + "))",),
    undefined="the data are too far from both hypotheses to weigh them exactly",
)
def beta_bayes_factor(
    prior: Mixture, successes: Floats, trials: Floats, null_rate: Floats
) -> Floats:
    """How many times more probable the data are under the prior than if the rate is exactly
    null_rate.

    Above 1 the data favour the prior, and below 1 the null rate. A factor above 1e308 gives #NUM!.
    """
    factor = bayes_factor(prior, successes, trials, null_rate)
    require(~np.isinf(factor), "null_rate", "the data rule it out, by a factor of more than 1e308")
    return factor


def _components(default: int) -> Argument:
    count = Number(1, 10, "a whole number from 1 to 10", whole=True)
    return Argument("components", count, "How many Betas to fit", default=default)


def _heaviest_first(fit: Floats) -> Floats:
    return fit[:, np.argsort(-fit[2], kind="stable"), None]


def _require_close(is_close: bool, gap: float) -> None:
    advice = f"the best fit found is off by {gap:.2g} in probability: use more components, up to 10"
    require(is_close, "components", advice)


@declare(
    *counts_of("group"),
    returns=BETA,
    example=([[5], [22], [41], [3], [30], [14]], [[100], [500], [800], [20], [650], [300]]),
)
def beta_pool(successes: Floats, trials: Floats) -> tuple[float, float]:
    """The prior for a new group's rate, from a hierarchical model of many groups (partial pooling).

    It has the mean and variance of that rate under the hierarchical Beta-binomial model. Unlike
    BETA_FIT it allows for not knowing how much the groups differ, so it suits a few groups too. One
    group must have both successes and failures.
    """
    require(trials <= 1e15, "trials", "it must be at most 1e15")
    return _fitted(pool(successes, trials))


@declare(
    replace(SUCCESSES, help="Each earlier study's successes", takes=Takes.LIST),
    Argument("trials", Number(0, 1e9, "from 0 to 1e9"), "Each study's trials", takes=Takes.LIST),
    Argument(
        "heterogeneity",
        Number(0, 10, "from 0 to 10"),
        "The scale of the half-Normal prior on the sd of the studies' logits",
        default=1,
    ),
    Argument(
        "robust_weight",
        Number(0, BELOW_ONE, "0 or more, and below 1"),
        "The probability that the new study is unlike the others, such as 0.2",
        default=0,
    ),
    _components(STUDY_COMPONENTS),
    returns=MIXTURE,
    most_entries=1000,
    example=([[23], [12], [19], [9], [39]], [[107], [44], [51], [39], [139]]),
)
def beta_from_studies(
    successes: Floats,
    trials: Floats,
    heterogeneity: Floats,
    robust_weight: Floats,
    components: Floats,
) -> Mixture:
    """The meta-analytic-predictive (MAP) prior for a new study's rate, from earlier studies such as
    historical controls: rows of alpha, beta and weight.

    The heaviest row is first. A robust weight adds a last row of Beta(1, 1), which takes over if
    the new data conflict with the old. With four components or more, the distribution function is
    within 0.002 of the exact one, or the result is #NUM! and asks for more. Fewer give the nearest
    mixture, however rough.
    """
    require(trials.any(), "trials", "at least one study must have some")
    count, robust = int(components[0]), robust_weight[0]
    strict = count >= STUDY_COMPONENTS
    fit, gap = from_studies(successes, trials, heterogeneity[0], count, strict)
    _require_close(gap <= CDF_ERROR or not strict, gap)
    rows = _heaviest_first(fit * [[1], [1], [1 - robust]])
    return Mixture(*(np.hstack([rows, [[[1]], [[1]], [[robust]]]]) if robust else rows))


@declare(
    Argument("rates", PROBABILITY, "Draws from the prior, or an even grid", takes=Takes.LIST),
    Argument(
        "weights",
        NON_NEGATIVE,
        "The prior's relative height at each rate of the grid; empty for draws",
        optional=True,
        takes=Takes.LIST,
    ),
    _components(CURVE_COMPONENTS),
    returns=MIXTURE,
    example=([[i / 10] for i in range(1, 10)], [[1], [4], [2], [1], [1], [3], [6], [3], [1]], 2),
)
def beta_from_curve(rates: Floats, weights: Floats | None, components: Floats) -> Mixture:
    """The mixture of Betas that is nearest to a prior of any shape, given as draws or as heights on
    an even grid: rows of alpha, beta and weight.

    The heaviest row is first, and is repeated if fewer Betas fit as well. With three components or
    more, the distribution function is within 0.05 of the given one, or the result is #NUM! and asks
    for more. Fewer give the nearest mixture, however rough.
    """
    require(np.ptp(rates) > 0, "rates", "give at least two different ones")
    if weights is not None:
        require(weights.any(), "weights", "at least one must be above 0")
        advice = "with weights they must be evenly spaced: list every rate, even at a height of 0"
        require(is_even_grid(rates), "rates", advice)
    fit, gap = from_curve(rates, weights, int(components[0]))
    _require_close(gap <= CURVE_ERROR or components[0] < CURVE_COMPONENTS, gap)
    return Mixture(*_heaviest_first(fit))


@declare(
    BETA("prior", "{}", "the prior"),
    Argument(
        "method",
        Choice(tuple(METHODS)),
        '"elir" for the expected local-information ratio, or "moment" for mean and variance',
        default="elir",
    ),
    results=("sample size",),
    example=(4, 16),
    native=("{alpha}+{beta}",),
    undefined=('a mixture with such small shapes has no "elir" above 0: use the method "moment"'),
)
def beta_ess(prior: Mixture, method: str) -> Floats:
    """The effective sample size of a prior: how many trials it is worth.

    For one Beta it is alpha + beta. For a mixture, "elir" is predictively consistent: n more trials
    add n to it, on average. It can be #NUM! where an alpha or a beta is below 1. "moment" is the
    size of the one Beta with the same mean and variance, which is usually smaller.
    """
    return METHODS[method](prior)
