import pytest

from bayes_xl.tables import CountOptions, read_counts


@pytest.fixture
def save(tmp_path):
    """Saves text as a file. " / " stands for the end of a line."""

    def save(text, encoding="utf-8", name="table.csv"):
        (tmp_path / name).write_bytes(text.replace(" / ", "\n").encode(encoding))
        return tmp_path / name

    return save


@pytest.fixture
def read(save):
    return lambda text, **options: read_counts(save(text), CountOptions(**options))
