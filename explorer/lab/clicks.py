"""Simulated users: what they truly like, and which of the items on a list they click."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

from explorer.graph.generator import Floats, Planted
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.kernels.norms import unit_rows
from explorer.kernels.pairs import pair_scores
from explorer.kernels.ranking import NO_ITEM
from explorer.progress import Progress
from explorer.runs.make import make_run
from explorer.runs.scoring import Edges
from explorer.training.recipes import settings_for

TRUST = 0.1  # the chance of a click on an item that is looked at, and not liked at all
_CELLS_AT_ONCE = 1 << 22
_REFERENCE_SEED = 2**32 - 1  # unlikely to be the seed of a simulated model

PLANTED = "Tastes are the ones from which this graph was generated."
REFERENCE = (
    "Real tastes are unknown, so a reference LightGCN, fitted once to the whole graph, stands in: "
    "liking is its cosine between user and item, or 0 if that is negative. This favours models "
    "that resemble it."
)

Tastes = Callable[[Indices, Indices], Floats]
"""Takes users and their lists, and gives each user's liking of each listed item, from 0 to 1."""


def planted_tastes(truth: Planted) -> Tastes:
    height = max(1, _CELLS_AT_ONCE // truth.graph.n_items)

    def look_up(users: Indices, lists: Indices) -> Floats:
        blocks = (slice(first, first + height) for first in range(0, len(users), height))
        return np.vstack([np.take_along_axis(truth.liking(users[b]), lists[b], 1) for b in blocks])

    return look_up


def reference_tastes(graph: Graph, device: str, progress: Progress) -> Tastes:
    settings = settings_for(graph, seed=_REFERENCE_SEED)
    vectors = make_run(Edges(graph, None), settings, progress, device=device).model.embeddings()
    assert vectors is not None
    unit = vectors.map(lambda half: unit_rows(half).cpu())

    def look_up(users: Indices, lists: Indices) -> Floats:
        cosines = pair_scores(unit.users[users], unit.items, torch.as_tensor(lists).int())
        return cosines.clamp(0, 1).numpy()

    return look_up


def attention(length: int) -> Floats:
    """Position bias: the chance that each slot of a list is looked at."""
    return 1 / np.arange(1, length + 1)


def clicked(lists: Indices, liking: Floats, rng: np.random.Generator) -> NDArray[np.bool_]:
    chances = attention(lists.shape[1]) * (TRUST + (1 - TRUST) * liking)
    return (rng.random(lists.shape) < chances) & (lists != NO_ITEM)


def satisfaction(liking: Floats) -> float:
    """The mean true liking of what users looked at."""
    return float(np.average(liking.mean(0), weights=attention(liking.shape[1])))
