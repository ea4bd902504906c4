"""What `doctor` finds out about a host, and the test that each host must pass."""

import math
from enum import Enum
from typing import NamedTuple


class Verdict(Enum):
    FINE = "ok"
    DOUBT = "note"  # Formulas may work all the same.
    FAULT = "FAULT"


class Finding(NamedTuple):
    verdict: Verdict
    text: str
    cure: str = ""


def fine(text: str) -> Finding:
    return Finding(Verdict.FINE, text)


def doubt(text: str, cure: str = "") -> Finding:
    return Finding(Verdict.DOUBT, text, cure)


def fault(text: str, cure: str) -> Finding:
    return Finding(Verdict.FAULT, text, cure)


TEST_FUNCTION, TEST_ARGUMENTS = "BETA_PROB_GT", (13.0, 4.0, 0.5)
TEST_ANSWER = 1 - 697 / 2**16  # The chance of at most 12 heads in 16 tosses.


def judge_answer(answer: object, channel: str, cure: str) -> Finding:
    """Judge what the test formula gave through a host's own channel."""
    formula = f"={TEST_FUNCTION}({','.join(f'{argument:g}' for argument in TEST_ARGUMENTS)})"
    if isinstance(answer, float) and math.isclose(answer, TEST_ANSWER):
        return fine(f"{formula} gives {answer:.5f} through {channel}.")
    return fault(f"{formula} gives {answer} through {channel}, not {TEST_ANSWER:.5f}.", cure)
