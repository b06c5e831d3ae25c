"""Hidden files and folders in which a save is made, before one rename puts it in place.

A draft's name says which process made it, so that those of a killed process can be removed.
"""

import hashlib
import os
import platform
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import psutil

from explorer.errors import InputError

# The machine, the process and when it began, and a tag. The others are as version 0.1.0 wrote them.
_NAME = re.compile(
    r"\.(?:(?P<machine>\w{8})-(?P<process>\d+)-(?P<began>\d+)-\w+|(?:.+\.)?[0-9a-f]{8})\.partial"
    r"|\.[0-9a-f]{32}\.part|\..+\.[0-9a-f]{8}\.old"
)
_ABANDONED_SECONDS = 24 * 3600  # for a draft whose process cannot be looked up


def is_draft(path: Path) -> bool:
    return path.match(".*.partial") or bool(_NAME.fullmatch(path.name))


@contextmanager
def draft_in(folder: Path, tag: str | None = None) -> Iterator[Path]:
    """A new hidden name in `folder`. Whatever still has that name at the end is removed."""
    clear_leftovers(folder)
    draft = folder / f".{_this_process()}-{tag or uuid4().hex[:8]}.partial"
    try:
        yield draft
    finally:
        _remove(draft)


@contextmanager
def claiming(target: Path) -> Iterator[None]:
    """Refuse if another process is at work on `target`, and refuse others until the end."""
    target = target.resolve()
    tag, places = _digest(str(target)), [target, *target.parents]
    with draft_in(next(filter(os.path.isdir, places)), tag + uuid4().hex[:4]) as claim:
        try:
            claim.touch()
        except OSError as error:
            raise InputError(f"Cannot write {target}: {error.strerror}.") from error
        for other in (path for place in places for path in place.glob(f".*-{tag}????.partial")):
            if not (other.name.startswith(f".{_this_process()}-") or _is_abandoned(other)):
                raise InputError(
                    f"Another command is writing to {target}. Wait for it, or choose another "
                    f"folder. If none is running, delete {other}."
                )
        yield


def clear_leftovers(folder: Path) -> None:
    """Remove what killed saves left here: it holds the user's data, and nothing shows it."""
    with suppress(OSError):
        for path in folder.glob(".*"):
            if _is_abandoned(path):
                _remove(path)


def _is_abandoned(path: Path) -> bool:
    if not (name := _NAME.fullmatch(path.name)):
        return False
    try:
        if name["machine"] != _digest(platform.node()):
            return time.time() - path.stat().st_mtime > _ABANDONED_SECONDS
        process = psutil.Process(int(name["process"]))
        is_dead = process.status() == psutil.STATUS_ZOMBIE
        return is_dead or abs(process.create_time() - int(name["began"])) > 60  # its number again
    except (psutil.NoSuchProcess, FileNotFoundError):
        return True
    except (psutil.Error, OSError, OverflowError):
        return False


def _this_process() -> str:
    return f"{_digest(platform.node())}-{os.getpid()}-{psutil.Process().create_time():.0f}"


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:8]


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
