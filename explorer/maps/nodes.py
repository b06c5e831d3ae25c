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


@dataclass(frozen=True, eq=False)
class Drawn:
    users: Indices
    items: Indices
    nodes: Indices  # each row's number among all nodes, as in `graph.nodes`
    row_of: Indices  # each node's row, or NOT_DRAWN

    @property
    def small(self) -> bool:
        return len(self.nodes) <= SMALL

    def rows(self, nodes: Iterable[int]) -> list[int]:
        """The rows of those of the nodes that are drawn."""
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
    return Drawn(users, items, nodes, row_of)
