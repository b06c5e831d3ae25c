"""Following a background job: its progress, a way to stop it, and its failure."""

import time
from collections.abc import Callable
from typing import Any
from weakref import WeakSet

import streamlit as st

from explorer.ui import feeds
from explorer.ui.state import current
from explorer.ui.widgets.components import mount
from explorer.ui.widgets.text import safe
from explorer.workspace.jobs import Job

POLL_SECONDS = 0.3


def note_ended() -> None:
    """Call this as a run begins. A job that ends later may leave part of the page out of date."""
    _ended().update(job for job in current().jobs.under() if not job.running)


def is_followed(job: Job[Any]) -> bool:
    """Whether the job has been running at some time during this run of the page."""
    return job not in _ended()


def follow(job: Job[Any] | None, key: str) -> bool:
    """Show a running job's progress and a Stop button with this key, or a failed job's error.

    The page is drawn again when the job ends. Returns whether it is running.
    """
    if job and is_followed(job):
        watch(job)
        with st.container(horizontal=True, vertical_alignment="center"):
            progress(job, f"{key}_progress")
            st.button("Stop", key=key, on_click=job.stop.set)
        return True
    failure(job)
    return False


def watch(job: Job[Any], shown: Callable[[], object] = lambda: None) -> None:
    """Draw the page again when the job ends, and whenever the value of `shown()` changes."""
    if not job.running and is_followed(job):
        _ended().add(job)
        st.rerun()
    drawn, drawn_at = shown(), time.monotonic()

    def news() -> feeds.News:
        # A class whose pages all reran at each change would starve the job that they wait for.
        is_too_soon = time.monotonic() < drawn_at + POLL_SECONDS * (feeds.crowd() - 1)
        return {} if job.running and (is_too_soon or shown() == drawn) else None

    with feeds.feeding() as source:
        source.news, source.seconds = news, POLL_SECONDS


def progress(job: Job[Any], key: str = "job_progress") -> None:
    """A status line and a bar, which keep up with the job without a rerun."""

    def status() -> dict[str, Any]:
        return {"lines": [("", job.status)], "share": job.share}

    with feeds.feeding() as source:
        mount("lines.js", status(), key=key)
        source.news, source.seconds = lambda: {key: status()}, POLL_SECONDS


def failure(job: Job[Any] | None) -> None:
    if job and job.error:
        st.error(safe(job.error))


def _ended() -> WeakSet[Job[Any]]:
    return st.session_state.setdefault("ended_jobs", WeakSet())
