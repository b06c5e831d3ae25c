"""What is worked out from a graph stays on its device, so that a sweep's fits build it once."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

_MOST_PER_GRAPH = 6

Built = TypeVar("Built")

_kept: WeakKeyDictionary[Any, dict[Hashable, Any]] = WeakKeyDictionary()
_lock = Lock()


def resident(graph: object, key: Hashable, build: Callable[[], Built]) -> Built:
    """`build()`, kept while the graph lives. It must not refer to the graph, or ever be changed."""
    with _lock:
        kept = _kept.setdefault(graph, {})
        found = kept.get(key)
    if found is None:
        found = build()  # outside the lock, so that one large graph holds up no other visitor
    with _lock:
        kept.pop(key, None)
        kept[key] = found
        if len(kept) > _MOST_PER_GRAPH:
            del kept[next(iter(kept))]
    return found
