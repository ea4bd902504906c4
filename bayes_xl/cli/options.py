"""Options that several commands share."""

from typing import Annotated, Any

import typer


def flag(name: str, text: str, **settings: Any) -> Any:
    """An option that takes no value. Typer's help would show <bool>, as if it took one."""
    return typer.Option(name, help=text, metavar="", **settings)


Force = Annotated[bool, flag("--force", "Replace existing files.")]
