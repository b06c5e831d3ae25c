"""Losses, as functions of scores. A row holds one user's positives, or negatives."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from explorer.kernels.gradients import with_gradients
from explorer.kernels.strategy import strategy

_PAIRS_FOR_THE_VALUE = 1 << 15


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


def max_margin(
    positive: Tensor, negative: Tensor, weights: Tensor, margin: float, usable: Tensor | float = 1
) -> Tensor:
    """Σ weights[u, i] · mean_j max(0, negative[u, j] − positive[u, i] + margin). Masked as BPR."""
    with torch.no_grad():
        weights = weights / usable / negative.shape[1]
        to_positive, to_negative = [], torch.zeros_like(negative)
        value, excess = negative.new_zeros(()), torch.empty_like(negative)
        for column, weight in zip((positive - margin).unbind(1), weights.unbind(1), strict=True):
            value += weight @ torch.sub(negative, column[:, None], out=excess).relu_().sum(1)
            to_negative.addcmul_(excess.sign_(), weight[:, None])
            to_positive.append(excess.sum(1))
        gradient = -weights * torch.stack(to_positive, 1)
    return with_gradients(value, (positive, gradient), (negative, to_negative))


def info_nce(
    first: Tensor, second: Tensor, groups: Tensor, counts: Tensor, temperature: float
) -> Tensor:
    """The mean over nodes n of −log( exp(s_nn) / Σ_m exp(s_nm) ), with s_nm = first_n·second_m / τ.

    Rows have unit length. Each row of `groups` lists nodes, and `counts` says how much each one
    counts. The other nodes of n's group stand for those of all the groups.
    """
    with torch.no_grad():
        to_first, to_second = torch.zeros_like(first), torch.zeros_like(second)
        value = first.new_zeros(())
        at_once = strategy(first.device).at_once(groups.shape[1] ** 2)
        shares = (counts / counts.sum()).split(at_once)
        for nodes, count, share in zip(
            groups.split(at_once), (counts * len(groups)).split(at_once), shares, strict=True
        ):
            flat = nodes.flatten()
            queries = first.index_select(0, flat).view(*nodes.shape, -1).div_(temperature)
            keys = second.index_select(0, flat).view(*nodes.shape, -1)
            logits = queries @ keys.mT
            own = logits.diagonal(dim1=1, dim2=2).clone()
            logits.add_(count.log()[:, None]).diagonal(dim1=1, dim2=2).copy_(own)
            slopes, scale = logits.softmax(2), share[:, :, None]
            chances = slopes.diagonal(dim1=1, dim2=2)
            value -= (share * chances.clamp(min=1e-37).log()).sum()
            chances -= 1
            to_first.index_add_(0, flat, (slopes @ keys).mul_(scale / temperature).flatten(0, 1))
            to_second.index_add_(0, flat, (slopes.mT @ queries.mul_(scale)).flatten(0, 1))
    return with_gradients(value, (first, to_first), (second, to_second))
