import pytest

from bayes_xl import udfs
from tests.cases import CASES, assert_matches, case_id


@pytest.mark.parametrize("case", CASES, ids=case_id)
def test_udf_gives_the_known_value(case):
    assert_matches(getattr(udfs, case["call"])(*case["args"]), case)
