"""DuckDB, set up to read nothing but the table and a scratch folder.

No text of a user's is ever part of a query: columns go by position, and values are parameters.
"""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from bayes_xl.errors import BayesError
from bayes_xl.tables.model import LEAD_ROWS, Grid, Row
from bayes_xl.tables.text import STORED_NUMBER

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "enable_external_file_cache": False,
    "memory_limit": "250MB",  # Beyond it, DuckDB works on disk.
    "async_threads": 0,  # They are for slow networks, and each reserves 70 MB of addresses.
    "threads": 1,  # Rows can be numbered only in order, so it is blocks that run side by side.
}


class Database(ExitStack):
    """A private database for one table, a path or a data frame. It starts when first needed."""

    def __init__(self, table: Any) -> None:
        super().__init__()
        self.path = Path(table) if isinstance(table, str | os.PathLike) else None
        self.name, self._table = str(self.path or "the data frame"), table

    @cached_property
    def scratch(self) -> Path:
        return Path(self.enter_context(TemporaryDirectory(prefix="bayes-xl-"))).resolve()

    @cached_property
    def connection(self) -> "DuckDBPyConnection":
        return self.enter_context(self._connected(self.scratch))

    def parquet_grid(self) -> Grid:
        """A Parquet file or a data frame, with its cells as text so that it is read as any is."""
        db = self.connection
        parameters: dict[str, object] = {"path": literal(self.path or self._saved_frame())}
        db.execute("SET GLOBAL TimeZone = 'UTC'")
        file = "read_parquet($path, hive_partitioning = false)"
        described = db.execute(f"DESCRIBE FROM {file}", parameters).fetchall()
        names, types, *_ = zip(*described, strict=True)
        (row_count,) = db.execute(f"SELECT count(*) FROM {file}", parameters).fetchall()[0]
        cells = [f"c{column}" for column in range(len(names))]
        texts = ", ".join(map(_as_text, cells, types))
        file += f" t({', '.join(cells)})"

        def pieces(skip: int) -> Iterator[list[Row]]:
            rows = db.cursor().execute(f"SELECT {texts} FROM {file} OFFSET {skip - 1}", parameters)
            while piece := rows.fetchmany(LEAD_ROWS + 50_000 // len(cells)):
                yield list(map(list, piece))

        # Empty rows are passed over, but in a lone column a NULL is a blank value.
        is_filled = " OR ".join(f"t.{cell} IS NOT NULL" for cell in cells) if cells[1:] else "true"
        query = f"""SELECT {texts}, file_row_number + 2 AS place FROM {file}
            WHERE file_row_number BETWEEN $first - 2 AND $last - 2 AND ({is_filled})"""
        lead = [list(names), *next(pieces(1), [])[:LEAD_ROWS]]
        return Grid(lead, pieces, row_count, query=(query, parameters))

    def _saved_frame(self) -> Path:
        frame, path = self._table, self.scratch / "frame.parquet"
        if hasattr(frame, "write_parquet"):  # polars
            frame.write_parquet(path)
        elif hasattr(frame, "reset_index"):  # pandas
            is_labelled = any(frame.index.names) or frame.index.dtype.kind == "O"
            self.connection.from_df(frame.reset_index(drop=not is_labelled)).to_parquet(str(path))
        else:
            raise BayesError(
                f"The table must be a path or a data frame, not {type(frame).__name__}."
            )
        return path

    @contextmanager
    def _connected(self, folder: Path) -> Iterator["DuckDBPyConnection"]:
        import duckdb

        with duckdb.connect(config=_SETTINGS) as db:
            files = [str(self.path.resolve()), literal(self.path)] if self.path else []
            db.execute("SET temp_directory = ?", [str(folder)])
            db.execute("SET allowed_directories = ?", [[str(folder), literal(folder)]])
            db.execute("SET allowed_paths = ?", [files])
            db.execute("SET enable_external_access = false; SET enable_progress_bar = false")
            try:
                yield db
            except duckdb.Error as error:
                reason = str(error).splitlines()[0]
                raise BayesError(f"{self.name} cannot be read. {reason}") from error


def literal(path: Path) -> str:
    """A path that DuckDB takes neither for a pattern nor for an address."""
    return glob.escape(str(path.resolve()))


def _as_text(cell: str, column_type: str) -> str:
    text = f"{cell}::VARCHAR"
    if column_type.startswith("TIMESTAMP"):
        text = f"replace({text}, ' 00:00:00', '')"
    elif re.fullmatch(r"DOUBLE|FLOAT|DECIMAL\(.*\)", column_type):
        # A file's statistics ignore NaN, and may lead DuckDB to skip these tests: hence try_cast.
        text = f"""CASE WHEN isnan({cell}) THEN '' WHEN {cell} = trunc({cell})
            AND abs({cell}) < 1e15 THEN try_cast({cell} AS BIGINT)::VARCHAR
            ELSE {text} || '{STORED_NUMBER}' END"""
    return f"coalesce({text}, '') AS {cell}"
