"""The subject's list with its map, and the arithmetic of one node."""

from functools import partial
from typing import Any

import streamlit as st

from explorer.explanation.figures.arithmetic import arithmetic
from explorer.explanation.flows import LISTED
from explorer.explanation.hidden import found_in_first_places
from explorer.explanation.hops import FIRST_NEW_ITEMS
from explorer.explanation.titles import short_name
from explorer.explanation.what_if import WhatIf
from explorer.recommenders.registry import card
from explorer.ui import teaching
from explorer.ui.pages.explore import choices, inputs
from explorer.ui.pages.explore.results import awaited, remembered
from explorer.ui.pages.explore.scene import HEIGHT, Scene
from explorer.ui.state import current
from explorer.ui.widgets.diagram import describe, diagram
from explorer.ui.widgets.map import Panel, settled_maps
from explorer.ui.widgets.text import safe
from explorer.ui.widgets.top_list import top_list

LISTED_ON_MAP = 10
HEADING_HEIGHT, ROW_HEIGHT, FOUND_HEIGHT, SMALLEST_MAP = 52, 26, 80, 150


def show_list(scene: Scene) -> None:
    probe, room = scene.probe, HEIGHT
    if scene.user is None:
        st.caption("There is no user to recommend to yet.")
        return
    distinctive = []
    if scene.is_you and isinstance(probe, WhatIf) and probe.vectors is not None:
        distinctive = probe.distinctive(LISTED)[0].tolist()
    is_news = not set(distinctive) <= set(scene.top[0])
    if not (is_news and choices.view() == "hops" and scene.has_flows):  # flows end in this list
        before = {item: rank - 1 for item, rank in scene.ranks_before.items()} or None
        heading = _top_heading(scene, short_name(scene.graph, scene.user))
        room -= _show_items(scene, *heading, *scene.top, key="top", before=before)
        room -= _show_found(scene)
    if is_news:
        heading = "Most distinctive for you", "popularity played down"
        room -= _show_items(scene, *heading, distinctive, None, key="distinctive")
    if choices.view() != "map" and room >= SMALLEST_MAP:
        _show_map(scene, LISTED, key="map", height=room, compact=True)


def _top_heading(scene: Scene, name: str) -> tuple[str, str]:
    if scene.user_is_cold:
        return f"Most popular, as {name} has no edge", "users"
    if not scene.probe:
        return f"Most strongly connected to {name}", "path weight"
    through = "" if len(scene.history) else ", through friends"
    return f"Top {len(scene.top[0]) or ''} for {name}{through}", "score"


def _show_items(scene: Scene, title: str, measure: str, items: Any, scores: Any, **how: Any) -> int:
    """Draw a list under its heading, and return their height."""
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        st.markdown(f"**{safe(title)}**")
        st.caption(measure, width="content")
    how |= {"hits": scene.hidden, "selected": scene.item, "on_click": choices.ask_about}
    top_list(scene.graph, items, scores, **how)
    return HEADING_HEIGHT + ROW_HEIGHT * max(1, len(items))


def _show_found(scene: Scene) -> int:
    """Count the hidden likes of an example that all lists find, and return the height taken."""
    state, probe, test = current(), scene.probe, current().dataset.test
    if not (probe and test) or state.dataset.source != "example":
        return 0
    if scene.is_changed or teaching.step():  # during the lesson, its card does the talking
        return 0
    found, places = remembered("found", (probe,), partial(found_in_first_places, probe, test))
    who = f"K={scene.layers}" if scene.has_depth else safe(card(scene.model).title)
    with st.container(key="found", horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(
            f"Two of each guest's likes were hidden from the model. {who} finds "
            f"**{found} of the {places}** :green[**✓**]"
        )
        if scene.has_depth:
            other = 0 if scene.layers else FIRST_NEW_ITEMS
            change = partial(setattr, state, "layers", other)
            st.button(f"Try K={other}", type="tertiary", on_click=change)
    return FOUND_HEIGHT


def show_map(scene: Scene) -> None:
    def why() -> None:
        choices.choose("centre", None)
        choices.open_panel("why")

    _show_map(scene, LISTED_ON_MAP, key="whole_map", height=HEIGHT, on_why=why)


def _show_map(scene: Scene, listed: int, **looks: Any) -> None:
    probe = scene.probe
    if probe is None or probe.vectors is None:
        st.caption(card(scene.model).no_map or "The map appears once there are trained vectors.")
        return
    top = [] if scene.user is None else probe.top(scene.user, listed)[0].tolist()
    on_user = scene.centre is None or scene.centre == scene.user
    settled_maps(
        [probe.model],
        [Panel.of_probe(probe, listed=top)],
        item=scene.asked if on_user else (scene.centre or 0) - scene.graph.n_users,
        layers=scene.hops_passed,
        shrink=inputs.mix_kind() != "model",
        held_out=scene.run.held_out if scene.run else None,
        hidden=scene.hidden,
        on_select=lambda: choices.choose("centre", None),
        **looks,
    )


def show_arithmetic(scene: Scene) -> None:
    if not inputs.is_linear(current().model):
        st.info(
            f"{card(current().model).title} does not make its scores from plain weighted sums of "
            "vectors, so there is no such arithmetic to open. Choose LightGCN to see it."
        )
        return
    inputs.input_controls(scene.run, scene.layers)
    if not ((probe := scene.probe) and probe.linear):
        st.info("There are no vectors yet. Train the model, or choose Random or Typed.")
        return
    work = partial(arithmetic, probe, scene.opened, partial(describe, scene.graph))
    if view := awaited("update", (probe, scene.opened), "Working out the layers", lambda _: work()):
        diagram(view, key="arithmetic")
