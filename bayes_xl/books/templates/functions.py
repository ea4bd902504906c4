"""Every function with its help and a live example, made from the declarations."""

from typing import Any

from bayes_xl.books.layout.page import Page
from bayes_xl.books.layout.references import Cell, Range, Unchecked
from bayes_xl.books.layout.styles import INPUT, LABEL, RESULT, ROW_HEIGHT
from bayes_xl.books.templates.form import TemplateBook
from bayes_xl.books.templates.priors_fitted import show_fit
from bayes_xl.cells.number_formats import GENERAL
from bayes_xl.formulas.expressions import Call, Expr, expr, fn, xl
from bayes_xl.functions import FUNCTIONS, TOPICS, call
from bayes_xl.functions.declaration import Argument, Function, literal

WIDTHS = (200, 130, 130, 130, 130, 280)
WIDTHS_FOR_TEXT = {"Comparing rates": (200, *[110] * 7), "Support": (130, 180, 130, 90, 470)}
LETTERS_IN_A_LINE = 125  # of help, on the first sheet
MOST_ROWS = 11  # of a fitted mixture: ten components, and a robust one
# In Calc, a last section drops a minus sign, so no negative number may reach it.
SIX_DECIMALS = "[>=0.0001]0.0#####;[<0]-0.0#####;0.0###E+00"


def lay_out(book: TemplateBook) -> None:
    index = book.page(
        "Functions",
        "The bayes-xl functions",
        "Each of the next sheets holds a family, with an example of every function.",
        widths=(220, 780),
    )
    answer = "bayes-xl " & fn.BAYES_VERSION() & f" has {len(FUNCTIONS)} functions."
    index.headline(answer, name="Answer")
    for family, functions in TOPICS.items():
        index.heading(family)
        widths = WIDTHS_FOR_TEXT.get(family, WIDTHS)
        name = family.replace("'", "’")  # Gnumeric loses the names on a sheet with an apostrophe
        page = book.page(name, family, "Each function, with its help and an example.", widths)
        for function in functions:
            row = index.add_row(ROW_HEIGHT + 14 * (len(function.help) // LETTERS_IN_A_LINE))
            index.put(row, 0, function.name, RESULT.but(align="left"))
            index.put(row, 1, function.help, LABEL.but(font_size=10, text_wrap=True))
            _example(page, function)
    book.about(
        "To show what every function takes and gives.",
        method=[
            "A function with several results is entered here as an array formula, over all its "
            "cells at once. In current Excel it also spills from a single cell. To get just one "
            "result, wrap the function in INDEX.",
            "Any argument also takes a range, which gives a result for each of its cells.",
        ],
        assumptions=["The examples' numbers are made up."],
    )


def _example(page: Page, function: Function) -> None:
    signature = ", ".join(a.name if a.required else f"[{a.name}]" for a in function.arguments)
    page.heading(f"{function.name}({signature})")
    page.text(function.help)
    page.add_row(6)

    given = dict(zip(function.arguments, function.example, strict=False))
    values = {
        a: value for a in function.arguments if (value := given.get(a, a.default)) is not None
    }
    lists = _ask_lists(page, {a: v for a, v in values.items() if isinstance(v, list)})
    cells = {a: _ask(page, function, a, v) for a, v in values.items() if a not in lists}
    # Calc would hand the function a blank cell as 0.
    filled = Unchecked(xl.COUNTA(*cells.values()).equals(len(cells)))
    for cell in cells.values():
        cell.check = filled
    arguments: dict[Argument, Expr] = {**lists, **cells}
    formula = Call(function.name, *(arguments[a] for a in values))
    if function.returns_mixture:
        typed = {argument.name: cell for argument, cell in cells.items()}
        rows = typed["components"] + (typed.get("robust_weight", expr(0)) > 0)
        alpha, *_ = show_fit(page.table(MOST_ROWS), formula, rows).columns
        alpha.name_cells(f"{function.name}_result")
    else:
        _results(page, function, formula)
    page.note(f"In one line: ={function.name}({', '.join(map(literal, function.example))})")


def _ask(page: Page, function: Function, argument: Argument, value: Any) -> Cell:
    name = f"{function.name}_{argument.name}"
    cell = page.input(argument.name, value, None, name=name, note=argument.wizard_help)
    cell.domain = argument.domain
    return cell


def _ask_lists(page: Page, lists: dict[Argument, Any]) -> dict[Argument, Range]:
    if not lists:
        return {}
    table = page.table(max(map(len, lists.values())))
    table.labels("Entry", table.position)
    ranges = {}
    for argument, rows in lists.items():
        column = table.add(argument.name, [value for (value,) in rows], INPUT)
        for cell in column.cells:
            cell.domain = argument.domain
        ranges[argument] = column.all
    page.note(*(f"{argument.name}: {argument.help}" for argument in lists))
    page.add_row(6)
    return ranges


def _results(page: Page, function: Function, formula: Call) -> None:
    """One cell, or an array formula over a table with the results' names."""
    sample = call(function.name, *function.example)
    # A native formula refuses nothing: LAPLACE_RULE's gives 11.1 for 99 successes in 7 trials.
    formula.is_portable = False
    name = f"{function.name}_result"
    if not isinstance(sample, list):
        page.result(f"Result: {function.results[0]}", formula, _format_for([[sample]]), name=name)
        return

    if function.volatile:
        sample = sample[:1]  # its length changes, and the layout must not
    entries = [f"Result for entry {entry}" for entry in range(1, len(sample) + 1)]
    if not function.entry_results:
        labels, headers = ["Result"], function.results
    elif function.results:  # a column: the results for the whole list, then one for each entry
        (for_each,), headers = function.entry_results, ("result",)
        labels = [*function.results, *(f"{for_each} {n}" for n in range(1, len(sample)))]
    else:
        labels, headers = entries, function.entry_results
    table = page.table(len(sample))
    table.labels("", labels)
    has_gaps = any("#N/A" in row for row in sample)  # as where BAYES_AB's control has no lift
    shown = xl.IFERROR(formula, "") if has_gaps else formula
    block = table.spill(dict.fromkeys(headers, _format_for(sample)), shown, RESULT)
    block.columns[0].name_cells(name)


def _format_for(rows: list[list[Any]]) -> str:
    has_decimals = any(isinstance(value, float) and value % 1 for row in rows for value in row)
    return SIX_DECIMALS if has_decimals else GENERAL
