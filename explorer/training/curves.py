"""Loss and validation accuracy over a training's steps."""

from typing import Any

from explorer import theme
from explorer.training.metrics import TOP
from explorer.training.recording import Recording

LONG_TRAINING = 2000  # beyond this many steps, the axis grows with the training
_GAP = 0.11


def curves_figure(recording: Recording, cursor: int | None = None) -> dict[str, Any]:
    """The panels share one axis of steps. `cursor` marks the step that is being replayed."""
    losses, curve, checks = recording.losses, recording.curve[:], recording.checks[:]
    panels = {"Training loss": [_line(losses, theme.INK)]}
    measures = {"recall": f"Recall@{TOP}", "ndcg": f"NDCG@{TOP}"}
    if baseline := recording.baseline:
        if of_ratings := baseline.rmse is not None:
            measures = {"rmse": "RMSE", "mae": "MAE"}
        for field, name in measures.items():
            panels[f"Validation {name}"] = [
                _line([(check.step, getattr(check, field)) for check in curve], theme.SELECTED),
                _line([(check.step, getattr(check, field)) for check in checks], theme.SELECTED)
                | {"mode": "markers"},
            ]

    total = max(1, recording.total)
    steps = (
        {"range": [-0.01 * total, 1.02 * total]}
        if total <= LONG_TRAINING
        else {"rangemode": "tozero"}
    )
    layout: dict[str, Any] = {
        "xaxis": steps | {"title": {"text": "Step"}, "showgrid": False, "zeroline": False},
        "margin": {"l": 36, "r": 6, "t": 24, "b": 36},
        "showlegend": False,
        "annotations": [],
        "shapes": [] if cursor is None else [_rule("x", cursor)],
    }
    traces, height = [], (1 + _GAP) / len(panels)
    for place, (title, lines) in enumerate(panels.items()):
        suffix, top = place + 1 if place else "", 1 - place * height
        axis = layout["xaxis"]["anchor"] = f"y{suffix}"
        layout[f"yaxis{suffix}"] = {
            "domain": [max(0, top - height + _GAP), top],
            "rangemode": "tozero",
            "nticks": 4,
            "automargin": False,
            "fixedrange": True,
        }
        if not lines[0]["x"]:
            layout[f"yaxis{suffix}"]["range"] = [0, 1]
        traces += [line | {"yaxis": axis} for line in lines]
        shown = zip(lines[0]["x"], lines[0]["y"], strict=True)
        values = [value for step, value in shown if cursor is None or step <= cursor]
        text = f"{title}  <b>{values[-1]:.3f}</b>" if values else title
        layout["annotations"].append(_note(text, x=0, xanchor="left", y=top, xshift=-36, yshift=3))
        if place and baseline:
            level = getattr(baseline, list(measures)[place - 1])
            name = "biases" if of_ratings else "popularity"
            if of_ratings:  # errors differ by a few percent, and never near zero
                low, high = min([level, *lines[0]["y"]]), max([level, *lines[0]["y"][-1:]])
                layout[f"yaxis{suffix}"]["range"] = [0.98 * low, 1.08 * high]
            traces.append({"x": [0], "y": [1.3 * level], "yaxis": axis, "mode": "none"})
            layout["shapes"].append(_rule(axis, level))
            label = _note(
                f"{name} {level:.3f}", x=1, xanchor="right", y=level, yref=axis, xshift=-8
            )
            layout["annotations"].append(label | {"font": {"size": 11, "color": theme.MUTED}})
    return {"data": traces, "layout": layout}


def _line(points: list[tuple[int, float]], colour: str) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "lines" if len(points) > 1 else "markers",
        "x": [step for step, _ in points],
        "y": [float(f"{value:.4g}") for _, value in points],
        "line": {"color": colour, "width": 1.6},
        "marker": {"color": colour, "size": 5},
        "hovertemplate": "step %{x}: %{y:.4f}<extra></extra>",
    }


def _rule(axis: str, at: float) -> dict[str, Any]:
    along, other = ("x", "y") if axis == "x" else ("y", "x")
    ends = {f"{along}0": at, f"{along}1": at, f"{other}0": 0, f"{other}1": 1}
    line = {"color": theme.MUTED, "width": 1, "dash": "dot"}
    return {"type": "line", f"{along}ref": axis, f"{other}ref": "paper", "line": line} | ends


def _note(text: str, **where: Any) -> dict[str, Any]:
    fixed = {"showarrow": False, "xref": "paper", "yref": "paper", "yanchor": "bottom"}
    return fixed | {"text": text} | where
