"""Looking inside a trained model, and rebuilding LightGCN with other vectors or layer weights."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.graph.nodes import adjacency, first_tag, with_link_blocks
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
Floats = NDArray[np.floating]
RANDOM_DIMENSIONS = 8


def average_weights(layers: int) -> tuple[float, ...]:
    return (1 / (layers + 1),) * (layers + 1)


def last_layer_weights(layers: int) -> tuple[float, ...]:
    return (0.0,) * layers + (1.0,)


def random_start(graph: Graph, seed: int) -> Vectors:
    """The numbers are rounded, so that they can be copied into a calculator."""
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


def unit_length(vectors: Vectors) -> Vectors:
    """Scale each row to length 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def sums_to(terms: ArrayLike, score: float) -> bool:
    """Whether a split of a score is exact, as far as single precision can tell."""
    terms = np.asarray(terms, np.float64)
    return bool(abs(terms.sum() - score) <= 1e-3 * np.abs(terms).sum() + 1e-6)


class Probe:
    """A model that no longer changes, with a cache of what the views keep asking of it.

    Lists leave out the items that a user has in `known`, which defaults to the model's own graph.
    """

    def __init__(self, model: Recommender, known: Graph | None = None) -> None:
        self.model, self.graph, self.known = model, model.graph, known or model.graph
        self.linear = cast(LightGCN, model) if model.can(LINEAR) else None
        self._last_scores: tuple[int, Floats] | None = None

    @property
    def base(self) -> "Probe":
        """The model as it was trained, without any what-if."""
        return self

    def prepared(self, progress: Progress) -> Self:
        """Compute now what every view needs."""
        adjacency(self.graph)
        progress(0.4)
        _ = self.scorer, self.vectors
        return self

    def mixed(self, weights: Sequence[float]) -> "Probe":
        """The same starting vectors under other layer weights, and so perhaps another K."""
        return Probe(lightgcn_from(self.graph, self.start, weights, self.linear), self.known)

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

    # A user's list

    def left_out(self, user: int) -> Indices:
        """The items that the user is never offered."""
        return self.known.history(user)

    def by_friends(self, user: int) -> bool:
        """Whether the user has no edge, and takes the embeddings of their friends."""
        return bool(known_by_friends(self.model)[user])

    def is_cold(self, user: int) -> bool:
        """Whether the model knows nothing of the user, who is then offered what is popular."""
        return not (self.graph.user_degrees[user] or self.by_friends(user))

    @torch.no_grad()
    def scores(self, user: int) -> Floats:
        """Every item's score. These are the very numbers that rank the user's list."""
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

    def top(self, user: int, n: int, scores: Floats | None = None) -> tuple[Indices, Floats]:
        """The user's best n items and their scores. An item that scores −∞ is left out."""
        scores = self.scores(user) if scores is None else scores
        items = self.graph.item_tie_order
        items = items[~np.isin(items, self.left_out(user)) & (scores[items] > -np.inf)]
        if n < len(items):
            items = items[scores[items] >= np.partition(scores[items], -n)[-n]]
        items = items[np.argsort(-scores[items], kind="stable")[:n]]
        return items, scores[items]

    def ranks(self, user: int) -> Indices:
        """Each item's rank in the user's whole list, from 1, or 0 if it is never offered."""
        items, ranks = self.top(user, self.graph.n_items)[0], np.zeros(self.graph.n_items, int)
        ranks[items] = np.arange(1, len(items) + 1)
        return ranks

    def history_shares(self, user: int, item: int) -> Floats | None:
        """What each of the user's items adds to the score, if the model can tell."""
        if self.linear:
            shares = self.shares(user, self.graph.n_users + item)
            return np.array(
                [shares[node] for node in self.graph.n_users + self.graph.history(user)]
            )
        found = self.model.history_shares(user, item)
        return None if found is None else found.cpu().numpy()

    def signal_shares(self, user: int, item: int) -> dict[str, tuple[float, torch.Tensor]] | None:
        """What each of a blend's signals adds, in all and by item. A what-if has no such split."""
        model: Any = self.model
        return model.signal_shares(user, item) if model.can(SIGNALS) and self is self.base else None

    # The inside of a linear model

    @cached_property
    def start(self) -> Vectors:
        assert self.linear
        return joined(self.linear.start)

    @cached_property
    def layers(self) -> list[Vectors]:
        assert self.linear
        return [joined(layer) for layer in self.linear.layers()]

    def layers_at(self, nodes: Indices | Sequence[int]) -> Vectors:
        """These nodes' vectors, indexed [layer, node, dimension]. Tags start at zero."""
        nodes, tags = np.asarray(nodes, int), first_tag(self.graph)
        rows = np.stack([layer[np.minimum(nodes, tags - 1)] for layer in self.layers])
        if (is_tag := nodes >= tags).any():
            edges = self._edges[nodes[is_tag]][:, :tags]
            sent = [0 * self.start, *self.layers[:-1]]
            rows[:, is_tag] = [edges @ layer for layer in sent]
        return rows

    def senders(self, node: int) -> tuple[Indices, Floats]:
        """The nodes whose messages this one receives, and their edges' weights."""
        graph = self.graph
        if node < graph.n_users and not graph.links.friend_weight:  # this spares building Ã
            history = graph.history(node)
            return graph.n_users + history, self.fold_in.edge_weights(node, history)
        edges = self._edges[[node]]
        return edges.indices, edges.data.astype(np.float32)

    def shares(self, node: int, other: int) -> dict[int, float]:
        """What each sender's messages add to the dot product of `node` and `other`."""
        assert self.linear and self.vectors is not None
        if node < self.graph.n_users and self.by_friends(node):
            friends = self.linear.from_friends[[node]]
            senders, weights, sent = friends.indices, friends.data, self.vectors[friends.indices]
        else:
            senders, weights = self.senders(node)
            sent = np.tensordot(self.linear.layer_weights[1:], self.layers_at(senders)[:-1], 1)
        shares = weights * (sent @ self.vectors[other])
        return dict(zip(senders.tolist(), shares.tolist(), strict=True))

    @cached_property
    def _edges(self) -> sparse.csr_array:
        """Ã, normalised as the model does."""
        assert self.linear
        if (exponent := self.linear.settings.degree_exponent) == 0.5:
            return adjacency(self.graph)
        return with_link_blocks(self.graph, self.graph.normalised_by(exponent))
