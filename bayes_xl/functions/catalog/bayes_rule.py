"""Bayes' rule: one hypothesis or several, repeated tests, coherent prices, and prevalence."""

from functools import partial

from bayes_xl.core import bayes_rule as rule
from bayes_xl.core.arrays import Floats
from bayes_xl.core.rate.prevalence import prevalence
from bayes_xl.functions.catalog.arguments import declare
from bayes_xl.functions.declaration import Argument, Takes
from bayes_xl.functions.domains import NON_NEGATIVE, PROBABILITY, WHOLE, Number
from bayes_xl.functions.rules.refusals import require

declare_evidence = partial(
    declare,
    Argument("prior", PROBABILITY, "The probability of the hypothesis before the evidence"),
    Argument("p_if_true", PROBABILITY, "The probability of the evidence if it is true"),
    Argument("p_if_false", PROBABILITY, "The probability of the evidence if it is false"),
    example=(0.001, 0.95, 0.02),
)
TEST_ACCURACY = (
    Argument("sensitivity", PROBABILITY, "The share of true cases that test positive"),
    Argument("specificity", PROBABILITY, "The share of non-cases that test negative"),
)
IMPOSSIBLE = "the evidence is impossible: no hypothesis with a prior allows it"
NATIVE_EVIDENCE = "{prior}*{p_if_true}+(1-{prior})*{p_if_false}"


def _require_informative_test(sensitivity: Floats, specificity: Floats) -> None:
    advice = "with sensitivity it must sum to over 1; it is 1 minus the false-positive rate"
    require(sensitivity + specificity > 1, "specificity", advice)


@declare_evidence(
    results=("posterior",),
    native=("{prior}*{p_if_true}/(" + NATIVE_EVIDENCE + ")",),
    undefined=IMPOSSIBLE,
)
def bayes_posterior(prior: Floats, p_if_true: Floats, p_if_false: Floats) -> Floats:
    """The probability of a hypothesis after a piece of evidence, by Bayes' rule.

    Evidence that is impossible gives #NUM!.
    """
    return rule.posterior(prior, p_if_true, p_if_false)


@declare_evidence(native=(NATIVE_EVIDENCE,))
def bayes_evidence(prior: Floats, p_if_true: Floats, p_if_false: Floats) -> Floats:
    """The total probability of the evidence: the denominator of Bayes' rule."""
    return rule.total_probability(prior, p_if_true, p_if_false)


@declare(
    Argument("prior", PROBABILITY, "The probability of the condition before testing"),
    *TEST_ACCURACY,
    Argument("positives", WHOLE, "How many results were positive"),
    Argument("negatives", WHOLE, "How many results were negative", default=0),
    results=("posterior",),
    example=(0.001, 0.95, 0.98, 2),
    undefined=(
        "these results are impossible under a prior, sensitivity or specificity of exactly 0 or 1, "
        "or there are so many of both kinds that rounding would decide between them"
    ),
)
def bayes_test(
    prior: Floats, sensitivity: Floats, specificity: Floats, positives: Floats, negatives: Floats
) -> Floats:
    """The probability of a condition after one or more results of a test.

    The results are taken as independent, given the condition. Sensitivity and specificity must
    sum to more than 1.
    """
    _require_informative_test(sensitivity, specificity)
    return rule.posterior_after_tests(prior, sensitivity, specificity, positives, negatives)


@declare(
    Argument("priors", NON_NEGATIVE, "A relative weight for each hypothesis", takes=Takes.LIST),
    Argument(
        "likelihoods",
        NON_NEGATIVE,
        "The probability or density of the evidence under each hypothesis",
        takes=Takes.SERIES,
    ),
    entry_results=("posterior",),
    example=([[0.5], [0.5]], [[0.5], [0.75]]),
    undefined=IMPOSSIBLE,
)
def bayes_partition(priors: Floats, likelihoods: Floats) -> Floats:
    """The posterior probability of each of several hypotheses, of which exactly one is true.

    The result is laid out as `priors` is. With priors in a column, each column of likelihoods is
    one observation, independent of the others given the hypothesis. With priors in a row, each
    row is.
    """
    require(priors.any(), "priors", "at least one must be above 0")
    return rule.partition_posterior(priors, likelihoods)


@declare(
    Argument("prices", PROBABILITY, "Your price for each ticket that pays 1", takes=Takes.LIST),
    Argument(
        "outcomes",
        Number(0, 1, "0 or 1", whole=True),
        "A row for each ticket and a column for each outcome: 1 where it pays, else 0",
        optional=True,
        takes=Takes.TABLE,
    ),
    results=("sure loss",),
    entry_results=("stake",),
    most_entries=200,
    example=([[0.6], [0.6]],),
)
def bayes_dutch_book(prices: Floats, outcomes: Floats | None) -> tuple[float, Floats]:
    """The largest sure loss that your prices allow, then the stakes that force it, in a column.

    A stake runs from -1 (you sell the ticket) to 1 (you buy it). Coherent prices give all 0.
    Without `outcomes`, exactly one of the tickets pays.
    """
    return rule.partition_book(prices) if outcomes is None else rule.dutch_book(prices, outcomes)


@declare(
    Argument("positives", NON_NEGATIVE, "How many of those tested were positive"),
    Argument("tested", NON_NEGATIVE, "How many were tested"),
    *TEST_ACCURACY,
    results=("median", "lower", "upper"),
    example=(6, 151, 0.964, 0.927),
)
def bayes_prevalence(
    positives: Floats, tested: Floats, sensitivity: Floats, specificity: Floats, level: Floats
) -> Floats:
    """The median and the central interval of the true prevalence, from an imperfect test.

    The prior is uniform, and sensitivity and specificity are taken as known. The results stay
    between 0 and 1, even with fewer positives than false positives alone would explain.
    """
    require(positives <= tested, "positives", "it cannot exceed the number tested")
    _require_informative_test(sensitivity, specificity)
    return prevalence(positives, tested, sensitivity, specificity, level)
