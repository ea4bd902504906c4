"""The template workbooks, in the order of `bayes-xl template`'s list."""

from collections.abc import Callable
from dataclasses import dataclass

from bayes_xl.books.templates import (
    ab_planner,
    ab_test,
    bayes_rule,
    coherence,
    diagnostic_test,
    functions,
    priors,
    proportion,
    quality_control,
    rates_and_means,
    succession,
    trial_design,
    trial_monitoring,
)
from bayes_xl.books.templates.form import TemplateBook
from bayes_xl.errors import UsageError
from bayes_xl.formulas.expressions import Dialect


@dataclass(frozen=True)
class Template:
    """A workbook to reuse on one's own numbers.

    Its first page's answer must stay live without the add-in, unless it is not `portable`.
    """

    question: str
    lay_out: Callable[[TemplateBook], None]
    portable: bool = True

    def offers(self, dialect: Dialect) -> bool:
        return self.portable or dialect is not Dialect.PORTABLE

    def book(self, dialect: Dialect) -> TemplateBook:
        if not self.offers(dialect):
            raise UsageError(
                "This template has no portable form, as it shows the add-in's functions. "
                "Use --formulas addin, or --formulas values for a snapshot."
            )
        book = TemplateBook(self.question, dialect)
        self.lay_out(book)
        if book.workings.has_content:
            book.sheets.insert(-1, book.workings)  # before About
        return book


TEMPLATES = {
    "bayes-rule": Template("How much should the evidence change my mind?", bayes_rule.lay_out),
    "diagnostic-test": Template("What does a positive test mean?", diagnostic_test.lay_out),
    "coherence": Template("Can all my probabilities be right together?", coherence.lay_out),
    "succession": Template("Will it happen again?", succession.lay_out),
    "proportion": Template("How high is a rate, and what comes next?", proportion.lay_out),
    "quality-control": Template(
        "How bad is the defect rate? How many to inspect?", quality_control.lay_out
    ),
    "priors": Template("Which prior should I use, and does it matter?", priors.lay_out),
    "ab-planner": Template("How many subjects and days does an A/B test need?", ab_planner.lay_out),
    "ab-test": Template("Which of up to ten variants is best?", ab_test.lay_out),
    "trial-design": Template("How large a trial do I need?", trial_design.lay_out),
    "trial-monitoring": Template("Should a trial stop early or go on?", trial_monitoring.lay_out),
    "rates-and-means": Template(
        "How often does it happen, or what is the mean?", rates_and_means.lay_out
    ),
    "functions": Template(
        "What does each function take and give?", functions.lay_out, portable=False
    ),
}
