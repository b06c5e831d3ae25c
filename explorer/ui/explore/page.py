"""The Explore page's script, which Streamlit executes on every rerun."""

import streamlit as st

from explorer.analysis.explanation import paths_summary
from explorer.analysis.nodes import degree, node_count, node_name
from explorer.figures.theme import shorten
from explorer.ui import controls, navigation
from explorer.ui.explore import choices, depths, edit_panel, editing, inputs, panels, views, why
from explorer.ui.explore.scene import Scene, bare_scene, trained_scene
from explorer.ui.text import safe, showing_errors

VIEWS = {
    "hops": views.show_hops,
    "graph": views.show_graph,
    "matrix": views.show_matrix,
    "depths": depths.show_depths,
    "deep": depths.show_too_deep,
}
PANELS = {
    "list": (panels.show_list, 0.31),
    "why": (why.show_why, 0.43),
    "arithmetic": (panels.show_arithmetic, 0.48),
    "new-user": (panels.show_list, 0.43),
    "edit": (edit_panel.show_editor, 0.43),
}


def show() -> None:
    choices.drop_stale_choices()
    # Every part has a container of its own, so that a note that comes or goes remounts no view.
    heading = st.container()
    _show_controls()
    notes = st.container(key="explore_notes")
    _show_switches()
    panel = choices.panel()
    show_panel, share = PANELS[panel] if panel else (None, 0)
    main, *side = st.columns([1 - share, share] if panel else 1, gap="medium")

    if editing.is_open():  # an edit shows at once, and retraining follows
        with main:
            _show_view(bare_scene())
    with notes:
        scene = trained_scene()
    st.session_state.explore_probe = scene.probe
    heading.title(safe(_question(scene)), anchor=False)
    if not editing.is_open():
        with main:
            _show_view(scene)
    if show_panel:
        with side[0], st.container(key="explore_panel", gap="xsmall"), showing_errors():
            show_panel(scene)
    _show_footing(scene)


def _show_view(scene: Scene) -> None:
    if scene.centre is None and not (choices.view() == "graph" and editing.is_open()):
        st.info("This graph is empty.")
        st.button("Add users and items", on_click=_start_building)
        return
    with showing_errors():
        VIEWS[choices.view()](scene)


def _show_controls() -> None:
    with controls.row():
        controls.user_control()
        controls.model_control()
        controls.layers_control()
        st.space("stretch")
        if st.button("Watch it learn", type="primary", icon=":material/play_arrow:"):
            st.session_state.play_on_arrival = True
            st.switch_page(navigation.page("train"))


def _show_switches() -> None:
    with st.container(horizontal=True, horizontal_alignment="distribute", key="explore_switches"):
        choices.switch("View", "view", choices.VIEWS, label_visibility="collapsed")
        st.segmented_control(
            "Panel",
            choices.PANELS,
            format_func=choices.PANELS.get,
            label_visibility="collapsed",
            **controls.bound("explore_side", choices.panel(), choices.open_panel),
        )


def _start_building() -> None:
    choices.choose("view", "graph")
    choices.open_panel("edit")


def _question(scene: Scene) -> str:
    if scene.centre is None:
        return "Build a graph"
    name = shorten(node_name(scene.graph, scene.centre), 40)
    if choices.view() == "depths":
        return f"What does depth change for {name}?"
    if choices.view() == "deep":
        return "What happens with too many layers?"
    if scene.target is None or not scene.probe:
        return f"What reaches {name}?"
    title = shorten(node_name(scene.graph, scene.target), 60)
    if scene.target in scene.listed:
        return f"Why is {name} offered {title}?"
    return f"How does {title} score for {name}?"


def _show_footing(scene: Scene) -> None:
    if scene.centre is None:
        return
    graph, notes = scene.graph, [inputs.departure(scene.run, scene.layers)]
    if choices.view() == "graph" and (drawn := len(views.graph_nodes(scene))) < node_count(graph):
        notes.append(f"Drawn: the strongest paths, {drawn} of {node_count(graph):,} nodes.")
    if graph.n_edges < scene.known.n_edges and not editing.is_open():
        notes.append(f"Training edges only: {graph.n_edges:,} of {scene.known.n_edges:,}.")
    if choices.view() == "depths":
        answer = (
            "Each column: what reaches the embedding, the map, and the list. Lines follow an item."
        )
    elif choices.view() == "deep":
        answer = "At a cosine of 1, all users would have the items in one order: over-smoothing."
    elif scene.target is not None:
        answer = paths_summary(scene.walks, scene.target)
    else:
        edges = degree(graph, scene.centre)
        answer = f"{node_name(graph, scene.centre)} has {edges:,} edge{'' if edges == 1 else 's'}."
    if choices.view() == "hops" and not any(notes):
        notes.append("Under a name: the total weight of its paths. Click any name for more.")
    with st.container(
        horizontal=True,
        horizontal_alignment="distribute",
        vertical_alignment="center",
        key="explore_answer",
    ):
        st.markdown(f"**{safe(answer)}**", width="content")
        if any(notes):
            st.caption(" ".join(filter(None, notes)), width="content")


if __name__ == "__main__":
    show()
