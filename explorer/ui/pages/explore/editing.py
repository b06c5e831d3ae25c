"""Applying edits to the tab's graph, with undo, and remembering how things stood before each."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import streamlit as st

from explorer.editor import edits, merging
from explorer.editor.ripple import Ripple, ripple
from explorer.errors import InputError
from explorer.explanation.layers import Probe, average_weights
from explorer.graph.generator import Planted
from explorer.graph.graph import Graph
from explorer.graph.nodes import node_key
from explorer.ui.pages.explore import choices, inputs
from explorer.ui.pages.explore.results import remembered
from explorer.ui.state import current
from explorer.ui.widgets.diagram import Event
from explorer.ui.widgets.network import keep_places_for, places
from explorer.ui.widgets.text import refusing
from explorer.workspace.dataset import Dataset

UNSENT_LINES = "lines"  # a note of what is typed, and of the lines that it started from


@dataclass(frozen=True)
class Change:
    before: Probe  # what was on the page
    after: Graph
    model: str


def last_change() -> Change | None:
    """The last edit, seen at the present K, for as long as its graph and model are shown."""
    state, change = current(), current().memo.get("edit_change")
    if not change or change.after.digest != state.graph.digest or change.model != state.model:
        return None
    before, layers = change.before, state.plan().layers
    if not before.linear or before.linear.settings.layers == layers:
        return change
    mixed = remembered("change", (change, layers), lambda: before.mixed(average_weights(layers)))
    return replace(change, before=mixed)


def last_ripple() -> Ripple | None:
    change = last_change()
    if not (change and change.before.linear):
        return None
    return remembered("ripple", (change,), lambda: ripple(change.before, change.after))


def attempt(edit: Callable[[Graph], Graph]) -> bool:
    """Apply an edit, or keep its refusal for the panel to show.

    A built graph changes in place, after any edits from other tabs. Any other graph is copied.
    """
    state = current()

    def edited(dataset: Dataset) -> Dataset:
        graph = edit(dataset.graph)
        if graph.digest == dataset.graph.digest:
            return dataset
        likes = dataset.test and merging.carried_likes(dataset.test, dataset.graph, graph)
        return Dataset(f"{dataset.title}, edited", graph, "built", test=likes)

    try:
        if state.dataset.source == "built":
            _move_to(state.workspace.edit_graph(state.dataset.id, edited))
        elif (copy := edited(state.dataset)) is not state.dataset:
            _move_to(state.workspace.add_graph(copy, before=state.dataset))
    except InputError as error:
        st.session_state.edit_refusal = str(error)
        return False
    return True


@refusing()
def begin(make: Callable[[], Graph | Planted], name: str) -> None:
    """Switch to a new graph. The one that was shown stays in the workspace."""
    made = make()
    graph, tastes = (made.graph, made) if isinstance(made, Planted) else (made, None)
    current().use(Dataset(name, graph, "built", tastes=tastes))
    choices.choose("view", "graph")
    places().clear()


@refusing()
def travel(step: Callable[[str], Dataset]) -> None:
    """Undo or redo, by the workspace's method of that name."""
    _move_to(step(current().dataset.id))


def follow(event: Event) -> None:
    """Act on a click in a view."""
    kind, key = event["type"], event.get("node", "")
    if kind == "toggle":
        attempt(lambda graph: edits.toggle_edge(graph, key, event["other"]))
    elif kind == "delete":
        attempt(lambda graph: edits.delete_node(graph, key))
    elif kind == "add":
        added = attempt(lambda graph: edits.add_node(graph, event["kind"], event["name"]))
        if added and "x" in event:
            places()[f"{event['kind']}:{event['name'].strip()}"] = (event["x"], event["y"])
    elif kind == "tag":
        attempt(lambda graph: edits.add_tag(graph, key, event["name"]))
    elif kind == "rename":
        attempt(lambda graph: edits.rename_node(graph, key, event["name"].strip()))
    else:
        choices.follow(event)


def _move_to(dataset: Dataset) -> None:
    """Show the edited graph, with the user, the nodes' places and what was typed carried over."""
    state = current()
    earlier, old, graph = state.dataset, state.graph, dataset.graph
    if graph.digest == old.digest:
        return
    user = None if state.user is None else node_key(old, state.user)
    renamed, before = merging.renamed(old, graph), state.memo.get("explore_probe")
    is_related = not edits.why_not_editable(graph) and edits.node_keys(old) & edits.node_keys(graph)
    has_ripple = is_related and not renamed  # a new name moves no vector
    change = Change(before, graph, state.model) if before and has_ripple else None
    state.memo["edit_change"] = change
    state.use(dataset, keep_selection=True)
    state.user_id = user and renamed.get(user, user).removeprefix("user:")
    for key in ("centre", "open", "run"):
        state.choose(key, None)
    state.select_item(None)

    if vectors := state.link.get(inputs.VECTORS, inputs.typed_for(earlier.id, inputs.VECTORS)):
        inputs.keep_typed(inputs.VECTORS, merging.carried_vectors(vectors, old, graph))
    unsent = state.workspace.note(earlier.id, UNSENT_LINES)
    if earlier.id != dataset.id:
        state.workspace.write_note(dataset.id, UNSENT_LINES, unsent)
        state.workspace.write_note(earlier.id, UNSENT_LINES, None)
    if change and unsent is None:
        choices.choose("tool", "ripple")

    places().update({now: places()[was] for was, now in renamed.items() if was in places()})
    if is_related:
        keep_places_for(dataset.id)
    else:
        places().clear()
