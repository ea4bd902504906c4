"""A file's cells as text, before anything is known of their meaning."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

Row = list[str]


class StoredNumber(str):
    """A number that a workbook held as one, so its point cannot be a mark between thousands."""


@dataclass(frozen=True)
class Grid:
    """One way to see a file as rows: a sheet of a workbook, or text cut at a separator.

    `rows` starts again at row 1 each time it is called, and yields the empty rows too.
    `lead` holds the first rows.
    """

    rows: Callable[[], Iterator[Row]]
    lead: list[Row]
    sheet: str | None = None
    separator: str | None = None


LEAD_ROWS = 200
