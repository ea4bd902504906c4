"""Comparing rates: an A/B test from counts, its sample size, two Betas, and the best of many."""

from dataclasses import replace

import numpy as np
from scipy.special import erfinv, ndtri

from bayes_xl.core.arrays import Floats, take
from bayes_xl.core.compare.beats import prob_beats
from bayes_xl.core.compare.best import best_of_list
from bayes_xl.core.compare.interval import central_interval
from bayes_xl.core.families.family import Measure
from bayes_xl.core.families.mixture import Mixture
from bayes_xl.functions.catalog.arguments import (
    BETA,
    LEVEL,
    SUCCESSES,
    TRIALS,
    declare,
    declare_best,
)
from bayes_xl.functions.declaration import Argument, Takes
from bayes_xl.functions.domains import OPEN_PROBABILITY, POSITIVE, REAL, SHAPE
from bayes_xl.functions.rules.refusals import INEXACT, NA, require

ILL_CONDITIONED = (
    "the probability is below 0.001, but with billions of {} and a margin it depends on more "
    "digits than a cell holds"
)
NATIVE_SIZE = (
    "ROUNDUP((NORM.S.INV((1+{level})/2)+NORM.S.INV({power}))^2*IF({sd}>0,2*{sd}^2,"
    "{baseline}*(1-{baseline}+(1+{lift})*(1-{baseline}*(1+{lift}))))/({baseline}*{lift})^2,0)"
)
TWO_ARMS = 341.5, 9659.5, 300.5, 9700.5


def require_possible(margin: Floats, measure: str) -> None:
    """Two rates cannot differ by more than 1."""
    if measure == Measure.DIFFERENCE:
        advice = "a difference runs from -1 to 1: write 2 points as 2% or 0.02"
        require(margin <= 1, "margin", advice)


@declare(
    replace(SUCCESSES, help="Each arm's successes, control first", takes=Takes.LIST),
    replace(TRIALS, help="Each arm's trials, such as visitors", takes=Takes.LIST),
    replace(LEVEL, help="The probability inside the lift's interval"),
    entry_results=(
        "rate",
        "lift",
        "lift lower",
        "lift upper",
        "probability beats control",
        "probability best",
        "expected loss",
    ),
    most_entries=1000,
    example=([[300], [318], [372]], [[10000], [10000], [10000]]),
    missing="the first arm is the control, so it has no lift; an arm with no trials is left out",
)
def bayes_ab(successes: Floats, trials: Floats, level: Floats, lower_is_better: bool) -> Floats:
    """An A/B test from counts. For each arm: its rate, its lift over the first arm with a credible
    interval, the probabilities that it beats the first arm and that it is best, and its expected
    loss.

    The first arm is the control, and its own four comparisons are #N/A. The prior is uniform, so
    the rate is the posterior mean (successes + 1) / (trials + 2), which is near 50% for an arm with
    hardly any trials. An arm with none is #N/A, as is any comparison with it, and the best is found
    among the others. A lift of 0.06 is a rate 6% above the control's, also where lower is better.
    The last two results are BETA_BEST's. For another prior, use BETA_UPDATE with that function,
    BETA_PROB_BEATS and BETA_DIFF_INTERVAL.
    """
    require(trials.any(), "trials", "no arm has any yet", NA)
    alpha, beta = 1 + successes, 1 + (trials - successes)
    require(SHAPE.holds(alpha) & SHAPE.holds(beta), "trials", "it must be below 1e12")
    tried = np.flatnonzero(trials)  # Any other arm would pass for a rate of 50%.
    arms, rate = take(Mixture.single(alpha, beta), tried), (alpha / (alpha + beta))[tried]

    comparisons = np.full((4, len(tried)), np.nan)
    if trials[0] and (count := len(tried) - 1):
        variants, control = take(arms, slice(1, None)), take(arms, slice(1)).repeated(count)
        higher, lower = (control, variants) if lower_is_better else (variants, control)
        levels, margins = level.repeat(count), np.zeros(count)
        comparisons[0, 1:] = rate[1:] / rate[0] - 1
        comparisons[1:3, 1:] = central_interval(variants, control, levels, Measure.LIFT)
        comparisons[3, 1:] = prob_beats(higher, lower, margins, Measure.DIFFERENCE)
        # Here a NaN is a failure, and must not pass for a result that does not exist.
        require(not np.isnan(comparisons[:, 1:]).any(), "", INEXACT)
    best = best_of_list(arms, lower_is_better)
    require(not np.isnan(best).any(), "", INEXACT)
    results = np.full((7, len(trials)), np.nan)
    results[:, tried] = rate, *comparisons, *best
    return results


