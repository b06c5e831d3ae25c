"""Neural collaborative filtering, in its NeuMF form (He et al., WWW 2017).

    ŷ_ui = hᵀ [ p_u ⊙ q_i ‖ MLP(p′_u ‖ q′_i) ]

The MLP is a ReLU tower that halves in width. The loss is binary cross-entropy.
"""

from functools import cached_property
from itertools import pairwise

import torch
from pydantic import Field
from torch import Tensor, nn

from explorer.graph.graph import Graph
from explorer.kernels.pairs import pair_scores
from explorer.kernels.propagation import Embeddings
from explorer.kernels.ranking import Scorer
from explorer.kernels.strategy import strategy
from explorer.kernels.sums import take_rows
from explorer.recommenders.abilities import CAPTURED
from explorer.recommenders.gradient import GradientRecommender
from explorer.recommenders.shared.batches import Batches
from explorer.recommenders.shared.dense import Dense, DenseSettings
from explorer.recommenders.shared.losses import pointwise, squared_norms


class NCFSettings(DenseSettings):
    negatives: int = Field(ge=1, description="Other items drawn for each positive")
    tower_width: int = Field(ge=4, le=1024, description="The width of p′, q′ and the first layer")
    tower_depth: int = Field(ge=1, le=4, description="The tower's layers, each half as wide")


class NCF(GradientRecommender):
    """A node's row holds both of its vectors: p then p′, or q then q′."""

    name = "ncf"
    abilities = (CAPTURED,)
    settings: NCFSettings

    def __init__(self, graph: Graph, settings: NCFSettings, device: torch.device) -> None:
        super().__init__(graph, settings, device)
        first, scale = settings.tower_width, settings.start_scale
        widths = [max(1, first >> depth) for depth in range(settings.tower_depth)]
        self._widths = [settings.dimensions, first]
        self.user_vectors = self.random_weights(graph.n_users, sum(self._widths), scale=scale)
        self.item_vectors = self.random_weights(graph.n_items, sum(self._widths), scale=scale)
        # The first layer is linear in p′ ‖ q′, so each side's part is worked out once per node.
        self.from_user = Dense(self, first, first)
        self.from_item = Dense(self, first, first, bias=False)
        self.tower = nn.ModuleList(Dense(self, *shape) for shape in pairwise(widths))
        self.of_products = Dense(self, settings.dimensions, 1, bias=False)
        self.of_tower = Dense(self, widths[-1], 1)
        # Starting from the plain dot product spares the steps that h would take to grow.
        nn.init.constant_(self.of_products.stored_weight, 1 / settings.dense_rate)

    @classmethod
    def memory_needed(cls, graph: Graph, settings: NCFSettings) -> float:
        positives = (settings.batch_size or graph.n_users) * settings.positives
        rows = positives * (1 + settings.negatives) + graph.n_users + graph.n_items
        return super().memory_needed(graph, settings) + 32 * rows * settings.tower_width

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        """The score of each user for each item in their row of `items`."""
        products, first = self._sides(take_rows(self.user_vectors, users))
        hidden = take_rows(first.items, items.flatten()).view(*items.shape, -1)
        return pair_scores(*products, items) + self._tower(hidden + first.users[:, None])

    def loss(self, progress: float) -> Tensor:
        settings = self.settings
        self.enter_stage(progress)
        batch = self.batches.draw(tiles=False)
        assert isinstance(batch.negatives, Tensor)
        scores = self(batch.users, torch.cat([batch.positives, batch.negatives], 1))
        positive, negative = scores.tensor_split([settings.positives], 1)
        rows = batch.positives.numel()
        loss = pointwise(*(part.reshape(rows, -1) for part in (positive, negative, batch.weights)))
        shares = batch.shares(self.graph.n_users, self.graph.n_items)
        for vectors, share in zip((self.user_vectors, self.item_vectors), shares, strict=True):
            loss = loss + squared_norms(vectors, settings.penalty * share)
        return loss

    @cached_property
    def batches(self) -> Batches:
        in_a_row = {"negatives": self.settings.negatives * self.settings.positives}
        settings = self.settings.model_copy(update=in_a_row)
        return Batches(self.graph, settings, self.device, self.generator)

    @torch.no_grad()
    def scorer(self) -> Scorer:
        products, first = self._sides(self.user_vectors)
        return lambda users: self._all_items(products, first, users)

    @torch.no_grad()
    def score_history(self, items: Tensor) -> Tensor:
        """A user's vectors are not in the items' space, so the new user borrows from other users:
        the mean of the vectors of each item's users, averaged over the items.
        """
        theirs = self.graph.matrix[:, items.cpu().numpy()]
        weights = theirs @ (1 / theirs.sum(0).clip(1)) / len(items)
        row = self.floats(weights) @ self.user_vectors
        return self._all_items(*self._sides(row[None]), items.new_zeros(1))[0]

    def _sides(self, user_rows: Tensor) -> tuple[Embeddings, Embeddings]:
        """The two factors of hᵀ(p ⊙ q), and the two terms of the tower's first layer."""
        p, p_tower = user_rows.split(self._widths, 1)
        q, q_tower = self.item_vectors.split(self._widths, 1)
        products = Embeddings(p * self.of_products.weight.T, q.contiguous())
        return products, Embeddings(self.from_user(p_tower), self.from_item(q_tower))

    def _tower(self, first: Tensor) -> Tensor:
        hidden = first.relu_().flatten(0, 1)
        for layer in self.tower:
            hidden = layer(hidden).relu_()
        return self.of_tower(hidden).view(first.shape[:2])

    @torch.no_grad()
    def _all_items(self, products: Embeddings, first: Embeddings, users: Tensor) -> Tensor:
        scores, own = products.users[users] @ products.items.T, first.users[users, None]
        width = strategy(self.device).at_once(own.numel())
        for columns, items in zip(scores.split(width, 1), first.items.split(width), strict=True):
            columns += self._tower(own + items)
        return scores
