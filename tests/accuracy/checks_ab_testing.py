"""An A/B test in one step, against the oracle's quadrature and high-precision arithmetic."""

import math

import numpy as np
from flint import arb

from bayes_xl.functions import call
from tests import oracle
from tests.accuracy.sweep import check, draw_counts, log_uniform


def draw_arms(rng):
    """Two to four arms of any size up to 1e12, mostly with rates close to the control's."""
    arms = [draw_counts(rng)]
    rate = (arms[0][0] + 1) / (arms[0][1] + 2)
    for _ in range(rng.integers(1, 4)):
        trials = round(log_uniform(rng, 1, rng.choice([1e7, 9e11])))
        close = float(rng.binomial(trials, rate)), float(trials)
        arms.append(close if rng.random() < 0.8 else draw_counts(rng))
    return arms


@check("BAYES_AB", limit=1e-8, measure="absolute, or in a tail's mass", quick=3)
def every_result_of_an_arm(rng):
    arms, level, lower = draw_arms(rng), rng.choice([0.95, rng.random()]), bool(rng.integers(2))
    arguments = *([[arm[i]] for arm in arms] for i in (0, 1)), float(level), lower
    rate, lift, *ends, beats, best, loss = call("BAYES_AB", *arguments)[-1]
    shapes = [(1 + successes, 1 + trials - successes) for successes, trials in arms]
    control, arm = shapes[0], shapes[-1]
    rates = [arb(alpha) / (alpha + beta) for alpha, beta in (control, arm)]
    above = [oracle.prob_greater(*arm, *control, ratio=1 + arb(end)) for end in (0, *ends)]
    exact_best, exact_loss = oracle.best_of([each[::-1] if lower else each for each in shapes])
    errors = [
        rate / rates[1] - 1,
        (lift + 1 - rates[1] / rates[0]) / max(1, abs(lift)),
        above[1] - (1 + level) / 2,
        above[2] - (1 - level) / 2,
        beats - (1 - above[0] if lower else above[0]),
        best - exact_best[-1],
        loss - exact_loss[-1],
    ]
    return arguments, float(np.abs(np.array(errors, float)).max())


@check("BAYES_AB_SIZE", limit=0, measure="exact", quick=200)
def subjects_per_arm(rng):
    power, level = rng.uniform(0.5, 0.999), 1 - log_uniform(rng, 1e-9, 0.5)
    lift = log_uniform(rng, 1e-3, 1) * rng.choice([-1, 1])
    if rng.random() < 0.5:
        baseline, sd = log_uniform(rng, 1e-3, 0.5), None
        variance = sum(p * (1 - p) for p in (arb(baseline), baseline * (1 + arb(lift))))
    else:
        baseline = log_uniform(rng, 1e-200, 1e200) * rng.choice([-1, 1])
        sd = abs(baseline) * log_uniform(rng, 1e-3, 50)
        variance = 2 * arb(sd) ** 2
    z = arb(2).sqrt() * (arb(level).erfinv() + (2 * arb(power) - 1).erfinv())
    exact = float(z**2 * variance / (arb(baseline) * lift) ** 2)
    arguments = baseline, lift, power, level, sd
    sizes = {math.ceil(exact * (1 + tie)) for tie in (-1e-12, 0, 1e-12)}
    sizes = {size if size >= 50 else min(size + 3, 50) for size in sizes}
    return arguments, float(call("BAYES_AB_SIZE", *arguments) not in sizes)
