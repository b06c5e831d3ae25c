"""Scores for a history that the model was not trained on. All that it learned is held still.

In a linear model, item j sends a user s_j = Σ_k α_k e_j⁽ᵏ⁻¹⁾, times the weight of their edge. So

    e′_u = e_u + Σ_j Ã′_uj s_j − Σ_j Ã_uj s_j

for the new history's edges Ã′, and a new user has only the middle term. Any other model scores both
histories as it would a new user's, and the user's own scores move by the difference.
"""

from functools import cached_property
from typing import cast

import numpy as np
import torch
from torch import Tensor

from explorer.errors import note
from explorer.graph.events import Amounts
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices, some_of
from explorer.kernels.propagation import Embeddings
from explorer.kernels.ranking import Scorer, score_rows
from explorer.recommenders.abilities import LINEAR
from explorer.recommenders.base import Recommender
from explorer.recommenders.builtin.lightgcn import LightGCN
from explorer.runs.filters import Ids, known_items

RIDGE = 5  # times the mean eigenvalue. With less, whitening would favour noise.


class FoldIn:
    """In every method, `items` is the whole history, and `user` is None for a new user."""

    def __init__(self, model: Recommender, scorer: Scorer) -> None:
        self.model, self.graph, self.scorer = model, model.graph, scorer
        self.linear = cast(LightGCN, model) if model.can(LINEAR) else None

    def is_new(self, user: int | None) -> bool:
        """A user with no edge counts as new, because the model has learned nothing about them."""
        return user is None or not self.graph.user_degrees[user]

    @torch.no_grad()
    def scores(self, user: int | None, items: Indices) -> Tensor:
        """Every item's score. The history must not be empty."""
        if self.linear:
            return self._final.items @ self.vector(user, items)
        scores = self.model.score_history(self._tensor(items))
        if user is None or self.is_new(user):
            return scores
        before = self.model.score_history(self._tensor(self.graph.history(user)))
        return score_rows(self.scorer, self._tensor(np.array([user])))[0] + (scores - before)

    def vector(self, user: int | None, items: Indices) -> Tensor:
        """The user's final vector, for a model that has vectors."""
        if user is None or self.is_new(user):
            return self._received(None, items)
        before = self._received(user, self.graph.history(user))
        return self._final.users[user] + (self._received(user, items) - before)

    def distinctive_scores(self, items: Indices) -> Tensor:
        """A new user's scores, with less weight on the directions that popular items share."""
        return self._final.items @ torch.linalg.solve(self._covariance, self.vector(None, items))

    def edge_weights(self, user: int | None, items: Indices) -> np.ndarray:
        """Ã′_uj for each item, in a linear model."""
        assert self.linear
        weights = history_weights(self.graph, user, items)
        is_added = ~np.isin(items, [] if user is None else self.graph.history(user))
        degrees = weights.sum() * (self.graph.strengths[1][items] + is_added)
        return (weights / degrees**self.linear.settings.degree_exponent).astype(np.float32)

    def _received(self, user: int | None, items: Indices) -> Tensor:
        """Without messages, a new user takes the mean of the items' vectors."""
        rows = self._tensor(items)
        if not self.linear or (user is None and not any(self.linear.layer_weights[1:])):
            return self._final.items[rows].sum(0) / max(1, len(items))
        weights = torch.as_tensor(self.edge_weights(user, items), device=self.model.device)
        return weights @ self._sent[rows]

    @cached_property
    def _final(self) -> Embeddings:
        final = self.scorer if isinstance(self.scorer, Embeddings) else self.model.embeddings()
        assert final is not None
        return final

    @cached_property
    def _sent(self) -> Tensor:
        assert self.linear
        with torch.no_grad():
            return self.linear.sent()

    @cached_property
    def _covariance(self) -> Tensor:
        """The covariance of the items' vectors, weighted by √degree, plus a ridge."""
        vectors, device = self._final.items, self.model.device
        weights = torch.as_tensor(self.graph.item_degrees, device=device).float().sqrt()
        covariance = vectors.T @ (weights[:, None] / weights.mean().clamp(min=1e-12) * vectors)
        ridge = RIDGE * covariance.diagonal().mean().clamp(min=1e-12)
        return covariance + ridge * torch.eye(len(covariance), device=device)

    def _tensor(self, indices: Indices) -> Tensor:
        return torch.tensor(indices, dtype=torch.int64, device=self.model.device)


def history_weights(graph: Graph, user: int | None, items: Indices) -> Amounts:
    """Items that the user has keep their edges' weights, and the others weigh 1."""
    weights = np.ones(graph.n_items, np.float32)
    if user is not None:
        weights[graph.history(user)] = graph.weights[slice(*graph.matrix.indptr[user : user + 2])]
    return weights[items]


def items_to_take_out(graph: Graph, history: Indices, ids: Ids) -> Indices:
    """Return the given items that are in the history. The others are skipped, with a note."""
    items = history[:0] if ids is None else known_items(graph, ids, "to take out")
    is_own = np.isin(items, history)
    if others := graph.item_ids[items[~is_own]].tolist():
        note(
            f"Not taken out, as the model did not learn from it in this history: {some_of(others)}."
        )
    return items[is_own]
