"""LightGCN (He et al., SIGIR 2020).

    E⁽ᵏ⁺¹⁾ = Ã E⁽ᵏ⁾        E = Σ_k α_k E⁽ᵏ⁾        ŷ_ui = e_u · e_i

E⁽⁰⁾ is the only parameter, and α_k = 1/(K+1) unless set. With links, Ã also joins friends, by β,
and items to their tags, by γ. A node that has links but no edge starts at zero. Such a user's
final vector is Σ_v S̃_uv e_v, over their friends' final ones.
"""

from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
import torch
from pydantic import Field, model_validator
from scipy import sparse
from torch import Tensor

from explorer.errors import InputError
from explorer.graph.derived import per_graph
from explorer.graph.graph import Graph
from explorer.graph.links import USUAL_WEIGHTS, normalised
from explorer.graph.nodes import with_link_blocks
from explorer.kernels.linked import LinkedAdjacency
from explorer.kernels.propagation import Adjacency, Embeddings, Nodes
from explorer.kernels.sparse import SparseRows
from explorer.recommenders.abilities import CAPTURED, LINEAR, LINKS, Ability
from explorer.recommenders.cards import read_card
from explorer.recommenders.embedding import EmbeddingRecommender
from explorer.recommenders.settings import EmbeddingSettings, Settings

HOPS_NEEDED = {"friend_weight": 1, "tag_weight": 2}  # a tag's are there, and back
LINK_SETTINGS = ("friend_weight", "tag_weight", "newcomers")


class LightGCNSettings(EmbeddingSettings):
    layer_weights: tuple[float, ...] = Field(description="α_0 to α_K; empty for the average")
    degree_exponent: float = Field(ge=0, le=1, description="An edge weighs (d_u·d_i)^−exponent")
    friend_weight: float = Field(default=0, ge=0, le=8, description="β, on friends' messages")
    tag_weight: float = Field(default=0, ge=0, le=8, description="γ, on messages to and from tags")
    newcomers: Literal["friends", "popularity"] = Field(
        default="popularity", description="The list of a user who has friends but no edge"
    )

    @model_validator(mode="after")
    def _one_weight_per_layer(self) -> Self:
        if self.layer_weights and len(self.layer_weights) != self.layers + 1:
            raise ValueError(f"K={self.layers} needs {self.layers + 1} layer_weights")
        return self


