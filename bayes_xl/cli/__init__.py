"""The command line: arguments in, one call, messages out."""

import gc
import sys
from typing import Annotated

import typer

from bayes_xl.cli.filling import fill, recalc
from bayes_xl.cli.installing import doctor, install, uninstall
from bayes_xl.cli.options import Command, Program, flag
from bayes_xl.cli.reporting import report
from bayes_xl.cli.templates import template
from bayes_xl.errors import BayesError, UsageError
from bayes_xl.files.writing import interruptible
from bayes_xl.version import __version__

INTERRUPTED = 130  # the exit status that Typer gives for Ctrl-C

app = typer.Typer(
    cls=Program, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
for command in report, template, fill, recalc, install, uninstall, doctor:
    app.command(cls=Command)(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"bayes-xl {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, flag("--version", "Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Exact Bayesian inference as spreadsheet formulas."""


def main() -> None:
    """Run a command. The exit status is 1 for bad data or a bad file, and 2 for bad usage."""
    for stream in sys.stdout, sys.stderr:
        # A Windows console or pipe may lack the letters of a label.
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        with interruptible():
            app(prog_name="bayes-xl")
    except (BayesError, OSError) as error:
        print(f"bayes-xl: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        sys.exit("bayes-xl: There is not enough memory for this file.")
    except SystemExit as ending:
        if ending.code == INTERRUPTED:
            print("bayes-xl: Interrupted. No half-written file was left.", file=sys.stderr)
        raise
    finally:
        gc.freeze()  # or Python, on leaving, would search all that is loaded for garbage
