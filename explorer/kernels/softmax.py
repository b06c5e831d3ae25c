"""The log-sum-exp of users' scores against samples of items, each shared by a block of users."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from explorer.kernels.propagation import Embeddings
from explorer.kernels.strategy import strategy
from explorer.kernels.sums import add_rows

# With this many scores in a step, the samples' noise is far above bfloat16's rounding.
_WORTH_BFLOAT16 = 1 << 18


def sampled_logsumexp(
    unit: Embeddings, order: Tensor, samples: Tensor, weights: Tensor, sharpness: float
) -> tuple[Tensor, Embeddings]:
    """The value and gradient of Σ_u weights[u] · log Σ_j exp(sharpness · unit_u · unit_j).

    `order` deals the users into equal blocks, and j runs over their block's row of `samples`. No
    maximum is subtracted, so the sharpness must be at most 50.
    """
    how, (blocks, width) = strategy(order.device), samples.shape
    rough = how.bfloat16 and len(order) * width >= _WORTH_BFLOAT16
    narrow = torch.bfloat16 if rough else torch.float32
    spare = (0, -len(order) % blocks)  # The padding has a weight of 0.
    seats, shares = (pad(each, spare).view(blocks, -1) for each in (order, weights[order]))
    seated = unit.users.new_empty(*seats.shape, unit.users.shape[1])
    to_items, sums = torch.zeros_like(unit.items), torch.empty_like(shares)
    items, at_once = unit.items.to(narrow), how.at_once(seats.shape[1] * width)
    for users, sample, share, total, to_users in zip(
        *(each.split(at_once) for each in (seats, samples, shares, sums, seated)), strict=True
    ):
        queries = _rows(unit.users, users).mul_(sharpness)
        keys = _rows(items, sample)
        exponentials = (queries.to(narrow) @ keys.mT).exp_()
        total.copy_(exponentials.sum(2))
        # The softmax's division is applied to the narrow factors, not to the wide scores.
        scale = (share / total)[..., None]
        torch.mul(exponentials @ keys, scale * sharpness, out=to_users)
        to_sample = (queries.mul_(scale).to(narrow).mT @ exponentials).float().mT
        add_rows(to_items, sample.flatten(), to_sample.flatten(0, 1).contiguous())
    places = torch.empty_like(order).scatter_(
        0, order, torch.arange(len(order), device=order.device)
    )
    gradient = Embeddings(seated.flatten(0, 1).index_select(0, places), to_items)
    return (shares * sums.log()).sum(), gradient


def _rows(table: Tensor, places: Tensor) -> Tensor:
    return table.index_select(0, places.flatten()).view(*places.shape, -1)
