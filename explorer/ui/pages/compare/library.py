"""The saved runs: reopen, rename and delete them."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import streamlit as st

from explorer.graph.split import split_graph
from explorer.locations import runs_folder
from explorer.runs import library
from explorer.runs.run import Run
from explorer.runs.storage import Manifest, open_run
from explorer.ui import hosting
from explorer.ui.pages.compare.lineup import Lineup
from explorer.ui.pages.compare.views import go_to
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.text import safe, showing_errors
from explorer.workspace.dataset import Dataset

MOST_LISTED = 20


def show(_: Lineup) -> None:
    if hosting.is_shared():
        st.info("This app serves other machines, so the host's saved runs are out of reach.")
        return
    kept = library.read_library()
    with controls.row():
        wanted = st.text_input("Find by name", key="library_filter", width=260).casefold()
        path = st.text_input(
            "Or open a run from elsewhere",
            placeholder="The path of a saved run's folder",
            key="library_path",
        ).strip()
        clicked = st.button("Open folder", key="library_open_path")
    if clicked and path:
        folder = Path(path)
        with suppress(RuntimeError):  # from an unknown ~name, which may still be a folder's
            folder = folder.expanduser()
        _open(folder)
    for folder, problem in kept.problems.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(safe(problem))
            _offer_deletion(folder, library.delete_unreadable)
    found = [run for run in kept.runs.items() if wanted in library.saved_name(run[1]).casefold()]
    for folder, manifest in found[:MOST_LISTED]:
        _row(folder, manifest)
    if not kept.runs:
        st.info("No run is saved yet. Keep one under Keep and export, or with the `train` command.")
    shown = f"The newest {MOST_LISTED} of {len(found):,}. " if len(found) > MOST_LISTED else ""
    st.caption(f"{shown}Runs are kept in {safe(runs_folder())}.")


def _row(folder: Path, manifest: Manifest) -> None:
    key, name = folder.name, library.saved_name(manifest)
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        details = safe(library.describe(manifest))
        st.markdown(f"**{safe(name)}**  \n:gray[:small[{details}]]", width="stretch")
        clicked = st.button("Open", key=f"open_{key}", type="primary")
        with st.popover("Rename"), st.form(f"rename_{key}", border=False):
            name = st.text_input("Name", name, max_chars=library.MOST_NAME_LENGTH)
            if st.form_submit_button("Save the name"):
                _change(current().visitor.rename_saved, folder, name)
        _offer_deletion(folder, library.delete_run)
    if clicked:
        _open(folder)


def _offer_deletion(folder: Path, delete: Callable[[Path], None]) -> None:
    with st.popover("Delete", key=f"deleting_{folder.name}"):
        if st.button("Delete it for good", key=f"delete_{folder.name}"):
            _change(delete, folder)


def _change(change: Callable[..., None], *arguments: object) -> None:
    with showing_errors():
        change(*arguments)
        st.rerun()


def _open(folder: Path) -> None:
    """The run's graph becomes the app's, so that every page can show the run."""
    state = current()
    with showing_errors(), st.spinner("Opening"):
        run = open_run(folder)
        state.use(_dataset_of(run))
        state.select_run(run)
        state.workspace.rename(state.link["run"], run.record.name)
        state.choose("export", state.link["run"])
        go_to("export")
        st.rerun()


def _dataset_of(run: Run) -> Dataset:
    state, words = current(), run.record.source
    if entry := state.visitor.entry(run):
        return state.workspace.dataset_of(entry)
    split = run.split.asked if run.split else "auto"
    own = (graph.id for graph in state.workspace.graphs() if graph.edges == run.data.n_edges)
    for id in (state.dataset.id, *words[:1], *own):
        known = state.workspace.dataset(id)
        if known and known.graph.digest == run.data.digest and _cuts_alike(known, run):
            return known
    if "--test" in words:  # the test file is not saved with the run
        words = words[: words.index("--test")]
    name = f"{library.data_label(run.record)} (saved)"
    return Dataset(name, run.data, "run", split=split, words=tuple(words))


def _cuts_alike(dataset: Dataset, run: Run) -> bool:
    split = run.split and split_graph(dataset.graph, dataset.split, run.split.seed)
    return run.split is None or (split is not None and split.digest == run.split.digest)
