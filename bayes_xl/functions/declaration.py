"""How a spreadsheet function is declared. Every host, page and template is made from this."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from bayes_xl.core.families.mixture import Mixture
from bayes_xl.functions.domains import NON_NEGATIVE, SHAPE, Choice, Domain
from bayes_xl.functions.rules.refusals import INEXACT, NA, NUM, require
from bayes_xl.limits import ROWS

CATEGORY = "Bayes"  # in the function wizard
TOO_WEAK = "alpha or beta would be below 0.001: state a firmer belief, or one further from 0 and 1"
TOO_FIRM = "alpha or beta would be above 1e12: a rate that is known so well can be taken as exact"

NativeFormulas = tuple[str | None, ...]


def literal(cells: Any) -> str:
    """A cell value, or rows of them, as it is typed in a formula."""
    if isinstance(cells, list | tuple):
        return "{" + ";".join(",".join(map(literal, row)) for row in cells) + "}"
    if isinstance(cells, bool):
        return str(cells).upper()
    if isinstance(cells, str):
        return '"{}"'.format(cells.replace('"', '""'))
    return "" if cells is None else repr(float(cells)).removesuffix(".0").upper()


class Takes(Enum):
    """How an argument reads a range."""

    EACH = auto()  # a separate result for each cell
    LIST = auto()  # one list, an entry for each cell
    SERIES = auto()  # several lists side by side, each laid out as the first list is
    TABLE = auto()  # a row for each entry of the first list


@dataclass(frozen=True)
class Argument:
    """One argument. It is optional if it has a default, or if `optional` says so.

    Left blank with no default, it reaches the computation as infinity, or as None for a table.
    `at_most` names another argument that it cannot exceed.
    """

    name: str
    domain: Domain
    help: str
    default: float | str | bool | None = None
    optional: bool = False
    takes: Takes = Takes.EACH
    at_most: str = ""

    @cached_property
    def required(self) -> bool:
        return self.default is None and not self.optional

    @property
    def wizard_help(self) -> str:
        """The help with the default, which a function wizard has no other place for."""
        if self.default is not None:
            return f"{self.help}. If left out: {literal(self.default)}"
        return f"Optional. {self.help}" if self.optional else self.help


WEIGHT = Argument("weight", NON_NEGATIVE, "The relative weight")  # a mixture's third column


@dataclass(frozen=True)
class Parametrisation:
    """A family of distributions, as cells hold it.

    Attributes:
        columns: Each parameter. Its help is a noun, such as "Alpha".
        make: Builds what a computation gets, from an array for each parameter.
        mixes: Whether a range with one more column, of weights, is a mixture.
    """

    name: str
    columns: tuple[Argument, ...]
    make: Callable[..., Any] = lambda *arrays: arrays
    mixes: bool = False

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def __call__(
        self, name: str, pattern: str, subject: str, takes: Takes = Takes.EACH, **domains: Domain
    ) -> "Distribution":
        """One distribution of the family, as an argument for each parameter.

        Args:
            name: What the computation calls it.
            pattern: The arguments' names. "prior_{}" gives prior_alpha and prior_beta.
            subject: What the help calls it.
            takes: LIST for a list of distributions.
            domains: Any parameter's domain, where it is not the usual one.
        """
        first, whole = pattern.format(self.parameters[0]), ", ".join(self.parameters)
        if self.mixes and takes is Takes.EACH:
            whole += " and, for a mixture, weight"
        arguments, hint = [], f", or one range: {whole}"
        for column in self.columns:
            domain = domains.get(column.name, column.domain)
            text = f"{column.help} of {subject}{hint}"
            arguments.append(Argument(pattern.format(column.name), domain, text, takes=takes))
            hint = f"; empty if {first} holds it all"
        return Distribution(name, self, tuple(arguments))


@dataclass(frozen=True)
class Distribution:
    """An argument for each parameter of a family. The first may hold them all as one range."""

    name: str
    family: Parametrisation
    arguments: tuple[Argument, ...]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(argument.name for argument in self.arguments)


@dataclass(eq=False)
class Function:
    """A spreadsheet function, named as its computation is, in capitals.

    Attributes:
        compute: Its docstring's first paragraph is the help in the function wizard, and the rest
            goes to the reference page. It gets only rows that are inside the domains: a 1-D float
            array for a number or a list, an (entries, columns) array for a table, what its family
            makes for a Distribution, and one str or bool for an option. It calls `require` for what
            the domains cannot say. It returns a Mixture, or an array for each result.
        declared: The declarations among which each of its parameters is found by name.
        example: Cell values for the docs and the `functions` template.
        results: The results' names; for a list function, those about the whole list. A function
            that names no result of any kind gives one probability.
        returns: Instead of `results`, the family whose parameters they are.
        entry_results: A list function's results that have a value for each entry. They come last.
            With neither these nor `returns`, it answers for each cell of its other arguments.
        most_entries: The longest list, and the widest table, that a list function takes.
        in_groups: A list function's entry results for many lists of one length at once. It gets
            what `compute` does, but with lists as (entries, groups) arrays.
        native: For each result, the same value in Excel's built-ins, or None. `{name}` stands for
            an argument. Where the formula depends on the option word, a mapping from each word.
        undefined: Why the computation can give NaN. That is #NUM!, and spoils a whole list.
        missing: Instead, why a result may not exist. Its NaN is #N/A, and the other results stand.
        volatile: Whether the result can change while the arguments do not.
    """

    compute: Callable[..., Any]
    declared: Mapping[str, Argument | Distribution]
    example: tuple[Any, ...]
    results: tuple[str, ...] = ()
    returns: Parametrisation | None = None
    entry_results: tuple[str, ...] = ()
    most_entries: int = ROWS
    in_groups: Callable[..., Any] | None = None
    native: NativeFormulas | Mapping[str, NativeFormulas] = ()
    undefined: str = INEXACT
    missing: str = ""
    volatile: bool = False

    def __post_init__(self) -> None:
        self.name = self.compute.__name__.upper()
        summary, _, self.details = inspect.cleandoc(self.compute.__doc__ or "").partition("\n\n")
        self.help = " ".join(summary.split())
        self.parameters = [self.declared[n] for n in inspect.signature(self.compute).parameters]
        self.distributions = [p for p in self.parameters if isinstance(p, Distribution)]
        # As a user types them, with each distribution spelt out.
        groups = (p.arguments if isinstance(p, Distribution) else (p,) for p in self.parameters)
        self.arguments = tuple(chain.from_iterable(groups))
        self.lists = [each.name for each in self.arguments if each.takes is not Takes.EACH]
        self.takes_lists = bool(self.lists)
        if self.returns:
            self.results = self.returns.parameters
        elif not (self.results or self.entry_results):
            self.results = ("probability",)

    @property
    def returns_mixture(self) -> bool:
        return WEIGHT.name in self.results

    @property
    def nan_cause(self) -> tuple[str, str]:
        """The error that a NaN from the computation stands for, and the reason."""
        return (NA, self.missing) if self.missing else (NUM, self.undefined)

    @property
    def documentation(self) -> str:
        """The help, the details and a line for each argument."""
        arguments = "".join(f"\n    {each.name}: {each.help}" for each in self.arguments)
        summary = textwrap.fill(self.help, 96)
        return "\n\n".join(filter(None, [summary, self.details, arguments and f"Args:{arguments}"]))

    def bind(self, inputs: Mapping[str, Any]) -> list[Any]:
        """The computation's parameters, from each argument's input or a ready-made mixture."""
        parameters = []
        for parameter in self.parameters:
            if isinstance(parameter, Distribution) and parameter.name not in inputs:
                parameters.append(parameter.family.make(*map(inputs.get, parameter.names)))
            else:
                parameters.append(inputs.get(parameter.name))
            if isinstance(parameter, Argument) and (bound := parameter.at_most):
                advice = f"it cannot exceed the {bound.replace('_', ' ')}"
                require(inputs[parameter.name] <= inputs[bound], parameter.name, advice)
        return parameters

    def run(self, inputs: Mapping[str, Any], with_weights: bool = False) -> list[Any]:
        """An array for each result. A Mixture gives alphas, betas and, if asked, weights."""
        computed = self.compute(*self.bind(inputs))
        if isinstance(computed, Mixture):
            shapes = np.concatenate([computed.alpha, computed.beta])
            require(~(shapes < SHAPE.low).any(axis=0), "", TOO_WEAK)
            require(~(shapes > SHAPE.high).any(axis=0), "", TOO_FIRM)
            return [*shapes, *computed.weight] if with_weights else [*shapes]
        results = computed if isinstance(computed, tuple) or computed.ndim > 1 else (computed,)
        return [result + 0.0 for result in results]  # which turns -0 into 0

    def native_formula(self, terms: Mapping[str, str], result: int = 0) -> str | None:
        """One result in Excel's built-in functions, or None if they cannot give it.

        `terms` holds each argument's formula text, such as "B2", or its bare option word. An
        argument left out takes its default, or else 0. The formula does not check the domains.
        """
        optional = (a for a in self.arguments if not a.required)
        defaults = {a.name: str(0 if a.default is None else a.default) for a in optional}
        terms = defaults | dict(terms)
        formulas = self.native
        if isinstance(formulas, Mapping):
            option = next(a for a in self.arguments if isinstance(a.domain, Choice))
            formulas = formulas.get(terms[option.name], ())
        formula = formulas[result] if formulas else None
        return formula and formula.format_map(terms)


def declare(
    *declared: Argument | Distribution, **fields: Any
) -> Callable[[Callable[..., Any]], Function]:
    """A decorator that makes a `Function` with these fields.

    Each parameter of the computation is the last of the `declared` arguments that has its name.
    """
    return partial(Function, declared={each.name: each for each in declared}, **fields)
