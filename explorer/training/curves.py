"""Loss and validation accuracy over a training's steps."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from explorer import theme
from explorer.training.metrics import TOP
from explorer.training.recording import Recording

LONG_TRAINING = 2000  # beyond this many steps, the axis grows with the training
_GAP = 0.11
_MEASURES = {"recall": f"Recall@{TOP}", "ndcg": f"NDCG@{TOP}"}
_ERRORS = {"rmse": "RMSE", "mae": "MAE"}

Point = tuple[float, float]


class _Panel(NamedTuple):
    title: str
    line: Sequence[Point]
    dots: Sequence[Point]
    range: tuple[float, float]
    baseline: tuple[str, float] | None


def curves_figure(recording: Recording, cursor: int | None = None) -> dict[str, Any]:
    """The panels share one axis of steps. `cursor` marks the step that is being replayed."""
    total = max(1, recording.total if recording.total <= LONG_TRAINING else recording.step)
    steps = {"range": [-0.01 * total, 1.02 * total], "title": {"text": "Step"}, "nticks": 5}
    layout: dict[str, Any] = {
        "xaxis": steps | {"showgrid": False, "zeroline": False},
        "margin": {"l": 36, "r": 6, "t": 24, "b": 36},
        "showlegend": False,
        "annotations": [],
        "shapes": [],
    }
    panels, traces = _panels(recording), []
    height = (1 + _GAP) / len(panels)
    for place, panel in enumerate(panels):
        suffix, top = place + 1 if place else "", 1 - place * height
        axis = layout["xaxis"]["anchor"] = f"y{suffix}"
        layout[f"yaxis{suffix}"] = {
            "domain": [max(0, top - height + _GAP), top],
            "range": panel.range,
            "nticks": 4,
            "automargin": False,
            "fixedrange": True,
        }
        colour = theme.SELECTED if panel.baseline else theme.INK
        dots = _line(panel.dots or [(0, -1.0)], colour)  # Plotly hides an axis that has no point.
        traces += [_line(panel.line, colour) | {"yaxis": axis}]
        traces += [dots | {"yaxis": axis, "mode": "markers"}]
        values = [value for step, value in panel.line if cursor is None or step <= cursor]
        text = f"{panel.title}  <b>{values[-1]:.3f}</b>" if values else panel.title
        layout["annotations"].append(_note(text, x=0, xanchor="left", y=top, xshift=-36, yshift=3))
        if cursor is not None:
            layout["shapes"].append(_rule("x", f"{axis} domain", (cursor, 0), (cursor, 1)))
        if panel.baseline:
            name, level = panel.baseline
            layout["shapes"].append(_rule("paper", axis, (0, level), (1, level)))
            label = _note(f"{name} {level:.3f}", x=0.96, xanchor="right", y=level, yref=axis)
            label["yanchor"] = "top" if name == "popularity" else "bottom"  # away from the curve
            layout["annotations"].append(label | {"font": {"size": 11, "color": theme.MUTED}})
    return {"data": traces, "layout": layout}


def _panels(recording: Recording) -> list[_Panel]:
    """A saved run has its validation checks, but no losses."""
    losses, baseline, panels = recording.losses, recording.baseline, []
    if losses or not (recording.step and baseline):
        most = max((loss for _, loss in losses), default=1)
        panels.append(_Panel("Training loss", losses, [], (0, 1.05 * most), None))
    if not baseline:
        return panels
    of_ratings = baseline.rmse is not None
    for field, name in (_ERRORS if of_ratings else _MEASURES).items():
        line, dots = (
            [(check.step, getattr(check, field)) for check in checks[:]]
            for checks in (recording.curve, recording.checks)
        )
        level, values = getattr(baseline, field), [value for _, value in line]
        ends: Point = 0, max([1.3 * level, 0.01, *(1.08 * value for value in values)])
        if of_ratings:  # errors differ by a few percent, and never near zero
            ends = 0.98 * min([level, *values]), 1.08 * max([level, *values[-1:]])
        against = "biases" if of_ratings else "popularity", level
        panels.append(_Panel(f"Validation {name}", line, dots, ends, against))
    return panels


def _line(points: Sequence[Point], colour: str) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "lines" if len(points) > 1 else "markers",
        "x": [step for step, _ in points],
        "y": [float(f"{value:.4g}") for _, value in points],
        "line": {"color": colour, "width": 1.6},
        "marker": {"color": colour, "size": 5},
        "hovertemplate": "step %{x}: %{y:.4f}<extra></extra>",
    }


def _rule(xref: str, yref: str, start: Point, end: Point) -> dict[str, Any]:
    ends = dict(zip(("x0", "y0", "x1", "y1"), (*start, *end), strict=True))
    line = {"color": theme.MUTED, "width": 1, "dash": "dot"}
    return {"type": "line", "xref": xref, "yref": yref, "line": line} | ends


def _note(text: str, **where: Any) -> dict[str, Any]:
    fixed = {"showarrow": False, "xref": "paper", "yref": "paper", "yanchor": "bottom"}
    return fixed | {"text": text} | where
