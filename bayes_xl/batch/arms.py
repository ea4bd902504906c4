"""How the rows of an experiment are compared: their groups, controls, strata and history."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress, pairwise

import numpy as np

from bayes_xl.batch.guesses import Control, choose_control
from bayes_xl.books.reports.model import Arms, History, Study
from bayes_xl.errors import BayesError
from bayes_xl.functions import FUNCTIONS
from bayes_xl.metrics import strata
from bayes_xl.metrics.statistics import Integers, Numbers
from bayes_xl.tables import BLANK_LABEL, Breakdown, Dataset
from bayes_xl.tables.labels import Coder
from bayes_xl.tables.text import listed, quoted, same_text, words

MOST_ARMS = FUNCTIONS["BETA_BEST"].most_entries
MOST_LISTED = 5
WORTH_A_WARNING = 0.02  # of the data, if it is left out. Less gets a note.
PERIODS = "the dates"
EXPOSURE_AS_COUNT = 1e9  # so large a total that any visible difference in shares counts


def with_arms(
    study: Study, dataset: Dataset, control: Control, shares: Mapping[str, float] | None
) -> Study:
    """The study as an experiment. `control` and `shares` are the whole table's, if it is split."""
    column = str(dataset.arm)
    study, cells, edges = _by_group(study, dataset, control.name, keeps_strays=bool(shares))
    labels, notes, warnings = study.labels[column], [*study.notes], [*study.warnings]
    if len({*labels}) == 1:
        return replace(study, notes=(*notes, "Only one arm has data here, so none is compared."))
    if (name := control.name) not in labels:
        other = choose_control([*{*labels}], None, column)
        note = f"“{name}” has no rows here, so “{other.name}” stands in as the control."
        control = other if same_text(other.name, name) else Control(other.name, note)
    names = in_order(labels, control.name)
    places = {name: place for place, name in enumerate(names)}
    of_row, counts = np.array([places[label] for label in labels]), np.diff(edges)
    if counts.max() > MOST_ARMS:
        raise BayesError(
            f'--arm compares up to {MOST_ARMS:,} arms in a group, and "{column}" has '
            f"{counts.max():,}: {some_of(names)}. To compare nothing, give --group instead."
        )

    sizes, arms = cells.statistics[0].size, of_row[cells.rows]
    groups = np.repeat(np.arange(len(counts)), counts)[cells.rows]
    subjects = _subjects(study, cells)
    keys = _hidden_strata(cells, subjects, groups, warnings)
    within = strata.numbered(groups, *keys.values())
    left_out = sizes[strata.arms_present(sizes, within, arms) < len(names)].sum() / sizes.sum()
    is_comparable = bool(left_out <= 0.5)
    if is_comparable and (keys or strata.shares_differ(subjects, within, arms, 0 * arms)):
        warnings.append(
            f"The arms' shares differ across {' and '.join(keys) or 'the groups'}, so the arms are "
            "compared within each, with the same weights for all. Plain totals could mislead."
        )
    if left_out and counts.max() == len(names):
        by_label = bool(keys.keys() - {PERIODS})
        rarest = names[np.bincount(arms, sizes > 0).argmin().item()]
        (warnings if left_out > WORTH_A_WARNING else notes).append(
            f"{100 * left_out:.3g}% of the table that was read is left out of the overall "
            f"comparison: its groups or periods lack an arm, most often “{rarest}”."
            + " To compare the others, leave that arm out with --exclude." * (len(names) > 2)
            + " To tell separate tests apart, give --group." * (not is_comparable and by_label)
        )
    warnings += _assumptions(study, control, is_comparable)

    controls = _control_rows(labels, edges, control.name, None if is_comparable else column)
    arm_counts = counts.repeat(counts)
    has_rivals = arm_counts > 1
    if keys:
        weighted = [
            strata.weighted(each, within, cells.rows, arm_counts) for each in cells.statistics
        ]
        # Arms that never shared a stratum keep their own data, and are not compared.
        has_rivals &= weighted[0].size > 0
        picked = np.arange(len(study)) + len(study) * ~has_rivals
        endpoints = (
            replace(endpoint, weighted=strata.stacked([own, endpoint.statistics])[picked])
            for endpoint, own in zip(study.endpoints, weighted, strict=True)
        )
        study = replace(study, endpoints=(*endpoints,))
    if is_comparable and cells.periods is not None:
        steady = strata.numbered(groups, *(key for name, key in keys.items() if name != PERIODS))
        study = replace(study, history=_history(cells, steady, arms, apart=PERIODS in keys))
    planned = tuple(shares[name] for name in names) if shares else None
    compared = Arms(column, names, of_row, edges, controls, has_rivals, is_comparable, planned)
    return replace(study, arms=compared, notes=(*notes,), warnings=(*warnings,))


def in_order(arms: Sequence[str], control: str) -> tuple[str, ...]:
    """Each arm once: the control, and then the others alphabetically."""
    return (*sorted({*arms}, key=lambda a: (a != control, a == BLANK_LABEL, a.casefold(), a)),)


def some_of(names: Sequence[str]) -> str:
    return listed(map(quoted, names), MOST_LISTED) or "none"


