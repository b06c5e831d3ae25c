"""Nearest neighbours among embeddings, and the map that keeps them near."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from explorer.graph.ids import Indices
from explorer.maps.projection import Map, Points

Vectors = NDArray[np.floating]

_PERPLEXITY = 30
_ANCHORS = 3


def cosines(vectors: Vectors, to: Vectors) -> Vectors:
    """The cosine of each row with the vector `to`; 0 where either has no length."""
    lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(to)
    return vectors @ to / np.maximum(lengths, 1e-30)


def nearest(
    vectors: Vectors, to: Vectors, count: int, leave_out: int | None = None
) -> tuple[Indices, Vectors]:
    """The rows with the highest cosines, measured in all dimensions, and those cosines."""
    similar = cosines(vectors, to)
    best = np.argsort(-similar, kind="stable")[: count + 1]
    best = best[best != leave_out][:count]
    return best, similar[best]


def tsne_map(flat: Map, user_vectors: Vectors, item_vectors: Vectors) -> Map:
    """The same nodes by t-SNE on cosines. It starts from `flat`, and so faces the same way."""
    from sklearn.manifold import TSNE

    vectors = np.vstack([user_vectors[flat.users], item_vectors[flat.items]])
    spread = flat.points[:, 0].std()
    if len(vectors) < 4 or not spread:
        return flat
    points = TSNE(
        perplexity=min(_PERPLEXITY, (len(vectors) - 1) / 3),
        metric="cosine",
        init=flat.points / spread * 1e-4,
        max_iter=500,
        random_state=0,
    ).fit_transform(vectors)
    users, items = np.split(points - points.mean(0, dtype=float), [len(flat.users)])
    return replace(flat, user_points=users, item_points=items, variance=None)


def with_nodes(
    flat: Map, user_vectors: Vectors, item_vectors: Vectors, users: list[int], items: list[int]
) -> Map:
    """Add nodes to a t-SNE map, each amid its nearest drawn nodes, so that no other moves."""
    drawn = np.vstack([user_vectors[flat.users], item_vectors[flat.items]])

    def extended(
        indices: Indices, points: Points, vectors: Vectors, wanted: list[int]
    ) -> tuple[Indices, Points]:
        added = np.setdiff1d(np.array(wanted, int), indices)
        places = [flat.points[nearest(drawn, vectors[node], _ANCHORS)[0]] for node in added]
        return np.r_[indices, added], np.vstack([points, *(np.median(at, 0) for at in places)])

    all_users, user_points = extended(flat.users, flat.user_points, user_vectors, users)
    all_items, item_points = extended(flat.items, flat.item_points, item_vectors, items)
    return Map(flat.graph, all_users, all_items, user_points, item_points, flat.variance)
