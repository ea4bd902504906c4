# Written by `python -m generate` from the declarations of the functions.

from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from bayes_xl.errors import BayesError as BayesError
from bayes_xl.errors import UsageError as UsageError
from bayes_xl.version import __version__ as __version__
from bayes_xl.batch.reporting import report as report
from bayes_xl.batch.filling import fill as fill
from bayes_xl.batch.filling import recalc as recalc

_Numbers = Any  # a float for numbers, and an array for arrays

def bayes_posterior(
    prior: ArrayLike | None,
    p_if_true: ArrayLike | None,
    p_if_false: ArrayLike | None,
) -> _Numbers:
    """The probability of a hypothesis after a piece of evidence, by Bayes' rule.

    Evidence that is impossible gives #NUM!.

    Args:
        prior: The probability of the hypothesis before the evidence
        p_if_true: The probability of the evidence if it is true
        p_if_false: The probability of the evidence if it is false
    """

def bayes_evidence(
    prior: ArrayLike | None,
    p_if_true: ArrayLike | None,
    p_if_false: ArrayLike | None,
) -> _Numbers:
    """The total probability of the evidence: the denominator of Bayes' rule.

    Args:
        prior: The probability of the hypothesis before the evidence
        p_if_true: The probability of the evidence if it is true
        p_if_false: The probability of the evidence if it is false
    """

def bayes_test(
    prior: ArrayLike | None,
    sensitivity: ArrayLike | None,
    specificity: ArrayLike | None,
    positives: ArrayLike | None,
    negatives: ArrayLike | None = 0,
) -> _Numbers:
    """The probability of a condition after one or more results of a test.

    The results are taken as independent, given the condition. Sensitivity and specificity must
    sum to more than 1.

    Args:
        prior: The probability of the condition before testing
        sensitivity: The share of true cases that test positive
        specificity: The share of non-cases that test negative
        positives: How many results were positive
        negatives: How many results were negative
    """

def bayes_partition(
    priors: ArrayLike | None,
    likelihoods: ArrayLike | None,
) -> _Numbers:
    """The posterior probability of each of several hypotheses, of which exactly one is true.

    The result is laid out as `priors` is. With priors in a column, each column of likelihoods is
    one observation, independent of the others given the hypothesis. With priors in a row, each
    row is.

    Args:
        priors: A relative weight for each hypothesis
        likelihoods: The probability or density of the evidence under each hypothesis
    """

class _BayesDutchBook(NamedTuple):
    sure_loss: _Numbers
    stake: _Numbers

def bayes_dutch_book(
    prices: ArrayLike | None,
    outcomes: ArrayLike | None = None,
) -> _BayesDutchBook:
    """The largest sure loss that your prices allow, then the stakes that force it, in a column.

    A stake runs from -1 (you sell the ticket) to 1 (you buy it). Coherent prices give all 0.
    Without `outcomes`, exactly one of the tickets pays.

    Args:
        prices: Your price for each ticket that pays 1
        outcomes: A row for each ticket and a column for each outcome: 1 where it pays, else 0
    """

class _BayesPrevalence(NamedTuple):
    median: _Numbers
    lower: _Numbers
    upper: _Numbers

def bayes_prevalence(
    positives: ArrayLike | None,
    tested: ArrayLike | None,
    sensitivity: ArrayLike | None,
    specificity: ArrayLike | None,
    level: ArrayLike | None = 0.95,
) -> _BayesPrevalence:
    """The median and the central interval of the true prevalence, from an imperfect test.

    The prior is uniform, and sensitivity and specificity are taken as known. The results stay
    between 0 and 1, even with fewer positives than false positives alone would explain.

    Args:
        positives: How many of those tested were positive
        tested: How many were tested
        sensitivity: The share of true cases that test positive
        specificity: The share of non-cases that test negative
        level: The probability inside the interval
    """

def laplace_rule(
    successes: ArrayLike | None,
    trials: ArrayLike | None,
    prior_successes: ArrayLike | None = 1,
    prior_trials: ArrayLike | None = 2,
) -> _Numbers:
    """The probability that the next trial is a success, by Laplace's rule of succession.

    It is (successes + prior_successes) / (trials + prior_trials). The defaults are a uniform prior.

    Args:
        successes: How many of the trials were successes
        trials: How many trials there were
        prior_successes: The successes that the prior is worth
        prior_trials: The trials that the prior is worth
    """

class _BetaUpdate(NamedTuple):
    alpha: _Numbers
    beta: _Numbers

def beta_update(
    prior_alpha: ArrayLike | None,
    prior_beta: ArrayLike | None,
    successes: ArrayLike | None,
    trials: ArrayLike | None,
) -> _BetaUpdate | Any:
    """The alpha and beta of the posterior, after some successes in some trials.

    For a mixture and one count, it gives a row of alpha, beta and weight for each component.
    Either result can stand for alpha in another function, with beta left empty.

    Args:
        prior_alpha: Alpha of the prior, or one range: alpha, beta and, for a mixture, weight
        prior_beta: Beta of the prior; empty if prior_alpha holds it all
        successes: How many of the trials were successes
        trials: How many trials there were
    """

