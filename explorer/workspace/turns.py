"""Sharing the processor fairly among visitors' jobs.

There is a place for each core. A job offers its place whenever it reports progress, and the next
turn goes to the visitor who has the fewest places and has computed least of late. Small jobs have
places of their own, so they never wait for a long one.
"""

import math
import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from weakref import WeakSet

PLACES = max(2, os.cpu_count() or 1)
TURN_SECONDS, BRIEF_SECONDS = 0.5, 0.2
SMALL_SECONDS = 1.5  # a job is small until it has computed for this long
HEAVY_SECONDS = 10  # a visitor with more recent work gives way to a crowd of lighter ones
PRESENT_SECONDS = 5  # a visitor counts towards a crowd for this long after they were seen
MEMORY_SECONDS = 90  # the time constant with which a visitor's past work is forgotten
# A job that has not reported for this long gives up its place, as it may be waiting for a lock
# that a job without a place holds.
SILENT_SECONDS = 10

_visitors: WeakSet["Usage"] = WeakSet()
_lock, _extra_place = threading.Lock(), threading.Lock()
_working: set["Turns"] = set()
_waiting: set["Turns"] = set()


class Usage:
    """When a visitor was last seen, and the seconds that their jobs have computed of late."""

    def __init__(self) -> None:
        self.seen, self._seconds, self._when = time.monotonic(), 0.0, 0.0
        with _lock:
            _visitors.add(self)

    @property
    def seconds(self) -> float:
        return self._seconds * math.exp((self._when - time.monotonic()) / MEMORY_SECONDS)

    def add(self, seconds: float) -> None:
        self._seconds, self._when = self.seconds + seconds, time.monotonic()


@dataclass(eq=False)
class Turns:
    """One job's turns. Several of its threads may call these methods, and all then wait."""

    usage: Usage
    stop: threading.Event
    _has_place: threading.Event = field(default_factory=threading.Event)
    _began: float = field(default_factory=time.monotonic)  # when its latest turn began
    _used: float = 0.0  # the seconds of its earlier turns
    _is_extra: bool = False  # whether it holds the extra place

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
            if self._has_place.is_set() or self.stop.is_set() or self._has_place.wait(0.2):
                return

    def offer(self) -> None:
        """Once this turn is over, let those who wait go first."""
        if self.is_waiting or time.monotonic() - self._began > TURN_SECONDS:
            with _lock:
                self._end_turn()
            self.take()

    @contextmanager
    def resting(self) -> Iterator[None]:
        """Give up the place for a pause.

        Paced jobs work in brief spells, and share one extra place, so they hold up no other job.
        Thirty spells at once would lose most of their time to Python's lock.
        """
        is_brief = time.monotonic() - self._began < BRIEF_SECONDS
        self.leave()
        yield
        if is_brief and _extra_place.acquire(timeout=2 * TURN_SECONDS):
            with _lock:
                self._begin_turn(is_extra=True)
        self.take()

    def leave(self) -> None:
        with _lock:
            self._end_turn()
            _waiting.discard(self)
            _hand_out()

    def _begin_turn(self, is_extra: bool = False) -> None:
        _waiting.discard(self)
        _working.add(self)
        self._began, self._is_extra = time.monotonic(), is_extra
        self._has_place.set()

    def _end_turn(self) -> None:
        if self in _working:
            _working.remove(self)
            self._has_place.clear()
            if self._is_extra:
                _extra_place.release()
            self._used += (seconds := time.monotonic() - self._began)
            self.usage.add(seconds / max(1, len(_working)))  # a crowd makes every turn longer

    def _may_begin(self, active: list["Turns"], now: float) -> bool:
        if self._used < SMALL_SECONDS:
            return sum(job._used + now - job._began < SMALL_SECONDS for job in active) < PLACES
        if self.usage.seconds > HEAVY_SECONDS:
            present = (each for each in _visitors if now - each.seen < PRESENT_SECONDS)
            if sum(each.seconds <= HEAVY_SECONDS for each in present) > PLACES:
                return False
        # A first place is not waited for while another visitor holds several.
        holders = [job.usage for job in active]
        return len(holders if self.usage in holders else set(holders)) < PLACES


def _hand_out() -> None:
    while _waiting:
        now = time.monotonic()
        active = [
            job for job in _working if not job._is_extra and now - job._began < SILENT_SECONDS
        ]
        held = Counter(job.usage for job in active)
        if not (ready := [job for job in _waiting if job._may_begin(active, now)]):
            return
        min(ready, key=lambda job: (held[job.usage], job.usage.seconds, job._began))._begin_turn()
