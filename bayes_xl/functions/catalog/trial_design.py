"""Designing a trial: stopping boundaries, type I error and power, and a two-arm interim look."""

from dataclasses import replace

import numpy as np

from bayes_xl.core.arrays import Floats
from bayes_xl.core.families.family import Measure
from bayes_xl.core.families.mixture import Mixture
from bayes_xl.core.planning.single_arm import boundaries, operating_characteristics
from bayes_xl.core.planning.two_arm import TrialArm, comparisons_needed, prob_trial_succeeds
from bayes_xl.functions.catalog.arguments import BETA, CONFIDENCE, THRESHOLD, declare
from bayes_xl.functions.catalog.comparing import require_possible
from bayes_xl.functions.catalog.planning import require_exceedable
from bayes_xl.functions.declaration import Argument, Takes
from bayes_xl.functions.domains import LARGEST, PROBABILITY, WHOLE, Number
from bayes_xl.functions.rules.refusals import require

MOST_SUBJECTS = 10_000  # of a single-arm design
MOST_COMPARISONS = 150_000
LOOKS = Argument(
    "looks",
    Number(1, MOST_SUBJECTS, "a whole number from 1 to 10,000", whole=True),
    "The total sample size at each look, rising to the final one",
    takes=Takes.LIST,
)
ARM_SIZE = Number(0, 1e7, "a whole number from 0 to 10 million", whole=True)
ONE_SIDED = replace(CONFIDENCE, default=0.975)


def _require_rising(looks: Floats) -> None:
    rising = np.diff(looks, prepend=0) > 0
    require(rising, "looks", "each look must exceed the one before: give running totals")


@declare(
    LOOKS,
    replace(THRESHOLD, help="The rate to beat"),
    Argument("futility", PROBABILITY, "Stop if the chance of success is below this", default=0.1),
    Argument("efficacy", PROBABILITY, "Succeed early if that chance is above this", default=1),
    entry_results=("stop at", "succeed at"),
    most_entries=MOST_SUBJECTS,
    example=(1, 1, [[10], [20], [30], [40]], 0.2, 0.9),
)
def beta_boundary(
    prior: Mixture,
    looks: Floats,
    threshold: Floats,
    confidence: Floats,
    futility: Floats,
    efficacy: Floats,
) -> tuple[Floats, Floats]:
    """The stopping boundaries of a single-arm trial: at each look, the most successes at which it
    stops for futility, and the fewest at which it succeeds.

    Success is that P(rate > threshold) exceeds the confidence at the last look. Earlier looks go by
    the predictive probability of that, as BETA_INTERIM gives it. Where no count stops the trial,
    the results are -1 and the look + 1. BETA_DESIGN gives the design's type I error and power.
    """
    _require_rising(looks)
    require_exceedable(confidence)
    require(futility <= efficacy, "futility", "it cannot exceed efficacy")
    advice = "the number of looks, times the prior's components, must be at most 10,000"
    require(len(looks) * len(prior.alpha) <= MOST_SUBJECTS, "looks", advice)
    return boundaries(prior, looks, threshold, confidence, futility, efficacy)


@declare(
    LOOKS,
    Argument(
        "stop_at",
        Number(-1, LARGEST, "a whole number, -1 or more", whole=True),
        "For each look: stop without success at this many successes or fewer; -1 for never",
        takes=Takes.LIST,
    ),
    Argument(
        "succeed_at",
        WHOLE,
        "For each look: stop with success at this many successes or more; the look + 1 for never",
        takes=Takes.LIST,
    ),
    Argument("true_rates", PROBABILITY, "The true rate of success: one, or a row or column"),
    results=("probability of success", "probability of early stop", "expected sample size"),
    most_entries=MOST_SUBJECTS,
    example=([[13], [43]], [[3], [12]], [[14], [13]], 0.2),
)
def beta_design(looks: Floats, stop_at: Floats, succeed_at: Floats, true_rates: Floats) -> Floats:
    """The operating characteristics of a single-arm design at each true rate: its chance of
    success, its chance of stopping before the last look, and its expected sample size.

    The chance of success is the type I error at the rate to beat, and the power at the rate hoped
    for. The boundaries may be those of BETA_BOUNDARY, a Simon two-stage design (as in the example)
    or a sampling plan. At the last look, any count below succeed_at is a failure.
    """
    _require_rising(looks)
    require(stop_at < succeed_at, "stop_at", "it must be below succeed_at")
    return operating_characteristics(looks, stop_at, succeed_at, true_rates)


def _prob_success(
    first: TrialArm, second: TrialArm, confidence: Floats, margin: Floats, measure: str, size: str
) -> Floats:
    require_exceedable(confidence)
    require_possible(margin, measure)
    advice = (
        "the exact sum would take over 150,000 comparisons: use fewer trials, fewer components or "
        "a firmer prior"
    )
    require(comparisons_needed(first, second) <= MOST_COMPARISONS, size, advice)
    return prob_trial_succeeds(first, second, confidence, margin, Measure(measure))


@declare(
    BETA("first", "prior_{}1", "the first arm's prior"),
    BETA("second", "prior_{}2", "the second arm's prior"),
    Argument("trials1", ARM_SIZE, "The first arm's sample size"),
    Argument("trials2", ARM_SIZE, "The second arm's sample size"),
    Argument("rate1", PROBABILITY, "The first arm's true rate"),
    Argument("rate2", PROBABILITY, "The second arm's true rate"),
    ONE_SIDED,
    example=(1, 1, 4, 16, 40, 20, 0.5, 0.2),
)
def beta_ab_power(
    first: Mixture,
    second: Mixture,
    trials1: Floats,
    trials2: Floats,
    rate1: Floats,
    rate2: Floats,
    confidence: Floats,
    margin: Floats,
    measure: str,
) -> Floats:
    """The exact power of a two-arm trial or A/B test: the chance, at these true rates, that
    BETA_PROB_BEATS ends above the confidence.

    With equal true rates and no margin, it is the one-sided type I error. The first arm is the one
    that should be higher: where a low rate is good, put the control first.
    """
    arms = TrialArm.at_rate(first, trials1, rate1), TrialArm.at_rate(second, trials2, rate2)
    return _prob_success(*arms, confidence, margin, measure, "trials1")


@declare(
    Argument("future_trials1", ARM_SIZE, "How many more trials the first arm will have"),
    Argument("future_trials2", ARM_SIZE, "How many more trials the second arm will have"),
    ONE_SIDED,
    example=(13, 9, 7, 15, 20, 20),
)
def beta_ab_interim(
    first: Mixture,
    second: Mixture,
    future_trials1: Floats,
    future_trials2: Floats,
    confidence: Floats,
    margin: Floats,
    measure: str,
) -> Floats:
    """The predictive probability that a two-arm trial or A/B test ends in success: that after the
    future trials, BETA_PROB_BEATS will exceed the confidence.

    The alphas and betas include the results so far. Before any results, this is the assurance: the
    power, averaged over the priors.
    """
    arms = TrialArm(first, future_trials1, first), TrialArm(second, future_trials2, second)
    return _prob_success(*arms, confidence, margin, measure, "future_trials1")
