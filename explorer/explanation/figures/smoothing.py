"""Over-smoothing, seen in the users' vectors and in the graph's spectrum."""

from collections.abc import Sequence

import numpy as np

from explorer import theme
from explorer.charts import Spec, Stroke, axis, figure, line, rule
from explorer.explanation.layers import Floats, last_layer_weights
from explorer.explanation.smoothing import Smoothing

EIGENVALUE_BINS = 81
_LAST = Stroke("Last layer alone", theme.BAD, "dash")


def smoothing_figure(curves: Smoothing, layers: int) -> Spec:
    places = list(range(len(curves.depths)))
    looks = {"mode": "lines+markers", "hovertemplate": "K = %{x}: %{y:.3f}"}
    average = Stroke("Average of the layers", theme.SELECTED)
    lines = line(_LAST, places, curves.last_layer), line(average, places, curves.average)
    x = axis("Layers K (in ever larger steps past 8)", tickvals=places, ticktext=curves.depths)
    lowest = min(0, *curves.last_layer, *curves.average)
    y = axis("Mean cosine between users", range=[lowest - 0.05, 1.05])
    return figure((it | looks for it in lines), x, y, shapes=[rule("x", layers)], showlegend=True)


def filter_figure(eigenvalues: Floats, weights: Sequence[float]) -> Spec:
    """The filter Σ α_k λᵏ of these weights and of the last layer alone, over the eigenvalues."""
    grid, layers = np.linspace(-1, 1, 101), len(weights) - 1
    counts, edges = np.histogram(eigenvalues.clip(-1, 1), EIGENVALUE_BINS, (-1.0125, 1.0125))
    marked = np.unique(eigenvalues.round(3 if len(eigenvalues) < 100 else 2))

    def gains(stroke: Stroke, points: Floats, alphas: Sequence[float]) -> Spec:
        trace = line(stroke, points, np.polynomial.polynomial.polyval(points, alphas))
        return trace | {"hovertemplate": "λ = %{x:.3f} is kept at %{y:.3f}<extra></extra>"}

    own = Stroke("These layer weights", theme.SELECTED)
    last = gains(
        _LAST._replace(name=f"{_LAST.name}, K = {layers}"), grid, last_layer_weights(layers)
    )
    size = 8 if len(marked) < 40 else 4
    dots = {"mode": "markers", "marker": {"size": size}, "showlegend": False}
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
    return figure(
        [last, gains(own, grid, weights), gains(own, marked, weights) | dots, histogram],
        axis("Eigenvalue λ of Ã (1 is smoothest)", anchor="y2"),
        axis("Kept: Σ αₖ λᵏ", domain=[0.22, 1]),
        yaxis2={"domain": [0, 0.16], "showgrid": False, "nticks": 2, "tickformat": "d"},
        showlegend=True,
    )
