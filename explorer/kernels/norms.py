"""Scaling rows to unit length, in a third of the passes that autograd's own formula takes."""

from typing import Any

import torch
from torch import Tensor


def unit_rows(rows: Tensor) -> Tensor:
    """A row of zeros stays zero."""
    return _UnitRows.apply(rows)


class _UnitRows(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor) -> Tensor:
        lengths = torch.linalg.vector_norm(rows, dim=1, keepdim=True)
        inverse = torch.where(lengths > 1e-12, 1 / lengths, 0)
        unit = rows * inverse
        ctx.save_for_backward(unit, inverse)
        return unit

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        unit, inverse = ctx.saved_tensors
        result = gradient * unit
        along = result.sum(1, keepdim=True)
        return torch.addcmul(gradient, unit, along, value=-1, out=result).mul_(inverse)
