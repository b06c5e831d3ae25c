"""The graph's further relations: friendships between users, and tags on items."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from explorer.graph.events import NO_TIME, Times, earliest
from explorer.graph.ids import Indices

Pairs = NDArray[np.int32]  # two columns; distinct rows, sorted
USUAL_WEIGHTS = 0.5, 1.0  # of friends and of tags, where there is nothing to choose them by


def _no_pairs() -> Pairs:
    return np.empty((0, 2), np.int32)


@dataclass(frozen=True, eq=False)
class Links:
    """Links are never scored or recommended. A relation without times is known throughout.

    A friendship has no direction, and is listed once, with the lower user first. Times are on the
    scale of the graph's own, one for each link. The weights are a model's: see `Graph.linked`.
    """

    friends: Pairs = field(default_factory=_no_pairs)  # user, user
    tagged: Pairs = field(default_factory=_no_pairs)  # item, tag
    tag_ids: pd.Index = field(default_factory=lambda: pd.Index([], dtype="str"))
    tag_kind: str = "tag"  # what sentences call one, such as "series"
    friend_weight: float = 0.0  # β
    tag_weight: float = 0.0  # γ
    friend_times: Times | None = None
    tag_times: Times | None = None

    def __bool__(self) -> bool:
        return bool(len(self.friends) or len(self.tagged))

    @property
    def carry_messages(self) -> bool:
        return bool(self.friend_weight or self.tag_weight)

    @property
    def n_tags(self) -> int:
        return len(self.tag_ids)

    @property
    def times(self) -> dict[str, Times]:
        """The times of the relations that have any, by field name."""
        found = {"friend_times": self.friend_times, "tag_times": self.tag_times}
        return {name: times for name, times in found.items() if times is not None}

    def before(self, user_limits: Times, tag_limit: int) -> Self:
        """Keep the links that were made before these times. Every tag remains a node.

        A friendship must precede the limits of both its users.
        """
        links = self
        if (times := self.friend_times) is not None:
            kept = (times != NO_TIME) & (times < user_limits[self.friends].min(axis=1))
            links = replace(links, friends=self.friends[kept], friend_times=times[kept])
        if (times := self.tag_times) is not None:
            kept = (times != NO_TIME) & (times < tag_limit)
            links = replace(links, tagged=self.tagged[kept], tag_times=times[kept])
        return links

    def friend_matrix(self, n_users: int) -> sparse.csr_array:
        """S: binary and symmetric, with an empty diagonal."""
        return _binary(np.concatenate([self.friends, self.friends[:, ::-1]]), (n_users, n_users))

    def tag_matrix(self, n_items: int) -> sparse.csr_array:
        """T: binary, items by tags."""
        return _binary(self.tagged, (n_items, self.n_tags))

    def fit(self, n_users: int, n_items: int) -> bool:
        """Whether these are sound links for a graph of that size."""
        return bool(
            _are_pairs(self.friends, n_users, n_users)
            and _are_pairs(self.tagged, n_items, self.n_tags)
            and (self.friends[:, 0] < self.friends[:, 1]).all()
            and self.tag_ids.is_unique
            and _are_times(self.friend_times, self.friends)
            and _are_times(self.tag_times, self.tagged)
        )

    def to_bytes(self) -> bytes:
        """Return what a graph's digest includes of its links."""
        if not self:
            return b""
        sizes = repr((len(self.friends), len(self.tagged))).encode()
        names = "\0".join(self.tag_ids.tolist()).encode()
        times = b"".join(name.encode() + each.tobytes() for name, each in self.times.items())
        return sizes + self.friends.tobytes() + self.tagged.tobytes() + names + times

    def __str__(self) -> str:
        counts = {
            f"{len(self.friends):,} friendships": len(self.friends),
            f"{self.n_tags:,} tags with {len(self.tagged):,} links": self.n_tags,
        }
        return ", ".join(words for words, count in counts.items() if count)


def distinct_pairs(
    first: Indices, second: Indices, times: Times | None = None
) -> tuple[Pairs, Times | None]:
    """Each pair once, with the earliest of its times."""
    keys = np.asarray(first, np.int64) << 32 | np.asarray(second, np.int64)
    if times is None or not len(keys):
        keys, times = np.unique(keys), None
    else:
        order = np.argsort(keys)
        keys, starts = np.unique(keys[order], return_index=True)
        times = earliest(times[order], starts)
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF]).astype(np.int32), times


def friendships(one: Indices, other: Indices, times: Times | None) -> tuple[Pairs, Times | None]:
    """Both directions of a pair are one friendship, and nobody is their own friend."""
    apart = one != other
    low, high = np.minimum(one, other)[apart], np.maximum(one, other)[apart]
    return distinct_pairs(low, high, None if times is None else times[apart])


def normalised(matrix: sparse.csr_array) -> sparse.csr_array:
    """Each link weighs 1/√(d_a·d_b), where d counts a node's links in this relation."""
    of_rows, of_columns = np.diff(matrix.indptr), np.bincount(matrix.indices)
    degrees = of_rows.repeat(of_rows) * of_columns[matrix.indices].astype(float)
    weights = (degrees**-0.5).astype(np.float32)
    return sparse.csr_array((weights, matrix.indices, matrix.indptr), matrix.shape)


def _binary(pairs: Pairs, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(pairs), np.float32), tuple(pairs.T)), shape)


def _are_times(times: Times | None, pairs: Pairs) -> bool:
    return times is None or (times.shape == (len(pairs),) and times.dtype == np.int64)


def _are_pairs(pairs: Pairs, *sizes: int) -> bool:
    return bool(
        pairs.ndim == 2
        and pairs.shape[1] == 2
        and pairs.dtype == np.int32
        and ((pairs >= 0) & (pairs < sizes)).all()
        and np.array_equal(pairs, distinct_pairs(*pairs.T)[0])
    )
