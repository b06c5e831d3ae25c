"""How far predicted ratings are from held-out ones, beside a baseline of biases."""

import numpy as np

from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut, Rated
from explorer.recommenders.abilities import RATINGS
from explorer.recommenders.base import Recommender

_SHRINKAGE = 4  # ratings' worth of doubt in each bias
_ROUNDS = 10


def rating_errors(model: Recommender, held_out: HeldOut) -> dict[str, float]:
    """`rmse` and `mae` over all held-out ratings; empty if there are none, or none is predicted."""
    rated = held_out.rated
    if not (rated and model.can(RATINGS)):
        return {}
    return _errors(model.predict(rated.users, rated.items), rated)


def squared_errors(model: Recommender, rated: Rated) -> np.ndarray:
    return np.square(model.predict(rated.users, rated.items) - rated.ratings, dtype=float)


def bias_errors(train: Graph, held_out: HeldOut) -> dict[str, float]:
    """The line to beat: the mean rating, plus a bias for the user and one for the item."""
    assert train.ratings is not None and held_out.rated
    known = ~np.isnan(train.ratings)
    users, items, ratings = train.users[known], train.items[known], train.ratings[known]
    mean = ratings.mean(dtype=float)

    def biases(nodes: np.ndarray, count: int, others: np.ndarray) -> np.ndarray:
        totals = np.bincount(nodes, ratings - mean - others, count + 1)  # the last is a stranger's
        return totals / (np.bincount(nodes, minlength=count + 1) + _SHRINKAGE)

    of_users = np.zeros(train.n_users + 1)
    for _ in range(_ROUNDS):
        of_items = biases(items, train.n_items, of_users[users])
        of_users = biases(users, train.n_users, of_items[items])
    predicted = mean + of_users[held_out.rated.users] + of_items[held_out.rated.items]
    return _errors(predicted.clip(ratings.min(), ratings.max()), held_out.rated)


def _errors(predicted: np.ndarray, rated: Rated) -> dict[str, float]:
    misses = np.abs(predicted - rated.ratings, dtype=float)
    return {"rmse": float(np.sqrt(np.mean(misses**2))), "mae": float(misses.mean())}
