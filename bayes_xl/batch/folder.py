"""Writes many workbooks into one folder, so that all of them appear or none does."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic

from bayes_xl.batch.parallel import Item, Progress, Result, map_on_cores
from bayes_xl.errors import BayesError
from bayes_xl.files.writing import (
    DRAFT_PREFIX,
    explaining_failures,
    interruptible,
    require_writable,
    uninterrupted,
)


@dataclass(frozen=True)
class Written(Generic[Result]):
    """Each item's file and result, and the workbooks in the folder that this run did not write."""

    paths: list[Path]
    results: list[Result]
    left_over: list[Path]


def write_folder(
    folder: Path,
    names: Sequence[str],
    write: Callable[[Item, Path], Result],
    items: Sequence[Item],
    *,
    summary: tuple[str, Callable[[list[Result], Path], object]] | None = None,
    force: bool = False,
    inputs: Sequence[Path] = (),
    progress: Progress | None = None,
) -> Written[Result]:
    """Call `write(item, path)` for each item and its name, on all cores.

    Args:
        folder: Where the files go. It is made if need be.
        names: The file name of each item.
        write: Writes one item to a temporary path. All move into place once all are written.
        items: They must pickle, as must `write` and its results.
        summary: One more file name, and the function that writes it from all the results.
        force: Replace existing files.
        inputs: Files that are never replaced.
        progress: Called as items finish.
    """
    all_names = [*names, *([summary[0]] if summary else [])]
    _require_free(folder, all_names, force, inputs)
    with interruptible(), _drafts_in(folder) as drafts:
        tasks = list(zip(items, names, strict=True))
        results = map_on_cores(partial(_write_draft, write, drafts), tasks, progress)
        if summary is not None:
            _write_draft(summary[1], drafts, (results, summary[0]))
        _require_free(folder, all_names, force, inputs)  # A file may have been opened meanwhile.
        with uninterrupted():
            _publish(drafts, all_names)
    paths = [folder / name for name in names]
    return Written(paths, results, _left_over(folder, set(all_names), inputs))


def _require_free(folder: Path, names: list[str], force: bool, inputs: Sequence[Path]) -> None:
    if folder.exists() and not folder.is_dir():
        raise BayesError(f"{folder} is a file. Give the name of a folder.")
    existing = [folder / name for name in names if (folder / name).exists()]
    if len(existing) > 1 and not force:
        raise BayesError(
            f"{folder} already holds {existing[0].name} and {len(existing) - 1:,} more of the "
            "files to write. Give --force to replace them, or another folder."
        )
    for path in existing:
        require_writable(path, force=force, inputs=inputs)


@contextmanager
def _drafts_in(folder: Path) -> Iterator[Path]:
    """A hidden folder on the same disk, from which a file moves into place in one step."""
    drafts = folder / f"{DRAFT_PREFIX}{os.urandom(4).hex()}"
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        with explaining_failures(folder):
            drafts.mkdir(parents=True)
        yield drafts
    finally:
        with uninterrupted(), suppress(OSError):
            shutil.rmtree(drafts, ignore_errors=True)
            for path in made:
                path.rmdir()  # Succeeds only if nothing was published.


def _write_draft(
    write: Callable[[Item, Path], Result], drafts: Path, task: tuple[Item, str]
) -> Result:
    item, name = task
    with explaining_failures(drafts.parent / name):
        return write(item, drafts / name)


def _publish(drafts: Path, names: list[str]) -> None:
    """Move the drafts into place. If one cannot move, put everything back as it was."""
    folder, earlier = drafts.parent, drafts.with_name(f"{drafts.name}-earlier")

    def move(source: Path, target: Path) -> None:
        source.replace(target)
        undo.callback(target.replace, source)

    try:
        with ExitStack() as undo:
            for name in names:
                with explaining_failures(folder / name):
                    if (folder / name).exists():
                        earlier.mkdir(exist_ok=True)
                        shutil.copymode(folder / name, drafts / name)
                        move(folder / name, earlier / name)
                    move(drafts / name, folder / name)
            undo.pop_all()
        shutil.rmtree(earlier, ignore_errors=True)
    except OSError as error:  # A move could not be undone.
        reason = f"Cannot write into {folder}: {error.strerror}."
        raise BayesError(f"{reason} Earlier files are kept in {earlier}.") from error
    finally:
        with suppress(OSError):
            earlier.rmdir()  # Succeeds only if it is empty.


def _left_over(folder: Path, written: set[str], inputs: Sequence[Path]) -> list[Path]:
    return sorted(
        path
        for path in folder.glob("*")
        if path.suffix.lower() in (".xlsx", ".xlsm") or path.name.startswith(DRAFT_PREFIX)
        if not path.name.startswith("~$")  # Excel's mark that a workbook is open.
        if path.name not in written and path.resolve() not in map(Path.resolve, inputs)
    )
