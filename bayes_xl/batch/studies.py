"""From the table that was read to the study of one workbook: its metrics, arms and names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

from bayes_xl.batch.arms import in_order, some_of, with_arms
from bayes_xl.batch.guesses import Control, choose_control, direction_from_name
from bayes_xl.batch.options import ReportOptions, read_prior, read_share, read_shares
from bayes_xl.books.reports.model import Endpoint, Settings, Study
from bayes_xl.errors import BayesError, UsageError
from bayes_xl.functions.domains import SHAPE
from bayes_xl.limits import MOST_METRICS
from bayes_xl.metrics.events import EVENTS, JEFFREYS
from bayes_xl.metrics.mean import MEAN, RANKED_MEAN, REFERENCE, fit_variation
from bayes_xl.metrics.metric import Metric, Prior
from bayes_xl.metrics.rate import RATE, fit_prior
from bayes_xl.metrics.statistics import MeanStatistics, RateStatistics, Statistics
from bayes_xl.tables import Dataset, Measure, same_text

MOST_NAMING_COLUMNS = 3
LONGEST_TITLE = 80
FITTED_IN_PARTS = Prior((), "Each workbook's prior variation is fitted to its own rows.")
CODE_HEADER = re.compile(r"(\b|_)(id|code|no|number)\.?$", re.IGNORECASE)


@dataclass(frozen=True)
class Plan:
    """What all the workbooks of a run share. The endpoints hold the whole table's statistics."""

    endpoints: tuple[Endpoint, ...]
    settings: Settings
    control: Control | None = None
    shares: Mapping[str, float] | None = None

    @property
    def notes(self) -> tuple[str, ...]:
        defined = (f"{each.description}." for each in self.endpoints)
        return *defined, *(each.prior.origin for each in self.endpoints if each.prior.is_fitted)


def with_goal_first(dataset: Dataset, goal: str | None) -> Dataset:
    if goal is None:
        return dataset
    first = _find("--goal", goal, dataset)
    order = sorted(range(len(dataset.measures)), key=lambda place: place != first)
    if breakdown := dataset.breakdown:
        breakdown = replace(breakdown, statistics=tuple(breakdown.statistics[n] for n in order))
    return replace(
        dataset,
        measures=tuple(dataset.measures[n] for n in order),
        breakdown=breakdown,
        parts={value: with_goal_first(part, goal) for value, part in dataset.parts.items()},
    )


def plan_studies(dataset: Dataset, options: ReportOptions, settings: Settings) -> Plan:
    if len(dataset.measures) > MOST_METRICS:
        raise BayesError(
            f"A report takes up to {MOST_METRICS} metrics, and {dataset.source} has "
            f"{len(dataset.measures):,}. Give their column as --group or --split-by instead."
        )
    directions = {_find("--lower", name, dataset): True for name in options.lower}
    for name in options.higher:
        if directions.setdefault(_find("--higher", name, dataset), False):
            raise UsageError(f'"{name}" is given to both --lower and --higher.')
    endpoints = tuple(
        _endpoint(measure, directions.get(place, options.lower_is_better), options)
        for place, measure in enumerate(dataset.measures)
    )
    _check_fit(endpoints, options, settings)
    if (column := dataset.arm) is None:
        return Plan(endpoints, settings)

    arms = in_order([*compress(dataset.labels[column], endpoints[0].statistics.size)], "")
    if len(arms) < 2:
        raise BayesError(
            f'--arm needs 2 or more arms that have data, and "{column}" has only {some_of(arms)}. '
            "To compare nothing, give --group instead."
        )
    control = choose_control(arms, options.control, column)
    shares = read_shares(options.shares, in_order(arms, control.name))
    return Plan(endpoints, settings, control, shares)


def make_study(dataset: Dataset, plan: Plan, part: str | None = None) -> Study:
    """`part` is the value of the split column that this dataset belongs to."""
    naming = _naming(dataset)
    pairs = zip(plan.endpoints, dataset.measures, strict=True)
    endpoints = tuple(_of_part(each, measure.statistics) for each, measure in pairs)
    title = _title(dataset, naming, part)
    study = Study(title, dataset.source, dataset.labels, naming, endpoints, plan.settings)
    study = replace(study, notes=dataset.notes, skipped=dataset.skipped, warnings=dataset.warnings)
    return with_arms(study, dataset, plan.control, plan.shares) if plan.control else study


