"""The Lab's charts."""

from collections.abc import Mapping, Sequence

import numpy as np

from explorer import theme
from explorer.charts import Spec, Stroke, arrow, axis, bars, figure, label, line, rows_axis
from explorer.graph.graph import Graph
from explorer.lab.bpr_step import Step
from explorer.lab.clues import Clue
from explorer.lab.feedback import Arm, Plan, Simulation
from explorer.lab.negatives import Negatives
from explorer.lab.policies import EXPLORING
from explorer.lab.results import Side

HARD, EASY = 8, 6  # how many negatives of each kind are drawn
START = Stroke("At the start", theme.MUTED)
_DASHES = ("solid", "dot", "dash")
_SHARE = {"range": [-0.03, 1.03], "tickformat": ".0%"}
_FROM_ZERO = {"rangemode": "tozero"}
_EMPTY = {"range": [0, 1], "showticklabels": False}
_CAUSES = {
    "Popularity": (50, 50),
    "Recommendations": (14, 86),
    "Interactions": (14, 14),
    "Diversity": (86, 86),
    "Exploration": (86, 14),
}


def _small_chart(traces: list[Spec], title: str, x: Spec, y: Spec) -> Spec:
    """These stand side by side, under one shared legend."""
    y = y | {"nticks": 5} if any(trace["y"] for trace in traces) else _EMPTY
    margin = {"l": 34, "r": 18, "t": 6, "b": 34}
    return figure(traces, axis(title, showline=True, **x), y, margin=margin)


def steps_figure(curves: Mapping[Stroke, Sequence[tuple[int, float]]]) -> Spec:
    traces = [line(stroke, *np.transpose(points)) for stroke, points in curves.items() if points]
    return _small_chart(traces, "Step", _FROM_ZERO if traces else _EMPTY, _FROM_ZERO)


def clue_figure(clue: Clue, sides: Mapping[Stroke, Side]) -> Spec:
    traces = []
    for stroke, side in sides.items():
        if side.clue_shares:
            bounds = np.linspace(*clue.span, len(side.clue_shares) + 1).repeat(2)[1:-1]
            outline = line(stroke, bounds, np.repeat(side.clue_shares, 2))
            traces.append(outline | {"fill": "tozeroy", "fillcolor": stroke.colour + "22"})
    x = {"range": clue.span, "tickformat": ".0%" if "%" in clue.written else ""}
    return _small_chart(traces, clue.axis, x, _FROM_ZERO | {"tickformat": ".0%"})


def arm_strokes(plan: Plan) -> dict[Arm, Stroke]:
    """Models get colours and policies get dashes, unless there are more policies than models."""
    found = {}
    for arm in plan.arms:
        colour, dash = plan.models.index(arm.model), plan.policies.index(arm.policy)
        if len(plan.policies) > len(plan.models):
            colour, dash = dash, colour
        found[arm] = Stroke(arm.title, theme.CATEGORIES[colour], _DASHES[dash])
    return found


def rounds_figure(simulation: Simulation, measure: str) -> Spec:
    """`measure` is a field of Round. Only the Gini has a value before the first round."""
    first, last, traces = int(measure != "gini"), simulation.plan.rounds, []
    for arm, stroke in arm_strokes(simulation.plan).items():
        values = [] if first else [simulation.start_gini]
        values += [getattr(each, measure) for each in simulation.rounds[arm]]
        traces.append(line(stroke, range(first, first + len(values)), values))
    x = {"range": [first - 0.2, last + 0.2], "dtick": -(-last // 5)}
    scales: Spec = {"gini": {"minallowed": 0, "maxallowed": 1}, "satisfaction": _FROM_ZERO}
    return _small_chart(traces, "Round", x, scales.get(measure, _SHARE))


def lorenz_figure(simulation: Simulation) -> Spec:
    items = np.linspace(0, 1, len(simulation.start_lorenz))
    even = line(Stroke("All items alike", theme.GRID), [0, 1], [0, 1])
    traces = [even, line(START, items, simulation.start_lorenz)]
    for arm, stroke in arm_strokes(simulation.plan).items():
        traces += [line(stroke, items, each.lorenz) for each in simulation.rounds[arm][-1:]]
    edges = axis("Share of all edges", **_SHARE)
    return _small_chart(traces, "Items, least popular first", _SHARE, edges)


def causal_figure(simulation: Simulation, arm: Arm) -> Spec:
    """The two loops, with one run's latest values. A link that its policy leaves open is grey."""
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
    links = [  # the start, the end, the sign and the colour
        ((44, 66), (28, 86), "+", theme.BAD),
        ((14, 71), (14, 29), "+", theme.BAD),
        ((28, 14), (44, 34), "+", theme.BAD),
        ((56, 66), (74, 86), "−", theme.GOOD),
        ((86, 71), (86, 29), "−", balancing),
        ((74, 14), (56, 34), "−", theme.GOOD if arm.policy in EXPLORING else theme.MUTED),
    ]
    notes = [
        label("Reinforcing", (28, 50), theme.BAD),
        label("Balancing" if arm.policy == "adaptive" else "Balancing (off)", (72, 50), balancing),
    ]
    for start, end, sign, colour in links:
        at = np.mean([start, end], 0).tolist()
        notes += arrow(start, end, colour), label(sign, at, colour, 18, bgcolor=theme.PAPER)
    for (name, at), value in zip(_CAUSES.items(), values, strict=True):
        notes.append(label(f"<b>{name}</b><br>{value}", at, bordercolor=theme.MUTED, borderpad=3))
    hidden = {"range": [-4, 104], "visible": False}
    return figure([], hidden, hidden, annotations=notes, margin=dict.fromkeys("lrtb", 0))


def negatives_figure(graph: Graph, negatives: Negatives, hidden: set[int]) -> Spec:
    """The hardest and the easiest negatives. Those in `hidden` are liked after all."""
    count, rows = len(negatives.items), []
    for rank, (item, push) in enumerate(zip(*negatives, strict=True), 1):
        if rank <= HARD or rank > count - EASY:
            colour, note = (theme.GOOD, " ✓ a hidden like") if item in hidden else (theme.ITEM, "")
            name = f"#{rank:,} {theme.shorten(graph.titles[item])}"
            rows.append((name, float(push), colour, f"{push:.3f}{note}"))
        elif rank == HARD + 1:
            rows.append(("…", 0, theme.ITEM, ""))
    names, pushes, colours, texts = zip(*rows, strict=True)
    title = "Push on it as a negative: σ(its score − a liked item's)"
    x = axis(title, range=[0, 1.35 * max(pushes)])
    return figure([bars(pushes, colours, texts)], x, rows_axis(names, 13))


def step_figure(step: Step, *, taken: bool) -> Spec:
    """A triple's three vectors in the plane, and where one step moves them."""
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
    arrows = [arrow(*move, startstandoff=9) for move in moves if taken and move[0] != move[1]]
    extent = 1.15 * float(max(1, abs(before).max(), abs(after).max()))
    scale = {"range": [-extent, extent], "constrain": "domain", "showgrid": True}
    scale |= {"zeroline": True, "zerolinecolor": theme.MUTED}
    return figure([points], scale, scale | {"scaleanchor": "x"}, annotations=arrows)
