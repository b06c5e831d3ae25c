"""PinSage's network. Each part maps a block of rows to a block of rows, so blocks can run apart."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from explorer.kernels.norms import unit_rows
from explorer.recommenders.gradient import GradientRecommender
from explorer.recommenders.shared.dense import Dense


class Convolution(nn.Module):
    """n = Σ_v α_v ReLU(Q h_v + q), then h′ = ReLU(W [h ‖ n] + w) at unit length."""

    def __init__(self, model: GradientRecommender, width: int) -> None:
        super().__init__()
        self.message = Dense(model, width, width).near_identity()
        self.update = Dense(model, 2 * width, width).near_identity()

    def project(self, rows: Tensor) -> Tensor:
        """Return the message that each of these items sends. This is MapReduce's map."""
        return self.message(rows).relu_()

    def pool(self, rows: Tensor, projected: Tensor, neighbours: Tensor, visits: Tensor) -> Tensor:
        """Return the next layer of `rows`, whose `neighbours` index into `projected`."""
        shares = visits / visits.sum(1, keepdim=True).clamp(min=1)
        pooled = embedding_bag(neighbours, projected, mode="sum", per_sample_weights=shares)
        return unit_rows(self.update(torch.cat([rows, pooled], 1)).relu_())


class Head(nn.Module):
    """z = G₂ ReLU(G₁ h + g)."""

    def __init__(self, model: GradientRecommender, width: int, outputs: int) -> None:
        super().__init__()
        self.hidden = Dense(model, width, width).near_identity()
        self.output = Dense(model, width, outputs, bias=False).near_identity()

    def forward(self, rows: Tensor) -> Tensor:
        return self.output(self.hidden(rows).relu_())
