"""A workbook: its pages and listings, and the values of their formulas."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from bayes_xl.books.layout import styles
from bayes_xl.books.layout.evaluator import Evaluator
from bayes_xl.books.layout.listing import Listing
from bayes_xl.books.layout.page import GAP, WIDTHS, Page
from bayes_xl.books.layout.references import Cell, Column, Range, Unchecked
from bayes_xl.books.layout.spelling import ADDIN, Spelling, count_unanswered
from bayes_xl.formulas.expressions import Dialect, Expr, Term, expr, fn, xl
from bayes_xl.formulas.portable import NEEDS_ADDIN
from bayes_xl.version import __version__

NO_ADDIN = (
    "The bayes-xl add-in is not loaded, so these numbers cannot follow your changes. "
    'Run "bayes-xl install" and open this file again.'
)
GUARD_FELL = (
    "Results that show #N/A have no formula without the bayes-xl add-in, "
    "and hold only for the original inputs."
)
SNAPSHOT = "This is a snapshot: it holds no formulas, and does not follow changes."
DIALECT_NOTES = {
    Dialect.ADDIN: "The results are live formulas that call the bayes-xl add-in.",
    Dialect.PORTABLE: (
        "The results are live formulas that need no add-in. A result that built-in functions "
        "cannot give is stored, and turns to #N/A when the numbers behind it change."
    ),
    Dialect.VALUES: SNAPSHOT,
}
FALLBACK_NOTES = DIALECT_NOTES | {
    Dialect.ADDIN: (
        "The results are live formulas. They call the bayes-xl add-in if it is loaded, and "
        "otherwise use built-in functions. A result that those cannot give is stored, and says "
        f'"{NEEDS_ADDIN}" when the numbers behind it change.'
    ),
    Dialect.PORTABLE: (
        "The results are live formulas that need no add-in. A result that built-in functions "
        f'cannot give is stored, and says "{NEEDS_ADDIN}" when the numbers behind it change.'
    ),
}
HOW_TO_GET_ADDIN = {
    Dialect.ADDIN: 'Some results for these inputs need the add-in: run "bayes-xl install".',
    Dialect.PORTABLE: (
        "Some results for these inputs need the bayes-xl add-in, and the default form of this "
        "template, which calls it."
    ),
}


class Book:
    """The layout of a workbook. Once it has been asked for a value, it is complete.

    If it `falls_back`, its formulas work with the add-in and without (see `spelling`).
    """

    def __init__(self, title: str, dialect: Dialect, falls_back: bool = False) -> None:
        self.title, self.dialect, self.falls_back = title, dialect, falls_back
        self.sheets: list[Page | Listing] = []
        self._evaluator = Evaluator(self._named)
        # What must hold for stored values to show, besides that their inputs are unchanged.
        self.guard: Expr | None = None
        self._by_name: dict[str, Cell] = {}
        self._is_complete = False

    def page(
        self, name: str, title: Term | None, subtitle: Term = "", widths: Sequence[int] = WIDTHS
    ) -> Page:
        page = Page(name, title, subtitle, widths)
        self.sheets.append(page)
        return page

    def listing(self, name: str, size: int) -> Listing:
        """A sheet with a header row and `size` rows below it."""
        listing = Listing(name, size, self.dialect, self._evaluator)
        self.sheets.append(listing)
        return listing

    def about(self, purpose: str, method: Sequence[str], assumptions: Sequence[str]) -> Page:
        """The About sheet, to which the caller may add."""
        page = self.page("About", "About this workbook", self.title, widths=(300, *[100] * 5))
        notes = FALLBACK_NOTES if self.falls_back else DIALECT_NOTES
        made_by = f"Made with bayes-xl {__version__}. {notes[self.dialect]}"
        sections = {"Purpose": [purpose], "Method": method, "Assumptions": assumptions}
        for heading, paragraphs in (sections | {"Version": [made_by]}).items():
            page.heading(heading)
            page.text(*paragraphs)
        if self.falls_back and self.dialect is Dialect.ADDIN:
            page.add_row(GAP)
            page.working("The add-in is loaded", xl.ISTEXT(fn.BAYES_VERSION()), name=ADDIN)
        return page

    @property
    def pages(self) -> list[Page]:
        return [sheet for sheet in self.sheets if isinstance(sheet, Page)]

    @cached_property
    def names(self) -> dict[str, str]:
        """The address of each named cell."""
        self._complete()
        names: dict[str, str] = {}
        for cell in self._cells:
            if cell.name and names.setdefault(cell.name, cell.address()) != cell.address():
                raise ValueError(f"two cells are named {cell.name}")
        return names

    def value(self, cell: Cell) -> Any:
        """What the cell shows, in any dialect."""
        self._complete()
        return self._evaluator.cell(cell)

    def values(self, cells: Cell | Range) -> list[Any]:
        """What the cells show, column by column."""
        if isinstance(cells, Cell):
            return [self.value(cells)]
        self._complete()
        parts = (self._evaluator.part(column, cells.entries) for column in cells.columns)
        return [value for part in parts for value in part.objects().ravel()]

    @cached_property
    def spelling(self) -> Spelling:
        """Gives the text of the formulas."""
        self._complete()
        return Spelling(self._cells, self._evaluator, self.dialect, self.guard, self.falls_back)

    @property
    def _cells(self) -> list[Cell]:
        return [cell for page in self.pages for cell in page.cells]

    def _named(self, name: str) -> Cell:
        if name not in self._by_name:
            self._by_name = {cell.name: cell for cell in self._cells if cell.name}
        if name not in self._by_name:
            raise ValueError(f"no cell is named {name}")
        return self._by_name[name]

    def _complete(self) -> None:
        if self._is_complete:
            return
        self._is_complete = True
        for page in self.pages:
            page.complete(is_live=self.dialect is not Dialect.VALUES)
        self._evaluator.spill(self._cells)
        # Banners depend on the other formulas, so `self.spelling` is made only after them.
        spelling = Spelling(self._cells, self._evaluator, self.dialect, self.guard, self.falls_back)
        for page in self.pages:
            page.banner.content = self._banner(page, spelling)

    def _banner(self, page: Page, spelling: Spelling) -> Term | None:
        """Says when the page's numbers cannot follow its inputs."""
        cells = [cell for cell in page.cells if isinstance(cell.content, Expr)]
        if not cells:
            return None
        if self.dialect is Dialect.VALUES:
            page.banner.style = styles.NOTE
            return SNAPSHOT
        if self.falls_back:
            results = (cell for cell in cells if cell.without_addin == NEEDS_ADDIN)
            places = {c.table_column or c: None for c in results if spelling.may_need_addin(c)}
            ranges = [place.all if isinstance(place, Column) else place for place in places]
            advice = HOW_TO_GET_ADDIN[self.dialect]
            return Unchecked(xl.IF(count_unanswered(ranges) > 0, advice, "")) if ranges else None
        if self.dialect is Dialect.ADDIN:
            return xl.IF(xl.ISERROR(fn.BAYES_VERSION()), NO_ADDIN, "")
        stored = [cell for cell in cells if not expr(cell.content).is_portable]
        return xl.IF(spelling.guard_for(*stored), "", GUARD_FELL) if stored else None
