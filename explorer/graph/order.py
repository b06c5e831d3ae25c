"""Sorting edges, and where each one stands in its user's history."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.graph.events import Times
from explorer.graph.ids import Indices


class Moments(NamedTuple):
    """An entry per edge. A moment is all of one user's edges that have the same time."""

    newer: Indices  # the user's edges of later moments
    sizes: Indices  # the edges of its own moment, itself included


def moments(users: Indices, times: Times) -> Moments:
    """`users` is sorted, as a graph's edges are."""
    order = grouped_by_user(users, np.argsort(times))
    ends = np.flatnonzero(np.diff(times[order], append=0) | np.diff(users, append=-1)) + 1
    sizes = np.diff(ends, prepend=0)
    found = Moments(np.empty(len(users), np.int32), np.empty(len(users), np.int32))
    found.newer[order] = np.bincount(users).cumsum()[users] - np.repeat(ends, sizes)
    found.sizes[order] = np.repeat(sizes, sizes)
    return found


def grouped_by_user(users: Indices, order: Indices) -> Indices:
    """Sort these edges by user, and keep each user's in their given order."""
    return order[sort_in_place(users[order].astype(np.int64))]


def sort_in_place(keys: NDArray[np.int64]) -> Indices:
    """Return the stable order. Keys that carry their row in spare bits sort faster than argsort."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        order = np.argsort(keys, kind="stable")
        keys[:] = keys[order]
        return order
    keys <<= bits
    keys += np.arange(len(keys), dtype=np.int32)
    keys.sort()
    order = keys & (2**bits - 1)
    keys >>= bits
    return order
