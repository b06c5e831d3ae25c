"""GraphRec (Fan et al., WWW 2019): attention over rated items, over raters, and over friends.

    x_ua = g(q_a ‖ e_r)        h_u = Σ_a α_ua x_ua        s_u = Σ_{v ∈ friends} β_uv h_v
    z_i the same, over the item's raters                   ŷ_ui = MLP(h_u ‖ s_u ‖ z_i)

Each attention has one more entry, of value zero, so a node with few ratings stays near the mean.
g and the MLP each gain a product term: q_a times the rating, and the two sides' dot product.
"""

from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from explorer.graph.graph import Graph
from explorer.kernels.propagation import Embeddings
from explorer.kernels.sums import sum_rows, take_rows
from explorer.recommenders.cards import read_card
from explorer.recommenders.shared.dense import Dense
from explorer.recommenders.shared.ratings import RatingRecommender, RatingSettings

_SHARPEST = 4.0  # a bound on the logits, so that no maximum need be subtracted


class Attention(nn.Module):
    """α = softmax(wᵀ ReLU(W [message ‖ receiver] + b)), over each receiver's messages."""

    def __init__(self, model: RatingRecommender, width: int) -> None:
        super().__init__()
        self.of_message = Dense(model, width, width, bias=False)
        self.of_receiver, self.logit = Dense(model, width, width), Dense(model, width, 1)

    def weights(self, messages: Tensor, receivers: Tensor, to: Tensor, shown: Tensor) -> Tensor:
        hidden = (self.of_message(messages) + take_rows(self.of_receiver(receivers), to)).relu_()
        wanted = ((self.logit(hidden) / _SHARPEST).tanh() * _SHARPEST).exp() * shown[:, None]
        return wanted / take_rows(1 + sum_rows(wanted, to, len(receivers)), to)

    def forward(self, messages: Tensor, receivers: Tensor, to: Tensor, shown: Tensor) -> Tensor:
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

    def forward(self, nodes: Tensor, senders: Tensor, levels: Tensor, scale: Tensor) -> Tensor:
        by_level = self.of_rating(scale[:, None]) + self.level_vectors
        node = take_rows(self.of_node(nodes), senders)
        # The product says "likes this" or "dislikes this", which sums alone are slow to learn.
        return (
            self.output((node + take_rows(by_level, levels)).relu_()) + node * scale[levels, None]
        )


class GraphRec(RatingRecommender):
    name = "graphrec"
    card = read_card("graphrec.toml")

    def __init__(self, graph: Graph, settings: RatingSettings, device: torch.device) -> None:
        super().__init__(graph, settings, device)
        width, scale = settings.dimensions, settings.start_scale
        self.user_vectors = self.random_weights(graph.n_users + 1, width, scale=scale)
        self.item_vectors = self.random_weights(graph.n_items + 1, width, scale=scale)
        self.from_items, self.from_users = Opinions(self, width), Opinions(self, width)
        self.over_items, self.over_users, self.over_friends = (
            Attention(self, width) for _ in range(3)
        )
        self.of_user, self.of_item = Dense(self, 2 * width, width), Dense(self, width, width)
        self.of_pair = Dense(self, width, width)
        self.output = Dense(self, width, 1)

    @classmethod
    def memory_needed(cls, graph: Graph, settings: RatingSettings) -> float:
        return (graph.n_users + graph.n_items + graph.n_edges) * (200 + 80 * settings.dimensions)

    def own_vectors(self) -> list[Tensor]:
        return [self.user_vectors, self.item_vectors]

    def encode(self, shown: Tensor) -> Embeddings:
        users, items, levels, _ = self.rated
        tastes = self.over_items(self._of_items(items, levels), self.user_vectors, users, shown)
        follower, friend, everyone = self._friendships
        social = self.over_friends(take_rows(tastes, friend), self.user_vectors, follower, everyone)
        raters = self.over_users(self._of_users(users, levels), self.item_vectors, items, shown)
        return Embeddings(self.of_user(torch.cat([tastes, social], 1)), self.of_item(raters))

    def encode_history(self, items: Tensor) -> Tensor:
        first = torch.zeros_like(items)
        liked = self._of_items(items, first + len(self.scale) - 1)
        taste = self.over_items(liked, self.user_vectors[-1:], first, first + 1)
        return self.of_user(torch.cat([taste, torch.zeros_like(taste)], 1))

    def decode(self, users: Tensor, items: Tensor) -> Tensor:
        hidden = self.of_pair((users + items).relu_()).relu_()
        return self.mean + self.spread * (self.output(hidden)[..., 0] + (users * items).mean(-1))

    def rating_loss(self, users: Tensor, items: Tensor, edges: Tensor) -> Tensor:
        return mse_loss(self.decode(users, items), self.rated.ratings[edges]) / self.spread**2

    @torch.no_grad()
    def attention_at(self, node: int) -> tuple[dict[int, float], dict[int, float]]:
        """Return the attention α on each rated neighbour of a node, and β on each friend."""
        (users, items, levels, _), shown = self.rated, self.all_shown
        edges, senders = self.edges_at(node)
        if node >= self.graph.n_users:
            sent = self._of_users(users[edges], levels[edges])
            alphas = self.over_users.weights(sent, self.item_vectors, items[edges], shown[edges])
            return _by_node(senders, alphas), {}
        heard = self._of_items(items, levels), self.user_vectors, users, shown
        follower, friend, everyone = self._friendships
        tastes = self.over_items(*heard)[friend]
        betas = self.over_friends.weights(tastes, self.user_vectors, follower, everyone)
        own = follower == node
        alphas = self.over_items.weights(*heard)[edges]
        return _by_node(senders, alphas), _by_node(friend[own], betas[own])

    def _of_users(self, users: Tensor, levels: Tensor) -> Tensor:
        return self.from_users(self.user_vectors, users, levels, self._standard_scale)

    def _of_items(self, items: Tensor, levels: Tensor) -> Tensor:
        return self.from_items(self.item_vectors, items, levels, self._standard_scale)

    @property
    def _standard_scale(self) -> Tensor:
        return (self.scale - self.mean) / self.spread

    @cached_property
    def _friendships(self) -> tuple[Tensor, Tensor, Tensor]:
        ends = self.graph.friend_matrix.nonzero()
        follower, friend = (torch.as_tensor(e, dtype=torch.int64, device=self.device) for e in ends)
        return follower, friend, torch.ones(len(friend), device=self.device)


def _by_node(nodes: Tensor, weights: Tensor) -> dict[int, float]:
    return dict(zip(nodes.tolist(), weights[:, 0].tolist(), strict=True))
