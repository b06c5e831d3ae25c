"""How good ranked lists are. Recall and NDCG follow the LightGCN paper."""

import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from threading import Event

import numpy as np
from numpy.typing import NDArray

from explorer.errors import explaining_out_of_memory
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.graph.split import HeldOut
from explorer.kernels.ranking import NO_ITEM, Watch
from explorer.recommenders.base import Recommender
from explorer.recommenders.builtin.popularity import most_popular

TOP = 20
VALIDATION_USERS = 2000
MOST_SCORES = 5 * 10**9  # test users × items; past it, ranking would outlast the training
SAMPLED_TEST_USERS = 10_000
SECONDS_AFTER_STOP = 5
_HEAD_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Lists for some users with held-out items, and their scores. Arrays have a row per user."""

    held_out: HeldOut
    users: Indices
    lists: Indices
    n: int = TOP

    @cached_property
    def hits(self) -> NDArray[np.bool_]:
        rows = np.broadcast_to(self.users[:, None], self.lists.shape)
        offered = self.lists != NO_ITEM
        hits = np.zeros(self.lists.shape, bool)
        if offered.any():
            hits[offered] = self.held_out.targets.matrix[rows[offered], self.lists[offered]] > 0
        return hits

    @cached_property
    def recalls(self) -> NDArray[np.floating]:
        return self.hits.sum(1) / self.held_out.totals[self.users]

    @cached_property
    def ndcgs(self) -> NDArray[np.floating]:
        discounts = 1 / np.log2(np.arange(self.n) + 2)
        ideal = discounts.cumsum()[np.minimum(self.held_out.totals[self.users], self.n) - 1]
        return self.hits @ discounts[: self.hits.shape[1]] / ideal

    @property
    def reciprocal_ranks(self) -> NDArray[np.floating]:
        return (self.hits / np.arange(1, self.hits.shape[1] + 1)).max(1, initial=0)

    @property
    def average_precisions(self) -> NDArray[np.floating]:
        """Over all of a user's held-out items, as trec_eval has it, even if they outnumber n."""
        precisions = self.hits.cumsum(1) / np.arange(1, self.hits.shape[1] + 1)
        return (precisions * self.hits).sum(1) / self.held_out.totals[self.users]

    @property
    def recall(self) -> float:
        return self.mean(self.recalls)

    @property
    def ndcg(self) -> float:
        return self.mean(self.ndcgs)

    def mean(self, per_user: NDArray[np.generic]) -> float:
        return float(per_user.mean()) if len(per_user) else 0.0

    def summary(self) -> dict[str, float]:
        held_out, n = self.held_out, self.n
        exposure = np.bincount(self.lists[self.lists != NO_ITEM], minlength=held_out.known.n_items)
        return {
            f"recall@{n}": self.recall,
            f"ndcg@{n}": self.ndcg,
            f"mrr@{n}": self.mean(self.reciprocal_ranks),
            f"map@{n}": self.mean(self.average_precisions),
            f"precision@{n}": self.mean(self.hits.sum(1) / n),
            f"hit_rate@{n}": self.mean(self.hits.sum(1) > 0),
            f"tail_recall@{n}": self.recall_on(tail_items(held_out.known)),
            "coverage": coverage(exposure),
            "gini": gini(exposure),
            **self._returning_and_new(),
            **self._sampled(),
            "users": len(held_out.users),
            "cold_users": held_out.cold_users,
            "cold_items": held_out.cold_items,
        }

    def _sampled(self) -> dict[str, float]:
        """Where only some users were scored: how many, and the 95% margin that this leaves."""
        count, everyone = len(self.users), len(self.held_out.users)
        if not 1 < count < everyone:
            return {}
        spread = 1.96 * np.sqrt((1 - count / everyone) / count)
        return {"scored_users": count} | {
            f"{name}@{self.n}_margin": float(spread * scores.std(ddof=1))
            for name, scores in (("recall", self.recalls), ("ndcg", self.ndcgs))
        }

    def _returning_and_new(self) -> dict[str, float]:
        """The two kinds of user apart, where there are both."""
        returning = self.held_out.returning[self.users]
        if returning.all() or not returning.any():
            return {}
        return {
            f"{kind}_{name}@{self.n}": self.mean(scores[inside])
            for kind, inside in (("returning", returning), ("new", ~returning))
            for name, scores in (("recall", self.recalls), ("ndcg", self.ndcgs))
        }

    def recall_on(self, items: NDArray[np.bool_]) -> float:
        """Recall of the marked items, over the users who have one to find."""
        wanted = (self.held_out.targets.matrix @ items.astype(np.float32))[self.users]
        found = (self.hits & items[self.lists]).sum(1)
        return float((found[wanted > 0] / wanted[wanted > 0]).mean()) if wanted.any() else 0.0


