"""The options of a report, as one value that both the command and the Python call fill in."""

import os
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from pathlib import Path
from typing import Any

from bayes_xl.tables import ReadOptions

NOT_RECORDED = "table", "output", "force", "progress"  # they do not change what a report says
WHEN_FALSE = {"lower_is_better": "--higher-is-better", "cumulative": "--no-cumulative"}


@dataclass(frozen=True)
class ReportOptions(ReadOptions):
    """As the user typed them: batch.settings checks them. `report` documents them."""

    table: Any  # a path, or a pandas or polars data frame
    output: str | os.PathLike[str] | None = None
    _: KW_ONLY
    control: str | None = None
    goal: str | None = None
    lower: Sequence[str] = ()
    higher: Sequence[str] = ()
    shares: str | Sequence[float] | Mapping[str, float] | None = None
    final: bool = False
    smallest_lift: float | str = "1%"
    prior: str | Sequence[float] = "uniform"
    level: float | str = "95%"
    interval: str = "central"
    threshold: float | str | None = None
    lower_is_better: bool | None = None
    formulas: str = "portable"
    force: bool = False
    progress: Callable[[int, int], None] | None = None

    @property
    def files(self) -> list[Path]:
        """The table's path, unless it is a data frame."""
        return [Path(self.table)] if isinstance(self.table, str | os.PathLike) else []

    @property
    def command(self) -> str:
        """The command line with these options. It names the table without its folder."""
        words = ["bayes-xl", "report", *([file.name for file in self.files] or ["TABLE"])]
        for field in fields(self):
            flag, value = "--" + field.name.replace("_", "-"), getattr(self, field.name)
            if field.name in NOT_RECORDED or value is field.default:
                continue
            if isinstance(value, bool):
                words.append(flag if value else WHEN_FALSE[field.name])
            elif field.default == ():
                words += [word for each in value for word in (flag, each)]
            elif (text := as_typed(value)) != str(field.default):
                words += [flag, text]
        return shlex.join(words)


def as_typed(value: object) -> str:
    """A value from Python as it is typed on the command line: 2,18 or control=90,B=10."""
    if isinstance(value, Mapping):
        return ",".join(f"{name}={share}" for name, share in value.items())
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(str, value))
    return str(value)
