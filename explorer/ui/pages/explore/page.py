"""The Explore page's script, which Streamlit executes on every rerun."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.recommenders.abilities import SAME_FOR_ALL
from explorer.ui import navigation, trained
from explorer.ui.pages.explore import (
    choices,
    edit_panel,
    inputs,
    matrices,
    panels,
    pictures,
    tabs,
    too_deep,
    views,
    why,
    wording,
)
from explorer.ui.pages.explore.model_card import show_model_card
from explorer.ui.pages.explore.new_item import show_new_item
from explorer.ui.pages.explore.scene import Scene, bare_scene, trained_scene
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.links import link_popover
from explorer.ui.widgets.subject import search_box, subject_chips
from explorer.ui.widgets.text import safe, showing_errors

VIEWS = {
    "hops": views.show_hops,
    "graph": pictures.show_graph,
    "matrix": matrices.show_matrix,
    "map": panels.show_map,
    "deep": too_deep.show_too_deep,
}
PANELS = {
    "list": (panels.show_list, 0.31),
    "why": (why.show_why, 0.43),
    "arithmetic": (panels.show_arithmetic, 0.48),
    "model": (show_model_card, 0.43),
    "newcomers": (show_new_item, 0.43),
    "edit": (edit_panel.show_editor, 0.43),
}


def show() -> None:
    if current().link.get("view") == "depths":  # Compare has that view, and older links lead here
        navigation.go("compare", lambda: choices.choose("view", None))()
    # Every part has a container of its own, so that a note that comes or goes remounts no view.
    heading = st.container(key="explore_heading", gap=None)
    run_place, search_place = _show_controls()
    notes = st.container(key="explore_notes")
    if choices.clicks_edit():  # an edit shows at once, and retraining follows
        side = _show_body(bare_scene())
    with notes:
        scene = trained_scene()
        if scene.is_changed:
            subject_chips(scene.stored, _why_nothing_moves(scene))
    if scene.stored.n_items and not choices.is_editing():
        with search_place:
            search_box(scene.stored)
    with run_place:
        trained.run_control(scene.run if inputs.start_kind() == "trained" else None)
    current().memo["explore_probe"] = scene.probe and scene.probe.base
    question, answer = wording.heading(scene)
    heading.title(question, anchor=False)
    heading.markdown(answer)
    if not choices.clicks_edit():
        side = _show_body(scene)
    if panel := _panel(scene):
        with side[0], st.container(key="explore_side", gap="xsmall"), showing_errors():
            PANELS[panel][0](scene)
    if scene.centre is not None:
        st.container(key="explore_answer").caption(safe(" ".join(wording.notes(scene))))


def _show_body(scene: Scene) -> list[DeltaGenerator]:
    """Draw the tabs and the view, and return the panel's column if there is one."""
    panel = _panel(scene)
    tabs.show_tabs(panel)
    widths = [1 - PANELS[panel][1], PANELS[panel][1]] if panel else [1]
    main, *side = st.container(key="explore_body").columns(widths, gap="medium")
    with main:
        _show_view(scene)
    return side


def _panel(scene: Scene) -> str | None:
    """Flows have the list in them, and take the whole width unless a panel is asked for."""
    is_asked = scene.is_you or current().link.get("panel") in choices.PANELS
    shows_flows = choices.view() == "hops" and scene.has_flows
    return choices.panel() if is_asked or not shows_flows else None


def _show_view(scene: Scene) -> None:
    if scene.centre is None and not (choices.view() == "graph" and choices.clicks_edit()):
        st.info("This graph is empty.")
        st.button("Add users and items", on_click=choices.open_panel, args=("edit",))
        return
    with showing_errors():
        VIEWS[choices.view()](scene)


def _show_controls() -> tuple[DeltaGenerator, DeltaGenerator]:
    """Draw the row of controls, and return the places for the choice of run and the search box."""
    state = current()
    with controls.row():
        controls.user_control(allow_you=True)
        controls.model_control()
        controls.layers_control()
        places = st.container(width="content"), st.container(key="search_place")
        note = "This link opens the view as it is now."
        if state.visitor.entries_like(state.plan()):
            note += " It carries none of your runs, so other people see the default run."
        link_popover("explore_link", lambda: state.query, note)
        if state.dataset.source == "example":
            upload = navigation.go("data", lambda: choices.choose("source", None))
            st.button("Use my data", icon=":material/upload:", key="use_my_data", on_click=upload)
    return places


def _why_nothing_moves(scene: Scene) -> str:
    """Say why a what-if leaves this model's list as it is, if it does."""
    probe = scene.probe
    if probe and probe.model.can(SAME_FOR_ALL):
        return "This model gives everyone the same list."
    if probe and probe.linear and not any(probe.linear.layer_weights[1:]):
        if scene.is_you or probe.fold_in.is_new(scene.user):
            return "With no layers, a new history takes the mean of its items' vectors."
        return "With no layers, only retraining would move this list."
    return ""


if __name__ == "__main__":
    show()
