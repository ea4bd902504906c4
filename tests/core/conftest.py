import numpy as np
import pytest


@pytest.fixture(autouse=True, scope="module")
def quiet_floating_point():
    """The core leaves numpy's warnings to its caller."""
    with np.errstate(all="ignore"):
        yield
