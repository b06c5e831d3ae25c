"""Offering users what they already have, by how often and how lately they took it.

An edge's weight is its count, in which each event halves with every half-life of age. A repeat goes
ahead of the model's new items if it is likelier to be taken than a best seller that the user lacks.
Both chances are measured on the newest events of the graph itself.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from explorer.graph.derived import per_graph
from explorer.graph.events import NO_TIME
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.kernels.ranking import NO_ITEM, Ranking
from explorer.recommenders.builtin.popularity import most_popular

HALF_LIVES = 2  # how many half-lives the data's time span holds
_NEWEST_SHARE = 0.1
_BEST_SELLERS = 20


@dataclass(frozen=True, eq=False)
class Repeats:
    weights: sparse.csr_array
    threshold: float  # the weight from which a repeat goes first

    @staticmethod
    @per_graph
    def of(graph: Graph) -> "Repeats":
        edges = (_weights(graph), graph.items, graph.matrix.indptr)
        return Repeats(sparse.csr_array(edges, graph.matrix.shape), _threshold(graph))

    def all_first(self) -> Self:
        """Return the "buy it again" baseline, which puts every repeat ahead of any new item."""
        return replace(self, threshold=0)

    def merged(
        self, new: Ranking, users: Indices, offered: Indices
    ) -> tuple[Ranking, NDArray[np.bool_]]:
        """Merge each user's repeats into their list of new items, and mark the repeats."""
        n = new.items.shape[1]
        own = self.weights[users][:, offered].tocoo()
        order = np.lexsort((own.col, -own.data, own.row))
        rows, columns, weights = own.row[order], own.col[order], own.data[order]
        places = np.arange(len(rows)) - rows.searchsorted(rows)
        items, scores = np.full_like(new.items, NO_ITEM), np.full_like(new.scores, -np.inf)
        best = places < n
        items[rows[best], places[best]] = offered[columns[best]]
        scores[rows[best], places[best]] = weights[best]
        turns = np.hstack([np.where(scores >= self.threshold, 0, 2), np.ones_like(items)])
        items, scores = np.hstack([items, new.items]), np.hstack([scores, new.scores])
        taken = np.argsort(np.where(items == NO_ITEM, 3, turns), 1, kind="stable")[:, :n]
        ranking = Ranking(*(np.take_along_axis(each, taken, 1) for each in (items, scores)))
        return ranking, taken < n


def _weights(graph: Graph) -> NDArray[np.float32]:
    times, known = graph.events.times, graph.timed.events.times
    if times is None or known is None or not len(known):
        return graph.counts.astype(np.float32)
    # A few stray dates must not stretch the span, or set the present.
    first, now = np.quantile(known, [0.01, 0.999])
    times = np.where(times == NO_TIME, first, times)  # such a row still counts, but not as recent
    ages = (now - times).clip(0) / max(now - first, 1)
    return graph.events.reduce(np.add, 0.5 ** (HALF_LIVES * ages)).astype(np.float32)


def _threshold(graph: Graph) -> float:
    if graph.events.counts is None:
        return np.inf
    graph = graph.timed
    if graph.times is None or graph.last_times is None:
        return 2
    cut = int(np.quantile(graph.events.columns["times"], 1 - _NEWEST_SHARE, method="lower"))
    earlier, later = graph.times < cut, graph.last_times >= cut
    before = graph.before(cut)
    active = np.bincount(graph.users[later], minlength=graph.n_users) * before.user_degrees > 0
    repeated = np.count_nonzero(earlier & later)
    if not repeated:
        return np.inf
    chance_per_weight = repeated / _weights(before)[active[before.users]].sum()
    users = np.flatnonzero(active)
    sellers = most_popular(before, users, _BEST_SELLERS, before).items
    rows, places = np.nonzero(sellers != NO_ITEM)
    taken = graph.matrix[users[rows], sellers[rows, places]].mean() if len(rows) else 0
    return float(taken / chance_per_weight)
