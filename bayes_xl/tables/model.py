"""What to read from an analyst's table, its cells, and the statistics that come of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayes_xl.errors import BayesError
from bayes_xl.metrics.statistics import Integers, Statistics
from bayes_xl.tables.text import plural, quoted, same_text

BLANK_LABEL = "(blank)"
MOST_SHOWN = 10  # bad rows in a message
LEAD_ROWS = 200  # The header is looked for among these.

Row = list[str]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The options of `bayes-xl report` that say how to read the table, under the same names.

    Columns may be named in any letter case. A repeatable option takes one name or a list. Each of
    `successes`, `outcome`, `value`, `mean` and `events` is a metric; `sd` pairs with `mean`.
    """

    successes: Sequence[str] = ()
    trials: str | None = None
    failures: str | None = None
    outcome: Sequence[str] = ()
    success: str | None = None
    count: str | None = None
    value: Sequence[str] = ()
    mean: Sequence[str] = ()
    sd: Sequence[str] = ()
    events: Sequence[str] = ()
    exposure: str | None = None
    metric: str | None = None
    group: Sequence[str] = ()
    arm: str | None = None
    split_by: str | None = None
    date: str | None = None  # "none" says that no column dates the subjects
    every: str | None = None  # day, week or month; None follows the span of the dates
    cumulative: bool | None = None  # None stops the run if rows look like running totals
    subject: str | None = None  # "none" says that every row is a subject of its own
    blank_values: str | None = None  # zero or skip
    exclude: Sequence[str] = ()  # each is COLUMN=VALUE
    sheet: str | None = None
    encoding: str | None = None
    skip_invalid: bool = False

    def __post_init__(self) -> None:
        for name in (option.name for option in fields(self) if option.default == ()):
            given = getattr(self, name) or ()
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))

    @property
    def has_dates(self) -> bool:
        return not same_text(self.date or "none", "none")


@dataclass(frozen=True)
class Grid:
    """One way to see a file as rows: a sheet of a workbook, or text cut at a separator.

    Attributes:
        lead: the first rows.
        pieces: yields all rows after a given number of them, empty ones too. A piece is a list of
            rows, or UTF-8 text that ends with a line.
        row_count: roughly how many rows there are.
        hidden_rows: the numbers of the rows that a workbook hides.
        notes: sentences on how the file was read.
        query: for Parquet, SQL for the rows numbered `$first` to `$last`, and its other parameters.
    """

    lead: list[Row]
    pieces: Callable[[int], Iterator[list[Row] | bytes]]
    row_count: int
    sheet: str | None = None
    separator: str | None = None
    hidden_rows: Sequence[int] = ()
    notes: list[str] = field(default_factory=list)
    query: tuple[str, dict[str, object]] | None = None


class SkippedRow(NamedTuple):
    """A bad row, numbered as a spreadsheet program shows it."""

    row: int
    column: str
    value: str
    why: str


def refusal(file_name: str, bad: Sequence[SkippedRow], count: int, advice: str) -> BayesError:
    """The error for `count` bad rows, of which `bad` holds the first."""
    lines = [f"{file_name} has {plural(count, 'bad row')}:"]
    for row, column, value, why in sorted(bad)[:MOST_SHOWN]:
        column = f", column {quoted(column)}" if column else ""
        value = f", value {quoted(value)}" if value else ""
        lines.append(f"  row {row}{column}{value}: {why}")
    if count > MOST_SHOWN:
        lines.append(f"  and {count - MOST_SHOWN:,} more")
    return BayesError("\n".join([*lines, advice]))


@dataclass(frozen=True, eq=False)
class Measure:
    """One metric as it was read. The class of its statistics says which kind it is.

    Attributes:
        name: its column as the header spells it, or its label in a long table.
        title: the name, with the outcome that counts where one was given: "Admit = Admitted".
        definition: what is measured, in words: "“conversions” out of “visitors”".
        statistics: an entry for each row of the Dataset.
    """

    name: str
    title: str
    definition: str
    statistics: Statistics


@dataclass(frozen=True, eq=False)
class Breakdown:
    """The rows of a Dataset, divided further by period and by the labels that were summed away.

    Attributes:
        rows: for each entry, the row of the Dataset that it is part of.
        periods: the first day of each entry's period, or None without --date. An entry holds its
            own period's data, never a running total.
        every: the length of a period: day, week or month.
        strata: the other label columns of a table of counts, which the arms have in common.
        statistics: for each of the Dataset's measures in turn, an entry for each of `rows`.
    """

    rows: Integers
    periods: NDArray[np.datetime64] | None
    every: str | None
    strata: dict[str, list[str]]
    statistics: tuple[Statistics, ...]


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table, summed to a row for each group and arm, in order of first appearance.

    Attributes:
        source: the name of the file, or "the data frame".
        labels: the text of the split column, the groups and the arm. With neither groups nor arms,
            each row of counts stands alone, with all its other columns. There may be none.
        group, arm, split_by: those columns, as the header spells them.
        measures: the rates, then the means, then the events, each in the order given.
        row_numbers: the row of the table in which each row first appears.
        breakdown: None if there are no periods and no strata.
        skipped: the bad rows that --skip-invalid left out.
        notes: sentences on what was summed, guessed or left out.
        warnings: sentences that belong among the findings, such as that hidden rows were counted.
        parts: a Dataset for each value of the split column, with nothing of any other value's.
    """

    source: str
    labels: dict[str, list[str]]
    group: tuple[str, ...]
    arm: str | None
    split_by: str | None
    measures: tuple[Measure, ...]
    row_numbers: Integers
    breakdown: Breakdown | None = None
    skipped: tuple[SkippedRow, ...] = ()
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    parts: dict[str, "Dataset"] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.row_numbers)
