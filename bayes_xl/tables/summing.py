"""Sums the rows that count into a Dataset: by group and arm, and by period and stratum."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from bayes_xl.core.limits import LARGEST_SHAPE
from bayes_xl.errors import BayesError, UsageError
from bayes_xl.limits import MOST_METRICS, ROWS_BELOW_HEADER
from bayes_xl.metrics.statistics import Integers
from bayes_xl.tables.label_checks import note_lookalikes, shown_labels
from bayes_xl.tables.labels import number_rows
from bayes_xl.tables.model import BLANK_LABEL, Breakdown, Dataset, Measure, SkippedRow
from bayes_xl.tables.numbers import are_words
from bayes_xl.tables.periods import period_length, periods_of
from bayes_xl.tables.roles import KEYS, TIME_NAME
from bayes_xl.tables.row_keys import OTHER
from bayes_xl.tables.scanned_table import ScannedTable
from bayes_xl.tables.text import listed, plural, quoted, words

_ARM_NAME = re.compile(r"(\w+ )?(variant|variation|arm|treatment)( (id|name))?")
_TEST_NAME = re.compile(r"(\w+ )?(test|experiment)( id| name| key)?")


class Summing:
    """Makes the Dataset of a table and of its parts. `measures` have an entry for each row."""

    def __init__(self, table: ScannedTable, measures: list[Measure]) -> None:
        self._table = table
        self._is_kept, self._keys = table.is_kept, table.columns.of(*KEYS)
        self._measures = _by_metric(table, measures)
        self._shown = shown_labels(table, measures[0].statistics)
        self._strata = _strata(table)
        self._every = table.options.every
        if table.days is not None:
            self._every = self._every or period_length(table.days[table.kept])

    def dataset(self, skipped: list[tuple[SkippedRow, int | None]]) -> Dataset:
        """`skipped` pairs each bad row with its row of the table, or None if its cells shifted."""
        table = self._table
        whole = self._part(np.arange(len(table)), [bad for bad, _ in skipped])
        for name in (table.names[column] for column in table.columns["split_by"]):
            codes, bad_rows = self._shown[name].codes, defaultdict(list)
            for bad, row in skipped:
                bad_rows[None if row is None else codes[row]].append(bad)
            parts = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes)))
            for code in dict.fromkeys(codes[table.kept].tolist()):
                part = self._part(parts[code], bad_rows[code])
                whole.parts[part.labels[name][0]] = part
        if max(len(whole.parts), *map(len, whole.parts.values() or [whole])) > ROWS_BELOW_HEADER:
            raise table.too_many_results()
        notes = [*whole.notes, *table.source.grid.notes, *table.row_filter.notes()]
        arms = [name for name in table.names if _ARM_NAME.fullmatch(words(name))]
        if arms and not table.columns["arm"]:
            notes.append(f"To compare arms as an experiment, give --arm {quoted(arms[0])}.")
        return replace(whole, notes=tuple(notes))

    def _part(self, own: Integers, skipped: list[SkippedRow]) -> Dataset:
        table, rows = self._table, own[self._is_kept[own]]
        names, columns, row_count = table.names, table.columns, int(table.repeats[rows].sum())
        results = firsts = np.arange(len(rows))
        if table.columns.are_summed:
            results, firsts = number_rows(len(rows), (k.codes[rows] for k in self._shown.values()))
        labels = {name: texts.take(rows[firsts]) for name, texts in self._shown.items()}
        summed = [m.statistics[rows].summed(results, len(firsts)) for m in self._measures]
        numbers = table.row_numbers[rows[firsts]]
        largest = np.max([s.arrays[0] for s in summed] + [summed[0].size], axis=0)
        for number in numbers[largest > LARGEST_SHAPE]:
            raise BayesError(f"The result that starts in row {number} has over 1e12 trials.")

        by = f" by {listed(names[column] for column in self._keys)}" if self._keys else ""
        notes = [
            f"Summed {plural(row_count, 'row')}{by}." if row_count > len(firsts) else "",
            *(note_lookalikes(names[column], labels[names[column]]) for column in self._keys),
            *(note(own) for note in table.notes),
            f"Skipped {plural(len(skipped), 'bad row')}." if skipped else "",
        ]
        warnings = (*table.source.hidden_row_warnings(), *(each(own) for each in table.warnings))
        if (share := len(skipped) / (len(skipped) + row_count)) > 0.1:
            warnings += (f"{share:.0%} of the rows were bad and are left out: a possible bias.",)
        return Dataset(
            Path(table.source.name).name,
            labels,
            tuple(names[column] for column in columns["group"]),
            next((names[column] for column in columns["arm"]), None),
            next((names[column] for column in columns["split_by"]), None),
            tuple(replace(m, statistics=s) for m, s in zip(self._measures, summed, strict=True)),
            numbers,
            self._breakdown(rows, results) if self._every or self._strata else None,
            tuple(skipped),
            tuple(filter(None, notes)),
            tuple(filter(None, warnings)),
        )

    def _breakdown(self, rows: Integers, results: Integers) -> Breakdown:
        table, periods = self._table, None
        codes = [results, table.numbered(rows, self._strata)]
        if table.days is not None and self._every:
            periods = periods_of(table.days[rows], self._every)
            codes.append((periods - periods.min()).astype(int))
        cells, firsts = number_rows(len(rows), codes)
        return Breakdown(
            results[firsts],
            None if periods is None else periods[firsts],
            self._every,
            {table.names[c]: table.labels[c].take(rows[firsts]) for c in self._strata},
            tuple(m.statistics[rows].summed(cells, len(firsts)) for m in self._measures),
        )


def _by_metric(table: ScannedTable, measures: list[Measure]) -> list[Measure]:
    """For a long table, a measure for each of its metrics, which must never be added up."""
    columns, rows = table.columns, np.arange(len(table))
    apart = columns["group"] if not columns["arm"] else []
    for column in set(columns["metric_name"]).difference(apart) if columns.are_summed else ():
        name = quoted(table.names[column])
        if np.ptp(table.labels[column].codes[table.kept]):
            raise UsageError(
                f"The column {name} names different metrics, which must not be added up. Give "
                f"--metric {name}, or keep one with --exclude."
            )
    if not columns["metric"]:
        return measures
    labels = table.labels[columns["metric"][0]].mapped(lambda text: text or BLANK_LABEL)
    metrics = dict.fromkeys(labels.take(table.kept))
    if len(metrics) * len(measures) > MOST_METRICS:
        raise BayesError(
            f"A report takes up to {MOST_METRICS} metrics, and --metric gives more. Give its "
            "column as --group or --split-by instead."
        )
    divided = []
    for measure, metric in product(measures, metrics):
        name = metric if len(measures) == 1 else f"{metric} {measure.name}"
        own = labels.each(metric.__eq__)
        statistics = measure.statistics[own].summed(rows[own], len(rows))
        divided.append(Measure(name, name, f"{measure.definition}, for “{metric}”", statistics))
    return divided


def _strata(table: ScannedTable) -> list[int]:
    """The summed-away columns of a table of counts that tell rows apart, and that arms share."""
    columns, kept = table.columns, table.kept
    strata: list[int] = []
    if not columns["arm"] or columns.are_subjects:
        return strata
    keys = [c for c in columns.of(*KEYS, "metric", "outcome", "date") if c in table.labels]
    cells = table.numbered(kept, keys).max() + 1
    for column in sorted(set(table.labels).difference(keys)):
        labels, name = table.labels[column], words(table.names[column])
        names_tests = _TEST_NAME.fullmatch(name)
        if (cells == len(kept) and not names_tests) or OTHER in labels.texts:
            continue
        finer = table.numbered(kept, [*keys, *strata, column]).max() + 1
        # A label that only one arm has, such as its advert, is part of that arm.
        codes, arms = labels.codes[kept], table.labels[columns["arm"][0]].codes[kept]
        arm_counts = np.bincount(codes[number_rows(len(kept), [codes, arms])[1]])
        shared = np.mean((arm_counts[codes] > 1) & labels.each(bool)[kept])
        # A number may be another result, and to stratify by a result would hide the effect.
        is_label = are_words(labels.take(kept[:200])) or TIME_NAME.search(name)
        is_stratum = shared >= 0.1 if is_label else shared > 0.5 and finer == len(kept)
        # Separate tests may each have arms of their own, and so tell no more rows apart.
        if (finer > cells and is_stratum) or (names_tests and shared > 0.9):
            strata, cells = [*strata, column], finer
    return strata
