"""What is selling now. Age is counted in edges, not days, so a slow season does not empty it."""

import numpy as np
from numpy.typing import NDArray

from explorer.graph.graph import Graph

_PRIOR = 5  # edges of the usual age, so that one new edge does not make a trend


def recent_sales(graph: Graph, window: float) -> NDArray[np.float32]:
    """Each item's edges, where one that is older than a share s of all counts e^(−s/window)."""
    graph = graph.timed
    assert graph.last_times is not None
    times = graph.last_times
    age = 1 - np.sort(times).searchsorted(times, side="right") / graph.n_edges
    return np.bincount(graph.items, np.exp(-age / window), graph.n_items).astype(np.float32)


def lift(graph: Graph, window: float) -> NDArray[np.float32]:
    """How much more of an item's edges are recent than is usual: above 1 for what is rising."""
    graph = graph.timed
    sales = recent_sales(graph, window)
    usual = sales.sum() / graph.n_edges
    return ((sales / usual + _PRIOR) / (graph.item_degrees + _PRIOR)).astype(np.float32)
