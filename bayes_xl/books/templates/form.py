"""What a template is laid out on: pages that ask for inputs and give their answer in sentences."""

from collections.abc import Callable, Sequence
from functools import cached_property
from string import Formatter

from bayes_xl.books.layout.book import Book
from bayes_xl.books.layout.page import NO_ANSWER, WIDTHS, Page
from bayes_xl.books.layout.references import Cell, Column, Row
from bayes_xl.cells import number_formats as formats
from bayes_xl.formulas import phrases
from bayes_xl.formulas.expressions import Dialect, Expr, Term, expr, fn, xl
from bayes_xl.formulas.portable import NEEDS_ADDIN, Fallback
from bayes_xl.functions.domains import OPEN_PROBABILITY, SHAPE, Choice, Number

WHOLE_COUNT = Number(0, 1e9, "a whole number from 0 to a billion", whole=True)
AT_LEAST_ONE = Number(1, 1e9, "a whole number from 1 to a billion", whole=True)
ZERO_OR_ONE = Number(0, 1, "0 or 1", whole=True)
COUNTS = 500  # the most terms in a sum
MOST_TRIALS = 100_000_000  # past this, differences of GAMMALN keep fewer than 6 digits

CONSTANT_RATE = "The trials share one rate, and their order tells you nothing."
UNIFORM_PRIOR = (
    "The prior says what you believed before the data. Alpha and beta count as successes and "
    "failures seen earlier, and 1 and 1 make every rate equally plausible."
)
IN_WORDS: dict[str, Callable[[Expr], Expr]] = {  # how a sentence shows a cell, by its format
    formats.GENERAL: expr,
    formats.COUNT: phrases.count,
    formats.DECIMAL: phrases.number,
    formats.ANY_SIZE: phrases.number,
    formats.PERCENT: phrases.percent,
    formats.CHANCE: phrases.percent,
    formats.FINE_PERCENT: phrases.fine_percent,
    formats.TYPED_PERCENT: phrases.typed_percent,
}

Field = tuple[str, float, str]  # an input's label, its example value and its defined name
Pair = tuple[Expr, Expr]  # alpha and beta, or successes and trials


class Workings(Page):
    """The sheet for the data of charts and searches. It widens to fit its widest table."""

    def __init__(self) -> None:
        about = "The numbers behind the charts and sentences. There is nothing to type here."
        super().__init__("Workings", "Workings", about, (240, *[110] * 30))
        self._appendix: list[Row] = []

    @cached_property
    def counts(self) -> Column:
        """A column of 0, 1, 2 and so on, the index of Beta-binomial sums. It is not printed."""
        start = len(self.rows)
        table = self.section("The counts that sums of probabilities run over", COUNTS)
        self._appendix = self.rows[start:]
        del self.rows[start:]
        return table.labels("Count", range(COUNTS))

    def complete(self, *, is_live: bool) -> None:
        self.end_printing()
        self.rows += self._appendix
        self.widths = self.widths[: 1 + max(7, *(cell.column for cell in self.cells))]
        self._headings = dict.fromkeys(self._headings, len(self.widths))
        super().complete(is_live=is_live)


class Form(Page):
    """A page with inputs. Pages that share a layout set a `prefix` for their defined names."""

    workings: Workings  # which its book gives it
    prefix = ""

    def ask_percent(
        self, label: str, value: float, name: str, domain: Number = OPEN_PROBABILITY
    ) -> Cell:
        return self.input(label, value, domain, formats.TYPED_PERCENT, name=name)

    def ask_count(self, label: str, value: float, name: str, domain: Number = WHOLE_COUNT) -> Cell:
        number_format = formats.COUNT if domain.whole else formats.GENERAL
        return self.input(label, value, domain, number_format, name=name)

    def ask_counts(self, part: Field, whole: Field, domain: Number = WHOLE_COUNT) -> Pair:
        """Two counts, of which the first cannot exceed the second, such as successes and trials."""
        successes, trials = self.ask_count(*part, domain), self.ask_count(*whole, domain)
        self.require(successes <= trials, f'"{part[0]}" cannot be more than "{whole[0]}".')
        return successes, trials

    def ask_whether(self, question: str, answer: str, name: str, note: str = "") -> Expr:
        """Whether the user answers "yes"."""
        cell = self.input(question, answer, Choice(("no", "yes")), name=name, note=note)
        return cell.equals("yes")

    def ask_prior(self, name: str = "Prior", beta: float = 1) -> Pair:
        shapes = (
            self.input("Prior alpha", 1, SHAPE, name=f"{name}Alpha"),
            self.input("Prior beta", beta, SHAPE, name=f"{name}Beta"),
        )
        self.limit_without_addin(*shapes)
        return shapes

    def limit_without_addin(self, *counts: Expr) -> None:
        """Ask for the add-in where these inputs are too large for GAMMALN and BETA.DIST.

        At shapes of 1e12, Calc is out by 0.001 in a mixture's weight, and 0.3% in a Bayes factor.
        """
        advice = f'A prior or count over {MOST_TRIALS:,} {NEEDS_ADDIN}: run "bayes-xl install".'
        self.require(Fallback(expr(True), xl.MAX(*counts) <= MOST_TRIALS), advice)

    def show_posterior(self, prior: Sequence[Term], counts: Pair) -> Pair:
        """Alpha and beta after the counts, as two lines of workings."""
        alpha, beta = fn.BETA_UPDATE(*prior, *counts).results
        return self.working("Posterior alpha", alpha), self.working("Posterior beta", beta)

    def say(self, wording: str, **terms: Term) -> Expr:
        """A sentence. Each field is one of `terms`, or the defined name of a cell on this page.

        `say("The rate is below {UpperBound}.")` shows that cell as its number format suggests.
        """
        fields = {field for _, field, _, _ in Formatter().parse(wording)}
        for cell in self.cells:
            if cell.name and cell.name in fields:
                terms[cell.name] = IN_WORDS[cell.number_format](cell)
        return phrases.sentence(wording, **terms)

    def answer(
        self, name: str, text: str | Expr, otherwise: Term = NO_ANSWER, **terms: Term
    ) -> None:
        """The headline, under a defined name. `text` is a formula, or wording for `say`."""
        self.headline(text if isinstance(text, Expr) else self.say(text, **terms), name, otherwise)

    def remark(self, wording: str, only_if: Expr | None = None, **terms: Term) -> None:
        """A further line under the headline, from wording for `say`."""
        text = self.say(wording, **terms)
        self.finding(text if only_if is None else xl.IF(only_if, text, ""))

    def complete(self, *, is_live: bool) -> None:
        super().complete(is_live=is_live)
        for cell in self.cells:
            if cell.name and cell is not self.check:
                cell.name = self.prefix + cell.name


class TemplateBook(Book):
    """A workbook that works with the add-in and without. Its pages share one Workings sheet."""

    def __init__(self, title: str, dialect: Dialect) -> None:
        super().__init__(title, dialect, falls_back=True)
        self.workings = Workings()

    def page(
        self, name: str, title: Term | None, subtitle: Term = "", widths: Sequence[int] = WIDTHS
    ) -> Form:
        page = Form(name, title, subtitle, widths)
        page.workings = self.workings
        self.sheets.append(page)
        return page
