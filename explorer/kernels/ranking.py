"""Each user's best N items, with known ones masked and ties broken in a fixed order."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from explorer.errors import InputError
from explorer.kernels.memory import reusing_memory
from explorer.kernels.propagation import Embeddings
from explorer.kernels.shortlist import Shortlist
from explorer.kernels.strategy import strategy
from explorer.progress import SILENT, Progress

Scorer = Embeddings | Callable[[Tensor], Tensor]
"""Vectors whose dot products are the scores, or a function from users to their rows of scores."""

NO_ITEM = -1
_RUN = 32  # items under one maximum
_PANEL = 1024
_WORTH_SHORTLISTING = 1 << 22  # scores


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
    progress: Progress = SILENT,
) -> Ranking:
    """Rank the items of `tie_order` for `users`, leaving out those in each one's row of `known`."""
    n = min(n, len(tie_order))
    found = Ranking(np.empty((len(users), n), int), np.empty((len(users), n), np.float32))
    if not n or not len(users):
        return found
    table, how = _ScoreTable(scorer, known, tie_order, device), strategy(device)
    users, left, done = np.array(users, np.int64), np.arange(len(users)), 0

    def keep(rows: np.ndarray, columns: Tensor, scores: Tensor) -> None:
        nonlocal done
        items = table.order[columns].masked_fill_(scores == -torch.inf, NO_ITEM)
        found.items[rows], found.scores[rows] = items.cpu().numpy(), scores.cpu().numpy()
        done += len(rows)
        if done < len(users):
            progress(done / len(users))

    progress(0.0)
    large = len(users) >= 256 and len(users) * len(tie_order) >= _WORTH_SHORTLISTING
    if (
        isinstance(scorer, Embeddings)
        and how.bfloat16
        and not how.asynchronous
        and large
        and n <= 64
    ):
        _require_numbers(scorer.users.sum() * 0 + scorer.items.sum() * 0)  # ∞ · 0 is NaN too
        shortlist, unsure = Shortlist(scorer.items[table.order]), []
        for block, rough in table.blocks(users, torch.bfloat16):
            columns, scores, holds = shortlist.rescored(scorer.users[users[block]], rough, n)
            best = best_places(scores, n)
            keep(left[block][holds], columns.gather(1, best)[holds], scores.gather(1, best)[holds])
            unsure.append(left[block][~holds])
        left = np.concatenate(unsure)
    with reusing_memory() if large else nullcontext():
        for block, scores in table.blocks(users[left], torch.float32):
            keep(left[block], *_best_columns(scores, n))
    return found


def top_n_of_shared_scores(
    scores: np.ndarray, users: np.ndarray, known: sparse.csr_array, n: int, tie_order: np.ndarray
) -> Ranking:
    """`top_n` where everyone has the same scores: one list, in which each skips their own items."""
    n = min(n, len(tie_order))
    _require_numbers(torch.tensor(scores))
    order = tie_order[np.argsort(-scores[tie_order], kind="stable")]
    own = known[users][:, order].sorted_indices().tocoo()
    # A known item with f unknown ones ahead of it pushes entries f, f+1, … down by a place.
    unknown_ahead = own.col - (np.arange(own.nnz) - own.row.searchsorted(own.row))
    pushes = np.zeros((len(users), n + 1), int)
    np.add.at(pushes, (own.row, np.minimum(unknown_ahead, n)), 1)
    places = np.minimum(np.arange(n) + pushes[:, :n].cumsum(1), len(order))
    ranked_scores = np.r_[scores[order], -np.inf].astype(np.float32)
    return Ranking(np.r_[order, NO_ITEM][places], ranked_scores[places])


