"""Each user's best N items, with known ones masked and ties broken in a fixed order."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from explorer.kernels.propagation import Embeddings

Scorer = Embeddings | Callable[[Tensor], Tensor]
"""Vectors whose dot products are the scores, or a function from users to their rows of scores."""

Watch = Callable[[float], None]
"""Told the share of the users that is done: on a large graph, ranking them all takes minutes."""

NO_ITEM = -1
_RUN = 32  # items under one maximum
_PANEL = 1024
_SCORES_AT_ONCE = {"cpu": 7 << 20, "cuda": 1 << 28}


class Ranking(NamedTuple):
    """A row per user. Where too few items are left, a row ends in NO_ITEM."""

    items: np.ndarray
    scores: np.ndarray


def score_rows(scorer: Scorer, users: Tensor) -> Tensor:
    return scorer.users[users] @ scorer.items.T if isinstance(scorer, Embeddings) else scorer(users)


@torch.no_grad()
def top_n(
    scorer: Scorer,
    users: np.ndarray,
    known: sparse.csr_array,
    n: int,
    tie_order: np.ndarray,
    device: torch.device,
    watch: Watch | None = None,
) -> Ranking:
    """Rank all items for `users`, leaving out the items in each one's row of `known`."""
    n_items = len(tie_order)
    n = min(n, n_items)
    if not n or not len(users):
        return Ranking(np.empty((len(users), n), int), np.empty((len(users), n), np.float32))
    # Columns stand in tie order, so that the earlier one wins a tie, and are cut into panels.
    # A batch of narrow products runs in the cache, at nearly twice the speed of one wide product.
    panels = -(-n_items // _PANEL) if isinstance(scorer, Embeddings) else 1
    width = -(-n_items // (panels * _RUN)) * _RUN
    order = torch.as_tensor(np.pad(tie_order, (0, panels * width - n_items)), device=device)
    padding = torch.arange(n_items, len(order), device=device)
    own = known[users]
    own_rows = torch.as_tensor(np.repeat(np.arange(len(users)), np.diff(own.indptr)), device=device)
    own_columns = torch.as_tensor(np.argsort(tie_order)[own.indices], device=device)
    score = _in_panels(scorer, order, panels)
    everyone = torch.as_tensor(np.array(users, np.int64), device=device)
    height = max(64, _SCORES_AT_ONCE.get(device.type, _SCORES_AT_ONCE["cpu"]) // len(order))
    found = []
    for first in range(0, len(users), height):
        if watch:
            watch(first / len(users))
        last = min(first + height, len(users))
        scores = score(everyone[first:last])
        edges = slice(int(own.indptr[first]), int(own.indptr[last]))
        columns = own_columns[edges]
        scores[columns // width, own_rows[edges] - first, columns % width] = -torch.inf
        scores[padding // width, :, padding % width] = -torch.inf
        found.append(_best_columns(scores, n))
    columns, best = (torch.cat(parts) for parts in zip(*found, strict=True))
    items = order[columns].masked_fill_(best == -torch.inf, NO_ITEM)
    return Ranking(items.cpu().numpy(), best.cpu().numpy())


def top_n_of_shared_scores(
    scores: np.ndarray, users: np.ndarray, known: sparse.csr_array, n: int, tie_order: np.ndarray
) -> Ranking:
    """`top_n` where everyone has the same scores: one list, in which each skips their own items."""
    n = min(n, len(scores))
    order = tie_order[np.argsort(-scores[tie_order], kind="stable")]
    own = known[users][:, order].sorted_indices().tocoo()
    # A known item with f unknown ones ahead of it pushes entries f, f+1, … down by a place.
    unknown_ahead = own.col - (np.arange(own.nnz) - own.row.searchsorted(own.row))
    pushes = np.zeros((len(users), n + 1), int)
    np.add.at(pushes, (own.row, np.minimum(unknown_ahead, n)), 1)
    places = np.minimum(np.arange(n) + pushes[:, :n].cumsum(1), len(order))
    ranked_scores = np.r_[scores[order], -np.inf].astype(np.float32)
    return Ranking(np.r_[order, NO_ITEM][places], ranked_scores[places])


def _in_panels(scorer: Scorer, order: Tensor, panels: int) -> Callable[[Tensor], Tensor]:
    """A function from users to their scores for the items in `order`, as panel × user × column."""
    if not isinstance(scorer, Embeddings):
        return lambda users: scorer(users).float().gather(1, order.expand(len(users), -1))[None]
    items = scorer.items[order].unflatten(0, (panels, -1)).mT
    reused = items.new_empty(0)
    return lambda users: torch.bmm(
        scorer.users[users].expand(panels, -1, -1), items, out=reused.resize_(0)
    )


def _best_columns(scores: Tensor, n: int) -> tuple[Tensor, Tensor]:
    """The best n lie in the n runs with the highest maxima, so only those runs are searched."""
    _, height, width = scores.shape
    runs, per_panel = scores.view(-1, _RUN), width // _RUN
    maxima = runs.amax(1).view(-1, height, per_panel).transpose(0, 1).flatten(1)
    best = _top_by_value_then_position(maxima, min(n, maxima.shape[1])).sort().values
    rows = torch.arange(height, device=scores.device)[:, None]
    places = (best // per_panel * height + rows) * per_panel + best % per_panel
    candidates = runs.index_select(0, places.flatten()).view(height, -1)
    chosen = _top_by_value_then_position(candidates, n)
    return best.gather(1, chosen // _RUN) * _RUN + chosen % _RUN, candidates.gather(1, chosen)


def _top_by_value_then_position(values: Tensor, n: int) -> Tensor:
    """`topk` orders equal values as it likes, so each value's bits are joined to its position."""
    bits = (values + 0.0).view(torch.int32)  # adding zero turns -0.0 into 0.0
    ordered = bits ^ ((bits >> 31) & 0x7FFFFFFF)  # as integers, negative floats run backwards
    positions = torch.arange(values.shape[1], device=values.device)
    return torch.add(-positions, ordered, alpha=1 << 32).topk(n).indices
