"""A random row for every node, as dropout and SimGCL need in every layer of every step."""

from collections.abc import Callable

import torch
from torch import Tensor

_POOL = 4096


def random_rows(
    like: Tensor, generator: torch.Generator, shaped: Callable[[Tensor], Tensor]
) -> Tensor:
    """Draw a table of the shape of `like`, uniform on [0, 1), and pass it through `shaped`.

    Drawing numbers would cost more than propagating them, so a tall table's rows are picked from
    a fresh pool. Each row's distribution stays exact.
    """
    height, width = like.shape
    pool = shaped(torch.rand(min(height, _POOL), width, device=like.device, generator=generator))
    if height <= _POOL:
        return pool
    picks = torch.randint(_POOL, (height,), device=like.device, generator=generator)
    return pool.index_select(0, picks)
