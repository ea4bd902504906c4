"""Checks a formula, and writes it so that it means the same in any cell of any sheet.

Names are replaced by their definitions, and calls of our functions by placeholders for the results.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace

from bayes_xl.cells.addresses import Area, cell_address, cell_area, parse_area, quoted
from bayes_xl.cells.values import Position
from bayes_xl.limits import COLUMNS, ROWS
from bayes_xl.xlsx.engine.corrections import (
    LIMITS,
    REFUSALS,
    REPLACEMENTS,
    STACKS,
    corrected_arguments,
    in_full,
    summed_area,
    union,
    whole_arguments,
)
from bayes_xl.xlsx.engine.hidden_cells import HiddenCells, our_function, require_argument_count
from bayes_xl.xlsx.engine.syntax import (
    Call,
    Expression,
    Reference,
    can_give_range,
    has_reference_operator,
    parse,
)
from bayes_xl.xlsx.names import Names, Unsupported

RANDOM = frozenset(["RAND", "RANDBETWEEN", "RANDARRAY"])
# Functions that read a range in place, and so never make an array of its size.
_LOOKUPS = ("VLOOKUP", "HLOOKUP", "INDEX", "OFFSET", "ROWS", "COLUMNS", "SINGLE")
_ELEMENTWISE = ("", "IF", "IFS", "IFERROR", "IFNA", "CHOOSE", "SWITCH")
# Functions that need a reference itself, and not a variable that holds it.
_NEED_REFERENCE = re.compile(
    "ANCHORARRAY|AREAS|CELL|FORMULATEXT|IS(REF|FORMULA)|(COLUMN|ROW|SHEET)S?"
)
_TAKE_FUNCTIONS = ("BYCOL", "BYROW", "GROUPBY", "MAP", "PIVOTBY", "REDUCE", "SCAN")
_SUMMARY = re.compile(r"(AVERAGE|COUNT|MAX|MIN|SUM)(A|IFS?)?|MEDIAN|(STDEV|VAR)\.?[PS]?")
_ONE_VALUE = re.compile(r"(AVERAGE|COUNT|MAX|MIN|SUM)A?|SUMPRODUCT|SINGLE")
# Excel's implicit intersection of {0} with the cell in row {1} and column {2}, counted from 0.
_INTERSECTION = (
    "LET(_x,{0},IF(ISREF(_x),LET(_r,IF(ROWS(_x)=1,1,{1}+2-@ROW(_x)),"
    "_c,IF(COLUMNS(_x)=1,1,{2}+2-@COLUMN(_x)),"
    "IF(OR(_r<1,_r>ROWS(_x),_c<1,_c>COLUMNS(_x)),#VALUE!,INDEX(_x,_r,_c))),@_x))"
)

# A variable's name, and the text before and after a term that binds it, such as LET(x,1, and ).
# That is None for a parameter of a LAMBDA that is called for each item, as by MAP.
Variable = tuple[str, tuple[str, str] | None]


@dataclass
class Findings:
    """What a formula holds, the definitions of its names included.

    Attributes:
        is_changed: Whether the engine needs the new text in place of the old.
        functions: The names of those that it calls.
        areas: The cells that it refers to.
        shapes: The rows and columns of each range that the engine copies into an array.
        has_unknown_shape: Whether the size of some array is known only once it is calculated.
        limits: Formulas that are true if a call is past one of the engine's limits on size.
        refusals: Formulas that are true if it would get a call wrong, each with its message.
        operands: Each group of terms that are broadcast together, and the scope that they are in.
        whole_ranges: The terms that are, or may give, whole columns or rows.
    """

    is_changed: bool = False
    functions: set[str] = field(default_factory=set)
    areas: list[Area] = field(default_factory=list)
    shapes: list[tuple[int, int]] = field(default_factory=list)
    has_unknown_shape: bool = False
    limits: list[str | None] = field(default_factory=list)
    refusals: dict[str | None, str] = field(default_factory=dict)
    operands: list[tuple["Rewriter", list[str]]] = field(default_factory=list)
    whole_ranges: set[str] = field(default_factory=set)


@dataclass
class Rewriter:
    """Rewrites the formula of `cell`. Raises Unsupported for what cannot be calculated."""

    names: Names
    is_builtin: Callable[[str], bool]
    hidden: HiddenCells
    has_addin: bool  # If not, our functions give #NAME?.
    was_calculated: bool  # If so, the author has seen the error of any undefined name.
    cell: Area
    shift: Position = (0, 0)  # How far relative references move.
    cut: tuple[int, int] = (ROWS, COLUMNS)  # The most rows and columns that a range keeps.
    found: Findings = field(default_factory=Findings)
    variables: tuple[Variable, ...] = ()  # Those in scope.
    outer_variables: int = 0  # How many of them a defined name's formula does not see.
    open_names: tuple[str, ...] = ()  # The defined names that are being expanded.
    name_owner: str | None = None  # The sheet that the last of them belongs to, or "" if none.
    # Each call in this scope that may give whole columns, by its variable. Unless a LET names it,
    # formulon cuts INDIRECT("A:A") or INDEX(A:B,0,1) at the last used row.
    range_variables: dict[str, str] = field(default_factory=dict)

    def formula(self, expression: Expression) -> str:
        """The new text of a formula, or of the body of a LET or a LAMBDA."""
        return self._with_range_variables(self._text(expression))

    def _text(self, expression: Expression, function: str = "") -> str:
        """The new text of an argument of `function`."""
        parent = function if len(expression) == 1 else ""
        pieces = [self._node(node, parent) for node in expression]
        terms = [x for x, node in zip(pieces, expression, strict=True) if _may_be_array(node)]
        if terms and parent not in _LOOKUPS and not (parent and type(expression[0]) is Reference):
            self.found.operands.append((self, terms))
        is_reference = has_reference_operator(expression)
        if is_reference or parent == "OFFSET" or _NEED_REFERENCE.fullmatch(parent):
            return "".join(map(self._as_reference, pieces))
        return "".join(map(self._named, pieces) if pieces[1:] else pieces)

    def _as_reference(self, term: str) -> str:
        """XLOOKUP gives no reference into whole columns whose data end in different rows."""
        if not (term.startswith("XLOOKUP(") and term in self.found.whole_ranges):
            return term
        self.found.is_changed = True
        return in_full(term)

    def standalone(self, text: str) -> str | None:
        """A term wrapped in the LETs that bind its variables. None if it varies item by item."""
        text = self._with_range_variables(text)
        for variable, around in reversed(self.variables):
            if variable in re.findall(r"[\w.\\?]+", text.upper()):
                if around is None:
                    return None
                text = text.join(around)
        return text

    def _node(self, node: str | Reference | Call, function: str) -> str:
        if not isinstance(node, Reference):
            return self._call(node, function) if isinstance(node, Call) else node
        sheet = ":".join(map(self.names.sheet, (node.sheet or self.cell.sheet).split(":")))
        if node.is_address:
            if not (area := parse_area(sheet, node.text, self.shift)):
                return f"{quoted(sheet)}!{node.text}"  # Such as A:.A, less the blank rows.
            self.found.is_changed |= area != parse_area(sheet, node.text)
            return self._range(area, function)
        if (variable := self._in_scope(node.text)) and not node.sheet:
            return variable
        scope = "" if node.is_global else node.sheet or self._name_scope
        if definition := self.names.definition(node.text, scope):
            # formulon looks for every name on the cell's own sheet first.
            self.found.is_changed |= definition != self.names.definition(node.text, self.cell.sheet)
            # formulon takes a name for a value, so that AVERAGE would count a blank cell as 0.
            self.found.is_changed |= function not in (*_ELEMENTWISE, *_LOOKUPS)
            text = self._definition(node.text, scope, function)
            # For a whole column, it takes @Name for the first cell, not the one in this row.
            self.found.is_changed |= text in self.found.whole_ranges
            return text
        if self.is_builtin(node.text) and function in _TAKE_FUNCTIONS:
            return node.text  # Such as SUM in BYROW(A1:B9,SUM).
        with suppress(Unsupported) if self.was_calculated else nullcontext():
            if area := self.names.table_part(node.text, self.cell):
                self.found.is_changed = True  # formulon does not wait for a table's formulas.
                return self._range(area, function)
            raise Unsupported(f"uses the name {node.text}, which is not defined")
        return node.text

    def _range(self, area: Area, function: str) -> str:
        if ":" in area.sheet and (stack := STACKS.get(function)):
            self.found.is_changed = True
            sheets = self.names.sheets_between(*area.sheet.split(":"))
            ranges = (self._range(area._replace(sheet=sheet), stack) for sheet in sheets)
            return f"{stack}({','.join(ranges)})"
        self.found.areas.append(area)
        is_whole = area.shape[0] == ROWS or area.shape[1] == COLUMNS
        if function not in _LOOKUPS and (function in _ELEMENTWISE or not is_whole):
            self.found.shapes.append(area.shape)
        text = area.resized(*map(min, area.shape, self.cut)).reference
        if is_whole and function in ("IF", "CHOOSE"):
            text, self.found.is_changed = in_full(text), True
        if is_whole:
            self.found.whole_ranges.add(text)
        return text

    def _named(self, term: str) -> str:
        """A variable in place of a call that may give whole columns. Any other term stays."""
        if term not in self.found.whole_ranges or not term.endswith(")"):
            return term
        self.found.is_changed = True
        new = f"_range{len(self.variables)}_{len(self.range_variables)}_"  # It shadows no other.
        self.range_variables[new] = term  # One for each use, since the term may be random.
        return new

    def _with_range_variables(self, text: str) -> str:
        for variable, call in reversed(self.range_variables.items()):
            if variable in text:
                text = f"LET({variable},{call},{text})"
        return text

    @property
    def _name_scope(self) -> str:
        """The sheet whose own names hide the workbook's here."""
        return self.cell.sheet if self.name_owner is None else self.name_owner

    def _definition(self, name: str, scope: str, function: str, applied_to: str = "") -> str:
        owner = self.names.owner(name, scope)
        if (full_name := f"{owner}!{name}".upper()) in self.open_names:
            raise Unsupported(f"uses the name {name}, which refers to itself")
        inside = replace(
            self,
            shift=self.cell.corner,  # A name's relative references are stored as for cell A1.
            outer_variables=len(self.variables),
            open_names=(*self.open_names, full_name),
            name_owner=owner,
        )
        match expression := parse(self.names.definition(name, owner) or ""):
            case [Call("LAMBDA", parts, None)]:
                return inside._lambda(parts, applied_to)
        text = inside._text(expression, function)
        return (text if len(expression) == 1 else f"({text})") + applied_to

    def _call(self, call: Call, parent: str) -> str:
        self.found.functions.add(name := call.name)
        if name == "LET":
            return self._let(call.arguments)
        if name == "LAMBDA":
            values = ",".join(map(self.formula, call.applied_to or ()))
            return self._lambda(call.arguments, f"({values})" if call.applied_to else "")
        arguments = [self._text(argument, name) for argument in call.arguments]
        if name in _ELEMENTWISE and any(arguments):
            self.found.operands.append((self, list(filter(None, arguments))))
        if name == "SINGLE":
            return self._intersection(arguments[0])
        if not name and arguments[1:]:  # A union of ranges, which a variable cannot hold.
            self.found.is_changed = True
            return union(arguments, parent)
        if not name or self.is_builtin(name):
            return self._builtin(name, arguments, can_give_range(call))
        if variable := self._in_scope(name):
            return f"{variable}({','.join(arguments)})"
        # Excel stores an unknown function as a name for #NAME?.
        if (self.names.definition(name, self._name_scope) or "#").startswith("#"):
            if function := our_function(name):
                given = arguments if arguments != [""] else []
                require_argument_count(function, len(given))
                return self._hidden_call(function, given)
            raise Unsupported(f"calls {name}, which bayes-xl cannot calculate")
        values = ",".join(map(self._with_range_variables, arguments))
        return self._definition(name, self._name_scope, "", f"({values})")

    def _builtin(self, name: str, given: list[str], gives_range: bool) -> str:
        given = self._with_full_sum_range(name, given)
        arguments, first = corrected_arguments(name, given), given[0]
        replacement = REPLACEMENTS.get((name, len(arguments))) if all(arguments) else None
        self.found.is_changed |= arguments != given or bool(replacement) or name == "INDIRECT"
        self._require_supported(name, given)
        is_once = all(around for _, around in self.variables)  # Not so in a LAMBDA for MAP.
        if self.found.whole_ranges or not is_once:  # A LAMBDA may yet be given whole columns.
            for index in whole_arguments(name, given):
                arguments[index] = self._kept_whole(given[index])
        if name == "SHEETS" and not first:
            self.found.is_changed = True
            return str(self.names.sheet_count)
        if name in ("ROW", "COLUMN") and not first:
            arguments = [cell_address(self.cell.corner)]
        if name == "INDIRECT":
            arguments[0] = self._address(first)
        if _SUMMARY.fullmatch(name) and (shared := self.hidden.shared(name, arguments)):
            self.found.is_changed = True
            return f"(+{shared})"
        self._note_limits(name, arguments)
        self._note_refusals(name, given)
        if not (gives_range or _NEED_REFERENCE.fullmatch(name)):
            arguments = list(map(self._named, arguments))
        text = replacement.format(*arguments) if replacement else f"{name}({','.join(arguments)})"
        if name == "INDIRECT" or (gives_range and self.found.whole_ranges.intersection(given)):
            self.found.whole_ranges.add(text)
        if name in RANDOM and is_once and self.has_addin and self.hidden.has_calls:
            return self._hidden_call("", [text])  # Drawn once, for all rounds of calculation.
        return text

    def _with_full_sum_range(self, name: str, given: list[str]) -> list[str]:
        if name in ("SUMIF", "AVERAGEIF") and len(given) == 3:
            self.found.is_changed = True  # Even if the sizes agree: in a copy below they may not.
            if (tested := self.names.area(given[0])) and (last := self.names.area(given[2])):
                return [*given[:2], self._range(summed_area(tested, last), name)]
        return given

    def _require_supported(self, name: str, arguments: list[str]) -> None:
        first = arguments[0]
        is_known = re.fullmatch('"(ADDRESS|COL|CONTENTS|ROW|TYPE)"', first.upper())
        if name == "INFO" or (name == "CELL" and not is_known):
            raise Unsupported(f"calls {name}({first}), which only a spreadsheet program knows")
        # These would see the formulas or the places of the hidden cells.
        is_r1c1 = name == "INDIRECT" and arguments[1:] not in ([], ["TRUE"], ["1"])
        if self.hidden.has_calls and (name == "FORMULATEXT" or is_r1c1):
            raise Unsupported(f"calls {name}, which cannot be used so beside bayes-xl's functions")

    def _note_limits(self, name: str, arguments: list[str]) -> None:
        """Of the calls that make a range or an array, only OFFSET may state its size in digits."""
        if limit := LIMITS.get(name):
            self.found.limits.append(self.standalone(f"OR({limit})".format(*arguments, "1", "1")))
        start = self.names.area(arguments[0]) if name == "OFFSET" else None
        height, width, *_ = *arguments[3:], "1", "1"
        if start and start.is_cell and height.isdecimal() and width.isdecimal():
            self.found.shapes.append((int(height), int(width)))
        elif name in ("OFFSET", "INDIRECT", *LIMITS):
            self.found.has_unknown_shape = True

    def _note_refusals(self, name: str, arguments: list[str]) -> None:
        """Whole numbers need no test, nor do fixed ranges in SUMIF, which `summed_area` mends."""
        places, condition, message = REFUSALS.get(name, ((), "", ""))
        for index, text in enumerate(arguments):
            if index not in places or re.fullmatch(r"-?\d*", text):
                continue
            if not ("IF" in name and self.names.area(text) and self.names.area(arguments[0])):
                test = self.standalone(condition.format(text, arguments[0]))
                self.found.refusals[test] = f"gives {name} {message}"

    def _kept_whole(self, text: str) -> str:
        """An argument that formulon will not cut. A LET ensures that, but it gives no reference."""
        self.found.is_changed = True
        if area := self.names.area(text):
            self.found.shapes.append(area.shape)
            return in_full(text)
        is_range = text in self.found.whole_ranges
        self.found.has_unknown_shape |= is_range
        if is_range and text.startswith("INDEX('"):
            return in_full(text)
        return f"LET(_x,{self._named(text)},_x)"

    def _address(self, text: str) -> str:
        """INDIRECT's argument as an address with its sheet, since formulon takes no names."""
        sheet = quoted(self.cell.sheet).replace('"', '""')
        address = f'IF(ISNUMBER(FIND("!",_x)),"","{sheet}!")&_x'
        if named := self.names.addresses(self.cell.sheet):
            address = f"IFERROR(VLOOKUP(_x,{self.hidden.constant(named)},2,FALSE),{address})"
        return f"LET(_x,{text},{address})"

    def _hidden_call(self, function: str, arguments: list[str]) -> str:
        """A placeholder for a call that is made in hidden cells."""
        self.found.is_changed = True
        if None in (terms := tuple(map(self.standalone, arguments))):
            raise Unsupported(f"calls {function} for each item in a LAMBDA: give it the range")
        return self.hidden.placeholder(function, terms, self.cell) if self.has_addin else "#NAME?"

    def _intersection(self, text: str) -> str:
        """The @ operator: of a range, the cell that is in the formula's own row or column."""
        if not (area := self.names.area(text)):
            return _INTERSECTION.format(text, *self.cell.corner)
        rows, columns = area.shape
        at = self.cell.top if rows > 1 else area.top, self.cell.left if columns > 1 else area.left
        return cell_area(area.sheet, at).reference if area.holds(at) else "#VALUE!"

    def _let(self, parts: list[Expression]) -> str:
        if len(parts) < 3:
            return self.formula(parts[0])
        variable, value = self._variable(parts[0]), self.formula(parts[1])
        if value in self.found.whole_ranges:
            self.found.whole_ranges.add(variable)
        around = f"LET({variable},{value},", ")"
        return self._inner_scope([(variable, around)])._let(parts[2:]).join(around)

    def _lambda(self, parts: list[Expression], applied_to: str) -> str:
        names = [self._variable(part) for part in parts[:-1]]
        around = "LAMBDA(" + "".join(f"{name}," for name in names), f"){applied_to}"
        new = [(name.strip("[]"), around if applied_to else None) for name in names]
        return self._inner_scope(new).formula(parts[-1]).join(around)

    def _inner_scope(self, variables: Iterable[Variable]) -> "Rewriter":
        return replace(self, variables=(*self.variables, *variables), range_variables={})

    def _variable(self, declaration: Expression) -> str:
        if not (declaration and isinstance(name := declaration[0], Reference)):
            raise Unsupported("has a LET or a LAMBDA that cannot be read")
        # formulon does not know this mark of an optional argument.
        variable = re.sub(r"^_XLOP\.(.*)", r"[\1]", self._renamed(name.text))
        self.found.is_changed |= variable != name.text.upper()
        return variable

    def _in_scope(self, name: str) -> str | None:
        """The variable that a name stands for here, if any."""
        variable = self._renamed(name)
        return variable if variable in dict(self.variables[self.outer_variables :]) else None

    def _renamed(self, name: str) -> str:
        """A variable such as Rate would hide formulon's RATE, or pass for the range named Rate."""
        self.found.is_changed |= self.is_builtin(name)
        return name.upper() + "_" * bool(self.is_builtin(name) or self.names.area(name))


def _may_be_array(node: str | Reference | Call) -> bool:
    if isinstance(node, Call):
        return not _ONE_VALUE.fullmatch(node.name)
    return isinstance(node, Reference) and (not node.is_address or ":" in node.text)
