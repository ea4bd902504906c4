"""The sheets, defined names and tables that a workbook's formulas can refer to."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property

from bayes_xl.cells.addresses import Area, cell_area, parse_area, quoted, split_sheet
from bayes_xl.errors import BayesError

# One part of a table reference, such as [#Totals] or [Unit price]. An apostrophe escapes.
# The last may have no brackets of its own: XlsxWriter stores [@Price] as [[#This Row],Price].
_SPECIFIER = re.compile(r"(?:\[@?|(?<=\])[,:] *)((?:'.|[^\[\]'])*)\]", re.DOTALL)
_SPECIAL, _ESCAPED = re.compile(r"[\[\]#'@]"), r"'\g<0>"


class Unsupported(Exception):
    """What stops a formula from being calculated. The message completes "Sheet!A1 ..."."""


@contextmanager
def blaming(subject: object) -> Iterator[None]:
    """Turn Unsupported into a BayesError about a cell or a file."""
    try:
        yield
    except Unsupported as fault:
        raise BayesError(f"{subject} {fault}.") from None
    except RecursionError:
        raise BayesError(f"{subject} is nested too deeply.") from None


def without_sheet(name: str) -> str:
    return name.rpartition("!")[2]


@dataclass(frozen=True)
class ExcelTable:
    """An Excel table. Its `area` includes the header and the totals."""

    name: str
    area: Area
    columns: tuple[str, ...]
    header_rows: int = 1
    total_rows: int = 0

    def part(self, specifiers: str, this_row: int) -> Area:
        """The area of `[Price]`, `[[#Totals],[Price]:[Tax]]` and the like."""
        area = self.area
        first, last = area.top + self.header_rows, area.bottom - self.total_rows
        bands = {
            "#all": range(area.top, area.bottom + 1),
            "#headers": range(area.top, first),
            "#data": range(first, last + 1),
            "#totals": range(last + 1, area.bottom + 1),
            "#this row": range(max(this_row, first), min(this_row, last) + 1),
        }
        words = [word.lower() for word in _SPECIFIER.findall(specifiers) if word]
        unnamed = "#this row" if specifiers.startswith("[@") else "#data"
        chosen = [bands[word] for word in words if word in bands] or [bands[unnamed]]
        names = [re.sub("'(.)", r"\1", word) for word in words if word not in bands]
        if not any(chosen) or not self._offsets.keys() >= set(names):
            raise Unsupported(f"refers to {self.name}{specifiers}, which is not in that table")
        rows = [row for band in chosen if band for row in (band[0], band[-1])]
        columns = [area.left + self._offsets[name] for name in names] or [area.left, area.right]
        return Area(area.sheet, min(rows), min(columns), max(rows), max(columns))

    @cached_property
    def _offsets(self) -> dict[str, int]:
        return {name.lower(): offset for offset, name in enumerate(self.columns)}


class Names:
    """`formulas` has each defined name's formula. A sheet's own name is keyed "Sheet!Name"."""

    def __init__(
        self, sheets: Iterable[str], formulas: Mapping[str, str], tables: Sequence[ExcelTable]
    ) -> None:
        self._sheets = {name.lower(): name for name in sheets}
        self.sheet_count = len(self._sheets)
        self._formulas = {name.lower(): formula for name, formula in formulas.items()}
        self._addresses: dict[str, tuple[tuple[str, str], ...]] = {}
        self._tables = {table.name.lower(): table for table in tables}

    def sheet(self, name: str) -> str:
        """A sheet's own spelling of its name."""
        if sheet := self._sheets.get(name.lower()):
            return sheet
        if {"[", "/", "\\"} & set(name):
            raise Unsupported("refers to another workbook: copy those cells into this one")
        raise Unsupported(f"refers to a sheet {name}, which is not there")

    def definition(self, name: str, sheet: str) -> str | None:
        """The formula of a defined name, as seen from a sheet."""
        return self._formulas.get(f"{sheet}!{name}".lower()) or self._formulas.get(name.lower())

    def owner(self, name: str, sheet: str) -> str:
        """The sheet, if it has a name of its own so spelt. Else "", for the workbook."""
        return sheet if f"{sheet}!{name}".lower() in self._formulas else ""

    def sheets_between(self, first: str, last: str) -> list[str]:
        """The sheets of a 3-D reference, such as Jan:Mar!B2."""
        order = list(self._sheets.values())
        start, end = sorted([order.index(first), order.index(last)])
        return order[start : end + 1]

    def table_at(self, cell: Area) -> ExcelTable | None:
        on_sheet = (table for table in self._tables.values() if table.area.sheet == cell.sheet)
        return next((table for table in on_sheet if table.area.holds(cell.corner)), None)

    def table_part(self, reference: str, cell: Area) -> Area | None:
        """The area of Lots[Price] or the like, as seen from a cell. None if it names no table."""
        name, bracket, specifiers = reference.partition("[")
        table = self._tables.get(name.lower()) if name else self.table_at(cell)
        return table.part(bracket + specifiers, this_row=cell.top) if table else None

    def area(self, reference: str, sheet: str = "") -> Area | None:
        """The fixed cells that an address, a table or a name stands for, seen from a sheet."""
        for names_followed in range(len(self._formulas) + 1):  # Names may even run in a circle.
            named_sheet, rest = split_sheet(reference.removeprefix("="))
            sheet = self._sheets.get((sheet if named_sheet is None else named_sheet).lower(), "")
            if area := parse_area(sheet, rest):
                # Without its dollar signs, a name means other cells in each formula that uses it.
                moves = names_followed and area != parse_area(sheet, rest, shift=(1, 1))
                return area if sheet and not moves else None
            with suppress(Unsupported):
                if area := self.table_part(rest, cell_area("", (-1, -1))):
                    return area
            if (definition := self.definition(rest, sheet)) is None:
                break
            reference, sheet = definition, self.owner(rest, sheet)
        return None

    def addresses(self, sheet: str) -> tuple[tuple[str, str], ...]:
        """Each name, table and column of a table that stands for fixed cells, and their address."""
        if sheet not in self._addresses:
            areas = ((name, self.area(name, sheet)) for name in dict.fromkeys(self._spellings()))
            self._addresses[sheet] = tuple((name, area.reference) for name, area in areas if area)
        return self._addresses[sheet]

    def _spellings(self) -> Iterator[str]:
        """The ways to write each of them as text for INDIRECT."""
        for full_name in self._formulas:
            owner, _, name = full_name.rpartition("!")
            yield name
            area = self.area(name, owner)
            if sheet := owner or (area and area.sheet):
                yield f"{quoted(sheet)}!{name}"
                yield f"'{sheet}'!{name}"  # Quotes are allowed where they are not needed.
        for table in self._tables.values():
            yield table.name
            yield from (f"{table.name}[{_SPECIAL.sub(_ESCAPED, x)}]" for x in table.columns)