def beta_prob_gt(
    alpha: ArrayLike | None,
    beta: ArrayLike | None,
    threshold: ArrayLike | None,
) -> _Numbers:
    """The probability that the rate is above a threshold.

    Args:
        alpha: Alpha of the posterior, or one range: alpha, beta and, for a mixture, weight
        beta: Beta of the posterior; empty if alpha holds it all
        threshold: The rate to compare with
    """

def beta_prob_lt(
    alpha: ArrayLike | None,
    beta: ArrayLike | None,
    threshold: ArrayLike | None,
) -> _Numbers:
    """The probability that the rate is below a threshold.

    Args:
        alpha: Alpha of the posterior, or one range: alpha, beta and, for a mixture, weight
        beta: Beta of the posterior; empty if alpha holds it all
        threshold: The rate to compare with
    """

def beta_quantile(
    alpha: ArrayLike | None,
    beta: ArrayLike | None,
    probability: ArrayLike | None,
) -> _Numbers:
    """The rate that has a given probability below it.

    Args:
        alpha: Alpha of the posterior, or one range: alpha, beta and, for a mixture, weight
        beta: Beta of the posterior; empty if alpha holds it all
        probability: The probability that the rate is below the result
    """

class _BetaInterval(NamedTuple):
    lower: _Numbers
    upper: _Numbers

def beta_interval(
    alpha: ArrayLike | None,
    beta: ArrayLike | None = None,
    level: ArrayLike | None = 0.95,
    kind: ArrayLike | None = 'central',
) -> _BetaInterval:
    """The lower and upper ends of a credible interval for the rate.

    "central" leaves the same probability on both sides. "upper" runs from 0 to a bound, and
    "lower" from a bound to 1. "hdi" is the shortest single interval, even where the density has
    several peaks. For a flat density that is the central one, and any other tie gives #N/A. The
    "hdi" of a mixture needs a level of at least 0.0001.

    Args:
        alpha: Alpha of the posterior, or one range: alpha, beta and, for a mixture, weight
        beta: Beta of the posterior; empty if alpha holds it all
        level: The probability inside the interval
        kind: Equal tails ("central"), the shortest ("hdi"), or only an "upper" or "lower" bound
    """

class _BetaSummary(NamedTuple):
    mean: _Numbers
    median: _Numbers
    mode: _Numbers
    sd: _Numbers

def beta_summary(
    alpha: ArrayLike | None,
    beta: ArrayLike | None = None,
) -> _BetaSummary:
    """The mean, median, mode and standard deviation of the rate.

    The mode is #N/A where the density has no single highest point: it is flat, it is infinite at
    both 0 and 1, or a mixture has two peaks of one height.

    Args:
        alpha: Alpha of the posterior, or one range: alpha, beta and, for a mixture, weight
        beta: Beta of the posterior; empty if alpha holds it all
    """

def beta_pdf(
    alpha: ArrayLike | None,
    beta: ArrayLike | None,
    x: ArrayLike | None,
    transform: ArrayLike | None = 'rate',
) -> _Numbers:
    """The probability density of the rate at x, or that of its odds, logit, log or inverse.

    With r the rate, these are r / (1 - r), the natural log of that, the natural log of r, and
    1 / r. It is #NUM! where x is outside their range, or where the density is infinite.

    Args:
        alpha: Alpha of the posterior, or one range: alpha, beta and, for a mixture, weight
        beta: Beta of the posterior; empty if alpha holds it all
        x: Where to take the density: a rate, or its transform
        transform: What x is: the "rate", or its "odds", "logit", "log" or "inverse"
    """

def beta_predict(
    alpha: ArrayLike | None,
    beta: ArrayLike | None,
    successes: ArrayLike | None,
    future_trials: ArrayLike | None,
    tail: ArrayLike | None = 'exactly',
) -> _Numbers:
    """The probability of exactly, at most or at least that many successes in future trials.

    This is the Beta-binomial distribution. Unlike BINOM.DIST, it allows for the rate being unknown.

    Args:
        alpha: Alpha of the posterior, or one range: alpha, beta and, for a mixture, weight
        beta: Beta of the posterior; empty if alpha holds it all
        successes: A number of successes in the future trials
        future_trials: How many more trials there will be
        tail: "exactly", "at most" or "at least"
    """

class _BetaPredictInterval(NamedTuple):
    lower: _Numbers
    upper: _Numbers

def beta_predict_interval(
    alpha: ArrayLike | None,
    beta: ArrayLike | None,
    future_trials: ArrayLike | None,
    level: ArrayLike | None = 0.95,
    kind: ArrayLike | None = 'central',
) -> _BetaPredictInterval:
    """The range of the number of successes to expect in future trials.

    Each end is the smallest count whose cumulative probability reaches its target, such as 2.5%
    and 97.5%. So the range, with both its ends, holds at least the level.

    Args:
        alpha: Alpha of the posterior, or one range: alpha, beta and, for a mixture, weight
        beta: Beta of the posterior; empty if alpha holds it all
        future_trials: How many more trials there will be
        level: The probability inside the interval
        kind: "central", "upper" for an upper bound alone, or "lower" for a lower bound alone
    """

class _BetaPopulation(NamedTuple):
    lower: _Numbers
    upper: _Numbers

