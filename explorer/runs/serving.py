"""Recommendations from a run, by id."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from explorer.errors import InputError, note
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices, find, some_of
from explorer.graph.limits import require_memory
from explorer.kernels.ranking import (
    NO_ITEM,
    Ranking,
    score_rows,
    top_n,
    top_n_of_shared_scores,
)
from explorer.progress import SILENT, Progress
from explorer.recommenders.abilities import LINEAR, NEEDS_ONLY_HISTORY, SAME_FOR_ALL
from explorer.recommenders.ranking import known_by_friends
from explorer.runs.filters import Ids, known_items, listed, offered_items
from explorer.runs.fold_in import FoldIn, items_to_take_out
from explorer.runs.repeats import Repeats
from explorer.runs.run import Run
from explorer.runs.workers import Workers

NEW_USER = "new user"
BASES = {
    "model": "from the model",
    "history": "approximate: worked out from these items, without retraining",
    "what-if": "approximate: as if these items had never been chosen, without retraining",
    "basket": "from the user's own scores and those of the given items, in equal measure",
    "popularity": "the most popular items, since there is no history to go by",
    "friends": "from the model, through the user's friends, since there is no history to go by",
    "repeat": "items that the user has, scored by how often and how lately they took them",
}
_UNKNOWN = -1
_ROWS_AT_ONCE = 200_000
_BYTES_PER_ROW = 200
_BLOCKS_PER_WORKER = 4  # so that a slow worker does not hold up the end


def recommend(
    run: Run,
    user: Ids = None,
    top: int = 10,
    *,
    history: Ids = None,
    without: Ids = None,
    exclude: Ids = None,
    only: Ids = None,
    category: Ids = None,
    allow_repeats: bool = False,
    watch: Callable[[float], None] | None = None,
) -> pd.DataFrame:
    """The top items for one user, several, everyone, or a new user.

    An unknown user gets the fallback list and an unknown item is skipped, each with a `Note`.

    Args:
        run: A trained or opened run.
        user: One id or several. By default every user, or with `history` a new one.
        top: How many items each list has.
        history: A new user's items, oldest first; or with `user`, today's basket.
        without: Items to take out of the one user's history, without retraining.
        exclude: Ids of items never to offer, or a file of them.
        only: Ids of the only items to offer, or a file of them.
        category: One or several categories, of which an item must have one.
        allow_repeats: Whether a user may be offered an item that they have.
        watch: Told the share of the users that is done.

    Returns:
        The columns `user`, `rank`, `item`, `title`, `score` and `basis`, a key of BASES.
    """
    check_top(top)
    graph = run.data
    offered = offered_items(graph, exclude, only, category)
    basket = np.empty(0, int) if history is None else known_items(graph, history, "in the history")
    if user is not None:
        users, ids = _find_users(graph, listed(user))
    elif history is not None:
        users, ids = np.array([_UNKNOWN]), pd.Index([NEW_USER])
    else:
        users, ids = np.arange(graph.n_users), graph.user_ids
    if len(basket):
        offered = offered[~np.isin(offered, basket)]
    if without is not None:
        if allow_repeats or len(users) != 1 or (user is None) == (history is None):
            raise InputError("`without` goes with one user or a history, and no repeats.")
        own = run.model.graph.history(users[0]) if users[0] >= 0 else basket
        taken_out = items_to_take_out(graph, own, without)
        basket = basket[~np.isin(basket, taken_out)]
        if users[0] >= 0 and len(taken_out):
            return _without(run, int(users[0]), taken_out, top, offered)
    require_room_for(len(users) * min(top, len(offered)))
    ranking, bases = _rank(run, users, top, offered, basket, Progress.watched_by(watch))
    return _table(run, users, ids, ranking, bases, offered, allow_repeats)


def everyones_lists(
    run: Run,
    top: int,
    progress: Progress,
    workers: Workers | None = None,
    *,
    allow_repeats: bool = False,
    **filters: Ids,
) -> tuple[int, Iterator[pd.DataFrame]]:
    """Return the number of rows in all users' lists, and those rows in pieces."""
    check_top(top)
    graph, offered = run.data, offered_items(run.data, **filters)
    top = min(top, len(offered))
    own = 0 if allow_repeats else graph.matrix[:, offered].sum(1).astype(int)
    rows = np.minimum(top, np.full(graph.n_users, len(offered)) - own).sum()
    count = graph.n_users * top // _ROWS_AT_ONCE + 1
    if workers:
        count = workers.partitions or max(count, _BLOCKS_PER_WORKER * workers.executor.slots)
    blocks = np.array_split(np.arange(graph.n_users), min(count, graph.n_users))
    rank = partial(_rank, top=top, offered=offered, basket=np.empty(0, int))

    def rank_here(users: Indices) -> tuple[Ranking, np.ndarray]:
        first, last = users[0] / graph.n_users, (users[-1] + 1) / graph.n_users
        return rank(run, users, progress=progress.part(None, first, last))

    def pieces() -> Iterator[pd.DataFrame]:
        progress(0.0)
        ranked = workers.map(rank, run, blocks) if workers else map(rank_here, blocks)
        for users, (ranking, bases) in zip(blocks, ranked, strict=True):
            progress((users[-1] + 1) / graph.n_users)
            yield _table(run, users, graph.user_ids[users], ranking, bases, offered, allow_repeats)

    return int(rows), pieces()


