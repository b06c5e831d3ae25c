"""Sparse times dense on a GPU, in Triton. Importing this needs Triton."""

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

PIECE, PIECES_AT_ONCE, ENTRIES_AT_ONCE, LANES, WARPS = 128, 4, 8, 64, 2  # tuned on an H100


# Triton would compile again for each count that is 1, or a multiple of 16.
@triton.jit(do_not_specialize=["n_pieces", "n_rows"])
def sum_pieces(  # type: ignore[no-untyped-def]
    starts, ends, targets, columns, weights, dense, out, n_pieces, width, addend, share, n_rows,
    ADD: tl.constexpr, WIDTH: tl.constexpr, ENTRIES: tl.constexpr, PIECES: tl.constexpr,
):  # fmt: skip
    """out[target] = Σ weight · dense[column] over a piece's entries, + share · addend[target]."""
    piece = tl.program_id(0) * PIECES + tl.arange(0, PIECES)
    real = piece < n_pieces
    start = tl.load(starts + piece, mask=real, other=0)
    end = tl.load(ends + piece, mask=real, other=0)
    lane = tl.program_id(1) * WIDTH + tl.arange(0, WIDTH)
    inside = lane < width
    total = tl.zeros((PIECES, WIDTH), tl.float32)
    longest = tl.max(end - start)
    done = 0
    while done < longest:
        entry = start[:, None] + done + tl.arange(0, ENTRIES)[None, :]
        live = entry < end[:, None]
        column = tl.load(columns + entry, mask=live, other=0).to(tl.int64)
        weight = tl.load(weights + entry, mask=live, other=0.0)
        at = dense + column[:, :, None] * width + lane[None, None, :]
        rows = tl.load(at, mask=live[:, :, None] & inside[None, None, :], other=0.0)
        total += tl.sum(rows * weight[:, :, None], 1)
        done += ENTRIES
    target = tl.load(targets + piece, mask=real, other=0).to(tl.int64)
    at, wanted = target[:, None] * width + lane[None, :], real[:, None] & inside[None, :]
    if ADD:
        total += share * tl.load(addend + at, mask=wanted & (target < n_rows)[:, None], other=0.0)
    tl.store(out + at, total, mask=wanted)


class PiecewiseProduct:
    """The product for one pattern of row lengths, whatever the columns and weights.

    A long row is cut into pieces, whose sums land in spare rows of the result. A further pass adds
    those up. No atomics are used, so the same input gives the same bits.
    """

    def __init__(self, row_starts: np.ndarray, device: torch.device) -> None:
        starts, ends = row_starts[:-1].astype(np.int64), row_starts[1:].astype(np.int64)
        targets = np.arange(len(starts))
        self._rows = self._height = len(starts)
        self._passes = []
        while len(starts):
            counts = np.maximum(1, -(-(ends - starts) // PIECE))
            row = np.repeat(np.arange(len(counts)), counts)
            first = starts[row] + (np.arange(len(row)) - (counts.cumsum() - counts)[row]) * PIECE
            last = np.minimum(first + PIECE, ends[row])
            is_cut = counts[row] > 1
            into = np.where(is_cut, self._height + is_cut.cumsum() - 1, targets[row])
            # A program takes as long as its longest piece, so like ones go together.
            longest_first = np.argsort((first - last).astype(np.int16), kind="stable")
            pieces = (each[longest_first].astype(np.int32) for each in (first, last, into))
            self._passes.append([torch.as_tensor(each, device=device) for each in pieces])
            cut = counts[counts > 1]
            ends = self._height + cut.cumsum()
            starts, targets = ends - cut, targets[counts > 1]
            self._height += int(cut.sum())
        self._own_rows = torch.arange(self._height, dtype=torch.int32, device=device)
        self._ones = torch.ones(self._height, device=device)

    def __call__(
        self, columns: Tensor, weights: Tensor, dense: Tensor, addend: Tensor | None, share: float
    ) -> Tensor:
        """The product, plus `share` times `addend`."""
        dense, width, add = dense.contiguous(), dense.shape[1], addend is not None
        addend = dense if addend is None else addend.contiguous()
        out, lanes = dense.new_empty(self._height, width), min(LANES, triton.next_power_of_2(width))
        for pieces in self._passes:
            count = len(pieces[0])
            sum_pieces[triton.cdiv(count, PIECES_AT_ONCE), triton.cdiv(width, lanes)](
                *pieces, columns, weights, dense, out, count, width, addend, float(share),
                self._rows, add, lanes, ENTRIES_AT_ONCE, PIECES_AT_ONCE, num_warps=WARPS,
            )  # fmt: skip
            columns, weights, dense = self._own_rows, self._ones, out
        return out[: self._rows]
