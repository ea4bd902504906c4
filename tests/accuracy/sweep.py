"""A seeded sweep of every function against high-precision references.

A check draws one call at random, makes it, and returns the arguments and the error:

    @check("BETA_PROB_GT", limit=1e-9)
    def upper_tail(rng):
        alpha, beta = draw_belief(rng)
        x = rng.random()
        got = call("BETA_PROB_GT", alpha, beta, x)
        return (alpha, beta, x), relative_error(got, oracle.beta_sf(x, alpha, beta))

It returns None for an error where the function refused a corner that the docs name.
"""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np

SMALLEST_TAIL = 1e-250
_checks = []


@dataclass(frozen=True)
class Check:
    function: str
    trial: Callable
    limit: float
    measure: str
    quick: int

    @property
    def label(self):
        return self.trial.__name__.replace("_", " ")

    def run(self, draws, seed=0):
        """The arguments and error of each draw."""
        rng = np.random.default_rng([seed, zlib.crc32(self.trial.__name__.encode())])
        return [self.trial(rng) for _ in range(draws)]


def check(function, limit, measure="relative", quick=40):
    """Register a check. CI makes `quick` draws, which should take a second or two."""

    def register(trial):
        _checks.append(Check(function, trial, limit, measure, quick))
        return trial

    return register


def all_checks():
    for path in sorted(Path(__file__).parent.glob("checks_*.py")):
        import_module(f"tests.accuracy.{path.stem}")
    return _checks


def relative_error(got, exact):
    """Infinite for a spreadsheet error. Nothing is promised below the smallest tail."""
    if isinstance(got, str):
        return math.inf
    return abs(got - float(exact)) / max(abs(float(exact)), SMALLEST_TAIL)


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def draw_shape(rng):
    """Anywhere from 0.001 to 1e12, whole or fractional, and often small."""
    shape = log_uniform(rng, 0.001, 1e12 if rng.random() < 0.6 else 100)
    return float(math.ceil(shape)) if rng.random() < 0.35 else shape


def draw_counts(rng):
    """An ordinary A/B row, or now and then zero or all successes."""
    trials = round(log_uniform(rng, 100, 1e7))
    successes = int(rng.binomial(trials, log_uniform(rng, 0.005, 0.5)))
    return float(rng.choice([successes, 0, trials], p=[0.7, 0.2, 0.1])), float(trials)


def draw_belief(rng):
    """Alpha and beta: a posterior from counts, or any shapes within the limits."""
    if rng.random() < 0.6:
        return draw_shape(rng), draw_shape(rng)
    successes, trials = draw_counts(rng)
    prior = float(rng.choice([0.5, 1.0]))
    return prior + successes, prior + trials - successes


def draw_mixture(rng):
    """Rows of alpha, beta and weight. The weights are sixteenths, so they sum to exactly 1."""
    components = int(rng.integers(2, 5))
    weights = 1 + rng.multinomial(16 - components, np.full(components, 1 / components))
    return [[*draw_belief(rng), float(weight) / 16] for weight in weights]


def draw_tail(rng):
    """A probability below 1/2, often a very small one."""
    return log_uniform(rng, float(rng.choice([1e-3, 1e-12, SMALLEST_TAIL])), 0.5)
