"""The panel for building a graph: the ripple of the last edit, typed lines, new graphs, files."""

import json
from collections.abc import Callable
from itertools import cycle
from typing import Any

import streamlit as st

from explorer.datasets.load import load
from explorer.editor import edits, merging
from explorer.editor.ripple import Ripple
from explorer.explanation.layers import Probe
from explorer.formats.exports import table_bytes
from explorer.formats.writers import graph_table, graphml_bytes
from explorer.graph.generator import Planted, generate
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.graph.nodes import node_name
from explorer.theme import shorten
from explorer.ui.pages.explore import choices, editing, inputs
from explorer.ui.pages.explore.scene import TOP, Scene
from explorer.ui.state import MOST_SEED, current
from explorer.ui.widgets import controls
from explorer.ui.widgets.text import in_app_words, safe
from explorer.ui.widgets.top_list import top_list

TOOLS = {"ripple": "Ripple", "lines": "Type lines", "new": "New graph", "files": "Files"}
NAMES_LISTED = 4


def _field(label: str, least: float, most: float, value: float, **more: Any) -> dict[str, Any]:
    return {"label": label, "min_value": least, "max_value": most, "value": value} | more


GENERATOR = {
    "users": _field("Users", 1, 2000, 12),
    "items": _field("Items", 2, 2000, 14),
    "density": _field(
        "Density", 0.001, 1.0, 0.22, format="%.3f", help="The share of pairs that are edges."
    ),
    "tastes": _field("Tastes", 1, 50, 3, help="Groups of users who like the same items."),
    "skew": _field(
        "Popularity skew", 0.0, 5.0, 0.7, step=0.1, help="At 0, all items are equally visible."
    ),
    "seed": _field("Seed", 0, MOST_SEED, 0),
}


def show_editor(scene: Scene) -> None:
    (past, future), too_large = editing.steps(), edits.why_not_editable(scene.known)
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        tool = choices.switch("Tool", "tool", TOOLS, label_visibility="collapsed")
        st.space("stretch")
        st.button("Undo", key="undo", disabled=not past, on_click=editing.undo)
        st.button("Redo", key="redo", disabled=not future, on_click=editing.redo)
    with st.container(key="refusal"):
        if refusal := st.session_state.get("edit_refusal"):
            st.error(in_app_words(refusal))
            del st.session_state.edit_refusal
    if tool == "new":
        _show_new_graphs()
    elif tool == "files":
        _show_files(scene.known)
    elif too_large:
        st.info(f"{too_large} Start a new graph, or pick a small example in the top bar.")
    elif tool == "lines":
        _show_lines(scene.known)
    else:
        _show_ripple(scene)


