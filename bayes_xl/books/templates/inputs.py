"""The inputs that several templates ask for."""

from bayes_xl.books.cells import Cell
from bayes_xl.books.formulas import Expr, Term, fn
from bayes_xl.books.page import Page
from bayes_xl.books.styles import COUNT, GENERAL, TYPED_PERCENT
from bayes_xl.functions.domains import OPEN_PROBABILITY, SHAPE, Number

WHOLE_COUNT = Number(0, 1e9, "a whole number from 0 to a billion", whole=True)
WEIGHTED_COUNT = Number(0, 1e9, "a number from 0 to a billion")
AT_LEAST_ONE = Number(1, 1e9, "a whole number from 1 to a billion", whole=True)

CONSTANT_RATE = "The trials share one rate, and their order tells you nothing."
UNIFORM_PRIOR = (
    "The prior says what you believed before the data. Alpha and beta count as successes and "
    "failures seen earlier, and 1 and 1 make every rate equally plausible."
)

Question = tuple[str, float, str]  # the label, the example's value and the defined name


def ask_share(page: Page, question: Question, domain: Number = OPEN_PROBABILITY) -> Cell:
    label, value, name = question
    return page.input(label, value, domain, TYPED_PERCENT, name=name)


def ask_count(page: Page, question: Question, domain: Number = WHOLE_COUNT) -> Cell:
    label, value, name = question
    return page.input(label, value, domain, COUNT if domain.whole else GENERAL, name=name)


def ask_counts(
    page: Page, part: Question, whole: Question, domain: Number = WHOLE_COUNT
) -> tuple[Cell, Cell]:
    """Successes and trials, by whatever names."""
    successes, trials = ask_count(page, part, domain), ask_count(page, whole, domain)
    page.require(successes <= trials, f'"{part[0]}" cannot be more than "{whole[0]}".')
    return successes, trials


def ask_prior(
    page: Page, name: str = "Prior", alpha: float = 1, beta: float = 1
) -> tuple[Expr, Expr]:
    return (
        page.input("Prior alpha", alpha, SHAPE, name=f"{name}Alpha"),
        page.input("Prior beta", beta, SHAPE, name=f"{name}Beta"),
    )


def show_posterior(
    page: Page, prior: tuple[Term, Term], counts: tuple[Expr, Expr]
) -> tuple[Expr, Expr]:
    """Alpha and beta after the counts, as two lines of workings."""
    alpha, beta = fn.BETA_UPDATE(*prior, *counts).results
    return page.working("Posterior alpha", alpha), page.working("Posterior beta", beta)
