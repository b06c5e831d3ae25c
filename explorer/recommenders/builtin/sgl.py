"""Self-supervised graph learning (Wu et al., SIGIR 2021).

    loss = BPR(Ã) + λ · InfoNCE(LightGCN on Ã′, LightGCN on Ã″)

Ã′ and Ã″ are corrupted graphs, each normalised by its own degrees and redrawn every epoch.
"""

from collections.abc import Hashable, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor

from explorer.kernels.propagation import Adjacency, Embeddings
from explorer.recommenders.abilities import CAPTURED
from explorer.recommenders.shared.contrast import Contrastive, ContrastSettings


class SGLSettings(ContrastSettings):
    corruption: Literal["edges", "nodes", "walk"] = Field(
        description="Drop edges, drop nodes, or drop edges anew in each layer"
    )
    drop: float = Field(ge=0, lt=1, description="The share of edges, or nodes, that a view drops")


class SGL(Contrastive):
    name = "sgl"
    abilities = (CAPTURED,)
    settings: SGLSettings

    _epoch = -1
    _corrupted: Sequence[list[Adjacency]] = ()

    def enter_stage(self, progress: float) -> Hashable:
        """Each epoch's graphs overwrite the last ones, so a captured step stays valid."""
        settings = self.settings
        positives_per_step = (settings.batch_size or self.graph.n_users) * settings.positives
        epoch = int(progress * settings.steps * positives_per_step / self.graph.n_edges)
        if epoch != self._epoch:
            masks = (self.kept_edges(self.generator) for _ in range(2))
            fresh = [list(map(self.renormalised, each)) for each in masks]
            for old, new in zip(chain(*self._corrupted), chain(*fresh), strict=False):
                old.take_weights(new)
            self._epoch, self._corrupted = epoch, self._corrupted or fresh
        return super().enter_stage(progress)

    def passes(self, progress: float) -> tuple[Embeddings, Embeddings, Embeddings]:
        self.enter_stage(progress)
        first, second = map(self.view, self._corrupted)
        return self(), first, second

    def kept_edges(self, generator: torch.Generator) -> list[Tensor]:
        """Which edges one view keeps: a mask for all layers, or one for each layer."""
        graph, settings = self.graph, self.settings

        def kept(count: int) -> Tensor:
            return torch.rand(count, device=self.device, generator=generator) >= settings.drop

        if settings.corruption == "nodes":
            edges = self.batches.edges
            return [kept(graph.n_users)[edges.users] & kept(graph.n_items)[edges.items]]
        count = max(settings.layers, 1) if settings.corruption == "walk" else 1
        return [kept(graph.n_edges) for _ in range(count)]

    def renormalised(self, kept: Tensor) -> Adjacency:
        edges, given = self.batches.edges, kept * self._edge_weights
        weights, corrupted = given.clone(), self.adjacency.reweighted(given)
        # Degrees are row sums. Adding edge by edge would give a GPU other last digits at each run.
        for ends, rows, others in (
            (edges.users, corrupted.to_users, edges.n_items),
            (edges.items, corrupted.to_items, edges.n_users),
        ):
            degrees = (rows @ given.new_ones(others, 1))[:, 0].clamp(min=1e-9)
            weights *= (degrees**-self.settings.degree_exponent).index_select(0, ends)
        return self.adjacency.reweighted(weights)

    @cached_property
    def _edge_weights(self) -> Tensor:
        return torch.as_tensor(self.graph.weights, device=self.device)

    def view(self, graphs: list[Adjacency]) -> Embeddings:
        if len(graphs) == 1:
            return graphs[0].polynomial(self.start, self.layer_weights)
        layer = self.start
        total = layer.map(lambda half: half * self.layer_weights[0])
        for adjacency, weight in zip(graphs, self.layer_weights[1:], strict=True):
            layer = adjacency.step(layer)
            total = Embeddings(*map(partial(torch.add, alpha=weight), total, layer))
        return total
