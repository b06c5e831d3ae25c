"""The Workspace page's script, which Streamlit executes on every rerun."""

from datetime import UTC, datetime, timedelta, timezone
from functools import partial

import streamlit as st
from rich.filesize import decimal as in_bytes

from explorer.errors import InputError
from explorer.formats.files import File
from explorer.ui.navigation import page
from explorer.ui.state import current
from explorer.ui.widgets import controls, job
from explorer.ui.widgets.text import action, refusing, safe, showing_errors
from explorer.workspace.archive import archive_bytes, load_archive
from explorer.workspace.entries import MOST_NAME_LENGTH, Entry, GraphEntry, RunEntry
from explorer.workspace.visitor import IDLE_HOURS

KINDS = {"graph": "Graphs", "run": "Runs", "comparison": "Comparisons"}
MOST_LISTED = 20
FILE_NAME = "lightgcn-workspace.zip"


def show() -> None:
    st.title("What is kept for me?")
    about, listed = st.columns([2, 5], gap="large")
    with about:
        _where()
        _files()
    with listed.container(gap="xsmall"):
        _jobs()
        _entries()


def _where() -> None:
    workspace = current().workspace
    size, most = workspace.size, workspace.most_bytes
    st.progress(min(1.0, size / most), f"{in_bytes(size)} of {most / 1e9:g} GB")
    if file := workspace.shelf.file:
        st.caption(
            "Your graphs, runs and comparisons are saved as you make them, and stay until you "
            f"delete them. They are in {safe(file)}."
        )
    elif not current().visitor.is_owner:
        st.caption(
            "Your graphs, runs and comparisons belong to this browser. The host keeps them in "
            f"memory only: until you have been away for {IDLE_HOURS} hours, or the app ends. "
            "Download them to keep them for longer."
        )


def _files() -> None:
    workspace = current().workspace
    with st.container(horizontal=True):
        st.download_button(
            "Download all",
            partial(archive_bytes, workspace),
            FILE_NAME,
            key="workspace_download",
            icon=":material/download:",
            on_click="ignore",
        )
        if entries := workspace.entries:
            with st.popover("Delete all", key="workspace_clearing"):
                st.caption("Every graph, run and comparison listed here, and all typed vectors.")
                st.button(
                    "Delete them for good", key="workspace_clear", on_click=_clear, args=(*entries,)
                )
    controls.uploader("Load a workspace file. It adds to this one.", "workspace_file", _load)
    outcome = st.session_state.pop("workspace_loaded", None)
    if isinstance(outcome, InputError):
        st.error(safe(f"Nothing was added. {outcome}"))
    elif outcome is not None:
        things = f"{outcome:,} thing{'s' * (outcome != 1)}"
        st.success(f"Added {things}." if outcome else "All that it lists is here already.")


def _load(file: File) -> None:
    try:
        st.session_state.workspace_loaded = len(load_archive(current().workspace, file.contents))
    except InputError as error:
        st.session_state.workspace_loaded = error.with_traceback(None)


def _jobs() -> None:
    for running in current().jobs.under():
        if running.running:
            with st.container(border=True, gap="xxsmall"):
                st.markdown(f"**{safe(running.title)}**")
                job.follow(running, f"stop_{id(running)}")


def _entries() -> None:
    state = current()
    entries, kind = state.workspace.entries.values(), state.choice("kept", KINDS)
    counts = {each: sum(entry.kind == each for entry in entries) for each in KINDS}
    found = [entry for entry in entries if entry.kind == kind]
    with controls.row():
        controls.control(
            st.segmented_control,
            "Kind",
            KINDS,
            key="workspace_kind",
            value=kind,
            on_change=partial(state.choose, "kept"),
            format_func=KINDS.__getitem__,
            required=True,
            label_visibility="collapsed",
        )
        if len(found) > MOST_LISTED:
            looks = {"placeholder": "Find by name", "label_visibility": "collapsed", "width": 260}
            wanted = st.text_input("Find", key="workspace_find", **looks).casefold()  # type: ignore[call-overload]
            found = [entry for entry in found if wanted in " ".join(_words(entry)).casefold()]
        st.caption(", ".join(f"{n:,} {each}{'s' * (n != 1)}" for each, n in counts.items()))
    for entry in found[:MOST_LISTED]:
        _row(entry)
    if len(found) > MOST_LISTED:
        st.caption(f"The newest {MOST_LISTED} of {len(found):,}.")
    if not counts[kind]:
        st.info(
            {
                "graph": "A graph that you upload, build or edit appears here.",
                "run": "A model that you train appears here.",
                "comparison": "A comparison appears here once it has ended.",
            }[kind]
        )


def _words(entry: Entry) -> tuple[str, str]:
    if isinstance(entry, GraphEntry):
        edits = len(entry.past)
        undo = f" · {edits} step{'s' * (edits != 1)} to undo" if edits else ""
        return entry.name, f"{entry.edges:,} edge{'s' * (entry.edges != 1)}{undo}"
    graph = current().workspace.entries.get(entry.graph)
    is_earlier = graph is not None and graph.data != entry.data
    on = "On " + "an earlier state of " * is_earlier + (graph.name if graph else entry.graph_title)
    return entry.title, on + (f" · seed {entry.seed}" if isinstance(entry, RunEntry) else "")


def _row(entry: Entry) -> None:
    state, (title, about) = current(), _words(entry)
    zone = timezone(-timedelta(minutes=st.context.timezone_offset or 0))
    when = datetime.fromtimestamp(entry.changed, UTC).astimezone(zone)
    facts = f"{about} · {in_bytes(state.workspace.size_of(entry))} · {when:%d %b %Y, %H:%M}"
    with st.container(
        horizontal=True, vertical_alignment="center", border=True, key=f"kept_{entry.id}"
    ):
        st.markdown(f"**{safe(title)}**  \n:gray[:small[{safe(facts)}]]", width="stretch")
        clicked = st.button("Open", key=f"open_{entry.id}")
        with st.popover("Rename", key=f"renaming_{entry.id}"):
            controls.control(
                st.text_input,
                "Name",
                key=f"name_{entry.id}",
                value=entry.name,
                on_change=partial(state.visitor.rename, entry.id),
                max_chars=MOST_NAME_LENGTH,
            )
        with st.popover("Delete", key=f"deleting_{entry.id}"):
            if results := len(state.workspace.goes_with(entry.id)):
                st.caption(f"Its runs and comparisons ({results:,}) go with it.")
            delete = action(state.workspace.delete, entry.id)
            st.button("Delete it for good", key=f"delete_{entry.id}", on_click=delete)
    if clicked:
        with showing_errors():
            _open(entry)


def _open(entry: Entry) -> None:
    state = current()
    if isinstance(entry, GraphEntry):
        state.use(state.workspace.dataset(entry.id) or state.dataset)
    elif isinstance(entry, RunEntry):
        run = state.workspace.run(entry)
        state.use(state.workspace.dataset_of(entry))
        state.select_run(run)
    else:
        state.use(state.workspace.dataset_of(entry))
        state.choose("comparison", entry.id)
    st.switch_page(page("compare" if entry.kind == "comparison" else "explore"))


@refusing()
def _clear(*ids: str) -> None:
    workspace = current().workspace
    workspace.delete(*ids, *{graph for graph, _ in workspace.shelf.notes})


if __name__ == "__main__":
    show()
