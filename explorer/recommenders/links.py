"""Friendships and tags, as further edges for LightGCN's messages.

Ã also joins friends, by β, and items to their tags, by γ. A node that has links but no edge starts
at zero. Such a user's final vector is Σ_v S̃_uv e_v, over their friends' final ones.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field
from scipy import sparse
from torch import Tensor

from explorer.errors import InputError
from explorer.graph.derived import per_graph
from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut, hold_out
from explorer.graph.links import USUAL_WEIGHTS, normalised
from explorer.graph.nodes import with_link_blocks
from explorer.graph.split import TRAIN, VALIDATION, Split
from explorer.kernels.linked import LinkedAdjacency
from explorer.kernels.propagation import Embeddings, Nodes
from explorer.kernels.sparse import SparseRows
from explorer.recommenders.abilities import LINKS
from explorer.recommenders.base import Recommender
from explorer.recommenders.linear import LinearRecommender, LinearSettings
from explorer.recommenders.ranking import known_by_friends
from explorer.recommenders.search import Axis, Grid, Metric, S, is_sure

HOPS_NEEDED = {"friend_weight": 1, "tag_weight": 2}  # A message goes to a tag and back.
FAINT = 0.01  # This weight barely moves other lists, but lets a newcomer's paths be drawn.
_WEIGHTS = {"tag_weight": (0, 1, 2, 4), "friend_weight": (0, 0.25, 0.5, 1)}
_SURE = 1.5  # standard errors. With a lower bar, even random friendships often pass.
_HIDDEN_SHARE, _FEWEST_HIDDEN, _MOST_HIDDEN = 0.15, 30, 1000


class LinkSettings(LinearSettings):
    friend_weight: float = Field(default=0, ge=0, le=8, description="β, on friends' messages")
    tag_weight: float = Field(default=0, ge=0, le=8, description="γ, on messages to and from tags")
    newcomers: Literal["friends", "popularity"] = Field(
        default="popularity", description="The list of a user who has friends but no edge"
    )


def link_defaults(kind: type[Recommender], graph: Graph) -> dict[str, Any]:
    """Return the link settings that this model can use on this graph, each with its default."""
    defaults: dict[str, Any] = {}
    if not kind.can(LINKS) or kind.card.no_layers:
        return defaults
    if len(graph.links.friends):
        defaults["friend_weight"] = USUAL_WEIGHTS[0]
        if graph.friend_counts[graph.user_degrees == 0].any():
            defaults["newcomers"] = "friends"
    if graph.links.n_tags:
        defaults["tag_weight"] = USUAL_WEIGHTS[1]
    return defaults


class WithLinks(LinearRecommender):
    """Adds friendships and tags to the layers. Where their weights are 0, it changes nothing."""

    settings: LinkSettings

    def __init__(self, graph: Graph, settings: LinkSettings, device: torch.device) -> None:
        super().__init__(graph, settings, device)
        self.graph = self.graph.linked(settings.friend_weight, settings.tag_weight)
        if self.graph.links.carry_messages and not self.can(LINKS):
            raise InputError(f"{self.card.title} passes no messages along friendships or tags.")

    @classmethod
    def memory_needed(cls, graph: Graph, settings: Any) -> float:
        links = len(graph.links.friends) + len(graph.links.tagged)
        return super().memory_needed(graph, settings) + 100 * links

    @classmethod
    def space(cls, settings: LinkSettings) -> dict[str, Axis]:
        """The search starts with both weights at 0, so that links are used only if they help."""
        axes: dict[str, Axis] = {
            name: Grid(values if settings.layers >= HOPS_NEEDED[name] else (0,), _SURE, first=0.0)
            for name, values in _WEIGHTS.items()
        }
        return axes | {"newcomers": _Newcomers()} | super().space(settings)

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
        if not self.linked:
            return super().forward(at)
        start = self.start
        if self._learners and torch.is_grad_enabled():  # The mask keeps the other rows at zero.
            start = Embeddings(*map(torch.mul, start, self._learners))
        return self.linked.polynomial(start, self.layer_weights, at)

    def layers(self) -> list[Embeddings]:
        if not self.linked:
            return super().layers()
        return self.linked.layers(self.start, self.settings.layers)

    def embeddings(self) -> Embeddings:
        """A newcomer takes their friends' final vectors, as their own layers end a hop short."""
        final = super().embeddings()
        if len(rows := np.flatnonzero(known_by_friends(self))):
            friends = SparseRows.of(self.from_friends[rows], self.device)
            final.users[torch.as_tensor(rows, device=self.device)] = friends @ final.users
        return final

    @cached_property
    def from_friends(self) -> sparse.csr_array:
        """The entries of S̃ that lead from a user with no edge to a friend who has one."""
        graph = self.graph
        if self.settings.newcomers != "friends" or not self.can(LINKS):
            return sparse.csr_array((graph.n_users, graph.n_users), dtype=np.float32)
        friends, has_edge = normalised(graph.friend_matrix), graph.user_degrees > 0
        friends.data *= np.repeat(~has_edge, graph.friend_counts) & has_edge[friends.indices]
        friends = friends.copy()  # It shares its indices with the graph.
        friends.eliminate_zeros()
        return friends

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

    def sent(self) -> Tensor:
        if not self.linked:
            return super().sent()
        return self.linked.polynomial(self.start, self.layer_weights[1:] or (0.0,)).items

    @cached_property
    def _learners(self) -> tuple[Tensor, ...]:
        """Masks for users and items, 0 where a node has links but no edge. Empty if none has."""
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
        return tuple(self.floats(side[:, None]) for side in own)


def _with_hidden_users(split: Split) -> tuple[Graph, HeldOut]:
    """Remove every edge of some users who have friends, and hold out what they should get."""
    train, parts = split.train, (TRAIN, VALIDATION) if split.kind == "random" else (VALIDATION,)
    wanted = split.edges_of(*parts)
    able = np.flatnonzero((wanted.user_degrees > 0) & (train.friend_counts > 0))
    count = np.clip(round(_HIDDEN_SHARE * len(able)), _FEWEST_HIDDEN, _MOST_HIDDEN)
    if 2 * count > len(able):  # There are too few such users to measure anything.
        count = 0
    hidden = np.random.default_rng(split.seed).permutation(able)[:count]
    graph = train.keep_edges(~np.isin(train.users, hidden))
    return graph, hold_out(graph, wanted.keep_edges(np.isin(wanted.users, hidden)))


class _Newcomers(Axis):
    """Tests whether friends give users with no edge a better list than popularity does."""

    edges = staticmethod(_with_hidden_users)

    def best(self, origin: S, name: str, measure: Callable[[S], Metric]) -> S:
        usual, friends = (
            origin.model_copy(update={name: way}) for way in ("popularity", "friends")
        )
        gain = measure(friends) - measure(usual)
        if len(gain) and not is_sure(gain, _SURE):
            return usual
        if "friend_weight" in origin.choose and origin.layers and not dict(origin)["friend_weight"]:
            return friends.model_copy(update={"friend_weight": FAINT})
        return friends


@per_graph
def _linked(graph: Graph, exponent: float, device: torch.device) -> LinkedAdjacency:
    matrix = with_link_blocks(graph, graph.normalised_by(exponent))
    return LinkedAdjacency(SparseRows.tuned(matrix, device))
