"""The labels that people give to total rows."""

import re
from enum import IntEnum

from bayes_xl.tables.text import fold

_TOTAL = (
    "(?:grand |sub-? ?|overall )?totals?|sum|summe|gesamt(?:summe|ergebnis)?|insgesamt|"
    "zwischensumme|(?:eind|sub)?totaal|totale|totalt|totaux|total (?:général|general|geral)|"
    "sous-total|somme|suma|summa|razem|celkem|итого|всего|合计|合計|总计|総計|합계"
)
_ALL = "all|any|alle|tous|toutes|todos|todas|tutti|overall|combined|both|everyone"
_EVERYBODY = "users|visitors|traffic|patients|subjects|respondents|persons|people|ages|sexes|groups"
# Every label with a mark has one of these, which are far quicker to try. DuckDB runs the HINT.
_WITHIN = re.compile("tota|sum|somme|gesamt|ergebnis|razem|celkem|итого|всего|计|計|합계")
_AT_START = re.compile(rf"\W*(?:{_ALL}|average|mean|null|na)\b|[\s*_.–—-]*$")
HINT = f"(?i){_WITHIN.pattern}|^(?:{_AT_START.pattern})"


class Mark(IntEnum):
    """How plainly a label says that its row is a total."""

    NONE = 0
    BLANK = 1  # Also a dash, or the NULL of SQL's ROLLUP.
    LOOKALIKE = 2  # "Total Wine" or "All Saints"
    ALL = 3  # "All", "All devices" or "North Total"
    TOTAL = 4  # "Total" or "Grand total"
    SCOPED = 5  # "Total: Account", in which Google Ads sums rows that need not be listed


def mark_of(label: str, column_name: str = "") -> Mark:
    """The column's name tells "All devices", in a column of devices, from "All Saints"."""
    if not (_WITHIN.search(lower := label.lower()) or _AT_START.match(lower)):
        return Mark.NONE
    text = fold(label)
    noun = text.partition(" ")[2]
    if re.fullmatch(r"[\s*_.–—-]*|null|na", text):
        return Mark.BLANK
    if re.fullmatch(r"totals?: .+", text):
        return Mark.SCOPED
    if re.fullmatch(rf"\W*(?:{_TOTAL})\W*(?:\(.*\))?", text):
        return Mark.TOTAL
    if re.fullmatch(rf"\W*(?:{_ALL})\W*|.*\W(?:(?:sub)?total|ergebnis)", text):
        return Mark.ALL
    if not re.fullmatch(rf"(?:{_ALL}|totals?)\W.*", text):
        return Mark.NONE
    names_the_column = len(noun) > 3 and noun[:4] in fold(column_name)
    return Mark.ALL if names_the_column or re.fullmatch(_EVERYBODY, noun) else Mark.LOOKALIKE
