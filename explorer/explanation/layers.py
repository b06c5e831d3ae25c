"""Looking inside a model: its layers, one node's update, and the same model with other inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.graph.nodes import adjacency, first_tag, node_count, with_link_blocks
from explorer.kernels.propagation import Embeddings
from explorer.kernels.ranking import Scorer, score_rows
from explorer.progress import Progress
from explorer.recommenders.abilities import LINEAR, SIGNALS
from explorer.recommenders.base import Recommender
from explorer.recommenders.builtin.lightgcn import LightGCN
from explorer.recommenders.ranking import known_by_friends
from explorer.runs.fold_in import FoldIn
from explorer.training.recipes import settings_for

Vectors = NDArray[np.floating]  # a row per node: users, then items
RANDOM_DIMENSIONS = 8


def average_weights(layers: int) -> tuple[float, ...]:
    return (1 / (layers + 1),) * (layers + 1)


def last_layer_weights(layers: int) -> tuple[float, ...]:
    return (0.0,) * layers + (1.0,)


def random_start(graph: Graph, seed: int) -> Vectors:
    """Rounded, so that they can be copied into a calculator."""
    return np.random.default_rng(seed).normal(size=(first_tag(graph), RANDOM_DIMENSIONS)).round(2)


def lightgcn_from(
    graph: Graph, start: Vectors, weights: Sequence[float], like: LightGCN | None = None
) -> LightGCN:
    """LightGCN with these starting vectors and layer weights α, weighing edges as `like` does.

    Links keep any weights that they have in `graph`.
    """
    settings = like.settings if like else settings_for(graph, LightGCN.name)
    changes = {"layers": len(weights) - 1, "layer_weights": tuple(weights)}
    changes |= {} if like else {"edge_weights": graph.weighting}
    if not like or graph.links.carry_messages:
        changes |= {name: getattr(graph.links, name) for name in ("friend_weight", "tag_weight")}
    settings = settings.model_copy(update=changes | {"dimensions": 1})  # its own draw is discarded
    model = LightGCN(graph, settings, like.device if like else torch.device("cpu"))  # type: ignore[arg-type]
    model.settings = model.settings.model_copy(update={"dimensions": start.shape[1]})
    table = torch.as_tensor(start, dtype=torch.float32, device=model.device)
    model.user_vectors.data, model.item_vectors.data = table.split([graph.n_users, graph.n_items])
    return model


def joined(embeddings: Embeddings) -> Vectors:
    return torch.cat(tuple(embeddings)).detach().cpu().numpy()


@dataclass(frozen=True)
class Update:
    """How a node's layers come about: layer k+1 is Σ weight × a sender's layer k, plus `rest`."""

    vectors: Vectors  # the node's own, one row per layer
    senders: Indices  # its neighbours, heaviest edge first
    weights: NDArray[np.floating]
    sent: Vectors  # indexed [sender, layer, dimension]
    others: int  # neighbours that are not among the senders
    rest: Vectors  # their weighted sum, one row per layer sent


class Probe:
    """A model that no longer changes, with what views keep asking of it computed once.

    Lists leave out the items that a user has in `known`: by default, in the model's own graph.
    """

    def __init__(self, model: Recommender, known: Graph | None = None) -> None:
        self.model, self.graph, self.known = model, model.graph, known or model.graph
        self.linear = cast(LightGCN, model) if model.can(LINEAR) else None
        self._last_scores: tuple[int, np.ndarray] | None = None  # views ask again and again

    @property
    def base(self) -> "Probe":
        """The model as it was trained, without any what-if."""
        return self

    def prepared(self, progress: Progress) -> Self:
        """With what every view needs computed now."""
        adjacency(self.graph)
        progress(0.4)
        _ = self.scorer, self.vectors
        return self

    @cached_property
    def scorer(self) -> Scorer:
        return self.model.scorer()

    @cached_property
    def fold_in(self) -> FoldIn:
        return FoldIn(self.model, self.scorer)

    @cached_property
    def vectors(self) -> Vectors | None:
        """The final embeddings, if the model has any."""
        final = self.scorer if isinstance(self.scorer, Embeddings) else self.model.embeddings()
        return None if final is None else joined(final)

    @cached_property
    def start(self) -> Vectors:
        assert self.linear, "only a linear model is made from starting vectors alone"
        return joined(self.linear.start)

    @cached_property
    def layers(self) -> list[Vectors]:
        assert self.linear, "only a linear model shows its layers"
        return [joined(layer) for layer in self.linear.layers()]

    @cached_property
    def node_layers(self) -> list[Vectors]:
        """The layers with a row for each tag too. A tag starts at zero."""
        if not self.graph.links.tag_weight:
            return self.layers
        own = first_tag(self.graph)
        to_tags = self._edges[own:, :own]
        tags = [to_tags @ layer for layer in [0 * self.layers[0], *self.layers[:-1]]]
        return [np.concatenate(both) for both in zip(self.layers, tags, strict=True)]

    @cached_property
    def _edges(self) -> sparse.csr_array:
        """The model's own Ã."""
        assert self.linear
        if (exponent := self.linear.settings.degree_exponent) == 0.5:
            return adjacency(self.graph)
        return with_link_blocks(self.graph, self.graph.normalised_by(exponent))

    def shares(self, node: int, other: int) -> tuple[Indices, NDArray[np.floating]]:
        """The node's neighbours, and what each one's messages add to its product with `other`."""
        assert self.linear and self.vectors is not None
        if node < self.graph.n_users and self.by_friends(node):
            friends = self.linear.from_friends[[node]]
            return friends.indices, friends.data * (
                self.vectors[friends.indices] @ self.vectors[other]
            )
        update = self.update(node, most_senders=node_count(self.graph))
        sent = np.einsum("skd,k->sd", update.sent, self.linear.layer_weights[1:])
        return update.senders, update.weights * (sent @ self.vectors[other])

    def mixed(self, weights: Sequence[float]) -> "Probe":
        """The same starting vectors under other layer weights, and so perhaps another K."""
        return Probe(lightgcn_from(self.graph, self.start, weights, self.linear), self.known)

    def left_out(self, user: int) -> Indices:
        """The items that the user is never offered."""
        return self.known.history(user)

    def by_friends(self, user: int) -> bool:
        """Whether the user has no edge, and takes the embeddings of their friends."""
        return bool(known_by_friends(self.model)[user])

    def is_cold(self, user: int) -> bool:
        """Whether the model knows nothing of the user, who is then offered what is popular."""
        return not (self.graph.user_degrees[user] or self.by_friends(user))

    def history_shares(self, user: int, item: int) -> Tensor | None:
        return self.model.history_shares(user, item)

    def signal_shares(self, user: int, item: int) -> dict[str, tuple[float, Tensor]] | None:
        model: Any = self.model
        return model.signal_shares(user, item) if model.can(SIGNALS) else None

    @torch.no_grad()
    def scores(self, user: int) -> NDArray[np.floating]:
        """Every item's score: the very numbers that rank the user's list."""
        last = self._last_scores
        if not last or last[0] != user:
            if self.is_cold(user):
                row = self.model.score_newcomer().astype(np.float32)
            else:
                users = torch.tensor([user], device=self.model.device)
                row = score_rows(self.scorer, users)[0].float().cpu().numpy()
            self._last_scores = last = user, row
        return last[1]

    def score(self, user: int, item: int) -> float:
        return float(self.scores(user)[item])

    def top(self, user: int, n: int) -> tuple[Indices, NDArray[np.floating]]:
        """The user's best n items, or as many as are left, and their scores."""
        return self.best(user, self.scores(user), n)

    def best(self, user: int, scores: np.ndarray, n: int) -> tuple[Indices, NDArray[np.floating]]:
        """The same by other scores. An item that scores −∞ is left out."""
        items = self.graph.item_tie_order
        items = items[~np.isin(items, self.left_out(user)) & (scores[items] > -np.inf)]
        if n < len(items):
            items = items[scores[items] >= np.partition(scores[items], -n)[-n]]
        items = items[np.argsort(-scores[items], kind="stable")[:n]]
        return items, scores[items]

    def ranks(self, user: int) -> Indices:
        """Each item's place in the user's whole list, from 1; or 0 if the user has it."""
        items, ranks = self.top(user, self.graph.n_items)[0], np.zeros(self.graph.n_items, int)
        ranks[items] = np.arange(1, len(items) + 1)
        return ranks

    def senders(self, node: int) -> tuple[Indices, NDArray[np.floating]]:
        """The nodes whose messages this one receives, and their edges' weights."""
        edges = self._edges[[node]]
        return edges.indices, edges.data.astype(np.float32)

    def update(self, node: int, most_senders: int) -> Update:
        senders, weights = self.senders(node)
        order = np.argsort(-weights, kind="stable")
        senders, weights = senders[order], weights[order]
        sent = np.stack([layer[senders] for layer in self.node_layers], axis=1)[:, :-1]
        return Update(
            vectors=np.stack([layer[node] for layer in self.node_layers]),
            senders=senders[:most_senders],
            weights=weights[:most_senders],
            sent=sent[:most_senders],
            others=len(senders[most_senders:]),
            rest=np.tensordot(weights[most_senders:], sent[most_senders:], axes=1),
        )


def unit_length(vectors: Vectors) -> Vectors:
    """Each row scaled to length 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)
