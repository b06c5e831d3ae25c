"""The panel for building a graph: the ripple of the last edit, typed lines, new graphs, files."""

import json
from functools import partial
from itertools import cycle
from typing import Any

import streamlit as st

from explorer.datasets.load import load
from explorer.editor import edits
from explorer.editor.ripple import Ripple
from explorer.explanation.flows import LISTED
from explorer.explanation.layers import Probe
from explorer.explanation.titles import short_name
from explorer.formats.exports import table_bytes
from explorer.formats.writers import graph_table, graphml_bytes
from explorer.graph.generator import Planted, generate
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.ui.pages.explore import choices, editing, inputs
from explorer.ui.pages.explore.scene import Scene
from explorer.ui.state import MOST_SEED, current
from explorer.ui.widgets import controls
from explorer.ui.widgets.text import in_app_words, safe
from explorer.ui.widgets.top_list import top_list
from explorer.workspace.entries import GraphEntry

TOOLS = {"ripple": "Ripple", "lines": "Type lines", "new": "New graph", "files": "Files"}
NAMES_LISTED = 4


GENERATOR: dict[str, tuple] = {  # each field's label, least, most, default and help
    "users": ("Users", 1, 2000, 12, None),
    "items": ("Items", 2, 2000, 14, None),
    "density": ("Density", 0.001, 1.0, 0.22, "The share of pairs that are edges."),
    "tastes": ("Tastes", 1, 50, 3, "Groups of users who like the same items."),
    "skew": ("Popularity skew", 0.0, 5.0, 0.7, "At 0, all items are equally visible."),
    "seed": ("Seed", 0, MOST_SEED, 0, None),
}


def show_editor(scene: Scene) -> None:
    workspace, too_large = current().workspace, edits.why_not_editable(scene.known)
    entry = workspace.entries.get(current().dataset.id)
    past, future = (entry.past, entry.future) if isinstance(entry, GraphEntry) else ((), ())
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        tool = choices.switch("Tool", "tool", TOOLS)
        st.space("stretch")
        for name, steps, step in (("undo", past, workspace.undo), ("redo", future, workspace.redo)):
            travel = partial(editing.travel, step)
            st.button(name.capitalize(), key=name, disabled=not steps, on_click=travel)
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
        if editing.attempt(lambda now: edits.from_lines(typed["text"], now, typed["base"])):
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
    def generated() -> Planted:
        return generate(**{name: st.session_state[f"generate_{name}"] for name in GENERATOR})

    empty = partial(edits.from_lines, "")
    st.button("Start empty", on_click=editing.begin, args=(empty, "My graph"))
    st.caption("Or pick an example in the top bar, or draw a graph from planted tastes:")
    with st.form("generator", border=False):
        for (name, (*field, hint)), column in zip(GENERATOR.items(), cycle(st.columns(3))):
            looks: dict[str, Any] = {"help": hint, "format": "%.3f" if name == "density" else None}
            column.number_input(*field, key=f"generate_{name}", persist_state="session", **looks)
        st.form_submit_button("Generate", on_click=editing.begin, args=(generated, "Generated"))


def _show_files(graph: Graph) -> None:
    files = {
        "CSV": lambda: table_bytes(graph_table(graph)),
        "GraphML": lambda: graphml_bytes(graph),
    }
    with controls.row():
        for kind, make in files.items():
            st.download_button(f"Download {kind}", make, f"graph.{kind.lower()}", on_click="ignore")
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
        first = [short_name(ripple.after.graph, node) for node in nodes[:NAMES_LISTED]]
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
    earlier = before.top(old.user_index(name), LISTED)[0] if name in old.user_ids else old.items[:0]
    moved_from = graph.item_ids.get_indexer(old.item_ids[earlier])
    retrained = inputs.trained_probe(scene.run) if scene.run else None
    st.markdown(f"**The list for {safe(short_name(graph, user))}**")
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
                top_list(graph, probe.top(user, LISTED)[0], None, key=key, before=moved_from)
            else:
                st.caption("Not available.")
