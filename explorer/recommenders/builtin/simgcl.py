"""SimGCL (Yu et al., SIGIR 2022): contrast between noisy views, on the graph as it is.

    E⁽ᵏ⁺¹⁾ = Ã E⁽ᵏ⁾ + ε · sign(Ã E⁽ᵏ⁾) ⊙ ω/‖ω‖,  ω uniform on [0, 1)        E = mean of E⁽¹⁾ … E⁽ᴷ⁾

BPR uses a pass without noise, and InfoNCE two passes with it.
"""

import torch
from pydantic import Field
from torch import Tensor

from explorer.kernels.noise import random_rows
from explorer.kernels.norms import unit_rows
from explorer.kernels.propagation import Embeddings
from explorer.recommenders.abilities import CAPTURED
from explorer.recommenders.shared.contrast import Contrastive, ContrastSettings


class SimGCLSettings(ContrastSettings):
    noise: float = Field(ge=0, description="ε, the length of the noise added in each layer")


class SimGCL(Contrastive):
    name = "simgcl"
    abilities = (CAPTURED,)
    settings: SimGCLSettings

    @property
    def layer_weights(self) -> tuple[float, ...]:
        count = self.settings.layers
        without_layer_0 = (0.0, *(1 / count,) * count) if count else (1.0,)
        return self.settings.layer_weights or without_layer_0

    def passes(self, progress: float) -> tuple[Embeddings, Embeddings, Embeddings]:
        """A view is the clean pass plus terms without a gradient: one backward pass serves all."""
        final = self()
        carrier = final.map(lambda half: half - half.detach())
        first, second = (
            Embeddings(*map(torch.add, view, carrier)) for view in self.views(self.generator)
        )
        return final, first, second

    @torch.no_grad()
    def views(self, generator: torch.Generator) -> list[Embeddings]:
        """Two noisy passes. At K=0 the starting vectors take the noise."""
        if not self.settings.layers:
            return [self.start.map(lambda half: self._noisy(half, generator)) for _ in range(2)]
        first_layer = self.adjacency.step(self.start)
        return [self._view(first_layer, generator) for _ in range(2)]

    def _view(self, layer: Embeddings, generator: torch.Generator) -> Embeddings:
        total = self.start.map(lambda half: half * self.layer_weights[0])
        for depth, weight in enumerate(self.layer_weights[1:]):
            layer = self.adjacency.step(layer) if depth else layer
            layer = layer.map(lambda half: self._noisy(half, generator))
            for half, term in zip(total, layer, strict=True):
                half.add_(term, alpha=weight)
        return total

    def _noisy(self, rows: Tensor, generator: torch.Generator) -> Tensor:
        noise = random_rows(rows, generator, lambda omega: unit_rows(omega) * self.settings.noise)
        return torch.addcmul(rows, noise, rows.sign(), out=noise)
