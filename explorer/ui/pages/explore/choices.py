"""What the visitor has chosen on this page. For examples, it travels in the link."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from explorer.graph.nodes import find_node, is_user
from explorer.ui.state import current
from explorer.ui.widgets.controls import bound
from explorer.ui.widgets.diagram import Event
from explorer.ui.widgets.network import remember_place

VIEWS = {
    "hops": "Hops",
    "graph": "Graph",
    "matrix": "Matrix",
    "depths": "Depths",
    "deep": "Too deep?",
}
PANELS = {
    "list": "Top 5",
    "why": "Why this item?",
    "arithmetic": "Arithmetic",
    "model": "Model",
    "newcomers": "Newcomers",
    "edit": "Edit",
}
NARROW_VIEWS = ("hops", "graph")  # these leave room for the list unasked
EDITABLE_VIEWS = ("graph", "matrix")

Value = TypeVar("Value")


def chosen(name: str, options: Collection[str]) -> str:
    """The option kept under this name; the first is the default."""
    value = current().link.get(name)
    return value if value in options else next(iter(options))  # type: ignore[return-value]


def choose(name: str, value: object | None) -> None:
    if value is None:
        current().link.pop(name, None)
    else:
        current().link[name] = str(value)


def switch(
    label: str,
    name: str,
    options: Mapping[str, str],
    on_change: Callable[[str], None] | None = None,
    **looks: Any,
) -> str:
    """A row of buttons for one choice."""
    value = chosen(name, options)
    tied = bound(f"explore_{name}", value, on_change or partial(choose, name))
    st.segmented_control(
        label, options, format_func=options.__getitem__, required=True, **tied, **looks
    )
    return value


def view() -> str:
    return chosen("view", VIEWS)


def panel() -> str | None:
    asked = current().link.get("panel")
    return asked if asked in PANELS else "list" if view() in NARROW_VIEWS else None


def open_view(name: str) -> None:
    """A wide view takes the panel's room, unless the two work together."""
    together = name == "matrix" and panel() in ("edit", "arithmetic")
    if name not in NARROW_VIEWS and not together:
        choose("panel", None)
    choose("view", name)


def open_panel(name: str | None) -> None:
    choose("panel", None if name == "list" and view() in NARROW_VIEWS else name)
    if name == "edit" and view() not in EDITABLE_VIEWS:
        choose("view", "graph")
    if name == "arithmetic":  # it follows the layer player, which not every view has
        choose("picture", "plain")
        if view() not in ("hops", *EDITABLE_VIEWS):
            choose("view", "hops")


def drop_stale_choices() -> None:
    """Another user becomes the start again, another K shows its last layer, and so on."""
    state = current()
    now = (state.user, state.layers, state.graph.digest, state.model)
    user, layers, graph, model = st.session_state.get("explore_seen", now)
    if user != state.user:
        choose("centre", None)
        choose("open", None)
    if layers != state.layers:
        choose("layer", None)
    if model != state.model:
        choose("picture", None)
    if graph != state.graph.digest:
        st.session_state.pop("explore_results", None)
    st.session_state.explore_seen = now


def follow(event: Event) -> None:
    """Act on a click in a view. A node that an edit has removed meanwhile is ignored."""
    state = current()
    graph, kind = state.graph, event["type"]
    node = find_node(graph, event.get("node"))
    if kind == "layer":
        choose("layer", event["layer"])
    elif kind == "depth":
        state.layers = event["layers"]
    elif node is None:
        return
    elif kind == "why":
        state.select_item(node - graph.n_users)
        choose("centre", None)
        open_panel("why")
    elif kind == "open":
        choose("open", event["node"])
        open_panel("arithmetic")
    elif kind == "centre":
        choose("centre", None if is_user(graph, node) else event["node"])
        choose("open", None)
        if is_user(graph, node):
            state.select_user(node)
    else:
        remember_place(event)


def remembered(name: str, inputs: tuple, compute: Callable[[], Value]) -> Value:
    """The last result of this name, while its inputs stay the same. It belongs to the one tab."""
    results = st.session_state.setdefault("explore_results", {})
    if name not in results or results[name][0] != inputs:
        results.pop(name, None)  # frees a large one before the next is made
        results[name] = (inputs, compute())
    return results[name][1]
