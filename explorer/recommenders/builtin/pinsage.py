"""PinSage (Ying et al., KDD 2018): items from their features and their most visited neighbours.

    n = Σ_v α_v ReLU(Q h_v + q)        h′ = unit(ReLU(W [h ‖ n] + w))        z = head(h⁽ᴷ⁾)

α_v is a neighbour's share of the visits of random walks. The loss is a max-margin one, on pairs of
items that share a user. A user's vector is the mean of their recent items' vectors.
"""

from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import torch
from pydantic import Field
from scipy import sparse
from torch import Tensor, nn

from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.kernels.pairs import pair_scores
from explorer.kernels.propagation import Embeddings
from explorer.kernels.sparse import SparseRows
from explorer.kernels.sums import take_rows
from explorer.recommenders.abilities import NEEDS_ONLY_HISTORY, NEW_ITEMS
from explorer.recommenders.builtin.pinsage_layers import Convolution, Head
from explorer.recommenders.builtin.pinsage_negatives import SharedNegatives
from explorer.recommenders.gradient import GradientRecommender
from explorer.recommenders.shared.batches import Batches
from explorer.recommenders.shared.dense import DenseSettings
from explorer.recommenders.shared.item_features import ItemFeatures
from explorer.recommenders.shared.losses import max_margin, squared_norms
from explorer.recommenders.shared.walks import Walks


class PinSageSettings(DenseSettings):
    sampler: Literal["uniform", "popularity", "curriculum", "pagerank"] = Field(  # type: ignore[assignment]
        description="How negatives are drawn; the last two add ever more hard ones"
    )
    hidden: int = Field(ge=1, le=4096, description="The width of the layers")
    ids: bool = Field(description="Learn a vector for each id, even where items have features")
    neighbours: int = Field(ge=1, le=200, description="T, the most visited items that are pooled")
    walks: int = Field(ge=1, le=2000, description="Random walks from each item")
    walk_length: int = Field(ge=1, le=20, description="Item → user → item moves in a walk")
    restart: float = Field(ge=0, le=1, description="The chance of returning to the start")
    margin: float = Field(gt=0, description="By how much a positive must outscore a negative")
    masking: float = Field(
        ge=0, lt=1, description="To prepare for new items, a step hides this share of what is known"
    )
    recent: int = Field(ge=1, description="A user's newest items that count, where there are times")


