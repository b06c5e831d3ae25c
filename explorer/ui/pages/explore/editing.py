"""Applying edits to the tab's graph, with undo, and remembering how things stood before each."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count

import streamlit as st

from explorer.datasets.generator import Planted
from explorer.editor import edits
from explorer.editor.edits import History
from explorer.editor.ripple import Ripple, ripple
from explorer.errors import InputError
from explorer.explanation.layers import Probe, average_weights
from explorer.graph.graph import Graph
from explorer.ui.pages.explore import choices
from explorer.ui.plan import standard_plan
from explorer.ui.state import current
from explorer.ui.store import Dataset
from explorer.ui.widgets.diagram import Event
from explorer.ui.widgets.network import keep_places_for, places


@dataclass(frozen=True)
class Change:
    before: Probe  # what was on the page
    after: Graph
    model: str


def history() -> History[Dataset]:
    """It starts anew whenever the graph was picked elsewhere."""
    dataset = current().dataset
    if (
        "edit_history" not in st.session_state
        or st.session_state.edit_history.present is not dataset
    ):
        st.session_state.edit_history = History(dataset)
    return st.session_state.edit_history


def last_change() -> Change | None:
    """The last edit, seen at the present K, for as long as its graph and model are shown."""
    state, change = current(), st.session_state.get("edit_change")
    if not change or change.after is not state.graph or change.model != state.model:
        return None
    before, layers = change.before, standard_plan().layers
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
    wanted = choices.panel() == "edit" and choices.view() in choices.EDITABLE_VIEWS
    return wanted and not edits.why_not_editable(current().graph)


def attempt(make: Callable[[], Graph | Planted], new_name: str | None = None) -> bool:
    """Move on to the graph that `make` gives, or keep its refusal for the panel to show."""
    try:
        made = make()
    except InputError as error:
        st.session_state.edit_refusal = str(error)
        return False
    graph, tastes = (made.graph, made) if isinstance(made, Planted) else (made, None)
    past = history()
    if new_name or graph.digest != past.present.graph.digest:
        name = _name(past, new_name)
        _move_to(past.then(Dataset(name, graph, "built", details=tastes)), afresh=bool(new_name))
    return True


def undo() -> None:
    _move_to(history().undo())


def redo() -> None:
    _move_to(history().redo())


def follow(event: Event) -> None:
    """Act on a click in a view that can edit."""
    state, kind, key = current(), event["type"], event.get("node", "")
    graph = state.graph
    if kind == "toggle":
        attempt(lambda: edits.toggle_edge(graph, key, event["other"]))
    elif kind == "delete":
        attempt(lambda: edits.delete_node(graph, key))
    elif kind == "add":
        added = attempt(lambda: edits.add_node(graph, event["kind"], event["name"]))
        if added and "x" in event:
            places()[f"{event['kind']}:{event['name'].strip()}"] = (event["x"], event["y"])
    elif kind == "rename":
        _rename(key, event["name"].strip())
    else:
        choices.follow(event)


def _rename(key: str, name: str) -> None:
    state = current()
    kind, selected = key.partition(":")[0], state.user
    was_selected = selected is not None and key == f"user:{state.graph.user_ids[selected]}"
    if attempt(lambda: edits.rename_node(state.graph, key, name)):
        st.session_state.edit_change = None  # a name moves no vector
        if key in places():
            places()[f"{kind}:{name}"] = places()[key]
        if was_selected:
            state.user_id = name


def _move_to(edited: History[Dataset], afresh: bool = False) -> None:
    state, dataset = current(), edited.present
    old, graph = state.graph, dataset.graph
    if state.user is not None:
        state.user_id = old.user_ids[state.user]  # a new user must not become the default one
    related = not afresh and not edits.why_not_editable(graph) and edits.share_nodes(old, graph)
    before = st.session_state.get("explore_probe")
    st.session_state.edit_history = edited
    st.session_state.edit_change = (
        Change(before, graph, state.model) if before and related else None
    )
    state.use(dataset, keep_selection=True)
    # Names from one graph must not ride along into the link of another.
    if state.user_id not in graph.user_ids:
        state.user_id = None
    state.item_id = None
    choices.choose("centre", None)
    choices.choose("open", None)
    if related:
        keep_places_for(dataset.name)
    else:
        places().clear()
    if last_change():
        choices.choose("tool", "ripple")


def _name(past: History[Dataset], new_name: str | None) -> str:
    """A built graph keeps its name. Any other gets one that replaces nobody's earlier work."""
    if past.present.source == "built" and not new_name:
        return past.present.name
    stem = new_name or f"{past.present.title}, edited"
    taken = current().store.datasets.keys() - {undone.name for undone in past.future}
    names = (stem if number == 1 else f"{stem} {number}" for number in count(1))
    return next(name for name in names if name not in taken)
