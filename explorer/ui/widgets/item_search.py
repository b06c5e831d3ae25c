"""The items that a select box offers, however large the catalogue."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import streamlit as st

from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.ui.widgets.controls import MOST_LISTED
from explorer.ui.widgets.text import safe

MOST_FOUND = 200


def item_labels(graph: Graph, key: str, first: Iterable[int] = ()) -> dict[int, str]:
    """Distinct labels for the items in `first`, then for the others, most popular first.

    A catalogue that is too long to list gets a search box here, and what it finds comes first.
    """
    others, found = np.argsort(-graph.item_degrees, kind="stable"), []
    if graph.n_items > MOST_LISTED:
        others, found = others[:MOST_FOUND], _search(graph, others, key)[:MOST_FOUND].tolist()
    items = pd.unique(np.array([*found, *first, *others], int))
    titles, ids = graph.titles[items], graph.item_ids[items]
    labels = titles.where(~titles.duplicated(keep=False), titles + " · " + ids)
    return dict(zip(items.tolist(), labels, strict=True))


def _search(graph: Graph, items: Indices, key: str) -> Indices:
    prompt = f"Search {graph.n_items:,} items"
    text = st.text_input(
        prompt,
        placeholder=prompt,
        icon=":material/search:",
        label_visibility="collapsed",
        width=200,
        key=f"{key}_search",
    ).strip()
    if not text:
        return items[:0]
    by_id = np.flatnonzero(graph.item_ids == text)
    by_title = items[graph.titles.str.contains(text, case=False, regex=False)[items]]
    if not len(by_id) + len(by_title):
        st.caption(f'No title or id has "{safe(text)}".', width="content")
    return np.concatenate([by_id, by_title])
