"""The sparse-times-dense product that every other kernel is built on."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

_WORTH_BALANCING = 50_000  # entries


@dataclass(frozen=True)
class SparseRows:
    """A matrix in compressed rows, with int32 indices."""

    starts: Tensor
    columns: Tensor
    weights: Tensor
    spare_rows: int = field(default=0, kw_only=True)

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: torch.device) -> Self:
        return cls(
            torch.as_tensor(matrix.indptr, dtype=torch.int32, device=device),
            torch.as_tensor(matrix.indices, dtype=torch.int32, device=device),
            torch.as_tensor(matrix.data, dtype=torch.float32, device=device),
        )

    def balanced(self) -> Self:
        """The same matrix, with its entries spread more evenly over the CPU's threads.

        Each thread takes equally many rows, and early ids tend to have the longest. Empty rows in
        front, which the product drops again, move the cuts.
        """
        if self.starts.device.type != "cpu" or len(self.columns) < _WORTH_BALANCING:
            return self
        starts, rows = self.starts.numpy(), len(self.starts) - 1

        def heaviest_share(spare: int) -> int:
            cuts = np.linspace(-spare, rows, torch.get_num_threads() + 1).astype(int)
            return np.diff(starts[cuts.clip(0)]).max()

        return replace(
            self, spare_rows=min(range(0, rows // 2 + 1, rows // 32 + 1), key=heaviest_share)
        )

    def __matmul__(self, dense: Tensor) -> Tensor:
        # A weighted bag of rows is this product, and runs over twice as fast as CSR `@`.
        product = embedding_bag(
            self.columns,
            dense,
            pad(self.starts, (self.spare_rows, 0)) if self.spare_rows else self.starts,
            mode="sum",
            per_sample_weights=self.weights,
            include_last_offset=True,
        )
        return product[self.spare_rows :] if self.spare_rows else product
