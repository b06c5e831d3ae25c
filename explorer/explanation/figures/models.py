"""The two models' pictures that are charts: SimGCL's noise, and the filter's spectrum."""

from typing import Any

import numpy as np

from explorer import theme
from explorer.explanation.internals import Noise
from explorer.explanation.layers import Floats
from explorer.explanation.titles import short_name
from explorer.graph.graph import Graph


def _trace(x: Floats, y: Floats, /, **looks: Any) -> dict[str, Any]:
    return {"type": "scatter", "mode": "markers", "x": x.tolist(), "y": y.tolist()} | looks


def noise_figure(graph: Graph, noise: Noise, chosen: list[int]) -> dict[str, Any]:
    """Each node's place, with a dot for where it lands in each noisy pass."""
    names = [theme.plain(short_name(graph, node)) for node in noise.nodes]
    is_user, is_chosen = noise.nodes < graph.n_users, np.isin(noise.nodes, chosen)
    marker = {
        "color": np.where(is_user, theme.USER, theme.ITEM).tolist(),
        "symbol": np.where(is_user, "circle", "square").tolist(),
        "size": 11,
        "line": {"color": theme.SELECTED, "width": (3 * is_chosen).tolist()},
    }
    clean = _trace(*noise.points.T, mode="markers+text", marker=marker, textposition="top center")
    clean |= {"text": np.where(is_chosen, names, "").tolist(), "hovertext": names}
    dot = {"color": theme.SELECTED, "size": 3.5, "opacity": 0.6}
    noisy = _trace(*(noise.points + noise.shifts).reshape(-1, 2).T, marker=dot, hoverinfo="skip")
    axis = {"visible": False, "automargin": False}
    layout = {"xaxis": axis, "yaxis": axis | {"scaleanchor": "x"}, "showlegend": False}
    return {"data": [noisy, clean | {"hoverinfo": "text"}], "layout": layout}


def spectrum_figure(strengths: Floats, ridge: float, labels: list[str]) -> dict[str, Any]:
    """What the filter keeps of each eigenvalue, strongest first. `labels` name the first few."""
    strengths = strengths[strengths > 1e-4 * strengths[0]]
    grid = np.geomspace(min(strengths[-1], ridge) / 2, max(strengths[0], ridge) * 2, 80)
    names = [*labels, *[""] * len(strengths)][: len(strengths)]
    curve = _trace(grid, grid / (grid + ridge), mode="lines", line={"color": theme.MUTED})
    patterns = _trace(strengths, strengths / (strengths + ridge)) | {
        "marker": {"color": theme.SELECTED, "size": 9, "opacity": 0.75},
        "text": [f"Pattern {n}<br>{theme.plain(name)}" for n, name in enumerate(names, 1)],
        "hovertemplate": "%{text}<br>Strength %{x:.3g}, kept %{y:.0%}<extra></extra>",
    }
    layout = {
        "xaxis": {"type": "log", "title": {"text": "Strength λ of a pattern"}},
        "yaxis": {"range": [0, 1.02], "tickformat": ".0%", "title": {"text": "Share kept"}},
        "annotations": [{"x": np.log10(ridge), "y": 0.5, "text": f"μ = {ridge:g}", "ax": -40}],
        "showlegend": False,
    }
    return {"data": [curve | {"hoverinfo": "skip"}, patterns], "layout": layout}
