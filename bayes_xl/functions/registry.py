"""Every spreadsheet function, by topic, in the order of the docs."""

from types import ModuleType

from bayes_xl.functions.catalog import (
    bayes_rule,
    comparing,
    events,
    means,
    one_rate,
    planning,
    priors,
    support,
    trial_design,
)
from bayes_xl.functions.declaration import Function


def _declared_in(module: ModuleType) -> tuple[Function, ...]:
    return tuple(member for member in vars(module).values() if isinstance(member, Function))


TOPICS = {
    "Bayes' rule": _declared_in(bayes_rule),
    "One rate": _declared_in(one_rate),
    "Prediction and planning": _declared_in(planning),
    "Priors and evidence": _declared_in(priors),
    "Comparing rates": _declared_in(comparing),
    "Designing a trial": _declared_in(trial_design),
    "Events per exposure": _declared_in(events),
    "Means": _declared_in(means),
    "Support": _declared_in(support),
}
FUNCTIONS = {function.name: function for topic in TOPICS.values() for function in topic}
