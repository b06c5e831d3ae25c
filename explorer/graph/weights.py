"""How much each edge counts. Models and views both take their weights from here."""

from typing import TYPE_CHECKING, Literal

import numpy as np

from explorer.errors import InputError
from explorer.graph.events import Amounts
from explorer.graph.ids import Indices

if TYPE_CHECKING:
    from explorer.graph.graph import Graph

Weighting = Literal["none", "count", "rating", "recency"]

RECENT_ITEMS = 32  # h, for propagation by recency


def edge_weights(graph: "Graph", scheme: Weighting) -> Amounts:
    """A positive weight for each edge."""
    if reason := why_not_weighted(graph, scheme):
        raise InputError(reason)
    if scheme == "count":
        amounts = graph.counts if graph.quantities is None else graph.quantities
        return np.log2(1 + amounts).astype(np.float32)
    if scheme == "rating":
        return _by_rating(graph)
    if scheme == "recency":
        return recency(graph, RECENT_ITEMS)
    return np.ones(graph.n_edges, np.float32)


def why_not_weighted(graph: "Graph", scheme: Weighting) -> str | None:
    if scheme == "rating" and graph.ratings is None:
        return "Weighing edges by rating needs a rating column, and this graph has none."
    if scheme == "recency" and graph.times is None:
        return "Weighing edges by recency needs a time column, and this graph has none."
    return None


def recency(graph: "Graph", recent: float) -> Amounts:
    """Each edge's `decay`; 1 without times."""
    if graph.times is None:
        return np.ones(graph.n_edges, np.float32)
    return decay(graph.newer_edges, recent)


def decay(newer: Indices, recent: float) -> Amounts:
    """(1 + n/h)^−1.5 for an item that n of the user's others came after; 1 where h is 0."""
    return ((1 + newer / (recent or np.inf)) ** -1.5).astype(np.float32)


def _by_rating(graph: "Graph") -> Amounts:
    """The share of the top rating. A scale that reaches 0 is first moved to start at 1."""
    assert graph.ratings is not None
    known = graph.ratings[~np.isnan(graph.ratings)]
    if not len(known):
        return np.ones(graph.n_edges, np.float32)
    ratings = np.nan_to_num(graph.ratings, nan=known.mean())
    ratings = ratings - known.min() + 1 if known.min() <= 0 else ratings
    return ratings / ratings.max()
