"""Calls with their right values, from worked examples, published results and bug reports."""

import json
from pathlib import Path

import pytest

CASES = json.loads(Path(__file__).with_name("cases.json").read_text(encoding="utf-8"))


def case_id(case):
    return f"{case['call']}: {case['source']}"


def assert_matches(result, case):
    """Check a result, one value or rows of values, against a case. None is not checked."""
    expected = case["expect"]
    if not isinstance(expected, list):
        result, expected = [[result]], [[expected]]
    assert [len(row) for row in result] == [len(row) for row in expected], result
    for got_row, expected_row in zip(result, expected, strict=True):
        for got, value in zip(got_row, expected_row, strict=True):
            if isinstance(value, str):
                assert got == value
            elif value is not None:
                assert got == pytest.approx(value, rel=case["rel"], abs=case.get("abs", 0))
