"""What the visitor has chosen on this page. For examples, it travels in the link."""

from collections.abc import Mapping

from explorer.editor.edits import why_not_editable
from explorer.graph.nodes import find_node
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
FORMS = {  # of the matrix view
    "walks": "Edges and walks",
    "twins": "Graph and R",
    "factors": "R ≈ UVᵀ",
}


def choose(name: str, value: object | None) -> None:
    current().choose(name, value)


def switch(label: str, name: str, options: Mapping[str, str]) -> str:
    """A row of buttons whose label is for screen readers. The first option is the default."""
    key = f"explore_{name}"
    return controls.switch(label, name, options, key=key, label_visibility="collapsed")


def view() -> str:
    return current().choice("view", VIEWS)


def matrix_form() -> str:
    return "walks" if is_editing() else current().choice("matrix", FORMS)


def panel() -> str | None:
    state, asked = current(), current().link.get("panel")
    wants_item = state.link.get("newcomer") == "item" or model_class(state.model).can(NEW_ITEMS)
    if asked == "newcomers" and not wants_item:  # a new user is You, whose list is the usual one
        return "list"
    if asked in PANELS:
        return asked
    return "list" if view() in NARROW_VIEWS else None


def is_editing() -> bool:
    return panel() == "edit" and not why_not_editable(current().graph)


def clicks_edit() -> bool:
    return is_editing() and view() in EDITABLE_VIEWS


def open_view(name: str) -> None:
    """A wide view closes the panel, unless the two work together."""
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


def ask_about(item: int) -> None:
    current().select_item(item)
    choose("centre", None)


def follow(event: Event) -> None:
    """Act on a click in a view. A node that an edit has removed meanwhile is ignored."""
    state, kind = current(), event["type"]
    # Tags are nodes only in a linked graph, and You are a node of no stored graph.
    node = find_node(state.graph.linked(0, 1), event.get("node"))
    key, items = None if node is None else event["node"], event.get("items", [])
    if node is not None:
        items = [node - state.graph.n_users]
    if kind == "layer":
        choose("layer", event["layer"])
    elif kind == "open":
        choose("open", key)
        open_panel("arithmetic")
    elif kind == "centre":
        choose("open", None)
        if node is not None and node < state.graph.n_users:
            state.select_user(node)
            key = None
        choose("centre", key)
    elif kind in ("move", "tidy"):
        remember_place(event)
    elif items and max(items) < state.graph.n_items:
        _follow_items(kind, items, event)


def _follow_items(kind: str, items: list[int], event: Event) -> None:
    state = current()
    if kind in ("with", "put_back"):
        state.put_in(items)
    elif kind in ("without", "take_out"):
        if "chosen" in event and not state.is_you:  # it stays in view, however far it falls
            state.select_item(event["chosen"])
        state.take_out(items)
    else:
        ask_about(items[0])
        if kind == "why":
            open_panel("why")
