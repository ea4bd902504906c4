"""`bayes-xl report`."""

import math
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bayes_xl.errors import UsageError

if TYPE_CHECKING:
    from rich.table import Table

    from bayes_xl.batch.reporting import Report

ROWS_SHOWN = 10
WIDEST_UNFOLDED = 30
SMALLEST_SHOWN = 1e-5
NEVER_SHOWN = ("Alpha", "Beta")
LEAST_NEEDED = (  # on a narrow terminal they are dropped in this order
    {"Expected loss"},
    {"Observed"},
    {"Lift lower", "Lift upper"},
    {"P(beats control)"},
    {"Successes", "Trials"},
    {"Workbook"},
)
_COUNTS = "A table of counts"
_SUBJECTS = "A table with a row for each subject"
_GROUPS = "Groups and arms"
_INFERENCE = "Inference"
_FILES = "Files"


def _option(panel: str, text: str, metavar: str | None = None, *flags: str) -> Any:
    return typer.Option(*flags, help=text, metavar=metavar, rich_help_panel=panel)


def report(
    table: Annotated[Path, typer.Argument(help="A CSV, TSV, xlsx, xls or ods file.")],
    successes: Annotated[
        str | None, _option(_COUNTS, "The successes. Usual names need no flag.", "COL")
    ] = None,
    trials: Annotated[str | None, _option(_COUNTS, "The trials.", "COL")] = None,
    failures: Annotated[
        str | None, _option(_COUNTS, "The failures, in place of the trials.", "COL")
    ] = None,
    outcome: Annotated[str | None, _option(_SUBJECTS, "Each subject's outcome.", "COL")] = None,
    success: Annotated[
        str | None,
        _option(_SUBJECTS, "The outcome to count, unless it is 1, true or yes.", "VALUE"),
    ] = None,
    count: Annotated[
        str | None, _option(_SUBJECTS, "How many subjects each row stands for.", "COL")
    ] = None,
    group: Annotated[
        list[str] | None, _option(_GROUPS, "Sum the rows by this column. Repeatable.", "COL")
    ] = None,
    arm: Annotated[
        str | None, _option(_GROUPS, "Compare this column's values within each group.", "COL")
    ] = None,
    control: Annotated[
        str | None, _option(_GROUPS, "The arm that the others are measured against.", "VALUE")
    ] = None,
    exclude: Annotated[
        list[str] | None, _option(_GROUPS, "Leave out these rows. Repeatable.", "COL=VALUE")
    ] = None,
    prior: Annotated[
        str, _option(_INFERENCE, "uniform, jeffreys, fit (to all rows), or ALPHA,BETA.", "PRIOR")
    ] = "uniform",
    level: Annotated[
        str, _option(_INFERENCE, "For intervals, and for naming a winner.", "PROB")
    ] = "95%",
    interval: Annotated[
        str, _option(_INFERENCE, "central, hdi, upper or lower.", "KIND")
    ] = "central",
    threshold: Annotated[
        str | None, _option(_INFERENCE, "A rate to compare each row with.", "RATE")
    ] = None,
    lower_is_better: Annotated[
        bool, _option(_INFERENCE, "A low rate is good.", None, "--lower-is-better")
    ] = False,
    higher_is_better: Annotated[
        bool, _option(_INFERENCE, "A high rate is good: the default.", None, "--higher-is-better")
    ] = False,
    output: Annotated[
        Path | None,
        _option(_FILES, "The workbook; with --split-by, a folder.", "PATH", "--output", "-o"),
    ] = None,
    split_by: Annotated[
        str | None, _option(_FILES, "Write a workbook for each value, and an index.", "COL")
    ] = None,
    formulas: Annotated[
        str, _option(_FILES, "portable (needs no add-in), addin or values.", "DIALECT")
    ] = "portable",
    sheet: Annotated[str | None, _option(_FILES, "The sheet to read.", "NAME")] = None,
    encoding: Annotated[str | None, _option(_FILES, "A text file's encoding.", "NAME")] = None,
    skip_invalid: Annotated[
        bool, _option(_FILES, "List bad rows on a sheet, and go on.", None, "--skip-invalid")
    ] = False,
    force: Annotated[bool, _option(_FILES, "Replace existing files.", None, "--force")] = False,
) -> None:
    """Turn a table of counts or subjects into a workbook of rates, intervals and findings."""
    from bayes_xl.batch import reporting
    from bayes_xl.cli.progress import progress_bar

    if lower_is_better and higher_is_better:
        raise UsageError("Give --lower-is-better or --higher-is-better, not both.")
    with progress_bar("Writing") as progress:
        written = reporting.report(
            table,
            output,
            successes=successes,
            trials=trials,
            failures=failures,
            outcome=outcome,
            success=success,
            count=count,
            group=group or (),
            arm=arm,
            control=control,
            exclude=exclude or (),
            prior=prior,
            level=level,
            interval=interval,
            threshold=threshold,
            lower_is_better=lower_is_better if lower_is_better or higher_is_better else None,
            split_by=split_by,
            formulas=formulas,
            sheet=sheet,
            encoding=encoding,
            skip_invalid=skip_invalid,
            force=force,
            progress=progress,
        )
    _show(written)


