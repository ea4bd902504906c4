"""Where formulon differs from Excel. A test fails for each entry that it no longer needs."""

import re
from collections.abc import Callable
from html import escape, unescape

from bayes_xl.cells.addresses import Area, cell_area, cell_position
from bayes_xl.limits import COLUMNS, ROWS
from bayes_xl.xlsx.engine.syntax import Call, Expression, with_table_name
from bayes_xl.xlsx.names import Names

# The condition under which a call would give #NUM! for a limit. {0} is its first argument.
LIMITS = dict.fromkeys(["SEQUENCE", "RANDARRAY", "MAKEARRAY"], "({0})*({1})>2^20")
LIMITS |= dict.fromkeys(["CHISQ.INV.RT", "CHIINV"], "({0}>0)*({0}<1E-10)")
LIMITS |= {"EXPAND": "({1})*({2})>2^20", "MUNIT": "({0})*1>2^10"}
# Calls that it gets wrong: the places of the arguments to test, the condition, and the end of the
# message. {0} is the argument under test, and {1} the first.
_IS_ARRAY = "ROWS({0})*COLUMNS({0})>1"
_SHORT_RANGE = (
    [2],
    "OR(ROWS({0})<ROWS({1}),COLUMNS({0})<COLUMNS({1}))",
    "a last range that is smaller than its first: make them the same size",
)
REFUSALS = {
    "AVERAGEIF": _SHORT_RANGE,
    "SUMIF": _SHORT_RANGE,
    "OFFSET": ([1, 2, 3, 4], _IS_ARRAY, "an array of offsets or sizes: use a cell for each"),
    "INDIRECT": (
        [0],
        f"OR({_IS_ARRAY}," + 'COUNT(FIND({{"[[","[#","[@"}},{0})))',
        "several addresses at once, or a part of a table other than one column",
    ),
}
# Arguments that it takes for 0 when they are left empty, as in SEQUENCE(,4).
DEFAULTS = {
    ("ADDRESS",): {2: "1", 3: "TRUE"},
    ("CEILING.MATH", "CEILING.PRECISE", "FLOOR.MATH", "FLOOR.PRECISE"): {1: "1"},
    ("FIXED",): {1: "2"},
    ("GROWTH", "LINEST", "LOGEST", "TREND"): {1: "SEQUENCE(ROWS({0}),COLUMNS({0}))"},
    ("RANDARRAY",): {0: "1", 1: "1", 3: "1"},
    ("SEQUENCE",): {0: "1", 1: "1", 2: "1", 3: "1"},
}
# The formula that replaces a call, by its name and its number of arguments. "It" is formulon.
REPLACEMENTS = {
    # It makes INT(4.35*100) 434.
    ("INT", 1): "FLOOR.MATH({0})",
    # It stops at 1e-16. One step of Newton's method, on a log scale, restores a tiny quantile.
    ("BETA.INV", 3): "LET(_x,BETA.INV({0},{1},{2}),_p,BETA.DIST(_x,{1},{2},TRUE),"
    "IF(_x>1E-6,_x,IFERROR(_x*(({0})/_p)^(_p/_x/BETA.DIST(_x,{1},{2},FALSE)),_x)))",
    # It multiplies truth values.
    ("MMULT", 2): "LET(_a,{0},_b,{1},IF(OR(ISLOGICAL(_a),ISLOGICAL(_b)),#VALUE!,MMULT(_a,_b)))",
    # It needs the bins in order.
    ("FREQUENCY", 2): "LET(_data,VSTACK({0}),_all,VSTACK({1}),"
    "IF(COUNT(_all)<2,FREQUENCY(_data,_all),"
    "LET(_bins,TOCOL(IF(ISNUMBER(_all),_all,NA()),2),_n,ROWS(_bins),"
    "SORTBY(FREQUENCY(_data,SORT(_bins)),VSTACK(SORTBY(SEQUENCE(_n),_bins),_n+1)))))",
}
# Arguments that Excel evaluates as arrays in any formula, as in LOOKUP(2,1/(A:A<>""),A:A).
ARRAYS = {"AGGREGATE": [2], "INDEX": [0], "LOOKUP": [1, 2], "XLOOKUP": [1, 2], "XMATCH": [1]}
ARRAYS |= {x: [0, 1, 2] for x in ("FILTER", "FREQUENCY", "GROWTH", "LINEST", "LOGEST", "TREND")}
ARRAYS |= {x: list(range(1, 255, 2)) for x in ("MINIFS", "MAXIFS")}
# Functions in which it takes no 3-D reference, and how each lays the sheets' ranges together.
STACKS = dict.fromkeys(["TEXTJOIN", "TOCOL", "TOROW", "VSTACK"], "VSTACK") | {"HSTACK": "HSTACK"}
# Functions in which it takes no union of ranges, as in IRR((A1,C1:C9)).
_TAKES_NO_UNION = re.compile(r"FREQUENCY|M?IRR|(PERCENT)?RANK(\.\w+)?|TEXTJOIN")
_MAY_GIVE_RANGE = re.compile("|CHOOSE|COLUMN|IFS?|INDEX|INDIRECT|LET|OFFSET|ROW|SWITCH|XLOOKUP")
_AGGREGATE = re.compile("AVERAGE|COUNT|MAX|MEDIAN|MIN|PRODUCT|SUM")
# A whole column or row, in short or in full, or a variable for one.
_WHOLE = r"(![A-Z]+:[A-Z]+|!\d+:\d+|![A-Z]+1:[A-Z]+1048576|!A\d+:XFD\d+|_range\d)"
_WHOLE_RANGE, _VARIABLE = rf"'(?:[^']|'')*'{_WHOLE}", r"^[^\W\d][\w.]*$"
_MAY_BE_WHOLE = rf"{_WHOLE}|{_VARIABLE}|INDIRECT\("
_RESHAPING = "BYCOL BYROW CHOOSECOLS CHOOSEROWS DROP SORT TAKE TOCOL TOROW TRANSPOSE UNIQUE"
# These functions cut A:A at its last used row. For each: the pattern of an argument that makes the
# cut matter, and the arguments that must then be kept whole. FILTER and XLOOKUP fail only beside
# an argument that they do not cut, such as ISNUMBER(A:A) or a variable.
_CUTTING = dict.fromkeys(_RESHAPING.split(), (_MAY_BE_WHOLE, slice(1))) | {
    "HSTACK": (_MAY_BE_WHOLE, slice(None)),
    "SORTBY": (_MAY_BE_WHOLE, slice(None)),
    "MAP": (_MAY_BE_WHOLE, slice(-1)),
    "FILTER": (rf"\w\(.*{_WHOLE}|{_VARIABLE}", slice(2)),
    "XLOOKUP": (rf"^(?!{_WHOLE_RANGE}$).*({_MAY_BE_WHOLE})", slice(1, 3)),
}
_WITH_BRACKETS = re.compile(  # A cell whose formula has a square bracket.
    rb"""(?P<tags>r=["'](?P<address>[A-Z]+\d+)[^>]*>\s*<f\b[^>]*>)"""
    rb"(?P<formula>[^<\[]*\[[^<]*)"
)
_ERROR_CRITERION = re.compile(r'"(?:=|<>)?(#(?:N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!))"')


