"""Runs one function over many items on all cores.

The calling process starts on the items at once, and worker processes join in if the job lasts, so
a small job pays nothing.
"""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any, Generic, TypeVar

from bayes_xl.batch.processes import ONE_THREAD, Process, apply, collecting_seldom
from bayes_xl.files.signals import uninterrupted

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[int, int], object]  # Is told how many items are done, and of how many.

_START_SECONDS = 0.1  # Between the starts of workers, so that a short job starts few.
_CHUNK_SECONDS = 0.1  # Of work in one message, beside which the messaging costs little.
_started_early: list[Process] = []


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
    workers = [_Worker(job, rank) for rank in range(1, min(job.cores, len(items)))]
    try:
        for worker in workers:
            worker.start()
        with collecting_seldom():
            job.work(progress or (lambda _done, _total: None))
    finally:
        with uninterrupted():
            for worker in workers:
                worker.stop()
    return [job.results[place] for place in range(len(items))]


@contextmanager
def head_start(module: str) -> Iterator[None]:
    """Let a job's first worker import `module` while this process does, and reads the input.

    It is for a command, before numpy is loaded: numpy's idle threads would compete with the worker.
    """
    os.environ.update(ONE_THREAD)
    try:
        if _available_cores() > 1:
            with suppress(OSError):
                _started_early.append(Process(module))
        with collecting_seldom():
            yield
    finally:
        while _started_early:
            _started_early.pop().close()


def _available_cores() -> int:
    if getattr(sys, "frozen", False):  # sys.executable is then the application itself.
        return 1
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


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
                self.results[places[0]] = apply(self.function, self.items[places[0]])
            else:
                time.sleep(0.005)
        progress(total, total)


class _Worker(threading.Thread):
    """Starts one process and feeds it. If anything fails, its items go back to the job."""

    def __init__(self, job: _Job[Any, Any], rank: int) -> None:
        super().__init__(daemon=True)
        self._job = job
        self._process = _started_early.pop() if _started_early else None
        self._delay = rank * _START_SECONDS
        self._stopping = threading.Event()

    def stop(self) -> None:
        self._stopping.set()
        while self.is_alive():
            if self._process is not None:
                self._process.kill()
            self.join(0.01)

    def run(self) -> None:
        with suppress(Exception):
            if self._process is None:
                if self._stopping.wait(self._delay) or not self._job.waiting:
                    return
                self._process = Process()
            with closing(self._process):
                self._process.ask(self._job.function)  # The answer comes once the imports are done.
                self._feed(self._process)

    def _feed(self, process: Process) -> None:
        job, size = self._job, 1
        while places := job.claim(size):
            started = time.perf_counter()
            try:
                results = process.ask([job.items[place] for place in places])
            except Exception:
                job.waiting.extendleft(reversed(places))
                raise
            job.results.update(zip(places, results, strict=True))
            size = int(len(places) * _CHUNK_SECONDS / (time.perf_counter() - started))
