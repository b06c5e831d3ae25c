"""Progress bars, on standard error or in a notebook."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from html import escape
from typing import Any

Advance = Callable[[str, float, float | None], None]
"""Takes what is being done, how much is done, and how much there is."""

Say = Callable[[str, float], None]
"""Takes what is being done, and the share that is done."""

PATIENCE = 0.5  # seconds before a bar appears beside a call from Python
_REDRAW_SECONDS = 0.2


@contextmanager
def progress_bar() -> Iterator[Advance]:
    """In a log, where a bar cannot move, nothing is printed."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda doing, done, total: bar.update(
            task, description=doing, completed=done, total=total
        )


@contextmanager
def progress_if_slow() -> Iterator[Advance]:
    """A bar that suits where Python is running, and that a quick call never shows."""
    due, draw = time.monotonic() + PATIENCE, None

    def advance(doing: str, done: float, total: float | None) -> None:
        nonlocal due, draw
        if time.monotonic() >= due:
            draw = draw or stack.enter_context(_cell_bar() if _in_notebook() else progress_bar())
            draw(doing, done, total)
            due = time.monotonic() + _REDRAW_SECONDS

    with ExitStack() as stack:
        yield advance


def _in_notebook() -> bool:
    ipython: Any = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


@contextmanager
def _cell_bar() -> Iterator[Advance]:
    """Plain HTML, since rich's bar needs ipywidgets there."""
    display = sys.modules["IPython"].display.display
    place = display({"text/html": ""}, raw=True, display_id=True)

    def draw(doing: str, done: float, total: float | None) -> None:
        share = f' value="{done / total:.3f}"' if total else ""
        place.update({"text/html": f"<progress{share}></progress> {escape(doing)}"}, raw=True)

    try:
        yield draw
    finally:
        place.update({"text/html": ""}, raw=True)
