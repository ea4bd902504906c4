"""Runs one function over many items on all cores.

The calling process starts on the items at once, and worker processes join in if the job lasts, so
a small job pays nothing. Workers are fresh interpreters that import only what the function needs.
multiprocessing would run a user's script again in each of them on Windows and macOS, and forking
is unsafe once a library has started threads.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar

from bayes_xl.files import uninterrupted

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[int, int], object]  # Is told how many items are done, and of how many.

_START_SECONDS = 0.1  # Between the starts of workers, so that a short job starts few.
_CHUNK_SECONDS = 0.1  # Of work in one message, beside which the messaging costs little.
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"], "1")


def map_on_cores(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    progress: Progress | None = None,
    cores: int | None = None,
) -> list[Result]:
    """`function` of each item, in order. No worker outlives the call.

    The function must be safe to repeat: what fails in a worker is done again in this process, so
    that its error is raised here. Only a function that pickles can reach the workers.
    """
    job = _Job(function, items, cores or _available_cores())
    with tempfile.TemporaryDirectory(prefix="bayes-xl-", ignore_cleanup_errors=True) as scratch:
        workers = [_Worker(job, scratch, rank) for rank in range(1, min(job.cores, len(items)))]
        try:
            for worker in workers:
                worker.start()
            job.work(progress or (lambda _done, _total: None))
        finally:
            with uninterrupted():
                for worker in workers:
                    worker.stop()
    return [job.results[place] for place in range(len(items))]


def _available_cores() -> int:
    if getattr(sys, "frozen", False):  # sys.executable is then the application itself.
        return 1
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class _Job(Generic[Item, Result]):
    def __init__(
        self, function: Callable[[Item], Result], items: Sequence[Item], cores: int
    ) -> None:
        self.function = function
        self.items = items
        self.cores = cores
        self.waiting = deque(range(len(items)))
        self.results: dict[int, Result] = {}

    def claim(self, most: int) -> list[int]:
        """The places of the next items: fewer near the end, so that all finish together."""
        places = []
        with suppress(IndexError):
            for _ in range(max(1, min(most, len(self.waiting) // (2 * self.cores)))):
                places.append(self.waiting.popleft())
        return places

    def work(self, progress: Progress) -> None:
        total = len(self.items)
        while len(self.results) < total:
            progress(len(self.results), total)
            if places := self.claim(1):
                self.results[places[0]] = self.function(self.items[places[0]])
            else:
                time.sleep(0.005)
        progress(total, total)


class _Worker(threading.Thread):
    """Starts one process and feeds it. If anything fails, its items go back to the job."""

    def __init__(self, job: _Job[Any, Any], scratch: str, rank: int) -> None:
        super().__init__(daemon=True)
        self._job = job
        self._scratch = scratch
        self._delay = rank * _START_SECONDS
        self._stopping = threading.Event()
        self._process: subprocess.Popen[bytes] | None = None

    def stop(self) -> None:
        self._stopping.set()
        while self.is_alive():
            if self._process is not None:
                self._process.kill()
            self.join(0.01)

    def run(self) -> None:
        if self._stopping.wait(self._delay) or not self._job.waiting:
            return
        with suppress(Exception), _start_process(self._scratch) as self._process:
            self._ask(self._job.function)  # The answer comes once the imports are done.
            self._feed()

    def _feed(self) -> None:
        job, size = self._job, 1
        while places := job.claim(size):
            started = time.perf_counter()
            try:
                results = self._ask([job.items[place] for place in places])
            except Exception:
                job.waiting.extendleft(reversed(places))
                raise
            job.results.update(zip(places, results, strict=True))
            size = int(len(places) * _CHUNK_SECONDS / (time.perf_counter() - started))

    def _ask(self, question: object) -> Any:
        assert self._process is not None
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        pickle.dump(question, self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)


def _start_process(scratch: str) -> subprocess.Popen[bytes]:
    # A worker that is killed leaves its temporary files, so they go where they will be cleared.
    settings = {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": scratch, **_ONE_THREAD}
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | settings,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def serve() -> None:
    """A worker's life: receive the function, then answer lists of items until the pipe closes."""
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # A stray print must not land among the answers.
        function = pickle.load(sys.stdin.buffer)
        results: list[object] = []
        while True:
            pickle.dump(results, answers)
            answers.flush()
            results = list(map(function, pickle.load(sys.stdin.buffer)))
