"""The overall comparison: a table of the arms for each metric, and the scorecard of them all."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from bayes_xl.books.layout.charts import Axis, Chart, interval_chart
from bayes_xl.books.layout.guards import guarded
from bayes_xl.books.layout.references import Cell, Column
from bayes_xl.books.layout.styles import LABEL, NAVY
from bayes_xl.books.layout.table import Table
from bayes_xl.books.reports.estimates import Estimates, style_of
from bayes_xl.books.reports.frame import Frame
from bayes_xl.books.reports.model import Arms
from bayes_xl.books.reports.readout import Evidence, Readout
from bayes_xl.books.reports.results import WEIGHT, Results
from bayes_xl.cells.number_formats import ANY_SIZE, CHANCE, DECIMAL, PERCENT, SIGNED_PERCENT
from bayes_xl.formulas.expressions import Expr, SumByLabel, join, xl
from bayes_xl.metrics.comparison import Peers
from bayes_xl.metrics.decision import HARMED, MISMATCH
from bayes_xl.metrics.statistics import Integers

Entries = Sequence[tuple[int, int]]  # each row's metric and arm, counting from 0

LIFT_AXIS = "+0.###%;-0.###%;0%"


class Scores:
    """One metric's table of the arms. `columns` holds the Scorecard's, by their headers there."""

    def __init__(
        self, frame: Frame, sheet: Results, arm_names: Column, smallest_lift: Cell
    ) -> None:
        page, endpoint = frame.workings, sheet.inputs.endpoint
        self.metric, sheet.arm_names = endpoint.metric, arm_names
        page.heading(f"{endpoint.name}, overall")
        self.name = page.working("Metric", endpoint.name)
        self.table = page.table(arm_names.size)
        names = self.table.labels(str(arm_names.header.content), arm_names.cells)
        estimates = self._add_estimates(sheet, names, xl.AND(frame.complete, sheet.holds))

        peers = Peers(lambda column: column.all, lambda column: column.at(0), self.table.position)
        comparison, challengers = estimates.compared(peers), np.arange(1, names.size)
        contrast, plain = comparison.contrast, endpoint.number_format
        self.columns = {"Arm": names, "Size": self.metric.size(estimates.statistics)}
        self.columns |= {
            "Estimate": estimates.mean,
            "Lower": estimates.lower,
            "Upper": estimates.upper,
        }
        for measure, value, number_format in (
            ("Difference", contrast.difference, f"+{plain};-{plain};0"),
            ("Lift", contrast.lift, SIGNED_PERCENT),
        ):
            headers = measure, f"{measure} lower", f"{measure} upper"
            formulas = value, *contrast.interval(sheet.inputs.level, measure.lower())
            for header, formula in zip(headers, formulas, strict=True):
                self.columns[header] = self._add(header, formula, number_format, challengers)
        self.evidence = Evidence(self._add, comparison, challengers, smallest_lift)
        self.columns |= {"P(beats control)": self.evidence.beats, "P(best)": self.evidence.best}
        self._add("Expected loss", comparison.loss, plain)

    def _add_estimates(self, sheet: Results, names: Column, is_sound: Expr) -> Estimates:
        """Each arm's statistics, summed and weighted over the sheet's rows, and its estimates."""
        metric, add_up = self.metric, partial(SumByLabel, sheet.arms.all, names)
        sums = metric.pooled([column.all for column in sheet.estimates.statistics], add_up)
        formats = sheet.inputs.endpoint.formats
        statistics = [
            self._add(header, guarded(is_sound, total), formats[header])
            for header, total in zip(formats, sums, strict=True)
        ]
        ranges, weighted = [column.all for column in sheet.estimates.effective], []
        if weight := sheet.sheet.columns.get(WEIGHT):
            squares = add_up(weight.all**2 * metric.size(ranges))
            scale = xl.IF(squares > 0, add_up(weight.all * metric.size(ranges)) / squares, 0)
            scale = self._add("Scale of its weights", guarded(is_sound, scale), ANY_SIZE)
            weighted = [*metric.pooled(ranges, lambda cells: scale * add_up(weight.all * cells))]
        elif sheet.inputs.endpoint.weighted:
            weighted = [*metric.pooled(ranges, add_up)]
        return Estimates(self._add, statistics, sheet.inputs, weighted)

    def _add(
        self, header: str, formula: Expr, number_format: str, rows: Integers | None = None
    ) -> Column:
        """`rows`, if given, are all but the first, which is the control's."""
        contents = formula if rows is None else [None, *[formula] * len(rows)]
        return self.table.add(header, contents, style_of(header), number_format)


