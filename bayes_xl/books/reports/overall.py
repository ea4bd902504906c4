"""The overall comparison, on the Workings sheet: a table of the arms for each metric."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from bayes_xl.books.layout.guards import guarded
from bayes_xl.books.layout.references import Cell, Column
from bayes_xl.books.layout.table import Table
from bayes_xl.books.reports.columns import add_estimates, style_of
from bayes_xl.books.reports.frame import Frame
from bayes_xl.books.reports.model import Arms
from bayes_xl.books.reports.readout import Evidence, Readout, add_evidence, read_out
from bayes_xl.books.reports.results import Results
from bayes_xl.cells.number_formats import ANY_SIZE, CHANCE, DECIMAL, PERCENT, SIGNED_PERCENT
from bayes_xl.formulas.expressions import Expr, Name, SumByLabel, Term, xl
from bayes_xl.metrics.comparison import Peers
from bayes_xl.metrics.decision import HARMED, MISMATCH
from bayes_xl.metrics.metric import Metric
from bayes_xl.metrics.statistics import Integers


@dataclass(frozen=True)
class Scores:
    """One metric's table. `columns` holds those of the Scorecard, by their headers there."""

    name: Cell
    table: Table
    metric: Metric
    evidence: Evidence
    columns: dict[str, Column]


@dataclass(frozen=True)
class Split:
    """The check for a sample ratio mismatch. `excess` is each arm's Pearson residual."""

    unit: str
    sizes: Column
    excess: Column
    is_off: Expr


@dataclass(frozen=True)
class Overall:
    """`readouts` has the report's own and then, with dates, that at the other bar."""

    names: Column
    scores: Sequence[Scores]
    split: Split | None
    readouts: Sequence[Readout]
    challenger: Cell  # the leading challenger's name


def add_overall(frame: Frame, arms: Arms, smallest_lift: Cell) -> Overall:
    page, settings, size = frame.workings, frame.inputs.settings, len(arms.names)
    page.heading("The arms")
    table = page.table(size)
    names = table.labels(arms.column, arms.names)
    scores = [_add_scores(frame, arms, sheet, names, smallest_lift) for sheet in frame.sheets]

    page.heading("The decision")
    split = _add_split(frame, arms, table, scores)
    assert frame.results.compared
    harmed, labels = frame.results.compared.harmed, frame.results.labels[arms.column].all
    add_up = partial(SumByLabel, labels, scores[0].columns["Arm"])
    readouts = [
        read_out(
            [each.evidence for each in scores],
            page.working,
            frame.inputs.level,
            size - 1,
            is_running=is_running,
            bad_split=split.is_off if split and arms.shares else False,
            groups_harmed=add_up(harmed[is_running].all.equals(HARMED)) if harmed else None,
        )
        for is_running in settings.bars
    ]
    for each, verdicts in zip(scores, readouts[0].verdicts, strict=True):
        each.columns["Verdict"] = verdicts
        frame.require_order(each.table, size)
    challenger = page.working("Leading challenger", xl.INDEX(names.all, readouts[0].challenger))
    return Overall(names, scores, split, readouts, challenger)


def _add_scores(
    frame: Frame, arms: Arms, sheet: Results, arm_names: Column, smallest_lift: Cell
) -> Scores:
    page, inputs, metric = frame.workings, sheet.inputs, sheet.inputs.endpoint.metric
    page.heading(f"{inputs.endpoint.name}, overall")
    name = page.working("Metric", inputs.endpoint.name)
    table = page.table(arm_names.size)
    names = table.labels(arms.column, arm_names.cells)
    sheet.arm_names, add = arm_names, partial(_add_column, table)
    add_up = partial(SumByLabel, sheet.labels[arms.column].all, names)
    is_sound = xl.AND(frame.complete, Name(str(sheet.guard)))

    sums = metric.pooled([column.all for column in sheet.estimates.statistics], add_up)
    statistics = [
        add(header, guarded(is_sound, total), number_format)
        for (header, number_format), total in zip(sheet.formats.items(), sums, strict=True)
    ]
    ranges, weighted = [column.all for column in sheet.estimates.effective], []
    assert sheet.compared
    if weight := sheet.compared.weight:
        squares = add_up(weight.all**2 * metric.size(ranges))
        scale = xl.IF(squares > 0, add_up(weight.all * metric.size(ranges)) / squares, 0)
        scale = add("Scale of its weights", guarded(is_sound, scale), ANY_SIZE)
        weighted = [*metric.pooled(ranges, lambda cells: scale * add_up(weight.all * cells))]
    elif inputs.endpoint.weighted:
        weighted = [*metric.pooled(ranges, add_up)]
    estimates = add_estimates(add, statistics, inputs, weighted)

    peers = Peers(lambda column: column.all, lambda column: column.at(0), table.position)
    comparison, challengers = estimates.compared(peers), np.arange(1, names.size)
    contrast, plain = comparison.contrast, estimates.number_format.split(";")[-1]
    size = metric.size(statistics)
    columns = {"Arm": names, "Size": size, "Estimate": estimates.mean}
    columns |= {"Lower": estimates.lower, "Upper": estimates.upper}
    for measure, value, number_format in (
        ("Difference", contrast.difference, f"+{plain};-{plain};0"),
        ("Lift", contrast.lift, SIGNED_PERCENT),
    ):
        ends = contrast.interval(inputs.level, measure.lower())
        for suffix, formula in zip(("", " lower", " upper"), (value, *ends), strict=True):
            columns[measure + suffix] = add(measure + suffix, formula, number_format, challengers)
    evidence = add_evidence(add, comparison, challengers, smallest_lift)
    columns |= {"P(beats control)": evidence.beats, "P(best)": evidence.best}
    add("Expected loss", comparison.loss, estimates.number_format)
    return Scores(name, table, metric, evidence, columns)


def _add_split(frame: Frame, arms: Arms, table: Table, scores: Sequence[Scores]) -> Split | None:
    """Pearson's chi-squared test of the sizes against the planned shares, or else equal ones."""
    counted = [each for each in scores if each.metric.counts_subjects]
    if not counted:
        return None
    count, unit = len(arms.names), counted[0].metric.unit
    sizes = table.workings(unit.capitalize(), counted[0].columns["Size"].cells, "#,##0")
    header, shares = "Planned share" if arms.shares else "Equal share", arms.shares
    planned = table.workings(header, shares or [1 / count] * count, PERCENT)
    expected = xl.SUM(sizes.all) * planned / xl.SUM(planned.all)
    excess = table.workings("Excess, in sd", (sizes - expected) / xl.SQRT(expected), DECIMAL)
    chance = xl.CHISQ_DIST_RT(xl.SUMPRODUCT(excess.all**2), count - 1)
    p_value = frame.workings.working("P-value of the split", chance, CHANCE)
    return Split(unit, sizes, excess, p_value < MISMATCH)


def _add_column(
    table: Table, header: str, formula: Expr, number_format: str, rows: Integers | None = None
) -> Column:
    """`rows`, if given, are all but the first, which is the control's."""
    contents: Expr | list[Term | None] = formula if rows is None else [None, *[formula] * len(rows)]
    return table.add(header, contents, style_of(header), number_format)
