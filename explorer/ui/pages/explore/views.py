"""The views that step through the layers: the hops and the graph."""

from itertools import pairwise
from typing import Any

import numpy as np

from explorer.explanation.figures.flows import flows_picture
from explorer.explanation.hops import FIRST_NEW_ITEMS, reach
from explorer.explanation.neighbourhood import neighbourhood
from explorer.graph.nodes import first_tag, node_key, node_kind
from explorer.recommenders.registry import card
from explorer.ui.pages.explore import choices, editing
from explorer.ui.pages.explore.scene import HEIGHT, Scene
from explorer.ui.state import current, whole_number
from explorer.ui.widgets.diagram import describe, diagram
from explorer.ui.widgets.network import EdgeStyle, NodeStyle, network_view

PER_COLUMN = 9
PATHS_LIT = 6


def show_hops(scene: Scene) -> None:
    if scene.has_flows:
        _show_flows(scene)
    else:
        _show_nodes(scene)


def _show_flows(scene: Scene) -> None:
    item, user = scene.item, scene.user
    assert item is not None and user is not None
    ranks = {each: rank for rank, each in enumerate(scene.top[0].tolist(), start=1)}
    if scene.probe and item not in ranks:
        ranks[item] = int(scene.probe.ranks(user)[item])
    view = flows_picture(scene.flows, ranks, item, scene.hidden, scene.ranks_before)
    view["editable"] = True
    if not scene.has_depth:
        view["evidence"] = True
        view["still"] = f"{card(scene.model).title} sends no messages. These paths are the graph's."
    if scene.user_is_cold:
        view["listTitle"] = "the most popular items"
    elif not scene.probe:
        view["listTitle"] = "the most strongly connected items"
    play(scene, view)


def _show_nodes(scene: Scene) -> None:
    graph, walks = scene.graph, scene.walks
    if walks.hops > (spanned := max(FIRST_NEW_ITEMS, 2 * scene.hops_passed - 1)):
        walks = reach(graph, walks.source, spanned)  # no score spans the columns beyond
    drawn = neighbourhood(walks, scene.wanted, PER_COLUMN)
    ranks = {node: rank for rank, node in enumerate(scene.listed, start=1) if scene.wanted}

    def chip(node: int, hop: int) -> dict[str, Any]:
        figures = {"weight": walks.weights[hop, node], "paths": walks.walks[hop, node]}
        return scene.describe(node) | figures | {"hop": hop, "rank": ranks.get(node)}

    columns: list[dict[str, Any]] = [
        {
            "nodes": [chip(node, hop) for node in column],
            "kind": _kind_of(scene, walks.first_reached(hop)),
            "count": int(walks.counts[hop]),
            "paths": drawn.paths_in_all[hop],
            "pathsDrawn": drawn.paths_drawn[hop],
        }
        for hop, column in enumerate(drawn.columns)
    ]
    edges = [(node_key(graph, a), node_key(graph, b), weight) for a, b, weight in drawn.edges]
    is_whole = all(len(column["nodes"]) == column["count"] for column in columns)
    numbers = is_whole and current().dataset.test is None
    play(scene, {"view": "hops", "columns": columns, "edges": edges, "numbers": numbers})


def _kind_of(scene: Scene, nodes: np.ndarray) -> str:
    """With links, one hop may bring users, items and tags together."""
    kinds = {node_kind(scene.graph, node) for node in (nodes.min(), nodes.max())}
    return kinds.pop() if len(kinds) == 1 else "node"


def show_network(scene: Scene, height: int) -> None:
    graph, nodes, is_editing = scene.graph, scene.network_nodes, choices.clicks_edit()
    extras = {node: {"candidate": scene.describe(node)["candidate"]} for node in nodes}
    ripple = editing.last_ripple() if is_editing else None
    rings: dict[int, NodeStyle] = {}
    paths: dict[tuple[int, int], EdgeStyle] = {}
    for node in nodes:
        if ripple:
            is_tag = node >= first_tag(graph)
            extras[node]["moves"] = [] if is_tag else ripple.moves[:, node].tolist()
        elif not is_editing:
            extras[node]["shares"] = scene.walks.weights[: scene.layers + 1, node].tolist()
            if node in (scene.centre, scene.target):
                rings[node] = NodeStyle(ring="accent")
    if scene.target and not is_editing:
        for path in scene.walks.strongest_paths(scene.target, PATHS_LIT):
            paths |= dict.fromkeys(pairwise(path.nodes), EdgeStyle("accent", opacity=0.9))
    view = network_view(graph, nodes, rings, paths, node_extras=extras)
    play(scene, view | {"rippled": ripple is not None}, height)


def play(scene: Scene, view: dict[str, Any], height: int = HEIGHT) -> None:
    """Draw a view with the layer player under it."""
    graph, hops = scene.graph, scene.hops_passed
    shared = {
        "player": True,
        "editing": choices.clicks_edit(),
        "linked": graph.links.carry_messages,
        "centre": None if scene.centre is None else describe(graph, scene.centre),
        "target": None if scene.target is None else node_key(graph, scene.target),
        "listed": {node - graph.n_users: node_key(graph, node) for node in scene.listed},
        "layers": hops,
        "layer": whole_number(current().link.get("layer"), hops, hops),
        "still": "Raise K to see messages pass." if scene.has_depth else "",
    }
    diagram(shared | view, key="diagram", height=height, on_event=editing.follow)
