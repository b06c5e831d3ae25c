"""A triple's three vectors in the plane, and where one step moves them."""

from explorer.analysis.lab.bpr_step import Step
from explorer.analysis.nodes import node_name
from explorer.figures import theme
from explorer.figures.lab.lines import Spec, arrow
from explorer.graph.graph import Graph

_ROLES = (
    ("u", theme.USER, "circle", theme.USER),
    ("i", theme.ITEM, "square", theme.GOOD),
    ("j", theme.ITEM, "square", theme.BAD),
)


def step_figure(graph: Graph, step: Step, *, taken: bool) -> Spec:
    traces, arrows = [], []
    for node, (letter, fill, symbol, colour) in zip(step.triple, _ROLES, strict=True):
        before, after = step.before[node].tolist(), step.after[node].tolist()
        name = theme.plain(theme.shorten(node_name(graph, node), 18))
        falls = taken and after[1] < before[1]
        traces.append(
            {
                "x": [0, before[0]],
                "y": [0, before[1]],
                "mode": "lines+markers+text",
                "line": {"color": theme.MUTED, "width": 1, "dash": "dot"},
                "marker": {"color": fill, "symbol": symbol, "size": [0, 13], "opacity": 1},
                "text": ["", f"<b>{letter}</b>: {name}"],
                "textposition": "top center" if falls else "bottom center",
                "cliponaxis": False,
                "hovertemplate": "[%{x}, %{y}]<extra></extra>",
            }
        )
        if taken and before != after:
            arrows.append(arrow(before, after, colour))
    nodes = list(step.triple)
    extent = 1.25 * float(max(1, abs(step.before[nodes]).max(), abs(step.after[nodes]).max()))
    axis = {"range": [-extent, extent], "fixedrange": True, "zerolinecolor": theme.MUTED}
    layout = {"xaxis": axis, "yaxis": axis | {"scaleanchor": "x"}, "annotations": arrows}
    return {"data": traces, "layout": layout | {"showlegend": False}}
