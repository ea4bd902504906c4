import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.cases")
pytest_plugins = ["tests.calc"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