def _show(written: "Report") -> None:
    """Print the findings, the first rows, the notes and the path."""
    from rich.console import Console

    # Labels are users' text: "[bold]" and ":smile:" must come out as they are.
    console = Console(markup=False, emoji=False, highlight=False)

    def say(sentence: str, style: str = "") -> None:
        console.print(_printable(sentence), style=style, soft_wrap=True)

    for place, finding in enumerate(written.findings):
        say(finding, "" if place else "bold")
    console.print(_first_rows(written.results, console.width))
    for note in written.notes:
        say(note)
    if written.left_over:
        names = ", ".join(path.name for path in written.left_over)
        say(f"Left in the folder from an earlier run, and not in the index: {names}", "yellow")
    say(f"Wrote {written.path}", "bold")


def _first_rows(results: dict[str, Any], width: int) -> "Table":
    """A table of the first rows, without the columns that matter least if it would be too wide."""
    from rich import box
    from rich.table import Column, Table

    columns = {
        _printable(header): [
            _shown(value, header.startswith("P(")) for value in values[:ROWS_SHOWN]
        ]
        for header, values in results.items()
        if header not in NEVER_SHOWN
    }
    for headers in LEAST_NEEDED:
        widths = (max(map(len, [*name.split(), *cells])) for name, cells in columns.items())
        if sum(min(needed, WIDEST_UNFOLDED) + 2 for needed in widths) > width:
            columns = {name: cells for name, cells in columns.items() if name not in headers}
    texts = {_printable(header) for header, values in results.items() if isinstance(values[0], str)}
    size = len(next(iter(results.values())))
    table = Table(
        *(
            Column(name, justify="left" if name in texts else "right", overflow="fold")
            for name in columns
        ),
        box=box.SIMPLE_HEAD,
        collapse_padding=True,
        pad_edge=False,
        caption=f"The first {ROWS_SHOWN} of {size:,} rows" if size > ROWS_SHOWN else None,
        caption_justify="left",
    )
    for cells in zip(*columns.values(), strict=True):
        table.add_row(*cells)
    return table


def _shown(value: Any, is_probability: bool) -> str:
    """A label, a count, or a share as a percentage that is never rounded to 0% or 100%."""
    if isinstance(value, str):
        return _printable(value)
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if math.isnan(value):
        return ""
    distance = min(abs(value), abs(1 - value))
    if distance < SMALLEST_SHOWN and (distance or is_probability):
        return "<0.001%" if value < 0.5 else ">99.999%"
    return f"{value:.{4 if 0 < distance < 0.001 else 2}%}"


def _printable(text: str) -> str:
    """The text with no line breaks, and no codes that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)
