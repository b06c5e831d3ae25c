"""A softmax loss over the whole graph, at the cost of one row of scores per user.

With z the final vectors at unit length, and w_u ∝ degree^γ summing to 1:

    loss = Σ_u w_u [ −mean_{i ∈ N(u)} z_u·z_i / τ  +  t · log Σ_{j ∈ S} exp(z_u·z_j / τ) ]

S is a sample of items that a block of users shares. It is redrawn each step, and not masked.
"""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from explorer.graph.graph import Graph
from explorer.kernels.gradients import with_gradients
from explorer.kernels.norms import unit_rows
from explorer.kernels.propagation import Adjacency, Embeddings
from explorer.kernels.softmax import sampled_logsumexp
from explorer.recommenders.settings import EmbeddingSettings
from explorer.recommenders.shared.batches import Batches

# A CPU wants each block's scores to stay in its cache; a GPU wants few launches.
_USERS_PER_BLOCK = {"cpu": 512, "cuda": 8192}


class GraphSoftmax:
    def __init__(
        self, graph: Graph, settings: EmbeddingSettings, batches: Batches, device: torch.device
    ) -> None:
        self._settings, self._batches, self._device = settings, batches, device
        edges = batches.positive_weights[graph.items]
        edges *= (batches.user_weights / np.maximum(graph.matrix @ batches.positive_weights, 1))[
            graph.users
        ]
        weights = sparse.csr_array((edges, graph.items, graph.matrix.indptr), graph.matrix.shape)
        self._attraction = Adjacency(-weights / settings.temperature, device)
        repulsion = settings.repulsion * batches.user_weights
        self._repulsion = torch.as_tensor(repulsion, dtype=torch.float32, device=device)

    def __call__(self, final: Embeddings, generator: torch.Generator) -> Tensor:
        unit = final.map(unit_rows)
        value, gradient = self._value_and_gradient(unit, generator)
        return with_gradients(value, *zip(unit, gradient, strict=True))

    @torch.no_grad()
    def _value_and_gradient(
        self, unit: Embeddings, generator: torch.Generator
    ) -> tuple[Tensor, Embeddings]:
        settings, pull = self._settings, self._attraction.step(unit)
        blocks = -(-len(unit.users) // _USERS_PER_BLOCK.get(self._device.type, 512))
        samples = self._batches.negative_items.draw((blocks, settings.negatives), generator)
        # Neighbouring ids often have like tastes, so blocks are dealt afresh.
        order = torch.randperm(len(unit.users), device=self._device, generator=generator)
        value, push = sampled_logsumexp(
            unit, order.tensor_split(blocks), samples, self._repulsion, 1 / settings.temperature
        )
        value += pull.users.flatten() @ unit.users.flatten()
        return value, Embeddings(push.users.add_(pull.users), push.items.add_(pull.items))