def _of_part(endpoint: Endpoint, statistics: Statistics) -> Endpoint:
    """Unless `--prior fit` asks for it, a part's workbook learns nothing from the other parts."""
    if endpoint.prior == FITTED_IN_PARTS and isinstance(statistics, MeanStatistics):
        endpoint = replace(endpoint, prior=fit_variation(statistics))
    return replace(endpoint, statistics=statistics)


def _find(option: str, name: str, dataset: Dataset) -> int:
    """The place of the metric that an option names."""
    names = [measure.name for measure in dataset.measures]
    matches = [name] if name in names else [each for each in names if same_text(each, name)]
    if len(matches) != 1:
        raise UsageError(f'{option} is "{name}", but it must be a metric: {some_of(names)}.')
    return names.index(matches[0])


def _endpoint(measure: Measure, lower_is_better: bool | None, options: ReportOptions) -> Endpoint:
    if lower_is_better is None and options.arm is not None:
        lower_is_better = direction_from_name(measure, must_know=True)
    statistics = measure.statistics
    metric, prior = _metric_and_prior(statistics, options)
    if not statistics.size.any():
        raise BayesError(f'"{measure.name}" has no {metric.unit} to report on.')
    # Arms are summed over the groups, so with them it is the total that must fit.
    counts = statistics.size if metric.counts_subjects else statistics.total
    most = counts.sum(dtype=float) if options.arm else counts.max()
    if most + max(prior.parameters, default=0) > SHAPE.high:
        raise BayesError(
            f'{most:,.0f} in "{measure.name}" and the prior are more than the functions take: '
            f"a posterior's parameters must be {SHAPE.wording}."
        )
    return Endpoint(measure.name, measure.definition, metric, prior, lower_is_better, statistics)


def _metric_and_prior(statistics: Statistics, options: ReportOptions) -> tuple[Metric, Prior]:
    if isinstance(statistics, RateStatistics):
        return RATE, read_prior(options.prior) or fit_prior(statistics)
    if isinstance(statistics, MeanStatistics):
        prior = FITTED_IN_PARTS if options.split_by else fit_variation(statistics)
        return (MEAN, REFERENCE) if options.arm else (RANKED_MEAN, prior)
    return EVENTS, JEFFREYS


def _check_fit(endpoints: Sequence[Endpoint], options: ReportOptions, settings: Settings) -> None:
    """Refuse the options that these kinds of metric would have to ignore."""
    metrics = [endpoint.metric for endpoint in endpoints]
    if options.threshold is not None:
        read_share("--threshold", options.threshold, metrics[0].domain)
    if RATE not in metrics and options.prior != ReportOptions.prior:
        raise UsageError("--prior is for rates of successes, and this report has none.")
    if {*metrics} != {RATE} and settings.interval != ReportOptions.interval:
        raise UsageError("Means and events have central intervals only, so leave out --interval.")
    if options.shares is not None and not any(metric.counts_subjects for metric in metrics):
        raise UsageError("--shares checks counts of subjects, and an exposure is none.")


def _title(dataset: Dataset, naming: Sequence[str], part: str | None) -> str:
    subject = dataset.measures[0].title
    title = f"{subject} by {' and '.join(naming)}" if naming else f"{subject} in {dataset.source}"
    title = title[0].upper() + title[1:]
    if part is not None:
        title = f"{part}: {title if naming else subject}"
    return title if len(title) <= LONGEST_TITLE else title[: LONGEST_TITLE - 1] + "…"


def _naming(dataset: Dataset) -> tuple[str, ...]:
    """The label columns that name a row: the keys, or the first few that tell the rows apart."""
    candidates = tuple(name for name in dataset.labels if name != dataset.split_by)
    if dataset.group or dataset.arm:
        return candidates
    if len(candidates) > 1 and CODE_HEADER.search(candidates[0]):  # a name reads better than a code
        names = {name for name in dataset.labels[candidates[1]] if name[:1].isalpha()}
        if len(names) == len(dataset):
            return candidates[1:2]
    for size in range(1, min(len(candidates), MOST_NAMING_COLUMNS)):
        keys = zip(*(dataset.labels[name] for name in candidates[:size]), strict=True)
        if len(set(keys)) == len(dataset):
            return candidates[:size]
    return candidates[:MOST_NAMING_COLUMNS]
