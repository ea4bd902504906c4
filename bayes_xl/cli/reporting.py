"""`bayes-xl report`. Its parameters are the fields of ReportOptions."""

from pathlib import Path
from typing import Annotated, Any

import typer

from bayes_xl.cli.options import flag

_COUNTS = "Metrics in a table of counts or sums"
_SUBJECTS = "Metrics in a table with a row for each subject"
_ROWS = "Groups, arms and dates"
_DECISION = "The decision"
_ESTIMATES = "Estimates"
_READING = "Reading the table"
_WRITING = "Writing the report"

Text = str | None
Texts = list[str] | None


def _option(panel: str, text: str, metavar: str = "COL", *flags: str) -> Any:
    return typer.Option(*flags, help=text, metavar=metavar, rich_help_panel=panel)


def _flag(panel: str, name: str, text: str) -> Any:
    return flag(name, text, rich_help_panel=panel)


def report(
    context: typer.Context,
    table: Annotated[Path, typer.Argument(help="A CSV, TSV, xlsx, xls, ods or Parquet file.")],
    successes: Annotated[Texts, _option(_COUNTS, "* A rate. Usual names need no flag.")] = None,
    trials: Annotated[Text, _option(_COUNTS, "The trials, or a mean's sample size.")] = None,
    failures: Annotated[Text, _option(_COUNTS, "The failures, in place of the trials.")] = None,
    mean: Annotated[Texts, _option(_COUNTS, "* A mean, with --sd and --trials.")] = None,
    sd: Annotated[Texts, _option(_COUNTS, "* Each mean's sample standard deviation.")] = None,
    events: Annotated[Texts, _option(_COUNTS, "* A count of events, with --exposure.")] = None,
    exposure: Annotated[Text, _option(_COUNTS, "The time at risk, such as patient-years.")] = None,
    metric: Annotated[Text, _option(_COUNTS, "In a long table, each row's metric.")] = None,
    outcome: Annotated[Texts, _option(_SUBJECTS, "* A yes-or-no outcome.")] = None,
    success: Annotated[
        Text, _option(_SUBJECTS, "The outcome to count, if not 1, true or yes.", "VALUE")
    ] = None,
    value: Annotated[Texts, _option(_SUBJECTS, "* An amount, such as revenue.")] = None,
    blank_values: Annotated[
        Text, _option(_SUBJECTS, "What to do with a blank amount.", "zero|skip")
    ] = None,
    subject: Annotated[
        Text, _option(_SUBJECTS, "Join the rows that have the same id here.", "COL|none")
    ] = None,
    count: Annotated[Text, _option(_SUBJECTS, "How many subjects each row stands for.")] = None,
    group: Annotated[Texts, _option(_ROWS, "* Sum the rows by this column.")] = None,
    arm: Annotated[Text, _option(_ROWS, "Compare this column's values.")] = None,
    control: Annotated[Text, _option(_ROWS, "The arm to measure others against.", "ARM")] = None,
    date: Annotated[
        Text, _option(_ROWS, "Dates or timestamps, for a running test.", "COL|none")
    ] = None,
    every: Annotated[Text, _option(_ROWS, "The trend's step: day, week or month.", "STEP")] = None,
    cumulative: Annotated[
        bool | None, _flag(_ROWS, "--cumulative/--no-cumulative", "Are rows running totals?")
    ] = None,
    goal: Annotated[
        Text, _option(_DECISION, "The metric that decides. Others are guardrails.", "METRIC")
    ] = None,
    lower: Annotated[Texts, _option(_DECISION, "* Lower is better for this one.", "METRIC")] = None,
    higher: Annotated[Texts, _option(_DECISION, "* Higher is better for it.", "METRIC")] = None,
    lower_is_better: Annotated[
        bool | None,
        _flag(_DECISION, "--lower-is-better/--higher-is-better", "For all other metrics."),
    ] = None,
    shares: Annotated[
        Text, _option(_DECISION, "The planned split: 50,50 or control=90,B=10.", "LIST")
    ] = None,
    smallest_lift: Annotated[str, _option(_DECISION, "The least that matters.", "LIFT")] = "1%",
    final: Annotated[
        bool, _flag(_DECISION, "--final", "With --date: the test has reached its planned end.")
    ] = False,
    level: Annotated[str, _option(_ESTIMATES, "For intervals and verdicts.", "PROB")] = "95%",
    prior: Annotated[
        str, _option(_ESTIMATES, "For rates: uniform, jeffreys, fit or ALPHA,BETA.", "PRIOR")
    ] = "uniform",
    interval: Annotated[
        str, _option(_ESTIMATES, "central, hdi, upper or lower.", "KIND")
    ] = "central",
    threshold: Annotated[Text, _option(_ESTIMATES, "Compare each row with it.", "VALUE")] = None,
    exclude: Annotated[Texts, _option(_READING, "* Leave out these rows.", "COL=VALUE")] = None,
    skip_invalid: Annotated[
        bool, _flag(_READING, "--skip-invalid", "List bad rows on a sheet, and go on.")
    ] = False,
    sheet: Annotated[Text, _option(_READING, "A workbook's sheet.", "NAME")] = None,
    encoding: Annotated[Text, _option(_READING, "A text file's encoding.", "NAME")] = None,
    output: Annotated[
        Path | None,
        _option(_WRITING, "The workbook; with --split-by, a folder.", "PATH", "--output", "-o"),
    ] = None,
    split_by: Annotated[Text, _option(_WRITING, "A workbook for each value, and an index.")] = None,
    formulas: Annotated[
        str, _option(_WRITING, "portable (needs no add-in), addin or values.", "DIALECT")
    ] = "portable",
    force: Annotated[bool, _flag(_WRITING, "--force", "Replace existing files.")] = False,
) -> None:
    """Read out an experiment, or rank groups, from a table into a workbook.

    \b
    bayes-xl report counts.csv --arm variant --group device
    bayes-xl report users.csv --arm variant --outcome bought --value revenue

    Options marked * may be given several times.
    """
    from bayes_xl.batch.parallel import head_start
    from bayes_xl.cli.progress import progress_bar

    for_worker = None if split_by is None else "bayes_xl.batch.splitting"
    with head_start(for_worker), progress_bar("Writing") as progress:
        from bayes_xl.batch import reporting  # only now, so that a worker loads it meanwhile
        from bayes_xl.cli.report_view import show

        written = reporting.report(**context.params, progress=progress)
    show(written)
