"""Calls with their right values, from worked examples, published results and bug reports."""

import json
from pathlib import Path

import pytest

CASES = json.loads(Path(__file__).with_name("cases.json").read_text(encoding="utf-8"))


def case_id(case):
    return f"{case['call']}: {case['source']}"


def near(expected, rel=1e-12, absolute=0):
    """What equals `expected`, a cell value or rows of them, with numbers to a tolerance."""
    if isinstance(expected, list):
        return [near(part, rel, absolute) for part in expected]
    return expected if isinstance(expected, str) else pytest.approx(expected, rel, absolute)


def assert_matches(result, case):
    assert result == near(case["expect"], case["rel"], case.get("abs", 0))
