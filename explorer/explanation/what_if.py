"""A trained model, seen with one user's history changed or with a new user, "You"."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from weakref import WeakValueDictionary

import numpy as np
import torch
from torch import Tensor

from explorer.errors import InputError
from explorer.explanation.layers import Floats, Probe, Vectors, sums_to
from explorer.graph.events import NO_TIME
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.graph.nodes import YOU, first_tag
from explorer.kernels.ranking import Scorer, score_rows
from explorer.runs.filters import Ids, known_items
from explorer.runs.fold_in import history_weights, items_to_take_out

# The depths of a comparison share their graph, and so can share one changed copy of it.
_copies: WeakValueDictionary[tuple[Graph, int | None, bytes], Graph] = WeakValueDictionary()


class WhatIf(Probe):
    """`graph` is a copy in which `user` has `items`. You are its last user.

    Only that user's vector and scores differ from those of `base`. Items that are taken out are
    not offered: the model has learned them, so they would fill the list.
    """

    def __init__(self, base: Probe, user: int | None, items: Indices | Sequence[int]) -> None:
        super().__init__(base.model)
        self._base, self.stored_user, self.items = base, user, np.asarray(items, np.int32)
        self.user = base.graph.n_users if user is None else user
        key = base.graph, user, self.items.tobytes()
        self.graph = _copies[key] = _copies.get(key) or with_history(base.graph, user, self.items)
        self.known = self.graph if user is None else base.known

    @property
    def base(self) -> Probe:
        return self._base

    def left_out(self, user: int) -> Indices:
        known = self.known.history(user)
        return np.union1d(self.items, known) if user == self.user else known

    def by_friends(self, user: int) -> bool:
        return user != self.user and self.base.by_friends(user)

    @cached_property
    def scorer(self) -> Scorer:
        scorer, user = self.base.scorer, self.user
        if not len(self.items):  # the list is then the popular one
            return scorer
        scores = self.base.fold_in.scores(self.stored_user, self.items)

        def score(users: Tensor) -> Tensor:
            is_changed = users == user
            others = score_rows(scorer, users.masked_fill(is_changed, 0))
            return torch.where(is_changed[:, None], scores, others)

        return score

    @cached_property
    def vectors(self) -> Vectors | None:
        if self.base.vectors is None:
            return None
        vectors = self.base.vectors[self._stored(np.arange(first_tag(self.graph)))]
        vectors[self.user] = self.base.fold_in.vector(self.stored_user, self.items).cpu().numpy()
        return vectors

    def layers_at(self, nodes: Indices | Sequence[int]) -> Vectors:
        assert self.linear and self.vectors is not None
        nodes, alphas = np.asarray(nodes, int), self.linear.layer_weights
        rows = self.base.layers_at(self._stored(nodes))
        for column in np.flatnonzero(nodes == self.user):
            senders, weights = self.senders(self.user)
            rows[1:, column] = weights @ self.base.layers_at(self._stored(senders))[:-1]
            if self.base.fold_in.is_new(self.stored_user):
                # A new user has no vector of their own, unless there are no messages to make one.
                has_own = alphas[0] and not any(alphas[1:])
                rows[0, column] = self.vectors[self.user] / alphas[0] if has_own else 0
        return rows

    def senders(self, node: int) -> tuple[Indices, Floats]:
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

    def history_shares(self, user: int, item: int) -> Floats | None:
        """An item that is put in adds the score that it would give alone.

        That is right only if the model's scores are sums over the history, so the sum is checked.
        """
        if self.linear or user != self.user:
            return super().history_shares(user, item)
        known, history = {}, self.graph.history(user)
        if self.stored_user is not None:
            if (before := self.base.history_shares(user, item)) is None:
                return None
            known = dict(zip(self.base.graph.history(user), before, strict=True))
        for added in set(history) - set(known):
            known[added] = float(self.base.fold_in.scores(None, np.array([added]))[item])
        shares = np.array([known[each] for each in history])
        return shares if sums_to(shares, self.score(user, item)) else None

    def distinctive(self, n: int) -> tuple[Indices, Floats]:
        """The n items that best set this history apart from what everyone chooses."""
        scores = self.base.fold_in.distinctive_scores(self.items).cpu().numpy()
        is_learned = self.base.graph.item_degrees + self.graph.tag_counts > 0
        return self.top(self.user, n, np.where(is_learned, scores, -np.inf))

    def _stored(self, nodes: Indices) -> Indices:
        """The same nodes as `base` numbers them. Adding You moves every item along by one."""
        return nodes - (self.stored_user is None) * (nodes > self.user)


def with_history(graph: Graph, user: int | None, items: Indices) -> Graph:
    """Copy the graph, giving the user just these items. If `user` is None, add the user "You"."""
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
    if len(added) and graph.last_times is not None:
        graph.last_times[first + np.searchsorted(graph.history(user), added)] = NO_TIME
    # Fill in cached properties: other users' weights must not change, and the titles are slow.
    vars(graph).update(
        weights=np.concatenate([stored.weights[:first], weights, stored.weights[last:]]),
        titles=stored.titles,
        item_tie_order=stored.item_tie_order,
    )
    return graph


def what_if(
    probe: Probe, user: object = None, history: Ids = None, without: Ids = None
) -> tuple[Probe, int]:
    """Apply a what-if that is given by ids. Returns the changed probe and its user's index."""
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
