"""Putting one view on the page, and hearing what the visitor does in it."""

from collections.abc import Callable
from typing import Any

from explorer.graph.graph import Graph
from explorer.graph.nodes import degree, is_user, node_key, node_name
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
    return {
        "key": node_key(graph, node),
        "name": node_name(graph, node),
        "kind": "user" if is_user(graph, node) else "item",
        "degree": degree(graph, node),
    }
