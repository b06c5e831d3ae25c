"""The data that this tab is reading. The selection's key `reading` holds the id of its graph."""

from typing import Any

import streamlit as st

from explorer.formats.files import File
from explorer.ui.state import current
from explorer.ui.widgets import job
from explorer.ui.widgets.text import in_app_words, refusing
from explorer.workspace.dataset import Dataset, Origin
from explorer.workspace.reading import Attempt, Draft, changed, with_file
from explorer.workspace.workspace import new_graph_id

PATIENCE = 0.4  # seconds that the page waits before it shows progress


def origin() -> Origin | None:
    """Return the files and options last asked for. They may be refused, or still being read."""
    attempt = _attempt()
    return attempt.origin if attempt else current().dataset.origin


def in_use() -> Dataset | None:
    """The graph in use, unless another is being read in its place."""
    dataset = current().dataset
    return dataset if _id() == dataset.id else None


def waiting() -> dict[str, Any]:
    """The files that came before any interactions, by kind."""
    return st.session_state.setdefault("waiting_files", {})


@refusing()
def read(source: File | str) -> None:
    """Read a new graph. A file that the workspace has already is taken up where it was left."""
    state, companions = current(), dict(waiting())
    waiting().clear()
    state.choose("file", None)
    known = state.workspace.graph_read_from(source)
    if known and known.origin and companions.items() <= known.origin.companions.items():
        dismiss()
        state.use(known)
    else:
        _start(new_graph_id(), Origin(source, **companions))


@refusing()
def change(kind: str = "data", /, **choices: object) -> None:
    if before := origin():
        _start(_id(), changed(before, kind, **choices))


@refusing()
def add(kind: str, file: File) -> None:
    """Add a file to the data that was last asked for, or keep it for the next upload."""
    if before := origin():
        current().choose("file", kind)
        _start(_id(), with_file(before, kind, file))
    else:
        waiting()[kind] = file


@refusing()
def remove(kind: str) -> None:
    """A file that was refused gives way to the one that it was to replace."""
    asked, kept = origin(), (dataset := in_use()) and dataset.origin
    if asked and kept and getattr(asked, kind) != getattr(kept, kind):
        _start(_id(), with_file(asked, kind, getattr(kept, kind), kept.options))
    elif asked:
        _start(_id(), with_file(asked, kind, None))


@refusing()
def undo() -> None:
    """Undo a change that was refused or is still being read, or else the last one made."""
    state, asked = current(), origin()
    dismiss()
    if asked == state.dataset.origin:
        state.use(state.workspace.undo(state.dataset.id))


@refusing()
def redo() -> None:
    state = current()
    dismiss()
    state.use(state.workspace.redo(state.dataset.id))


def dismiss() -> None:
    """Give up what is being read, or has failed. The graph in use stays as it is."""
    state = current()
    if state.link.get("reading"):
        state.visitor.reader.dismiss(state.link.pop("reading"))


def follow() -> tuple[Draft | None, bool]:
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
    if draft and draft.dataset and (dataset := state.workspace.dataset(_id())):
        state.choose("reading", None)
        if dataset is not state.dataset:
            state.use(dataset)
            st.rerun()  # the top bar names the graph
    elif draft is None:
        if reading.error:
            st.error(in_app_words(reading.error, where=""))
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
    """Return this tab's own attempt, or else the one that read the graph in use."""
    state = current()
    reader = state.visitor.reader
    if attempt := reader.attempt(state.link.get("reading", "")):
        return attempt
    state.choose("reading", None)
    attempt = reader.attempt(state.dataset.id)
    is_changing = attempt and attempt.is_change and attempt.job.running
    return attempt if is_changing or (attempt and attempt.origin == state.dataset.origin) else None
