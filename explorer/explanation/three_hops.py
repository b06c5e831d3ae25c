"""Every path of up to three hops from a user to a few items, summed and never listed.

A path is u → first → middle → i, and weighs Ã_uf · Ã_fm · Ã_mi. The first node is one of the user's
items or a friend, and the middle one is a person or a tag. A friend who has the item is two hops
from it, and counts as both the first and the middle node of that path.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from explorer.explanation.hops import weighted_edges
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.graph.nodes import adjacency, node_count

Weights = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class ThreeHops:
    graph: Graph
    user: int
    targets: list[int]  # items
    firsts: Indices  # nodes
    middles: Indices  # nodes
    is_direct: NDArray[np.bool_]  # whether a middle node stands for a friend's own edges
    onwards: sparse.csr_array  # Ã_uf · Ã_fn, from each first node to every node
    to_middles: sparse.csr_array  # the same, to the middle nodes alone
    to_targets: Weights  # Ã_mi, indexed [middle, target]

    @cached_property
    def is_person(self) -> NDArray[np.bool_]:
        return (self.middles < self.graph.n_users) & ~self.is_direct

    @cached_property
    def by_first(self) -> Weights:
        """The weight of all paths through each first node, indexed [first, target]."""
        return self.to_middles @ self.to_targets

    @cached_property
    def by_middle(self) -> Weights:
        return self.to_middles.sum(0)[:, None] * self.to_targets

    @cached_property
    def totals(self) -> Weights:
        """The weight of all paths to each target. For a new item, it is its entry in Ã² + Ã³."""
        return self.by_first.sum(0)

    def counts(self, through: NDArray[np.bool_]) -> Indices:
        """How many paths run through these middle nodes, indexed [first, target]."""
        last_steps = (self.to_targets > 0) & through[:, None]
        return self.to_middles.astype(bool) @ last_steps.astype(int)


def three_hops(graph: Graph, user: int, items: Indices, wanted: Sequence[int | None]) -> ThreeHops:
    """Sum the paths through `items`. An item that the user no longer has carries nothing."""
    targets = list(dict.fromkeys(int(item) for item in wanted if item is not None))
    friends = np.empty(0, int)
    if graph.links.friend_weight:
        friends = graph.friend_matrix[[user]].indices
    firsts = np.concatenate([graph.n_users + items, friends]).astype(int)
    rows = _rows_of_adjacency(graph, np.append(firsts, graph.n_users + np.array(targets, int)))
    from_firsts, from_targets = rows[: len(firsts)], rows[len(firsts) :]
    first_steps = from_firsts[:, [user]].toarray()[:, 0]
    onwards = sparse.csr_array(sparse.diags_array(first_steps) @ from_firsts)
    onwards.eliminate_zeros()

    middles = np.flatnonzero((onwards.sum(0) > 0) & (from_targets.sum(0) > 0))
    direct = sparse.diags_array(first_steps, format="csr")[:, len(items) :]
    is_direct = np.arange(len(middles) + len(friends)) >= len(middles)
    to_middles = sparse.hstack([onwards[:, middles], direct], format="csr")
    middles = np.concatenate([middles, friends])
    to_targets = from_targets[:, middles].toarray().T
    nodes = firsts, middles, is_direct
    return ThreeHops(graph, user, targets, *nodes, onwards, to_middles, to_targets)


def _rows_of_adjacency(graph: Graph, nodes: Indices) -> sparse.csr_array:
    """Without links every node asked for is an item, and building all of Ã can be spared."""
    if graph.links.carry_messages:
        return adjacency(graph)[nodes].astype(float)
    wanted = np.zeros(graph.n_items, bool)
    wanted[nodes - graph.n_users] = True
    users, items, weights = weighted_edges(graph, wanted[graph.items])
    rows = sparse.csr_array((weights, (items, users)), (graph.n_items, node_count(graph)))
    return rows[nodes - graph.n_users]
