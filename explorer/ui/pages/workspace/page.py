"""The Workspace page's script, which Streamlit executes on every rerun."""

import os
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import streamlit as st
from rich.filesize import decimal as in_bytes

from explorer.errors import InputError
from explorer.formats.files import File
from explorer.runs import library
from explorer.ui import hosting
from explorer.ui.pages.workspace.opening import arrive, open_folder
from explorer.ui.pages.workspace.things import Thing, things
from explorer.ui.state import current
from explorer.ui.widgets import controls, job
from explorer.ui.widgets.download import download
from explorer.ui.widgets.text import action, safe
from explorer.workspace.archive import archive_bytes, load_archive
from explorer.workspace.entries import MOST_NAME_LENGTH, run_id
from explorer.workspace.visitors import IDLE_HOURS

MOST_LISTED = 20
QUICK_BYTES = 300_000_000
FILE_NAME = "lightgcn-workspace.zip"


def show() -> None:
    arrive()
    st.title("What is kept for me?")
    about, listed = st.columns([2, 5], gap="large")
    with about:
        _where()
        _files()
        if not hosting.is_shared():
            _folder()
    with listed.container(gap="xsmall"):
        _jobs()
        _things()


def _where() -> None:
    workspace = current().workspace
    size, most = workspace.size, workspace.most_bytes
    st.progress(min(1.0, size / most), f"{in_bytes(size)} of {in_bytes(most)}")
    if file := workspace.store.file:
        st.caption(
            "Your graphs, runs and comparisons are saved as you make them, and stay until you "
            "delete them. They are in:"
        )
        st.code(str(file), language=None, wrap_lines=True)
    elif not current().visitor.is_owner:
        st.caption(
            "Your graphs, runs and comparisons belong to this browser. The host keeps them in "
            f"memory only: until you have been away for {IDLE_HOURS} hours, or the app ends. "
            "Download them to keep them for longer."
        )


def _files() -> None:
    workspace = current().workspace
    saved = {} if hosting.is_shared() else library.read_library().runs
    folders = [each for each in saved if run_id(saved[each].record) not in workspace.entries]
    size = workspace.size + sum(file.stat().st_size for each in folders for file in each.iterdir())
    with st.container(horizontal=True):
        download(
            FILE_NAME,
            lambda progress: archive_bytes(workspace, progress, folders),
            key="workspace_download",
            inputs=(workspace.store.entries, workspace.store.notes, folders),
            is_quick=size <= QUICK_BYTES,
            name="workspace file",
        )
        if ids := {*workspace.entries, *(graph for graph, _ in workspace.store.notes if graph)}:
            with st.popover("Delete all", key="workspace_clearing"):
                st.caption("Graphs, runs, comparisons and all that you typed. Saved folders stay.")
                clear = action(current().visitor.delete, "", *ids)
                st.button("Delete them for good", key="workspace_clear", on_click=clear)
    controls.uploader("Add a workspace file", "workspace_file", _load)


def _load(file: File) -> None:
    try:
        added, left_out = load_archive(current().workspace, file.contents)
    except InputError as error:
        raise InputError(f"Nothing was added. {error}") from error
    outcome = f"Added {len(added):,} thing{'s' * (len(added) != 1)}."
    if left_out:
        raise InputError(
            f"{outcome} Left out {len(left_out):,}: {' '.join(left_out[:MOST_LISTED])}"
        )
    st.toast(outcome if added else "All of it is here already.")


def _folder() -> None:
    def open_it() -> None:
        path = st.session_state.library_path.strip()
        open_folder(Path(os.path.expanduser(path)))  # noqa: PTH111 (Path's can raise)

    with st.form("folder", border=False), controls.row():
        st.text_input("Open a run's folder", key="library_path", placeholder="Its path")
        st.form_submit_button("Open", key="library_open_path", on_click=open_it)


def _jobs() -> None:
    for running in current().jobs.under():
        if job.is_followed(running):
            with st.container(border=True, gap="xxsmall"):
                st.markdown(f"**{safe(running.title)}**")
                job.follow(running, f"stop_{id(running)}")


def _things() -> None:
    found = things()
    if not found:
        st.info("Graphs that you upload or edit appear here, with their runs and comparisons.")
    if len(found) > MOST_LISTED:
        wanted = st.text_input(f"Find among {len(found):,}", key="workspace_find", width=260)
        found = [one for one in found if wanted.casefold() in f"{one.title} {one.about}".casefold()]
    with st.container(gap="xsmall", key="things"):
        for thing in found[:MOST_LISTED]:
            _row(thing)
    if len(found) > MOST_LISTED:
        st.caption(f"The newest {MOST_LISTED} of {len(found):,}.")


def _row(thing: Thing) -> None:
    zone = timezone(-timedelta(minutes=st.context.timezone_offset or 0))
    when = datetime.fromtimestamp(thing.changed, UTC).astimezone(zone)
    facts = safe(f"{thing.about} · {when:%d %b %Y, %H:%M}" if thing.changed else thing.about)
    with st.container(
        horizontal=True, vertical_alignment="center", border=True, key=f"kept_{thing.id}"
    ):
        badge = " :red-badge[Damaged]" if thing.is_damaged else ""
        st.markdown(f"**{safe(thing.title)}**{badge}  \n:gray[:small[{facts}]]", width="stretch")
        if thing.open:
            st.button("Open", key=f"open_{thing.id}", on_click=thing.open)
        with st.popover(
            "Rename or delete" if thing.rename else "Delete", key=f"changing_{thing.id}"
        ):
            if thing.rename:
                controls.control(
                    st.text_input,
                    "Name",
                    key=f"name_{thing.id}",
                    value=thing.name,
                    on_change=thing.rename,
                    max_chars=MOST_NAME_LENGTH,
                )
            st.button("Delete it for good", key=f"delete_{thing.id}", on_click=action(thing.delete))
            if thing.goes_too:
                st.caption(safe(thing.goes_too))


if __name__ == "__main__":
    show()
