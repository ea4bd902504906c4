"""Cells on hidden sheets, which hold the results of our functions, as formulon cannot call Python.

A result starts as the error #BUSY!, and an argument that is an expression gets a cell too. The
workbook is calculated in rounds, and after each we make the calls whose arguments have changed.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import count, islice
from typing import Any

from bayes_xl.cells.addresses import Area, cell_area
from bayes_xl.cells.values import Error, as_rows
from bayes_xl.errors import BayesError
from bayes_xl.functions import FUNCTIONS, call
from bayes_xl.functions.catalog.support import NOTHING_REFUSED
from bayes_xl.functions.rules.refusals import ERROR_CODES
from bayes_xl.limits import COLUMNS, ROWS
from bayes_xl.xlsx.engine.binding import Engine
from bayes_xl.xlsx.names import Unsupported
from bayes_xl.xlsx.workbook import Workbook

# Excel's _xll. and _xludf., Calc's service, and _xldudf_ for Office add-ins such as xlwings Lite.
_CALLED = re.compile(rf"(?:.*[.!]|_XLDUDF_(?:\w+?_)??)?({'|'.join(FUNCTIONS)})")
_PLACEHOLDER, _LITERAL = re.compile("\0(\\d+)\0"), re.compile(r'"[^"]*"|[\d.]+')
_CELL = re.compile(r"'(?:[^']|'')*'![A-Z]+\d+")
_ARITHMETIC = re.compile(r"[\d.()]*[-+*/^][-+*/^\d.()]*")
_PENDING, _NOWHERE = Error("#BUSY!"), cell_area("", (ROWS, 0))
_BLANK, _ARRAY = "\uf8f0blank", "\uf8f0array"  # Marks that no user's text holds.
# An argument's cell holds its one value. For an array it holds the shape, and the values spill
# below it, in rows as wide as the sheet.
_EXPRESSION = (
    f'LET(_v,{{}},_n,ROWS(_v)*COLUMNS(_v),_c,IF(ISBLANK(_v),"{_BLANK}",_v),IF(_n=1,_c,'
    f'VSTACK("{_ARRAY} "&ROWS(_v)&" "&COLUMNS(_v),WRAPROWS(TOCOL(_c),MIN(_n,{COLUMNS})))))'
)
LONG = 500  # The rows from which a sum or count of a range is worth sharing among formulas.
_TALL = 100_000  # A range of more rows is read only as far as the last row in use.
_SMALLEST_BATCH = 12  # So many similar calls are made as one call over ranges, which is quicker.
# Past so many rounds, rows depend on each other, so each call is calculated and made in turn.
_MOST_BATCH_ROUNDS = 6

Cells = tuple[Any, ...]  # Each argument's value, or its rows as tuples.


def our_function(name: str) -> str | None:
    """The function that a name in capitals stands for, under any host's prefix."""
    return match[1] if (match := _CALLED.fullmatch(name)) else None


def require_argument_count(name: str, count: int) -> None:
    """A distribution may be one range, so only the first of its arguments is always needed."""
    function = FUNCTIONS[name]
    optional = {other for each in function.distributions for other in each.names[1:]}
    for missing in function.arguments[count:]:
        if missing.required and missing.name not in optional:
            raise Unsupported(f"calls {name} without its argument {missing.name}")
    if count > (most := len(function.arguments)):
        raise Unsupported(f"calls {name} with too many arguments: it takes {most}, not {count}")


@dataclass(eq=False)
class _Call:
    """A call, and the first cell that makes it. The function "" keeps a random draw."""

    function: str
    terms: Cells
    cell: Area
    sources: list[Any] = field(default_factory=list)
    users: dict[Area, str] = field(default_factory=dict)  # The formulas that read the result.
    result: Area = _NOWHERE
    room: int = 0  # The rows that are reserved for it.
    answered: Cells | None = None  # The arguments that the result is for.
    is_reusable: bool = False  # Not if random, or from a batch, which can change the last digit.


