"""A triple's three vectors in the plane, and where one step moves them."""

from explorer import theme
from explorer.lab.bpr_step import Step
from explorer.lab.figures.lines import Spec, arrow


def step_figure(step: Step, *, taken: bool) -> Spec:
    before, after = step.before[list(step.triple)], step.after[list(step.triple)]
    marker = {"color": [theme.USER, theme.ITEM, theme.ITEM], "size": 20}
    points = {
        "x": before[:, 0].tolist(),
        "y": before[:, 1].tolist(),
        "mode": "markers+text",
        "marker": marker | {"symbol": ["circle", "square", "square"]},
        "text": list("uij"),
        "textfont": {"color": "white", "weight": "bold"},
        "hovertemplate": "%{text} [%{x}, %{y}]<extra></extra>",
    }
    moves = zip(before.tolist(), after.tolist(), (theme.USER, theme.GOOD, theme.BAD), strict=True)
    arrows = [arrow(*move) | {"startstandoff": 9} for move in moves if taken and move[0] != move[1]]
    extent = 1.15 * float(max(1, abs(before).max(), abs(after).max()))
    axis = {"range": [-extent, extent], "fixedrange": True, "constrain": "domain"}
    axis["zerolinecolor"] = theme.MUTED
    layout = {"xaxis": axis, "yaxis": axis | {"scaleanchor": "x"}, "annotations": arrows}
    return {"data": [points], "layout": layout}
