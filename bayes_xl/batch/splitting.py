"""A report for each value of a column, and an index of them."""

from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from bayes_xl.batch.folder import write_folder
from bayes_xl.batch.options import ReportOptions
from bayes_xl.batch.studies import Plan, make_study
from bayes_xl.books.reports.workbook import write_index, write_report
from bayes_xl.files.names import file_names
from bayes_xl.metrics.strata import stacked
from bayes_xl.tables import Dataset

INDEX = "index.xlsx"
NO_REPORT = "It has no trials, so it has no workbook."


def write_split(
    dataset: Dataset, plan: Plan, folder: Path, options: ReportOptions
) -> tuple[dict[str, Any], tuple[Path, ...]]:
    """Returns the values under each header of the index, and what an earlier run left behind."""
    goal, values = plan.endpoints[0], tuple(dataset.parts)
    statistics = [part.measures[0].statistics for part in dataset.parts.values()]
    totals = stacked([each.summed(np.zeros(len(each), int), 1) for each in statistics])
    parts = dict(compress(dataset.parts.items(), totals.size))
    names = dict(zip(parts, file_names(list(parts), reserved=[INDEX]), strict=True))
    index: dict[str, Any] = {str(dataset.split_by): values}
    index["Workbook"] = tuple(names.get(value, "") for value in values)
    index |= zip(goal.metric.statistics, goal.metric.columns(totals), strict=True)

    def write_headlines(headlines: list[str], path: Path) -> None:
        said = dict(zip(parts, headlines, strict=True))
        index["Headline"] = tuple(said.get(value, NO_REPORT) for value in values)
        write_index(index, (goal.prior.origin, *dataset.notes), dataset.skipped, path)

    written = write_folder(
        folder,
        list(names.values()),
        partial(_write_part, plan),
        list(parts.items()),
        summary=(INDEX, write_headlines),
        force=options.force,
        inputs=options.files,
        progress=options.progress,
    )
    return index, tuple(written.left_over)


def _write_part(plan: Plan, part: tuple[str, Dataset], path: Path) -> str:
    value, dataset = part
    findings, _ = write_report(make_study(dataset, plan, value), path)
    return findings[0]
