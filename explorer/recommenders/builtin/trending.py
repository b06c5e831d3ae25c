"""Recent best sellers, for everyone: the list that a shop already has.

    ŷ_ui = Σ_{edges e of i} exp(−s_e / w)

s_e is the share of all edges that are newer than e. As age is counted in edges and not in days,
a slow season still has recent sales.
"""

import numpy as np
from pydantic import Field

from explorer.graph.derived import per_graph
from explorer.graph.graph import Graph
from explorer.recommenders.abilities import NEEDS_TIMES
from explorer.recommenders.builtin.popularity import Popularity
from explorer.recommenders.settings import Settings

_PRIOR = 5  # Each item is given this many edges of average age, so one new edge is no trend.


class TrendingSettings(Settings):
    window: float = Field(gt=0, description="w: the share of the edges that counts as recent")


class Trending(Popularity):
    name = "trending"
    tunes = ("window",)
    abilities = (NEEDS_TIMES,)
    settings: TrendingSettings

    def score_newcomer(self) -> np.ndarray:
        return recent_sales(self.graph, self.settings.window)


@per_graph
def recent_sales(graph: Graph, window: float) -> np.ndarray:
    graph = graph.timed
    weights = np.exp(-_shares_newer(graph) / window)
    return np.bincount(graph.items, weights, graph.n_items).astype(np.float32)


def lift(graph: Graph, window: float) -> np.ndarray:
    """How much more of an item's edges are recent than is usual: above 1 for what is rising."""
    sales, graph = recent_sales(graph, window), graph.timed
    usual = sales.sum() / graph.n_edges
    return ((sales / usual + _PRIOR) / (graph.item_degrees + _PRIOR)).astype(np.float32)


@per_graph
def _shares_newer(graph: Graph) -> np.ndarray:
    assert graph.last_times is not None
    _, moments, counts = np.unique(graph.last_times, return_inverse=True, return_counts=True)
    return 1 - counts.cumsum()[moments] / graph.n_edges