def evaluate(
    model: Recommender,
    held_out: HeldOut,
    n: int = TOP,
    most_users: int | None = None,
    watch: Watch | None = None,
) -> Evaluation:
    """Rank all items for every user with held-out items, or for a fixed sample of them.

    A user whom training never saw is scored on the list that they would really get.
    """
    users, known = sample_users(held_out, most_users), held_out.known
    returning = np.isin(users, np.flatnonzero(model.graph.user_degrees))
    lists = np.empty((len(users), min(n, known.n_items)), int)
    lists[returning] = model.rank(users[returning], n, known, watch).items
    if not returning.all():
        lists[~returning] = model.rank_newcomers(users[~returning], n, known).items
    return Evaluation(held_out, users, lists, n)


def evaluate_unless_stopped(
    model: Recommender,
    held_out: HeldOut,
    stop: Event | None,
    watch: Watch | None = None,
    n: int = TOP,
    most_users: int | None = None,
) -> Evaluation | None:
    """After `stop`, ranking has a few seconds to finish. If it cannot, there is no result."""
    began = time.monotonic()

    def check(done: float) -> None:
        if stop and stop.is_set() and time.monotonic() - began >= SECONDS_AFTER_STOP:
            raise TimeoutError
        if watch:
            watch(done)

    with suppress(TimeoutError), explaining_out_of_memory():
        return evaluate(model, held_out, n, most_users, check)
    return None


def users_to_score(held_out: HeldOut) -> int | None:
    """The size of the sample that stands for all test users, or None where all are scored."""
    is_large = len(held_out.users) * held_out.known.n_items > MOST_SCORES
    return SAMPLED_TEST_USERS if is_large else None


def evaluate_popularity(
    train: Graph, held_out: HeldOut, most_users: int | None = None
) -> Evaluation:
    """The line to beat: everyone is offered the items with the most training edges."""
    users = sample_users(held_out, most_users)
    return Evaluation(held_out, users, most_popular(train, users, TOP, held_out.known)[0])


def sample_users(held_out: HeldOut, most: int | None, *, returning: bool = False) -> Indices:
    users = held_out.returning_users if returning else held_out.users
    if most is None or len(users) <= most:
        return users
    return np.sort(np.random.default_rng(0).choice(users, most, replace=False))


def tail_items(graph: Graph) -> NDArray[np.bool_]:
    """All items but the most popular fifth."""
    return graph.item_degrees <= np.quantile(graph.item_degrees, 1 - _HEAD_SHARE)


def coverage(exposure: np.ndarray) -> float:
    """The share of items that were offered at all."""
    return float(np.mean(exposure > 0))


def gini(exposure: np.ndarray) -> float:
    """0 when all items are offered equally often, and near 1 when one takes everything."""
    count, total = len(exposure), exposure.sum()
    ranks = 2 * np.arange(1, count + 1) - count - 1
    return float(ranks @ np.sort(exposure) / (count * total)) if total else 0.0
