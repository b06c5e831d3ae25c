"""The sparse-times-dense product that every other kernel is built on."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag

from explorer.kernels.fast_paths import TRITON, require_same
from explorer.kernels.strategy import strategy

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta", UserWarning)

_WORTH_BALANCING = 50_000  # entries
_WORTH_CUTTING, _CUT = 1 << 19, 256  # entries of a matrix, and of a piece of one of its rows

Kernel = Callable[[Tensor, Tensor, Tensor, Tensor | None, float], Tensor]
"""From columns, weights, a dense matrix, an addend and its share, to product + share · addend."""


@dataclass(frozen=True)
class SparseRows:
    """A matrix in compressed rows, with int32 indices."""

    starts: Tensor
    columns: Tensor
    weights: Tensor
    # Chosen by `tuned` for these row lengths, so it outlasts a change of columns or weights.
    kernel: Kernel | None = field(default=None, kw_only=True)

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: torch.device) -> Self:
        return cls(
            torch.as_tensor(matrix.indptr, dtype=torch.int32, device=device),
            torch.as_tensor(matrix.indices, dtype=torch.int32, device=device),
            torch.as_tensor(matrix.data, dtype=torch.float32, device=device),
        )

    @classmethod
    def tuned(cls, matrix: sparse.csr_array, device: torch.device) -> Self:
        """Choose the fastest kernel for a matrix that is used often. It gives no gradients."""
        rows = cls.of(matrix, device)
        if not strategy(device).asynchronous:
            return replace(rows, kernel=_balanced(matrix.indptr))
        if device.type != "cuda" or not matrix.nnz:
            return rows
        return replace(rows, kernel=_CheckedTriton(rows.starts, matrix.indptr))

    def times(
        self, dense: Tensor, factor: float = 1, addend: Tensor | None = None, share: float = 1
    ) -> Tensor:
        """factor · (this matrix @ dense) + share · addend."""
        weights = self.weights if factor == 1 else self.weights * factor
        kernel = self.kernel or partial(_bags, self.starts, slice(None))
        return kernel(self.columns, weights, dense, addend if share else None, share)

    def __matmul__(self, dense: Tensor) -> Tensor:
        return self.times(dense)


def dense_on(device: torch.device, matrix: sparse.csr_array) -> Tensor:
    """Return a sparse matrix as a dense tensor. Only its entries travel to a GPU."""
    if not strategy(device).asynchronous:
        return torch.as_tensor(matrix.toarray(), dtype=torch.float32)
    rows = SparseRows.of(matrix, device)
    row_of = torch.repeat_interleave(rows.starts.diff(), output_size=matrix.nnz)
    return rows.weights.new_zeros(matrix.shape).index_put_((row_of, rows.columns), rows.weights)


class _CheckedTriton:
    """The Triton kernel for one matrix, or cuSPARSE once Triton has been given up.

    Triton compiles other code for each width, with an addend and without, so the first product of
    each kind is compared with PyTorch's own.
    """

    def __init__(self, starts: Tensor, host_starts: np.ndarray) -> None:
        self._starts = starts
        self._checked: set[tuple[int, bool]] = set()
        if not TRITON.fault:
            with TRITON.attempt(torch.OutOfMemoryError):
                from explorer.kernels.triton_product import PiecewiseProduct

                self._product = PiecewiseProduct(host_starts, starts.device)

    def __call__(
        self, columns: Tensor, weights: Tensor, dense: Tensor, addend: Tensor | None, share: float
    ) -> Tensor:
        operands, kind = (columns, weights, dense, addend, share), (dense.shape[1], addend is None)
        if not TRITON.fault:
            with TRITON.attempt(torch.OutOfMemoryError):
                product = self._product(*operands)
                if kind not in self._checked:
                    require_same(product, _bags(self._starts, slice(None), *operands), 1e-3)
                    self._checked.add(kind)
                return product
        return library_product(self._starts, *operands)


def library_product(
    starts: Tensor,
    columns: Tensor,
    weights: Tensor,
    dense: Tensor,
    addend: Tensor | None,
    share: float,
) -> Tensor:
    """Torch's own CSR product, which on CUDA is cuSPARSE."""
    shape = (len(starts) - 1, len(dense))
    matrix = torch.sparse_csr_tensor(starts, columns, weights, shape, check_invariants=False)
    return matrix @ dense if addend is None else torch.addmm(addend, matrix, dense, beta=share)


def _bags(
    starts: Tensor,
    rows: slice,
    columns: Tensor,
    weights: Tensor,
    dense: Tensor,
    addend: Tensor | None,
    share: float,
) -> Tensor:
    """A weighted bag of rows is this product, and on a CPU runs over twice as fast as CSR `@`."""
    bag = partial(embedding_bag, mode="sum", include_last_offset=True)
    if strategy(dense.device).asynchronous and len(columns) > _WORTH_CUTTING:
        # A GPU sums a bag one entry at a time, so a hub's is summed in pieces.
        numbers = partial(torch.arange, dtype=torch.int32, device=starts.device)
        pieces = torch.cat([starts, numbers(0, len(columns), _CUT)]).sort().values
        sums = bag(columns, dense, pieces, per_sample_weights=weights)
        product = bag(numbers(len(sums)), sums, numbers(len(starts)) + (starts + _CUT - 1) // _CUT)
    else:
        product = bag(columns, dense, starts, per_sample_weights=weights)
    return product[rows] if addend is None else product[rows].add_(addend, alpha=share)


def _balanced(starts: np.ndarray) -> Kernel | None:
    """Return a kernel that spreads the entries more evenly over the CPU's threads.

    Each thread takes equally many rows, however long. Empty rows at one end, which the product
    drops again, move the cuts.
    """
    if starts[-1] < _WORTH_BALANCING:
        return None
    rows = len(starts) - 1

    def heaviest_share(spare: tuple[int, int]) -> int:
        cuts = np.linspace(-spare[0], rows + spare[1], torch.get_num_threads() + 1).astype(int)
        return np.diff(starts[cuts.clip(0, rows)]).max()

    counts = range(0, rows // 2 + 1, rows // 64 + 1)
    spare = min((each for n in counts for each in ((n, 0), (0, n))), key=heaviest_share)
    padded = torch.as_tensor(np.pad(starts, spare, "edge"), dtype=torch.int32)
    return partial(_bags, padded, slice(spare[0], spare[0] + rows))
