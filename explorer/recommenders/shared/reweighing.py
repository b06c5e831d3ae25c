"""The last word on a blend's weights, from far more users than its search could afford.

On a large catalogue the search sees only about 1,000 users, and one sharp signal can hide all that
the others have to say until its weight is tiny. So each signal is scored once more, for many users
but only at their likely items. Every weight on the grid can then be tried at little cost.
"""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor

from explorer.graph.held_out import HeldOut
from explorer.graph.ids import Indices
from explorer.kernels.ranking import Watch
from explorer.kernels.sparse import dense_on
from explorer.recommenders.shared.blending import (
    SIGNALS,
    WEIGHT_GRID,
    blended,
    standardised,
    weights_of,
)
from explorer.recommenders.shared.choosing import Quality, S, is_sure, sample_judged, worth_of
from explorer.recommenders.shared.signals import Signal, blocks

_SCORES, _USERS = 400_000_000, (1000, 10_000)
_OF_THE_BLEND, _OF_EACH_SIGNAL = 100, 50  # a user's likely items
_ROUNDS = 2


def reweighed(
    start: S, held_out: HeldOut, signal_for: Callable[[str, S], Signal], watch: Watch
) -> S:
    open_weights = [name for name in WEIGHT_GRID if name in start.choose]
    names = [n for n in SIGNALS if n in weights_of(start) or f"{n}_weight" in open_weights]
    if not open_weights:
        return start
    users = sample_judged(held_out, np.clip(_SCORES // held_out.known.n_items, *_USERS))
    signals = {name: signal_for(name, start) for name in names}
    quality, best = _Shortlists(signals, weights_of(start), held_out, users, watch).quality, start
    for name in open_weights * _ROUNDS:
        watch(1)
        now = quality(weights_of(best))
        tries = (best.model_copy(update={name: float(value)}) for value in WEIGHT_GRID[name])
        gains = {
            each: quality(weights) - now
            for each in tries
            if (weights := weights_of(each)).keys() - {"trend"}
        }
        top = max(gains, key=lambda each: gains[each].mean())
        best = top if is_sure(gains[top]) else best
    return best


class _Shortlists:
    """A row for each validation edge on its user's shortlist, with every signal's scores there."""

    def __init__(
        self,
        signals: Mapping[str, Signal],
        weights: Mapping[str, float],
        held_out: HeldOut,
        users: Indices,
        watch: Watch,
    ) -> None:
        known, self._count = held_out.known, len(users)
        tables: dict[str, list[Tensor]] = {name: [] for name in signals}
        owners, places, unusable = [], [], []
        for rows in blocks(np.arange(len(users)), max(known.n_users, known.n_items)):
            watch(rows[0] / len(users))
            some = users[rows]
            scores = {name: standardised(name, s.of_users(some)) for name, s in signals.items()}
            device = next(iter(scores.values())).device
            owned = dense_on(device, known.matrix[some]) > 0
            items = _likely(scores, weights, owned)
            spare = owned.gather(1, items)
            spare[:, 1:] |= items[:, 1:] == items[:, :-1]
            wanted = dense_on(device, held_out.targets.matrix[some]).gather(1, items) > 0
            row, place = (wanted & ~spare).nonzero().T
            for name, each in scores.items():
                tables[name].append(each.expand(len(some), -1).gather(1, items)[row])
            owners.append(rows[row.cpu().numpy()])
            places.append(place)
            unusable.append(spare[row])
        self._tables = {name: torch.cat(parts) for name, parts in tables.items()}
        self._places, self._unusable = torch.cat(places)[:, None], torch.cat(unusable)
        self._owners = np.concatenate(owners)
        self._totals = held_out.totals[users]

    def quality(self, weights: Mapping[str, float]) -> Quality:
        scores = blended({name: self._tables[name] for name in weights}, weights)
        scores.masked_fill_(self._unusable, -torch.inf)
        ranks = (scores >= scores.gather(1, self._places)).sum(1).cpu().numpy()
        return np.bincount(self._owners, worth_of(ranks), self._count) / self._totals


def _likely(scores: Mapping[str, Tensor], weights: Mapping[str, float], owned: Tensor) -> Tensor:
    """Each user's best items by the blend and by each signal alone, sorted, with repeats."""
    alone = [(each, _OF_EACH_SIGNAL) for name, each in scores.items() if name != "trend"]
    together = blended({name: scores[name] for name in weights}, weights)
    tops = [
        each.masked_fill(owned, -torch.inf).topk(min(count, owned.shape[1]), sorted=False).indices
        for each, count in [(together, _OF_THE_BLEND), *alone]
    ]
    return torch.cat(tops, 1).sort().values
