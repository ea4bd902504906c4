"""Subjects that have several rows: noticing them, and making one subject of each."""

from dataclasses import replace

import numpy as np

from bayes_xl.errors import BayesError, UsageError
from bayes_xl.metrics.statistics import MeanStatistics, Numbers, RateStatistics
from bayes_xl.tables.distinct_rows import Arrays
from bayes_xl.tables.model import Measure
from bayes_xl.tables.row_keys import OTHER, id_sample_step
from bayes_xl.tables.scanned_table import ScannedTable
from bayes_xl.tables.text import quoted

_MOST_REPEATS = 0.05


def require_single_rows(table: ScannedTable) -> None:
    """Refuse ids that repeat within a test. A sample has every row of the ids that it holds."""
    one_in = id_sample_step(table.source)
    for column in table.columns["id"]:
        ids, name = table.labels[column], quoted(table.names[column])
        named = table.is_kept & ids.each(bool)
        sampled = np.flatnonzero(named & ids.each(lambda text: text != OTHER))
        drawn = table.numbered(sampled, [column, *table.columns.of("split_by", "metric")])
        subjects, row_count = len(set(drawn.tolist())) * one_in, table.repeats[named].sum()
        # The number of ids in the sample is itself random, so allow it three standard errors.
        error = np.sqrt((subjects + one_in) * (one_in - 1))
        if subjects + 3 * error < (1 - _MOST_REPEATS) * row_count:
            raise UsageError(
                f"About {1 - subjects / row_count:.0%} of the rows repeat a value of {name}. "
                "Counting them as separate subjects would overstate the evidence. To make one "
                f"subject of each, give --subject {name}. If they are separate, --subject none."
            )


def join_subjects(table: ScannedTable, measures: list[Measure]) -> list[Measure]:
    """Make one subject of all rows with the same id, and count it where its earliest row is."""
    found, size = _subject_sums(table, measures), len(table)
    name, rows, crossed = table.names[table.columns["subject"][0]], found["entry"], found["crossed"]
    if found["subjects"][crossed].sum() > found["subjects"][~crossed].sum():
        raise BayesError(
            f"Most values of {quoted(name)} are in several arms. If each arm numbers its own "
            "subjects, give --subject none. For several tests in one file, give --split-by."
        )
    for counts, sentence in (
        (found["subjects"] * ~crossed, f"Joined the rows into # by {name}."),
        (found["subjects"] * crossed, "Left out # seen in more than one arm."),
        (found["moved"] * ~crossed, "Counted # of several groups in the first."),
    ):
        table.note_count(np.bincount(rows, counts, size), "subject", sentence)
    joined = []
    for at, measure in enumerate(measures):
        arrays = (found[f"{name}{at}"] for name in ("count", "mean", "squares", "nonzero"))
        values = MeanStatistics(*arrays)[~crossed].summed(rows[~crossed], size)
        rates = RateStatistics(values.nonzero, values.count)
        is_rate = isinstance(measure.statistics, RateStatistics)
        joined.append(replace(measure, statistics=rates if is_rate else values))
    return joined


def _subject_sums(table: ScannedTable, measures: list[Measure]) -> Arrays:
    """The statistics of the subjects that start in each row. DuckDB works on disk as needed.

    For each measure, `x` is the value of one row of the file, and `y` that of its subject.
    """
    columns, kept, merged = table.columns, table.kept, table.merged
    assert merged is not None
    known: dict[str, Numbers] = {
        "test": table.numbered(kept, columns.of("split_by", "metric")),
        "arm": table.numbered(kept, columns["arm"]),
        "segment": table.numbered(kept, columns["group"]),
        "day": 0 * kept if table.days is None else table.days[kept].astype(np.int64),
    }
    amounts = [None] * len(columns["outcome"]) + columns["value"]
    schema = per_row = per_subject = sums = ""
    for at, (measure, column) in enumerate(zip(measures, amounts, strict=True)):
        # A row's value is its digits times a factor that all repeats of a distinct row share.
        digits = 1 if column is None else merged.digits[column].mean[kept]
        known[f"factor{at}"] = measure.statistics[kept].observed / np.where(digits, digits, 1)
        row_digits = 1 if column is None else f"coalesce(d{column}, 0)"
        schema += f", x{at} DOUBLE"
        per_row += f", nullif(factor{at}, 'NaN') * {row_digits}"
        # A payment and its refund must make 0, whatever the rounding.
        summed = f"if(abs(sum(x{at})) < 1e-13 * max(x{at}), 0, sum(x{at}))"
        per_subject += f", {f'max(x{at})' if column is None else summed} y{at}"
        sums += f""", count(y{at}) count{at}, count(nullif(y{at}, 0)) nonzero{at},
            coalesce(avg(y{at}), 0) mean{at}, coalesce(var_pop(y{at}), 0) * count{at} squares{at}"""
    merged.db.execute(
        f"CREATE TABLE visits (id UUID, entry INT, arm INT, segment INT, moment BIGINT {schema})"
    )
    insert = f"""INSERT INTO visits SELECT md5(test || ' ' || trim(c{columns["subject"][0]})),
        entry, arm, segment, (day << 40) + place {per_row} FROM repeats"""
    list(merged.over_repeats(kept, insert, **known))
    query = f"""SELECT entry, crossed, count(*) subjects, count(nullif(moved, false)) moved {sums}
        FROM (SELECT arg_min(entry, moment) entry, min(arm) < max(arm) crossed,
        min(segment) < max(segment) moved {per_subject} FROM visits GROUP BY id) GROUP BY ALL"""
    return merged.db.execute(query).fetchnumpy()
