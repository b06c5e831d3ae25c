"""The process's one budget of memory, and the caches that give way under it."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar
from weakref import WeakSet

import psutil

from explorer.graph.limits import free_memory
from explorer.kernels.memory import return_memory

MOST_CACHED_BYTES = 1_500_000_000
CACHED_SHARE = 0.15  # of the budget
_IN_USE = 4  # a page may be showing this many of a cache's latest values

Key = TypeVar("Key")
Value = TypeVar("Value")

_caches: WeakSet["Cache"] = WeakSet()
_lock = threading.RLock()


class Cache(Generic[Key, Value]):
    """Values that can be made again. All caches share one limit.

    The largest cache loses its least recently used value first, so one visitor's large graphs do
    not push out the small ones of others.
    """

    def __init__(self) -> None:
        self._held: OrderedDict[Key, tuple[Value, int]] = OrderedDict()
        with _lock:
            _caches.add(self)

    @property
    def size(self) -> int:
        return sum(size for _, size in self._held.values())

    def get(self, key: Key) -> Value | None:
        with _lock:
            if key not in self._held:
                return None
            self._held.move_to_end(key)
            return self._held[key][0]

    def items(self) -> list[tuple[Key, Value]]:
        with _lock:
            return [(key, value) for key, (value, _) in self._held.items()]

    def add(self, key: Key, value: Value, size: int) -> Value:
        """Returns the value that is held, which another thread may have added first."""
        with _lock:
            value, _ = self._held.setdefault(key, (value, size))
            limit = min(MOST_CACHED_BYTES, CACHED_SHARE * budget())
            _evict(sum(cache.size for cache in _caches) - limit, keep=_IN_USE)
        return value

    def drop(self, is_unwanted: Callable[[Key], bool]) -> None:
        with _lock:
            for key in [*filter(is_unwanted, self._held)]:
                del self._held[key]


def budget() -> int:
    """The bytes that the process may hold in all."""
    return psutil.Process().memory_info().rss + free_memory()


def make_room(needed: float) -> bool:
    """Whether this many bytes are free, once the caches have given up what is lacking."""
    if (lacking := needed - free_memory()) > 0:
        with _lock:
            _evict(lacking, keep=0)
        return_memory()
    return needed <= free_memory()


def _evict(excess: float, keep: int) -> None:
    while excess > 0 and (able := [cache for cache in _caches if len(cache._held) > keep]):
        _, (_, size) = max(able, key=lambda cache: cache.size)._held.popitem(last=False)
        excess -= size
