"""The command line: arguments in, one call, messages out."""

import sys
from typing import Annotated

import typer

from importlib import import_module
from importlib.util import find_spec
from bayes_xl.errors import BayesError, UsageError
from bayes_xl.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module, names in dict(reporting="report", templates="template", filling="fill recalc", installing="install uninstall doctor").items():
    if find_spec(f"bayes_xl.cli.{module}"):
        for name in names.split():
            app.command()(getattr(import_module(f"bayes_xl.cli.{module}"), name))


def _show_version(asked: bool) -> None:
    if asked:
        print(f"bayes-xl {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Exact Bayesian inference as spreadsheet formulas."""


def main() -> None:
    """Run a command. The exit status is 1 for bad data or a bad file, and 2 for bad usage."""
    for stream in sys.stdout, sys.stderr:
        # A Windows console or pipe may lack the letters of a label.
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="bayes-xl")
    except (BayesError, OSError) as error:
        print(f"bayes-xl: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
