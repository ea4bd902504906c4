import errno
import os
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import pytest

from bayes_xl.batch.parallel import head_start, map_on_cores
from bayes_xl.errors import BayesError
from tests.batch import jobs


def test_results_keep_their_order_when_processes_share_the_work(tmp_path):
    results = map_on_cores(partial(jobs.wait_for_a_second_process, tmp_path), range(500), cores=2)
    assert [item for item, _ in results] == list(range(500))
    assert len({process for _, process in results}) == 2


def test_a_small_job_starts_no_process(monkeypatch):
    started = []
    monkeypatch.setattr("bayes_xl.batch.parallel._START_SECONDS", 60)
    monkeypatch.setattr(subprocess, "Popen", lambda *args, **_: started.append(args))
    assert map_on_cores(abs, [-1, -2, -3], cores=8) == [1, 2, 3]
    assert not started


@pytest.mark.parametrize("items", [0, 50])
def test_a_worker_with_a_head_start_is_used_or_else_ended(tmp_path, monkeypatch, items):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr("bayes_xl.batch.parallel._available_cores", lambda: 2)
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1]
    )
    with head_start("json"):
        (early,) = started
        results = map_on_cores(partial(jobs.wait_for_a_second_process, tmp_path), range(items))
    assert started == [early]
    assert early.poll() is not None
    assert (early.pid in {process for _, process in results}) == bool(items)


def test_progress_runs_from_none_to_all():
    calls = []
    map_on_cores(abs, [1, 2], lambda *call: calls.append(call), cores=1)
    assert calls == [(0, 2), (1, 2), (2, 2)]


def test_no_items():
    assert map_on_cores(abs, []) == []


def test_an_error_in_a_worker_is_raised_in_the_caller(tmp_path):
    with pytest.raises(BayesError, match="item 1 is bad"):
        map_on_cores(partial(jobs.refuse_one, tmp_path), range(3), cores=2)


def test_the_items_of_a_worker_that_dies_are_still_done(tmp_path):
    job = partial(jobs.die_in_a_worker, tmp_path, os.getpid())
    assert map_on_cores(job, range(5), cores=2) == [0, 1, 2, 3, 4]


def test_the_work_is_done_where_no_process_can_start(monkeypatch):
    monkeypatch.setattr(sys, "executable", "no-such-python")
    monkeypatch.setattr("bayes_xl.batch.parallel._START_SECONDS", 0)
    assert map_on_cores(abs, range(-20_000, 0), cores=2) == list(range(20_000, 0, -1))


@pytest.mark.parametrize("step", ["os.mkdir", "pathlib.Path.write_bytes", "pathlib.Path.touch"])
def test_the_work_is_done_where_the_temporary_folder_is_full(tmp_path, monkeypatch, step):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(tmp_path))
        patch.setattr(step, refuse)
        assert map_on_cores(abs, [-1, -2, -3], cores=2) == [1, 2, 3]
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_job_leaves_nothing_in_the_temporary_folder(tmp_path, stop):
    def wait_until(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    meeting, temporary = tmp_path / "meeting", tmp_path / "temporary"
    meeting.mkdir()
    temporary.mkdir()
    script = f"""
import functools, pathlib, signal
from bayes_xl.batch.parallel import map_on_cores
from tests.batch import jobs
signal.signal(signal.SIGINT, signal.default_int_handler)
job = functools.partial(jobs.wait_for_a_second_process, pathlib.Path({str(meeting)!r}))
map_on_cores(job, range(1_000_000), cores=2)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TMPDIR": str(temporary)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            wait_until(lambda: len(list(meeting.iterdir())) == 2)
        finally:
            process.send_signal(signal.Signals[stop])
    wait_until(lambda: not list(temporary.iterdir()))


def test_the_work_is_done_where_the_function_does_not_pickle():
    assert map_on_cores(lambda item: -item, [1, 2], cores=2) == [-1, -2]


def test_a_script_with_no_main_guard_runs_once(tmp_path):
    (tmp_path / "meeting").mkdir()
    script = tmp_path / "script.py"
    script.write_text(f"""
import functools, pathlib, sys
sys.path.insert(0, {str(Path(__file__).parents[2])!r})
from bayes_xl.batch.parallel import map_on_cores
from tests.batch import jobs
with open("runs.txt", "a") as runs:
    job = functools.partial(jobs.wait_for_a_second_process, pathlib.Path("meeting"))
    print(len({{process for _, process in map_on_cores(job, range(4), cores=2)}}), file=runs)
""")
    subprocess.run([sys.executable, script], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "runs.txt").read_text() == "2\n"
