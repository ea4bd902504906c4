"""Rates and users' names, as they read in a sentence."""

from bayes_xl.books.formulas import Expr, Term, join, xl

LONGEST_NAME = 36
MOST_DECIMALS = 12


def rate(share: Expr, spread: Term = 1) -> Expr:
    """A percentage that shows two digits of its distance from 0% and 100%, and of `spread`."""
    decimals = xl.IFERROR(-1 - xl.INT(xl.LOG10(xl.MIN(share, 1 - share, spread))), 1)
    return xl.FIXED(100 * share, xl.MEDIAN(1, decimals, MOST_DECIMALS)) & "%"


def quoted(name: Expr) -> Expr:
    return join("“", name, "”")


def clipped(text: Expr, letters: int = LONGEST_NAME) -> Expr:
    """A text on one line. A long one loses its middle, since long names often begin alike."""
    start, end = _kept(letters)
    short = join(xl.LEFT(text, start), "…", xl.RIGHT(text, end))
    return xl.CLEAN(xl.IF(xl.LEN(text) > letters, short, text))


def clipped_text(text: str, letters: int) -> str:
    """The value of `clipped`."""
    start, end = _kept(letters)
    short = f"{text[:start]}…{text[-end:]}" if len(text) > letters else text
    return "".join(letter for letter in short if letter >= " ")


def _kept(letters: int) -> tuple[int, int]:
    return letters // 2, (letters - 1) // 2
