"""The values that an argument accepts."""

import math
import sys
from dataclasses import dataclass
from typing import Any

from bayes_xl.core.arrays import Floats
from bayes_xl.core.limits import LARGEST_SHAPE, SMALLEST_SHAPE

LARGEST = sys.float_info.max
ABOVE_ZERO = math.nextafter(0, 1)
BELOW_ONE = math.nextafter(1, 0)


@dataclass(frozen=True, slots=True)
class Number:
    """The numbers from `low` to `high`, both included. `wording` completes "must be ..."."""

    low: float
    high: float
    wording: str
    whole: bool = False

    def holds(self, value: Any) -> Any:
        """Whether a float, or each float of an array, is in the domain. NaN never is."""
        inside = (value >= self.low) & (value <= self.high)
        return inside & (value % 1 == 0) if self.whole else inside

    def read(self, text: str) -> float | None:
        """Text of digits alone is a number. What "1.5" or "1,500" means depends on the locale."""
        return float(text) if text.isascii() and text.isdigit() else None

    def advice(self, value: float) -> str:
        """What to do about a value outside the domain."""
        if self.high <= 1 < value and self.holds(value / 100):
            return f"use {value:.12g}% or {value / 100:.12g}"
        return f"it must be {self.wording}"

    def as_input(self, values: Floats) -> Any:
        """What a computation gets for these values. An option has one value in all its rows."""
        return values


@dataclass(frozen=True, slots=True)
class Choice:
    """One of a few words, in any letter case. In arrays, a word is held as its index."""

    words: tuple[str, ...]

    @property
    def wording(self) -> str:
        *others, last = (f'"{word}"' for word in self.words)
        return f"{', '.join(others)} or {last}"

    def read(self, text: str) -> float | None:
        word = text.lower()
        return self.words.index(word) if word in self.words else None

    def as_input(self, values: Floats) -> str:
        return self.words[int(values.item(0))]


@dataclass(frozen=True, slots=True)
class Switch(Number):
    """TRUE or FALSE, for which 1 and 0 may stand."""

    def read(self, text: str) -> float | None:
        return {"false": 0, "true": 1}.get(text.lower(), Number.read(self, text))

    def as_input(self, values: Floats) -> bool:
        return bool(values.item(0))


Domain = Number | Choice

REAL = Number(-LARGEST, LARGEST, "a finite number")
POSITIVE = Number(ABOVE_ZERO, LARGEST, "above 0")
NON_NEGATIVE = Number(0, LARGEST, "0 or more")
WHOLE = Number(0, LARGEST, "a whole number, 0 or more", whole=True)
FUTURE_COUNT = Number(0, 1e9, "a whole number from 0 to 1e9", whole=True)
PROBABILITY = Number(0, 1, "from 0 to 1")
OPEN_PROBABILITY = Number(ABOVE_ZERO, BELOW_ONE, "above 0 and below 1")
SHAPE = Number(SMALLEST_SHAPE, LARGEST_SHAPE, "from 0.001 to 1e12")
SWITCH = Switch(0, 1, "TRUE or FALSE", whole=True)
