"""The Matrix view, in four forms: powers by one block or whole, R beside the graph, and R ≈ UVᵀ."""

from typing import Any

import numpy as np
import streamlit as st

from explorer.explanation.factors import grouped, score_marks
from explorer.explanation.hops import power_block
from explorer.explanation.neighbourhood import neighbourhood
from explorer.graph.ids import Indices
from explorer.graph.nodes import adjacency, first_tag, is_user, node_count
from explorer.recommenders.registry import card
from explorer.ui.pages.explore import choices, editing, views
from explorer.ui.pages.explore.scene import HEIGHT, Scene
from explorer.ui.state import current
from explorer.ui.widgets.diagram import describe, diagram
from explorer.ui.widgets.network import EdgeStyle, NodeStyle, network
from explorer.ui.widgets.text import safe

FORMS = {
    "walks": "Edges and walks",
    "twins": "Graph and R",
    "blocks": "Block adjacency",
    "factors": "R ≈ UVᵀ",
}
MOST_SIDE = 24
MOST_IN_BLOCKS = 36
MOST_UNGROUPED = 20  # so few nodes are easier to find by name
NODES_PER_HOP = 7
DIMENSIONS_SHOWN = 8


def show_matrix(scene: Scene) -> None:
    graph = scene.graph
    form = "walks" if editing.is_open() else choices.chosen("matrix", FORMS)
    users, items, tags = _drawn(scene, form)
    if not (len(users) and len(items)):
        st.info("A matrix needs at least one user and one item.")
        return
    view: dict[str, Any] = {
        "users": [scene.describe(node) for node in users.tolist()],
        "items": [scene.describe(node) for node in items.tolist()],
    }
    if form == "factors":
        _show_factors(scene, users, items, view)
        return
    tags = tags[: len(tags) * (form == "blocks")]
    view["tags"] = [scene.describe(node) for node in tags.tolist()]
    nodes = np.concatenate([users, items, tags])
    if form == "twins":
        _show_twins(scene, nodes, view)
        return
    powers = power_block(graph, nodes, max(1, scene.layers))
    linked = graph.links.carry_messages
    if form == "blocks":
        view |= {"view": "blocks", "powers": powers.round(5).tolist()}
        part = "Odd powers join users to items; even ones join nodes of one kind."
        if linked:
            part = "Friendships fill the users' own block, and tags have rows of their own."
    else:
        assert scene.centre is not None
        of_users, of_items = slice(len(users)), slice(len(users), None)
        own = of_users if is_user(graph, scene.centre) else of_items
        view |= {"view": "matrix", "weights": powers[1, of_users, of_items].tolist()}
        view["powers"] = [
            (power[of_users, of_items] if hop % 2 or (hop and linked) else power[own, own]).tolist()
            for hop, power in enumerate(powers)
        ]
        part = "Only one block is drawn: the rest mirrors it, or is zero."
        if linked:
            part = "Walks may take friendships and tags, which Block adjacency shows."
    if len(nodes) < node_count(graph):
        part = f"Drawn: {len(users)} of {graph.n_users:,} users, "
        part += f"{len(items)} of {graph.n_items:,} items."
    views.play(scene, view | {"part": part})


def _drawn(scene: Scene, form: str) -> list[Indices]:
    """The users', items' and tags' nodes: all of a small graph, or those near the selection."""
    graph = scene.graph
    nodes: Indices = np.arange(node_count(graph))
    too_many = form == "blocks" and len(nodes) > MOST_IN_BLOCKS
    if too_many or max(graph.n_users, graph.n_items) > MOST_SIDE:
        nodes = np.sort(neighbourhood(scene.walks, scene.wanted, NODES_PER_HOP).nodes)
    elif len(nodes) > MOST_UNGROUPED and not editing.is_open():
        nodes = grouped(graph, nodes)
    kinds = np.searchsorted([graph.n_users, first_tag(graph)], nodes, side="right")
    return [nodes[kinds == kind] for kind in range(3)]


def _show_twins(scene: Scene, nodes: Indices, view: dict[str, Any]) -> None:
    graph, centre = scene.graph, scene.centre
    assert centre is not None
    own = {
        (centre, int(other)): EdgeStyle("accent", 4, 1)
        for other in adjacency(graph)[[centre]].indices
    }
    users, items = nodes[nodes < graph.n_users], nodes[nodes >= graph.n_users] - graph.n_users
    view |= {"view": "edges", "edges": graph.matrix[users][:, items].toarray().tolist()}
    left, right = st.columns([3, 2], gap="medium")
    with left:
        styles = {centre: NodeStyle(ring="accent")}
        network(
            graph, sorted(nodes), key="twin", height=HEIGHT, node_styles=styles, edge_styles=own
        )
    with right:
        diagram(view | {"centre": describe(graph, centre)}, key="diagram", height=HEIGHT)


def _show_factors(scene: Scene, users: Indices, items: Indices, view: dict[str, Any]) -> None:
    probe, graph, test = scene.probe, scene.graph, current().dataset.test
    if probe is None or probe.vectors is None:
        no_vectors = card(scene.model).no_map or "The factors appear once a model is trained."
        st.info(safe(no_vectors))
        return
    vectors, columns = probe.vectors, items - graph.n_users
    picks = "★ top two" if test is None else "top two: ✓ liked, ✗ not"
    view |= {
        "view": "factors",
        "edges": graph.matrix[users][:, columns].toarray().tolist(),
        "userVectors": vectors[users, :DIMENSIONS_SHOWN].tolist(),
        "itemVectors": vectors[items, :DIMENSIONS_SHOWN].T.tolist(),
        "scores": (vectors[users] @ vectors[items].T).tolist(),
        "marks": score_marks(probe, users, columns, test),
        "width": vectors.shape[1],
        "legend": picks,
        "centre": scene.describe(scene.centre or 0),
    }
    diagram(view, key="diagram", height=HEIGHT)
