"""Every spreadsheet function, by family, in the order of the docs."""

from importlib import import_module
from importlib.util import find_spec

from bayes_xl.functions.declaration import Function


def _declared_in(*names: str) -> tuple[Function, ...]:
    paths = [f"bayes_xl.functions.{name}" for name in names]
    modules = [import_module(path) for path in paths if find_spec(path)]
    return tuple(
        member for module in modules for member in vars(module).values() if type(member) is Function
    )


FAMILIES = {
    "Bayes' rule": _declared_in("bayes_rule", "prevalence"),
    "One rate": _declared_in("one_rate"),
    "Prediction and planning": _declared_in("planning"),
    "Priors and evidence": _declared_in("priors", "evidence"),
    "Comparing rates": _declared_in("comparing"),
    "Other conjugate pairs": _declared_in("conjugates"),
    "Support": _declared_in("support"),
}
FUNCTIONS = {function.name: function for family in FAMILIES.values() for function in family}
