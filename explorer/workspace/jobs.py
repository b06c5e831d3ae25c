"""Long work in background threads. The work makes no Streamlit call, and pages read its Job.

A job's key is its purpose and all its inputs, so asking twice gives one job.
"""

import atexit
import logging
import threading
import time
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from explorer.errors import InputError, Stopped, lack_of_memory
from explorer.progress import Progress
from explorer.workspace.turns import PLACES, Turns, Usage

MOST_UNFINISHED = 400  # in the whole app, waiting and paused ones included
MOST_PER_VISITOR = 8
MOST_FINISHED = 100  # a visitor's older jobs are forgotten
EXIT_SECONDS = 10

Key = tuple[Hashable, ...]
Result = TypeVar("Result")

_unfinished: set["Job[Any]"] = set()
_starting = threading.RLock()


class Job(Generic[Result]):
    """Runs `work(job)` in a thread. The work reports with `say`, and returns soon after `stop`."""

    def __init__(
        self, key: Key, title: str, work: Callable[["Job[Result]"], Result], usage: Usage
    ) -> None:
        self.key, self.title = key, title
        self.stop = threading.Event()
        self.doing, self.share = "", 0.0
        self.so_far: Any = None  # for a page that shows results as they come
        self.result: Result | None = None
        self.error: str | None = None  # plain text
        self.is_discarded = False  # if so, the work should not store its results
        self.slot: Hashable = None
        self.started = time.monotonic()
        self._turns = Turns(usage, self.stop)
        self.resting = self._turns.resting  # the work wraps it round a pause
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        with _starting:
            _unfinished.add(self)
            self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    @property
    def waiting(self) -> bool:
        """Whether the job has yet to get its first turn."""
        return self._turns.is_waiting and not self.doing

    @property
    def status(self) -> str:
        if self.stop.is_set():
            return "Stopping"
        if self.doing:
            return self.doing
        seconds = time.monotonic() - self.started
        return f"{'Waiting for a turn' if self.waiting else 'Preparing'} ({seconds:.0f} s)"

    @property
    def progress(self) -> Progress:
        return Progress(self.say, self.stop)

    def say(self, doing: str, share: float | None = None, so_far: Any = None) -> None:
        """Report progress. The work also waits here while other jobs take their turns."""
        self.doing, self.share, self.so_far = doing, min(1.0, share or 0.0), so_far
        self._turns.offer()

    def follow(self, other: "Job[Any]") -> bool:
        """Show the other job's progress until it ends. Returns False if this one is stopped."""
        with self.resting():
            while not other.wait(0.2) and not self.stop.is_set():
                self.doing, self.share, self.so_far = other.doing, other.share, other.so_far
                if self._turns.usage.seconds < other._turns.usage.seconds:
                    other._turns.usage = self._turns.usage  # so its followers share its cost
        return not self.stop.is_set()

    def wait(self, seconds: float | None = None) -> bool:
        """Returns whether the job has ended. By then it holds nothing that the work used."""
        self._thread.join(seconds)
        return not self.running

    def _run(self, work: Callable[["Job[Result]"], Result]) -> None:
        try:
            self._turns.take()
            if not self._turns.is_waiting:
                self.result = work(self)
        except Exception as error:
            if not (isinstance(error, Stopped) and self.stop.is_set()):
                self.error = explained(error)
        finally:
            self._turns.leave()
            _unfinished.discard(self)


def is_crowded() -> bool:
    """Whether so many jobs are unfinished that they should skip work that is only nice to have."""
    return len(_unfinished) > MOST_PER_VISITOR + PLACES


def explained(error: Exception) -> str:
    """Word a failure so that any visitor may see it. The details of a bug go to the log."""
    if isinstance(error, InputError):
        return str(error)
    if explanation := lack_of_memory(error):
        return str(explanation)
    logging.getLogger(__name__).error("An unexpected failure", exc_info=error)
    return f"This failed unexpectedly ({type(error).__name__}). See the app's log."


class Jobs:
    """One visitor's jobs, the latest under each key."""

    def __init__(self) -> None:
        self._jobs: dict[Key, Job[Any]] = {}
        self.usage = Usage()

    def get(self, key: Key) -> Job[Any] | None:
        return self._jobs.get(key)

    def under(self, *start: Hashable) -> list[Job[Any]]:
        """The jobs whose keys begin with `start`, newest first."""
        return [job for job in reversed([*self._jobs.values()]) if job.key[: len(start)] == start]

    def start(
        self, key: Key, title: str, work: Callable[[Job[Result]], Result], slot: Hashable = None
    ) -> Job[Result]:
        """Start `work`, unless it is under way. Too many jobs raise InputError.

        Work that a page starts by itself names a `slot`, and the next job in that slot cancels it.
        """
        with _starting:
            if (job := self.get(key)) and job.running and not job.stop.is_set():
                return job
            for earlier in self.under():
                if slot is not None and earlier.slot == slot and earlier.running:
                    self.discard(earlier)
            busy = [job for job in self.under() if job.running and not job.stop.is_set()]
            if len(busy) >= MOST_PER_VISITOR:
                raise InputError(
                    f"You have {len(busy)} jobs unfinished. Stop one on the Workspace page."
                )
            if len(_unfinished) >= MOST_UNFINISHED:
                raise InputError("The app has too many jobs running. Try again in a moment.")
            for old in [job for job in self.under() if not job.running][MOST_FINISHED:]:
                self.discard(old)
            self._jobs.pop(key, None)
            job = self._jobs[key] = Job(key, title, work, self.usage)
            job.slot = slot
        return job

    def discard(self, job: Job[Any]) -> None:
        """Stop this job, and forget it."""
        job.is_discarded = True
        job.stop.set()
        if self.get(job.key) is job:
            self._jobs.pop(job.key, None)

    def stop_all(self, why: str | None = None) -> None:
        for job in self.under():
            if job.running:
                job.error = why
                job.stop.set()


@atexit.register
def _finish_all() -> None:
    """A thread that is inside torch when the interpreter exits would abort the process."""
    with _starting:  # a thread that has yet to start cannot be waited for
        jobs, deadline = list(_unfinished), time.monotonic() + EXIT_SECONDS
    for job in jobs:
        job.stop.set()
    for job in jobs:
        job.wait(deadline - time.monotonic())
