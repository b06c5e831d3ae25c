"""Flat maps of embeddings."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explorer.graph.graph import Graph
from explorer.graph.ids import Indices

MOST_USERS = 300
MOST_ITEMS = 600

Points = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Map:
    """Positions for some or all of a graph's nodes, which are given by index."""

    graph: Graph
    users: Indices
    items: Indices
    user_points: Points
    item_points: Points
    variance: float | None  # the share of the vectors' variance that the plane holds

    @property
    def points(self) -> Points:
        return np.vstack([self.user_points, self.item_points])


def sample_nodes(graph: Graph) -> tuple[Indices, Indices]:
    """The users and items to draw: always the same for one graph, and all of a small one.

    Half of the items are the most popular, whose names people know. The rest are random.
    """
    random = np.random.default_rng(0)
    users = random.choice(graph.n_users, min(graph.n_users, MOST_USERS), replace=False)
    popular, others = np.split(np.argsort(-graph.item_degrees, kind="stable"), [MOST_ITEMS // 2])
    drawn = random.choice(others, min(len(others), MOST_ITEMS // 2), replace=False)
    return np.sort(users), np.union1d(popular, drawn)


def embedding_map(
    graph: Graph,
    user_vectors: ArrayLike,
    item_vectors: ArrayLike,
    *,
    previous: Map | None = None,
    with_users: Iterable[int] = (),
    with_items: Iterable[int] = (),
) -> Map:
    """Project users and items on their first two principal components, aligned with `previous`.

    `with_users` and `with_items` are drawn even if they are not in the sample. They do not steer
    the projection, so selecting a node moves no other.
    """
    user_table, item_table = np.asarray(user_vectors), np.asarray(item_vectors)
    users, items = sample_nodes(graph)
    centre, axes, variance = _principal_plane(np.vstack([user_table[users], item_table[items]]))
    users = np.union1d(users, np.fromiter(with_users, int))
    items = np.union1d(items, np.fromiter(with_items, int))
    points = (user_table[users] - centre) @ axes, (item_table[items] - centre) @ axes
    flat = Map(graph, users, items, *points, variance)
    return flat if previous is None else aligned(flat, previous)


def aligned(flat: Map, target: Map) -> Map:
    """Turn or mirror a map to lie as near as it can to `target`, matching nodes by id."""
    agreement = np.zeros((2, 2))
    for ids, points, target_ids, target_points in zip(
        _ids(flat),
        (flat.user_points, flat.item_points),
        _ids(target),
        (target.user_points, target.item_points),
        strict=True,
    ):
        matches = target_ids.get_indexer(ids)
        agreement += points[matches >= 0].T @ target_points[matches[matches >= 0]]
    left, _, right = np.linalg.svd(agreement)  # the orthogonal Procrustes problem
    turn = left @ right
    return replace(flat, user_points=flat.user_points @ turn, item_points=flat.item_points @ turn)


def _ids(flat: Map) -> tuple:
    return flat.graph.user_ids[flat.users], flat.graph.item_ids[flat.items]


def _principal_plane(vectors: NDArray[np.floating]) -> tuple[Points, Points, float]:
    """The centre, two axes and their share of the variance. (scikit-learn is slow to import.)"""
    centre = vectors.sum(axis=0, dtype=np.float64) / max(1, len(vectors))
    centred = vectors - centre
    spreads, directions = np.linalg.eigh(centred.T @ centred)
    axes = np.zeros((vectors.shape[1], 2))
    axes[:, : len(spreads)] = directions[:, :-3:-1]
    total = spreads.sum()
    return centre, axes, float(spreads[-2:].sum() / total) if total > 1e-18 else 1.0
