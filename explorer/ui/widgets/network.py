"""The draggable network. Nodes are numbered as in `graph.nodes`: users, items, then tags."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import streamlit as st
from pydantic import FiniteFloat, TypeAdapter

from explorer.explanation.hops import FIRST_NEW_ITEMS, Reach, reach
from explorer.explanation.neighbourhood import edges_between, neighbourhood
from explorer.explanation.positions import Places, layout
from explorer.graph.graph import Graph
from explorer.graph.nodes import adjacency, node_count, node_key, node_kind
from explorer.ui.state import current
from explorer.ui.widgets.components import library_url
from explorer.ui.widgets.diagram import Event, describe, diagram

MOST_DRAWN_NODES, MOST_DRAWN_EDGES, PER_HOP = 200, 600, 8
WIDEST_EDGE, LINK_WIDTH, MANY_EDGES = 5, 1.5, 60
SHAPES = {"user": "dot", "item": "square", "tag": "diamond"}
_NOTE, _PLACES = "places", TypeAdapter(dict[str, tuple[FiniteFloat, FiniteFloat]])

Colour = Literal["user", "item", "tag", "accent", "good", "bad", "muted", "ink"]


@dataclass(frozen=True)
class NodeStyle:
    colour: Colour | None = None  # by default, that of its kind
    ring: Colour | None = None
    scale: float = 1
    opacity: float = 1
    note: str = ""  # written under the name


@dataclass(frozen=True)
class EdgeStyle:
    colour: Colour = "muted"
    width: float | None = None  # in pixels; by default, it follows the edge's weight
    opacity: float = 0.55
    dashed: bool = False
    arrow: bool = False
    note: str = ""  # shown on hover, in place of the weight


def network(
    graph: Graph,
    nodes: Sequence[int],
    *,
    key: str,
    height: int = 300,
    node_styles: Mapping[int, NodeStyle] | None = None,
    edge_styles: Mapping[tuple[int, int], EdgeStyle] | None = None,
    other_edges: EdgeStyle | None = None,
    walks: Iterable[Sequence[int]] = (),
) -> None:
    """Draw `nodes` and the edges among them. All networks of one graph share their positions.

    A pair in `edge_styles` that is not an edge, such as a node with itself, is drawn as well, and
    an arrow points to the second of a pair. A dot keeps travelling along each of `walks`.
    """
    view = network_view(graph, nodes, node_styles or {}, edge_styles or {}, other_edges)
    view["walks"] = [[node_key(graph, node) for node in walk] for walk in walks]
    diagram(view, key=key, height=height, on_event=remember_place)


def nodes_around(
    graph: Graph, centre: int, wanted: Sequence[int] = (), walks: Reach | None = None
) -> list[int]:
    """All of a small graph, or else the strongest paths from `centre`, first to `wanted`."""
    if node_count(graph) <= MOST_DRAWN_NODES and adjacency(graph).nnz <= 2 * MOST_DRAWN_EDGES:
        return list(range(node_count(graph)))
    return neighbourhood(walks or reach(graph, centre, FIRST_NEW_ITEMS), wanted, PER_HOP).nodes


def network_view(
    graph: Graph,
    nodes: Sequence[int],
    node_styles: Mapping[int, NodeStyle],
    edge_styles: Mapping[tuple[int, int], EdgeStyle],
    other_edges: EdgeStyle | None = None,
    node_extras: Mapping[int, dict[str, Any]] | None = None,
) -> dict[str, Any]:
    """The data that `web/diagram/network.js` draws."""
    from pyvis.network import Network

    nodes = [int(node) for node in nodes]
    keys = {node: node_key(graph, node) for node in nodes}
    scene, places = _places(graph, keys)
    drawing = Network(directed=True)  # Undirected, it would search all edges for each new one.
    for node, key in keys.items():
        about, style = describe(graph, node), node_styles.get(node, NodeStyle())
        options = about | asdict(style) | {"colour": style.colour or about["kind"]}
        options |= dict(zip("xy", places[key], strict=True)) | (node_extras or {}).get(node, {})
        drawing.add_node(key, shape=SHAPES[about["kind"]], **options)

    weights = {(a, b): weight for a, b, weight in edges_between(graph, nodes, nodes) if a < b}
    links = {pair: colour for pair in weights if (colour := _link_colour(graph, *pair))}
    heaviest = max((weights[pair] for pair in weights.keys() - links), default=1)
    widest = WIDEST_EDGE if len(weights) < MANY_EDGES else WIDEST_EDGE / 2
    usual = {pair: EdgeStyle(colour, opacity=0.8) for pair, colour in links.items()}
    plain = [pair for pair in weights if pair[::-1] not in edge_styles]
    looks = {pair: other_edges or usual.get(pair, EdgeStyle()) for pair in plain}
    for (start, end), look in (looks | dict(edge_styles)).items():
        if start in keys and end in keys:
            pair = min(start, end), max(start, end)
            weight, is_link = weights.get(pair, 0), pair in links
            width = look.width or (LINK_WIDTH if is_link else max(0.6, widest * weight / heaviest))
            options = asdict(replace(look, width=width, dashed=look.dashed or is_link))
            ends = keys[start], keys[end]
            drawing.add_edge(*ends, id=repr(ends), weight=weight, **options)
    library = library_url("pyvis", "lib/vis-9.1.2/vis-network.min.js")
    rows = {"nodes": drawing.nodes, "edges": drawing.edges}
    return {"view": "graph", "library": library, "scene": scene} | rows


def _link_colour(graph: Graph, one: int, other: int) -> Colour | None:
    """The colour of a friendship or of a tag's link, or None for an ordinary edge."""
    kinds = {node_kind(graph, one), node_kind(graph, other)}
    if "tag" in kinds:
        return "tag"
    return None if "item" in kinds else "user"


def places() -> Places:
    """This tab's places for the nodes of the graph that it drew last. Edits may change them."""
    return st.session_state.setdefault("network_places", {})


def keep_places_for(id: str) -> None:
    """Carry the places over to the data set with this id, such as an edited copy of an example."""
    st.session_state.network_scene = id


def remember_place(event: Event) -> None:
    """Keep a node where it was dragged, or on Tidy, forget all places."""
    if event["type"] == "tidy":
        places().clear()
    elif event["type"] == "move":
        places()[event["node"]] = (float(event["x"]), float(event["y"]))


def _places(graph: Graph, keys: dict[int, str]) -> tuple[int, Places]:
    """The nodes' places, and a number that changes whenever they were laid out afresh.

    The places of a visitor's own graph are kept in the workspace.
    """
    state, session, known = current(), st.session_state, places()
    name, is_whole = state.dataset.id, len(keys) == node_count(graph)
    is_new = session.get("network_scene") != name or is_whole != session.get("network_whole", True)
    if is_new:
        known.clear()
        with suppress(ValueError):
            known.update(_PLACES.validate_json(state.workspace.note(name, _NOTE) or ""))
    if sum(key not in known for key in keys.values()) > max(3, len(keys) / 2):
        known.clear()
    session.network_scene, session.network_whole = name, is_whole
    session.network_layouts = session.get("network_layouts", 0) + (is_new or not known)
    drawn = layout(graph, list(keys), known)
    if not is_whole:
        known.clear()  # A node that has left the picture gives up its place.
    elif state.dataset.source != "example":
        state.workspace.write_note(name, _NOTE, json.dumps(drawn))
    known.update(drawn)
    return session.network_layouts, drawn