class PinSage(GradientRecommender):
    name = "pinsage"
    tunes = ("penalty", "neighbours")
    settings: PinSageSettings
    abilities = (NEEDS_ONLY_HISTORY, NEW_ITEMS)

    def __init__(self, graph: Graph, settings: PinSageSettings, device: torch.device) -> None:
        super().__init__(graph, settings, device)
        width, scale = settings.hidden, settings.start_scale
        table = graph.item_table
        table = pd.DataFrame(index=range(graph.n_items)) if table is None else table
        self.features = ItemFeatures(table)
        self._feature_rows = SparseRows.of(self.features.of(table), device)
        logs = np.log1p(graph.item_degrees)[:, None]
        self._log_degrees = self.floats(logs / logs.max())
        self.walks = Walks(
            graph, settings.walks, settings.walk_length, settings.restart, settings.seed
        )
        shape = (graph.n_items, min(settings.neighbours, settings.walks * settings.walk_length))
        self.neighbours = nn.Buffer(torch.zeros(shape, dtype=torch.int32, device=device))
        self.visits = nn.Buffer(torch.zeros(shape, device=device))
        self.feature_vectors = self.random_weights(len(self.features), width, scale=scale)
        self.degree_vector = self.random_weights(width, scale=scale)
        self.id_vectors = None
        if settings.ids or not len(self.features):
            self.id_vectors = self.random_weights(graph.n_items, width, scale=scale)
        self.convolutions = nn.ModuleList(Convolution(self, width) for _ in range(settings.layers))
        self.head = Head(self, width, settings.dimensions)

    @classmethod
    def memory_needed(cls, graph: Graph, settings: PinSageSettings) -> float:
        per_item = settings.hidden * (12 + 8 * settings.layers) + 8 * settings.neighbours
        return super().memory_needed(graph, settings) + 4 * graph.n_items * per_item

    def prepare(self) -> None:
        count = self.neighbours.shape[1]
        for rows, items, visits in self.walks.ranked():
            self.neighbours[rows] = torch.from_numpy(items[:, :count])
            self.visits[rows] = torch.from_numpy(visits[:, :count])
            self.advance(rows.stop / self.graph.n_items)

    def inputs(self, known: Tensor | None = None) -> Tensor:
        """Return every item's h⁽⁰⁾. An item that is not `known` has only its features."""
        learned = self._log_degrees * self.degree_vector
        if self.id_vectors is not None:
            learned = learned + self.id_vectors
        if not len(self.features):
            return learned
        features = self._feature_rows
        if known is not None:
            features = replace(features, weights=features.weights * self._kept(features.weights))
            learned = learned * known
        return features @ self.feature_vectors + learned

    def forward(self, rows: Tensor, neighbours: Tensor, visits: Tensor) -> Tensor:
        """Compute z from h⁽⁰⁾ layer by layer, so that each item is computed once a layer."""
        for layer in self.convolutions.children():
            assert isinstance(layer, Convolution)
            rows = layer.pool(rows, layer.project(rows), neighbours, visits)
        return self.head(rows)

    @torch.no_grad()
    def embeddings(self) -> Embeddings:
        items = self(self.inputs(), self.neighbours, self.visits)
        return Embeddings(self._recent_items @ items, items)

    def feature_columns(self) -> list[str]:
        return [*self.features.text_columns, *self.features.number_columns]

    @torch.no_grad()
    def embed_new(self, items: pd.DataFrame) -> Tensor:
        features = self.features.of(items)
        if len(blank := items.index[np.diff(features.indptr) == 0]):
            raise InputError(
                f'The new item "{blank[0]}" has no feature that the catalogue\'s items have, so '
                "there is nothing to place it by. The model knows values of "
                f"{', '.join(self.feature_columns())}."
            )
        rows = SparseRows.of(features, self.device) @ self.feature_vectors
        return self(rows, self.neighbours.new_zeros(len(rows), 1), rows.new_zeros(len(rows), 1))

    def loss(self, progress: float) -> Tensor:
        """In each row, one of a user's items is the query, and their others are positives."""
        settings, generator = self.settings, self.generator
        self.enter_stage(progress)
        batch = self.batches.draw(tiles=False)
        queries = self.batches.edges.own_items(batch.users, 1, generator)
        known = self._kept(self._log_degrees)
        visits = self.visits_without(queries, batch.positives) * known
        items = self(self.inputs(known), self.neighbours, visits)
        asking = take_rows(items, queries[:, 0])
        positive = pair_scores(asking, items, batch.positives)
        negative = self.negatives.scores(asking, items, batch.users, queries, progress)
        weights = batch.weights * (batch.positives != queries)
        loss = max_margin(positive, negative, weights, settings.margin)
        if self.id_vectors is None:
            return loss
        shares = batch.shares(self.graph.n_users, self.graph.n_items)[1]
        return loss + squared_norms(self.id_vectors, settings.penalty * shares)

    def visits_without(self, queries: Tensor, positives: Tensor) -> Tensor:
        """The visit counts with these pairs removed, so that no item is told its answer."""
        pairs = queries.expand(positives.shape).flatten(), positives.flatten()
        removed = torch.zeros_like(self.visits, dtype=torch.bool)
        for ones, others in (pairs, pairs[::-1]):
            met = self.neighbours.index_select(0, ones) == others[:, None]
            removed.scatter_add_(0, ones.long()[:, None].expand(met.shape), met)
        return self.visits.masked_fill(removed, 0)

    @cached_property
    def batches(self) -> Batches:
        # A row's own negative serves only the penalty: the loss's negatives are shared.
        sampler = "curriculum" if self.settings.sampler == "curriculum" else "uniform"
        settings = self.settings.model_copy(update={"sampler": sampler, "negatives": 1})
        return Batches(self.graph, settings, self.device, self.generator)

    @cached_property
    def negatives(self) -> SharedNegatives:
        return SharedNegatives(self, self.walks)

    def _kept(self, like: Tensor) -> Tensor:
        hidden = self.settings.masking if len(self.features) else 0
        return torch.rand(like.shape, device=self.device, generator=self.generator) >= hidden

    @cached_property
    def _recent_items(self) -> SparseRows:
        graph = self.graph
        if graph.times is not None:
            newest_first = pd.Series(graph.times).groupby(graph.users).rank("min", ascending=False)
            graph = graph.keep_edges(newest_first.to_numpy() <= self.settings.recent)
        means = sparse.diags_array(1 / graph.user_degrees.clip(1)) @ graph.matrix
        return SparseRows.of(means.tocsr(), self.device)
