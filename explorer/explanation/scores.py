"""Why an item has its score for a user: the reason, exact splits of the score, and the paths."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike, NDArray

import explorer
from explorer.display import Shown
from explorer.errors import InputError
from explorer.explanation.flows import Flows, GroupShare, Reason, flows_of
from explorer.explanation.hops import (
    FARTHEST_SOUGHT,
    UNREACHED,
    Walk,
    reach_between,
)
from explorer.explanation.layers import Probe
from explorer.explanation.reasons import headline
from explorer.explanation.tastes import learned_tastes
from explorer.explanation.titles import as_subject, possessive, who_has
from explorer.explanation.what_if import what_if
from explorer.graph.events import date_text
from explorer.graph.graph import Graph
from explorer.graph.nodes import item_node, node_kind, node_name, user_name
from explorer.kernels.propagation import Embeddings
from explorer.recommenders.registry import card
from explorer.runs.filters import Ids
from explorer.runs.run import Run
from explorer.theme import shorten

PATHS_LISTED = 5
_TERMS_SHOWN = 8
_LONGEST_TITLE = 200
Term = tuple[str, float]


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Shown):
    """Each split sums to `score`. A split that the model does not have exactly is None.

    `because`, `flows` and the paths come from the graph alone, and are no part of the score.
    """

    graph: Graph
    user: int
    item: int
    score: float
    reason: str  # in words
    because: list[Reason]  # history items, best first
    flows: dict[str, list[GroupShare]]  # the groups of the "history", and of "people"
    traced: Flows  # the groups' members, and their flows to the rest of the list
    by_group: dict[str, float] | None  # `by_history`, summed over the groups of `flows`
    by_layers: NDArray[np.float64] | None  # α_a α_b e_u⁽ᵃ⁾·e_i⁽ᵇ⁾, indexed [a, b]
    by_history: dict[str, float] | None  # by item id; these, `by_friend` and `own` sum to the score
    by_friend: dict[str, float]  # by user id
    by_tag: dict[str, float] | None  # the item's side: these and `by_item` sum to the score
    by_item: dict[str, float] | None  # what its "users" send, and its "own" layer 0
    own: float | None  # the rest: the user's own layer 0, and a blend's best sellers
    by_signal: dict[str, float] | None
    by_signal_and_history: dict[str, dict[str, float]]  # the part of each signal that items add
    by_dimension: NDArray[np.float64] | None
    dimension_tastes: list[str]  # what each dimension follows, where the item table tells
    by_taste: list[Term] | None
    paths: list[Walk]  # the strongest of the shortest
    path_count: int
    path_weight: float
    notes: list[str]

    @property
    def paths_heading(self) -> str:
        if not self.paths:
            return f"No path of up to {FARTHEST_SOUGHT} hops joins them."
        count, hops = len(self.paths), len(self.paths[0].nodes) - 1
        paths = f"{self.path_count:,} shortest path{'s' * (self.path_count > 1)}"
        listed = "" if count == self.path_count else f" These are the strongest {count}."
        return f"{paths}, of length {hops} and total weight {self.path_weight:.4g}.{listed}"

    def history_terms(
        self, most: int, signal: str | None = None, longest: int = _LONGEST_TITLE
    ) -> list[Term]:
        """The split by history, of the score or of one signal, with what no item adds.

        Each item goes by its title, cut to `longest`, with its rating and its date.
        """
        shares = self.by_signal_and_history[signal] if signal else self.by_history or {}
        labels = history_labels(self.graph, self.user, longest) if shares else []
        friends = [(f"Friend: {shorten(name, longest)}", v) for name, v in self.by_friend.items()]
        terms = largest_terms([*zip(labels, shares.values(), strict=True), *friends], most)
        return terms + self.own_terms(signal)

    def own_terms(self, signal: str | None = None) -> list[Term]:
        """The one term that no item or friend adds, or none if there is nothing left."""
        who = as_subject(shorten(user_name(self.graph, self.user)))
        own_vector = f"{possessive(who)} own vector"
        if self.by_layers is not None:
            return [(own_vector, self.own or 0.0)]
        shares = self.by_signal_and_history[signal] if signal else self.by_history or {}
        rest = self.own
        if self.by_signal and signal:
            rest = self.by_signal[signal] - sum(shares.values())
        size = np.abs([*shares.values(), *self.by_friend.values()]).sum()
        if rest is None or abs(rest) <= 1e-4 * size:
            return []
        return [(own_vector if signal else "Not from any one item", rest)]

    @property
    def has_long_history(self) -> bool:
        """Whether the score is better shown by group than by item."""
        return len(self.by_history or ()) > _TERMS_SHOWN + 1

    def group_terms(self) -> list[Term]:
        """The whole score: the history's groups, all friends together, and the rest."""
        friends = [("Friends", sum(self.by_friend.values()))] if self.by_friend else []
        return [*(self.by_group or {}).items(), *friends, *self.own_terms()]

    def tag_terms(self, most: int, longest: int = _LONGEST_TITLE) -> list[Term]:
        """The split by what the item's vector is made of: its tags, its users and its own."""
        if self.by_tag is None or self.by_item is None:
            return []
        kind = self.graph.links.tag_kind.capitalize()
        tags = [(f"{kind}: {shorten(tag, longest)}", share) for tag, share in self.by_tag.items()]
        rest = [("Its users", self.by_item["users"]), ("Its own vector", self.by_item["own"])]
        return largest_terms(tags, most) + rest

    @property
    def through_links(self) -> str | None:
        """Such as "Through Ana's friend Ben: +0.31. Through the series Jazz: +0.20."."""
        whose, kind = possessive(user_name(self.graph, self.user)), self.graph.links.tag_kind
        sides = {f"{whose} friend": self.by_friend, f"the {kind}": self.by_tag or {}}
        best = {
            side: max(shares.items(), key=lambda term: term[1])
            for side, shares in sides.items()
            if shares
        }
        found = [
            f"Through {side} {name}: {share:+.4f}."
            for side, (name, share) in best.items()
            if share > 0
        ]
        return " ".join(found) or None

    def _lines(self) -> list[str]:
        user, item = user_name(self.graph, self.user), self.graph.titles[self.item]
        terms = sorted(self._terms(), key=lambda term: -abs(term[1]))[:3]
        largest = "; ".join(f"{name} {share:+.4f}" for name, share in terms)
        return [
            f"Score of {item} for {user}: {self.score:.4f}",
            self.reason,
            *filter(None, [largest and f"Largest terms: {largest}", self.through_links]),
            *self.notes,
        ]

    def _repr_html_(self) -> str:
        """In a notebook, an explanation shows its flows too."""
        return super()._repr_html_() + explorer.show(self)._repr_html_()

    def _table(self) -> pd.DataFrame | None:
        terms = self._terms()
        return pd.DataFrame(terms, columns=["term", "share"]) if terms else None

    def _terms(self) -> list[Term]:
        if self.by_signal:
            return list(self.by_signal.items())
        if self.has_long_history:
            return self.group_terms()
        if self.by_history is not None or self.by_dimension is None:
            return self.history_terms(_TERMS_SHOWN)
        named = [(f"Dimension {n}", share) for n, share in enumerate(self.by_dimension, 1)]
        return largest_terms(named, _TERMS_SHOWN)