def beta_population(
    prior_alpha: ArrayLike | None,
    prior_beta: ArrayLike | None,
    successes: ArrayLike | None,
    trials: ArrayLike | None,
    population: ArrayLike | None,
    level: ArrayLike | None = 0.95,
    kind: ArrayLike | None = 'central',
) -> _BetaPopulation:
    """The range of the total number of successes in a finite population, from a sample drawn without
    replacement.

    The total is the successes seen, plus those that BETA_PREDICT_INTERVAL expects among the rest.

    Args:
        prior_alpha: Alpha of the prior, or one range: alpha, beta and, for a mixture, weight
        prior_beta: Beta of the prior; empty if prior_alpha holds it all
        successes: How many of the trials were successes
        trials: How many trials there were
        population: How many items there are, the sampled ones included
        level: The probability inside the interval
        kind: "central", "upper" for an upper bound alone, or "lower" for a lower bound alone
    """

def beta_sample_size(
    prior_alpha: ArrayLike | None,
    prior_beta: ArrayLike | None,
    threshold: ArrayLike | None,
    confidence: ArrayLike | None = 0.95,
    defects: ArrayLike | None = 0,
    population: ArrayLike | None = None,
) -> _Numbers:
    """The fewest items to inspect so that, with that many defects found, P(rate < threshold) reaches
    the confidence.

    With a population, the rate is its total defects over its size. The result is #N/A if no size
    is enough, and 0 if the prior alone is.

    Args:
        prior_alpha: Alpha of the prior, or one range: alpha, beta and, for a mixture, weight
        prior_beta: Beta of the prior; empty if prior_alpha holds it all
        threshold: The defect rate to stay below
        confidence: How sure you need to be
        defects: How many defects the inspection may find
        population: How many items the lot holds; empty for an ongoing process
    """

def beta_interim(
    alpha: ArrayLike | None,
    beta: ArrayLike | None,
    future_trials: ArrayLike | None,
    threshold: ArrayLike | None,
    confidence: ArrayLike | None = 0.95,
    lower_is_better: ArrayLike | None = False,
) -> _Numbers:
    """The chance that a study under way ends in success: that after the future trials, P(rate >
    threshold) will exceed the confidence.

    If lower is better, success is that P(rate < threshold) exceeds it. Alpha and beta include the
    results so far. A small chance is a reason to stop early.

    Args:
        alpha: Alpha of the posterior, or one range: alpha, beta and, for a mixture, weight
        beta: Beta of the posterior; empty if alpha holds it all
        future_trials: How many more trials there will be
        threshold: The rate to compare with
        confidence: How sure you need to be
        lower_is_better: TRUE if a low rate is good, as for defects
    """

class _BetaFromMean(NamedTuple):
    alpha: _Numbers
    beta: _Numbers

def beta_from_mean(
    mean: ArrayLike | None,
    sample_size: ArrayLike | None,
) -> _BetaFromMean | Any:
    """The Beta prior with that mean, held as firmly as if it came from that many trials.

    Alpha and beta read as earlier successes and failures.

    Args:
        mean: The rate that you expect
        sample_size: How many trials that belief is worth
    """

class _BetaFromQuantiles(NamedTuple):
    alpha: _Numbers
    beta: _Numbers

def beta_from_quantiles(
    value1: ArrayLike | None,
    probability1: ArrayLike | None,
    value2: ArrayLike | None,
    probability2: ArrayLike | None,
) -> _BetaFromQuantiles | Any:
    """The Beta prior that agrees with two statements such as "I am 90% sure that the rate is below
    0.5".

    The two may come in either order. The larger value must have the larger probability.

    Args:
        value1: A rate
        probability1: The probability that the rate is below value1
        value2: Another rate
        probability2: The probability that the rate is below value2
    """

class _BetaFit(NamedTuple):
    alpha: _Numbers
    beta: _Numbers

def beta_fit(
    successes: ArrayLike | None,
    trials: ArrayLike | None,
) -> _BetaFit | Any:
    """The Beta prior that best explains how the rates of many groups vary (empirical Bayes).

    It is the global maximum of the groups' Beta-binomial likelihood. There is none, and the result
    is #NUM!, where the groups differ no more than chance, where each is all successes or all
    failures, and where there are no successes or no failures at all. With few groups it is too sure
    of itself: use BETA_POOL.

    Args:
        successes: Each group's successes
        trials: Each group's trials
    """

def beta_tipping_point(
    successes: ArrayLike | None,
    trials: ArrayLike | None,
    prior_mean: ArrayLike | None,
    threshold: ArrayLike | None,
    confidence: ArrayLike | None = 0.95,
) -> _Numbers:
    """The tipping point: the sample size of a sceptical prior at which P(rate > threshold) first falls
    below the confidence.

    The sceptic has a Beta prior with that mean. The result is 0 where the data would not convince
    even someone with no prior opinion. The confidence must be above 0.5.

    Args:
        successes: How many of the trials were successes
        trials: How many trials there were
        prior_mean: The rate the sceptic expects: at most the threshold
        threshold: The rate to compare with
        confidence: How sure you need to be
    """

