"""Total rows: held back as they pass, and judged once the other rows have been summed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayes_xl.tables.grid import Row
from bayes_xl.tables.ledger import Ledger
from bayes_xl.tables.scoring import Scored, Sums
from bayes_xl.tables.table import Block, Mask
from bayes_xl.tables.tally import Results, Tally
from bayes_xl.tables.text import tidy
from bayes_xl.tables.total_labels import Claim, claim, claims


@dataclass(slots=True)
class _Suspect:
    number: int
    row: Row
    sums: Sums
    claim: Claim  # NONE for a row with no label.
    column: int  # Where its claim, or its blank label, stands.
    above: Sums  # Of the ordinary rows since the suspect before it.
    rows_above: int


class Totals:
    """Keeps total rows out of a tally.

    `watched` are the columns in which a label may stand, and `label_columns` those of the tally.
    Rows of subjects have one number, which may total the successes, the failures or both.
    """

    def __init__(
        self, watched: list[int], label_columns: list[int], ledger: Ledger, of_subjects: bool
    ) -> None:
        self.excluded = Sums()
        self._watched = watched
        self._label_columns = label_columns
        self._ledger = ledger
        self._of_subjects = of_subjects
        self._suspects: list[_Suspect] = []
        self._trials_so_far = 0
        self._run = np.zeros(3, dtype=np.int64)  # Successes, trials and rows since the last one.

    def without_suspects(self, scored: Scored) -> Scored:
        """The rows that are surely no totals. The others are kept for `settle`."""
        claimed = self._claims(scored.block)
        ordinary = np.ones(len(scored.trials), dtype=np.bool_)
        ordinary[list(claimed)] = False
        for at, column in self._unlabelled(scored, ordinary):
            claimed[at] = Claim.NONE, column
            ordinary[at] = False

        numbers = np.stack([scored.successes, scored.trials, np.ones_like(scored.trials)], axis=1)
        start = 0
        for at in sorted(claimed):
            successes, trials, rows = (self._run + numbers[start:at].sum(axis=0)).tolist()
            place = int(scored.block.numbers[at]), scored.block.rows[at]
            own = Sums(*numbers[at, :2].tolist())
            self._suspects.append(
                _Suspect(*place, own, *claimed[at], Sums(successes, trials), rows)
            )
            self._run[:], start = 0, at + 1
        self._run += numbers[start:].sum(axis=0)
        return scored.where(ordinary)

    def settle(self, tally: Tally) -> Iterator[Scored]:
        """Enter totals and bad rows in the ledger, and yield the rest, to be added to `tally`."""
        for stage in (self._settle_maybes, self._settle_unlabelled, self._settle_sure):
            if self._suspects and (ordinary := stage(_Subtotals(tally.results()))):
                yield _scored(ordinary)

    def _claims(self, block: Block) -> dict[int, tuple[Claim, int]]:
        found: dict[int, tuple[Claim, int]] = {}
        for column in self._watched:
            cells = block.cells(column)
            if made := claims(cells):
                for at, cell in enumerate(cells):
                    if cell in made:
                        found[at] = max(found.get(at, (Claim.NONE, 0)), (made[cell], column))
        return found

    def _unlabelled(self, scored: Scored, ordinary: Mask) -> list[tuple[int, int]]:
        """The place and blank column of each row that is large enough to total those above."""
        trials = scored.trials * ordinary
        above = self._trials_so_far + np.cumsum(trials) - trials
        self._trials_so_far += int(trials.sum())
        found = []
        for at in np.flatnonzero((trials >= above) & (trials > 0)).tolist():
            row = scored.block.rows[at]
            blanks = [column for column in self._watched if not row[column].strip()]
            labels = "".join(row[column] for column in self._label_columns)
            if blanks and not any(map(str.isalpha, labels)):
                found.append((at, blanks[0]))
        return found

    def _settle_maybes(self, subtotals: "_Subtotals") -> list[_Suspect]:
        """Rows labelled like "All" are totals only if every one so labelled adds up."""
        by_label = defaultdict(list)
        for suspect in self._with(Claim.MAYBE):
            by_label[tidy(suspect.row[suspect.column])].append(suspect)
        ordinary = []
        for suspects in by_label.values():
            if all(self._adds_up(suspect, subtotals, least_rows=2) for suspect in suspects):
                self._leave_out(suspects)
            else:
                ordinary += suspects
        return ordinary

    def _settle_unlabelled(self, subtotals: "_Subtotals") -> list[_Suspect]:
        suspects = self._with(Claim.NONE)
        ordinary: list[_Suspect] = []
        others, rows = subtotals.grand
        for suspect in suspects:
            if rows < 2 or not self._lacks_label(suspect, subtotals.results):
                is_total = in_doubt = False
            else:
                is_total = self._equals(suspect, others) or self._equals(
                    suspect, others.plus(self.excluded)
                )
                in_doubt = bool(self._ledger.whole.skipped) and _covers(suspect.sums, others)
            if is_total:
                self._leave_out([suspect])
            elif in_doubt:
                self._reject(suspect, "it looks like a total, which bad rows leave unchecked")
            else:
                ordinary.append(suspect)
                others, rows = others.plus(suspect.sums), rows + 1
        return ordinary

    def _settle_sure(self, subtotals: "_Subtotals") -> list[_Suspect]:
        suspects = self._with(Claim.SURE)
        sums, rows = subtotals.grand
        if not rows:  # With nothing to be a total of, "Total" is a label like any other.
            return suspects
        for suspect in suspects:
            if self._adds_up(suspect, subtotals, least_rows=1):
                self._leave_out([suspect])
            else:
                self._reject(
                    suspect,
                    f"it is labelled as a total but does not add up: the other rows have "
                    f"{sums.successes:,} of {sums.trials:,}",
                )
        return []

    def _adds_up(self, suspect: _Suspect, subtotals: "_Subtotals", least_rows: int) -> bool:
        """Whether it totals all rows, those just above it, or those that share its other labels."""
        labels = [tidy(suspect.row[column]) for column in self._label_columns]
        shared = {at: label for at, label in enumerate(labels) if label and not claim(label)}
        # A number beside a total may be a year that it shares, or another total.
        worded = {at: label for at, label in shared.items() if any(map(str.isalpha, label))}
        grand, rows = subtotals.grand
        candidates = [
            (grand, rows),
            (grand.plus(self.excluded), rows),
            (suspect.above, suspect.rows_above),
            subtotals.sharing(shared),
            subtotals.sharing(worded),
        ]
        # A subtotal also counts rows that were excluded or bad, so it can only be bounded.
        account = self._ledger.whole
        rows_are_missing = bool(account.excluded or account.skipped)
        is_bounded = rows_are_missing and suspect.claim == Claim.SURE
        return any(
            rows >= least_rows
            and (self._equals(suspect, sums) or (is_bounded and _covers(suspect.sums, sums)))
            for sums, rows in candidates
        )

    def _equals(self, suspect: _Suspect, sums: Sums) -> bool:
        if self._of_subjects:
            return suspect.sums.trials in (*sums, sums.trials - sums.successes)
        return suspect.sums == sums

    def _lacks_label(self, suspect: _Suspect, results: Results) -> bool:
        """Whether it is blank in the first label column that other rows fill."""
        pairs = zip(self._label_columns, results.labels, strict=True)
        filled = (column for column, labels in pairs if any(labels))
        return not suspect.row[next(filled, suspect.column)].strip() and any(
            map(any, results.labels)
        )

    def _with(self, made: Claim) -> list[_Suspect]:
        return [suspect for suspect in self._suspects if suspect.claim == made]

    def _leave_out(self, suspects: list[_Suspect]) -> None:
        for suspect in suspects:
            for account in self._ledger.accounts(suspect.row):
                account.total_rows.append(suspect.number)

    def _reject(self, suspect: _Suspect, why: str) -> None:
        self._ledger.reject(suspect.number, suspect.row, suspect.column, why)


class _Subtotals:
    """The sums, and the number of rows, of the results that share some labels."""

    def __init__(self, results: Results) -> None:
        self.results = results
        sums = Sums(int(results.successes.sum()), int(results.trials.sum()))
        self.grand = sums, int(results.rows_summed.sum())
        self._by_columns: dict[tuple[int, ...], dict[tuple[str, ...], tuple[Sums, int]]] = {}

    def sharing(self, labels: dict[int, str]) -> tuple[Sums, int]:
        if not labels:
            return self.grand
        columns = tuple(labels)
        if columns not in self._by_columns:
            self._by_columns[columns] = self._summed_by(columns)
        return self._by_columns[columns].get(tuple(labels.values()), (Sums(), 0))

    def _summed_by(self, columns: tuple[int, ...]) -> dict[tuple[str, ...], tuple[Sums, int]]:
        results = self.results
        keys = zip(*(results.labels[column] for column in columns), strict=True)
        numbers = np.stack([results.successes, results.trials, results.rows_summed], axis=1)
        places: dict[tuple[str, ...], int] = {}
        place_of_each = [places.setdefault(key, len(places)) for key in keys]
        summed = np.zeros((len(places), 3), dtype=np.int64)
        np.add.at(summed, np.array(place_of_each, dtype=np.int64), numbers)
        return {
            key: (Sums(s, t), n) for key, (s, t, n) in zip(places, summed.tolist(), strict=True)
        }


def _covers(total: Sums, part: Sums) -> bool:
    return total.successes >= part.successes and total.trials >= part.trials


def _scored(suspects: list[_Suspect]) -> Scored:
    numbers, successes, trials = np.array([(s.number, *s.sums) for s in suspects], np.int64).T
    return Scored(Block(numbers, [suspect.row for suspect in suspects]), successes, trials)
