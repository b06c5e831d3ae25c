"""Sharing the processor fairly among visitors' jobs.

Only a few jobs compute at once. Each offers its place whenever it reports progress, and the next
turn goes to the visitor who has the fewest places and has waited longest.
"""

import os
import threading
import time
from collections import Counter
from dataclasses import dataclass, field

PLACES = max(4, os.cpu_count() or 1)
TURN_SECONDS = 0.5
SMALL_SECONDS = 1.5  # until a job has computed for this long, it waits for no longer job
# A job that has not reported for this long gives up its place, as it may be waiting for a lock
# that a job without a place holds.
SILENT_SECONDS = 10

_lock = threading.Lock()
_working: set["Turns"] = set()
_waiting: set["Turns"] = set()


@dataclass(eq=False)
class Party:
    """A visitor, as far as turns go."""

    last_served: float = 0.0


@dataclass(eq=False)
class Turns:
    """One job's turns. Several of its threads may call these methods, and all then wait."""

    party: Party
    stop: threading.Event
    _has_place: threading.Event = field(default_factory=threading.Event)
    _began: float = field(default_factory=time.monotonic)  # its latest turn
    _used: float = 0.0  # the seconds of its earlier turns

    @property
    def is_waiting(self) -> bool:
        return self in _waiting

    def take(self) -> None:
        """Wait for a place, or until the job is told to stop."""
        while True:
            with _lock:
                if self not in _working:
                    _waiting.add(self)
                _hand_out()
            if self._has_place.is_set() or self.stop.is_set() or self._has_place.wait(0.1):
                return

    def offer(self) -> None:
        """Once this turn is over, let those who wait go first."""
        if self.is_waiting or time.monotonic() - self._began > TURN_SECONDS:
            with _lock:
                self._end_turn()
            self.take()

    def leave(self) -> None:
        with _lock:
            self._end_turn()
            _waiting.discard(self)
            _hand_out()

    def _end_turn(self) -> None:
        if self in _working:
            _working.remove(self)
            self._has_place.clear()
            self._used += time.monotonic() - self._began

    def _is_small(self) -> bool:
        present = time.monotonic() - self._began if self in _working else 0
        return self._used + present < SMALL_SECONDS


def _hand_out() -> None:
    now = time.monotonic()
    while _waiting:
        active = [each for each in _working if now - each._began < SILENT_SECONDS]
        held = Counter(each.party for each in active)
        if len(active) < PLACES:
            eligible = list(_waiting)
        elif sum(each._is_small() for each in active) < PLACES:
            eligible = [each for each in _waiting if each._is_small()]
        else:
            return
        if not eligible:
            return
        chosen = min(eligible, key=lambda job: (held[job.party], job.party.last_served, job._began))
        _waiting.remove(chosen)
        _working.add(chosen)
        chosen._began = chosen.party.last_served = time.monotonic()
        chosen._has_place.set()
