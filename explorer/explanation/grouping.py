"""Sorting a history into a few groups of similar items."""

import numpy as np
from scipy import sparse

from explorer.explanation.layers import Vectors, unit_length
from explorer.graph.ids import Indices

GROUPS = 4
MOST_APART = 5  # in a history of up to this many items, each is a group of its own
_STARTS, _ROUNDS, _DIMENSIONS = 6, 12, 12


def group_items(vectors: Vectors, degrees: Indices) -> list[Indices]:
    """Cluster the items, and return the rows in each group.

    Taking away the mean leaves what sets these items apart from each other. Well-known items
    count for more, since their vectors are better learned.
    """
    if len(vectors) <= MOST_APART:
        return [np.array([row]) for row in range(len(vectors))]
    units = unit_length(vectors.astype(float))
    labels = _k_means(unit_length(units - units.mean(0)), np.log1p(np.maximum(degrees, 1)))
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def audience_vectors(audiences: sparse.csr_array) -> Vectors:
    """Make vectors for a model that has none, from the main ways in which items' users differ."""
    overlap = np.sqrt(audiences.power(2).sum(1))
    units = sparse.diags_array(1 / np.where(overlap > 0, overlap, 1)) @ audiences
    vectors = np.random.default_rng(0).normal(size=(units.shape[0], _DIMENSIONS))
    for _ in range(3):
        vectors = units @ (units.T @ np.linalg.qr(vectors).Q)
    return vectors


def _k_means(points: Vectors, weights: np.ndarray) -> Indices:
    """Weighted k-means, taking the best of a few seeded starts.

    Importing scikit-learn's would take longer than all the rest of an explanation.
    """
    random, best = np.random.default_rng(0), (np.inf, np.zeros(len(points), int))
    for _ in range(_STARTS):
        centres = points[random.choice(len(points), GROUPS, False, weights / weights.sum())]
        for _ in range(_ROUNDS):
            distances = (centres**2).sum(1) - 2 * points @ centres.T
            labels = distances.argmin(1)
            members = (labels == np.arange(GROUPS)[:, None]) * weights
            centres = members @ points / members.sum(1, keepdims=True).clip(1e-12)
        if (spread := weights @ distances.min(1)) < best[0] - 1e-9:
            best = spread, labels
    return best[1]
