"""What a kind of metric provides: its statistics' columns, and its posterior as expressions.

Statistics, a prior and a posterior are each a tuple of terms, in the order of the columns that the
metric names. A term may be a cell, a column or a range.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from bayes_xl.cells.number_formats import GENERAL
from bayes_xl.formulas.expressions import Call, Expr, Term, xl
from bayes_xl.functions.domains import Number
from bayes_xl.metrics.statistics import Numbers

Terms = Sequence[Expr]
AnyTerm = TypeVar("AnyTerm", bound=Expr)
MOST_DECIMALS = 12


@dataclass(frozen=True)
class Prior:
    """A prior's parameters. `origin` is a sentence that says where it came from."""

    parameters: tuple[float, ...]
    origin: str
    is_fitted: bool = False


class Noise(NamedTuple):
    """How one unit's observation scatters by chance.

    Attributes:
        sd: its standard deviation.
        skewness: its third standardised moment.
        is_guess: whether that skewness is a guess, as for a mean. That of counts is exact.
        most: the highest rate that counts can have.
    """

    sd: Expr
    skewness: Expr
    is_guess: bool = False
    most: float = 1e300


class Metric(ABC):
    """A kind of metric, such as a rate. It holds no data."""

    family: str  # the prefix of its spreadsheet functions
    noun: str  # what is estimated
    unit: str  # what its size counts
    worth_unit: str  # what a prior's worth counts
    counts_subjects = True  # whether its size is a count, which can show a bad split
    typed_format = GENERAL  # of a value that the user gives, such as a threshold
    method: str  # how a row is estimated, for the About sheet
    assumption: str
    why_too_few: str  # what a verdict of too few trials means
    domain: Number  # the values that the estimated quantity can take
    statistics: ClassVar[Mapping[str, Number]]  # each column's header, and what it may hold
    parameters: ClassVar[Mapping[str, Number]] = {}  # the same for its prior, if it has one
    usual_priors: ClassVar[Mapping[str, tuple[float, ...]]] = {}

    @property
    def prior_inputs(self) -> Mapping[str, Number]:
        """The cells that hold its prior."""
        return self.parameters

    def columns(self, statistics: Any) -> tuple[Numbers, ...]:
        """The values under each header of `statistics`."""
        return tuple(statistics.arrays)

    def size(self, statistics: Sequence[AnyTerm]) -> AnyTerm:
        return statistics[1]

    def total(self, statistics: Terms) -> Expr:
        """The observed value times the size."""
        return statistics[0]

    def observed(self, statistics: Terms) -> Expr:
        return self.total(statistics) / self.size(statistics)

    def pooled(self, statistics: Terms, add_up: Callable[[Expr], Expr]) -> Terms:
        """The statistics of several rows as one. `add_up` sums a range, with any weights."""
        return [add_up(column) for column in statistics]

    @abstractmethod
    def are_valid(self, statistics: Terms) -> Expr:
        """Whether one row's cells are all filled in, and possible."""

    def is_proper(self, posterior: Terms) -> Expr | None:
        """Whether there are enough data for a posterior at all. None if there always are."""
        return None

    @abstractmethod
    def is_scant(self, statistics: Terms, rival: Terms) -> Expr:
        """Whether two arms have too little data for a verdict."""

    @abstractmethod
    def cross_check(self, posterior: Terms, rival: Terms, chance: Expr) -> Expr:
        """The probability of a lead, or of its opposite, under a more cautious assumption.

        A verdict needs both this and `chance`, the posterior probability, to reach the bar.
        """

    def spread(self, posterior: Terms) -> Expr | None:
        """The sd of the values. None if it follows from their mean, so that none can stand out."""
        return None

    def has_lift(self, posterior: Terms) -> Expr | None:
        """Whether it is clearly above 0, so that a ratio to it makes sense. None if always."""
        return None

    def prior_at(self, centre: Expr, worth: Expr) -> Terms:
        """The prior with that mean and worth, as near as the functions allow."""
        raise NotImplementedError("only a metric with parameters has a prior")

    def worth(self, prior: Sequence[Term]) -> Term:
        """The size of a sample that holds as much information as the prior."""
        raise NotImplementedError("only a metric with parameters has a prior")

    def update(self, prior: Sequence[Term], statistics: Terms) -> Call:
        """The posterior as one block, with a column for each parameter."""
        return self.call("UPDATE", *prior, *statistics)

    def posterior(self, prior: Sequence[Term], statistics: Terms) -> Terms:
        return self.update(prior, statistics).results

    @abstractmethod
    def mean(self, posterior: Terms) -> Expr: ...

    @abstractmethod
    def relative_variance(self, posterior: Terms) -> Expr:
        """(Posterior sd / posterior mean)²."""

    @abstractmethod
    def noise(self, overall: Expr, ranges: Terms) -> Noise:
        """The scatter in these rows of statistics, if they all share the `overall` true value."""

    def interval(self, posterior: Terms, level: Term, kind: str = "central") -> Terms:
        """The lower and upper ends of the credible interval."""
        return self.call("INTERVAL", *posterior, level).results

    def passes(self, posterior: Terms, threshold: Expr, *, below: bool) -> Expr:
        """The probability of being above the threshold, or below it."""
        above = self.call("PROB_GT", *posterior, threshold)
        return 1 - above if below else above

    def each_below(self, prior: Terms, ranges: Terms, threshold: Expr) -> Expr:
        """Each row's probability of being below the threshold, for SUMPRODUCT to count.

        It uses built-in functions, as Calc hands an add-in no sums of ranges.
        """
        raise NotImplementedError("only a metric with parameters has a prior")

    def magnitude(self, value: Expr) -> Expr:
        """What a change in the value is large or small beside."""
        return xl.ABS(value)

    def number_format(self, observed: Numbers) -> str:
        """A format that shows four digits of the typical observed value."""
        sizes = np.abs(observed[np.abs(observed) > 0])
        decimals = 3 - math.floor(math.log10(np.median(sizes))) if sizes.size else 2
        return f"#,##0.{'0' * min(decimals, MOST_DECIMALS)}".rstrip(".")

    def phrase(self, value: Expr, *spread: Expr) -> Expr:
        """An estimate as text, with three digits of its own and two of any `spread`."""
        decimals = xl.IFERROR(1 - xl.INT(xl.LOG10(xl.MIN(xl.ABS(value) / 10, *spread))), 2)
        return xl.FIXED(value, xl.MEDIAN(0, decimals, MOST_DECIMALS))

    def typed(self, value: Expr) -> Expr:
        """A value that the user gave, as text."""
        return value & ""

    @abstractmethod
    def evidence(self, statistics: Terms) -> Expr:
        """A row's data as text, such as "12 of 15"."""

    def call(self, verb: str, *arguments: Term | None) -> Call:
        """A call of the family's spreadsheet function, such as BETA_BEST for "BEST"."""
        return Call(f"{self.family}_{verb}", *arguments)


def provided(conditions: Sequence[Expr | None], value: Expr, otherwise: Term = "") -> Expr:
    """The value, provided that the conditions hold. None stands for one that always does."""
    tests = [condition for condition in conditions if condition is not None]
    if not tests:
        return value
    return xl.IF(xl.AND(*tests) if len(tests) > 1 else tests[0], value, otherwise)
