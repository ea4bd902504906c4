"""A column of text, held as codes so that each different text is interpreted once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from bayes_xl.metrics.statistics import Integers, Numbers


class Coder(defaultdict[Any, int]):
    """Numbers texts, or tuples of them, from 0, in order of first appearance."""

    def __init__(self) -> None:
        super().__init__(count().__next__)

    def codes(self, texts: Iterable[Any]) -> Numbers:
        return np.fromiter(map(self.__getitem__, texts), np.int32)


class Labels(NamedTuple):
    """The different `texts` of a column, and for each row the index of its own."""

    texts: Sequence[str] | Numbers
    codes: Integers

    def each(self, function: Callable[..., Any], dtype: type | str = np.bool_) -> Numbers:
        """The function's result for each row. It is called once for each text."""
        results: Numbers = np.fromiter(map(function, self.texts), dtype)
        return results[self.codes]

    def at(self, row: int) -> str:
        return str(self.texts[self.codes[row]])

    def take(self, rows: Numbers) -> list[str]:
        return list(map(self.texts.__getitem__, self.codes[rows]))

    def mapped(self, function: Callable[[str], str]) -> "Labels":
        """The labels with each text replaced. Texts that become the same are joined."""
        if all(function(text) == text for text in self.texts):
            return self
        coder = Coder()
        codes = coder.codes(map(function, self.texts))
        return Labels(list(coder), codes[self.codes])


def number_rows(size: int, columns: Iterable[Numbers]) -> tuple[Integers, Integers]:
    """Number the different rows of some columns of codes, in order of first appearance.

    Returns each row's number, and the first row with each number.
    """
    keys = np.zeros(size, np.int64)
    for codes in columns:
        span = int(codes.max(initial=0)) + 1
        if int(keys.max(initial=0)) * span > 2**62:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * span + codes
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return np.argsort(order)[groups], firsts[order]
