"""Checks of the Triton kernel. Triton settles at import whether it interprets, so without a card
each runs in a process of its own: `python -m tests.kernels.triton_checks NAME`.
"""

import sys
from dataclasses import replace

import numpy as np
import torch
import triton
from scipy import sparse

from explorer.kernels import triton_product
from explorer.kernels.fast_paths import TRITON
from explorer.kernels.propagation import Adjacency, Embeddings
from explorer.kernels.sparse import _CheckedTriton
from explorer.kernels.triton_product import PIECE, PiecewiseProduct


def arithmetic(device="cpu"):
    device, random = torch.device(device), np.random.default_rng(0)

    def draw(*shape):
        return torch.tensor(random.normal(size=shape), dtype=torch.float32, device=device)

    # The last hub has more pieces than a piece has entries, so it takes three passes.
    for hub, widths in ((3 * PIECE, (1, 3, 64, 100)), (PIECE**2 + 1, (5,))):
        lengths = np.r_[0, 1, PIECE, PIECE + 1, hub, 0, random.integers(0, 20, 7)]
        starts = np.r_[0, lengths.cumsum()]
        weights, columns = draw(starts[-1]), random.integers(0, 50, starts[-1], np.int32)
        matrix = sparse.csr_array((weights.double().cpu().numpy(), columns, starts), (13, 50))
        product, columns = PiecewiseProduct(starts, device), torch.tensor(columns, device=device)
        for width in widths:
            dense, addend = draw(width, 50).T, draw(13, width)
            expected = matrix @ dense.double().cpu().numpy()
            found = product(columns, weights, dense, addend, -0.5)
            np.testing.assert_allclose((found + 0.5 * addend).cpu(), expected, atol=2e-3)
    np.testing.assert_allclose(product(columns, weights, dense, None, 1).cpu(), expected, atol=2e-3)

    weights = sparse.random_array((6, 9), density=0.4, format="csr", rng=0)
    plain = Adjacency(weights, device)
    ours = plain.with_halves(
        *(
            replace(half, kernel=_CheckedTriton(half.starts, half.starts.cpu().numpy()))
            for half in (plain.to_users, plain.to_items)
        )
    )
    whole = sparse.block_array([[None, weights], [weights.T, None]]).toarray()
    whole, start = torch.tensor(whole, device=device).float(), draw(15, 7).requires_grad_()
    expected = 0.5 * start + 0.25 * whole @ whole @ start + 2 * whole @ whole @ whole @ start
    found = torch.cat(ours.polynomial(Embeddings(*start.split([6, 9])), (0.5, 0, 0.25, 2)))
    probe = draw(15, 7)
    torch.testing.assert_close(
        *((y, torch.autograd.grad(y, start, probe)) for y in (found, expected)), atol=1e-4, rtol=0
    )
    assert TRITON.fault is None


def compiles():
    """To machine code for an H100, which needs no card."""
    from triton.backends.compiler import GPUTarget

    kinds = dict.fromkeys(["starts", "ends", "targets", "columns"], "*i32")
    kinds |= dict.fromkeys(["weights", "dense", "out", "addend"], "*fp32") | {"share": "fp32"}
    kinds |= dict.fromkeys(["n_pieces", "width", "n_rows"], "i32")
    sizes = {"ENTRIES": triton_product.ENTRIES_AT_ONCE, "PIECES": triton_product.PIECES_AT_ONCE}
    kernel = triton_product.sum_pieces
    for add, lanes in ((True, triton_product.LANES), (False, 1)):
        constants = sizes | {"ADD": add, "WIDTH": lanes}
        signature = {name: kinds.get(name, "constexpr") for name in kernel.arg_names}
        compiled = triton.compile(
            triton.compiler.ASTSource(kernel, signature, constants),
            target=GPUTarget("cuda", 90, 32),
            options={"num_warps": triton_product.WARPS},
        )
        assert compiled.asm["cubin"]
        assert "atom." not in compiled.asm["ptx"]


if __name__ == "__main__":
    globals()[sys.argv[1]]()
