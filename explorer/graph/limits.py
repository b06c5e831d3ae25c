"""How much input is accepted, and the check that work will fit in memory."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from explorer.errors import InputError

GIGABYTE = 2**30
MOST_UNPACKED_BYTES = 4 * GIGABYTE
MOST_ROWS = 50_000_000
MOST_COLUMNS = 16_384  # as in a spreadsheet
MOST_NESTING = 100

_KEEP_LESS = "Keep only the columns that are needed, or a sample of the users."
_CONTAINER = Path("/sys/fs/cgroup")


def check(name: str, rows: int = 0, columns: int = 0, unpacked: int = 0, memory: int = 0) -> None:
    """Refuse a file that passes a limit, or needs more bytes of `memory` than are free."""
    if unpacked > MOST_UNPACKED_BYTES:
        most = MOST_UNPACKED_BYTES / GIGABYTE
        raise InputError(f"{name} holds more than {most:g} GB, which is the limit. {_KEEP_LESS}")
    if rows > MOST_ROWS:
        advice = "Keep a sample of the users, or a shorter period."
        raise InputError(f"{name} has more than {MOST_ROWS:,} rows, which is the limit. {advice}")
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Give each pair of a user and an item a row of its own."
        )
    if memory:
        require_memory(memory, f"Reading {name}", _KEEP_LESS)


@contextmanager
def bounded(name: str) -> Iterator[None]:
    """Turn running out of memory or of stack, while reading a file, into a plain refusal."""
    try:
        yield
    except MemoryError as error:
        raise InputError(f"Memory ran out while reading {name}. {_KEEP_LESS}") from error
    except RecursionError as error:
        raise InputError(f"{name} is nested more than {MOST_NESTING} levels deep.") from error


def require_memory(needed: float, work: str, advice: str) -> None:
    """Refuse `work`, such as "Reading a.csv", unless `needed` more bytes of memory are free."""
    free = free_memory()
    if needed > free:
        raise InputError(
            f"{work} needs about {needed / GIGABYTE:.2f} GB of memory, "
            f"and {free / GIGABYTE:.2f} GB is free. {advice}"
        )


def free_memory() -> int:
    """Bytes that this process may still take, given the machine, its container and its ulimit."""
    free = [psutil.virtual_memory().available]
    if gigabytes := os.environ.get("EXPLORER_MEMORY_GB"):
        free.append(int(float(gigabytes) * GIGABYTE) - psutil.Process().memory_info().rss)
    if sys.platform == "linux":
        process = psutil.Process()
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            free.append(cap - process.memory_info().vms)
        container_cap = _CONTAINER / "memory.max"
        if container_cap.exists() and (most := container_cap.read_text().strip()).isdigit():
            # Cached files count as used, but give way, so only anonymous memory is subtracted.
            used = (_CONTAINER / "memory.stat").read_text().split()
            free.append(int(most) - int(used[used.index("anon") + 1]))
    return max(0, min(free))
