"""The SQL that says which rows are repeats of one another: those with the same key in each column.

Cells share a key only if they are read alike, so the first row of a group can stand for the rest.
For column 3, `c3` is the cell and `k3` its key. If the column is summed, `d3` is the cell's digits
as one number. Cells with one key are worth the same multiple of their digits.

The first test in each CASE is a quick one that settles the most usual cells.
"""

import re
from itertools import product

from bayes_xl.tables.dates import CLOCK_SUFFIX, DAY_NUMBER, UNIX_TIME
from bayes_xl.tables.model import BLANK_LABEL
from bayes_xl.tables.numbers import PLAIN, quantity
from bayes_xl.tables.roles import AMOUNTS, COUNTS, Columns
from bayes_xl.tables.source import Source
from bayes_xl.tables.text import STORED_NUMBER, tidy
from bayes_xl.tables.total_labels import HINT

OTHER = "\ufffc"  # Stands for a label that is of no interest, so that its row merges with others.
_SAMPLED_IDS = 10_000  # The share of rows that repeat an id is then known to within 1%.


class RowKeys:
    """The SQL for each column that is read.

    Attributes:
        keys: what a row's repeats share. A label whose key is NULL is of no interest.
        digits: the digits of the columns that are summed.
        selected: a SELECT list that names all those.
        parameters: the texts of the user's that it needs.
    """

    def __init__(self, source: Source, columns: Columns, exclusions: list[tuple[int, str]]) -> None:
        self.keys = {column: "NULL" for column, _ in exclusions}
        self.digits: dict[int, str] = {}
        self.selected: list[str] = []
        self.parameters: dict[str, str] = {}
        for column in columns.of("other", "subject", "id"):
            cells = source.first_cells(column)
            has_many = columns.are_subjects or 2 * len(set(cells)) > len(cells)
            one_in = id_sample_step(source) if column in columns["id"] else 0
            self.keys[column] = _sample(f"c{column}", one_in) if has_many else f"c{column}"
        self.keys |= {column: _day(f"c{column}") for column in columns.of("date", "unused_date")}
        self.keys |= {c: f"c{c}" for c in columns.of_labels + columns.of("outcome", *COUNTS)}
        for column in columns.of(*AMOUNTS):
            self._add_amount(column, source.first_cells(column))
        if columns.of(*COUNTS) and not columns.of("mean", "value"):  # There, counts are weights.
            self._add_counts(columns)
        for column, value in exclusions:
            self._keep_apart(column, value)
        self.selected += [f"{digits} AS d{column}" for column, digits in self.digits.items()]
        self.selected += [f"{key} AS k{column}" for column, key in self.keys.items()]

    def cell(self, column: int) -> str:
        """The aggregate that gives the text which stands for a row's repeats."""
        if self.keys[column] == f"c{column}":
            return f"k{column}"
        first = f"first(c{column})"
        return first if column in self.digits else f"if(k{column} IS NULL, '{OTHER}', {first})"

    def _parameter(self, value: str) -> str:
        name = f"text{len(self.parameters)}"
        self.parameters[name] = value
        return f"${name}"

    def _add_amount(self, column: int, first_cells: list[str]) -> None:
        """A plain number is parsed, and keyed by its sign and mark. Any other, by its shape."""
        cell, is_plain, digits = f"c{column}", f"plain{column}", f"d{column}"
        # Most of a column of revenue is 0, which needs no parsing. Its digits and key are NULL.
        zeros = (text for text in first_cells if set(quantity(text).values()) == {0})
        zero = self._parameter(next(zeros, "0"))
        bare = f"replace(replace({cell}, ',', '.'), '{STORED_NUMBER}', '')::DOUBLE"
        shape = cell
        for digit in "023456789":
            shape = f"replace({shape}, '{digit}', '1')"
        self.selected.append(
            f"if({cell} = {zero}, NULL, regexp_full_match({cell}, '{PLAIN.pattern}')) {is_plain}"
        )
        only_digits = rf"try_cast(left(regexp_replace({cell}, '\D', '', 'g'), 100) AS DOUBLE)"
        self.digits[column] = f"""CASE WHEN NOT {is_plain} THEN coalesce({only_digits}, 1)
            WHEN {is_plain} THEN coalesce(try_cast({cell} AS DOUBLE), {bare}) END"""
        # A 0 at either end bears on whether a mark is the decimal one: 0.500, 1.500 and 1.125.
        self.keys[column] = rf"""CASE WHEN {is_plain} IS NULL THEN NULL
            WHEN {is_plain} THEN if({digits} > 0, '+', if({digits} < 0, '-', '0')) ||
                CASE WHEN suffix({cell}, '{STORED_NUMBER}') THEN ''
                WHEN contains({cell}, '.') THEN '.' ELSE if(contains({cell}, ','), ',', '') END
            WHEN regexp_matches({cell}, '[eE]\W?\d') OR strlen({cell}) > 100 THEN '=' || {cell}
            ELSE concat({digits} = 0, regexp_matches({cell}, '^\D*0'),
                regexp_matches({cell}, '0\D*$'), {shape}) END"""

    def _add_counts(self, columns: Columns) -> None:
        """In a row that is surely good, a count other than 0 is keyed by its length alone."""
        counts = columns.of(*COUNTS)
        tests = [rf"regexp_full_match(c{column}, '0|[1-9]\d{{0,11}}')" for column in counts]
        for successes, trials in product(columns["successes"], columns["trials"]):
            tests.append(f"try_cast(c{successes} AS BIGINT) <= try_cast(c{trials} AS BIGINT)")
        self.selected.append(f"{' AND '.join(tests)} AS is_good")
        for column in counts:
            cell = f"c{column}"
            self.digits[column] = f"if(is_good, {cell}::DOUBLE, 1)"
            self.keys[column] = f"if(is_good AND {cell} <> '0', '{OTHER}' || len({cell}), {cell})"

    def _keep_apart(self, column: int, value: str) -> None:
        """Keep whole each cell that might be the value, in any case, spacing or Unicode form."""
        runs = re.findall("[0-9A-Za-z]+", tidy(value).removeprefix(BLANK_LABEL))
        pattern = self._parameter(r"(?i)^\D*" + r"\D*".join([*runs, "$"]))
        cell, key = f"c{column}", self.keys[column]
        self.keys[column] = f"if(regexp_matches({cell}, {pattern}), '{OTHER}=' || {cell}, {key})"


def id_sample_step(source: Source) -> int:
    """The sample of a column of ids has one in so many of them."""
    return 1 + source.grid.row_count // _SAMPLED_IDS


def _sample(cell: str, one_in: int) -> str:
    """The text if it is one of the sample, or may label a total. Most ids have a 1 or a 3."""
    is_drawn = f"hash({cell}) <= {2**64 // one_in - 1}" if one_in else "false"
    return f"""CASE WHEN {is_drawn} THEN {cell}
        WHEN contains({cell}, '1') OR contains({cell}, '3') THEN NULL
        WHEN regexp_matches({cell}, '{HINT}') THEN {cell} END"""


def _day(cell: str) -> str:
    """A text that the timestamps of one day share."""
    return f"""CASE WHEN strlen({cell}) = 10 AND {cell} >= '2' THEN {cell}
        WHEN {cell} LIKE '____-__-__%' THEN left({cell}, 10)
        WHEN regexp_matches({cell}, '{UNIX_TIME}') THEN '@' || left({cell}, 10)::BIGINT // 86400
        WHEN regexp_matches({cell}, '{DAY_NUMBER}') THEN left({cell}, 5)
        ELSE regexp_replace({cell}, '{CLOCK_SUFFIX}', '') END"""
