"""Which nodes a map draws, and in what order: its rows are users, then items."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from explorer.graph.derived import per_graph
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices

MOST_NODES = 200_000
SMALL = 60  # up to this many nodes, every one is named
NOT_DRAWN = -1
_WELL_KNOWN = 5  # With fewer edges, an item's vector says little more than who its users are.
_FEWEST_LAID_OUT, _LEAST_SHARE_OF_EDGES = 100, 2 / 3


@dataclass(frozen=True, eq=False)
class Drawn:
    users: Indices
    items: Indices
    nodes: Indices  # each row's number among all nodes, as in `graph.nodes`
    row_of: Indices  # each node's row, or NOT_DRAWN
    degrees: Indices  # of each row
    least_degree: int  # of the items that are laid out
    core: Indices  # the rows of those items
    anchored: Indices  # the other rows, which are put beside them

    @property
    def small(self) -> bool:
        return len(self.nodes) <= SMALL

    @property
    def core_items(self) -> Indices:
        return self.items[self.core - len(self.users)]

    def rows(self, nodes: Iterable[int]) -> list[int]:
        """The nodes' rows. Nodes that are not drawn are skipped."""
        rows = self.row_of[np.fromiter(nodes, int)]
        return rows[rows != NOT_DRAWN].tolist()


@per_graph
def drawn(graph: Graph) -> Drawn:
    """Every node, or a fixed sample in which half of the items are the most popular."""
    users, items = np.arange(graph.n_users), np.arange(graph.n_items)
    if len(users) + len(items) > MOST_NODES:
        random = np.random.default_rng(0)
        count = min(len(items), max(MOST_NODES // 2, MOST_NODES - len(users)))
        popular, others = np.split(np.argsort(-graph.item_degrees, kind="stable"), [count // 2])
        items = np.union1d(popular, random.choice(others, count - len(popular), replace=False))
        users = np.sort(random.choice(users, MOST_NODES - count, replace=False))
    nodes = np.r_[users, items + graph.n_users]
    row_of = np.full(graph.n_users + graph.n_items, NOT_DRAWN)
    row_of[nodes] = np.arange(len(nodes))
    degrees = np.r_[graph.user_degrees[users], graph.item_degrees[items]]
    least = 0 if len(nodes) <= SMALL else _least_degree(degrees[len(users) :])
    is_core = (nodes >= graph.n_users) & (degrees >= least)
    core, anchored = np.flatnonzero(is_core), np.flatnonzero(~is_core)
    return Drawn(users, items, nodes, row_of, degrees, least, core, anchored)


def _least_degree(degrees: Indices) -> int:
    """Rare items would make an island for each of their users, so they do not shape the map.

    In sparse data the bar is lowered, until enough items pass it.
    """
    for least in range(_WELL_KNOWN, 1, -1):
        kept = degrees[degrees >= least]
        if len(kept) >= _FEWEST_LAID_OUT and kept.sum() >= _LEAST_SHARE_OF_EDGES * degrees.sum():
            return least
    return int(degrees.any())
