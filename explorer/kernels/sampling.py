"""Drawing users, their items, and items that they lack. No draw is ever rejected and redone."""

from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor


class Edges:
    """A binary user-item matrix with sorted rows, held on a device for sampling."""

    def __init__(self, matrix: sparse.csr_array, device: torch.device) -> None:
        self.n_users, self.n_items = matrix.shape
        degrees = np.diff(matrix.indptr)
        users = np.repeat(np.arange(self.n_users, dtype=np.int32), degrees)
        self.users = torch.as_tensor(users, device=device)
        self.items = torch.as_tensor(matrix.indices, dtype=torch.int32, device=device)
        self.starts = torch.as_tensor(matrix.indptr, dtype=torch.int64, device=device)
        self.degrees = torch.as_tensor(degrees, dtype=torch.int64, device=device)

    def own_items(self, users: Tensor, count: int, generator: torch.Generator) -> Tensor:
        """`count` of each user's items, spread evenly from a random start to lower the variance.

        A user without items gets some other user's.
        """
        offset = _uniform((len(users), 1), users, generator)
        along = (offset + torch.arange(count, device=users.device) / count).frac_()
        positions = self.starts[users, None] + _scaled(along, self.degrees[users, None])
        chosen = positions.clamp_(0, len(self.items) - 1)
        return self.items.index_select(0, chosen.flatten()).view(chosen.shape)

    def other_items(self, users: Tensor, count: int, generator: torch.Generator) -> Tensor:
        """`count` uniform draws from the items that each user lacks.

        The r-th lacking item is r plus the number of own items before it, which one binary
        search finds. A user who lacks nothing gets any item.
        """
        lacking = self.n_items - self.degrees[users, None]
        ranks = _scaled(_uniform((len(users), count), users, generator), lacking)
        passed = torch.searchsorted(self._gaps, self._key(users[:, None], ranks), right=True)
        return (ranks + passed - self.starts[users, None]).clamp_(0, self.n_items - 1).int()

    def contains(self, users: Tensor, items: Tensor) -> Tensor:
        keys = self._key(users, items)
        return (
            self._keys[torch.searchsorted(self._keys, keys).clamp_(max=len(self._keys) - 1)] == keys
        )

    @cached_property
    def _keys(self) -> Tensor:
        return self._key(self.users, self.items)

    @cached_property
    def _gaps(self) -> Tensor:
        """For each edge, how many items its user lacks below it, keyed by user."""
        within_row = (
            torch.arange(len(self.items), device=self.items.device) - self.starts[self.users]
        )
        return self._key(self.users, self.items - within_row)

    def _key(self, users: Tensor, items: Tensor) -> Tensor:
        return users.long() * (self.n_items + 1) + items


class Weighted:
    """Draws indices in proportion to their weights."""

    def __init__(self, weights: np.ndarray, device: torch.device) -> None:
        cumulative = np.cumsum(weights, dtype=np.float64)
        self._cumulative = torch.as_tensor(cumulative / cumulative[-1], device=device)

    def draw(self, shape: tuple[int, ...], generator: torch.Generator) -> Tensor:
        along = _uniform(shape, self._cumulative, generator)
        return torch.searchsorted(self._cumulative, along, right=True)


def _uniform(shape: tuple[int, ...], like: Tensor, generator: torch.Generator) -> Tensor:
    # float32 has too few values to be uniform over millions of items.
    return torch.rand(shape, dtype=torch.float64, device=like.device, generator=generator)


def _scaled(along: Tensor, counts: Tensor) -> Tensor:
    return (along * counts).long()
