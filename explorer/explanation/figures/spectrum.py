"""What a graph filter keeps of each pattern in the graph."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer import theme


def spectrum_figure(
    strengths: NDArray[np.floating], ridge: float, labels: list[str]
) -> dict[str, Any]:
    """`strengths` are the eigenvalues, strongest first. `labels` say what the first few are of."""
    strengths = strengths[strengths > 1e-4 * strengths[0]]
    low, high = min(strengths[-1], ridge) / 2, max(strengths[0], ridge) * 2
    line = np.geomspace(low, high, 80)
    names = [*labels, *[""] * len(strengths)][: len(strengths)]
    curve = {
        "type": "scatter",
        "mode": "lines",
        "x": line.tolist(),
        "y": (line / (line + ridge)).tolist(),
        "line": {"color": theme.MUTED, "width": 2},
        "hoverinfo": "skip",
    }
    patterns = {
        "type": "scatter",
        "mode": "markers",
        "x": strengths.tolist(),
        "y": (strengths / (strengths + ridge)).tolist(),
        "marker": {"color": theme.SELECTED, "size": 9, "opacity": 0.75},
        "text": [f"Pattern {n}<br>{theme.plain(name)}" for n, name in enumerate(names, 1)],
        "hovertemplate": "%{text}<br>Strength %{x:.3g}, kept %{y:.0%}<extra></extra>",
    }
    half = {"type": "line", "x0": ridge, "x1": ridge, "y0": 0, "y1": 0.5}
    layout = {
        "xaxis": {"type": "log", "title": {"text": "Strength λ of a pattern"}, "fixedrange": True},
        "yaxis": {"range": [0, 1.02], "tickformat": ".0%", "fixedrange": True}
        | {"title": {"text": "Share kept"}},
        "shapes": [half | {"line": {"color": theme.MUTED, "width": 1, "dash": "dot"}}],
        "annotations": [
            {"x": np.log10(ridge), "y": 0.5, "text": f"μ = {ridge:g}", "showarrow": False}
            | {"xanchor": "right", "yanchor": "bottom"}
        ],
        "showlegend": False,
    }
    return {"data": [curve, patterns], "layout": layout}
