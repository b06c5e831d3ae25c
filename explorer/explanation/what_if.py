"""A trained model, seen with one user's history changed or with a new user, "You"."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from explorer.errors import InputError
from explorer.explanation.layers import Probe, Vectors
from explorer.graph.events import NO_TIME
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.graph.nodes import YOU
from explorer.kernels.propagation import Embeddings
from explorer.kernels.ranking import Scorer, score_rows
from explorer.runs.filters import Ids, known_items
from explorer.runs.fold_in import history_weights, items_to_take_out


class WhatIf(Probe):
    """`graph` is a copy in which `user` has `items`. You are its last user.

    Only that user's vector and scores differ from those of `base`. Items that are taken out are
    not offered: the model has learned them, so they would fill the list.
    """

    def __init__(self, base: Probe, user: int | None, items: Indices | Sequence[int]) -> None:
        super().__init__(base.model)
        self._base, self.stored_user, self.items = base, user, np.asarray(items, np.int32)
        self.user = base.graph.n_users if user is None else user
        self.graph = with_history(base.graph, user, self.items)
        self.known = self.graph if user is None else base.known

    @property
    def base(self) -> Probe:
        return self._base

    def left_out(self, user: int) -> Indices:
        if user != self.user:
            return self.base.left_out(user)
        return np.union1d(self.items, self.known.history(user))

    def by_friends(self, user: int) -> bool:
        return user != self.user and self.base.by_friends(user)

    @cached_property
    def scorer(self) -> Scorer:
        scorer, user = self.base.scorer, self.user
        if not len(self.items):  # the list is then the popular one
            return scorer
        scores = self.base.fold_in.scores(self.stored_user, self.items)
        if isinstance(scorer, Embeddings):
            vector = self.base.fold_in.vector(self.stored_user, self.items)
            if torch.allclose(scorer.items @ vector, scores, atol=1e-4):
                rows = scorer.users[:user], vector[None], scorer.users[self._next_stored :]
                return Embeddings(torch.cat(rows), scorer.items)

        def score(users: Tensor) -> Tensor:
            is_changed = users == user
            others = score_rows(scorer, users.masked_fill(is_changed, 0))
            return torch.where(is_changed[:, None], scores, others)

        return score

    @cached_property
    def vectors(self) -> Vectors | None:
        if self.base.vectors is None:
            return None
        vector = self.base.fold_in.vector(self.stored_user, self.items)
        return self._with_row(self.base.vectors, vector.cpu().numpy())

    @cached_property
    def start(self) -> Vectors:
        return self.layers[0]

    @cached_property
    def layers(self) -> list[Vectors]:
        assert self.linear and self.vectors is not None
        layers, alphas = self.base.layers, self.linear.layer_weights
        senders, weights = self.senders(self.user)
        if not self.base.fold_in.is_new(self.stored_user):
            first = layers[0][self.user]
        elif any(alphas[1:]) or not alphas[0]:
            first = np.zeros_like(layers[0][0])
        else:
            first = self.vectors[self.user] / alphas[0]
        rows = [first, *(weights @ layer[self._stored(senders)] for layer in layers[:-1])]
        return [self._with_row(layer, row) for layer, row in zip(layers, rows, strict=True)]

    @cached_property
    def node_layers(self) -> list[Vectors]:
        if not self.graph.links.tag_weight:
            return self.layers
        pairs = zip(self.base.node_layers, self.layers, strict=True)
        return [self._with_row(layer, own[self.user]) for layer, own in pairs]

    def senders(self, node: int) -> tuple[Indices, NDArray[np.floating]]:
        if node != self.user:
            senders, weights = self.base.senders(int(self._stored(np.array(node))))
            return senders + (self.stored_user is None) * (senders >= self.user), weights
        fold_in, items = self.base.fold_in, self.items + self.graph.n_users
        weights = fold_in.edge_weights(self.stored_user, self.items)
        if fold_in.is_new(self.stored_user):
            return items, weights
        before, their_weights = self.base.senders(node)
        friends = before < self.graph.n_users
        return np.append(before[friends], items), np.append(their_weights[friends], weights)

    def history_shares(self, user: int, item: int) -> Tensor | None:
        """Where scores are no sum over the history, these do not add up, and are not shown."""
        if user != self.user:
            return self.base.history_shares(user, item)
        history = self.graph.history(user)
        if self.linear:
            shares = dict(zip(*self.shares(user, self.graph.n_users + item), strict=True))
            return torch.tensor([shares[node] for node in history + self.graph.n_users])
        known = {}
        if self.stored_user is not None:
            if (before := self.base.history_shares(user, item)) is None:
                return None
            known = dict(zip(self.base.graph.history(user), before.tolist(), strict=True))
        for added in set(history) - set(known):
            known[added] = float(self.base.fold_in.scores(None, np.array([added]))[item])
        return torch.tensor([known[each] for each in history])

    def signal_shares(self, user: int, item: int) -> dict[str, tuple[float, Tensor]] | None:
        return None if user == self.user else self.base.signal_shares(user, item)

    def distinctive(self, n: int) -> tuple[Indices, NDArray[np.floating]]:
        """The n items that best set this history apart from what everyone chooses."""
        scores = self.base.fold_in.distinctive_scores(self.items).cpu().numpy()
        is_learned = self.base.graph.item_degrees + self.graph.tag_counts > 0
        return self.best(self.user, np.where(is_learned, scores, -np.inf), n)

    @property
    def _next_stored(self) -> int:
        """The row of a stored table that follows this user's. You have no row there."""
        return self.user + (self.stored_user is not None)

    def _with_row(self, table: Vectors, row: Vectors) -> Vectors:
        return np.concatenate([table[: self.user], row[None], table[self._next_stored :]])

    def _stored(self, nodes: Indices) -> Indices:
        return nodes - (self.stored_user is None) * (nodes > self.user)


