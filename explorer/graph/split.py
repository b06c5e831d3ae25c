"""Holding edges out of a graph, for validation and for the test."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices

SplitKind = Literal["auto", "time", "random", "date"]
TRAIN, VALIDATION, TEST = 0, 1, 2
FEWEST_EDGES = 500
FEWEST_EDGES_PER_USER = 3
HELD_OUT_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Edges to be found by a model that never saw them.

    Edges of users or items that training never saw cannot be found: they are in `totals`, or in
    `unknown_users`, but not in `targets`, and so they score as misses.
    """

    known: Graph  # masked when ranking
    targets: Graph
    totals: Indices  # per user
    unknown_users: int  # not even nodes of the graph
    cold_users: int  # without a training edge, the unknown ones included
    cold_items: int
    already_known: int  # pairs that were left out because they are on both sides

    @property
    def users(self) -> Indices:
        return np.flatnonzero(self.totals)


def hold_out(train: Graph, held: Graph, known: Graph | None = None) -> HeldOut:
    """Match `held` to `train` by id. `known` is what ranking masks: by default, `train`."""
    known = known or train
    users = train.user_ids.get_indexer(held.user_ids)[held.users]
    items = train.item_ids.get_indexer(held.item_ids)[held.items]
    # Index -1 marks an id that is not in the graph, and reads the appended degree of 0.
    warm_user = np.append(train.user_degrees, 0)[users] > 0
    warm_item = np.append(train.item_degrees, 0)[items] > 0
    warm = warm_user & warm_item
    repeated = np.zeros(held.n_edges, bool)
    if warm.any():
        repeated[warm] = known.matrix[users[warm], items[warm]] > 0
    findable = warm & ~repeated
    return HeldOut(
        known=known,
        targets=train.with_edges(users[findable], items[findable]),
        totals=np.bincount(users[(users >= 0) & ~repeated], minlength=train.n_users),
        unknown_users=len(np.unique(held.users[users < 0])),
        cold_users=len(np.unique(held.users[~warm_user])),
        cold_items=len(np.unique(held.items[~warm_item])),
        already_known=int(repeated.sum()),
    )


@dataclass(frozen=True, eq=False)
class Split:
    """A graph whose every edge is marked TRAIN, VALIDATION or TEST. All parts keep all nodes."""

    data: Graph
    parts: NDArray[np.int8]
    kind: SplitKind
    seed: int

    @cached_property
    def train(self) -> Graph:
        return self.data.keep_edges(self.parts == TRAIN)

    @cached_property
    def validation(self) -> HeldOut:
        return hold_out(self.train, self.data.keep_edges(self.parts == VALIDATION))

    @cached_property
    def test(self) -> HeldOut:
        is_test = self.parts == TEST
        return hold_out(self.train, self.data.keep_edges(is_test), self.data.keep_edges(~is_test))

    @cached_property
    def digest(self) -> str:
        """Equal only for the same data cut the same way."""
        return hashlib.sha256(self.data.digest.encode() + self.parts.tobytes()).hexdigest()[:16]


def why_not_split(graph: Graph) -> str | None:
    """The reason why no metric can be measured on this graph, if there is one."""
    if graph.n_edges < FEWEST_EDGES:
        return (
            f"With under {FEWEST_EDGES} edges (this graph has {graph.n_edges}), too few could be "
            "held out to measure accuracy."
        )
    if graph.user_degrees.max() < FEWEST_EDGES_PER_USER:
        return f"No user has {FEWEST_EDGES_PER_USER} edges, so none can be held out."
    return None


def split_graph(
    graph: Graph, kind: SplitKind = "auto", seed: int = 0, *, with_test: bool = True
) -> Split | None:
    """Cut the edges 80/10/10, or 90/10 without a test part. None if `why_not_split` objects.

    `time` holds out each user's newest edges and `random` any of them; `auto` is `time` where
    there are times. `date` cuts all users at the same two moments.
    """
    if kind not in get_args(SplitKind):
        raise InputError(f'Unknown split "{kind}". Choose from {", ".join(get_args(SplitKind))}.')
    if kind == "auto":
        kind = "random" if graph.times is None else "time"
    if kind != "random" and graph.times is None:
        raise InputError(f"A split by {kind} needs a time column, and this graph has none.")
    if why_not_split(graph):
        return None
    held = (VALIDATION, TEST) if with_test else (VALIDATION,)
    parts = _cut_at_dates(graph, held) if kind == "date" else _cut_per_user(graph, held, kind, seed)
    return Split(graph, parts, kind, seed)


def _cut_per_user(
    graph: Graph, held: tuple[int, ...], kind: SplitKind, seed: int
) -> NDArray[np.int8]:
    order = np.random.default_rng(seed).permutation(graph.n_edges)
    if kind == "time" and graph.times is not None:
        order = order[np.argsort(graph.times[order], kind="stable")]
    order = order[np.argsort(graph.users[order], kind="stable")]
    degrees = graph.user_degrees[graph.users]
    newer_edges = graph.matrix.indptr[graph.users + 1] - 1 - np.arange(graph.n_edges)
    per_part = np.maximum(1, np.floor(degrees * HELD_OUT_SHARE + 0.5))
    per_part[degrees < FEWEST_EDGES_PER_USER] = 0
    parts = np.full(graph.n_edges, TRAIN, np.int8)
    for position, part in enumerate(held):
        parts[order[newer_edges < per_part * (len(held) - position)]] = part
    return parts


def _cut_at_dates(graph: Graph, held: tuple[int, ...]) -> NDArray[np.int8]:
    assert graph.times is not None
    shares = 1 - HELD_OUT_SHARE * np.arange(len(held), 0, -1)
    cuts = np.quantile(graph.times, shares, method="lower")
    parts = np.searchsorted(cuts, graph.times).astype(np.int8)
    if len(np.unique(parts)) <= len(held):
        raise InputError("The times have too few distinct values to cut at a date. Split by time.")
    return parts
