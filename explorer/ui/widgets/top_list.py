"""The top-N list, as every page shows it."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from explorer.graph.graph import Graph
from explorer.ui.widgets.components import mount


def top_list(
    graph: Graph,
    items: Iterable[int],
    scores: Iterable[float] | None,
    *,
    key: str,
    before: Iterable[int] | Mapping[int, int] | None = None,
    hits: Collection[int] = (),
    marked: Collection[int] = (),
    selected: int | None = None,
    on_click: Callable[[int], None] | None = None,
    empty: str = "Nothing is left to recommend.",
) -> None:
    """List items by index, best first, with a bar for each score. A row is 26 pixels high.

    Rank moves are shown against the earlier list `before`, or its places by item, from 0.
    `hits` are ticked as held-out edges, `marked` items get a dot, and `on_click` receives an item's
    index before the rerun.
    """
    data = list_data(graph, items, scores, before, hits, marked, selected)
    data |= {"empty": empty, "clickable": on_click is not None}
    mount("top_list.js", data, key=key, on_event=on_click and (lambda event: on_click(event["on"])))


def list_data(
    graph: Graph,
    items: Iterable[int],
    scores: Iterable[float] | None,
    before: Iterable[int] | Mapping[int, int] | None = None,
    hits: Collection[int] = (),
    marked: Collection[int] = (),
    selected: int | None = None,
) -> dict[str, Any]:
    """What a feed can change."""
    ranked = [int(item) for item in items]
    values = [None] * len(ranked) if scores is None else [_finite(score) for score in scores]
    if before is None or isinstance(before, Mapping):
        earlier = before
    else:
        earlier = {int(item): rank for rank, item in enumerate(before)}
    rows = [
        {
            "item": item,
            "title": graph.titles[item],
            "score": score,
            "move": 0 if earlier is None else earlier[item] - rank if item in earlier else "new",
            "hit": item in hits,
            "marked": item in marked,
            "selected": bool(item == selected),
        }
        for rank, (item, score) in enumerate(zip(ranked, values, strict=True))
    ]
    return {"rows": rows, "moves": earlier is not None}


def _finite(score: float) -> float | None:
    """JSON has no other numbers."""
    return float(score) if math.isfinite(score) else None
