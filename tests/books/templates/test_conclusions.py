"""The error rates that the templates state, against exact sums and simulations made here."""

import numpy as np
import pytest
from scipy import stats

from tests.templates import built, named, opened, saved

PLANNED, PRIOR, TO_BEAT = 40, (0.6, 0.4), 0.6


def decisions(treated):
    """For each count of responses in Lee and Liu's trial: -1 stop, 0 go on, or 1 succeed."""
    total = np.arange(PLANNED + 1)
    needed = np.argmax(stats.beta.sf(TO_BEAT, PRIOR[0] + total, PRIOR[1] + PLANNED - total) > 0.9)
    seen = np.arange(treated + 1)
    shapes = PRIOR[0] + seen, PRIOR[1] + treated - seen
    chance = stats.betabinom.sf(needed - seen - 1, PLANNED - treated, *shapes)
    return (chance > 0.95).astype(int) - (chance < 0.1)


def exact_success(rate, looks):
    running, success = np.ones(1), 0
    for treated in range(1, PLANNED + 1):
        running = np.convolve(running, [1 - rate, rate])
        if treated in looks:
            success += running[decisions(treated) == 1].sum()
            running *= decisions(treated) == 0
    return success


def simulated_success(rate, looks):
    responses = (np.random.default_rng(1).random((100_000, PLANNED)) < rate).cumsum(axis=1)
    outcomes = np.array([decisions(look)[responses[:, look - 1]] for look in looks])
    first_stop = (outcomes != 0).argmax(axis=0)
    return np.mean(outcomes[first_stop, np.arange(len(responses))] == 1)


@pytest.mark.parametrize(("first", "between"), [(1, 1), (10, 1), (12, 9), (60, 1)])
def test_a_trial_errs_as_often_as_it_says(first, between, calc_with_addin, tmp_path):
    looks = [*range(first, PLANNED, between), PLANNED]
    with calc_with_addin.open(saved("trial-monitoring", "addin", tmp_path)) as book:
        book.set("FirstLook", first)
        book.set("BetweenLooks", between)
        for name, rate in ("TypeIError", TO_BEAT), ("Power", 0.8):
            assert book.get(name) == pytest.approx(exact_success(rate, looks), abs=1e-10)
            assert book.get(name) == pytest.approx(simulated_success(rate, looks), abs=0.005)
        once = stats.binom.sf(27, PLANNED, TO_BEAT)
        assert book.get("A7") == (
            f"Type I error: {exact_success(TO_BEAT, looks):.1%} of trials at a true rate of 60% "
            f"succeed ({once:.1%} with one look)."
        )


def test_a_trial_stops_only_at_a_planned_look(calc, tmp_path):
    with calc.open(saved("trial-monitoring", "addin", tmp_path)) as book:
        book.set("BetweenLooks", 5)
        for treated, decision in (4, "Continue"), (15, "Stop: success"), (16, "Continue"):
            book.set("Treated", treated)
            book.set("Responses", treated)
            assert book.get("Decision") == decision
        assert "type I error" in book.get("A7")


def test_the_sampling_plan_shows_the_producers_risk():
    workbook = opened(built("quality-control"), values=True)
    assert named(workbook, "ProducersRisk").value == pytest.approx(1 - 0.9975**298)
    assert named(workbook, "ConsumersRisk").value == pytest.approx(0.99**298)
    assert "52.6%" in workbook["Sample size"]["A6"].value


@pytest.mark.parametrize("size", [2, 3, 16])
@pytest.mark.parametrize("prior_sd", [1, 4, 1000])
def test_the_interval_for_a_mean_covers_it_as_often_as_it_says(size, prior_sd, calc, tmp_path):
    """The interval is worked out here for many samples, and the sheet must agree on the first."""
    random = np.random.default_rng(2)
    truth = random.normal(170, prior_sd, 50_000)
    samples = random.normal(truth, 8, (size, len(truth)))
    mean, sd = samples.mean(axis=0), samples.std(axis=0, ddof=1)
    worth = (sd / prior_sd) ** 2
    centre = (worth * 170 + size * mean) / (worth + size)
    squares = (size - 1) * sd**2 + worth * size / (worth + size) * (mean - 170) ** 2
    lower, upper = stats.t.interval(
        0.95, size + worth - 1, centre, np.sqrt(squares / (size - 1) / (worth + size))
    )
    assert np.mean((lower < truth) & (truth < upper)) > 0.945
    assert np.median(upper - lower) < 6 * prior_sd  # the prior's own interval is 3.9 times it

    inputs = {"SampleMean": mean[0], "DataSd": sd[0], "SampleSize": size, "PriorSd": prior_sd}
    with calc.open(saved("rates-and-means", "addin", tmp_path)) as book:
        for name, value in inputs.items():
            book.set(name, float(value))
        assert [book.get("MeanLower"), book.get("MeanUpper")] == pytest.approx([lower[0], upper[0]])
