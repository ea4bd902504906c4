"""Splits a formula into calls, references and the text between them. Operators stay as text."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from bayes_xl.cells.addresses import split_sheet

_STRING = r'"(?:[^"]|"")*"'
_SHEET = r"(?:(?:'(?:[^']|'')+'|(?:\[\d+\])?(?:(?![A-Z]{1,3}\d+:)[\w.]+:)?[\w.]*)!)?"
_COLUMN, _ROW, _TO = r"\$?[A-Z]{1,3}", r"\$?\d+", r"\.?:\.?"
_ADDRESS = rf"{_COLUMN}{_ROW}(?:{_TO}{_COLUMN}{_ROW})?|{_COLUMN}{_TO}{_COLUMN}|{_ROW}{_TO}{_ROW}"
_NAME, _BRACKETS = r"(?:[^\W\d]|\\)[\w.\\?]*", r"\[(?:'.|[^\[\]']|\[(?:'.|[^\]'])*\])*\]"
_TOKEN = re.compile(
    rf"""{_STRING} | (?:TRUE|FALSE)\b(?![.(!\[]) | \{{(?:{_STRING}|[^}}"])*\}}
    | {_SHEET}\#[A-Z][A-Z/0_]*[!?]?
    | (?P<address>{_SHEET}(?:{_ADDRESS}))(?![\w(\[!]|\.\w)
    | (?P<call>{_SHEET}{_NAME}|)\(
    | (?P<name>{_SHEET}(?:{_NAME}(?:{_BRACKETS})?|{_BRACKETS}))
    | [\d.]+(?:E[+-]?\d+)? | .""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
# How a file marks a newer function, a variable, or a function that is passed as a value.
_MARKS = re.compile(r"^(?:_xl(?:fn|ws|pm|eta)\.)+", re.IGNORECASE)


class Reference(NamedTuple):
    """An address, or else a defined name, a variable or a part of a table."""

    sheet: str | None
    text: str
    is_address: bool = False
    is_global: bool = False  # [0]!Tax is the workbook's Tax, though the sheet has its own.


class Call(NamedTuple):
    """A function's name in capitals is "" for plain brackets, and SINGLE for the @ operator."""

    name: str
    arguments: list["Expression"]
    applied_to: list["Expression"] | None = None  # The second brackets of LAMBDA(x, x + 1)(2).


Expression = list[str | Reference | Call]


@lru_cache(maxsize=4096)
def parse(formula: str) -> Expression:
    """A name for several areas lists them with commas and no brackets. It gets the brackets."""
    parts = _arguments(_TOKEN.finditer(formula.removeprefix("=")))
    return [Call("", parts)] if parts[1:] else parts[0]


@lru_cache(maxsize=4096)
def with_table_name(formula: str, table: str) -> str:
    """With Lots[Price] for Sheet1!Lots[Price], and for [Price] if `table` is Lots."""

    def named(token: re.Match[str]) -> str:
        sheet, text = split_sheet(token[0])
        is_external = "[" in (sheet or "") or ".xls" in (sheet or "")
        if token.lastgroup != "name" or not text.endswith("]") or is_external:
            return token[0]
        return table + text if text.startswith("[") else text

    return _TOKEN.sub(named, formula)


def can_give_range(call: Call) -> bool:
    """Whether its result can be one of its ranges, or a part of one. "" is plain brackets."""
    if call.name in ("IF", "IFS", "CHOOSE", "SWITCH"):
        # Where an array makes the choice, the result is an array.
        texts = (x.text if isinstance(x, Reference) else x for x in call.arguments[0])
        return not any(isinstance(x, str) and re.match(r"\{|[\w$]+:", x) for x in texts)
    return call.name in ("", "INDEX", "OFFSET", "XLOOKUP")


def has_reference_operator(expression: Expression) -> bool:
    """Whether it has A1:B2, A1# or an intersection, which is a space between two ranges."""
    outline = "".join(x if isinstance(x, str) and len(x) == 1 else "r" for x in expression)
    return bool(re.search(r"[:#]|r\s+r", outline))


def _arguments(tokens: Iterator[re.Match[str]]) -> list[Expression]:
    """The expressions between commas, up to the closing bracket."""
    arguments: list[Expression] = [[]]
    for token in tokens:
        nodes = arguments[-1]
        if token[0] == ")":
            break
        if token[0] == ",":
            arguments.append([])
        elif token.lastgroup == "call":
            call = Call(_MARKS.sub("", token["call"]).upper(), _arguments(tokens))
            match nodes:
                case [*_, Call("LAMBDA", parts, None)] if not call.name:
                    nodes[-1] = Call("LAMBDA", parts, applied_to=call.arguments)
                case _:
                    nodes.append(call)
        elif token.lastgroup:
            sheet, text = split_sheet(token[0])
            is_address, is_global = token.lastgroup == "address", token[0].startswith("[0]!")
            nodes.append(Reference(sheet, _MARKS.sub("", text), is_address, is_global))
        elif not token[0].isspace() or nodes:
            nodes.append(token[0])
    return [_with_intersections(nodes) for nodes in arguments]


def _with_intersections(nodes: Expression) -> Expression:
    """Make a call of each @, which takes in all of A1:INDEX(...) or A1#."""
    while nodes and isinstance(nodes[-1], str) and nodes[-1].isspace():
        nodes.pop()
    for start in reversed([index for index, node in enumerate(nodes) if node == "@"]):
        end = start + 2
        while end < len(nodes) and nodes[end] in (":", "#"):
            end += 2 if nodes[end] == ":" else 1
        nodes[start:end] = [Call("SINGLE", [nodes[start + 1 : end]])]
    return nodes
