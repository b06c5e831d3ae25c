"""Models that learn a starting vector per node, and score by the dot product of final vectors."""

from functools import cached_property
from typing import ClassVar

import torch
from torch import Tensor
from torch.nn.functional import embedding

from explorer.graph.derived import per_graph
from explorer.graph.graph import Graph
from explorer.kernels.norms import unit_rows
from explorer.kernels.propagation import Adjacency, Embeddings, Nodes, rows_of
from explorer.kernels.strategy import strategy
from explorer.recommenders.abilities import FOLLOWS_EDGES, Ability
from explorer.recommenders.gradient import GradientRecommender
from explorer.recommenders.settings import EmbeddingSettings, Settings
from explorer.recommenders.shared.batches import Batch
from explorer.recommenders.shared.graph_softmax import GraphSoftmax
from explorer.recommenders.shared.losses import bpr, pointwise, squared_norms

_SMOOTHING_ROUNDS = 20


class EmbeddingRecommender(GradientRecommender):
    """A subclass says in `propagate`, or in `forward`, how starting vectors become final ones."""

    settings_class: ClassVar[type[Settings]] = EmbeddingSettings
    settings: EmbeddingSettings
    abilities: ClassVar[tuple[Ability, ...]] = (FOLLOWS_EDGES,)

    def __init__(self, graph: Graph, settings: EmbeddingSettings, device: torch.device) -> None:
        super().__init__(graph.weighted(settings.edge_weights), settings, device)
        width, scale = settings.dimensions, settings.start_scale
        self.user_vectors = self.random_weights(graph.n_users, width, scale=scale)
        self.item_vectors = self.random_weights(graph.n_items, width, scale=scale)

    @property
    def start(self) -> Embeddings:
        """The starting vectors, E⁽⁰⁾."""
        return Embeddings(self.user_vectors, self.item_vectors)

    @cached_property
    def adjacency(self) -> Adjacency:
        """The normalised adjacency matrix, Ã."""
        return self.adjacency_with(0.5)

    def adjacency_with(self, exponent: float) -> Adjacency:
        """The matrix in which an edge weighs (d_u·d_i)^−exponent. A graph's models share it."""
        return _adjacency(self.graph, exponent, self.device)

    def forward(self, at: Nodes | None = None) -> Embeddings:
        """Return the final vectors of all nodes, or of those in `at`, with gradients."""
        final = self.propagate(self.start)
        return final if at is None else rows_of(final, at)

    def propagate(self, start: Embeddings) -> Embeddings:
        """Return every node's final vector. A new propagation rule needs no other method."""
        raise NotImplementedError

    @torch.no_grad()
    def embeddings(self) -> Embeddings:
        return self().map(lambda half: half.detach().clone())

    @torch.no_grad()
    def prepare(self) -> None:
        if self.settings.start == "smoothed":
            for vectors, smoothed in zip(self.start, self._smoothed_start(), strict=True):
                vectors.copy_(smoothed)

    def loss(self, progress: float) -> Tensor:
        if self.settings.loss == "softmax":
            loss = self._softmax(self(), self.generator)
            if not self.settings.penalty:
                return loss
            return loss + self.penalty(self.start, self.batches.draw(negatives=1))
        batch = self.draw_batch(progress)
        if batch.every_user or strategy(self.device).asynchronous:
            return self.ranking_loss(self(), batch) + self.penalty(self.start, batch)
        nodes, batch = batch.compact()
        ranking = self.ranking_loss(self(nodes), batch)
        # The penalty's gradient is sparse. As it comes last, autograd adds it in without a copy.
        start = Embeddings(
            *(
                embedding(at, rows, sparse=rows.is_leaf)
                for at, rows in zip(nodes, self.start, strict=True)
            )
        )
        return ranking + self.penalty(start, batch)

    def ranking_loss(self, final: Embeddings, batch: Batch) -> Tensor:
        compare = pointwise if self.settings.loss == "pointwise" else bpr
        return compare(*batch.scores(final), batch.weights, batch.usable)

    def penalty(self, start: Embeddings, batch: Batch) -> Tensor:
        """λ/2 times the mean, over the batch's triples, of their squared layer-0 norms."""
        shares = batch.shares(len(start.users), len(start.items))
        users, items = (
            squared_norms(rows, self.settings.penalty * share)
            for rows, share in zip(start, shares, strict=True)
        )
        return users + items

    @cached_property
    def _softmax(self) -> GraphSoftmax:
        return GraphSoftmax(self.settings, self.batches, self.adjacency)

    def _smoothed_start(self) -> Embeddings:
        """Subspace iteration on Ã + I, which turns random vectors towards its smoothest ones."""
        vectors, width = self.start, self.settings.dimensions
        if width >= min(self.graph.n_users, self.graph.n_items):
            return vectors
        for done in range(_SMOOTHING_ROUNDS):
            self.advance(done / _SMOOTHING_ROUNDS)
            vectors = self.adjacency.polynomial(vectors, (1.0, 1.0))
            # This gives the same orthonormal columns as QR, several times faster.
            gram = sum(half.T @ half for half in vectors) + 1e-6 * torch.eye(
                width, device=self.device
            )
            inverse = torch.linalg.inv_ex(torch.linalg.cholesky_ex(gram, upper=True).L).inverse
            vectors = Embeddings(vectors.users @ inverse, vectors.items @ inverse)
        return vectors.map(lambda half: unit_rows(half) * self.settings.start_scale * width**0.5)


@per_graph
def _adjacency(graph: Graph, exponent: float, device: torch.device) -> Adjacency:
    return Adjacency(graph.normalised_by(exponent), device)
