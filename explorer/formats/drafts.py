"""Hidden files and folders in which a save is made, before one rename puts it in place.

Each has a lock file beside it. The system frees the lock when a process dies, which tells the
leftovers of a killed save from a save in progress.
"""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from os import W_OK, access, fsencode
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from explorer.errors import InputError

_DRAFT, _LOCK = ".partial", ".partial-lock"


def is_draft(path: Path) -> bool:
    return path.name.startswith(".") and path.suffix in (_DRAFT, _LOCK)


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A new hidden name in `folder`. Whatever still has that name at the end is removed."""
    clear_leftovers(folder)
    draft = folder / f".{uuid4().hex}{_DRAFT}"
    with _locked(draft.with_suffix(_LOCK), folder):
        try:
            yield draft
        finally:
            _remove(draft)


@contextmanager
def claiming(target: Path) -> Iterator[None]:
    """Refuse if another process is at work on `target`, and refuse others until the end."""
    target = target.resolve()
    # A mounted volume may be the only place that can be written to.
    folder = target if target.is_dir() and not access(target.parent, W_OK) else target.parent
    with _locked(folder / f".{sha256(fsencode(target.name)).hexdigest()[:16]}{_LOCK}", target):
        yield


@contextmanager
def _locked(path: Path, target: Path) -> Iterator[None]:
    lock = FileLock(path, timeout=1, is_singleton=True, thread_local=False)  # re-entrant
    with ExitStack() as stack:
        try:
            stack.enter_context(lock)
        except Timeout as error:
            advice = "Wait for it, or choose another folder."
            raise InputError(f"Another command is writing to {target}. {advice}") from error
        except OSError as error:
            raise InputError(f"Cannot write to {target}: {error.strerror}.") from error
        if lock.lock_counter == 1:
            stack.callback(_remove, path)
        yield


def clear_leftovers(folder: Path) -> None:
    """Remove what killed saves left here: it holds the user's data, and nothing shows it."""
    with suppress(OSError):
        for lock in {path.with_suffix(_LOCK) for path in folder.glob(".*") if is_draft(path)}:
            with suppress(OSError), FileLock(lock, blocking=False):
                _remove(lock.with_suffix(_DRAFT))
                _remove(lock)


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
