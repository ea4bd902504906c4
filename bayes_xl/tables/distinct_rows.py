"""Reduces a table of any length to its distinct rows, so that each text is interpreted once.

Ten million subjects in two arms are four distinct rows, each with its number of repeats. DuckDB
does this work, a block of rows at a time. What the cells mean is decided afterwards.
"""

import os
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bayes_xl.metrics.statistics import Integers, MeanStatistics
from bayes_xl.tables.database import literal
from bayes_xl.tables.labels import Coder
from bayes_xl.tables.row_filter import RowFilter
from bayes_xl.tables.row_keys import OTHER, RowKeys
from bayes_xl.tables.source import Source

_BLOCK_BYTES = 16_000_000
_WORKERS = min(4, os.cpu_count() or 1)
_CSV = """auto_detect = false, header = false, parallel = false, hive_partitioning = false,
    quote = '"', escape = '"', new_line = '\\n'"""

Arrays = dict[str, Any]


class _Block(NamedTuple):
    """SQL that selects some `rows`, each with a `place` that counts up from the first's number."""

    rows: str
    parameters: Mapping[str, object]
    numbers: Integers
    file: Path | None = None  # A temporary one.


class DistinctRows:
    """Runs queries over a table's rows, and keeps the sums of each distinct one.

    Attributes:
        repeats: how many rows each distinct row stands for.
        digits: for each column that is summed, the statistics of the repeats' digits.
        first_digits: likewise, those of the first repeat alone.
    """

    def __init__(self, source: Source, row_filter: RowFilter, keys: RowKeys) -> None:
        self.db, self._scratch = source.database.connection, source.database.scratch
        self._source, self._row_filter, self._keys = source, row_filter, keys
        # If a pass is abandoned, its queries must end before the database closes.
        self._pool = source.database.enter_context(ThreadPoolExecutor(_WORKERS))
        self._block_bytes = _BLOCK_BYTES // 8
        self._key = " || chr(31) || ".join(f"coalesce(k{c}, '{OTHER}')" for c in keys.keys)
        self._coder = Coder()
        self.repeats = np.arange(0)
        self.digits = dict.fromkeys(keys.digits, MeanStatistics(*np.zeros((4, 0), np.int64)))
        self.first_digits = dict.fromkeys(keys.digits, np.zeros(0))

    def scan(self) -> Iterator[tuple[Integers, Mapping[int, Sequence[str]]]]:
        """For each block, the number and the cells of each row that is unlike all before it."""
        selected = [f"{self._key} AS key", "min(place) AS place", "count(*) AS repeats"]
        selected += [f"{self._keys.cell(c)} AS cell{c}" for c in self._keys.keys]
        for c in self.digits:  # var_pop uses Welford's method.
            selected += (f"coalesce({f}(d{c}), 0) AS {f}{c}" for f in ("first", "avg", "var_pop"))
        keys = ", ".join(f"k{column}" for column in self._keys.keys)
        query = f"SELECT {', '.join(selected)} FROM cells GROUP BY {keys} ORDER BY place"
        for found in self._run(query):
            # Large blocks save time, but one of many distinct rows would take too much memory.
            self._block_bytes = _BLOCK_BYTES // (8 if len(found["key"]) > 20_000 else 1)
            if (new := self._add(found)).size:
                yield found["number"][new], {c: found[f"cell{c}"][new] for c in self._keys.keys}

    def over_repeats(self, rows: Integers, query: str, **columns: Any) -> Iterator[Arrays]:
        """Scan again. In each block, `query` reads `repeats`: the rows behind these distinct ones.

        Beside its cells, each has its distinct row as `entry`, and that row's value of `columns`.
        """
        keys = np.array(list(self._coder), object)[rows]
        self.db.register("arrays", {"key": keys, "entry": rows, **columns})
        self.db.execute("CREATE OR REPLACE TABLE chosen AS FROM arrays")
        repeats = f"FROM cells JOIN chosen ON key::TEXT = ({self._key})"
        return self._run(f", repeats AS ({repeats}) {query}")

    def _add(self, found: Arrays) -> Integers:
        """Add a block's sums to those so far, and return the places in it of the new rows."""
        old, entries = np.arange(len(self.repeats)), self._coder.codes(found["key"])
        size, new = len(self._coder), np.flatnonzero(entries >= len(old))
        repeats = found["repeats"]
        self.repeats = np.append(self.repeats, 0 * new)
        self.repeats[entries] += repeats
        for c, digits in self.digits.items():
            squares = found[f"var_pop{c}"] * repeats
            added = MeanStatistics(repeats, found[f"avg{c}"], squares, repeats)
            self.digits[c] = digits.summed(old, size) + added.summed(entries, size)
            self.first_digits[c] = np.append(self.first_digits[c], found[f"first{c}"][new])
        return new

    def _run(self, query: str) -> Iterator[Arrays]:
        """The query's result for each block in turn. Its `place` also gives a row `number`."""
        parquet = self._source.grid.query
        waiting: deque[Future[Arrays]] = deque()
        for block in self._parquet_blocks(*parquet) if parquet else self._csv_blocks():
            waiting.append(self._pool.submit(self._query, query, block))
            while waiting and (len(waiting) > _WORKERS or waiting[0].done()):
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)

    def _csv_blocks(self) -> Iterator[_Block]:
        """Save the rows of data as strict CSV, a file for each block."""
        pieces, row_filter = self._row_filter.texts(), self._row_filter
        names = [f"c{column}" for column in range(row_filter.cells_in_row)]
        for first_numbers, text in pieces:
            numbers, start = [first_numbers], first_numbers[0]
            with (path := self._scratch / f"{start}.csv").open("wb") as file:
                file.write(text)
                while file.tell() < self._block_bytes and (piece := next(pieces, None)):
                    numbers.append(piece[0])
                    file.write(piece[1])
                size = file.tell() + 1000  # One buffer holds the whole block.
            rows = f"""SELECT *, ordinality + {start - 1} AS place FROM read_csv($path, {_CSV},
                delim = $separator, force_not_null = {names}, buffer_size = {size},
                max_line_size = {size}, columns = {dict.fromkeys(names, "VARCHAR")})
                WITH ORDINALITY"""
            parameters = {"path": literal(path), "separator": row_filter.separator}
            yield _Block(rows, parameters, np.concatenate(numbers), path)

    def _parquet_blocks(self, rows: str, parameters: dict[str, object]) -> Iterator[_Block]:
        last = self._source.header_end
        while last <= self._source.grid.row_count:
            first, last = last + 1, last + 1 + self._block_bytes // 32
            numbers = np.arange(first, last + 1)
            yield _Block(rows, parameters | {"first": first, "last": last}, numbers)

    def _query(self, query: str, block: _Block) -> Arrays:
        cells = f"SELECT *, {', '.join(self._keys.selected)} FROM ({block.rows})"
        parameters = {**block.parameters, **self._keys.parameters}
        with self.db.cursor() as cursor:
            found = cursor.execute(f"WITH cells AS ({cells}) {query}", parameters).fetchnumpy()
        if block.file:
            block.file.unlink()
        if "place" in found:
            found["number"] = block.numbers[found["place"] - block.numbers[0]]
        return found
