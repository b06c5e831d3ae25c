"""Long work in background threads. The work makes no Streamlit call; pages poll its Job."""

import atexit
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from explorer.errors import InputError

MOST_WORKING = max(4, os.cpu_count() or 1)  # in the whole app; further jobs wait their turn
MOST_UNFINISHED = 100  # in the whole app, waiting and paused ones included
MOST_PER_VISITOR = 4
EXIT_SECONDS = 10

Result = TypeVar("Result")

_places = threading.BoundedSemaphore(MOST_WORKING)
_unfinished: set["Job[Any]"] = set()
_starting = threading.Lock()


class Job(Generic[Result]):
    """`work(job)` in a thread. It should set `job.progress`, and return soon after `job.stop`."""

    def __init__(self, work: Callable[["Job[Result]"], Result]) -> None:
        self.stop = threading.Event()
        self.progress: Any = None
        self.result: Result | None = None
        self.error: str | None = None  # plain text
        self.waiting = False  # for one of the MOST_WORKING places
        self.started = time.monotonic()
        self._has_place = False
        self._finished = threading.Event()
        _unfinished.add(self)
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    @property
    def running(self) -> bool:
        return not self._finished.is_set()

    def report(self, progress: Any) -> None:
        self.progress = progress

    def wait(self, seconds: float | None = None) -> bool:
        """Whether the job finished within that time."""
        return self._finished.wait(seconds)

    @contextmanager
    def resting(self) -> Iterator[None]:
        """For the work to wrap around a pause, so that another job may have its place."""
        self._leave_place()
        yield
        self._take_place()

    def _run(self, work: Callable[["Job[Result]"], Result]) -> None:
        try:
            self._take_place()
            if self._has_place:
                self.result = work(self)
        except InputError as error:
            self.error = str(error)
        except MemoryError:
            self.error = "There was not enough memory. Try a smaller graph or smaller settings."
        except Exception as error:
            logging.getLogger(__name__).exception("A background job failed")
            self.error = f"This failed unexpectedly ({type(error).__name__}). See the app's log."
        finally:
            self._leave_place()
            _unfinished.discard(self)
            self._finished.set()

    def _take_place(self) -> None:
        self._has_place = _places.acquire(blocking=False)
        while not (self._has_place or self.stop.is_set()):
            self.waiting = True
            self._has_place = _places.acquire(timeout=0.1)
        self.waiting = False

    def _leave_place(self) -> None:
        if self._has_place:
            self._has_place = False
            _places.release()


class Jobs:
    """One visitor's jobs, the latest under each name."""

    def __init__(self) -> None:
        self._named: dict[str, Job[Any]] = {}

    def get(self, name: str) -> Job[Any] | None:
        return self._named.get(name)

    def start(self, name: str, work: Callable[[Job[Result]], Result]) -> Job[Result]:
        """Start `work`, and stop the job that had this name. Too many jobs raise InputError."""
        with _starting:
            others = [job for key, job in self._named.items() if key != name and job.running]
            if len(others) >= MOST_PER_VISITOR:
                raise InputError(f"You have {len(others)} jobs running. Stop one, or let it end.")
            if len(_unfinished) >= MOST_UNFINISHED:
                raise InputError("The app has too many jobs running. Try again in a moment.")
            self.discard(name)
            job = self._named[name] = Job(work)
        return job

    def discard(self, name: str) -> None:
        """Stop this job, if there is one, and forget it."""
        if job := self._named.pop(name, None):
            job.stop.set()

    def stop_all(self) -> None:
        for job in list(self._named.values()):
            job.stop.set()


@atexit.register
def _finish_all() -> None:
    """A thread that is inside torch when the interpreter exits would abort the process."""
    jobs, deadline = list(_unfinished), time.monotonic() + EXIT_SECONDS
    for job in jobs:
        job.stop.set()
    for job in jobs:
        job.wait(deadline - time.monotonic())
