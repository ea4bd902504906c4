"""A formula filled down a column gives what each of its cells would."""

import numpy as np
import pytest

from bayes_xl.functions import FUNCTIONS, call
from bayes_xl.functions.rules.columns import answer_columns, answer_groups
from tests.cases import near


def as_rows(columns):
    values, errors = columns
    return np.where(np.isnan(values), errors, values).T.tolist()


def test_each_row_gets_its_own_results_or_errors():
    prior, levels = (2, 5), np.array([0.5, None, 95, "x", "#REF!"], object)
    before = call("BAYES_ERRORS")
    columns = answer_columns(FUNCTIONS["BETA_INTERVAL"], *prior, levels)
    assert call("BAYES_ERRORS") == before
    cells = [call("BETA_INTERVAL", *prior, level) for level in levels]
    assert as_rows(columns) == near([c[0] if isinstance(c, list) else [c, c] for c in cells])


@pytest.mark.parametrize("size", [1, 2, 3, 6])
@pytest.mark.parametrize("lower_is_better", [False, True])
def test_each_group_is_a_list_of_its_own(size, lower_is_better):
    alphas = np.array([3, 5, 7, 2, 9, 4, None, 2, 6, -1, 3, 8], object)
    betas = np.array([9, 8, 7, 6, 5, 4, None, 2, 1, 3.5, 5, 5], object)
    expected = []
    for start in range(0, len(alphas), size):
        lists = alphas[start : start + size, None], betas[start : start + size, None]
        rows = call("BETA_BEST", *lists, lower_is_better)
        expected += rows if isinstance(rows, list) else [[rows, rows]] * size
    columns = answer_groups(FUNCTIONS["BETA_BEST"], size, alphas, betas, lower_is_better)
    assert as_rows(columns) == near(expected, 1e-9)
