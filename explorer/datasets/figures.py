"""The Data page's charts."""

from typing import Any

import numpy as np

from explorer import theme
from explorer.datasets.portrait import HEAD_SHARE, degree_histogram, long_tail
from explorer.graph.graph import Graph


def degree_figure(graph: Graph, side: str) -> theme.Figure:
    """`side` is "users" or "items"."""
    is_users = side == "users"
    counts = degree_histogram(graph.user_degrees if is_users else graph.item_degrees)
    colour, axis = (theme.USER, "Items per user") if is_users else (theme.ITEM, "Users per item")
    bars = {
        "type": "bar",
        "x": list(counts),
        "y": list(counts.values()),
        "marker": {"color": colour},
        "hovertemplate": f"%{{x}}: %{{y:,}} {side}<extra></extra>",
    }
    across = {"type": "category", "autotickangles": [0, -45]}
    up = {"dtick": 1} if max(counts.values()) < 6 else {}
    return {"data": [bars], "layout": _layout(axis, side.capitalize(), across, up)}


def long_tail_figure(graph: Graph) -> theme.Figure:
    items = np.linspace(0, 1, 201)
    curve = {
        "x": items,
        "y": long_tail(graph, items),
        "mode": "lines",
        "line": {"color": theme.ITEM, "width": 2.5},
        "hovertemplate": "The top %{x:.1%} of items hold %{y:.1%} of edges<extra></extra>",
    }
    even = {
        "x": [0, 1],
        "y": [0, 1],
        "mode": "lines",
        "line": {"color": theme.MUTED, "dash": "dot", "width": 1},
        "hoverinfo": "skip",
    }
    head = {
        **curve,
        "x": [HEAD_SHARE],
        "y": long_tail(graph, np.array([HEAD_SHARE])),
        "mode": "markers",
        "marker": {"color": theme.ITEM, "size": 8},
    }
    note = {"x": 0.55, "y": 0.48, "text": "if all were<br>equally popular", "showarrow": False}
    note |= {"xanchor": "left", "yanchor": "top", "font": {"size": 11, "color": theme.MUTED}}
    shares = {"tickformat": ".0%", "range": [0, 1.03]}
    layout = _layout("Items, most popular first", "Share of edges", shares, shares)
    return {"data": [even, curve, head], "layout": layout | {"annotations": [note]}}


def _layout(across: str, up: str, x: dict[str, Any], y: dict[str, Any]) -> dict[str, Any]:
    return {
        "showlegend": False,
        "xaxis": {"title": {"text": across}, "fixedrange": True, **x},
        "yaxis": {"title": {"text": up}, "fixedrange": True, **y},
    }
