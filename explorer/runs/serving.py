"""Recommendations from a run, by id. A user is never offered an item that they have."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.kernels.ranking import NO_ITEM, Ranking, Watch, top_n
from explorer.recommenders.abilities import NEEDS_ONLY_HISTORY
from explorer.runs.run import Run

NEW_USER = "new user"
BASES = {
    "model": "from the model",
    "history": "approximate: worked out from these items, without retraining",
    "popularity": "the most popular items, since there is no history to go by",
}


def recommend(
    run: Run,
    user: str | Iterable[str] | None = None,
    top: int = 10,
    *,
    history: Iterable[str] | None = None,
    watch: Watch | None = None,
) -> pd.DataFrame:
    """The top items for one user, several, everyone, or a new user with the items in `history`.

    The columns are `user`, `rank`, `item`, `title`, `score` and `basis`, a key of BASES.
    """
    check_top(top)
    graph = run.data
    if history is not None:
        if user is not None:
            raise InputError("Give a user or a history, not both.")
        return _for_history(run, np.unique([graph.item_index(i) for i in _listed(history)]), top)
    if user is None:
        users = np.arange(graph.n_users)
    else:
        users = np.array([graph.user_index(each) for each in _listed(user)], int)
    return table_for(run, users, run.model.rank(users, top, graph, watch))


def check_top(top: int) -> None:
    if top < 1:
        raise InputError(f"The number of recommendations must be at least 1, not {top}.")


def table_for(run: Run, users: Indices, ranking: Ranking) -> pd.DataFrame:
    """The model's ranking as a table, with the most popular items for users it never saw."""
    graph, top = run.data, ranking.items.shape[1]
    cold = run.model.graph.user_degrees[users] == 0
    if cold.any():
        ranking.items[cold], ranking.scores[cold] = run.model.rank_newcomers(
            users[cold], top, graph
        )
    return as_table(graph, graph.user_ids[users], ranking, np.where(cold, "popularity", "model"))


def as_table(graph: Graph, user_ids: pd.Index, ranking: Ranking, bases: np.ndarray) -> pd.DataFrame:
    """A row per recommendation. `user_ids` and `bases` have an entry per row of the ranking."""
    rows, places = np.nonzero(ranking.items != NO_ITEM)
    items = ranking.items[rows, places]
    return pd.DataFrame(
        {
            "user": user_ids[rows],
            "rank": places + 1,
            "item": graph.item_ids[items],
            "title": graph.titles[items],
            "score": ranking.scores[rows, places],
            "basis": pd.Index(bases)[rows],
        }
    )


def _for_history(run: Run, items: Indices, top: int) -> pd.DataFrame:
    graph, device = run.data, run.model.device
    if len(items):
        scores = run.model.score_history(torch.as_tensor(items, device=device))
    else:
        scores = torch.as_tensor(run.model.score_newcomer(), dtype=torch.float32, device=device)
    known = sparse.csr_array(np.isin(np.arange(graph.n_items), items)[None])
    ranking = top_n(lambda _: scores[None], np.array([0]), known, top, graph.item_tie_order, device)
    basis = "model" if run.model.can(NEEDS_ONLY_HISTORY) else "history"
    return as_table(
        graph, pd.Index([NEW_USER]), ranking, np.array([basis if len(items) else "popularity"])
    )


def _listed(ids: object) -> list[object]:
    return list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