def explain(
    run: Run,
    user: str | None = None,
    item: str | None = None,
    *,
    history: Ids = None,
    without: Ids = None,
) -> Explanation:
    """Say why an item is offered, and split its score into terms that sum to it.

    Args:
        run: A trained or opened run.
        user: The user's id.
        item: The item's id. It may be one that the user has.
        history: In place of `user`, the items of a new user.
        without: Items to take out of the history first. Nothing is trained again.
    """
    if item is None:
        raise InputError("Name the item to explain.")
    index, probe = run.data.item_index(item), Probe(run.model, run.data)
    probe.scorer = run.scorer
    return explain_score(*what_if(probe, user, history, without), index)


def explain_score(probe: Probe, user: int, item: int, flows: Flows | None = None) -> Explanation:
    """The same by index. `flows` saves tracing them again."""
    graph, node = probe.graph, item_node(probe.graph, item)
    by_layers = by_dimension = by_history = by_group = own = tastes = by_taste = None
    score = probe.score(user, item)
    is_learned = not probe.is_cold(user)  # or else popularity made the score, and it has no parts
    shares = None
    if is_learned and probe.linear and not probe.by_friends(user):
        pairs, shares = _linear_splits(probe, user, item)
        by_layers = pairs if sums_to(pairs, score) else None
    elif is_learned and (found := probe.history_shares(user, item)) is not None:
        shares = found.cpu().numpy()
    by_friend, by_tag, by_item = _by_links(probe, user, node) if is_learned else ({}, None, None)
    history = graph.item_ids[graph.history(user)]
    signals = probe.signal_shares(user, item) if is_learned else None
    by_signal = {name: total for name, (total, _) in signals.items()} if signals else None
    if shares is not None:
        terms, first = shares.tolist(), 0.0 if by_layers is None else float(by_layers[0].sum())
        if by_signal:
            first = sum(by_signal.values()) - sum(terms)
        if sums_to([*terms, *by_friend.values(), first], score):
            own = first
            by_history = dict(zip(history, terms, strict=True))
    if is_learned and isinstance(probe.scorer, Embeddings) and probe.vectors is not None:
        by_dimension = probe.vectors[user].astype(np.float64) * probe.vectors[node]
        if tastes := learned_tastes(graph, probe.vectors[graph.n_users :]):
            by_taste = tastes.split(probe.vectors[user], probe.vectors[node])
    flows = flows or flows_of(probe, user, item)
    if by_history is not None:
        by_group = {group.name: sum(terms.values()) for group, terms in flows.split(by_history)}
    walks = reach_between(graph, user, item)
    distance = walks.distances[node]
    reached = distance != UNREACHED
    return Explanation(
        graph=graph,
        user=user,
        item=item,
        score=score,
        reason=headline(flows, probe, item, shares=shares),
        because=flows.because(item),
        flows=flows.shares(item),
        traced=flows,
        by_group=by_group,
        by_layers=by_layers,
        by_history=by_history,
        by_friend=by_friend,
        by_tag=by_tag,
        by_item=by_item,
        own=own,
        by_signal=by_signal,
        by_signal_and_history={
            name: dict(zip(history, shares.tolist(), strict=True))
            for name, (_, shares) in (signals or {}).items()
            if shares.any()
        },
        by_dimension=by_dimension,
        dimension_tastes=tastes.of_dimensions if tastes else [],
        by_taste=by_taste,
        paths=walks.strongest_paths(node, PATHS_LISTED),
        path_count=int(walks.walks[distance, node]) if reached else 0,
        path_weight=float(walks.weights[distance, node]) if reached else 0,
        notes=_notes(
            probe, user, item, by_history is not None, by_layers is not None, bool(by_signal)
        ),
    )


