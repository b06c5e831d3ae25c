"""The formulas for how much an edge counts. `Graph.weights` applies them."""

from typing import Literal

import numpy as np

from explorer.graph.events import Amounts
from explorer.graph.ids import Indices

Weighting = Literal["none", "count", "rating", "recency"]

RECENT_ITEMS = 32  # h, for propagation by recency


def by_count(counts: Indices | Amounts) -> Amounts:
    return np.log2(1 + counts).astype(np.float32)


def by_rating(ratings: Amounts) -> Amounts:
    """The share of the top rating. A scale that reaches 0 is first moved to start at 1."""
    known = ratings[~np.isnan(ratings)]
    if not len(known):
        return np.ones(len(ratings), np.float32)
    ratings = np.nan_to_num(ratings, nan=known.mean())
    if known.min() <= 0:
        ratings = ratings - known.min() + 1
    return ratings / ratings.max()


def decay(newer: Indices, recent: float) -> Amounts:
    """(1 + n/h)^−1.5 for an item that n of the user's others came after; 1 where h is 0."""
    return ((1 + newer / (recent or np.inf)) ** -1.5).astype(np.float32)
