"""Over-smoothing, seen in the users' vectors and in the graph's spectrum."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from explorer import theme
from explorer.explanation.layers import last_layer_weights
from explorer.explanation.smoothing import Smoothing, Spectrum, filter_gain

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


def filter_figure(spectrum: Spectrum, weights: Sequence[float]) -> dict[str, Any]:
    """The filter of these layer weights, and of the last layer alone, over the eigenvalues."""
    grid, layers = np.linspace(-1, 1, 101), len(weights) - 1
    counts, edges = np.histogram(
        spectrum.eigenvalues.clip(-1, 1), EIGENVALUE_BINS, (-1.0125, 1.0125)
    )
    marked = np.unique(spectrum.eigenvalues.round(3 if len(spectrum.eigenvalues) < 100 else 2))

    def curve(name: str, alphas: Sequence[float], **line: Any) -> dict[str, Any]:
        gains = filter_gain(alphas, grid).tolist()
        trace = {"type": "scatter", "name": name, "x": grid.tolist(), "y": gains, "mode": "lines"}
        return trace | {"line": line, "hoverinfo": "skip"}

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
    dots = {
        "type": "scatter",
        "x": marked.tolist(),
        "y": filter_gain(weights, marked).tolist(),
        "mode": "markers",
        "marker": {"color": theme.SELECTED, "size": 8 if len(marked) < 40 else 4},
        "showlegend": False,
        "hovertemplate": "λ = %{x:.3f} is kept at %{y:.3f}<extra></extra>",
    }
    return {
        "data": [
            curve(
                f"Last layer alone, K = {layers}",
                last_layer_weights(layers),
                color=theme.BAD,
                dash="dash",
            ),
            curve("These layer weights", weights, color=theme.SELECTED, width=3),
            dots,
            histogram,
        ],
        "layout": {
            "xaxis": {"title": {"text": "Eigenvalue λ of Ã (1 is smoothest)"}, "anchor": "y2"},
            "yaxis": {"title": {"text": "Kept: Σ αₖ λᵏ"}, "domain": [0.22, 1]},
            "yaxis2": {"domain": [0, 0.16], "showgrid": False, "nticks": 2, "tickformat": "d"},
        },
    }
