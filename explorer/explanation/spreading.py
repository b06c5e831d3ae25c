"""A user's signal as it spreads over the map, hop by hop."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from explorer.explanation.hops import UNREACHED, reach
from explorer.graph.graph import Graph
from explorer.graph.nodes import first_tag
from explorer.maps.nodes import NOT_DRAWN, drawn

MOST_HOPS = 6
NOT_REACHED = 7
LEVELS = 32
_PATHS_AT_EACH_HOP = 14


def spreading(
    graph: Graph, user: int, hops: int, listed: Iterable[int], stored: Graph | None = None
) -> dict[str, Any]:
    """Give the map a byte for each row, the number of nodes at each hop, and the strongest paths.

    A byte is LEVELS × the node's hop, plus the rank of its path weight within that hop. The paths
    lead to the `listed` items, and to each hop's heaviest nodes. If `graph` has You or a what-if,
    the map is of the `stored` graph, and the user's dot comes after its last row.
    """
    rows = drawn(stored or graph)
    row_of = rows.row_of.copy()
    if stored:
        if graph.n_users > stored.n_users:
            row_of = np.insert(row_of, user, NOT_DRAWN)
        row_of[user] = len(rows.nodes)
    walks = reach(graph, user, min(hops, MOST_HOPS))
    codes = np.where(walks.distances == UNREACHED, NOT_REACHED, walks.distances) * LEVELS
    ends = [graph.n_users + item for item in listed]
    for hop in range(1, walks.hops + 1):
        nodes = walks.first_reached(hop)
        # By the rank's logarithm, so that the few heaviest stand out from thousands.
        ranks = np.log1p(np.arange(len(nodes)) / 20)
        codes[nodes] += (LEVELS - 1 - (LEVELS - 1) * ranks / ranks.max(initial=4)).astype(int)
        ends += nodes[:_PATHS_AT_EACH_HOP].tolist()
    found = (path for end in dict.fromkeys(ends) for path in walks.strongest_paths(end, 1))
    placed = (row_of[_without_tags(graph, path.nodes)].tolist() for path in found)
    if stored and graph.n_users > stored.n_users:
        codes = np.delete(codes, user)
    return {
        "codes": codes[rows.nodes].astype(np.uint8),
        "counts": walks.counts.tolist(),
        "paths": [path for path in placed if NOT_DRAWN not in path],
        "linked": graph.links.carry_messages,
    }


def _without_tags(graph: Graph, nodes: tuple[int, ...]) -> list[int]:
    """A tag has no place on the map, so a path waits out that hop at the item before it."""
    return [node if node < first_tag(graph) else nodes[hop - 1] for hop, node in enumerate(nodes)]
