"""`bayes-xl template`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from bayes_xl.cli.options import Force
from bayes_xl.errors import UsageError

EVERY = "all"


def template(
    name: Annotated[
        str | None, typer.Argument(help=f'A template, or "{EVERY}". With no name, list them.')
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help=f'The file, or for "{EVERY}" a folder.'
        ),
    ] = None,
    formulas: Annotated[
        Literal["addin", "portable", "values"],
        typer.Option(help="Formulas that use the add-in if it is there, never do, or none."),
    ] = "addin",
    force: Force = False,
) -> None:
    """List the template workbooks, or write one to use on your own numbers."""
    from bayes_xl.batch.templates import write_every_template, write_template

    if name is None and output is not None:
        raise UsageError('Name the template to write. "bayes-xl template" lists them.')
    if name is None:
        _list_templates()
    elif name == EVERY:
        for path in write_every_template(output, formulas, force=force):
            print(f"Wrote {path}")
    else:
        print(f"Wrote {write_template(name, output, formulas, force=force)}")


def _list_templates() -> None:
    from rich.console import Console
    from rich.table import Table

    from bayes_xl.books.templates import TEMPLATES

    table = Table(box=None, pad_edge=False)
    table.add_column("Template", no_wrap=True)
    table.add_column("Answers")
    for name, each in TEMPLATES.items():
        table.add_row(name, each.question)
    Console().print(table)
    print("\nTo write one: bayes-xl template proportion")
    print("Each opens and answers with no add-in, except for a few results that say so.")
