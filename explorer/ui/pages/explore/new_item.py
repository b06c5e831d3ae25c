"""The panel that finds neighbours for an item that nobody has yet."""

from functools import partial

import pandas as pd
import streamlit as st

from explorer.recommenders.abilities import NEW_ITEMS
from explorer.recommenders.registry import card, models_that_can
from explorer.runs.new_items import feature_columns, neighbours_of_new_items, why_no_new_items
from explorer.ui.pages.explore.scene import Scene
from explorer.ui.state import current
from explorer.ui.widgets.controls import MOST_LISTED, control
from explorer.ui.widgets.text import safe
from explorer.ui.widgets.top_list import top_list

TOP = 8
MOST_FIELDS = 6


def show_new_item(scene: Scene) -> None:
    if not (run := scene.run):
        st.info("A new item can be placed once the model is trained on this graph.")
        return
    model = run.model
    if reason := why_no_new_items(run):
        st.info(reason)
        if not model.can(NEW_ITEMS):
            able = models_that_can(NEW_ITEMS)[0]
            label = f"Switch to {card(able).title}"
            st.button(label, on_click=setattr, args=(current(), "model", able))
        return
    assert run.data.item_table is not None
    columns = [name for name in feature_columns(run) if name != "tags"][:MOST_FIELDS]
    with st.grid(max(2, -(-len(columns) // 2))):
        facts = {name: _field(run.data.item_table[name]) for name in columns}
    facts = {name: value for name, value in facts.items() if value not in (None, "")}
    if not facts:
        placing = f"{safe(model.card.title)} places it from these features."
        st.caption(f"Describe an item that nobody has yet. {placing}")
        return
    table = neighbours_of_new_items(run, pd.DataFrame(facts, index=[facts.get("title", "")]), TOP)
    st.caption("Its nearest items by cosine, from these features alone: it has no edge.")
    items = run.data.item_ids.get_indexer(table["item"])
    top_list(run.data, items, table["score"], key="new_item_list")


def _field(column: pd.Series) -> str | float | None:
    kept, name = current().memo.setdefault("new_item", {}), str(column.name)
    label = safe(name.capitalize())
    keep = partial(kept.__setitem__, name)
    field = partial(control, key=f"new_item_{name}", value=kept.get(name), on_change=keep)
    if pd.api.types.is_numeric_dtype(column):
        span = f"{column.min():g} to {column.max():g}"
        field(st.number_input, label, placeholder=span, format="%g")
    elif name == "title":
        field(st.text_input, label)
    else:
        field(st.selectbox, label, column.value_counts().index[:MOST_LISTED], placeholder="Any")
    return kept.get(name)
