"""The log-sum-exp of users' scores against shared samples of items, a block of users at a time."""

from collections.abc import Sequence

import torch
from torch import Tensor

from explorer.kernels.propagation import Embeddings


def sampled_logsumexp(
    unit: Embeddings, blocks: Sequence[Tensor], samples: Tensor, weights: Tensor, sharpness: float
) -> tuple[Tensor, Embeddings]:
    """The value and gradient of Σ_u weights[u] · log Σ_j exp(sharpness · unit_u · unit_j).

    Each user is in one of `blocks`, and j runs over that block's row of `samples`. No maximum is
    subtracted, so the sharpness must be at most 50.
    """
    gradient = Embeddings(torch.empty_like(unit.users), torch.zeros_like(unit.items))
    sums = torch.empty_like(weights)
    for users, items in zip(blocks, samples, strict=True):
        queries = unit.users.index_select(0, users).mul_(sharpness)
        keys = unit.items.index_select(0, items)
        exponentials = (queries @ keys.T).exp_()
        sums[users] = total = exponentials.sum(1)
        # The softmax's division is applied to the narrow factors, not to the wide scores.
        scale = (weights[users] / total)[:, None]
        gradient.users.index_copy_(0, users, (exponentials @ keys).mul_(scale * sharpness))
        gradient.items.index_add_(0, items, exponentials.T @ queries.mul_(scale))
    return weights @ sums.log(), gradient