def loadable(xml: bytes, is_builtin: Callable[[str], object]) -> bytes:
    """A part of a file, without what formulon would misread."""
    if root := re.match(rb"(?:[^<]*<\?.*?\?>)?\s*<(\w+:)(?:work|sst|table|style)", xml):
        xml = re.sub(rb"(</?)" + root[1], rb"\1", xml)  # It knows no namespace prefixes.
    if b"]!" in xml or b".xla" in xml:  # It cannot copy down a call of an add-in: [1]!NAME(.
        xml = re.sub(rb"(\[\d+\]|'[^'<>]*\.xlam?'|\b[\w.]+\.xlam?)!(?=[\w.]+\()", b"", xml)
    if b"</f>" in xml:  # It cuts off a number's 16th digit, so that A1=0.16666666666666666 fails.
        xml = re.sub(rb"([=(,])(\d+\.\d{14,})", lambda x: b"%s%.15G" % (x[1], float(x[2])), xml)
    # It refuses a cell that has a type and no value.
    xml = re.sub(
        rb' t="[bdes]"(?=[^>]*(/>|>(<f[^>]*(/>|>[^<]*</f>))?(<v ?/>|<v></v>)?</c>))', b"", xml
    )
    # A defined name such as Rate would hide the function RATE.
    name = rb'<definedName [^>]*?\bname="([\w.]+)|<definedName name="([\w.]+)'
    return re.sub(name, lambda x: x[0] + b"_" * bool(is_builtin((x[1] or x[2]).decode())), xml)


