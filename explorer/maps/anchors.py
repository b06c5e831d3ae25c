"""Users and rare items take no part in the layout. Each is put amid its nearest laid-out items."""

import numpy as np
import torch
from torch import Tensor

from explorer.graph.graph import Graph
from explorer.maps.neighbours import best_of
from explorer.maps.nodes import drawn

ANCHORS = 6  # the items amid which a node is put

_MOST_EXACT_PAIRS = {False: 200_000, True: 100_000_000}  # by whether the map is settling
_SEEDS = 8
_SAME_ISLAND = 0.06  # of the map's radius


class Anchors:
    """The nearest items by cosine to each of `Drawn.anchored`, as positions in `Drawn.core`."""

    def __init__(self, graph: Graph, device: torch.device) -> None:
        self._count = min(ANCHORS, len(drawn(graph).core))
        self._seeds = torch.as_tensor(_seeds(graph), device=device)
        self._searches = 0
        self.nearest = self._seeds[:, : self._count]

    def search(self, anchored: Tensor, core: Tensor, neighbours: Tensor, settling: bool) -> None:
        """`core` has the laid-out items' unit vectors, and `neighbours` their nearest items."""
        if len(anchored) * len(core) <= _MOST_EXACT_PAIRS[settling]:
            self.nearest = best_of(anchored, core, self._count)
            return
        # Each node tries the neighbours of one of its anchors, and another node's anchors near it.
        self._searches += 1
        lead = self.nearest[:, self._searches % self._count]
        order = lead.argsort()
        alike = torch.empty_like(order).scatter_(0, order, order.roll(1))
        offered = [self.nearest, self.nearest[alike], neighbours[lead]]
        if settling or self._searches % 4 == 1:
            offered.append(self._seeds)
        self.nearest = best_of(anchored, core, self._count, torch.cat(offered, 1))

    def places(self, points: Tensor, radius: Tensor) -> Tensor:
        """The anchors' mean may lie between islands, so mean shift moves it to where most are."""
        anchors = points[:, self.nearest.T]
        places = (anchors.mean(1) + anchors[:, 0]) / 2
        for _ in range(3):
            distances = (anchors - places[:, None]).square().sum(0)
            weights = distances.add_((_SAME_ISLAND * radius) ** 2).pow_(-2)
            places = (anchors * weights).sum(1) / weights.sum(0)
        return places


def _seeds(graph: Graph) -> np.ndarray:
    """A user's search starts at some of their items, and an item's at those of one of its users."""
    rows, random = drawn(graph), np.random.default_rng(0)
    shares = random.random((len(rows.anchored), _SEEDS))
    anywhere = (shares * len(rows.core)).astype(int)
    if not graph.n_edges:
        return anywhere
    user_of = np.r_[np.arange(graph.n_users), np.zeros(graph.n_items, int)]
    user_of[graph.n_users + graph.items] = graph.users
    users = user_of[rows.nodes[rows.anchored], None]
    edges = graph.matrix.indptr[users] + (shares * graph.user_degrees[users]).astype(int)
    position = np.full(len(user_of), -1)
    position[rows.nodes[rows.core]] = np.arange(len(rows.core))
    own = position[graph.n_users + graph.items[edges.clip(max=graph.n_edges - 1)]]
    return np.where(own >= 0, own, anywhere)
