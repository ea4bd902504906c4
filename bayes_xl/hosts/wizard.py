"""What the hosts' function wizards show."""

from bayes_xl.functions.declaration import Argument

CATEGORY = "Bayes"


def argument_help(argument: Argument) -> str:
    """The help with the default, which a wizard has no other place for."""
    if argument.required:
        return argument.help
    if argument.default is None:
        return f"Optional. {argument.help}"
    return f"{argument.help}. If left out: {_as_typed(argument.default)}"


def _as_typed(value: float | str | bool) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return f'"{value}"' if isinstance(value, str) else f"{value:g}"
