"""What the models that predict ratings share.

A step hides a random share of the rated edges, passes messages along the others, and predicts the
hidden ones. A rating is thus never among the messages that predict it, in training as in a test.
"""

from collections.abc import Hashable
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from explorer.graph.graph import Graph
from explorer.kernels.propagation import Embeddings
from explorer.kernels.ranking import Scorer
from explorer.kernels.strategy import strategy
from explorer.kernels.sums import take_rows
from explorer.recommenders.abilities import RATINGS, Ability
from explorer.recommenders.gradient import GradientRecommender
from explorer.recommenders.settings import StepSettings
from explorer.recommenders.shared.dense import DenseRate

MOST_LEVELS = 11


class RatingSettings(StepSettings, DenseRate):
    penalty: float = Field(ge=0, description="λ, on the squares of the nodes' own vectors")
    hidden_share: float = Field(gt=0, lt=1, description="The share of ratings that a step predicts")
    levels_by: Literal["ratings", "values"] = Field(
        default="ratings", description="What the levels share out evenly, past 11 different ratings"
    )

    def suited_to(self, graph: Graph) -> Self:
        """Where most ratings are one value, their quantiles would leave too few levels to learn."""
        if graph.ratings is not None:
            ratings = graph.ratings[~np.isnan(graph.ratings)]
            if len(np.unique(ratings)) > MOST_LEVELS and rating_levels(ratings).max() < 3:
                return self.model_copy(update={"levels_by": "values"})
        return self


class RatedEdges(NamedTuple):
    """The edges are sorted by user, then item. `levels` index into the model's `scale`."""

    users: Tensor
    items: Tensor
    levels: Tensor
    ratings: Tensor


class RatingRecommender(GradientRecommender):
    """A subclass says how nodes are encoded, and how a pair's two rows give a rating.

    The penalty holds down its own parameters, which are the nodes' vectors, and not its layers'.
    """

    settings: RatingSettings  # type: ignore[assignment]
    abilities: ClassVar[tuple[Ability, ...]] = (RATINGS,)
    metric = "rmse"

    def __init__(self, graph: Graph, settings: RatingSettings, device: torch.device) -> None:
        super().__init__(graph, settings, device)  # type: ignore[arg-type]
        assert graph.ratings is not None
        self.is_rated = ~np.isnan(graph.ratings)
        ratings = graph.ratings[self.is_rated]
        self.levels = rating_levels(ratings, settings.levels_by)
        self.scale = self.floats(np.bincount(self.levels, ratings) / np.bincount(self.levels))
        self.lowest, self.highest = float(ratings.min()), float(ratings.max())
        self.mean, self.spread = float(ratings.mean()), float(ratings.std()) or 1.0
        ends = (graph.users[self.is_rated], graph.items[self.is_rated], self.levels)
        users, items, levels = (torch.as_tensor(each, device=device).long() for each in ends)
        self.rated = RatedEdges(users, items, levels, self.floats(ratings))
        self.all_shown = torch.ones(len(ratings), device=device)

    def encode(self, shown: Tensor) -> Embeddings:
        """Encode each node from the `shown` edges. A last row stands for an unknown node."""
        raise NotImplementedError

    def encode_history(self, items: Tensor) -> Tensor:
        """Encode a new user who gave these items the highest rating."""
        raise NotImplementedError

    def decode(self, users: Tensor, items: Tensor) -> Tensor:
        """Predict ratings from encoded users and items, which broadcast against each other."""
        raise NotImplementedError

    def rating_loss(self, users: Tensor, items: Tensor, edges: Tensor) -> Tensor:
        """The mean loss on these rated edges, from the rows of their two ends."""
        raise NotImplementedError

    def edges_at(self, node: int) -> tuple[Tensor, Tensor]:
        """A node's rated edges, and the nodes at their other ends. Items come after users."""
        users, items = self.rated.users, self.rated.items + self.graph.n_users
        own, others = (users, items) if node < self.graph.n_users else (items, users)
        edges = (own == node).nonzero()[:, 0]
        return edges, others[edges]

    def enter_stage(self, progress: float) -> Hashable:
        return 0

    def loss(self, progress: float) -> Tensor:
        count = len(self.levels)
        order = torch.randperm(count, device=self.device, generator=self.generator)
        hidden = order[: max(1, round(self.settings.hidden_share * count))]
        users, items = self.encode(self.all_shown.index_fill(0, hidden, 0))
        users = take_rows(users, self.rated.users[hidden])
        items = take_rows(items, self.rated.items[hidden])
        loss = self.rating_loss(users, items, hidden)
        squares = sum(vectors.square().sum() for vectors in self.parameters(recurse=False))
        return loss + self.settings.penalty / count * squares

    @torch.no_grad()
    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        rows = self.encode(self.all_shown)
        at_once = strategy(self.device).at_once(rows.users.shape[1])
        pairs = torch.as_tensor(np.array([users, items], np.int64), device=self.device)
        blocks = (self.decode(rows.users[u], rows.items[i]) for u, i in pairs.split(at_once, 1))
        return torch.cat(list(blocks)).clamp(self.lowest, self.highest).cpu().numpy()

    @torch.no_grad()
    def scorer(self) -> Scorer:
        rows = self.encode(self.all_shown)
        return lambda users: self._all_items(rows.users[users], rows.items)

    @torch.no_grad()
    def score_history(self, items: Tensor) -> Tensor:
        return self._all_items(self.encode_history(items), self.encode(self.all_shown).items)[0]

    @torch.no_grad()
    def _all_items(self, users: Tensor, items: Tensor) -> Tensor:
        blocks = items[:-1].split(strategy(self.device).at_once(users.numel()))
        return torch.cat([self.decode(users[:, None], block[None]) for block in blocks], 1)


def rating_levels(ratings: np.ndarray, by: str = "ratings") -> np.ndarray:
    """Each rating's level, from 0 up. Past MOST_LEVELS values, they are grouped by quantile."""
    values, levels = np.unique(ratings, return_inverse=True)
    if len(values) <= MOST_LEVELS:
        return levels
    cuts = np.quantile(ratings if by == "ratings" else values, np.linspace(0, 1, MOST_LEVELS)[1:-1])
    return np.unique(cuts.searchsorted(ratings), return_inverse=True)[1]
