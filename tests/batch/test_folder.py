import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from bayes_xl.batch.folder import write_folder
from bayes_xl.errors import BayesError
from tests.batch import jobs

NAMES = ["a.xlsx", "b.xlsx", "c.xlsx"]
EARLIER = {"a.xlsx": "old a", "c.xlsx": "old c"}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "out").mkdir()
    for name, text in EARLIER.items():
        (tmp_path / "out" / name).write_text(text)
    return tmp_path / "out"


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def start_script(body, *arguments):
    imports = (
        "import functools, pathlib, resource, sys; from tests.batch import jobs; "
        "from bayes_xl.batch import parallel; parallel._available_cores = lambda: 2; "
        "from bayes_xl.batch.folder import write_folder; "
        f"names = {NAMES}; folder, *others = map(pathlib.Path, sys.argv[1:]); "
    )
    command = [sys.executable, "-c", imports + body, *arguments]
    return subprocess.Popen(command, cwd=Path(__file__).parents[2], stderr=subprocess.PIPE)


def test_writes_each_file_and_the_summary(tmp_path):
    folder = tmp_path / "new" / "out"
    summary = "index.xlsx", lambda results, path: path.write_text(str(results))
    written = write_folder(folder, NAMES, jobs.write_text, ["x", "yy", "zzz"], summary=summary)
    assert contents(folder) == {
        "a.xlsx": "x",
        "b.xlsx": "yy",
        "c.xlsx": "zzz",
        "index.xlsx": "[1, 2, 3]",
    }
    assert written.paths == [folder / name for name in NAMES]
    assert (written.results, written.left_over) == ([1, 2, 3], [])


def test_refuses_before_any_work_to_replace_files(folder):
    with pytest.raises(BayesError, match=r"a\.xlsx and 1 more.*--force"):
        write_folder(folder, NAMES, jobs.write_text, ["bad"] * 3)
    assert contents(folder) == EARLIER


def test_never_replaces_an_input(folder):
    with pytest.raises(BayesError, match="is an input"):
        write_folder(folder, NAMES, jobs.write_text, "xyz", force=True, inputs=[folder / "c.xlsx"])
    assert contents(folder) == EARLIER


def test_names_the_files_of_an_earlier_run_and_keeps_them(folder):
    for name in ("template.xlsx", "notes.txt", "~$c.xlsx"):
        (folder / name).write_text("other")
    inputs = [folder / "template.xlsx"]
    written = write_folder(folder, ["a.xlsx"], jobs.write_text, ["new"], force=True, inputs=inputs)
    assert written.left_over == [folder / "c.xlsx"]
    assert contents(folder).items() >= {"a.xlsx": "new", "c.xlsx": "old c"}.items()


def test_a_bad_item_changes_nothing(folder):
    with pytest.raises(BayesError, match="that item is bad"):
        write_folder(folder, NAMES, jobs.write_text, ["x", "y", "bad"], force=True)
    assert contents(folder) == EARLIER


def test_a_failed_run_leaves_no_new_folder(tmp_path):
    with pytest.raises(BayesError):
        write_folder(tmp_path / "new" / "out", NAMES, jobs.write_text, ["x", "y", "bad"])
    assert not list(tmp_path.iterdir())


def test_a_file_in_place_of_the_folder(folder):
    with pytest.raises(BayesError, match="is a file"):
        write_folder(folder / "a.xlsx", NAMES, jobs.write_text, "xyz")


def test_a_read_only_file_stops_the_run_at_once(folder):
    (folder / "c.xlsx").chmod(0o444)
    with pytest.raises(BayesError, match=r"c\.xlsx is read-only"):
        write_folder(folder, NAMES, jobs.write_text, ["bad"] * 3, force=True)
    assert contents(folder) == EARLIER


def test_a_file_that_is_locked_at_the_last_moment_undoes_the_others(folder, monkeypatch):
    replace = Path.replace

    def replace_unless_locked(source, target):
        if source == folder / "c.xlsx":
            raise PermissionError(13, "The process cannot access the file")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_locked)
    with pytest.raises(BayesError, match=r"c\.xlsx: it is open in another program"):
        write_folder(folder, NAMES, jobs.write_text, "xyz", force=True)
    assert contents(folder) == EARLIER


def test_earlier_files_survive_even_if_they_cannot_be_put_back(folder, monkeypatch):
    replace, allowed = Path.replace, iter([True])

    def replace_once(source, target):
        if not next(allowed, False):
            raise OSError(5, "Input/output error")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_once)
    with pytest.raises(BayesError, match="Earlier files are kept in"):
        write_folder(folder, NAMES, jobs.write_text, "xyz", force=True)
    assert sorted(path.read_text() for path in folder.rglob("*.xlsx")) == ["old a", "old c"]


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_draft_and_no_worker(folder, tmp_path, name):
    meeting = tmp_path / "meeting"
    meeting.mkdir()
    body = (
        f"import signal; signal.signal(signal.{name}, signal.SIG_DFL); "
        "write = functools.partial(jobs.write_half_and_hang, others[0]); "
        "write_folder(folder, names, write, 'xyz', force=True)"
    )
    with start_script(body, folder, meeting) as process:
        while len(list(meeting.iterdir())) < 2 and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(getattr(signal, name))
        assert b"KeyboardInterrupt" in process.communicate(timeout=30)[1]
    assert contents(folder) == EARLIER
    for path in meeting.iterdir():
        with pytest.raises(ProcessLookupError):
            os.getpgid(int(path.name))


@posix_only
def test_running_out_of_room_changes_nothing(folder):
    body = (
        "resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)); "
        "write_folder(folder, names, jobs.write_workbook, [1, 1, 5000], force=True)"
    )
    with start_script(body, folder) as process:
        assert b"c.xlsx: the disk is full" in process.communicate(timeout=60)[1]
    assert contents(folder) == EARLIER
