"""The views that step through the layers: the hops and the graph."""

from itertools import pairwise
from typing import Any

import numpy as np

from explorer.explanation.figures.flows import flows_picture
from explorer.explanation.hops import FIRST_NEW_ITEMS, UNREACHED, reach
from explorer.explanation.neighbourhood import neighbourhood
from explorer.graph.nodes import first_tag, node_count, node_key, node_kind
from explorer.recommenders.registry import card
from explorer.ui.pages.explore import choices, editing, first_screen
from explorer.ui.pages.explore.scene import HEIGHT, Scene
from explorer.ui.pages.explore.story import has_flows, scene_flows
from explorer.ui.state import current
from explorer.ui.widgets.diagram import Event, diagram
from explorer.ui.widgets.network import EdgeStyle, NodeStyle, network_view, nodes_around

PER_COLUMN = 9
POPULARITY_BARS = 13
PATHS_LIT = 6


def shows_flows(scene: Scene) -> bool:
    return choices.view() == "hops" and has_flows(scene)


def show_hops(scene: Scene) -> None:
    if has_flows(scene):
        _show_flows(scene)
    else:
        _show_nodes(scene)


def _show_flows(scene: Scene) -> None:
    ranks = {item: rank for rank, item in enumerate(scene.top[0].tolist(), start=1)}
    item, user = scene.item, scene.user
    assert item is not None and user is not None
    if scene.probe and item not in ranks:
        ranks[item] = int(scene.probe.ranks(user)[item])
    view = flows_picture(scene_flows(scene), ranks, item, scene.hidden, scene.ranks_before)
    view |= scene.shared_by_views() | {"player": True, "editable": True}
    if not (view["layers"] or view["still"]):
        view["evidence"] = True
        view["still"] = f"{card(scene.model).title} sends no messages. These paths are the graph's."
    if scene.user_is_cold:
        view["listTitle"] = "the most popular items"
    elif not scene.probe:
        view["listTitle"] = "the most strongly connected items"
    diagram(view, key="diagram", height=HEIGHT, on_event=_follow_flows)


def _follow_flows(event: Event) -> None:
    state = current()
    if "items" not in event:
        choices.follow(event)
    elif max(event["items"]) >= state.graph.n_items:  # the click came from another graph's picture
        return
    elif event["type"] == "item":
        state.select_item(event["items"][0])
    elif event["type"] == "take_out":
        if not state.is_you:  # the chosen item stays in view, however far it falls
            state.select_item(event["chosen"])
        state.take_out(event["items"])
    else:
        state.put_in(event["items"])


def _show_nodes(scene: Scene) -> None:
    graph, walks = scene.graph, scene.walks
    if walks.hops > (spanned := max(FIRST_NEW_ITEMS, 2 * scene.hops_passed - 1)):
        walks = reach(graph, walks.source, spanned)  # they had gone on to find a far item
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
    numbers = is_whole and not first_screen.is_shown()
    view = {"view": "hops", "columns": columns, "edges": edges, "numbers": numbers}
    play(scene, view | {"popularity": _popularity(scene, drawn.nodes)})


def _kind_of(scene: Scene, nodes: np.ndarray) -> str:
    """With links, one hop may bring users, items and tags together."""
    kinds = {node_kind(scene.graph, node) for node in (nodes.min(), nodes.max())}
    return kinds.pop() if len(kinds) == 1 else "node"


def show_graph(scene: Scene, height: int) -> None:
    graph, nodes = scene.graph, graph_nodes(scene)
    extras = {node: {"candidate": scene.describe(node)["candidate"]} for node in nodes}
    ripple = editing.last_ripple() if editing.is_open() else None
    rings: dict[int, NodeStyle] = {}
    paths: dict[tuple[int, int], EdgeStyle] = {}
    if ripple:
        for node in nodes:
            extras[node]["moves"] = (
                ripple.moves[:, node].tolist() if node < first_tag(graph) else []
            )
    elif not editing.is_open():
        for node in nodes:
            extras[node]["shares"] = scene.walks.weights[: scene.layers + 1, node].tolist()
        rings = {
            node: NodeStyle(ring="accent") for node in nodes if node in (scene.centre, scene.target)
        }
        for path in scene.walks.strongest_paths(scene.target, PATHS_LIT) if scene.target else ():
            paths |= dict.fromkeys(pairwise(path.nodes), EdgeStyle("accent", opacity=0.9))
    view = network_view(graph, nodes, rings, paths, node_extras=extras)
    play(scene, view | {"rippled": ripple is not None}, height)


def graph_nodes(scene: Scene) -> list[int]:
    if editing.is_open() or scene.centre is None:
        return list(range(node_count(scene.graph)))
    return nodes_around(scene.graph, scene.centre, scene.wanted, scene.walks)


def play(scene: Scene, view: dict[str, Any], height: int = HEIGHT) -> None:
    view = view | scene.shared_by_views() | {"player": True, "editing": editing.is_open()}
    view["linked"] = scene.graph.links.carry_messages
    diagram(view, key="diagram", height=height, on_event=editing.follow)


def _popularity(scene: Scene, drawn: list[int]) -> list[dict[str, Any]]:
    """The most popular items, beside the user's list and the other drawn ones, to compare."""
    graph = scene.graph
    popular = np.argsort(-graph.item_degrees, kind="stable")[:POPULARITY_BARS] + graph.n_users
    near = [node for node in (*scene.wanted, *drawn) if node_kind(graph, node) == "item"]
    nodes = list(dict.fromkeys([*popular[:3].tolist(), *near, *popular.tolist()]))[:POPULARITY_BARS]
    hops = scene.walks.distances[nodes].tolist()
    bars = [
        scene.describe(node) | {"hop": None if hop == UNREACHED else hop}
        for node, hop in zip(nodes, hops, strict=True)
    ]
    return sorted(bars, key=lambda bar: -bar["degree"])
