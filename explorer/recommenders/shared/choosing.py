"""Choosing settings on validation edges, without being fooled by their noise."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from explorer.graph.held_out import HeldOut
from explorer.graph.ids import Indices
from explorer.kernels.ranking import NO_ITEM, Watch, top_n
from explorer.recommenders.settings import Settings

S = TypeVar("S", bound=Settings)
Grid = Mapping[str, Sequence[float]]  # the values to try for each setting, in order
Quality = NDArray[np.floating]  # a figure for each user

FEWEST_USERS = 100  # with fewer, a search does worse than the defaults
MOST_SCORES = 64_000_000  # users × items, for one try
_USUAL_SCORES = 20_000_000
_USUAL_USERS = 1000, 3000
_ROUNDS = 3
_SURE = 0.5  # standard errors by which a change must win
PLACES = 50
# Recall@20 with a soft edge, since a hit near the 20th place is nearly a coin's toss.
_WORTH = 1 / (1 + (np.arange(1, PLACES + 1) / 20) ** 3)


def judged_users(held_out: HeldOut) -> Indices:
    """Those whose lists depend on the settings, and who have something that can be found."""
    users = held_out.returning_users
    return users[held_out.targets.user_degrees[users] > 0]


class Judge:
    """Tells how well scores find the validation edges of a fixed sample of returning users."""

    def __init__(self, held_out: HeldOut, device: torch.device) -> None:
        known, shuffled = (
            held_out.known,
            np.random.default_rng(0).permutation(judged_users(held_out)),
        )
        usual = np.clip(_USUAL_SCORES // known.n_items, *_USUAL_USERS)
        self.users = users = np.sort(shuffled[: min(usual, MOST_SCORES // known.n_items)])
        self._known, self._ties, self._device = known.matrix[users], known.item_tie_order, device
        self._targets, self._totals = held_out.targets.matrix[users], held_out.totals[users]

    def quality(self, scores: Callable[[Tensor], Tensor]) -> Quality:
        """`scores` gives the rows of those at some positions in `self.users`."""
        rows = np.arange(len(self.users))
        return self.of_lists(
            top_n(scores, rows, self._known, PLACES, self._ties, self._device).items
        )

    def of_lists(self, lists: Indices) -> Quality:
        """`lists` has the top PLACES items for each of `self.users`."""
        rows = np.arange(len(self.users))
        hits = self._targets[rows.repeat(lists.shape[1]), lists.ravel()].reshape(lists.shape)
        return (hits * (lists != NO_ITEM)) @ _WORTH[: lists.shape[1]] / self._totals


def judge_for(settings: Settings, held_out: HeldOut | None, device: torch.device) -> Judge | None:
    """None if there is nothing to choose, or too few users to choose by."""
    judge = Judge(held_out, device) if held_out and settings.choose else None
    return judge if judge and len(judge.users) >= FEWEST_USERS else None


def is_sure(gain: Quality, sure: float = _SURE) -> bool:
    """Whether the users' mean gain is more than luck would easily explain."""
    return bool(gain.mean() > sure * gain.std() / len(gain) ** 0.5)


def climb(
    start: S,
    grid: Grid,
    quality: Callable[[S], Quality],
    watch: Watch,
    rounds: int = _ROUNDS,
    sure: float = _SURE,
) -> S:
    """Move each setting in `start.choose` along its grid in turn, for as long as that helps.

    A change is kept only if it wins by more than luck would easily explain.
    """
    names, best, known = [name for name in grid if name in start.choose], start, {}

    def of(settings: S) -> Quality:
        if settings not in known:
            known[settings] = quality(settings)
        return known[settings]

    for done, name in enumerate(names * rounds):
        origin, values = best, grid[name]
        here = int(np.abs(np.subtract(values, getattr(origin, name))).argmin())
        for side in (values[here + 1 :], values[:here][::-1]):
            last = origin
            for value in side:
                watch(done / len(names) / rounds)
                tried = origin.model_copy(update={name: float(value)})
                if of(tried).mean() <= of(last).mean():
                    break
                gain, last = of(tried) - of(origin), tried
                best = tried if is_sure(gain, sure) else best
            if last is not origin:
                break
    return best
