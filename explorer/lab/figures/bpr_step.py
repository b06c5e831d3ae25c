"""A triple's three vectors in the plane, and where one step moves them."""

from explorer import theme
from explorer.graph.graph import Graph
from explorer.graph.nodes import node_name
from explorer.lab.bpr_step import Step
from explorer.lab.figures.lines import Spec, arrow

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
        traces.append(
            {
                "x": [before[0]],
                "y": [before[1]],
                "name": f"{letter}: {name}",
                "mode": "markers+text",
                "marker": {"color": fill, "symbol": symbol, "size": 20},
                "text": [f"<b>{letter}</b>"],
                "textfont": {"color": "white"},
                "hovertemplate": "%{fullData.name} [%{x}, %{y}]<extra></extra>",
            }
        )
        if taken and before != after:
            arrows.append(arrow(before, after, colour) | {"startstandoff": 9})
    nodes = list(step.triple)
    extent = 1.15 * float(max(1, abs(step.before[nodes]).max(), abs(step.after[nodes]).max()))
    axis = {"range": [-extent, extent], "fixedrange": True, "zerolinecolor": theme.MUTED}
    axis |= {"constrain": "domain"}
    return {
        "data": traces,
        "layout": {
            "xaxis": axis,
            "yaxis": axis | {"scaleanchor": "x"},
            "annotations": arrows,
            "showlegend": False,
        },
    }
