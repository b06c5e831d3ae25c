"""What reaches a node at each hop, along how many walks, and along which ones most strongly.

A walk may double back, as messages do. Walks that are as short as can be never do, and the app
calls those paths. A walk's weight is the product of its edges' weights.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.graph.nodes import adjacency, node_count

UNREACHED = -1
FIRST_NEW_ITEMS = 3  # the hop at which a user first meets items that they do not have
FARTHEST_SOUGHT = 7


@dataclass(frozen=True)
class Walk:
    nodes: tuple[int, ...]
    weight: float


@dataclass(frozen=True, eq=False)
class Reach:
    """The walks from one node, summed and never listed. Arrays are indexed [hop, node]."""

    graph: Graph
    edges: sparse.csr_array  # Ã, or the part of it that was followed
    source: int
    weights: NDArray[np.float64]  # the source's row of Ãᵏ
    walks: NDArray[np.float64]  # its row of Aᵏ; floats, since counts soon pass 2⁶³
    best: NDArray[np.float64]  # the weight of the one strongest walk

    @property
    def hops(self) -> int:
        return len(self.weights) - 1

    @cached_property
    def distances(self) -> Indices:
        """The first hop at which each node is reached, or UNREACHED."""
        reached = self.walks > 0
        return np.where(reached.any(axis=0), reached.argmax(axis=0), UNREACHED)

    @cached_property
    def counts(self) -> Indices:
        """How many nodes are first reached at each hop."""
        return np.bincount(self.distances[self.distances != UNREACHED], minlength=self.hops + 1)

    def first_reached(self, hop: int) -> Indices:
        """The nodes at this distance, heaviest first."""
        nodes = np.flatnonzero(self.distances == hop)
        return nodes[np.argsort(-self.weights[hop, nodes], kind="stable")]

    def strongest_paths(self, target: int, limit: int) -> list[Walk]:
        """The `limit` heaviest of the shortest walks to `target`, heaviest first.

        They grow backwards from the target. `best` tells exactly how heavy each can become, so
        keeping `limit` of them at each step loses none.
        """
        if (hops := self.distances[target]) == UNREACHED:
            return []
        tails, weights = np.array([[target]]), np.ones(1)
        for hop in reversed(range(hops)):
            steps = self.edges[tails[:, 0]].tocoo()
            longer = weights[steps.row] * steps.data
            promise = longer * self.best[hop, steps.col]
            kept = np.argsort(-promise, kind="stable")[: min(limit, np.count_nonzero(promise))]
            tails = np.column_stack([steps.col[kept], tails[steps.row[kept]]])
            weights = longer[kept]
        return [Walk(tuple(n), w) for n, w in zip(tails.tolist(), weights.tolist(), strict=True)]


def reach(graph: Graph, source: int, hops: int, edges: sparse.csr_array | None = None) -> Reach:
    """Follow every walk of up to `hops` edges from the node `source`."""
    edges, size = adjacency(graph) if edges is None else edges, node_count(graph)
    weights, walks, best = np.zeros((3, hops + 1, size))
    weights[0, source] = walks[0, source] = best[0, source] = 1
    for hop in range(hops):
        frontier = np.flatnonzero(walks[hop])
        steps = edges[frontier].tocoo()
        senders, receivers = frontier[steps.row], steps.col
        weights[hop + 1] = np.bincount(receivers, weights[hop][senders] * steps.data, size)
        walks[hop + 1] = np.bincount(receivers, walks[hop][senders], size)
        np.maximum.at(best[hop + 1], receivers, best[hop][senders] * steps.data)
    return Reach(graph, edges, source, weights, walks, best)


def power_block(graph: Graph, nodes: Indices, hops: int) -> NDArray[np.float64]:
    """The entries of Ã⁰ … Ã^hops among these nodes, indexed [hop, row, column].

    Ã is symmetric, so a walk is two halves that meet, and short halves touch little of a graph.
    """
    ones = np.ones(len(nodes)), (np.arange(len(nodes)), nodes)
    halves = [sparse.csr_array(ones, (len(nodes), node_count(graph)))]
    for _ in range(-(-hops // 2)):
        halves.append(halves[-1] @ adjacency(graph))
    blocks = [halves[hop // 2] @ halves[hop - hop // 2].T for hop in range(hops + 1)]
    return np.stack([block.toarray() for block in blocks])


def reach_towards(
    graph: Graph, source: int, target: int | None, hops: int = FIRST_NEW_ITEMS
) -> Reach:
    """Follow at least `hops` hops, and more if that is what it takes to come to `target`."""
    walks = reach(graph, source, hops)
    if target is None or walks.distances[target] != UNREACHED or hops >= FARTHEST_SOUGHT:
        return walks
    return reach_towards(graph, source, target, hops + (1 if graph.links.carry_messages else 2))


def reach_between(graph: Graph, user: int, item: int) -> Reach:
    """Only the shortest paths from a user to an item. This spares building Ã for a large graph."""
    if graph.links.carry_messages:
        return reach_towards(graph, user, graph.n_users + item)
    steps = graph.matrix.T, graph.matrix  # from users to items, and back
    within = [np.arange(graph.n_users) == user]  # the users or the items that each hop can reach
    for hop in range(FARTHEST_SOUGHT):
        within.append(steps[hop % 2] @ within[-1] > 0)
        if hop % 2 == 0 and within[-1][item]:
            break
    within[-1] &= np.arange(graph.n_items) == item
    for hop in reversed(range(1, len(within) - 1)):
        within[hop] &= steps[hop % 2].T @ within[hop + 1] > 0
    on_paths = np.any(within[::2], 0)[graph.users] & np.any(within[1::2], 0)[graph.items]
    users, items, weights = weighted_edges(graph, on_paths)
    edges = sparse.csr_array((weights, (users, items + graph.n_users)), (node_count(graph),) * 2)
    return reach(graph, user, len(within) - 1, edges + edges.T)


def weighted_edges(
    graph: Graph, marked: NDArray[np.bool_]
) -> tuple[Indices, Indices, NDArray[np.float64]]:
    """The marked edges' users, items and entries in Ã."""
    edges = np.flatnonzero(marked)
    users, items = graph.users[edges], graph.items[edges]
    of_users, of_items = graph.strengths
    return users, items, graph.weights[edges] / np.sqrt(of_users[users] * of_items[items])