@torch.no_grad()
def _linear_splits(probe: Probe, user: int, item: int) -> tuple[np.ndarray, np.ndarray]:
    """A linear model's score by layer pair, and what each history item adds to it."""
    model, graph = probe.linear, probe.graph
    assert model and probe.vectors is not None
    history, alphas = graph.history(user), np.array(model.layer_weights)[:, None]
    stored_user = user if user < probe.base.graph.n_users else None
    weights = probe.base.fold_in.edge_weights(stored_user, history)
    items = np.append(history, item)
    if model.linked:
        layers = np.array([layer[graph.n_users + items] for layer in probe.layers], float)
        of_user = alphas * np.array([layer[user] for layer in probe.layers])
    else:  # a large graph's layers are slow to keep whole, so only these items' rows are
        steps = accumulate(
            alphas[1:], lambda last, _: model.adjacency.step(last), initial=model.start
        )
        layers = np.array([step.items[items.tolist()].cpu().numpy() for step in steps], float)
        received = alphas[1:] * (weights @ layers[:-1, :-1])
        of_user = np.vstack([probe.vectors[user] - received.sum(0), received])
    of_item = alphas * layers[:, -1]
    sent = np.tensordot(alphas[1:, 0], layers[:-1, :-1], axes=1)
    return of_user @ of_item.T, weights * (sent @ of_item.sum(0))


