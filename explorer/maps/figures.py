"""The map of users and items."""

from collections.abc import Iterable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from explorer import theme
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.maps.projection import Map, Points

SMALL = 60  # up to this many nodes, marks are large and every node is named
MOST_NAMES = 120
MOST_STRONG = 5  # listed items that are named even where that hides other points
_LEGEND = {"orientation": "v", "x": 1, "y": 1, "yanchor": "top", "itemsizing": "constant"}
_HIDDEN_AXIS = {"visible": False, "automargin": False}

_Groups = tuple[dict[int, tuple[str, str]], Indices]
_groups: WeakKeyDictionary[Graph, _Groups] = WeakKeyDictionary()


def map_figure(
    flat: Map,
    *,
    user: int | None = None,
    item: int | None = None,
    history: Iterable[int] = (),
    listed: Iterable[int] = (),
    listed_as: str = "Recommended",
    legend: bool | None = None,
) -> dict[str, Any]:
    """Users as circles and items as squares, coloured by category.

    The selected `user` and `item` are ringed, the user's `history` is outlined, and `listed` items
    (such as their top N) are outlined in the selection's colour and named first. A point's
    `customdata` is `["user", index]` or `["item", index]`. `layout.meta["labels"]` lists names
    for the app to write beside their points, where they fit, most important first. By default,
    only a large map has a legend.
    """
    graph, small = flat.graph, len(flat.points) <= SMALL
    # One scale for all frames, so that a zoomed view stays on its subject as the vectors grow.
    scale = np.sqrt((flat.points**2).sum() / max(1, len(flat.points))) or 1.0
    users = _Nodes("user", flat.users, flat.user_points / scale, graph.user_ids[flat.users])
    items = _Nodes("item", flat.items, flat.item_points / scale, graph.titles[flat.items])
    size = 11 if small else 6
    listed = [int(index) for index in listed]
    chosen_user, chosen_item = users.find([user]), items.find([item])

    traces = [users.trace("Users", color=theme.USER, size=size, opacity=1 if small else 0.35)]
    for name, colour, rows in _categories(flat):
        traces.append(items.trace(name, rows, color=colour, size=size, opacity=0.85))
    traces += [
        items.outline("In history", items.find(history), theme.INK, size + 3, 0.8),
        items.outline(listed_as, items.find(listed), theme.SELECTED, size + 5, 2),
        users.trace(None, chosen_user, color=theme.USER, size=12),
        users.outline(None, chosen_user, theme.SELECTED, 20, 3),
        items.outline(None, chosen_item, theme.SELECTED, 20, 3),
    ]

    by_popularity = np.argsort(-graph.item_degrees[flat.items], kind="stable")[:MOST_NAMES]
    labels = users.labels(chosen_user, True, 13) | items.labels(chosen_item, True, 13)
    for more in (
        items.labels(items.find(listed[:MOST_STRONG]), not small, size // 2 + 5),
        items.labels(items.find(listed), gap=size // 2 + 5),
        users.labels(users.rows if small else [], gap=size),
        items.labels(by_popularity, gap=size),
    ):
        labels |= {key: label for key, label in more.items() if key not in labels}
    layout = {
        "xaxis": _HIDDEN_AXIS,
        "yaxis": _HIDDEN_AXIS | {"scaleanchor": "x"},
        "margin": {"l": 2, "r": 2, "t": 2, "b": 2},
        "showlegend": not small if legend is None else legend,
        "legend": _LEGEND,
        "uirevision": graph.digest,
        "meta": {"labels": list(labels.values())},
    }
    return {"data": traces, "layout": layout}


def map_caption(flat: Map) -> str:
    """What the map leaves out."""
    nodes, drawn = flat.graph.n_users + flat.graph.n_items, len(flat.points)
    parts = [] if flat.variance is None else [f"shows {flat.variance:.0%} of the variance"]
    if drawn < nodes:
        parts.append(f"{drawn:,} of {nodes:,} nodes")
    return " · ".join(parts)


def _categories(flat: Map) -> list[tuple[str, str, Indices]]:
    """The name, colour and rows of each group of items."""
    if flat.graph not in _groups:
        _groups[flat.graph] = _group_items(flat.graph)
    looks, group_of = _groups[flat.graph]
    drawn = group_of[flat.items]
    return [(*look, np.flatnonzero(drawn == group)) for group, look in looks.items()]


def _group_items(graph: Graph) -> _Groups:
    """Each group's name and colour, and each item's group. Rare categories share the last."""
    if graph.categories is None:
        return {0: ("Items", theme.ITEM)}, np.zeros(graph.n_items, int)
    common = graph.categories.value_counts().index.drop("Other", errors="ignore")
    common = common[: len(theme.CATEGORIES)]
    looks = dict(enumerate(zip(common, theme.CATEGORIES, strict=False)))
    return looks | {-1: ("Other", theme.MUTED)}, common.get_indexer(graph.categories)


class _Nodes:
    """The drawn users, or the drawn items. A row is a position among them."""

    def __init__(self, kind: str, indices: Indices, points: Points, names: Any) -> None:
        self.kind, self.indices, self.names = kind, indices.tolist(), names.tolist()
        self.points = points.round(3)
        self.rows = np.arange(len(indices))
        self.row_of = dict(zip(self.indices, range(len(indices)), strict=True))
        self.symbol = "circle" if kind == "user" else "square"

    def find(self, indices: Iterable[int | None]) -> Indices:
        return np.array([self.row_of[index] for index in indices if index in self.row_of], int)

    def trace(self, name: str | None, rows: Indices | None = None, **marker: Any) -> dict[str, Any]:
        chosen = (self.rows if rows is None else rows).tolist()
        return {
            "type": "scatter",
            "mode": "markers",
            "name": theme.plain(theme.shorten(name or "", 16)),
            "showlegend": name is not None,
            "x": self.points[chosen, 0].tolist(),
            "y": self.points[chosen, 1].tolist(),
            "text": [theme.plain(theme.shorten(self.names[row], 80)) for row in chosen],
            "customdata": [[self.kind, self.indices[row]] for row in chosen],
            "hoverinfo": "text",
            "marker": {"symbol": self.symbol} | marker,
        }

    def outline(
        self, name: str | None, rows: Indices, colour: str, size: int, width: float
    ) -> dict[str, Any]:
        marker = {"symbol": f"{self.symbol}-open", "line": {"width": width}}
        return self.trace(name, rows, color=colour, size=size, **marker)

    def labels(
        self, rows: Iterable[int], strong: bool = False, gap: int = 6
    ) -> dict[tuple, dict[str, Any]]:
        return {
            (self.kind, int(row)): {
                "of": [self.kind, self.indices[row]],
                "text": theme.shorten(self.names[row], 26),
                "strong": strong,
                "gap": gap,
            }
            for row in rows
        }
