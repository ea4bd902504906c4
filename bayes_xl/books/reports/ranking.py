"""The Summary of rows that stand alone: the best and the worst, and who passes the threshold."""

from collections.abc import Callable

import numpy as np

from bayes_xl.books.layout.book import Book
from bayes_xl.books.layout.guards import guarded
from bayes_xl.books.layout.references import Cell, Column
from bayes_xl.books.layout.table import Table
from bayes_xl.books.reports.frame import Frame
from bayes_xl.books.reports.funnel import Funnel
from bayes_xl.books.reports.league_table import Shown, add_league_table, add_ranks, value_axis
from bayes_xl.books.reports.model import Study
from bayes_xl.books.reports.results import as_numbers
from bayes_xl.cells.number_formats import CHANCE, COUNT
from bayes_xl.formulas.expressions import Expr, Term, cases, join, xl
from bayes_xl.formulas.phrases import a_probability, count, percent, sentence, typed_percent
from bayes_xl.metrics.decision import FEWEST_NONZERO, FEWEST_TRIALS, Limit
from bayes_xl.metrics.metric import Terms

LARGEST_PULL = Limit("LargestPull", 0.1, "Prior's largest share of a finding")
MANY_ROWS = 10  # enough to fit a prior to
FUNNEL_HEIGHT = 430  # pixels
EXTENTS = {"upper": "at most {upper}", "lower": "at least {lower}"}
TWO_SIDED = "between {lower} and {upper}"


