"""How many rows are credibly on the good side of the threshold."""

from bayes_xl.books.layout.guards import guarded
from bayes_xl.books.layout.references import Cell, Column
from bayes_xl.books.reports.frame import Frame
from bayes_xl.books.reports.other_priors import OtherPriors
from bayes_xl.books.reports.wording import count
from bayes_xl.cells.number_formats import COUNT
from bayes_xl.formulas.expressions import Expr, Term, join, xl
from bayes_xl.formulas.phrases import sentence, typed_percent


def add_passing(frame: Frame) -> Cell:
    passes = frame.results.estimates.passes
    assert passes
    label = f"Rows credibly {frame.inputs.side} threshold"
    return frame.page.result(
        label, _passing(frame, passes.all, passes.all.differs("")), COUNT, name="RowsPassing"
    )


def say_passing(frame: Frame, passing: Cell) -> Expr:
    doubt: Term = ""
    if frame.metric.parameters:
        unseen = _add_passing_on_prior(frame)
        doubt = xl.IF(unseen > 0, join("; in ", count(unseen), ", by the prior alone"), "")
    return sentence(
        "In {passing} of {rows} rows, the probability of a {noun} {target} "
        "is at least {level} {direction}{doubt}.",
        passing=count(passing),
        rows=count(frame.rows),
        noun=frame.metric.noun,
        target=frame.inputs.target,
        level=typed_percent(frame.inputs.level),
        direction=frame.inputs.direction,
        doubt=doubt,
    )


def add_passing_under(frame: Frame, priors: OtherPriors) -> Column:
    """The count under each prior."""
    inputs = frame.inputs
    assert inputs.threshold
    below = frame.metric.each_below(priors.parameters, frame.ranges, inputs.threshold)
    chances = below if frame.study.goal.lower_is_better else 1 - below
    return priors.table.results(f"Rows credibly {inputs.side}", _passing(frame, chances), COUNT)


def _add_passing_on_prior(frame: Frame) -> Cell:
    """How many rows pass though their observed value does not, as 0 of 1 passes 1%."""
    threshold, passes = frame.inputs.threshold, frame.results.estimates.passes
    assert passes
    assert threshold
    total, needed = frame.metric.total(frame.ranges), threshold * frame.metric.size(frame.ranges)
    excess = needed - total if frame.study.goal.lower_is_better else total - needed
    is_short = excess < 5e-7  # room for rounding, so that 29% of 100 is 29
    rows = _passing(frame, passes.all, is_short * passes.all.differs(""))
    return frame.page.working("Rows that pass on the prior alone", rows, COUNT)


def _passing(frame: Frame, chances: Expr, is_counted: Term = 1) -> Expr:
    """How many of these probabilities reach the level."""
    return guarded(frame.complete, xl.SUMPRODUCT(is_counted * (chances >= frame.inputs.level)))
