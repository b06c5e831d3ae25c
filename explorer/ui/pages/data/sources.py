"""The places that data can come from."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from explorer.datasets.catalogue import catalogue
from explorer.datasets.load import File
from explorer.ui import hosting
from explorer.ui.pages.data import draft
from explorer.ui.widgets import controls
from explorer.ui.widgets.text import safe
from explorer.workspace.reading import PASTED, with_items

COMPANIONS = {
    "items": ("item_table", "Item table"),
    "user_links": ("friends_file", "Friendships"),
    "item_links": ("tags_file", "Tags"),
    "test": ("test_file", "Test file"),
}


def show_sources() -> None:
    sources = {"Upload": _upload, "Paste": _paste, "Catalogue": _catalogue}
    names = {name.lower(): name for name in sources}
    chosen = controls.switch(
        "Source", "source", names, label_visibility="collapsed", width="stretch"
    )
    sources[names[chosen]]()


def _upload() -> None:
    controls.uploader("Interactions: who had which item", "interactions", _take_interactions)
    controls.uploader("Item table (optional): titles, categories", "items", partial(_take, "items"))
    with st.expander("More files: friends, tags, a test"):
        for name, label in (
            ("user_links", "Friendships or follows: user, user"),
            ("item_links", "Tags, genres or series: item, tag"),
            ("test", "A test file, in place of held-out edges"),
        ):
            controls.uploader(label, name, partial(_take, name))
    _companions()
    st.caption(
        "CSV, Excel, Parquet, JSON and more, zipped or not. Two columns are enough: a user and "
        "an item."
    )
    st.caption(
        "Your file is held in the host's memory for this browser alone, and is never saved."
        if hosting.is_shared()
        else "Your file stays on this computer, in your workspace."
    )


def _take_interactions(file: File) -> None:
    draft.read(file, **st.session_state.pop("waiting_files", {}))


def _take(name: str, file: File | None) -> None:
    """It goes with the data that was last asked for, or else waits for the next."""
    files: dict[str, Any] = {name: file}
    if origin := draft.origin():
        draft.read_again(with_items(origin, file) if name == "items" else replace(origin, **files))
    else:
        files = st.session_state.get("waiting_files", {}) | files
        st.session_state.waiting_files = {name: file for name, file in files.items() if file}


def _companions() -> None:
    origin = draft.origin()
    files = origin.companions if origin else st.session_state.get("waiting_files", {})
    for name, file in files.items():
        key, label = COMPANIONS[name]
        with st.container(horizontal=True, vertical_alignment="center", key=key):
            st.caption(safe(f"{label}: {file.name}" + ", waiting for interactions" * (not origin)))
            st.button(
                "Remove", key=f"remove_{name}", type="tertiary", on_click=_take, args=(name, None)
            )


def _paste() -> None:
    def read() -> None:
        draft.read(File(PASTED, st.session_state.pasted.encode("utf-8-sig", "replace")))

    with st.form("paste", border=False):
        st.text_area(
            "Cells from a spreadsheet, or a line for each user",
            key="pasted",
            persist_state="session",
            height=240,
            placeholder="Ana: Dal, Chana masala\nBen: Dal, Laksa\nCleo: Laksa, Kimchi stew",
        )
        st.form_submit_button("Read this text", type="primary", on_click=read)


def _catalogue() -> None:
    entries = catalogue()
    name = st.radio(
        "Public data sets", entries, format_func=lambda name: entries[name].title, key="entry"
    )
    entry = entries[name]
    st.write(safe(entry.description))
    st.caption(safe(f"{entry.credit}. {entry.terms}"))
    out_of_reach = hosting.is_shared() and not entry.is_cached
    st.button(
        "Open" if entry.is_cached else "Download and open",
        key="fetch",
        type="primary",
        disabled=out_of_reach,
        on_click=draft.read,
        args=(name,),
    )
    if out_of_reach:
        st.caption("Visitors cannot save to this computer, so only the host can download it.")
    if not entry.is_cached:
        st.caption(f"Or get [the publisher's file]({entry.data.url}) yourself, and upload it.")
