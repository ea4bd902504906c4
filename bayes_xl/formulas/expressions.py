"""Formulas as Python expressions. One expression gives its text in every dialect, and its value.

`fn` holds our functions and `xl` the spreadsheet's own:

    xl.IF(trials > 0, fn.BETA_PROB_GT(alpha, beta, threshold), "")

Arithmetic, `&` and the order comparisons are the spreadsheet's. For = and <> use `equals` and
`differs`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import cache, partial, reduce
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from bayes_xl.cells.values import Error, Value
from bayes_xl.formulas.arrays import Array, Values
from bayes_xl.formulas.builtins import BUILTINS
from bayes_xl.formulas.calls import call_value, fingerprint
from bayes_xl.formulas.evaluation import Place, builtin_value
from bayes_xl.formulas.range_functions import RANGE_FUNCTIONS, sum_by_label
from bayes_xl.functions import FUNCTIONS
from bayes_xl.functions.declaration import literal
from bayes_xl.functions.domains import SWITCH, Choice

Constant = float | int | bool | str
Node = TypeVar("Node")

ROW = "{row}"  # stands for the row number in a formula rendered once for a whole column
ATOM = 9  # binds tighter than any operator
BINDING = dict.fromkeys(("=", "<>", "<", "<=", ">", ">="), 1) | {
    "&": 2,
    "+": 3,
    "-": 3,
    "*": 4,
    "/": 4,
    "^": 5,
}
# In a file, the functions that came after Excel 2007 carry a prefix.
NEWER_FUNCTION = re.compile(r"(?<![\w.])(?=([A-Z]+\.[A-Z.]+|IFNA)\()")


class Dialect(StrEnum):
    """What a workbook's result cells hold."""

    ADDIN = "addin"  # calls of our functions
    PORTABLE = "portable"  # built-in functions only
    VALUES = "values"  # a snapshot


class Scope(NamedTuple):
    """Where a formula's text stands. Rows and columns count from 0.

    With no `row`, the text serves a whole column: it holds ROW, and a numbered field for each of
    the arrays that `per_row` collects in `fields`.
    """

    dialect: Dialect
    sheet: str
    row: int | None = None
    column: int = 0
    top: int = 1  # the row of the table's first entry
    fields: list[Any] | None = None
    store: Callable[[Expr], Expr] | None = None  # gives what stands for a Stored part

    def per_row(self, values: Any) -> str:
        """The text of a constant that has a value for each entry of the table."""
        if self.row is not None:
            return constant_text(values[self.row - self.top])
        assert self.fields is not None
        self.fields.append(values)
        return f"{{#{len(self.fields) - 1}}}"


def _operator(symbol: str) -> Callable[[Expr, Term], Expr]:
    return lambda left, right: Operation(left, symbol, right)


def _reflected(symbol: str) -> Callable[[Expr, Term], Expr]:
    return lambda right, left: Operation(left, symbol, right)


class Expr:
    """A formula, or a part of one."""

    parts: tuple[Expr, ...] = ()
    binding = ATOM
    check: Expr | None = None  # of a typed cell: what must hold before it is read
    is_reference = False  # SUM and its like skip a text in a reference, but not any other
    is_portable = True  # whether built-in functions can spell it

    def text(self, scope: Scope) -> str:
        raise NotImplementedError

    def evaluate(self, place: Place) -> Values:
        raise NotImplementedError

    def row_numbers(self, place: Place) -> Values:
        """What ROW gives for a reference."""
        raise NotImplementedError

    def operand(self, scope: Scope, binding: int = ATOM) -> str:
        """The text, in brackets if it binds less tightly than `binding`."""
        return self.text(scope) if self.binding >= binding else f"({self.text(scope)})"

    def walk(self) -> Iterator[Expr]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += node.parts[::-1]

    equals, differs = _operator("="), _operator("<>")
    __lt__, __le__ = _operator("<"), _operator("<=")
    __gt__, __ge__ = _operator(">"), _operator(">=")
    __add__, __radd__ = _operator("+"), _reflected("+")
    __sub__, __rsub__ = _operator("-"), _reflected("-")
    __mul__, __rmul__ = _operator("*"), _reflected("*")
    __truediv__, __rtruediv__ = _operator("/"), _reflected("/")
    __pow__, __rpow__ = _operator("^"), _reflected("^")
    __and__, __rand__ = _operator("&"), _reflected("&")


