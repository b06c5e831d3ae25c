"""Why more layers are not always better: users grow alike, because Ãᵏ is a low-pass filter."""

from dataclasses import dataclass
from itertools import count

import numpy as np
import torch
from scipy import sparse

from explorer.explanation.layers import Floats, Vectors, unit_length
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.graph.nodes import adjacency
from explorer.progress import SILENT, Progress
from explorer.recommenders.builtin.lightgcn import LightGCN
from explorer.recommenders.settings import MOST_LAYERS

# The curves run past the deepest K on offer, to show where they are heading.
DEPTHS = (*range(MOST_LAYERS + 1), 12, 16, 24, 32, 48, 64)
MOST_FOR_ALL_EIGENVALUES = 1500  # nodes on the smaller side
LEADING_EIGENVALUES = 16
_MOST_EDGES_PASSED = 100_000_000  # over all layers, so a large graph's curves end sooner


@dataclass(frozen=True)
class Smoothing:
    """The mean cosine between two users whom a path joins, at each depth."""

    depths: list[int]
    last_layer: list[float]
    average: list[float]
    pieces: int  # connected components that have an edge; no message passes between them


@torch.no_grad()
def smoothing(model: LightGCN, progress: Progress = SILENT) -> Smoothing | None:
    """Propagate the model's starting vectors ever deeper. None unless two users share an item.

    Users are compared with users alone, because the two sides swap vectors in each layer.
    """
    from scipy.sparse.csgraph import connected_components

    graph = model.graph
    if graph.item_degrees.max(initial=0) < 2:
        return None
    pieces = connected_components(adjacency(graph.linked(0, 0)), directed=False)[1][: graph.n_users]
    deepest = max(MOST_LAYERS + 4, _MOST_EDGES_PASSED // graph.n_edges)
    depths = [depth for depth in DEPTHS if depth <= deepest]
    curves = Smoothing(depths, [], [], len(np.unique(pieces[graph.user_degrees > 0])))
    layer, total = model.start, torch.zeros_like(model.start.users)
    for depth in range(depths[-1] + 1):
        progress(depth / (depths[-1] + 1))
        layer = model.adjacency.step(layer) if depth else layer
        total += layer.users
        if depth in depths:
            for curve, users in ((curves.last_layer, layer.users), (curves.average, total)):
                curve.append(_mean_cosine(users.detach().cpu().numpy(), pieces))
    return curves


def _mean_cosine(vectors: Vectors, pieces: Indices) -> float:
    """Average over the pairs within each piece without forming any, as |Σz|² holds every z·z′."""
    directions, sizes = unit_length(vectors.astype(float)), np.bincount(pieces)
    sums = sparse.csr_array((np.ones(len(pieces)), (pieces, np.arange(len(pieces))))) @ directions
    return float(((sums**2).sum() - (directions**2).sum()) / (sizes @ (sizes - 1)))


def spectrum(graph: Graph, progress: Progress = SILENT) -> Floats:
    """Ã's eigenvalues in ascending order, or for a large graph only the outermost.

    They are the singular values of its user-item block with both signs, and zeros.
    """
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
    return np.sort(np.concatenate([-singular, zeros, singular]))
