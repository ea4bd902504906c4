"""The text of each formula in a book, and what stands in where our functions cannot be called.

A portable formula uses built-in functions. Where they cannot give a value it is stored, and shown
only while the inputs behind it are unchanged. In a book that falls back, a formula holds both
forms, IF(AddIn, our function, the portable form), and a cell that has no value says so in words.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from bayes_xl.books.layout.evaluator import Evaluator
from bayes_xl.books.layout.guards import all_of, checked, guarded, unchanged
from bayes_xl.books.layout.references import (
    ROW_ABOVE,
    Across,
    Cell,
    Column,
    Range,
    Span,
    Unchecked,
    checks_of,
    columns_of,
    typed_cells_behind,
)
from bayes_xl.books.layout.sheet_xml import OWN_VALUE
from bayes_xl.books.layout.styles import BANNER
from bayes_xl.formulas.builtins import BUILTINS
from bayes_xl.formulas.expressions import (
    ROW,
    Builtin,
    Call,
    Dialect,
    Expr,
    Literal,
    Name,
    Operation,
    PerRow,
    Scope,
    Term,
    constant_text,
    xl,
)
from bayes_xl.formulas.portable import NEEDS_ADDIN

ADDIN = "AddIn"  # the name of the cell that tests for the add-in


class Spelling:
    """Made once a book is complete. `guard` is the book's own condition on stored values."""

    def __init__(
        self,
        cells: Sequence[Cell],
        evaluator: Evaluator,
        dialect: Dialect,
        guard: Expr | None,
        falls_back: bool,
    ) -> None:
        self._cells, self._evaluator, self._guard = cells, evaluator, guard
        self._dialect, self._falls_back = dialect, falls_back
        self._guards: dict[tuple[Expr, ...], Expr] = {}
        self._texts: dict[tuple[Any, ...], tuple[str, list[Any]]] = {}

    def of_cell(self, cell: Cell) -> str:
        """The formula of a page's cell. One that is filled down a column is spelt only once."""
        content, row = cell.content, cell.row.index
        assert isinstance(content, Expr)
        scope = Scope(self._dialect, cell.sheet, row, cell.column, cell.top)
        if cell.table_column is None or not content.is_portable:
            return self._spell(cell, content, scope)
        if (key := (content, cell.table_column)) not in self._texts:
            fields: list[Any] = []
            whole_column = scope._replace(row=None, fields=fields)
            self._texts[key] = self._spell(cell, content, whole_column), fields
        text, fields = self._texts[key]
        for number, values in enumerate(fields):
            text = text.replace(f"{{#{number}}}", constant_text(values[row - cell.top]))
        return text.replace(ROW, str(row + 1)).replace(ROW_ABOVE, str(row))

    def of_listed(self, column: Column, fields: list[Any]) -> str:
        """The formula of a listing's column, with fields for what differs from row to row."""
        content = column.content
        scope = Scope(self._dialect, column.sheet, None, column.index, fields=fields)
        if self._dialect is Dialect.PORTABLE and not content.is_portable:
            return "=" + guarded(self.guard_for(content), Name(OWN_VALUE)).text(scope)
        scope = scope._replace(store=self._storing(column, column.rows))
        return "=" + checked(content).text(scope)

    def guard_for(self, *formulas: Expr) -> Expr:
        """The book's guard, and that the other inputs behind these formulas are unchanged."""
        if formulas not in self._guards:
            guards = [self._guard] if self._guard else []
            covered = set(typed_cells_behind(guards, self._evaluator.named))
            typed = typed_cells_behind(formulas, self._evaluator.named)
            if (others := [cell for cell in typed if cell not in covered]) or not guards:
                guards.append(unchanged(others).parts[0])
            self._guards[formulas] = Unchecked(all_of(guards))
        return self._guards[formulas]

    def may_need_addin(self, cell: Cell) -> bool:
        return cell.content in self._limited

    def _spell(self, cell: Cell, content: Expr, scope: Scope) -> str:
        if self._dialect is Dialect.ADDIN and (not self._falls_back or cell.name == ADDIN):
            return "=" + checked(content).text(scope)
        portable = scope._replace(dialect=Dialect.PORTABLE, store=self._storing(cell.table_column))
        if not self._falls_back:
            if not content.is_portable:
                content = guarded(self.guard_for(content), self._evaluator.cell(cell))
            return "=" + checked(content).text(portable)

        text = self._with_stored_value(cell, content).text(portable)
        if self._dialect is Dialect.ADDIN and (ours := content.text(scope)) != text:
            text = f"IF({ADDIN},{ours},{text})"
        formula: Expr = Name(text)
        limited = [node for node in self._references[content] if self._refers_to_limited(node)]
        if limited and cell.style is not BANNER:
            formula = xl.IF(Unchecked(count_unanswered(limited)) > 0, cell.without_addin, formula)
        if checks := checks_of(content):
            formula = guarded(all_of(checks), formula)
        return "=" + formula.text(portable)

    def _with_stored_value(self, cell: Cell, formula: Expr) -> Expr:
        """The formula, with the cell's value in each branch that built-ins cannot calculate."""
        if formula.is_portable:
            return formula
        if isinstance(formula, Builtin) and formula.name == "IF" and formula.parts[0].is_portable:
            condition, *branches = formula.parts
            return xl.IF(condition, *(self._with_stored_value(cell, branch) for branch in branches))
        assert isinstance(cell.content, Expr)
        value = Name(constant_text(self._evaluator.shown(cell)))
        return xl.IF(self.guard_for(cell.content), value, cell.without_addin)

    def _storing(self, column: Column | None, rows: Any = None) -> Callable[[Expr], Expr]:
        """What stands for a Stored part of a column's formula."""

        def store(part: Expr) -> Expr:
            assert column, "only a column's formula can have a Stored part"
            return guarded(self.guard_for(part), PerRow(self._evaluator.beside(column, part, rows)))

        return store

    @cached_property
    def _references(self) -> dict[Expr, list[Expr]]:
        """Each formula of the pages, and the references in it."""
        formulas = {cell.content: None for cell in self._cells if isinstance(cell.content, Expr)}
        return {
            formula: list({n: None for n in formula.walk() if n.is_reference and not n.parts})
            for formula in formulas
        }

    @cached_property
    def _limited(self) -> set[Any]:
        """The formulas with a limited fallback: they, or cells they read, may give NEEDS_ADDIN."""
        if not self._falls_back:
            return set()
        reads = {
            formula: {content for node in references for content in self._contents(node)}
            for formula, references in self._references.items()
        }
        limited = {f for f in reads if not f.is_portable or any(map(_says_needs_addin, f.walk()))}
        while more := {f for f in reads if f not in limited and not limited.isdisjoint(reads[f])}:
            limited |= more
        return limited

    def _refers_to_limited(self, reference: Expr) -> bool:
        return not self._limited.isdisjoint(self._contents(reference))

    def _contents(self, reference: Expr) -> list[Term | None]:
        if isinstance(reference, Name):
            reference = self._evaluator.named(reference.name)
        if isinstance(reference, Cell):
            return [reference.content]
        if isinstance(reference, Range | Column):
            return [cell.content for cell in reference.cells]
        return [cell.content for column in columns_of(reference) for cell in column.cells]


def count_unanswered(references: Sequence[Expr]) -> Expr:
    """How many of these cells say that they need the add-in. COUNTIF is not upset by an error."""
    first, *others = (xl.COUNTIF(reference, NEEDS_ADDIN) for reference in references)
    return sum(others, first)


def _says_needs_addin(node: Expr) -> bool:
    return isinstance(node, Literal) and node.value == NEEDS_ADDIN


def is_array(formula: Expr) -> bool:
    """Whether it must be an array formula, as it gives a range to a function of single values.

    Without that, Gnumeric takes one cell of the range even inside SUMPRODUCT, as Excel's IF does.
    """
    return any(_takes_values(node) and any(map(_is_range, node.parts)) for node in formula.walk())


def _takes_values(node: Expr) -> bool:
    if isinstance(node, Builtin):
        return node.name in BUILTINS or node.name in ("IF", "IFERROR", "ROW")
    return isinstance(node, Call) and node.is_portable


def _is_range(node: Expr) -> bool:
    if isinstance(node, Range):
        return len(node.entries) * len(node.columns) > 1
    if isinstance(node, Operation):
        return any(map(_is_range, node.parts))
    return isinstance(node, Span | Across)
