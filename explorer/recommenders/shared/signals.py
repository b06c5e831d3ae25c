"""A signal scores items from a user's history, in a way that splits exactly by that history."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.graph.weights import decay

Walk = Callable[[sparse.csr_array], Tensor]
"""From histories, as rows of weights on items, to a row of scores for each. It is linear.

Sparse products give an item's scores side by side in memory. Walks return a transposed view of
those, and all that follows keeps that layout, because transposing would cost more than the sums.
"""

_SCORES_AT_ONCE, _LANES = 1 << 21, 64


class Signal(NamedTuple):
    of_users: Callable[[Indices], Tensor]  # a row of scores for each, or one row for all
    of_history: Callable[[Tensor], Tensor]  # one row, for a new user with these items
    shares: Callable[[int, int], Tensor]  # what each of a user's items adds to one score


def from_walk(walk: Walk, graph: Graph, recent: float) -> Signal:
    """Make a signal that walks from histories weighed by recency. A new one comes oldest first."""
    histories = graph.matrix_of(graph.recency(recent))

    def of_history(items: Tensor) -> Tensor:
        weights = decay(np.arange(len(items))[::-1], 0 if graph.times is None else recent)
        row = weights, items.cpu().numpy(), [0, len(items)]
        return walk(sparse.csr_array(row, (1, graph.n_items)))[0]

    return Signal(
        lambda users: walk(histories[users]), of_history, partial(shares_of, walk, histories)
    )


def shares_of(walk: Walk, histories: sparse.csr_array, user: int, item: int) -> Tensor:
    own = histories[np.array([user])]
    if not own.nnz:
        return walk(own)[0, :0]
    apart = sparse.csr_array(
        (own.data, own.indices, np.arange(own.nnz + 1)), (own.nnz, own.shape[1])
    )
    some = blocks(np.arange(own.nnz), max(histories.shape))
    return torch.cat([walk(apart[rows])[:, item].clone() for rows in some])


def for_everyone(scores: np.ndarray, graph: Graph, device: torch.device) -> Signal:
    row = torch.as_tensor(scores, device=device)
    return Signal(
        lambda _: row[None],
        lambda _: row,
        lambda user, _: row.new_zeros(len(graph.history(user))),
    )


def spread_of(scores: Tensor) -> Tensor:
    """Return each row's standard deviation, or infinity for a constant row, which drops out."""
    mean = scores.mean(-1, keepdim=True)  # these passes take a fraction of the time of `std`
    spread = (scores - mean).square_().mean(-1, keepdim=True).sqrt_()
    return spread.masked_fill_(spread < 1e-9 + 1e-5 * mean.abs(), torch.inf)


def in_blocks(scores: Callable[[Indices], Tensor], users: Indices, graph: Graph) -> Tensor:
    """Score users in blocks, sized by the larger side of the graph, which a walk passes through."""
    parts = [scores(some) for some in blocks(users, max(graph.n_users, graph.n_items))]
    return parts[0] if len(parts) == 1 else torch.cat([part.T for part in parts], 1).T


def blocks(rows: Indices, width: int) -> Iterator[Indices]:
    """Cut the rows into blocks that stay in the CPU's cache at this width."""
    height = max(1, _SCORES_AT_ONCE // width // _LANES) * _LANES
    return (rows[first : first + height] for first in range(0, len(rows), height))
