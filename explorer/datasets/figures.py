"""The Data page's charts."""

import numpy as np

from explorer import theme
from explorer.charts import Spec, Stroke, axis, figure, label, line
from explorer.datasets.portrait import HEAD_SHARE, degree_histogram, long_tail
from explorer.graph.graph import Graph


def degree_figure(graph: Graph, side: str) -> Spec:
    """`side` is "users" or "items"."""
    is_users = side == "users"
    counts = degree_histogram(graph.user_degrees if is_users else graph.item_degrees)
    colour, title = (theme.USER, "Items per user") if is_users else (theme.ITEM, "Users per item")
    bars: Spec = {"type": "bar", "x": list(counts), "y": list(counts.values())}
    bars |= {
        "marker": {"color": colour},
        "hovertemplate": f"%{{x}}: %{{y:,}} {side}<extra></extra>",
    }
    y = axis(side.capitalize(), dtick=1 if max(counts.values()) < 6 else None)
    return figure([bars], axis(title, type="category", autotickangles=[0, -45]), y)


def long_tail_figure(graph: Graph) -> Spec:
    tip = {"hovertemplate": "The top %{x:.1%} of items hold %{y:.1%} of edges<extra></extra>"}
    even = line(Stroke("", theme.MUTED, "dot", 1), [0, 1], [0, 1]) | {"hovertemplate": None}
    curve, head = (
        line(Stroke("", theme.ITEM), items, long_tail(graph, items)) | tip
        for items in (np.linspace(0, 1, 201), np.array([HEAD_SHARE]))
    )
    note = label("if all were<br>equally popular", (0.55, 0.4), theme.MUTED, 11, xanchor="left")
    shares = {"tickformat": ".0%", "range": [0, 1.03]}
    x, y = axis("Items, most popular first", **shares), axis("Share of edges", **shares)
    return figure([even | {"hoverinfo": "skip"}, curve, head], x, y, annotations=[note])
