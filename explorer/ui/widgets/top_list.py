"""The top-N list, as every page shows it."""

import math
from collections.abc import Callable, Collection, Iterable

from explorer.graph.graph import Graph
from explorer.ui.widgets.components import mount


def top_list(
    graph: Graph,
    items: Iterable[int],
    scores: Iterable[float] | None,
    *,
    key: str,
    before: Iterable[int] | None = None,
    hits: Collection[int] = (),
    marked: Collection[int] = (),
    selected: int | None = None,
    on_click: Callable[[int], None] | None = None,
    empty: str = "Nothing is left to recommend.",
    hurried: bool = False,
) -> None:
    """List items by index, best first, with a bar for each score. A row is 26 pixels high.

    Rank moves are shown against the earlier list `before`. `hits` are ticked as held-out edges,
    `marked` items get a dot, and `on_click` receives an item's index before the rerun. Rows of a
    `hurried` list jump instead of sliding.
    """
    ranked = [int(item) for item in items]
    values = [None] * len(ranked) if scores is None else [_finite(score) for score in scores]
    earlier = None if before is None else {int(item): rank for rank, item in enumerate(before)}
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
    data = {"rows": rows, "moves": earlier is not None, "empty": empty, "hurried": hurried}
    data["clickable"] = on_click is not None
    mount("top_list.js", data, key=key, on_event=on_click and (lambda event: on_click(event["on"])))


def _finite(score: float) -> float | None:
    """JSON has no other numbers."""
    return float(score) if math.isfinite(score) else None
