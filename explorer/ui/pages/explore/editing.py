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
from explorer.ui.pages.explore import choices, inputs
from explorer.ui.state import current
from explorer.ui.widgets.diagram import Event
from explorer.ui.widgets.network import keep_places_for, places
from explorer.ui.widgets.text import refusing
from explorer.workspace.dataset import Dataset
from explorer.workspace.entries import GraphEntry

UNSENT_LINES = "lines"  # a note of what is typed, and of the lines that it started from


@dataclass(frozen=True)
class Change:
    before: Probe  # what was on the page
    after: Graph
    model: str


def steps() -> tuple[int, int]:
    """How many edits can be undone, and how many redone."""
    state = current()
    entry = state.workspace.entries.get(state.dataset.id)
    return (len(entry.past), len(entry.future)) if isinstance(entry, GraphEntry) else (0, 0)


def last_change() -> Change | None:
    """The last edit, seen at the present K, for as long as its graph and model are shown."""
    state, change = current(), current().memo.get("edit_change")
    if not change or change.after.digest != state.graph.digest or change.model != state.model:
        return None
    before, layers = change.before, state.plan().layers
    if not before.linear or before.linear.settings.layers == layers:
        return change
    return choices.remembered(
        "change",
        (change, layers),
        lambda: replace(change, before=before.mixed(average_weights(layers))),
    )


def last_ripple() -> Ripple | None:
    change = last_change()
    if not (change and change.before.linear):
        return None
    return choices.remembered("ripple", (change,), lambda: ripple(change.before, change.after))


def is_open() -> bool:
    """Whether clicks on the view edit the graph."""
    return choices.is_editing() and choices.view() in choices.EDITABLE_VIEWS


def attempt(edit: Callable[[Graph], Graph]) -> bool:
    """Apply an edit, or keep its refusal for the panel to show.

    A built graph changes in place, after any edits from other tabs. Any other graph is copied.
    """
    state = current()

    def edited(dataset: Dataset) -> Dataset:
        graph = edit(dataset.graph)
        is_same = graph.digest == dataset.graph.digest
        return dataset if is_same else Dataset(f"{dataset.title}, edited", graph, "built")

    try:
        if state.dataset.source == "built":
            _move_to(state.workspace.edit_graph(state.dataset.id, edited))
        elif (copy := edited(state.dataset)) is not state.dataset:
            _move_to(state.workspace.add_graph(copy, before=state.dataset))
    except InputError as error:
        st.session_state.edit_refusal = str(error)
        return False
    return True


def begin(make: Callable[[], Graph | Planted], name: str) -> bool:
    """Switch to a new graph. The one that was shown stays in the workspace."""
    try:
        made = make()
        graph, tastes = (made.graph, made) if isinstance(made, Planted) else (made, None)
        current().use(Dataset(name, graph, "built", tastes=tastes))
    except InputError as error:
        st.session_state.edit_refusal = str(error)
        return False
    places().clear()
    return True


@refusing()
def undo() -> None:
    _move_to(current().workspace.undo(current().dataset.id))


@refusing()
def redo() -> None:
    _move_to(current().workspace.redo(current().dataset.id))


def follow(event: Event) -> None:
    """Act on a click in a view that can edit."""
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
    state = current()
    earlier, graph = state.dataset, dataset.graph
    old, before = earlier.graph, state.memo.get("explore_probe")
    if graph.digest == old.digest:
        return
    user = None if state.user is None else old.user_ids[state.user]  # a new one must not take over
    renamed = merging.renamed_node(old, graph)
    related = not edits.why_not_editable(graph) and edits.share_nodes(old, graph)
    is_news = before and related and not renamed  # a name moves no vector
    state.memo["edit_change"] = Change(before, graph, state.model) if before and is_news else None
    state.use(dataset, keep_selection=True)
    vectors = state.link.get(inputs.VECTORS, state.workspace.note(earlier.id, inputs.VECTORS))
    if renamed:
        was, now = renamed
        user = now.removeprefix("user:") if was == f"user:{user}" else user
        vectors = vectors and merging.with_renamed(vectors, old, graph, renamed)
        if was in places():
            places()[now] = places()[was]
    if earlier.id != dataset.id:
        unsent = state.workspace.note(earlier.id, UNSENT_LINES)
        state.workspace.write_note(dataset.id, UNSENT_LINES, unsent)
        state.workspace.write_note(earlier.id, UNSENT_LINES, None)
    if vectors is not None:
        inputs.keep_typed(inputs.VECTORS, vectors)
    state.user_id, state.item_id = user if user in graph.user_ids else None, None
    for key in ("centre", "open", "run"):
        state.choose(key, None)
    if related:
        keep_places_for(dataset.id)
    else:
        places().clear()
    if last_change() and state.workspace.note(dataset.id, UNSENT_LINES) is None:
        choices.choose("tool", "ripple")
