"""Prevalence from an imperfect test."""

from bayes_xl.core.arrays import Floats
from bayes_xl.core.rate.prevalence import prevalence
from bayes_xl.functions.arguments import LEVEL
from bayes_xl.functions.bayes_rule import SENSITIVITY, SPECIFICITY, require_informative_test
from bayes_xl.functions.declaration import Argument, declare
from bayes_xl.functions.domains import NON_NEGATIVE
from bayes_xl.functions.refusals import require


@declare(
    Argument("positives", NON_NEGATIVE, "How many of those tested were positive"),
    Argument("tested", NON_NEGATIVE, "How many were tested"),
    SENSITIVITY,
    SPECIFICITY,
    LEVEL,
    results=("median", "lower", "upper"),
    example=(6, 151, 0.964, 0.927),
)
def bayes_prevalence(
    positives: Floats, tested: Floats, sensitivity: Floats, specificity: Floats, level: Floats
) -> tuple[Floats, ...]:
    """The median and the central interval of the true prevalence, from an imperfect test.

    The prior is uniform, and sensitivity and specificity are taken as known. The results stay
    between 0 and 1, even with fewer positives than false positives alone would explain.
    """
    require(positives <= tested, "positives", "it cannot exceed the number tested")
    require_informative_test(sensitivity, specificity)
    return tuple(prevalence(positives, tested, sensitivity, specificity, level))
