"""The data that this tab is reading. The selection's key `reading` holds the id of its graph."""

from typing import Any

import streamlit as st

from explorer.formats.files import File
from explorer.ui.state import current
from explorer.ui.widgets import job
from explorer.ui.widgets.text import refusing, safe
from explorer.workspace.dataset import Origin
from explorer.workspace.reading import Attempt, Draft, changed
from explorer.workspace.workspace import new_graph_id

PATIENCE = 0.4  # seconds that the page waits before it shows progress


def origin() -> Origin | None:
    """What was last asked for, which a further choice builds on, even while it is being read."""
    attempt = _attempt()
    return attempt.origin if attempt else current().dataset.origin


@refusing()
def read(source: File | str, **companions: Any) -> None:
    """Read a new graph. A file that the workspace has already is taken up where it was left."""
    state = current()
    known = state.workspace.graph_read_from(source)
    if known and known.origin and companions.items() <= known.origin.companions.items():
        dismiss()
        state.use(known)
    else:
        _start(new_graph_id(), Origin(source, **companions))


@refusing()
def read_again(new: Origin) -> None:
    _start(_id(), new)


@refusing()
def change(**choices: object) -> None:
    if before := origin():
        read_again(changed(before, **choices))


def dismiss() -> None:
    """Give up what is being read, or has failed. The graph in use stays as it is."""
    state = current()
    if state.link.get("reading"):
        state.visitor.reader.dismiss(state.link.pop("reading"))


def is_of_a_new_graph() -> bool:
    return _id() != current().dataset.id


def settle() -> tuple[Draft | None, bool]:
    """Follow any reading, and switch to its graph if it worked.

    Returns the draft to show, and whether reading goes on.
    """
    state, attempt = current(), _attempt()
    if attempt is None and state.dataset.origin:  # such as after a restart
        attempt = state.visitor.reader.start(state.dataset.id, state.dataset.origin)
    if attempt is None:
        return None, False
    reading = attempt.job
    if not reading.stop.is_set() and not reading.wait(PATIENCE):
        job.follow(reading, "cancel_load")
        return attempt.meanwhile, True
    draft = None if reading.stop.is_set() else reading.result
    if draft and draft.loaded and (dataset := state.workspace.dataset(_id())):
        state.choose("reading", None)
        if dataset is not state.dataset:
            state.use(dataset)
            st.rerun()  # the top bar names the graph
    elif draft is None:
        if reading.error:
            st.error(safe(reading.error))
        else:
            st.caption("Reading was stopped.")
        state.visitor.reader.dismiss(_id())
        state.choose("reading", None)
    return draft, False


def _start(id: str, new: Origin) -> None:
    state = current()
    state.visitor.reader.start(id, new)
    state.choose("reading", id)


def _id() -> str:
    state = current()
    return state.link.get("reading", state.dataset.id)


def _attempt() -> Attempt | None:
    """This tab's own, or else one that describes the graph in use."""
    state = current()
    reader = state.visitor.reader
    if attempt := reader.attempt(state.link.get("reading", "")):
        return attempt
    state.choose("reading", None)
    attempt = reader.attempt(state.dataset.id)
    is_current = attempt and (attempt.job.running or attempt.origin == state.dataset.origin)
    return attempt if is_current else None
