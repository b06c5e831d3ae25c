"""Over-smoothing, seen in the users' vectors and in the graph's spectrum."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from explorer import theme
from explorer.explanation.layers import Floats, last_layer_weights
from explorer.explanation.smoothing import Smoothing

EIGENVALUE_BINS = 81


def smoothing_figure(curves: Smoothing, layers: int) -> dict[str, Any]:
    def line(name: str, values: list[float], colour: str, dash: str) -> dict[str, Any]:
        return {
            "type": "scatter",
            "name": name,
            "y": values,
            "mode": "lines+markers",
            "line": {"color": colour, "width": 3, "dash": dash},
            "marker": {"size": 8},
            "customdata": curves.depths,
            "hovertemplate": "K = %{customdata}: %{y:.3f}",
        }

    here = {"type": "line", "x0": layers, "x1": layers, "y0": 0, "y1": 1, "yref": "paper"}
    return {
        "data": [
            line("Last layer alone", curves.last_layer, theme.BAD, "dash"),
            line("Average of the layers", curves.average, theme.SELECTED, "solid"),
        ],
        "layout": {
            "xaxis": {
                "title": {"text": "Layers K (in ever larger steps past 8)"},
                "tickvals": list(range(len(curves.depths))),
                "ticktext": curves.depths,
                "zeroline": False,
            },
            "yaxis": {
                "title": {"text": "Mean cosine between users"},
                "range": [min(0, *curves.last_layer, *curves.average) - 0.05, 1.05],
            },
            "shapes": [here | {"line": {"color": theme.MUTED, "width": 1, "dash": "dot"}}],
        },
    }


def filter_figure(eigenvalues: Floats, weights: Sequence[float]) -> dict[str, Any]:
    """The filter Σ α_k λᵏ of these weights and of the last layer alone, over the eigenvalues."""
    grid, layers = np.linspace(-1, 1, 101), len(weights) - 1
    counts, edges = np.histogram(eigenvalues.clip(-1, 1), EIGENVALUE_BINS, (-1.0125, 1.0125))
    marked = np.unique(eigenvalues.round(3 if len(eigenvalues) < 100 else 2))

    def gains(points: Floats, alphas: Sequence[float], **looks: Any) -> dict[str, Any]:
        kept = np.polynomial.polynomial.polyval(points, alphas)
        return {"type": "scatter", "x": points.tolist(), "y": kept.tolist()} | looks

    line = {"mode": "lines", "hoverinfo": "skip"}
    last = {"name": f"Last layer alone, K = {layers}", "line": {"color": theme.BAD, "dash": "dash"}}
    own = {"name": "These layer weights", "line": {"color": theme.SELECTED, "width": 3}}
    dots = {
        "mode": "markers",
        "marker": {"color": theme.SELECTED, "size": 8 if len(marked) < 40 else 4},
        "showlegend": False,
        "hovertemplate": "λ = %{x:.3f} is kept at %{y:.3f}<extra></extra>",
    }
    histogram = {
        "type": "bar",
        "name": "Eigenvalues",
        "x": ((edges[:-1] + edges[1:]) / 2)[counts > 0].tolist(),
        "y": counts[counts > 0].tolist(),
        "width": 0.02,
        "yaxis": "y2",
        "marker": {"color": theme.MUTED},
        "hovertemplate": "%{y} near λ = %{x:.2f}<extra></extra>",
    }
    curves = [
        gains(grid, last_layer_weights(layers), **line, **last),
        gains(grid, weights, **line, **own),
    ]
    layout = {
        "xaxis": {"title": {"text": "Eigenvalue λ of Ã (1 is smoothest)"}, "anchor": "y2"},
        "yaxis": {"title": {"text": "Kept: Σ αₖ λᵏ"}, "domain": [0.22, 1]},
        "yaxis2": {"domain": [0, 0.16], "showgrid": False, "nticks": 2, "tickformat": "d"},
    }
    return {"data": [*curves, gains(marked, weights, **dots), histogram], "layout": layout}
