"""A table's cells in memory, and which rows are left out: what the steps of reading work on."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from bayes_xl.errors import BayesError, UsageError
from bayes_xl.limits import ROWS_BELOW_HEADER
from bayes_xl.metrics.statistics import Integers, MeanStatistics, Numbers
from bayes_xl.tables.distinct_rows import DistinctRows
from bayes_xl.tables.labels import Coder, Labels, number_rows
from bayes_xl.tables.model import ReadOptions
from bayes_xl.tables.roles import AMOUNTS, COUNTS, choose_columns
from bayes_xl.tables.row_filter import RowFilter
from bayes_xl.tables.row_keys import RowKeys
from bayes_xl.tables.source import Source
from bayes_xl.tables.text import plural, quoted, tidy

_MOST_OUTCOMES = 1000
_MOST_APART = ROWS_BELOW_HEADER

Block = tuple[Integers, Mapping[int, Sequence[str]]]  # The numbers of some rows, and their columns.


class Fate(Enum):
    KEPT = auto()
    EXCLUDED = auto()
    TOTAL = auto()
    BAD = auto()


class Reason(NamedTuple):
    """Why rows are left out. A bad row's message shows its cell in `column`, and that `beside`."""

    fate: Fate
    why: str = ""
    column: int = 0
    beside: int | None = None


