"""Output files: what they are called, and writing them whole or not at all."""

import errno
import hashlib
import itertools
import os
import re
import shutil
import signal
import sys
import threading
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

from bayes_xl.errors import BayesError

DRAFT_PREFIX = ".bayes-xl-"

# Excel opens no path over 218 characters, and most file systems take no name over 255 bytes.
_LONGEST_STEM_BYTES = 80
_UNSAFE = re.compile(r"[^\w .,()&+-]")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\..*)?", re.IGNORECASE)
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_STOP_SIGNALS = [
    stop for stop in signal.Signals if stop.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
]


def output_path(
    requested: Path | None, default: Path, *, force: bool = False, inputs: Sequence[Path] = ()
) -> Path:
    """Where to write: `requested` if it may be written, else the first free name like `default`.

    Call it before the work, so that a refusal comes at once.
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
    """Yield a draft to write, which becomes `path` only if the block succeeds."""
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
    except BayesError:
        raise
    except Exception as error:
        # XlsxWriter wraps the system's error in one of its own.
        cause = error if isinstance(error, OSError) else error.__context__
        if not isinstance(cause, OSError):
            raise
        raise BayesError(f"Cannot write {path}: {_advice(cause)}") from error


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
    """Make a request to terminate act as Ctrl-C does, so that drafts are cleared away."""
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
def _handling(
    signals: Iterable[signal.Signals], handler: Callable[[int, FrameType | None], object]
) -> Iterator[None]:
    in_main_thread = threading.current_thread() is threading.main_thread()  # No other may do this.
    before = {stop: signal.signal(stop, handler) for stop in signals if in_main_thread}
    try:
        yield
    finally:
        for stop, previous in before.items():
            signal.signal(stop, previous or signal.SIG_DFL)


def file_names(
    labels: Sequence[str], suffix: str = ".xlsx", reserved: Iterable[str] = ()
) -> list[str]:
    """A safe file name for each label, distinct on every file system and from those `reserved`.

    A plain label keeps its spelling. One that had to be changed, or that differs from another
    only in case or Unicode form, gains a short code made from the label itself, so no name
    depends on the order of the labels. Repeats of one label are numbered.
    """
    stems = {label: _safe_stem(label) for label in labels}
    taken = {name_key(name) for name in reserved}
    wanted = Counter(name_key(stem + suffix) for stem in stems.values())
    for label, stem in stems.items():
        key = name_key(stem + suffix)
        if key in taken or wanted[key] > 1:
            stems[label] = _with_code(stem, label)

    names = []
    copies: Counter[str] = Counter()
    for label in labels:
        name = stems[label] + suffix
        while name_key(name) in taken or (copies[label] and name_key(name) in wanted):
            copies[label] += 1
            name = f"{stems[label]} ({copies[label] + 1}){suffix}"
        taken.add(name_key(name))
        names.append(name)
    return names


def name_key(name: str) -> str:
    """What Windows and macOS compare when they decide whether two names are one file."""
    return unicodedata.normalize("NFKC", name).upper().casefold()


def _safe_stem(label: str) -> str:
    composed = unicodedata.normalize("NFC", label)
    stem = "".join(_safe_character(character) for character in composed)
    stem = re.sub("_+", "_", stem).encode()[:_LONGEST_STEM_BYTES].decode(errors="ignore")
    stem = stem.lstrip(" ._+-").rstrip(" ._")
    if _WINDOWS_DEVICE.fullmatch(stem):
        return _with_code(stem.replace(".", "_"), label)
    return stem if stem and stem == composed else _with_code(stem or "unnamed", label)


def _safe_character(character: str) -> str:
    is_accent = unicodedata.category(character).startswith("M")
    in_locale = bool(character.encode(sys.getfilesystemencoding(), errors="ignore"))
    return character if in_locale and (is_accent or not _UNSAFE.match(character)) else "_"


def _with_code(stem: str, label: str) -> str:
    code = hashlib.sha256(label.encode(errors="backslashreplace")).hexdigest()[:6]
    return f"{stem}-{code}"
