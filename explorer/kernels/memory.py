"""Keeping freed memory at hand while tensors of the same sizes come and go."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import pyarrow

# mallopt's parameters, each with its value during the work and after it.
_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -2, -3, -4
_SETTINGS = {
    _TRIM_THRESHOLD: (2**31 - 1, 2**26),
    _TOP_PAD: (2**26, 2**17),  # keeps the heaps of threads other than the main one
    _MMAP_THRESHOLD: (2**25, 2**25),
    _MMAP_MAX: (0, 2**16),
}
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_lock = Lock()
_holders = 0


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Stop glibc from handing each freed tensor back to the system, until the work ends.

    Faulting those pages in again at every step takes over a third of the step's time.
    """
    _count_holder(1)
    try:
        yield
    finally:
        _count_holder(-1)


def return_memory() -> None:
    """Return freed memory to the system. The allocators would otherwise keep it."""
    gc.collect()
    pyarrow.default_memory_pool().release_unused()
    if _glibc is not None:
        _glibc.malloc_trim(0)


def _count_holder(change: int) -> None:
    global _holders
    if _glibc is None:
        return
    with _lock:
        _holders += change
        for parameter, (during, after) in _SETTINGS.items():
            _glibc.mallopt(parameter, during if _holders else after)
        if not _holders:
            _glibc.malloc_trim(0)
