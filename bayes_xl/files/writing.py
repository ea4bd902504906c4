"""Checks an output path, and writes a file whole or not at all, even if the run is interrupted."""

import errno
import itertools
import os
import shutil
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bayes_xl.errors import BayesError

DRAFT_PREFIX = ".bayes-xl-"
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_STOP_SIGNALS = [x for x in signal.Signals if x.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]


def output_path(
    requested: Path | None, default: Path, *, force: bool = False, inputs: Sequence[Path] = ()
) -> Path:
    """The path to write to. Call it before the work, so that a refusal comes at once.

    Args:
        requested: The user's choice, if any. It is refused unless it may be written.
        default: The path otherwise, which is numbered if it is taken.
        force: Whether an existing file may be replaced.
        inputs: Files that are never replaced.
    """
    if requested is None:
        return first_free_name(default)
    require_writable(requested, force=force, inputs=inputs)
    return requested


def first_free_name(path: Path) -> Path:
    """The first of name.xlsx, name-2.xlsx, name-3.xlsx and so on that does not exist."""
    numbered = (path.with_name(f"{path.stem}-{n}{path.suffix}") for n in itertools.count(2))
    return next(name for name in itertools.chain([path], numbered) if not os.path.lexists(name))


def require_writable(path: Path, *, force: bool, inputs: Sequence[Path] = ()) -> None:
    """Refuse to replace an input, a folder, a protected file, or any file without `force`."""
    target = Path(os.path.realpath(path))
    if not target.exists():
        return
    if any(source.exists() and target.samefile(source) for source in inputs):
        raise BayesError(f"{path} is an input, which is never replaced. Choose another name.")
    if not target.is_file():
        raise BayesError(f"{path} is a folder or a device. Give the name of a file.")
    if not force:
        raise BayesError(f"{path} already exists. Give --force to replace it, or another name.")
    # Renaming over a file ignores its own permissions, so look at them here.
    if not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise BayesError(f"{path} is read-only. Make it writable, or choose another name.")
    with explaining_failures(path):
        target.open("r+b").close()  # Fails on Windows while Excel has the file open.


@contextmanager
def whole_file(path: Path, *, force: bool = False) -> Iterator[Path]:
    """Yield a temporary path, whose file becomes `path` only if the block succeeds."""
    require_writable(path, force=force)
    target = Path(os.path.realpath(path))  # Write through a symbolic link, and leave the link.
    draft = target.with_name(f"{DRAFT_PREFIX}{os.urandom(6).hex()}{path.suffix}")
    with interruptible(), explaining_failures(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch()
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())  # A network drive may report a full disk only now.
            require_writable(path, force=force)  # Another run may have taken the name meanwhile.
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def explaining_failures(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write `path` into a message that says what to do."""
    try:
        yield
    except OSError as error:
        raise BayesError(f"Cannot write {path}: {_advice(error)}") from error


def _advice(error: OSError) -> str:
    if error.errno in _DISK_FULL:
        return "the disk is full. Free some space, or choose another folder."
    if isinstance(error, PermissionError) or error.errno in (errno.EROFS, errno.EBUSY):
        return (
            "it is open in another program, or it or its folder is read-only. "
            "Close it, or choose another place."
        )
    if isinstance(error, FileExistsError | NotADirectoryError):
        return "a file stands where its folder should be. Choose another place."
    return f"{error.strerror or error}."


@contextmanager
def interruptible() -> Iterator[None]:
    """Make a request to terminate act as Ctrl-C does, so that temporary files are removed."""
    unhandled = [stop for stop in _STOP_SIGNALS if signal.getsignal(stop) == signal.SIG_DFL]
    with _handling(unhandled, signal.default_int_handler):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and requests to terminate until the block has ended."""
    held: list[int] = []
    try:
        with _handling(_STOP_SIGNALS, lambda number, _frame: held.append(number)):
            yield
    finally:
        if held:
            signal.raise_signal(held[0])


@contextmanager
def _handling(signals: Iterable[signal.Signals], handler: Callable[..., object]) -> Iterator[None]:
    in_main_thread = threading.current_thread() is threading.main_thread()  # No other may do this.
    before = {stop: signal.signal(stop, handler) for stop in signals if in_main_thread}
    try:
        yield
    finally:
        for stop, previous in before.items():
            signal.signal(stop, previous or signal.SIG_DFL)
