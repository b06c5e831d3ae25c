"""Flat maps of embeddings."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike, NDArray

from explorer.graph.graph import Graph
from explorer.graph.ids import Indices

MOST_USERS = 300
MOST_ITEMS = 600

Points = NDArray[np.float64]


class Plane(NamedTuple):
    centre: Points
    axes: Points

    def project(self, vectors: NDArray[np.floating]) -> Points:
        return (vectors - self.centre) @ self.axes


@dataclass(frozen=True, eq=False)
class Map:
    """Positions for some or all of a graph's nodes, which are given by index."""

    graph: Graph
    users: Indices
    items: Indices
    user_points: Points
    item_points: Points
    variance: float | None  # the share of the vectors' variance that the plane holds
    plane: Plane | None = None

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
    plane, variance = _principal_plane(np.vstack([user_table[users], item_table[items]]))
    points = plane.project(user_table[users]), plane.project(item_table[items])
    flat = Map(graph, users, items, *points, variance, plane)
    flat = flat if previous is None else aligned(flat, previous)
    return with_nodes(flat, user_table, item_table, with_users, with_items)


def with_nodes(
    flat: Map,
    user_vectors: ArrayLike,
    item_vectors: ArrayLike,
    users: Iterable[int],
    items: Iterable[int],
) -> Map:
    """The map with these nodes too, projected on the same plane."""
    assert flat.plane, "only a linear map can take in further nodes"
    all_users = np.union1d(flat.users, np.fromiter(users, int))
    all_items = np.union1d(flat.items, np.fromiter(items, int))
    return replace(
        flat,
        users=all_users,
        items=all_items,
        user_points=flat.plane.project(np.asarray(user_vectors)[all_users]),
        item_points=flat.plane.project(np.asarray(item_vectors)[all_items]),
    )


def aligned(flat: Map, target: Map) -> Map:
    """Turn or mirror a map to lie as near as it can to `target`, matching nodes by id."""
    agreement = np.zeros((2, 2))
    for (ids, nodes, points), (their_ids, their_nodes, their_points) in zip(
        _sides(flat), _sides(target), strict=True
    ):
        renumbered = nodes if ids is their_ids else their_ids.get_indexer(ids[nodes])
        _, rows, their_rows = np.intersect1d(renumbered, their_nodes, return_indices=True)
        agreement += points[rows].T @ their_points[their_rows]
    left, _, right = np.linalg.svd(agreement)  # the orthogonal Procrustes problem
    turn = left @ right
    return replace(
        flat,
        user_points=flat.user_points @ turn,
        item_points=flat.item_points @ turn,
        plane=flat.plane and Plane(flat.plane.centre, flat.plane.axes @ turn),
    )


def _sides(flat: Map) -> list[tuple[pd.Index, Indices, Points]]:
    return [
        (flat.graph.user_ids, flat.users, flat.user_points),
        (flat.graph.item_ids, flat.items, flat.item_points),
    ]


def _principal_plane(vectors: NDArray[np.floating]) -> tuple[Plane, float]:
    """The plane of the first two principal components, and its share of the variance."""
    # In torch: scikit-learn is slow to import, and numpy's threads would fight a training's.
    centre = vectors.sum(axis=0, dtype=np.float64) / max(1, len(vectors))
    centred = torch.from_numpy(vectors - centre)
    spreads, directions = (part.numpy() for part in torch.linalg.eigh(centred.T @ centred))
    axes = np.zeros((vectors.shape[1], 2))
    axes[:, : len(spreads)] = directions[:, :-3:-1]
    total = spreads.sum()
    return Plane(centre, axes), float(spreads[-2:].sum() / total) if total > 1e-18 else 1.0