def _by_links(
    probe: Probe, user: int, node: int
) -> tuple[dict[str, float], dict[str, float] | None, dict[str, float] | None]:
    """An Explanation's `by_friend`, `by_tag` and `by_item`."""
    graph, model, vectors = probe.graph, probe.linear, probe.vectors

    def sent_by(kind: str, end: int, other: int) -> dict[str, float]:
        senders, shares = probe.shares(end, other)
        terms = zip(senders.tolist(), shares.tolist(), strict=True)
        return {node_name(graph, n): share for n, share in terms if node_kind(graph, n) == kind}

    if not (model and graph.links) or vectors is None:
        return {}, None, None
    by_friend = sent_by("user", user, node)
    if not (by_tag := sent_by("tag", node, user)):
        return by_friend, None, None
    own = float(model.layer_weights[0] * probe.start[node] @ vectors[user])
    return by_friend, by_tag, {"users": sum(sent_by("user", node, user).values(), 0.0), "own": own}


def history_labels(graph: Graph, user: int, longest: int) -> list[str]:
    """Such as "Dal · ★4 · 2024-01-31", for each of the user's items."""
    edges = slice(*graph.matrix.indptr[user : user + 2])
    columns = [[shorten(title, longest) for title in graph.titles[graph.history(user)]]]
    if graph.ratings is not None:
        columns.append(["" if np.isnan(each) else f"★{each:g}" for each in graph.ratings[edges]])
    if graph.dated and graph.last_times is not None:
        columns.append([date_text(time)[:10] for time in graph.last_times[edges]])
    return [" · ".join(filter(None, parts)) for parts in zip(*columns, strict=True)]


def sums_to(terms: ArrayLike, score: float) -> bool:
    """Whether a split is exact, as far as single precision can tell."""
    terms = np.asarray(terms, np.float64)
    return bool(abs(terms.sum() - score) <= 1e-3 * np.abs(terms).sum() + 1e-6)


def largest_terms(terms: Sequence[Term], most: int) -> list[Term]:
    """The `most` largest in size, positive first, and one term that stands for all the others."""
    by_size = sorted(terms, key=lambda term: -abs(term[1]))
    kept, others = (by_size, []) if len(terms) <= most + 1 else (by_size[:most], by_size[most:])
    remainder = [(f"All {len(others):,} others", sum(share for _, share in others))]
    return sorted(kept, key=lambda term: -term[1]) + (remainder if others else [])


def _notes(
    probe: Probe, user: int, item: int, by_history: bool, by_layers: bool, by_signal: bool
) -> list[str]:
    about, graph = card(probe.model.settings.model), probe.graph
    title, has, notes = about.title, who_has(user_name(graph, user)), []
    if probe.is_cold(user):
        notes.append(f"{has} no edge to learn from, so the score is the item's popularity.")
    elif probe.by_friends(user):
        notes.append(f"{has} no edge, and takes the friends' embeddings.")
    elif not by_history:
        neither = "" if by_layers else "by layer pair or "
        notes.append(f"{title}'s score has no exact split {neither}by history item.")
    elif not (by_layers or by_signal):
        lacks = "no layers" if about.no_layers else "no vector for each layer"
        notes.append(f"{title} has {lacks}, so its score splits by history item alone.")
    elif probe.linear and len(probe.linear.layer_weights) == 1:
        notes.append("With no layers, no item sends a message: all of it is the user's own vector.")
    if item in probe.left_out(user):
        is_taken_out = probe is not probe.base and item not in graph.history(user)
        name, already = graph.titles[item], who_has(user_name(graph, user), "already ")
        why = f"{name} was taken out" if is_taken_out else f"{already} {name}"
        notes.append(f"{why}, so it is scored but never offered.")
    return notes
