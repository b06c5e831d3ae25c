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

from explorer.kernels.gradients import symmetric
from explorer.kernels.locality import Numbering, by_locality, select
from explorer.kernels.sparse import SparseRows
from explorer.kernels.strategy import strategy

# Bytes of vectors past which renumbering pays. For all rows it also costs a copy of the vectors.
_RENUMBER_AT_ROWS, _RENUMBER_ALL_ROWS = 8 << 20, 48 << 20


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
        self.to_users = SparseRows.tuned(weights, device)
        self.to_items = replace(
            SparseRows.tuned(by_item, device),
            weights=self.to_users.weights.index_select(0, self._edges_by_item),
        )
        self._may_renumber = not strategy(device).asynchronous
        self._renumbered: Numbering | None = None

    def with_halves(self, to_users: SparseRows, to_items: SparseRows) -> Self:
        """Return a copy that multiplies by these two matrices."""
        other = copy(self)
        other.to_users, other.to_items = to_users, to_items
        other._may_renumber, other._renumbered = False, None
        return other

    def reweighted(self, weights: Tensor) -> Self:
        """The same edges with other weights, given in the order of W's entries."""
        return self.with_halves(
            replace(self.to_users, weights=weights),
            replace(self.to_items, weights=weights.index_select(0, self._edges_by_item)),
        )

    def take_weights(self, other: "Adjacency") -> None:
        """Overwrite the weights of a `reweighted` copy, where a captured step will find them."""
        self.to_users.weights.copy_(other.to_users.weights)
        self.to_items.weights.copy_(other.to_items.weights)

    def step(self, embeddings: Embeddings) -> Embeddings:
        """Compute one layer, ÃE, for users and items."""
        return self.polynomial(embeddings, (0.0, 1.0))

    def polynomial(
        self, start: Embeddings, coefficients: Sequence[float], at: Nodes | None = None
    ) -> Embeddings:
        """Σ_k coefficients[k]·Ãᵏ·start, with gradients. With `at`, only those distinct rows."""
        used = up_to_degree(coefficients)
        if not (degree := len(used) - 1):
            result = start if at is None else rows_of(start, at)
            return result if used[0] == 1 else result.map(lambda half: half * used[0])
        if at is not None and not strategy(start.users.device).asynchronous:
            numbering = self._numbering(start, degree, _RENUMBER_AT_ROWS)
            return Embeddings(*_PolynomialAtRows.apply(numbering, used, at, *start))
        numbering = self._numbering(start, degree, _RENUMBER_ALL_ROWS)
        result = Embeddings(*symmetric(partial(_horner, numbering, used), start))
        return result if at is None else rows_of(result, at)

    def _numbering(self, start: Embeddings, degree: int, worth_it: int) -> Numbering:
        halves = self.to_users, self.to_items
        if self._may_renumber and degree > 1 and start.users.nbytes + start.items.nbytes > worth_it:
            if self._renumbered is None and torch.is_grad_enabled():  # Only training repays it.
                self._renumbered = by_locality(halves)
            if self._renumbered:
                return self._renumbered
        return Numbering(halves, halves, halves)


def rows_of(embeddings: Embeddings, nodes: Nodes) -> Embeddings:
    return Embeddings(*(h.index_select(0, rows) for h, rows in zip(embeddings, nodes, strict=True)))


def up_to_degree(coefficients: Sequence[float]) -> Sequence[float]:
    """Drop the trailing zeros, whose layers need not be computed."""
    return coefficients[: 1 + max((k for k, value in enumerate(coefficients) if value), default=0)]


def _plain(halves: Sequence[Tensor]) -> list[Tensor]:
    # Detached, so that embedding_bag skips the bookkeeping for a backward pass of its own.
    return [half.detach().contiguous() for half in halves]


def _horner(matrix: Numbering, coefficients: Sequence[float], halves: Sequence[Tensor]) -> Any:
    """Multiply by the matrix and add a term, once for each layer. No layer is stored.

    The two halves swap sides at each layer and never meet, so each is followed to its end while it
    is in the cache.
    """
    outer = _plain(halves)
    inner = [matrix.enter(side, half) for side, half in enumerate(outer)]
    ends = list(outer)
    for side, half in enumerate(inner):
        factor = coefficients[-1]
        for k in reversed(range(len(coefficients) - 1)):
            side = 1 - side
            rows, own = (matrix.within, inner) if k else (matrix.leaving, outer)
            half, factor = rows[side].times(half, factor, own[side], coefficients[k]), 1
        ends[side] = half.detach()  # a view of a larger buffer could not be changed in place
    return tuple(ends)


class _PolynomialAtRows(torch.autograd.Function):
    """Computes the last layer only at a batch's rows, and starts the backward pass from them.

    The result is exact, and no whole table is ever added or scaled. Only a CPU uses this, because
    the number of edges at the rows varies, which would make a GPU wait.
    """

    @staticmethod
    def forward(
        ctx: Any, matrix: Numbering, coefficients: Sequence[float], at: Nodes, *halves: Tensor
    ) -> Any:
        start, (first, *middle, last) = _plain(halves), coefficients
        ctx.matrix, ctx.coefficients, ctx.at = matrix, coefficients, at
        ctx.inner_at = [matrix.inner(side, rows) for side, rows in enumerate(at)]
        ctx.edges = [select(matrix.leaving[s], at[s], len(start[1 - s])) for s in (0, 1)]
        totals = [half.index_select(0, at[side]).mul_(first) for side, half in enumerate(start)]
        for side, half in enumerate(start):
            for k, share in enumerate(middle):
                side = 1 - side
                half = (matrix.within if k else matrix.entering)[side] @ half
                totals[side].add_(half.index_select(0, ctx.inner_at[side]), alpha=share)
            totals[1 - side].add_(
                SparseRows.of(ctx.edges[1 - side], half.device) @ half, alpha=last
            )
        return tuple(totals)

    @staticmethod
    def backward(ctx: Any, *halves: Tensor) -> Any:
        gradient, (*lower, last) = _plain(halves), ctx.coefficients
        ends = list(gradient)
        for side, half in enumerate(gradient):
            rows, half = SparseRows.of(ctx.edges[side].T.tocsr(), half.device), half * last
            for k in reversed(range(len(lower))):
                side = 1 - side
                half, at = rows @ half, (ctx.inner_at if k else ctx.at)[side].long()
                half.index_copy_(
                    0, at, half.index_select(0, at).add_(gradient[side], alpha=lower[k])
                )
                rows = (ctx.matrix.within if k > 1 else ctx.matrix.leaving)[1 - side]
            ends[side] = half.detach()
        return None, None, None, *ends
