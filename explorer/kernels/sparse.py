"""The sparse-times-dense product that every other kernel is built on."""

from dataclasses import dataclass
from typing import Self

import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag


@dataclass(frozen=True)
class SparseRows:
    """A matrix in compressed rows, with int32 indices."""

    starts: Tensor
    columns: Tensor
    weights: Tensor

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: torch.device) -> Self:
        return cls(
            torch.as_tensor(matrix.indptr, dtype=torch.int32, device=device),
            torch.as_tensor(matrix.indices, dtype=torch.int32, device=device),
            torch.as_tensor(matrix.data, dtype=torch.float32, device=device),
        )

    def __matmul__(self, dense: Tensor) -> Tensor:
        # A weighted bag of rows is this product, and runs over twice as fast as CSR `@`.
        return embedding_bag(
            self.columns,
            dense,
            self.starts,
            mode="sum",
            per_sample_weights=self.weights,
            include_last_offset=True,
        )
