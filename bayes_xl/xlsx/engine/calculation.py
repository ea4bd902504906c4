"""A workbook in the engine, with a formula replaced only where the engine needs it so."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

from bayes_xl.cells.addresses import Area, cell_area
from bayes_xl.cells.values import Error, Formula, Position, Value
from bayes_xl.errors import BayesError
from bayes_xl.xlsx.engine.binding import Engine
from bayes_xl.xlsx.engine.corrections import loadable, true_intersections, with_table_names
from bayes_xl.xlsx.engine.hidden_cells import LONG, HiddenCells
from bayes_xl.xlsx.engine.rewriting import RANDOM, Findings, Rewriter
from bayes_xl.xlsx.engine.syntax import Expression, parse
from bayes_xl.xlsx.names import Unsupported, blaming
from bayes_xl.xlsx.package import zipped
from bayes_xl.xlsx.validation import Rule
from bayes_xl.xlsx.workbook import Workbook

_MOST_CELLS = 10_000_000  # In a range or an array. Past it formulon gives #CALC! or #NUM!.
_PAST_LIMIT = "needs a larger array or more digits than bayes-xl has"
# Whether two values or arrays differ. Errors count as the same if their codes are.
_DIFFER = (
    "LET(_a,{},_b,{},_show,LAMBDA(_v,IFERROR(_v,ERROR.TYPE(_v))),"
    "IFERROR(OR(_show(_a)<>_show(_b)),TRUE))"
)
# Nearby formulas of one column that differ only in their row numbers need the same treatment.
_ROW_NUMBER = re.compile(r"(?<![\w.])(\$?[A-Z]{1,3}\$?)\d{1,5}\b(?![(!])")


class Calculation:
    """Raises BayesError, naming the cell, for a formula that it cannot calculate.

    Args:
        book: The workbook.
        inputs: The cells that `values` sets. Each is tested by its data validation.
        as_saved: Whether cells that use the time or random numbers keep their stored values.
        addin: Whether it is present. If not, our functions give #NAME?.
    """

    def __init__(
        self,
        book: Workbook,
        inputs: Sequence[Area] = (),
        as_saved: bool = False,
        addin: bool = True,
    ) -> None:
        self._book, self._inputs, self._as_saved = book, inputs, as_saved
        self._limits: list[tuple[Area, str]] = []  # A cell that is TRUE past a limit, and why.
        self._rewritten: set[Area] = set()
        # Of the formulas that refer to their own column, whether each may read its own cell. That
        # is None for a copy that has not been parsed.
        self._reads_itself: dict[Area, bool | None] = {}
        self.engine = engine = Engine()
        is_builtin = cache(engine.is_builtin)
        parts = {name: loadable(xml, is_builtin) for name, xml in book.package.parts.items()}
        for name in book.sheets:
            part = book.package.sheet_parts[name]
            parts[part] = with_table_names(parts[part], name, book.defined)
        with blaming(book.path):
            engine.load(zipped(parts), book.package.sheet_parts)
        self._hidden = HiddenCells(engine, book, inputs)
        is_saved = not book.package.is_uncalculated
        self._rewriter = partial(Rewriter, book.defined, is_builtin, self._hidden, addin, is_saved)
        self._rules = {cell: rule for cell in inputs if (rule := book.rule(cell))}
        self._tests = {cell: self._prepare_test(cell, x.test) for cell, x in self._rules.items()}
        for sheet in book.sheets.values():
            # For each formula that is copied down, its first cell, if that needed no preparing.
            ordinary: dict[object, Area] = {}
            for position, formula in sheet.formulas.items():
                cell = cell_area(sheet.name, position)
                text = "".join(_ROW_NUMBER.split(formula.text))
                kind = text, formula.is_array, cell.left, cell.top // LONG
                if ordinary.get(kind) in self._reads_itself:
                    self._reads_itself[cell] = None
                elif kind not in ordinary and not self._prepare(cell, formula):
                    ordinary[kind] = cell

    def values(self, inputs: Sequence[Value] = ()) -> dict[str, dict[Position, Value]]:
        """The value of each formula and spilled cell. `arrays` gets the area of each array."""
        for cell, value in zip(self._inputs, inputs, strict=True):
            self.engine.set_rows(cell, [[value]])
        with blaming(self._book.path):
            self._hidden.calculate()
        values = {x.name: self.engine.read(x.name, x.formulas) for x in self._book.sheets.values()}
        self.arrays = list(map(self.engine.spill, self._book.arrays))
        for area in self.arrays:
            values[area.sheet] |= self.engine.read(area.sheet, area.positions())
        for limit, message in self._limits:
            if self.engine.value(limit) is True:
                raise BayesError(message)
        for sheet, cells in values.items():
            for position in [at for at, value in cells.items() if value in {0, "#REF!", "#NAME?"}]:
                self._require_calculated(cell_area(sheet, position), cells[position])
        return values

    def broken_rules(self) -> Iterator[tuple[Area, Rule]]:
        """The inputs of the last `values` that their validation refuses. A blank never is."""
        for cell, rule in self._rules.items():
            passed = self.engine.value(self._tests[cell])
            if (not passed or isinstance(passed, str)) and self.engine.value(cell) is not None:
                yield cell, rule

    def _prepare(self, cell: Area, formula: Formula) -> bool:
        """Rewrite a formula in the engine, and set up its limits. False if it needs neither."""
        with blaming(cell):
            loaded, rewriter = parse(self.engine.formula(cell)), self._rewriter(cell)
            expression = loaded if formula.is_array else true_intersections(loaded)
            text, found, checks = rewriter.formula(expression), rewriter.found, len(self._limits)
            own = [x for x in found.areas if x.sheet == cell.sheet]
            if any(x.left <= cell.left <= x.right for x in own):
                self._reads_itself[cell] = any(x.holds(cell.corner) for x in own)
            if found.functions & {"OFFSET", "INDIRECT"}:
                self._reads_itself[cell] = True
            if self._as_saved and found.functions & {"NOW", "TODAY", *RANDOM}:
                stored = self._hidden.constant(self._book.stored_rows(cell))
                text, found.is_changed = f"VSTACK({stored})", True
            else:
                text = self._within_limits(cell, expression, text, found)
            if found.is_changed or expression != loaded:
                self._set_formula(cell, text, formula)
        return cell in self._rewritten or len(self._limits) > checks

    def _within_limits(self, cell: Area, expression: Expression, text: str, found: Findings) -> str:
        """The formula, with hidden cells set up to tell if it passes one of the engine's limits.

        A huge range is cut off a little past the cells in use. The result counts only if a cut
        further out gives the same, which shows that the blanks beyond do not matter.
        """
        tall, wide = map(max, zip((1, 1), *found.shapes, strict=True))
        if tall * wide > _MOST_CELLS:
            rows, columns = self._book.extent
            near, far = (self._rewriter(cell, cut=(rows + 9 * n, columns + n)) for n in (100, 200))
            text, other = near.formula(expression), far.formula(expression)
            found.operands, found.is_changed = near.found.operands, True
            found.limits.append(_DIFFER.format(text, other))
        wide = tall if found.functions & {"TRANSPOSE", "TOROW"} else wide
        if tall * wide > _MOST_CELLS or found.has_unknown_shape:
            found.limits += (scope.standalone(_too_large(x)) for scope, x in found.operands)
        for limit, reason in (found.refusals | dict.fromkeys(found.limits, _PAST_LIMIT)).items():
            if limit:
                self._limits.append((self._hidden.formula_cell(limit), f"{cell} {reason}."))
        return text

    def _prepare_test(self, cell: Area, test: Formula) -> Area:
        top, left = test.origin or cell.corner
        with blaming(f"The data validation of {cell}"):
            rewriter = self._rewriter(cell, shift=(cell.top - top, cell.left - left))
            return self._hidden.formula_cell(f"@({rewriter.formula(parse(test.text))})")

    def _set_formula(self, cell: Area, text: str, formula: Formula) -> None:
        """The new formula fills the same cells as the old one: one, its own shape, or any."""
        if formula.shape:
            text = "TAKE(IF(SEQUENCE({1},{2}),{0}),{1},{2})".format(text, *formula.shape)
        self._hidden.set_formula(cell, text if formula.is_array else f"@({text})")
        self._rewritten.add(cell)

    def _require_calculated(self, cell: Area, value: Value) -> None:
        """Refuse a value that stands for bad syntax (#NAME?) or a circular reference (#REF! or 0).

        The probe is a formula that gives 1, whatever the original gives, unless it is circular.
        """
        formula = self._book.sheets[cell.sheet].formulas.get(cell.corner)
        if formula and self._reads_itself.get(cell, False) is None:
            self._prepare(cell, formula)
        if formula and (isinstance(value, Error) or self._reads_itself.get(cell)):
            with blaming(cell):
                text = self.engine.formula(cell)
                self.engine.set_formula(cell, f"IF(ISERROR(@({text})),1,1)")
                self.engine.calculate(cell)
                if self.engine.value(cell) != 1:
                    raise Unsupported("depends on a circular reference")
                as_it_is = Formula(text, spills=True) if cell in self._rewritten else formula
                self._set_formula(cell, text, as_it_is)


def _too_large(terms: list[str]) -> str:
    """A formula that is TRUE if broadcasting these terms together would pass the limit."""
    rows, columns = (",".join(f"{size}({x})" for x in terms) for size in ("ROWS", "COLUMNS"))
    cells = f"MAX({rows})*MAX({columns})" if terms[1:] else f"{rows}*{columns}"
    return f"{cells}>{_MOST_CELLS}"
