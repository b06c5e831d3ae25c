"""Passing vectors along the edges: Ã·E, and polynomials in Ã."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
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
        self.to_users = SparseRows.of(weights, device).balanced()
        self.to_items = SparseRows.of(by_item, device).balanced()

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

    def _horner(self, inner: Embeddings, terms: Sequence["_AddTerm"]) -> Embeddings:
        """For each term in turn, multiply by the matrix and add the term. No layer is stored.

        The two halves swap sides at each layer and never meet, so each is followed to its end
        while it is in the cache.
        """
        ends = list(inner)
        for side, half in enumerate(inner):
            for add_term in terms:
                side = 1 - side
                half = add_term((self.to_users, self.to_items)[side] @ half, side)
            ends[side] = half
        return Embeddings(*ends)


def rows_of(embeddings: Embeddings, nodes: Nodes) -> Embeddings:
    return Embeddings(*(h.index_select(0, rows) for h, rows in zip(embeddings, nodes, strict=True)))


_AddTerm = Callable[[Tensor, int], Tensor]


def _terms(lower: Sequence[float], vectors: Embeddings, at: Nodes | None = None) -> list[_AddTerm]:
    """For each coefficient, from the last, a function that adds that much of `vectors` in place."""

    def add(coefficient: float, total: Tensor, side: int) -> Tensor:
        if not coefficient:
            return total
        if at is None:
            return total.add_(vectors[side], alpha=coefficient)
        rows = total.index_select(0, at[side]).add_(vectors[side], alpha=coefficient)
        return total.index_copy_(0, at[side], rows)

    return [partial(add, coefficient) for coefficient in reversed(lower)]


def _plain(users: Tensor, items: Tensor) -> Embeddings:
    # Detached, so that embedding_bag skips the bookkeeping for a backward pass of its own.
    return Embeddings(users.detach().contiguous(), items.detach().contiguous())


class _Polynomial(torch.autograd.Function):
    """A polynomial in a symmetric matrix is symmetric, so its backward pass is itself."""

    @staticmethod
    def forward(ctx: Any, adjacency: Adjacency, lower: list[float], *halves: Tensor) -> Any:
        ctx.adjacency, ctx.lower = adjacency, lower
        start = _plain(*halves)
        return tuple(adjacency._horner(start, _terms(lower, start)))

    @staticmethod
    def backward(ctx: Any, *halves: Tensor) -> Any:
        gradient = _plain(*halves)
        return None, None, *ctx.adjacency._horner(gradient, _terms(ctx.lower, gradient))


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
        inner = adjacency._horner(start, _terms(lower[1:], start))
        cpu = start.users.device
        (add_own,) = _terms(lower[:1], rows_of(start, at))
        return (
            add_own(SparseRows.of(ctx.user_rows, cpu) @ inner.items, 0),
            add_own(SparseRows.of(ctx.item_rows, cpu) @ inner.users, 1),
        )

    @staticmethod
    def backward(ctx: Any, *halves: Tensor) -> Any:
        gradient = _plain(*halves)
        cpu = gradient.users.device
        add_first, *others = _terms(ctx.lower, gradient, ctx.at)
        inner = Embeddings(
            add_first(SparseRows.of(ctx.item_rows.T.tocsr(), cpu) @ gradient.items, 0),
            add_first(SparseRows.of(ctx.user_rows.T.tocsr(), cpu) @ gradient.users, 1),
        )
        return None, None, None, *ctx.adjacency._horner(inner, others)


def _select(matrix: SparseRows, rows: Tensor, width: int) -> sparse.csr_array:
    parts = (matrix.weights.numpy(), matrix.columns.numpy(), matrix.starts.numpy())
    return sparse.csr_array(parts, (len(matrix.starts) - 1, width))[rows.numpy()]
