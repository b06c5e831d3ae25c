"""The user-item graph."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from explorer.errors import InputError
from explorer.graph.ids import Indices, number, tie_order


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """An immutable bipartite graph. Edges are distinct, and sorted by user, then item.

    `users`, `items` and `times` have one entry per edge; only the order of times matters.
    `item_table` has one row per item, by position. Its `title` and `category` columns, where
    present, label items; every other column is a feature. A node may have no edge.
    """

    user_ids: pd.Index
    item_ids: pd.Index
    users: Indices
    items: Indices
    times: NDArray[np.int64] | None = None
    item_table: pd.DataFrame | None = None

    @classmethod
    def from_pairs(
        cls,
        users: Iterable[object],
        items: Iterable[object],
        times: NDArray[np.int64] | None = None,
        *,
        also_users: Iterable[object] = (),
        also_items: Iterable[object] = (),
    ) -> Self:
        """Build from ids, one pair per row. Repeated pairs merge, and keep their earliest time."""
        user_ids, user_indices = number(users, also_users)
        item_ids, item_indices = number(items, also_items)
        nodes = cls(user_ids, item_ids, user_indices[:0], item_indices[:0])
        return nodes.with_edges(user_indices, item_indices, times)

    @classmethod
    def from_histories(cls, histories: Mapping[str, Iterable[str]]) -> Self:
        """Build from each user's items, such as `{"Ana": ["Dal", "Laksa"]}`."""
        pairs = [(user, item) for user, items in histories.items() for item in items]
        return cls.from_pairs([u for u, _ in pairs], [i for _, i in pairs], also_users=histories)

    def with_edges(
        self, users: Indices, items: Indices, times: NDArray[np.int64] | None = None
    ) -> Self:
        """The same nodes with other edges, given by index in any order. Repeats merge."""
        keys = np.asarray(users, np.int64) * self.n_items
        keys += np.asarray(items, np.int32)
        if times is None:
            keys.sort()
        else:
            times = np.asarray(times, np.int64)[_sort_in_place(keys)]
        is_first = np.ones(len(keys), bool)
        is_first[1:] = keys[1:] != keys[:-1]
        if times is not None:
            times = np.minimum.reduceat(times, np.flatnonzero(is_first))
        keys = keys[is_first]
        users = (keys // max(1, self.n_items)).astype(np.int32)
        items = (keys % max(1, self.n_items)).astype(np.int32)
        return replace(self, users=users, items=items, times=times)

    def keep_edges(self, keep: NDArray[np.bool_]) -> Self:
        """The same nodes with only the marked edges."""
        times = None if self.times is None else self.times[keep]
        return replace(self, users=self.users[keep], items=self.items[keep], times=times)

    def with_item_table(self, table: pd.DataFrame) -> Self:
        """Attach a table indexed by distinct item ids. Rows for other items are left out."""
        return replace(self, item_table=table.reindex(self.item_ids).reset_index(drop=True))

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @property
    def n_edges(self) -> int:
        return len(self.users)

    @cached_property
    def user_degrees(self) -> Indices:
        return np.bincount(self.users, minlength=self.n_users)

    @cached_property
    def item_degrees(self) -> Indices:
        return np.bincount(self.items, minlength=self.n_items)

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """R, the binary user-item matrix. Its entries are in edge order."""
        return self._matrix_of(np.ones(self.n_edges, np.float32))

    @cached_property
    def normalised(self) -> sparse.csr_array:
        """The user-item block of Ã: each edge weighs 1/√(d_u·d_i)."""
        degrees = self.user_degrees[self.users] * self.item_degrees[self.items]
        return self._matrix_of(1 / np.sqrt(degrees))

    @cached_property
    def titles(self) -> pd.Index:
        """Each item's title, or its id where it has none."""
        if self.item_table is None or "title" not in self.item_table:
            return self.item_ids
        titles = self.item_table["title"].astype("str")
        return pd.Index(titles.where(titles.notna() & (titles != ""), self.item_ids))

    @cached_property
    def categories(self) -> pd.Index | None:
        if self.item_table is None or "category" not in self.item_table:
            return None
        return pd.Index(self.item_table["category"].astype("str").fillna("Other"))

    @cached_property
    def item_tie_order(self) -> Indices:
        """Items in the order in which they rank when their scores are equal."""
        return tie_order(self.item_ids)

    @cached_property
    def digest(self) -> str:
        """A fingerprint of all that the graph holds, to key caches and to tell data apart."""
        digest = hashlib.sha256(repr((self.n_users, self.n_items, self.n_edges)).encode())
        for ids in (self.user_ids, self.item_ids):
            digest.update("\0".join(ids.tolist()).encode())
        for column in (self.users, self.items, self.times):
            if column is not None:
                digest.update(column.astype(np.int64).tobytes())
        if self.item_table is not None:
            digest.update(self.item_table.to_json(orient="split").encode())
        return digest.hexdigest()[:16]

    def history(self, user: int) -> Indices:
        """The items of the user at this index."""
        return self.items[self.matrix.indptr[user] : self.matrix.indptr[user + 1]]

    def user_index(self, user_id: object) -> int:
        return _index(self.user_ids, user_id, "user")

    def item_index(self, item_id: object) -> int:
        return _index(self.item_ids, item_id, "item")

    def pairs(self) -> pd.DataFrame:
        """The edges by id, in the columns `user` and `item`."""
        return pd.DataFrame({"user": self.user_ids[self.users], "item": self.item_ids[self.items]})

    def _matrix_of(self, weights: NDArray[np.floating]) -> sparse.csr_array:
        starts = np.concatenate([[0], self.user_degrees.cumsum()]).astype(np.int32)
        return sparse.csr_array((weights, self.items, starts), shape=(self.n_users, self.n_items))

    def __repr__(self) -> str:
        return f"Graph({self.n_users:,} users, {self.n_items:,} items, {self.n_edges:,} edges)"


def _sort_in_place(keys: NDArray[np.int64]) -> Indices:
    """Return the order. Keys that carry their row in spare bits sort faster than argsort does."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        order = np.argsort(keys)
        keys[:] = keys[order]
        return order
    keys <<= bits
    keys += np.arange(len(keys), dtype=np.int32)
    keys.sort()
    order = keys & (2**bits - 1)
    keys >>= bits
    return order


def _index(ids: pd.Index, wanted: object, kind: str) -> int:
    text = str(wanted).strip()
    if text not in ids:
        raise InputError(f'There is no {kind} "{text}" in this graph.')
    return int(ids.get_loc(text))
