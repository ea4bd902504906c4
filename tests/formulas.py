"""A call as a user makes it: its arguments in cells, and a formula that refers to them."""

from xlsxwriter.utility import xl_range, xl_rowcol_to_cell


def as_rows(value):
    return value if isinstance(value, list | tuple) else [[value]]


def lay_out(name, arguments, refer="{}"):
    """The cells that hold the arguments, side by side from A1, and the call's text.

    None is an argument left empty. `refer` turns a range's address into a term of the formula.
    """
    cells, terms, left = {}, [], 0
    for argument in arguments:
        rows = as_rows(argument)
        cells |= {
            xl_rowcol_to_cell(row, column): value
            for row, values in enumerate(rows)
            for column, value in enumerate(values, left)
            if value is not None
        }
        address = xl_range(0, left, len(rows) - 1, left + len(rows[0]) - 1)
        terms.append("" if argument is None else refer.format(address))
        left += len(rows[0])
    return cells, f"{name}({','.join(terms)})"
