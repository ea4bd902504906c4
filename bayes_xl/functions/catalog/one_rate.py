"""One rate: the posterior, and its probabilities, quantiles, credible intervals and density."""

import numpy as np

from bayes_xl.core.arrays import Floats
from bayes_xl.core.families.mixture import Mixture
from bayes_xl.core.rate.distribution import (
    TRANSFORMS,
    credible_interval,
    density,
    mean,
    median,
    mode,
    prob_above,
    prob_below,
    standard_deviation,
)
from bayes_xl.core.rate.highest_density import LEAST_LEVEL
from bayes_xl.core.rate.update import rule_of_succession, update
from bayes_xl.functions.catalog.arguments import BETA, declare
from bayes_xl.functions.declaration import Argument
from bayes_xl.functions.domains import POSITIVE, PROBABILITY, REAL, Choice
from bayes_xl.functions.rules.refusals import NA, require

NATIVE_SIZE = "({alpha}+{beta})"


def _native_quantile(probability: str) -> str:
    return "BETA.INV(" + probability + ",{alpha},{beta})"


@declare(
    Argument("prior_successes", POSITIVE, "The successes that the prior is worth", default=1),
    Argument("prior_trials", POSITIVE, "The trials that the prior is worth", default=2),
    example=(7, 7),
    native=("({successes}+{prior_successes})/({trials}+{prior_trials})",),
)
def laplace_rule(
    successes: Floats, trials: Floats, prior_successes: Floats, prior_trials: Floats
) -> Floats:
    """The probability that the next trial is a success, by Laplace's rule of succession.

    It is (successes + prior_successes) / (trials + prior_trials). The defaults are a uniform prior.
    """
    require(prior_successes < prior_trials, "prior_successes", "it must be below prior_trials")
    return rule_of_succession(successes, trials, prior_successes, prior_trials)


@declare(
    returns=BETA,
    example=(1, 1, 12, 15),
    native=("{prior_alpha}+{successes}", "{prior_beta}+({trials}-{successes})"),
    undefined="the data are too far from the components to weigh them exactly",
)
def beta_update(prior: Mixture, successes: Floats, trials: Floats) -> Mixture:
    """The alpha and beta of the posterior, after some successes in some trials.

    For a mixture and one count, it gives a row of alpha, beta and weight for each component.
    Either result can stand for alpha in another function, with beta left empty.
    """
    return update(prior, successes, trials)


@declare(
    example=(13, 4, 0.5),
    # The mirror image keeps a small tail's digits, but would round a tiny threshold away.
    native=(
        "IF({threshold}*{beta}<0.001,1-BETA.DIST({threshold},{alpha},{beta},TRUE),"
        "BETA.DIST(1-{threshold},{beta},{alpha},TRUE))",
    ),
)
def beta_prob_gt(posterior: Mixture, threshold: Floats) -> Floats:
    """The probability that the rate is above a threshold."""
    return prob_above(posterior, threshold)


@declare(example=(1, 26, 0.05), native=("BETA.DIST({threshold},{alpha},{beta},TRUE)",))
def beta_prob_lt(posterior: Mixture, threshold: Floats) -> Floats:
    """The probability that the rate is below a threshold."""
    return prob_below(posterior, threshold)


@declare(
    Argument("probability", PROBABILITY, "The probability that the rate is below the result"),
    results=("rate",),
    example=(13, 4, 0.05),
    native=(
        "IF(OR({probability}=0,{probability}=1),{probability},"
        + _native_quantile("{probability}")
        + ")",
    ),
)
def beta_quantile(posterior: Mixture, probability: Floats) -> Floats:
    """The rate that has a given probability below it."""
    return posterior.quantile(probability)


@declare(
    Argument(
        "kind",
        Choice(("central", "hdi", "upper", "lower")),
        'Equal tails ("central"), the shortest ("hdi"), or only an "upper" or "lower" bound',
        default="central",
    ),
    results=("lower", "upper"),
    example=(13, 4),
    native={
        "central": (_native_quantile("(1-{level})/2"), _native_quantile("(1+{level})/2")),
        "upper": ("0", _native_quantile("{level}")),
        "lower": (_native_quantile("1-{level}"), "1"),
    },
)
def beta_interval(posterior: Mixture, level: Floats, kind: str) -> tuple[Floats, Floats]:
    """The lower and upper ends of a credible interval for the rate.

    "central" leaves the same probability on both sides. "upper" runs from 0 to a bound, and
    "lower" from a bound to 1. "hdi" is the shortest single interval, even where the density has
    several peaks. For a flat density that is the central one, and any other tie gives #N/A. The
    "hdi" of a mixture needs a level of at least 0.0001.
    """
    if kind != "hdi":
        return credible_interval(posterior, level, kind)
    advice = f"the hdi of a mixture needs a level of at least {LEAST_LEVEL}"
    require(posterior.is_single | (level >= LEAST_LEVEL), "level", advice)
    lower, upper = credible_interval(posterior, level, kind)
    require(~np.isnan(lower), "", 'several intervals are equally short: use the kind "central"', NA)
    return lower, upper


@declare(
    results=("mean", "median", "mode", "sd"),
    example=(13, 4),
    native=(
        "{alpha}/" + NATIVE_SIZE,
        _native_quantile("0.5"),
        "IF(MIN({alpha},{beta})>1,({alpha}-1)/({alpha}+{beta}-2),"
        "IF(OR(MAX({alpha},{beta})<1,{alpha}={beta}),NA(),IF({alpha}<{beta},0,1)))",
        "SQRT({alpha}*{beta}/({alpha}+{beta}+1))/" + NATIVE_SIZE,
    ),
    missing="there is no mode, since the density has no single highest point",
)
def beta_summary(posterior: Mixture) -> tuple[Floats, Floats, Floats, Floats]:
    """The mean, median, mode and standard deviation of the rate.

    The mode is #N/A where the density has no single highest point: it is flat, it is infinite at
    both 0 and 1, or a mixture has two peaks of one height.
    """
    return mean(posterior), median(posterior), mode(posterior), standard_deviation(posterior)


@declare(
    Argument("x", REAL, "Where to take the density: a rate, or its transform"),
    Argument(
        "transform",
        Choice(tuple(TRANSFORMS)),
        'What x is: the "rate", or its "odds", "logit", "log" or "inverse"',
        default="rate",
    ),
    results=("density",),
    example=(13, 4, 0.8),
    native={
        "rate": ("BETA.DIST({x},{alpha},{beta},FALSE)",),
        "odds": ("BETA.DIST({x}/(1+{x}),{alpha},{beta},FALSE)/(1+{x})^2",),
        "logit": ("BETA.DIST(1/(1+EXP(-{x})),{alpha},{beta},FALSE)/(2+2*COSH({x}))",),
        "log": ("BETA.DIST(EXP({x}),{alpha},{beta},FALSE)*EXP({x})",),
        "inverse": ("BETA.DIST(1/{x},{alpha},{beta},FALSE)/{x}^2",),
    },
    undefined="the density is infinite there: move x a little inside its range",
)
def beta_pdf(posterior: Mixture, x: Floats, transform: str) -> Floats:
    """The probability density of the rate at x, or that of its odds, logit, log or inverse.

    With r the rate, these are r / (1 - r), the natural log of that, the natural log of r, and
    1 / r. It is #NUM! where x is outside their range, or where the density is infinite.
    """
    scale = TRANSFORMS[transform]
    require(x >= scale.lowest, "x", f"the {transform} cannot be below {scale.lowest}")
    require(x <= scale.highest, "x", f"the {transform} cannot be above {scale.highest}")
    return density(posterior, x, scale)
