"""Following a background job: its progress, a way to stop it, and its failure."""

from collections.abc import Callable
from typing import Any
from weakref import WeakSet

import streamlit as st

from explorer.ui.state import current
from explorer.ui.widgets.text import fragment, safe
from explorer.workspace.jobs import Job

TICK = 0.3  # seconds


def note_ended() -> None:
    """Call this as a run begins. Any other job may have been running for a part of the page."""
    _ended().update(job for job in current().jobs.under() if not job.running)


def is_followed(job: Job[Any]) -> bool:
    """Whether it has been running during this run of the page."""
    return job not in _ended()


def follow(
    job: Job[Any] | None,
    key: str,
    *,
    stop: str = "Stop",
    news: Callable[[], object] = lambda: None,
) -> bool:
    """Show a running job's progress beside a button that stops it, or a failed one's error.

    Args:
        job: If None, nothing is shown.
        key: The button's.
        stop: The button's label.
        news: The page is drawn again when what this returns changes, and when the job ends.

    Returns:
        Whether the job is running.
    """
    if job and is_followed(job):
        with st.container(horizontal=True, vertical_alignment="center"):
            watch(job, lambda: progress(job), news=news)
            st.button(stop, key=key, on_click=job.stop.set)
        return True
    failure(job)
    return False


def watch(
    job: Job[Any] | None,
    draw: Callable[[], object],
    *,
    every: float = TICK,
    news: Callable[[], object] = lambda: None,
) -> None:
    """Call `draw` now, and again and again if a running job is given. Its end redraws the page."""
    known = news()

    @fragment(every if job else None)
    def redraw() -> None:
        if job and not job.running:
            _ended().add(job)
            st.rerun()
        if news() != known:
            st.rerun()
        draw()

    redraw()


def progress(job: Job[Any]) -> None:
    st.progress(job.share, safe(job.status))


def failure(job: Job[Any] | None) -> None:
    if job and job.error:
        st.error(safe(job.error))


def _ended() -> WeakSet[Job[Any]]:
    return st.session_state.setdefault("ended_jobs", WeakSet())