class Split:
    """The check for a sample ratio mismatch: Pearson's chi-squared test of the arms' sizes.

    They are held against the planned shares, or else equal ones. `excess` is each one's residual.
    """

    def __init__(self, frame: Frame, arms: Arms, table: Table, scores: Scores) -> None:
        self.unit, count = scores.metric.unit, len(arms.names)
        self.sizes = table.workings(self.unit.capitalize(), scores.columns["Size"].cells, "#,##0")
        header = "Planned share" if arms.shares else "Equal share"
        planned = table.workings(header, arms.shares or [1 / count] * count, PERCENT)
        expected = xl.SUM(self.sizes.all) * planned / xl.SUM(planned.all)
        residual = (self.sizes - expected) / xl.SQRT(expected)
        self.excess = table.workings("Excess, in sd", residual, DECIMAL)
        chance = xl.CHISQ_DIST_RT(xl.SUMPRODUCT(self.excess.all**2), count - 1)
        self.is_off = frame.workings.working("P-value of the split", chance, CHANCE) < MISMATCH


class Overall:
    """Adds the comparison and its decision to the Workings sheet.

    Attributes:
        scores: the goal's, and then each guardrail's.
        split: None if no metric counts subjects.
        readouts: the report's own and then, with dates, that at the other bar.
        challenger: the leading challenger's name.
    """

    def __init__(self, frame: Frame, arms: Arms, smallest_lift: Cell) -> None:
        self._page = page = frame.workings
        page.heading("The arms")
        table = page.table(len(arms.names))
        self.names = table.labels(arms.column, arms.names)
        self.scores = [Scores(frame, sheet, self.names, smallest_lift) for sheet in frame.sheets]

        page.heading("The decision")
        counted = [each for each in self.scores if each.metric.counts_subjects]
        self.split = Split(frame, arms, table, counted[0]) if counted else None
        harmed = frame.results.harmed
        add_up = partial(SumByLabel, frame.results.arms.all, self.scores[0].columns["Arm"])
        self.readouts = [
            Readout(
                [each.evidence for each in self.scores],
                page.working,
                frame.inputs.level,
                table.size - 1,
                is_running=is_running,
                bad_split=self.split.is_off if self.split and arms.shares else False,
                groups_harmed=add_up(harmed[is_running].all.equals(HARMED)) if harmed else 0,
            )
            for is_running in frame.settings.bars
        ]
        for each, verdicts in zip(self.scores, self.readouts[0].verdicts, strict=True):
            each.columns["Verdict"] = verdicts
            frame.require_order(each.table)
        leader = xl.INDEX(self.names.all, self.readouts[0].challenger)
        self.challenger = page.working("Leading challenger", leader)

    def fill(self, table: Table, entries: Entries, headers: Sequence[str]) -> dict[str, Column]:
        """A scorecard. Each cell refers to its own among the workings, so a sort moves rows."""
        rows, columns = [(self.scores[metric], arm) for metric, arm in entries], {}
        for header in headers:
            sources = [
                s.name if header == "Metric" else s.columns[header].cells[n] for s, n in rows
            ]
            style = LABEL if header in ("Metric", "Arm") else style_of(header)
            cells = [None if source.content is None else source for source in sources]
            columns[header] = table.add(header, cells, style)
            for cell, source in zip(columns[header].cells, sources, strict=True):
                cell.number_format = source.number_format
        return columns

    def lift_chart(self, entries: Entries) -> Chart:
        """A floating bar for each challenger's interval, which darkens at its lift."""
        entries = [(metric, arm) for metric, arm in entries if arm]
        self._page.heading("The chart of lifts")
        table = self._page.table(len(entries))
        labels = [join(self.scores[m].name, ": ", self.names.cells[arm]) for m, arm in entries]
        names = table.labels("Metric and arm", labels)
        zero_line = {"major_tick_mark": "none", "line": {"color": NAVY, "width": 1.5}}
        return interval_chart(
            "Lift over the control. A bar spans the interval, and darkens at the estimate",
            names.all,
            [*self.fill(table, entries, ("Lift lower", "Lift", "Lift upper")).values()],
            partial(table.workings, number_format=SIGNED_PERCENT),
            (Axis("", options=zero_line), Axis("", LIFT_AXIS)),
            may_be_negative=True,
        )
