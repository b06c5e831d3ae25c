"""The log-sum-exp of each query's scores against a shared sample of rows, a block at a time."""

import torch
from torch import Tensor

from explorer.kernels.gradients import with_gradients


def sampled_logsumexp(queries: Tensor, table: Tensor, samples: Tensor, weights: Tensor) -> Tensor:
    """Σ_q weights[q] · log Σ_j exp(queries[q] · table[j]), with j over the row of `samples` for q.

    Queries are cut into as many consecutive blocks as `samples` has rows. Scores must be bounded,
    as cosines over a temperature of 0.02 or more are, since no maximum is subtracted.
    """
    height = -(-len(queries) // len(samples))
    with torch.no_grad():
        to_queries, to_table = torch.empty_like(queries), torch.zeros_like(table)
        sums = torch.empty_like(weights)
        for first, sample in zip(range(0, len(queries), height), samples, strict=False):
            block = slice(first, first + height)
            keys = table.index_select(0, sample)
            exponentials = (queries[block] @ keys.T).exp_()
            torch.sum(exponentials, 1, out=sums[block])
            # The softmax's division is applied to the narrow factors, not to the wide scores.
            scale = (weights[block] / sums[block])[:, None]
            torch.mul(exponentials @ keys, scale, out=to_queries[block])
            to_table.index_add_(
                0, sample, ((queries[block] * scale).T @ exponentials).T.contiguous()
            )
        value = weights @ sums.log()
    return with_gradients(value, (queries, to_queries), (table, to_table))