def _show_lines(graph: Graph) -> None:
    """What is typed is kept until it is used, and then adds to any edits that were made since."""
    state, lines = current(), edits.to_lines(graph)

    def unsent() -> dict[str, str]:
        return state.workspace.texts(state.dataset.id, editing.UNSENT_LINES)

    def keep(text: str | None) -> None:
        base = unsent().get("base", lines)
        note = None if text in (None, base) else json.dumps({"base": base, "text": text})
        state.workspace.write_note(state.dataset.id, editing.UNSENT_LINES, note)

    def use_lines() -> None:
        keep(st.session_state.lines)
        typed = {"base": lines, "text": lines} | unsent()
        if editing.attempt(lambda now: merging.merged(typed["base"], typed["text"], now)):
            keep(None)
            choices.choose("tool", "ripple" if editing.last_change() else "lines")

    controls.control(
        st.text_area,
        "A user a line, as in Ana: Dal, Laksa. Friends: Ana \\~ Ben. Tags: #curry: Dal, Laksa",
        key="lines",
        value=unsent().get("text", lines),
        on_change=keep,
        height=290,
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Use these lines", key="use_lines", type="primary", on_click=use_lines)
        if unsent():
            st.button("Discard", key="discard_lines", on_click=keep, args=(None,))
        if unsent().get("base", lines) != lines:
            st.caption("The graph has changed since you typed. Both changes will be kept.")


def _show_new_graphs() -> None:
    def start(make: Callable[[], Graph | Planted], name: str) -> None:
        if editing.begin(make, name):
            choices.choose("view", "graph")

    def generated() -> Planted:
        return generate(**{name: st.session_state[f"generate_{name}"] for name in GENERATOR})

    st.button("Start empty", on_click=start, args=(lambda: edits.from_lines(""), "My graph"))
    st.caption("Or pick an example in the top bar, or draw a graph from planted tastes:")
    with st.form("generator", border=False):
        for (name, field), column in zip(GENERATOR.items(), cycle(st.columns(3))):
            column.number_input(**field, key=f"generate_{name}", persist_state="session")
        st.form_submit_button("Generate", on_click=start, args=(generated, "Generated"))


def _show_files(graph: Graph) -> None:
    with controls.row():
        for label, name, contents in (
            ("Download CSV", "graph.csv", lambda: table_bytes(graph_table(graph))),
            ("Download GraphML", "graph.graphml", lambda: graphml_bytes(graph)),
        ):
            st.download_button(label, contents, name, on_click="ignore")
    controls.uploader(
        "Load either back. For other files, the Data page lets you check the columns.",
        "graph_file",
        lambda file: editing.begin(lambda: load(file).graph, file.name),
        type=["csv", "graphml"],
        max_upload_size=20,
    )


def _show_ripple(scene: Scene) -> None:
    change, ripple = editing.last_change(), editing.last_ripple()
    if not change:
        st.markdown(
            "Change the graph, and this panel shows how far the change travels. Click on the "
            "graph, click a cell in **Matrix**, or **type lines**."
        )
        return
    if ripple:
        st.markdown("**Which embeddings moved**, with the same starting vectors")
        lines = [f"- K={depth}: {_who_moved(ripple, depth)}" for depth in range(len(ripple.moves))]
        with st.container(key="moved"):
            st.markdown("\n".join(lines))
    else:
        st.caption("This model has no starting vectors to hold still, so it is only retrained.")
    if scene.user is not None:
        _show_lists(scene, scene.user, change.before, ripple)


def _who_moved(ripple: Ripple, depth: int) -> str:
    def names(nodes: Indices) -> str:
        first = [shorten(node_name(ripple.after.graph, node), 18) for node in nodes[:NAMES_LISTED]]
        more = len(nodes) - len(first)
        return safe(", ".join(first)) + (f" and {more} more" if more else "")

    moved, unmoved = ripple.moved(depth), ripple.unmoved(depth)
    if not len(moved):
        return "none"
    if not len(unmoved):
        return f"all {len(moved)}"
    return f"all but {names(unmoved)}" if len(unmoved) < len(moved) else names(moved)


def _show_lists(scene: Scene, user: int, before: Probe, ripple: Ripple | None) -> None:
    graph, old = scene.known, before.graph
    name = graph.user_ids[user]
    earlier = before.top(old.user_index(name), TOP)[0] if name in old.user_ids else old.items[:0]
    moved_from = graph.item_ids.get_indexer(old.item_ids[earlier])
    retrained = inputs.trained_probe(scene.run) if scene.run else None
    st.markdown(f"**The list for {safe(shorten(name))}**")
    first, *others = st.columns(3)
    with first:
        st.caption("Before")
        top_list(old, earlier, None, key="ripple_before")
    stages = {"Same starting vectors": ripple.after if ripple else None, "Retrained": retrained}
    for column, (title, probe) in zip(others, stages.items(), strict=True):
        with column:
            st.caption(title)
            if probe:
                key = f"ripple_{title.split()[0].lower()}"
                top_list(graph, probe.top(user, TOP)[0], None, key=key, before=moved_from)
            else:
                st.caption("Not available.")
