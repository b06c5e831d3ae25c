"""How far predicted ratings are from held-out ones, beside a baseline of biases."""

from typing import cast

import numpy as np

from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut, Rated
from explorer.recommenders.abilities import RATINGS
from explorer.recommenders.base import Recommender
from explorer.recommenders.shared.ratings import RatingRecommender

_SHRINKAGE = 4  # Each bias is pulled towards 0 as if by this many ratings.
_ROUNDS = 10


def rating_errors(model: Recommender, held_out: HeldOut) -> dict[str, float]:
    """Return the `rmse` and `mae` on the held-out ratings, or nothing if none is predicted."""
    rated = held_out.rated
    if not (rated and model.can(RATINGS)):
        return {}
    return _errors(prediction_errors(model, rated))


def prediction_errors(model: Recommender, rated: Rated) -> np.ndarray:
    predicted = cast(RatingRecommender, model).predict(rated.users, rated.items)
    return np.subtract(predicted, rated.ratings, dtype=float)


def bias_errors(train: Graph, held_out: HeldOut) -> dict[str, float]:
    """Score the baseline that predicts the mean rating plus a user's bias and an item's."""
    assert train.ratings is not None and held_out.rated
    known = ~np.isnan(train.ratings)
    users, items, ratings = train.users[known], train.items[known], train.ratings[known]
    mean = ratings.mean(dtype=float)

    def biases(nodes: np.ndarray, count: int, others: np.ndarray) -> np.ndarray:
        totals = np.bincount(nodes, ratings - mean - others, count + 1)  # plus an unknown node
        return totals / (np.bincount(nodes, minlength=count + 1) + _SHRINKAGE)

    of_users = np.zeros(train.n_users + 1)
    for _ in range(_ROUNDS):
        of_items = biases(items, train.n_items, of_users[users])
        of_users = biases(users, train.n_users, of_items[items])
    predicted = mean + of_users[held_out.rated.users] + of_items[held_out.rated.items]
    return _errors(predicted.clip(ratings.min(), ratings.max()) - held_out.rated.ratings)


def _errors(errors: np.ndarray) -> dict[str, float]:
    return {"rmse": float(np.sqrt(np.mean(errors**2))), "mae": float(np.abs(errors).mean())}
