"""Edges to be found by a model that never saw them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from explorer.graph.graph import Graph
from explorer.graph.ids import Indices


@dataclass(frozen=True, eq=False)
class Rated:
    """Held-out ratings. A user or item that the training graph lacks is -1."""

    users: Indices
    items: Indices
    ratings: NDArray[np.floating]


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Users are numbered as in the training graph, and those that it lacks come after its own.

    An item with neither a training edge nor a tag cannot be found: its edges are in `totals` but
    not in `targets`, and so they score as misses.
    """

    known: Graph  # masked when ranking
    targets: Graph
    totals: Indices  # per user
    returning: NDArray[np.bool_]  # per user: whether they have a training edge
    cold_items: int
    already_known: int  # pairs that were left out because they are on both sides
    rated: Rated | None = None

    @property
    def users(self) -> Indices:
        return np.flatnonzero(self.totals)

    @property
    def returning_users(self) -> Indices:
        return np.flatnonzero(self.totals * self.returning)

    @property
    def cold_users(self) -> int:
        return len(self.users) - len(self.returning_users)


def hold_out(train: Graph, held: Graph, known: Graph | None = None) -> HeldOut:
    """Match `held` to `train` by id. `known` is what ranking masks: by default, `train`."""
    known = known or train
    strangers = held.user_ids[train.user_ids.get_indexer(held.user_ids) < 0]
    if len(strangers):
        known = replace(known, user_ids=known.user_ids.append(strangers))
    users = known.user_ids.get_indexer(held.user_ids)[held.users]
    items = train.item_ids.get_indexer(held.item_ids)[held.items]
    # Index -1 marks an id that is not in the graph, and reads the appended degree of 0.
    warm = np.append(train.item_degrees + train.tag_counts, 0)[items] > 0
    repeated = np.zeros(held.n_edges, bool)
    if warm.any():
        repeated[warm] = known.matrix[users[warm], items[warm]] > 0
    findable = warm & ~repeated
    rated = None
    if held.ratings is not None and (asked := ~(repeated | np.isnan(held.ratings))).any():
        in_training = np.where(users < train.n_users, users, -1)
        rated = Rated(in_training[asked], items[asked], held.ratings[asked])
    return HeldOut(
        known=known,
        targets=known.with_edges(users[findable], items[findable]),
        totals=np.bincount(users[~repeated], minlength=known.n_users),
        returning=np.pad(train.user_degrees > 0, (0, len(strangers))),
        cold_items=len(np.unique(held.items[~warm])),
        already_known=int(repeated.sum()),
        rated=rated,
    )
