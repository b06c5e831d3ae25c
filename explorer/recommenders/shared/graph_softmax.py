"""A softmax loss over the whole graph, at the cost of one row of scores per user.

With z the final vectors at unit length, and w_u ∝ degree^γ summing to 1:

    loss = Σ_u w_u [ −mean_{i ∈ N(u)} z_u·z_i / τ  +  t · log Σ_{j ∈ S} exp(z_u·z_j / τ) ]

S is a sample of items that a block of users shares. It is redrawn each step, and not masked.
"""

import torch
from torch import Tensor

from explorer.kernels.gradients import with_gradients
from explorer.kernels.norms import unit_rows
from explorer.kernels.propagation import Adjacency, Embeddings
from explorer.kernels.softmax import sampled_logsumexp
from explorer.recommenders.settings import EmbeddingSettings
from explorer.recommenders.shared.batches import Batches

_USERS_PER_BLOCK = 512  # on every device: larger blocks see fewer items, and learn less


class GraphSoftmax:
    def __init__(self, settings: EmbeddingSettings, batches: Batches, edges: Adjacency) -> None:
        """The weights in `edges` are ignored."""
        self._settings, self._batches = settings, batches
        as_positive, user_weights = batches.positive_weights, batches.user_weights
        own = edges.reweighted(torch.ones_like(edges.to_users.weights)).to_users
        per_edge = user_weights / (own @ as_positive[:, None])[:, 0].clamp(min=1)
        weights = as_positive[batches.edges.items] * per_edge[batches.edges.users]
        self._attraction = edges.reweighted(weights / -settings.temperature)
        self._repulsion = settings.repulsion * user_weights

    def __call__(self, final: Embeddings, generator: torch.Generator) -> Tensor:
        unit = final.map(unit_rows)
        value, gradient = self._value_and_gradient(unit, generator)
        return with_gradients(value, *zip(unit, gradient, strict=True))

    @torch.no_grad()
    def _value_and_gradient(
        self, unit: Embeddings, generator: torch.Generator
    ) -> tuple[Tensor, Embeddings]:
        settings, pull = self._settings, self._attraction.step(unit)
        blocks = -(-len(unit.users) // _USERS_PER_BLOCK)
        samples = self._batches.negative_items.draw((blocks, settings.negatives), generator)
        # Users with neighbouring ids often have similar tastes, so the blocks are shuffled.
        order = torch.randperm(len(unit.users), device=samples.device, generator=generator)
        value, push = sampled_logsumexp(
            unit, order, samples, self._repulsion, 1 / settings.temperature
        )
        value += pull.users.flatten() @ unit.users.flatten()
        return value, Embeddings(push.users.add_(pull.users), push.items.add_(pull.items))
