"""Small line charts, which stand side by side under one shared legend."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from explorer import theme

Spec = dict[str, Any]


class Stroke(NamedTuple):
    name: str
    colour: str
    dash: str = "solid"


def line(stroke: Stroke, x: Iterable[float], y: Iterable[float]) -> Spec:
    values = [round(float(value), 4) for value in y]
    return {
        "type": "scatter",
        "mode": "markers" if len(values) == 1 else "lines",
        "name": theme.plain(stroke.name),
        "x": [float(value) for value in x],
        "y": values,
        "line": {"color": stroke.colour, "dash": stroke.dash, "width": 2.4},
        "marker": {"color": stroke.colour},
        "hovertemplate": "%{fullData.name}<br>%{x}: %{y}<extra></extra>",
    }


def small_chart(traces: Sequence[Spec], x_title: str, x: Spec, y: Spec) -> Spec:
    fixed = {"fixedrange": True, "zeroline": False}
    return {
        "data": list(traces),
        "layout": {
            "showlegend": False,
            "margin": {"l": 34, "r": 18, "t": 6, "b": 34},
            "xaxis": fixed | {"title": {"text": x_title}, "showgrid": False, "showline": True} | x,
            "yaxis": fixed | {"nticks": 5} | y,
        },
    }


def arrow(start: Sequence[float], end: Sequence[float], colour: str) -> Spec:
    ends = {"ax": start[0], "ay": start[1], "axref": "x", "ayref": "y", "x": end[0], "y": end[1]}
    return {"text": "", "arrowhead": 2, "arrowwidth": 2, "arrowcolor": colour} | ends