def is_ascii(run: Run) -> bool:
    """Whether every id and title is ASCII, so that a CSV of lists needs no byte-order mark."""
    names = run.data.user_ids, run.data.item_ids, run.data.titles
    return all(each.str.isascii().all() for each in names)


def require_room_for(rows: int) -> None:
    advice = "Ask for shorter lists, or use the recommend command, which writes them in pieces."
    if rows > _ROWS_AT_ONCE:
        require_memory(_BYTES_PER_ROW * rows, f"A table of {rows:,} recommendations", advice)


def check_top(top: int) -> None:
    if top < 1:
        raise InputError(f"The number of recommendations must be at least 1, not {top}.")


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
            "basis": pd.Index(bases, dtype="str")[rows],
        }
    )


def _find_users(graph: Graph, wanted: list[object]) -> tuple[Indices, pd.Index]:
    """Return each distinct user's index and id. An unknown user's index is -1."""
    users = find(graph.user_ids, wanted)
    ids = np.array([str(each).strip() for each in wanted], object)
    ids[users >= 0] = graph.user_ids[users[users >= 0]]
    first = ~pd.Index(ids).duplicated()
    if unknown := ids[first & (users < 0)].tolist():
        note(f"Served as new, as the run has no such user: {some_of(unknown)}.")
    return users[first], pd.Index(ids[first], dtype="str")


@torch.no_grad()
def _rank(
    run: Run,
    users: Indices,
    top: int,
    offered: Indices,
    basket: Indices,
    progress: Progress = SILENT,
) -> tuple[Ranking, np.ndarray]:
    model, known, top = run.model, run.data.matrix, min(top, len(offered))
    befriended = (users >= 0) & known_by_friends(model)[users]
    warm = befriended | (users >= 0) & (model.graph.user_degrees[users] > 0)
    ranking = Ranking(np.empty((len(users), top), int), np.empty((len(users), top), np.float32))
    of_basket, bases = None, ("model", "popularity")
    if len(basket):
        of_basket = model.score_history(torch.as_tensor(basket, device=model.device).long())
        bases = ("basket", "model" if model.can(NEEDS_ONLY_HISTORY) else "history")
    if model.can(SAME_FOR_ALL):
        return _fallback(run, users, top, offered), np.where(warm, "model", bases[1])
    if warm.any():
        scorer = run.scorer if of_basket is None else _with_basket(run, of_basket)
        found = top_n(scorer, users[warm], known, top, offered, model.device, progress)
        ranking.items[warm], ranking.scores[warm] = found
    if not warm.all():
        scores = None if of_basket is None else of_basket.cpu().numpy()
        found = _fallback(run, users[~warm], top, offered, scores)
        ranking.items[~warm], ranking.scores[~warm] = found
    return ranking, np.where(befriended & (not len(basket)), "friends", np.where(warm, *bases))


def _without(run: Run, user: int, taken_out: Indices, top: int, offered: Indices) -> pd.DataFrame:
    model, graph = run.model, run.data
    scores, basis = None, "popularity"
    if len(left := np.setdiff1d(model.graph.history(user), taken_out)):
        scores, basis = FoldIn(model, run.scorer).scores(user, left).cpu().numpy(), "what-if"
    if scores is not None and model.can(LINEAR) and not model.settings.layers:
        note("With no layers, a user's items reach their list only through training.")
    ranking = _fallback(run, np.array([user]), top, offered, scores)
    return as_table(graph, graph.user_ids[[user]], ranking, np.array([basis]))


def _fallback(
    run: Run, users: Indices, top: int, offered: Indices, scores: np.ndarray | None = None
) -> Ranking:
    """Give every user the same ranking, less the items that they already have."""
    known = run.data.matrix[users]
    known.data *= np.repeat(users >= 0, np.diff(known.indptr))
    known.eliminate_zeros()
    scores = run.model.score_newcomer() if scores is None else scores
    return top_n_of_shared_scores(scores, np.arange(len(users)), known, top, offered)


def _with_basket(run: Run, of_basket: Tensor) -> Callable[[Tensor], Tensor]:
    def standardised(scores: Tensor) -> Tensor:
        spread, mean = torch.std_mean(scores, -1, correction=0, keepdim=True)
        return (scores - mean) / spread.clamp(min=1e-12)

    return lambda users: standardised(score_rows(run.scorer, users)) + standardised(of_basket)


def _table(
    run: Run,
    users: Indices,
    ids: pd.Index,
    ranking: Ranking,
    bases: np.ndarray,
    offered: Indices,
    allow_repeats: bool,
) -> pd.DataFrame:
    if not allow_repeats:
        return as_table(run.data, ids, ranking, bases)
    repeats, found = Repeats.of(run.data), users >= 0
    if repeats.threshold == np.inf:
        note("Nobody has lately taken an item again in this data, so repeats come after new items.")
    is_repeat = np.zeros(ranking.items.shape, bool)
    new = Ranking(ranking.items[found], ranking.scores[found])
    (ranking.items[found], ranking.scores[found]), is_repeat[found] = repeats.merged(
        new, users[found], offered
    )
    table = as_table(run.data, ids, ranking, bases)
    table.loc[is_repeat[ranking.items != NO_ITEM], "basis"] = "repeat"
    return table