class HiddenCells:
    """The hidden cells of one workbook, whose `inputs` may be set to other values."""

    def __init__(self, engine: Engine, book: Workbook, inputs: Sequence[Area]) -> None:
        self._engine, self._book, self._inputs = engine, book, inputs
        called = set(re.findall(r"([\w.]+)\(", " ".join(book.formula_texts).upper()))
        self.has_calls = any(map(our_function, called))
        self._shared: dict[tuple[str, ...], Area] = {}
        self._source = cache(self._locate)
        self.constant = cache(self._constant)
        self.formula_cell = cache(self._formula_cell)
        self._numbers: dict[object, int] = {}
        self._calls: dict[int, _Call] = {}
        self._used: list[_Call] = []
        self._free, self._sheet_numbers = _NOWHERE, count()

    def placeholder(self, function: str, terms: Cells, cell: Area) -> str:
        """The text that stands for a call, until `set_formula` puts the result's cells there."""
        number = self._numbers.setdefault((function or object(), terms), len(self._numbers))
        own = terms if function else (f"IF({number + 1},{terms[0]})",)  # Each draw is its own.
        self._calls.setdefault(number, _Call(function, own, cell))
        return f"\0{number}\0"

    def set_formula(self, cell: Area, formula: str) -> None:
        def result(placeholder: re.Match[str]) -> str:
            each = self._source(placeholder[0])
            each.users[cell] = formula
            return f"(+{each.result})" if each.result.is_cell else f"VSTACK({each.result})"

        self._engine.set_formula(cell, _PLACEHOLDER.sub(result, formula))

    def shared(self, function: str, terms: list[str]) -> Area | None:
        """One hidden cell for a sum or count of long ranges, which many rows would repeat."""
        areas = [self._book.defined.area(term) or _NOWHERE for term in terms]
        is_plain = all(a.sheet or _LITERAL.fullmatch(x) for a, x in zip(areas, terms, strict=True))
        if not is_plain or max(area.shape[0] for area in areas) < LONG:
            return None
        key_terms = list(terms)
        for index in _criteria(function, len(terms)):
            if not areas[index].is_cell:  # A range of criteria gives an array.
                return None
            # Criteria in cells that hold the same constant are the same.
            if areas[index] not in self._inputs and (constant := self._book.constant(areas[index])):
                key_terms[index] = repr(constant)
        key = function, *key_terms
        if key not in self._shared:
            above = areas[0]._replace(bottom=areas[0].bottom - 1)
            if len(terms) == 1 and function == "SUM" and ("SUM", above.reference) in self._shared:
                last_row = areas[0]._replace(top=areas[0].bottom)  # Of a running total.
                terms = [str(self._shared["SUM", above.reference]), last_row.reference]
            self._shared[key] = self.formula_cell(f"{function}({','.join(terms)})")
        return self._shared[key]

    def _read(self, sources: Iterable[Any]) -> list[Any]:
        """The value of each source, or its rows as tuples."""
        places = [x.result if isinstance(x, _Call) else x for x in sources]
        values = {area: self._contents(area) for area in set(places) if isinstance(area, Area)}
        return [values.get(place, place) for place in places]

    def calculate(self) -> None:
        """Bring the whole workbook up to date."""
        for each in (each for each in self._used if not each.is_reusable):
            self._store(each, None, [[_PENDING] * each.result.shape[1]] * each.result.shape[0])
        seen: set[frozenset[_Call]] = set()
        self._engine.calculate()
        while due := self._due(self._used):
            # Each round settles at least one call for good, unless calls depend on themselves.
            if frozenset(due) in seen:
                raise BayesError(f"{next(iter(due)).cell} depends on a circular reference.")
            seen.add(frozenset(due))
            if len(seen) <= _MOST_BATCH_ROUNDS:
                self._answer(due)
            else:
                for each in sorted(due, key=lambda x: x.cell.corner, reverse=len(seen) % 2 == 0):
                    for area in (source for source in each.sources if isinstance(source, Area)):
                        self._engine.calculate(area)
                    self._answer(self._due([each]))
            self._engine.calculate()

    def _locate(self, term: str) -> Any:
        """Where `_read` finds a term's value: a number or a blank itself, a call, or cells."""
        if re.fullmatch(r"(-?\d+\.?\d*)?", term):
            return float(term) if term else None
        if placeholder := _PLACEHOLDER.fullmatch(term):
            each = self._calls[int(placeholder[1])]
            each.sources = list(map(self._source, each.terms))
            self._store(each, None, [[_PENDING]])
            self._used.append(each)
            return each
        if cells := self._book.defined.area(term):
            return cells
        if _ARITHMETIC.fullmatch(_CELL.sub("1", term)):  # It is one value, and never a blank.
            return self.formula_cell(term)
        return self.formula_cell(_EXPRESSION.format(term), rows=1 + ROWS // COLUMNS)

    def _formula_cell(self, formula: str, rows: int = 1) -> Area:
        """A hidden cell with this formula, which may spill into that many rows."""
        cell = self._reserve(rows)
        self.set_formula(cell, formula)
        return cell

    def _constant(self, rows: Sequence[Cells]) -> Area:
        return self._engine.set_rows(self._reserve(len(rows)), rows)

    def _reserve(self, rows: int) -> Area:
        if self._free.top + rows > ROWS:
            self._free = cell_area(f"~{next(self._sheet_numbers)}", (0, 0))
            self._engine.add_sheet(self._free.sheet)
        corner, self._free = self._free, cell_area(self._free.sheet, (self._free.top + rows, 0))
        return corner

    def _contents(self, area: Area) -> Any:
        if area.shape[0] > _TALL and "~" not in area.sheet:
            used = [*self._inputs, *map(self._engine.spill, self._book.arrays)]
            height = max(2, self._book.extent[0], *(x.bottom + 1 for x in used))
            area = area.resized(min(area.shape[0], height), area.shape[1])
        (height, width), cells = area.shape, self._engine.read(area.sheet, area.positions())
        if isinstance(first := cells[area.corner], str) and first.startswith(_ARRAY):
            height, width = map(int, first.split()[1:])
            below = (divmod((area.top + 1) * COLUMNS + n, COLUMNS) for n in range(height * width))
            cells = self._engine.read(area.sheet, below)
        values = (None if value == _BLANK else value for value in cells.values())
        if height == width == 1:
            return next(values)
        return tuple(tuple(islice(values, width)) for _ in range(height))

    def _due(self, calls: Sequence[_Call]) -> dict[_Call, Cells]:
        """The calls that have no answer for the arguments that they now have."""
        calls = [each for each in calls if each.function or each.answered is None]
        values = iter(self._read(source for each in calls for source in each.sources))
        now = ((each, tuple(islice(values, len(each.sources)))) for each in calls)
        return {each: cells for each, cells in now if cells != each.answered}

    def _answer(self, due: dict[_Call, Cells]) -> None:
        """Make calls, in batches of those that differ only in their numbers."""
        alike = defaultdict(list)
        for each, cells in due.items():
            if not any(_PENDING in row for x in cells for row in _rows(x)):
                pattern = (float if type(x) is float else x for x in cells)
                alike[each.function, *pattern].append(each)
        for calls in alike.values():
            answers = _answers(calls[0].function, [due[each] for each in calls])
            for each, rows in zip(calls, answers, strict=True):
                self._store(each, due[each], rows)
                each.is_reusable = bool(each.function) and len(calls) < _SMALLEST_BATCH

    def _store(self, each: _Call, cells: Cells | None, rows: Sequence[Sequence[Any]]) -> None:
        before = corner = each.result
        if len(rows) > each.room:
            corner, each.room = self._reserve(len(rows)), len(rows)
        each.answered, each.result = cells, self._engine.set_rows(corner, rows)
        for cell, formula in each.users.items() if each.result != before else ():
            self.set_formula(cell, formula)


def _criteria(function: str, arguments: int) -> range:
    """The places of the criteria among the arguments of SUMIF, COUNTIFS or the like."""
    if "IF" not in function:
        return range(0)
    return range(2 if function.endswith("IFS") and function != "COUNTIFS" else 1, arguments, 2)


def _rows(value: Any) -> Any:
    return value if type(value) is tuple else [[value]]


def _answers(function: str, calls: list[Cells]) -> list[Any]:
    if not function:
        return [_rows(value) for [value] in calls]
    has_ranges = FUNCTIONS[function].takes_lists or tuple in map(type, calls[0])
    if len(calls) >= _SMALLEST_BATCH and not has_ranges:
        columns = (x[0] if len(set(x)) == 1 else tuple(zip(x)) for x in zip(*calls, strict=True))
        if len(rows := _answer(function, tuple(columns))) == len(calls):
            # An error may be about the range as a whole, so such a call is made again on its own.
            pairs = zip(calls, rows, strict=True)
            return [_answer(function, x) if Error in map(type, row) else [row] for x, row in pairs]
    return [_answer(function, cells) for cells in calls]


@lru_cache(maxsize=256)  # Many calls are the same in each copy of a template.
def _answer(function: str, cells: Cells) -> list[list[Any]]:
    # The refusals that BAYES_ERRORS has gathered may come from someone else's workbook.
    result = NOTHING_REFUSED if function == "BAYES_ERRORS" else call(function, *cells)
    return [[Error(x) if x in ERROR_CODES else x for x in row] for row in as_rows(result)]
