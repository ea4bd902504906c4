"""Which label columns a report shows, and signs that they do not divide the rows as was meant."""

import re
from collections import defaultdict
from decimal import Decimal

import numpy as np

from bayes_xl.cells.values import LONGEST_TEXT
from bayes_xl.errors import BayesError
from bayes_xl.metrics.statistics import Statistics
from bayes_xl.tables.labels import Labels
from bayes_xl.tables.model import BLANK_LABEL
from bayes_xl.tables.numbers import readings
from bayes_xl.tables.roles import KEYS
from bayes_xl.tables.scanned_table import ScannedTable
from bayes_xl.tables.text import fold, listed, quoted

_RATE_NAME = re.compile(r"rate|ratio|%|percent|pct|share|proportion|\b(cr|cvr|ctr)\b", re.I)


def shown_labels(table: ScannedTable, statistics: Statistics) -> dict[str, Labels]:
    """The keys by name. Where rows stand alone, also all other labels that would not go stale."""
    keys, kept, shown = table.columns.of(*KEYS), table.kept, {}
    for column in dict.fromkeys(keys if table.columns.are_summed else [*keys, *table.labels]):
        name, labels = table.names[column], table.labels[column]
        is_blank = ~labels.each(bool) & table.is_kept
        if column in keys:
            if not table.columns.are_subjects:
                _require_filled_down(table, column)
            sentence = f"Found # with no {name}, shown as {BLANK_LABEL}."
            table.note_count(table.repeats * is_blank, "row", sentence)
            labels = labels.mapped(lambda text: text or BLANK_LABEL)
        elif is_blank[kept].all():
            continue
        elif _is_observed_rate(name, labels.take(kept[:200]), statistics[kept[:200]]):
            note = f"Left out the column {quoted(name)}, which the counts imply."
            table.notes.append(lambda _, note=note: note)
            continue
        if max(map(len, labels.texts)) > LONGEST_TEXT // 2:  # Excel counts UTF-16 code units.
            units = labels.each(lambda text: len(text.encode("utf-16-le")) // 2, int)
            for row in kept[units[kept] > LONGEST_TEXT]:
                raise BayesError(f"{table.place(row, column)}: it is too long for a cell.")
        while name in shown:
            name += " (again)"
        shown[name] = labels
    return shown


def note_lookalikes(name: str, labels: list[str]) -> str:
    """A note, if some labels differ only in letter case or spaces."""
    spellings = defaultdict(list)
    for label in dict.fromkeys(labels):
        spellings[fold(label)].append(label)
    alike = listed(quoted(label) for same in spellings.values() if len(same) > 1 for label in same)
    return alike and f"{name} has labels that look alike, and are kept apart: {alike}."


def _require_filled_down(table: ScannedTable, column: int) -> None:
    """Refuse a pivot table's outer column, whose blanks mean "the same as above".

    Its first row has a label, each label stands in one row only, and blanks stand between them.
    """
    labels, kept = table.labels[column], table.kept
    named = labels.each(bool)[kept]
    names, first_blank = named.sum(), named.argmin()
    is_between = first_blank > 0 and named[first_blank:].any()
    each_once = is_between and len(np.unique(labels.codes[kept][named])) == names
    if each_once and len(kept) - names >= max(2, names / 2):
        raise BayesError(
            f"{table.place(kept[first_blank], column)}: each label seems to be in its first row "
            "only. Fill the labels down (in a pivot table: Design, Report Layout, Repeat All Item "
            f"Labels), or type {BLANK_LABEL} where a row truly has none."
        )


def _is_observed_rate(name: str, labels: list[str], statistics: Statistics) -> bool:
    if not (_RATE_NAME.search(name) or labels[0].endswith("%")):
        return False
    rows = zip(labels, statistics.total.tolist(), statistics.size.tolist(), strict=True)
    rates = [(label, Decimal(total) / Decimal(size)) for label, total, size in rows if size]
    return bool(rates) and all(_is_rounded(label, rate) for label, rate in rates)


def _is_rounded(label: str, rate: Decimal) -> bool:
    """Whether the label is the rate, or the rate in percent, to as many digits as it shows."""
    for shown in readings(label.removesuffix("%")).values():
        last_digit = Decimal(10) ** max(int(shown.as_tuple().exponent), -12)
        if min(abs(shown - rate), abs(shown - 100 * rate)) <= last_digit / 2:
            return True
    return False
