"""Prediction and planning: future counts, finite populations, sample sizes and interim looks."""

from dataclasses import replace

import numpy as np

from bayes_xl.core.arrays import Floats
from bayes_xl.core.families.mixture import Mixture
from bayes_xl.core.numerics.counts import exceeding
from bayes_xl.core.planning.prediction import (
    count_interval,
    prob_at_least,
    prob_at_most,
    prob_exactly,
)
from bayes_xl.core.planning.sample_size import LARGEST_SAMPLE, most_defects, sample_size
from bayes_xl.core.planning.single_arm import prob_success
from bayes_xl.core.rate.update import update
from bayes_xl.functions.catalog.arguments import SUCCESSES, THRESHOLD, TRIALS, declare
from bayes_xl.functions.declaration import Argument
from bayes_xl.functions.domains import FUTURE_COUNT, WHOLE, Choice, Number
from bayes_xl.functions.rules.refusals import NA, require

TAILS = {"exactly": prob_exactly, "at most": prob_at_most, "at least": prob_at_least}
TAIL = Argument(
    "tail", Choice(tuple(TAILS)), '"exactly", "at most" or "at least"', default="exactly"
)
FUTURE_TRIALS = Argument("future_trials", FUTURE_COUNT, "How many more trials there will be")
KIND = Argument(
    "kind",
    Choice(("central", "upper", "lower")),
    '"central", "upper" for an upper bound alone, or "lower" for a lower bound alone',
    default="central",
)


def require_exceedable(confidence: Floats) -> None:
    require(exceeding(confidence) < 1, "confidence", "it is too close to 100% to be exceeded")


@declare(
    Argument("successes", FUTURE_COUNT, "A number of successes in the future trials"),
    FUTURE_TRIALS,
    TAIL,
    example=(13, 4, 15, 20, "at least"),
)
def beta_predict(posterior: Mixture, successes: Floats, future_trials: Floats, tail: str) -> Floats:
    """The probability of exactly, at most or at least that many successes in future trials.

    This is the Beta-binomial distribution. Unlike BINOM.DIST, it allows for the rate being unknown.
    """
    require(successes <= future_trials, "successes", "it cannot exceed the future trials")
    return TAILS[tail](posterior, successes, future_trials)


@declare(FUTURE_TRIALS, KIND, results=("lower", "upper"), example=(13, 4, 100))
def beta_predict_interval(
    posterior: Mixture, future_trials: Floats, level: Floats, kind: str
) -> Floats:
    """The range of the number of successes to expect in future trials.

    Each end is the smallest count whose cumulative probability reaches its target, such as 2.5%
    and 97.5%. So the range, with both its ends, holds at least the level.
    """
    return count_interval(posterior, future_trials, level, kind)


@declare(
    replace(SUCCESSES, domain=WHOLE),
    replace(TRIALS, domain=WHOLE),
    Argument("population", FUTURE_COUNT, "How many items there are, the sampled ones included"),
    KIND,
    results=("lower", "upper"),
    example=(1, 1, 0, 25, 500, 0.95, "upper"),
)
def beta_population(
    prior: Mixture, successes: Floats, trials: Floats, population: Floats, level: Floats, kind: str
) -> Floats:
    """The range of the total number of successes in a finite population, from a sample drawn
    without replacement.

    The total is the successes seen, plus those that BETA_PREDICT_INTERVAL expects among the rest.
    """
    require(trials <= population, "trials", "the sample cannot exceed the population")
    posterior = update(prior, successes, trials)
    return successes + count_interval(posterior, population - trials, level, kind)


@declare(
    replace(THRESHOLD, help="The defect rate to stay below"),
    Argument("defects", WHOLE, "How many defects the inspection may find", default=0),
    Argument(
        "population",
        Number(1, FUTURE_COUNT.high, "a whole number from 1 to 1e9", whole=True),
        "How many items the lot holds; empty for an ongoing process",
        optional=True,
    ),
    results=("sample size",),
    example=(1, 1, 0.01, 0.95, 0, 500),
)
def beta_sample_size(
    prior: Mixture, threshold: Floats, confidence: Floats, defects: Floats, population: Floats
) -> Floats:
    """The fewest items to inspect so that, with that many defects found, P(rate < threshold)
    reaches the confidence.

    With a population, the rate is its total defects over its size. The result is #N/A if no size
    is enough, and 0 if the prior alone is.
    """
    require(defects <= population, "defects", "it cannot exceed the population")
    require(threshold > 0, "threshold", "no sample can show that a rate is below 0", NA)
    require(
        np.isinf(population) | (defects <= most_defects(threshold, population)),
        "defects",
        "that many already put the population at or above the threshold, so no size is enough",
        NA,
    )
    too_many = "it would take more than 1e12 items"
    require(defects <= LARGEST_SAMPLE, "defects", too_many)
    size = sample_size(prior, threshold, confidence, defects, population)
    require(~(size > LARGEST_SAMPLE), "threshold", f"{too_many} to show that the rate is below it")
    return size


@declare(FUTURE_TRIALS, example=(16.6, 7.4, 17, 0.6, 0.9))
def beta_interim(
    posterior: Mixture,
    future_trials: Floats,
    threshold: Floats,
    confidence: Floats,
    lower_is_better: bool,
) -> Floats:
    """The chance that a study under way ends in success: that after the future trials,
    P(rate > threshold) will exceed the confidence.

    If lower is better, success is that P(rate < threshold) exceeds it. Alpha and beta include the
    results so far. A small chance is a reason to stop early.
    """
    require_exceedable(confidence)
    return prob_success(posterior, future_trials, threshold, confidence, lower_is_better)
