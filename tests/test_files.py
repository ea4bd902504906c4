import errno
import os
import signal
import unicodedata
from pathlib import Path, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayes_xl.errors import BayesError
from bayes_xl.files.names import file_names
from bayes_xl.files.writing import output_path, uninterrupted, whole_file


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "out.xlsx").write_text("earlier")
    return tmp_path / "out.xlsx"


def write_half_then(path, failure):
    with whole_file(path, force=True) as draft:
        draft.write_text("half")
        failure()


def assert_untouched(earlier):
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["earlier"]


def test_with_no_name_the_first_free_one_is_taken_even_with_force(earlier):
    earlier.with_name("out-2.xlsx").touch()
    assert output_path(None, earlier, force=True).name == "out-3.xlsx"


def test_a_file_is_replaced_only_with_force(earlier):
    with pytest.raises(BayesError, match="--force"):
        output_path(earlier, Path("default.xlsx"))
    with whole_file(output_path(earlier, Path("default.xlsx"), force=True), force=True) as draft:
        draft.write_text("new")
        assert earlier.read_text() == "earlier"
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["new"]


def test_an_input_is_never_replaced_under_any_name(earlier):
    alias = earlier.with_name("alias.xlsx")
    os.link(earlier, alias)
    for name in (alias, earlier.parent / "missing" / ".." / earlier.name):
        with pytest.raises(BayesError, match="is an input"):
            output_path(name, alias, force=True, inputs=[earlier])


def test_a_read_only_file_or_a_folder_is_not_replaced(earlier):
    earlier.chmod(0o444)
    with pytest.raises(BayesError, match="read-only"):
        output_path(earlier, earlier, force=True)
    with pytest.raises(BayesError, match="is a folder"):
        output_path(earlier.parent, earlier, force=True)


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    path = tmp_path / "out.xlsx"
    with pytest.raises(BayesError, match="already exists"), whole_file(path):
        path.write_text("earlier")
    assert_untouched(path)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_private_file_stays_private(earlier):
    earlier.chmod(0o600)
    with whole_file(earlier, force=True) as draft:
        draft.write_text("new")
    assert earlier.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("code", "advice"),
    [(errno.ENOSPC, "disk is full"), (errno.EACCES, "open in another"), (errno.EROFS, "read-only")],
)
def test_a_failure_is_explained_and_loses_nothing(earlier, code, advice):
    def fail():
        raise OSError(code, os.strerror(code))

    with pytest.raises(BayesError, match=rf"out\.xlsx: .*{advice}"):
        write_half_then(earlier, fail)
    assert_untouched(earlier)


def test_a_file_in_place_of_a_folder_is_explained(earlier):
    with pytest.raises(BayesError, match="Cannot write"):
        write_half_then(earlier, (earlier / "inside.xlsx").touch)
    assert_untouched(earlier)


def test_a_request_to_terminate_loses_nothing(earlier):
    with pytest.raises(KeyboardInterrupt):
        write_half_then(earlier, lambda: signal.raise_signal(signal.SIGTERM))
    assert_untouched(earlier)
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_signal_waits_for_the_end_of_an_uninterrupted_block():
    steps = []
    before = signal.signal(signal.SIGTERM, lambda *_: steps.append("signal"))
    with uninterrupted():
        signal.raise_signal(signal.SIGTERM)
        steps.append("block")
    signal.signal(signal.SIGTERM, before)
    assert steps == ["block", "signal"]


def test_plain_labels_keep_their_spelling():
    labels = ["North", "São Paulo", "007", "R&D (EU)", "東京", "दिल्ली", "v1.2"]
    assert file_names(labels) == [f"{label}.xlsx" for label in labels]


def test_names_keep_to_the_letters_that_the_locale_allows(monkeypatch):
    monkeypatch.setattr("sys.getfilesystemencoding", lambda: "ascii")
    names = file_names(["Zürich", "Zärich"])
    assert len(set(names)) == 2
    assert all(name.isascii() and name.startswith("Z_rich-") for name in names)


def test_repeats_are_numbered():
    assert file_names(["a", "a", "a (2)", "a"], "") == ["a", "a (3)", "a (2)", "a (4)"]


AWKWARD = ["=1+1", "../x", "..\\x", "CON", "nul.txt", "com1 ", "x" * 300, "x" * 301, "é" * 300]
AWKWARD += ["Leeds", "leeds", "é", "e\u0301", "", ".", "..", "a:b", "a*b", "index", "INDEX", "-rf"]


@given(st.lists(st.sampled_from(AWKWARD) | st.text(max_size=5), unique=True))
def test_names_are_safe_distinct_and_independent_of_order(labels):
    names = file_names(labels, reserved=["index.xlsx"])
    as_compared = {unicodedata.normalize("NFD", name).lower() for name in [*names, "index.xlsx"]}
    assert len(as_compared) == len(labels) + 1
    assert file_names(labels[::-1], reserved=["index.xlsx"]) == names[::-1]
    for name in names:
        assert PureWindowsPath(name).name == name
        assert not set(name) & set('<>:"/\\|?*#%[]')
        assert name.split(".")[0].strip().upper() not in ("", "CON", "NUL", "COM1")
        assert name[0] not in "=+-@ "
        assert len(name.encode()) < 100
