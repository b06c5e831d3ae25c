"""Sums into rows that repeat, with the same bits every time.

A GPU's threads would add floats to one place in a different order at each run.
"""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from explorer.kernels.sparse import SparseRows
from explorer.kernels.strategy import strategy

_FIXED_POINT = 2.0**60


def grouped(places: Tensor, weights: Tensor, count: int, repeats: int = 1) -> SparseRows:
    """The matrix of `count` rows that adds weights[n] · row n // repeats to row places[n]."""
    if not strategy(places.device).asynchronous:
        # Transposing is a stable counting sort, which takes a fraction of `sort`'s time.
        columns = np.arange(0, len(places) + 1, repeats, dtype=np.int32)
        entries = weights.numpy(), places.int().numpy(), columns
        matrix = sparse.csc_array(entries, (count, len(columns) - 1))
        return SparseRows.of(matrix.tocsr(), places.device)
    in_order, order = places.int().sort(stable=True)
    rows = torch.arange(count + 1, dtype=torch.int32, device=places.device)
    starts = torch.searchsorted(in_order, rows, out_int32=True)
    return SparseRows(starts, order.int() // repeats, weights.index_select(0, order))


def add_rows(total: Tensor, places: Tensor, rows: Tensor) -> Tensor:
    """total[places[n]] += rows[n], in place."""
    if not strategy(total.device).asynchronous:
        return total.index_add_(0, places, rows)
    return total.add_(grouped(places, rows.new_ones(len(rows)), len(total)) @ rows)


def take_rows(table: Tensor, places: Tensor) -> Tensor:
    """table[places], with gradients."""
    return _TakeRows.apply(table, places)


def sum_rows(rows: Tensor, places: Tensor, count: int) -> Tensor:
    """The sum of the rows at each of `count` places, with gradients."""
    return _SumRows.apply(rows, places, count)


def sum_shares(places: Tensor, shares: Tensor, count: int) -> Tensor:
    """Sum the shares by place. They are summed as integers, so that the order does not matter."""
    totals = torch.zeros(count, dtype=torch.int64, device=shares.device)
    totals.index_add_(0, places.flatten(), (shares * _FIXED_POINT).long().flatten())
    return totals / _FIXED_POINT


class _TakeRows(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, places: Tensor) -> Tensor:
        ctx.places, ctx.shape = places, table.shape
        return table.index_select(0, places)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return add_rows(gradient.new_zeros(ctx.shape), ctx.places, gradient.contiguous()), None


class _SumRows(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, places: Tensor, count: int) -> Tensor:
        ctx.places = places
        return add_rows(rows.new_zeros(count, rows.shape[1]), places, rows.detach().contiguous())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return gradient.index_select(0, ctx.places), None, None
