"""The causal diagram of the feedback loop, with one run's current values."""

from explorer import theme
from explorer.lab.feedback import Arm, Simulation
from explorer.lab.figures.lines import Spec, arrow
from explorer.lab.policies import EXPLORING

_HALF_WIDTH, _HALF_HEIGHT = 12, 12
_PLACES = {
    "Popularity": (50, 50),
    "Recommendations": (13, 86),
    "Interactions": (13, 14),
    "Diversity": (87, 86),
    "Exploration": (87, 14),
}
_Point = tuple[float, float]


def causal_figure(simulation: Simulation, arm: Arm) -> Spec:
    """A link that the arm's policy does not close is grey."""
    rounds = simulation.rounds[arm]
    values = {"Popularity": f"Gini {simulation.start_gini:.2f}"}
    if rounds:
        now = rounds[-1]
        values = {
            "Popularity": f"Gini {now.gini:.2f}",
            "Recommendations": f"{1 - now.tail_share:.0%} to the top fifth",
            "Interactions": f"{now.clicks:,} new click{'s' * (now.clicks != 1)}",
            "Diversity": f"{now.diversity:.2f} of 1",
            "Exploration": f"{now.exploration:.0%} of slots",
        }
    adapts, explores = arm.policy == "adaptive", arm.policy in EXPLORING
    balancing = "Balancing" if adapts else "Balancing (off)"
    notes = [
        *_link((42, 63), (26, 86), "+", theme.BAD),
        *_link((8, 73), (8, 27), "+", theme.BAD),
        *_link((26, 14), (42, 37), "+", theme.BAD),
        *_link((58, 63), (74, 86), "−", theme.GOOD),
        *_link((92, 73), (92, 27), "−", theme.GOOD if adapts else theme.MUTED),
        *_link((74, 14), (58, 37), "−", theme.GOOD if explores else theme.MUTED),
        _text((24, 50), "<b>Reinforcing</b>", theme.BAD),
        _text((76, 50), f"<b>{balancing}</b>", theme.GOOD if adapts else theme.MUTED),
        *(_text(at, f"<b>{name}</b><br>{values.get(name, '…')}") for name, at in _PLACES.items()),
    ]
    axis = {"range": [0, 100], "visible": False, "fixedrange": True}
    return {
        "data": [],
        "layout": {
            "xaxis": axis,
            "yaxis": axis,
            "margin": dict.fromkeys("lrtb", 0),
            "annotations": notes,
            "shapes": [_box(*at) for at in _PLACES.values()],
        },
    }


def _box(x: float, y: float) -> Spec:
    corners = {"x0": x - _HALF_WIDTH, "x1": x + _HALF_WIDTH}
    corners |= {"y0": y - _HALF_HEIGHT, "y1": y + _HALF_HEIGHT}
    return {"type": "rect", "line": {"color": theme.MUTED, "width": 1}} | corners


def _text(at: _Point, text: str, colour: str = theme.INK, size: int = 14) -> Spec:
    font = {"color": colour, "size": size}
    centred = {"xanchor": "center", "yanchor": "middle", "showarrow": False}
    return {"x": at[0], "y": at[1], "text": text, "font": font} | centred


def _link(start: _Point, end: _Point, sign: str, colour: str) -> list[Spec]:
    x, y = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
    outwards = (x + (3 if x > 50 else -3), y) if y == 50 else (x, y + (9 if y > 50 else -9))
    return [arrow(start, end, colour), _text(outwards, f"<b>{sign}</b>", colour, 18)]
