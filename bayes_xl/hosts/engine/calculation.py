"""A workbook's formulas, calculated again and again as its inputs change."""

from collections.abc import Mapping

from bayes_xl.errors import BayesError
from bayes_xl.hosts.engine import terms
from bayes_xl.hosts.engine.cells import Formula, Position, Unsupported, Value
from bayes_xl.hosts.engine.model import Model, Sheets
from bayes_xl.hosts.engine.place import Place
from bayes_xl.hosts.engine.references import COLUMNS, ROWS, Area, cell_area, parse_area
from bayes_xl.hosts.engine.translation import translate
from bayes_xl.hosts.engine.workbench import CIRCULAR, UNCALCULATED, Workbench

Values = dict[str, dict[Position, Value]]

_MOST_FAULTS_LISTED = 5


def evaluate(sheets: Sheets, names: Mapping[str, str] | None = None) -> Values:
    """The value of every formula, and of every cell that an array fills, by sheet and position."""
    return Calculation(Model(sheets, names or {})).values()


class Calculation:
    """Raises BayesError, naming the cell, for a formula that it cannot calculate."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.arrays: dict[str, dict[Position, Area]] = {}  # What each array filled last time.
        self._formulas = {
            sheet: {at: content for at, content in cells.items() if isinstance(content, Formula)}
            for sheet, cells in model.sheets.items()
        }
        self._inputs: dict[Area, Value] = {}
        self._used = {
            sheet: (max((r for r, _ in cells), default=0), max((c for _, c in cells), default=0))
            for sheet, cells in model.sheets.items()
        }
        self._is_cut = False  # Whether any formula depends on `_used`.
        self._load()

    def set(self, cell: Area, value: Value) -> None:
        """Change a cell that holds no formula."""
        self._inputs[cell] = value
        self._bench.set_value(cell.sheet, cell.corner, value)

    def value(self, cell: Area) -> Value:
        """What any cell holds, as of the last call of `values`."""
        return self._bench.value(cell.sheet, cell.corner)

    def values(self) -> Values:
        """The value of every formula, and of every cell that an array fills."""
        self._calculate()
        while self._outgrown():
            self._load()
            self._calculate()
        return {sheet: self._values_of(sheet) for sheet in self._formulas}

    def _load(self) -> None:
        self._bench = Workbench(self.model.dates_from_1904, {"ADDRESS.OF": self._address_of})
        for sheet, cells in self.model.sheets.items():
            constants = {
                at: content
                for at, content in cells.items()
                if content is not None and not isinstance(content, Formula)
            }
            self._bench.add_sheet(sheet, constants)
        for cell, value in self._inputs.items():
            self.set(cell, value)
        faults: dict[str, Area] = {}  # The first cell with each fault.
        for sheet, formulas in self._formulas.items():
            for position, formula in formulas.items():
                place = Place(self.model, self._cut_to_used, sheet, position, variables={})
                try:
                    self._bench.set_formula(sheet, position, translate(formula, place))
                except Unsupported as fault:
                    faults.setdefault(str(fault), cell_area(sheet, position))
                except RecursionError:
                    endless = "uses a name or a LAMBDA that refers to itself"
                    faults.setdefault(endless, cell_area(sheet, position))
        if faults:
            lines = [f"{cell} {fault}." for fault, cell in faults.items()]
            raise BayesError("\n".join(lines[:_MOST_FAULTS_LISTED]))

    def _calculate(self) -> None:
        try:
            self._bench.calculate()
        except Unsupported as fault:
            raise BayesError(f"A formula {fault}.") from None
        self.arrays = {
            sheet: {at: self._filled(sheet, at) for at, f in formulas.items() if f.is_array}
            for sheet, formulas in self._formulas.items()
        }

    def _filled(self, sheet: str, position: Position) -> Area:
        cell = cell_area(sheet, position)
        return parse_area(sheet, self._bench.spill(cell)) or cell

    def _values_of(self, sheet: str) -> dict[Position, Value]:
        filled = [at for area in self.arrays[sheet].values() for at in area.positions()]
        values = {at: self._bench.value(sheet, at) for at in (*self._formulas[sheet], *filled)}
        for position, value in values.items():
            if value is CIRCULAR or value is UNCALCULATED or value is None:
                fault = (
                    "depends on a circular reference"
                    if value is CIRCULAR
                    else "cannot be calculated"
                )
                raise BayesError(f"{cell_area(sheet, position)} {fault}.")
        return values

    def _cut_to_used(self, area: Area) -> Area:
        """Whole columns or rows, cut to one length, which formualizer would not do."""
        height, width = area.shape
        last_row, last_column = self._used[area.sheet]
        self._is_cut |= height == ROWS or width == COLUMNS
        # One blank line stays, so that a column is never cut down to a lone cell.
        return area.resized(
            min(last_row + 2, ROWS) if height == ROWS else height,
            min(last_column + 2, COLUMNS) if width == COLUMNS else width,
        )

    def _outgrown(self) -> bool:
        """Note the cells that arrays and inputs now use. True if a range was cut too short."""
        before = dict(self._used)
        for area in (*self._inputs, *(a for areas in self.arrays.values() for a in areas.values())):
            row, column = self._used[area.sheet]
            self._used[area.sheet] = max(row, area.bottom), max(column, area.right)
        return self._is_cut and self._used != before

    def _address_of(self, text: Value, sheet: str) -> Value:
        """For INDIRECT, since formualizer knows no names and no tables."""
        area = self.model.area(str(text), sheet)
        return terms.reference(area).text if area else "#REF!"
