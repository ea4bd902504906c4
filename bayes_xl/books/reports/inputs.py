"""The report's settings as cells of the Summary, and the words that follow from its direction."""

from dataclasses import dataclass, replace

from bayes_xl.books.layout import styles
from bayes_xl.books.layout.page import Page
from bayes_xl.books.layout.references import Cell
from bayes_xl.books.reports.model import Endpoint, Settings, Study
from bayes_xl.cells.number_formats import ANY_SIZE, GENERAL, TYPED_PERCENT
from bayes_xl.formulas.expressions import Dialect, Expr, join
from bayes_xl.functions.domains import OPEN_PROBABILITY
from bayes_xl.metrics.metric import Prior, Terms


@dataclass(frozen=True)
class Inputs:
    """The cells for one metric. The kind of interval and the direction decide its columns."""

    endpoint: Endpoint
    settings: Settings
    prior: tuple[Cell, ...]
    level: Cell
    threshold: Cell | None

    @property
    def side(self) -> str:
        """The good side of the threshold."""
        return "below" if self.endpoint.lower_is_better else "above"

    @property
    def target(self) -> Expr:
        """Such as "above 5%"."""
        assert self.threshold
        return join(f"{self.side} ", self.endpoint.metric.typed(self.threshold))

    @property
    def best(self) -> str:
        return "lowest" if self.endpoint.lower_is_better else "highest"

    @property
    def worst(self) -> str:
        return "highest" if self.endpoint.lower_is_better else "lowest"

    @property
    def direction(self) -> str:
        return f"({'lower' if self.endpoint.lower_is_better else 'higher'} is better)"

    def passes(self, posterior: Terms) -> Expr:
        """The probability of being on the good side of the threshold."""
        assert self.threshold
        below = bool(self.endpoint.lower_is_better)
        return self.endpoint.metric.passes(posterior, self.threshold, below=below)

    def interval(self, posterior: Terms) -> Terms:
        return self.endpoint.metric.interval(posterior, self.level, self.settings.interval)


def add_inputs(page: Page, study: Study, settings: Settings) -> list[Inputs]:
    """The inputs of each metric. Only the goal has a threshold."""
    page.heading("Settings")
    priors: dict[Prior, tuple[Cell, ...]] = {}
    for endpoint in study.endpoints:
        if endpoint.prior not in priors:
            priors[endpoint.prior] = _add_prior(page, endpoint, len(priors))
    if study.arms and settings.dialect is Dialect.PORTABLE:  # no comparison could follow them
        for cell in (cell for cells in priors.values() for cell in cells):
            cell.style = styles.WORKING
    level = page.input("Level", settings.level, OPEN_PROBABILITY, TYPED_PERCENT, name="Level")
    threshold, metric = None, study.goal.metric
    if settings.threshold is not None:
        threshold = page.input(
            "Threshold", settings.threshold, metric.domain, metric.typed_format, name="Threshold"
        )
    goal, *others = (Inputs(e, settings, priors[e.prior], level, None) for e in study.endpoints)
    return [replace(goal, threshold=threshold), *others]


def _add_prior(page: Page, endpoint: Endpoint, earlier: int) -> tuple[Cell, ...]:
    whose, number = "", ""
    if earlier and endpoint.prior.is_fitted:  # otherwise each kind of metric has just one prior
        whose, number = f" of {endpoint.name}", f"_{earlier + 1}"
    parameters = zip(endpoint.metric.prior_inputs.items(), endpoint.prior.parameters, strict=True)
    cells, shown = [], ANY_SIZE if endpoint.prior.is_fitted else GENERAL
    for (name, domain), value in parameters:
        label = f"Prior {name.lower()}"
        cells.append(page.input(label, value, domain, shown, name=f"Prior{name}{number}"))
        cells[-1].row.cells[0].content = label + whose  # the advice on a bad value is a formula
    return tuple(cells)