def beta_log_evidence(
    prior_alpha: ArrayLike | None,
    prior_beta: ArrayLike | None,
    successes: ArrayLike | None,
    trials: ArrayLike | None,
    ordered: ArrayLike | None = False,
) -> _Numbers:
    """The natural log of the marginal likelihood: how probable the prior made the data.

    The data are the count, in any order, unless `ordered` is TRUE. The difference between two
    priors' results is the log of their Bayes factor either way.

    Args:
        prior_alpha: Alpha of the prior, or one range: alpha, beta and, for a mixture, weight
        prior_beta: Beta of the prior; empty if prior_alpha holds it all
        successes: How many of the trials were successes
        trials: How many trials there were
        ordered: TRUE for one particular sequence of results
    """

def beta_bayes_factor(
    prior_alpha: ArrayLike | None,
    prior_beta: ArrayLike | None,
    successes: ArrayLike | None,
    trials: ArrayLike | None,
    null_rate: ArrayLike | None,
) -> _Numbers:
    """How many times more probable the data are under the prior than if the rate is exactly null_rate.

    Above 1 the data favour the prior, and below 1 the null rate. A factor above 1e308 gives #NUM!.

    Args:
        prior_alpha: Alpha of the prior, or one range: alpha, beta and, for a mixture, weight
        prior_beta: Beta of the prior; empty if prior_alpha holds it all
        successes: How many of the trials were successes
        trials: How many trials there were
        null_rate: The exact rate that the rival hypothesis claims
    """

class _BetaPool(NamedTuple):
    alpha: _Numbers
    beta: _Numbers

def beta_pool(
    successes: ArrayLike | None,
    trials: ArrayLike | None,
) -> _BetaPool | Any:
    """The prior for a new group's rate, from a hierarchical model of many groups (partial pooling).

    It has the mean and variance of that rate under the hierarchical Beta-binomial model. Unlike
    BETA_FIT it allows for not knowing how much the groups differ, so it suits a few groups too. One
    group must have both successes and failures.

    Args:
        successes: Each group's successes
        trials: Each group's trials
    """

def beta_from_studies(
    successes: ArrayLike | None,
    trials: ArrayLike | None,
    heterogeneity: ArrayLike | None = 1,
    robust_weight: ArrayLike | None = 0,
    components: ArrayLike | None = 4,
) -> _Numbers:
    """The meta-analytic-predictive (MAP) prior for a new study's rate, from earlier studies such as
    historical controls: rows of alpha, beta and weight.

    The heaviest row is first. A robust weight adds a last row of Beta(1, 1), which takes over if
    the new data conflict with the old. With four components or more, the distribution function is
    within 0.002 of the exact one, or the result is #NUM! and asks for more. Fewer give the nearest
    mixture, however rough.

    Args:
        successes: Each earlier study's successes
        trials: Each study's trials
        heterogeneity: The scale of the half-Normal prior on the sd of the studies' logits
        robust_weight: The probability that the new study is unlike the others, such as 0.2
        components: How many Betas to fit
    """

def beta_from_curve(
    rates: ArrayLike | None,
    weights: ArrayLike | None = None,
    components: ArrayLike | None = 3,
) -> _Numbers:
    """The mixture of Betas that is nearest to a prior of any shape, given as draws or as heights on an
    even grid: rows of alpha, beta and weight.

    The heaviest row is first, and is repeated if fewer Betas fit as well. With three components or
    more, the distribution function is within 0.05 of the given one, or the result is #NUM! and asks
    for more. Fewer give the nearest mixture, however rough.

    Args:
        rates: Draws from the prior, or an even grid
        weights: The prior's relative height at each rate of the grid; empty for draws
        components: How many Betas to fit
    """

def beta_ess(
    alpha: ArrayLike | None,
    beta: ArrayLike | None = None,
    method: ArrayLike | None = 'elir',
) -> _Numbers:
    """The effective sample size of a prior: how many trials it is worth.

    For one Beta it is alpha + beta. For a mixture, "elir" is predictively consistent: n more trials
    add n to it, on average. It can be #NUM! where an alpha or a beta is below 1. "moment" is the
    size of the one Beta with the same mean and variance, which is usually smaller.

    Args:
        alpha: Alpha of the prior, or one range: alpha, beta and, for a mixture, weight
        beta: Beta of the prior; empty if alpha holds it all
        method: "elir" for the expected local-information ratio, or "moment" for mean and variance
    """

class _BayesAb(NamedTuple):
    rate: _Numbers
    lift: _Numbers
    lift_lower: _Numbers
    lift_upper: _Numbers
    probability_beats_control: _Numbers
    probability_best: _Numbers
    expected_loss: _Numbers

def bayes_ab(
    successes: ArrayLike | None,
    trials: ArrayLike | None,
    level: ArrayLike | None = 0.95,
    lower_is_better: ArrayLike | None = False,
) -> _BayesAb:
    """An A/B test from counts. For each arm: its rate, its lift over the first arm with a credible
    interval, the probabilities that it beats the first arm and that it is best, and its expected
    loss.

    The first arm is the control, and its own four comparisons are #N/A. The prior is uniform, so
    the rate is the posterior mean (successes + 1) / (trials + 2), which is near 50% for an arm with
    hardly any trials. An arm with none is #N/A, as is any comparison with it, and the best is found
    among the others. A lift of 0.06 is a rate 6% above the control's, also where lower is better.
    The last two results are BETA_BEST's. For another prior, use BETA_UPDATE with that function,
    BETA_PROB_BEATS and BETA_DIFF_INTERVAL.

    Args:
        successes: Each arm's successes, control first
        trials: Each arm's trials, such as visitors
        level: The probability inside the lift's interval
        lower_is_better: TRUE if a low rate is good, as for defects
    """