class _ScoreTable:
    """All scores, a block of users at a time, with -inf for each one's known items.

    Columns stand in tie order, so that the earlier one wins a tie, and are cut into panels. A batch
    of narrow products runs in the cache, at nearly twice the speed of one wide product.
    """

    def __init__(
        self, scorer: Scorer, known: sparse.csr_array, tie_order: np.ndarray, device: torch.device
    ) -> None:
        self._scorer, self._known, self._device = scorer, known, device
        self._panels = -(-len(tie_order) // _PANEL) if isinstance(scorer, Embeddings) else 1
        self._width = -(-len(tie_order) // (self._panels * _RUN)) * _RUN
        spare = self._panels * self._width - len(tie_order)
        self.order = torch.as_tensor(np.pad(tie_order, (0, spare)), device=device)
        self._items = tie_order

    def blocks(self, users: np.ndarray, kind: torch.dtype) -> Iterator[tuple[slice, Tensor]]:
        """Yield a slice of `users` at a time, with their scores as panel × user × column."""
        if not len(users):
            return
        own, width, score = self._known[users][:, self._items], self._width, self._scoring(kind)
        everyone, own_rows, own_columns = (
            torch.as_tensor(each, device=self._device)
            for each in (
                users,
                np.repeat(np.arange(len(users)), np.diff(own.indptr)),
                own.indices.astype(np.int64),
            )
        )
        whole_panels, rest = divmod(len(self._items), width)
        how = strategy(self._device)
        # A scoring function makes temporary tables, which also have to fit in the cache.
        at_once = how.scores_at_once // (1 if isinstance(self._scorer, Embeddings) else 4)
        height = max(1, at_once // len(self.order) // 64) * 64
        for first in range(0, len(users), height):
            last = min(first + height, len(users))
            scores = score(everyone[first:last])
            edges = slice(int(own.indptr[first]), int(own.indptr[last]))
            columns = own_columns[edges]
            scores[columns // width, own_rows[edges] - first, columns % width] = -torch.inf
            scores[whole_panels:, :, rest:].fill_(-torch.inf)
            scores[whole_panels + 1 :].fill_(-torch.inf)
            yield slice(first, last), scores

    def _scoring(self, kind: torch.dtype) -> Callable[[Tensor], Tensor]:
        scorer, order, panels = self._scorer, self.order, self._panels
        if not isinstance(scorer, Embeddings):
            return lambda users: _columns(scorer(users).float(), order)[None]
        items = scorer.items[order].to(kind).unflatten(0, (panels, -1)).mT
        reused = items.new_empty(0)
        return lambda users: torch.bmm(
            scorer.users[users].to(kind).expand(panels, -1, -1), items, out=reused.resize_(0)
        )


def _columns(scores: Tensor, order: Tensor) -> Tensor:
    """scores[:, order], keeping a transposed layout, in which each column is one quick copy."""
    if scores.stride(1) > 1:
        return scores.T.index_select(0, order).T
    return scores.gather(1, order.expand(len(scores), -1))


def _require_numbers(scores: Tensor) -> None:
    if scores.isnan().any():
        raise InputError(
            "The model's scores are not numbers (NaN), so it cannot rank items. If its training "
            "diverged, lower the learning rate. In a plug-in, look for a division by zero."
        )


def _best_columns(scores: Tensor, n: int) -> tuple[Tensor, Tensor]:
    """The best n lie in the n runs with the highest maxima, so only those runs are searched."""
    runs, per_panel = scores.unflatten(2, (-1, _RUN)), scores.shape[2] // _RUN
    if scores.stride(2) == 1:
        maxima = runs.amax(3).transpose(0, 1).flatten(1)
    else:  # reducing in the order of memory is several times quicker
        maxima = runs[0].permute(1, 2, 0).amax(1).T.contiguous()
    _require_numbers(maxima)
    best = best_places(maxima, min(n, maxima.shape[1])).sort().values
    rows = torch.arange(len(best), device=scores.device)[:, None]
    candidates = runs[best // per_panel, rows, best % per_panel].flatten(1)
    chosen = best_places(candidates, n)
    return best.gather(1, chosen // _RUN) * _RUN + chosen % _RUN, candidates.gather(1, chosen)


def best_places(values: Tensor, n: int) -> Tensor:
    """The places of each row's n highest values. Of equal values, the earlier comes first.

    `topk` orders equal values as it likes, so each value's bits are joined to its position.
    """
    bits = (values + 0.0).view(torch.int32)  # adding zero turns -0.0 into 0.0
    ordered = bits ^ ((bits >> 31) & 0x7FFFFFFF)  # as integers, negative floats run backwards
    positions = torch.arange(values.shape[1], device=values.device)
    return torch.add(-positions, ordered, alpha=1 << 32).topk(n).indices
