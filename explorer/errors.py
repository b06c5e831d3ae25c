"""The errors that a user can fix, and the warning that carries notes."""

import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile

WHAT_TO_LOWER = (
    "Lower the dimensions, the negatives or the batch size, or raise the minimum degree."
)


class InputError(ValueError):
    """Input that cannot be used. The message names the cause, and is shown as plain text."""


class Stopped(InputError):
    """Work was stopped before it had anything to keep."""


class TooLarge(InputError):
    """The work does not fit in its device's memory."""


class Note(UserWarning):
    """Something to know about a result that is still given. Commands print it as a plain line."""


def lack_of_memory(error: BaseException) -> TooLarge | None:
    """If the error means that memory ran out, return one that says what to lower."""
    # PyTorch's CPU allocator, CUDA and cuBLAS all raise RuntimeError, so their words are read.
    words = str(error) if isinstance(error, RuntimeError) else ""
    if isinstance(error, MemoryError) or "DefaultCPUAllocator" in words:
        return TooLarge(f"The computer ran out of memory. {WHAT_TO_LOWER}")
    if "out of memory" in words or "_STATUS_ALLOC_FAILED" in words:
        return TooLarge(f"The GPU ran out of memory. {WHAT_TO_LOWER} Or choose the device cpu.")
    return None


@contextmanager
def explaining_out_of_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if explanation := lack_of_memory(error):
            raise explanation from error
        raise


def note(message: str) -> None:
    """Warn with a Note that points at the first caller outside this package."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    inside = takewhile(
        lambda frame: frame.f_globals.get("__name__", "").startswith("explorer."), frames
    )
    warnings.warn(Note(message), stacklevel=len(list(inside)) + 1)
