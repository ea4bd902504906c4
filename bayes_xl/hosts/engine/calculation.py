"""Sheets of constants and formulas, calculated."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import formualizer as fz

from bayes_xl.hosts.engine.cells import (
    KINDS,
    Content,
    Error,
    Formula,
    Position,
    Value,
    from_engine,
    to_engine,
)

Sheets = Mapping[str, Mapping[Position, Content]]


def _call(name: str, *cells: Any) -> Any:
    from bayes_xl.functions import call

    def marked(value: Any) -> Any:
        if isinstance(value, list):
            return [marked(item) for item in value]
        return Error(value) if value in KINDS else value

    return to_engine(marked(call(name, *from_engine(list(cells)))))


class Calculation:
    """A workbook in memory."""

    def __init__(self, sheets: Sheets, names: Mapping[str, str] | None = None) -> None:
        settings = fz.EvaluationConfig()
        settings.enable_parallel = False
        self._book = fz.Workbook(config=fz.WorkbookConfig(eval_config=settings))
        self._book.set_temporal_egress("serial")
        self._book.register_function("BLANK.CELL", lambda: None)
        self._names = {name.upper(): text for name, text in (names or {}).items()}
        self._registered: set[str] = set()
        self._sheets = sheets
        for sheet in sheets:
            self._book.add_sheet(sheet)
        for sheet, cells in sheets.items():
            for (row, column), content in cells.items():
                if isinstance(content, Formula):
                    text = self._translate(content.text)
                    text = f"={text}" if content.spills or content.shape else f"=@({text})"
                    self._book.set_formula(sheet, row + 1, column + 1, text)
                elif content is not None:
                    self._book.set_value(sheet, row + 1, column + 1, to_engine(content))

    def _translate(self, formula: str) -> str:
        parts, ours = [], [False]
        for token in fz.tokenize("=" + formula.removeprefix("=")):
            text, kind = token.value, str(token.token_type)
            if ours[-1] and text in ",)" and parts[-1][-1] == ",":
                parts.append("BLANK.CELL()")
            if kind in ("Func", "Paren") and text == ")":
                ours.pop()
            elif kind in ("Func", "Paren"):
                ours.append(bool(re.match(r"(BAYES|BETA|GAMMA|NORMAL|LAPLACE)_", text)))
                if ours[-1] and text not in self._registered:
                    self._registered.add(text)
                    self._book.register_function(text[:-1], partial(_call, text[:-1]))
            elif text.upper() in self._names:
                text = self._translate(self._names[text.upper()])
            parts.append(text)
        return "".join(parts)

    def values(self) -> dict[str, dict[Position, Value]]:
        self._book.evaluate_all()
        return {
            sheet: {
                (row, column): from_engine(self._book.get_value(sheet, row + 1, column + 1))
                for (row, column), content in cells.items()
                if isinstance(content, Formula)
            }
            for sheet, cells in self._sheets.items()
        }


def evaluate(
    sheets: Sheets, names: Mapping[str, str] | None = None
) -> dict[str, dict[Position, Value]]:
    """The value of every formula, by sheet and position."""
    return Calculation(sheets, names).values()
