"""Means, such as revenue per visitor: Student's t, or a Normal where the spread is known."""

from dataclasses import replace
from functools import partial

from bayes_xl.core import conjugates
from bayes_xl.core.arrays import Floats
from bayes_xl.core.compare.beats import prob_beats
from bayes_xl.core.compare.best import best_of_list
from bayes_xl.core.compare.interval import central_interval
from bayes_xl.core.families.family import Measure
from bayes_xl.core.families.student_t import StudentT
from bayes_xl.core.limits import LARGEST_SHAPE
from bayes_xl.functions.catalog.arguments import UNBOUNDED_MARGIN, declare, declare_best, measure_of
from bayes_xl.functions.declaration import Argument, Parametrisation
from bayes_xl.functions.domains import LARGEST, NON_NEGATIVE, POSITIVE, REAL, Number
from bayes_xl.functions.rules.refusals import require

SD = Number(1e-300, LARGEST, "above 0 (at least 1e-300)")  # so that its scale keeps every digit
SIZE = Number(2, LARGEST_SHAPE, "from 2 to 1e12")
# With a size of 2 the posterior has no mean, and so no expected loss.
ARM_SIZE = Number(3, LARGEST_SHAPE, "from 3 to 1e12")
STATISTICS = (
    Argument("mean", REAL, "The AVERAGE"),
    Argument("sd", SD, "The STDEV.S"),
    Argument("size", SIZE, "The COUNT"),
)
SAMPLE = Parametrisation("Mean", STATISTICS)
MEAN = replace(SAMPLE, make=StudentT.of_sample)
NORMAL = Parametrisation("Normal", STATISTICS[:2])
declare_mean = partial(
    declare,
    MEAN("sample", "{}", "the sample"),
    MEAN("first", "{}1", "the first sample"),
    MEAN("second", "{}2", "the second sample"),
    UNBOUNDED_MARGIN,
    measure_of("mean1", "mean2"),
)
TWO_SAMPLES = 4.62, 21.3, 9800, 4.11, 19.8, 9750

# T.DIST and T.INV would round a fractional size down, so these go through the Beta.
NATIVE_SQUARE = "({mean}-{threshold})^2*{size}"
NATIVE_HALF_WIDTH = "{sd}*SQRT((1-1/{size})/(1/BETA.INV({level},0.5,({size}-1)/2)-1))"
NATIVE_SIZE = "({prior_size}+{size})"
NATIVE_PRECISION = "(1/{prior_sd}^2+{sample_size}/{data_sd}^2)"


@declare(
    SAMPLE("prior", "prior_{}", "the earlier sample"),
    SAMPLE("sample", "{}", "the new sample"),
    returns=MEAN,
    example=(52, 11, 20, 47.5, 9, 60),
    native=(
        "({prior_mean}*{prior_size}+{mean}*{size})/" + NATIVE_SIZE,
        "SQRT((({prior_size}-1)*{prior_sd}^2+({size}-1)*{sd}^2+({mean}-{prior_mean})^2"
        "*{prior_size}*{size}/" + NATIVE_SIZE + ")/(" + NATIVE_SIZE + "-1))",
        "{prior_size}+{size}",
    ),
)
def mean_update(prior: conjugates.Sample, sample: conjugates.Sample) -> conjugates.Sample:
    """The mean, sd and size of an earlier sample and a new one together.

    The conjugate prior of a mean with an unknown spread is an earlier sample, real or imagined.
    The result can stand for the mean in another MEAN_ function, with sd and size left empty.
    """
    mean, sd, size = conjugates.pool_samples(prior, sample)
    require(SIZE.holds(size), "size", f"the two sizes together must be {SIZE.wording}")
    return mean, sd, size


@declare_mean(
    Argument("threshold", REAL, "The value to compare with"),
    example=(47.5, 9, 60, 45),
    native=(
        "0.5+SIGN({mean}-{threshold})/2*BETA.DIST("
        + (NATIVE_SQUARE + "/(" + NATIVE_SQUARE + "+{sd}^2*({size}-1)),0.5,({size}-1)/2,TRUE)"),
    ),
)
def mean_prob_gt(sample: StudentT, threshold: Floats) -> Floats:
    """The probability that the true mean is above a threshold.

    The true mean has Student's t distribution with size - 1 degrees of freedom, centred on the
    sample's mean, with the scale sd / sqrt(size). Skewed data, like revenue, need a large sample.
    """
    return sample.prob_above(threshold)


@declare_mean(
    results=("lower", "upper"),
    example=(47.5, 9, 60),
    native=("{mean}-" + NATIVE_HALF_WIDTH, "{mean}+" + NATIVE_HALF_WIDTH),
)
def mean_interval(sample: StudentT, level: Floats) -> tuple[Floats, Floats]:
    """The central credible interval of the true mean, where the spread of the data is unknown."""
    return sample.central_interval(level)


@declare_mean(example=TWO_SAMPLES)
def mean_prob_beats(first: StudentT, second: StudentT, margin: Floats, measure: str) -> Floats:
    """The probability that the first true mean is higher than the second, by more than the margin.

    The two samples may differ in spread. A difference is in the data's own units. As a lift, 0.1
    asks whether the first mean is above 1.1 times the second, and mean2 must be above 0.
    """
    if measure == Measure.LIFT:
        require(second.centre > 0, "mean2", "a lift needs it above 0, so use the difference")
    return prob_beats(first, second, margin, Measure(measure))


@declare_mean(results=("lower", "upper"), example=TWO_SAMPLES)
def mean_diff_interval(
    first: StudentT, second: StudentT, level: Floats, measure: str
) -> tuple[Floats, Floats]:
    """The central credible interval of how much higher the first true mean is than the second, as a
    difference or as a lift.

    A lift has no bounds unless the second mean's own interval, at the same level, is above 0.
    """
    if measure == Measure.LIFT:
        is_positive = second.prob_below(0) < (1 - level) / 2
        advice = "a lift needs its whole interval above 0, so use the difference"
        require(is_positive, "mean2", advice)
    return central_interval(first, second, level, Measure(measure))


@declare_best(
    MEAN,
    size=ARM_SIZE,
    example=([[4.11], [4.62], [4.35]], [[19.8], [21.3], [20.4]], [[9750], [9800], [9900]]),
)
def mean_best(arms: StudentT, lower_is_better: bool) -> Floats:
    """For each arm, the probability that it has the best true mean, and the expected loss from
    choosing it.

    The expected loss is how far the arm's mean falls short of the best mean, on average, in the
    data's own units.
    """
    return best_of_list(arms, lower_is_better)


@declare(
    Argument("prior_mean", REAL, "The mean of the Normal prior"),
    Argument("prior_sd", POSITIVE, "Its standard deviation"),
    Argument("sample_mean", REAL, "The mean of the measurements"),
    Argument("data_sd", POSITIVE, "The known standard deviation of one measurement"),
    Argument("sample_size", NON_NEGATIVE, "How many measurements there were"),
    returns=NORMAL,
    example=(170, 10, 175, 8, 16),
    native=(
        "({prior_mean}/{prior_sd}^2+{sample_mean}*{sample_size}/{data_sd}^2)/" + NATIVE_PRECISION,
        "1/SQRT" + NATIVE_PRECISION,
    ),
)
def normal_update(
    prior_mean: Floats, prior_sd: Floats, sample_mean: Floats, data_sd: Floats, sample_size: Floats
) -> tuple[Floats, Floats]:
    """The Normal posterior of a mean, where the standard deviation of the data is known."""
    return conjugates.update_normal(prior_mean, prior_sd, sample_mean, data_sd, sample_size)
