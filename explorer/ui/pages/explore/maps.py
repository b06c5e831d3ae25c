"""Explore's maps: the whole graph, and the small one under the list."""

from typing import Any

import numpy as np
import streamlit as st

from explorer.recommenders.registry import card
from explorer.runs.run import Run
from explorer.runs.similar import nearest_items
from explorer.theme import shorten
from explorer.ui.pages.explore import choices, inputs
from explorer.ui.pages.explore.scene import HEIGHT, Scene
from explorer.ui.state import current
from explorer.ui.widgets.map import Panel, settled_maps
from explorer.ui.widgets.text import safe
from explorer.ui.widgets.top_list import top_list

LISTED = 10


def show_map(scene: Scene) -> None:
    _one_map(scene, LISTED, key="whole_map", height=HEIGHT, on_why=_open_why)


def show_small_map(scene: Scene, height: int) -> None:
    _one_map(scene, len(scene.top[0]), key="map", height=height, compact=True)


def _show_neighbours(run: Run, item: int) -> None:
    """What a map's card would say of the selected item, for a model that has no map."""
    found = choices.remembered(
        "neighbours", (run, item), lambda: nearest_items(run, np.array([item]), 5)
    )
    (items,), (cosines,) = found
    st.markdown(
        f"**Like {safe(shorten(run.data.titles[item]))}** :gray[· by the cosine of their users]"
    )
    shown = items >= 0
    looks: dict[str, Any] = {
        "on_click": current().select_item,
        "empty": "No item shares a user with it.",
    }
    top_list(run.data, items[shown], cosines[shown], key="neighbours", **looks)


def _one_map(scene: Scene, listed: int, **looks: Any) -> None:
    probe = scene.probe
    if probe is None or probe.vectors is None:
        st.caption(card(scene.model).no_map or "The map appears once there are trained vectors.")
        if scene.run and scene.item is not None and probe:
            _show_neighbours(scene.run, scene.item)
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


def _open_why() -> None:
    choices.choose("centre", None)
    choices.open_panel("why")
