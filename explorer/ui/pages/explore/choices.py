"""What the visitor has chosen on this page. For examples, it travels in the link."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from explorer.editor.edits import why_not_editable
from explorer.graph.nodes import find_node, is_user
from explorer.recommenders.abilities import NEW_ITEMS
from explorer.recommenders.registry import model_class
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.diagram import Event
from explorer.ui.widgets.network import remember_place

VIEWS = ("hops", "graph", "matrix", "map", "deep")
PANELS = ("list", "why", "arithmetic", "model", "newcomers", "edit")
NARROW_VIEWS = ("hops", "graph")  # these leave room for the list unasked
EDITABLE_VIEWS = ("graph", "matrix")

Value = TypeVar("Value")


def chosen(name: str, options: Collection[str]) -> str:
    """The option kept under this name; the first is the default."""
    return current().choice(name, options)


def choose(name: str, value: object | None) -> None:
    current().choose(name, value)


def switch(
    label: str,
    name: str,
    options: Mapping[str, str],
    on_change: Callable[[str], None] | None = None,
    **looks: Any,
) -> str:
    """A row of buttons for one choice."""
    return controls.switch(
        label, name, options, key=f"explore_{name}", on_change=on_change, **looks
    )


def view() -> str:
    return chosen("view", VIEWS)


def panel() -> str | None:
    asked = current().link.get("panel")
    if asked == "newcomers" and not _wants_new_item():  # its form for users is now You
        return "list"
    return asked if asked in PANELS else "list" if view() in NARROW_VIEWS else None


def is_editing() -> bool:
    return panel() == "edit" and not why_not_editable(current().graph)


def _wants_new_item() -> bool:
    state = current()
    return state.link.get("newcomer") == "item" or model_class(state.model).can(NEW_ITEMS)


def open_view(name: str) -> None:
    """A wide view takes the panel's room, unless the two work together."""
    together = (name, panel()) in (("matrix", "edit"), ("map", "why"))
    if name not in NARROW_VIEWS and not together:
        choose("panel", None)
    choose("view", name)


def open_panel(name: str | None) -> None:
    choose("panel", name)
    if name == "edit" and why_not_editable(current().graph):
        choose("tool", "files")
    elif name == "edit":
        current().clear_subject()
        if view() not in EDITABLE_VIEWS or not current().graph.n_users:
            choose("view", "graph")
    if name == "arithmetic":  # it follows the layer player, which not every view has
        choose("picture", "plain")
        if view() not in ("hops", *EDITABLE_VIEWS):
            choose("view", "hops")


def follow(event: Event) -> None:
    """Act on a click in a view. A node that an edit has removed meanwhile is ignored."""
    state = current()
    graph, kind = state.graph, event["type"]
    node = find_node(graph.linked(0, 1), event.get("node"))  # in which tags are nodes
    if kind == "layer":
        choose("layer", event["layer"])
    elif node is None and kind not in ("open", "centre"):  # You are in no stored graph
        return
    elif node is None:
        choose(kind, None)
        if kind == "open":
            open_panel("arithmetic")
    elif kind == "without":
        state.take_out([node - graph.n_users])
    elif kind == "with":
        state.put_in([node - graph.n_users])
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
    graph, results = current().memo.get("explore_results", (None, {}))
    if graph is not current().graph:
        results = {}
        current().memo["explore_results"] = current().graph, results
    if name not in results or results[name][0] != inputs:
        results.pop(name, None)  # frees a large one before the next is made
        results[name] = (inputs, compute())
    return results[name][1]


def forget(name: str) -> None:
    current().memo["explore_results"][1].pop(name, None)
