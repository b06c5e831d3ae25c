"""What SGL and SimGCL add to LightGCN: InfoNCE between two views of each node.

    loss = mean_n −log [ exp(z_n·z′_n / τ) / Σ_m exp(z_n·z′_m / τ) ]

z and z′ are the two views at unit length, and n and m run over the distinct users of a batch, then
over its distinct items. A step that takes every user has no batch to go by. It counts each node
by its chance of being among `contrast_edges` random edges, and estimates the sum over m in a
random group of nodes. On a small graph that is every node once, in one group.
"""

from collections.abc import Hashable
from functools import cached_property
from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from explorer.graph.graph import Graph
from explorer.kernels.norms import unit_rows
from explorer.kernels.propagation import Embeddings
from explorer.recommenders.builtin.lightgcn import LightGCN, LightGCNSettings
from explorer.recommenders.shared.batches import Batch
from explorer.recommenders.shared.losses import info_nce

_GROUP = 256


class ContrastSettings(LightGCNSettings):
    loss: Literal["bpr", "pointwise"] = Field(description="What training lowers, beside InfoNCE")
    temperature: float = Field(ge=0.02, description="τ, which divides InfoNCE's cosines")
    contrast_weight: float = Field(ge=0, description="The weight of InfoNCE in the loss")
    contrast_edges: int = Field(
        ge=1, description="The batch that InfoNCE stands for, when a step takes every user"
    )


class Contrastive(LightGCN):
    """A subclass says in `passes` how the two views come about. Ranking uses neither."""

    settings: ContrastSettings

    @classmethod
    def memory_needed(cls, graph: Graph, settings: ContrastSettings) -> float:
        floats = (graph.n_users + graph.n_items) * 14 * settings.dimensions
        batch = min(settings.batch_size * settings.positives, max(graph.n_users, graph.n_items))
        return super().memory_needed(graph, settings) + 4 * (floats + batch**2)

    def enter_stage(self, progress: float) -> Hashable:
        stage = super().enter_stage(progress)
        return None if self.settings.batch_size else stage  # A batch's shapes vary with the draw.

    def passes(self, progress: float) -> tuple[Embeddings, Embeddings, Embeddings]:
        """Return the final vectors and the two views, with gradients."""
        raise NotImplementedError

    def loss(self, progress: float) -> Tensor:
        batch = self.draw_batch(progress)
        final, first, second = self.passes(progress)
        users, items = map(self._contrast, first, second, self._groups(batch))
        ranking = self.ranking_loss(final, batch) + self.penalty(self.start, batch)
        return ranking + self.settings.contrast_weight * (users + items)

    def _contrast(self, first: Tensor, second: Tensor, groups: tuple[Tensor, Tensor]) -> Tensor:
        return info_nce(unit_rows(first), unit_rows(second), *groups, self.settings.temperature)

    def _groups(self, batch: Batch) -> list[tuple[Tensor, Tensor]]:
        """Group the users, then the items. Each has a row of nodes per group, and their weights."""
        if batch.every_user:
            return [self._deal(chances) for chances in self._chances]
        distinct = (batch.users.unique()[None], batch.positives.unique()[None].long())
        return [(nodes, torch.ones(nodes.shape, device=self.device)) for nodes in distinct]

    def _deal(self, chances: Tensor) -> tuple[Tensor, Tensor]:
        count = len(chances)
        groups = -(-count // _GROUP)
        spare = (0, -count % groups)
        order = torch.randperm(count, device=self.device, generator=self.generator)
        pad = torch.nn.functional.pad
        return pad(order, spare).view(groups, -1), pad(chances[order], spare).view(groups, -1)

    @cached_property
    def _chances(self) -> list[Tensor]:
        rate = self.settings.contrast_edges / self.graph.n_edges
        sides = self.graph.user_degrees, self.graph.item_degrees
        return [self.floats(-np.expm1(-rate * degrees)) for degrees in sides]
