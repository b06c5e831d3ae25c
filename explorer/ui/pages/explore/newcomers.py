"""Cold start: a list for a new user, and neighbours for a new item, without retraining."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from explorer.graph.graph import Graph
from explorer.recommenders.abilities import NEW_ITEMS
from explorer.recommenders.registry import card, models_that_can
from explorer.runs.new_items import neighbours_of_new_items, why_no_new_items
from explorer.runs.run import Run
from explorer.runs.serving import BASES, recommend
from explorer.ui.pages.explore.choices import switch
from explorer.ui.state import current
from explorer.ui.widgets.controls import MOST_LISTED, control
from explorer.ui.widgets.item_search import item_labels
from explorer.ui.widgets.text import safe
from explorer.ui.widgets.top_list import top_list

TOP = 8
MOST_FIELDS = 6


def new_user(run: Run) -> None:
    """The panel for both kinds of newcomer."""
    kinds = {"user": "A new user", "item": "A new item"}
    kind = switch("Newcomer", "newcomer", kinds, label_visibility="collapsed")
    (_new_user if kind == "user" else _new_item)(run)


def _new_user(run: Run) -> None:
    graph, kept = run.data, _entries(run)
    picked = kept.get("history", [])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        labels = item_labels(graph, "new_history", picked)
        control(
            st.multiselect,
            "Items that the new user likes",
            labels,
            key="new_history",
            value=picked,
            on_change=lambda items: kept.update(history=items),
            format_func=lambda item: labels.get(item, ""),
            filter_mode="contains",
            placeholder="Pick a few",
        )
    table = recommend(run, top=TOP, history=graph.item_ids[picked].tolist())
    if len(table):
        basis = table["basis"].iloc[0]
        st.caption(f"{'A fallback:' if basis == 'popularity' else 'This list is'} {BASES[basis]}.")
    _show_list(graph, table, "new_user_list")


def _new_item(run: Run) -> None:
    model = run.model
    if reason := why_no_new_items(run):
        st.info(reason)
        if not model.can(NEW_ITEMS):
            able = models_that_can(NEW_ITEMS)[0]
            label = f"Switch to {card(able).title}"
            st.button(label, on_click=setattr, args=(current(), "model", able))
        return
    assert run.data.item_table is not None
    columns = [name for name in model.feature_columns() if name != "tags"][:MOST_FIELDS]
    with st.grid(max(2, -(-len(columns) // 2))):
        facts = {name: _field(run, run.data.item_table[name]) for name in columns}
    facts = {name: value for name, value in facts.items() if value not in (None, "")}
    if not facts:
        placing = f"{safe(model.card.title)} places it from these features."
        st.caption(f"Describe an item that nobody has yet. {placing}")
        return
    table = neighbours_of_new_items(run, pd.DataFrame(facts, index=[facts.get("title", "")]), TOP)
    st.caption("Its nearest items by cosine, from these features alone: it has no edge.")
    _show_list(run.data, table, "new_item_list")


def _field(run: Run, column: pd.Series) -> str | float | None:
    kept, name = _entries(run).setdefault("item", {}), str(column.name)
    label = safe(name.capitalize())
    tied = {"key": f"new_item_{name}", "value": kept.get(name)}
    field: Callable[..., None] = partial(
        control, **tied, on_change=lambda value: kept.update({name: value})
    )
    if pd.api.types.is_numeric_dtype(column):
        span = f"{column.min():g} to {column.max():g}"
        field(st.number_input, label, placeholder=span, format="%g")
    elif name == "title":
        field(st.text_input, label)
    else:
        field(st.selectbox, label, column.value_counts().index[:MOST_LISTED], placeholder="Any")
    return kept.get(name)


def _show_list(graph: Graph, table: pd.DataFrame, key: str) -> None:
    top_list(graph, graph.item_ids.get_indexer(table["item"]), table["score"], key=key)


def _entries(run: Run) -> dict:
    """What the visitor has entered for this graph. It outlasts a change of model or panel."""
    digest, entries = st.session_state.get("newcomers", (None, {}))
    if digest != run.data.digest:
        entries = {}
        st.session_state.newcomers = (run.data.digest, entries)
    return entries
