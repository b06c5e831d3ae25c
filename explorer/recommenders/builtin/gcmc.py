"""Graph convolutional matrix completion (van den Berg, Kipf and Welling, 2017).

    h_u = ReLU(‖_r Σ_{i ∈ N_r(u)} W_r x_i / √(d_u·d_i))        z = W h
    p(r) = softmax_r(z_uᵀ Q_r z_i)                             ŷ_ui = Σ_r r · p(r)

Each rating level r is a type of edge. W_r = T_1 + … + T_r, so neighbouring levels share weights,
and each Q_r is a mix of two matrices.
"""

from functools import cached_property

import numpy as np
import torch
from pydantic import Field
from scipy import sparse
from torch import Tensor
from torch.nn.functional import cross_entropy, pad

from explorer.graph.graph import Graph
from explorer.kernels.propagation import Adjacency, Embeddings
from explorer.kernels.sums import add_rows
from explorer.recommenders.shared.dense import Dense
from explorer.recommenders.shared.ratings import MOST_LEVELS, RatingRecommender, RatingSettings

_BASES = 2


class GCMCSettings(RatingSettings):
    hidden: int = Field(ge=1, le=4096, description="The width of h, which the levels share out")
    dropout: float = Field(ge=0, lt=1, description="The share of nodes that a step silences")


class GCMC(RatingRecommender):
    name = "gcmc"
    settings: GCMCSettings

    def __init__(self, graph: Graph, settings: GCMCSettings, device: torch.device) -> None:
        super().__init__(graph, settings, device)
        levels, width = len(self.scale), settings.dimensions
        shape = (levels, max(1, settings.hidden // levels))
        self.user_steps = self.random_weights(graph.n_users, *shape, scale=settings.start_scale)
        self.item_steps = self.random_weights(graph.n_items, *shape, scale=settings.start_scale)
        self.of_users = Dense(self, shape[0] * shape[1], _BASES * width)
        self.of_items = Dense(self, shape[0] * shape[1], width)
        self.of_bases = Dense(self, _BASES, levels)

    @classmethod
    def memory_needed(cls, graph: Graph, settings: GCMCSettings) -> float:
        per_node = 56 * max(settings.hidden, MOST_LEVELS)
        per_edge = 200 + 40 * settings.dimensions * settings.hidden_share
        return per_node * (graph.n_users + graph.n_items) + per_edge * graph.n_edges

    def sent(self) -> Embeddings:
        """Return W_r x for every node and level."""
        return Embeddings(self.user_steps, self.item_steps).map(lambda steps: steps.cumsum(1))

    def edge_weights(self, shown: Tensor) -> Tensor:
        weights = shown
        for ends, count in zip(self.rated, (self.graph.n_users, self.graph.n_items), strict=False):
            degrees = add_rows(shown.new_zeros(count, 1), ends, shown[:, None])[:, 0]
            weights = weights * degrees.clamp(min=1).rsqrt()[ends]
        return weights

    def encode(self, shown: Tensor) -> Embeddings:
        adjacency, order = self._by_level
        sent = self.sent().map(lambda half: self._dropped(half).flatten(0, 1))
        received = adjacency.reweighted(self.edge_weights(shown)[order]).step(sent)
        width = self.user_steps[0].numel()
        users, items = (pad(half.view(-1, width).relu(), (0, 0, 0, 1)) for half in received)
        return Embeddings(self.of_users(users), self.of_items(items))

    def encode_history(self, items: Tensor) -> Tensor:
        degrees = torch.as_tensor(self.graph.item_degrees, device=self.device)[items] + 1
        received = torch.zeros_like(self.item_steps[0])
        received[-1] = (degrees * len(items)).rsqrt() @ self.item_steps[items].sum(1)
        return self.of_users(received.view(1, -1).relu())

    def logits(self, users: Tensor, items: Tensor) -> Tensor:
        """A user's row holds z_uᵀ times each of the two matrices."""
        by_basis = torch.einsum("...bd,...d->...b", users.unflatten(-1, (_BASES, -1)), items)
        return self.of_bases(by_basis)

    def decode(self, users: Tensor, items: Tensor) -> Tensor:
        # Along a last axis this short, the softmax would take ten times as long.
        by_level = self.logits(users, items).movedim(-1, 0).contiguous()
        return torch.tensordot(self.scale, by_level.softmax(0), 1)

    def rating_loss(self, users: Tensor, items: Tensor, edges: Tensor) -> Tensor:
        return cross_entropy(self.logits(users, items), self.rated.levels[edges])

    @torch.no_grad()
    def messages_at(self, node: int) -> dict[int, tuple[int, float]]:
        """Map each rated neighbour of a node to the edge's level and its message's length."""
        edges, senders = self.edges_at(node)
        levels = self.rated.levels[edges]
        lengths = torch.cat(self.sent())[senders, levels].norm(dim=1)
        lengths *= self.edge_weights(self.all_shown)[edges]
        found = zip(levels.tolist(), lengths.tolist(), strict=True)
        return dict(zip(senders.tolist(), found, strict=True))

    @torch.no_grad()
    def chances(self, user: int, item: int) -> list[float]:
        """Return the predicted probability of each rating level."""
        users, items = self.encode(self.all_shown)
        return self.logits(users[user], items[item]).softmax(-1).tolist()

    def _dropped(self, sent: Tensor) -> Tensor:
        if not (self.training and self.settings.dropout):
            return sent
        draws = torch.rand(len(sent), 1, 1, device=self.device, generator=self.generator)
        return sent * ((draws >= self.settings.dropout) / (1 - self.settings.dropout))

    @cached_property
    def _by_level(self) -> tuple[Adjacency, Tensor]:
        """One graph with a copy of each node for each level, and the order of its edges."""
        graph, count = self.graph, len(self.scale)
        ends = [each[self.is_rated] * count + self.levels for each in (graph.users, graph.items)]
        numbers = np.arange(1, len(self.levels) + 1)
        matrix = sparse.csr_array((numbers, ends), (graph.n_users * count, graph.n_items * count))
        return Adjacency(matrix, self.device), torch.as_tensor(matrix.data - 1, device=self.device)
