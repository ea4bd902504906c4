"""From the counts that were read to the rows of one workbook: its arms, control and names."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from bayes_xl.books.reports.model import Arms, Integers, Skipped, Study
from bayes_xl.errors import BayesError, UsageError
from bayes_xl.functions import FUNCTIONS
from bayes_xl.tables import BLANK_LABEL, Columns, Counts, same_text
from bayes_xl.tables.text import listed, quoted

CONTROL_NAMES = ("control", "original", "baseline", "placebo", "a")  # in order of preference
MOST_ARMS = FUNCTIONS["BETA_BEST"].most_entries or 0
MOST_NAMING_COLUMNS = 3
MOST_LISTED = 5
LONGEST_TITLE = 80


@dataclass(frozen=True)
class Design:
    """What all the workbooks of a run share. `success` is the outcome that the user named."""

    source: str
    success: str | None
    control: str | None


def choose_control(counts: Counts, requested: str | None) -> str | None:
    """The control of the whole table, or None without arms. The order of the rows has no say."""
    if (column := counts.columns.arm) is None:
        return None
    arms = sorted(set(compress(counts.labels[column], counts.trials)), key=_alphabetical)
    if not 2 <= len(arms) <= MOST_ARMS:
        raise BayesError(
            f'--arm needs from 2 to {MOST_ARMS:,} arms that have trials, and "{column}" has '
            f"{len(arms):,}: {_listed(arms)}. To compare nothing, give --group instead."
        )
    if requested is None:
        usual = (arm for name in CONTROL_NAMES for arm in arms if same_text(arm, name))
        return next(usual, arms[0])
    matches = [requested] if requested in arms else [a for a in arms if same_text(a, requested)]
    if len(matches) != 1:
        raise UsageError(
            f'--control is "{requested}", but it must be one arm of "{column}" that has trials: '
            f"{_listed(matches or arms)}."
        )
    return matches[0]


def make_study(counts: Counts, design: Design, part: str | None = None) -> Study:
    """`part` is the value of the split column that these counts belong to."""
    columns, labels, notes = counts.columns, counts.labels, list(counts.notes)
    successes, trials, arms = counts.successes, counts.trials, None
    naming = _naming(counts)
    if columns.arm is not None and design.control is not None:
        notes += _note_untried(counts, naming)
        rows, edges = _rows_by_group(counts)
        labels = {name: [texts[row] for row in rows.tolist()] for name, texts in labels.items()}
        successes, trials = successes[rows], trials[rows]
        arms = _arms(columns.arm, labels[columns.arm], design.control, edges)
        if arms is None:
            notes.append("Only one arm has trials here, so there is nothing to compare.")

    subject, measure = describe_measure(columns, design.success)
    title = f"{subject} by {' and '.join(naming)}" if naming else f"Rates in {design.source}"
    title = title[0].upper() + title[1:]
    if part is not None:
        title = f"{part}: {title if naming else subject}"
    if len(title) > LONGEST_TITLE:
        title = title[: LONGEST_TITLE - 1] + "…"
    skipped = skipped_rows(counts)
    return Study(
        title,
        design.source,
        measure,
        labels,
        naming,
        successes,
        trials,
        arms,
        tuple(notes),
        skipped,
    )


def skipped_rows(counts: Counts) -> tuple[Skipped, ...]:
    return tuple((bad.row, bad.column, bad.value, bad.why) for bad in counts.skipped)


def _naming(counts: Counts) -> tuple[str, ...]:
    """The label columns that name a row: the keys, or the first few that tell the rows apart."""
    columns = counts.columns
    candidates = tuple(name for name in counts.labels if name != columns.split_by)
    if columns.group or columns.arm:
        return candidates
    for size in range(1, min(len(candidates), MOST_NAMING_COLUMNS)):
        keys = zip(*(counts.labels[name] for name in candidates[:size]), strict=True)
        if len(set(keys)) == len(counts):
            return candidates[:size]
    return candidates[:MOST_NAMING_COLUMNS]


def _note_untried(counts: Counts, naming: Sequence[str]) -> list[str]:
    rows = np.flatnonzero(counts.trials == 0).tolist()
    names = [" / ".join(counts.labels[name][row] for name in naming) for row in rows]
    return [f"Left out for having no trials: {_listed(names)}."] if names else []


def _rows_by_group(counts: Counts) -> tuple[Integers, Integers]:
    """The rows that have trials, with each group's brought together, and the groups' edges."""
    keys = [counts.labels[name] for name in counts.columns.group]
    numbers: dict[tuple[str, ...], int] = {}
    groups = np.zeros(len(counts), np.int64)
    if keys:
        groups[:] = [numbers.setdefault(key, len(numbers)) for key in zip(*keys, strict=True)]
    tried = np.flatnonzero(counts.trials)
    rows = tried[np.argsort(groups[tried], kind="stable")]
    return rows, np.flatnonzero(np.diff(groups[rows], prepend=-1, append=-1))


def _arms(column: str, labels: Sequence[str], control: str, edges: Integers) -> Arms | None:
    names = sorted(set(labels), key=lambda name: (name != control, _alphabetical(name)))
    places = {name: place for place, name in enumerate(names)}
    of_row = np.array([places[label] for label in labels])
    return Arms(column, control, tuple(names), of_row, edges) if len(names) > 1 else None


def describe_measure(columns: Columns, success: str | None) -> tuple[str, str]:
    """What is counted, in a word for the title and in full."""
    if columns.outcome is not None:
        subject = f"{columns.outcome} = {success}" if success else columns.outcome
        return subject, f"the share of subjects whose “{columns.outcome}” is {success or 'yes'}"
    whole = columns.trials or f"{columns.successes}” plus “{columns.failures}"
    return str(columns.successes), f"“{columns.successes}” out of “{whole}”"


def _alphabetical(label: str) -> tuple[bool, str, str]:
    return label == BLANK_LABEL, label.casefold(), label


def _listed(names: Sequence[str]) -> str:
    return listed(map(quoted, names), MOST_LISTED) or "none"
