"""Scores of chosen user-item pairs, without gathering a vector for every pair."""

from typing import Any

import torch
from torch import Tensor

from explorer.kernels.sparse import SparseRows
from explorer.kernels.strategy import strategy
from explorer.kernels.sums import grouped


def pair_scores(queries: Tensor, table: Tensor, chosen: Tensor) -> Tensor:
    """result[b, n] = queries[b] · table[chosen[b, n]], with gradients."""
    return _PairScores.apply(queries, table, chosen.int().contiguous())


class _PairScores(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, queries: Tensor, table: Tensor, chosen: Tensor) -> Tensor:
        ctx.save_for_backward(queries, table, chosen)
        # The sparse product has no room for more pairs than the whole matrix has cells.
        if strategy(queries.device).asynchronous or chosen.shape[1] > len(table):
            return torch.linalg.vecdot(table[chosen], queries[:, None])
        pattern = torch.sparse_csr_tensor(
            _row_starts(chosen),
            chosen.flatten(),
            queries.new_zeros(chosen.numel()),
            (len(queries), len(table)),
            check_invariants=False,
        )
        scores = torch.sparse.sampled_addmm(pattern, queries, table.T, beta=0)
        return scores.values().view(chosen.shape).clone()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        queries, table, chosen = (saved.detach() for saved in ctx.saved_tensors)
        weights, columns = gradient.flatten().contiguous(), chosen.flatten()
        by_query = SparseRows(_row_starts(chosen), columns, weights)
        by_row = grouped(columns, weights, len(table), chosen.shape[1])
        return by_query @ table, by_row @ queries, None


def _row_starts(chosen: Tensor) -> Tensor:
    rows, width = chosen.shape
    return torch.arange(rows + 1, dtype=torch.int32, device=chosen.device) * width
