"""Short random walks from each item, which choose PinSage's neighbours.

A move goes item → user → item. After each move, the walker returns to its start with some chance,
so the visit counts estimate personalised PageRank.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from explorer.graph.graph import Graph

_ITEMS_AT_ONCE = 256


@dataclass(frozen=True)
class Walks:
    graph: Graph
    count: int  # from each item
    moves: int
    restart: float
    seed: int

    def from_item(self, item: int) -> np.ndarray:
        """walks × moves × 3: the item that each move leaves, its user, and the item it reaches."""
        block, row = divmod(item, _ITEMS_AT_ONCE)
        return np.array(list(self._moves(block)))[:, :, row].transpose(2, 0, 1)

    def ranked(self) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Yield each block of items, the other items that their walks reach, and the visit counts.

        Rows run from the most visited, and end in entries without a visit.
        """
        for block in range(-(-self.graph.n_items // _ITEMS_AT_ONCE)):
            starts = self._starts(block)
            reached = np.sort(np.hstack([ends for *_, ends in self._moves(block)]), axis=1)
            firsts = np.flatnonzero(np.diff(reached, prepend=-1))
            visits = np.zeros(reached.shape, np.int32)
            visits.flat[firsts] = np.diff(firsts, append=reached.size)
            visits[(reached == starts) | (self.graph.item_degrees[starts] == 0)] = 0
            # The fraction breaks ties at random, since ids often follow popularity.
            ties = np.random.default_rng(self.seed).random(reached.shape, np.float32)
            order = np.argsort(ties - visits.astype(np.float32), axis=1)
            yield (
                slice(starts[0, 0], starts[-1, 0] + 1),
                np.take_along_axis(reached, order, 1),
                np.take_along_axis(visits, order, 1),
            )

    def _starts(self, block: int) -> np.ndarray:
        first = block * _ITEMS_AT_ONCE
        return np.arange(first, min(first + _ITEMS_AT_ONCE, self.graph.n_items))[:, None]

    def _moves(self, block: int) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        rng = np.random.default_rng([self.seed, block])
        at = starts = self._starts(block).repeat(self.count, 1)
        for _ in range(self.moves):
            users = _any_neighbour(self._by_item, at, rng)
            reached = _any_neighbour(self.graph.matrix, users, rng)
            yield at, users, reached
            at = np.where(rng.random(at.shape) < self.restart, starts, reached)

    @cached_property
    def _by_item(self) -> sparse.csr_array:
        return self.graph.matrix.T.tocsr()


def _any_neighbour(
    matrix: sparse.csr_array, rows: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Draw a column from each row. An empty row gets a column of some other row."""
    first = matrix.indptr[rows]
    offsets = rng.random(rows.shape) * (matrix.indptr[rows + 1] - first)
    return matrix.indices.take(first + offsets.astype(int), mode="clip")
