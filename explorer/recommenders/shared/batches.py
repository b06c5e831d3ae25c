"""Batches of users, each with positive items, which they have, and negatives, which they lack."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from explorer.errors import InputError
from explorer.graph.derived import per_graph
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.kernels.pairs import pair_scores
from explorer.kernels.propagation import Embeddings, Nodes
from explorer.kernels.ranking import NO_ITEM, Ranking
from explorer.kernels.sampling import Edges, Weighted
from explorer.kernels.sums import sum_shares, take_rows
from explorer.kernels.tiles import Tiles
from explorer.recommenders.settings import GradientSettings

_PROPENSITY_FLOOR = 0.1
_CURRICULUM_STAGES = 5
_HARD_SHARE_AT_END = 0.1
_HARD_CANDIDATES = 100


@dataclass(frozen=True)
class Batch:
    """Each row is a user. Every positive of a row is compared with every negative of it."""

    users: Tensor
    positives: Tensor
    negatives: Tensor | Tiles
    weights: Tensor  # of each positive, summing to 1
    every_user: bool  # the rows are all users, in order
    usable: Tensor | float = 1.0  # the expected share of a row's negatives that are not masked

    def scores(self, embeddings: Embeddings) -> tuple[Tensor, Tensor]:
        users = embeddings.users if self.every_user else take_rows(embeddings.users, self.users)
        if isinstance(self.negatives, Tiles):
            positive = pair_scores(users, embeddings.items, self.positives)
            return positive, self.negatives.scores(embeddings)
        both = pair_scores(users, embeddings.items, self._items())
        return both[:, : self.positives.shape[1]], both[:, self.positives.shape[1] :]

    def compact(self) -> tuple[Nodes, "Batch"]:
        """The distinct nodes of the batch, and the batch renumbered to point into them."""
        users, user_places = self.users.unique(return_inverse=True)
        items, item_places = self._items().unique(return_inverse=True)
        positives, negatives = item_places.tensor_split([self.positives.shape[1]], dim=1)
        renumbered = replace(self, users=user_places, positives=positives, negatives=negatives)
        return Nodes(users, items.long()), renumbered

    def shares(self, n_users: int, n_items: int) -> tuple[Tensor, Tensor]:
        """How much of the batch each user and item is: its weight in the penalty."""
        row_weights = self.weights.sum(1)
        users = sum_shares(self.users, row_weights, n_users)
        if isinstance(self.negatives, Tiles):
            return users, sum_shares(self.positives, self.weights, n_items) + 1 / n_items
        each = (row_weights / self.negatives.shape[1])[:, None].expand(self.negatives.shape)
        return users, sum_shares(self._items(), torch.cat([self.weights, each], 1), n_items)

    def _items(self) -> Tensor:
        assert isinstance(self.negatives, Tensor)
        return torch.cat([self.positives, self.negatives], 1)


class Batches:
    """Draws batches as the settings ask. A negative is never one of the user's training items."""

    def __init__(
        self,
        graph: Graph,
        settings: GradientSettings,
        device: torch.device,
        generator: torch.Generator,
    ) -> None:
        self._graph, self._settings = graph, settings
        self._device, self._generator = device, generator
        self.edges = _edges(graph, device)
        degrees = graph.user_degrees
        can_learn = (degrees > 0) & (degrees < graph.n_items)
        if not can_learn.any():
            raise InputError(
                "Every user has every item, or none, so there is nothing left to recommend."
            )
        weights = can_learn * degrees.astype(float) ** settings.user_exponent
        self.user_weights = self._on_device(weights / weights.sum())
        self._users = Weighted(weights, device)
        self._usable = self._on_device(np.where(can_learn, 1 - degrees / graph.n_items, 1))[:, None]
        self.stage = 0
        self.hard_items: Tensor | None = None  # each user's top unseen items at the last stage

    @cached_property
    def positive_weights(self) -> Tensor:
        """Each item's weight as a positive: 1, or the inverse of its stand-in propensity."""
        degrees = self._graph.item_degrees
        if not self._settings.inverse_propensity:
            return torch.ones(len(degrees), device=self._device)
        return self._on_device(1 / np.maximum(np.sqrt(degrees / degrees.max()), _PROPENSITY_FLOOR))

    @cached_property
    def negative_items(self) -> Weighted:
        """Draws items as the sampler would, without regard to any user."""
        by_popularity = self._settings.sampler == "popularity"
        exponent = self._settings.popularity_exponent if by_popularity else 0
        return Weighted(self._graph.item_degrees.astype(float) ** exponent, self._device)

    def draw(self, *, tiles: bool = True, negatives: int | None = None) -> Batch:
        """With `tiles=False` the negatives are always a tensor of items."""
        settings, generator = self._settings, self._generator
        negatives = negatives or settings.negatives
        every_user = not settings.batch_size
        if every_user:
            users = torch.arange(self.edges.n_users, device=self._device)
            weights = self.user_weights
        else:
            users = self._users.draw((settings.batch_size,), generator)
            weights = torch.ones(settings.batch_size, device=self._device)
        positives = self.edges.own_items(users, settings.positives, generator)
        weights = weights[:, None].expand(positives.shape)
        if settings.inverse_propensity:
            weights = weights * self.positive_weights[positives]
        weights = weights / weights.sum()
        if tiles and every_user and settings.sampler == "uniform":
            dealt = Tiles(self.edges, negatives, generator)
            return Batch(users, positives, dealt, weights, every_user, self._usable)
        return Batch(users, positives, self._negatives(users, negatives), weights, every_user)

    def follow_curriculum(self, progress: float, rank: Callable[[Indices, int], Ranking]) -> None:
        """At each new stage, the model's top unseen items become the hard negatives."""
        stage = int(progress * _CURRICULUM_STAGES)
        if self._settings.sampler == "curriculum" and stage > self.stage:
            # In a short catalogue the top items are the right answers, so only a few are used.
            count = max(1, min(_HARD_CANDIDATES, self._graph.n_items // 4))
            top = rank(np.arange(self._graph.n_users), count).items
            self.stage, self.hard_items = stage, torch.as_tensor(top, device=self._device).int()

    def _negatives(self, users: Tensor, count: int) -> Tensor:
        generator = self._generator
        uniform = self.edges.other_items(users, count, generator)
        if self._settings.sampler == "popularity":
            popular = self.negative_items.draw(uniform.shape, generator).int()
            return torch.where(self.edges.contains(users[:, None], popular), uniform, popular)
        if (candidates := self.hard_items) is None:
            return uniform
        share = _HARD_SHARE_AT_END * self.stage / (_CURRICULUM_STAGES - 1)
        # One draw decides both whether a negative is hard and, if so, which.
        along = torch.rand(uniform.shape, device=self._device, generator=generator) / share
        hard = candidates[users[:, None], (along.frac() * candidates.shape[1]).long()]
        return torch.where((along < 1) & (hard != NO_ITEM), hard, uniform)

    def _on_device(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self._device)


@per_graph
def _edges(graph: Graph, device: torch.device) -> Edges:
    return Edges(graph.matrix, device)
