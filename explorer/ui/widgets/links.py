"""Handing out a link. A visitor's own graph is in it only if they ask."""

from collections.abc import Callable, Mapping
from urllib.parse import urlencode, urlsplit

import streamlit as st

from explorer.editor.carried import MOST_LINK_CHARACTERS, packed
from explorer.editor.edits import MOST_NODES, why_not_editable
from explorer.ui import hosting
from explorer.ui.state import current
from explorer.workspace.selection import CARRIED


def link_popover(key: str, query: Callable[[], Mapping[str, object]], note: str) -> None:
    """`query` gives the view on the current graph. It may draw options, and runs only when open."""
    popover = st.popover("Link", icon=":material/link:", key=key, on_change="rerun")
    if not popover.open:
        return
    dataset = current().dataset
    with popover:
        view = {name: value for name, value in query().items() if name != "present"}
        if dataset.source != "example":
            if not _wants_graph_carried(key):
                return
            del view["graph"]
            view = {CARRIED: packed(dataset.name, dataset.graph)} | view
        text = urlencode(view, safe=",:")
        if len(text) > MOST_LINK_CHARACTERS:
            st.warning(
                f"This view needs {len(text):,} characters, and a link has room for "
                f"{MOST_LINK_CHARACTERS:,}. Download the graph under Edit, Files instead."
            )
            return
        st.caption(note)
        st.code(f"{st.context.url or ''}?{text}", None, wrap_lines=True, width=480)
        if hosting.is_loopback(urlsplit(st.context.url or "").hostname):
            st.caption(
                "This address means the reader's own computer. If you serve a class, open the app "
                "by the address that your students use."
            )


def _wants_graph_carried(key: str) -> bool:
    if why_not_editable(current().graph):
        st.caption(
            "The browser's address reopens this view in your own workspace. A link for others "
            f"carries a graph of up to {MOST_NODES} nodes: to hand out this one, download it "
            "under Files on Explore."
        )
        return False
    label = "Put my graph in the link: its names and edges"
    return st.toggle(label, key=f"{key}_carries_{current().dataset.id}")
