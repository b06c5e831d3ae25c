"""What depth changes for one user, and how fast each depth learns, as data for `web/depths/`.

A line has `points`, a `colour` and a `tip`. One that has a `value` shows it at its end, after
any `label`. It may also have the `item` that it stands for, and a `look`.
"""

from collections.abc import Mapping, Sequence
from itertools import cycle
from math import ceil, floor, log10
from typing import Any

import numpy as np

from explorer import theme
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.training.metrics import TOP

MOST_LINES, MOST_LABELS = 30, 12
_RANK_TICKS = 1, 2, 5, 10, 20, 50, 100, 300, 1000, 3000, 10_000


def _ranks(ranking: Indices, n_items: int) -> Indices:
    """Each item's place from 1, or 0 if it is not ranked."""
    ranks = np.zeros(n_items, int)
    ranks[ranking] = np.arange(1, len(ranking) + 1)
    return ranks


def rank_lines(
    graph: Graph, rankings: Mapping[int, Indices], held_out: Indices, chosen: int, n: int
) -> dict[str, Any]:
    """A line for each held-out item, through its rank at each K. Ranks have a log scale."""
    ranks = {k: _ranks(ranking, graph.n_items) for k, ranking in rankings.items()}
    before, after = ranks[0], ranks[chosen]
    items = held_out[(before[held_out] > 0) & (after[held_out] > 0)]
    items = items[np.argsort(np.minimum(before, after)[items], kind="stable")]
    moves = np.sign(before - after)
    lines = [
        {
            "item": item,
            "points": [(k, log10(of[item])) for k, of in ranks.items() if of[item]],
            "colour": {1: theme.GOOD, 0: theme.MUTED, -1: theme.BAD}[moves[item]],
            "label": graph.titles[item],
            "value": f"{before[item]:,} → {after[item]:,}" if place < MOST_LABELS else None,
            "tip": graph.titles[item]
            + "".join(f"\nK={k}: rank {of[item]:,}" for k, of in ranks.items() if of[item]),
        }
        for place, item in enumerate(items[:MOST_LINES].tolist())
    ]
    climb, fall = (int((moves[items] == sign).sum()) for sign in (1, -1))
    note = f"From K=0 to K={chosen}, {climb:,} up and {fall:,} down."
    if len(items) > MOST_LINES:
        note += f" The best {MOST_LINES} are drawn."
    heights = [log10(n / 2), log10(n + 1), *(y for line in lines for _, y in line["points"])]
    top, bottom = min(heights), max(heights)
    ticks = [rank for rank in _RANK_TICKS if top <= log10(rank) <= bottom]
    return {
        "title": "Ranks of the held-out items.",
        "note": note if len(held_out) else "This user has none that a model could find.",
        "lines": lines,
        "band": log10(n + 0.5),
        "mark": chosen,
        "xAxis": {"range": [0, max(ranks)], "ticks": [(k, f"K={k}") for k in ranks]},
        "yAxis": {"range": [bottom, top], "ticks": [(log10(rank), f"{rank:,}") for rank in ticks]},
        "labelShare": 0.58,
    }


def curve_lines(
    curves: Mapping[int, Sequence[tuple[int, float]]], chosen: int, steps: int
) -> dict[str, Any]:
    """Each depth's validation recall by step."""
    colours = dict(zip(curves, cycle(theme.CATEGORIES))) | {0: theme.MUTED, chosen: theme.SELECTED}
    lines: list[dict[str, Any]] = [
        {"points": curve, "colour": colours[k], "tip": f"K={k}"}
        | {"value": f"K={k}  {curve[-1][1]:.4f}"}
        | {"look": "bold" if k in (0, chosen) else ""}
        for k, curve in curves.items()
        if curve
    ]
    recalls = [recall for line in lines for _, recall in line["points"]] or [0]
    low, high = floor(50 * min(recalls)) / 50, ceil(50 * max(recalls) + 1e-9) / 50
    ticks = [(tick, f"{tick:.2f}") for tick in (low, (low + high) / 2, high)]
    return {
        "title": f"Validation Recall@{TOP},",
        "note": "by which K is chosen.",
        "lines": lines,
        "xAxis": {"range": [0, steps], "ticks": [(0, "0"), (steps, f"{steps:,} steps")]},
        "yAxis": {"range": [low, high], "ticks": ticks},
        "labelShare": 0.22,
    }
