"""The Summary of rows that stand alone: the best and the worst, and who passes the threshold."""

from dataclasses import dataclass

from bayes_xl.books.cells import Cell, Column
from bayes_xl.books.formulas import Dialect, Expr, Known, fn, join, xl
from bayes_xl.books.guards import guarded
from bayes_xl.books.phrases import a_probability, count, percent, sentence, typed_percent
from bayes_xl.books.reports.calculating import Valued, calculate
from bayes_xl.books.reports.chart import IntervalChart
from bayes_xl.books.reports.comparison import FEWEST_TRIALS
from bayes_xl.books.reports.extracts import MOST_SHOWN, ranked_rows
from bayes_xl.books.reports.frame import Frame
from bayes_xl.books.reports.other_priors import OtherPriors, add_other_priors, moves
from bayes_xl.books.reports.wording import quoted, rate
from bayes_xl.books.styles import CHANCE, COUNT
from bayes_xl.core.arrays import Floats


@dataclass(frozen=True)
class Shown:
    """The cells of one row of the ranking, and the entry of Results that it first shows."""

    entry: int
    name: Cell
    successes: Cell
    trials: Cell
    mean: Cell
    lower: Cell
    upper: Cell
    passes: Cell | None = None

    @property
    def spread(self) -> Expr:
        """The interval's width, or 1 once a guard has hidden the interval."""
        return xl.IFERROR(self.upper - self.lower, 1)


def summarise_rates(frame: Frame) -> None:
    passing = _count_passing(frame)
    ranking = _add_ranking(frame)
    if len(ranking) == 1:
        _describe_one(frame, ranking[0])
        frame.add_notes()
    else:
        frame.headline(_say_passing(frame, passing) if passing else _say_best(frame, ranking[0]))
        _describe_ends(frame, ranking[0], ranking[-1], passing)
        frame.add_notes()
        frame.add_rule(FEWEST_TRIALS)


def _count_passing(frame: Frame) -> Cell | None:
    passes, inputs = frame.results.estimates.passes, frame.inputs
    if passes is None or len(frame.study) == 1:
        return None
    passing = _passing(frame, passes.all, passes.values)
    label = f"Rows credibly {inputs.side} threshold"
    return frame.page.result(label, passing, COUNT, name="RowsPassing")


def _add_ranking(frame: Frame) -> list[Shown]:
    """The chart, and the table of the rows from best to worst."""
    study, page, inputs = frame.study, frame.page, frame.inputs
    size = min(len(study), MOST_SHOWN)
    title = f"Estimated rates, {inputs.best} first" if size > 1 else "Estimated rate"
    if len(study) > size:
        title = f"The {size // 2} {inputs.best} and the {size // 2} {inputs.worst} estimated rates"
    subject = " / ".join(study.naming) or "Row"
    chart = IntervalChart(page, title, "Row", size, beside=True)

    page.heading(title)
    table = page.table(size)
    names = table.labels(subject, [])
    extract = ranked_rows(table, frame.results, frame.complete, inputs.lower_is_better)
    extract.fill_names(names, [frame.results.labels[name] for name in study.naming])
    estimates = frame.results.estimates
    successes, trials, mean, lower, upper = extract.repeat_estimates(estimates)
    columns = [names, successes, trials, mean, lower, upper]
    if estimates.passes:
        columns.append(extract.repeat(f"P({inputs.side} threshold)", estimates.passes, CHANCE))
    chart.plot(table, names, mean, lower, upper, estimates.rate_format)
    rows = zip(extract.entries, *(column.cells for column in columns), strict=True)
    return [Shown(*row) for row in rows]


def _describe_one(frame: Frame, row: Shown) -> None:
    inputs = frame.inputs
    headline = sentence("The estimated rate is {mean}.", mean=rate(row.mean, row.spread))
    if row.passes and inputs.threshold:
        headline = sentence(
            "There is {chance} that the rate is {side} {threshold} {direction}.",
            chance=a_probability(row.passes),
            side=inputs.side,
            threshold=typed_percent(inputs.threshold),
            direction=inputs.direction,
        )
    frame.headline(headline)
    frame.finding(sentence("The rate is about {details}.", details=_details(frame, row)))

    priors = add_other_priors(frame)
    alpha, beta = fn.BETA_UPDATE(priors.alpha, priors.beta, row.successes, row.trials).results
    interval, rates = inputs.interval_of(alpha, beta), frame.results.estimates.rate_format
    means = priors.table.results("Mean", _mean_under(priors, row), rates)
    priors.table.workings("Lower", interval["lower"], rates)
    priors.table.workings("Upper", interval["upper"], rates)
    if inputs.threshold:
        chance = inputs.passes_threshold(alpha, beta)
        moved = priors.table.results(f"P({inputs.side} threshold)", chance, CHANCE)
        frame.finding(moves("that probability", moved, percent))
    else:
        frame.finding(moves("the estimate", means, rate))