def bayes_ab_size(
    baseline: ArrayLike | None,
    lift: ArrayLike | None,
    power: ArrayLike | None = 0.8,
    level: ArrayLike | None = 0.95,
    sd: ArrayLike | None = None,
) -> _Numbers:
    """The sample size for each arm of an A/B test of a rate or a mean. This is the large-sample
    formula: BETA_AB_POWER is the exact check for a rate.

    It is (z((1 + level) / 2) + z(power))^2 (v1 + v2) / (baseline * lift)^2, rounded up, where an
    arm's variance v is p (1 - p) for a rate p, or sd^2 for a mean. That is too few for a small
    test, so a size under 50 gains 3 subjects, up to 50. With two arms and one look at the end, the
    true power is then seldom more than 3 points below the one asked for.

    Args:
        baseline: The control's rate, such as 5%; with sd, its mean
        lift: The relative change to detect: 10% takes a rate of 5% to 5.5%
        power: The chance of detecting that lift
        level: The level of the interval that must exclude a lift of 0
        sd: For a mean, the standard deviation of one subject
    """

def beta_prob_beats(
    alpha1: ArrayLike | None,
    beta1: ArrayLike | None,
    alpha2: ArrayLike | None,
    beta2: ArrayLike | None = None,
    margin: ArrayLike | None = 0,
    measure: ArrayLike | None = 'difference',
) -> _Numbers:
    """The probability that the first rate is higher than the second, by more than the margin. From
    counts, use BAYES_AB.

    As a difference, a margin of 0.01 is one percentage point. As a lift, 0.1 is 10% higher than the
    second rate. A margin below 0 asks whether the first rate is not much worse.

    Args:
        alpha1: Alpha of the first rate, or one range: alpha, beta and, for a mixture, weight
        beta1: Beta of the first rate; empty if alpha1 holds it all
        alpha2: Alpha of the second rate, or one range: alpha, beta and, for a mixture, weight
        beta2: Beta of the second rate; empty if alpha2 holds it all
        margin: How far ahead the first rate must be; below 0, how far behind it may be
        measure: "difference" for rate1 - rate2, or "lift" for rate1 / rate2 - 1
    """

class _BetaDiffInterval(NamedTuple):
    lower: _Numbers
    upper: _Numbers

def beta_diff_interval(
    alpha1: ArrayLike | None,
    beta1: ArrayLike | None,
    alpha2: ArrayLike | None,
    beta2: ArrayLike | None = None,
    level: ArrayLike | None = 0.95,
    measure: ArrayLike | None = 'difference',
) -> _BetaDiffInterval:
    """The central credible interval of how much higher the first rate is than the second, as a
    difference or as a lift.

    Args:
        alpha1: Alpha of the first rate, or one range: alpha, beta and, for a mixture, weight
        beta1: Beta of the first rate; empty if alpha1 holds it all
        alpha2: Alpha of the second rate, or one range: alpha, beta and, for a mixture, weight
        beta2: Beta of the second rate; empty if alpha2 holds it all
        level: The probability inside the interval
        measure: "difference" for rate1 - rate2, or "lift" for rate1 / rate2 - 1
    """

class _BetaBest(NamedTuple):
    probability_best: _Numbers
    expected_loss: _Numbers

def beta_best(
    alphas: ArrayLike | None,
    betas: ArrayLike | None = None,
    lower_is_better: ArrayLike | None = False,
) -> _BetaBest:
    """For each arm, the probability that it has the best rate, and the expected loss from choosing it.

    The expected loss is how far the arm's rate falls short of the best rate, on average: 0.002 is
    0.2 percentage points. A common rule ends a test once one arm's loss is too small to matter.

    Args:
        alphas: Alpha of each arm, or one range: alpha, beta
        betas: Beta of each arm; empty if alphas holds it all
        lower_is_better: TRUE if a low rate is good, as for defects
    """

class _BetaBoundary(NamedTuple):
    stop_at: _Numbers
    succeed_at: _Numbers

def beta_boundary(
    prior_alpha: ArrayLike | None,
    prior_beta: ArrayLike | None,
    looks: ArrayLike | None,
    threshold: ArrayLike | None,
    confidence: ArrayLike | None = 0.95,
    futility: ArrayLike | None = 0.1,
    efficacy: ArrayLike | None = 1,
) -> _BetaBoundary:
    """The stopping boundaries of a single-arm trial: at each look, the most successes at which it
    stops for futility, and the fewest at which it succeeds.

    Success is that P(rate > threshold) exceeds the confidence at the last look. Earlier looks go by
    the predictive probability of that, as BETA_INTERIM gives it. Where no count stops the trial,
    the results are -1 and the look + 1. BETA_DESIGN gives the design's type I error and power.

    Args:
        prior_alpha: Alpha of the prior, or one range: alpha, beta and, for a mixture, weight
        prior_beta: Beta of the prior; empty if prior_alpha holds it all
        looks: The total sample size at each look, rising to the final one
        threshold: The rate to beat
        confidence: How sure you need to be
        futility: Stop if the chance of success is below this
        efficacy: Succeed early if that chance is above this
    """

