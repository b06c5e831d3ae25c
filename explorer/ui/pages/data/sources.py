"""The places that data can come from."""

from functools import partial

import streamlit as st

from explorer.datasets.catalogue import catalogue
from explorer.datasets.load import File
from explorer.ui import hosting
from explorer.ui.pages.data import draft
from explorer.ui.widgets import controls
from explorer.ui.widgets.text import FILE_LABELS, safe
from explorer.workspace.reading import PASTED, name_of

_MORE_FILES = {
    "user_links": "Friendships or follows: user, user",
    "item_links": "Tags, genres or series: item, tag",
    "test": "A test file, in place of held-out edges",
}


def show_sources() -> None:
    sources = {"Upload": _upload, "Paste": _paste, "Catalogue": _catalogue}
    names = {name.lower(): name for name in sources}
    chosen = controls.switch(
        "Source", "source", names, label_visibility="collapsed", width="stretch", wrap=True
    )
    sources[names[chosen]]()


def _upload() -> None:
    controls.uploader("Interactions: who had which item", "interactions", draft.read)
    st.caption(
        "CSV, Excel, Parquet, JSON and more, zipped or not. Two columns are enough: a user and "
        "an item."
    )
    origin, dataset = draft.origin(), draft.in_use()
    if origin:
        st.markdown(f"**Add to {safe(dataset.title if dataset else name_of(origin))}**")
    else:
        st.markdown("**Add to the interactions that you upload next**")
    controls.uploader("Item table: titles, categories", "items", partial(draft.add, "items"))
    with st.expander("More files: friends, tags, a test"):
        for kind, label in _MORE_FILES.items():
            controls.uploader(label, kind, partial(draft.add, kind))
    for kind, file in draft.waiting().items():
        with st.container(horizontal=True, vertical_alignment="center", key=f"waiting_{kind}"):
            st.caption(safe(f"{FILE_LABELS[kind]}: {file.name}, waiting for interactions"))
            st.button(
                "Remove", key=f"forget_{kind}", on_click=draft.waiting().pop, args=(kind, None)
            )
    st.caption(
        "Your file is held in the host's memory for this browser alone, and is never saved."
        if hosting.is_shared()
        else "Your file stays on this computer, in your workspace."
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
