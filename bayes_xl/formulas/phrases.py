"""Sentences, and the numbers in them. These use FIXED, as TEXT's codes vary with the locale."""

from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from string import Formatter
from textwrap import wrap

from bayes_xl.formulas.expressions import Expr, Term, cases, join, xl

SMALLEST_SHOWN = 0.00001  # of probabilities


@lru_cache(maxsize=256)
def wrapped(text: str, letters: int) -> tuple[str, ...]:
    """The lines of a fixed text, which the books of a batch mostly share."""
    return tuple(wrap(text, letters))


def sentence(wording: str, **terms: Term) -> Expr:
    """A text formula: `sentence("The rate is {rate}.", rate=percent(mean))`.

    Users' text must come from a cell, as a term, and never be part of the wording.
    """
    pieces: list[Term] = []
    for words, field, _, _ in Formatter().parse(wording):
        for piece in words, terms[field] if field else "":
            if isinstance(piece, str) and pieces and isinstance(pieces[-1], str):
                pieces[-1] += piece
            elif piece != "":
                pieces.append(piece)
    return join(*pieces)


def quoted(name: Expr) -> Expr:
    return join("“", name, "”")


def on_one_line(text: Expr, texts: Iterable[str], letters: int) -> Expr:
    """One of these texts. A long one loses its middle, since long names often begin alike."""
    if max(map(len, texts)) <= letters:
        return xl.CLEAN(text)
    short = join(xl.LEFT(text, letters // 2), "…", xl.RIGHT(text, (letters - 1) // 2))
    return xl.CLEAN(xl.IF(xl.LEN(text) > letters, short, text))


def percent(share: Expr, decimals: Term = 1, smallest: float = SMALLEST_SHOWN) -> Expr:
    """A share such as 98.9% or 0.0030%, or "less than" the smallest. It is never 0% or 100%."""
    least = (100 * Decimal(str(smallest))).normalize()
    for_two_digits = -1 - xl.INT(xl.LOG10(xl.MIN(share, 1 - share)))
    return cases(
        (share < smallest, f"less than {least:f}%"),
        (share > 1 - smallest, f"more than {100 - least}%"),
        otherwise=xl.FIXED(100 * share, xl.MAX(decimals, for_two_digits)) & "%",
    )


def fine_percent(rate: Expr, decimals: Term = 1) -> Expr:
    """An estimated rate. Unlike a probability, it still matters at a few in a billion."""
    return percent(rate, decimals, smallest=1e-11)


def exact_percent(share: Expr, decimals: Term = 1) -> Expr:
    """A share that can be exactly 0% or 100%, as when evidence rules a hypothesis out."""
    otherwise = fine_percent(share, decimals)
    return cases((share.equals(0), "0%"), (share.equals(1), "100%"), otherwise=otherwise)


def a_probability(share: Expr) -> Expr:
    """Such as "a 98.9% probability" or "an 85.0% probability"."""
    whole = xl.INT(xl.ROUND(100 * share, 1))
    vowel = xl.OR(whole.equals(8), whole.equals(11), whole.equals(18), xl.INT(whole / 10).equals(8))
    return join(xl.IF(vowel, "an ", "a "), percent(share), " probability")


def between(lower: Expr, upper: Expr) -> Expr:
    """Such as "between 54.4% and 92.7%", with enough decimals to tell the two apart."""
    decimals = decimals_for(lower, upper)
    return join("between ", fine_percent(lower, decimals), " and ", fine_percent(upper, decimals))


def decimals_for(lower: Expr, upper: Expr) -> Expr:
    """The decimals that percentages within this interval deserve."""
    return xl.MAX(1, -1 - xl.INT(xl.LOG10(xl.MAX(upper - lower, 1e-7))))


def decimals_to_tell_apart(first: Expr, second: Expr) -> Expr:
    """The fewest decimals at which two percentages differ, unless they are all but equal."""
    gap = xl.ABS(first - second)
    return xl.IF(gap < 1e-10, 1, xl.MAX(1, -2 - xl.INT(xl.LOG10(gap))))


def typed_percent(share: Expr) -> Expr:
    """A setting as it was typed, such as 95% or 2.5%."""
    return xl.ROUND(100 * share, 10) & "%"


def signed_percent(change: Expr, decimals: Term = 1) -> Expr:
    """A lift, such as +12.5%."""
    return join(xl.IF(change > 0, "+", ""), xl.FIXED(100 * change, decimals), "%")


def count(value: Expr) -> Expr:
    """A count, such as 1,084. A weighted one keeps a decimal."""
    return xl.FIXED(value, xl.IF(value.equals(xl.INT(value)), 0, 1))


def number(value: Expr, digits: int = 3) -> Expr:
    """A quantity of any size, whole or to at least that many significant digits."""
    decimals = xl.MAX(0, digits - 1 - xl.INT(xl.LOG10(xl.ABS(value))))
    return xl.FIXED(value, xl.IF(value.equals(xl.INT(value)), 0, xl.MIN(decimals, 15)))


def to_precision(value: Expr, doubt: Expr) -> Expr:
    """A quantity, with the decimals that show two digits of the doubt about it."""
    return xl.FIXED(value, xl.MEDIAN(0, 1 - xl.INT(xl.LOG10(doubt)), 15))
