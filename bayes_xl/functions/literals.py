"""Cell values as they are typed in a formula."""

from typing import Any


def literal(cells: Any) -> str:
    """A cell value, or rows of them, as it is typed in a formula."""
    if isinstance(cells, list | tuple):
        return "{" + ";".join(",".join(map(literal, row)) for row in cells) + "}"
    if isinstance(cells, bool):
        return str(cells).upper()
    if isinstance(cells, str):
        return '"{}"'.format(cells.replace('"', '""'))
    return "" if cells is None else repr(float(cells)).removesuffix(".0").upper()
