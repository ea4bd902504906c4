"""What all commands share: some options, and how options are taken."""

from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from bayes_xl.errors import UsageError


def flag(name: str, text: str, **settings: Any) -> Any:
    """An option that takes no value. Typer's help would show <bool>, as if it took one."""
    return typer.Option(name, help=text, metavar="", **settings)


Force = Annotated[bool, flag("--force", "Replace existing files.")]


class _PlainHelp:
    def get_help_option(self, context: Any) -> Any:
        option = super().get_help_option(context)  # type: ignore[misc]
        option.metavar = ""
        return option


class Program(_PlainHelp, TyperGroup):
    """The commands together."""


class Command(_PlainHelp, TyperCommand):
    """A command that refuses a second value for an option, where Typer would keep the last."""

    def parse_args(self, context: Any, words: list[str]) -> list[str]:
        *_, given = self.make_parser(context).parse_args(list(words))
        for option in given:
            if given.count(option) > 1 and not (option.multiple or option.metavar == ""):
                raise UsageError(f"{option.opts[0]} is given more than once, but takes one value.")
            if option.secondary_opts and {*option.opts, *option.secondary_opts} <= {*words}:
                raise UsageError(f"Give {option.opts[0]} or {option.secondary_opts[0]}, not both.")
        return super().parse_args(context, words)
