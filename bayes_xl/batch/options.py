"""The options of a report, which the command and the Python call both fill in, and their checks."""

import math
import os
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from decimal import Decimal, DecimalException
from pathlib import Path
from typing import Any

from bayes_xl.books.reports.model import Settings
from bayes_xl.books.reports.workbook import INTERVALS
from bayes_xl.errors import UsageError
from bayes_xl.formulas.expressions import Dialect
from bayes_xl.functions.domains import OPEN_PROBABILITY, REAL, SHAPE, Number
from bayes_xl.metrics.metric import Prior
from bayes_xl.tables import ReadOptions
from bayes_xl.tables.text import listed, quoted, same_text

NOT_RECORDED = "table", "output", "force", "progress"  # they do not change what a report says
NEED_ARMS = "control", "shares", "final", "smallest_lift"
LOWEST_LEVEL = 0.5
WHEN_FALSE = {"lower_is_better": "--higher-is-better", "cumulative": "--no-cumulative"}
USUAL_PRIORS = {
    "uniform": Prior((1, 1), "The report was made with the uniform prior, Beta(1, 1)."),
    "jeffreys": Prior((0.5, 0.5), "The report was made with the Jeffreys prior, Beta(0.5, 0.5)."),
}


@dataclass(frozen=True)
class ReportOptions(ReadOptions):
    """As the user typed them: `read_settings` checks them, and `report` documents them."""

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


def read_settings(options: ReportOptions) -> Settings:
    """Check all that can be checked before the table is read."""
    read_prior(options.prior)
    for name in NEED_ARMS:
        if options.arm is None and getattr(options, name) != getattr(ReportOptions, name):
            raise UsageError(
                f"--{name.replace('_', '-')} is for comparing arms, so give --arm too."
            )
    threshold, has_dates = options.threshold, options.has_dates
    return Settings(
        read_level(options.level),
        read_word("--interval", options.interval, INTERVALS),
        None if threshold is None else read_share("--threshold", threshold, REAL),
        Dialect(read_word("--formulas", options.formulas, Dialect)),
        read_share("--smallest-lift", options.smallest_lift, OPEN_PROBABILITY),
        has_dates,
        has_dates and not options.final,
        # An exclusion may name another value of the split column. Notes list those that apply.
        (replace(options, exclude=()) if options.split_by else options).command,
    )


def read_shares(typed: object, arms: Sequence[str]) -> dict[str, float] | None:
    """Each arm's planned share. Shares with no names go to `arms` in turn."""
    if typed is None:
        return None
    text = as_typed(typed)
    entries = [entry.rpartition("=") for entry in text.split(",")]
    names = [
        _arm_named(name, arms) if name else arm
        for (name, *_), arm in zip(entries, arms, strict=False)
    ]
    try:
        shares = [float(share.strip().removesuffix("%")) for *_, share in entries]
    except ValueError:
        shares = []
    if len(shares) != len(arms) or {*names} != {*arms} or not all(0 < s < math.inf for s in shares):
        raise UsageError(
            f"--shares is {text!r}: give a share above 0 for each arm, as in 50,50 or "
            f"control=90,B=10. Without names, the order is {listed(map(quoted, arms), 10)}."
            + " To leave out a mistyped arm, give --exclude."
            * (0 < len(shares) < len(arms))
        )
    return {name: share / sum(shares) for name, share in zip(names, shares, strict=True)}


def _arm_named(name: str, arms: Sequence[str]) -> str:
    return name if name in arms else next((arm for arm in arms if same_text(arm, name)), name)


def read_share(option: str, typed: float | str, domain: Number) -> float:
    """A probability, written 0.95 or 95%."""
    text = str(typed).strip()
    try:
        # In decimal, so that 2.9% is exactly the 0.029 that a user would type.
        value = float(Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1))
    except DecimalException:
        raise UsageError(f"{option} is {text!r}: write it as 0.95 or 95%.") from None
    if not domain.holds(value):
        advice = f"it must be {domain.wording}" if text.endswith("%") else domain.advice(value)
        raise UsageError(f"{option} is {text}: {advice}.")
    return value


def read_level(typed: float | str) -> float:
    """A level of 0.05 is a significance level by habit, and would make a winner of any lead."""
    level = read_share("--level", typed, OPEN_PROBABILITY)
    if level < LOWEST_LEVEL:
        raise UsageError(
            f"--level is {typed}, but it is the probability inside an interval, and must be at "
            f"least {LOWEST_LEVEL:.0%}. Did you mean {100 * (1 - level):g}%?"
        )
    return level


def read_word(option: str, typed: str, words: Iterable[str]) -> str:
    *others, last = words
    if (word := typed.strip().lower()) not in (*others, last):
        raise UsageError(f"{option} is {typed!r}: it must be {', '.join(others)} or {last}.")
    return word


def read_prior(typed: str | Sequence[float]) -> Prior | None:
    """The prior, or None for "fit", which has to wait for the table."""
    text = as_typed(typed).strip().lower()
    if text == "fit" or text in USUAL_PRIORS:
        return USUAL_PRIORS.get(text)
    try:
        alpha, beta = map(float, text.split(","))
    except ValueError:
        choices = "uniform, jeffreys, fit, or alpha and beta as in 2,18"
        raise UsageError(f"--prior is {text!r}: it must be {choices}.") from None
    if not (SHAPE.holds(alpha) and SHAPE.holds(beta)):
        raise UsageError(f"--prior is {text}: alpha and beta must be {SHAPE.wording}.")
    return Prior((alpha, beta), f"The report was made with the prior Beta({alpha:g}, {beta:g}).")
