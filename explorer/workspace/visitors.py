"""Everyone who uses this copy of the app."""

import threading
import time

from explorer.errors import InputError
from explorer.graph.limits import free_memory
from explorer.kernels.memory import return_memory
from explorer.locations import workspace_file
from explorer.workspace.memory import budget, make_room
from explorer.workspace.visitor import LARGE_FILE_BYTES, Visitor
from explorer.workspace.workspace import Workspace

IDLE_HOURS = 8  # after which a guest's workspace is dropped
MOST_GUESTS = 500
PEAK_PER_UPLOADED_BYTE = 12  # while a CSV is received, parsed and stored
_SWEEP_SECONDS, _GUARDS_A_SECOND = 60, 4
_LAST_SHARE = 0.15  # of the budget, which no guest's job may run into


class Visitors:
    def __init__(self) -> None:
        self._owner: Visitor | None = None
        self._guests: dict[str, Visitor] = {}
        self._lock = threading.Lock()

    def owner(self) -> Visitor:
        with self._lock:
            if self._owner is None:
                try:
                    self._owner = Visitor(Workspace(workspace_file()), is_owner=True)
                except InputError as error:
                    self._owner = Visitor(is_owner=True)
                    self._owner.unopened = (
                        f"{error} What you make now lasts until the app ends. To start a new "
                        "workspace, move that file away and restart the app."
                    )
            return self._owner

    def guest(self, token: str) -> Visitor:
        with self._lock:
            if token not in self._guests:
                if len(self._guests) >= MOST_GUESTS:
                    self._drop_an_empty_guest()
                self._guests[token] = Visitor()
            return self._guests[token]

    def admit_upload(self, token: str, size: int, others: int) -> None:
        """Refuse a guest's file unless it can be read beside `others` bytes that are arriving."""
        workspace = self._guests[token].workspace if token in self._guests else Workspace()
        peak = PEAK_PER_UPLOADED_BYTE * (size + others if size > LARGE_FILE_BYTES else size)
        workspace.require_space(size)
        try:
            workspace.require_memory(peak)
        except InputError:
            for guest in list(self._guests.values()):
                guest.release_files()
            workspace.require_memory(peak)

    def sweep(self) -> None:
        """Drop the guests who have been idle for too long, and save what a full disk refused."""
        if self._owner and self._owner.workspace.store.problem:
            self._owner.workspace.store.put({})
        with self._lock:
            for token, guest in list(self._guests.items()):
                if time.monotonic() - guest.usage.seen > IDLE_HOURS * 3600:
                    self._drop(token)

    def guard_memory(self) -> None:
        """Estimates can be wrong, so if memory is running out, stop the largest guest's jobs."""
        guests = list(self._guests.values())
        if guests and free_memory() < _LAST_SHARE * budget():
            largest = max(guests, key=lambda guest: guest.workspace.size)
            largest.release_files()
            if largest.workspace.size > LARGE_FILE_BYTES and not make_room(_LAST_SHARE * budget()):
                largest.jobs.stop_all("It was stopped, as the host was running out of memory.")

    def keep_sweeping(self) -> None:
        while True:
            for _ in range(_SWEEP_SECONDS * _GUARDS_A_SECOND):
                time.sleep(1 / _GUARDS_A_SECOND)
                self.guard_memory()
            self.sweep()
            return_memory()  # each time, as a closed tab lets go of its guest only minutes later

    def _drop_an_empty_guest(self) -> None:
        empty = [
            (guest.usage.seen, token)
            for token, guest in self._guests.items()
            if not (guest.workspace.entries or any(job.running for job in guest.jobs.under()))
        ]
        if not empty:
            raise InputError(f"This app already holds the work of {MOST_GUESTS} visitors.")
        self._drop(min(empty)[1])

    def _drop(self, token: str) -> None:
        guest = self._guests.pop(token)
        guest.has_left = True
        guest.jobs.stop_all()


VISITORS = Visitors()
