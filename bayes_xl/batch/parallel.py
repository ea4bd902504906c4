"""Runs one function over many items on all cores.

The calling process starts on the items at once, and worker processes join in if the job lasts, so
a small job pays nothing. Workers are fresh interpreters: multiprocessing would run a user's script
again in each of them on Windows and macOS, and forking is unsafe once a library has threads.

The processes share the job through a temporary folder, so none waits for a message. Whichever
creates the file named n does item n, and a worker then writes its result into that file.
"""

import gc
import os
import pickle
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Any, TypeVar

from bayes_xl.files.writing import uninterrupted

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[int, int], object]  # Called with the items done, and their total.
Worker = subprocess.Popen[bytes]

_START_SECONDS = 0.1  # Between the starts of workers, so that a short job starts few.
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
_OBJECTS_PER_COLLECTION = 50_000
_started_early: list[Worker] = []


def map_on_cores(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    progress: Progress | None = None,
    cores: int | None = None,
) -> list[Result]:
    """`function` of each item, in order. No worker outlives the call.

    Args:
        function: Takes one item. It must be safe to repeat: if a worker fails, this process does
            all that is left, so that any error is raised here.
        items: Workers can help only if they, the function and its results pickle.
        progress: Called as items finish.
        cores: The most processes to use, this one included. By default, all cores.
    """
    results: dict[int, Result] = {}
    total = len(items)

    def do(index: int) -> None:
        if progress:
            progress(index, total)
        results[index] = _apply(function, items[index])

    with infrequent_gc():
        processes = min(cores or _available_cores(), total)
        if processes > 1 and (temporary := _job_folder((function, items))):
            with _workers(temporary, processes - 1) as (folder, workers):
                for index in _claims(folder, total):
                    do(index)
                    if any(worker.poll() for worker in workers):
                        break
                for index in set(range(total)) - results.keys():
                    results.update(_awaited(folder / str(index), workers))
        for index in sorted(set(range(total)) - results.keys()):
            do(index)
    if progress:
        progress(total, total)
    return [results[index] for index in range(total)]


@contextmanager
def head_start(module: str | None) -> Iterator[None]:
    """Run a command, and start its first worker now if it has a `module` for one to import.

    Call it before importing numpy, whose idle threads would otherwise compete with ours.
    """
    os.environ.update(_ONE_THREAD)
    try:
        if module and _available_cores() > 1:
            with suppress(OSError):
                _started_early.append(_start(module))
        with infrequent_gc():
            yield
    finally:
        _stop(_started_early)


@contextmanager
def infrequent_gc() -> Iterator[None]:
    """Collect garbage less often: at Python's default rate it takes a tenth of the time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def serve(module: str) -> None:
    """A worker's program: import `module`, wait to be told the job's folder, and do its items."""
    parent = os.getppid()
    with infrequent_gc():
        import_module(module)
        folder = pickle.load(sys.stdin.buffer)
        function, items = pickle.loads((folder / "job").read_bytes())
        for index in _claims(folder, len(items)):
            result = _apply(function, items[index])
            (folder / str(index)).write_bytes(pickle.dumps({index: result}))
            if os.getppid() != parent:  # The parent was killed, and left the user's data here.
                shutil.rmtree(folder, ignore_errors=True)
                break


def _apply(function: Callable[[Item], Result], item: Item) -> Result:
    """Free each item's garbage at once, so that the next reuses memory that is still cached."""
    result = function(item)
    gc.collect(0)
    return result


def _available_cores() -> int:
    if getattr(sys, "frozen", False):  # sys.executable is then the application itself.
        return 1
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _claims(folder: Path, total: int) -> Iterator[int]:
    """The index of each item that this process is the first to claim."""
    for index in range(total):
        with suppress(OSError):  # It is taken, or the disk is full and the caller will do it last.
            (folder / str(index)).touch(exist_ok=False)
            yield index


def _awaited(claim: Path, workers: list[Worker]) -> Any:
    """A worker's result by its index, or nothing once a worker has failed or all have ended."""
    while True:
        statuses = [worker.poll() for worker in workers]
        with suppress(OSError, EOFError, pickle.UnpicklingError):  # It is not yet written.
            return pickle.loads(claim.read_bytes())
        if any(statuses) or None not in statuses:
            return {}
        time.sleep(0.002)


def _job_folder(job: object) -> TemporaryDirectory[str] | None:
    """A folder that holds the job. None if the disk is full or read-only, or it does not pickle."""
    with suppress(Exception), ExitStack() as on_failure:
        temporary = TemporaryDirectory(prefix="bayes-xl-", ignore_cleanup_errors=True)
        Path(on_failure.enter_context(temporary), "job").write_bytes(pickle.dumps(job))
        on_failure.pop_all()
        return temporary
    return None


@contextmanager
def _workers(temporary: TemporaryDirectory[str], most: int) -> Iterator[tuple[Path, list[Worker]]]:
    """Yield the job's folder and its workers, whose list grows as they start. Then remove both."""
    folder = Path(temporary.name)
    workers: list[Worker] = []
    is_over = Event()

    def start_one_by_one() -> None:
        with suppress(OSError):
            while len(workers) < most and (_started_early or not is_over.wait(_START_SECONDS)):
                workers.append(_started_early.pop() if _started_early else _start(__name__))
                pickle.dump(folder, workers[-1].stdin)  # type: ignore[arg-type]

    starter = Thread(target=start_one_by_one, daemon=True)
    starter.start()
    try:
        yield folder, workers
    finally:
        with uninterrupted():
            is_over.set()
            starter.join()
            _stop(workers)
            temporary.cleanup()


def _start(module: str) -> Worker:
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({module!r})"],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | _ONE_THREAD,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _stop(workers: list[Worker]) -> None:
    while workers:
        with workers.pop() as worker:  # Leaving the block closes its pipe, and waits.
            worker.kill()
