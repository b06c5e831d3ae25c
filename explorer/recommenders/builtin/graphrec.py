"""GraphRec (Fan et al., WWW 2019): attention over rated items, over raters, and over friends.

    x_ua = g(q_a ‖ e_r)        h_u = Σ_a α_ua x_ua        s_u = Σ_{v ∈ friends} β_uv h_v
    z_i the same, over the item's raters                   ŷ_ui = MLP(h_u ‖ s_u ‖ z_i)

Each attention has one more entry, of value zero, so a node with few ratings stays near the mean.
g and the MLP each gain a product term: q_a times the rating, and the two sides' dot product.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from explorer.graph.graph import Graph
from explorer.kernels.propagation import Embeddings
from explorer.kernels.sums import sum_rows, take_rows
from explorer.recommenders.shared.dense import Dense
from explorer.recommenders.shared.ratings import RatingRecommender, RatingSettings

_SHARPEST = 4.0  # a bound on the logits, so that no maximum need be subtracted
Shown = Tensor | float  # a column that is 0 for each hidden message, or 1 if none is hidden


class Attention(nn.Module):
    """α = softmax(wᵀ ReLU(W [message ‖ receiver] + b)), over each receiver's messages."""

    def __init__(self, model: RatingRecommender, width: int) -> None:
        super().__init__()
        self.of_message = Dense(model, width, width, bias=False)
        self.of_receiver, self.logit = Dense(model, width, width), Dense(model, width, 1)

    def weights(self, messages: Tensor, receivers: Tensor, to: Tensor, shown: Shown = 1) -> Tensor:
        hidden = (self.of_message(messages) + take_rows(self.of_receiver(receivers), to)).relu_()
        wanted = ((self.logit(hidden) / _SHARPEST).tanh() * _SHARPEST).exp() * shown
        return wanted / take_rows(1 + sum_rows(wanted, to, len(receivers)), to)

    def forward(self, messages: Tensor, receivers: Tensor, to: Tensor, shown: Shown = 1) -> Tensor:
        weights = self.weights(messages, receivers, to, shown)
        return sum_rows(weights * messages, to, len(receivers))


class Opinions(nn.Module):
    """The function g, which makes a neighbour's message from its vector and the rating."""

    def __init__(self, model: RatingRecommender, width: int) -> None:
        super().__init__()
        self.of_node = Dense(model, width, width, bias=False)
        self.of_rating = Dense(model, 1, width)
        self.level_vectors = model.random_weights(len(model.scale), width, scale=0.01)
        self.output = Dense(model, width, width)
        self._scale = (model.scale[:, None] - model.mean) / model.spread

    def forward(self, nodes: Tensor, senders: Tensor, levels: Tensor) -> Tensor:
        rating = take_rows(self.of_rating(self._scale) + self.level_vectors, levels)
        node = take_rows(self.of_node(nodes), senders)
        # The product says "likes this" or "dislikes this", which sums alone are slow to learn.
        return self.output((node + rating).relu_()) + node * self._scale[levels]


class GraphRec(RatingRecommender):
    name = "graphrec"

    def __init__(self, graph: Graph, settings: RatingSettings, device: torch.device) -> None:
        super().__init__(graph, settings, device)
        width, scale = settings.dimensions, settings.start_scale
        self.user_vectors = self.random_weights(graph.n_users + 1, width, scale=scale)
        self.item_vectors = self.random_weights(graph.n_items + 1, width, scale=scale)
        self.from_items, self.from_users = Opinions(self, width), Opinions(self, width)
        self.over_items, self.over_users = Attention(self, width), Attention(self, width)
        self.over_friends = Attention(self, width)
        self.of_user, self.of_item = Dense(self, 2 * width, width), Dense(self, width, width)
        self.of_pair = Dense(self, width, width)
        self.output = Dense(self, width, 1)
        ends = graph.friend_matrix.nonzero()
        self._follower, self._friend = (torch.as_tensor(end, device=device).long() for end in ends)

    @classmethod
    def memory_needed(cls, graph: Graph, settings: RatingSettings) -> float:
        return (graph.n_users + graph.n_items + graph.n_edges) * (200 + 80 * settings.dimensions)

    def encode(self, shown: Tensor) -> Embeddings:
        users, items, levels, _ = self.rated
        p, q = self.user_vectors, self.item_vectors
        tastes = self.over_items(self.from_items(q, items, levels), p, users, shown[:, None])
        social = self.over_friends(take_rows(tastes, self._friend), p, self._follower)
        raters = self.over_users(self.from_users(p, users, levels), q, items, shown[:, None])
        return Embeddings(self.of_user(torch.cat([tastes, social], 1)), self.of_item(raters))

    def encode_history(self, items: Tensor) -> Tensor:
        first = torch.zeros_like(items)
        liked = self.from_items(self.item_vectors, items, first + len(self.scale) - 1)
        taste = self.over_items(liked, self.user_vectors[-1:], first)
        return self.of_user(torch.cat([taste, torch.zeros_like(taste)], 1))

    def decode(self, users: Tensor, items: Tensor) -> Tensor:
        hidden = self.of_pair((users + items).relu_()).relu_()
        return self.mean + self.spread * (self.output(hidden)[..., 0] + (users * items).mean(-1))

    def rating_loss(self, users: Tensor, items: Tensor, edges: Tensor) -> Tensor:
        return mse_loss(self.decode(users, items), self.rated.ratings[edges]) / self.spread**2

    @torch.no_grad()
    def attention_at(self, node: int) -> tuple[dict[int, float], dict[int, float]]:
        """Return the attention α on each rated neighbour of a node, and β on each friend."""
        users, items, levels, _ = self.rated
        p, q = self.user_vectors, self.item_vectors
        edges, senders = self.edges_at(node)
        if node >= self.graph.n_users:
            sent = self.from_users(p, users[edges], levels[edges])
            return _by_node(senders, self.over_users.weights(sent, q, items[edges])), {}
        heard = self.from_items(q, items, levels), p, users
        alphas = self.over_items.weights(*heard)[edges]
        betas = self.over_friends.weights(self.over_items(*heard)[self._friend], p, self._follower)
        own = self._follower == node
        return _by_node(senders, alphas), _by_node(self._friend[own], betas[own])


def _by_node(nodes: Tensor, weights: Tensor) -> dict[int, float]:
    return dict(zip(nodes.tolist(), weights[:, 0].tolist(), strict=True))
