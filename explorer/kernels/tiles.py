"""Uniform negatives for every user at once, scored by dense products.

Users and items are each shuffled and dealt into the same number of groups, and a user's negatives
are the items of their group. Every item is as likely as any other, as with independent draws, but
a group's scores are one small matrix product, and the backward pass needs no sort.
"""

from typing import Any

import torch
from torch import Tensor

from explorer.kernels.propagation import Embeddings
from explorer.kernels.sampling import Edges
from explorer.kernels.strategy import strategy


class Tiles:
    def __init__(self, edges: Edges, negatives: int, generator: torch.Generator) -> None:
        self.width = min(negatives, edges.n_items)
        self.groups = min(edges.n_items // self.width, edges.n_users)
        self.height = -(-edges.n_users // self.groups)
        self.users, self.user_seats = _deal(edges.n_users, edges.users.device, generator)
        self.items, self.item_seats = _deal(edges.n_items, edges.users.device, generator)
        self._edges = edges

    def negatives(self) -> Tensor:
        """Each user's row of items, their own included."""
        return self._grouped_items(self.items)[self.user_seats // self.height]

    def scores(self, embeddings: Embeddings) -> Tensor:
        """The score of each of `negatives()`, or -inf where it is one of the user's own items."""
        return _TileScores.apply(self, *embeddings)

    def _grouped_items(self, by_seat: Tensor) -> Tensor:
        return by_seat[: self.groups * self.width].unflatten(0, (self.groups, self.width))

    def _group_users(self, rows: Tensor) -> Tensor:
        """Rows by user, as groups × height, with zeros in the spare seats."""
        seated = rows.new_empty(self.groups * self.height, rows.shape[1])
        torch.index_select(rows, 0, self.users, out=seated[: len(rows)])
        seated[len(rows) :] = 0
        return seated.unflatten(0, (self.groups, self.height))

    def _ungroup_users(self, grouped: Tensor) -> Tensor:
        return grouped.flatten(0, 1).index_select(0, self.user_seats)

    def _mask_own_items(self, scores: Tensor) -> None:
        users, items = self._edges.users, self._edges.items
        first_seats = self.user_seats // self.height * self.width
        column = self.item_seats.index_select(0, items) - first_seats.index_select(0, users)
        inside = column.clamp(0, self.width - 1)
        if not strategy(scores.device).asynchronous:
            met = torch.from_numpy((inside.numpy() == column.numpy()).nonzero()[0])
            scores[users[met], column[met]] = -torch.inf
        else:  # The same, in shapes that do not depend on the draw, so that a GPU need not wait.
            penalty = torch.where(inside == column, -torch.inf, 0.0)
            scores.view(-1).index_add_(0, users.long() * self.width + inside, penalty)


def _deal(count: int, device: torch.device, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """Return a random permutation, which gives the node in each seat, and its inverse."""
    seated = torch.randperm(count, device=device, generator=generator)
    numbers = torch.arange(count, dtype=torch.int32, device=device)
    return seated, torch.empty_like(numbers).scatter_(0, seated, numbers)


class _TileScores(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tiles: Tiles, users: Tensor, items: Tensor) -> Tensor:
        ctx.tiles = tiles
        ctx.users = tiles._group_users(users.detach())
        ctx.items = items.detach().index_select(0, tiles._grouped_items(tiles.items).flatten())
        ctx.items = tiles._grouped_items(ctx.items)
        scores = tiles._ungroup_users(ctx.users @ ctx.items.mT)
        tiles._mask_own_items(scores)
        return scores

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        tiles: Tiles = ctx.tiles
        grouped = tiles._group_users(gradient)
        by_seat = gradient.new_empty(len(tiles.items), ctx.items.shape[2])
        torch.bmm(grouped.mT, ctx.users, out=tiles._grouped_items(by_seat))
        by_seat[tiles.groups * tiles.width :] = 0
        to_users = tiles._ungroup_users(grouped @ ctx.items)
        return None, to_users, by_seat.index_select(0, tiles.item_seats)