class Ranking(Frame):
    """The Summary of a ranking, in a form for many rows, for one, or for none with an estimate."""

    def __init__(self, book: Book, study: Study) -> None:
        super().__init__(book, study)
        self.keys = add_ranks(self)
        self.ranked = int(np.isfinite(as_numbers(self.keys.values)).sum())
        if self.ranked > 1:
            self._summarise_rows()
        elif self.ranked:
            self._summarise_row()
        else:
            self.add_notes()
            wording = "No row has enough {unit}, with values that differ, for an estimate."
            self.headline(sentence(wording, unit=self.metric.unit))

    def _summarise_row(self) -> None:
        """The page for a single row, or for the only one that has data."""
        (row,) = add_league_table(self, self.keys, 1)
        under_priors = self._add_row_under_priors(row) if self.metric.parameters else None
        self.add_notes()

        noun = self.metric.noun
        subject = join(f"The {noun} of ", row.name) if self.keys.size > 1 else f"The {noun}"
        estimate = join(subject, " is ", self._details(row), ".")
        if row.passes:
            wording = "There is {chance} that the {noun} is {target} {direction}."
            self.headline(self._of_threshold(wording, chance=a_probability(row.passes)))
            self.finding(estimate)
        else:
            self.headline(estimate)
        if under_priors and row.passes:
            self.finding(self._say_range("that probability", under_priors, percent))
        elif under_priors:
            self.finding(self._say_range("the estimate", under_priors, self.metric.phrase))

    def _summarise_rows(self) -> None:
        goal, metric, passes = self.goal, self.metric, self.results.estimates.passes
        if passes:
            label, rows = f"Rows credibly {goal.words.side} threshold", passes.all.differs("")
            counted = self._count_passing(passes.all, rows)
            passing = self.page.result(label, counted, COUNT, name="RowsPassing")
        best, *_, worst = add_league_table(self, self.keys, self.ranked)
        self.page.heading("Do the rows differ by more than chance?")
        space = self.page.keep_space(FUNNEL_HEIGHT)
        under_priors = self._add_ends_under_priors(best, worst) if metric.parameters else None
        self.add_notes()

        self.add_limits(FEWEST_TRIALS, LARGEST_PULL if metric.parameters else FEWEST_NONZERO)
        best_is_weak = self._add_weakness(best, goal.words.best)
        worst_is_weak = self._add_weakness(worst, goal.words.worst)
        funnel = Funnel(self)
        all_tied = best.mean.equals(worst.mean)
        if passes:
            self.headline(self._say_passing(passing, passes))
        else:
            same = f"All the rows have the same estimated {metric.noun}, " & self._say(best) & "."
            self.headline(xl.IF(all_tied, same, self._say_best(best, best_is_weak)))
        first = self._say_row(
            goal.words.best.capitalize(), best, self._doubt(best, best_is_weak, funnel)
        )
        self.finding(xl.IF(all_tied, "The rows are tied, so none ranks above another.", first))
        lead_in = xl.IF(all_tied, "For example", goal.words.worst.capitalize())
        doubt = xl.IF(all_tied, "", self._doubt(worst, worst_is_weak, funnel))
        self.finding(self._say_row(lead_in, worst, doubt))
        if under_priors:
            self.finding(self._say_sensitivity(under_priors, best_is_weak))
        space.draw(funnel.chart(value_axis(self, f"Observed {metric.noun}")))

    def _add_row_under_priors(self, row: Shown) -> Column:
        """Returns the row's probability of passing under each prior, or else its mean."""
        goal, inputs, (table, priors) = self.goal, self.inputs, self.add_other_priors()
        means = self._add_mean_under(table, priors, row, "Mean")
        posterior = self.metric.posterior(priors, row.statistics)
        ends = self.metric.interval(posterior, inputs.level, self.settings.interval)
        for header, end in zip(("Lower", "Upper"), ends, strict=True):
            table.workings(header, end, goal.number_format)
        if inputs.threshold is None:
            return means
        passes = self.metric.passes(posterior, inputs.threshold, below=goal.is_lower)
        return table.results(f"P({goal.words.side} threshold)", passes, CHANCE)

    def _add_ends_under_priors(self, best: Shown, worst: Shown) -> Column:
        """Returns how many rows pass under each prior, or else the best row's mean."""
        goal, (table, priors) = self.goal, self.add_other_priors()
        means = self._add_mean_under(table, priors, best, f"Mean of {goal.words.best} row")
        self._add_mean_under(table, priors, worst, f"Mean of {goal.words.worst} row")
        if self.inputs.threshold is None:
            return means
        below = self.metric.each_below(priors, self.ranges, self.inputs.threshold)
        counted = self._count_passing(below if goal.is_lower else 1 - below)
        return table.results(f"Rows credibly {goal.words.side}", counted, COUNT)

    def _add_mean_under(self, table: Table, priors: Terms, row: Shown, header: str) -> Column:
        mean = self.metric.mean(self.metric.posterior(priors, row.statistics))
        return table.results(header, mean, self.goal.number_format)

    def _add_weakness(self, row: Shown, end: str) -> Cell:
        """Whether the row has scant data, or the prior pulls it further that way than they do."""
        metric = self.metric
        if metric.parameters:
            observed = metric.observed(row.statistics)
            by_prior, by_data = row.mean - observed, observed - self.overall
            if end == "lowest":
                by_prior, by_data = observed - row.mean, self.overall - observed
            is_pulled = by_prior > xl.MAX(LARGEST_PULL.cell * metric.magnitude(row.mean), by_data)
            is_weak = xl.IF(metric.is_scant(row.statistics, self.totals), True, is_pulled)
        else:  # no prior steadies a mean, so it must stand on its own values
            is_weak = metric.is_scant(row.statistics, row.statistics)
        return self.page.working(f"Too little data in the {end} row", is_weak)

    def _count_passing(self, chances: Expr, is_counted: Term = 1) -> Expr:
        """How many of these probabilities reach the level."""
        return guarded(self.complete, xl.SUMPRODUCT(is_counted * (chances >= self.inputs.level)))

    def _say_passing(self, passing: Cell, passes: Column) -> Expr:
        """How many rows pass, and how many by the prior alone: 0 of 1 passes a 1% threshold."""
        doubt: Term = ""
        if self.metric.parameters and self.inputs.threshold:
            total = self.metric.total(self.ranges)
            needed = self.inputs.threshold * self.metric.size(self.ranges)
            excess = needed - total if self.goal.is_lower else total - needed
            is_short = excess < 5e-7  # room for rounding, so that 29% of 100 is 29
            counted = self._count_passing(passes.all, is_short * passes.all.differs(""))
            unseen = self.page.working("Rows that pass on the prior alone", counted, COUNT)
            doubt = xl.IF(unseen > 0, join("; in ", count(unseen), ", by the prior alone"), "")
        return self._of_threshold(
            "In {passing} of {rows} rows, the probability of a {noun} {target} "
            "is at least {level} {direction}{doubt}.",
            passing=count(passing),
            rows=count(self.rows),
            level=typed_percent(self.inputs.level),
            doubt=doubt,
        )

    def _of_threshold(self, wording: str, **terms: Term) -> Expr:
        """A sentence that may also use {noun}, {direction} and {target}, such as "above 5%"."""
        assert self.inputs.threshold
        target = join(f"{self.goal.words.side} ", self.metric.typed(self.inputs.threshold))
        direction = f"({self.goal.words.better} is better)"
        return sentence(wording, noun=self.metric.noun, target=target, direction=direction, **terms)

    def _say_best(self, best: Shown, is_weak: Cell) -> Expr:
        """The top of the ranking, claimed no more firmly than the data allow."""
        end, metric, estimates = self.goal.words.best, self.metric, self.results.estimates
        overlaps = (estimates.lower.all <= best.upper) * (estimates.upper.all >= best.lower)
        is_ranked = 1 if self.keys is estimates.mean else self.keys.all.differs("")
        overlapping = xl.SUMPRODUCT(is_ranked * overlaps) - 1
        others = self.page.working(f"Intervals that overlap the {end}", overlapping, COUNT)
        doubt = cases(
            (others.equals(0), ""),
            (others.equals(1), ", but its interval overlaps another"),
            otherwise=join(", but its interval overlaps ", count(others), " others"),
        )
        claim = join(best.name, f" has the {end} estimated {metric.noun}, ", self._say(best), doubt)
        unsure = f"Too few {metric.unit} to say which row has the {end} {metric.noun}."
        return xl.IF(is_weak, unsure, claim & ".")

    def _doubt(self, row: Shown, is_weak: Cell, funnel: Funnel) -> Expr:
        """A caution on the top or bottom row, since chance alone puts some row in each place."""
        is_chance = funnel.may_be_chance(row.statistics)
        return cases(
            (is_weak, f" Its place rests on too few {self.metric.unit}."),
            (is_chance, f" Its gap from the overall {self.metric.noun} may be chance."),
            otherwise="",
        )

    def _say_row(self, lead_in: Term, row: Shown, doubt: Expr) -> Expr:
        said = join(lead_in, ": ", row.name, ", ", self._details(row), ".", doubt)
        emptied = f"A row now has no {self.metric.unit}: delete it to rank the others."
        return xl.IF(self.metric.size(row.statistics) > 0, said, emptied)

    def _say_sensitivity(self, under_priors: Column, best_is_weak: Cell) -> Expr:
        goal = self.goal
        if self.inputs.threshold:
            subject = f"the number of rows credibly {goal.words.side} the threshold"
            said = self._say_range(subject, under_priors, count)
        else:
            subject = f"the estimate for the {goal.words.best} row"
            said = self._say_range(subject, under_priors, self.metric.phrase)
        if len(self.study) < MANY_ROWS or goal.prior.is_fitted or not self.metric.counts_subjects:
            return said
        return said & xl.IF(best_is_weak, " --prior fit would pull small rows to the rest.", "")

    def _say_range(
        self, subject: str, under_priors: Column, phrase: Callable[[Expr], Expr]
    ) -> Expr:
        """How far a finding moves under other priors. Its ends go among the workings."""
        least = self.page.working("Least under other priors", phrase(xl.MIN(under_priors.all)))
        most = self.page.working("Most under other priors", phrase(xl.MAX(under_priors.all)))
        moves = join("runs from ", least, " to ", most)
        extent = xl.IF(least.equals(most), "stays at " & least, moves)
        return join(f"Under other priors, {subject} ", extent, ".")

    def _details(self, row: Shown) -> Expr:
        """The estimate and its interval. The observed value is given too, as a prior moves it."""
        metric, extent = self.metric, EXTENTS.get(self.settings.interval, TWO_SIDED)
        evidence = metric.evidence(row.statistics)
        if metric.parameters:
            evidence = join(evidence, " (", self._say(row, metric.observed(row.statistics)), ")")
        return sentence(
            "estimated at {mean}, from {evidence}, and " + extent + " with {level} probability",
            mean=self._say(row),
            evidence=evidence,
            lower=self._say(row, row.lower),
            upper=self._say(row, row.upper),
            level=typed_percent(self.inputs.level),
        )

    def _say(self, row: Shown, value: Expr | None = None) -> Expr:
        """The row's mean, or another of its values, with the digits that its interval deserves."""
        return self.metric.phrase(value or row.mean, row.upper - row.lower)
