"""Opening a stored graph, run or comparison. A large one is unpacked by a job."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from explorer.errors import InputError
from explorer.runs.storage import open_run
from explorer.ui.navigation import OPENING, go
from explorer.ui.pages.compare.options import open_comparison
from explorer.ui.state import current
from explorer.ui.widgets.text import refusing, safe
from explorer.workspace.entries import ComparisonEntry, Entry, GraphEntry, RunEntry
from explorer.workspace.folders import add_saved_run
from explorer.workspace.jobs import Job
from explorer.workspace.workspace import Workspace

QUICK_BYTES = 20_000_000  # up to this size, an entry opens without a job
PATIENCE = 0.5  # seconds before progress is shown


@refusing()
def open_entry(entry: Entry) -> None:
    workspace = current().workspace
    if workspace.size_of(entry) <= QUICK_BYTES:
        st.session_state.pop(OPENING, None)
        _go_to(entry)
    else:
        _start((entry.data, entry.id), entry.title, partial(_unpacked, workspace, entry))


@refusing()
def open_folder(folder: Path) -> None:
    """The run and its graph join the workspace, so that every page can show them."""
    visitor, shown = current().visitor, current().dataset.id
    workspace = visitor.workspace

    def work(job: Job[Entry]) -> Entry:
        job.progress.part("Reading its files")(0)
        run = open_run(folder)
        if known := visitor.entry(run):
            return _unpacked(workspace, known, job)
        job.progress.part("Adding it to your workspace")(0.4)
        return add_saved_run(run, workspace, shown=shown)

    _start((folder,), f"the run in {folder}", work)


def arrive() -> None:
    """Go to what this tab asked for, once it is ready."""
    job: Job[Entry] | None = st.session_state.get(OPENING)
    if job is None or job.running:
        return
    del st.session_state[OPENING]
    if job.error:
        st.toast(safe(job.error), duration="long")
    elif job.result and not job.stop.is_set():
        _go_to(job.result)


def _start(key: tuple[str | Path, ...], title: str, work: Callable[[Job[Entry]], Entry]) -> None:
    job = current().jobs.start(("open", *key), f"Opening {title}", work)
    st.session_state[OPENING] = job
    job.wait(PATIENCE)


def _unpacked(workspace: Workspace, entry: Entry, job: Job[Entry]) -> Entry:
    """Unpack the entry into the workspace's cache, where the page then finds it."""
    job.progress.part("Unpacking the graph")(0)
    if isinstance(entry, GraphEntry):
        workspace.dataset(entry.id)
        return entry
    workspace.made_on(entry)
    job.progress.part(f"Unpacking the {entry.kind}")(0.5)
    if isinstance(entry, RunEntry):
        workspace.run(entry)
    else:
        workspace.comparison(entry)
    return entry


def _go_to(entry: Entry) -> None:
    go("compare" if isinstance(entry, ComparisonEntry) else "explore", partial(_select, entry))()


def _select(entry: Entry) -> None:
    state = current()
    workspace = state.workspace
    if entry.id not in workspace.entries:
        raise InputError("It has been deleted.")
    if isinstance(entry, GraphEntry):
        state.use(workspace.dataset(entry.id) or state.dataset)
    elif isinstance(entry, RunEntry):
        run = workspace.run(entry)
        state.use(workspace.dataset_of(entry))
        state.select_run(run)
        state.choose("export", entry.id)
    else:
        state.use(workspace.dataset_of(entry))
        open_comparison(entry)
