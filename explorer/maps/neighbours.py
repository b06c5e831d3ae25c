"""Nearest neighbours among embeddings, exact or approximate."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import embedding

from explorer.graph.ids import Indices
from explorer.kernels.strategy import strategy

Vectors = NDArray[np.floating]

_FLOATS_PER_ROW = 4096  # roughly, in the scores or the gathered vectors of a search


def nearest(
    vectors: Vectors, to: Vectors, count: int, leave_out: int | None = None
) -> tuple[Indices, Vectors]:
    """The rows with the highest cosines, measured in all dimensions, and those cosines."""
    lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(to)
    similar = vectors @ to / np.maximum(lengths, 1e-30)
    best = np.argsort(-similar, kind="stable")[: count + 1]
    best = best[best != leave_out][:count]
    return best, similar[best]


def all_nearest(unit: Tensor, count: int) -> Tensor:
    """Each row's `count` nearest others, exactly. A lone row has itself."""
    at_once, found = _rows_at_once(unit), []
    for first in range(0, len(unit), at_once):
        scores = unit[first : first + at_once] @ unit.T
        scores.diagonal(first).fill_(-torch.inf)
        found.append(scores.topk(count).indices)
    return torch.cat(found)


def search_blocks(
    unit: Tensor, count: int, block: int, known: Tensor | None, generator: torch.Generator
) -> Tensor:
    """Each row's `count` nearest others, among those `known` and the best in its block.

    The blocks hold up to `block` alike rows, a power of two, and are drawn anew at each call. So
    repeated calls close in on the exact lists, and follow vectors that move.
    """
    rows, lanes = len(unit), 32 if count <= 12 else 64
    members, vectors = _blocks(unit, math.ceil(math.log2(rows / block)), lanes, generator)
    size, everyone = members.shape[1], members.flatten()
    seat_of = everyone.argsort() % size
    seats = torch.arange(size, dtype=torch.int32, device=unit.device)
    found = members.new_empty(len(everyone), count)
    at_once = max(1, _rows_at_once(unit) // size)
    for own, held in zip(members.split(at_once), vectors.split(at_once), strict=True):
        # A `topk` of the whole block costs five times the product. So each score carries its
        # seat in its lowest bits, and only the best of each lane goes on.
        scores = torch.baddbmm((own >= rows)[:, None] * -9.0, held, held.mT)
        scores.diagonal(dim1=1, dim2=2).fill_(-9)
        scores.view(torch.int32).bitwise_and_(-block).bitwise_or_(seats)
        best = scores.unflatten(2, (-1, lanes)).amax(2)
        lists = own.gather(1, (best.view(torch.int32) & (block - 1)).flatten(1).long())
        best, lists, own = best.view(-1, lanes), lists.view(-1, lanes) % rows, own.flatten()
        if known is not None:
            earlier = known[own % rows]
            rescored = _scores(held.flatten(0, 1), unit, earlier)
            again = lists.gather(1, seat_of[earlier] % lanes) == earlier
            best = torch.cat([best, rescored.masked_fill_(again, -torch.inf)], 1)
            lists = torch.cat([lists, earlier], 1)
        found[own] = lists.gather(1, best.topk(count).indices)
    return found[:rows]


def best_of(users: Tensor, items: Tensor, count: int, among: Tensor | None = None) -> Tensor:
    """Each user's `count` items with the highest scores: of all, or of their row of `among`."""
    at_once = _rows_at_once(users)
    if among is None:
        return torch.cat([(part @ items.T).topk(count).indices for part in users.split(at_once)])
    found = []
    for part, offered in zip(users.split(at_once), among.split(at_once), strict=True):
        offered = offered.sort().values
        scores = _scores(part, items, offered)
        scores[:, 1:].masked_fill_(offered[:, 1:] == offered[:, :-1], -torch.inf)
        found.append(offered.gather(1, scores.topk(count).indices))
    return torch.cat(found)


def distances_to(unit: Tensor, lists: Tensor) -> Tensor:
    """How far each row lies from each of those that its list names."""
    at_once = _rows_at_once(unit)
    parts = zip(unit.split(at_once), lists.split(at_once), strict=True)
    return (2 - 2 * torch.cat([_scores(own, unit, rows) for own, rows in parts])).clamp_(0).sqrt_()


def _rows_at_once(table: Tensor) -> int:
    return strategy(table.device).scores_at_once // _FLOATS_PER_ROW


def _scores(queries: Tensor, table: Tensor, rows: Tensor) -> Tensor:
    return (queries[:, None] @ embedding(rows, table).mT)[:, 0]


def _blocks(
    unit: Tensor, halvings: int, lanes: int, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Row numbers and vectors, a block to a row. Numbers past the last row are copies, to pad."""
    total = -(-len(unit) // (lanes << halvings)) * (lanes << halvings)
    table = torch.cat([unit, unit[: total - len(unit)]])
    members, vectors = torch.arange(total, device=unit.device)[None], table[None]
    for _ in range(halvings):
        along = torch.randn(*members.shape, 1, generator=generator, device=unit.device)
        for _ in range(2):  # towards the direction in which the block is widest
            along = vectors @ ((along - along.mean(1, keepdim=True)).sign().mT @ vectors).mT
        members = members.gather(1, along[..., 0].argsort()).view(2 * len(members), -1)
        vectors = embedding(members, table)
    return members, vectors
