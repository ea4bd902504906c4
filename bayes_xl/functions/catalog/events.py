"""Events per unit of exposure, such as faults per 1,000 hours: the Gamma distribution."""

from functools import partial

from bayes_xl.core.arrays import Floats
from bayes_xl.core.compare.beats import prob_beats
from bayes_xl.core.compare.best import best_of_list
from bayes_xl.core.compare.interval import central_interval
from bayes_xl.core.families.family import Measure
from bayes_xl.core.families.gamma import Gamma
from bayes_xl.functions.catalog.arguments import (
    MARGIN,
    UNBOUNDED_MARGIN,
    declare,
    declare_best,
    measure_of,
)
from bayes_xl.functions.catalog.comparing import ILL_CONDITIONED
from bayes_xl.functions.catalog.planning import TAIL
from bayes_xl.functions.declaration import Argument, Parametrisation
from bayes_xl.functions.domains import FUTURE_COUNT, NON_NEGATIVE, POSITIVE, SHAPE
from bayes_xl.functions.rules.refusals import require

PARAMETERS = (
    Argument("shape", SHAPE, "Shape (in events)"),
    Argument("rate", POSITIVE, "Rate (in exposure)"),
)
GAMMA = Parametrisation("Gamma", PARAMETERS, Gamma)
declare_gamma = partial(
    declare,
    GAMMA("prior", "prior_{}", "the prior", rate=NON_NEGATIVE),
    GAMMA("posterior", "{}", "the Gamma"),
    GAMMA("first", "{}1", "the first Gamma"),
    GAMMA("second", "{}2", "the second Gamma"),
    UNBOUNDED_MARGIN,
    measure_of("first", "second"),
)
NATIVE_SHARE = "{rate}/({rate}+{future_exposure})"
NATIVE_MASS = "BETA.DIST(" + NATIVE_SHARE + ",{shape},{events}+1,FALSE)*" + NATIVE_SHARE


def _native_lift(tail: str, rest: str) -> str:
    odds = "BETA.INV(" + tail + ",{shape1},{shape2})/BETA.INV(" + rest + ",{shape2},{shape1})"
    return "{rate2}/{rate1}*" + odds + "-1"


@declare_gamma(
    Argument("events", NON_NEGATIVE, "How many events were seen"),
    Argument("exposure", NON_NEGATIVE, "The time, distance or area in which they were seen"),
    returns=GAMMA,
    example=(2, 1, 217, 111),
    native=("{prior_shape}+{events}", "{prior_rate}+{exposure}"),
)
def gamma_update(prior: Gamma, events: Floats, exposure: Floats) -> tuple[Floats, Floats]:
    """The Gamma posterior of a rate of events, from Poisson counts or exponential lifetimes.
    Excel's GAMMA.DIST takes 1 / rate.

    With no earlier data, use Jeffreys' prior: a shape of 0.5 and a rate of 0. The result can stand
    for the shape in another GAMMA_ function, with the rate left empty.
    """
    require((exposure > 0) | (events == 0), "exposure", "events need an exposure above 0")
    shape, rate = prior.shape + events, prior.rate + exposure
    require(rate > 0, "exposure", "with a prior rate of 0, it must be above 0")
    require(SHAPE.holds(shape), "events", f"the posterior shape must be {SHAPE.wording}")
    return shape, rate


@declare_gamma(
    Argument("threshold", NON_NEGATIVE, "The events per unit of exposure to compare with"),
    example=(219, 112, 2),
    native=("1-GAMMA.DIST({threshold},{shape},1/{rate},TRUE)",),
)
def gamma_prob_gt(posterior: Gamma, threshold: Floats) -> Floats:
    """The probability that the true rate of events, per unit of exposure, is above a threshold."""
    return posterior.prob_above(threshold)


@declare_gamma(
    results=("lower", "upper"),
    example=(219, 112),
    native=(
        "GAMMA.INV((1-{level})/2,{shape},1/{rate})",
        "GAMMA.INV((1+{level})/2,{shape},1/{rate})",
    ),
)
def gamma_interval(posterior: Gamma, level: Floats) -> tuple[Floats, Floats]:
    """The central credible interval of a rate of events that has a Gamma distribution."""
    return posterior.central_interval(level)


@declare_gamma(
    Argument("events", FUTURE_COUNT, "A number of events in the future exposure"),
    Argument("future_exposure", NON_NEGATIVE, "How much more time, distance or area there will be"),
    TAIL,
    example=(219, 112, 25, 10, "at least"),
    native={
        "exactly": (
            "IF({future_exposure}=0,IF({events}=0,1,0)," + NATIVE_MASS + "/({shape}+{events}))",
        ),
        "at most": ("BETA.DIST(" + NATIVE_SHARE + ",{shape},{events}+1,TRUE)",),
        "at least": (
            "IF({events}=0,1,BETA.DIST({future_exposure}/({rate}+{future_exposure}),{events},{shape},TRUE))",
        ),
    },
)
def gamma_predict(posterior: Gamma, events: Floats, future_exposure: Floats, tail: str) -> Floats:
    """The probability of exactly, at most or at least that many events in a future exposure.

    This is the negative binomial distribution. Unlike POISSON.DIST, it allows for the rate being
    unknown.
    """
    return posterior.prob_of_events(events, future_exposure, tail)


@declare_gamma(
    example=(30.5, 410, 16.5, 395),
    native={"lift": ("BETA.DIST({rate2}/({rate2}+(1+{margin})*{rate1}),{shape2},{shape1},TRUE)",)},
    undefined=ILL_CONDITIONED.format("events"),
)
def gamma_prob_beats(first: Gamma, second: Gamma, margin: Floats, measure: str) -> Floats:
    """The probability that the first rate of events is higher than the second, by more than the
    margin.

    A difference is in events per unit of exposure. As a lift, 0.1 is a rate ratio of 1.1. A margin
    below 0 asks whether the first rate is not much lower.
    """
    if measure == Measure.LIFT:
        require(margin >= -1, "margin", f"a lift must be {MARGIN.domain.wording}")
    return prob_beats(first, second, margin, Measure(measure))


@declare_gamma(
    results=("lower", "upper"),
    example=(30.5, 410, 16.5, 395),
    native={
        "lift": (
            _native_lift("(1-{level})/2", "(1+{level})/2"),
            _native_lift("(1+{level})/2", "(1-{level})/2"),
        )
    },
)
def gamma_diff_interval(
    first: Gamma, second: Gamma, level: Floats, measure: str
) -> tuple[Floats, Floats]:
    """The central credible interval of how much higher the first rate of events is than the second,
    as a difference or as a lift.

    Add 1 to a lift for the incidence rate ratio.
    """
    return central_interval(first, second, level, Measure(measure))


@declare_best(GAMMA, example=([[30.5], [16.5], [22.5]], [[410], [395], [402]], True))
def gamma_best(arms: Gamma, lower_is_better: bool) -> Floats:
    """For each arm, the probability that it has the best rate of events, and the expected loss from
    choosing it.

    The expected loss is how far the arm's rate is from the best rate, on average, in events per
    unit of exposure. For faults or accidents, set lower_is_better to TRUE.
    """
    require(arms.rate / arms.rate.min() < 1e300, "rates", "it is over 1e300 times the smallest")
    return best_of_list(arms, lower_is_better)
