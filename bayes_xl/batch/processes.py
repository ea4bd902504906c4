"""Worker processes, which answer lists of items with a function's results.

They are fresh interpreters that import only what the function needs. multiprocessing would run a
user's script again in each of them on Windows and macOS, and forking is unsafe once a library has
started threads.
"""

import gc
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, TypeVar

Result = TypeVar("Result")

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"], "1")
_OBJECTS_PER_COLLECTION = 50_000


class Process:
    """Ask it first for a function, and then for lists of items. It imports `module` at once."""

    def __init__(self, module: str = __name__) -> None:
        # A process that is killed leaves its temporary files, so they get a folder to clear.
        self._scratch = tempfile.TemporaryDirectory(prefix="bayes-xl-", ignore_cleanup_errors=True)
        settings = {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": self._scratch.name}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({module!r})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | settings | ONE_THREAD,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def ask(self, question: object) -> Any:
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        pickle.dump(question, self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)

    def kill(self) -> None:
        """Any thread may do this, to end another's wait for an answer."""
        self._process.kill()

    def close(self) -> None:
        with suppress(OSError), self._process:  # Leaving the block closes the pipes and waits.
            self.kill()
        self._process.wait()
        self._scratch.cleanup()


def serve(module: str) -> None:
    """A worker's life: receive the function, then answer lists of items until the pipe closes."""
    with os.fdopen(os.dup(1), "wb") as answers, collecting_seldom():
        os.dup2(2, 1)  # A stray print must not land among the answers.
        import_module(module)
        function = pickle.load(sys.stdin.buffer)
        results: list[object] = []
        while True:
            pickle.dump(results, answers)
            answers.flush()
            results = [apply(function, item) for item in pickle.load(sys.stdin.buffer)]


def apply(function: Callable[[Any], Result], item: object) -> Result:
    """Free each item's garbage at once, so that the next reuses memory that is still cached."""
    result = function(item)
    gc.collect(0)
    return result


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Looking for garbage as often as Python does takes a tenth of a workbook's time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