class _BetaDesign(NamedTuple):
    probability_of_success: _Numbers
    probability_of_early_stop: _Numbers
    expected_sample_size: _Numbers

def beta_design(
    looks: ArrayLike | None,
    stop_at: ArrayLike | None,
    succeed_at: ArrayLike | None,
    true_rates: ArrayLike | None,
) -> _BetaDesign:
    """The operating characteristics of a single-arm design at each true rate: its chance of success,
    its chance of stopping before the last look, and its expected sample size.

    The chance of success is the type I error at the rate to beat, and the power at the rate hoped
    for. The boundaries may be those of BETA_BOUNDARY, a Simon two-stage design (as in the example)
    or a sampling plan. At the last look, any count below succeed_at is a failure.

    Args:
        looks: The total sample size at each look, rising to the final one
        stop_at: For each look: stop without success at this many successes or fewer; -1 for never
        succeed_at: For each look: stop with success at this many successes or more; the look + 1 for never
        true_rates: The true rate of success: one, or a row or column
    """

def beta_ab_power(
    prior_alpha1: ArrayLike | None,
    prior_beta1: ArrayLike | None,
    prior_alpha2: ArrayLike | None,
    prior_beta2: ArrayLike | None,
    trials1: ArrayLike | None,
    trials2: ArrayLike | None,
    rate1: ArrayLike | None,
    rate2: ArrayLike | None,
    confidence: ArrayLike | None = 0.975,
    margin: ArrayLike | None = 0,
    measure: ArrayLike | None = 'difference',
) -> _Numbers:
    """The exact power of a two-arm trial or A/B test: the chance, at these true rates, that
    BETA_PROB_BEATS ends above the confidence.

    With equal true rates and no margin, it is the one-sided type I error. The first arm is the one
    that should be higher: where a low rate is good, put the control first.

    Args:
        prior_alpha1: Alpha of the first arm's prior, or one range: alpha, beta and, for a mixture, weight
        prior_beta1: Beta of the first arm's prior; empty if prior_alpha1 holds it all
        prior_alpha2: Alpha of the second arm's prior, or one range: alpha, beta and, for a mixture, weight
        prior_beta2: Beta of the second arm's prior; empty if prior_alpha2 holds it all
        trials1: The first arm's sample size
        trials2: The second arm's sample size
        rate1: The first arm's true rate
        rate2: The second arm's true rate
        confidence: How sure you need to be
        margin: How far ahead the first rate must be; below 0, how far behind it may be
        measure: "difference" for rate1 - rate2, or "lift" for rate1 / rate2 - 1
    """

def beta_ab_interim(
    alpha1: ArrayLike | None,
    beta1: ArrayLike | None,
    alpha2: ArrayLike | None,
    beta2: ArrayLike | None,
    future_trials1: ArrayLike | None,
    future_trials2: ArrayLike | None,
    confidence: ArrayLike | None = 0.975,
    margin: ArrayLike | None = 0,
    measure: ArrayLike | None = 'difference',
) -> _Numbers:
    """The predictive probability that a two-arm trial or A/B test ends in success: that after the
    future trials, BETA_PROB_BEATS will exceed the confidence.

    The alphas and betas include the results so far. Before any results, this is the assurance: the
    power, averaged over the priors.

    Args:
        alpha1: Alpha of the first rate, or one range: alpha, beta and, for a mixture, weight
        beta1: Beta of the first rate; empty if alpha1 holds it all
        alpha2: Alpha of the second rate, or one range: alpha, beta and, for a mixture, weight
        beta2: Beta of the second rate; empty if alpha2 holds it all
        future_trials1: How many more trials the first arm will have
        future_trials2: How many more trials the second arm will have
        confidence: How sure you need to be
        margin: How far ahead the first rate must be; below 0, how far behind it may be
        measure: "difference" for rate1 - rate2, or "lift" for rate1 / rate2 - 1
    """

class _GammaUpdate(NamedTuple):
    shape: _Numbers
    rate: _Numbers

def gamma_update(
    prior_shape: ArrayLike | None,
    prior_rate: ArrayLike | None,
    events: ArrayLike | None,
    exposure: ArrayLike | None,
) -> _GammaUpdate:
    """The Gamma posterior of a rate of events, from Poisson counts or exponential lifetimes. Excel's
    GAMMA.DIST takes 1 / rate.

    With no earlier data, use Jeffreys' prior: a shape of 0.5 and a rate of 0. The result can stand
    for the shape in another GAMMA_ function, with the rate left empty.

    Args:
        prior_shape: Shape (in events) of the prior, or one range: shape, rate
        prior_rate: Rate (in exposure) of the prior; empty if prior_shape holds it all
        events: How many events were seen
        exposure: The time, distance or area in which they were seen
    """

def gamma_prob_gt(
    shape: ArrayLike | None,
    rate: ArrayLike | None,
    threshold: ArrayLike | None,
) -> _Numbers:
    """The probability that the true rate of events, per unit of exposure, is above a threshold.

    Args:
        shape: Shape (in events) of the Gamma, or one range: shape, rate
        rate: Rate (in exposure) of the Gamma; empty if shape holds it all
        threshold: The events per unit of exposure to compare with
    """

