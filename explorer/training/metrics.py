"""How good ranked lists are. Recall and NDCG follow the LightGCN paper."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut, Rated
from explorer.graph.ids import Indices
from explorer.kernels.ranking import NO_ITEM
from explorer.progress import SILENT, Progress
from explorer.recommenders.base import Recommender
from explorer.recommenders.builtin.popularity import most_popular
from explorer.recommenders.ranking import rank, rank_newcomers
from explorer.recommenders.search import SOFT_TOP, Metric, soft_recalls
from explorer.training.rating_errors import prediction_errors, rating_errors

TOP = 20
VALIDATION_USERS = 2000
MOST_SCORES = 5 * 10**9  # test users × items; past it, ranking would outlast the training
SAMPLED_TEST_USERS = 10_000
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
        """As in trec_eval, the mean is over all held-out items, even if they outnumber n."""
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
        """If only a sample of users was scored, give its size and the 95% margins of error."""
        count, everyone = len(self.users), len(self.held_out.users)
        if not 1 < count < everyone:
            return {}
        spread = 1.96 * np.sqrt((1 - count / everyone) / count)
        return {"scored_users": count} | {
            f"{name}@{self.n}_margin": float(spread * scores.std(ddof=1))
            for name, scores in (("recall", self.recalls), ("ndcg", self.ndcgs))
        }

    def _returning_and_new(self) -> dict[str, float]:
        """Score returning users and new users separately, if there are both."""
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
    progress: Progress = SILENT,
) -> Evaluation:
    """Rank all items for every user with held-out items, or for a fixed sample of them.

    A user whom training never saw is scored on the list that they would really get. Edges that
    the model has learned from are refused.
    """
    users, known = sample_users(held_out, most_users), held_out.known
    returning = np.isin(users, np.flatnonzero(model.graph.user_degrees))
    _refuse_seen_edges(model.graph, held_out, users[returning])
    lists = np.empty((len(users), min(n, known.n_items)), int)
    lists[returning] = rank(model, users[returning], n, known, progress).items
    if not returning.all():
        lists[~returning] = rank_newcomers(model, users[~returning], n, known).items
    return Evaluation(held_out, users, lists, n)


class Leaked(HeldOut):
    """Edges that a model is scored on although it has seen them, to show what a leak does."""


def _refuse_seen_edges(learned: Graph, held_out: HeldOut, users: Indices) -> None:
    if learned is held_out.known or isinstance(held_out, Leaked) or not len(users):
        return
    seen = learned.matrix[users].multiply(held_out.targets.matrix[users])
    # A repeat is on both sides, but ranking masks it, so the model gains nothing from it.
    if seen.nnz > seen.multiply(held_out.known.matrix[users]).nnz:
        raise InputError("This model was trained on those edges, so they cannot score it.")


class Check(NamedTuple):
    """Validation Recall@20 and NDCG@20 after a step, on a fixed sample of users."""

    step: int
    recall: float
    ndcg: float
    rmse: float | None = None  # of a model that predicts ratings
    mae: float | None = None

    @classmethod
    def of(cls, model: Recommender, validation: HeldOut, step: int) -> "Check":
        scores = evaluate(model, validation, most_users=VALIDATION_USERS)
        return cls(step, scores.recall, scores.ndcg, **rating_errors(model, validation))

    def score(self, metric: str) -> float:
        """Return the figure for a model's metric, in a form in which higher is better."""
        return 1 / (self.rmse + 1e-9) if metric == "rmse" and self.rmse is not None else self.recall


def trial_metric(model: Recommender, validation: HeldOut) -> Metric:
    """Return the figures that a search compares: soft recalls, or negated squared errors."""
    if model.metric == "rmse" and validation.rated:
        return -np.square(prediction_errors(model, validation.rated))
    scores = evaluate(model, validation, SOFT_TOP, VALIDATION_USERS)
    return soft_recalls(scores.hits, validation.totals[scores.users])


class Halves(NamedTuple):
    """A model scores too well on the users that it was tuned on, so others compare the models."""

    choosing: HeldOut
    comparing: HeldOut


_halves: WeakKeyDictionary[HeldOut, Halves] = WeakKeyDictionary()


def halves(validation: HeldOut) -> Halves:
    """Split the validation users into two random halves, which are the same every time."""
    if validation not in _halves:
        chooses = np.zeros(len(validation.totals), bool)
        chooses[np.random.default_rng(0).permutation(validation.users)[::2]] = True
        _halves[validation] = Halves(_only(validation, chooses), _only(validation, ~chooses))
    return _halves[validation]


def _only(held_out: HeldOut, users: NDArray[np.bool_]) -> HeldOut:
    rated = held_out.rated
    if rated:
        kept = users[rated.users]
        columns = rated.users[kept], rated.items[kept], rated.ratings[kept]
        rated = Rated(*columns) if kept.any() else None
    return replace(held_out, totals=held_out.totals * users, rated=rated)


def users_to_score(held_out: HeldOut) -> int | None:
    """Return how many test users to sample, or None if all of them are to be scored."""
    is_large = len(held_out.users) * held_out.known.n_items > MOST_SCORES
    return SAMPLED_TEST_USERS if is_large else None


def evaluate_popularity(
    train: Graph, held_out: HeldOut, most_users: int | None = None
) -> Evaluation:
    """Score the baseline that offers everyone the items with the most training edges."""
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
