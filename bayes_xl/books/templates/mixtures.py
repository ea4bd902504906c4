"""A prior that is typed in as a mixture of Betas, and its posterior."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from bayes_xl.books.layout.references import Column, Range
from bayes_xl.books.layout.table import Table
from bayes_xl.books.templates.form import Form, Pair, Workings
from bayes_xl.cells.number_formats import DECIMAL, PERCENT
from bayes_xl.formulas.expressions import Expr, fn, xl
from bayes_xl.formulas.portable import Fallback
from bayes_xl.functions.domains import POSITIVE, SHAPE

Component = tuple[Expr, Expr, Expr]  # alpha, beta and weight


class Mixture(NamedTuple):
    """A mixture twice over: as `cells` for our functions, and as `parts` for built-in ones."""

    cells: Range
    parts: Sequence[Component]

    @property
    def mean(self) -> Expr:
        in_built_ins = average(self.parts, lambda alpha, beta: alpha / (alpha + beta))
        return Fallback(fn.BETA_SUMMARY(self.cells, None)["mean"], in_built_ins)

    def cdf(self, rate: Expr) -> Expr:
        return average(self.parts, lambda alpha, beta: fn.BETA_PROB_LT(alpha, beta, rate))


def ask_mixture(
    page: Form, table: Table, example: Sequence[tuple[float, ...]], counts: Pair, name: str
) -> tuple[Mixture, Mixture]:
    """A prior with a component in each row, named from `name`, and its posterior."""
    alphas, betas, weights = zip(*example, strict=True)
    alpha = table.inputs("Prior alpha", alphas, SHAPE, name=f"{name}Alpha")
    beta = table.inputs("Prior beta", betas, SHAPE, name=f"{name}Beta")
    weight = table.inputs("Prior weight", weights, POSITIVE, name=f"{name}Weight")
    page.limit_without_addin(alpha.all, beta.all, *counts)
    prior = Mixture(Range([alpha, beta, weight]), _components(page.workings, alpha, beta, weight))

    now = page.workings.table(1)
    now.labels("After the data", ["Weights"])
    parts = updated(now, prior.parts, *counts)
    # The update of a mixture leaves out its empty rows.
    place = xl.COUNTIF(alpha.between(1, table.position), ">0")
    ours = xl.INDEX(fn.BETA_UPDATE(prior.cells, None, *counts), place, 3)
    in_built_ins = xl.INDEX(Range([column for *_, column in parts]), 1, table.position)
    shapes = posterior_columns(table, (alpha, beta), counts)
    weight_now = table.results("Weight now", Fallback(ours, in_built_ins), PERCENT)
    fixed = [(a, b, column.cells[0]) for a, b, column in parts]
    return prior, Mixture(Range([*shapes, weight_now]), fixed)


def posterior_columns(table: Table, prior: Pair, counts: Pair) -> tuple[Column, Column]:
    """Alpha and beta after the counts, for the prior in each row."""
    alpha, beta = fn.BETA_UPDATE(*prior, *counts).results
    return table.workings("Alpha now", alpha), table.workings("Beta now", beta)


def updated(
    table: Table, prior: Sequence[Component], successes: Expr, trials: Expr
) -> list[tuple[Expr, Expr, Column]]:
    """The posterior's components for each row of the table, which gains columns for the weights."""
    logs = []
    for number, (alpha, beta, weight) in enumerate(prior, start=1):
        evidence = Fallback(fn.BETA_LOG_EVIDENCE(alpha, beta, successes, trials, True))
        log = xl.IF(weight > 0, xl.LN(weight) + evidence, "")
        logs.append(table.workings(f"Log weight {number}", log, DECIMAL))
    # Relative to the largest, so that many trials do not underflow.
    relative = [xl.IF(xl.ISNUMBER(log), xl.EXP(log - xl.MAX(*logs)), 0) for log in logs]
    posterior = []
    for number, (alpha, beta, _) in enumerate(prior):
        share = table.workings(
            f"Weight {number + 1}", relative[number] / xl.SUM(*relative), PERCENT
        )
        posterior.append((alpha + successes, beta + (trials - successes), share))
    return posterior


def average(components: Sequence[Component], of: Callable[[Expr, Expr], Expr]) -> Expr:
    """The weighted mean of `of(alpha, beta)`, in built-in functions."""
    terms = (xl.IF(weight > 0, weight * of(alpha, beta), 0) for alpha, beta, weight in components)
    return Fallback(xl.SUM(*terms))


def _components(workings: Workings, alpha: Column, beta: Column, weight: Column) -> list[Component]:
    """The rows of a typed mixture. An empty row becomes a Beta(1, 1) with no weight."""
    table = workings.section("The parts of the prior", alpha.size)
    table.labels("Part", table.position)
    is_used = xl.ISNUMBER(table.entry(alpha))
    alphas = table.workings("Alpha", xl.IF(is_used, table.entry(alpha), 1))
    betas = table.workings("Beta", xl.IF(is_used, table.entry(beta), 1))
    shares = table.workings("Weight", xl.IF(is_used, table.entry(weight) / xl.SUM(weight.all), 0))
    return list(zip(alphas.cells, betas.cells, shares.cells, strict=True))
