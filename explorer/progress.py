"""What long work reports to and is stopped by, and the bars that show it."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from html import escape
from threading import Event, Lock
from typing import Any

from explorer.errors import Stopped

Listener = Callable[[str, float | None, Any], None]
"""A listener is told what is being done, the share done if it is known, and any results so far."""

Advance = Callable[[str, float, float | None], None]

PATIENCE = 0.5  # seconds before a bar appears beside a call from Python
_REDRAW_SECONDS = 0.2


@dataclass(frozen=True)
class Progress:
    """Long work takes one of these. The work waits for the listener, which may therefore pause it.

    Work that has nothing to keep calls `progress(share)`, which raises once `stop` is set. Work
    that keeps what it has found calls `report`, and reads `stopped`.
    """

    listener: Listener = lambda *_: None
    stop: Event = field(default_factory=Event)
    doing: str = ""
    span: tuple[float, float] = (0.0, 1.0)  # of the whole work, which this part covers
    unstoppable_until: float = -math.inf  # by time.monotonic

    @classmethod
    def watched_by(cls, watch: Callable[[float], None] | None) -> "Progress":
        """Wrap the public `watch` keyword, a function that is told the share that is done."""
        if isinstance(watch, Progress):
            return watch
        return cls(lambda _, share, __: watch(share or 0.0)) if watch else SILENT

    @property
    def stopped(self) -> bool:
        return self.stop.is_set() and time.monotonic() >= self.unstoppable_until

    def __call__(self, share: float | None = None) -> None:
        self.report(share)
        if self.stopped:
            raise Stopped("It was stopped.")

    def report(self, share: float | None = None, so_far: Any = None) -> None:
        self.listener(self.doing, None if share is None else self._of_whole(share), so_far)

    def part(self, doing: str | None = None, start: float = 0.0, end: float = 1.0) -> "Progress":
        """Return the progress of the part of the work that runs from share `start` to `end`."""
        span = self._of_whole(start), self._of_whole(end)
        return replace(self, doing=doing or self.doing, span=span)

    def stopped_by(self, stop: Event | None) -> "Progress":
        """Wrap the public `stop` keyword."""
        return replace(self, stop=stop) if stop else self

    def with_grace(self, seconds: float) -> "Progress":
        """Return a progress object that ignores a stop for this many seconds."""
        return replace(self, unstoppable_until=time.monotonic() + seconds)

    def _of_whole(self, share: float) -> float:
        start, end = self.span
        return start + share * (end - start)


SILENT = Progress()
"""The progress of work that nobody follows or stops."""


@contextmanager
def terminal_progress(doing: str = "") -> Iterator[Progress]:
    """A bar on standard error. In a log, where a bar cannot move, nothing is printed."""
    from rich.console import Console
    from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as Bar

    console = Console(stderr=True)
    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Bar(
        *columns,
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=sys.stdout.isatty(),  # Rich then prints it above the bar.
    ) as bar:
        task = bar.add_task(doing, total=None)

        def draw(doing: str, share: float | None, _: object) -> None:
            bar.update(task, description=doing, completed=share, total=None if share is None else 1)

        yield Progress(draw, doing=doing)


@contextmanager
def progress_bar() -> Iterator[Advance]:
    with terminal_progress() as progress:
        yield lambda doing, done, total: progress.part(doing).report(total and done / total)


@contextmanager
def progress_if_slow() -> Iterator[Progress]:
    """Show a bar in the terminal or the notebook, unless the work ends within half a second."""
    due, bar, drawing = time.monotonic() + PATIENCE, None, Lock()

    def listener(doing: str, share: float | None, _: object) -> None:
        nonlocal due, bar
        if time.monotonic() >= due:
            with drawing:  # fits that run side by side report from their own threads
                bar = bar or stack.enter_context(
                    _cell_bar() if _in_notebook() else terminal_progress()
                )
                bar.listener(doing, share, None)
                due = time.monotonic() + _REDRAW_SECONDS

    with ExitStack() as stack:
        yield Progress(listener)


def _in_notebook() -> bool:
    ipython: Any = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


@contextmanager
def _cell_bar() -> Iterator[Progress]:
    """A notebook gets a bar in plain HTML, because rich's bar would need ipywidgets."""
    display = sys.modules["IPython"].display.display
    place = display({"text/html": ""}, raw=True, display_id=True)

    def draw(doing: str, share: float | None, _: object) -> None:
        value = "" if share is None else f' value="{share:.3f}"'
        place.update({"text/html": f"<progress{value}></progress> {escape(doing)}"}, raw=True)

    try:
        yield Progress(draw)
    finally:
        place.update({"text/html": ""}, raw=True)