Term = Expr | Constant


class Literal(Expr):
    """A constant. None is an argument left empty."""

    def __init__(self, value: Constant | None) -> None:
        self.value = value
        if isinstance(value, float | int) and value < 0:
            self.binding = BINDING["-"]

    def text(self, scope: Scope) -> str:
        return constant_text(self.value)

    def evaluate(self, place: Place) -> Values:
        return as_value(self.value)


class PerRow(Expr):
    """A constant that differs from row to row of a table. `values` has one for each entry."""

    binding = BINDING["-"]  # as one may be negative

    def __init__(self, values: Any) -> None:
        self.values = np.asarray(values, None if isinstance(values, np.ndarray) else object)

    def text(self, scope: Scope) -> str:
        return scope.per_row(self.values)

    def evaluate(self, place: Place) -> Values:
        return Array.of(self.values[np.array(place.entries, ndmin=2)]).simplified()


class Name(Expr):
    """A named cell, which may be added to the book after the formulas that read it."""

    is_reference = True

    def __init__(self, name: str) -> None:
        self.name = name

    def text(self, scope: Scope) -> str:
        return self.name

    def evaluate(self, place: Place) -> Values:
        return place.book.named(self.name).evaluate(place)


class Marked(Expr):
    """A formula with its usual text and value, which a subclass marks for special treatment."""

    def __init__(self, formula: Expr) -> None:
        self.parts, self.binding = (formula,), formula.binding
        self.is_portable = formula.is_portable

    def text(self, scope: Scope) -> str:
        return self.parts[0].text(scope)

    def evaluate(self, place: Place) -> Values:
        return self.parts[0].evaluate(place)


class Operation(Expr):
    def __init__(self, left: Term, operator: str, right: Term) -> None:
        self.parts = left, right = expr(left), expr(right)
        self.is_portable = left.is_portable and right.is_portable
        self.operator = operator
        self.binding = BINDING[operator]

    def text(self, scope: Scope) -> str:
        left, right = self.parts
        right_binding = self.binding if self.operator == "&" else self.binding + 1
        return (
            left.operand(scope, self.binding) + self.operator + right.operand(scope, right_binding)
        )

    def evaluate(self, place: Place) -> Values:
        left, right = self.parts
        return BUILTINS[self.operator](left.evaluate(place), right.evaluate(place))


class Builtin(Expr):
    """A call of one of the spreadsheet's own functions."""

    def __init__(self, name: str, *arguments: Term) -> None:
        self.name = name.replace("_", ".")
        self.parts = tuple(map(expr, arguments))
        self.is_reference = name == "INDEX"
        self.is_portable = all(part.is_portable for part in self.parts)

    def text(self, scope: Scope) -> str:
        return _opening(self.name) + ",".join([part.text(scope) for part in self.parts]) + ")"

    def evaluate(self, place: Place) -> Values:
        return builtin_value(self.name, self.parts, place)

    def row_numbers(self, place: Place) -> Values:
        cells, row, *_ = self.parts  # of INDEX
        return RANGE_FUNCTIONS["INDEX"](cells.row_numbers(place), row.evaluate(place))


class SumByLabel(Builtin):
    """The sum of the amounts whose label is `label`. SUMIF would read it as a pattern."""

    def __init__(self, labels: Expr, label: Term, amounts: Expr) -> None:
        super().__init__("SUMPRODUCT", xl.EXACT(labels, label) * amounts)
        self._arguments = labels, expr(label), amounts

    def evaluate(self, place: Place) -> Values:
        return sum_by_label(*(argument.evaluate(place) for argument in self._arguments))


