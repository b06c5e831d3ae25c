"""Why more layers are not always better: users grow alike, because Ãᵏ is a low-pass filter."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import torch
from numpy.typing import NDArray

from explorer.explanation.layers import Vectors, unit_length
from explorer.graph.graph import Graph
from explorer.progress import SILENT, Progress
from explorer.recommenders.builtin.lightgcn import LightGCN
from explorer.recommenders.settings import MOST_LAYERS

# Past the deepest K on offer, to show where the curves are heading.
DEPTHS = (*range(MOST_LAYERS + 1), 12, 16, 24, 32, 48, 64)
MOST_FOR_ALL_EIGENVALUES = 1500  # nodes on the smaller side
LEADING_EIGENVALUES = 16
_MOST_EDGES_PASSED = 100_000_000  # over all layers, so a large graph's curves end sooner


@dataclass(frozen=True)
class Smoothing:
    """The mean cosine between two different users, at each depth."""

    depths: list[int]
    last_layer: list[float]
    average: list[float]


@dataclass(frozen=True)
class Spectrum:
    eigenvalues: NDArray[np.float64]  # of Ã, ascending
    complete: bool  # otherwise only those largest in size


@torch.no_grad()
def smoothing(
    model: LightGCN,
    depths: Sequence[int] | None = None,
    progress: Progress = SILENT,
) -> Smoothing | None:
    """Propagate the model's starting vectors ever deeper. None unless two users have an edge.

    Users are compared with users alone: the two sides swap vectors in each layer.
    """
    active = model.graph.user_degrees > 0
    if active.sum() < 2:
        return None
    if depths is None:
        deepest = max(MOST_LAYERS + 4, _MOST_EDGES_PASSED // model.graph.n_edges)
        depths = [depth for depth in DEPTHS if depth <= deepest]
    curves = Smoothing(sorted(depths), [], [])
    layer, total = model.start, torch.zeros_like(model.start.users)
    for depth in range(max(depths) + 1):
        progress(depth / (max(depths) + 1))
        layer = model.adjacency.step(layer) if depth else layer
        total += layer.users
        if depth in depths:
            for curve, users in ((curves.last_layer, layer.users), (curves.average, total)):
                curve.append(mean_cosine(users.detach().cpu().numpy()[active]))
    return curves


def mean_cosine(vectors: Vectors) -> float:
    """Over all pairs of different rows, without forming a pair: |Σz|² holds every z·z′."""
    directions = unit_length(vectors)
    total = directions.sum(axis=0, dtype=np.float64)
    pairs = len(vectors) * (len(vectors) - 1)
    return float((total @ total - np.count_nonzero(directions.any(axis=1))) / pairs)


def spectrum(graph: Graph, progress: Progress = SILENT) -> Spectrum:
    """Ã's eigenvalues: its user-item block's singular values with both signs, and zeros."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    block = graph.normalised if graph.n_users <= graph.n_items else graph.normalised.T
    fewer, more = block.shape
    complete = fewer <= MOST_FOR_ALL_EIGENVALUES
    if complete:
        squares = np.linalg.eigvalsh((block @ block.T).toarray())
    else:
        products = count()

        def times(vector: Vectors) -> Vectors:
            progress(1 - 0.97 ** next(products))  # how many it takes is not known beforehand
            return block @ (block.T @ vector)

        operator = LinearOperator((fewer, fewer), times, dtype=block.dtype)
        first = np.random.default_rng(0).normal(size=fewer)
        squares = eigsh(
            operator, LEADING_EIGENVALUES, v0=first, tol=2e-2, return_eigenvectors=False
        )
    singular = squares.astype(np.float64).clip(0, 1) ** 0.5
    zeros = np.zeros(more - fewer if complete else 0)
    return Spectrum(np.sort(np.concatenate([-singular, zeros, singular])), complete)


def filter_gain(
    weights: Sequence[float], eigenvalues: NDArray[np.floating]
) -> NDArray[np.floating]:
    """Σ α_k λᵏ: how much of each eigenvector the embedding keeps."""
    return np.polynomial.polynomial.polyval(eigenvalues, weights)
