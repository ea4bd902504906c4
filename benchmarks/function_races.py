"""The functions beside their peers. Ours take nested lists through `bayes_xl.udfs`.

A peer that works row by row is timed on a sample, and scaled to all the rows.
"""

import logging
import sys

import numpy as np
from bayesian_testing.experiments import BinaryDataTest
from flint import arb
from scipy import optimize, stats

from bayes_xl import udfs
from benchmarks.inputs import ab_counts, column, jeffreys, log_uniform
from benchmarks.measure import Race, best_time, run_process
from tests import oracle

SAMPLE = 20
logging.getLogger("bayesian_testing").setLevel(logging.ERROR)


def race(work, peer, goal, ours, theirs, error, scale=1):
    """Time both sides, and measure the error of each side's answer."""
    return Race(
        work, peer, goal, best_time(ours), best_time(theirs) * scale, error(ours()), error(theirs())
    )


def worst_gap(exact, relative=False):
    """The error of the first answers, as many as there are exact values."""
    exact = np.array(exact, float).ravel()
    return lambda got: np.max(
        np.abs(np.ravel(got)[: len(exact)] - exact) / (exact if relative else 1)
    )


def simulated_best(successes, trials):
    test = BinaryDataTest()
    for arm, (positives, totals) in enumerate(zip(successes, trials, strict=True)):
        test.add_variant_data_agg(str(arm), int(totals), int(positives))
    return list(test.probabs_of_being_best().values())


def two_arms(rng, rows):
    successes, trials = ab_counts(rng, rows)
    (alpha1, alpha2), (beta1, beta2) = jeffreys(successes, trials)
    counts = list(zip(successes.T[:SAMPLE], trials.T[:SAMPLE], strict=True))
    return np.array([alpha1, beta1, alpha2, beta2]), counts


def prob_beats(rng):
    shapes, counts = two_arms(rng, 10_000)
    cells, lone = list(map(column, shapes)), shapes.T[:SAMPLE].tolist()
    error = worst_gap([oracle.prob_greater(*row) for row in lone])

    def simulated():
        return [simulated_best(*row)[0] for row in counts]

    work, peer = "BETA_PROB_BEATS, 10,000 A/B rows", "bayesian-testing, per row"
    yield race(
        work, peer, 500, lambda: udfs.BETA_PROB_BEATS(*cells), simulated, error, 10_000 / SAMPLE
    )
    work, peer = "BETA_PROB_BEATS, one cell", "bayesian-testing"
    yield race(
        work, peer, 10, lambda: [udfs.BETA_PROB_BEATS(*row) for row in lone], simulated, error
    ).per_call(SAMPLE)


def best_of_five(rng):
    successes, trials = (counts.T for counts in ab_counts(rng, SAMPLE, arms=5))
    alphas, betas = jeffreys(successes, trials)
    cells = [(column(a), column(b)) for a, b in zip(alphas, betas, strict=True)]
    exact = [oracle.best_of(np.column_stack([alphas[i], betas[i]]).tolist())[0] for i in range(3)]
    yield race(
        "BETA_BEST, 5 arms, one call",
        "bayesian-testing",
        10,
        lambda: [[arm[0] for arm in udfs.BETA_BEST(*arms)] for arms in cells],
        lambda: list(map(simulated_best, successes, trials)),
        worst_gap(exact),
    ).per_call(SAMPLE)


def difference_interval(rng):
    shapes, _ = two_arms(rng, 1000)
    cells, lone = list(map(column, shapes)), shapes.T[:SAMPLE].tolist()

    def simulated():
        draws = (rng.beta(a, b, 20_000) - rng.beta(c, d, 20_000) for a, b, c, d in lone)
        return [np.percentile(difference, [2.5, 97.5]) for difference in draws]

    def tail_error(ends):
        tails = [oracle.prob_greater(*lone[i], float(ends[i][1])) for i in range(5)]
        return worst_gap([0.025] * 5)(list(map(float, tails)))

    work, peer = "BETA_DIFF_INTERVAL, 1,000 A/B rows", "percentiles of 20,000 draws"
    yield race(
        work,
        peer,
        10,
        lambda: udfs.BETA_DIFF_INTERVAL(*cells),
        simulated,
        tail_error,
        1000 / SAMPLE,
    )


