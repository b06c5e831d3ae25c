"""LightGCN (He et al., SIGIR 2020).

    E⁽ᵏ⁺¹⁾ = Ã E⁽ᵏ⁾        E = Σ_k α_k E⁽ᵏ⁾        ŷ_ui = e_u · e_i

Ã is the graph's adjacency matrix, in which an edge weighs 1/√(d_u·d_i). E⁽⁰⁾ is the only parameter,
and α_k = 1/(K+1) unless it is set. The loss is in `recommenders/embedding.py`.
"""

from typing import ClassVar

import torch

from explorer.kernels.propagation import Embeddings, Nodes
from explorer.recommenders.abilities import CAPTURED, LINEAR, LINKS, Ability
from explorer.recommenders.linear import LinearRecommender
from explorer.recommenders.links import LinkSettings, WithLinks


class LayerRule(LinearRecommender):
    @torch.no_grad()
    def layers(self) -> list[Embeddings]:
        """E⁽⁰⁾ to E⁽ᴷ⁾. In each layer, a node takes the weighted sum of its neighbours' vectors."""
        layers = [self.start.map(torch.clone)]
        for _ in range(self.settings.layers):
            layers.append(self.adjacency.step(layers[-1]))
        return layers

    def forward(self, at: Nodes | None = None) -> Embeddings:
        """Σ_k α_k E⁽ᵏ⁾: the sum of those layers, by Horner's rule, so that training stores none."""
        return self.adjacency.polynomial(self.start, self.layer_weights, at)


class LightGCNSettings(LinkSettings):
    """K, the training's settings, `layer_weights`, `degree_exponent` and the links' weights."""


class LightGCN(WithLinks, LayerRule):
    """The layer rule above, with friendships and tags where the graph has them."""

    name = "lightgcn"
    abilities: ClassVar[tuple[Ability, ...]] = (LINEAR, LINKS, CAPTURED)
    settings: LightGCNSettings
