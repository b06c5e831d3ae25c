"""Neural graph collaborative filtering (Wang et al., SIGIR 2019).

    S = Ã E        E′ = LeakyReLU((S + E) W₁ + (S ⊙ E) W₂)

The final vector joins layer 0 and layers 1…K, each at unit length. Every part that LightGCN
removed has a switch: with all of them off, this is LightGCN.
"""

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from explorer.graph.graph import Graph
from explorer.kernels.noise import random_rows
from explorer.kernels.norms import unit_rows
from explorer.kernels.propagation import Embeddings, Nodes, rows_of
from explorer.recommenders.abilities import CAPTURED
from explorer.recommenders.embedding import EmbeddingRecommender
from explorer.recommenders.settings import EmbeddingSettings
from explorer.recommenders.shared.dense import Dense, DenseSettings

SLOPE = 0.2


class NGCFSettings(EmbeddingSettings, DenseSettings):
    transforms: bool = Field(description="Multiply each layer by the learned matrices W₁ and W₂")
    activation: bool = Field(description="Pass each layer through LeakyReLU")
    self_terms: bool = Field(description="Add a node's own vector, and its product with messages")
    joined: bool = Field(description="Join the layers end to end, in place of averaging them")
    dropout: float = Field(ge=0, lt=1, description="The share of a layer zeroed while training")


class NGCF(EmbeddingRecommender):
    name = "ngcf"
    abilities = (CAPTURED,)
    settings: NGCFSettings

    def __init__(self, graph: Graph, settings: NGCFSettings, device: torch.device) -> None:
        super().__init__(graph, settings, device)
        width, count = settings.dimensions, settings.layers * settings.transforms
        self.of_sums, self.of_products = (
            nn.ModuleList(Dense(self, width, width, bias=False) for _ in range(each))
            for each in (count, count * settings.self_terms)
        )

    @classmethod
    def memory_needed(cls, graph: Graph, settings: NGCFSettings) -> float:
        table = 4 * (graph.n_users + graph.n_items) * settings.dimensions
        return super().memory_needed(graph, settings) + 14 * table * settings.layers

    def forward(self, at: Nodes | None = None) -> Embeddings:
        layers = [layer if at is None else rows_of(layer, at) for layer in self.layers()]
        return Embeddings(*map(self._combine, zip(*layers, strict=True)))

    def layers(self) -> list[Embeddings]:
        """Return the layers E⁽⁰⁾ to E⁽ᴷ⁾."""
        layers = [self.start]
        for depth in range(self.settings.layers):
            halves = zip(self.adjacency.step(layers[-1]), layers[-1], strict=True)
            layers.append(Embeddings(*(self._layer(depth, *half) for half in halves)))
        return layers

    def equation(self) -> str:
        terms = ["(S + E)", r"(S \odot E)"] if self.settings.self_terms else ["S"]
        if self.settings.transforms:
            terms = [rf"{term}\,W_{number}" for number, term in enumerate(terms, 1)]
        layer = " + ".join(terms)
        if self.settings.activation:
            layer = rf"\text{{LeakyReLU}}\big({layer}\big)"
        return rf"S = \tilde A E \qquad E' = {layer}"

    def transformed(self, depth: int, sums: Tensor, products: Tensor | None = None) -> Tensor:
        """sums · W₁ + products · W₂, as far as the switches allow."""
        if not self.settings.transforms:
            return sums if products is None else sums + products
        result = self.of_sums[depth](sums)
        return result if products is None else result.add_(self.of_products[depth](products))

    def _layer(self, depth: int, messages: Tensor, own: Tensor) -> Tensor:
        settings = self.settings
        terms = (messages + own, messages * own) if settings.self_terms else (messages,)
        result = self.transformed(depth, *terms)
        if settings.activation:
            result = leaky_relu(result, SLOPE)
        if self.training and settings.dropout:
            kept = 1 - settings.dropout
            result = result * random_rows(result, self.generator, lambda u: (u < kept) / kept)
        return result

    def _combine(self, layers: tuple[Tensor, ...]) -> Tensor:
        if self.settings.joined:
            return torch.cat([layers[0], *map(unit_rows, layers[1:])], 1)
        return torch.stack(layers).mean(0)
