"""The feedback loop's measures by round, and its Lorenz curves."""

import numpy as np

from explorer import theme
from explorer.lab.feedback import Arm, Plan, Simulation
from explorer.lab.figures.lines import Spec, Stroke, line, small_chart

_DASHES = ("solid", "dot", "dash")
START = Stroke("At the start", theme.MUTED)
_SHARE = {"range": [-0.03, 1.03], "tickformat": ".0%"}


def strokes(plan: Plan) -> dict[Arm, Stroke]:
    """Models get colours and policies get dashes, unless there are more policies than models."""
    models, policies = list(plan.models), list(plan.policies)
    found = {}
    for arm in plan.arms:
        colour, dash = models.index(arm.model), policies.index(arm.policy)
        if len(policies) > len(models):
            colour, dash = dash, colour
        found[arm] = Stroke(arm.title, theme.CATEGORIES[colour], _DASHES[dash])
    return found


def rounds_figure(simulation: Simulation, measure: str) -> Spec:
    """`measure` is a field of Round. Only the Gini has a value before the first round."""
    first, last = int(measure != "gini"), simulation.plan.rounds
    traces = []
    for arm, stroke in strokes(simulation.plan).items():
        values = [] if first else [simulation.start_gini]
        values += [getattr(each, measure) for each in simulation.rounds[arm]]
        traces.append(line(stroke, range(first, first + len(values)), values))
    steps = {"range": [first - 0.2, last + 0.2], "dtick": -(-last // 5)}
    if measure in ("coverage", "tail_share"):
        return small_chart(traces, "Round", steps, _SHARE)
    scale = {"rangemode": "tozero"} if first else {}
    return small_chart(
        traces, "Round", steps, scale if simulation.rounds_done else {"range": [0, 1]}
    )


def lorenz_figure(simulation: Simulation) -> Spec:
    items = np.linspace(0, 1, len(simulation.start_lorenz))
    even = line(Stroke("All items alike", theme.GRID), [0, 1], [0, 1])
    traces = [even, line(START, items, simulation.start_lorenz)]
    for arm, stroke in strokes(simulation.plan).items():
        traces += [line(stroke, items, each.lorenz) for each in simulation.rounds[arm][-1:]]
    edges = _SHARE | {"title": {"text": "Share of all edges"}}
    return small_chart(traces, "Items, least popular first", _SHARE, edges)
