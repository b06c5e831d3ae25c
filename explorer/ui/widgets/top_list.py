"""The top-N list, as every page shows it."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from explorer.graph.graph import Graph
from explorer.ui.widgets.components import mount


def top_list(
    *rows: Any, key: str, on_click: Callable[[int], None] | None = None, **marks: Any
) -> None:
    """Draw what `list_data` makes of these arguments. `on_click` receives an item's index."""
    data = list_data(*rows, **marks) | {"clickable": on_click is not None}
    data["empty"] = "Nothing is left to recommend."
    mount("top_list.js", data, key=key, on_event=on_click and (lambda event: on_click(event["on"])))


def list_data(
    graph: Graph,
    items: Iterable[int],
    scores: Iterable[float] | None,
    before: Iterable[int] | Mapping[int, int] | None = None,
    hits: Collection[int] = (),
    selected: int | None = None,
) -> dict[str, Any]:
    """The rows of a list of items, best first, with a bar for each score and a tick for `hits`.

    Moves are shown against the earlier list `before`, or against its places by item, from 0.
    """
    ranked = [int(item) for item in items]
    values = [math.nan] * len(ranked) if scores is None else map(float, scores)
    if not (before is None or isinstance(before, Mapping)):
        before = {int(item): rank for rank, item in enumerate(before)}
    rows = [
        {
            "item": item,
            "title": graph.titles[item],
            "score": score if math.isfinite(score) else None,
            "move": 0 if before is None else before[item] - rank if item in before else "new",
            "hit": item in hits,
            "selected": bool(item == selected),
        }
        for rank, (item, score) in enumerate(zip(ranked, values, strict=True))
    ]
    return {"rows": rows, "moves": before is not None}
