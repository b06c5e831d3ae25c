"""A visitor's runs, in memory."""

import threading
from collections.abc import Hashable
from typing import NamedTuple

from explorer.runs.run import Run

MOST_RUNS = 200
MOST_BYTES = 1_000_000_000
_BYTES_PER_EDGE = 60  # a run's own split and adjacency


class _Entry(NamedTuple):
    data: Hashable
    run: Run
    standard: bool
    size: int


class RunList:
    """Past its limits, the oldest go, starting with those that the default recipe can remake."""

    def __init__(self) -> None:
        self._entries: list[_Entry] = []
        self._lock = threading.Lock()

    def of(self, data: Hashable, *, standard: bool = False) -> list[Run]:
        """The runs on this data, newest first: all, or only those of the default recipe."""
        entries = [entry for entry in reversed(self._entries) if entry.data == data]
        return [entry.run for entry in entries if entry.standard or not standard]

    def add(self, data: Hashable, run: Run, *, standard: bool = False) -> None:
        weights = sum(tensor.nbytes for tensor in run.model.state_dict().values())
        added = _Entry(data, run, standard, weights + _BYTES_PER_EDGE * run.data.n_edges)
        with self._lock:
            older = [entry for entry in self._entries if entry.run is not run]
            room = MOST_BYTES - added.size
            while older and (len(older) >= MOST_RUNS or sum(old.size for old in older) > room):
                older.remove(min(older, key=lambda entry: not entry.standard))
            self._entries = [*older, added]
