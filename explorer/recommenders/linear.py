"""Models whose final vectors are Σ_k α_k Ãᵏ E⁽⁰⁾, so that a score splits by history item."""

from functools import cached_property
from typing import Self

import torch
from pydantic import Field, model_validator
from torch import Tensor

from explorer.kernels.propagation import Adjacency, Embeddings
from explorer.recommenders.abilities import LINEAR
from explorer.recommenders.embedding import EmbeddingRecommender
from explorer.recommenders.settings import EmbeddingSettings


class LinearSettings(EmbeddingSettings):
    layer_weights: tuple[float, ...] = Field(description="α_0 to α_K; empty for the average")
    degree_exponent: float = Field(ge=0, le=1, description="An edge weighs (d_u·d_i)^−exponent")

    @model_validator(mode="after")
    def _one_weight_per_layer(self) -> Self:
        if self.layer_weights and len(self.layer_weights) != self.layers + 1:
            raise ValueError(f"K={self.layers} needs {self.layers + 1} layer_weights")
        return self


class LinearRecommender(EmbeddingRecommender):
    settings: LinearSettings

    @property
    def layer_weights(self) -> tuple[float, ...]:
        """The layers' weights, α_0 to α_K."""
        count = self.settings.layers + 1
        return self.settings.layer_weights or (1 / count,) * count

    @cached_property
    def adjacency(self) -> Adjacency:
        return self.adjacency_with(self.settings.degree_exponent)

    def layers(self) -> list[Embeddings]:
        """Return the layers E⁽⁰⁾ to E⁽ᴷ⁾."""
        raise NotImplementedError

    @torch.no_grad()
    def history_shares(self, user: int, item: int) -> Tensor | None:
        """The rest of the score is the user's own term, α_0 · e_u⁽⁰⁾ · e_i, and any friends'."""
        if not self.can(LINEAR):
            return None
        row = slice(*self.graph.matrix.indptr[user : user + 2].tolist())
        edges = self.adjacency.to_users
        return edges.weights[row] * (self.sent()[edges.columns[row]] @ self().items[item])

    @torch.no_grad()
    def score_history(self, items: Tensor) -> Tensor:
        """The new user has no vector of their own, and receives what these items send."""
        if not (self.can(LINEAR) and any(self.layer_weights[1:])):
            return super().score_history(items)
        degrees = torch.as_tensor(self.graph.strengths[1], device=self.device)[items].float() + 1
        weights = (degrees * len(items)) ** -self.settings.degree_exponent
        return self().items @ (weights @ self.sent()[items])

    def sent(self) -> Tensor:
        """Return Σ_k α_k e_i⁽ᵏ⁻¹⁾, which item i adds to a user's vector per unit of weight."""
        return self.adjacency.polynomial(self.start, self.layer_weights[1:] or (0.0,)).items
