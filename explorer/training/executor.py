"""Where independent tasks run. This executor uses the calling thread; `cluster` has another."""

from collections.abc import Callable, Iterator
from threading import Event
from typing import Any

Task = Callable[[Any, Event], Any]
"""It receives what all tasks share, and a signal to stop. It must be picklable, and repeatable."""


class Executor:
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
