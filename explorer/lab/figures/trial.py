"""A sound training beside a broken one."""

import numpy as np

from explorer import theme
from explorer.lab.figures.lines import Spec, Stroke, line, small_chart
from explorer.lab.trials import Trial

_FROM_ZERO = {"rangemode": "tozero"}
_EMPTY = {"range": [0, 1], "showticklabels": False}


def strokes(trial: Trial) -> tuple[Stroke, Stroke]:
    sound, broken = trial.sides
    return Stroke(sound.label, theme.GOOD), Stroke(broken.label, theme.BAD, "dot")


def loss_figure(trial: Trial) -> Spec:
    return _by_step(trial, [list(side.losses) for side in trial.sides])


def recall_figure(trial: Trial) -> Spec:
    return _by_step(trial, [[(c.step, c.recall) for c in side.checks] for side in trial.sides])


def clue_figure(trial: Trial) -> Spec:
    clue, traces = trial.mistake.clue, []
    for stroke, side in zip(strokes(trial), trial.sides, strict=True):
        if side.result:
            shares = side.result.clue_shares
            bounds = np.linspace(*clue.span, len(shares) + 1)
            filled = {"fill": "tozeroy", "fillcolor": stroke.colour + "22"}
            traces.append(line(stroke, bounds.repeat(2)[1:-1], shares.repeat(2), **filled))
    across = {"range": clue.span, "tickformat": ".0%" if "%" in clue.written else ""}
    up = _FROM_ZERO | {"tickformat": ".0%"} if traces else _EMPTY
    return small_chart(traces, clue.axis.capitalize(), across, up)


def _by_step(trial: Trial, curves: list[list[tuple[int, float]]]) -> Spec:
    traces = [
        line(stroke, *zip(*points, strict=True))
        for stroke, points in zip(strokes(trial), curves, strict=True)
        if points
    ]
    scale = _FROM_ZERO if traces else _EMPTY
    return small_chart(traces, "Step", scale, scale)