def intervals(rng):
    alpha, beta = two_arms(rng, 100_000)[0][:2]
    cells, lone = (column(alpha), column(beta)), np.column_stack([alpha, beta])[:SAMPLE].tolist()
    yield race(
        "BETA_INTERVAL central, 100,000 A/B rows",
        "scipy.stats.beta.ppf, twice",
        2,
        lambda: udfs.BETA_INTERVAL(*cells),
        lambda: np.column_stack([stats.beta.ppf(p, alpha, beta) for p in (0.025, 0.975)]),
        worst_gap([[oracle.beta_ppf(p, *row) for p in (0.025, 0.975)] for row in lone], True),
    )

    def narrowest(alpha, beta):
        ppf = stats.beta(alpha, beta).ppf
        [below] = optimize.fmin(lambda p: ppf(p + 0.95) - ppf(p), 0.025, ftol=1e-8, disp=False)
        return ppf([below, below + 0.95])

    fewer = [cell[:10_000] for cell in cells]
    peaked = [row for row in lone if row[0] > 1]  # fmin wanders off the edge of a J shape
    fewer[0][: len(peaked)], fewer[1][: len(peaked)] = map(column, np.transpose(peaked))
    yield race(
        "BETA_INTERVAL hdi, 10,000 A/B rows",
        "scipy.optimize.fmin on the width",
        500,
        lambda: udfs.BETA_INTERVAL(*fewer, 0.95, "hdi"),
        lambda: [narrowest(*row) for row in peaked],
        worst_gap([oracle.beta_hdi(0.95, *row) for row in peaked], True),
        10_000 / len(peaked),
    )


def one_tail(rng):
    alpha, beta = two_arms(rng, SAMPLE)[0][:2]
    lone = np.column_stack([alpha, beta, rng.beta(alpha, beta)]).tolist()
    yield race(
        "BETA_PROB_GT, one cell",
        "scipy.stats.beta(a, b).sf(x)",
        10,
        lambda: [udfs.BETA_PROB_GT(*row) for row in lone],
        lambda: [stats.beta(a, b).sf(x) for a, b, x in lone],
        worst_gap([oracle.beta_sf(x, a, b) for a, b, x in lone], True),
    ).per_call(SAMPLE)


def prediction(rng):
    """The peer's time grows with the count, so this race needs a larger sample to be steady."""
    rows = 10 * SAMPLE
    alpha, beta = two_arms(rng, rows)[0][:2]
    lone = np.column_stack([alpha, beta, (rng.beta(alpha, beta) * 1e6).round()]).tolist()
    yield race(
        'BETA_PREDICT "at most", a million future trials',
        "scipy.stats.betabinom.cdf",
        30,
        lambda: [udfs.BETA_PREDICT(*row, 1e6, "at most") for row in lone],
        lambda: [stats.betabinom.cdf(k, 10**6, a, b) for a, b, k in lone],
        worst_gap([oracle.betabinom_cdf(k, 10**6, a, b) for a, b, k in lone[:SAMPLE]], True),
    ).per_call(rows)


def fit(rng):
    trials = log_uniform(rng, 10, 1000, 100_000).astype(int)
    successes = rng.binomial(trials, rng.beta(2, 14, len(trials)))
    cells = column(successes * 1.0), column(trials * 1.0)

    def l_bfgs():
        def cost(logs):
            return -stats.betabinom.logpmf(successes, trials, *np.exp(logs)).sum()

        return np.exp(optimize.minimize(cost, [0, 0], method="L-BFGS-B").x)

    error = worst_gap(exact_fit(successes, trials), True)
    work, peer = "BETA_FIT, 100,000 groups", "L-BFGS on scipy.stats.betabinom"
    yield race(work, peer, 20, lambda: udfs.BETA_FIT(*cells), l_bfgs, error)


def exact_fit(successes, trials):
    """The root of the likelihood's gradient, summed at the oracle's precision."""

    def rise(counts, start):
        start = arb(start)
        tally = zip(*np.unique(counts, return_counts=True), strict=True)
        return sum(int(n) * ((start + int(k)).digamma() - start.digamma()) for k, n in tally)

    def gradient(shapes):
        shared = rise(trials, sum(map(arb, shapes)))
        return [
            float(rise(successes, shapes[0]) - shared),
            float(rise(trials - successes, shapes[1]) - shared),
        ]

    return optimize.root(gradient, [2.0, 14.0], tol=1e-14).x


def start_up(_):
    """xlwings imports pandas and polars if it finds them. An install of bayes-xl brings neither."""
    ours = "from bayes_xl import udfs; udfs.BETA_PROB_GT(13, 4, 0.5)"
    theirs = "import xlwings, scipy.stats; scipy.stats.beta(13, 4).sf(0.5)"
    for work, hidden in (
        ("new process to first answer", ["pandas", "polars"]),
        ("the same, where pandas is installed", ["polars"]),
    ):
        prelude = f"import sys; sys.modules.update(dict.fromkeys({hidden})); "
        commands = [(sys.executable, "-c", prelude + script) for script in (ours, theirs)]
        # In turn, so that a slow spell of the machine falls on both sides.
        rounds = [[run_process(*command)[0] for command in commands] for _ in range(7)]
        times = map(min, zip(*rounds, strict=True))
        yield Race(work, "xlwings and scipy.stats", 2, *times)


RACES = [
    prob_beats,
    best_of_five,
    difference_interval,
    intervals,
    one_tail,
    prediction,
    fit,
    start_up,
]
