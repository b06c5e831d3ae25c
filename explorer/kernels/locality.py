"""A numbering of the nodes in which neighbours sit together, so that a CPU finds them in its cache.

It never leaves the kernels. Each row keeps the order of its entries, so no bit of a result changes.
"""

from dataclasses import replace
from typing import NamedTuple

import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import normalize

from explorer.kernels.sparse import SparseRows

_COLUMNS, _ROUND_TRIPS, _HALVINGS, _POWER_STEPS = 32, 3, 9, 8

Halves = tuple[SparseRows, SparseRows]  # the products that give users' rows, and items'


class Numbering(NamedTuple):
    """One matrix, with its rows, its columns or both in the inner numbering."""

    entering: Halves
    within: Halves
    leaving: Halves
    nodes: tuple[Tensor, ...] = ()  # the node at each inner number; empty if nothing is renumbered
    numbers: tuple[Tensor, ...] = ()  # each node's inner number

    def inner(self, side: int, rows: Tensor) -> Tensor:
        return self.numbers[side][rows] if self.numbers else rows

    def enter(self, side: int, table: Tensor) -> Tensor:
        return table.index_select(0, self.nodes[side]) if self.nodes else table


def by_locality(halves: Halves) -> Numbering:
    """Random columns, smoothed over the graph, put a node near those that share its neighbours."""
    to_users, to_items = halves
    users = items = torch.randn(len(to_items.starts) - 1, _COLUMNS, generator=torch.Generator())
    for _ in range(_ROUND_TRIPS):
        users = to_users @ items
        items = to_items @ users
    nodes = tuple(_halved(normalize(points)) for points in (users, items))
    numbers = tuple(order.argsort().int() for order in nodes)

    def inner_columns(pair: Halves) -> Halves:
        users, items = (
            replace(rows, columns=numbers[1 - side].index_select(0, rows.columns))
            for side, rows in enumerate(pair)
        )
        return users, items

    users_first, items_first = (
        SparseRows.tuned(select(rows, nodes[side], len(nodes[1 - side])), rows.starts.device)
        for side, rows in enumerate(halves)
    )
    entering = users_first, items_first
    return Numbering(entering, inner_columns(entering), inner_columns(halves), nodes, numbers)


def select(matrix: SparseRows, rows: Tensor, width: int) -> sparse.csr_array:
    """Some rows of a matrix that lies on the CPU."""
    arrays = (matrix.weights.numpy(), matrix.columns.numpy(), matrix.starts.numpy())
    return sparse.csr_array(arrays, (len(matrix.starts) - 1, width))[rows.numpy()]


def _halved(points: Tensor) -> Tensor:
    """Order the points by halving them again and again along their principal axis."""
    count = len(points)
    order = torch.arange(-(-count >> _HALVINGS) << _HALVINGS)  # A few repeat, so halves are equal.
    for level in range(_HALVINGS):
        groups = points.index_select(0, order % count).view(1 << level, -1, _COLUMNS)
        groups -= groups.mean(1, keepdim=True)
        covariance = groups.mT @ groups
        axis = covariance.sum(2, keepdim=True)
        for _ in range(_POWER_STEPS):
            axis = normalize(covariance @ axis)
        order = order.view(1 << level, -1).gather(1, (groups @ axis)[..., 0].argsort()).flatten()
    return order[order < count]
