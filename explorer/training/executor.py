"""Where independent tasks run. Here they use this process; `cluster` has another executor."""

from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from threading import Event, Thread
from typing import Any

import torch

Task = Callable[[Any, Event], Any]
"""A task is given the job's shared data and a stop event. It must be picklable and repeatable."""

_MOST_THREADS = 64
_POLL_SECONDS = 0.05


class Executor:
    """Runs tasks in turn, in the calling thread."""

    @property
    def slots(self) -> int:
        """How many tasks run at once."""
        return 1

    def run(self, shared: Any, next_task: Callable[[], Task | None], stop: Event) -> Iterator[Any]:
        """Yield the results of tasks as they finish, until `stop` is set or none is left.

        `next_task` is called whenever there is room, so a result can lead to further tasks.
        It returns None while no task is ready.
        """
        while not stop.is_set() and (task := next_task()):
            result = task(shared, stop)
            if not stop.is_set():
                yield result


class SideBySide(Executor):
    """Starts each task at once in a thread of its own, so `next_task` decides how many run."""

    def run(self, shared: Any, next_task: Callable[[], Task | None], stop: Event) -> Iterator[Any]:
        ending, running = Event(), set[Future[Any]]()
        with ThreadPoolExecutor(_MOST_THREADS) as pool:
            try:
                while not stop.is_set():
                    while task := next_task():
                        running.add(pool.submit(task, shared, ending))
                    if not running:
                        return
                    finished, running = wait(running, _POLL_SECONDS, FIRST_COMPLETED)
                    yield from (future.result() for future in finished)
            finally:  # a failure or an interrupt ends the others too
                ending.set()


def use_threads(count: int, usual: int) -> None:
    """Give the calling thread's tensor operations this many threads. Others keep `usual`."""
    torch.get_num_threads()  # Without this, the thread's first operation resets the count.
    torch.set_num_threads(count)
    # That also became the count that new threads start with, so another thread restores it.
    restoring = Thread(target=torch.set_num_threads, args=(usual,))
    restoring.start()
    restoring.join()
