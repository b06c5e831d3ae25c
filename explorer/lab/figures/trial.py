"""A sound training beside a broken one."""

from collections.abc import Mapping, Sequence

import numpy as np

from explorer import theme
from explorer.lab.clues import Clue
from explorer.lab.figures.lines import Spec, Stroke, line, small_chart
from explorer.lab.mistakes import Training
from explorer.lab.results import Side

_FROM_ZERO = {"rangemode": "tozero"}
_EMPTY = {"range": [0, 1], "showticklabels": False}


def strokes(sound: Training, broken: Training) -> tuple[Stroke, Stroke]:
    return Stroke(sound.label, theme.GOOD), Stroke(broken.label, theme.BAD, "dot")


def steps_figure(curves: Mapping[Stroke, Sequence[tuple[int, float]]]) -> Spec:
    traces = [line(stroke, *np.transpose(points)) for stroke, points in curves.items() if points]
    scale = _FROM_ZERO if traces else _EMPTY
    return small_chart(traces, "Step", scale, scale)


def clue_figure(clue: Clue, sides: dict[Stroke, Side]) -> Spec:
    traces = []
    for stroke, side in sides.items():
        if side.clue_shares:
            bounds = np.linspace(*clue.span, len(side.clue_shares) + 1).repeat(2)[1:-1]
            outline = line(stroke, bounds, np.repeat(side.clue_shares, 2))
            traces.append(outline | {"fill": "tozeroy", "fillcolor": stroke.colour + "22"})
    across = {"range": clue.span, "tickformat": ".0%" if "%" in clue.written else ""}
    up = _FROM_ZERO | {"tickformat": ".0%"} if traces else _EMPTY
    return small_chart(traces, clue.axis, across, up)