def _say_passing(frame: Frame, passing: Cell) -> Expr:
    inputs = frame.inputs
    assert inputs.threshold
    return sentence(
        "In {passing} of {rows} rows, the probability of a rate {side} {threshold} "
        "is at least {level} {direction}.",
        passing=count(passing),
        rows=count(frame.rows),
        side=inputs.side,
        threshold=typed_percent(inputs.threshold),
        level=typed_percent(inputs.level),
        direction=inputs.direction,
    )


def _say_best(frame: Frame, best: Shown) -> Expr:
    """The top of the ranking, claimed no more firmly than the data allow."""
    end = frame.inputs.best
    lower, upper = frame.results.estimates.lower, frame.results.estimates.upper
    bottom, top = lower.values[best.entry], upper.values[best.entry]
    overlapping = Known(
        xl.SUMPRODUCT((lower.all <= best.upper) * (upper.all >= best.lower)),
        int(((lower.values <= top) & (upper.values >= bottom)).sum()),
    )
    claim = sentence(
        "{name} has the {end} estimated rate, {mean}{doubt}.",
        name=quoted(best.name),
        end=end,
        mean=rate(best.mean, best.spread),
        doubt=xl.IF(overlapping > 1, ", but its interval overlaps another", ""),
    )
    unsure = f"Too few trials to say which row has the {end} rate."
    return xl.IF(_owes_its_place_to_the_prior(frame, best, end), unsure, claim)


def _describe_ends(frame: Frame, best: Shown, worst: Shown, passing: Cell | None) -> None:
    inputs, rates = frame.inputs, frame.results.estimates.rate_format
    priors = add_other_priors(frame)
    means = []
    for row, end in (best, inputs.best), (worst, inputs.worst):
        weak = _owes_its_place_to_the_prior(frame, row, end)
        frame.finding(
            sentence(
                "{end}: {name}, at {details}.{doubt}",
                end=end.capitalize(),
                name=quoted(row.name),
                details=_details(frame, row),
                doubt=xl.IF(weak, " Too few trials: the prior puts it there.", ""),
            )
        )
        means.append(priors.table.results(f"Mean of {end} row", _mean_under(priors, row), rates))
    if passing:
        subject = f"the number of rows credibly {inputs.side} the threshold"
        frame.finding(moves(subject, _add_passing_under(frame, priors), count))
    else:
        frame.finding(moves(join("the estimate for ", quoted(best.name)), means[0], rate))


def _details(frame: Frame, row: Shown) -> Expr:
    return sentence(
        "{mean} ({successes} of {trials}), "
        "and between {lower} and {upper} with {level} probability",
        mean=rate(row.mean, row.spread),
        successes=count(row.successes),
        trials=count(row.trials),
        lower=rate(row.lower, row.spread),
        upper=rate(row.upper, row.spread),
        level=typed_percent(frame.inputs.level),
    )


def _owes_its_place_to_the_prior(frame: Frame, row: Shown, end: str) -> Expr:
    """Whether the prior takes the row further towards that end than its data do."""
    observed = row.successes / row.trials
    by_prior, by_data = row.mean - observed, observed - frame.rate
    mostly_prior = (
        by_prior > xl.MAX(0, by_data) if end == "highest" else by_prior < xl.MIN(0, by_data)
    )
    return xl.IF(row.trials < FEWEST_TRIALS.cell, True, mostly_prior)


def _mean_under(priors: OtherPriors, row: Shown) -> Expr:
    return fn.LAPLACE_RULE(row.successes, row.trials, priors.alpha, priors.alpha + priors.beta)


def _add_passing_under(frame: Frame, priors: OtherPriors) -> Column:
    """How many rows pass the threshold under each prior."""
    inputs, estimates = frame.inputs, frame.results.estimates
    successes, trials = estimates.successes, estimates.trials
    alphas, betas = priors.alpha + successes.all, priors.beta + (trials.all - successes.all)
    chances = inputs.passes_threshold(alphas, betas)
    if frame.book.dialect is Dialect.ADDIN:  # Calc hands an add-in no sums of ranges
        posteriors = fn.BETA_UPDATE(priors.alpha, priors.beta, successes.all, trials.all)
        chances = inputs.passes_threshold(posteriors, None)

    counts = []
    for alpha, beta in priors.shapes:
        under_prior = inputs.passes_threshold(
            Valued(alphas, alpha + successes.values),
            Valued(betas, beta + (trials.values - successes.values)),
        )
        counts.append(_passing(frame, chances, calculate(under_prior)[0]))
    return priors.table.results(f"Rows credibly {inputs.side}", counts, COUNT)


def _passing(frame: Frame, chances: Expr, values: Floats) -> Known:
    """How many of these probabilities reach the level."""
    formula = guarded(frame.complete, xl.SUMPRODUCT(1 * (chances >= frame.inputs.level)))
    return Known(formula, int((values >= frame.inputs.settings.level).sum()))
