"""The four places that data can come from."""

import streamlit as st

from explorer.datasets.catalogue import catalogue
from explorer.datasets.examples import EXAMPLES
from explorer.datasets.load import File
from explorer.ui import hosting
from explorer.ui.pages.data import draft
from explorer.ui.pages.data.draft import PASTED, Draft
from explorer.ui.state import current
from explorer.ui.widgets.text import safe


def show_sources() -> None:
    sources = {"Upload": _upload, "Paste": _paste, "Examples": _examples, "Catalogue": _catalogue}
    chosen = st.segmented_control(
        "Source",
        sources,
        default="Upload",
        required=True,
        key="source",
        label_visibility="collapsed",
        persist_state="session",
        width="stretch",
    )
    sources[chosen]()


def _upload() -> None:
    st.file_uploader(
        "Interactions: who had which item", key="interactions", on_change=_interactions_changed
    )
    st.file_uploader(
        "Item table (optional): titles, categories", key="items", on_change=_items_changed
    )
    st.caption(
        "CSV and other delimited text, Excel, Parquet, JSON, adjacency lists, a user-by-item "
        "matrix or GraphML; plain, gzip or zip. Two columns are enough: a user and an item."
    )
    st.caption(
        "Your file is held in the host's memory for this tab alone, and is never saved."
        if hosting.is_shared()
        else "Your file stays on this computer."
    )


def _uploaded(key: str) -> File | None:
    upload = st.session_state.get(key)
    return None if upload is None else File(upload.name, upload.getvalue())


def _interactions_changed() -> None:
    if file := _uploaded("interactions"):
        draft.start(Draft(file, _uploaded("items")))


def _items_changed() -> None:
    # Both files may arrive at once, before the first has been read.
    if (shown := draft.shown()) and not draft.is_reading():
        other_items = Draft(shown.source, _uploaded("items"), shown.options, shown.table)
        draft.change(other_items, title_column=None, category_column=None, items_id_column=None)
    else:
        _interactions_changed()


def _paste() -> None:
    def read() -> None:
        draft.start(Draft(File(PASTED, st.session_state.pasted.encode("utf-8-sig", "replace"))))

    with st.form("paste", border=False):
        st.text_area(
            "Cells from a spreadsheet, or a line for each user",
            key="pasted",
            height=240,
            placeholder="Ana: Dal, Chana masala\nBen: Dal, Laksa\nCleo: Laksa, Kimchi stew",
        )
        st.form_submit_button("Read this text", type="primary", on_click=read)


def _examples() -> None:
    state = current()
    for name, example in EXAMPLES.items():
        with st.container(gap="xxsmall"):
            in_use = state.dataset.source == "example" and state.dataset.name == name
            st.button(
                example.title + (" (synthetic)" if example.synthetic else ""),
                key=f"example_{name}",
                type="primary" if in_use else "secondary",
                on_click=state.use_example,
                args=(name,),
            )
            st.caption(example.description)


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
        on_click=draft.start,
        args=(Draft(entry),),
    )
    if out_of_reach:
        st.caption("Visitors cannot save to this computer, so only the host can download it.")
    if not entry.is_cached:
        st.caption(f"Or get [the publisher's file]({entry.data.url}) yourself, and upload it.")
