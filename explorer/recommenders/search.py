"""The one search: each open setting moves along its own axis in turn, for as long as that helps.

A model declares the axes, and the caller says how settings are measured on validation edges: by a
short training for λ and the links, or by rescoring one fit for the filter and the blend.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut
from explorer.graph.ids import Indices
from explorer.graph.split import Split
from explorer.kernels.ranking import NO_ITEM, top_n
from explorer.progress import SILENT, Progress
from explorer.recommenders.settings import Settings, rounded

S = TypeVar("S", bound=Settings)
Metric = NDArray[np.floating]  # a figure for each user or rating; higher is better

TRIALS = 4
FEWEST_USERS = 50  # With fewer validation users, a search does worse than the defaults.
MOST_SCORES = 64_000_000  # users × items, for one measurement
SOFT_TOP = 50
_USUAL_SCORES = 20_000_000
_USUAL_USERS = 1000, 3000
_ROUNDS = 3
_FACTOR = 3.0
_LEVEL = 0.01  # A metric within this share of the best counts as level with it.
_WORTH = 1 / (1 + (np.arange(1, SOFT_TOP + 1) / 20) ** 3)


class Axis:
    """The values that one setting may take, and the way to walk along them."""

    first: Any = None  # where the search starts, if not at the recipe's value
    # Gives its trials other training and validation edges, where the usual ones show no effect.
    edges: Callable[[Split], tuple[Graph, HeldOut]] | None = None

    def best(self, origin: S, name: str, measure: Callable[[S], Metric]) -> S:
        raise NotImplementedError


@dataclass(frozen=True)
class Grid(Axis):
    """Walks each way from the nearest value. A change must win by `sure` standard errors."""

    values: Sequence[float]
    sure: float = 0.5
    first: float | None = None

    def best(self, origin: S, name: str, measure: Callable[[S], Metric]) -> S:
        best, here = origin, int(np.abs(np.subtract(self.values, getattr(origin, name))).argmin())
        for side in (self.values[here + 1 :], self.values[:here][::-1]):
            last = origin
            for value in side:
                tried = origin.model_copy(update={name: float(value)})
                if measure(last).mean() >= measure(tried).mean():
                    break
                if is_sure(measure(tried) - measure(origin), self.sure):
                    best = tried
                last = tried
            if last is not origin:
                break
        return best


@dataclass(frozen=True)
class Scale(Axis):
    """Walks by factors of 3 until the best value has a worse one on each side.

    The result is the top of the parabola through those three.
    """

    trials: int = TRIALS

    def best(self, origin: S, name: str, measure: Callable[[S], Metric]) -> S:
        means: dict[int, float] = {}  # by the power of the factor
        power = 0
        for _ in range(self.trials):
            means[power] = float(measure(_scaled(origin, name, power)).mean())
            best, highest = max(means, key=means.__getitem__), max(means)
            if min(means) < best < highest:
                low, middle, high = (means[best + side] for side in (-1, 0, 1))
                curve = low - 2 * middle + high
                return _scaled(origin, name, best + (low - high) / (2 * curve) if curve else best)
            # In recall, too little λ gives a plateau and too much a cliff, so on level ground it
            # walks up. Errors, which are below zero, have no such plateau.
            is_level = means[highest] >= (1 - _LEVEL) * means[best] >= 0
            goes_up = best == highest or (is_level and name == "penalty")
            power = highest + 1 if goes_up else min(means) - 1
        return _scaled(origin, name, best)


Space = Mapping[str, Axis]


def search(
    start: S,
    space: Space,
    measure: Callable[[S, str], Metric],
    rounds: int = 1,
    progress: Progress = SILENT,
) -> S:
    """Return `start` with the best values for the settings in `start.choose` that have an axis.

    `measure` is given the settings, and the name of the one that is being moved.
    """
    names = [name for name in space if name in start.choose]
    firsts = {name: space[name].first for name in names if space[name].first is not None}
    best = start.model_copy(update=firsts)

    known: dict[tuple[S, object], Metric] = {}

    def measured(name: str, share: float, settings: S) -> Metric:
        if (key := (settings, space[name].edges)) not in known:
            progress(share)
            known[key] = measure(settings, name)
        return known[key]

    for done, name in enumerate(names * rounds):
        best = space[name].best(best, name, partial(measured, name, done / len(names) / rounds))
    return best


def search_grids(
    start: S,
    grids: Mapping[str, Sequence[float]],
    measure: Callable[[S], Metric],
    progress: Progress,
) -> S:
    """Search in several rounds, which suits settings that are quick to measure."""
    space = {name: Grid(values) for name, values in grids.items()}
    return search(start, space, lambda settings, _: measure(settings), _ROUNDS, progress)


def is_sure(gain: Metric, sure: float) -> bool:
    """Whether the mean gain is more than luck would easily explain."""
    return bool(gain.mean() > sure * gain.std() / len(gain) ** 0.5)


def soft_recalls(hits: np.ndarray, totals: np.ndarray) -> Metric:
    """Recall@20 with a soft edge, since a hit near the 20th place is nearly a coin's toss."""
    return hits @ _WORTH[: hits.shape[1]] / totals


def choosing_users(held_out: HeldOut) -> Indices:
    """Return the users who have both a training edge and a held-out item that can be found."""
    users = held_out.returning_users
    return users[held_out.targets.user_degrees[users] > 0]


class Evaluator:
    """Measures candidate scores or lists on a fixed sample of the validation users."""

    def __init__(self, held_out: HeldOut, device: torch.device) -> None:
        known = held_out.known
        shuffled = np.random.default_rng(0).permutation(choosing_users(held_out))
        usual = np.clip(_USUAL_SCORES // known.n_items, *_USUAL_USERS)
        self.users = users = np.sort(shuffled[: min(usual, MOST_SCORES // known.n_items)])
        self._known, self._ties, self._device = known.matrix[users], known.item_tie_order, device
        self._targets, self._totals = held_out.targets.matrix[users], held_out.totals[users]

    def of_scores(self, scores: Callable[[Tensor], Tensor]) -> Metric:
        """`scores` gives the rows of the users at some positions in `self.users`."""
        rows = np.arange(len(self.users))
        ranking = top_n(scores, rows, self._known, SOFT_TOP, self._ties, self._device)
        return self.of_lists(ranking.items)

    def of_lists(self, lists: Indices) -> Metric:
        """`lists` has the best SOFT_TOP items for each of `self.users`."""
        rows = np.arange(len(self.users))
        hits = self._targets[rows.repeat(lists.shape[1]), lists.ravel()].reshape(lists.shape)
        return soft_recalls(hits * (lists != NO_ITEM), self._totals)


def evaluator_for(
    settings: Settings, held_out: HeldOut | None, device: torch.device
) -> Evaluator | None:
    """Return None if there is nothing to tune, or there are too few users to tune by."""
    evaluator = Evaluator(held_out, device) if held_out and settings.choose else None
    return evaluator if evaluator and len(evaluator.users) >= FEWEST_USERS else None


def _scaled(origin: S, name: str, power: float) -> S:
    start, limits = getattr(origin, name), type(origin).model_fields[name].metadata
    value = min([start * _FACTOR**power, *(each.le for each in limits if hasattr(each, "le"))])
    value = max(1, round(value)) if isinstance(start, int) else rounded(value)
    return origin.model_copy(update={name: value})
