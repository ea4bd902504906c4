"""A metric's settings as cells, and the columns that estimate each row of a table from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from bayes_xl.books.layout import styles
from bayes_xl.books.layout.page import Page
from bayes_xl.books.layout.references import Cell, Column
from bayes_xl.books.reports.model import Endpoint, Settings, Study
from bayes_xl.cells.number_formats import ANY_SIZE, CHANCE, COUNT, DECIMAL, GENERAL, TYPED_PERCENT
from bayes_xl.formulas.expressions import Dialect, Expr, xl
from bayes_xl.functions.domains import OPEN_PROBABILITY
from bayes_xl.metrics.comparison import Comparison, Peers
from bayes_xl.metrics.metric import Prior, Terms, provided
from bayes_xl.metrics.statistics import Integers

PROMINENT = "Mean", "Estimate", "Lift", "P(best)", "Finding", "Verdict", "Harmed"


@dataclass(frozen=True)
class Inputs:
    """The cells for one metric. Only the goal may have a threshold."""

    endpoint: Endpoint
    settings: Settings
    prior: Sequence[Cell]
    level: Cell
    threshold: Cell | None = None


def add_inputs(page: Page, study: Study) -> list[Inputs]:
    """The inputs of each metric. Metrics that have the same prior share its cells."""
    page.heading("Settings")
    settings, metric = study.settings, study.goal.metric
    priors: dict[Prior, list[Cell]] = {}
    for endpoint in study.endpoints:
        if endpoint.prior not in priors:
            priors[endpoint.prior] = _add_prior(page, study, endpoint, len(priors))
    level = page.input("Level", settings.level, OPEN_PROBABILITY, TYPED_PERCENT, name="Level")
    inputs = [Inputs(each, settings, priors[each.prior], level) for each in study.endpoints]
    if settings.threshold is not None:
        threshold = page.input(
            "Threshold", settings.threshold, metric.domain, metric.typed_format, name="Threshold"
        )
        inputs[0] = replace(inputs[0], threshold=threshold)
    return inputs


def _add_prior(page: Page, study: Study, endpoint: Endpoint, earlier: int) -> list[Cell]:
    whose, number = "", ""
    if earlier and endpoint.prior.is_fitted:  # otherwise each kind of metric has just one prior
        whose, number = f" of {endpoint.name}", f"_{earlier + 1}"
    parameters = zip(endpoint.metric.prior_inputs.items(), endpoint.prior.parameters, strict=True)
    cells, shown = [], ANY_SIZE if endpoint.prior.is_fitted else GENERAL
    for (name, domain), value in parameters:
        label = f"Prior {name.lower()}"
        cell = page.input(label, value, domain, shown, name=f"Prior{name}{number}")
        cell.row.cells[0].content = label + whose  # users' text stays out of the check's formula
        if study.arms and study.settings.dialect is Dialect.PORTABLE:  # no comparison could follow
            cell.style = styles.WORKING
        cells.append(cell)
    return cells


class AddColumn(Protocol):
    """Adds a column of one formula. With `rows`, the other rows stay blank."""

    def __call__(
        self, header: str, formula: Expr, number_format: str, rows: Integers | None = None
    ) -> Column: ...


class Estimates:
    """Adds each row's posterior, mean and interval to a sheet of results or a table of arms.

    Attributes:
        effective: the statistics behind the posterior: the `weighted` ones, if there are any.
        passes: the probability of being on the good side of the threshold, if there is one.
    """

    def __init__(
        self, add: AddColumn, statistics: Sequence[Column], inputs: Inputs, weighted: Terms = ()
    ) -> None:
        self.endpoint = endpoint = inputs.endpoint
        self.statistics = statistics
        metric = endpoint.metric
        if "Observed" not in metric.statistics:
            observed = xl.IF(metric.size(statistics) > 0, metric.observed(statistics), "")
            add("Observed", observed, endpoint.number_format)
        self.effective = [
            add(f"Weighted {header.lower()}", formula, DECIMAL if form == COUNT else form)
            for (header, form), formula in zip(endpoint.formats.items(), weighted, strict=False)
        ] or statistics

        posterior = metric.posterior(inputs.prior, self.effective)
        if metric.parameters:
            sums = [p + s for p, s in zip(inputs.prior, self.effective, strict=True)]
            updated = (provided([metric.is_proper(sums)], each, 0) for each in posterior)
            posterior = [add(*x, DECIMAL) for x in zip(metric.parameters, updated, strict=True)]
        self.posterior = posterior

        def add_estimate(header: str, formula: Expr, form: str = endpoint.number_format) -> Column:
            return add(header, provided([metric.is_proper(posterior)], formula), form)

        self.mean = add_estimate("Mean", metric.mean(posterior))
        ends = metric.interval(posterior, inputs.level, inputs.settings.interval)
        self.lower, self.upper = map(add_estimate, ("Lower", "Upper"), ends)
        self.passes = None
        if inputs.threshold:
            passes = metric.passes(posterior, inputs.threshold, below=endpoint.is_lower)
            self.passes = add_estimate(f"P({endpoint.words.side} threshold)", passes, CHANCE)

    def compared(self, peers: Peers) -> Comparison:
        metric, is_lower = self.endpoint.metric, self.endpoint.is_lower
        return Comparison(metric, self.effective, self.posterior, peers, is_lower)


def style_of(header: str) -> styles.Style:
    """The columns to read first stand out."""
    return styles.RESULT if header in PROMINENT else styles.WORKING