def _by_group(
    study: Study, dataset: Dataset, control: str, *, keeps_strays: bool
) -> tuple[Study, Breakdown, Integers]:
    """Sort the rows by group, and leave out empty ones and stray arms.

    Returns the study, its rows' breakdown, and each group's first row, with the end of the last.
    """
    sizes, arms = study.goal.statistics.size, study.labels[str(dataset.arm)]
    keys = zip([""] * len(study), *(study.labels[name] for name in dataset.group), strict=True)
    groups, unit = Coder().codes(keys), study.goal.metric.unit
    strays = set() if keeps_strays else _stray_arms(arms, groups, sizes, control)
    is_stray = np.array([arm in strays for arm in arms])
    is_tried = (sizes > 0) & ~is_stray
    rows = np.flatnonzero(is_tried)[np.argsort(groups[is_tried], kind="stable")]
    empty = np.flatnonzero(sizes == 0)
    untried = [" / ".join(study.labels[name][row] for name in study.naming) for row in empty]
    note = f"Left out for having no {unit}: {some_of(untried)}."
    warning = (
        f"Left out as too small to be an arm, with {sizes[is_stray].sum():,.6g} {unit} in all: "
        f"{some_of(sorted(strays))}. Mend a mistyped label, or give --shares to keep every arm."
    )

    statistics = tuple(each.statistics for each in study.endpoints)
    cells = dataset.breakdown or Breakdown(np.arange(len(study)), None, None, {}, statistics)
    kept, places = np.flatnonzero(is_tried[cells.rows]), np.zeros(len(study), np.int64)
    places[rows] = np.arange(len(rows))
    cells = Breakdown(
        places[cells.rows[kept]],
        None if cells.periods is None else cells.periods[kept],
        cells.every,
        {name: [texts[n] for n in kept.tolist()] for name, texts in cells.strata.items()},
        tuple(each[kept] for each in cells.statistics),
    )
    study = replace(
        study,
        labels={name: [texts[n] for n in rows.tolist()] for name, texts in study.labels.items()},
        endpoints=tuple(replace(e, statistics=e.statistics[rows]) for e in study.endpoints),
        notes=(*study.notes, *[note] * bool(untried)),
        warnings=(*study.warnings, *[warning] * bool(strays)),
    )
    return study, cells, np.flatnonzero(np.diff(groups[rows], prepend=-1, append=-1))


def _stray_arms(labels: list[str], groups: Integers, sizes: Numbers, control: str) -> set[str]:
    """The arms that are tiny beside the second-largest of their groups, as a typo's is.

    Kept, one would raise the bar, and put every stratum that lacks it out of the comparison.
    """
    order = np.lexsort([-sizes, groups])
    ranks = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    second = np.bincount(groups[order], sizes[order] * (ranks == 1))[groups]
    arms = (names := Coder()).codes(labels)
    own, beside = np.bincount(arms, sizes), np.bincount(arms, second)
    is_tiny = (own > 0) & ((own < beside / 1000) | (own < np.minimum(beside / 100, 10)))
    tiny = set(compress(names, is_tiny))
    # A control may be small by design, but "Control" beside a large "control" is a typo.
    is_typo = any(same_text(name, control) for name in names.keys() - tiny)
    return tiny if is_typo else tiny - {control}


def _subjects(study: Study, cells: Breakdown) -> Numbers:
    """The counts whose shares are tested. An exposure is none, but needless strata cost little."""
    for endpoint, statistics in zip(study.endpoints, cells.statistics, strict=True):
        if endpoint.metric.counts_subjects and statistics.size.any():
            return statistics.size
    scaled: Numbers = cells.statistics[0].size * EXPOSURE_AS_COUNT / cells.statistics[0].size.sum()
    return scaled


def _assumptions(study: Study, control: Control, is_comparable: bool) -> list[str]:
    warnings = []
    if {"before", "pre"} & {*words(control.name).split()}:
        warnings.append("Before and after is no experiment: any other change may explain this.")
    if control.note and is_comparable:
        warnings.append(control.note)
    if unsettled := [f"“{each.name}”" for each in study.endpoints if each.lower_is_better is None]:
        warnings.append(
            f"Higher is taken to be better for {listed(unsettled, MOST_LISTED)}. "
            "Give --higher or --lower with a metric's name to settle it."
        )
    return warnings


def _hidden_strata(
    cells: Breakdown, subjects: Numbers, groups: Integers, warnings: list[str]
) -> dict[str, Integers]:
    """The summed-away columns across which the arms' shares differ."""
    keys = {}
    for name, texts in cells.strata.items():
        key = strata.numbered(groups, Coder().codes(texts))
        if not strata.shares_differ(subjects, key, cells.rows, groups):
            continue
        is_shared = strata.arms_present(subjects, key, cells.rows) > 1
        if 2 * subjects[is_shared].sum() >= subjects.sum():
            keys[f"“{name}”"] = key
        else:  # such as the advertisements of each campaign
            warnings.append(
                f"Most values of “{name}” have one arm, so it may explain a difference."
            )
    if cells.periods is not None:
        key = strata.numbered(groups, cells.periods)
        if strata.is_ramped(cells.statistics[0], subjects, key, cells.rows, groups):
            keys[PERIODS] = key
    return keys


def _control_rows(labels: list[str], edges: Integers, control: str, own: str | None) -> Integers:
    """Each row's control. With `own`, the arms' column, a group that lacks it gets its own."""
    rows = []
    for start, stop in pairwise(edges.tolist()):
        arms = labels[start:stop]
        name = choose_control(arms, None, own).name if own and control not in arms else control
        rows.append(start + arms.index(name) if name in arms else -1)
    return np.repeat(rows, np.diff(edges))


def _history(cells: Breakdown, within: Integers, arms: Integers, *, apart: bool) -> History:
    goal, count = cells.statistics[0], arms.max() + 1
    periods, numbers = np.unique(np.asarray(cells.periods), return_inverse=True)
    sizes = goal.summed(numbers * count + arms, len(periods) * count).size.reshape(-1, count)
    so_far = strata.stacked([*strata.weighted_so_far(goal, within, arms, numbers, apart=apart)])
    return History(periods, str(cells.every), sizes.cumsum(0).ravel(), so_far)
