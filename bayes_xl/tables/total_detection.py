"""Finds the rows that total others, by their labels and by whether the others add up to them."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bayes_xl.errors import BayesError, UsageError
from bayes_xl.metrics.statistics import Integers, Numbers
from bayes_xl.tables.labels import number_rows
from bayes_xl.tables.scanned_table import Fate, Reason, ScannedTable
from bayes_xl.tables.text import listed, quoted
from bayes_xl.tables.total_labels import Mark, mark_of

_FALSE_TOTAL = "it is labelled as a total but does not add up"
_SUBTOTALS = "Delete the subtotals, or show the pivot table in tabular form."
_MOST_PATTERNS = 50  # Combinations of marks across the columns. Stray blanks make many.
_ROUNDING = 1e-3  # How far a total of fractions may be from the sum of its rounded parts.
_NO_COINCIDENCE = 100  # Sums that could have come out in so many ways do not match by chance.
_MANY_PARTS = 6  # Nor does a sum of so many rows.


class _Parts(NamedTuple):
    """For each of some totals: the sums of the rows it may cover, their number, and the largest."""

    sums: Numbers
    rows: Numbers
    largest: Numbers


class TotalDetection:
    """`run` leaves out the totals, and stops where a row may or may not be one.

    `numbers` has a column for each number that a total would sum, with the size last. A row is
    "ordinary" if totals count it, as they do excluded and bad rows. Its "mark" says how plainly
    its labels call it a total.
    """

    def __init__(self, table: ScannedTable, numbers: Numbers) -> None:
        self._table, self._labels = table, table.labels
        self._of_subjects = table.columns.are_subjects
        self._numbers, self._size = numbers, numbers[:, -1]
        self._tolerances = _ROUNDING * (numbers % 1).any(axis=0)
        self._marks = {c: marks for c in table.labels if (marks := self._marks_in(c)).any()}
        self._mark = np.max([np.zeros(len(numbers), np.int8), *self._marks.values()], axis=0)
        self._ordinary = self._mark == Mark.NONE
        self._doubts: list[tuple[int, int]] = []  # A row and a column.

    def run(self) -> None:
        marked = np.flatnonzero(self._mark)
        patterns, firsts = number_rows(len(marked), (m[marked] for m in self._marks.values()))
        largest = np.zeros(len(firsts))
        np.maximum.at(largest, patterns, self._size[marked])
        judged = np.lexsort([largest, self._mark[marked[firsts]]])[-_MOST_PATTERNS:]
        self._ordinary[marked] = ~np.isin(patterns, judged)
        # The smallest first: a marked row that proves to be data is part of any larger total.
        for pattern in sorted(judged, key=largest.__getitem__):
            self._judge(marked[patterns == pattern])
        if not self._of_subjects and self._ordinary.sum() > 2:
            self._find_unmarked()
        for row, column in (d for d in self._doubts if self._table.is_kept[d[0]]):
            label = self._labels[column].at(row)
            raise UsageError(
                f"{self._table.place(row, column)}: is {quoted(label) if label else 'this row'} a "
                "total? It is large enough, but the other rows do not prove it. If it is, give "
                f"--exclude {quoted(f'{self._table.names[column]}={label}')}. If not, "
                f"{'rename it' if label else 'type a label in that cell'}."
            )
        table = self._table
        for why in dict.fromkeys(r.why for r in table.reasons if r.fate is Fate.TOTAL):
            numbers = table.row_numbers * (table.having(why) & table.having(Fate.TOTAL))
            table.notes.append(partial(_note, numbers, why))

    def _marks_in(self, column: int) -> Numbers:
        labels = self._labels[column]
        marks = labels.each(partial(mark_of, column_name=self._table.names[column]), np.int8)
        if self._of_subjects:
            marks[labels.each(lambda text: text.lower() in ("average", "mean"))] = Mark.TOTAL
        if np.ptp(labels.codes[~self._table.having(Fate.EXCLUDED)]) == 0:
            marks[:] = 0  # As where Sex is "Total" in every row.
        elif 2 * np.count_nonzero(marks == Mark.BLANK) > len(marks):
            marks[marks == Mark.BLANK] = 0  # As in a column of remarks.
        return marks

    def _judge(self, rows: Integers) -> None:
        """Judge rows that have the same marks in the same columns."""
        mark, stated = self._mark[rows[0]], self._numbers[rows]
        column = next(c for c, marks in self._marks.items() if marks[rows[0]] == mark)
        scopes, codes = self._scopes(rows, column), self._labels[column].codes[rows]
        covered = np.max(
            [parts.rows * self._equal(own, parts.sums) for parts, own in scopes], axis=0
        )
        parts = scopes[0][0]
        if mark >= Mark.TOTAL and not self._of_subjects:
            self._leave_out(rows[covered > 0], Reason(Fate.TOTAL))
            self._judge_false_totals(rows[covered == 0], parts.sums[covered == 0], column)
            if covered.all() and mark == Mark.TOTAL:
                self._doubts.clear()  # The total counts them as ordinary rows.
            return

        # A label that is less plain marks a total only if every row with that label adds up.
        is_total = ~np.isin(codes, codes[covered == 0]) & (covered > 1).any()
        if self._of_subjects:
            repeats = self._table.repeats[rows]
            is_outcome = np.isin(stated, (0, 1)).all(axis=1)
            is_total &= (repeats == 1) & (covered > 1) & ((mark > Mark.BLANK) | ~is_outcome)
            is_alone = np.bincount(codes, repeats)[codes] == 1
            is_false = (mark >= Mark.TOTAL) & is_alone & ~is_outcome
            self._leave_out(rows[is_false], Reason(Fate.BAD, _FALSE_TOTAL, column))
        else:
            could_be = (self._size[rows] >= parts.largest) & (parts.rows > (mark < Mark.ALL))
            if mark == Mark.ALL:
                could_be |= is_total.any()
            else:  # Users who are in two parts make a total smaller; unlisted rows, larger.
                is_at_an_end = len(rows) == 1 and rows[0] in (0, len(self._size) - 1)
                may_exceed = is_at_an_end and mark == Mark.BLANK and column == min(self._labels)
                is_near = (stated >= 0.9 * parts.sums) & ((stated <= parts.sums) | may_exceed)
                could_be &= is_near.all(axis=1)
            in_doubt = rows[~np.isin(codes, codes[~could_be]) & ~is_total]
            self._doubts += [(row, column) for row in in_doubt[:1]]
        self._leave_out(rows[is_total], Reason(Fate.TOTAL))
        self._ordinary[rows[~is_total]] = True

    def _judge_false_totals(self, rows: Integers, sums: Numbers, column: int) -> None:
        """A row that says "Total" is never data. If it is less than its parts, it is a bad row."""
        stated = self._numbers[rows]
        exceeds = (stated >= sums).all(axis=1) & sums.any(axis=1)
        is_total = exceeds | (self._mark[rows] == Mark.SCOPED)
        self._leave_out(rows[is_total], Reason(Fate.TOTAL, ", which the rows do not add up to"))
        times = sums[:, -1:] // np.maximum(stated[:, -1:], 1)
        for at in np.flatnonzero(self._equal(times * stated, sums) & (times[:, 0] > 1) & ~is_total):
            raise self._counted_several_times(rows[at], times[at, 0])
        why = _FALSE_TOTAL
        if len(rows) == 1 and sums.shape[1] > 1:
            why += f": the other rows have {sums[0, 0]:,.10g} of {sums[0, -1]:,.10g}"
        self._leave_out(rows[~is_total], Reason(Fate.BAD, why, column))

    def _scopes(self, rows: Integers, column: int) -> list[tuple[_Parts, Numbers]]:
        """What each row might total, the likeliest first, with the numbers that it would state."""
        ordinary, stated = np.flatnonzero(self._ordinary), self._numbers[rows]
        mark = self._mark[rows[0]]
        shared = [
            c
            for c, labels in self._labels.items()
            if not (c in self._marks and self._marks[c][rows[0]])
            and np.isin(labels.codes[rows], labels.codes[ordinary]).mean() > 0.5
        ]
        if mark == Mark.BLANK and any(c < column and c not in shared for c in self._labels):
            ordinary = ordinary[:0]  # A row with a name of its own and an empty remark is no total.
        # A numeric label may be a year that the total shares with its parts, or a sum as well.
        worded = [c for c in shared if any(map(str.isalpha, self._labels[c].at(rows[0])))]
        scopes = []
        for columns in dict.fromkeys([tuple(shared), tuple(worded), ()]):
            slices = self._table.numbered(np.arange(len(self._size)), columns)
            scopes.append((parts := self._parts(slices, ordinary, rows), stated))
            if mark >= Mark.TOTAL:  # Totals by month, where the months are not labelled.
                scopes.append((parts, self._parts(slices, rows, rows).sums))
        for runs in np.cumsum(~self._ordinary), np.cumsum(~self._ordinary[::-1])[::-1]:
            scopes.append((self._parts(runs, ordinary, rows), stated))  # The rows below, or above.
        return scopes

    def _parts(self, groups: Integers, members: Integers, rows: Integers) -> _Parts:
        """For each of `rows`, the `members` of its group."""
        of, size = groups[members], int(groups.max()) + 1
        sums = [np.bincount(of, numbers, size) for numbers in self._numbers[members].T]
        largest = np.zeros(size)
        np.maximum.at(largest, of, self._size[members])
        count = np.bincount(of, self._table.repeats[members], size)
        return _Parts(np.stack(sums, 1)[groups[rows]], count[groups[rows]], largest[groups[rows]])

    def _find_unmarked(self) -> None:
        """Find a label such as "England" by its sums alone, where these are unlikely by chance."""
        rows = np.flatnonzero(self._ordinary)
        numbers = self._numbers[rows]
        top, whole = rows[numbers[:, -1].argmax()], numbers.sum(axis=0)
        is_among_blanks = self._mark[top] == Mark.BLANK and self._mark[rows].sum() > 1
        if is_among_blanks and self._equal(2 * self._numbers[top], whole):
            self._leave_out(np.array([top]), Reason(Fate.TOTAL))
            return
        for column, labels in self._labels.items():
            sizes = np.bincount(labels.codes[rows], numbers[:, -1])
            is_top, others = labels.codes[rows] == sizes.argmax(), np.count_nonzero(sizes) - 1
            stated = numbers[is_top].sum(axis=0)
            times = round(whole[-1] / (stated[-1] or 1))
            stands_out = others > 1 and np.count_nonzero(sizes == sizes.max()) == 1
            if not (stands_out and self._equal(times * stated, whole)):
                continue
            if np.allclose(numbers[:, 0] * stated[-1], numbers[:, -1] * stated[0]):
                continue  # With one rate in every row, the sizes alone are no evidence.
            # A count varies by about its square root, in steps that round numbers make larger.
            steps = np.maximum(np.gcd.reduce(numbers.astype(np.int64)), 1)
            ways = np.prod(np.where(self._tolerances, 1, np.sqrt(stated / steps))[[0, -1]])
            if ways >= _NO_COINCIDENCE and times > 2:
                raise self._counted_several_times(rows[is_top][0], times)
            # An arm may have half of the trials by design.
            parts = 0 if column in self._table.columns["arm"] else others
            if times == 2 and (ways >= _NO_COINCIDENCE or parts >= _MANY_PARTS):
                name = quoted(labels.at(rows[is_top][0]))
                why = f": a guess, as {name} is exactly the sum of the other rows"
                self._leave_out(rows[is_top], Reason(Fate.TOTAL, why))
                return
            if times == 2 and parts > 2:
                self._warn_of_sum(rows[is_top][0], column)
        for order in (order for order in (rows, rows[::-1]) if _is_outline(self._numbers[order])):
            raise BayesError(
                f"{self._table.source.name}, row {self._table.row_numbers[order[0]]}: this "
                f"row and others are the sums of the rows next to them. {_SUBTOTALS}"
            )

    def _warn_of_sum(self, row: int, column: int) -> None:
        """In up to 1 in 400 small tables, one row is the sum of the others by chance."""
        table, label = self._table, self._labels[column].at(row)
        warning = (
            f"{quoted(label)} is exactly the sum of the other rows, and is counted. If it is a "
            f"total, give --exclude {quoted(f'{table.names[column]}={label}')}."
        )
        if table.is_kept[row]:
            table.warnings.append(lambda rows: warning if row in rows else "")

    def _equal(self, stated: Numbers, sums: Numbers) -> Any:
        """Whether the numbers match. A total of subjects may leave some of them blank."""
        close = np.abs(stated - sums) <= self._tolerances * np.abs(sums)
        if self._of_subjects:
            return (close | (stated == 0)).all(axis=-1) & stated.any(axis=-1)
        return close.all(axis=-1)

    def _leave_out(self, rows: Integers, reason: Reason) -> None:
        self._table.leave_out(np.isin(np.arange(len(self._size)), rows), reason)
        self._ordinary[rows] = False

    def _counted_several_times(self, row: int, times: float) -> BayesError:
        number = self._table.row_numbers[row]
        return BayesError(
            f"The rows add up to {times:.0f} times the total in row {number}, so some must be "
            f"subtotals. {_SUBTOTALS}"
        )


def _note(row_numbers: Integers, why: str, rows: Integers) -> str:
    numbers = [str(number) for number in row_numbers[rows][row_numbers[rows] > 0]]
    what = "total in row" if len(numbers) == 1 else "totals in rows"
    return f"Left out the {what} {listed(numbers)}{why}." if numbers else ""


def _is_outline(numbers: Numbers) -> bool:
    """Whether all rows fall into runs, each led by its own sum, as in a compact pivot table."""
    running = np.cumsum(numbers, axis=0)
    sizes, lead, long_runs = running[:, -1].copy(), 0, 0
    while lead < len(numbers):
        target = running[lead] + numbers[lead]
        end = int(np.searchsorted(sizes, target[-1], side="right")) - 1
        if end <= lead or not np.array_equal(running[end], target) or lead > 100 * (long_runs + 1):
            return False
        long_runs, lead = long_runs + (end > lead + 1), end + 1
    return long_runs > 1
