"""`report`: from a table of counts or subjects to a workbook of findings."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec

from bayes_xl.batch.options import ReportOptions, read_settings
from bayes_xl.batch.studies import make_study, plan_studies, with_goal_first
from bayes_xl.books.reports.workbook import write_report
from bayes_xl.errors import UsageError
from bayes_xl.files.writing import first_free_name, output_path, whole_file
from bayes_xl.tables import read_table

Fields = ParamSpec("Fields")


@dataclass(frozen=True)
class Report:
    """What `report` wrote.

    Attributes:
        path: the workbook or, for a split report, the folder.
        findings: the Summary's sentences, the headline first. A split report has none of its own.
        results: the values under each header of Results, or of a split report's index. A number
            that is blank on the sheet is NaN. `pandas.DataFrame(results)` takes it as it is.
        notes: sentences on what is measured, on a fitted prior, and on what was summed or left out.
        left_over: workbooks in a split report's folder that this run did not write.
        decision: such as "Winner" or "Undecided". None without arms, and for a split report.
        scorecard, trend: the values of those sheets, like `results`. Empty without the sheet.
        formats: each metric's number format, by its name. The goal's is first.
    """

    path: Path
    findings: tuple[str, ...]
    results: dict[str, Any]
    notes: tuple[str, ...]
    left_over: tuple[Path, ...] = ()
    decision: str | None = None
    scorecard: dict[str, Any] = field(default_factory=dict)
    trend: dict[str, Any] = field(default_factory=dict)
    formats: dict[str, str] = field(default_factory=dict)


def _takes_fields_of(
    options: Callable[Fields, ReportOptions],
) -> Callable[[Callable[[ReportOptions], Report]], Callable[Fields, Report]]:
    """Give a function of the options their fields as its arguments, for editors and help() too."""

    def decorate(function: Callable[[ReportOptions], Report]) -> Callable[Fields, Report]:
        @wraps(function)
        def call(*arguments: Fields.args, **keywords: Fields.kwargs) -> Report:
            return function(options(*arguments, **keywords))

        vars(call)["__signature__"] = inspect.signature(options).replace(return_annotation=Report)
        return call

    return decorate


@_takes_fields_of(ReportOptions)
def report(options: ReportOptions) -> Report:
    """Turn a table into a workbook of estimates and findings, as `bayes-xl report` does.

    The keyword arguments are the command's options. A repeatable one takes a name or a list.

    Args:
        table: a CSV, TSV, xlsx, xls, ods or Parquet file, or a pandas or polars data frame.
        output: the workbook or, with `split_by`, the folder. By default, named after the table.
        prior: "uniform", "jeffreys", "fit", or a pair: alpha and beta.
        shares: "50,50", a list, or a dictionary from each arm to its planned share.
        lower_is_better: True is --lower-is-better, and False is --higher-is-better.
        progress: called with the workbooks done and their total, as a split report is written.

    Raises:
        ValueError: for bad data or a bad option, naming the cause. Nothing is written then.
    """
    settings = read_settings(options)
    path = _workbook(options) if options.split_by is None else _folder(options)
    dataset = with_goal_first(read_table(options.table, options), options.goal)
    plan = plan_studies(dataset, options, settings)

    if dataset.split_by is not None:
        from bayes_xl.batch.splitting import write_split

        index, left_over = write_split(dataset, plan, path, options)
        return Report(path, (), index, plan.notes + dataset.notes, left_over)
    study = make_study(dataset, plan)
    with whole_file(path, force=options.force) as draft:
        findings, frame = write_report(study, draft)
    formats = {each.name: each.number_format for each in study.endpoints}
    return Report(
        path, findings, notes=plan.notes + study.notes, formats=formats, **frame.outputs()
    )


def _workbook(options: ReportOptions) -> Path:
    requested = None if options.output is None else Path(options.output)
    if requested is not None and requested.suffix.lower() != ".xlsx":
        raise UsageError(f"The report is a workbook, so its name must end in .xlsx: {requested}")
    usual = Path(f"{_stem(options)}-report.xlsx")
    return output_path(requested, usual, force=options.force, inputs=options.files)


def _folder(options: ReportOptions) -> Path:
    if (output := options.output) is None:
        return first_free_name(Path(f"{_stem(options).replace('.', '-')}-reports"))
    if Path(output).suffix.lower() == ".xlsx":
        raise UsageError(f"--split-by writes a folder of workbooks, so name a folder: {output}")
    return Path(output)


def _stem(options: ReportOptions) -> str:
    return options.files[0].stem if options.files else "table"