class _GammaInterval(NamedTuple):
    lower: _Numbers
    upper: _Numbers

def gamma_interval(
    shape: ArrayLike | None,
    rate: ArrayLike | None = None,
    level: ArrayLike | None = 0.95,
) -> _GammaInterval:
    """The central credible interval of a rate of events that has a Gamma distribution.

    Args:
        shape: Shape (in events) of the Gamma, or one range: shape, rate
        rate: Rate (in exposure) of the Gamma; empty if shape holds it all
        level: The probability inside the interval
    """

def gamma_predict(
    shape: ArrayLike | None,
    rate: ArrayLike | None,
    events: ArrayLike | None,
    future_exposure: ArrayLike | None,
    tail: ArrayLike | None = 'exactly',
) -> _Numbers:
    """The probability of exactly, at most or at least that many events in a future exposure.

    This is the negative binomial distribution. Unlike POISSON.DIST, it allows for the rate being
    unknown.

    Args:
        shape: Shape (in events) of the Gamma, or one range: shape, rate
        rate: Rate (in exposure) of the Gamma; empty if shape holds it all
        events: A number of events in the future exposure
        future_exposure: How much more time, distance or area there will be
        tail: "exactly", "at most" or "at least"
    """

def gamma_prob_beats(
    shape1: ArrayLike | None,
    rate1: ArrayLike | None,
    shape2: ArrayLike | None,
    rate2: ArrayLike | None = None,
    margin: ArrayLike | None = 0,
    measure: ArrayLike | None = 'difference',
) -> _Numbers:
    """The probability that the first rate of events is higher than the second, by more than the
    margin.

    A difference is in events per unit of exposure. As a lift, 0.1 is a rate ratio of 1.1. A margin
    below 0 asks whether the first rate is not much lower.

    Args:
        shape1: Shape (in events) of the first Gamma, or one range: shape, rate
        rate1: Rate (in exposure) of the first Gamma; empty if shape1 holds it all
        shape2: Shape (in events) of the second Gamma, or one range: shape, rate
        rate2: Rate (in exposure) of the second Gamma; empty if shape2 holds it all
        margin: How far ahead the first must be; below 0, how far behind it may be
        measure: "difference" for first - second, or "lift" for first / second - 1
    """

class _GammaDiffInterval(NamedTuple):
    lower: _Numbers
    upper: _Numbers

def gamma_diff_interval(
    shape1: ArrayLike | None,
    rate1: ArrayLike | None,
    shape2: ArrayLike | None,
    rate2: ArrayLike | None = None,
    level: ArrayLike | None = 0.95,
    measure: ArrayLike | None = 'difference',
) -> _GammaDiffInterval:
    """The central credible interval of how much higher the first rate of events is than the second, as
    a difference or as a lift.

    Add 1 to a lift for the incidence rate ratio.

    Args:
        shape1: Shape (in events) of the first Gamma, or one range: shape, rate
        rate1: Rate (in exposure) of the first Gamma; empty if shape1 holds it all
        shape2: Shape (in events) of the second Gamma, or one range: shape, rate
        rate2: Rate (in exposure) of the second Gamma; empty if shape2 holds it all
        level: The probability inside the interval
        measure: "difference" for first - second, or "lift" for first / second - 1
    """

class _GammaBest(NamedTuple):
    probability_best: _Numbers
    expected_loss: _Numbers

def gamma_best(
    shapes: ArrayLike | None,
    rates: ArrayLike | None = None,
    lower_is_better: ArrayLike | None = False,
) -> _GammaBest:
    """For each arm, the probability that it has the best rate of events, and the expected loss from
    choosing it.

    The expected loss is how far the arm's rate is from the best rate, on average, in events per
    unit of exposure. For faults or accidents, set lower_is_better to TRUE.

    Args:
        shapes: Shape (in events) of each arm, or one range: shape, rate
        rates: Rate (in exposure) of each arm; empty if shapes holds it all
        lower_is_better: TRUE if a low rate is good, as for defects
    """

class _MeanUpdate(NamedTuple):
    mean: _Numbers
    sd: _Numbers
    size: _Numbers

def mean_update(
    prior_mean: ArrayLike | None,
    prior_sd: ArrayLike | None,
    prior_size: ArrayLike | None,
    mean: ArrayLike | None,
    sd: ArrayLike | None = None,
    size: ArrayLike | None = None,
) -> _MeanUpdate:
    """The mean, sd and size of an earlier sample and a new one together.

    The conjugate prior of a mean with an unknown spread is an earlier sample, real or imagined.
    The result can stand for the mean in another MEAN_ function, with sd and size left empty.

    Args:
        prior_mean: The AVERAGE of the earlier sample, or one range: mean, sd, size
        prior_sd: The STDEV.S of the earlier sample; empty if prior_mean holds it all
        prior_size: The COUNT of the earlier sample; empty if prior_mean holds it all
        mean: The AVERAGE of the new sample, or one range: mean, sd, size
        sd: The STDEV.S of the new sample; empty if mean holds it all
        size: The COUNT of the new sample; empty if mean holds it all
    """

