"""The user-item graph."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, TypeAlias
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from explorer.display import Shown
from explorer.errors import InputError
from explorer.graph.events import NO_TIME, Amounts, Events, Times, earliest
from explorer.graph.ids import Indices, are_in, find, number, tie_order
from explorer.graph.links import Links, distinct_pairs, friendships
from explorer.graph.order import moments, sort_in_place
from explorer.graph.weights import RECENT_ITEMS, Weighting, by_count, by_rating, decay

IdPairs: TypeAlias = pd.DataFrame | Iterable[tuple[object, object]]


@dataclass(frozen=True, eq=False, repr=False)
class Graph(Shown):
    """An immutable bipartite graph. Edges are distinct, and sorted by user, then item.

    The edges are a table: `users`, `items`, `counts` and, where the data has them, `times`,
    `last_times`, `quantities` and `ratings` have one entry per edge. `events` has the rows behind.
    `item_table` has one row per item, by position. Its `title` and `category` columns, where
    present, label items; every other column is a feature. A node may have no edge.
    `links` has the further relations: friendships, and tags on items.
    """

    user_ids: pd.Index
    item_ids: pd.Index
    users: Indices
    items: Indices
    events: Events = field(default_factory=Events)
    item_table: pd.DataFrame | None = None
    weighting: Weighting = "none"  # of `weights` and `normalised`; `matrix` stays binary
    links: Links = field(default_factory=Links)

    @classmethod
    def from_pairs(
        cls,
        users: Iterable[object],
        items: Iterable[object],
        events: Events | Times | None = None,
        *,
        also_users: Iterable[object] = (),
        also_items: Iterable[object] = (),
    ) -> Self:
        """Build from ids, one pair per row, with those rows' events or times. Repeats merge."""
        user_ids, user_indices = number(users, also_users)
        item_ids, item_indices = number(items, also_items)
        nodes = cls(user_ids, item_ids, user_indices[:0], item_indices[:0])
        return nodes.with_edges(user_indices, item_indices, events)

    @classmethod
    def from_histories(cls, histories: Mapping[str, Iterable[str]]) -> Self:
        """Build from each user's items, such as `{"Ana": ["Dal", "Laksa"]}`."""
        pairs = [(user, item) for user, items in histories.items() for item in items]
        return cls.from_pairs([u for u, _ in pairs], [i for _, i in pairs], also_users=histories)

    def with_edges(
        self, users: Indices, items: Indices, events: Events | Times | None = None
    ) -> Self:
        """The same nodes with other edges, given by index in any order. Repeats merge.

        `events` has an entry for each of those rows, and may be just their times.
        """
        events = events if isinstance(events, Events) else Events(events)
        keys = np.asarray(users, np.int64) * self.n_items
        keys += np.asarray(items, np.int32)
        if events.columns:
            order = sort_in_place(keys)
        else:
            keys.sort()
            order = keys[:0]
        is_first = np.ones(len(keys), bool)
        is_first[1:] = keys[1:] != keys[:-1]
        events = events.grouped(order, is_first)
        keys = keys[is_first]
        users = (keys // max(1, self.n_items)).astype(np.int32)
        items = (keys % max(1, self.n_items)).astype(np.int32)
        return replace(self, users=users, items=items, events=events)

    def add_edges(self, users: Indices, items: Indices) -> Self:
        """Add these rows as the newest. They have no rating and no quantity."""
        spread = self.events.spread
        return self.with_edges(
            np.concatenate([spread(self.users), users]),
            np.concatenate([spread(self.items), items]),
            self.events.extended(len(users)),
        )

    def keep_edges(self, keep: NDArray[np.bool_]) -> Self:
        """The same nodes with only the marked edges."""
        events = self.events.of_edges(keep)
        return replace(self, users=self.users[keep], items=self.items[keep], events=events)

    def without_repeats_from(self, moments: Times) -> Self:
        """The same edges, without the repeats that came at or after each user's moment."""
        if self.events.counts is None:
            return self
        return replace(self, events=self.events.before(moments[self.users]))

    def weighted(self, scheme: Weighting) -> Self:
        """The same graph, with edges weighed by this scheme. It is one object for each scheme."""
        if scheme == self.weighting:
            return self
        if scheme not in self._weighted:
            self._weighted[scheme] = replace(self, weighting=scheme)
        return self._weighted[scheme]

    @cached_property
    def _weighted(self) -> dict[Weighting, Self]:
        return {}

    def linked(self, friend_weight: float, tag_weight: float) -> Self:
        """The same graph, whose links carry messages with these weights. As read, both are 0."""
        links = self.links
        weights = friend_weight if len(links.friends) else 0.0, tag_weight if links.n_tags else 0.0
        if weights == (links.friend_weight, links.tag_weight):
            return self
        other = replace(self, links=replace(links, friend_weight=weights[0], tag_weight=weights[1]))
        return self._linked.setdefault(weights, other)

    @cached_property
    def _linked(self) -> WeakValueDictionary[tuple[float, float], Self]:
        return WeakValueDictionary()

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_linked"}

    @property
    def timed(self) -> Self:
        """The same nodes and links, without the rows that have no time."""
        return self._timed or self

    @cached_property
    def _timed(self) -> Self | None:
        """It is None where every row has a time, so that a graph never caches itself."""
        events = self.events
        if events.times is None or (known := events.times != NO_TIME).all():
            return None
        counts = events.reduce(np.add, known.astype(np.int32))
        kept = counts > 0
        events = events.take(known, counts[kept])
        return replace(self, users=self.users[kept], items=self.items[kept], events=events)

    def before(self, moment: int) -> Self:
        """The same nodes, with the edges, counts and links as they stood just before that time."""
        timed, moments = self.timed, np.full(self.n_users, moment)
        assert timed.times is not None
        earlier = timed.keep_edges(timed.times < moment).without_repeats_from(moments)
        return replace(earlier, links=self.links.before(moments, moment))

    def with_item_table(self, table: pd.DataFrame) -> Self:
        """Attach a table indexed by distinct item ids. Rows for other items are left out."""
        return replace(self, item_table=table.reindex(self.item_ids).reset_index(drop=True))

    def with_links(
        self,
        friends: IdPairs | None = None,
        tags: IdPairs | None = None,
        *,
        tag_kind: str | None = None,
        grow: bool = True,
    ) -> Self:
        """Replace the friendships (user, user) or the tags (item, tag), which are given by id.

        A DataFrame may also have a `time` column, of the same kind as the edges' times.
        An id that the graph lacks becomes a node with no edge; unless `grow`, its link is left out.
        """
        of_users = _link_table(self.friend_pairs(times=True) if friends is None else friends)
        of_items = _link_table(self.tag_pairs(times=True) if tags is None else tags)
        if not grow:
            inside = are_in(of_users["a"], self.user_ids) & are_in(of_users["b"], self.user_ids)
            of_users = of_users[inside]
            of_items = of_items[are_in(of_items["a"], self.item_ids)]
        user_ids, ends = number(pd.concat([of_users["a"], of_users["b"]]), self.user_ids)
        item_ids, items = number(of_items["a"], self.item_ids)
        tag_ids, names = number(of_items["b"])
        (one, other), times_in = np.split(ends, 2), self.events.times_in
        befriended, friend_times = friendships(one, other, times_in(of_users["time"]))
        tagged, tag_times = distinct_pairs(items, names, times_in(of_items["time"]))
        kind = tag_kind or self.links.tag_kind
        links = Links(
            befriended, tagged, tag_ids, kind, friend_times=friend_times, tag_times=tag_times
        )
        return replace(self._among(user_ids, item_ids), links=links)

    def with_more_tags(self, tags: pd.DataFrame, tag_kind: str | None = None) -> Self:
        """Add rows of `item` and `tag`. They count as known from the first edge on."""
        own = self.tag_pairs(times=True)
        if "time" in own:
            tags = tags.assign(time=self.events.shown(np.full(len(tags), self.time_span[0])))
        return self.with_links(tags=pd.concat([own, tags]), tag_kind=tag_kind)

    def _among(self, user_ids: pd.Index, item_ids: pd.Index) -> Self:
        """The same edges and item table, numbered by these ids, which include the graph's own."""
        if user_ids.equals(self.user_ids) and item_ids.equals(self.item_ids):
            return self
        spread, table = self.events.spread, self.item_table
        graph = replace(self, user_ids=user_ids, item_ids=item_ids).with_edges(
            spread(user_ids.get_indexer(self.user_ids)[self.users]),
            spread(item_ids.get_indexer(self.item_ids)[self.items]),
            replace(self.events, counts=None),
        )
        return graph if table is None else graph.with_item_table(table.set_axis(self.item_ids))

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @property
    def n_edges(self) -> int:
        return len(self.users)

    @property
    def dated(self) -> bool:
        """Whether the times are calendar times. If not, they give only an order."""
        return self.events.dated

    @cached_property
    def times(self) -> Times | None:
        """When each edge was first made, or NO_TIME if none of its rows says."""
        times = self.events.times
        if times is None or self.events.counts is None:
            return times
        return earliest(times, self.events.starts)

    @cached_property
    def time_span(self) -> tuple[int, int]:
        """When the first and the last of the edges that have a time were made."""
        assert self.timed.times is not None
        return int(self.timed.times.min()), int(self.timed.times.max())

    @cached_property
    def last_times(self) -> Times | None:
        times = self.events.times
        return None if times is None else self.events.reduce(np.maximum, times)

    @cached_property
    def _newer_edges(self) -> Indices:
        """For each edge, how many of its user's others were last made after it."""
        assert self.last_times is not None
        return moments(self.users, self.last_times).newer

    def recency(self, recent: float) -> Amounts:
        """Each edge's `decay`, or 1 if the graph has no times."""
        if self.times is None:
            return np.ones(self.n_edges, np.float32)
        return decay(self._newer_edges, recent)

    @cached_property
    def counts(self) -> Indices:
        """How many rows each edge stands for."""
        counts = self.events.counts
        return np.ones(self.n_edges, np.int32) if counts is None else counts

    @cached_property
    def quantities(self) -> Amounts | None:
        """Each edge's total. A row that gives no quantity counts as 1."""
        each = self.events.quantities
        return None if each is None else self.events.reduce(np.add, np.nan_to_num(each, nan=1))

    @cached_property
    def ratings(self) -> Amounts | None:
        """Each edge's latest rating, or NaN."""
        ratings = self.events.ratings
        return None if ratings is None else self.events.latest(ratings)

    @cached_property
    def user_degrees(self) -> Indices:
        return np.bincount(self.users, minlength=self.n_users)

    @cached_property
    def item_degrees(self) -> Indices:
        return np.bincount(self.items, minlength=self.n_items)

    @cached_property
    def friend_matrix(self) -> sparse.csr_array:
        """S, the binary and symmetric matrix of friendships."""
        return self.links.friend_matrix(self.n_users)

    @cached_property
    def tag_matrix(self) -> sparse.csr_array:
        """T, the binary item-tag matrix."""
        return self.links.tag_matrix(self.n_items)

    @property
    def friend_counts(self) -> Indices:
        return np.diff(self.friend_matrix.indptr)

    @property
    def tag_counts(self) -> Indices:
        return np.diff(self.tag_matrix.indptr)

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """R, the binary user-item matrix. Its entries are in edge order."""
        return self.matrix_of(np.ones(self.n_edges, np.float32))

    @cached_property
    def weights(self) -> Amounts:
        """A positive weight for each edge. Models and views both take theirs from here."""
        lack = "Weighing edges by {} needs a {} column, and this graph has none."
        if self.weighting == "count":
            return by_count(self.counts if self.quantities is None else self.quantities)
        if self.weighting == "rating":
            if self.ratings is None:
                raise InputError(lack.format("rating", "rating"))
            return by_rating(self.ratings)
        if self.weighting == "recency":
            if self.times is None:
                raise InputError(lack.format("recency", "time"))
            return self.recency(RECENT_ITEMS)
        return np.ones(self.n_edges, np.float32)

    @cached_property
    def strengths(self) -> tuple[np.ndarray, np.ndarray]:
        """The users' and the items' sums of weights: without a weighting, their degrees."""
        if self.weighting == "none":
            return self.user_degrees, self.item_degrees
        return (
            np.bincount(self.users, self.weights, self.n_users),
            np.bincount(self.items, self.weights, self.n_items),
        )

    @cached_property
    def normalised(self) -> sparse.csr_array:
        """The user-item block of Ã: an edge of weight w becomes w/√(d_u·d_i)."""
        return self.normalised_by(0.5)

    def normalised_by(self, exponent: float) -> sparse.csr_array:
        """The user-item matrix of w/(d_u·d_i)^exponent, where d is a node's strength."""
        of_users, of_items = self.strengths
        degrees = of_users[self.users] * of_items[self.items]
        return self.matrix_of(self.weights / degrees**exponent)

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
        events = self.events
        for column in (self.users, self.items, events.times, events.counts):
            if column is not None:
                digest.update(column.astype(np.int64).tobytes())
        for name, amounts in (("ratings", events.ratings), ("quantities", events.quantities)):
            if amounts is not None:
                digest.update(name.encode() + np.nan_to_num(amounts, nan=np.inf).tobytes())
        digest.update(b"dated" * events.dated + self.weighting.removeprefix("none").encode())
        if self.item_table is not None:
            digest.update(self.item_table.to_json(orient="split").encode())
        digest.update(self.links.to_bytes())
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

    def friend_pairs(self, *, times: bool = False) -> pd.DataFrame:
        """Each friendship once, by id, in the columns `user`, `friend` and, if asked, `time`."""
        one, other = self.links.friends.T
        pairs = pd.DataFrame({"user": self.user_ids[one], "friend": self.user_ids[other]})
        return self._with_times(pairs, self.links.friend_times) if times else pairs

    def tag_pairs(self, *, times: bool = False) -> pd.DataFrame:
        """The items' tags by id, in the columns `item`, `tag` and, if asked, `time`."""
        items, tags = self.links.tagged.T
        pairs = pd.DataFrame({"item": self.item_ids[items], "tag": self.links.tag_ids[tags]})
        return self._with_times(pairs, self.links.tag_times) if times else pairs

    def _with_times(self, pairs: pd.DataFrame, times: Times | None) -> pd.DataFrame:
        return pairs if times is None else pairs.assign(time=self.events.shown(times))

    def edge_table(self) -> pd.DataFrame:
        """A row per edge: `user`, `item`, and whichever of its other columns the data has."""
        repeats = self.events.counts is not None
        columns = {
            "time": self.events.shown(self.times),
            "last_time": self.events.shown(self.last_times) if repeats else None,
            "count": self.events.counts,
            "quantity": self.quantities,
            "rating": self.ratings,
        }
        return self.pairs().assign(**{k: v for k, v in columns.items() if v is not None})

    def matrix_of(self, weights: NDArray[np.floating]) -> sparse.csr_array:
        """A user-item matrix with these values at the edges."""
        starts = np.concatenate([[0], self.user_degrees.cumsum()]).astype(np.int32)
        return sparse.csr_array((weights, self.items, starts), shape=(self.n_users, self.n_items))

    def _lines(self) -> list[str]:
        sizes = f"{self.n_users:,} users, {self.n_items:,} items, {self.n_edges:,} edges"
        return [f"Graph({sizes}, {self.links})" if self.links else f"Graph({sizes})"]

    def _table(self) -> pd.DataFrame:
        return self.keep_edges(np.arange(self.n_edges) < 5).edge_table()


def _link_table(pairs: IdPairs) -> pd.DataFrame:
    """The two ends as text, in the columns `a` and `b`, and any `time`."""
    table = pairs if isinstance(pairs, pd.DataFrame) else pd.DataFrame(list(pairs), columns=[0, 1])
    ends = table.iloc[:, :2].astype("str").set_axis(["a", "b"], axis="columns")
    return ends.assign(time=table["time"].array if "time" in table.columns[2:] else None)


def _index(ids: pd.Index, wanted: object, kind: str) -> int:
    (index,) = find(ids, [wanted])
    if index < 0:
        raise InputError(f'There is no {kind} "{str(wanted).strip()}" in this graph.')
    return int(index)
