"""Where each edge stands in its user's history."""

from typing import NamedTuple

import numpy as np

from explorer.graph.events import Times
from explorer.graph.ids import Indices


class Moments(NamedTuple):
    """An entry per edge. A moment is all of one user's edges that have the same time."""

    newer: Indices  # the user's edges of later moments
    sizes: Indices  # the edges of its own moment, itself included


def moments(users: Indices, times: Times) -> Moments:
    """`users` is sorted, as a graph's edges are."""
    order = np.lexsort((times, users))
    ends = np.flatnonzero(np.diff(times[order], append=0) | np.diff(users, append=-1)) + 1
    sizes = np.diff(ends, prepend=0)
    found = Moments(np.empty(len(users), np.int32), np.empty(len(users), np.int32))
    found.newer[order] = np.bincount(users).cumsum()[users] - np.repeat(ends, sizes)
    found.sizes[order] = np.repeat(sizes, sizes)
    return found
