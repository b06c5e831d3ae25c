"""What comes next: a walk from each item to those that followed it in other histories.

A_ij = Σ e^(−n/w), wherever j came n places after i
"""

from itertools import pairwise

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from explorer.graph.graph import Graph
from explorer.recommenders.shared.signals import Walk

_BACKWARDS = 0.4  # the weight of the items that came just before
_PRIOR = 5  # keeps a rare item's few sightings from counting as certain
_REACH = 3  # Past this many windows, a pair would weigh under 5%.
_MOST_PAIRS = 20_000_000
_ENTRIES_AT_ONCE = 1 << 19


def has_sequences(graph: Graph) -> bool:
    """Whether any user has edges at two different times."""
    graph = graph.timed
    if graph.times is None:
        return False
    return bool(((np.diff(graph.times) != 0) & (np.diff(graph.users) == 0)).any())


def transitions(graph: Graph, window: float) -> sparse.csr_array:
    """A + 0.4·Aᵀ, divided by (row sum + 5)^½ · (column sum + 5)^¼."""
    graph = graph.timed  # an edge without a time has no place in a sequence
    assert graph.times is not None
    # The items of one moment have no order, so they take one that does not follow their ids.
    order = np.lexsort((np.argsort(graph.item_tie_order)[graph.items], graph.times, graph.users))
    items = graph.items[order].astype(np.int32)
    later = graph.matrix.indptr[graph.users + 1] - 1 - np.arange(graph.n_edges)
    counts = np.minimum(later, int(np.ceil(_REACH * window)))
    while counts.sum() > _MOST_PAIRS and counts.max() > 1:
        counts = np.minimum(counts, counts.max() * 3 // 4)
    starts = np.concatenate([[0], counts.cumsum()]).astype(np.int32)
    gaps = np.arange(1, starts[-1] + 1, dtype=np.int32) - np.repeat(starts[:-1], counts)
    places = np.repeat(np.arange(graph.n_edges, dtype=np.int32), counts) + gaps
    weights = np.exp(gaps * np.float32(-1 / window), dtype=np.float32)
    followers = sparse.csr_array((weights, items[places], starts), (graph.n_edges, graph.n_items))
    ones, edges = np.ones(graph.n_edges, np.float32), np.arange(graph.n_edges, dtype=np.int32)
    ahead = sparse.csr_array((ones, (items, edges)), (graph.n_items, graph.n_edges)) @ followers
    both = (ahead + np.float32(_BACKWARDS) * ahead.T).tocsr()
    rows, columns = (both.sum(1) + _PRIOR) ** -0.5, (both.sum(0) + _PRIOR) ** -0.25
    both.data *= np.repeat(rows, np.diff(both.indptr)) * columns[both.indices]
    return both


def next_walk(graph: Graph, window: float, device: torch.device) -> Walk:
    matrix = transitions(graph, window)
    lengths = np.diff(matrix.indptr)

    def walk(histories: sparse.csr_array) -> Tensor:
        """histories @ matrix, by adding rows to a dense table: quicker than a sparse product."""
        scores = np.zeros(histories.shape, np.float32)
        ends = np.r_[0, lengths[histories.indices].cumsum()][histories.indptr]
        cuts = np.flatnonzero(np.diff(ends[:-1] // _ENTRIES_AT_ONCE)) + 1
        for first, last in pairwise([0, *cuts, len(scores)]):
            own = slice(histories.indptr[first], histories.indptr[last])
            rows = matrix[histories.indices[own]]
            rows.data *= np.repeat(histories.data[own], lengths[histories.indices[own]])
            starts = (ends[first : last + 1] - ends[first]).astype(rows.indices.dtype)
            by_user = sparse.csr_array((rows.data, rows.indices, starts), scores[first:last].shape)
            by_user.toarray(out=scores[first:last])  # This sums repeated entries.
        return torch.as_tensor(scores, device=device).T.contiguous().T

    return walk
