"""Recent sales. Age is counted in edges and not in days, so a slow season still has some."""

import numpy as np
from numpy.typing import NDArray

from explorer.graph.derived import per_graph
from explorer.graph.graph import Graph

_PRIOR = 5  # Each item is given this many edges of average age, so one new edge is no trend.


def recent_sales(graph: Graph, window: float) -> NDArray[np.float32]:
    """Each item's edges, where one that is older than a share s of all counts e^(−s/window)."""
    graph = graph.timed
    weights = np.exp(-_ages(graph) / window)
    return np.bincount(graph.items, weights, graph.n_items).astype(np.float32)


def lift(graph: Graph, window: float) -> NDArray[np.float32]:
    """How much more of an item's edges are recent than is usual: above 1 for what is rising."""
    graph = graph.timed
    sales = recent_sales(graph, window)
    usual = sales.sum() / graph.n_edges
    return ((sales / usual + _PRIOR) / (graph.item_degrees + _PRIOR)).astype(np.float32)


@per_graph
def _ages(graph: Graph) -> NDArray[np.float64]:
    """Return, for each edge, the share of all edges that is newer."""
    assert graph.last_times is not None
    _, moments, counts = np.unique(graph.last_times, return_inverse=True, return_counts=True)
    return 1 - counts.cumsum()[moments] / graph.n_edges
