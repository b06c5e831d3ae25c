"""Passing vectors along the edges: Ã·E, and polynomials in Ã."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from explorer.kernels.sparse import SparseRows


class Embeddings(NamedTuple):
    """A row per user and a row per item. Apart, each half's product stays in the cache."""

    users: Tensor
    items: Tensor

    def map(self, change: Callable[[Tensor], Tensor]) -> "Embeddings":
        return Embeddings(change(self.users), change(self.items))


class Nodes(NamedTuple):
    """Indices of some users and some items."""

    users: Tensor
    items: Tensor


class Adjacency:
    """The symmetric matrix [[0, W], [Wᵀ, 0]], for a user-by-item matrix W of edge weights."""

    def __init__(self, weights: sparse.csr_array, device: torch.device) -> None:
        edges = np.arange(weights.nnz, dtype=np.int32)
        by_item = sparse.csr_array(
            (edges, weights.indices, weights.indptr), weights.shape
        ).T.tocsr()
        self._edges_by_item = torch.as_tensor(by_item.data, device=device)
        by_item.data = weights.data[by_item.data]
        self.to_users = SparseRows.of(weights, device)
        self.to_items = SparseRows.of(by_item, device)

    def reweighted(self, weights: Tensor) -> Self:
        """The same edges with other weights, given in the order of W's entries."""
        other = copy(self)
        other.to_users = replace(self.to_users, weights=weights)
        other.to_items = replace(self.to_items, weights=weights[self._edges_by_item])
        return other

    def step(self, embeddings: Embeddings) -> Embeddings:
        """One layer: both sides at once."""
        return self.polynomial(embeddings, (0.0, 1.0))

    def polynomial(
        self, start: Embeddings, coefficients: Sequence[float], at: Nodes | None = None
    ) -> Embeddings:
        """Σ_k coefficients[k]·Ãᵏ·start, with gradients. With `at`, only those distinct rows."""
        degree = max((k for k, value in enumerate(coefficients) if value), default=0)
        leading = coefficients[degree]
        if degree and at is not None and start.users.device.type == "cpu":
            monic = [value / leading for value in coefficients[:degree]]
            result = Embeddings(*_PolynomialAtRows.apply(self, monic, at, *start))
        else:
            result = start
            if degree:
                monic = [value / leading for value in coefficients[:degree]]
                result = Embeddings(*_Polynomial.apply(self, monic, *start))
            if at is not None:
                result = rows_of(result, at)
        return result if leading == 1 else result.map(lambda half: half * leading)

    def _times(self, embeddings: Embeddings) -> Embeddings:
        return Embeddings(self.to_users @ embeddings.items, self.to_items @ embeddings.users)

    def _horner(self, start: Embeddings, lower: Sequence[float]) -> Embeddings:
        """The polynomial with these lower coefficients and a leading 1. No layer is stored."""
        result = start
        for coefficient in reversed(lower):
            result = _add_to(self._times(result), start, coefficient)
        return result


def rows_of(embeddings: Embeddings, nodes: Nodes) -> Embeddings:
    return Embeddings(*(h.index_select(0, rows) for h, rows in zip(embeddings, nodes, strict=True)))


def _add_to(total: Embeddings, term: Embeddings, coefficient: float) -> Embeddings:
    if coefficient:
        for half, addition in zip(total, term, strict=True):
            half.add_(addition, alpha=coefficient)
    return total


def _plain(users: Tensor, items: Tensor) -> Embeddings:
    # Detached, so that embedding_bag skips the bookkeeping for a backward pass of its own.
    return Embeddings(users.detach().contiguous(), items.detach().contiguous())


class _Polynomial(torch.autograd.Function):
    """A polynomial in a symmetric matrix is symmetric, so its backward pass is itself."""

    @staticmethod
    def forward(ctx: Any, adjacency: Adjacency, lower: list[float], *start: Tensor) -> Any:
        ctx.adjacency, ctx.lower = adjacency, lower
        return tuple(adjacency._horner(_plain(*start), lower))

    @staticmethod
    def backward(ctx: Any, *gradient: Tensor) -> Any:
        return None, None, *ctx.adjacency._horner(_plain(*gradient), ctx.lower)


class _PolynomialAtRows(torch.autograd.Function):
    """The last layer only at a batch's rows, and the backward pass started from them. Exact.

    For the CPU alone: the number of edges at the rows varies, and would make a GPU wait.
    """

    @staticmethod
    def forward(
        ctx: Any, adjacency: Adjacency, lower: list[float], at: Nodes, *halves: Tensor
    ) -> Any:
        start = _plain(*halves)
        ctx.adjacency, ctx.lower, ctx.at = adjacency, lower, at
        ctx.user_rows = _select(adjacency.to_users, at.users, len(start.items))
        ctx.item_rows = _select(adjacency.to_items, at.items, len(start.users))
        inner = adjacency._horner(start, lower[1:])
        cpu = start.users.device
        last = Embeddings(
            SparseRows.of(ctx.user_rows, cpu) @ inner.items,
            SparseRows.of(ctx.item_rows, cpu) @ inner.users,
        )
        return tuple(_add_to(last, rows_of(start, at), lower[0]))

    @staticmethod
    def backward(ctx: Any, *halves: Tensor) -> Any:
        gradient = _plain(*halves)
        cpu = gradient.users.device
        result = Embeddings(
            SparseRows.of(ctx.item_rows.T.tocsr(), cpu) @ gradient.items,
            SparseRows.of(ctx.user_rows.T.tocsr(), cpu) @ gradient.users,
        )
        for done, coefficient in enumerate(reversed(ctx.lower)):
            if done:
                result = ctx.adjacency._times(result)
            for half, rows, addition in zip(result, ctx.at, gradient, strict=True):
                half[rows] += coefficient * addition
        return None, None, None, *result


def _select(matrix: SparseRows, rows: Tensor, width: int) -> sparse.csr_array:
    parts = (matrix.weights.numpy(), matrix.columns.numpy(), matrix.starts.numpy())
    return sparse.csr_array(parts, (len(matrix.starts) - 1, width))[rows.numpy()]