class Call(Expr):
    """A call of one of our functions. `call["lower"]` picks one of several results."""

    def __init__(self, name: str, *arguments: Term | None, result: int | None = None) -> None:
        self.function = FUNCTIONS[name]
        self.parts = tuple(map(expr, arguments))
        self.result = result
        self.is_portable = self._has_native and all(part.is_portable for part in self.parts)

    def __getitem__(self, result: str) -> Call:
        return Call(self.function.name, *self.parts, result=self.function.results.index(result))

    @property
    def results(self) -> tuple[Call, ...]:
        return tuple(self[result] for result in self.function.results)

    @property
    def _has_native(self) -> bool:
        is_one_value = self.result is not None or len(self.function.results) == 1
        return is_one_value and self._native(lambda part: "") is not None

    def _native(self, spell: Callable[[Expr], str]) -> str | None:
        """The same value in built-in functions, or None if they cannot give it."""
        terms = {a.name: literal(a.default) for a in self.function.arguments if a.domain is SWITCH}
        for argument, part in zip(self.function.arguments, self.parts, strict=False):
            word = part.value if isinstance(part, Literal) else ""
            if word is None or (isinstance(argument.domain, Choice) and not word):
                return None  # a distribution as one range, or an option that can change
            terms[argument.name] = str(word) if isinstance(argument.domain, Choice) else spell(part)
        native = self.function.native_formula(terms, self.result or 0)
        if native is not None and native.isdigit():  # an interval's fixed end must fail with it
            return f"IF(ISNUMBER({spell(self.parts[0])}),{native},NA())"
        return native and NEWER_FUNCTION.sub("_xlfn.", native)

    def text(self, scope: Scope) -> str:
        if scope.dialect is Dialect.PORTABLE:
            if native := self._native(lambda part: part.operand(scope)):
                return native
            raise ValueError(f"{self.function.name} has no portable formula: guard its value")
        call = f"{self.function.name}({','.join(part.text(scope) for part in self.parts)})"
        return call if self.result is None else f"INDEX({call},1,{self.result + 1})"

    def evaluate(self, place: Place) -> Values:
        """Our own function gives the value, in every dialect."""
        arguments = [part.evaluate(place) for part in self.parts]
        answers = place.book.answers
        key = self.function.name, *map(fingerprint, arguments)
        if key not in answers:
            answers[key] = call_value(self.function, arguments)
        if self.result is None or not isinstance(results := answers[key], Array):
            return answers[key]
        return results.rearranged(lambda part: part[..., :1, self.result, None]).simplified()

    def operand(self, scope: Scope, binding: int = ATOM) -> str:
        return f"({self.text(scope)})" if scope.dialect is Dialect.PORTABLE else self.text(scope)


def as_value(constant: Constant | None) -> Value:
    if isinstance(constant, int | float) and not isinstance(constant, bool):
        return float(constant)
    return constant


def constant_text(value: Any) -> str:
    """A value as a formula spells it. NaN is #N/A."""
    if isinstance(value, Error) or value != value:
        return "NA()"
    return literal(value.item() if isinstance(value, np.generic) else value)


def expr(term: Term | None) -> Expr:
    return term if isinstance(term, Expr) else Literal(term)


def join(*terms: Term) -> Expr:
    """The terms as one text."""
    return reduce(Expr.__and__, map(expr, terms))


def cases(*branches: tuple[Expr, Term], otherwise: Term) -> Expr:
    """The result that stands beside the first true condition."""
    outcome = expr(otherwise)
    for condition, result in reversed(branches):
        outcome = xl.IF(condition, result, outcome)
    return outcome


@cache
def _opening(name: str) -> str:
    """A built-in function's name as a file spells it, with its bracket."""
    return NEWER_FUNCTION.sub("_xlfn.", name + "(")


class _Calls(Generic[Node]):
    """Makes a call of whatever function is named. Write a dot as an underscore: `xl.BINOM_DIST`."""

    def __init__(self, node: Callable[..., Node]) -> None:
        self._node = node

    def __getattr__(self, name: str) -> Callable[..., Node]:
        return vars(self).setdefault(name, partial(self._node, name))  # type: ignore[no-any-return]


xl: _Calls[Expr] = _Calls(Builtin)
fn = _Calls(Call)
