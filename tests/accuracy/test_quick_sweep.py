import pytest

from bayes_xl.functions import FUNCTIONS
from tests.accuracy.sweep import all_checks

CHECKS = all_checks()


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: f"{check.function}: {check.label}")
def test_errors_stay_within_the_promise(check):
    answered = [(arguments, e) for arguments, e in check.run(check.quick) if e is not None]
    assert len(answered) >= check.quick / 2
    assert [(arguments, e) for arguments, e in answered if not e <= check.limit] == []


def test_every_calculation_is_swept():
    calculations = {name for name, function in FUNCTIONS.items() if function.arguments}
    assert {check.function for check in CHECKS} == calculations
