"""The graph as matrices: R with the powers of Ã, R beside the graph, and R ≈ UVᵀ."""

from typing import Any

import numpy as np
import streamlit as st

from explorer.explanation.hidden import score_marks
from explorer.explanation.hops import power_block
from explorer.explanation.neighbourhood import clustered, neighbourhood
from explorer.graph.ids import Indices
from explorer.graph.nodes import adjacency, first_tag, is_user
from explorer.recommenders.registry import card
from explorer.ui.pages.explore import choices, views
from explorer.ui.pages.explore.scene import HEIGHT, Scene
from explorer.ui.state import current
from explorer.ui.widgets.diagram import diagram
from explorer.ui.widgets.network import EdgeStyle, NodeStyle, network
from explorer.ui.widgets.text import safe

MOST_SIDE = 24
MOST_UNGROUPED = 20  # so few nodes are easier to find by name
NODES_PER_HOP = 7
DIMENSIONS_SHOWN = 8


def show_matrix(scene: Scene) -> None:
    graph, nodes = scene.graph, _drawn(scene)
    users, items = nodes[nodes < graph.n_users], nodes[nodes >= graph.n_users]
    if not (len(users) and len(items)):
        st.info("A matrix needs at least one user and one item.")
        return
    view = {
        "users": [scene.describe(node) for node in users.tolist()],
        "items": [scene.describe(node) for node in items.tolist()],
        "edges": graph.matrix[users][:, items - graph.n_users].toarray().tolist(),
        "centre": scene.describe(scene.centre or 0),
    }
    forms = {"walks": _show_walks, "twins": _show_twins, "factors": _show_factors}
    forms[choices.matrix_form()](scene, users, items, view)


def _drawn(scene: Scene) -> Indices:
    """All users and items of a small graph, or else those near the selection."""
    graph = scene.graph
    nodes = np.arange(first_tag(graph))
    if max(graph.n_users, graph.n_items) > MOST_SIDE:
        return np.intersect1d(nodes, neighbourhood(scene.walks, scene.wanted, NODES_PER_HOP).nodes)
    if len(nodes) > MOST_UNGROUPED and not choices.is_editing():
        return clustered(graph, nodes)
    return nodes


def _show_walks(scene: Scene, users: Indices, items: Indices, view: dict[str, Any]) -> None:
    """Without links, odd powers join users to items, and even ones join nodes of one kind."""
    graph, linked = scene.graph, scene.graph.links.carry_messages
    powers = power_block(graph, np.concatenate([users, items]), max(1, scene.layers))
    of_users, of_items = slice(len(users)), slice(len(users), None)
    own = of_users if is_user(graph, scene.centre or 0) else of_items
    view |= {"view": "matrix", "weights": powers[1, of_users, of_items].tolist()}
    view["powers"] = [
        (power[of_users, of_items] if hop % 2 or (hop and linked) else power[own, own]).tolist()
        for hop, power in enumerate(powers)
    ]
    part = "Only one block is drawn: the rest mirrors it, or is zero."
    if len(users) + len(items) < first_tag(graph):
        part = f"Drawn: {len(users)} of {graph.n_users:,} users, "
        part += f"{len(items)} of {graph.n_items:,} items."
    elif linked:
        part = "Walks may also take friendships and tags."
    views.play(scene, view | {"part": part})


def _show_twins(scene: Scene, users: Indices, items: Indices, view: dict[str, Any]) -> None:
    graph, centre, nodes = scene.graph, scene.centre or 0, sorted([*users, *items])
    others = adjacency(graph)[[centre]].indices.tolist()
    own = {(centre, other): EdgeStyle("accent", 4, 1) for other in others}
    left, right = st.columns([3, 2], gap="medium")
    with left:
        ring = {centre: NodeStyle(ring="accent")}
        network(graph, nodes, key="twin", height=HEIGHT, node_styles=ring, edge_styles=own)
    with right:
        diagram(view | {"view": "edges"}, key="diagram", height=HEIGHT)


def _show_factors(scene: Scene, users: Indices, items: Indices, view: dict[str, Any]) -> None:
    probe, graph, test = scene.probe, scene.graph, current().dataset.test
    if probe is None or probe.vectors is None:
        st.info(safe(card(scene.model).no_map or "The factors appear once a model is trained."))
        return
    vectors = probe.vectors
    view |= {
        "view": "factors",
        "userVectors": vectors[users, :DIMENSIONS_SHOWN].tolist(),
        "itemVectors": vectors[items, :DIMENSIONS_SHOWN].T.tolist(),
        "scores": (vectors[users] @ vectors[items].T).tolist(),
        "marks": score_marks(probe, users, items - graph.n_users, test),
        "width": vectors.shape[1],
        "legend": "★ top two" if test is None else "top two: ✓ liked, ✗ not",
    }
    diagram(view, key="diagram", height=HEIGHT)