class ScannedTable:
    """Reads the columns that matter. Subjects that are alike are merged into one row.

    Rows of counts stay apart, since a total is known by its place, unless they are to be summed
    and are more than a sheet holds. Elsewhere a "row" is a row of this table, and a "row number"
    is one in the file.

    Attributes:
        cells: the text of each column that was read. A merged row has that of its first repeat.
        labels: those of them that hold no metric, without padding.
        row_numbers: the number in the file of each row, or of its first repeat.
        repeats: how many of the file's rows each row stands for.
        merged: the sums of the repeats, or None if the rows stay apart.
        days: each row's day, once --date is read.
        notes, warnings: each gives a sentence on the rows of a report's part, or "".
    """

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.source, self.names, self.options = source, source.names, options
        self.columns = columns = choose_columns(source, options)
        rules = (rule.split("=", 1) for rule in options.exclude)
        self.exclusions = [(source.find(name), value) for name, value in rules]
        reads_last = len(self.names) - 1 in columns.of(*COUNTS, *AMOUNTS, "outcome")
        self.row_filter = RowFilter(source, reads_last)
        is_long = source.grid.row_count > _MOST_APART and not options.cumulative
        self.merged = None
        if columns.are_subjects or (columns.are_summed and is_long):
            keys = RowKeys(source, columns, self.exclusions)
            self.merged = DistinctRows(source, self.row_filter, keys)
        self._gather(self.merged.scan() if self.merged else self.row_filter.columns())
        self.repeats = self.merged.repeats if self.merged else np.ones_like(self.row_numbers)
        labelling = columns.of_labels + columns.of("other", "subject", "id", "date", "unused_date")
        self.labels = {column: self.cells[column].mapped(tidy) for column in sorted(labelling)}
        self.reasons, self._reason_of_row = [Reason(Fate.KEPT)], np.zeros(len(self), np.int32)
        self.days: Numbers | None = None
        self.notes: list[Callable[..., str]] = []
        self.warnings: list[Callable[..., str]] = []

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def is_kept(self) -> Numbers:
        return self.having(Fate.KEPT)

    @property
    def kept(self) -> Integers:
        return np.flatnonzero(self.is_kept)

    def having(self, *kinds: Fate | str) -> Numbers:
        """A mask of the rows whose reason has one of these fates or wordings."""
        is_meant = [reason.fate in kinds or reason.why in kinds for reason in self.reasons]
        return np.array(is_meant).take(self._reason_of_row)

    def reason(self, row: int) -> Reason:
        return self.reasons[int(self._reason_of_row[row])]

    def leave_out(self, is_meant: Numbers, reason: Reason) -> None:
        """A row's first reason stands, except that a total need not be a good row."""
        overruled = (Fate.KEPT, Fate.BAD) if reason.fate is Fate.TOTAL else (Fate.KEPT,)
        if is_meant.any():
            self._reason_of_row[is_meant & self.having(*overruled)] = len(self.reasons)
            self.reasons.append(reason)

    def mark_bad(self, is_bad: Numbers, why: str, column: int, beside: int | None = None) -> None:
        self.leave_out(is_bad, Reason(Fate.BAD, why, column, beside))

    def over_repeats(self, column: int, values: Numbers) -> MeanStatistics:
        """The statistics of a column over each row's repeats, given the value of the first."""
        if not (self.merged and column in self.merged.digits):
            nonzero = self.repeats * (values != 0)
            return MeanStatistics(self.repeats, values, np.zeros(len(self)), nonzero)
        count, mean, squares, _ = self.merged.digits[column].arrays
        first = self.merged.first_digits[column]
        scale = values / np.where(first, first, 1)
        return MeanStatistics(count, mean * scale, squares * scale**2, count * (values != 0))

    def file_rows(self, rows: Integers) -> Iterator[tuple[int, int, dict[int, str]]]:
        """Each row of the file behind these: its number, its row here, and its cells."""
        if self.merged is None or not np.any(self.repeats[rows] > 1):
            for row in rows.tolist():
                cells = {column: texts.at(row) for column, texts in self.cells.items()}
                yield int(self.row_numbers[row]), row, cells
            return
        selected = ", ".join(f"c{column}" for column in self.cells)
        query = f"SELECT place, entry, {selected} FROM repeats ORDER BY place"
        for found in self.merged.over_repeats(rows, query):
            for at, number in enumerate(found["number"].tolist()):
                yield number, found["entry"][at], {c: found[f"c{c}"][at] for c in self.cells}

    def numbered(self, rows: Integers, columns: Iterable[int]) -> Integers:
        """A number for each of the rows, shared by those with the same labels in these columns."""
        return number_rows(len(rows), (self.labels[column].codes[rows] for column in columns))[0]

    def place(self, row: int, column: int) -> str:
        return self.source.place(self.row_numbers[row], column)

    def note_count(self, counts: Numbers, noun: str, sentence: str) -> None:
        """Note the sum of the rows' counts, if it is not 0, where the sentence has its first #."""

        def note(rows: Integers) -> str:
            total = int(counts[rows].sum())
            return sentence.replace("#", plural(total, noun), 1) if total else ""

        self.notes.append(note)

    def too_many_results(self) -> BayesError:
        return BayesError(
            f"{self.source.name} gives more than the {ROWS_BELOW_HEADER:,} results that a sheet "
            "holds. Sum them into fewer with --group, or divide them with --split-by."
        )

    def _gather(self, blocks: Iterable[Block]) -> None:
        """Join the blocks. Numbers seldom recur, so they are kept as compact text, uncoded."""
        read = {*self.columns.of(*self.columns), *(column for column, _ in self.exclusions)}
        coders = {column: Coder() for column in read - {*self.columns.of(*COUNTS, *AMOUNTS)}}
        parts: dict[int, list[Numbers]] = {column: [] for column in read}
        numbers = []
        for block_numbers, cells in blocks:
            numbers.append(block_numbers)
            for c, part in parts.items():
                part.append(coders[c].codes(cells[c]) if c in coders else np.array(cells[c], "T"))
            self._require_within_limits(coders, sum(map(len, numbers)))
        if not numbers:
            self.row_filter.require_unshifted()
            raise BayesError(f"{self.source.name} has no rows of data.")
        self.row_numbers = np.concatenate(numbers)
        self.cells: dict[int, Labels] = {}
        for column in read:
            whole = np.concatenate(parts.pop(column))
            if column in coders:
                self.cells[column] = Labels(list(coders.pop(column)), whole)
            else:
                self.cells[column] = Labels(whole, np.arange(len(self)))

    def _require_within_limits(self, texts: dict[int, Coder], row_count: int) -> None:
        """Refuse as soon as the rows so far show a limit to be passed."""
        columns = self.columns
        for column in columns["outcome"]:
            if len(texts[column]) > _MOST_OUTCOMES:
                raise UsageError(
                    f"The column {quoted(self.names[column])} has over {_MOST_OUTCOMES:,} "
                    "different values, so it cannot be the outcome. For amounts, give --value."
                )
        keys = [len(texts[column]) for column in columns.of("group", "arm")]
        results = max(keys, default=0) if columns.are_summed else row_count
        # Some of the rows may yet prove to be totals, or be excluded.
        most = 3 * ROWS_BELOW_HEADER if self.exclusions else ROWS_BELOW_HEADER + 1000
        if (results > most or row_count > 3 * ROWS_BELOW_HEADER) and not columns["split_by"]:
            raise self.too_many_results()
