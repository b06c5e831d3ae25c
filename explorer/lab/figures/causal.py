"""The causal diagram of the feedback loop, with one run's current values."""

from explorer import theme
from explorer.lab.feedback import Arm, Simulation
from explorer.lab.figures.lines import Spec, arrow
from explorer.lab.policies import EXPLORING

_NAMES = ("Popularity", "Recommendations", "Interactions", "Diversity", "Exploration")
_PLACES = ((50, 50), (14, 86), (14, 14), (86, 86), (86, 14))
_BOX = {"bordercolor": theme.MUTED, "borderpad": 3, "bgcolor": theme.PAPER}
_Point = tuple[float, float]


def causal_figure(simulation: Simulation, arm: Arm) -> Spec:
    """A link that the arm's policy does not close is grey."""
    values = [f"Gini {simulation.start_gini:.2f}", "…", "…", "…", "…"]
    if rounds := simulation.rounds[arm]:
        now = rounds[-1]
        values = [
            f"Gini {now.gini:.2f}",
            f"{1 - now.tail_share:.0%} to the top fifth",
            f"New clicks: {now.clicks:,}",
            f"{now.diversity:.2f} of 1",
            f"{now.exploration:.0%} of slots",
        ]
    balancing = theme.GOOD if arm.policy == "adaptive" else theme.MUTED
    notes = [
        *_link((44, 66), (28, 86), "+", theme.BAD),
        *_link((8, 71), (8, 29), "+", theme.BAD),
        *_link((28, 14), (44, 34), "+", theme.BAD),
        *_link((56, 66), (74, 86), "−", theme.GOOD),
        *_link((92, 71), (92, 29), "−", balancing),
        *_link((74, 14), (56, 34), "−", theme.GOOD if arm.policy in EXPLORING else theme.MUTED),
        _text((24, 50), "Reinforcing", theme.BAD),
        _text((76, 50), "Balancing" if arm.policy == "adaptive" else "Balancing (off)", balancing),
    ]
    for name, at, value in zip(_NAMES, _PLACES, values, strict=True):
        notes.append(_text(at, f"<b>{name}</b><br>{value}", theme.INK) | _BOX)
    axis = {"range": [0, 100], "visible": False, "fixedrange": True}
    layout = {"xaxis": axis, "yaxis": axis, "margin": dict.fromkeys("lrtb", 0)}
    return {"data": [], "layout": layout | {"annotations": notes}}


def _text(at: _Point, text: str, colour: str, size: int = 13) -> Spec:
    centred = {"xanchor": "center", "yanchor": "middle", "showarrow": False}
    return {"x": at[0], "y": at[1], "text": text, "font": {"color": colour, "size": size}} | centred


def _link(start: _Point, end: _Point, sign: str, colour: str) -> list[Spec]:
    x, y = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
    outwards = (x + (3 if x > 50 else -3), y) if y == 50 else (x, y + (9 if y > 50 else -9))
    return [arrow(start, end, colour), _text(outwards, f"<b>{sign}</b>", colour, 18)]
