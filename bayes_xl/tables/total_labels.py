"""The labels that people give to total rows."""

import re
from enum import IntEnum
from functools import lru_cache

from bayes_xl.tables.text import fold

FALSE_TOTAL = "it is labelled as a total but does not add up"

_WORDS = (
    "(?:grand |sub-? ?|overall )?totals?|sum|summe|gesamt(?:summe|ergebnis)?|insgesamt|"
    "zwischensumme|(?:eind|sub)?totaal|totale|totalt|totaux|total (?:général|general|geral)|"
    "sous-total|somme|suma|summa|razem|celkem|итого|всего|合计|合計|总计|総計|합계"
)
_SURE = re.compile(rf"\W*(?:{_WORDS})\W*(?:\(.*\))?|totals?: .*")
_MAYBE = re.compile(r"\(?all\)?|all users|overall|totals?\W.*|.*\W(?:sub)?total|.* ergebnis")
# Every label above holds one of these, and a search for them is far quicker than a match.
_STEMS = (
    "tota", "sum", "somme", "gesamt", "ergebnis", "razem", "celkem", "all\n", "all)", "all ",
    "итого", "всего", "计", "計", "합계",
)  # fmt: skip


class Claim(IntEnum):
    """How plainly a label says that its row is a total."""

    NONE = 0
    MAYBE = 1  # "All" or "Total Wine": a total only if it adds up.
    SURE = 2  # "Total": a bad row unless it adds up.


@lru_cache(maxsize=4096)
def claim(label: str) -> Claim:
    folded = fold(label)
    if _SURE.fullmatch(folded):
        return Claim.SURE
    return Claim.MAYBE if _MAYBE.fullmatch(folded) else Claim.NONE


def claims(labels: list[str]) -> dict[str, Claim]:
    """Those of many labels that make a claim."""
    joined = "\n".join(labels).lower() + "\n"
    stems = [stem.strip() for stem in _STEMS if stem in joined]
    if not stems:
        return {}
    likely = (label for label in set(labels) if any(stem in label.lower() for stem in stems))
    return {label: made for label in likely if (made := claim(label))}
