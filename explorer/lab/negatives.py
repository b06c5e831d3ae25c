"""Easy and hard negatives: how strongly BPR would push on each item that a user lacks."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit

from explorer import theme
from explorer.errors import InputError
from explorer.explanation.layers import Probe
from explorer.graph.generator import Floats
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.kernels.ranking import score_rows
from explorer.lab.figures.lines import Spec

HARD, EASY = 8, 6  # how many of each are drawn
_MOST_POSITIVES = 50


class Negatives(NamedTuple):
    items: Indices  # hardest first
    pushes: Floats  # σ(s_j − s_i), averaged over the user's items i


@torch.no_grad()
def negatives_of(probe: Probe, user: int) -> Negatives:
    graph, own = probe.graph, probe.graph.history(user)
    if not 0 < len(own) < graph.n_items:
        raise InputError("Pick a user who has one item and lacks another.")
    users = torch.tensor([user], device=probe.model.device)
    scores = score_rows(probe.scorer, users)[0].cpu().double().numpy()
    lacked = np.delete(np.arange(graph.n_items), own)
    items = lacked[np.argsort(-scores[lacked], kind="stable")]
    return Negatives(items, expit(scores[items, None] - scores[own[:_MOST_POSITIVES]]).mean(1))


def negatives_figure(graph: Graph, negatives: Negatives, hidden: set[int]) -> Spec:
    """Draw the hardest and the easiest negatives as bars. Those in `hidden` are liked after all."""
    count = len(negatives.items)
    ranks = [rank for rank in range(count) if rank < HARD or rank >= count - EASY]
    items, pushes = negatives.items[ranks].tolist(), negatives.pushes[ranks].tolist()
    names = [
        f"#{rank + 1:,} {theme.plain(theme.shorten(graph.titles[item]))}"
        for rank, item in zip(ranks, items, strict=True)
    ]
    rows = [row + (rank > row) for row, rank in enumerate(ranks)]  # a gap for those left out
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": rows,
        "x": pushes,
        "text": [
            f"{push:.3f} ✓ a hidden like" if item in hidden else f"{push:.3f}"
            for item, push in zip(items, pushes, strict=True)
        ],
        "textposition": "outside",
        "marker": {"color": [theme.GOOD if item in hidden else theme.ITEM for item in items]},
        "hoverinfo": "skip",
    }
    across: Spec = {"title": {"text": "Push on it as a negative: σ(its score − a liked item's)"}}
    across |= {"range": [0, 1.35 * max(pushes)], "fixedrange": True}
    down = {"tickvals": rows, "ticktext": names, "autorange": "reversed", "fixedrange": True}
    down |= {"showgrid": False, "zeroline": False, "tickfont": {"size": 13, "color": theme.INK}}
    return {"data": [bars], "layout": {"xaxis": across, "yaxis": down}}
