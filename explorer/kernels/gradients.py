"""Autograd functions for computations whose gradient we work out ourselves."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from explorer.kernels.strategy import strategy


def with_gradients(value: Tensor, *inputs_and_gradients: tuple[Tensor, Tensor]) -> Tensor:
    """Attach gradients that a loss computed beside its value, while its data was in the cache."""
    inputs, gradients = zip(*inputs_and_gradients, strict=True)
    return _WithGradients.apply(value, gradients, *inputs)


def symmetric(product: Callable[[Sequence[Tensor]], Any], parts: Sequence[Tensor]) -> Any:
    """Apply a product with a symmetric matrix, whose backward pass is the same product."""
    return _Symmetric.apply(product, *parts)


class _Symmetric(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, product: Callable, *parts: Tensor) -> Any:
        ctx.product = product
        return product(parts)

    @staticmethod
    def backward(ctx: Any, *parts: Tensor) -> Any:
        return None, *ctx.product(parts)


class _WithGradients(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, value: Tensor, gradients: tuple[Tensor, ...], *_: Tensor) -> Tensor:
        ctx.gradients = gradients
        return value.clone()

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Any:
        # Popped, so that a second backward pass fails instead of scaling them twice.
        gradients = vars(ctx).pop("gradients")
        if not strategy(upstream.device).asynchronous and upstream == 1:
            return None, None, *gradients
        return None, None, *(gradient.mul_(upstream) for gradient in gradients)