def mean_prob_gt(
    mean: ArrayLike | None,
    sd: ArrayLike | None,
    size: ArrayLike | None,
    threshold: ArrayLike | None,
) -> _Numbers:
    """The probability that the true mean is above a threshold.

    The true mean has Student's t distribution with size - 1 degrees of freedom, centred on the
    sample's mean, with the scale sd / sqrt(size). Skewed data, like revenue, need a large sample.

    Args:
        mean: The AVERAGE of the sample, or one range: mean, sd, size
        sd: The STDEV.S of the sample; empty if mean holds it all
        size: The COUNT of the sample; empty if mean holds it all
        threshold: The value to compare with
    """

class _MeanInterval(NamedTuple):
    lower: _Numbers
    upper: _Numbers

def mean_interval(
    mean: ArrayLike | None,
    sd: ArrayLike | None = None,
    size: ArrayLike | None = None,
    level: ArrayLike | None = 0.95,
) -> _MeanInterval:
    """The central credible interval of the true mean, where the spread of the data is unknown.

    Args:
        mean: The AVERAGE of the sample, or one range: mean, sd, size
        sd: The STDEV.S of the sample; empty if mean holds it all
        size: The COUNT of the sample; empty if mean holds it all
        level: The probability inside the interval
    """

def mean_prob_beats(
    mean1: ArrayLike | None,
    sd1: ArrayLike | None,
    size1: ArrayLike | None,
    mean2: ArrayLike | None,
    sd2: ArrayLike | None = None,
    size2: ArrayLike | None = None,
    margin: ArrayLike | None = 0,
    measure: ArrayLike | None = 'difference',
) -> _Numbers:
    """The probability that the first true mean is higher than the second, by more than the margin.

    The two samples may differ in spread. A difference is in the data's own units. As a lift, 0.1
    asks whether the first mean is above 1.1 times the second, and mean2 must be above 0.

    Args:
        mean1: The AVERAGE of the first sample, or one range: mean, sd, size
        sd1: The STDEV.S of the first sample; empty if mean1 holds it all
        size1: The COUNT of the first sample; empty if mean1 holds it all
        mean2: The AVERAGE of the second sample, or one range: mean, sd, size
        sd2: The STDEV.S of the second sample; empty if mean2 holds it all
        size2: The COUNT of the second sample; empty if mean2 holds it all
        margin: How far ahead the first must be; below 0, how far behind it may be
        measure: "difference" for mean1 - mean2, or "lift" for mean1 / mean2 - 1
    """

class _MeanDiffInterval(NamedTuple):
    lower: _Numbers
    upper: _Numbers

def mean_diff_interval(
    mean1: ArrayLike | None,
    sd1: ArrayLike | None,
    size1: ArrayLike | None,
    mean2: ArrayLike | None,
    sd2: ArrayLike | None = None,
    size2: ArrayLike | None = None,
    level: ArrayLike | None = 0.95,
    measure: ArrayLike | None = 'difference',
) -> _MeanDiffInterval:
    """The central credible interval of how much higher the first true mean is than the second, as a
    difference or as a lift.

    A lift has no bounds unless the second mean's own interval, at the same level, is above 0.

    Args:
        mean1: The AVERAGE of the first sample, or one range: mean, sd, size
        sd1: The STDEV.S of the first sample; empty if mean1 holds it all
        size1: The COUNT of the first sample; empty if mean1 holds it all
        mean2: The AVERAGE of the second sample, or one range: mean, sd, size
        sd2: The STDEV.S of the second sample; empty if mean2 holds it all
        size2: The COUNT of the second sample; empty if mean2 holds it all
        level: The probability inside the interval
        measure: "difference" for mean1 - mean2, or "lift" for mean1 / mean2 - 1
    """

class _MeanBest(NamedTuple):
    probability_best: _Numbers
    expected_loss: _Numbers

def mean_best(
    means: ArrayLike | None,
    sds: ArrayLike | None = None,
    sizes: ArrayLike | None = None,
    lower_is_better: ArrayLike | None = False,
) -> _MeanBest:
    """For each arm, the probability that it has the best true mean, and the expected loss from
    choosing it.

    The expected loss is how far the arm's mean falls short of the best mean, on average, in the
    data's own units.

    Args:
        means: The AVERAGE of each arm, or one range: mean, sd, size
        sds: The STDEV.S of each arm; empty if means holds it all
        sizes: The COUNT of each arm; empty if means holds it all
        lower_is_better: TRUE if a low rate is good, as for defects
    """

class _NormalUpdate(NamedTuple):
    mean: _Numbers
    sd: _Numbers

def normal_update(
    prior_mean: ArrayLike | None,
    prior_sd: ArrayLike | None,
    sample_mean: ArrayLike | None,
    data_sd: ArrayLike | None,
    sample_size: ArrayLike | None,
) -> _NormalUpdate:
    """The Normal posterior of a mean, where the standard deviation of the data is known.

    Args:
        prior_mean: The mean of the Normal prior
        prior_sd: Its standard deviation
        sample_mean: The mean of the measurements
        data_sd: The known standard deviation of one measurement
        sample_size: How many measurements there were
    """

def bayes_errors(
) -> Any:
    """Why formulas gave errors: the latest refusals, newest first, each with its reason.

    It keeps the last 50 from all open workbooks, until the spreadsheet program closes. A range
    with many bad cells adds the first 10 for each cause.
    """

def bayes_version(
) -> Any:
    """The version of bayes-xl, as text.
    """
