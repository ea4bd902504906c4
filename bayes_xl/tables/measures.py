"""What a table's cells mean: each metric's statistics, and which rows are bad."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from bayes_xl.core.limits import LARGEST_SHAPE
from bayes_xl.errors import BayesError, UsageError
from bayes_xl.metrics.statistics import EventStatistics, MeanStatistics, Numbers, RateStatistics
from bayes_xl.tables import numbers
from bayes_xl.tables.model import Measure
from bayes_xl.tables.roles import AMOUNTS, COUNTS, exposure_as_trials
from bayes_xl.tables.scanned_table import Fate, ScannedTable
from bayes_xl.tables.text import MISSING_MARKERS, TRUTH_WORDS, fold, is_error, listed, quoted, tidy

BLANK_VALUE = "a blank may mean 0 or unknown. Say which with --blank-values zero or skip."
_NO_OUTCOME = "it is not 1 or 0, true or false, or yes or no; for other words give --success"
_BLANK = -1.0  # An outcome, beside 1 and 0.


class Interpretation:
    """Reads every column of numbers or outcomes, and marks the bad rows. NaN is a bad cell."""

    def __init__(self, table: ScannedTable) -> None:
        self._table, self._names, self._columns = table, table.names, table.columns
        columns, separator = table.columns, table.source.grid.separator
        numeric = columns.of(*COUNTS, *AMOUNTS)
        notations = {c: numbers.Notation(table.cells[c].texts, separator) for c in numeric}
        for notation in notations.values():
            notation.neighbours = [other for other in notations.values() if other is not notation]

        meaning = partial(_meaning, success=table.options.success)
        readers: dict[int, Callable[[str], float | str]]
        readers = {c: notations[c].count for c in columns.of(*COUNTS)}
        readers |= dict.fromkeys(columns["outcome"], meaning)
        readers |= {c: notations[c].amount for c in columns.of(*AMOUNTS) if c not in readers}
        self._values = {column: self._read(column, read) for column, read in readers.items()}
        for column in columns.of(*AMOUNTS):
            self._require_one_currency(column)
        self._mark_bad_rows()
        # How many subjects each row stands for, with its repeats.
        self._subjects = self._summed(*columns["count"]) if columns["count"] else table.repeats

    def stated_numbers(self) -> Numbers:
        """The numbers that a total would sum, a column each. Of counts, the size comes last."""
        columns = self._columns
        counts = [self._summed(c) for c in columns.of("successes", "events", "count", "trials")]
        counts += [counts[0] + self._summed(column) for column in columns["failures"]]
        amounts = columns["exposure"]
        if columns.are_subjects:
            outcomes = map(self._as_numbers, columns["outcome"])
            counts += [np.nan_to_num(outcome) * self._subjects for outcome in outcomes]
            amounts = amounts + columns["value"]
        return np.stack(counts + [self._amounts(c).total for c in amounts], axis=1, dtype=float)

    def require_understood(self) -> None:
        """Refuse a column of another kind than its option says, which --skip-invalid would hide."""
        table, success = self._table, self._table.options.success
        among = table.having(Fate.KEPT, Fate.BAD)
        for column in self._columns["trials"]:
            fractions = table.having(numbers.FRACTION) & np.isnan(self._values[column])
            if fractions.sum() > max(1, among.sum() / 3):
                raise exposure_as_trials(self._names[column])
        for column in self._columns["outcome"]:
            meanings = self._values[column]
            values = sorted(set(map(tidy, self._table.cells[column].take(among))) - {""})
            holds = f"The column {quoted(self._names[column])} holds {listed(map(quoted, values))}"
            successes, failures = (self._subjects[among & (meanings == m)].sum() for m in (1, 0))
            unknown = table.having(_NO_OUTCOME) & np.isnan(meanings)
            amounts = self._subjects[unknown & ~np.isnan(self._as_numbers(column))].sum()
            if success is not None and not successes and len(set(map(fold, values))) > 1:
                raise UsageError(f"{holds}, but never {quoted(success)}. Check --success.")
            if amounts > (max(1, successes / 20) if successes else 0):
                raise UsageError(
                    f"{holds}, which are amounts and not yes or no. Compare their means with "
                    "--value, or name the one that is a success with --success."
                )
            if unknown.any() and not (successes and failures):
                raise UsageError(f"{holds}. Say which is a success with --success VALUE.")

    def measures(self) -> list[Measure]:
        """Each metric, with an entry for each row, even those that are left out."""
        columns = self._columns
        return [
            *map(self._rate, columns["successes"]),
            *map(self._outcome, columns["outcome"]),
            *map(self._value, columns["value"]),
            *map(self._mean, columns["mean"], columns["sd"]),
            *map(self._events, columns["events"]),
        ]

    def _read(self, column: int, read: Callable[[str], float | str]) -> Numbers:
        """Each row's number. `read` gives a text's number, or why it has none."""
        cells = self._table.cells[column]
        values, faults = np.full(len(cells.texts), np.nan), defaultdict(list)
        for code, found in enumerate(map(read, cells.texts)):
            if isinstance(found, str):
                faults[found].append(code)
            else:
                values[code] = found
        for why, codes in faults.items():
            rows = np.isin(cells.codes, codes)
            if why != numbers.MISSING or column not in self._columns["value"]:
                self._table.mark_bad(rows, why, column)
            elif not self._table.options.blank_values:
                self._table.mark_bad(rows, BLANK_VALUE, column)
        return values.take(cells.codes)

    def _mark_bad_rows(self) -> None:
        table, columns, values = self._table, self._columns, self._values
        for column in columns.of("sd", "exposure"):
            table.mark_bad(values[column] < 0, "it cannot be negative", column)
        for column, trials in product(columns["successes"], columns["trials"]):
            why = "there are more successes than trials"
            table.mark_bad(values[column] > values[trials], why, column, trials)
        for column, exposure in product(columns["events"], columns["exposure"]):
            unexposed = (values[column] > 0) & (values[exposure] == 0)
            table.mark_bad(unexposed, "there are events but no exposure", column, exposure)
        for column in columns["subject"]:
            table.mark_bad(~table.labels[column].each(bool), "the id is missing", column)

    def _require_one_currency(self, column: int) -> None:
        shapes = numbers.shapes(self._table.cells[column].take(self._table.kept))
        found = filter(None, (numbers.CURRENCY.search(shape.strip("() ")) for shape in shapes))
        if len(signs := sorted({sign[2] or sign[3] for sign in found})) > 1:
            name = quoted(self._names[column])
            raise BayesError(f"The column {name} mixes {listed(signs)}. Use one currency.")

    def _as_numbers(self, column: int) -> Numbers:
        return self._table.cells[column].each(
            lambda t: min(numbers.quantity(t).values(), default=np.nan), float
        )

    def _summed(self, column: int) -> Numbers:
        """A count times its repeats. The cap keeps sums from overflowing until they are refused."""
        counts = np.minimum(self._amounts(column).total, 2 * LARGEST_SHAPE)
        return np.asarray(counts.round(), np.int64)

    def _amounts(self, column: int) -> MeanStatistics:
        """The statistics of each row's repeats. A blank counts as 0."""
        return self._table.over_repeats(column, np.nan_to_num(self._values[column]))

    def _rate(self, column: int) -> Measure:
        (other,) = self._columns.of("trials", "failures")
        name, whole, trials = self._names[column], self._names[other], self._summed(other)
        if self._columns["failures"]:
            whole, trials = f"{name}” plus “{whole}", trials + self._summed(column)
        statistics = RateStatistics(self._summed(column), trials)
        return Measure(name, name, f"“{name}” out of “{whole}”", statistics)

    def _outcome(self, column: int) -> Measure:
        table, name, meanings = self._table, self._names[column], self._values[column]
        success, subjects = table.options.success, self._subjects * table.is_kept
        where = f" in {name}" if len(self._columns.of("outcome", "value")) > 1 else ""
        is_failure = (meanings == 0) & table.is_kept

        def name_failures(rows: Numbers) -> str:
            values = sorted(set(map(tidy, self._table.cells[column].take(rows[is_failure[rows]]))))
            return f"Counted as failures{where}: {listed(map(quoted, values))}." if values else ""

        if success is not None:
            table.notes.append(name_failures)
        table.note_count(subjects * (meanings == _BLANK), "blank outcome", f"Left out #{where}.")
        statistics = RateStatistics(subjects * (meanings == 1), subjects * (meanings >= 0))
        definition = f"the share of subjects whose “{name}” is {success or 'yes'}"
        return Measure(name, f"{name} = {success}" if success else name, definition, statistics)

    def _value(self, column: int) -> Measure:
        table, name, is_blank = self._table, self._names[column], np.isnan(self._values[column])
        subjects, skips = self._subjects * table.is_kept, table.options.blank_values == "skip"
        sentence = f"Left out # of {name}." if skips else f"Counted # of {name} as 0."
        table.note_count(subjects * is_blank, "blank value", sentence)
        weights = subjects // table.repeats * ~(is_blank & skips)
        statistics = self._amounts(column).summed(np.arange(len(weights)), len(weights), weights)
        return Measure(name, name, f"“{name}” per subject", statistics)

    def _mean(self, column: int, sd_column: int) -> Measure:
        name, (trials,) = self._names[column], self._columns["trials"]
        means, sds = self._amounts(column), self._amounts(sd_column)
        size, count = np.nan_to_num(self._values[trials]), self._summed(trials)
        within = np.maximum(size - 1, 0) * (sds.squared_deviations + sds.count * sds.mean**2)
        squares = within + size * means.squared_deviations
        statistics = MeanStatistics(count, means.mean, squares, count)
        return Measure(name, name, f"“{name}”, averaged over “{self._names[trials]}”", statistics)

    def _events(self, column: int) -> Measure:
        name, (exposure,) = self._names[column], self._columns["exposure"]
        statistics = EventStatistics(self._summed(column), self._amounts(exposure).total)
        return Measure(name, name, f"“{name}” per unit of “{self._names[exposure]}”", statistics)


def _meaning(text: str, success: str | None) -> float | str:
    """1 for a success, 0 for a failure or _BLANK; or why the text is no outcome."""
    if (word := _canonical(text)) == "":
        return _BLANK
    if success is not None and word == _canonical(success):
        return 1.0
    if is_error(text):
        return numbers.ERROR
    if word in MISSING_MARKERS:
        return "it stands for a missing value; leave the cell blank"
    if success is not None:
        return 0.0
    return float(word) if isinstance(word, bool) else _NO_OUTCOME


def _canonical(text: str) -> str | bool:
    """One value for "Yes", " y" and 1.0, and one spelling for 2, 2.0 and 2,00."""
    values = set(numbers.quantity(text).values())
    word = f"{values.pop().normalize():f}" if len(values) == 1 else fold(text)
    return TRUTH_WORDS.get(word, word)
