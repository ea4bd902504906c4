"""The arguments that mean the same in many functions. A computation takes one by its name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from bayes_xl.core.compare.best import best_of
from bayes_xl.core.families.family import Measure
from bayes_xl.core.families.mixture import Mixture
from bayes_xl.functions import declaration
from bayes_xl.functions.declaration import WEIGHT, Argument, Function, Parametrisation, Takes
from bayes_xl.functions.domains import (
    LARGEST,
    NON_NEGATIVE,
    OPEN_PROBABILITY,
    PROBABILITY,
    REAL,
    SHAPE,
    SWITCH,
    Choice,
    Domain,
    Number,
)

_SHAPES = Argument("alpha", SHAPE, "Alpha"), Argument("beta", SHAPE, "Beta")
BETA = Parametrisation("Beta", _SHAPES, Mixture.single, mixes=True)
MIXTURE = replace(BETA, columns=(*_SHAPES, WEIGHT))  # as a result: a row for each component

SUCCESSES = Argument(
    "successes", NON_NEGATIVE, "How many of the trials were successes", at_most="trials"
)
TRIALS = Argument("trials", NON_NEGATIVE, "How many trials there were")
THRESHOLD = Argument("threshold", PROBABILITY, "The rate to compare with")
LEVEL = Argument("level", OPEN_PROBABILITY, "The probability inside the interval", default=0.95)
CONFIDENCE = Argument("confidence", OPEN_PROBABILITY, "How sure you need to be", default=0.95)
MARGIN = Argument(
    "margin",
    Number(-1, LARGEST, "-1 or more: write 5% behind as -5% or -0.05"),
    "How far ahead the first rate must be; below 0, how far behind it may be",
    default=0,
)
UNBOUNDED_MARGIN = replace(MARGIN, domain=REAL, help=MARGIN.help.replace("first rate", "first"))


def measure_of(first: str, second: str) -> Argument:
    """The argument that chooses between a difference and a lift."""
    text = f'"difference" for {first} - {second}, or "lift" for {first} / {second} - 1'
    return Argument("measure", Choice(tuple(m.value for m in Measure)), text, default="difference")


def counts_of(entry: str) -> tuple[Argument, Argument]:
    """Successes and trials as lists, with an entry for each group, arm or study."""
    successes = replace(SUCCESSES, help=f"Each {entry}'s successes", takes=Takes.LIST)
    return successes, replace(TRIALS, help=f"Each {entry}'s trials", takes=Takes.LIST)


# A function lists only the arguments that are its own, or that differ from these.
declare = partial(
    declaration.declare,
    BETA("prior", "prior_{}", "the prior"),
    BETA("posterior", "{}", "the posterior"),
    BETA("first", "{}1", "the first rate"),
    BETA("second", "{}2", "the second rate"),
    SUCCESSES,
    TRIALS,
    THRESHOLD,
    LEVEL,
    CONFIDENCE,
    MARGIN,
    measure_of("rate1", "rate2"),
    Argument(
        "lower_is_better", SWITCH, "TRUE if a low rate is good, as for defects", default=False
    ),
)


def declare_best(
    family: Parametrisation, example: tuple[Any, ...], **domains: Domain
) -> Callable[[Callable[..., Any]], Function]:
    """Declare a family's best-of function, which takes `arms` and `lower_is_better`."""
    return declare(
        family("arms", "{}s", "each arm", Takes.LIST, **domains),
        entry_results=("probability best", "expected loss"),
        most_entries=1000,
        in_groups=best_of,
        example=example,
    )
