"""Passing vectors along edges and links at once.

Friendships join users to users, so the two halves no longer take turns. One symmetric matrix over
users, items and tags gives a layer in a single product, with the layer's own term added in it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from explorer.kernels.gradients import symmetric
from explorer.kernels.propagation import Embeddings, Nodes, rows_of, up_to_degree
from explorer.kernels.sparse import SparseRows


@dataclass(frozen=True)
class LinkedAdjacency:
    """Rows past the users' and the items' are tags. They start at zero, and relay vectors."""

    matrix: SparseRows

    def polynomial(
        self, start: Embeddings, coefficients: Sequence[float], at: Nodes | None = None
    ) -> Embeddings:
        """Σ_k coefficients[k]·Ãᵏ·start, with gradients. With `at`, only those rows."""
        # Without the tags' rows and columns, the polynomial is still symmetric.
        product = partial(_horner, self.matrix, up_to_degree(coefficients))
        result = Embeddings(*symmetric(product, start))
        return result if at is None else rows_of(result, at)

    @torch.no_grad()
    def layers(self, start: Embeddings, count: int) -> list[Embeddings]:
        """Ã⁰·start to Ã^count·start."""
        tables = [_joined(self.matrix, start)]
        for _ in range(count):
            tables.append(self.matrix @ tables[-1])
        return [Embeddings(*_parted(table, start)) for table in tables]


def _joined(matrix: SparseRows, halves: Sequence[Tensor]) -> Tensor:
    users, items = (half.detach() for half in halves)
    tags = users.new_zeros(len(matrix.starts) - 1 - len(users) - len(items), users.shape[1])
    return torch.cat([users, items, tags])


def _parted(table: Tensor, like: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    users, items = map(len, like)
    return table[:users].detach(), table[users : users + items].detach()


def _horner(matrix: SparseRows, coefficients: Sequence[float], halves: Sequence[Tensor]) -> Any:
    table = start = _joined(matrix, halves)
    *lower, factor = coefficients
    for share in reversed(lower):
        table, factor = matrix.times(table, factor, start, share), 1
    return _parted(table if lower else table * factor, halves)
