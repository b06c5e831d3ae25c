"""For losses that work out their gradients beside their value, while the data is in the cache."""

from typing import Any

import torch
from torch import Tensor


def with_gradients(value: Tensor, *inputs_and_gradients: tuple[Tensor, Tensor]) -> Tensor:
    """`value`, joined to autograd with the given gradient for each input."""
    inputs, gradients = zip(*inputs_and_gradients, strict=True)
    return _WithGradients.apply(value, gradients, *inputs)


class _WithGradients(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, value: Tensor, gradients: tuple[Tensor, ...], *_: Tensor) -> Tensor:
        ctx.gradients = gradients
        return value.clone()

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Any:
        # Popped, so that a second backward pass fails instead of scaling them twice.
        return None, None, *(gradient.mul_(upstream) for gradient in vars(ctx).pop("gradients"))
