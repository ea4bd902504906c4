import signal

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

pytest.register_assert_rewrite("tests.cases")
pytest_plugins = ["tests.calc"]

# A background run inherits Ctrl-C as ignored, but the tests of interruptions send it.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Hypothesis mixes in constants from whichever of our modules are loaded, so its examples would
# depend on the order of the tests.
providers.is_local_module_file = lambda path: False

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