@declare(
    Argument("baseline", REAL, "The control's rate, such as 5%; with sd, its mean"),
    Argument("lift", REAL, "The relative change to detect: 10% takes a rate of 5% to 5.5%"),
    Argument("power", OPEN_PROBABILITY, "The chance of detecting that lift", default=0.8),
    replace(LEVEL, help="The level of the interval that must exclude a lift of 0"),
    Argument("sd", POSITIVE, "For a mean, the standard deviation of one subject", optional=True),
    results=("subjects per arm",),
    example=(0.05, 0.1),
    native=(f"MEDIAN({NATIVE_SIZE},{NATIVE_SIZE}+3,50)",),
)
def bayes_ab_size(
    baseline: Floats, lift: Floats, power: Floats, level: Floats, sd: Floats
) -> Floats:
    """The sample size for each arm of an A/B test of a rate or a mean. This is the large-sample
    formula: BETA_AB_POWER is the exact check for a rate.

    It is (z((1 + level) / 2) + z(power))^2 (v1 + v2) / (baseline * lift)^2, rounded up, where an
    arm's variance v is p (1 - p) for a rate p, or sd^2 for a mean. That is too few for a small
    test, so a size under 50 gains 3 subjects, up to 50. With two arms and one look at the end, the
    true power is then seldom more than 3 points below the one asked for.
    """
    is_mean, change = np.isfinite(sd), baseline * lift
    advice = "a rate must be above 0 and below 1, such as 5% or 0.05; for a mean, give sd"
    require(is_mean | OPEN_PROBABILITY.holds(baseline), "baseline", advice)
    require(baseline != 0, "baseline", "a lift is relative to it, so it cannot be 0")
    require(lift != 0, "lift", "no sample is large enough to detect no change")
    changed = baseline + change
    advice = "it takes the rate outside 0 to 1; write a lift of 10% as 10% or 0.1"
    require(is_mean | ((changed >= 0) & (changed <= 1)), "lift", advice)
    z = np.sqrt(2) * erfinv(level) + ndtri(power)
    require(z > 0, "power", "it must be above (1 - level) / 2, which chance alone gives")

    rate_sd = np.sqrt(baseline * (1 - baseline) + changed * (1 - changed))
    size = (z * np.where(is_mean, np.sqrt(2) * (sd / baseline), rate_sd / baseline) / lift) ** 2
    require(size <= 1e12, "lift", "so small a change would take more than 1e12 subjects an arm")
    size = np.maximum(np.ceil(size), 1)
    subjects: Floats = np.clip(50, size, size + 3)
    return subjects


@declare(example=TWO_ARMS, undefined=ILL_CONDITIONED.format("trials"))
def beta_prob_beats(first: Mixture, second: Mixture, margin: Floats, measure: str) -> Floats:
    """The probability that the first rate is higher than the second, by more than the margin.
    From counts, use BAYES_AB.

    As a difference, a margin of 0.01 is one percentage point. As a lift, 0.1 is 10% higher than the
    second rate. A margin below 0 asks whether the first rate is not much worse.
    """
    require_possible(margin, measure)
    return prob_beats(first, second, margin, Measure(measure))


@declare(results=("lower", "upper"), example=TWO_ARMS)
def beta_diff_interval(
    first: Mixture, second: Mixture, level: Floats, measure: str
) -> tuple[Floats, Floats]:
    """The central credible interval of how much higher the first rate is than the second, as a
    difference or as a lift.
    """
    return central_interval(first, second, level, Measure(measure))


@declare_best(BETA, example=([[80.5], [80.5], [50.5]], [[1420.5], [1120.5], [950.5]]))
def beta_best(arms: Mixture, lower_is_better: bool) -> Floats:
    """For each arm, the probability that it has the best rate, and the expected loss from choosing
    it.

    The expected loss is how far the arm's rate falls short of the best rate, on average: 0.002 is
    0.2 percentage points. A common rule ends a test once one arm's loss is too small to matter.
    """
    return best_of_list(arms, lower_is_better)