def with_table_names(xml: bytes, sheet: str, names: Names) -> bytes:
    """A sheet with Lots[Price] where a script wrote [Price] or Sheet1!Lots[Price].

    formulon cannot parse those, and forgets that the cells loaded before such a formula read it.
    """

    def named(cell: re.Match[bytes]) -> bytes:
        table = names.table_at(cell_area(sheet, cell_position(cell["address"].decode())))
        formula = with_table_name(unescape(cell["formula"].decode()), table.name if table else "")
        return cell["tags"] + escape(formula, quote=False).encode()

    return _WITH_BRACKETS.sub(named, xml) if b"[" in xml else xml


def true_intersections(expression: Expression, is_array: bool = False) -> Expression:
    """An ordinary formula with @ only where Excel has it: before a range, where one value belongs.

    formulon also puts it before arrays, as in SUM(COUNTIF(A:A,{"a","b"})).
    """
    nodes: Expression = []
    for node in expression:
        if not isinstance(node, Call):
            nodes.append(node)
            continue
        arrays = ARRAYS.get(node.name, ())
        parts = [
            true_intersections(x, is_array or n in arrays) for n, x in enumerate(node.arguments)
        ]
        match node.name, parts[0]:
            case "SINGLE", [Call(name)] if not _MAY_GIVE_RANGE.fullmatch(name):
                nodes += parts[0]
            case "SINGLE", [first, *_] if is_array or isinstance(first, str):
                nodes += parts[0]
            case _:
                nodes.append(node._replace(arguments=parts))
    return nodes


def corrected_arguments(name: str, arguments: list[str]) -> list[str]:
    """A call's arguments, with defaults spelt out, and in forms that formulon reads rightly."""
    defaults = next((values for names, values in DEFAULTS.items() if name in names), {})
    texts = [x or defaults.get(n, "").format(*arguments) for n, x in enumerate(arguments)]
    for index, text in enumerate(texts):
        if _AGGREGATE.fullmatch(name) and text.startswith(("INDEX(", "XLOOKUP(")):
            texts[index] = f"VSTACK({text})"  # Or a blank cell would count as 0, and text fail.
        elif name in ("ROW", "COLUMN") and text.startswith("INDIRECT("):
            texts[index] = f"INDEX({text},0,0)"  # Or a whole column would give only its first row.
        elif re.fullmatch("[A-Z]+IFS?", name) and (error := _ERROR_CRITERION.fullmatch(text)):
            # It looks for the text of the error, so give it that.
            is_same = f"IFERROR(ERROR.TYPE(_x)=ERROR.TYPE({error[1]}),FALSE)"
            texts[index - 1] = f'LET(_x,{texts[index - 1]},IF({is_same},"{error[1]}",_x))'
    return texts


def union(areas: list[str], function: str) -> str:
    """Several areas as one argument: a column of their cells, if the function needs that."""
    if _TAKES_NO_UNION.fullmatch(function):
        return f"VSTACK({','.join(f'TOCOL({area})' for area in areas)})"
    return f"({','.join(areas)})"


def summed_area(tested: Area, last: Area) -> Area:
    """The last range of SUMIF or AVERAGEIF, at the size of the first, as Excel takes it.

    formulon extends only a single cell, and then misses changes to the cells that it added.
    """
    rows, columns = tested.shape
    return last.resized(min(rows, ROWS - last.top), min(columns, COLUMNS - last.left))


def whole_arguments(name: str, arguments: list[str]) -> list[int]:
    """The places of the arguments whose whole columns must keep the blank rows below the data."""
    pattern, part = _CUTTING.get(name, ("", slice(0)))
    if not any(re.search(pattern, text) for text in arguments[part]):
        return []
    return [n for n in range(len(arguments))[part] if re.search(_MAY_BE_WHOLE, arguments[n])]


def in_full(text: str) -> str:
    """With A1:A1048576 for A:A, which formulon would cut at its last used row. Likewise rows."""
    text = re.sub(r"'!([A-Z]+):([A-Z]+)\b", r"'!\g<1>1:\g<2>1048576", text)
    return re.sub(r"'!(\d+):(\d+)", r"'!A\1:XFD\2", text)
