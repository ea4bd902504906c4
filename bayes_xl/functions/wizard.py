"""What the hosts' function wizards show."""

from bayes_xl.functions.declaration import Argument
from bayes_xl.functions.literals import literal

CATEGORY = "Bayes"


def argument_help(argument: Argument) -> str:
    """The help with the default, which a wizard has no other place for."""
    if argument.required:
        return argument.help
    if argument.default is None:
        return f"Optional. {argument.help}"
    return f"{argument.help}. If left out: {literal(argument.default)}"
