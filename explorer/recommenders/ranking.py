"""From a model's scores to users' lists."""

import numpy as np

from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.kernels.ranking import Ranking, top_n, top_n_of_shared_scores
from explorer.progress import SILENT, Progress
from explorer.recommenders.abilities import SAME_FOR_ALL
from explorer.recommenders.base import Recommender


def rank(
    model: Recommender,
    users: Indices,
    n: int,
    known: Graph | None = None,
    progress: Progress = SILENT,
) -> Ranking:
    """Return the users' best n items outside `known`, which is by default the model's graph."""
    known = known or model.graph
    if model.can(SAME_FOR_ALL):
        return rank_newcomers(model, users, n, known)
    ties = model.graph.item_tie_order
    return top_n(model.scorer(), users, known.matrix, n, ties, model.device, progress)


def rank_newcomers(model: Recommender, users: Indices, n: int, known: Graph) -> Ranking:
    """Return the lists of users who had no edge to learn from."""
    scores, ties = model.score_newcomer(), model.graph.item_tie_order
    ranking = top_n_of_shared_scores(scores, users, known.matrix, n, ties)
    if (own := np.isin(users, np.flatnonzero(known_by_friends(model)))).any():
        ranking.items[own], ranking.scores[own] = rank(model, users[own], n, known)
    return ranking


def known_by_friends(model: Recommender) -> np.ndarray:
    """Mark the users who have no edge, but whom the model scores through their friends."""
    if (friends := getattr(model, "from_friends", None)) is None:
        return np.zeros(model.graph.n_users, bool)
    return np.diff(friends.indptr) > 0