class LightGCN(EmbeddingRecommender):
    """Also the base of every model that is linear in E⁽⁰⁾ when it ranks."""

    name = "lightgcn"
    card = read_card("lightgcn.toml")
    abilities: ClassVar[tuple[Ability, ...]] = (LINEAR, LINKS, CAPTURED)
    settings_class: ClassVar[type[Settings]] = LightGCNSettings
    settings: LightGCNSettings

    def __init__(self, graph: Graph, settings: LightGCNSettings, device: torch.device) -> None:
        super().__init__(graph, settings, device)
        self.graph = self.graph.linked(settings.friend_weight, settings.tag_weight)
        if self.graph.links.carry_messages and not self.can(LINKS):
            raise InputError(f"{self.card.title} passes no messages along friendships or tags.")

    @classmethod
    def opened_by(cls, graph: Graph) -> dict[str, Any]:
        opened: dict[str, Any] = {}
        if not cls.can(LINKS) or cls.card.no_layers:
            return opened
        if len(graph.links.friends):
            opened["friend_weight"] = USUAL_WEIGHTS[0]
            if graph.friend_counts[graph.user_degrees == 0].any():
                opened["newcomers"] = "friends"
        if graph.links.n_tags:
            opened["tag_weight"] = USUAL_WEIGHTS[1]
        return opened

    @classmethod
    def memory_needed(cls, graph: Graph, settings: Settings) -> float:
        links = len(graph.links.friends) + len(graph.links.tagged)
        return super().memory_needed(graph, settings) + 100 * links

    @property
    def layer_weights(self) -> tuple[float, ...]:
        count = self.settings.layers + 1
        return self.settings.layer_weights or (1 / count,) * count

    @cached_property
    def adjacency(self) -> Adjacency:
        return self.adjacency_with(self.settings.degree_exponent)

    @cached_property
    def linked(self) -> LinkedAdjacency | None:
        """Ã with the links in it, if they carry messages. `adjacency` has the edges alone."""
        if not self.graph.links.carry_messages:
            return None
        return _linked(self.graph, self.settings.degree_exponent, self.device)

    @torch.no_grad()
    def prepare(self) -> None:
        super().prepare()
        for vectors, learns in zip(self.start, self._learners, strict=False):
            vectors.mul_(learns)

    def forward(self, at: Nodes | None = None) -> Embeddings:
        start = self.start
        if self._learners and torch.is_grad_enabled():  # so that no gradient moves the others
            start = Embeddings(*map(torch.mul, start, self._learners))
        return (self.linked or self.adjacency).polynomial(start, self.layer_weights, at)

    def embeddings(self) -> Embeddings:
        return self._with_newcomers(super().embeddings())

    @torch.no_grad()
    def layers(self) -> list[Embeddings]:
        """E⁽⁰⁾ to E⁽ᴷ⁾, for showing. Training never stores them."""
        if self.linked:
            return self.linked.layers(self.start, self.settings.layers)
        layers = [self.start.map(torch.clone)]
        for _ in range(self.settings.layers):
            layers.append(self.adjacency.step(layers[-1]))
        return layers

    @cached_property
    def from_friends(self) -> sparse.csr_array:
        """The rows of S̃ for users with no edge, at their friends who have one. Often empty."""
        graph = self.graph
        if self.settings.newcomers != "friends" or not self.can(LINKS):
            return sparse.csr_array((graph.n_users, graph.n_users), dtype=np.float32)
        friends, has_edge = normalised(graph.friend_matrix), graph.user_degrees > 0
        friends.data *= np.repeat(~has_edge, graph.friend_counts) & has_edge[friends.indices]
        friends = friends.copy()  # its indices are the graph's
        friends.eliminate_zeros()
        return friends

    @property
    def known_by_friends(self) -> np.ndarray:
        return np.diff(self.from_friends.indptr) > 0

    def _with_newcomers(self, final: Embeddings) -> Embeddings:
        """Their own layers would stop a hop short of all that their friends know."""
        if len(rows := np.flatnonzero(self.known_by_friends)):
            friends = SparseRows.of(self.from_friends[rows], self.device)
            final.users[torch.as_tensor(rows, device=self.device)] = friends @ final.users
        return final

    def equation(self) -> str:
        links, equation = self.graph.links, super().equation()
        terms = {
            rf"e_u^{{(k+1)}} \mathrel{{+}}= {links.friend_weight:g} \sum_{{v \in F(u)}} "
            r"\frac{e_v^{(k)}}{\sqrt{f_u f_v}}": links.friend_weight,
            rf"e_i^{{(k+1)}} \mathrel{{+}}= {links.tag_weight:g} \sum_{{t \in T(i)}} "
            r"\frac{e_t^{(k)}}{\sqrt{n_i n_t}}": links.tag_weight,
        }
        more = r" \qquad ".join(term for term, weight in terms.items() if weight)
        return rf"\begin{{gathered}} {equation} \\ {more} \end{{gathered}}" if more else equation

    @torch.no_grad()
    def history_shares(self, user: int, item: int) -> Tensor | None:
        """With α_0 · e_u⁽⁰⁾ · e_i, the user's own term, and friends', these sum to the score."""
        if not self.can(LINEAR):
            return None
        row = slice(*self.graph.matrix.indptr[user : user + 2].tolist())
        edges = self.adjacency.to_users
        return edges.weights[row] * (self._sent()[edges.columns[row]] @ self().items[item])

    @torch.no_grad()
    def score_history(self, items: Tensor) -> Tensor:
        """The new user has no vector of their own, and receives what these items send."""
        if not (self.can(LINEAR) and any(self.layer_weights[1:])):
            return super().score_history(items)
        degrees = torch.as_tensor(self.graph.strengths[1], device=self.device)[items].float() + 1
        weights = (degrees * len(items)) ** -self.settings.degree_exponent
        return self().items @ (weights @ self._sent()[items])

    def _sent(self) -> Tensor:
        """Σ_k α_k e_i⁽ᵏ⁻¹⁾: all that an item adds to a user's final vector, per unit of weight."""
        weights = self.layer_weights[1:] or (0.0,)
        return (self.linked or self.adjacency).polynomial(self.start, weights).items

    @cached_property
    def _learners(self) -> tuple[Tensor, ...]:
        """For users and for items, a column with 0 where links alone reach a node, if any do."""
        graph, layers = self.graph, self.settings.layers
        if not self.linked:
            return ()
        friends, tags = (getattr(graph.links, k) * (layers >= n) for k, n in HOPS_NEEDED.items())
        own = (
            (graph.user_degrees > 0) | (graph.friend_counts * friends == 0),
            (graph.item_degrees > 0) | (graph.tag_counts * tags == 0),
        )
        if all(side.all() for side in own):
            return ()
        return tuple(torch.as_tensor(side[:, None], device=self.device).float() for side in own)


@per_graph
def _linked(graph: Graph, exponent: float, device: torch.device) -> LinkedAdjacency:
    matrix = with_link_blocks(graph, graph.normalised_by(exponent))
    return LinkedAdjacency(SparseRows.tuned(matrix, device))
