"""Losses, as functions of scores. A row holds one user's positives, or negatives."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from explorer.kernels.gradients import with_gradients

_PAIRS_FOR_THE_VALUE = 1 << 17


def bpr(positive: Tensor, negative: Tensor, weights: Tensor, usable: Tensor | float = 1) -> Tensor:
    """Σ weights[u, i] · mean_j softplus(negative[u, j] − positive[u, i]).

    A negative of -inf is masked, and `usable` is the share of each row expected not to be. The
    gradient is exact. The value is only ever shown, and costs more than the gradient, so in a
    large batch it is estimated from each row's first negatives.
    """
    with torch.no_grad():
        weights = weights / usable
        some = negative[:, None, : max(1, _PAIRS_FOR_THE_VALUE // positive.numel())]
        value = (softplus(some - positive[:, :, None]).mean(2) * weights).sum()
        weights = weights / negative.shape[1]
        to_positive, to_negative = [], torch.zeros_like(negative)
        slopes = torch.empty_like(negative)
        for column, weight in zip(positive.unbind(1), weights.unbind(1), strict=True):
            torch.sub(negative, column[:, None], out=slopes).sigmoid_()
            to_negative.addcmul_(slopes, weight[:, None])
            to_positive.append(slopes.sum(1))
        gradient = -weights * torch.stack(to_positive, 1)
    return with_gradients(value, (positive, gradient), (negative, to_negative))


def pointwise(
    positive: Tensor, negative: Tensor, weights: Tensor, usable: Tensor | float = 1
) -> Tensor:
    """Binary cross-entropy: each positive is a 1, and each of its negatives a 0."""
    disliked = softplus(negative).sum(1, keepdim=True) / usable
    return ((softplus(-positive) + disliked) * weights).sum() / (1 + negative.shape[1])


def squared_norms(rows: Tensor, shares: Tensor) -> Tensor:
    """½ Σ shares[r] · ‖rows[r]‖²."""
    with torch.no_grad():
        gradient = rows * shares[:, None]
        value = gradient.flatten() @ rows.flatten() / 2
    return with_gradients(value, (rows, gradient))
