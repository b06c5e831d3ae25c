"""Two of the panels that stand beside a view: the list with its map, and the arithmetic."""

from typing import Any

import numpy as np
import streamlit as st

from explorer.recommenders.registry import card
from explorer.theme import shorten
from explorer.ui.pages.explore import choices, first_screen, inputs, maps, views
from explorer.ui.pages.explore.scene import HEIGHT, Scene
from explorer.ui.pages.explore.waiting import awaited
from explorer.ui.state import current
from explorer.ui.widgets.diagram import describe, diagram
from explorer.ui.widgets.text import safe
from explorer.ui.widgets.top_list import top_list

SENDERS = 5
HEADING_HEIGHT, ROW_HEIGHT, SMALLEST_MAP = 52, 26, 150


def show_list(scene: Scene) -> None:
    if scene.user is None:
        st.caption("There is no user to recommend to yet.")
        return
    room, distinctive = HEIGHT, scene.distinctive
    if not (len(distinctive) and views.shows_flows(scene)):  # which end in the likeliest list
        room -= _show_top(scene)
    if len(distinctive):
        _heading("Most distinctive for you", "popularity played down")
        looks: dict[str, Any] = {"selected": scene.item, "on_click": _ask_about}
        top_list(scene.graph, distinctive, None, key="distinctive", **looks)
        room -= HEADING_HEIGHT + ROW_HEIGHT * len(distinctive)
    if choices.view() != "map" and room >= SMALLEST_MAP:
        maps.show_small_map(scene, height=room)


def _show_top(scene: Scene) -> int:
    """Returns the height that it takes."""
    (items, scores), name = scene.top, safe(shorten(scene.subject_name, 24))
    if scene.user_is_cold:
        _heading(f"Most popular, as {name} has no edge", "users")
    elif scene.probe:
        through = "" if len(scene.history) else ", through friends"
        _heading(f"Top {len(items) or ''} for {name}{through}", "score")
    else:
        _heading(f"Most strongly connected to {name}", "path weight")
    top_list(
        scene.graph,
        items,
        scores,
        key="top",
        before={item: rank - 1 for item, rank in scene.ranks_before.items()} or None,
        hits=scene.hidden,
        selected=scene.item,
        on_click=_ask_about,
    )
    height = HEADING_HEIGHT + ROW_HEIGHT * max(1, len(items))
    return height + first_screen.HEIGHT * first_screen.show_found(scene)


def _heading(title: str, measure: str) -> None:
    with st.container(
        horizontal=True, horizontal_alignment="distribute", vertical_alignment="bottom"
    ):
        st.markdown(f"**{title}**", width="content")
        st.caption(measure, width="content")


def _ask_about(item: int) -> None:
    current().select_item(item)
    choices.choose("centre", None)


def show_arithmetic(scene: Scene) -> None:
    if not inputs.is_linear(current().model):
        st.info(
            f"{card(current().model).title} does not make its scores from plain weighted sums of "
            "vectors, so there is no such arithmetic to open. Choose LightGCN to see it."
        )
        return
    inputs.input_controls(scene.run, scene.layers)
    probe, graph = scene.probe, scene.graph
    if not (probe and probe.linear) or probe.vectors is None or scene.centre is None:
        st.info(
            "There are no vectors to work with yet. Train the model, or choose Random or Typed."
        )
        return
    node = scene.opened
    update = awaited(
        "update", (probe, node), "Working out the layers", lambda _: probe.update(node, SENDERS)
    )
    if update is None:
        return
    senders = zip(
        update.senders.tolist(), update.weights.tolist(), update.sent.tolist(), strict=True
    )
    is_tag = node >= len(probe.vectors)
    final = probe.linear.layer_weights @ update.vectors if is_tag else probe.vectors[node]
    view = {
        "view": "arithmetic",
        "node": describe(graph, node),
        "vectors": update.vectors.tolist(),
        "senders": [
            describe(graph, sender) | {"weight": weight, "vectors": sent}
            for sender, weight, sent in senders
        ],
        "others": update.others,
        "rest": update.rest.tolist(),
        "alphas": probe.linear.layer_weights,
        "final": final.tolist(),
        "friends": _friends(scene, node),
        "largest": float(np.abs([*update.vectors, final]).max()) or 1,
        "usualWeights": probe.linear.settings.degree_exponent == 0.5,
    }
    diagram(view, key="arithmetic")


def _friends(scene: Scene, node: int) -> list[dict[str, Any]]:
    """Those whose embeddings make up a newcomer's, with the lighter ones taken together."""
    probe, graph = scene.probe, scene.graph
    assert probe and probe.linear and probe.vectors is not None
    if node >= graph.n_users or not probe.by_friends(node):
        return []
    row = probe.linear.from_friends[[node]]
    order = np.argsort(-row.data, kind="stable")
    friends, weights = row.indices[order].tolist(), row.data[order].tolist()
    found = [
        describe(graph, friend) | {"weight": weight, "vector": probe.vectors[friend].tolist()}
        for friend, weight in zip(friends[:SENDERS], weights, strict=False)
    ]
    if rest := friends[SENDERS:]:
        together = (weights[SENDERS:] @ probe.vectors[rest]).tolist()
        found.append({"kind": "user", "name": f"{len(rest)} more", "weight": 1, "vector": together})
    return found
