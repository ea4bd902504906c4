"""How probable a belief made the data."""

import numpy as np

from bayes_xl.core.arrays import Floats, in_blocks
from bayes_xl.core.beta.table import log_beta_ratio


def log_beta_binomial(a: Floats, b: Floats, successes: Floats, trials: Floats) -> Floats:
    """log(C(n, k) B(a + k, b + n - k) / B(a, b)): the log probability of k successes in n."""
    return in_blocks(8192, _log_beta_binomial, a, b, successes, trials)


def _log_beta_binomial(a: Floats, b: Floats, k: Floats, n: Floats) -> Floats:
    """With j = n - k, C(n, k) is 1 / ((n + 1) B(k + 1, j + 1)), which makes a 2x2 table."""
    j, total = n - k, a + b + n
    # B(a + k, b + j) over B(a + k + 1, b + j + 1), and the 1 / (n + 1)
    rest = np.log(total) - np.log(a + k) + np.log((total + 1) / (n + 1)) - np.log(b + j)
    return np.where(n > 0, np.minimum(log_beta_ratio(a, b, k + 1, j + 1) + rest, 0), 0)
