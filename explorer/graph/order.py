"""Where each edge stands in its user's history."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from explorer.graph.events import Times
from explorer.graph.ids import Indices

if TYPE_CHECKING:
    from explorer.graph.graph import Graph


class Moments(NamedTuple):
    """An entry per edge. A moment is all of one user's edges that have the same time."""

    newer: Indices  # the user's edges of later moments
    sizes: Indices  # the edges of its own moment, itself included


def moments(graph: "Graph", times: Times) -> Moments:
    order = np.lexsort((times, graph.users))
    ends = np.flatnonzero(np.diff(times[order], append=0) | np.diff(graph.users, append=-1)) + 1
    sizes = np.diff(ends, prepend=0)
    found = Moments(np.empty(graph.n_edges, np.int32), np.empty(graph.n_edges, np.int32))
    found.newer[order] = graph.matrix.indptr[graph.users + 1] - np.repeat(ends, sizes)
    found.sizes[order] = np.repeat(sizes, sizes)
    return found
