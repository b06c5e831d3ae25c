"""The parts that charts are built from. A chart is a plotly figure, written as a plain dict."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from explorer import theme

Spec = dict[str, Any]
Point = Sequence[float]


class Stroke(NamedTuple):
    name: str
    colour: str
    dash: str = "solid"
    width: float = 2.4


def figure(traces: Iterable[Spec], x: Spec, y: Spec, **layout: Any) -> Spec:
    """A chart that has no legend, and cannot be zoomed."""
    fixed = {"fixedrange": True, "zeroline": False}
    axes = {"xaxis": fixed | {"showgrid": False} | x, "yaxis": fixed | y}
    return {"data": list(traces), "layout": axes | {"showlegend": False} | layout}


def axis(title: str, **looks: Any) -> Spec:
    return {"title": {"text": title}} | looks


def rows_axis(names: Sequence[str], size: int = 14) -> Spec:
    """An axis with a name for each of the rows 0, 1, 2 and so on, from the top down."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [theme.plain(theme.shorten(name, 48)) for name in names],
        "range": [len(names) - 0.5, -0.5],
        "tickfont": {"size": size, "color": theme.INK},
        "ticklabelstandoff": 6,
        "showgrid": False,
    }


def line(stroke: Stroke, x: Iterable[float], y: Iterable[float]) -> Spec:
    values = [float(value) for value in y]
    return {
        "mode": "markers" if len(values) == 1 else "lines",
        "name": theme.plain(stroke.name),
        "x": [float(value) for value in x],
        "y": values,
        "line": {"color": stroke.colour, "dash": stroke.dash, "width": stroke.width},
        "hovertemplate": "%{fullData.name}<br>%{x}: %{y:.4f}<extra></extra>",
    }


def bars(lengths: Sequence[float], colours: Sequence[str], texts: Sequence[str] = ()) -> Spec:
    """Horizontal bars for a `rows_axis`, each with any text at its end."""
    looks = {"type": "bar", "orientation": "h", "width": 0.6, "textposition": "outside"}
    return looks | {"x": lengths, "marker": {"color": colours}, "text": texts, "hoverinfo": "skip"}


def label(text: str, at: Point, colour: str = theme.INK, size: int = 13, **looks: Any) -> Spec:
    font = {"color": colour, "size": size}
    return {"text": text, "x": at[0], "y": at[1], "font": font, "showarrow": False} | looks


def arrow(start: Point, end: Point, colour: str, **looks: Any) -> Spec:
    ends = {"ax": start[0], "ay": start[1], "axref": "x", "ayref": "y", "x": end[0], "y": end[1]}
    return {"text": "", "arrowhead": 2, "arrowwidth": 2, "arrowcolor": colour} | ends | looks


def rule(direction: str, at: float, colour: str = theme.MUTED) -> Spec:
    """A dashed line right across the chart, where "x" or "y" has this value."""
    other = "y" if direction == "x" else "x"
    ends = {f"{direction}0": at, f"{direction}1": at, f"{other}0": 0, f"{other}1": 1}
    dashed = {"color": colour, "width": 1, "dash": "dash"}
    return {"type": "line", "line": dashed, f"{other}ref": "paper"} | ends
