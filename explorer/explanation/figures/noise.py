"""SimGCL's noisy passes, as dots around each node's place."""

from typing import Any

import numpy as np

from explorer import theme
from explorer.explanation.internals import Noise
from explorer.graph.nodes import item_node, node_name

_AXIS = {"visible": False, "automargin": False}


def noise_figure(noise: Noise, user: int, item: int) -> dict[str, Any]:
    graph, nodes = noise.graph, noise.nodes
    names = [theme.plain(theme.shorten(node_name(graph, node), 26)) for node in nodes]
    is_user, chosen = nodes < graph.n_users, np.isin(nodes, [user, item_node(graph, item)])

    def dots(points: np.ndarray, texts: list[str], **marker: Any) -> dict[str, Any]:
        x, y = points.reshape(-1, 2).T.tolist()
        looks = {"mode": "markers", "hoverinfo": "text", "marker": marker}
        return {"type": "scatter", "x": x, "y": y, "hovertext": texts} | looks

    noisy = [f"{name}, with noise" for name in names] * len(noise.shifts)
    clean = dots(
        noise.points,
        names,
        color=np.where(is_user, theme.USER, theme.ITEM).tolist(),
        symbol=np.where(is_user, "circle", "square").tolist(),
        size=11,
        opacity=1,
        line={"color": theme.SELECTED, "width": (3 * chosen).tolist()},
    )
    named = {"mode": "markers+text", "textposition": "top center"}
    return {
        "data": [
            dots(noise.points + noise.shifts, noisy, color=theme.SELECTED, size=3.5, opacity=0.6),
            clean | named | {"text": np.where(chosen, names, "").tolist()},
        ],
        "layout": {"xaxis": _AXIS, "yaxis": _AXIS | {"scaleanchor": "x"}, "showlegend": False},
    }
