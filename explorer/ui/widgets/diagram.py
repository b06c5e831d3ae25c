"""Putting one view on the page, and hearing what the visitor does in it."""

from collections.abc import Callable
from typing import Any

from explorer.graph.graph import Graph
from explorer.graph.nodes import degree, link_count, node_key, node_kind, node_name
from explorer.ui.widgets.components import Event, mount


def diagram(
    view: dict[str, Any],
    *,
    key: str,
    height: int | None = None,
    on_event: Callable[[Event], None] | None = None,
) -> None:
    """Draw `view`, the data for a view in `web/diagram/`. `on_event` runs before the rerun."""
    data = view | {"height": height}
    mount("diagram/diagram.js", data, key=key, on_event=on_event, isolated=True, height=height)


def describe(graph: Graph, node: int) -> dict[str, Any]:
    """A node as every view expects it."""
    kind, links = node_kind(graph, node), graph.links
    about = {
        "key": node_key(graph, node),
        "name": node_name(graph, node),
        "kind": kind,
        "degree": degree(graph, node),
    }
    if graph.weighting != "none" and kind != "tag":
        of_users, of_items = graph.strengths
        strength = of_users[node] if kind == "user" else of_items[node - graph.n_users]
        about["strength"] = float(strength)
    if not links.carry_messages:
        return about
    return about | {
        "links": about["degree"] if kind == "tag" else link_count(graph, node),
        "linkWeight": links.friend_weight if kind == "user" else links.tag_weight,
        "linkNoun": {"user": "friend", "item": links.tag_kind, "tag": "item"}[kind],
    }
