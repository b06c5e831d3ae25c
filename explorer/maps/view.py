"""Maps as the browser's component takes them: names and colours once, and bytes for each frame."""

from typing import Any

import numpy as np

from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.maps.colours import graph_colourings
from explorer.maps.mapper import Map
from explorer.maps.nodes import Drawn, drawn
from explorer.maps.regions import Region, Regions

ALL = slice(None)
LAYOUTS = {"neighbours": "t-SNE", "pca": "PCA"}
MEANING = "Each point is an embedding. Near ones are alike; long distances mean little."
UNIT = 10_000  # a place travels as two 16-bit numbers of these parts of the map's radius


def graph_data(graph: Graph, rows: Indices | slice = ALL) -> dict[str, Any]:
    """What every frame of this graph shares, for these of the map's rows."""
    nodes = drawn(graph).nodes[rows]
    users, items = nodes[nodes < graph.n_users], nodes[nodes >= graph.n_users] - graph.n_users
    titled = not graph.titles.equals(graph.item_ids)
    colourings = {
        key: each | ({"codes": each["codes"][rows]} if "codes" in each else {})
        for key, each in graph_colourings(graph).items()
    }
    return {
        "graph": graph.digest,
        "users": len(users),
        "names": graph.user_ids[users].tolist() + graph.titles[items].tolist(),
        "itemIds": graph.item_ids[items].tolist() if titled else None,
        "degrees": drawn(graph).degrees[rows],
        "leastDegree": drawn(graph).least_degree,
        "sizes": dot_sizes(drawn(graph))[rows],
        "colourings": colourings,
        "small": drawn(graph).small,
    }


def dot_sizes(rows: Drawn) -> np.ndarray:
    """Each row's diameter, in tenths of a typical item's. Items grow with their degree."""
    sizes = np.full(len(rows.nodes), 10 if rows.small else 7, np.uint8)
    if not rows.small:
        degrees = rows.degrees[rows.core] + 1
        sizes[len(rows.users) :] = 6
        sizes[rows.core] = (10 * (degrees / np.median(degrees)) ** 0.36).clip(7, 24).round()
    return sizes


def frame_data(
    flat: Map, layout: str = "neighbours", *, shrink: bool = False, rows: Indices | slice = ALL
) -> dict[str, Any]:
    """With `shrink`, over-smoothing shows: alike vectors merge, and the map shrinks with them."""
    points = flat.collapsed if shrink and flat.collapsed is not None else flat.points
    points = (flat.pca if layout == "pca" else points)[rows].astype(np.float32)
    named = layout != "pca"  # on that plane, regions lie on top of each other
    return {
        "points": (points * UNIT).round().astype(np.int16),
        "size": flat.spread if shrink else None,
        "regionOf": flat.regions.of[rows],
        "regions": _named_for(flat.regions, rows),
        "places": _named_for(flat.places, rows) if flat.places else [],
        "named": named,
    }


def _named_for(found: Regions, rows: Indices | slice) -> list[Region]:
    """A region that has none of these rows loses its name, and keeps its number."""
    sizes = np.bincount(found.of[rows], minlength=len(found.regions))
    return [each if sizes[at] else each._replace(name="") for at, each in enumerate(found.regions)]


def meaning(graph: Graph, layout: str = "neighbours", variance: float | None = None) -> str:
    """What distances do and do not mean, and what is left out."""
    rows, text = drawn(graph), MEANING
    if layout == "pca":
        held = "" if variance is None else f": {variance:.0%} of the variance"
        text = f"The two widest directions{held}. Far points differ; near ones may too."
    if len(rows.nodes) < len(rows.row_of):
        text += f" A sample: {len(rows.nodes):,} of {len(rows.row_of):,} nodes."
    return text