def with_history(graph: Graph, user: int | None, items: Indices) -> Graph:
    """A copy of the graph in which the user has just these items. None adds the user "You"."""
    stored, weights = graph, history_weights(graph, user, np.sort(items))
    if user is None:
        user, name = graph.n_users, YOU
        while name in graph.user_ids:
            name += " (new)"
        graph = replace(graph, user_ids=graph.user_ids.insert(user, name))
    first, last = np.searchsorted(graph.users, [user, user + 1])
    own = graph.items[first:last]
    if not (stays := np.isin(own, items)).all():
        keep = np.ones(graph.n_edges, bool)
        keep[first:last] = stays
        graph = graph.keep_edges(keep)
    added = np.setdiff1d(items, own)
    graph = graph.add_edges(np.full(len(added), user), added) if len(added) else replace(graph)
    if len(added) and graph.last_times is not None:  # which is the copy's own array
        graph.last_times[first + np.searchsorted(graph.history(user), added)] = NO_TIME
    # These are cached properties. The others' weights must not change, and the rest is slow.
    vars(graph).update(
        weights=np.concatenate([stored.weights[:first], weights, stored.weights[last:]]),
        titles=stored.titles,
        item_tie_order=stored.item_tie_order,
    )
    return graph


def what_if(
    probe: Probe, user: object = None, history: Ids = None, without: Ids = None
) -> tuple[Probe, int]:
    """By id: a user or a new user's history, less some items. Returns the user's index too."""
    graph = probe.graph
    if (user is None) == (history is None):
        raise InputError("Give either a user or a history.")
    index = None if user is None else graph.user_index(user)
    own = known_items(graph, history, "in the history") if index is None else graph.history(index)
    taken_out = items_to_take_out(graph, own, without)
    if index is not None and not len(taken_out):
        return probe, index
    items = own[~np.isin(own, taken_out)]
    if index is None and not len(items):
        raise InputError("No item of this history is left, so there is nothing to explain.")
    changed = WhatIf(probe, index, items)
    return changed, changed.user
