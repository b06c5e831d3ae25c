"""What the matrix pictures need: an order that shows groups, and each user's first picks."""

import numpy as np

from explorer.explanation.hidden import FIRST_PLACES, hidden_items
from explorer.explanation.hops import power_block
from explorer.explanation.layers import Probe
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices

_HOPS_COMPARED = 8


def grouped(graph: Graph, nodes: Indices) -> Indices:
    """The nodes in an order that puts those with like neighbourhoods side by side."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    reach = power_block(graph, nodes, _HOPS_COMPARED).sum(0).round(9)
    return nodes[leaves_list(linkage(reach, "average", metric="cosine"))]


def score_marks(
    probe: Probe, users: Indices, items: Indices, test: Graph | None
) -> list[list[str]]:
    """A dot on each edge. On each user's first picks a star, or with `test` a tick or a cross."""
    marks = np.full((len(users), probe.graph.n_items), "")
    for row, user in zip(marks, users.tolist(), strict=True):
        picks = probe.top(user, FIRST_PLACES)[0]
        row[probe.graph.history(user)] = "•"
        if test is None or probe.graph.user_ids[user] not in test.user_ids:
            row[picks] = "★"
        else:
            row[picks] = np.where(np.isin(picks, hidden_items(probe.graph, test, user)), "✓", "✗")
    return marks[:, items].tolist()
